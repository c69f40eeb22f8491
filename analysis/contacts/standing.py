"""Feet that all move as one take no step. The body stands on them, and it is the body that ought to have moved.

That is so of an idle or a squat whose hips were never keyed, and of a capture whose root drifts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.soles import body_axes, leg_joints
from ...geometry import rotations
from ...geometry.arrays import Floats, dot, length, unit
from ...geometry.signals import runs, smooth
from ..sampled_motion import SampledMotion
from ..stride_and_speed import velocity
from .records import Contact

_CALMING_SECONDS = 0.05
_PARTING, _CARRIED = 0.15, 0.75  # leg lengths a second: feet that part faster step, and a faster body jumps or rides
_SHORTEST_SECONDS = 1.0  # longer than any walk has all its feet down
_VISIBLE, _BOBBING = 0.025, 0.035  # leg lengths
_DRIFTING = 0.1  # leg lengths; a capture's feet stray less than this by themselves
_PINNED = 0.4  # of the feet's move; hips that go less far do not carry them
_OVER_THE_FEET = 0.25  # leg lengths from where the hips are at rest
_AT_REST = 0.002  # leg lengths
_AS_ONE = 0.5  # of the feet's move; they part by less
_FLAT = np.cos(np.radians(20))


@dataclass(frozen=True)
class Stand:
    """A time in which a standing body's feet move together."""

    start: int
    end: int  # the sample after the last
    upright: int | None  # If the hips are pinned, the sample at which the feet are where they belong.


def moving_stands(motion: SampledMotion) -> list[Stand]:
    """In order. A stand whose feet hold is not among them, and nor is a jump, or a body that sits, hangs or hovers."""
    if hangs_in_the_air(motion):
        return []
    size, blur = motion.leg_length, _CALMING_SECONDS * motion.rate
    balls = smooth(np.stack([leg.ball for leg in motion.legs], axis=1), blur)
    feet = balls.mean(axis=1)
    parting = length(velocity(balls - feet[:, None], motion.rate)).max(axis=1)
    onward = velocity(feet, motion.rate)
    carried = np.minimum(length(onward), dot(velocity(motion.hips, motion.rate), unit(onward)))
    shortest = min(_SHORTEST_SECONDS * motion.rate, len(feet))
    spells = runs((parting < _PARTING * size) & (carried < _CARRIED * size))
    found = (_stand(motion, feet, start, end) for start, end in spells if end - start >= shortest)
    return [stand for stand in found if stand]


def hangs_in_the_air(motion: SampledMotion) -> bool:
    """Whether the feet stir as one under still hips and never reach the floor, as in a game's fall.

    A crouch whose hips were never keyed does so too, but those are just where they are at rest.
    """
    size, balls = motion.leg_length, np.stack([leg.ball for leg in motion.legs], axis=1)
    feet = balls.mean(axis=1)
    stray, parting, sway = (length(np.ptp(each, axis=0)).max() for each in (feet, balls - feet[:, None], motion.hips))
    if motion.skeleton.skin is None or stray < max(_VISIBLE * size, parting / _AS_ONE, sway / _PINNED):
        return False
    placed = motion.carried("")[0]
    hips = np.mean([leg_joints(motion.skeleton, leg.map)[0] for leg in motion.legs], axis=0)
    floor = max(0.0, min(rotations.move(placed, leg.sole.points)[:, 2].min() for leg in motion.legs))
    is_keyed = length(motion.hips[0] - rotations.move(placed, hips)) > _AT_REST * size
    return bool(is_keyed and min(leg.skin_height.min() for leg in motion.legs) > floor + _VISIBLE * size)


def with_pinned_stands(motion: SampledMotion, contacts: Sequence[Contact]) -> list[Contact]:
    """Under pinned hips each foot is down throughout, however it swings or rises."""
    found = list(contacts)
    for stand in (each for each in moving_stands(motion) if each.upright is not None):
        within = [each for each in found if each.start < stand.end and stand.start < each.end]
        found = [each for each in found if each.start >= stand.end or stand.start >= each.end]
        for index, leg in enumerate(motion.legs):
            whole = Contact(index, stand.start, stand.end, None, float(leg.lowest[stand.start : stand.end].min()))
            own = [whole, *(each for each in within if each.leg == index)]
            found.append(replace(whole, start=min(each.start for each in own), end=max(each.end for each in own)))
    return sorted(found, key=lambda contact: contact.start)


def _stand(motion: SampledMotion, feet: Floats, start: int, end: int) -> Stand | None:
    size, feet, hips = motion.leg_length, feet[start:end], motion.hips[start:end]
    stray = float(length(np.ptp(feet, axis=0)))
    if stray < _VISIBLE * size:
        return None
    # A steady drift may come on top of either fault.
    swing, sway = (np.ptp(each - np.linspace(each[0], each[-1], len(each)), axis=0) for each in (feet, hips))
    is_pinned = length(np.ptp(hips, axis=0)) < _PINNED * stray
    if is_pinned or length(swing) > max(_VISIBLE * size, float(length(sway)) / _PINNED):
        upright = start + int(length(_off_stance(motion)[start:end]).argmin())
        return Stand(start, end, upright) if _stands_at(motion, upright) else None
    return Stand(start, end, None) if stray > _DRIFTING * size and swing[2] < _BOBBING * size else None


def _off_stance(motion: SampledMotion) -> Floats:
    """(samples, 3): how far the ankles are from hanging under the hips as low as they do at rest."""
    at_rest = [leg_joints(motion.skeleton, leg.map) for leg in motion.legs]
    up = body_axes(motion.skeleton, motion.bone_map)[:, 2]
    height = np.mean([(joints[0] - joints[-1]) @ up for joints in at_rest])
    off: Floats = np.mean([leg.joints[:, -1] for leg in motion.legs], axis=0) - motion.hips + (0, 0, height)
    return off


def _stands_at(motion: SampledMotion, sample: int) -> bool:
    ups = [rotations.rotation_of(leg.foot[sample]) @ leg.sole.axes[:, 2] for leg in motion.legs]
    is_over_the_feet = length(_off_stance(motion)[sample]) < _OVER_THE_FEET * motion.leg_length
    return bool(is_over_the_feet and min(up[2] for up in ups) > _FLAT)
