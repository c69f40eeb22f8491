"""When each foot lifts and lands, and which moment of the route it lands under."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import mix, runs
from ..body.body import Body
from .cadence import Pace
from .trajectory import Route

_STANDING_FROUDE = 2e-6
_SHORTEST_STEP = 0.004  # of the hips' height; a foot stays put rather than move less
_ROLLS_AT_STRIKE = np.radians([29.0, -12.0])  # of the foot that lands, and of the other


@dataclass(frozen=True)
class Steps:
    """One foot's contacts, not yet placed."""

    down: Floats
    up: Floats
    progress: Floats  # how far along the route the body is as it passes over each


def time_steps(body: Body, route: Route, pace: Pace, phase: float, treads_s: Floats) -> list[Steps]:
    """A clock counts strides from `phase` at time 0, and a foot lands when the clock reaches that foot's phase.
    `treads_s` is when the body passes over each stair."""
    progress, clock = route.progress(body), pace.clock + phase
    moves: list[list[Floats]] = [[] for _ in body.legs]  # rows of (lift, land, progress)
    for start, end in _bouts(body, route, pace):
        bout_clock = clock if start == 0 else clock + _setting_off(body, route, pace, clock, start, end)
        if len(body.legs) == 2:
            bout_clock = _in_step_with(
                body, treads_s[(treads_s > route.times[start]) & (treads_s < route.times[end - 1])], pace, bout_clock
            )
        for leg, rows in enumerate(moves):
            rows.append(_swings(body, route, pace, progress, bout_clock, leg, start, end))
    return [_contacts(body, route, np.concatenate([np.empty((0, 3)), *rows])) for rows in moves]


def _landing_lead(body: Body) -> float:
    """How far through its stance a foot is when the body passes over it.

    A person's lands closer under the body than it leaves: just so close that, as the heel strikes, the leg in front
    and the leg behind ask for the same height of the hips. Otherwise one of them would drag the pelvis down.
    """
    if not body.plantigrade:
        return 0.47
    leg, leads = body.legs[0], np.linspace(0.3, 0.5, 21)
    _, ahead, up = leg.foot.rolled_ankle(_ROLLS_AT_STRIKE).T / leg.linkage.length
    step, stance = 0.82, 0.62  # of an ordinary walk, in leg lengths and strides
    landing = leads * stance * 2 * step + (leg.home[1] - leg.links[0].joint[1]) / leg.linkage.length
    front, back = up[:, None] + np.sqrt(np.maximum(1 - (ahead[:, None] + [landing, landing - step]) ** 2, 0))
    return float(np.interp(0, back - front, leads))


def _bouts(body: Body, route: Route, pace: Pace) -> list[tuple[int, int]]:
    """The stretches of samples in which the body moves. A pause too short to stand still in ends none."""
    bouts: list[tuple[int, int]] = []
    for start, end in runs(body.froude_at(route.effort(body)) > _STANDING_FROUDE):
        if bouts and pace.clock[start] - pace.clock[bouts[-1][1] - 1] < 0.6:
            start = bouts.pop()[0]
        bouts.append((start, end))
    return bouts


def _setting_off(body: Body, route: Route, pace: Pace, clock: Floats, start: int, end: int) -> float:
    """The shift of the clock that lifts the last foot just as the body would leave it behind."""
    travelled = route.progress(body)[start:end] - route.progress(body)[start]
    trail = 0.4 * (pace.stance[:, 0] * route.effort(body) / pace.frequency)[start:end]
    left_behind = travelled > np.maximum(trail, min(0.05 * body.hip_height, travelled[-1] / 2))
    lifts = (pace.phases[start] + pace.stance[start] - pace.phases[start, 0] - pace.stance[start, 0] + 1e-9) % 1
    first_lift = max(clock[start + int(left_behind.argmax())] - lifts.max(), clock[start] + 0.02)
    return float(pace.phases[start, 0] + pace.stance[start, 0] - first_lift)


def _in_step_with(body: Body, treads_s: Floats, pace: Pace, clock: Floats) -> Floats:
    """The clock, hurried or held over the strides before a flight of stairs, so that the steps fall on its treads."""
    if len(treads_s) < 2:
        return clock
    passing = np.interp(treads_s, pace.times, clock)
    # The body passes over a foot part of the way through its stance.
    wanted = _landing_lead(body) * np.interp(treads_s, pace.times, pace.stance[:, 0])
    period = 0.5 / max(1, round(0.5 / float(np.median(np.diff(passing)))))
    shifts = np.unwrap(np.r_[0, wanted - passing], period=period)
    shifted: Floats = clock + np.interp(clock, np.r_[passing[0] - 1.5, passing], shifts)
    return shifted


def _swings(
    body: Body, route: Route, pace: Pace, progress: Floats, clock: Floats, leg: int, start: int, end: int
) -> Floats:
    times = route.times
    landing_clock = np.maximum.accumulate(clock - pace.phases[:, leg])
    lifting_clock = np.maximum.accumulate(landing_clock - pace.stance[:, leg])
    strides = np.arange(np.ceil(lifting_clock[start]), np.floor(landing_clock[end - 1]) + 2)
    lift, land = np.interp(strides, lifting_clock, times), np.interp(strides + 1, landing_clock, times)
    arrived, leaving = (np.interp(t, times, progress) for t in (land, np.interp(strides + 1, lifting_clock, times)))
    lead = mix(_landing_lead(body), 0.33, body.plantigrade * np.interp(land, times, pace.bounce))
    lead = mix(0.5, lead, np.interp(land, times, route.velocity[:, 1] / np.maximum(route.effort(body), 1e-9)))
    passing = mix(arrived, leaving, lead)
    if end < len(times):  # The body stops: a foot that can reach its last place goes straight there.
        last, sweep = progress[end - 1], body.sweep(0.05)
        passing[(last - arrived < 0.36 * sweep) & (last - passing < 0.22 * sweep)] = last
    rows: Floats = np.column_stack([lift, land, np.minimum(passing, progress[end - 1])])[land > lift]
    return rows


def _contacts(body: Body, route: Route, swings: Floats) -> Steps:
    down, up, passing = [route.times[0] - 1.0], [], [0.0]
    for lift, land, place in swings.tolist():
        if place - passing[-1] > _SHORTEST_STEP * body.hip_height:
            lift = max(lift, down[-1] + 0.3 * body.beat_s)
            up.append(lift)
            down.append(max(land, lift + 0.3 * body.beat_s))
            passing.append(place)
    return Steps(np.array(down), np.array([*up, max(route.times[-1], down[-1]) + 1.0]), np.array(passing))
