"""Faults of the whole body, which are mended before any foot is held: a root that floats or drifts, and pinned hips.

The legs could not take these up, for they go on for longer than a contact, or move all the feet at once.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.records import Contact, ContactPattern
from ...analysis.contacts.standing import Stand, moving_stands
from ...analysis.sampled_motion import LegMotion, SampledMotion
from ...analysis.slip import bearing_steps, path_of
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.offset_decay import bridged
from ...geometry.signals import smooth

Mends = dict[str, Floats]  # (samples, 4, 4) corrections, by bone

_FEWEST_STRIDES = 2
_LEAST_FLOAT, _LOWEST_STEP = 0.15, 0.1  # leg lengths
_RISES_IN_CONTACT = 0.5  # of a climb, above which it is not made by walking up anything
_GENTLEST_RAMP = 0.07  # rise over run
_FLOAT_BLUR_SECONDS = 1.5
_JITTER_SECONDS, _FADE_SECONDS = 0.02, 0.3
_STIFF_ANKLE = 0.5  # of the foot's turn in the world


def mended(motion: SampledMotion, levelling: bool) -> tuple[SampledMotion, Mends]:
    """The motion with its body over its feet, and the corrections that made it so. There are none for a sound one."""
    mends: Mends = {}
    if levelling and (rise := _float(motion, detect_contacts(motion))).any():
        mends = _whole_body(motion, -np.outer(rise, Z))
        motion = _corrected(motion, mends)
    if stands := moving_stands(motion):
        flattened = _feet_laid_flat(motion, stands)
        shifted = _whole_body(motion, -_feet_path(_corrected(motion, flattened), stands))
        own: Mends = {bone: shift @ flattened.get(bone, np.eye(4)) for bone, shift in shifted.items()}
        motion, mends = _corrected(motion, own), {bone: own[bone] @ mends.get(bone, np.eye(4)) for bone in own}
    return motion, mends


def _float(motion: SampledMotion, pattern: ContactPattern) -> Floats:
    """(samples,): how far the body has floated up, planted feet and all. Steps and ramps are no part of it."""
    count, size = len(motion.frames), motion.leg_length
    by_leg = ([each for each in pattern.contacts if each.leg == leg] for leg in range(len(motion.legs)))
    strides = sorted((pair for own in by_leg for pair in pairwise(own)), key=lambda pair: pair[0].middle)
    if len(strides) < _FEWEST_STRIDES or pattern.loops:
        return np.zeros(count)
    planted = _planted_rises(motion, pattern.contacts)
    in_contact = float(np.median(planted))
    middles, samples, rises = np.transpose(
        [((a.middle + b.middle) / 2, b.middle - a.middle, b.height - a.height) for a, b in strides]
    )
    is_level = np.abs(rises - in_contact * samples) < _LOWEST_STEP * size
    is_level |= np.abs(rises) < _LOWEST_STEP * size  # A run's contacts are too brief to tell the rise.
    if is_level.sum() < _FEWEST_STRIDES:
        return np.zeros(count)
    rate, order = rises[is_level].sum() / samples[is_level].sum(), np.argsort(middles[is_level])
    if abs(rate) * count < _LEAST_FLOAT * size:
        return np.zeros(count)
    # A captured foot heaves too much to tell a float from a gentle slope, and of the two a float is far likelier.
    is_in_doubt = abs(rate - in_contact) < 2 * np.median(np.abs(planted - in_contact))
    is_gentle = abs(rate) * motion.rate < _GENTLEST_RAMP * np.median(pattern.body_speed)
    if in_contact / rate < _RISES_IN_CONTACT and not (is_in_doubt and is_gentle):
        return np.zeros(count)
    rates = np.interp(np.arange(count), middles[is_level][order], (rises / samples)[is_level][order])
    rise: Floats = rate * np.arange(count) + smooth(np.cumsum(rates - rate), _FLOAT_BLUR_SECONDS * motion.rate)
    rise -= rise[0]
    return rise


def _planted_rises(motion: SampledMotion, contacts: Sequence[Contact]) -> Floats:
    """Of the balls of the feet, from sample to sample, in the middle half of each contact."""
    quarters = ((contact, (contact.end - contact.start) // 4) for contact in contacts)
    return np.concatenate(
        [np.diff(motion.legs[each.leg].ball[each.start + trim : each.end - trim, 2]) for each, trim in quarters]
    )


def _feet_laid_flat(motion: SampledMotion, stands: Sequence[Stand]) -> Mends:
    """Under pinned hips, a foot that only turns because its leg does stays as it is when the body is upright."""
    mends: Mends = {}
    for leg in (leg for leg in motion.legs if leg.map.foot):
        foot, known, turns = rotations.rotation_of(leg.foot), np.zeros(len(leg.foot), bool), np.zeros_like(leg.ankle)
        for stand in stands:
            if stand.upright is not None and _rides_on_its_leg(motion, leg, stand):
                down = slice(stand.start, stand.end)
                known[down] = True
                turns[down] = rotations.to_rotation_vector(foot[stand.upright] @ rotations.inverse(foot[down]))
        turns = bridged(turns, known, 1.0, _FADE_SECONDS * motion.rate)
        mend = rotations.carrying(rotations.from_rotation_vector(turns), leg.ankle, leg.ankle)
        mends |= dict.fromkeys((leg.map.foot, *leg.map.toes), mend)
    return mends


def _rides_on_its_leg(motion: SampledMotion, leg: LegMotion, stand: Stand) -> bool:
    """Whether the ankle hardly bends as the foot turns. One that is keyed, as to rise on tiptoe, is meant."""
    down = slice(stand.start, stand.end)
    foot, shin = (rotations.rotation_of(each[down]) for each in (leg.foot, motion.carried(leg.map.segments[-1])))
    at_ankle, in_world = (
        length(rotations.to_rotation_vector(each @ each[0].T)).max() for each in (rotations.relative(shin, foot), foot)
    )
    return bool(at_ankle < _STIFF_ANKLE * in_world)


def _feet_path(motion: SampledMotion, stands: Sequence[Stand]) -> Floats:
    """(samples, 3): how far the feet have slid together, in all the stands so far."""
    together, steps = np.mean([bearing_steps(leg) for leg in motion.legs], axis=0), np.zeros_like(motion.hips[1:])
    for stand in stands:
        path = path_of(together[stand.start : stand.end - 1])
        # Keyed feet are smooth, and a capture's jitter is better left to the legs.
        calm = path if stand.upright is not None else smooth(path, _JITTER_SECONDS * motion.rate)
        steps[stand.start : stand.end - 1] = np.diff(calm, axis=0)
    path, first = path_of(steps), stands[0]
    origin: Floats = path[first.upright or 0] if first.start == 0 else np.zeros(3)
    return path - origin


def _whole_body(motion: SampledMotion, shift: Floats) -> Mends:
    """The object stays, unless it is the pelvis."""
    bones = (bone for bone in motion.world if bone or not motion.bone_map.pelvis)
    return dict.fromkeys(bones, rotations.translation(shift))


def _corrected(motion: SampledMotion, mends: Mends) -> SampledMotion:
    return replace(motion, world=motion.world | {bone: mend @ motion.world[bone] for bone, mend in mends.items()})
