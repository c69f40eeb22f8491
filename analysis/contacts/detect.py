"""When each foot is on the ground, from the motion alone.

A foot is down while it keeps pace with the ground and is not held in the air. The ground's own pace is taken from the
feet, so that cycles in place and feet that slide are found too. The noise sets the margins.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry.arrays import Bools, Floats, dot, length, unit
from ...geometry.signals import runs
from ..looping import (
    LONGEST_LOOP_SECONDS,
    NEARLY_THE_SAME_POSE,
    SAME_POSE,
    closed_by_a_frame,
    frames_to_close,
    loop_step,
    tile_loop,
)
from ..sampled_motion import BALL, HEEL, LegMotion, SampledMotion
from ..slip import bearing_steps, path_of, slip
from ..slow_motion import at_life_speed
from ..soft_soles import skin_slip, soft_sole
from ..stride_and_speed import ground_velocity_and_speed, stride_by_stride, stride_period, swing_speed, velocity
from .hesitation import with_hesitations_joined
from .records import Contact, ContactPattern, Interval, whole_contacts
from .standing import with_pinned_stands
from .weight_bearing import weight_bearing_contacts

_RESTING = 0.4  # leg lengths a second, at which a captured foot still seems to rest ...
_RESTING_OF_SWING = 0.3  # ... unless the motion is so slow that this share of a swinging foot's speed is less
_RESTING_OF_PACE = 0.2  # and so much more of the body's speed, because faster captures are rougher
_SKATING_OF_PACE = 0.85  # a sole on the floor bears weight however it slides, until it overtakes the body
_LOW = 0.01  # leg lengths
_STEP = 0.04  # leg lengths; a foot that goes less far between two rests has not left the ground
_LIFT = 0.005  # leg lengths
_HOP = 0.025  # leg lengths of daylight
_EXACT = 2e-5  # leg lengths; single precision blurs what is finer
_STIR = 6  # times a contact's usual slip
_LINGERING = 0.1  # of a contact
_SHORTEST = 0.05  # of the stride
_FEW_STRIDES = 2.5
_LONGEST_STRIDE_S = 8
_FLOOR_QUANTILE = 0.15  # of a sole's heights in a stride
_DEAD_SLOW = 0.25  # of the resting speed
_COMING_AND_GOING = 0.2  # of the stride, on either side of a rest
_BELT_ROUNDS = 4
# A body is in place if its feet walk this many leg lengths, while it roams less than this share of that, and this far.
_LEAST_WALKED, _MOST_ROAMED_SHARE, _MOST_ROAMED = 0.1, 0.5, 0.6


def detect_contacts(motion: SampledMotion) -> ContactPattern:
    """Finds when each foot bears weight, and how the ground moves under the feet."""
    lifelike = at_life_speed(motion)
    pattern, pace = _pattern_of_loop_or_clip(lifelike), motion.fps / lifelike.fps
    pattern = replace(pattern, ground_velocity=pace * pattern.ground_velocity, body_speed=pace * pattern.body_speed)
    return _with_belt_fitted(motion, pattern) if pattern.in_place and pattern.contacts else pattern


def _with_belt_fitted(motion: SampledMotion, pattern: ContactPattern) -> ContactPattern:
    """The floor of a walk in place goes as the soles do in the middle half of their contacts.

    The first estimate, from whichever foot is lowest, is some percent off in a run, and that would read as drift.
    """
    middles = np.zeros(pattern.down.shape, bool)
    for contact in whole_contacts(pattern):
        quarter = (contact.end - contact.start - 1) // 4
        middles[np.arange(contact.start + quarter, contact.end - 1 - quarter) % (len(middles) - 1), contact.leg] = True
    estimate = belt = pattern.ground_velocity.mean(axis=0)
    # Which point of a sole is stillest depends on the belt, so that of a soft sole is asked for last.
    last = partial(skin_slip, motion) if any(soft_sole(motion, leg) for leg in motion.legs) else None
    for steps_of in [bearing_steps] * _BELT_ROUNDS + ([last] if last else []):
        steps = [steps_of(leg, belt / motion.rate)[middles[:-1, i]] for i, leg in enumerate(motion.legs)]
        belt = belt + np.median(np.concatenate(steps), axis=0) * motion.rate * (1, 1, 0)
    return replace(pattern, ground_velocity=pattern.ground_velocity + belt - estimate)


def _pattern_of_loop_or_clip(motion: SampledMotion) -> ContactPattern:
    """A short loop is tiled first."""
    period, lap = stride_period(motion), len(motion.frames) - 1
    is_short = period is not None and lap < min(_FEW_STRIDES * period, LONGEST_LOOP_SECONDS * motion.rate)
    if is_short and (step := loop_step(motion, NEARLY_THE_SAME_POSE if period == lap else SAME_POSE)) is not None:
        return _middle_lap(_pattern(tile_loop(motion, step), lap / round(lap / (period or lap))), lap, lap + 1)
    pattern = _pattern(motion, period)
    is_one_stride = is_short and period == lap and pattern.in_place and bool(pattern.contacts)
    if is_one_stride and (gap := frames_to_close(motion)) is not None:
        closed = closed_by_a_frame(motion) if gap else motion  # A game loops it, however rough its seam.
        whole_lap = len(closed.frames) - 1
        return _middle_lap(_pattern(tile_loop(closed, np.eye(4)), whole_lap), whole_lap, lap + 1)
    return pattern


def _middle_lap(pattern: ContactPattern, lap: int, count: int) -> ContactPattern:
    """Its first `count` samples."""
    contacts = tuple(filter(None, (each.later(-lap, count) for each in pattern.contacts)))
    own = slice(lap, lap + count)
    down, ground_velocity, body_speed = pattern.down[own], pattern.ground_velocity[own], pattern.body_speed[own]
    return replace(
        pattern, contacts=contacts, down=down, ground_velocity=ground_velocity, body_speed=body_speed, loops=True
    )


def _pattern(motion: SampledMotion, period: float | None) -> ContactPattern:
    stride = min(period or motion.rate, _LONGEST_STRIDE_S * motion.rate)
    ground_velocity, body_speed = ground_velocity_and_speed(motion, stride)
    found = (
        each for leg in range(len(motion.legs)) for each in _contacts(motion, leg, ground_velocity, body_speed, stride)
    )
    bearing = weight_bearing_contacts(motion, sorted(found, key=lambda each: each.start), ground_velocity)
    contacts = tuple(with_pinned_stands(motion, with_hesitations_joined(motion, bearing, ground_velocity, stride)))
    down = np.zeros((len(motion.frames), len(motion.legs)), bool)
    for contact in contacts:
        down[contact.start : contact.end, contact.leg] = True
    lowest = np.stack([leg.lowest for leg in motion.legs], axis=1)
    floor = float(np.median(lowest[down]) if contacts else lowest.min())
    frames = period and period * motion.fps / motion.rate
    return ContactPattern(
        contacts, down, floor, frames, ground_velocity, body_speed, _is_in_place(motion, ground_velocity)
    )


def _is_in_place(motion: SampledMotion, ground_velocity: Floats) -> bool:
    walked = float(length(ground_velocity.sum(axis=0))) / motion.rate
    roamed = float(length(np.ptp(motion.hips[:, :2], axis=0)))
    size = motion.leg_length
    return walked > _LEAST_WALKED * size and roamed < min(_MOST_ROAMED_SHARE * walked, _MOST_ROAMED * size)


def _contacts(
    motion: SampledMotion, index: int, ground_velocity: Floats, body_speed: Floats, stride: float
) -> list[Contact]:
    leg = motion.legs[index]
    ground_steps = ground_velocity[1:] / motion.rate
    marks = leg.marks - np.cumsum(ground_velocity / motion.rate, axis=0)[:, None]
    velocities = velocity(marks, motion.rate)
    speeds = length(velocities)
    onward = dot(velocities, unit(velocity(motion.hips, motion.rate) * (1, 1, 0) - ground_velocity)[:, None])
    limit = min(_RESTING * leg.length, _RESTING_OF_SWING * swing_speed(speeds[:, BALL])) + _RESTING_OF_PACE * body_speed
    floor = stride_by_stride(lambda each: np.quantile(leg.lowest[each], _FLOOR_QUANTILE, axis=0), len(marks), stride)
    low = marks[..., 2] < floor[:, None] + _LOW * leg.length
    # An eased stance goes back up to twice as fast as the ground does.
    skating = (onward < _SKATING_OF_PACE * body_speed[:, None]) & (speeds < 2 * _SKATING_OF_PACE * body_speed[:, None])
    slow = (speeds <= limit[:, None]) | (low & skating)
    resting = np.stack([_bridged(slow[:, mark], marks[:, mark], leg.length) for mark in range(3)], axis=1)

    slips, slips_over_ground = slip(leg), slip(leg, ground_steps)
    # Speeds are averaged, which blurs a sharp landing, so single steps are looked at too.
    exact = _to_samples(length(slips_over_ground) * motion.rate <= _DEAD_SLOW * limit[1:])
    holds = _bridged(resting.any(axis=1) | exact, path_of(slips_over_ground), leg.length)
    down = np.zeros(len(marks), bool)
    for start, end in runs(holds):
        if not _is_held_up(leg, start, end, stride):
            steps = min((each[start : end - 1] for each in (slips, slips_over_ground)), key=lambda s: length(s).sum())
            down[start:end] = ~_aloft(steps, leg.length, motion.rate / motion.fps) & ~_hops(leg, start, end)
    intervals = [(start, end) for start, end in runs(down) if end - start >= max(2, _SHORTEST * stride)]
    return [_contact(index, leg, resting, start, end) for start, end in intervals if end > 2 and start < len(down) - 2]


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
    reach = max(2, round(_COMING_AND_GOING * stride))
    heights = leg.bearing_height
    drops = np.median(heights[start:end]) - np.r_[heights[max(start - reach, 0) : start], heights[end : end + reach]]
    seen_whole = start > 0 and end < len(heights)
    return bool((drops > 0).all() and drops.max(initial=0) > (_LIFT if seen_whole else _STEP) * leg.length)


def _hops(leg: LegMotion, start: int, end: int) -> Bools:
    """Which samples of a slow interval show daylight under a known sole that is down before and after them."""
    hops, heights = np.zeros(end - start, bool), leg.skin_height[start:end]
    if not leg.has_known_sole or len(hops) == len(leg.foot):  # A foot that never swings may only be bobbing in the air.
        return hops
    for first, last in runs(heights > np.median(heights) + _HOP * leg.length):
        hops[first:last] = first > 0 and last < len(hops)
    return hops


def _aloft(steps: Floats, leg_length: float, per_frame: float) -> Bools:
    """Which samples of a slow interval are off the ground: a soft landing, a lift-off, or a small slow step."""
    aloft = np.zeros(len(steps) + 1, bool)
    if not len(steps):
        return aloft
    sizes = np.stack([length(steps[:, :2]), np.abs(steps[:, 2])], axis=1)
    margins = _STIR * np.median(sizes, axis=0) + 0.1 * _EXACT * leg_length
    is_clean = margins[1] * len(steps) < _LIFT * leg_length  # A capture's own stirs are as large as a small step.
    lift = np.r_[0, np.cumsum(steps[:, 2])]
    stirring: Bools = np.logical_or.reduce(sizes > margins, axis=1)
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


def _span(resting: Bools, start: int, end: int) -> Interval | None:
    samples = start + np.flatnonzero(resting[start:end])
    return (int(samples[0]), int(samples[-1]) + 1) if len(samples) > 1 else None
