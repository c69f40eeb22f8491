"""Each limb's range of motion, and the size of the head that lengths are given in."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..anatomy.bone_map import ArmMap, BoneMap, Side
from ..anatomy.skeleton import Skeleton
from ..anatomy.soles import body_axes, with_middle_joint
from ..geometry.arrays import Floats, cross, dot, length, unit
from ..geometry.rotations import inverse, move, rotate
from .sampled_motion import SampledMotion

_STILL_DEGREES = 4.0
_HEADS_IN_A_LEG = 3.7  # of a grown person


@dataclass(frozen=True)
class LimbRange:
    bone: str  # the thigh or the upper arm
    kind: Literal["leg", "arm"]
    side: Side
    swing_degrees: float  # at the hip or the shoulder, against the trunk
    bend_degrees: float  # at the knee or the elbow
    still: bool


def measure_limbs(motion: SampledMotion) -> list[LimbRange]:
    body = motion.bone_map
    hips, chest = (motion.carried(bone) for bone in (body.pelvis, (body.pelvis, *body.spine)[-1]))
    legs = [_limb(leg.map.segments[0], "leg", leg.map.side, leg.joints, hips) for leg in motion.legs]
    return legs + [_limb(arm.upper_arm, "arm", arm.side, _arm_joints(motion, arm), chest) for arm in body.arms]


def head_length(skeleton: Skeleton, bone_map: BoneMap, leg_length: float) -> float:
    """From chin to crown on the skin at rest. Without a skinned head, what a person with such legs would have."""
    if skeleton.skin is not None and bone_map.head:
        heights = (skeleton.skin.points - skeleton.head(bone_map.head)) @ body_axes(skeleton, bone_map)[:, 2]
        near = np.flatnonzero(heights > -max(heights.max(), 0.2 * leg_length))
        family = [name == bone_map.head or bone_map.head in skeleton.ancestors(name) for name in skeleton.names]
        head = near[skeleton.skin.weights(near)[:, family].sum(axis=1) > 0.5]
        if len(head) and np.ptp(heights[head]) > 0:
            return float(np.ptp(heights[head]))
    return leg_length / _HEADS_IN_A_LEG


def _arm_joints(motion: SampledMotion, arm: ArmMap) -> Floats:
    bones = [bone for bone in (arm.upper_arm, arm.forearm) if bone]
    wrist = motion.head(arm.hand) if arm.hand else move(motion.carried(bones[-1]), motion.skeleton.end_of(bones[-1]))
    return with_middle_joint(np.stack([*map(motion.head, bones), wrist], axis=1))


def _limb(bone: str, kind: Literal["leg", "arm"], side: Side, joints: Floats, trunk: Floats) -> LimbRange:
    upper, lower = joints[:, 1] - joints[:, 0], joints[:, 2] - joints[:, 1]
    pointing = unit(rotate(inverse(trunk[:, :3, :3]), upper))
    one_extreme = pointing[_degrees_between(pointing, pointing.mean(axis=0)).argmax()]
    swing, bend = float(_degrees_between(pointing, one_extreme).max()), float(np.ptp(_degrees_between(upper, lower)))
    return LimbRange(bone, kind, side, swing, bend, max(swing, bend) < _STILL_DEGREES)


def _degrees_between(a: Floats, b: Floats) -> Floats:
    degrees: Floats = np.degrees(np.arctan2(length(cross(a, b)), dot(a, b)))
    return degrees
