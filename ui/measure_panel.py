"""The Measure panel."""

from typing import Any

from bpy.types import Context, UILayout

from ..analysis.metrics import Report, summary
from ..operators.checks import panel_ground
from ..operators.measure import FOOTFALL_OT_measure, FOOTFALL_OT_save_figures, reports
from ..scene.core.units import length_text
from .base import SidebarPanel, active_armature, paragraph
from .checks import draw_ground, results_column

_MOST_CONTACTS = 12


class FOOTFALL_PT_measure(SidebarPanel):
    bl_label = "Measure"

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature = self.layout, active_armature(context)
        row = layout.row(align=True)
        button: Any = row.operator(FOOTFALL_OT_measure.bl_idname, icon="DRIVER_DISTANCE")
        button.ground = panel_ground(context)
        draw_ground(layout, context)
        if armature is None or (report := reports.of(armature)) is None:
            return
        layout = results_column(layout, context, reports.is_stale(armature))
        row.operator(FOOTFALL_OT_save_figures.bl_idname, text="", icon="EXPORT")
        for fault in report["faults"]:
            paragraph(layout, context, fault["message"], "ERROR")
        if not report["faults"]:
            layout.label(text="No faults", icon="CHECKMARK")
        frames = ("Frames", f"{report['frame_start']} to {report['frame_end']}")
        _table(layout, [frames, *summary(report, length_text)], 0.4)


class _Details(SidebarPanel):
    bl_parent_id = FOOTFALL_PT_measure.__name__
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        return context is not None and reports.of(active_armature(context)) is not None

    def draw(self, context: Context | None) -> None:
        if context and self.layout and (report := reports.of(active_armature(context))):
            _table(self.layout, self.rows(report), 0.5)

    def rows(self, report: Report) -> list[tuple[str, str]]:
        raise NotImplementedError


class FOOTFALL_PT_measure_contacts(_Details):
    bl_label = "Worst Contacts"

    def rows(self, report: Report) -> list[tuple[str, str]]:
        worst = sorted(report["contacts"], key=lambda contact: -contact["drift"])[:_MOST_CONTACTS]
        return [(f"{each['frame_start']:.0f}  {each['foot']}", f"{each['drift_heads']:.4f} heads") for each in worst]


class FOOTFALL_PT_measure_limbs(_Details):
    bl_label = "Swing and Bend"

    def rows(self, report: Report) -> list[tuple[str, str]]:
        return [
            (each["bone"], f"{each['swing_degrees']:.0f}°, {each['bend_degrees']:.0f}°") for each in report["limbs"]
        ]


def _table(layout: UILayout, rows: list[tuple[str, str]], split: float) -> None:
    column = layout.column(align=True)
    for label, value in rows:
        row = column.split(factor=split)
        row.label(text=label)
        row.label(text=value)


CLASSES = (FOOTFALL_PT_measure, FOOTFALL_PT_measure_contacts, FOOTFALL_PT_measure_limbs)
