"""From what the animator asked for to a trajectory: a path, draped over the ground, with a time for each point."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, length
from ...geometry.ground import Ground
from ...geometry.offset_decay import decayed
from ...geometry.signals import linearstep, resample, smooth
from ..body.body import Body
from ..terrain.ground_profile import GAP, GroundProfile, profile_along
from ..timeline import Timeline
from . import path as paths
from .choose_cadence import stride_duration
from .effort import cost_along
from .find_jumps import find_jumps
from .gait_settings import GaitSettings
from .jump import Jump
from .natural_pace import natural_speed, require_speed
from .pacing import paced, speed_to_stop_at, time_to_stop_at
from .request import Mark, TrajectoryRequest
from .route import Route, route_of
from .stretch import Stretch, from_start
from .take_offs import last_stand, time_lost_to, with_take_offs, without_take_offs
from .trajectory import Trajectory

_MARGIN_BEATS, _MARGIN_STRIDES = 14, 2.2  # planned beyond each end of the walk, whichever is longer

_LEADER_BLUR, _LEADER_HEADING_BLUR = 0.45, 0.7  # beats; an object can start and turn in an instant, and a body cannot

_HEIGHT_BLUR = 0.12  # hip heights
_ROUNDING = 9  # decimals; a take-off that is just where the last landing was must be so exactly


@dataclass(frozen=True)
class Stairs:
    passing: Floats  # when the hips pass the middle of each tread
    depth: Floats  # at each of the trajectory's times; 0 off the stairs


@dataclass(frozen=True)
class _Travel:
    """A trajectory, and how it lies on the ground."""

    trajectory: Trajectory
    distance: Floats  # along the profile, at each time
    profile: GroundProfile
    marks: tuple[Mark, ...] = ()
    jumps: list[Jump] = field(default_factory=list)


def plan_trajectory(
    body: Body, settings: GaitSettings, request: TrajectoryRequest, ground: Ground, timeline: Timeline
) -> tuple[Trajectory, Stairs, tuple[Mark, ...], list[Jump]]:
    """Where the body is at each time, the stairs on its way, and its marks and jumps, each with its time.

    Refuses a speed that it cannot do, or a wall.
    """
    cruise = request.speed or natural_speed(body, settings)
    stride_s = stride_duration(body, settings, cruise)
    margin_s = max(_MARGIN_BEATS * body.beat_s, _MARGIN_STRIDES * stride_s)
    times = timeline.samples(margin_s, margin_s)
    if request.leader:
        travel = _following(body, request.leader(times), ground)
    else:
        travel = _along_path(Stretch.of(body, settings, request, timeline, times), request, ground, timeline)
    trajectory, distance, profile = travel.trajectory, travel.distance, travel.profile
    if request.earlier:
        trajectory = _carrying_on(request.earlier, trajectory, stride_s)

    within = timeline.frames_in(times)
    if request.leader or request.keyed_speed:
        asked = request.keyed_speed(times[within]) if request.keyed_speed and travel.jumps else trajectory.speed[within]
        require_speed(body, settings, float(asked.max()), steady=False)
    elif not request.end_mark:
        require_speed(body, settings, cruise)
    _require_way_clear(request, profile, trajectory.position[within], distance[within] + body.span, timeline)

    passing = _over_treads(body, profile)
    passing = passing[(passing > distance[0]) & (passing < distance[-1])]
    depth = np.interp(distance, profile.distance, profile.tread_depth)
    return trajectory, Stairs(np.interp(passing, distance, times), depth), travel.marks, travel.jumps


def fit_to_path(
    body: Body, settings: GaitSettings, request: TrajectoryRequest, ground: Ground, timeline: Timeline
) -> tuple[float, float]:
    """The seconds in which the body would stand at the end of its open path, or else the speed; 0 if there is none."""
    whole = Stretch.of(body, settings, request, timeline, timeline.samples(0, 0))
    route = route_of(body, request, 0, np.inf)
    path, speed = route.path, np.full(len(route.path.distance), whole.asked.mean())
    jumps, profile = _surveyed(whole, request, route, ground, speed, timeline)
    paused_s = sum(pause.duration_s for pause in request.pauses) + sum(time_lost_to(whole, jump) for jump in jumps)

    def end(asking: TrajectoryRequest) -> float:
        cost = cost_along(whole, asking, path, profile, np.full(len(speed), asking.speed or whole.asked.mean()), jumps)
        return float(np.interp(path.end, path.distance, cost))

    fitting = speed_to_stop_at(
        whole, request, lambda each: end(replace(request, speed=each)), timeline.duration_s - paused_s
    )
    return paused_s + time_to_stop_at(whole, request, end(request)), fitting


def blocked_way(hazard: str, frame: float, position: Floats, remedy: str = "") -> Refusal:
    x, y, z = position.tolist()
    first = f"{remedy[0].upper()}{remedy[1:]}, lead" if remedy else "Lead"
    return Refusal(
        f"The walk meets {hazard} at frame {frame:.0f}, near ({x:.2f}, {y:.2f}, {z:.2f}). "
        f"{first} the path round it, change the ground, or end the walk sooner"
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


def _along_path(whole: Stretch, request: TrajectoryRequest, ground: Ground, timeline: Timeline) -> _Travel:
    body, times = whole.body, whole.times
    unhurried = replace(request, end_mark=None, to_standing=request.to_standing or request.end_mark is not None)
    free = paced(whole, unhurried, (), np.empty(0), np.inf, timeline.duration_s)[0]
    route = route_of(body, request, -float(free[0]), float(free[-1]))
    path, speed = route.path, np.interp(route.path.distance, np.maximum.accumulate(free), whole.asked)
    jumps, profile = _surveyed(whole, request, route, ground, speed, timeline)
    cost = cost_along(whole, request, path, profile, speed, jumps)
    stops, at_stops = with_take_offs(whole, route, jumps)

    def stepped(distance: Floats | float) -> Floats:
        """The cost of getting there, less what is jumped."""
        jumped = sum(np.clip(np.subtract(distance, jump.start), 0, jump.end - jump.start) for jump in jumps)
        steps: Floats = np.round(np.interp(distance, path.distance, cost) - jumped, _ROUNDING)
        return steps

    end = float(stepped(path.end)) if np.isfinite(path.end) else np.inf
    if jumps and not jumps[0].start:  # It cannot be under way and stand at its start.
        whole = replace(whole, from_speed=0.0)
    effort = float(np.interp(0, path.distance, np.gradient(cost, path.distance)))
    whole = replace(whole, from_speed=whole.from_speed and whole.from_speed * effort)
    covered, stops = paced(whole, request, stops, stepped(at_stops), end, timeline.duration_s)
    marks, jumps = without_take_offs(route, stops)
    distance = np.interp(covered + sum(jump.covered(times) for jump in jumps), cost, path.distance)
    position = resample(distance, path.distance, path.position)
    heading = np.interp(distance, path.distance, path.heading)
    travel = _draped(body, Trajectory(times, position, heading), distance, profile)
    for jump in jumps:
        travel.trajectory.position[:, 2] += jump.rise * linearstep(times, jump.take_off_s, jump.landing_s)
    return replace(travel, marks=marks, jumps=jumps)


def _surveyed(
    whole: Stretch, request: TrajectoryRequest, route: Route, ground: Ground, speed: Floats, timeline: Timeline
) -> tuple[list[Jump], GroundProfile]:
    if request.jumps or any(mark.jump for mark in route.marks):
        last = last_stand(whole, request, route, timeline.duration_s)
        return find_jumps(whole, request, route, ground, speed, last)
    return [], profile_along(ground, route.path.distance, route.path.position, whole.body.hip_height)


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
    new += decayed(old[start] - new[start], from_start(times, trajectory.speed), stride)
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


def _require_way_clear(
    request: TrajectoryRequest, profile: GroundProfile, position: Floats, distance: Floats, timeline: Timeline
) -> None:
    if distance[-1] > profile.hazard_at:
        frame = int((distance > profile.hazard_at).argmax())
        could_jump = profile.hazard == GAP and not (request.jumps or request.leader)
        remedy = "turn on Jumps (jumps=True) to cross a gap or a drop" if could_jump else profile.remedy
        raise blocked_way(profile.hazard, timeline.first_frame + frame, position[frame], remedy)
