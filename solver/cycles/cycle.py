"""One stride that repeats: the middle of a steady walk whose strides last a whole number of frames.

A cycle starts at the origin of a level floor, facing +Y, just after the left (hind) foot has landed. A landing is a
corner in the leg's curves, and on the seam itself it would be a hitch.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import Level
from .. import gaits
from ..body.body import Body
from ..footfalls import Footfalls, OutOfReach
from ..planning.cadence import Manner, natural_speed, require_speed, stride_duration
from ..planning.path import Place
from ..planning.plan import Plan, plan_walk
from ..planning.plan_trajectory import Journey
from ..posing.solve import Motion, solve_motion
from ..timeline import Timeline

_AROUND = ("FORWARD", "FORWARD_LEFT", "LEFT", "BACKWARD_LEFT", "BACKWARD", "BACKWARD_RIGHT", "RIGHT", "FORWARD_RIGHT")
DIRECTIONS = {name: eighths * np.pi / 4 for eighths, name in enumerate(_AROUND)}  # radians to the left of the facing
START = Place(np.zeros(3), 0.0)
SAMPLES_PER_FRAME = 3  # enough to fix both handles of the curve between two keys
SPARE_STRIDES = 2  # solved on each side of the one that is kept, so that no smoothing feels an end

_FEWEST_FRAMES, _EVEN_FROM_FRAMES = 4, 11
_LANDED_FOR = 0.04  # strides, at the start
_HURRY = 2.2
_SHORTER, _MOST_SHORTENINGS = 0.88, 8


@dataclass(frozen=True)
class Contact:
    """Seconds from the cycle's start. A foot that is still down at the seam lifts before it lands."""

    leg: int
    down: float
    up: float


@dataclass(frozen=True)
class Cycle:
    gait: str
    speed: float
    direction: str
    motion: (
        Motion  # `SAMPLES_PER_FRAME` times a frame, with its travel; the last pose is the first again, one stride on
    )
    contacts: tuple[Contact, ...]

    @property
    def last_frame(self) -> int:
        return len(self.motion.travel) // SAMPLES_PER_FRAME

    def in_place(self) -> "Cycle":
        return self.moved(rotations.undo_rigid(self.motion.travel))

    def moved(self, move: Floats) -> "Cycle":
        moves: dict[str, Floats] = {bone: move @ each for bone, each in self.motion.moves.items()}
        return replace(self, motion=replace(self.motion, travel=move @ self.motion.travel, moves=moves))


def solve_cycle(
    body: Body, manner: Manner, speed: float, direction: str, frames_per_second: float, speed_is_forwards: bool = False
) -> Cycle:
    """At this speed, or with 0 at the natural one. The stride gives way to fit the frames, and the speed does not.

    With `speed_is_forwards`, other directions get the speed that goes with that one, as they do with the natural one.
    """
    angle, is_literal = DIRECTIONS[direction], bool(speed) and not speed_is_forwards
    ahead = speed or _typable(natural_speed(body, manner))
    require_speed(body, manner, ahead)
    manner = replace(manner, gait=_gait_at(body, manner, ahead), style=replace(manner.style, variation=0.0))
    frames = _whole_frames(stride_duration(body, manner, ahead, angle * is_literal) * frames_per_second)
    is_speed_free = not is_literal and bool(angle or not speed)
    if is_speed_free and angle:  # Back and side steps are shorter, and give up speed to stay in phase.
        speed = _typable(ahead * stride_duration(body, manner, ahead, angle) / stride_duration(body, manner, ahead))
    elif is_speed_free:
        speed = 2 * manner.step_length * frames_per_second / frames or ahead
    for _ in range(_MOST_SHORTENINGS):
        with suppress(OutOfReach):
            return _stride(body, manner, speed, direction, frames, frames_per_second)
        speed, frames = (_typable(_SHORTER * speed), frames) if is_speed_free else (speed, int(_SHORTER * frames))
    return _stride(body, manner, speed, direction, frames, frames_per_second)


def running(body: Body, walk: Manner) -> tuple[Manner, float]:
    """How this body runs, and how fast. One that has no gait with a bounce hurries its walk."""
    run = next((gait for gait in gaits.gaits_for(len(body.legs)) if gait.bounces), None)
    manner = replace(walk, gait=run.name) if run else walk
    return manner, _typable(natural_speed(body, manner) * (1 if run else _HURRY))


def timeline_for(body: Body, frames: int, frames_per_second: float) -> Timeline:
    """A stride of so many frames, with its spare ones."""
    last = (2 * SPARE_STRIDES + 1) * frames * SAMPLES_PER_FRAME
    return Timeline.fitting(0, last, frames_per_second * SAMPLES_PER_FRAME, body.beat_s)


def kept_stride(body: Body, manner: Manner, plan: Plan, timeline: Timeline, advance: Floats) -> Motion:
    """Solves the plan, and keeps the stride after the spare ones. It goes from the origin to `advance`."""
    motion = solve_motion(body, manner.style, plan, Level(), timeline)
    samples = timeline.last_frame // (2 * SPARE_STRIDES + 1)
    first = SPARE_STRIDES * samples
    travel = rotations.translation(np.linspace(0, 1, samples + 1)[:, None] * advance)
    to_origin = rotations.undo_rigid(motion.travel[first])
    moves = {bone: to_origin @ move[first : first + samples] for bone, move in motion.moves.items()}
    closed = {bone: np.concatenate([move, travel[-1] @ move[:1]]) for bone, move in moves.items()}
    return replace(motion, travel=travel, moves=closed, feet=[])


def _whole_frames(frames: float) -> int:
    """An even number where that costs little, so that the two sides get the same keys."""
    return 2 * round(frames / 2) if frames > _EVEN_FROM_FRAMES else max(1, round(frames))


def _gait_at(body: Body, manner: Manner, speed: float) -> str:
    ladder = gaits.ladder(manner.gait, len(body.legs))
    return [gait.name for takeover, gait in ladder if body.speed_at(takeover) <= speed][-1]


def _typable(speed: float) -> float:
    """Near enough to be within any gait's limits, and short enough to type into an engine."""
    return float(f"{speed:.4g}")


def _stride(body: Body, manner: Manner, speed: float, direction: str, frames: int, frames_per_second: float) -> Cycle:
    if frames < _FEWEST_FRAMES:
        raise Refusal(
            f"A stride would last {frames} frames, too few to show it. Raise the scene's frame rate, lower the speed, "
            "or give a very small character its real height in the Rig panel"
        )
    stride_s, timeline = frames / frames_per_second, timeline_for(body, frames, frames_per_second)
    manner = replace(manner, step_length=0.0, stride_s=stride_s)
    # People and animals step backwards very nearly as a film of them stepping forwards would, played in reverse.
    is_reversed = direction.startswith("BACKWARD")
    journey = Journey(START, speed, direction=DIRECTIONS[direction] + np.pi * is_reversed)
    plan = plan_walk(body, manner, journey, Level(), timeline)
    left, landed_s = plan.footfalls[0], max(1, round(_LANDED_FOR * frames)) / frames_per_second
    starts = left.up - landed_s if is_reversed else left.down + landed_s
    plan = plan.from_time(float(starts[np.abs(starts).argmin()]))

    advance = speed * stride_s * Place(START.position, journey.direction).forward
    contacts = [_contact(leg, falls, stride_s, is_reversed) for leg, falls in enumerate(plan.footfalls)]
    motion = kept_stride(body, manner, plan, timeline, advance)
    cycle = Cycle(manner.gait, speed, direction, motion, tuple(sorted(contacts, key=lambda contact: contact.down)))
    return _reversed(cycle) if is_reversed else cycle


def _contact(leg: int, falls: Footfalls, stride_s: float, is_reversed: bool) -> Contact:
    kept = int(np.searchsorted(falls.down, SPARE_STRIDES * stride_s))
    times = (-falls.up[kept], -falls.down[kept]) if is_reversed else (falls.down[kept], falls.up[kept])
    down, up = (abs(round((float(time) + 1e-7) % stride_s - 1e-7, 6)) for time in times)
    return Contact(leg, down, up)


def _reversed(cycle: Cycle) -> Cycle:
    travel, moves = cycle.motion.travel[::-1], {bone: move[::-1] for bone, move in cycle.motion.moves.items()}
    backwards = replace(cycle, motion=replace(cycle.motion, travel=travel, moves=moves))
    return backwards.moved(rotations.undo_rigid(travel[0]))
