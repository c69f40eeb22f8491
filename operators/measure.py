"""Measure a walk."""

from typing import TYPE_CHECKING, Any

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event

from ..analysis.metrics import Report
from ..scene.core.reports import write_report
from ..scene.measure.measure import measure
from .base import CharacterJob, path_keyword
from .checks import Results, ground_keyword, redraw
from .progress import cursor_progress

reports: "Results[Report]" = Results()


class FOOTFALL_OT_measure(CharacterJob):
    """Measure foot drift, sinking, timing and each limb's range of motion in what the character plays"""

    bl_idname = "footfall.measure"
    bl_label = "Measure Walk"
    bl_options = set()

    if TYPE_CHECKING:
        filepath: str
        ground: str
    else:
        filepath: path_keyword("Report", "A JSON file to write the figures to")
        ground: ground_keyword()

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        with cursor_progress(context) as progress:
            report = measure(armature, ground=self.ground, progress=progress)
        if self.filepath:
            write_report(report, self.filepath)
        reports.keep(armature, report)
        redraw(context)
        self.warn(tuple(fault["message"] for fault in report["faults"]))
        drift = "no drift to measure" if report["drift"] is None else f"drift {report['drift_heads']:.4f} heads"
        return f"{len(report['contacts'])} contacts, {drift}, stance {report['stance']:.0%}"


class FOOTFALL_OT_save_figures(CharacterJob):
    """Save these figures as a JSON file"""

    bl_idname = "footfall.save_figures"
    bl_label = "Save Figures"
    bl_options = {"INTERNAL"}

    if TYPE_CHECKING:
        filepath: str
    else:
        filepath: StringProperty(subtype="FILE_PATH", default="figures.json")
        check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        return f"Wrote {write_report(reports.of(armature) or measure(armature), self.filepath)}"


CLASSES = (FOOTFALL_OT_measure, FOOTFALL_OT_save_figures)
