"""The Review panel."""

from typing import Any

from bpy.types import Context

from ..operators.review import FOOTFALL_OT_review, FOOTFALL_OT_toggle_skeleton, panel_settings
from ..scene.review import skeleton_overlay
from ..scene.review.review import CURVES, LOOP
from .base import SidebarPanel, active_armature
from .checks import draw_ground


class FOOTFALL_PT_review(SidebarPanel):
    bl_label = "Review"

    def draw(self, context: Context | None) -> None:
        assert context
        layout, armature = self.layout, active_armature(context)
        if FOOTFALL_OT_review.progress is None:
            layout.operator(FOOTFALL_OT_review.bl_idname, icon="RENDER_ANIMATION")
        else:
            layout.progress(factor=FOOTFALL_OT_review.progress, text="Reviewing. Esc stops")
        if folder := FOOTFALL_OT_review.written:
            row = layout.row(align=True)
            for label, path in (("Loop", folder / LOOP), ("Curves", folder / CURVES), ("Folder", folder)):
                button: Any = row.operator("wm.path_open", text=label)
                button.filepath = str(path)
        is_shown = armature is not None and skeleton_overlay.is_shown(armature)
        layout.operator(FOOTFALL_OT_toggle_skeleton.bl_idname, icon="ARMATURE_DATA", depress=is_shown)


class FOOTFALL_PT_review_settings(SidebarPanel):
    bl_label = "Settings"
    bl_parent_id = FOOTFALL_PT_review.__name__
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, settings = self.layout, panel_settings(context)
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("view", "size", "directory"):
            layout.prop(settings, name)
        draw_ground(layout, context)


CLASSES = (FOOTFALL_PT_review, FOOTFALL_PT_review_settings)
