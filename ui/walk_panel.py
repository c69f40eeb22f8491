"""The Walk panel, with the active walk's settings folded beneath it."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..operators.directing import (
    FOOTFALL_OT_add_mark,
    FOOTFALL_OT_pause_walk,
    FOOTFALL_OT_retime_walk,
    FOOTFALL_OT_vary_walks,
)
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
from ..scene.state.marks import marks_in
from ..scene.state.saved_walk import active_walk, character_of, settings_of
from ..scene.state.walk_settings import SLIDERS
from ..scene.walk import live_update
from ..scene.walk.adopt import original_of
from ..scene.walk.fit_to_path import FITS
from ..scene.walk.update import other_rate
from .base import SidebarPanel, active_armature, button, field_with_zero, hint, paragraph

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
        if crowd > 1:
            button(layout, FOOTFALL_OT_vary_walks, f"Vary {crowd} Selected", "RNDCURVE")
        curves = [obj for obj in context.view_layer.objects.selected if obj.type == "CURVE"]
        if len(curves) == 1 and (path := curves[0].name) and crowd:
            operator, keywords = (
                (FOOTFALL_OT_vary_walks, {}) if crowd > 1 else (FOOTFALL_OT_generate_walk, {"selected": True})
            )
            button(layout, operator, f"Walk Along {path}", "CURVE_DATA", path=path, **keywords)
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
            if fits := walk.get(FITS):
                _fits(layout, context, fits.to_dict())
            if walk.frame_end > context.scene.frame_end:
                paragraph(layout, context, "The walk outlasts the scene", "INFO")
                layout.prop(context.scene, "frame_end", text="Scene End")


def _fits(layout: UILayout, context: Context, fits: dict[str, float]) -> None:
    paragraph(layout, context, "It stops short of the path's end", "INFO")
    row = layout.row(align=True)
    for keyword, value in fits.items():
        button(
            row,
            FOOTFALL_OT_generate_walk,
            "Fit Speed" if keyword == "speed" else "Fit Frames",
            "NONE",
            **{keyword: value},
        )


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


class Section(SidebarPanel):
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


def fields(layout: UILayout, subject: Any, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(subject, name)


class FOOTFALL_PT_footprint(Section):
    bl_label = "Footprint"

    @staticmethod
    def subject(context: Context) -> Any:
        obj: Any = context.view_layer.objects.active
        return obj.footfall_footprint if obj and obj.get(ROLE) == "footprint" else None

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        fields(layout, subject, "frame_down", "frame_up")
        height = layout.row(align=True)
        height.prop(subject.id_data, "location", index=2, text="Height")
        height.prop(subject.id_data, "lock_location", index=2, text="", icon="DECORATE_UNLOCKED")


class FOOTFALL_PT_mark(Section):
    bl_label = "Mark"

    @staticmethod
    def subject(context: Context) -> Any:
        obj, settings = context.view_layer.objects.active, Section.subject(context)
        return obj.footfall_mark if settings and obj in marks_in(settings.marks) else None

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        field_with_zero(layout, subject, "frame", "whenever it gets here")
        fields(layout, subject, "wait", "foot", "jump")


class FOOTFALL_PT_route(Section):
    bl_label = "Route"

    def fill(self, layout: UILayout, subject: Any) -> None:
        fields(layout, subject, "frame_start", "frame_end")
        fields(layout, subject, "speed")
        if not subject.speed and not any(
            curve.data_path.endswith(".speed") for curve in playing_curves(subject.id_data.animation_data)
        ):
            hint(layout, "0 is the natural pace")
        fields(layout, subject, "path", *["path_offset"] * bool(subject.path))
        fields(layout, subject, "end_mark")
        grounds = layout.column(align=True)
        if not subject.ground_collection or subject.ground_object:
            grounds.prop(subject, "ground_object")
        if not subject.ground_object:
            grounds.prop(subject, "ground_collection", text="Ground" if subject.ground_collection else " ")
        fields(layout, subject, "from_standing", "to_standing", "jumps")
        if subject.jumps and not (subject.ground_object or subject.ground_collection):
            hint(layout, "Choose a Ground to jump on")
        if subject.jumps or any(mark.footfall_mark.jump for mark in marks_in(subject.marks)):
            fields(layout, subject, "jump_power")


class FOOTFALL_PT_timing(Section):
    bl_label = "Marks and Timing"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        layout.operator(FOOTFALL_OT_add_mark.bl_idname, icon="ADD")
        fields(layout, subject, "marks")
        row = layout.row(align=True)
        row.operator(FOOTFALL_OT_pause_walk.bl_idname, text="Pause Here", icon="PAUSE")
        row.operator(FOOTFALL_OT_retime_walk.bl_idname, text="Retime", icon="TIME")
        if subject.pauses:
            fields(layout, subject, "pauses")
            hint(layout, "Each is frame:length")
        fields(layout, subject, "footfall_markers")


class FOOTFALL_PT_style(Section):
    bl_label = "Style"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.prop(subject, "style")
        presets = layout.row(align=True)
        presets.menu(FOOTFALL_MT_styles.__name__, text=FOOTFALL_MT_styles.bl_label)
        button(presets, FOOTFALL_OT_save_style, "", "ADD")
        button(presets, FOOTFALL_OT_save_style, "", "REMOVE", remove_active=True)
        fields(layout, subject, *SLIDERS)


class FOOTFALL_PT_clips(Section):
    bl_label = "Other Animation"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        fields(layout, subject, "hand_over")
        field_with_zero(layout, subject, "blend_time", "a natural time")
        fields(layout, subject, "clip", *(["clip_part"] if subject.clip else []))


class FOOTFALL_PT_gait(Section):
    bl_label = "Gait"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, subject: Any) -> None:
        layout.use_property_decorate = False
        fields(layout, subject, "gait")
        field_with_zero(layout, subject, "step_length", "what suits the speed")
        field_with_zero(layout, subject, "stance", "the gait's own")
        fields(layout, subject, "phases")


CLASSES = (
    *(FOOTFALL_UL_walks, FOOTFALL_PT_walk),
    *(FOOTFALL_PT_footprint, FOOTFALL_PT_mark, FOOTFALL_PT_route, FOOTFALL_PT_timing),
    *(FOOTFALL_PT_style, FOOTFALL_PT_gait, FOOTFALL_PT_clips),
)
