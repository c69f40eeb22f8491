"""Which of a file's clips to lock unasked: those that walk or stand, and whose feet slide.

In a fall, a lunge or a jump the animator may mean a foot to slide, and holding it would change the move.
"""

import numpy as np

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.records import ContactPattern
from ...analysis.sampled_motion import SampledMotion
from ...anatomy.bone_map import BoneMap
from ...anatomy.skeleton import Skeleton, family
from ...anatomy.soles import body_axes
from ...geometry.arrays import length, unit
from .clip import TravellingClip
from .lock import Lock

_SOLE_HEIGHT = 0.03  # of the body's height at rest
_LEAST_SOLE_ON_LEGS = 0.25  # of the skin that the body stands on; the rest may be a tail or a hem
_MOST_TILT = np.radians(50)
_LOWEST_HIPS = 0.45  # leg lengths below the height at which they stand
_SHORTEST_STRIDE, _SHORTEST_SWING, _LONGEST_LUNGE = 0.3, 0.1, 1.5  # leg lengths
_LEAST_QUARTER = 0.1  # of the whole way, in each quarter of the time
_MOST_UNEVEN = 3  # times as long as another foot that one is down
_MOSTLY = 0.95  # of the clip
_MOST_CHANGE_STANDING, _MOST_CHANGE_SHUFFLING = 0.15, 0.05  # leg lengths


def sole_outside_legs(skeleton: Skeleton, bone_map: BoneMap) -> str:
    """The bone that the soles mostly follow if that is in no leg, and else ""."""
    if (skin := skeleton.skin) is None:
        return ""
    heights = skin.points @ body_axes(skeleton, bone_map)[:, 2]
    weights = skin.weights(np.flatnonzero(heights <= heights.min() + _SOLE_HEIGHT * np.ptp(heights))).sum(axis=0)
    in_legs = family(skeleton, tuple(bone for leg in bone_map.legs for bone in leg.bones))
    if weights @ in_legs >= _LEAST_SOLE_ON_LEGS * weights.sum():
        return ""
    return skeleton.names[int((weights * (1 - in_legs)).argmax())]


def why_not_this_clip(motion: SampledMotion, clip: TravellingClip, solved: Lock) -> str:
    """Why a clip is better left as it is, or "" if it walks or stands. `clip` and `solved` were made of `motion`."""
    if not _stays_upright(motion):
        return "it falls, sits or lies"
    if all(pin.phases.slides for pin in solved.pins):
        return "no foot rests on the ground"
    pattern = detect_contacts(motion)
    if _walks(clip, pattern):
        return ""
    if clip.in_place or pattern.down.any(axis=1).mean() < _MOSTLY:
        return "it neither strides evenly nor stands"
    stands = pattern.down.all(axis=1).mean() >= _MOSTLY
    if _largest_change(motion, solved) > (_MOST_CHANGE_STANDING if stands else _MOST_CHANGE_SHUFFLING):
        return "it does not walk, and its feet slide so far that it may be meant"
    return ""


def _stays_upright(motion: SampledMotion) -> bool:
    up = body_axes(motion.skeleton, motion.bone_map)[:, 2]
    if unit(motion.carried(motion.bone_map.pelvis)[:, :3, :3] @ up)[:, 2].min() < np.cos(_MOST_TILT):
        return False
    standing = np.mean([(motion.skeleton.head(leg.map.segments[0]) - leg.sole.heel) @ up for leg in motion.legs])
    heights = motion.hips[:, 2] - np.min([leg.lowest for leg in motion.legs], axis=0)
    return bool(heights.min() > standing - _LOWEST_HIPS * motion.leg_length)


def _walks(clip: TravellingClip, pattern: ContactPattern) -> bool:
    """Whether the body gets somewhere over the ground, with every foot swinging and bearing it in turn."""
    hips, leg_length = clip.motion.hips[clip.own, :2], clip.motion.leg_length
    way = hips[length(hips - hips[0]).argmax()] - hips[0]
    # A lunge or a dodge has steps too, but only one or two, and it does not keep going.
    quarters = np.diff(hips[np.linspace(0, len(hips) - 1, 5).astype(int)] @ way) / max(float(way @ way), 1e-30)
    keeps_going = pattern.period is not None and quarters.min() > _LEAST_QUARTER
    roams = not clip.in_place and len(pattern.contacts) > 2 * len(clip.motion.legs)
    if not (keeps_going or roams) or length(way) < (_SHORTEST_STRIDE if keeps_going else _LONGEST_LUNGE) * leg_length:
        return False
    swings = [np.ptp((leg.joints[clip.own, -1, :2] - hips) @ way) / length(way) for leg in clip.motion.legs]
    down = pattern.down.mean(axis=0)
    return bool(min(swings) > _SHORTEST_SWING * leg_length and down.max() < _MOST_UNEVEN * down.min())


def _largest_change(motion: SampledMotion, solved: Lock) -> float:
    """The furthest that locking moves a joint of a leg, in leg lengths."""
    moves = (
        (correction @ motion.world[bone] - motion.world[bone])[:, :3, 3] for bone, correction in solved.legs.items()
    )
    return max(float(length(move).max()) for move in moves) / motion.leg_length
