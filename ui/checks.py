"""What the Measure, Lint and Review panels share."""

from bpy.types import Context, UILayout

from ..operators.checks import GROUND, panel_ground
from ..scene.measure.playback import walk_range
from .base import active_armature, paragraph


def draw_ground(layout: UILayout, context: Context) -> None:
    """A generated walk knows its ground, so it is not asked for."""
    armature = active_armature(context)
    if panel_ground(context) or (armature and not walk_range(armature)):
        row = layout.row()
        row.use_property_split, row.use_property_decorate = True, False
        row.prop(context.window_manager, GROUND, icon="MESH_GRID")


def results_column(layout: UILayout, context: Context, is_stale: bool) -> UILayout:
    if is_stale:
        paragraph(layout, context, "Out of date: the animation has changed", "TIME")
    column = layout.column()
    column.active = not is_stale
    return column
