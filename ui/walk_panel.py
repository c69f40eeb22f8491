"""The Walk panel, with the active walk's settings folded beneath it."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..operators.mannequin import FOOTFALL_OT_add_mannequin
from ..operators.styles import FOOTFALL_MT_styles, FOOTFALL_OT_save_style
from ..operators.walk import (
    FOOTFALL_OT_generate_walk,
    FOOTFALL_OT_keep_seconds,
    FOOTFALL_OT_remove_walk,
    FOOTFALL_OT_update_walk,
    selected_armatures,
)
from ..scene.core.owner import NO_ARMATURE, ROLE
from ..scene.core.versions import playing_curves
from ..scene.state import walk_sequence
from ..scene.state.saved_walk import active_walk, character_of, settings_of
from ..scene.state.walk_settings import SLIDERS
from ..scene.walk import live_update
from ..scene.walk.adopt import original_of
from ..scene.walk.update import other_rate
from .base import SidebarPanel, active_armature, button, paragraph

_NEXT_WALK_FRAMES = 100


class FOOTFALL_UL_walks(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active_data: Any, active_property: Any
    ) -> None:
        layout.label(text=item.name, icon="LOCKED" if item.kind == "LOCK" else "MOD_DYNAMICPAINT")
        frames = layout.row()
        frames.alignment = "RIGHT"
        frames.label(text=f"{item.frame_start} - {item.frame_end}")


class FOOTFALL_PT_walk(SidebarPanel):
    bl_label = "Walk"

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature, crowd = self.layout, active_armature(context), len(selected_armatures(context))
        if armature is None and not crowd:
            paragraph(layout, context, NO_ARMATURE, "INFO")
            layout.operator_menu_enum(FOOTFALL_OT_add_mannequin.bl_idname, "kind", icon="OUTLINER_OB_ARMATURE")
            return
        first = layout.column(align=True)
        first.scale_y = 1.5
        whom = {} if armature else {"selected": True}  # A curve that was clicked last is the active object.
        button(first, FOOTFALL_OT_generate_walk, FOOTFALL_OT_generate_walk.bl_label, "MOD_DYNAMICPAINT", **whom)
        if crowd > 1 and armature:
            button(layout, FOOTFALL_OT_generate_walk, f"Generate for {crowd} Selected", "COMMUNITY", selected=True)
        curves = [obj for obj in context.view_layer.objects.selected if obj.type == "CURVE"]
        if len(curves) == 1:
            path = curves[0].name
            button(layout, FOOTFALL_OT_generate_walk, f"Walk Along {path}", "CURVE_DATA", path=path, **whom)
        if armature and (original := original_of(armature)):
            paragraph(layout, context, f"It plays the walk of '{original.name}'. Update Walk gives it its own", "INFO")
            layout.operator(FOOTFALL_OT_update_walk.bl_idname, icon="FILE_REFRESH")
        if armature and (walk := active_walk(armature)):
            character = character_of(armature)
            _walk_list(layout, armature, character)
            row = layout.row(align=True)
            row.operator(FOOTFALL_OT_update_walk.bl_idname, icon="FILE_REFRESH")
            row.prop(character, "live_update", toggle=True)
            if character.live_update and (trouble := live_update.trouble_with(walk)):
                paragraph(layout, context, trouble, "ERROR")
            if too_fast := other_rate(walk):
                paragraph(layout, context, too_fast, "ERROR")
                layout.operator(FOOTFALL_OT_keep_seconds.bl_idname, icon="TIME")
            if walk.frame_end > context.scene.frame_end:
                paragraph(layout, context, "The walk outlasts the scene", "INFO")
                layout.prop(context.scene, "frame_end", text="Scene End")


def _walk_list(layout: UILayout, armature: Object, character: Any) -> None:
    row = layout.row()
    row.template_list(FOOTFALL_UL_walks.__name__, "", character, "walks", character, "active_index", rows=2)
    buttons, start = row.column(align=True), max(walk.frame_end for walk in character.walks) + 1
    following = {
        "name": walk_sequence.free_name(armature),
        "frame_start": start,
        "frame_end": start + _NEXT_WALK_FRAMES - 1,
    }
    button(buttons, FOOTFALL_OT_generate_walk, "", "ADD", **following)
    button(buttons, FOOTFALL_OT_remove_walk, "", "REMOVE")


class _Section(SidebarPanel):
    bl_parent_id = FOOTFALL_PT_walk.__name__

    @staticmethod
    def subject(context: Context) -> Any:
        armature = active_armature(context)
        walk = active_walk(armature) if armature else None
        return settings_of(walk) if walk and walk.kind == "WALK" else None

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        return context is not None and cls.subject(context) is not None

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        self.layout.use_property_split = True
        self.fill(self.layout, self.subject(context))

    def fill(self, layout: UILayout, subject: Any) -> None:
        raise NotImplementedError


def _fields(layout: UILayout, subject: Any, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(subject, name)


class FOOTFALL_PT_footprint(_Section):
    bl_label = "Footprint"

    @staticmethod
    def subject(context: Context) -> Any:
        obj: Any = context.view_layer.objects.active
        return obj.footfall_footprint if obj and obj.get(ROLE) == "footprint" else None

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        _fields(layout, subject, "frame_down", "frame_up")
        height = layout.row(align=True)
        height.prop(subject.id_data, "location", index=2, text="Height")
        height.prop(subject.id_data, "lock_location", index=2, text="", icon="DECORATE_UNLOCKED")


class FOOTFALL_PT_route(_Section):
    bl_label = "Route"

    def fill(self, layout: UILayout, subject: Any) -> None:
        _fields(layout, subject, "frame_start", "frame_end")
        _fields(layout, subject, "speed")
        if not subject.speed and not playing_curves(subject.id_data.animation_data):
            hint = layout.row()
            hint.alignment, hint.active, hint.scale_y = "RIGHT", False, 0.6
            hint.label(text="0 is the natural pace")
        _fields(layout, subject, "path", "end_mark")
        grounds = layout.column(align=True)
        if not subject.ground_collection or subject.ground_object:
            grounds.prop(subject, "ground_object")
        if not subject.ground_object:
            grounds.prop(subject, "ground_collection", text="Ground" if subject.ground_collection else " ")
        _fields(layout, subject, "from_standing", "to_standing")


class FOOTFALL_PT_style(_Section):
    bl_label = "Style"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        layout.prop(subject, "style")
        presets = layout.row(align=True)
        presets.menu(FOOTFALL_MT_styles.__name__, text=FOOTFALL_MT_styles.bl_label)
        button(presets, FOOTFALL_OT_save_style, "", "ADD")
        button(presets, FOOTFALL_OT_save_style, "", "REMOVE", remove_active=True)
        _fields(layout, subject, *SLIDERS)


class FOOTFALL_PT_clips(_Section):
    bl_label = "Other Animation"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        _fields(layout, subject, "hand_over", "blend_time")
        _fields(layout, subject, "clip", *(["clip_part"] if subject.clip else []))


class FOOTFALL_PT_gait(_Section):
    bl_label = "Gait"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        _fields(layout, subject, "gait")
        _fields(layout, subject, "step_length", "stance", "phases")


CLASSES = (
    *(FOOTFALL_UL_walks, FOOTFALL_PT_walk),
    *(FOOTFALL_PT_footprint, FOOTFALL_PT_route, FOOTFALL_PT_style, FOOTFALL_PT_gait, FOOTFALL_PT_clips),
)
