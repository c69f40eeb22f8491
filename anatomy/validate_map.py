"""A bone map that the user may have edited: checked, and put in the order that the rest of Footfall expects."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..errors import Refusal
from ..geometry.arrays import Floats, across, cross, length, unit
from .bone_map import MAX_SEGMENTS, SIDES, BoneMap, Direction, LegMap
from .skeleton import Skeleton
from .soles import body_axes, leg_joints

_REMEDY = "in the Rig panel, or press Detect Rig"
_SURE_BEND = 0.025  # of the distance from the hip to the joint after the knee


def require_sound(skeleton: Skeleton, bone_map: BoneMap) -> None:
    for bone, count in Counter(bone_map.bones).items():
        if bone not in skeleton.index:
            raise Refusal(f"The bone map lists '{bone}', which was renamed or deleted. Choose another bone {_REMEDY}")
        if count > 1:
            raise Refusal(f"The bone map lists '{bone}' twice. Clear one of them {_REMEDY}")
    if not bone_map.legs or len(bone_map.legs) % 2:
        raise Refusal(f"Legs come in pairs, but the bone map has {len(bone_map.legs)}. Add the others {_REMEDY}")
    if not all(arm.upper_arm and (arm.forearm or not arm.hand) for arm in bone_map.arms):
        raise Refusal(f"An arm in the bone map lacks its upper arm or its forearm. Set both {_REMEDY}")
    if length(cross(np.array(bone_map.forward), np.array(bone_map.up))) < 0.1:
        raise Refusal(f"The bone map's Facing and Up do not point two different ways. Correct them {_REMEDY}")
    least_drop = 0.1 if len(bone_map.legs) == 2 else -0.1  # a lizard may be modelled flat on the floor
    for leg in bone_map.legs:
        _require_sound_leg(skeleton, leg, body_axes(skeleton, bone_map)[:, 2], least_drop)


def _require_sound_leg(skeleton: Skeleton, leg: LegMap, up: Floats, least_drop: float) -> None:
    if not 1 + bool(leg.foot) <= len(leg.segments) <= MAX_SEGMENTS:
        raise Refusal(
            f"The leg with '{leg.bones[0]}' needs 2 to {MAX_SEGMENTS} segments, such as a thigh and a shin, "
            f"or one segment and no foot. Correct it {_REMEDY}"
        )
    joints = leg_joints(skeleton, leg)
    lengths = length(np.diff(joints, axis=0))
    if lengths.min() <= 0.01 * lengths.sum():
        bone = leg.segments[min(int(lengths.argmin()), len(leg.segments) - 1)]
        raise Refusal(f"'{bone}' starts where the next bone of its leg does. Remove one of them {_REMEDY}")
    is_backwards = any(lower in skeleton.ancestors(leg.segments[0]) for lower in (*leg.segments[1:], leg.foot))
    if is_backwards or (joints[:-1] @ up).max() < joints[-1] @ up + least_drop * lengths.sum():
        raise Refusal(
            f"The leg with '{leg.segments[0]}' does not lead down to its foot. "
            f"List its bones from the hip down and check Up {_REMEDY}"
        )


def arranged(skeleton: Skeleton, bone_map: BoneMap) -> BoneMap:
    """Sides and order follow from where the limbs are, so they stay right when the facing is changed."""
    right, forward, _ = body_axes(skeleton, bone_map).T
    places = {leg: leg_joints(skeleton, leg)[[0, -1]].mean(axis=0) for leg in bone_map.legs}
    across_body = sorted(places, key=lambda leg: float(places[leg] @ right))
    halves = across_body[: len(places) // 2], across_body[len(places) // 2 :]
    rows = zip(*(sorted(half, key=lambda leg: float(places[leg] @ forward)) for half in halves), strict=True)
    middle = np.mean(list(places.values()), axis=0)
    arms = (
        replace(arm, side=SIDES[int((skeleton.head(arm.forearm or arm.upper_arm) - middle) @ right > 0)])
        for arm in bone_map.arms
    )
    return replace(
        bone_map,
        legs=tuple(replace(leg, side=side) for row in rows for leg, side in zip(row, SIDES, strict=True)),
        arms=tuple(sorted(arms, key=lambda arm: arm.side)),
    )


def knee_choices(bone_map: BoneMap) -> dict[str, Direction]:
    x, y, z = bone_map.forward
    return {"FORWARD": bone_map.forward, "BACKWARD": (-x, -y, -z), "UP": bone_map.up}


def knee_at_rest(skeleton: Skeleton, bone_map: BoneMap, leg: LegMap) -> Direction:
    """The way that the knee is bent already. A straight one points forwards."""
    hip, knee, ankle = leg_joints(skeleton, leg)[:3]
    bend = across(knee - hip, unit(ankle - hip))
    return skeleton.in_armature(bend) if length(bend) > _SURE_BEND * length(ankle - hip) else bone_map.forward
