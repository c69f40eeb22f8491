"""The hips in a leap: they crouch and push, fly as any thrown thing does, and sink as the legs take the landing."""

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import hermite, lerp, linearstep
from ..body.body import Body
from ..body.jumping import landing_crouch, vertical_speeds
from ..planning.leaps import Leap, Spring

_REARING, _MOST_REARING = 0.5, 0.36  # of the upward speed, by which the end that leaves first is ahead; of the back
_EARLY_END_DEPTH = 0.6  # of the crouch, for that end
_SOFT_KNEES = 0.06  # of the deepest crouch; nobody lands on straight legs
_STRAIGHTENING_BEATS = 1.5
_SHALLOWEST = 0.3  # of its crouch, which is left to a body that is low already

Knot = tuple[float, float, float]  # a time, a value and a slope


def thrown_height(
    body: Body, leaps: list[Leap], times: Floats, height: Floats, rise: Floats, legs: list[int]
) -> Floats:
    """What to add to the `height` of the hips over these legs. `rise` is how far that is above their standing one."""
    added = np.zeros(len(times))
    for leap in leaps:
        springs, flight_s = (leap.push, leap.landing), leap.flight_s
        # The shoulders of a long body leave before its hips, and land before them.
        early_s = leap.push.time_s - leap.lifts_s[legs].max(), leap.lands_s[legs].min() - leap.landing.time_s
        speeds = np.maximum(vertical_speeds(body, leap.rise, flight_s), 0)
        above = np.minimum(_REARING * speeds * early_s, _MOST_REARING * body.span)
        above[1] -= landing_crouch(body, leap.rise) + _SOFT_KNEES * body.deepest_crouch
        ends = np.interp([spring.time_s for spring in springs], times, height) + above
        slopes = (ends[1] - ends[0]) / flight_s + np.array([1, -1]) * body.gravity * flight_s / 2
        for spring, away_s, value, slope in zip(springs, np.multiply(early_s, (-1, 1)), above, slopes, strict=True):
            room = body.deepest_crouch + float(np.interp(spring.deepest_s, times, rise))
            lowest, highest = np.interp([spring.deepest_s, spring.time_s], times, height)
            depth = float(np.clip(min(room, spring.depth + lowest - highest), _SHALLOWEST * spring.depth, spring.depth))
            edge = spring.time_s, value, slope - _slope_beside(spring, times, height)
            added += _through(times, _crouch(spring, edge, depth, away_s))
        flying = _flying(leap, times)
        u = leap.through(times[flying])
        added[flying] = lerp(ends[0], ends[1], u) + body.gravity * flight_s**2 / 2 * u * (1 - u) - height[flying]
    return added


def straightened(body: Body, leaps: list[Leap], times: Floats, place: Floats) -> Floats:
    """A place (times, 2) that goes straight and steadily through each flight, and is led into that."""
    place = place.copy()
    for leap in leaps:
        flying, springs = _flying(leap, times), (leap.push, leap.landing)
        for along in place.T:
            start, end = np.interp([spring.time_s for spring in springs], times, along)
            for spring in springs:
                reach_s = np.copysign(_STRAIGHTENING_BEATS * body.beat_s, spring.stroke_s)
                gained = (end - start) / leap.flight_s - _slope_beside(spring, times, along)
                along += gained * launch(times, spring.time_s, reach_s)
            along[flying] = lerp(start, end, leap.through(times[flying]))
    return place


def launch(times: Floats, from_s: float, reach_s: float) -> Floats:
    """A curve that leaves 0 with a slope of 1 at this time, and has died away so much later, or earlier."""
    u = linearstep(times, from_s, from_s + reach_s)
    curve: Floats = reach_s * u * (1 - u) ** 2
    return curve


def _crouch(spring: Spring, edge: Knot, depth: float, away_s: float) -> list[Knot]:
    """From the flight's edge outwards. These legs are off the ground for `away_s` beyond that edge."""
    if not away_s:
        return [edge, (spring.deepest_s, -depth, 0), (spring.upright_s, 0, 0)]
    low = min(edge[1], 0)
    touching = (
        spring.time_s + away_s,
        low,
        float(lerp(edge[2], (low - edge[1]) / away_s, min(away_s / spring.stroke_s, 1))),
    )
    deepest = spring.deepest_s + away_s, min(low, -_EARLY_END_DEPTH * depth), 0
    return [edge, touching, deepest, (spring.upright_s + away_s, 0, 0)]


def _through(times: Floats, knots: list[Knot]) -> Floats:
    """A curve through the knots, and 0 beyond them."""
    at, values, slopes = np.array(sorted(knots)).T
    piece = np.clip(np.searchsorted(at, times) - 1, 0, len(at) - 2)
    u, duration = linearstep(times, at[piece], at[piece + 1]), np.diff(at)[piece]
    curve = hermite(u, values[piece], slopes[piece] * duration, values[piece + 1], slopes[piece + 1] * duration)
    return np.where((times >= at[0]) & (times <= at[-1]), curve, 0)


def _flying(leap: Leap, times: Floats) -> slice:
    return slice(*np.searchsorted(times, [leap.push.time_s, leap.landing.time_s]))


def _slope_beside(spring: Spring, times: Floats, values: Floats) -> float:
    step_s = np.copysign(times[1] - times[0], spring.stroke_s)
    near, far = np.interp(spring.time_s + step_s * np.array([1, 2]), times, values)
    return float((far - near) / step_s)
