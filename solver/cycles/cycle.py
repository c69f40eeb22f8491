"""One stride that repeats: the middle of a steady walk whose strides last a whole number of frames.

A cycle starts at the origin of a level floor, facing +Y, just after the left (hind) foot has landed. A landing is a
corner in the leg's curves, and on the seam itself it would be a hitch. A backward cycle is a forward one, reversed.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import LevelGround
from ..body.body import Body
from ..footfalls import Footfalls, OutOfReach
from ..gait_curves.curves import GaitCurves
from ..gait_curves.learned import gait_of
from ..gaits import Gait
from ..planning.choose_cadence import stride_duration
from ..planning.gait_settings import GaitSettings
from ..planning.natural_pace import natural_speed, require_speed
from ..planning.path import Waypoint
from ..planning.plan import Plan
from ..planning.plan_walk import FEWEST_FRAMES_A_STRIDE, plan_walk
from ..planning.request import TrajectoryRequest
from ..posing.solve import SolvedMotion, solve_motion
from ..style import StyleTrack
from ..timeline import Timeline
from .crossover import Twist, TwistedGait, can_cross, twisted_footfalls

_AROUND = ("FORWARD", "FORWARD_LEFT", "LEFT", "BACKWARD_LEFT", "BACKWARD", "BACKWARD_RIGHT", "RIGHT", "FORWARD_RIGHT")
DIRECTIONS = {name: eighths * np.pi / 4 for eighths, name in enumerate(_AROUND)}  # radians to the left of the facing
START = Waypoint(np.zeros(3), 0.0)
SAMPLES_PER_FRAME = 3  # enough to fix both handles of the curve between two keys
SPARE_STRIDES = 2  # solved on each side of the one that is kept, so that no smoothing feels an end

_EVEN_FROM_FRAMES = 11
_LANDED_FOR = 0.04  # strides, at the start
_HURRY = 2.2  # times its walking speed, for a body that cannot run
_SLOW = 0.3  # of its walking speed, at which its steps are half as long
_SHORTER, _MOST_SHORTENINGS = 0.88, 8  # of a stride that is out of reach
_SIDE_STEPS_DO = 0.85  # where they would last this share of a stride forwards; quicker than that, the feet cross
_PASSING_AT = 0.25  # of a cycle that is for blending: when the body passes over the left (hind) foot
_TIE = 0.501  # of a frame, so that rounding takes a half the same way in every stride
_SEAM_S = 1e-7  # A landing that is this near the end of the cycle is at its start.


@dataclass(frozen=True)
class StrideOrder:
    """All that is settled of a cycle before it is solved. Its style must be `steady`."""

    settings: GaitSettings  # with the one gait that it holds
    speed: float
    direction: str
    frames: int
    frames_per_second: float
    keeps_speed: bool  # whether it is the time that gives way for a shorter stride, or else the speed
    crosses: bool = False  # whether it is a crossover, or else any steps aside close up
    stance_share: float = 1.0  # of the time that the gait would have each foot down
    is_for_blending: bool = False  # whether it is in phase with every other gait, or else starts on a landing
    lateness: float = 0.0  # strides by which one that is for blending is behind that phase
    veer: float = 0.0  # radians to the left of `direction`, in one that is put between two directions

    @property
    def angle(self) -> float:
        """Radians to the left of the facing, at which the body goes."""
        return DIRECTIONS[self.direction] + self.veer

    def gait(self, body: Body) -> Gait:
        return self.settings.repertoire(body).named(self.settings.gait)

    def mirrored(self) -> "StrideOrder":
        """Of one to the left."""
        return replace(self, direction=self.direction.replace("LEFT", "RIGHT"), veer=-self.veer)

    def shortened(self, share: float) -> "StrideOrder":
        if self.keeps_speed:
            return replace(self, frames=min(whole_frames(share * self.frames), self.frames - 1))
        return replace(self, speed=typable(share * self.speed))


class Footstep(NamedTuple):
    leg: int
    down: float  # seconds
    up: float


@dataclass(frozen=True)
class Cycle:
    order: StrideOrder
    # `SAMPLES_PER_FRAME` times a frame, with its travel. The last pose is the first again, one stride on.
    motion: SolvedMotion
    # (legs, 2): the seconds at which each foot lands and lifts. One that is down at the seam lifts before it lands.
    footfall_times: Floats
    # For a transition to meet, where it stands or goes forwards:
    footfalls: list[Footfalls]  # as planned, for some strides on either side
    first_rolls: Floats  # (legs,)

    @property
    def last_frame(self) -> int:
        return len(self.motion.travel) // SAMPLES_PER_FRAME

    @property
    def duration_s(self) -> float:
        return self.last_frame / self.order.frames_per_second

    @property
    def speed(self) -> float:
        return self.order.speed

    @property
    def contacts(self) -> list[Footstep]:
        return [Footstep(leg, down, up) for leg, (down, up) in enumerate(self.footfall_times.tolist())]


def moved(motion: SolvedMotion, move: Floats) -> SolvedMotion:
    deltas: dict[str, Floats] = {bone: move @ delta for bone, delta in motion.deltas.items()}
    return replace(motion, travel=move @ motion.travel, deltas=deltas)


def in_place(motion: SolvedMotion) -> SolvedMotion:
    return moved(motion, rotations.undo_rigid(motion.travel))


def steady(style: StyleTrack) -> StyleTrack:
    """A style in which every stride is the same."""
    return StyleTrack(replace(style.usual, variation=0.0))


def order_stride(
    body: Body,
    settings: GaitSettings,
    speed: float,
    direction: str,
    frames_per_second: float,
    speed_is_forwards: bool = False,
) -> StrideOrder:
    """At this speed, or with 0 at the natural one. The stride gives way to fit the frames, and the speed does not.

    With `speed_is_forwards`, other directions get the speed that goes with that one, as they do with the natural one.
    """
    angle, is_literal = DIRECTIONS[direction], bool(speed) and not speed_is_forwards
    ahead = speed or typable(natural_speed(body, settings))
    require_speed(body, settings, ahead)
    settings = replace(settings, gait=_gait_at(body, settings, ahead))
    ahead_s, own_s = (stride_duration(body, settings, ahead, each) for each in (0.0, angle))
    is_back, is_slow = direction.startswith("BACKWARD"), is_literal and own_s > _SIDE_STEPS_DO * ahead_s
    crosses = can_cross(body) and direction not in ("FORWARD", "BACKWARD") and not is_slow
    if crosses:  # Its steps are as long as those forwards, or shorter as it goes more nearly backwards.
        own_s = ahead_s + (stride_duration(body, settings, ahead, np.pi) - ahead_s) * is_back * -np.cos(angle)
    frames = whole_frames((own_s if is_literal else ahead_s) * frames_per_second)
    keeps_speed = is_literal or (bool(speed) and not angle) or (crosses and not is_back)
    if not is_literal:  # Back and side steps are shorter, and give up speed to stay in phase.
        by_step = not (speed or angle) and 2 * settings.step_length * frames_per_second / frames
        speed = by_step or (ahead if own_s == ahead_s else typable(ahead * own_s / ahead_s))
    return StrideOrder(settings, speed, direction, frames, frames_per_second, keeps_speed, crosses)


def solve_cycle(body: Body, order: StrideOrder) -> Cycle:
    """A stride that is out of reach is shortened."""
    for _ in range(_MOST_SHORTENINGS):
        with suppress(OutOfReach):
            return _stride(body, order)
        order = order.shortened(_SHORTER)
    return _stride(body, order)


def running(body: Body, walk: GaitSettings) -> tuple[GaitSettings, float]:
    """How this body runs, and how fast. One that has no bouncing gait hurries its walk."""
    known = (*(stride.gait for stride in walk.likeness.stepping), *walk.repertoire(body).gaits)
    run = next((gait for gait in known if gait.bounces), None)
    settings = replace(walk, gait=run.name) if run else walk
    return settings, typable(natural_speed(body, settings) * (1 if run else _HURRY))


def slow_speed(body: Body, walk: GaitSettings, walk_speed: float) -> float:
    """One whose steps are short enough to be blended with standing. A `walk_speed` of 0 is the natural one."""
    return typable(_SLOW * min(natural_speed(body, walk), walk_speed or np.inf))


def timeline_for(body: Body, frames: int, frames_per_second: float) -> Timeline:
    """A stride of so many frames, with its spare ones."""
    last = (2 * SPARE_STRIDES + 1) * frames * SAMPLES_PER_FRAME
    return Timeline.fitting(0, last, frames_per_second * SAMPLES_PER_FRAME, body.beat_s)


def kept_stride(
    body: Body, gait: GaitCurves, plan: Plan, timeline: Timeline, advance: Floats
) -> tuple[SolvedMotion, Floats]:
    """Solves the plan, and keeps the stride after the spare ones. It goes from the origin to `advance`.

    Also returns each foot's roll at its start.
    """
    motion = solve_motion(body, gait, plan, LevelGround(), timeline)
    samples = timeline.last_frame // (2 * SPARE_STRIDES + 1)
    first = SPARE_STRIDES * samples
    closed = first + np.arange(samples + 1) % samples
    travel = rotations.translation(np.linspace(0, 1, samples + 1)[:, None] * advance)
    to_origin = np.tile(rotations.undo_rigid(motion.travel[first]), (samples + 1, 1, 1))
    to_origin[-1] = travel[-1] @ to_origin[-1]
    deltas = {bone: to_origin @ delta[closed] for bone, delta in motion.deltas.items()}
    bends = {bone: bend if len(bend) == 1 else bend[closed] for bone, bend in motion.bends.items()}
    rolls = np.array([track.at(np.array([first / timeline.frames_per_second]))[1][0] for track in motion.feet])
    return SolvedMotion(travel, deltas, bends, feet=[]), rolls


def whole_frames(frames: float) -> int:
    """An even number where that costs little, so that the two sides get the same keys."""
    return 2 * round(frames / 2) if frames > _EVEN_FROM_FRAMES else max(1, round(frames))


def _gait_at(body: Body, settings: GaitSettings, speed: float) -> str:
    ladder = settings.repertoire(body).ladder(settings.gait)
    return [gait.name for takeover, gait in ladder if body.speed_at(takeover) <= speed][-1]


def typable(speed: float) -> float:
    """Near enough to be within any gait's limits, and short enough to type into an engine."""
    return float(f"{speed:.4g}")


def _stride(body: Body, order: StrideOrder) -> Cycle:
    frames, frames_per_second = order.frames, order.frames_per_second
    if frames < FEWEST_FRAMES_A_STRIDE:
        raise Refusal(
            f"A stride would last {frames} frames, too few to show it. Raise the scene's frame rate, lower the speed, "
            "or give a very small character its real height in the Rig panel"
        )
    stride_s, timeline = frames / frames_per_second, timeline_for(body, frames, frames_per_second)
    settings = replace(order.settings, step_length=0.0, stride_s=stride_s)
    # People and animals step backwards very nearly as a film of them stepping forwards would, played in reverse.
    is_reversed = order.direction.startswith("BACKWARD")
    way = float(rotations.wrapped(np.array(order.angle + np.pi * is_reversed)))
    request, gait = TrajectoryRequest(START, order.speed, direction=way * (not order.crosses)), gait_of(settings)
    plan = plan_walk(body, settings, request, LevelGround(), timeline)
    forward = Waypoint(START.position, request.direction).forward
    plan = _in_phase(body, plan, order, forward, is_reversed)
    if order.crosses:
        twist = Twist.facing(body, -way, is_reversed)
        plan, gait = replace(plan, footfalls=twisted_footfalls(body, plan.footfalls, twist)), TwistedGait(gait, twist)
    footfall_times = np.array([_footfall_times(falls, stride_s, is_reversed) for falls in plan.footfalls])
    motion, rolls = kept_stride(body, gait, plan, timeline, order.speed * stride_s * forward)
    kept = plan.from_time(SPARE_STRIDES * stride_s)
    to_origin = rotations.translation(-kept.trajectory.at(np.zeros(1)).position[0])
    footfalls = [replace(falls, place=to_origin @ falls.place) for falls in kept.footfalls]
    cycle = Cycle(order, motion, footfall_times, footfalls, rolls)
    if order.crosses:
        turn = rotations.transform(rotations.yawed(way), np.zeros(3))
        turned = moved(cycle.motion, turn)
        cycle = replace(cycle, motion=replace(turned, travel=turned.travel @ turn.T))  # The root faces front.
    return _reversed(cycle) if is_reversed else cycle


def _in_phase(body: Body, plan: Plan, order: StrideOrder, forward: Floats, is_reversed: bool) -> Plan:
    """The plan from the moment that the cycle starts, with each foot landing and lifting on a whole frame."""
    frame_s, way, footfalls, leads = 1 / order.frames_per_second, -1 if is_reversed else 1, [], []
    for leg, falls in zip(body.legs, plan.footfalls, strict=True):
        passing = np.clip((falls.position - leg.home) @ forward / order.speed, falls.down, falls.up)
        down, up = (passing + order.stance_share * (end - passing) for end in (falls.down, falls.up))
        footfalls.append(replace(falls, down=down, up=up))
        leads.append(np.median(passing - (falls.down + falls.up) / 2))
    left = footfalls[0]
    if order.is_for_blending:  # By both hind feet, or a side step to the right would not mirror one to the left.
        passing_s = (_PASSING_AT + order.lateness) * order.frames * frame_s
        starts = (plan.footfalls[0].down + plan.footfalls[0].up) / 2 + np.mean(leads[:2]) - way * passing_s
    else:
        starts = (left.up if is_reversed else left.down) + way * max(1, round(_LANDED_FOR * order.frames)) * frame_s
    plan = replace(plan, footfalls=footfalls).from_time(float(starts[np.abs(starts).argmin()]))
    if order.frames < _EVEN_FROM_FRAMES:
        return plan
    return replace(plan, footfalls=[on_whole_frames(falls, frame_s) for falls in plan.footfalls])


def on_whole_frames(falls: Footfalls, frame_s: float) -> Footfalls:
    """An engine draws straight lines between keys, which would cut the corner of a landing that fell between two."""
    down = np.floor(falls.down / frame_s + _TIE) * frame_s
    up = np.maximum(np.floor(falls.up / frame_s + _TIE) * frame_s, down + frame_s)
    return replace(falls, down=down, up=np.minimum(up, np.r_[down[1:] - frame_s, np.inf]))


def _footfall_times(falls: Footfalls, stride_s: float, is_reversed: bool) -> Floats:
    kept = int(np.searchsorted(falls.down, SPARE_STRIDES * stride_s))
    times = np.array([falls.down[kept], falls.up[kept]])
    within: Floats = ((-times[::-1] if is_reversed else times) + _SEAM_S) % stride_s - _SEAM_S
    return np.abs(within.round(6))


def _reversed(cycle: Cycle) -> Cycle:
    motion = cycle.motion
    deltas, bends = ({bone: each[::-1] for bone, each in part.items()} for part in (motion.deltas, motion.bends))
    backwards = SolvedMotion(motion.travel[::-1], deltas, bends, feet=[])
    return replace(cycle, motion=moved(backwards, rotations.undo_rigid(motion.travel[-1])))
