"""Borrowing the selection and the mode, which some of Blender's operators work through."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import Object


@contextmanager
def only_selected(obj: Object | None = None) -> Iterator[None]:
    """Object Mode, with just this object selected and active. Afterwards, all is as it was."""
    objects = bpy.context.view_layer.objects
    active, selected = objects.active, list(objects.selected)
    with ExitStack() as restore:
        if active and active.mode != "OBJECT":
            restore.callback(bpy.ops.object.mode_set, mode=active.mode)
            bpy.ops.object.mode_set(mode="OBJECT")
        restore.callback(select, selected, active)
        select([obj] if obj else [], obj)
        yield


def select(chosen: list[Object], active: Object | None) -> None:
    objects = bpy.context.view_layer.objects
    for obj in list(objects.selected):
        obj.select_set(False)
    for obj in chosen:
        obj.select_set(True)
    objects.active = active
