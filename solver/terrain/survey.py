"""The ground along a path that has gaps in it, read from one landing to the next edge."""

from dataclasses import dataclass, field

import numpy as np

from ...geometry.arrays import Floats, vector
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import runs
from .ground_profile import WALL, WALL_BERTH, profile_along

_STRETCH, _OVERLAP = 25, 1  # hip heights that are read at once, and again with the next
_STEEPEST_SHELF = 0.9  # rise over run


@dataclass(frozen=True)
class Edge:
    """Where walking ends."""

    distance: float
    hazard: str

    @property
    def is_a_wall(self) -> bool:
        return self.hazard == WALL


@dataclass(frozen=True)
class Shelf:
    """A stretch of ground that could be landed on."""

    start: float
    end: float
    height: float  # at its start


@dataclass
class Survey:
    ground: Ground
    distance: Floats
    position: Floats
    size: float  # the hips' height
    height: Floats = field(init=False)  # of what is walked on, as far as that has been read

    def __post_init__(self) -> None:
        self.height = np.zeros(len(self.distance))

    def walk(self, start: float, floor: float | None, until: float) -> Edge | None:
        """Reads on from this distance, to the first edge before `until`. With no `floor`, it is the walk's start."""
        while True:
            first, last = np.searchsorted(self.distance, [start, start + (_STRETCH + _OVERLAP) * self.size]).tolist()
            rows = slice(0 if floor is None else min(first, len(self.distance) - 2), last + 1)
            position, ground = self.position[rows].copy(), self.ground
            if floor is not None:
                position[:, 2], ground = floor, LevelGround(floor) if isinstance(ground, LevelGround) else ground
            profile = profile_along(ground, self.distance[rows] - start, position, self.size)
            self.height[rows], self.height[rows.stop :] = profile.height, profile.height[-1]
            at = start + profile.hazard_at + (profile.hazard == WALL) * WALL_BERTH * self.size
            following = start + _STRETCH * self.size
            is_the_last = following >= min(until, self.distance[-1] - _OVERLAP * self.size)
            if at < until and (is_the_last or at < following):
                return Edge(at, profile.hazard)
            if is_the_last:
                return None
            start, floor = following, self.height_at(following)

    def height_at(self, distance: float) -> float:
        return float(np.interp(distance, self.distance, self.height))

    def tops(self, edge: Edge | None, start: float, end: float, headroom: float) -> tuple[Floats, Floats]:
        """Distances, and the height of what a jump would have to clear at each: -inf over nothing, and inf from a wall
        that is more than `headroom` above the edge."""
        rows = slice(max(int(np.searchsorted(self.distance, start)) - 1, 0), np.searchsorted(self.distance, end) + 1)
        distance, tops = self.distance[rows], self.height[rows].copy()
        if edge:
            beyond = distance >= edge.distance
            x, y, _ = self.position[rows][beyond].T
            points = vector(x, y, self.height_at(edge.distance - self.distance[1] + self.distance[0]) + headroom)
            found = np.nan_to_num(self.ground.under(points, 0)[0], nan=-np.inf)
            found[1:][np.logical_or.accumulate(self.ground.crosses(points[:-1], points[1:]))] = np.inf
            tops[beyond] = found
        return distance, tops


def shelves(distance: Floats, tops: Floats, edge: Edge, shortest: float) -> list[Shelf]:
    """Those beyond the edge, the nearest first."""
    with np.errstate(invalid="ignore"):
        is_even = (np.abs(np.diff(tops)) < _STEEPEST_SHELF * np.diff(distance)) & (distance[:-1] > edge.distance)
    return [
        Shelf(float(distance[a]), np.inf if b == len(is_even) else float(distance[b]), float(tops[a]))
        for a, b in runs(is_even)
        if distance[b] - distance[a] >= shortest
    ]
