"""The Lint panel, in the sidebars of the 3D Viewport and the Graph Editor."""

from typing import Any

from bpy.types import Context, UILayout

from ..analysis.lint.findings import Finding, count_text
from ..analysis.lint.rules import RULES, is_mended_unasked
from ..operators import lint
from ..operators.checks import panel_ground
from .base import SidebarPanel, active_armature, paragraph
from .checks import draw_ground, results_column

_MOST_ROWS = 20


class _LintPanel(SidebarPanel):
    bl_label = "Lint"

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature = self.layout, active_armature(context)
        button: Any = layout.operator(lint.FOOTFALL_OT_lint_curves.bl_idname, icon="VIEWZOOM")
        button.ground = panel_ground(context)
        draw_ground(layout, context)
        if armature and (listing := lint.listings.of(armature)):
            _draw_listing(results_column(layout, context, lint.listings.is_stale(armature)), context, listing)
        tools = layout.row(align=True)
        tools.operator(lint.FOOTFALL_OT_protect_keys.bl_idname)
        tools.operator(lint.FOOTFALL_OT_mirror_foot.bl_idname)


class FOOTFALL_PT_lint(_LintPanel):
    pass


class FOOTFALL_PT_lint_graph(_LintPanel):
    bl_space_type = "GRAPH_EDITOR"  # type: ignore[assignment]


def _draw_listing(layout: UILayout, context: Context, listing: lint.Listing) -> None:
    findings = listing.inspection.findings
    for note in listing.inspection.notes:
        paragraph(layout, context, note, "INFO")
    layout.label(text=count_text(findings).capitalize(), icon="NONE" if findings else "CHECKMARK")
    if any(map(is_mended_unasked, findings)):
        button: Any = layout.operator(lint.FOOTFALL_OT_fix_curves.bl_idname, icon="MODIFIER")
        button.ground = listing.ground
    rows = layout.column(align=True)
    for finding in findings[:_MOST_ROWS]:
        _draw_finding(rows.box(), context, listing, finding, finding.id == (listing.opened or findings[0].id))
    if len(findings) > _MOST_ROWS:
        layout.label(text=f"{len(findings) - _MOST_ROWS} more follow once these are repaired")


def _draw_finding(layout: UILayout, context: Context, listing: lint.Listing, finding: Finding, is_open: bool) -> None:
    row = layout.row(align=True)
    show: Any = row.operator(
        lint.FOOTFALL_OT_show_finding.bl_idname,
        text=RULES[finding.rule].title,
        icon="CANCEL" if finding.severity == "error" else "ERROR",
        depress=finding.id == listing.opened,
    )
    show.finding = finding.id
    if finding.fixable:
        fix: Any = row.operator(lint.FOOTFALL_OT_fix_curves.bl_idname, text="", icon="MODIFIER")
        fix.finding, fix.ground = finding.id, listing.ground
    frame = finding.worst_frame if finding.frame is None else finding.frame
    where = finding.part.name + ("" if frame is None else f", frame {round(frame)}")
    paragraph(layout, context, finding.text if is_open else where)


CLASSES = (FOOTFALL_PT_lint, FOOTFALL_PT_lint_graph)
