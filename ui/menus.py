"""The Footfall menu of Object Mode and Pose Mode. F3 search lists only what is in a menu."""

import bpy
from bpy.types import Context, Menu

from ..operators import bake, directing, export, lint, lock, mannequin, measure, review, rig, walk

_GROUPS = ((mannequin, rig), (walk, directing, lock), (measure, review), (lint,), (bake, export))
_HOSTS = (bpy.types.VIEW3D_MT_object, bpy.types.VIEW3D_MT_pose)


class FOOTFALL_MT_main(Menu):
    bl_label = "Footfall"

    def draw(self, context: Context | None) -> None:
        for group in _GROUPS:
            for operator in (cls for module in group for cls in getattr(module, "CLASSES", ())):
                if issubclass(operator, bpy.types.Operator) and "INTERNAL" not in operator.bl_options:
                    self.layout.operator(operator.bl_idname)
            self.layout.separator()


def _draw_entry(menu: Menu, context: Context) -> None:
    menu.layout.menu(FOOTFALL_MT_main.__name__)


def register() -> None:
    for host in _HOSTS:
        host.append(_draw_entry)


def unregister() -> None:
    for host in _HOSTS:
        host.remove(_draw_entry)


CLASSES = (FOOTFALL_MT_main,)
