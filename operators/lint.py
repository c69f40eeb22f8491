"""Find and repair faults in keyed curves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from ..analysis.lint.findings import Finding, count_text
from ..errors import Refusal
from ..scene.core.owner import armature_of
from ..scene.core.reports import write_report
from ..scene.lint.key_tools import mirror_foot, protect_keys
from ..scene.lint.lint import Inspection, inspect, mend
from ..scene.lint.show_finding import reveal
from .base import CharacterJob, path_keyword
from .checks import Results, ground_keyword, redraw
from .progress import cursor_progress


@dataclass
class Listing:
    """What the panels show."""

    inspection: Inspection
    ground: str
    opened: str = ""  # the id of the finding that was clicked last

    def finding(self, wanted: str) -> Finding | None:
        return next((each for each in self.inspection.findings if each.id == wanted), None)


listings: "Results[Listing]" = Results()


def _list(context: Context, armature: Object, inspection: Inspection, ground: str) -> None:
    listings.keep(armature, Listing(inspection, ground))
    redraw(context)


class FOOTFALL_OT_lint_curves(CharacterJob):
    """Find why a keyed foot dips, slides or pops, and what breaks a loop. Changes nothing"""

    bl_idname = "footfall.lint_curves"
    bl_label = "Lint Curves"
    bl_options = set()

    if TYPE_CHECKING:
        filepath: str
        ground: str
    else:
        filepath: path_keyword("Report", "A JSON file to write the findings to")
        ground: ground_keyword()

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        with cursor_progress(context) as progress:
            inspection = inspect(armature, self.ground, progress)
        if self.filepath:
            write_report(inspection.report(), self.filepath)
        _list(context, armature, inspection, self.ground)
        self.warn(inspection.notes)
        return count_text(inspection.findings).capitalize()


class FOOTFALL_OT_fix_curves(CharacterJob):
    """Flatten tilted contact handles, and mend flips, seams and slots. The timing stays as it is"""

    bl_idname = "footfall.fix_curves"
    bl_label = "Fix Curves"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        ground: str
        finding: str
    else:
        ground: ground_keyword()
        finding: StringProperty(
            name="Finding", description="The id of the one finding to repair, warnings included", options={"SKIP_SAVE"}
        )

    @classmethod
    def description(cls, context: Context | None, properties: Any) -> str:
        return "Repair this finding, and no other" if properties.finding else cls.__doc__ or ""

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        with cursor_progress(context) as progress:
            left = mend(armature, self.ground, self.finding, progress)
        _list(context, armature, left, self.ground)
        self.warn(left.notes)
        done = f"Repaired {count_text(left.fixed)}" if left.fixed else "Nothing to repair"
        return f"{done}; {count_text(left.findings)} left"


class FOOTFALL_OT_protect_keys(CharacterJob):
    """Make the selected keys, or else the contact keys, Aligned as they are, so that pasting keeps their shape"""

    bl_idname = "footfall.protect_keys"
    bl_label = "Protect Keys"

    def run(self, context: Context) -> str:
        return f"Keys protected: {protect_keys(self.armature(context))}"


class FOOTFALL_OT_mirror_foot(CharacterJob):
    """Replace the other foot's curves by those of the selected foot, mirrored and shifted by half a cycle"""

    bl_idname = "footfall.mirror_foot"
    bl_label = "Mirror Foot"

    def run(self, context: Context) -> str:
        source, copy = mirror_foot(self.armature(context))
        return f"Wrote {copy} from {source}"


class FOOTFALL_OT_show_finding(CharacterJob):
    """Select the bone, the curve and the key of this finding, and go to its frame"""

    bl_idname = "footfall.show_finding"
    bl_label = "Show Finding"
    bl_options = {"INTERNAL", "UNDO"}

    if TYPE_CHECKING:
        finding: str
    else:
        finding: StringProperty(options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context | None, properties: Any) -> str:
        listing = listings.of(armature_of((context or bpy.context).view_layer.objects.active))
        finding = listing.finding(properties.finding) if listing else None
        return f"{finding.text}\nClick to go there" if finding else cls.__doc__ or ""

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        listing = listings.of(armature)
        finding = listing.finding(self.finding) if listing else None
        if listing is None or finding is None:
            raise Refusal("This finding is no longer listed. Run Lint Curves again")
        hint = reveal(armature, finding)
        listing.opened = finding.id
        redraw(context)
        return hint or finding.text


CLASSES = (
    FOOTFALL_OT_lint_curves,
    FOOTFALL_OT_fix_curves,
    FOOTFALL_OT_protect_keys,
    FOOTFALL_OT_mirror_foot,
    FOOTFALL_OT_show_finding,
)
