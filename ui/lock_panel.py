"""The Lock Feet panel."""

from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, UILayout

from ..operators.checks import offered_grounds
from ..operators.lock import KEYWORDS, FOOTFALL_OT_lock_feet
from ..operators.walk import FOOTFALL_OT_remove_walk, FOOTFALL_OT_update_walk
from ..scene.core.units import length_text
from ..scene.state.saved_lock import is_current, lock_of, saved_drift
from ..scene.state.saved_walk import Walk, settings_of
from ..scene.state.walk_sequence import generated_walks
from .base import SidebarPanel, active_armature


class FOOTFALL_PT_lock(SidebarPanel):
    bl_label = "Lock Feet"

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        """A generated walk has nothing to lock, and a second Ground and Path beneath its own would mislead."""
        armature = active_armature(context) if context else None
        return armature is not None and not generated_walks(armature)

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        armature = active_armature(context)
        walk = lock_of(armature) if armature else None
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        if armature and walk and is_current(armature, walk):
            _draw_locked(self.layout, walk)
        else:
            _draw_unlocked(self.layout, context)


def _draw_unlocked(layout: UILayout, context: Context) -> None:
    button, fields = layout.operator(FOOTFALL_OT_lock_feet.bl_idname, icon="LOCKED"), layout.column(align=True)
    for keyword in KEYWORDS:
        fields.prop(context.window_manager, _field(keyword), icon="MESH_GRID" if keyword == "ground" else "CURVE_DATA")
        setattr(button, keyword, getattr(context.window_manager, _field(keyword)))


def _draw_locked(layout: UILayout, walk: Walk) -> None:
    buttons = layout.row(align=True)
    for operator, text, icon in (
        (FOOTFALL_OT_update_walk, "Update", "FILE_REFRESH"),
        (FOOTFALL_OT_remove_walk, "Unlock", "UNLOCKED"),
    ):
        button: Any = buttons.operator(operator.bl_idname, text=text, icon=icon)  # type: ignore[arg-type]
        button.name = walk.name
    if settings := settings_of(walk):
        fields = layout.column(align=True)
        fields.prop(settings, "ground_collection" if settings.ground_collection else "ground_object")
        fields.prop(settings, "path")
    figures = layout.column(align=True)
    for label, size in zip(("Drift Before", "After"), saved_drift(walk), strict=False):
        row = figures.split(factor=0.4)
        name = row.row()
        name.alignment = "RIGHT"
        name.label(text=label)
        row.label(text=length_text(size))


def _field(keyword: str) -> str:
    return f"footfall_lock_{keyword}"


def _offered_paths(_owner: Any, context: Any, _typed: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if obj.type == "CURVE"]


def register() -> None:
    for keyword, (name, about) in KEYWORDS.items():
        offered = offered_grounds if keyword == "ground" else _offered_paths
        setattr(bpy.types.WindowManager, _field(keyword), StringProperty(name=name, description=about, search=offered))


def unregister() -> None:
    for keyword in KEYWORDS:
        delattr(bpy.types.WindowManager, _field(keyword))


CLASSES = (FOOTFALL_PT_lock,)
