"""What Blender evaluates, at any frames and subframes. The scene is left as it was, unkeyed poses included."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...geometry.arrays import Floats, Ints
from ...geometry.rotations import move
from .meshes import vertex_places
from .owner import COLLECTION, ROLE
from .progress import Progress
from .side_scene import side_scene
from .unkeyed_poses import remember_poses

Frames = Sequence[float] | Floats | Ints
Watcher = Callable[[int, Object], None]  # is given a frame's index, and the armature as it is posed then

MOST_FRAMES = 100_000  # in any one job
_FRAMES_BETWEEN_REPORTS = 200
_SETTLING_PASSES = 1  # Bones in a dependency cycle lag by one evaluation, so a jump in time leaves them behind.


def frames_per_second() -> float:
    render = bpy.context.scene.render
    return render.fps / render.fps_base


def sample_bones(
    armature: Object,
    bones: Iterable[str],
    frames: Frames,
    progress: Progress | None = None,
    also: Callable[[int], None] | None = None,
    watch: Watcher | None = None,
) -> dict[str, Floats]:
    """World matrices (frames, 4, 4) by bone name. The name "" gives the armature object's own, and is always there.

    To read something more in the same pass, `also` is called with the index of each frame while the scene is on it.
    `watch` is quicker, since it sees only the armature.
    """
    names = [name for name in dict.fromkeys(bones) if name]
    rows = np.array([armature.pose.bones.find(name) for name in names], np.intp)
    every_bone: Any = np.empty((len(armature.pose.bones), 4, 4), np.float32)
    columns = np.empty((len(frames), len(names), 4, 4), np.float32)
    world: Any = np.empty((len(frames), 4, 4))
    with _playing(armature, may_leave=not also) as (scene, played):
        for i in visit(frames, progress, scene):
            played.pose.bones.foreach_get("matrix", every_bone.reshape(-1))
            columns[i], world[i] = every_bone.take(rows, axis=0), played.matrix_world
            if also:
                also(i)
            if watch:
                watch(i, played)
    return {"": world} | {name: world @ columns[:, i].transpose(0, 2, 1) for i, name in enumerate(names)}


@contextmanager
def _playing(armature: Object, may_leave: bool) -> Iterator[tuple[Scene | None, Object]]:
    """A side scene to `visit`, or None for the user's own, and the armature as that scene poses it."""
    if may_leave:
        with ExitStack() as restore:
            restore.callback(bpy.context.view_layer.update)
            restore.enter_context(_footprints_cut_loose())
            if scene := restore.enter_context(side_scene(armature)):
                depsgraph: Any = scene.view_layers[0].depsgraph
                yield scene, armature.evaluated_get(depsgraph)
                return
    with scrubbing([armature]):
        yield None, armature


def evaluated_points(meshes: Sequence[Object], depsgraph: Depsgraph | None = None) -> Floats:
    """World vertices as they are seen now."""
    depsgraph, parts = depsgraph or bpy.context.evaluated_depsgraph_get(), list[Floats]([np.empty((0, 3))])
    for obj in meshes:
        seen: Any = obj.evaluated_get(depsgraph)
        parts.append(move(np.array(seen.matrix_world), vertex_places(seen.data)))
    return np.concatenate(parts)


def visit(frames: Frames, progress: Progress | None = None, scene: Scene | None = None) -> Iterator[int]:
    """Goes to each frame in turn, and gives its index. Use it inside `scrubbing`."""
    scene = scene or bpy.context.scene
    for frame in [float(each) for each in frames[:1]] * _SETTLING_PASSES:
        scene.frame_set(math.floor(frame), subframe=frame % 1)
    for i, frame in enumerate(map(float, frames)):
        if progress and i % _FRAMES_BETWEEN_REPORTS == 0:
            progress(i / len(frames))
        scene.frame_set(math.floor(frame), subframe=frame % 1)
        yield i


@contextmanager
def scrubbing(needed: Sequence[Object]) -> Iterator[None]:
    """While the frame is changed, the `needed` objects are evaluated even if they are disabled in the viewport, and
    other skinned meshes and footprints are not, unless the needed ones depend on them."""
    kept = set(needed)
    slow = [obj for obj in bpy.context.view_layer.objects if obj not in kept and _is_slow(obj)]
    with frame_kept(), _footprints_cut_loose(), evaluated(needed), disabled(slow):
        yield


@contextmanager
def evaluated(objects: Iterable[Object]) -> Iterator[None]:
    """Has Blender evaluate these objects for a while, even if they or their collections are disabled."""
    top = bpy.context.scene.collection
    with ExitStack() as restore:
        for obj in set(objects):
            if obj.hide_viewport:
                restore.callback(setattr, obj, "hide_viewport", True)
                obj.hide_viewport = False
            if not obj.visible_get() and obj not in top.objects[:]:
                top.objects.link(obj)
                restore.callback(top.objects.unlink, obj)
        yield


@contextmanager
def disabled(objects: Iterable[Object]) -> Iterator[None]:
    """Disables these objects in the viewport for a while."""
    shown = [obj for obj in objects if not obj.hide_viewport]
    with ExitStack() as restore:
        for obj in [obj for obj in shown if obj.select_get()]:
            restore.callback(obj.select_set, True)  # Hiding deselects.
        for obj in shown:
            restore.callback(setattr, obj, "hide_viewport", False)
            obj.hide_viewport = True
        yield


@contextmanager
def posed(armature: Object, position: Literal["POSE", "REST"] = "POSE") -> Iterator[None]:
    """In Pose Position for a while, or in Rest Position, which shows neither keys nor constraints."""
    data: Any = armature.data
    with ExitStack() as restore:
        if data.pose_position != position:
            restore.callback(setattr, data, "pose_position", data.pose_position)
            data.pose_position = position
        yield


@contextmanager
def frame_kept() -> Iterator[None]:
    """Puts back the frame, the subframe and unkeyed poses."""
    scene = bpy.context.scene
    bpy.context.view_layer.update()  # Or the pose from before a change of keys would pass for an unkeyed one.
    with ExitStack() as restore:
        restore.callback(bpy.context.view_layer.update)
        restore.callback(remember_poses(scene.objects))
        restore.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        yield


@contextmanager
def _footprints_cut_loose() -> Iterator[None]:
    """Blender evaluates all that a custom property points to, hidden or not, and a walk's hidden legs point to the
    collection that holds every footprint."""
    with ExitStack() as restore:
        for obj in [obj for obj in bpy.data.objects if obj.get(COLLECTION)]:
            restore.callback(obj.__setitem__, COLLECTION, obj[COLLECTION])
            obj[COLLECTION] = None
        yield


def _is_slow(obj: Object) -> bool:
    """Even a still empty costs a little on every frame, and a walk's footprints grow in number with its frames."""
    is_skinned = obj.type == "MESH" and any(modifier.type == "ARMATURE" for modifier in obj.modifiers)
    return is_skinned or obj.get(ROLE) == "footprint"
