"""One stride that repeats: the middle of a steady walk whose strides last a whole number of frames.

A cycle starts at the origin of a level floor, facing +Y, just after the left (hind) foot has landed. A landing is a
corner in the leg's curves, and on the seam itself it would be a hitch. A backward cycle is a forward one, reversed.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import LevelGround
from ..body.body import Body
from ..footfalls import Footfalls, OutOfReach
from ..gait_curves.curves import GaitCurves
from ..planning.cadence import GaitSettings, natural_speed, require_speed, stride_duration
from ..planning.path import Waypoint
from ..planning.plan import Plan
from ..planning.plan_walk import FEWEST_FRAMES_A_STRIDE, plan_walk
from ..planning.request import TrajectoryRequest
from ..posing.solve import SolvedMotion, solve_motion
from ..style import StyleTrack
from ..timeline import Timeline

_AROUND = ("FORWARD", "FORWARD_LEFT", "LEFT", "BACKWARD_LEFT", "BACKWARD", "BACKWARD_RIGHT", "RIGHT", "FORWARD_RIGHT")
DIRECTIONS = {name: eighths * np.pi / 4 for eighths, name in enumerate(_AROUND)}  # radians to the left of the facing
START = Waypoint(np.zeros(3), 0.0)
SAMPLES_PER_FRAME = 3  # enough to fix both handles of the curve between two keys
SPARE_STRIDES = 2  # solved on each side of the one that is kept, so that no smoothing feels an end

_EVEN_FROM_FRAMES = 11
_LANDED_FOR = 0.04  # strides, at the start
_HURRY = 2.2  # times its walking speed, for a body that cannot run
_SHORTER, _MOST_SHORTENINGS = 0.88, 8  # of a stride that is out of reach
_SEAM_S = 1e-7  # A landing that is this near the end of the cycle is at its start.


@dataclass(frozen=True)
class Cycle:
    gait: str
    speed: float
    direction: str
    # `SAMPLES_PER_FRAME` times a frame, with its travel. The last pose is the first again, one stride on.
    motion: SolvedMotion
    # (legs, 2): the seconds at which each foot lands and lifts. One that is down at the seam lifts before it lands.
    footfall_times: Floats

    @property
    def last_frame(self) -> int:
        return len(self.motion.travel) // SAMPLES_PER_FRAME

    def in_place(self) -> "Cycle":
        return self.moved(rotations.undo_rigid(self.motion.travel))

    def moved(self, move: Floats) -> "Cycle":
        deltas: dict[str, Floats] = {bone: move @ delta for bone, delta in self.motion.deltas.items()}
        return replace(self, motion=replace(self.motion, travel=move @ self.motion.travel, deltas=deltas))


def steady(style: StyleTrack) -> StyleTrack:
    """A style in which every stride is the same."""
    return StyleTrack(replace(style.usual, variation=0.0))


def solve_cycle(
    body: Body,
    settings: GaitSettings,
    gait: GaitCurves,
    speed: float,
    direction: str,
    frames_per_second: float,
    speed_is_forwards: bool = False,
) -> Cycle:
    """At this speed, or with 0 at the natural one. The stride gives way to fit the frames, and the speed does not.

    With `speed_is_forwards`, other directions get the speed that goes with that one, as they do with the natural one.
    The style in `settings` and in `gait` must be `steady`.
    """
    angle, is_literal = DIRECTIONS[direction], bool(speed) and not speed_is_forwards
    ahead = speed or _typable(natural_speed(body, settings))
    require_speed(body, settings, ahead)
    settings = replace(settings, gait=_gait_at(body, settings, ahead))
    frames = _whole_frames(stride_duration(body, settings, ahead, angle * is_literal) * frames_per_second)
    is_speed_free = not is_literal and bool(angle or not speed)
    if is_speed_free and angle:  # Back and side steps are shorter, and give up speed to stay in phase.
        shortening = stride_duration(body, settings, ahead, angle) / stride_duration(body, settings, ahead)
        speed = _typable(ahead * shortening)
    elif is_speed_free:
        speed = 2 * settings.step_length * frames_per_second / frames or ahead
    for _ in range(_MOST_SHORTENINGS):
        with suppress(OutOfReach):
            return _stride(body, settings, gait, speed, direction, frames, frames_per_second)
        speed, frames = (_typable(_SHORTER * speed), frames) if is_speed_free else (speed, int(_SHORTER * frames))
    return _stride(body, settings, gait, speed, direction, frames, frames_per_second)


def running(body: Body, walk: GaitSettings) -> tuple[GaitSettings, float]:
    """How this body runs, and how fast. One that has no bouncing gait hurries its walk."""
    known = (*(stride.gait for stride in walk.likeness.stepping), *walk.repertoire(body).gaits)
    run = next((gait for gait in known if gait.bounces), None)
    settings = replace(walk, gait=run.name) if run else walk
    return settings, _typable(natural_speed(body, settings) * (1 if run else _HURRY))


def timeline_for(body: Body, frames: int, frames_per_second: float) -> Timeline:
    """A stride of so many frames, with its spare ones."""
    last = (2 * SPARE_STRIDES + 1) * frames * SAMPLES_PER_FRAME
    return Timeline.fitting(0, last, frames_per_second * SAMPLES_PER_FRAME, body.beat_s)


def kept_stride(body: Body, gait: GaitCurves, plan: Plan, timeline: Timeline, advance: Floats) -> SolvedMotion:
    """Solves the plan, and keeps the stride after the spare ones. It goes from the origin to `advance`."""
    motion = solve_motion(body, gait, plan, LevelGround(), timeline)
    samples = timeline.last_frame // (2 * SPARE_STRIDES + 1)
    first = SPARE_STRIDES * samples
    closed = first + np.arange(samples + 1) % samples
    travel = rotations.translation(np.linspace(0, 1, samples + 1)[:, None] * advance)
    to_origin = np.tile(rotations.undo_rigid(motion.travel[first]), (samples + 1, 1, 1))
    to_origin[-1] = travel[-1] @ to_origin[-1]
    deltas = {bone: to_origin @ delta[closed] for bone, delta in motion.deltas.items()}
    bends = {bone: bend if len(bend) == 1 else bend[closed] for bone, bend in motion.bends.items()}
    return SolvedMotion(travel, deltas, bends, feet=[])


def _whole_frames(frames: float) -> int:
    """An even number where that costs little, so that the two sides get the same keys."""
    return 2 * round(frames / 2) if frames > _EVEN_FROM_FRAMES else max(1, round(frames))


def _gait_at(body: Body, settings: GaitSettings, speed: float) -> str:
    ladder = settings.repertoire(body).ladder(settings.gait)
    return [gait.name for takeover, gait in ladder if body.speed_at(takeover) <= speed][-1]


def _typable(speed: float) -> float:
    """Near enough to be within any gait's limits, and short enough to type into an engine."""
    return float(f"{speed:.4g}")


def _stride(
    body: Body,
    settings: GaitSettings,
    gait: GaitCurves,
    speed: float,
    direction: str,
    frames: int,
    frames_per_second: float,
) -> Cycle:
    if frames < FEWEST_FRAMES_A_STRIDE:
        raise Refusal(
            f"A stride would last {frames} frames, too few to show it. Raise the scene's frame rate, lower the speed, "
            "or give a very small character its real height in the Rig panel"
        )
    stride_s, timeline = frames / frames_per_second, timeline_for(body, frames, frames_per_second)
    settings = replace(settings, step_length=0.0, stride_s=stride_s)
    # People and animals step backwards very nearly as a film of them stepping forwards would, played in reverse.
    is_reversed = direction.startswith("BACKWARD")
    request = TrajectoryRequest(START, speed, direction=DIRECTIONS[direction] + np.pi * is_reversed)
    plan = plan_walk(body, settings, request, LevelGround(), timeline)
    left, landed_s = plan.footfalls[0], max(1, round(_LANDED_FOR * frames)) / frames_per_second
    starts = left.up - landed_s if is_reversed else left.down + landed_s
    plan = plan.from_time(float(starts[np.abs(starts).argmin()]))
    advance = speed * stride_s * Waypoint(START.position, request.direction).forward
    footfall_times = np.array([_footfall_times(falls, stride_s, is_reversed) for falls in plan.footfalls])
    cycle = Cycle(settings.gait, speed, direction, kept_stride(body, gait, plan, timeline, advance), footfall_times)
    return _reversed(cycle) if is_reversed else cycle


def _footfall_times(falls: Footfalls, stride_s: float, is_reversed: bool) -> Floats:
    kept = int(np.searchsorted(falls.down, SPARE_STRIDES * stride_s))
    times = np.array([falls.down[kept], falls.up[kept]])
    within: Floats = ((-times[::-1] if is_reversed else times) + _SEAM_S) % stride_s - _SEAM_S
    return np.abs(within.round(6))


def _reversed(cycle: Cycle) -> Cycle:
    motion = cycle.motion
    deltas, bends = ({bone: each[::-1] for bone, each in part.items()} for part in (motion.deltas, motion.bends))
    backwards = replace(cycle, motion=SolvedMotion(motion.travel[::-1], deltas, bends, feet=[]))
    return backwards.moved(rotations.undo_rigid(motion.travel[-1]))
