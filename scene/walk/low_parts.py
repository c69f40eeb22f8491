"""Finds the wings, swords and the like that the animation beneath a walk would put under the floor."""

import numpy as np

from ...anatomy.skeleton import family
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, length
from ...solver.body.body import Arm
from ..animation.keys import AT_REST, Channel, rotation_property
from ..core.properties import split_path
from ..core.sampling import sample_bones
from ..rig.placement import Placement

_SAMPLES = 24
_DEEPEST, _SWUNG = 0.02, 0.25  # leg lengths
_AT_REST = 1e-3
_MOSTLY = 0.4  # of a vertex's weight


def low_parts_at_rest(placement: Placement, animated: set[str], frames: Floats) -> list[Channel]:
    """Keys that hold each such part at rest. Any other goes on playing. The walks must be set aside."""
    rig, body, skeleton = placement.rig, placement.body, placement.rig.skeleton
    moving, mapped, channels = {split_path(path)[0] for path in animated}, set(rig.bone_map.bones), []
    arms = {arm.upper.bone: arm for arm in body.arms}
    for part in (each for each in body.appendages if each.bone not in rig.bone_map.tail):
        below = np.flatnonzero(family(skeleton, (part.carrier if part.bone in arms else part.bone,)))
        own = np.array([i for i in below if skeleton.names[i] not in mapped], int)
        bones = [rig.armature.pose.bones[skeleton.names[i]] for i in own]
        is_animated = any(bone.name in moving for bone in bones)
        if not (is_animated or any(np.abs(np.eye(4) - bone.matrix_basis).max() > _AT_REST for bone in bones)):
            continue
        at = np.unique(frames[np.linspace(0, len(frames) - 1, _SAMPLES if is_animated else 1).astype(int)])
        at_rest, played = _skin_as_played(placement, part.carrier, own, at)
        if part.bone in arms:
            is_low = _is_swung_at_the_floor(arms[part.bone], at_rest, played, body.leg_length)
        else:
            is_low = played[..., 2].min(initial=np.inf) < min(0, part.points[:, 2].min()) - _DEEPEST * body.leg_length
        channels += [
            Channel(bone.path_from_id(each), frames, np.array([AT_REST[each]]), bone.name)
            for bone in bones
            for each in ("location", rotation_property(bone.rotation_mode), "scale")
            if is_low
        ]
    return channels


def _skin_as_played(placement: Placement, carrier: str, bones: Ints, frames: Floats) -> tuple[Floats, Floats]:
    """These bones' skin in body space: (points, 3) at rest, and (frames, points, 3) with their carrier at rest."""
    skeleton, from_rest = placement.rig.skeleton, placement.body.from_rest
    assert skeleton.skin
    points, weights = skeleton.skin.close_look
    vertices, owners = np.nonzero(weights[:, bones] > _MOSTLY)
    names = [skeleton.names[i] for i in bones]
    seen = sample_bones(placement.rig.armature, [carrier, *names], frames)
    to_body = from_rest @ skeleton.rest[skeleton.index[carrier]] @ np.linalg.inv(seen[carrier])
    deltas = to_body[:, None] @ np.stack([seen[name] for name in names], axis=1) @ np.linalg.inv(skeleton.rest[bones])
    return rotations.move(from_rest, points[vertices]), rotations.move(deltas[:, owners], points[vertices])


def _is_swung_at_the_floor(arm: Arm, at_rest: Floats, played: Floats, leg_length: float) -> bool:
    """The walk keeps what a hand holds clear only as it is at rest. A short thing is clear however it turns."""
    hand_height = arm.upper.joint[2] - length(arm.wrist - arm.upper.joint)
    is_long = length(played - arm.wrist) > hand_height
    return bool((is_long & (length(played - at_rest) > _SWUNG * leg_length)).any())
