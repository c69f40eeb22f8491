"""The Bake and Export panel."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Context, UILayout

from ..operators.bake import (
    CYCLE,
    ROOT,
    SET,
    FOOTFALL_OT_bake,
    FOOTFALL_OT_make_cycle,
    FOOTFALL_OT_make_locomotion_set,
    panel_settings,
)
from ..operators.export import FOOTFALL_OT_export
from ..scene.core.sampling import frames_per_second
from ..scene.core.units import speed_text
from ..scene.state import saved_cycle
from ..scene.state.saved_walk import active_walk
from ..scene.state.walk_sequence import generated_walks
from .base import SidebarPanel, active_armature, field_with_zero

_ZERO_MEANS = {
    "speed": "the walk's, or natural",
    "walk_speed": "the natural pace",
    "run_speed": "the natural pace",
    "sprint_speed": "no sprint",
}


class FOOTFALL_PT_game(SidebarPanel):
    bl_label = "Bake and Export"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature, settings = self.layout, active_armature(context), panel_settings(context)
        walks = generated_walks(armature) if armature else []
        row = layout.row(align=True)
        row.operator(FOOTFALL_OT_bake.bl_idname, text="Bake All" if len(walks) > 1 else "Bake Walk", icon="KEYINGSET")
        if armature and (walk := active_walk(armature)) in walks[:-1]:
            button: Any = row.operator(FOOTFALL_OT_bake.bl_idname, text="Up to This One")
            button.name = walk.name
        sparse: Any = layout.operator(FOOTFALL_OT_bake.bl_idname, text="Bake to Key Poses", icon="IPO_BEZIER")
        sparse.sparse = True

        column = layout.column(align=True)
        _button(column, FOOTFALL_OT_make_cycle, "FILE_REFRESH", settings, (*CYCLE, *ROOT))
        _button(column, FOOTFALL_OT_make_locomotion_set, "ORIENTATION_LOCAL", settings, (*SET, *ROOT))
        column = layout.column(align=True)
        column.prop(settings, "root_motion")
        if settings.root_motion:
            column.prop(settings, "add_root")
        if armature and (cycle := saved_cycle.active_cycle(armature)):
            _draw_cycle(layout.box(), armature.animation_data, cycle)
        layout.operator(FOOTFALL_OT_export.bl_idname, icon="EXPORT")


class _CycleSettingsPanel(SidebarPanel):
    bl_parent_id = FOOTFALL_PT_game.__name__
    bl_options = {"DEFAULT_CLOSED"}
    shown: Iterable[str]

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for key in self.shown:
            if key in _ZERO_MEANS:
                field_with_zero(self.layout, panel_settings(context), key, _ZERO_MEANS[key])
            else:
                self.layout.prop(panel_settings(context), key)


class FOOTFALL_PT_game_cycle(_CycleSettingsPanel):
    bl_label = "Cycle Settings"
    shown = CYCLE


class FOOTFALL_PT_game_set(_CycleSettingsPanel):
    bl_label = "Locomotion Set Settings"
    shown = SET


def _button(layout: UILayout, operator: Any, icon: Any, settings: Any, keys: Iterable[str]) -> None:
    button: Any = layout.operator(operator.bl_idname, icon=icon)
    for key in keys:
        setattr(button, key, getattr(settings, key))
    button.add_root &= settings.root_motion


def _draw_cycle(layout: UILayout, animation: Any, cycle: Any) -> None:
    frames = round(cycle.frame_range[1] - cycle.frame_range[0])
    column = layout.column(align=True)
    column.prop(animation, "action", text="")
    column.label(text=f"Speed: {speed_text(cycle[saved_cycle.SPEED])}")
    column.label(text=f"{frames} frames, {frames / frames_per_second():.3f} s")


CLASSES = (FOOTFALL_PT_game, FOOTFALL_PT_game_cycle, FOOTFALL_PT_game_set)
