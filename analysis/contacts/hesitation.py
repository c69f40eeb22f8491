"""A keyed stance hesitates where its curves ease to a stop, as they do at a cycle's ends. It is still one contact."""

from collections.abc import Sequence
from dataclasses import replace

from ...geometry.arrays import Floats, length, unit
from ..sampled_motion import BALL, SampledMotion
from .records import Contact

_LONGEST = 0.35  # of the stride
_LIFTED, _STEP, _STAIR = 0.01, 0.04, 0.08  # leg lengths


def with_hesitations_joined(
    motion: SampledMotion, contacts: Sequence[Contact], ground_velocity: Floats, stride: float
) -> list[Contact]:
    """Two contacts are one if the foot takes no step between them. They are in order of landing, and stay so."""
    joined: list[Contact] = []
    latest: dict[int, int] = {}  # for each leg, its last place in `joined`
    for contact in contacts:
        last = joined[latest[contact.leg]] if contact.leg in latest else None
        if last and contact.start - last.end < _LONGEST * stride and _drags(motion, last, contact, ground_velocity):
            joined[latest[contact.leg]] = replace(last, end=contact.end, heel=last.heel or contact.heel)
        else:
            latest[contact.leg] = len(joined)
            joined.append(contact)
    return joined


def _drags(motion: SampledMotion, before: Contact, after: Contact, ground_velocity: Floats) -> bool:
    """Whether the foot only goes along with the body: it is not lifted, and is not brought forward under the hips.

    Those are the hips of its own pair of legs, since an animal's two ends go opposite ways in a turn.
    """
    leg, first, last = motion.legs[before.leg], before.end - 1, after.start
    heights = leg.lowest[first : last + 1]
    pair = leg, motion.legs[before.leg ^ 1]
    foot = leg.marks[last, BALL] - leg.marks[first, BALL]
    hips = sum(each.joints[last, 0] - each.joints[first, 0] for each in pair) / 2
    way = (hips - ground_velocity[first:last].sum(axis=0) / motion.rate) * (1, 1, 0)
    is_own_move = (foot - hips) @ unit(way) > _STEP * leg.length or length(way) < length(foot - hips) / 3
    goes_back = (foot - hips + way) @ unit(way) < -_STEP * leg.length  # over the ground, which no step does
    is_lifted = heights.max() > heights[[0, -1]].max() + (_STEP if goes_back else _LIFTED) * leg.length
    return not (is_own_move or is_lifted or abs(after.height - before.height) > _STAIR * leg.length)
