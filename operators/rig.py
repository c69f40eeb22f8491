"""Detect the rig, and correct its bone map."""

from typing import TYPE_CHECKING

from bpy.props import IntProperty, StringProperty
from bpy.types import Context, Object

from ..scene.core.owner import require_editable
from ..scene.core.transaction import Transaction, transaction
from ..scene.rig import bone_map_properties, rig, saved_bone_map
from .base import CharacterJob


class _MapJob(CharacterJob):
    bl_options = {"UNDO", "INTERNAL"}

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        require_editable(armature)
        saved_bone_map.require_known_format(armature)
        with transaction(armature) as change:
            return self.edit(armature, change)

    def edit(self, armature: Object, change: Transaction) -> str:
        raise NotImplementedError


class FOOTFALL_OT_detect_rig(_MapJob):
    """Find the legs, spine, head and arms, and fill the bone map with them in place of any edits"""

    bl_idname = "footfall.detect_rig"
    bl_label = "Detect Rig"
    bl_options = {"REGISTER", "UNDO"}

    def edit(self, armature: Object, change: Transaction) -> str:
        bone_map = rig.detect_rig(armature, change)
        self.warn(tuple(filter(None, (rig.metarig_hint(armature), *bone_map.doubts))))
        return f"Found {len(bone_map.legs)} legs and {len(bone_map.arms) or 'no'} arms"


class FOOTFALL_OT_map_by_hand(_MapJob):
    """Start an empty bone map, for a rig that cannot be detected"""

    bl_idname = "footfall.map_by_hand"
    bl_label = "Map by Hand"

    def edit(self, armature: Object, change: Transaction) -> str:
        rig.start_map_by_hand(armature, change)
        return "Choose the pelvis and each leg's bones"


class FOOTFALL_OT_turn_around(_MapJob):
    """Reverse the facing, for a character that walks backwards"""

    bl_idname = "footfall.turn_around"
    bl_label = "Turn Around"

    def edit(self, armature: Object, change: Transaction) -> str:
        rig.turn_around(armature, change)
        return "Turned around. Generate the walk again"


class FOOTFALL_OT_add_to_map(_MapJob):
    """Add an entry to this list of the bone map"""

    bl_idname = "footfall.add_to_map"
    bl_label = "Add"

    if TYPE_CHECKING:
        path: str
    else:
        path: StringProperty(options={"HIDDEN"})

    def edit(self, armature: Object, change: Transaction) -> str:
        bone_map_properties.add_entry(armature, self.path)
        return "Added to the bone map"


class FOOTFALL_OT_remove_from_map(_MapJob):
    """Take this entry out of the bone map"""

    bl_idname = "footfall.remove_from_map"
    bl_label = "Remove"

    if TYPE_CHECKING:
        path: str
        index: int
    else:
        path: StringProperty(options={"HIDDEN"})
        index: IntProperty(options={"HIDDEN"})

    def edit(self, armature: Object, change: Transaction) -> str:
        bone_map_properties.remove_entry(armature, self.path, self.index)
        return "Removed from the bone map"


CLASSES = (
    FOOTFALL_OT_detect_rig,
    FOOTFALL_OT_map_by_hand,
    FOOTFALL_OT_turn_around,
    FOOTFALL_OT_add_to_map,
    FOOTFALL_OT_remove_from_map,
)
