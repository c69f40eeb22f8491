"""What of a character goes into a game: its meshes and sockets, the bones that carry them, and their hierarchy."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Object

from ...anatomy.game_skeleton import game_parents, own_parents
from ...errors import Refusal
from ..core.owner import ROLE
from ..core.properties import split_path
from ..rig.read_skeleton import read_skeleton
from ..rig.read_skin import holding_bone, meshes_of
from ..rig.rig import Rig, read_rig
from ..rig.static_channels import own_constraints, subtargets
from .export_options import ExportOptions

_CARRYING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION"}


@dataclass(frozen=True)
class GameParts:
    armature: Object
    holders: dict[Object, str]  # each mesh or empty, and the bone that carries it; "" is the armature object
    parents: dict[str, str]  # each bone to keep, and its parent, parents first
    rig: Rig | None = None  # None where no legs are found
    name: str = ""  # of the armature object in the file
    is_as_imported: bool = False
    has_meshes: bool = True  # Without, a rigid mesh still leaves a node of its name.
    new_root: str = ""  # one of `parents` that the armature lacks. It rests at the origin, along the armature's axes.

    @property
    def meshes(self) -> list[Object]:
        return [obj for obj in self.holders if obj.type == "MESH" and self.has_meshes]

    @property
    def rigid_parts(self) -> list[Object]:
        """Those that no Armature modifier bends."""
        return [obj for obj in self.holders if not _is_skinned(obj)]


def game_parts(armature: Object, options: ExportOptions) -> GameParts:
    """The visible meshes, or all of them if none is visible, with the props and the empties that follow the bones."""
    holders, skeleton = carried_objects(armature), read_skeleton(armature)
    if options.is_as_imported:
        parents = own_parents(skeleton)
    else:
        bones = armature.pose.bones
        driven = {bone.name for bone in bones if own_constraints(bone)}
        targets = {name for bone in bones for each in own_constraints(bone) for name in subtargets(each)}
        parents = game_parents(skeleton, set(holders.values()), driven, targets | _read_by_drivers(armature))
    # Without its object, a skeleton of several top bones would have several roots.
    may_rename = not options.is_as_imported and list(parents.values()).count("") == 1
    name = (may_rename and options.needs.armature_name) or armature.name
    holders = {obj: bone for obj, bone in holders.items() if not (options.clips_only and _is_skinned(obj))}
    return GameParts(armature, holders, parents, rig_of(armature), name, options.is_as_imported, not options.clips_only)


def carried_objects(armature: Object) -> dict[Object, str]:
    """Each mesh or empty that is part of the character, with the bone that carries it."""
    own, objects = meshes_of(armature), bpy.context.scene.objects
    shown = [mesh for mesh in own if mesh.visible_get()] or own
    widgets = {bone.custom_shape for bone in armature.pose.bones}
    sockets = [obj for obj in objects if obj.type == "EMPTY" and holding_bone(obj, armature) and not obj.get(ROLE)]
    others = [obj for obj in objects if obj not in own and obj not in widgets and _is_prop(obj)]
    props = {obj: bone for obj in others if (bone := _carrying_bone(obj, armature)) is not None}
    return {obj: holding_bone(obj, armature) for obj in (*shown, *sockets)} | props


def rig_of(armature: Object) -> Rig | None:
    try:
        return read_rig(armature)
    except Refusal:  # It can still be exported.
        return None


def _read_by_drivers(armature: Object) -> set[str]:
    """The bones that hold a rig's switches."""
    curves = armature.animation_data.drivers if armature.animation_data else ()
    targets = (target for curve in curves for variable in curve.driver.variables for target in variable.targets)
    return {target.bone_target or split_path(target.data_path)[0] for target in targets}


def _is_skinned(obj: Object) -> bool:
    return any(modifier.type == "ARMATURE" for modifier in obj.modifiers)


def _is_prop(obj: Object) -> bool:
    return obj.type == "MESH" and obj.visible_get() and not (obj.hide_render or obj.get(ROLE) or _is_skinned(obj))


def _carrying_bone(obj: Any, armature: Object) -> str | None:
    """The bone that a constraint ties the object or a parent to, "" if it only hangs from the armature, or None."""
    while obj and obj != armature:
        for constraint in obj.constraints:
            if constraint.type in _CARRYING and constraint.enabled and constraint.target == armature:
                return str(constraint.subtarget) if constraint.subtarget in armature.pose.bones else ""
        obj = obj.parent
    return "" if obj else None
