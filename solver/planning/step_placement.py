"""Where on the ground plan each step lands."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.signals import mix, ramp
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..style import Style
from .cadence import Pace
from .step_timing import Steps
from .trajectory import Route


def place_steps(body: Body, style: Style, route: Route, pace: Pace, steps: list[Steps]) -> list[Footfalls]:
    """Level, at the route's height."""
    progress = route.progress(body)
    footfalls = []
    for number, (leg, step) in enumerate(zip(body.legs, steps, strict=True)):
        when = np.interp(step.progress, progress, route.times)
        stray = _straying(style, number, len(when)) * np.interp(when, route.times, _striding(body, route))[:, None]
        aside = np.interp(when, route.times, _track(body, leg, style, route, pace))
        ahead = np.full_like(aside, leg.home[1])
        spot = vector(aside, ahead, 0) + body.leg_length * vector(0.02 * stray[:, 0], 0.035 * stray[:, 1], 0)

        passing = route.at(when)
        bend = np.interp(when, route.times, route.bend(body)) * ramp(leg.links[0].joint[1], 0, max(body.span, 1e-9))
        position = passing.position + rotations.rotate(rotations.yawed(passing.heading + bend / 2), spot)
        toe_out = style.toe_out - (not body.plantigrade) * Style.toe_out + np.radians(4) * stray[:, 2]
        facing = rotations.yawed(passing.heading + bend - leg.side * toe_out)
        swing_s = np.r_[0, step.down[1:] - step.up[:-1]]
        footfalls.append(
            Footfalls(step.down + 0.05 * swing_s * stray[:, 3], step.up, rotations.transform(facing, position))
        )
    return _uncrossed(body, route, footfalls) if len(body.legs) == 2 else footfalls


def narrowest_track(body: Body) -> float:
    """The least distance between the feet at which one clears the other."""
    return 0.45 * (body.legs[0].foot.width + body.legs[1].foot.width) + 0.012 * body.leg_length


def _striding(body: Body, route: Route) -> Floats:
    """0 standing, 1 at an ordinary walk or faster."""
    return ramp(route.speed, 0.05 * body.speed_at(1), 0.4 * body.speed_at(1))


def _track(body: Body, leg: Leg, style: Style, route: Route, pace: Pace) -> Floats:
    """How far to the right of the route this foot lands."""
    half_width = np.full(len(route.times), abs(leg.home[0]))
    if body.plantigrade:  # Feet stand under the hips, and draw in towards one line with speed.
        half_width -= body.leg_length * mix(0.042 * _striding(body, route), 0.06, pace.bounce) * (1 - leg.foot.boot)
    half_width += (style.step_width - 1) * (0.02 if body.sprawls else 0.06) * body.leg_length
    if body.sprawls:
        half_track: Floats = leg.side * half_width
        return half_track
    half_width = np.maximum(half_width, narrowest_track(body) / 2)
    # In side steps the trailing foot comes up to the other and no further.
    half_width += np.abs(route.velocity[:, 0]) / pace.frequency / 4
    # In a turn the feet land outside the route, so that the body leans in.
    outwards = -np.clip(route.acceleration[:, 0] / body.gravity, -0.3, 0.3) * 0.5 * body.hip_height
    track: Floats = leg.side * half_width + outwards
    return track


def _straying(style: Style, leg: int, count: int) -> Floats:
    """(count, 4) from -1 to 1. A longer walk begins with the same strays as a shorter one."""
    return style.variation * np.random.default_rng([style.seed, leg]).uniform(-1, 1, (count, 4))


def _uncrossed(body: Body, route: Route, footfalls: list[Footfalls]) -> list[Footfalls]:
    """In a tight turn, each foot is pushed out until it lands on its own side of the planted one, and clear of it."""
    places, gap = [falls.place.copy() for falls in footfalls], 0.9 * narrowest_track(body)
    landings = sorted((down, leg, k) for leg in (0, 1) for k, down in enumerate(footfalls[leg].down.tolist()) if k)
    if not np.ptp(route.heading):
        return footfalls
    planted = [0, 0]
    for _, leg, k in landings:
        planted[leg] = k
        own, other = places[leg][k], places[1 - leg][planted[1 - leg]]
        between = own[:3, 0] + other[:3, 0]
        outwards = body.legs[leg].side * between / max(float(np.linalg.norm(between)), 1e-9)
        # Feet that point different ways need more room for their heels or toes.
        needed = gap + 0.25 * body.legs[leg].foot.length * max(0.0, 1 - float(own[:3, 1] @ other[:3, 1]) - 0.05)
        own[:3, 3] += outwards * max(0.0, needed - float((own[:3, 3] - other[:3, 3]) @ outwards))
    return [replace(falls, place=place) for falls, place in zip(footfalls, places, strict=True)]
