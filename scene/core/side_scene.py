"""A scene of its own in which to play an armature.

Blender evaluates only what the armature depends on there, and does not copy each frame's values back to the originals.
That saves a quarter of the time in an empty shot, and nearly all of it in a full one.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

_TRACKING = ("CAMERA_SOLVER", "OBJECT_SOLVER", "FOLLOW_TRACK")


@contextmanager
def side_scene(armature: Object) -> Iterator[Scene | None]:
    """None if the armature might play otherwise there than in the user's scene."""
    own: Any = bpy.context.scene
    if armature.hide_viewport or armature.mode == "EDIT" or _has_own_clock(own):
        yield None
        return
    with ExitStack() as restore:
        scene: Any = bpy.data.scenes.new("Footfall")
        restore.callback(bpy.data.scenes.remove, scene)
        scene.render.fps, scene.render.fps_base = own.render.fps, own.render.fps_base
        scene.collection.objects.link(armature)
        scene.frame_set(own.frame_current)  # This builds its dependency graph.
        needed = [each.original for each in scene.view_layers[0].depsgraph.ids]
        yield None if any(_heeds_the_scene(each) for each in needed if each != scene) else scene


def _has_own_clock(scene: Scene) -> bool:
    """Whether time is stretched, or a script acts on each frame."""
    handlers, render = bpy.app.handlers, scene.render
    return bool(render.frame_map_old != render.frame_map_new or handlers.frame_change_pre or handlers.frame_change_post)


def _heeds_the_scene(data: Any) -> bool:
    """Simulations, Simplify and motion tracking belong to a scene, and a driver may look at one."""
    if isinstance(data, Scene) or (isinstance(data, Object) and (data.rigid_body or data.modifiers or _tracks(data))):
        return True
    animation = getattr(data, "animation_data", None)
    return any(
        (driver.type == "SCRIPTED" and not driver.is_simple_expression)
        or any(variable.type == "CONTEXT_PROP" for variable in driver.variables)
        for driver in (curve.driver for curve in (animation.drivers if animation else ()))
    )


def _tracks(obj: Object) -> bool:
    owners: list[Any] = [obj, *(obj.pose.bones if obj.pose else ())]
    return any(constraint.type in _TRACKING for owner in owners for constraint in owner.constraints)
