"""The jumps along a route: one at each gap, drop and ledge, and one to each mark that asks for it."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ..body.body import Body
from ..body.jumping import JumpPower
from ..terrain.ground_profile import HIGHEST_STEP, WALL_BERTH, GroundProfile, floor_near, treads_of
from ..terrain.survey import Edge, Shelf, Survey, shelves
from .jump import Jump
from .jump_design import best_jump, widest_gap
from .jump_site import Origin, Site, footing
from .request import TrajectoryRequest
from .route import Route
from .stretch import Stretch

_STRAIGHT_AHEAD = 0.9  # a cosine

# In hip heights:
_BEFORE_A_MARK = 2.0  # what is kept for the next jump
_LOOK_AHEAD = 12  # beyond the longest jump, to tell a gap that is too wide from the ground's end
_LEDGE_BEFORE_A_MARK = 0.2  # where no ground says so


@dataclass(frozen=True)
class _Crossing:
    """The best jump at a site, if the body has the power for any."""

    site: Site
    jump: Jump | None

    @property
    def lands_at(self) -> float:
        """The distance from which the ground is walked on again."""
        return max(self.site.shelf.start, self.jump.over_landing if self.jump else 0)


@dataclass(frozen=True)
class _Search:
    body: Body
    power: JumpPower
    route: Route
    survey: Survey
    speed: Floats  # as asked, at each distance

    def across(self, origin: Origin, edge: Edge) -> _Crossing | None:
        """Onto the first shelf that can be reached. None if there is none before the next mark or the path's end."""
        body, following = self.body, int(np.searchsorted(self.route.at_marks, edge.distance))
        site = self._site(origin, edge, edge.distance, self.power.highest(body))
        until = min([self.route.path.end, *self.route.at_marks[following:]])
        found = self._by_preference(shelves(site.distance, site.tops, edge, sum(footing(body))), edge)
        sites = [self._leading_on(replace(site, shelf=shelf), following) for shelf in found if shelf.start < until]
        crossings = (_Crossing(each, best_jump(body, self.power, each)) for each in sites)
        return next((each for each in crossings if each.jump), _Crossing(sites[0], None)) if sites else None

    def to_mark(self, origin: Origin, edge: Edge | None, number: int, stands: bool) -> _Crossing:
        body, ground, size = self.body, self.survey.ground, self.body.hip_height
        mark, at = self.route.marks[number], self.route.at_marks[number]
        is_level = isinstance(ground, LevelGround)
        height = float(mark.place.position[2]) if is_level else floor_near(ground, mark.place.position, size)
        site = self._site(origin, edge, at, max(self.power.highest(body), height - self.survey.height_at(at)))
        if is_level:  # Whatever the mark is on is taken to begin just before it.
            is_on_it = site.distance > at - footing(body)[0] - _LEDGE_BEFORE_A_MARK * size
            site = replace(site, tops=np.where(is_on_it, height, np.minimum(site.floors, height)))
        with np.errstate(invalid="ignore"):
            ends = site.distance[1:][(site.distance[:-1] > at) & ~(np.abs(np.diff(site.tops)) < HIGHEST_STEP * size)]
        site = replace(site, shelf=Shelf(at, float(ends.min(initial=np.inf)), height), mark=at, onward=at)
        site = site if stands else self._leading_on(site, number + 1)
        jump = best_jump(body, self.power, site)
        return _Crossing(site, jump and replace(jump, side=mark.side, mark=number))

    def out_of_range(self, site: Site) -> str:
        start = site.edge.distance if site.edge else site.origin.distance
        rise = site.shelf.height - float(np.interp(start, site.distance, site.floors))
        longest = widest_gap(self.body, self.power, site)
        return self.power.out_of_range(self.body, max(site.shelf.start - start, 0), rise, longest)

    def _by_preference(self, found: list[Shelf], edge: Edge) -> list[Shelf]:
        """A pit is jumped over if it can be, and into only if there is a way out of it or far to go in it."""
        step, floor = (
            HIGHEST_STEP * self.body.hip_height,
            self.survey.height_at(edge.distance - self.route.path.spacing),
        )
        longest = self.power.run_up * self.power.longest_flight_s(self.body)
        tops, pits = list[Shelf](), list[Shelf]()
        for shelf, beyond in zip(found, [*found[1:], None], strict=False):
            if not beyond or shelf.height > min(floor, beyond.height) - step:
                tops.append(shelf)
            elif beyond.height - shelf.height < self.power.highest(self.body) or shelf.end - shelf.start > longest:
                pits.append(shelf)
        return tops + pits

    def _site(self, origin: Origin, edge: Edge | None, until: float, highest: float) -> Site:
        """From as far before the edge, or before `until`, as a jump could begin. Its shelf is still to be chosen."""
        body, path, size = self.body, self.route.path, self.body.hip_height
        near, longest = edge.distance if edge else until, self.power.run_up * self.power.longest_flight_s(body)
        reach = max(origin.distance, near - longest) - sum(footing(body)), until + longest + _LOOK_AHEAD * size
        distance, tops = self.survey.tops(edge, *reach, highest + HIGHEST_STEP * size)
        floors = np.interp(np.minimum(distance, near - path.spacing), path.distance, self.survey.height)
        before, there = path.waypoint_at(near - size / 2), path.waypoint_at(near)
        is_ahead = bool((there.position - before.position) @ there.forward > _STRAIGHT_AHEAD * size / 2)
        speed = float(np.interp(near, path.distance, self.speed))
        return Site(distance, floors, tops, origin, edge, speed, is_ahead)

    def _leading_on(self, site: Site, number: int) -> Site:
        """With the room after the landing: up to the shelf's end, the path's, or the mark of this number."""
        size = self.body.hip_height
        places = [(site.shelf.end - footing(self.body)[1], True), (self.route.path.end, True)]
        for mark, at in zip(self.route.marks[number : number + 1], self.route.at_marks[number:], strict=False):
            next_take_off = min(at, max(at - _BEFORE_A_MARK * size, site.shelf.start + size))
            places.append((next_take_off, False) if mark.jump else (at, mark.halts))
        onward, stops_there = min(places)
        return replace(site, onward=onward, stops_there=stops_there)


def find_jumps(
    whole: Stretch, request: TrajectoryRequest, route: Route, ground: Ground, speed: Floats, stands_at: int | None
) -> tuple[list[Jump], GroundProfile]:
    """The jumps in order, and the ground with them levelled out, up to the first thing that cannot be jumped.

    `speed` is what was asked at each distance. The walk ends standing at the mark `stands_at`, if that is jumped to.
    """
    body, path = whole.body, route.path
    survey = Survey(ground, path.distance, path.position, body.hip_height)
    search = _Search(body, JumpPower.of(body, request.jump_power), route, survey, speed)
    origin, number, crossings = Origin(0.0, whole.from_speed), 0, list[tuple[Jump, float]]()
    start, floor = 0.0, None
    while True:
        asking = next((i for i in range(number, len(route.marks)) if route.marks[i].jump), None)
        edge = survey.walk(start, floor, path.end + body.span if asking is None else route.at_marks[asking])
        for mark, at in zip(route.marks[number:asking], route.at_marks[number:asking], strict=True):
            if edge is None or at < edge.distance:
                origin, number = (
                    Origin(at, 0.0 if mark.halts else float(np.interp(at, path.distance, speed))),
                    number + 1,
                )
        is_asked = asking == number
        crossing = (
            search.to_mark(origin, edge, number, route.marks[number].halts or stands_at == number) if is_asked else None
        )
        if edge and request.jumps and not (crossing and crossing.jump):
            across = search.across(origin, edge)
            crossing = across if not is_asked or (across and across.jump) else crossing
        if not (crossing and crossing.jump):
            break
        jump, start = crossing.jump, crossing.lands_at
        origin, number = Origin(jump.end, jump.onward_speed), number + (jump.mark is not None)
        floor = survey.height_at(jump.over_take_off) + jump.rise
        crossings.append((jump, start))

    if is_asked and crossing:
        raise Refusal(
            f"The mark '{route.marks[number].name}' needs {search.out_of_range(crossing.site)}. "
            "Move it nearer, give it a longer run-up, or raise Jump Power"
        )
    profile = _levelled(survey, crossings)
    if edge:
        profile = replace(
            profile, hazard_at=edge.distance - edge.is_a_wall * WALL_BERTH * body.hip_height, hazard=edge.hazard
        )
    if crossing:
        profile = replace(
            profile, remedy=f"it is {search.out_of_range(crossing.site)}. Give it a longer run-up, raise Jump Power"
        )
    return [jump for jump, _ in crossings], profile


def _levelled(survey: Survey, crossings: list[tuple[Jump, float]]) -> GroundProfile:
    """As if each jump landed at the height of its take-off, so that it makes no slope and no stair."""
    distance, height = survey.distance, survey.height.copy()
    rises = np.zeros(len(distance))
    for jump, lands_at in crossings:
        first, last = np.searchsorted(distance, [jump.over_take_off, lands_at]).tolist()
        height[first:last] = survey.height_at(jump.over_take_off)
        rises[last : last + 1] += jump.rise
    height -= rises.cumsum()
    return GroundProfile(distance, height, treads_of(distance, height, survey.size))
