"""When each foot lifts and lands, and which moment of the trajectory it lands under.

A clock counts strides, and a foot lands whenever the clock reaches that foot's phase.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import lerp, linearstep, runs
from ..body.body import Body
from ..likeness import Mix
from .cadence import Cadence
from .flight import Flight, rows_of
from .jump import Jump
from .pacing import HALTING_PHASE
from .trajectory import Trajectory

_STANDING_FROUDE = 2e-6
_SHORTEST_STEP = 0.004  # of the hips' height; a foot stays put rather than move less
_SHORTEST_PHASE_BEATS = 0.3  # of a stance or a swing
_OUTSIDE_S = 1.0  # how far beyond the trajectory's times the first and the last contact go

# In strides:
_SHORTEST_STAND = 0.6
_EARLIEST_LIFT = 0.02  # after the body starts to move
_GETTING_IN_PHASE, _MOST_HURRY = 4.0, 0.3  # before a clip that is under way; the most that each one gains or loses
_MOST_LOSS, _MOST_GAIN = 0.12, 0.45  # likewise, before a landing that is timed
_TIME_TO_SETTLE = 0.9  # With less time left, a body halts as its last step is about to land.
_GETTING_IN_STEP = 1.5  # before a flight of stairs

# How far through its stance a foot is when the body passes over it.
_ANIMAL_LEAD, _RUN_LEAD, _SIDE_STEP_LEAD = 0.47, 0.3, 0.5
_LIKELY_LEADS = np.linspace(0.3, 0.5, 21)
_ROLLS_AT_STRIKE = np.radians([29.0, -12.0])  # of the foot that lands, and of the other
_USUAL_STEP, _USUAL_STANCE = 0.82, 0.62  # of an ordinary walk, in leg lengths and strides

# Setting off, a foot is left behind at this share of what the body covers in a stance, or at this many hip heights.
_TRAILING_SHARE, _LEAST_TRAIL = 0.4, 0.05
# Stopping, a foot goes straight to its last place if that is within these shares of its sweep.
_STOPPING_SAG, _REACH_AS_IT_LANDS, _REACH_FROM_ITS_PLACE, _REACH_WHEN_TIMED = 0.05, 0.36, 0.22, 0.6


class StepTimes(NamedTuple):
    """One foot's footfalls, before they have places."""

    down: Floats
    up: Floats
    progress: Floats  # how far along the trajectory the body is as it passes over each


class Landing(NamedTuple):
    """A step that has to land at a given time."""

    time_s: float
    leg: int | None  # None is either of two
    mark: str


class ClockSetting(NamedTuple):
    """How the stride's clock fits what comes before and after."""

    phase: float = 0.0  # what it reads at time 0, for a body that is under way
    first_leg: int = 0  # the one that lifts first, for a body that stands
    end: tuple[float, float] | None = None  # a time, and the phase that it must read then
    settled_by_s: float = np.inf  # when a body that stops must have both feet down
    landings: tuple[Landing, ...] = ()
    is_free: bool = False  # whether nothing comes before, so that those or stairs may overrule the phase


class _Bout(NamedTuple):
    """Samples through which the body keeps stepping."""

    start: int
    end: int
    opening: Flight | None  # that it lands from
    stops: bool
    is_timed: bool  # Such a stop leaves no time for another step, so the feet reach further for their last places.


def time_steps(
    body: Body,
    trajectory: Trajectory,
    cadence: Cadence,
    mix: Mix,
    setting: ClockSetting,
    treads_s: Floats,
    jumps: list[Jump],
) -> list[StepTimes]:
    """For each leg. `treads_s` is when the body passes over each stair."""
    times, progress = trajectory.times, trajectory.progress(body)
    swings: list[list[Floats]] = [[np.empty((0, 3))] for _ in body.legs]
    own_lead = lerp(_landing_lead(body), running_lead(body), cadence.run_weight)
    leads = mix(np.tile(own_lead, (len(body.legs), 1)).T, lambda clip: [leg.lead for leg in clip.legs])
    spans = _bouts(body, trajectory, cadence, jumps)
    flights = [Flight.of(body, jump, times, progress) for jump in jumps]
    for number, (start, end) in enumerate(spans):
        until_s = times[spans[number + 1][0]] if number + 1 < len(spans) else np.inf
        landings = [each for each in setting.landings if times[start] < each.time_s <= until_s]
        opening = next((each for each in flights if each.jump.onward_speed and each.rows.stop == start), None)
        closing = next((each for each in flights if not each.jump.push_s and each.rows.start == end), None)
        landings += [Landing(*closing.last_step(cadence), "")] if closing else []
        is_timed = bool(landings) and landings[-1].time_s > times[end - 1] - _SHORTEST_PHASE_BEATS * body.beat_s
        bout = _Bout(start, end, opening, end < len(times) and not closing, is_timed)
        own_setting = setting._replace(landings=tuple(landings), is_free=setting.is_free or number > 0)
        clock = _clock(body, trajectory, cadence, own_setting, bout, treads_s)
        own = [_swings(body, trajectory, cadence, progress, clock, lead, leg, bout) for leg, lead in enumerate(leads.T)]
        own = opening.landed(own) if opening else own
        for rows, more in zip(swings, closing.left(own, cadence) if closing else own, strict=True):
            rows.append(more)
    return [
        _between_swings(body, trajectory, np.concatenate(rows), np.array([each.swings[leg] for each in flights]))
        for leg, rows in enumerate(swings)
    ]


def _clock(
    body: Body, trajectory: Trajectory, cadence: Cadence, setting: ClockSetting, bout: _Bout, treads_s: Floats
) -> Floats:
    """The strides of one bout, fitted to how it begins and ends, to its own landings and to its stairs."""
    times, start, end, landings = trajectory.times, bout.start, bout.end, list(setting.landings)
    is_free, steady = bool(landings) and setting.is_free, cadence.clock + setting.phase
    clock, fixed_s = steady, times[start] if start else -np.inf if setting.is_free else 0.0
    if bout.opening:
        clock = bout.opening.clock_after(cadence)
    elif start > 0:
        firsts = (0, 1) if is_free else (setting.first_leg,)
        clocks = (steady + _setting_off(body, trajectory, cadence, steady, (start, end), leg) for leg in firsts)
        clock = min(clocks, key=lambda each: abs(_gain(cadence, each, landings[0], times[start])) if is_free else 0)
    elif is_free:
        clock = clock + _gain(cadence, clock, landings[0], -np.inf)
    if setting.end and end == len(times):
        from_s = max(0.0, times[start], *(each.time_s for each in landings))
        clock = _in_time(body, cadence, clock, fixed_s, landings, np.empty(0))
        clock = _ending_in_phase(cadence, clock, from_s, *setting.end)
    own_treads_s = treads_s[(treads_s > times[start]) & (treads_s < times[end - 1])]
    clock = _in_time(body, cadence, clock, fixed_s, landings, own_treads_s)
    if len(body.legs) == 2 and bout.stops:
        is_short_of_time = 0 <= (setting.settled_by_s - times[end]) * cadence.frequency[end] < _TIME_TO_SETTLE
        from_s = max(0.0, times[start], *own_treads_s[-1:], *(each.time_s for each in landings))
        if is_short_of_time and from_s < times[end]:
            clock = _ending_in_phase(cadence, clock, from_s, times[end], HALTING_PHASE, period=0.5)
    return clock


def running_lead(body: Body) -> float:
    """How far through its stance a running foot is when the body passes over it."""
    return _RUN_LEAD if body.plantigrade else _ANIMAL_LEAD


def _landing_lead(body: Body) -> float:
    """How far through its stance a walking foot is when the body passes over it.

    A person's lands closer under the body than it leaves: just so close that, as the heel strikes, the leg in front
    and the leg behind ask for the same height of the hips. Otherwise one of them would drag the pelvis down.
    """
    if not body.plantigrade:
        return _ANIMAL_LEAD
    leg = body.legs[0]
    _, ankle_ahead, ankle_up = leg.foot.rolled_ankle(_ROLLS_AT_STRIKE).T / leg.chain.length
    home_ahead = (leg.home[1] - leg.links[0].joint[1]) / leg.chain.length
    landing = _LIKELY_LEADS * _USUAL_STANCE * 2 * _USUAL_STEP + home_ahead
    from_hip = ankle_ahead[:, None] + [landing, landing - _USUAL_STEP]
    front_height, back_height = ankle_up[:, None] + np.sqrt(np.maximum(1 - from_hip**2, 0))
    return float(np.interp(0, back_height - front_height, _LIKELY_LEADS))


def _bouts(body: Body, trajectory: Trajectory, cadence: Cadence, jumps: list[Jump]) -> list[tuple[int, int]]:
    """The stretches of samples in which the body steps. Two are one if there is no time to stand between them."""
    bouts, is_jumping = list[tuple[int, int]](), np.zeros(len(trajectory.times), bool)
    for jump in jumps:
        is_jumping[rows_of(jump, trajectory.times)] = True
    for start, end in runs((body.froude_at(trajectory.effort(body)) > _STANDING_FROUDE) & ~is_jumping):
        if (
            bouts
            and not is_jumping[bouts[-1][1] : start].any()
            and cadence.clock[start] - cadence.clock[bouts[-1][1] - 1] < _SHORTEST_STAND
        ):
            start = bouts.pop()[0]
        bouts.append((start, end))
    return bouts


def _setting_off(
    body: Body, trajectory: Trajectory, cadence: Cadence, clock: Floats, bout: tuple[int, int], first_leg: int
) -> float:
    """The shift of the clock that lifts the last foot just as the body would leave it behind."""
    progress, (start, end) = trajectory.progress(body), bout
    travelled = progress[start:end] - progress[start]
    trail = _TRAILING_SHARE * (cadence.stance[:, 0] * trajectory.effort(body) / cadence.frequency)[start:end]
    left_behind = travelled > np.maximum(trail, min(_LEAST_TRAIL * body.hip_height, travelled[-1] / 2))
    lift_phases = cadence.phases[start] + cadence.stance[start]
    last_lift = ((lift_phases - lift_phases[first_leg] + 1e-9) % 1).max()
    first_lift = max(clock[start + int(left_behind.argmax())] - last_lift, clock[start] + _EARLIEST_LIFT)
    return float(lift_phases[first_leg] - first_lift)


def _ending_in_phase(
    cadence: Cadence, clock: Floats, from_s: float, end_s: float, phase: float, period: float = 1
) -> Floats:
    """The clock, hurried or held by up to half a `period` over the last few strides."""
    first, last = np.interp([from_s, end_s], cadence.times, clock)
    if last <= first:
        return clock
    shift = np.clip(
        (phase - last + period / 2) % period - period / 2, *np.array([-1, 1]) * _MOST_HURRY * (last - first)
    )
    shifted: Floats = clock + shift * linearstep(clock, max(first, last - _GETTING_IN_PHASE), last)
    return shifted


def _in_time(
    body: Body, cadence: Cadence, clock: Floats, last_s: float, landings: list[Landing], treads_s: Floats
) -> Floats:
    """The clock, fitted to each flight of stairs and each landing in turn. It stays as it is up to `last_s`."""
    for landing in landings:
        before = treads_s[(treads_s > last_s) & (treads_s <= landing.time_s)]
        clock = _in_step_with(body, before, cadence, clock, last_s)
        from_s = max(0.0, last_s, *before[-1:])
        first, last = np.interp([from_s, landing.time_s], cadence.times, clock)
        gain, strides = _gain(cadence, clock, landing, from_s), max(last - first, 1e-9)
        clock = clock + min(gain, _MOST_GAIN * strides) * linearstep(
            clock, last - min(strides, _GETTING_IN_PHASE), last
        )
        last_s = landing.time_s
    return _in_step_with(body, treads_s[treads_s > last_s], cadence, clock, last_s)


def _gain(cadence: Cadence, clock: Floats, landing: Landing, from_s: float) -> float:
    """Strides that the clock must gain from then on. It loses only a little, for longer steps would be a lunge."""
    phase = np.interp(landing.time_s, cadence.times, cadence.phases[:, landing.leg or 0])
    period, (first, last) = 0.5 if landing.leg is None else 1, np.interp([from_s, landing.time_s], cadence.times, clock)
    most_lost = min(_MOST_LOSS * min(last - first, _GETTING_IN_PHASE) + 1e-3, period / 2)
    return float((phase - last + most_lost) % period - most_lost)


def _in_step_with(body: Body, treads_s: Floats, cadence: Cadence, clock: Floats, from_s: float) -> Floats:
    """The clock, hurried or held over the strides before a flight of stairs, so that the steps fall on its treads."""
    if len(treads_s) < 2 or len(body.legs) > 2:
        return clock
    passing = np.interp(treads_s, cadence.times, clock)
    wanted = _landing_lead(body) * np.interp(treads_s, cadence.times, cadence.stance[:, 0])
    treads_a_step = max(1, round(0.5 / float(np.median(np.diff(passing)))))
    shifts = np.unwrap(np.r_[0, wanted - passing], period=0.5 / treads_a_step)
    first = max(passing[0] - _GETTING_IN_STEP, np.interp(from_s, cadence.times, clock, left=-np.inf))
    shifted: Floats = clock + np.interp(clock, np.r_[first, passing], shifts)
    return shifted


def _swings(
    body: Body,
    trajectory: Trajectory,
    cadence: Cadence,
    progress: Floats,
    clock: Floats,
    leads: Floats,
    leg: int,
    bout: _Bout,
) -> Floats:
    """(swings, 3): when the foot lifts, when it lands, and the body's progress as it passes over that place."""
    times, (start, end, opening, stops, is_timed) = trajectory.times, bout
    landing_clock = np.maximum.accumulate(clock - cadence.phases[:, leg])
    lifting_clock = np.maximum.accumulate(landing_clock - cadence.stance[:, leg])
    strides = np.arange(np.ceil(lifting_clock[start]) - bool(opening), np.floor(landing_clock[end - 1]) + 2)
    lift = np.interp(strides, lifting_clock, times)
    land = np.interp(strides + 1, landing_clock, times)
    next_lift = np.interp(strides + 1, lifting_clock, times)

    forwards = np.interp(land, times, trajectory.velocity[:, 1] / np.maximum(trajectory.effort(body), 1e-9))
    lead = np.interp(land, times, leads)
    arrived, leaving = np.interp(land, times, progress), np.interp(next_lift, times, progress)
    passing = lerp(arrived, leaving, lerp(_SIDE_STEP_LEAD, lead, forwards))
    last = progress[end - 1]
    if stops:
        sweep = body.sweep(_STOPPING_SAG)
        is_near = (last - arrived < _REACH_AS_IT_LANDS * sweep) & (last - passing < _REACH_FROM_ITS_PLACE * sweep)
        passing[is_near | (is_timed & (last - arrived < _REACH_WHEN_TIMED * sweep))] = last
    rows: Floats = np.column_stack([lift, land, np.minimum(passing, last)])[land > lift]
    return rows


def _between_swings(body: Body, trajectory: Trajectory, swings: Floats, jumped: Floats) -> StepTimes:
    """The contacts before, between and after these swings. One that goes nowhere is left out, unless it is jumped."""
    shortest_s = _SHORTEST_PHASE_BEATS * body.beat_s
    down, up, passing = [trajectory.times[0] - _OUTSIDE_S], list[float](), [0.0]
    for lift, land, progress, is_jumped in sorted(
        [*((*row, False) for row in swings.tolist()), *((*row, True) for row in jumped.tolist())],
        key=lambda row: (row[2], row[0]),
    ):
        if is_jumped and len(up):  # A last step that is late hurries, since the jump will not wait.
            down[-1] = min(down[-1], lift - shortest_s)
            up[-1] = min(up[-1], down[-1] - shortest_s)
        if is_jumped or progress - passing[-1] > _SHORTEST_STEP * body.hip_height:
            up.append(max(lift, down[-1] + shortest_s))
            down.append(max(land, up[-1] + shortest_s))
            passing.append(progress)
    up.append(max(trajectory.times[-1], down[-1]) + _OUTSIDE_S)
    return StepTimes(np.array(down), np.array(up), np.array(passing))
