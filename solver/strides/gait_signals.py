"""What the feet are doing, as the few smooth signals that the rest of the body answers.

Taking them from the footfalls, instead of from a clock, makes starts, stops, back steps and moved footprints
need no rules of their own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import linearstep, smooth, smoothstep
from ..body.body import Body
from ..footfalls import Footfalls
from ..planning.cadence import Cadence
from ..planning.leaps import Leap, leaps_of
from ..planning.plan import Plan
from ..planning.trajectory import Trajectory
from ..timeline import Timeline

_USUAL_STEP = 0.84  # leg lengths
_WIDEST_FORWARD_TRACK = 0.45  # usual steps
_QUICK_BLUR, _LOAD_BLUR, _STRADDLE_BLUR, _SLOW_BLUR = 0.06, 0.09, 0.1, 0.2  # strides
_PUSH_BLUR_BEATS = 0.6
_MOST_PUSH = 0.35  # of gravity
_SHORTEST_WHEELBASE = 0.3  # leg lengths
_STEEPEST_BACK = 0.8  # the sine of its slope


@dataclass(frozen=True)
class PairSignals:
    """Of one pair of legs, at each time."""

    lead: Floats  # the right foot ahead of the left: about 1 at an ordinary step
    reach: Floats  # both feet ahead of where they stand, likewise
    load: Floats  # the weight: -1 on the left foot, 1 on the right
    track: Floats  # half the distance between the feet, across the body
    straddle: Floats  # how much further apart than in any forward step the feet are across the body: 0 to about 1
    ground: Floats  # the height under them
    scrambling: Floats  # as in `Footfalls`


@dataclass(frozen=True, eq=False)
class GaitSignals:
    """A plan at the solver's times, which are several to a frame and go a little beyond the walk's ends."""

    body: Body
    timeline: Timeline
    trajectory: Trajectory
    cadence: Cadence
    footfalls: list[Footfalls]
    hind: PairSignals
    front: PairSignals  # on two legs, the same as `hind`
    marks_s: Floats  # as in `Plan`
    leaps: list[Leap]

    @classmethod
    def of(cls, body: Body, plan: Plan, timeline: Timeline) -> "GaitSignals":
        times = timeline.around(plan.footfalls, body.beat_s)
        trajectory, cadence, last_pair = plan.trajectory.at(times), plan.cadence.at(times), len(body.legs) // 2 - 1
        leaps = leaps_of(body, plan.footfalls, cadence)
        hind = _pair_signals(body, 0, trajectory, cadence, plan.footfalls, leaps)
        front = _pair_signals(body, last_pair, trajectory, cadence, plan.footfalls, leaps) if last_pair else hind
        return cls(body, timeline, trajectory, cadence, plan.footfalls, hind, front, plan.marks_s, leaps)

    @property
    def times(self) -> Floats:
        return self.trajectory.times

    @property
    def on_frames(self) -> slice:
        """Where the walk's frames are among the times."""
        return self.timeline.frames_in(self.times)

    @cached_property
    def striding(self) -> Floats:
        """0 where the body waits between two steps, and otherwise 1."""
        stalled = self.cadence.stalled
        return np.ones(len(self.times)) if stalled is None else 1 - self.cadence.smoothed(stalled, _SLOW_BLUR)

    @cached_property
    def push(self) -> Floats:
        """(times, 2): the body's acceleration to its right and forwards, as a share of gravity."""
        blur_samples = _PUSH_BLUR_BEATS * self.body.beat_s / self.trajectory.step_s
        push = smooth(self.trajectory.acceleration[:, :2], blur_samples) / self.body.gravity
        return np.clip(push, -_MOST_PUSH, _MOST_PUSH)

    @cached_property
    def slope(self) -> Floats:
        """Radians: the ground from the hind feet up to the forefeet."""
        legs = self.body.legs
        wheelbase = max(legs[-1].home[1] - legs[0].home[1], _SHORTEST_WHEELBASE * self.body.leg_length)
        sine = np.clip((self.front.ground - self.hind.ground) / wheelbase, -_STEEPEST_BACK, _STEEPEST_BACK)
        slope: Floats = np.arcsin(sine)
        return slope


def _pair_signals(
    body: Body, pair: int, trajectory: Trajectory, cadence: Cadence, footfalls: list[Footfalls], leaps: list[Leap]
) -> PairSignals:
    legs, falls, times = body.legs[2 * pair : 2 * pair + 2], footfalls[2 * pair : 2 * pair + 2], trajectory.times
    to_body = rotations.yawed(-trajectory.heading)
    paths = [foot.rough_path(times) for foot in falls]
    left, right = (rotations.rotate(to_body, path - trajectory.position) for path in paths)
    step, apart = _USUAL_STEP * body.leg_length, np.abs(right[:, 0] - left[:, 0])
    # The ground under a body changes only while it flies, however long before that one of its feet has left.
    ground, leapt = (paths[0][:, 2] + paths[1][:, 2]) / 2, np.zeros(len(times))
    for leap in leaps:
        swings = (linearstep(times, leap.lifts_s[leg], leap.lands_s[leg]) for leg in (2 * pair, 2 * pair + 1))
        ground, leapt = ground - leap.rise * sum(map(smoothstep, swings)) / 2, leapt + leap.rise * leap.through(times)
    return PairSignals(
        lead=cadence.smoothed(right[:, 1] - left[:, 1], _QUICK_BLUR) / step,
        reach=cadence.smoothed(right[:, 1] + left[:, 1] - legs[0].home[1] - legs[1].home[1], _QUICK_BLUR) / step,
        load=cadence.smoothed(falls[1].support(times) - falls[0].support(times), _LOAD_BLUR),
        track=cadence.smoothed(apart / 2, _SLOW_BLUR),
        straddle=cadence.smoothed(np.maximum(apart / step - _WIDEST_FORWARD_TRACK, 0), _STRADDLE_BLUR),
        ground=cadence.smoothed(ground, _SLOW_BLUR) + leapt,
        scrambling=cadence.smoothed(np.mean([_scrambling(foot, times) for foot in falls], axis=0), _SLOW_BLUR),
    )


def _scrambling(falls: Footfalls, times: Floats) -> Floats:
    """A foot in the air already counts the slope that it will land on."""
    latest, following, swing = falls.locate(times)
    scrambling: Floats = falls.scrambling[np.where(swing > 0, following, latest)]
    return scrambling
