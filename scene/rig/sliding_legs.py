"""A leg of one bone cannot fold, so it slides a little at the hip. Blender lets no connected bone do that."""

from functools import partial
from typing import Any

import bpy
from bpy.types import Object

from ...errors import Refusal
from ..animation import keys
from ..core import versions
from ..core.edit_mode import editing_bones
from ..core.transaction import Transaction
from .rig import Rig

_NO_MOVE = 1e-5  # bone lengths


def free_to_slide(rig: Rig, change: Transaction) -> list[str]:
    """Turns off Connected for such legs, which changes no pose that the file has. Returns warnings."""
    armature, data = rig.armature, rig.armature.data
    whole = (armature.pose.bones[leg.segments[0]] for leg in rig.bone_map.legs if len(leg.segments) == 1)
    if not (legs := [bone for bone in whole if bone.bone.use_connect]):
        return []
    why = f"'{legs[0].name}' is a whole leg, which has to slide a little to keep its foot still"
    if data.library or data.override_library or any(map(_has_hidden_moves, legs)):
        raise Refusal(f"{why}. In Edit Mode, turn off Connected for each leg, and clear any location that it has")
    names = [bone.name for bone in legs]
    _connect(armature, names, False)
    change.on_failure(partial(_connect, armature, names, True))
    return [f"{why}, so Connected was turned off for each leg"]


def _has_hidden_moves(bone: Any) -> bool:
    """A connected bone ignores its location, which would show once it was free."""
    path, slight = bone.path_from_id("location"), _NO_MOVE * bone.bone.length
    curves = (curve for action in bpy.data.actions for curve in versions.curves_of(action) if curve.data_path == path)
    return bone.location.length > slight or any((abs(keys.pairs_of(curve)[1::2]) > slight).any() for curve in curves)


def _connect(armature: Object, names: list[str], is_connected: bool) -> None:
    with editing_bones(armature) as bones:
        for name in names:
            bones[name].use_connect = is_connected
