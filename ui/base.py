"""What all panels share."""

import textwrap
from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..scene.state.saved_walk import character_for

_PIXELS_PER_LETTER = 6.4
_MARGIN_PIXELS = 75


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Footfall"


def active_armature(context: Context) -> Object | None:
    return character_for(context.view_layer.objects.active)


def paragraph(layout: UILayout, context: Context, text: str, icon: str = "NONE") -> None:
    """A label that wraps, which Blender's own does not."""
    pixels = context.region.width / (context.preferences.system.ui_scale or 1) - _MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(16, int(pixels / _PIXELS_PER_LETTER)))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)  # type: ignore[arg-type]


def hint(layout: UILayout, text: str) -> None:
    """A dim line beneath a field, to say what its value means."""
    row = layout.row()
    row.alignment, row.active, row.scale_y = "RIGHT", False, 0.6
    row.label(text=text)


def field_with_zero(layout: UILayout, subject: Any, name: str, meaning: str) -> None:
    """A number for which 0 has a meaning of its own. That is shown while it is 0."""
    layout.prop(subject, name)
    if not getattr(subject, name):
        hint(layout, f"0 is {meaning}")


def button(layout: UILayout, operator: Any, text: str, icon: Any, **keywords: object) -> None:
    """One that runs the operator with these keywords."""
    properties = layout.operator(operator.bl_idname, text=text, icon=icon)
    for keyword, value in keywords.items():
        setattr(properties, keyword, value)
