"""From what the animator asked for to a route: a course, draped over the ground, and a time for each point of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, length
from ...geometry.ground import Ground
from ...geometry.signals import ease, integral, mix, ramp, resample, smooth, smooth_above, soft_max
from ..body.body import Body
from ..terrain.ground_profile import Survey, survey
from ..timeline import Timeline
from . import path as courses
from .cadence import Manner, natural_speed, require_speed, stride_duration
from .path import Course, Place
from .trajectory import Route

_STAIRS_A_BEAT = 0.52


@dataclass(frozen=True)
class Journey:
    start: Place
    speed: float = 0.0  # 0 is the natural pace, which eases off on slopes, on stairs and in corners
    keyed_speed: Callable[[Floats], Floats] | None = None  # at any times; here 0 stands
    path: Floats | None = None  # (n, 3) world points
    closed: bool = False
    leader: Callable[[Floats], Route] | None = None  # an object to keep up with, at any times
    end_mark: Place | None = None
    direction: float = 0.0  # of a straight walk: radians to the left of the facing
    from_standing: bool = False
    to_standing: bool = False
    earlier: Route | None = None  # the walk that this one carries on from, in this one's time


@dataclass(frozen=True)
class Stairs:
    passing: Floats  # when the hips pass the middle of each tread
    depth: Floats  # at each of the route's times; 0 off the stairs


def plan_route(
    body: Body, manner: Manner, journey: Journey, ground: Ground, timeline: Timeline
) -> tuple[Route, Stairs]:
    cruise = journey.speed or natural_speed(body, manner)
    stride_s = stride_duration(body, manner, cruise)
    margin_s = max(14 * body.beat_s, 2.2 * stride_s)
    times = timeline.samples(margin_s, margin_s)
    if journey.leader:
        route, distance, land = _following(body, journey.leader(times), ground)
    else:
        route, distance, land = _travelling(body, manner, journey, ground, timeline, times, cruise, stride_s)
    if journey.earlier:
        route = _carrying_on(journey.earlier, route, stride_s)

    within = timeline.frames_in(times)
    if journey.leader or journey.keyed_speed:
        require_speed(body, manner, float(route.speed[within].max()), steady=False)
    elif not journey.end_mark:
        require_speed(body, manner, cruise)
    _require_way_clear(land, route.position[within], distance[within] + body.span, timeline)

    passing = _over_treads(body, land)
    passing = passing[(passing > distance[0]) & (passing < distance[-1])]
    return route, Stairs(np.interp(passing, distance, times), np.interp(distance, land.distance, land.tread_depth))


def _over_treads(body: Body, land: Survey) -> Floats:
    """The distances at which the hips are over a foot on each tread. A foot that is longer than its tread has the
    heel in the air on the way up, and the toes on the way down."""
    (middle, depth), leg = land.treads.T, body.legs[0]
    before, after = np.interp([middle - depth, middle + depth], land.distance, land.height)
    overhang = np.maximum(leg.foot.length - depth, 0)
    passing: Floats = middle - np.sign(after - before) * overhang / 2 - leg.home[1] - leg.foot.outline[:, 1].mean()
    return passing


def _following(body: Body, leader: Route, ground: Ground) -> tuple[Route, Floats, Survey]:
    """An object can start and turn in an instant, and a body cannot."""
    beat = body.beat_s / leader.step_s
    position, heading = smooth(leader.position, 0.45 * beat), smooth(leader.heading, 0.7 * beat)
    distance = np.r_[0, np.cumsum(length(np.diff(position[:, :2], axis=0)))]
    distance -= np.interp(0, leader.times, distance)
    even = courses.distances(body.hip_height, -float(distance[0]), float(distance[-1]))
    land = survey(ground, even, resample(even, distance, position), body.hip_height)
    return _draped(body, Route(leader.times, position, heading), distance, land), distance, land


def _travelling(
    body: Body,
    manner: Manner,
    journey: Journey,
    ground: Ground,
    timeline: Timeline,
    times: Floats,
    cruise: float,
    stride_s: float,
) -> tuple[Route, Floats, Survey]:
    speed = _speeds(body, journey, times, cruise, stride_s)
    halt_s = timeline.duration_s - 0.95 * stride_s  # The last foot still has to come alongside.
    distance = _from_start(times, speed * (_braking(times, halt_s, stride_s) if journey.to_standing else 1))
    course = _course(body, journey, -float(distance[0]), float(distance[-1]))
    land = survey(ground, course.distance, course.position, body.hip_height)

    # Where the going is hard, each unit of distance costs more of the time.
    natural = not (journey.speed or journey.keyed_speed)
    cost = _from_start(course.distance, 1 / _easing_off(body, course, land, cruise)) if natural else course.distance
    end = float(np.interp(course.end, course.distance, cost)) if np.isfinite(course.end) else np.inf
    if journey.end_mark:
        distance = _arriving(body, manner, times, speed, end, halt_s, stride_s)
    elif np.isfinite(end):
        distance = -soft_max(-distance, -end, min(0.45 * stride_s * float(speed.max()) + 1e-9, end))
    distance = np.interp(distance, cost, course.distance)
    route = Route(
        times,
        resample(distance, course.distance, course.position),
        np.interp(distance, course.distance, course.heading),
    )
    return _draped(body, route, distance, land), distance, land


def _speeds(body: Body, journey: Journey, times: Floats, cruise: float, stride_s: float) -> Floats:
    speed: Floats = np.full(len(times), cruise)
    if journey.keyed_speed:  # A key can change the speed in a frame, and a body cannot.
        speed = np.maximum(smooth(journey.keyed_speed(times), 0.7 * body.beat_s / (times[1] - times[0])), 0)
    before = float(np.interp(0, journey.earlier.times, journey.earlier.speed)) if journey.earlier else None
    gathering_s = max(stride_s * (1 if len(body.legs) == 2 else 1.3), 4 * float(speed.max()) / body.gravity)
    if before is not None and before > 0.01 * body.speed_at(1):
        return mix(before, speed, ease(times, 0, gathering_s))
    if journey.from_standing or before is not None:
        gathering: Floats = speed * ease(
            times, 0.3 * stride_s, 0.3 * stride_s + gathering_s
        )  # The weight shifts first.
        return gathering
    return speed


def _braking(times: Floats, halt_s: float, stride_s: float) -> Floats:
    return ease(times, halt_s, halt_s - 1.3 * stride_s)


def _from_start(over: Floats, rate: Floats) -> Floats:
    total = integral(rate, over)
    return total - np.interp(0, over, total)


def _course(body: Body, journey: Journey, behind: float, ahead: float) -> Course:
    size, path, closed = body.hip_height, journey.path, journey.closed
    if path is not None and journey.earlier:
        path, closed = courses.joined(journey.start, path, closed, size, ahead), False
    if journey.end_mark:
        return courses.to_mark(journey.start, journey.end_mark, path, size, behind)
    if path is None:
        return courses.straight(journey.start, journey.direction, size, behind, ahead + body.span + size)
    return courses.along(path, closed, size, behind, ahead + body.span)


def _easing_off(body: Body, course: Course, land: Survey, cruise: float) -> Floats:
    """The share of its speed that a body keeps at each distance."""
    per_size = body.hip_height / course.spacing
    slope = np.abs(np.gradient(smooth(land.height, 0.3 * per_size), course.spacing))
    turn = np.abs(np.gradient(course.heading, course.spacing)) * body.hip_height
    effort = (1 + np.minimum(slope, 1)) * (1 + 1.3 * ramp(turn, 0.8, 2.8))
    if len(land.treads):
        depth = land.tread_depth
        effort = np.where(
            depth > 0, np.maximum(cruise * body.beat_s / (_STAIRS_A_BEAT * np.maximum(depth, 1e-9)), 1), effort
        )
    return 1 / smooth_above(effort, 0.2 * per_size)


def _arriving(
    body: Body, manner: Manner, times: Floats, speed: Floats, end: float, halt_s: float, stride_s: float
) -> Floats:
    """Distances that come to rest at `end`. With time to spare the body arrives early, instead of creeping."""
    unhurried_s = float(np.interp(end, _from_start(times, 0.55 * speed), times)) + 0.65 * stride_s
    distance = _from_start(times, speed * _braking(times, min(halt_s, max(unhurried_s, 1.5 * stride_s)), stride_s))
    needed = end / distance[-1] if distance[-1] > 0 else np.inf
    try:
        require_speed(body, manner, needed * float(speed.max()), steady=False)
    except Refusal:
        raise Refusal(
            "The end mark is too far to reach in time. Move it nearer, or give the walk more frames"
        ) from None
    return distance * needed


def _draped(body: Body, route: Route, distance: Floats, land: Survey) -> Route:
    height = land.height
    if np.ptp(height):
        height = smooth(height, 0.12 * body.hip_height / (land.distance[1] - land.distance[0]))
    return replace(route, position=np.column_stack([route.position[:, :2], np.interp(distance, land.distance, height)]))


def _carrying_on(earlier: Route, route: Route, stride_s: float) -> Route:
    """The earlier route up to the start, and from there this one, with any gap between them closed over a stride."""
    before, start = earlier.at(route.times), int(np.abs(route.times).argmin())
    heading = route.heading + 2 * np.pi * np.round((before.heading[start] - route.heading[start]) / (2 * np.pi))
    old, new = np.column_stack([before.position, before.heading]), np.column_stack([route.position, heading])
    travelled = integral(route.speed, route.times)
    travelled -= travelled[start]
    closing = ease(travelled, 0, max(stride_s * float(route.speed.max()), 1e-9))
    joined = np.where(route.times[:, None] < 0, old, new + (old[start] - new[start]) * (1 - closing[:, None]))
    return Route(route.times, joined[:, :3], joined[:, 3])


def _require_way_clear(land: Survey, position: Floats, distance: Floats, timeline: Timeline) -> None:
    if distance[-1] > land.hazard_at:
        frame = int((distance > land.hazard_at).argmax())
        raise no_footing(land.hazard, timeline.first_frame + frame, position[frame])


def no_footing(hazard: str, frame: float, position: Floats) -> Refusal:
    x, y, z = position.tolist()
    return Refusal(
        f"The walk meets {hazard} at frame {frame:.0f}, near ({x:.2f}, {y:.2f}, {z:.2f}). "
        "Lead the path round it, change the ground, or end the walk sooner"
    )
