"""Add Mannequin."""

from bpy.props import EnumProperty
from bpy.types import Context

from ..scene.rig.mannequin import add_mannequin
from .base import Job

_KINDS = (
    ("BIPED", "Biped", "A human figure, 1.75 m tall"),
    ("QUADRUPED", "Quadruped", "A hound, with hocks, paws and a tail"),
    ("HEXAPOD", "Hexapod", "An ant, a metre long"),
)


class FOOTFALL_OT_add_mannequin(Job):
    """Add a rigged wooden figure at the 3D cursor, ready to walk"""

    bl_idname = "footfall.add_mannequin"
    bl_label = "Add Mannequin"

    kind: EnumProperty(name="Kind", description="The body to add", items=_KINDS)  # type: ignore[valid-type]

    def run(self, context: Context) -> str:
        return f"Added '{add_mannequin(self.kind).name}'"


CLASSES = (FOOTFALL_OT_add_mannequin,)
