"""Adds a bone to carry a cycle's travel."""

from collections.abc import Container
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Y, length
from ..core.edit_mode import editing_bones
from ..core.transaction import Transaction
from .placement import Placement
from .read_skeleton import ADDED_ROOT
from .rig import Rig

ROOT_NAME = "root"


def new_root_name(taken: Container[str]) -> str:
    return ROOT_NAME if ROOT_NAME not in taken else "root_motion"


def is_added_root(armature: Object, bone: str) -> bool:
    return bool(armature.pose.bones[bone].bone.get(ADDED_ROOT))


def add_root(placement: Placement, change: Transaction) -> str:
    """On the floor, as the parent of the topmost bones. It has the armature's axes, so old keys mean what they did."""
    rig, size = placement.rig, placement.body.hip_height
    _require_rootable(rig)
    origin, floor = rig.skeleton.world[:3, 3], placement.floor_frame[:3, 3]
    is_underfoot = abs(origin[2] - floor[2]) < 0.01 * size and length(origin - floor) < size + placement.body.span
    head = np.zeros(3) if is_underfoot else rotations.move(np.linalg.inv(rig.skeleton.world), floor)
    with editing_bones(rig.armature) as bones:
        topmost = [bone for bone in bones if bone.parent is None]
        root = bones.new(new_root_name(bones))
        root.head, root.tail = head.tolist(), (head + 0.3 * size / length(rig.skeleton.world[:3, 1]) * Y).tolist()
        root.use_deform, root[ADDED_ROOT], name = False, True, str(root.name)
        for bone in topmost:
            bone.use_connect, bone.parent = False, root
    change.on_failure(partial(_remove_bone, rig.armature, name))
    return name


def _require_rootable(rig: Rig) -> None:
    armature = rig.armature
    data: Any = armature.data
    if not rig.bone_map.pelvis:
        cause = "its hips are the armature object itself. Give it a pelvis bone"
    elif data.library or data.override_library:
        cause = "its bones are linked from another file. Add the bone there"
    else:
        return
    raise Refusal(f"'{armature.name}' cannot be given a root bone, for {cause}, or turn off Add Root Bone")


def _remove_bone(armature: Object, name: str) -> None:
    with editing_bones(armature) as bones:
        bones.remove(bones[name])
