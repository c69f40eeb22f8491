"""When each foot is on the ground, from the motion alone.

A foot is down while it keeps pace with the ground and is not held in the air. The ground's own pace is taken from the
feet, so that cycles in place and feet that slide are found too. Lengths are in legs, and the noise sets the margins.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Bools, Floats, dot, length, unit
from ...geometry.signals import runs
from ..looping import LONGEST_LOOP_SECONDS, NEARLY_THE_SAME_POSE, SAME_POSE, loop_step, thrice
from ..sampled_motion import BALL, HEEL, LegMotion, Motion
from ..slip import path_of, slip
from ..stride_and_speed import belt_and_pace, stride_by_stride, stride_period, swing_speed, velocity

Spell = tuple[int, int]  # samples: the first, and the one after the last

_RESTING = 0.4  # legs a second, at which a captured foot still seems to rest ...
_RESTING_OF_SWING = 0.3  # ... unless the motion is so slow that this share of a swinging foot's speed is less
_RESTING_OF_PACE = 0.2  # and so much more of the body's speed, because faster captures are rougher
_SKATING_OF_PACE = 0.85  # a sole on the floor bears weight however it slides, until it overtakes the body
_LOW = 0.01  # legs
_STEP = 0.04  # legs; a foot that goes less far between two rests has not left the ground
_LIFT = 0.005  # legs
_EXACT = 2e-5  # legs; single precision blurs what is finer
_STIR = 6  # times a contact's usual slip
_LINGERING = 0.1  # of a contact
_SHORTEST = 0.05  # of the stride
_FEW_STRIDES = 2.5


@dataclass(frozen=True)
class Contact:
    leg: int  # its place in `Motion.legs`
    start: int  # the first sample
    end: int  # the sample after the last
    heel: Spell | None  # the part in which the heel rests
    height: float  # of the sole

    @property
    def middle(self) -> float:
        return (self.start + self.end - 1) / 2

    def later(self, samples: int, count: int) -> "Contact | None":
        """So many samples later, and cut to a motion of `count` samples. None if less than two are left."""

        def moved(spell: Spell) -> Spell | None:
            start, end = np.clip(np.add(spell, samples), 0, count).tolist()
            return (start, end) if end - start > 1 else None

        whole = moved((self.start, self.end))
        return replace(self, start=whole[0], end=whole[1], heel=self.heel and moved(self.heel)) if whole else None


@dataclass(frozen=True)
class Footing:
    contacts: tuple[Contact, ...]  # in order of landing
    down: Bools  # (samples, legs)
    floor: float  # the height at which the soles mostly rest
    period: float | None  # of the stride, in frames
    belt: Floats  # (samples, 3), the level velocity of the resting feet in units a second; nothing if they hold
    pace: Floats  # (samples,), the body's speed over the resting feet
    in_place: bool  # whether the feet walk and the body stays
    loops: bool = False  # whether it is a cycle, so that a contact at its end goes on at its start


def find_footing(motion: Motion) -> Footing:
    period, lap = stride_period(motion), len(motion.frames) - 1
    is_short = period is not None and lap < min(_FEW_STRIDES * period, LONGEST_LOOP_SECONDS * motion.rate)
    if is_short and (step := loop_step(motion, NEARLY_THE_SAME_POSE if period == lap else SAME_POSE)) is not None:
        return _middle_lap(_footing(thrice(motion, step), lap / round(lap / (period or lap))), lap)
    return _footing(motion, period)


def whole_contacts(footing: Footing) -> list[Contact]:
    """With those that a cycle's seam cuts in two joined again. These end after the last sample."""
    count = len(footing.down)
    ending = {each.leg for each in footing.contacts if footing.loops and each.start > 0 and each.end == count}
    heads = {each.leg: each for each in footing.contacts if each.start == 0 and each.leg in ending}
    return [
        replace(each, end=count - 1 + heads[each.leg].end) if each.end == count and each.leg in heads else each
        for each in footing.contacts
        if each not in heads.values()
    ]


def without_glimpses(contacts: Sequence[Contact], count: int) -> list[Contact]:
    """Less those of which `count` samples show only the landing or the lift-off, at one end of the motion."""
    least = 0.5 * usual_samples([each for each in contacts if each.start > 0 and each.end != count])
    return [each for each in contacts if (each.start > 0 and each.end != count) or each.end - each.start >= least]


def _middle_lap(footing: Footing, lap: int) -> Footing:
    contacts = tuple(filter(None, (each.later(-lap, lap + 1) for each in footing.contacts)))
    own = slice(lap, 2 * lap + 1)
    down, belt, pace = footing.down[own], footing.belt[own], footing.pace[own]
    return replace(footing, contacts=contacts, down=down, belt=belt, pace=pace, loops=True)


def _footing(motion: Motion, period: float | None) -> Footing:
    stride = min(period or motion.rate, 8 * motion.rate)
    belt, pace = belt_and_pace(motion, stride)
    found = (each for leg in range(len(motion.legs)) for each in _contacts(motion, leg, belt, pace, stride))
    contacts = tuple(sorted(found, key=lambda contact: contact.start))
    down = np.zeros((len(motion.frames), len(motion.legs)), bool)
    for contact in contacts:
        down[contact.start : contact.end, contact.leg] = True
    lowest = np.stack([leg.lowest for leg in motion.legs], axis=1)
    floor = float(np.median(lowest[down]) if contacts else lowest.min())
    frames = period and period * motion.fps / motion.rate
    return Footing(contacts, down, floor, frames, belt, pace, _is_in_place(motion, belt))


def usual_samples(contacts: Sequence[Contact]) -> float:
    """How long a contact mostly lasts."""
    return float(np.median([contact.end - contact.start for contact in contacts] or [1]))


def _is_in_place(motion: Motion, belt: Floats) -> bool:
    walked = float(length(belt.sum(axis=0))) / motion.rate
    roamed = float(length(np.ptp(motion.hips[:, :2], axis=0)))
    return walked > 0.1 * motion.leg_length and roamed < min(0.5 * walked, 0.6 * motion.leg_length)


def _contacts(motion: Motion, index: int, belt: Floats, pace: Floats, stride: float) -> list[Contact]:
    leg = motion.legs[index]
    belt_steps = belt[1:] / motion.rate
    marks = leg.marks - np.cumsum(belt / motion.rate, axis=0)[:, None]
    velocities = velocity(marks, motion.rate)
    speeds = length(velocities)
    onward = dot(velocities, unit(velocity(motion.hips, motion.rate) * (1, 1, 0) - belt)[:, None])
    limit = min(_RESTING * leg.length, _RESTING_OF_SWING * swing_speed(speeds[:, BALL])) + _RESTING_OF_PACE * pace
    floor = stride_by_stride(lambda window: np.quantile(leg.lowest[window], 0.15), len(marks), stride)
    low = marks[..., 2] < floor[:, None] + _LOW * leg.length
    # An eased stance goes back up to twice as fast as the ground does.
    skating = (onward < _SKATING_OF_PACE * pace[:, None]) & (speeds < 2 * _SKATING_OF_PACE * pace[:, None])
    slow = (speeds <= limit[:, None]) | (low & skating)
    resting = np.stack([_bridged(slow[:, mark], marks[:, mark], leg.length) for mark in range(3)], axis=1)

    slips, slips_over_belt = slip(leg), slip(leg, belt_steps)
    exact = _to_samples(length(slips_over_belt) * motion.rate <= 0.25 * limit[1:])  # Speeds blur a sharp landing.
    holds = _bridged(resting.any(axis=1) | exact, path_of(slips_over_belt), leg.length)
    down = np.zeros(len(marks), bool)
    for start, end in runs(holds):
        if not _is_held_up(leg, start, end, stride):
            steps = min((each[start : end - 1] for each in (slips, slips_over_belt)), key=lambda s: length(s).sum())
            down[start:end] = ~_aloft(steps, leg.length, motion.rate / motion.fps)
    spells = [(start, end) for start, end in runs(down) if end - start >= max(2, _SHORTEST * stride)]
    return [_contact(index, leg, resting, start, end) for start, end in spells if end > 2 and start < len(down) - 2]


def _contact(index: int, leg: LegMotion, resting: Bools, start: int, end: int) -> Contact:
    return Contact(index, start, end, _span(resting[:, HEEL], start, end), float(np.median(leg.lowest[start:end])))


def _bridged(resting: Bools, places: Floats, leg_length: float) -> Bools:
    """With the gaps closed in which the point went nowhere."""
    bridged = resting.copy()
    for start, end in runs(~resting):
        inside = start > 0 and end < len(resting)
        extent = np.ptp(places[max(start - 1, 0) : end + 1], axis=0)
        bridged[start:end] = length(extent) < (_STEP if inside else _LIFT) * leg_length
    return bridged


def _to_samples(steps: Bools) -> Bools:
    """The samples at either end of the chosen steps."""
    touched: Bools = np.r_[steps, False] | np.r_[False, steps]
    return touched


def _is_held_up(leg: LegMotion, start: int, end: int, stride: float) -> bool:
    """A foot comes down to the ground and goes up from it. One that only pauses in the air does the opposite."""
    reach = max(2, round(0.2 * stride))
    heights = leg.bearing_height
    drops = np.median(heights[start:end]) - np.r_[heights[max(start - reach, 0) : start], heights[end : end + reach]]
    seen_whole = start > 0 and end < len(heights)
    return bool((drops > 0).all() and drops.max(initial=0) > (_LIFT if seen_whole else _STEP) * leg.length)


def _aloft(steps: Floats, leg_length: float, per_frame: float) -> Bools:
    """For the samples of a slow spell, which are not on the ground: a soft landing, lift-off, or a small slow step."""
    aloft = np.zeros(len(steps) + 1, bool)
    if not len(steps):
        return aloft
    sizes = np.stack([length(steps[:, :2]), np.abs(steps[:, 2])], axis=1)
    margins = _STIR * np.median(sizes, axis=0) + 0.1 * _EXACT * leg_length
    is_clean = margins[1] * len(steps) < _LIFT * leg_length  # A capture's own stirs are as large as a small step.
    lift = np.r_[0, np.cumsum(steps[:, 2])]
    stirring = (sizes > margins).any(axis=1)
    clear = _EXACT * leg_length + 3 * np.std(lift[_to_samples(~stirring)] if not stirring.all() else lift)
    lifted = max(clear, _LIFT * leg_length)

    def has_left(heights: Floats) -> Bools:
        """For all but the first of the heights, which lead away from the foot's rest."""
        is_clear, is_lifted = (np.logical_or.accumulate(heights[1:] > heights[0] + gap) for gap in (clear, lifted))
        lingers = (~is_lifted).sum() > max(_LINGERING * len(steps), 2 * per_frame)  # as a captured heel or toe rolls
        left: Bools = is_lifted if lingers else is_clear | is_clean  # A clean foot may brush the ground as it goes.
        return left

    for start, end in runs(stirring):
        if start == 0:
            aloft[:end] = has_left(lift[end::-1])[::-1]
        elif end == len(steps):
            aloft[start + 1 :] = has_left(lift[start:])
        elif is_clean and lift[start:end].max() > max(lift[start], lift[end]) + _LIFT * leg_length:
            aloft[start + 1 : end] = True
    return aloft


def _span(resting: Bools, start: int, end: int) -> Spell | None:
    samples = start + np.flatnonzero(resting[start:end])
    return (int(samples[0]), int(samples[-1]) + 1) if len(samples) > 1 else None
