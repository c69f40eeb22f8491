"""Edit Mode for one armature, without touching the user's mode or selection."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy.types import Object


@contextmanager
def editing_bones(armature: Object) -> Iterator[Any]:
    """A scene of its own keeps other selected armatures out of Edit Mode, and spares the real one an evaluation."""
    data: Any = armature.data
    with ExitStack() as restore:
        workshop = bpy.data.scenes.new("Footfall")
        restore.callback(bpy.data.scenes.remove, workshop)
        workshop.collection.objects.link(armature)
        layer = workshop.view_layers[0]
        layer.objects.active = armature
        restore.enter_context(
            bpy.context.temp_override(
                scene=workshop, view_layer=layer, active_object=armature, object=armature, edit_object=None
            )
        )
        if armature.hide_viewport:
            restore.callback(setattr, armature, "hide_viewport", True)
            armature.hide_viewport = False
        restore.callback(bpy.ops.object.mode_set, mode=armature.mode)
        bpy.ops.object.mode_set(mode="EDIT")
        yield data.edit_bones
