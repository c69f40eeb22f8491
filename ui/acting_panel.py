"""Acting, beneath the Walk panel."""

from typing import Any

from bpy.types import UILayout

from .walk_panel import Section


class FOOTFALL_PT_acting(Section):
    bl_label = "Acting"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        _target(layout.column(align=True), subject, "look_at", "Look At")
        for side in ("left", "right"):
            column = layout.column(align=True)
            _target(column, subject, f"hand_{side}", f"{side.title()} Hand")
            column.prop(subject, f"arm_swing_{side}", text="Arm Swing")
            column.prop(subject, f"arm_hold_{side}", text="Keep Still")
        layout.prop(subject, "idle_motion")


def _target(column: UILayout, settings: Any, keyword: str, text: str) -> None:
    column.prop(settings, keyword, text=text)
    if getattr(settings, keyword):
        column.prop(settings, f"{keyword}_weight", text="Weight")


CLASSES = (FOOTFALL_PT_acting,)
