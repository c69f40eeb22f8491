"""Which parts of a contact to hold, and by what. Its ends are the foot landing and leaving, and holding those would
jerk it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, dot, length, unit
from ...geometry.signals import runs
from ..sampled_motion import HEEL, TIP, LegMotion, SampledMotion
from ..slip import bearing_steps, drift, path_of, slip
from ..stride_and_speed import velocity
from .records import Contact, Interval, usual_samples
from .weight_bearing import RESTING, resting_speed

_SKATING = 2.0  # times a contact's own usual speed, up to which a foot is sliding and not yet leaving
_DEAD_STILL = 0.001  # leg lengths a second
_STIR = 0.04  # leg lengths; a joint that goes less far between two rests has rested all along
_FEW_FRAMES = 3
_MARGIN, _SOLE_MARGIN = 0.14, 0.08  # of a rest, at each end
_CONTACT_MARGIN = 0.04  # of a contact, at each end
_LEAST_PINNED = 1 / 3  # of the firm part
_OWN_SPEED_QUANTILE, _RESTING_HEIGHT_QUANTILE, _DEAD_STILL_QUANTILE = 0.4, 0.75, 0.1
_NEARLY_RESTING = 1.2  # times the resting speed
_MOST_TRIM = 0.2  # of what a rest has beyond a few frames
_PIN_MARGIN, _ROLL_MARGIN = 0.2, 0.1  # left out at each end when judging whether a contact holds
_SETTLING = 0.3  # of a usual contact
_LONGEST_USUAL_SECONDS = 0.7
_TOUCHING, _ALOFT = 0.012, 0.06  # leg lengths above the height at which the sole rests
_OVERTAKING = 0.75  # of the body's speed; a low foot that goes forward faster is swinging
_LEVEL = 0.02  # of its speed; a low foot that goes forward, and up or down more than this, is landing or leaving
_SHORTEST_SOLE = 0.08  # leg lengths; a shorter foot stands on a point, and has no way of lying flat
_LONGEST_SKATE = 1.0  # leg lengths; no leg could take up more, so this is ice or a moving floor
_STILL, _CREEP, _ROLLS_TRUE, _SKID = 2e-4, 3e-4, 5e-4, 0.005  # leg lengths


@dataclass(frozen=True)
class ContactPhases:
    contact: Contact
    firm: Interval  # in which the sole does not slip
    ball: tuple[Interval, ...]  # the parts of that in which the ball is pinned; between two, the foot turns on its heel
    ankle: tuple[Interval, ...]  # and the ankle of a foot that has no toes
    flat: Interval  # in which the foot is at its flattest
    flattest: int
    holds: bool = False  # as it is, so that there is nothing to correct
    slides: bool = False  # on purpose, so that it is to be left as it is

    @property
    def is_loose(self) -> bool:
        return not (self.holds or self.slides)

    @property
    def pinned(self) -> Interval:
        """From the first pin to the last."""
        return _around(*self.ball, *self.ankle, self.flat)

    @property
    def resting(self) -> Interval:
        """The part of the contact between the roll on the heel and the roll on the tip. All of it, if that is short."""
        (start, end), (first, last) = self.pinned, self.firm
        margin = round(_MARGIN / (1 - 2 * _MARGIN) * (end - start))
        return (
            (max(start - margin, first), min(end + margin, last))
            if end - start > _LEAST_PINNED * (last - first)
            else self.firm
        )


def find_phases(
    motion: SampledMotion, contacts: Sequence[Contact], ground_velocity: Floats
) -> list[list[ContactPhases]]:
    """For each leg, the phases of each of its contacts."""
    return [
        _phases_of(motion, leg, [contact for contact in contacts if contact.leg == index], ground_velocity)
        for index, leg in enumerate(motion.legs)
    ]


def _phases_of(
    motion: SampledMotion, leg: LegMotion, contacts: Sequence[Contact], ground_velocity: Floats
) -> list[ContactPhases]:
    """`contacts` are this leg's, in order."""
    foot = _PhaseFinder(
        motion, leg, ground_velocity, min(usual_samples(contacts), _LONGEST_USUAL_SECONDS * motion.rate)
    )
    ends, starts = [None, *(each.end for each in contacts)], [*(each.start for each in contacts), None]
    rooms = [
        (
            0 if end is None else contact.start - (contact.start - end) // 3,
            len(ground_velocity) if start is None else contact.end + (start - contact.end) // 3,
        )
        for contact, end, start in zip(contacts, ends, starts[1:], strict=False)
    ]
    return [foot.phases(contact, room) for contact, room in zip(contacts, rooms, strict=True)]


def retimed(phases: ContactPhases, interval: Interval) -> ContactPhases:
    """The foot is down for this interval instead. Where that is longer, it is held to the very end."""
    contact, (start, end) = phases.contact, interval

    def fitted(part: Interval, grows: bool = True) -> Interval:
        first = start if grows and start < contact.start else max(part[0], start)
        last = end if grows and end > contact.end else min(part[1], end)
        return (first, last) if last - first > 1 else interval

    flat, pinned = fitted(phases.flat, grows=False), fitted(phases.pinned)
    flattest = min(max(phases.flattest, flat[0]), flat[1] - 1)
    ball, ankle = ((pinned,) if pins else () for pins in (phases.ball, phases.ankle and not phases.ball))
    return ContactPhases(replace(contact, start=start, end=end), fitted(phases.firm), ball, ankle, flat, flattest)


def held_through(phases: ContactPhases, interval: Interval) -> ContactPhases:
    """The sole is not to slip in this interval either. It goes on rolling there as it did."""
    contact, firm = phases.contact, _around(phases.firm, interval)
    start, end = _around((contact.start, contact.end), firm)
    return replace(phases, contact=replace(contact, start=start, end=end), firm=firm, holds=False)


def joined(first: ContactPhases, second: ContactPhases) -> ContactPhases:
    """Two contacts of a foot as one, which is held through the gap between them."""
    longer = max(first, second, key=lambda phases: phases.flat[1] - phases.flat[0])
    contact = replace(first.contact, end=second.contact.end)
    firm, ball, ankle = _around(first.firm, second.firm), first.ball + second.ball, first.ankle + second.ankle
    return ContactPhases(contact, firm, ball, ankle, longer.flat, longer.flattest)


class _PointPath:
    """A point of the foot, over the ground."""

    def __init__(self, places: Floats, sole: Floats, rate: float) -> None:
        self.places = places
        self.speeds = length(velocity(places, rate))
        self.speeds_over_sole = length(velocity(places - sole, rate))  # as it would be if the sole did not slip


class _PhaseFinder:
    def __init__(self, motion: SampledMotion, leg: LegMotion, ground_velocity: Floats, usual: float) -> None:
        self._motion, self._leg, self._ground_velocity, self._usual = motion, leg, ground_velocity, usual
        self._ground_path = np.cumsum(ground_velocity, axis=0) / motion.rate
        self._slips = bearing_steps(leg, ground_velocity[1:] / motion.rate)
        self._sole_path = path_of(self._slips)
        self._sole, self._ball, self._ankle = (
            _PointPath(places, self._sole_path, motion.rate)
            for places in (self._sole_path, leg.ball - self._ground_path, leg.ankle - self._ground_path)
        )
        self._slow = resting_speed(self._ball.places, self._ball.speeds, leg.length)

    def phases(self, contact: Contact, room: Interval) -> ContactPhases:
        leg, whole = self._leg, (contact.start, contact.end)
        has_sole = length(leg.rest_marks[TIP] - leg.rest_marks[HEEL]) > _SHORTEST_SOLE * leg.length
        sole = self._inner(_around(*self._rests(self._sole, whole, room) or [whole]), _SOLE_MARGIN)
        touching = self._touching(sole, room) if leg.has_known_sole else None
        ball = self._rests(self._ball, whole, room, touching) if leg.map.toes or not leg.has_known_sole else ()
        ankle = self._rests(self._ankle, whole, room, touching) if has_sole and not leg.map.toes else ()
        ball, ankle = (tuple(self._inner(rest, _MARGIN) for rest in rests) for rests in (ball, ankle))
        firm = _around(*ball, *ankle, touching or sole, self._inner(whole, _CONTACT_MARGIN))
        pinned = max(ankle or ball or [firm], key=lambda interval: interval[1] - interval[0])
        if ankle and leg.has_known_sole:  # In any other rest of the ankle the foot turns, and its sole would sweep.
            ankle = (pinned,)
        flat = pinned if ankle else _trimmed(_overlap(pinned, contact.heel or pinned) or pinned, _MARGIN)
        wander = np.ptp((self._sole_path + self._ground_path)[slice(*firm)], axis=0)
        slides = bool(length(wander) > _LONGEST_SKATE * leg.length)
        start, end = _around(whole, firm)
        phases = ContactPhases(
            replace(contact, start=start, end=end), firm, ball, ankle, flat, _flattest(leg, flat), slides=slides
        )
        return replace(phases, holds=self._holds(phases, _overlap(pinned, whole) or pinned, whole))

    def _rests(
        self, track: _PointPath, contact: Interval, room: Interval, touching: Interval | None = None
    ) -> tuple[Interval, ...]:
        """Where a point is slow, or would be if the sole did not slip.

        A captured foot settles slowly, so a rest may begin a little before the contact, or end after it.
        """
        reach, size = round(_SETTLING * self._usual), self._leg.length
        first, last = _around((max(room[0], contact[0] - reach), min(room[1], contact[1] + reach)), touching or contact)
        speeds, over_sole, places = (each[first:last] for each in (track.speeds, track.speeds_over_sole, track.places))
        down = slice(*(end - first for end in touching or contact))
        is_skating = bool(touching) | (speeds[down] <= _SKATING * np.quantile(speeds[down], _OWN_SPEED_QUANTILE))
        resting = speeds <= self._slow
        resting[down] |= is_skating & (over_sole[down] <= self._slow)
        for start, end in runs(~resting):
            if start > 0 and end < len(resting):
                is_near = length(places[end] - places[start - 1]) < _STIR * size
                resting[start:end] = (
                    is_near or np.minimum(speeds, over_sole)[start:end].max() < _NEARLY_RESTING * RESTING * size
                )
        rests = [(first + start, first + end) for start, end in runs(resting) if end - start > 1]
        return tuple(rest for rest in rests if _overlap(rest, contact))

    def _inner(self, rest: Interval, margin: float) -> Interval:
        """A rest of a few frames is held whole. One that the clip cuts off has no landing or leaving at that end."""
        (start, end), few = rest, _FEW_FRAMES * self._motion.rate / self._motion.fps
        trim = int(min(margin * min(end - start, self._usual), _MOST_TRIM * max(end - start - few, 0)))
        return start and start + trim, end if end == len(self._ground_velocity) else end - trim

    def _touching(self, firm: Interval, room: Interval) -> Interval:
        """A sole that is on the ground must not slip, however fast a keyed cycle drags it."""
        resting = np.quantile(self._leg.skin_height[slice(*firm)], _RESTING_HEIGHT_QUANTILE)
        daylight, margin = self._leg.skin_height[slice(*room)] - resting, _TOUCHING * self._leg.length
        sole, travel = (each[slice(*room)] for each in self._velocities)
        onward, speed, body_speed = dot(sole, unit(travel)), length(sole[:, :2]), length(travel)
        is_skimming = (onward > self._slow) & (np.abs(sole[:, 2]) > _LEVEL * speed) & (daylight > -margin)
        is_swinging = (onward > _OVERTAKING * body_speed) | (speed > 3 * body_speed + self._slow)
        touching = (daylight < margin) & ~is_skimming & ~is_swinging
        within = firm[0] - room[0], firm[1] - room[0]
        touching[slice(*within)] = daylight[slice(*within)] < _ALOFT * self._leg.length
        start, end = max(runs(touching), key=lambda run: min(run[1], within[1]) - max(run[0], within[0]))
        return room[0] + start, room[0] + end

    def _holds(self, phases: ContactPhases, pinned: Interval, contact: Interval) -> bool:
        """Whether the pin is still through the middle of its rest, or the sole rolls true through the contact."""
        leg, count = self._leg, len(self._ground_velocity)
        track = self._ankle if phases.ankle else self._ball if phases.ball else self._sole
        middle = slice(*_middle(pinned, count, _PIN_MARGIN))
        places = track.places[middle] + self._ground_path[middle]
        is_still = len(places) > 1 and length(np.ptp(places, axis=0)) < _STILL * leg.length
        if not (leg.has_known_sole or self._is_exact):
            return bool(is_still)  # A guessed sole would excuse too much of a capture's wobble.
        start, end = _middle(contact, count, _ROLL_MARGIN)
        *level, rise = places[-1] - places[0]  # A pin that only rolls goes up or down too.
        creeps = np.hypot(*level) > max(_CREEP * leg.length, 2 * abs(rise))
        rolls_true = drift(self._true_slips[start : end - 1]) < _ROLLS_TRUE * leg.length and not creeps
        return bool(is_still or rolls_true) and not (leg.has_known_sole and self._skids(phases))

    def _skids(self, phases: ContactPhases) -> bool:
        """Whether the sole slips with no daylight under it at all."""
        start, end = phases.firm
        is_down = self._leg.skin_height[start:end] < self._leg.skin_height[phases.flattest] + _STILL * self._leg.length
        steps = self._true_slips[start : end - 1]
        return drift(steps[is_down[1:] & is_down[:-1]]) > _SKID * self._leg.length

    @cached_property
    def _is_exact(self) -> bool:
        """Whether the ball is ever dead still for a while, as no captured one is."""
        speeds = length(velocity(self._leg.ball, self._motion.rate))
        return bool(np.quantile(speeds, _DEAD_STILL_QUANTILE) < _DEAD_STILL * self._leg.length)

    @cached_property
    def _true_slips(self) -> Floats:
        """Over ground that stands still, and with the benefit of the doubt about the sole's shape."""
        return slip(self._leg)

    @cached_property
    def _velocities(self) -> tuple[Floats, Floats]:
        """The sole's slip, and the body's level travel, both over the ground."""
        rate = self._motion.rate
        travel = (velocity(self._motion.hips, rate) - self._ground_velocity) * (1, 1, 0)
        return np.gradient(self._sole_path, axis=0) * rate, travel


def _around(*intervals: Interval) -> Interval:
    return min(start for start, _ in intervals), max(end for _, end in intervals)


def _overlap(one: Interval, other: Interval) -> Interval | None:
    start, end = max(one[0], other[0]), min(one[1], other[1])
    return (start, end) if end > start else None


def _trimmed(interval: Interval, margin: float) -> Interval:
    trim = int(margin * (interval[1] - interval[0]))
    return interval[0] + trim, interval[1] - trim


def _middle(interval: Interval, count: int, margin: float) -> Interval:
    """Trims a share off each end. If the clip cuts the interval short at one end, both shares come off the other."""
    (start, end), trim = interval, int(margin * (interval[1] - interval[0]))
    is_first, is_last = start == 0, end == count
    return start + trim * (not is_first) * (1 + is_last), end - trim * (not is_last) * (1 + is_first)


def _flattest(leg: LegMotion, flat: Interval) -> int:
    """The sample whose tilt is nearest the usual one."""
    ups = rotations.rotation_of(leg.foot[slice(*flat)]) @ leg.sole.axes[:, 2]
    return flat[0] + int(length(ups - np.median(ups, axis=0)).argmin())
