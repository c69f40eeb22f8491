"""Puts a learned stride's arms on a body. On another than the clip's, elbows stay hinges, and arms miss the trunk."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, cross, dot, length, unit, vector
from ...geometry.loops import SAMPLES
from ...geometry.signals import lerp, linearstep, smooth_above
from ..body.body import HANGING, Arm
from ..gait_curves.arms import hanging_frame, lowered
from ..posing.pose import Pose
from ..posing.trunk import Trunk
from .bulks import Bulk
from .fit_trunk import UNRAISED
from .learned_stride import LearnedStride

_PLAIN_BENDS = 0.1, 0.3  # sines, between which an elbow comes to show where its hinge is
_FOREARM_TWIST = 0.5  # of the hand's; few rigs have twist bones that follow unasked
_STILL = 1e-3

_ARM_RADIUS, _HAND = 0.055, 0.2  # arm lengths
_OPENINGS = np.radians(np.arange(0, 61, 1.5))
_BEARINGS = np.radians([0, 30, -30, 60, -60])  # of the ways in which an arm may give way: from outwards, to forwards
_EASING = 0.06  # strides


def fitted_arms(learned: LearnedStride, trunk: Trunk, bulks: list[Bulk], is_own: bool) -> tuple[Floats, ...]:
    """As `FittedStride.arms`. None if either body has no arms."""
    fitted, pose = [], trunk.pose(UNRAISED, slice(None))
    for arm, turns in zip(trunk.body.arms, learned.arms.swapaxes(0, 1), strict=False):
        shrug, upper, fore, hand = turns.swapaxes(0, 1)
        if not is_own:
            # Many captures have no clavicles to speak of, and leave them as high as a T-pose has them.
            shrug = shrug @ lowered(arm) if np.ptp(shrug, axis=0).max() < _STILL else shrug
            upper, fore = _hinged(upper, fore, hand)
            opening = _clearing_turn(bulks, pose, arm, shrug, upper, fore, hand)
            upper, fore, hand = opening @ upper, opening @ fore, opening @ hand
        carriers = hanging_frame(trunk.chest), upper, fore
        fitted.append(np.stack([shrug, *map(rotations.relative, carriers, (upper, fore, hand))], axis=1))
    return tuple(fitted)


def _hinged(upper: Floats, fore: Floats, hand: Floats) -> tuple[Floats, Floats]:
    """The same directions, twisted so that the elbow bends about its own axis, whatever the clip's rest pose was."""
    seen = cross(upper[..., 2], fore[..., 2])
    hinge = lerp(upper[..., 0], unit(seen), linearstep(dot(seen, upper[..., 0]), *_PLAIN_BENDS)[:, None])
    upper, fore = (rotations.basis(hinge, -each[..., 2]) @ HANGING.T for each in (upper, fore))
    twist = np.unwrap(rotations.signed_angle(fore[..., 0], hand[..., 0], fore[..., 2]))
    return upper, fore @ rotations.yawed(_FOREARM_TWIST * twist)


def _clearing_turn(
    bulks: list[Bulk], pose: Pose, arm: Arm, shrug: Floats, upper: Floats, fore: Floats, hand: Floats
) -> Floats:
    """The least turn of the whole arm about its shoulder that takes the forearm and the hand out of the trunk."""
    if arm.clavicle:
        pose.turn(arm.clavicle, pose.rotation(arm.clavicle.parent) @ shrug)
    upper_length, fore_length = length(np.diff([arm.upper.joint, arm.fore.joint, arm.wrist], axis=0))
    reach, elbow = upper_length + fore_length, -upper_length * upper[..., 2]
    wrist = elbow - fore_length * fore[..., 2]
    points = np.stack([elbow, (elbow + wrist) / 2, wrist, wrist - _HAND * reach * hand[..., 2]], axis=1)

    chest = pose.rotation((arm.clavicle or arm.upper).parent)
    axes = rotations.rotate(chest, vector(np.sin(_BEARINGS), -arm.side * np.cos(_BEARINGS), 0)[:, None])
    turns = rotations.about(axes[:, None], _OPENINGS[:, None])  # (bearings, openings, samples, 3, 3)
    places = pose.joint(arm.upper)[:, None] + points @ rotations.inverse(turns)
    room = np.zeros(turns.shape[:3])
    for bulk in bulks:
        at_rest = rotations.move(rotations.undo_rigid(pose.deltas[bulk.bone])[:, None], places)
        room = np.minimum(room, bulk.distance(at_rest).min(axis=-1) - _ARM_RADIUS * reach)
    openings = _OPENINGS[room.argmax(axis=1)]
    best = int(np.lexsort([openings.mean(axis=1), -room.max(axis=1).sum(axis=1)])[0])
    eased = smooth_above(np.tile(openings[best], 3), _EASING * SAMPLES)[SAMPLES : 2 * SAMPLES]
    return rotations.about(axes[best], eased)
