"""The ground along a line: its height, its stairs, and the first thing that stops a walker."""

from dataclasses import dataclass

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, vector
from ...geometry.ground import Ground, Level
from ...geometry.signals import runs

# In hip heights.
HIGHEST_STEP = 0.5
LOWEST_RISER = 0.04
_WIDEST_CRACK = 0.15
_SHALLOWEST_TREAD, _DEEPEST_TREAD = 0.12, 0.7
_CHUNK = 1024


@dataclass(frozen=True)
class Survey:
    distance: Floats
    height: Floats
    treads: Floats  # (n, 2) the distance to the middle of each stair, and its depth
    hazard_at: float = np.inf
    hazard: str = ""

    @property
    def tread_depth(self) -> Floats:
        """At each distance; 0 off the stairs."""
        if not len(self.treads):
            return np.zeros_like(self.distance)
        middle, depth = self.treads[
            np.rint(np.interp(self.distance, self.treads[:, 0], np.arange(len(self.treads)))).astype(int)
        ].T
        return np.where(np.abs(self.distance - middle) < 0.75 * depth, depth, 0)


def survey(ground: Ground, distance: Floats, position: Floats, size: float) -> Survey:
    """From the surface nearest to the point at distance 0, and staying on it under bridges and ceilings."""
    if isinstance(ground, Level):
        return Survey(distance, np.full(len(distance), ground.height), np.empty((0, 2)))
    start = int(np.abs(distance).argmin())
    floor = _floor_near(ground, position[start], size)
    behind, ahead = (_followed(ground, line, floor, size) for line in (position[start::-1], position[start:]))
    height = np.r_[behind[:0:-1], ahead]
    gaps = [
        a
        for a, b in runs(np.isnan(height))
        if b > start and (b == len(height) or distance[b] - distance[a] > _WIDEST_CRACK * size)
    ]
    height = height[
        np.maximum.accumulate(np.where(np.isnan(height), np.isfinite(height).argmax(), np.arange(len(height))))
    ]

    shin = vector(position[start:, 0], position[start:, 1], height[start:] + HIGHEST_STEP * size)
    walls = start + np.flatnonzero(ground.crosses(shin[:-1], shin[1:]))
    hazards = [(float(distance[i]) - 0.2 * size, "a wall") for i in walls[:1]]
    hazards += [(float(distance[i]), "a hole, a drop or the ground's edge") for i in gaps[:1]]
    return Survey(distance, height, _treads(distance, height, size), *min(hazards, default=(np.inf, "")))


def _floor_near(ground: Ground, point: Floats, size: float) -> float:
    """The surface that the point stands on or hangs over, or else the first one above it."""
    for headroom in HIGHEST_STEP * size * 2.0 ** np.arange(12):
        height = float(ground.under(point[None], float(headroom))[0][0])
        if np.isfinite(height):
            return height
    raise Refusal(
        f"There is no ground at the walk's start, ({point[0]:.2f}, {point[1]:.2f}). "
        "Move the character or its path over the ground"
    )


def _followed(ground: Ground, line: Floats, floor: float, size: float) -> Floats:
    """Heights along the line; NaN where there is no surface within a step of the last one."""
    heights, done, chunk = np.empty(len(line)), 0, _CHUNK
    while done < len(line):
        found = ground.under(line[done : done + chunk] * (1, 1, 0) + (0, 0, floor), HIGHEST_STEP * size)[0]
        found[found < floor - 1.1 * HIGHEST_STEP * size] = np.nan
        strayed = np.flatnonzero(np.abs(found - floor) > 0.25 * HIGHEST_STEP * size)
        count = int(strayed[0]) + 1 if len(strayed) else len(found)
        heights[done : done + count] = found[:count]
        floor = float(found[count - 1]) if len(strayed) else floor
        done, chunk = done + count, min(_CHUNK, 32 + 3 * count)
    return heights


def _treads(distance: Floats, height: Floats, size: float) -> Floats:
    """A flight also counts the spot before its first riser and the one after its last."""
    steep = np.abs(np.diff(height)) > np.maximum(LOWEST_RISER * size, 1.5 * np.diff(distance))
    risers = np.array([(distance[a] + distance[b]) / 2 for a, b in runs(steep)])
    depths, treads = np.diff(risers), []
    for first, last in runs((depths > _SHALLOWEST_TREAD * size) & (depths < _DEEPEST_TREAD * size)):
        depth = float(depths[first:last].mean())
        edges = np.r_[risers[first] - depth, risers[first : last + 1], risers[last] + depth]
        treads += [(middle, depth) for middle in (edges[1:] + edges[:-1]) / 2]
    return np.array(sorted(treads)).reshape(-1, 2)
