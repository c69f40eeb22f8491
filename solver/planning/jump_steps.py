"""The rhythm of the steps round a jump."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import lerp, smoothstep
from ..body.body import Body
from ..style import Style
from .cadence import Cadence
from .choose_cadence import cadence_along
from .gait_settings import GaitSettings
from .jump import Jump
from .jump_site import bounding_gait
from .step_timing import StepTimes
from .stretch import MOST_PUSH
from .trajectory import Trajectory

# In strides of the bounding gait, on two legs and on four: for which it is held beside a flight, and faded in.
_HELD, _FADED = (0.55, 0.8), (0.7, 1.6)
_BOUND = 0.0, 0.1, 0.5, 0.6  # A body on four legs leaves from its hind feet, and lands on its forefeet.
_FASTEST_WALK = 0.4  # a Froude number
_STANDING_FADE_BEATS = 2
_SAG, _REACHES = (
    0.13,
    ((-0.52, 0.66), (-0.42, 0.54)),
)  # as for `Body.sweep`; of that, at a stance's ends, on two and on four


def as_stepped(trajectory: Trajectory, jumps: list[Jump]) -> Trajectory:
    """Less what no step has to carry: the jumps' rises, and all of their way from or to a stand."""
    times, moves = trajectory.times, np.diff(trajectory.position, axis=0)
    for jump in jumps:
        moves[(times[1:] > jump.take_off_s) & (times[:-1] < jump.landing_s), 2] = 0
        from_s = jump.push_from_s if jump.push_s else jump.landing_s if jump.absorb_s else np.inf
        moves[(times[1:] > from_s) & (times[:-1] < jump.end_s)] = 0
    return replace(trajectory, position=np.cumsum([trajectory.position[0], *moves], axis=0)) if jumps else trajectory


def round_jumps(body: Body, cadence: Cadence, stepped: Trajectory, jumps: list[Jump], stride_s: float) -> Cadence:
    """Whatever its gait, a body bounds into a jump on the move and out of it. Before one from standing,
    it keeps its steps brisk."""
    times, gait, on_four = cadence.times, bounding_gait(body), len(body.legs) > 2
    for jump in (each for each in jumps if each.push_s or each.absorb_s):
        fade_s = _STANDING_FADE_BEATS * body.beat_s
        near = _window(times, jump.start_s, jump.end_s, fade_s, fade_s)
        cadence = replace(cadence, frequency=np.maximum(cadence.frequency, near / stride_s))
    on_the_move = [each for each in jumps if not each.push_s]
    if not gait or not on_the_move:
        return cadence
    bounding = cadence_along(body, GaitSettings(gait.name, phases=_BOUND * on_four), Style(), stepped)
    weight, whole_strides = np.zeros(len(times)), np.zeros_like(cadence.phases)
    for jump in on_the_move:
        row = min(int(np.searchsorted(times, jump.take_off_s)), len(times) - 1)
        held_s, fade_s = (each[on_four] / bounding.frequency[row] for each in (_HELD, _FADED))
        fade_s = max(fade_s, (jump.speed - body.speed_at(_FASTEST_WALK)) / (MOST_PUSH * body.gravity))
        after = (0.0, body.beat_s) if jump.absorb_s else (held_s, fade_s)
        near = _window(times, jump.take_off_s - held_s, jump.landing_s + after[0], fade_s, after[1])
        whole_strides[(near > 0) & (weight == 0)] = np.rint(cadence.phases[row] - bounding.phases[row])
        np.maximum(weight, near, out=weight)
    return Cadence(
        times,
        lerp(cadence.frequency, bounding.frequency, weight),
        lerp(cadence.stance, np.minimum(bounding.stance, gait.stance), weight[:, None]),
        lerp(cadence.phases, bounding.phases + whole_strides, weight[:, None]),
        lerp(cadence.run_weight, 1, weight),
    )


def within_reach(body: Body, trajectory: Trajectory, cadence: Cadence, steps: StepTimes) -> StepTimes:
    """A run-up changes gait within a stride or two, which can leave a foot down for longer than its leg can follow."""
    times, progress, reach = trajectory.times, trajectory.progress(body), body.sweep(_SAG)
    is_bounding = np.maximum(cadence.run_weight_at(steps.down), cadence.run_weight_at(steps.up)) > 0
    earliest, latest = (
        np.interp(steps.progress + share * reach, progress, times) for share in _REACHES[len(body.legs) > 2]
    )
    is_bounding[[0, -1]] = False
    down, up = np.maximum(steps.down, earliest), np.minimum(steps.up, latest)
    return steps._replace(down=np.where(is_bounding, down, steps.down), up=np.where(is_bounding, up, steps.up))


def _window(times: Floats, from_s: float, to_s: float, in_s: float, out_s: float) -> Floats:
    return smoothstep(times, from_s - in_s, from_s) * smoothstep(times, to_s + out_s, to_s)
