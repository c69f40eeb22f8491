"""Leaps that the animator has made by deleting footprints: the body gathers itself, and crosses more quickly."""

from dataclasses import replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import integral, smoothstep
from ..body.body import Body
from ..body.jumping import SHORTEST_FLIGHT, JumpPower, vertical_speeds
from ..timeline import Timeline
from .leaps import Leap, leaps_of
from .plan import Plan

_FLIGHTS = 40
_HASTE_COST = 0.8  # against the square of the upward speed
_EASING_BEATS, _LEAST_ROOM_BEATS = 0.8, 2.0  # into the flight's speed; on each side, over which the time is made up
_ROOM_FOR_TIME, _SLOWEST = 1.0, 0.25  # that room, for each second that the flight saves; of the planned speed
_ON_FOOT = 1.2  # hip heights: how much further apart two footprints are than the hips fly


def quickened(body: Body, plan: Plan, gaps_s: Floats, timeline: Timeline) -> Plan:
    """Each leap that is over one of these times takes no longer than a jump so far would. All else keeps its time."""
    times, leaps = plan.trajectory.times, leaps_of(body, plan.footfalls, plan.cadence)
    bounds_s = [
        0.0,
        *((a.landing.time_s + b.push.time_s) / 2 for a, b in zip(leaps, leaps[1:], strict=False)),
        timeline.duration_s,
    ]
    rate = np.ones(len(times))
    for leap, from_s, to_s in zip(leaps, bounds_s, bounds_s[1:], strict=False):
        if ((leap.lifts_s.min() < gaps_s) & (gaps_s < leap.lands_s.max())).any():
            rate += _hurried(body, leap, plan, from_s, to_s)
    if (rate == 1).all():
        return plan
    own_times = times[0] + integral(rate, times)

    def moved(moments: Floats) -> Floats:
        later: Floats = moments + np.interp(moments, own_times, times - own_times)
        return later

    footfalls = [replace(falls, down=moved(falls.down), up=moved(falls.up)) for falls in plan.footfalls]
    return replace(plan.warped(times, own_times), footfalls=footfalls, marks_s=moved(plan.marks_s))


def require_power(body: Body, plan: Plan, power: JumpPower, timeline: Timeline) -> None:
    """Refuses a leap between edited footprints that is too long or too high."""
    for leap in leaps_of(body, plan.footfalls, plan.cadence):
        fastest = max(power.run_up, float(np.interp(leap.push.upright_s, plan.trajectory.times, plan.trajectory.speed)))
        aloft_s = power.upwards + np.sqrt(max(power.upwards**2 - 2 * body.gravity * min(leap.rise, 0), 0))
        longest = fastest * aloft_s / body.gravity + _ON_FOOT * body.hip_height + body.span
        if leap.distance > longest or not -power.deepest(body) <= leap.rise <= power.highest(body):
            raise Refusal(
                f"Near frame {timeline.frame_at(np.array(leap.push.time_s)):.0f} the footprints leave "
                f"{power.out_of_range(body, leap.distance, leap.rise, longest)}. Bring them nearer, or raise Jump Power"
            )


def _hurried(body: Body, leap: Leap, plan: Plan, from_s: float, to_s: float) -> Floats:
    """What to add to the rate of the plan's time. It comes to nothing in all."""
    times, (take_off_s, landing_s) = plan.trajectory.times, (leap.push.time_s, leap.landing.time_s)
    speed = float(np.interp((take_off_s + landing_s) / 2, times, plan.trajectory.speed))
    flights_s = np.linspace(min(SHORTEST_FLIGHT * body.beat_s, leap.flight_s), leap.flight_s, _FLIGHTS)
    cost = (
        vertical_speeds(body, leap.rise, flights_s)[0] ** 2
        + _HASTE_COST * (speed * (leap.flight_s / flights_s - 1)) ** 2
    )
    saved_s, easing_s = leap.flight_s - float(flights_s[cost.argmin()]), _EASING_BEATS * body.beat_s
    room_s = max(_LEAST_ROOM_BEATS * body.beat_s, _ROOM_FOR_TIME * saved_s)
    first, last = max(from_s, take_off_s - room_s), min(to_s, landing_s + room_s)
    take_off_s, landing_s = take_off_s + saved_s / 2, landing_s - saved_s / 2

    def between(start_s: float, end_s: float) -> Floats:
        return smoothstep(times, start_s, start_s + easing_s) * smoothstep(times, end_s, end_s - easing_s)

    flying = between(take_off_s - easing_s, landing_s + easing_s)
    if not (first < take_off_s - 2 * easing_s and landing_s + 2 * easing_s < last):
        return np.zeros(len(times))
    gained, middle_s = flying * saved_s / (landing_s - take_off_s), (take_off_s + landing_s) / 2
    sides = (between(first, last) * (1 - flying) * side for side in (times < middle_s, times >= middle_s))
    lost = sum(side * gained.sum() / 2 / side.sum() for side in sides)
    change: Floats = (gained - lost) * min(1, (1 - _SLOWEST) / max(float(np.max(lost)), 1e-9))
    return change
