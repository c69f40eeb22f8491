"""Everything that Footfall adds to Blender, and takes away again.

A listed module offers `CLASSES`, and `register` and `unregister` if it adds anything else.
"""

from types import ModuleType

import bpy

from . import cli
from .operators import bake, checks, directing, export, lint, lock, mannequin, measure, review, rig, styles, walk
from .scene.core import cache
from .scene.rig import bone_map_properties
from .scene.state import marks, migration, saved_walk
from .scene.walk import live_update
from .ui import (
    acting_panel,
    dragging,
    game_panel,
    like_panel,
    lint_panel,
    lock_panel,
    measure_panel,
    menus,
    review_panel,
    rig_panel,
    walk_panel,
)

_MODULES: tuple[ModuleType, ...] = (
    *(bone_map_properties, marks, saved_walk, migration, cache, live_update),
    *(mannequin, rig, walk, directing, styles, checks, measure, lint, review, lock, bake, export),
    *(walk_panel, acting_panel, like_panel),
    *(lock_panel, measure_panel, lint_panel, review_panel, game_panel, rig_panel, menus, dragging),
    cli,
)


def register() -> None:
    for module in _MODULES:
        for cls in getattr(module, "CLASSES", ()):
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(_MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(getattr(module, "CLASSES", ())):
            bpy.utils.unregister_class(cls)
