"""From what the animator asked for to a trajectory: a path, draped over the ground, with a time for each point."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...geometry.ground import Ground
from ...geometry.offset_decay import decayed
from ...geometry.signals import integral, lerp, linearstep, resample, smooth, smooth_above, smoothstep, soft_max
from ..body.body import Body
from ..terrain.ground_profile import GroundProfile, profile_along
from ..timeline import Timeline
from . import path as paths
from .cadence import GaitSettings, natural_speed, natural_speeds, require_speed, stride_duration
from .path import Path, Waypoint
from .trajectory import Trajectory

_MARGIN_BEATS, _MARGIN_STRIDES = 14, 2.2  # planned beyond each end of the walk, whichever is longer

# An object or a key can start and turn in an instant, and a body cannot. In beats:
_LEADER_BLUR, _LEADER_HEADING_BLUR, _KEYED_SPEED_BLUR = 0.45, 0.7, 0.7

# Starts and stops, in strides: at leisure, and when time is short.
_WEIGHT_SHIFT = 0.3, 0.05  # before the body moves
_GATHERING_ON_TWO, _GATHERING_ON_MORE = (1.0, 0.62), (1.3, 0.9)
_BRAKING = 1.3, 0.72
_LAST_STEP_ON_TWO, _LAST_STEP_ON_MORE = (
    (0.95, 0.25),
    (0.95, 0.95),
)  # after the halt, for the last foot to come alongside
_HURRIES = np.linspace(0, 1, 11)
_EASING_INTO_THE_END = 0.45
_SHORTEST_APPROACH = 1.5
_MOST_PUSH = 0.25  # of gravity: the mean acceleration from rest
_MOVING = 0.01  # of the speed at Froude number 1
_SLOWEST_APPROACH = 0.55  # of the speed; with more time than that needs, the body arrives early

# How a body eases off at its natural speed.
_STAIRS_A_BEAT = 0.52
_EASY_TURN, _HARD_TURN = 0.8, 2.8  # radians in one hip height of the path
_HARD_TURN_COST = 1.3  # the speed is divided by 1 plus this
_SLOPE_BLUR, _EFFORT_BLUR, _HEIGHT_BLUR = 0.3, 0.2, 0.12  # hip heights


class TooFar(Refusal):
    """An end mark that cannot be reached in time."""


@dataclass(frozen=True)
class TrajectoryRequest:
    """Where the animator wants a body to go, and how fast."""

    start: Waypoint
    speed: float = 0.0  # 0 is the natural speed, which eases off on slopes, on stairs and in corners
    keyed_speed: Callable[[Floats], Floats] | None = None  # at any times; here 0 stands
    path: Floats | None = None  # (n, 3) world points
    closed: bool = False
    leader: Callable[[Floats], Trajectory] | None = None  # an object to keep up with, at any times
    end_mark: Waypoint | None = None
    direction: float = 0.0  # of a straight walk: radians to the left of the facing
    from_standing: bool = False
    to_standing: bool = False
    end_speed: float = 0.0  # what `to_standing` slows to instead, for a clip that is under way
    hurry: float = 0.0  # from 0 to 1: how briskly it starts and stops, at the least
    earlier: Trajectory | None = None  # the walk that this one carries on from, in this one's time

    def with_route_moved(self, move: Floats) -> "TrajectoryRequest":
        """With its path, its leader and its end mark after a (4, 4) move."""
        leader, turn = self.leader, float(rotations.heading_of(move[:3, 1]))

        def moved_leader(times: Floats) -> Trajectory:
            assert leader
            own = leader(times)
            return Trajectory(times, rotations.move(move, own.position), own.heading + turn)

        path = None if self.path is None else rotations.move(move, self.path)
        end_mark = self.end_mark and self.end_mark.moved(move)
        return replace(self, path=path, leader=moved_leader if leader else None, end_mark=end_mark)


@dataclass(frozen=True)
class Stairs:
    passing: Floats  # when the hips pass the middle of each tread
    depth: Floats  # at each of the trajectory's times; 0 off the stairs


@dataclass(frozen=True)
class _StartAndStop:
    """How long each part of setting off and of stopping takes."""

    weight_shift_s: float
    gathering_s: float
    braking_s: float
    last_step_s: float

    @classmethod
    def of(cls, body: Body, stride_s: float, hurry: float) -> "_StartAndStop":
        on_two = len(body.legs) == 2
        gathering, last_step = (
            (_GATHERING_ON_TWO, _LAST_STEP_ON_TWO) if on_two else (_GATHERING_ON_MORE, _LAST_STEP_ON_MORE)
        )
        return cls(*(stride_s * float(lerp(*part, hurry)) for part in (_WEIGHT_SHIFT, gathering, _BRAKING, last_step)))

    def braking(self, times: Floats, halt_s: float) -> Floats:
        """The share of its speed that a body has, as it comes to a halt."""
        return smoothstep(times, halt_s, halt_s - self.braking_s)


@dataclass(frozen=True)
class _Travel:
    """A trajectory, and how it lies on the ground."""

    trajectory: Trajectory
    distance: Floats  # along the profile, at each time
    profile: GroundProfile


def plan_trajectory(
    body: Body, settings: GaitSettings, request: TrajectoryRequest, ground: Ground, timeline: Timeline
) -> tuple[Trajectory, Stairs]:
    """Where the body is at each time, and the stairs on its way. Refuses a speed that it cannot do, or a wall."""
    cruise = request.speed or natural_speed(body, settings)
    stride_s = stride_duration(body, settings, cruise)
    margin_s = max(_MARGIN_BEATS * body.beat_s, _MARGIN_STRIDES * stride_s)
    times = timeline.samples(margin_s, margin_s)
    if request.leader:
        travel = _following(body, request.leader(times), ground)
    else:
        travel = _along_path(body, settings, request, ground, timeline, times, cruise, stride_s)
    trajectory, distance, profile = travel.trajectory, travel.distance, travel.profile
    if request.earlier:
        trajectory = _carrying_on(request.earlier, trajectory, stride_s)

    within = timeline.frames_in(times)
    if request.leader or request.keyed_speed:
        require_speed(body, settings, float(trajectory.speed[within].max()), steady=False)
    elif not request.end_mark:
        require_speed(body, settings, cruise)
    _require_way_clear(profile, trajectory.position[within], distance[within] + body.span, timeline)

    passing = _over_treads(body, profile)
    passing = passing[(passing > distance[0]) & (passing < distance[-1])]
    depth = np.interp(distance, profile.distance, profile.tread_depth)
    return trajectory, Stairs(np.interp(passing, distance, times), depth)


def blocked_way(hazard: str, frame: float, position: Floats) -> Refusal:
    x, y, z = position.tolist()
    return Refusal(
        f"The walk meets {hazard} at frame {frame:.0f}, near ({x:.2f}, {y:.2f}, {z:.2f}). "
        "Lead the path round it, change the ground, or end the walk sooner"
    )


def _following(body: Body, leader: Trajectory, ground: Ground) -> _Travel:
    beat_samples = body.beat_s / leader.step_s
    position = smooth(leader.position, _LEADER_BLUR * beat_samples)
    heading = smooth(leader.heading, _LEADER_HEADING_BLUR * beat_samples)
    distance = np.r_[0, np.cumsum(length(np.diff(position[:, :2], axis=0)))]
    distance -= np.interp(0, leader.times, distance)
    even = paths.distances(body.hip_height, -float(distance[0]), float(distance[-1]))
    profile = profile_along(ground, even, resample(even, distance, position), body.hip_height)
    return _draped(body, Trajectory(leader.times, position, heading), distance, profile)


def _along_path(
    body: Body,
    settings: GaitSettings,
    request: TrajectoryRequest,
    ground: Ground,
    timeline: Timeline,
    times: Floats,
    cruise: float,
    stride_s: float,
) -> _Travel:
    asked = _asked_speed(body, settings, request, timeline, times)

    def paced(hurry: float) -> tuple[_StartAndStop, Floats, float, Floats]:
        """With the speed before any braking, the time of the halt, and the distance that it all comes to."""
        timing = _StartAndStop.of(body, stride_s, hurry)
        speed = _setting_off(body, request, times, asked, timing)
        halt_s = timeline.duration_s - (0 if request.end_speed else timing.last_step_s)
        stops = request.to_standing or request.end_mark
        slowed = lerp(request.end_speed, speed, timing.braking(times, halt_s)) if stops else speed
        return timing, speed, halt_s, _from_start(times, slowed)

    timing, speed, halt_s, covered = paced(request.hurry)
    path = _path(body, request, -float(covered[0]), float(covered[-1]))
    profile = profile_along(ground, path.distance, path.position, body.hip_height)
    # Where the going is hard, each unit of distance costs more of what the body would cover on the level.
    is_natural = not (request.speed or request.keyed_speed)
    cost = _from_start(path.distance, _effort(body, path, profile, cruise)) if is_natural else path.distance
    end = float(np.interp(path.end, path.distance, cost)) if np.isfinite(path.end) else np.inf
    if request.end_mark and request.end_speed:
        braked = _from_start(times, speed * timing.braking(times, halt_s))
        going_on = covered - braked
        covered = going_on + _fitted(body, settings, braked, speed, max(end - np.interp(halt_s, times, going_on), 0))
    elif request.end_mark:
        # A body that is short of time starts and stops more briskly before it goes any faster.
        hurry = next((each for each in np.maximum(_HURRIES, request.hurry) if paced(each)[3][-1] >= end), 1.0)
        timing, speed, halt_s, _ = paced(hurry)
        slowest_s = float(np.interp(end, _from_start(times, _SLOWEST_APPROACH * speed), times)) + timing.braking_s / 2
        halt_s = min(halt_s, max(slowest_s, _SHORTEST_APPROACH * stride_s))  # It arrives early, instead of creeping.
        covered = _fitted(body, settings, _from_start(times, speed * timing.braking(times, halt_s)), speed, end)
    elif np.isfinite(end):
        easing = _EASING_INTO_THE_END * stride_s * float(speed.max()) + 1e-9
        covered = -soft_max(-covered, -end, min(easing, end))
    distance = np.interp(covered, cost, path.distance)
    position = resample(distance, path.distance, path.position)
    heading = np.interp(distance, path.distance, path.heading)
    return _draped(body, Trajectory(times, position, heading), distance, profile)


def _asked_speed(
    body: Body, settings: GaitSettings, request: TrajectoryRequest, timeline: Timeline, times: Floats
) -> Floats:
    """At each time, before any start or stop."""
    blur_samples = _KEYED_SPEED_BLUR * body.beat_s / (times[1] - times[0])
    if request.keyed_speed:
        speed: Floats = np.maximum(smooth(request.keyed_speed(times), blur_samples), 0)
        return speed
    if request.speed or not {"pace", "like_amount"} & settings.style.keyed.keys():
        return np.full(len(times), request.speed or natural_speed(body, settings))
    speed = natural_speeds(body, settings, settings.style.at(timeline.frame_at(times)))
    return smooth(np.broadcast_to(speed, times.shape), blur_samples)


def _setting_off(body: Body, request: TrajectoryRequest, times: Floats, speed: Floats, timing: _StartAndStop) -> Floats:
    """The speed, gathered from rest or from that of the earlier walk, if there is such a start."""
    gathering_s = max(timing.gathering_s, float(speed.max()) / (_MOST_PUSH * body.gravity))
    before = float(np.interp(0, request.earlier.times, request.earlier.speed)) if request.earlier else 0.0
    if before > _MOVING * body.speed_at(1):
        return lerp(before, speed, smoothstep(times, 0, gathering_s))
    if request.from_standing or request.earlier:
        return lerp(0, speed, smoothstep(times - timing.weight_shift_s, 0, gathering_s))
    return speed


def _from_start(over: Floats, rate: Floats) -> Floats:
    """The integral of a rate, which is 0 where `over` is."""
    total = integral(rate, over)
    return total - np.interp(0, over, total)


def _path(body: Body, request: TrajectoryRequest, behind: float, ahead: float) -> Path:
    size, points, closed = body.hip_height, request.path, request.closed
    if points is not None and request.earlier:
        points, closed = paths.joined(request.start, points, closed, size, ahead), False
    if request.end_mark:
        return paths.to_mark(request.start, request.end_mark, points, size, behind)
    if points is None:
        return paths.straight(request.start, request.direction, size, behind, ahead + body.span + size)
    return paths.along(points, closed, size, behind, ahead + body.span)


def _effort(body: Body, path: Path, profile: GroundProfile, cruise: float) -> Floats:
    """What a body's speed is divided by at each distance: 1 on the level, and more on slopes, stairs and corners."""
    samples_per_size = body.hip_height / path.spacing
    slope = np.abs(np.gradient(smooth(profile.height, _SLOPE_BLUR * samples_per_size), path.spacing))
    turn = np.abs(np.gradient(path.heading, path.spacing)) * body.hip_height
    effort = (1 + np.minimum(slope, 1)) * (1 + _HARD_TURN_COST * linearstep(turn, _EASY_TURN, _HARD_TURN))
    if len(profile.treads):
        depth = profile.tread_depth
        stair_speed = _STAIRS_A_BEAT * np.maximum(depth, 1e-9) / body.beat_s
        effort = np.where(depth > 0, np.maximum(cruise / stair_speed, 1), effort)
    return smooth_above(effort, _EFFORT_BLUR * samples_per_size)


def _fitted(body: Body, settings: GaitSettings, distance: Floats, speed: Floats, end: float) -> Floats:
    """The distances, scaled to stop at `end`."""
    haste = end / distance[-1] if distance[-1] > 0 else np.inf
    try:
        require_speed(body, settings, haste * float(speed.max()), steady=False)
    except Refusal:
        message = "The end mark is too far to reach in time. Move it nearer, or give the walk more frames"
        raise TooFar(message) from None
    return distance * haste


def _draped(body: Body, trajectory: Trajectory, distance: Floats, profile: GroundProfile) -> _Travel:
    """With its height taken from the ground."""
    height = profile.height
    if np.ptp(height):
        height = smooth(height, _HEIGHT_BLUR * body.hip_height / (profile.distance[1] - profile.distance[0]))
    position = np.column_stack([trajectory.position[:, :2], np.interp(distance, profile.distance, height)])
    return _Travel(replace(trajectory, position=position), distance, profile)


def _carrying_on(earlier: Trajectory, trajectory: Trajectory, stride_s: float) -> Trajectory:
    """The earlier trajectory up to the start, and from there this one, with any gap closed over a stride."""
    times = trajectory.times
    before, start = earlier.at(times), int(np.abs(times).argmin())
    whole_turns = np.round((before.heading[start] - trajectory.heading[start]) / (2 * np.pi))
    old = np.column_stack([before.position, before.heading])
    new = np.column_stack([trajectory.position, trajectory.heading + 2 * np.pi * whole_turns])
    stride = max(stride_s * float(trajectory.speed.max()), 1e-9)
    new += decayed(old[start] - new[start], _from_start(times, trajectory.speed), stride)
    joined = np.where(times[:, None] < 0, old, new)
    return Trajectory(times, joined[:, :3], joined[:, 3])


def _over_treads(body: Body, profile: GroundProfile) -> Floats:
    """The distances at which the hips are over a foot on each tread.

    A foot that is longer than its tread has the heel in the air on the way up, and the toes on the way down.
    """
    (middle, depth), leg = profile.treads.T, body.legs[0]
    before, after = np.interp([middle - depth, middle + depth], profile.distance, profile.height)
    overhang = np.maximum(leg.foot.length - depth, 0)
    sole_ahead_of_hips = leg.home[1] + leg.foot.outline[:, 1].mean()
    passing: Floats = middle - np.sign(after - before) * overhang / 2 - sole_ahead_of_hips
    return passing


def _require_way_clear(profile: GroundProfile, position: Floats, distance: Floats, timeline: Timeline) -> None:
    if distance[-1] > profile.hazard_at:
        frame = int((distance > profile.hazard_at).argmax())
        raise blocked_way(profile.hazard, timeline.first_frame + frame, position[frame])
