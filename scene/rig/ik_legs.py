"""Legs as their IK constraints show them, which is enough to lint a rig that is too bare to be made to walk."""

from typing import Any

import numpy as np
from bpy.types import Object, PoseBone

from ...analysis.lint.curves import Part
from ...anatomy.bone_map import BoneMap, Direction, LegMap
from ...errors import NoLegs
from ...geometry.arrays import Floats, Y, Z, across, cross, unit
from ..core.owner import ROLE
from .read_skeleton import read_skeleton
from .rig import Rig, read_rig


def ik_target(armature: Object, leg: LegMap) -> Part | None:
    """What the user's IK constraint sends this leg's ankle to."""
    ik = _ik(armature.pose.bones[leg.segments[-1]])
    return (
        Part(ik.target.name, ik.subtarget if ik.target.pose and ik.subtarget in ik.target.pose.bones else "")
        if ik
        else None
    )


def has_pole(armature: Object, leg: LegMap) -> bool:
    """Whether the user's IK constraint on this leg has a pole target."""
    ik = _ik(armature.pose.bones[leg.segments[-1]])
    return bool(ik and ik.pole_target)


def rig_with_legs(armature: Object) -> Rig | None:
    """The detected rig, or else one whose legs are the two-bone IK chains that point down."""
    try:
        return read_rig(armature)
    except NoLegs:
        skeleton = read_skeleton(armature)
    shins = [bone for bone in armature.pose.bones if bone.parent and _ik(bone)]
    joints = {
        shin: (skeleton.head(shin.parent.name), skeleton.head(shin.name), skeleton.tails[skeleton.index[shin.name]])
        for shin in shins
    }
    joints = {shin: at for shin, at in joints.items() if unit(at[0] - at[2]) @ Z > 0.7}
    if not joints:
        return None
    knees = [across(knee - hip, unit(ankle - hip)) for hip, knee, ankle in joints.values()]
    forward = unit(across(np.sum(knees, axis=0), Z), -Y)
    leftward = {shin: at[0] @ cross(Z, forward) for shin, at in joints.items()}
    middle = np.mean(list(leftward.values()))

    def local(direction: Floats) -> Direction:
        x, y, z = unit(np.linalg.solve(skeleton.world[:3, :3], direction))
        return x, y, z

    legs = tuple(
        LegMap("LEFT" if leftward[shin] >= middle else "RIGHT", (shin.parent.name, shin.name), "", (), local(forward))
        for shin in sorted(joints, key=lambda shin: -leftward[shin])
    )
    return Rig(armature, skeleton, BoneMap(local(forward), local(Z), "", (), (), "", legs))


def _ik(bone: PoseBone) -> Any:
    constraints: list[Any] = [each for each in bone.constraints if each.type == "IK" and each.enabled]
    return next((ik for ik in constraints if ik.influence > 0.99 and ik.target and not ik.target.get(ROLE)), None)
