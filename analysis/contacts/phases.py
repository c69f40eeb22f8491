"""Which parts of a contact to hold, and by what. Its ends are the foot landing and leaving, and holding those would
jerk it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, dot, length, unit
from ...geometry.signals import runs
from ..sampled_motion import HEEL, TIP, LegMotion, Motion
from ..slip import drift, path_of, slip
from ..stride_and_speed import velocity
from .detect import Contact, Spell, usual_samples
from .underside import ankle_of, ball_of, is_known, lowest, slips
from .weight_bearing import RESTING, borne, resting_speed

_SKATING = 2.0  # times a contact's own usual speed, up to which a foot is sliding and not yet leaving
_DEAD_STILL = 0.001  # legs a second
_STIR = 0.04  # legs; a joint that goes less far between two rests has rested all along
_FEW_FRAMES = 3
_MARGIN, _SOLE_MARGIN = 0.14, 0.08  # of a rest, at each end
_SETTLING = 0.3  # of a usual contact
_LONGEST_USUAL_SECONDS = 0.7
_TOUCHING, _ALOFT = 0.012, 0.06  # legs above the height at which the sole rests
_OVERTAKING = 0.75  # of the body's speed; a low foot that goes forward faster is swinging
_LEVEL = 0.02  # of its speed; a low foot that goes forward, and up or down more than this, is landing or leaving
_SHORTEST_SOLE = 0.08  # legs; a shorter foot stands on a point, and has no way of lying flat
_LONGEST_SKATE = 1.0  # legs; no leg could take up more, so this is ice or a moving floor
_STILL, _CREEP, _ROLLS_TRUE, _SKID = 2e-4, 3e-4, 5e-4, 0.005  # legs


@dataclass(frozen=True)
class Grip:
    contact: Contact
    firm: Spell  # in which the sole does not slip
    ball: tuple[Spell, ...]  # the parts of that in which the ball is pinned; between two, the foot turns on its heel
    ankle: tuple[Spell, ...]  # and the ankle of a foot that has no toes
    flat: Spell  # in which the foot is at its flattest
    flattest: int
    holds: bool = False  # as it is, so that there is nothing to correct
    slides: bool = False  # on purpose, so that it is to be left as it is

    @property
    def is_loose(self) -> bool:
        return not (self.holds or self.slides)

    @property
    def pinned(self) -> Spell:
        """From the first pin to the last."""
        return _around(*self.ball, *self.ankle, self.flat)

    @property
    def resting(self) -> Spell:
        """The same with its margins, which leaves out the rolls on the heel and the tip, unless it is mostly those."""
        (start, end), (first, last) = self.pinned, self.firm
        margin = round(_MARGIN / (1 - 2 * _MARGIN) * (end - start))
        return (max(start - margin, first), min(end + margin, last)) if end - start > (last - first) / 3 else self.firm


def find_grips(motion: Motion, contacts: Sequence[Contact], belt: Floats) -> list[list[Grip]]:
    """For each leg, those of its contacts that bear weight."""
    bearing = borne(motion, contacts, belt)
    return [
        _grips_of(motion, leg, [contact for contact in bearing if contact.leg == index], belt)
        for index, leg in enumerate(motion.legs)
    ]


def _grips_of(motion: Motion, leg: LegMotion, contacts: Sequence[Contact], belt: Floats) -> list[Grip]:
    """`contacts` are this leg's, in order."""
    foot = _Foot(motion, leg, belt, min(usual_samples(contacts), _LONGEST_USUAL_SECONDS * motion.rate))
    ends, starts = [None, *(each.end for each in contacts)], [*(each.start for each in contacts), None]
    rooms = [
        (
            0 if end is None else contact.start - (contact.start - end) // 3,
            len(belt) if start is None else contact.end + (start - contact.end) // 3,
        )
        for contact, end, start in zip(contacts, ends, starts[1:], strict=False)
    ]
    return [foot.grip(contact, room) for contact, room in zip(contacts, rooms, strict=True)]


def retimed(grip: Grip, spell: Spell) -> Grip:
    """The foot is down for this spell instead. Where that is longer, it is held to the very end."""
    contact, (start, end) = grip.contact, spell

    def fitted(part: Spell, grows: bool = True) -> Spell:
        first = start if grows and start < contact.start else max(part[0], start)
        last = end if grows and end > contact.end else min(part[1], end)
        return (first, last) if last - first > 1 else spell

    flat, pinned = fitted(grip.flat, grows=False), fitted(grip.pinned)
    flattest = min(max(grip.flattest, flat[0]), flat[1] - 1)
    ball, ankle = ((pinned,) if pins else () for pins in (grip.ball, grip.ankle and not grip.ball))
    return Grip(replace(contact, start=start, end=end), fitted(grip.firm), ball, ankle, flat, flattest)


class _Track:
    """A point of the foot, over the belt."""

    def __init__(self, places: Floats, sole: Floats, rate: float) -> None:
        self.places = places
        self.speeds = length(velocity(places, rate))
        self.speeds_over_sole = length(velocity(places - sole, rate))  # as it would be if the sole did not slip


class _Foot:
    def __init__(self, motion: Motion, leg: LegMotion, belt: Floats, usual: float) -> None:
        self._motion, self._leg, self._belt, self._usual = motion, leg, belt, usual
        self._belt_path = np.cumsum(belt, axis=0) / motion.rate
        self._slips = slips(leg, belt[1:] / motion.rate)
        self._sole_path = path_of(self._slips)
        self._sole, self._ball, self._ankle = (
            _Track(places, self._sole_path, motion.rate)
            for places in (self._sole_path, ball_of(leg) - self._belt_path, ankle_of(leg) - self._belt_path)
        )
        self._slow = resting_speed(self._ball.places, self._ball.speeds, leg.length)

    def grip(self, contact: Contact, room: Spell) -> Grip:
        leg, whole = self._leg, (contact.start, contact.end)
        has_sole = length(leg.rest_marks[TIP] - leg.rest_marks[HEEL]) > _SHORTEST_SOLE * leg.length
        sole = self._inner(_around(*self._rests(self._sole, whole, room) or [whole]), _SOLE_MARGIN)
        touching = self._touching(sole, room) if is_known(leg) else None
        ball = self._rests(self._ball, whole, room, touching) if leg.map.toes or not is_known(leg) else ()
        ankle = self._rests(self._ankle, whole, room, touching) if has_sole and not leg.map.toes else ()
        ball, ankle = (tuple(self._inner(rest, _MARGIN) for rest in rests) for rests in (ball, ankle))
        firm = _around(*ball, *ankle, touching or sole)
        pinned = max(ankle or ball or [firm], key=lambda spell: spell[1] - spell[0])
        flat = pinned if ankle else _trimmed(_overlap(pinned, contact.heel or pinned) or pinned, _MARGIN)
        wander = np.ptp((self._sole_path + self._belt_path)[slice(*firm)], axis=0)
        slides = bool(length(wander) > _LONGEST_SKATE * leg.length)
        start, end = _around(whole, firm)
        grip = Grip(
            replace(contact, start=start, end=end), firm, ball, ankle, flat, _flattest(leg, flat), slides=slides
        )
        return replace(grip, holds=self._holds(grip, _overlap(pinned, whole) or pinned, whole))

    def _rests(self, track: _Track, contact: Spell, room: Spell, touching: Spell | None = None) -> tuple[Spell, ...]:
        """Where a point is slow, or would be if the sole did not slip.

        A captured foot settles slowly, so a rest may begin a little before the contact, or end after it.
        """
        reach, size = round(_SETTLING * self._usual), self._leg.length
        first, last = _around((max(room[0], contact[0] - reach), min(room[1], contact[1] + reach)), touching or contact)
        speeds, over_sole, places = (each[first:last] for each in (track.speeds, track.speeds_over_sole, track.places))
        down = slice(*(end - first for end in touching or contact))
        is_skating = bool(touching) | (speeds[down] <= _SKATING * np.quantile(speeds[down], 0.4))
        resting = speeds <= self._slow
        resting[down] |= is_skating & (over_sole[down] <= self._slow)
        for start, end in runs(~resting):
            if start > 0 and end < len(resting):
                is_near = length(places[end] - places[start - 1]) < _STIR * size
                resting[start:end] = is_near or np.minimum(speeds, over_sole)[start:end].max() < 1.2 * RESTING * size
        rests = [(first + start, first + end) for start, end in runs(resting) if end - start > 1]
        return tuple(rest for rest in rests if _overlap(rest, contact))

    def _inner(self, rest: Spell, margin: float) -> Spell:
        """A rest of a few frames is held whole. One that the clip cuts off has no landing or leaving at that end."""
        (start, end), few = rest, _FEW_FRAMES * self._motion.rate / self._motion.fps
        trim = int(min(margin * min(end - start, self._usual), 0.2 * max(end - start - few, 0)))
        return start and start + trim, end if end == len(self._belt) else end - trim

    def _touching(self, firm: Spell, room: Spell) -> Spell:
        """A sole that is on the ground must not slip, however fast a keyed cycle drags it."""
        resting = np.quantile(self._lowest[slice(*firm)], 0.75)
        daylight, margin = self._lowest[slice(*room)] - resting, _TOUCHING * self._leg.length
        sole, travel = (each[slice(*room)] for each in self._velocities)
        onward, speed, pace = dot(sole, unit(travel)), length(sole[:, :2]), length(travel)
        is_skimming = (onward > self._slow) & (np.abs(sole[:, 2]) > _LEVEL * speed) & (daylight > -margin)
        is_swinging = (onward > _OVERTAKING * pace) | (speed > 3 * pace + self._slow)
        touching = (daylight < margin) & ~is_skimming & ~is_swinging
        within = firm[0] - room[0], firm[1] - room[0]
        touching[slice(*within)] = daylight[slice(*within)] < _ALOFT * self._leg.length
        start, end = max(runs(touching), key=lambda run: min(run[1], within[1]) - max(run[0], within[0]))
        return room[0] + start, room[0] + end

    def _holds(self, grip: Grip, pinned: Spell, contact: Spell) -> bool:
        """Whether the pin is still through the middle of its rest, or the sole rolls true through the contact."""
        leg, count = self._leg, len(self._belt)
        track = self._ankle if grip.ankle else self._ball if grip.ball else self._sole
        middle = slice(*_middle(pinned, count, 0.2))
        places = track.places[middle] + self._belt_path[middle]
        is_still = len(places) > 1 and length(np.ptp(places, axis=0)) < _STILL * leg.length
        if not (is_known(leg) or self._is_exact):
            return bool(is_still)  # A guessed sole would excuse too much of a capture's wobble.
        start, end = _middle(contact, count, 0.1)
        *level, rise = places[-1] - places[0]  # A pin that only rolls goes up or down too.
        creeps = np.hypot(*level) > max(_CREEP * leg.length, 2 * abs(rise))
        rolls_true = drift(self._true_slips[start : end - 1]) < _ROLLS_TRUE * leg.length and not creeps
        return bool(is_still or rolls_true) and not (is_known(leg) and self._skids(grip))

    def _skids(self, grip: Grip) -> bool:
        """Whether the sole slips with no daylight under it at all."""
        start, end = grip.firm
        is_down = self._lowest[start:end] < self._lowest[grip.flattest] + _STILL * self._leg.length
        steps = self._true_slips[start : end - 1]
        return drift(steps[is_down[1:] & is_down[:-1]]) > _SKID * self._leg.length

    @cached_property
    def _is_exact(self) -> bool:
        """Whether the ball is ever dead still for a while, as no captured one is."""
        speeds = length(velocity(ball_of(self._leg), self._motion.rate))
        return bool(np.quantile(speeds, 0.1) < _DEAD_STILL * self._leg.length)

    @cached_property
    def _true_slips(self) -> Floats:
        """Over ground that stands still, and with the benefit of the doubt about the sole's shape."""
        return slip(self._leg)

    @cached_property
    def _lowest(self) -> Floats:
        return lowest(self._leg)

    @cached_property
    def _velocities(self) -> tuple[Floats, Floats]:
        """The sole's slip, and the body's level travel, both over the belt."""
        rate = self._motion.rate
        return np.gradient(self._sole_path, axis=0) * rate, (velocity(self._motion.hips, rate) - self._belt) * (1, 1, 0)


def _around(*spells: Spell) -> Spell:
    return min(start for start, _ in spells), max(end for _, end in spells)


def _overlap(one: Spell, other: Spell) -> Spell | None:
    start, end = max(one[0], other[0]), min(one[1], other[1])
    return (start, end) if end > start else None


def _trimmed(spell: Spell, margin: float) -> Spell:
    trim = int(margin * (spell[1] - spell[0]))
    return spell[0] + trim, spell[1] - trim


def _middle(spell: Spell, count: int, margin: float) -> Spell:
    """What a clip of `count` samples cuts off at one end has all of its margin at the other."""
    (start, end), trim = spell, int(margin * (spell[1] - spell[0]))
    is_first, is_last = start == 0, end == count
    return start + trim * (not is_first) * (1 + is_last), end - trim * (not is_last) * (1 + is_first)


def _flattest(leg: LegMotion, flat: Spell) -> int:
    """The sample whose tilt is nearest the usual one."""
    ups = rotations.rotation_of(leg.foot[slice(*flat)]) @ leg.sole.axes[:, 2]
    return flat[0] + int(length(ups - np.median(ups, axis=0)).argmin())
