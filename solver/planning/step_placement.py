"""Where each step lands, seen from above."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.signals import lerp, linearstep
from ..body.body import Body
from ..footfalls import Footfalls
from ..likeness import FittedStride, Mix
from ..style import Style, StyleTrack
from ..timeline import Timeline
from .cadence import Cadence
from .step_timing import StepTimes
from .trajectory import Trajectory

# How far a step strays at a variation of 1.
_STRAY_ASIDE, _STRAY_AHEAD = 0.02, 0.035  # leg lengths
_STRAY_TOE_OUT = np.radians(4)
_STRAY_LANDING = 0.05  # of the swing's time

_STRIDING_SPEEDS = 0.05, 0.4  # of the speed at Froude number 1: from standing to an ordinary walk
# Leg lengths by which each foot moves in or out.
_WALK_NARROWING, _RUN_NARROWING = 0.042, 0.06
_WIDENING, _SPRAWLED_WIDENING = 0.06, 0.02  # for each unit of Step Width
_MOST_LEAN, _LEAN_ARM = 0.3, 0.5  # in a turn: the tangent of the body's lean, and its height in hip heights

_CLEAR_IN_A_TURN = 0.9  # of the narrowest track
_ROOM_WHEN_SPLAYED = 0.25  # foot lengths more, for feet at right angles
_NEARLY_PARALLEL = 0.05  # 1 less the cosine of the angle between the feet


def place_steps(
    body: Body,
    style: StyleTrack,
    timeline: Timeline,
    trajectory: Trajectory,
    cadence: Cadence,
    mix: Mix,
    steps: list[StepTimes],
) -> list[Footfalls]:
    """Gives each leg's steps their places. These are level and at the trajectory's height, whatever the ground."""
    times, progress = trajectory.times, trajectory.progress(body)
    style_throughout = style.at(timeline.frame_at(times))
    footfalls = []
    for number, (leg, step) in enumerate(zip(body.legs, steps, strict=True)):
        when = np.interp(step.progress, progress, times)  # the body passes over each step
        passing, style_then = trajectory.at(when), style.at(timeline.frame_at(when))
        straying = style_then.variation * np.interp(when, times, _striding(body, trajectory))
        stray_aside, stray_ahead, stray_toe_out, stray_landing = straying * _strays(style_then.seed, number, len(when))

        aside = np.interp(when, times, _track(body, number, style_throughout, trajectory, cadence, mix))
        stray = body.leg_length * vector(_STRAY_ASIDE * stray_aside, _STRAY_AHEAD * stray_ahead, 0)
        along_the_back = linearstep(leg.links[0].joint[1], 0, max(body.span, 1e-9))
        bend = np.interp(when, times, trajectory.bend(body)) * along_the_back
        offset = rotations.rotate(rotations.yawed(passing.heading + bend / 2), vector(aside, leg.home[1], 0) + stray)

        toe_out = np.interp(when, times, _toe_out(body, number, style_throughout, trajectory, mix))
        toe_out += _STRAY_TOE_OUT * stray_toe_out
        facing = rotations.yawed(passing.heading + bend - leg.side * toe_out)
        swing_s = np.r_[0, step.down[1:] - step.up[:-1]]
        down = step.down + _STRAY_LANDING * swing_s * stray_landing
        footfalls.append(Footfalls(down, step.up, rotations.transform(facing, passing.position + offset)))
    turns = len(body.legs) == 2 and np.ptp(trajectory.heading) > 0
    return _uncrossed(body, footfalls) if turns else footfalls


def _striding(body: Body, trajectory: Trajectory) -> Floats:
    """0 standing, 1 at an ordinary walk or faster."""
    return linearstep(trajectory.speed / body.speed_at(1), *_STRIDING_SPEEDS)


def _toe_out(body: Body, number: int, style: Style, trajectory: Trajectory, mix: Mix) -> Floats:
    """At each time. The slider counts from its default."""
    own = np.full(len(trajectory.times), Style.toe_out if body.plantigrade else 0)
    return mix(own, lambda clip: clip.legs[number].toe_out) + (style.toe_out - Style.toe_out)


def _track(body: Body, number: int, style: Style, trajectory: Trajectory, cadence: Cadence, mix: Mix) -> Floats:
    """How far to the right of the trajectory this foot would land, at each time."""
    leg, striding = body.legs[number], _striding(body, trajectory)
    half_width: Floats = np.full(len(trajectory.times), abs(leg.home[0]))
    if body.plantigrade:  # Feet stand under the hips, and draw in towards one line with speed.
        narrowing = lerp(_WALK_NARROWING * striding, _RUN_NARROWING, cadence.run_weight)
        half_width -= body.leg_length * narrowing * (1 - leg.foot.boot)

    def learned(clip: FittedStride) -> Floats:
        """A wide track stays wide as the body stands, but nobody stands on a tightrope."""
        walking, under_way = leg.side * clip.legs[number].aside, linearstep(trajectory.speed, 0, clip.speed / 2)
        return lerp(max(walking, abs(leg.home[0])), walking, under_way)

    half_width = mix(half_width, learned)
    half_width += (style.step_width - 1) * (_SPRAWLED_WIDENING if body.sprawls else _WIDENING) * body.leg_length
    if body.sprawls:
        sprawled: Floats = leg.side * half_width
        return sprawled
    half_width = np.maximum(half_width, body.narrowest_track / 2)
    # In side steps the trailing foot comes up to the other and no further.
    half_width += np.abs(trajectory.velocity[:, 0]) / cadence.frequency / 4
    # In a turn the feet land outside the trajectory, so that the body leans in.
    lean = np.clip(trajectory.acceleration[:, 0] / body.gravity, -_MOST_LEAN, _MOST_LEAN)
    track: Floats = leg.side * half_width - lean * _LEAN_ARM * body.hip_height
    return track


def _strays(seed: int, leg: int, count: int) -> Floats:
    """(4, count) from -1 to 1. A longer walk begins with the same strays as a shorter one."""
    return np.random.default_rng([seed, leg]).uniform(-1, 1, (count, 4)).T


def _uncrossed(body: Body, footfalls: list[Footfalls]) -> list[Footfalls]:
    """In a tight turn, each foot is pushed out until it lands on its own side of the planted one, and clear of it."""
    places = [falls.place.copy() for falls in footfalls]
    landings = sorted((down, leg, k) for leg in (0, 1) for k, down in enumerate(footfalls[leg].down.tolist()) if k)
    planted = [0, 0]
    for _, leg, contact in landings:
        planted[leg] = contact
        own, other = places[leg][contact], places[1 - leg][planted[1 - leg]]
        mean_right = own[:3, 0] + other[:3, 0]
        outwards = body.legs[leg].side * mean_right / max(float(np.linalg.norm(mean_right)), 1e-9)
        # Feet that point different ways need more room for their heels or toes.
        splay = max(0.0, 1 - float(own[:3, 1] @ other[:3, 1]) - _NEARLY_PARALLEL)
        needed = _CLEAR_IN_A_TURN * body.narrowest_track + _ROOM_WHEN_SPLAYED * body.legs[leg].foot.length * splay
        apart = float((own[:3, 3] - other[:3, 3]) @ outwards)
        own[:3, 3] += outwards * max(0.0, needed - apart)
    return [replace(falls, place=place) for falls, place in zip(footfalls, places, strict=True)]
