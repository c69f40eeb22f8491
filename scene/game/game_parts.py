"""What of a character goes into a game: its meshes, the bones that carry them, and those bones' hierarchy."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Object

from ...anatomy.game_skeleton import game_parents
from ..core.owner import ROLE
from ..rig.read_skeleton import read_skeleton
from ..rig.read_skin import holding_bone, meshes_of

_CARRYING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION"}


@dataclass(frozen=True)
class GameParts:
    armature: Object
    holders: dict[Object, str]  # each mesh, and the bone that carries it; "" is the armature object
    parents: dict[str, str]  # each bone to keep, and its parent, parents first

    @property
    def meshes(self) -> list[Object]:
        return list(self.holders)

    @property
    def rigid_meshes(self) -> list[Object]:
        """Those that no Armature modifier bends."""
        return [mesh for mesh in self.holders if not any(each.type == "ARMATURE" for each in mesh.modifiers)]


def game_parts(armature: Object) -> GameParts:
    """The visible meshes, or all of them if none is visible, with the props that follow the character."""
    own = meshes_of(armature)
    shown = [mesh for mesh in own if mesh.visible_get()] or own
    holders = {mesh: holding_bone(mesh, armature) for mesh in shown}
    widgets = {bone.custom_shape for bone in armature.pose.bones}
    others = [obj for obj in bpy.context.scene.objects if obj not in own and obj not in widgets and _is_prop(obj)]
    holders |= {obj: bone for obj in others if (bone := _carrying_bone(obj, armature)) is not None}
    return GameParts(armature, holders, game_parents(read_skeleton(armature), set(holders.values())))


def _is_prop(obj: Object) -> bool:
    is_skinned = any(modifier.type == "ARMATURE" for modifier in obj.modifiers)
    return obj.type == "MESH" and obj.visible_get() and not (obj.hide_render or obj.get(ROLE) or is_skinned)


def _carrying_bone(obj: Any, armature: Object) -> str | None:
    """The bone that a constraint ties the object or a parent to, "" if it only hangs from the armature, or None."""
    while obj and obj != armature:
        for constraint in obj.constraints:
            if constraint.type in _CARRYING and constraint.enabled and constraint.target == armature:
                return str(constraint.subtarget) if constraint.subtarget in armature.pose.bones else ""
        obj = obj.parent
    return "" if obj else None
