"""Which contacts bear weight. A foot also pauses in the air, and scuffs the ground, and to lock those would do harm."""

from bisect import bisect
from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.arrays import Bools, Floats, length
from ...geometry.signals import runs
from ..sampled_motion import SampledMotion
from ..stride_and_speed import swing_speed, velocity
from .records import Contact, usual_samples
from .standing import hangs_in_the_air

RESTING = 0.38  # leg lengths a second

_RESTING_OF_SWING = 0.18
_STRIDE = 0.6  # leg lengths
_SHORTEST_SECONDS = 0.07
_LOW, _DAYLIGHT = 0.03, 0.01  # leg lengths
_SCUFF = 0.45  # of a usual contact
_BRIEF_SECONDS = 0.15
_BOBBING = 0.035  # leg lengths
_LEAP = 0.15  # leg lengths
_FLICK = 0.75  # of the stances on either side
_OFF_LEVEL, _UNSETTLED = 0.05, 0.015  # leg lengths


def weight_bearing_contacts(
    motion: SampledMotion, contacts: Sequence[Contact], ground_velocity: Floats
) -> list[Contact]:
    """Drops the contacts that only scuff or hang, and adds those that were missed.

    There are none at all for a body that flies, swims or falls on the spot.
    """
    travels = length(velocity(motion.hips, motion.rate)[:, :2] - ground_velocity[:, :2]) > RESTING * motion.leg_length
    if hangs_in_the_air(motion) or all(_only_hovers(motion, each, bool(travels[each.start])) for each in contacts):
        return []
    brief, kept, ground = _SCUFF * usual_samples(contacts), [], np.cumsum(ground_velocity, axis=0) / motion.rate
    for index, leg in enumerate(motion.legs):
        own, places = [contact for contact in contacts if contact.leg == index], leg.ball - ground
        speeds = length(velocity(places, motion.rate))
        rests = speeds < resting_speed(places, speeds, leg.length)
        for number, contact in enumerate(own):
            beside = own[max(number - 1, 0) : number] + own[number + 1 : number + 2]
            is_unsure = not rests[contact.start : contact.end].any() or _has_daylight(motion, contact, beside)
            scuffs = is_unsure and _is_brief_beside(contact, beside, brief)
            hangs = _hangs(motion, contact, beside) or _ends_in_flight(motion, contact, beside, contacts)
            kept += [] if scuffs or hangs or _flicks(motion, contact, beside) else [contact]
        kept += _overlooked(motion, index, rests, contacts)
    return sorted(kept, key=lambda contact: contact.start)


def resting_speed(places: Floats, speeds: Floats, leg_length: float) -> float:
    """Below which a ball with this track is at rest. It is less for one that strides in slow motion."""
    strides = length(np.ptp(places, axis=0)) > _STRIDE * leg_length
    return min(RESTING * leg_length, _RESTING_OF_SWING * swing_speed(speeds) if strides else np.inf)


def _overlooked(motion: SampledMotion, index: int, rests: Bools, contacts: Sequence[Contact]) -> Iterator[Contact]:
    """A ball that rests as low as the contacts around it is down too, such as in a step that the clip cuts short."""
    leg, starts = motion.legs[index], [contact.start for contact in contacts]
    down = np.zeros(len(rests), bool)
    for contact in contacts:
        down[contact.start : contact.end] |= contact.leg == index
    for start, end in runs(rests):
        if end - start >= _SHORTEST_SECONDS * motion.rate and not down[max(start - 1, 0) : end + 1].any():
            at, height = bisect(starts, start), float(np.median(leg.lowest[start:end]))
            if height < max(contact.height for contact in contacts[max(at - 2, 0) : at + 2]) + _LOW * leg.length:
                yield Contact(index, start, end, None, height)


def _only_hovers(motion: SampledMotion, contact: Contact, travels: bool) -> bool:
    """The foot just turns round at the bottom of a bob, or bobs all along without ever landing."""
    samples = contact.end - contact.start
    if samples == len(motion.frames):
        return _rise(motion, contact) > _BOBBING * motion.leg_length
    return samples < _BRIEF_SECONDS * motion.rate and not travels


def _is_brief_beside(contact: Contact, others: Sequence[Contact], brief: float) -> bool:
    gaps = (
        max(other.start - contact.end, contact.start - other.end) for other in others if other.end - other.start > brief
    )
    return contact.end - contact.start <= brief and any(gap < brief for gap in gaps)


def _has_daylight(motion: SampledMotion, contact: Contact, others: Sequence[Contact]) -> bool:
    """Over the nearest other contact, as where the toes of a slow step turn round before they go up a stair."""
    leg = motion.legs[contact.leg]
    if not (others and leg.has_known_sole):
        return False
    nearest = min(others, key=lambda other: max(other.start - contact.end, contact.start - other.end))
    floor = np.median(leg.skin_height[nearest.start : nearest.end])
    return bool(leg.skin_height[contact.start : contact.end].min() > floor + _DAYLIGHT * leg.length)


def _hangs(motion: SampledMotion, contact: Contact, others: Sequence[Contact]) -> bool:
    """At the top of a leap, which unlike the top of a box does not keep the foot at one height."""
    is_high = len(others) == 2 and contact.height > max(other.height for other in others) + _LEAP * motion.leg_length
    return is_high and _rise(motion, contact) > _BOBBING * motion.leg_length


def _ends_in_flight(motion: SampledMotion, contact: Contact, own: Sequence[Contact], every: Sequence[Contact]) -> bool:
    """A game's jump slows into the pose of its fall, and ends there with all its feet above where they stood."""
    leg, to_an_end = motion.legs[contact.leg], min(contact.start, len(motion.frames) - contact.end)
    if len(own) != 1 or to_an_end > _SHORTEST_SECONDS * motion.rate or not leg.has_known_sole:
        return False
    is_brief = contact.end - contact.start < _SCUFF * (own[0].end - own[0].start)
    end, floor = 0 if contact.start < own[0].start else -1, np.median(leg.skin_height[own[0].start : own[0].end])
    took_off = {each.leg for each in every if each.start <= own[0].middle < each.end}
    is_clear = min(each.skin_height[end] for each in motion.legs) > floor + _LOW * motion.leg_length
    return bool(is_brief and is_clear and len(took_off) == len(motion.legs))


def _flicks(motion: SampledMotion, contact: Contact, others: Sequence[Contact]) -> bool:
    """Between two stances on one level, a foot that kicks back keeps pace with the ground, over it or through it."""
    leg, samples = motion.legs[contact.leg], contact.end - contact.start
    if len(others) < 2 or not leg.has_known_sole or any(samples > _FLICK * (each.end - each.start) for each in others):
        return False
    levels = [np.median(leg.skin_height[each.start : each.end]) for each in others]
    heights = leg.skin_height[contact.start : contact.end]
    is_off_level = np.abs(heights - np.mean(levels)).max() > np.ptp(levels) + _OFF_LEVEL * leg.length
    settles = samples >= _SHORTEST_SECONDS * motion.rate and np.ptp(heights) < _UNSETTLED * leg.length
    return bool(is_off_level and not settles)


def _rise(motion: SampledMotion, contact: Contact) -> float:
    """Of the sole's lowest point, without the landing and the leaving."""
    trim = (contact.end - contact.start) // 6
    return float(np.ptp(motion.legs[contact.leg].lowest[contact.start + trim : contact.end - trim]))
