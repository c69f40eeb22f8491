"""The ground along a line: its height, its stairs, and the first thing that stops a walker."""

from dataclasses import dataclass

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, vector
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import runs

WALL, GAP = "a wall", "a hole, a drop or the ground's edge"

# In hip heights.
HIGHEST_STEP = 0.5
LOWEST_RISER = 0.04
_WIDEST_CRACK = 0.15
_SHALLOWEST_TREAD, _DEEPEST_TREAD = 0.12, 0.7
WALL_BERTH = 0.2

_TREAD_REACH = 0.75  # of a tread's depth from its middle, within which a walker is on the stairs
_STEEPEST_RAMP = 1.5  # rise over run; what is steeper is a riser
# In highest steps: the deepest drop that is followed, and the change after which the ground is read from a new height.
_DEEPEST_DROP, _NEW_FLOOR = 1.1, 0.25
_HEADROOM_DOUBLINGS = 12
_CHUNK, _SMALLEST_CHUNK = 1024, 32  # points that are read at once


@dataclass(frozen=True)
class GroundProfile:
    distance: Floats
    height: Floats
    treads: Floats  # (n, 2) the distance to the middle of each stair, and its depth
    hazard_at: float = np.inf
    hazard: str = ""
    remedy: str = ""  # besides going round it

    @property
    def tread_depth(self) -> Floats:
        """At each distance; 0 off the stairs."""
        if not len(self.treads):
            return np.zeros_like(self.distance)
        nearest = np.rint(np.interp(self.distance, self.treads[:, 0], np.arange(len(self.treads)))).astype(int)
        middle, depth = self.treads[nearest].T
        return np.where(np.abs(self.distance - middle) < _TREAD_REACH * depth, depth, 0)


def profile_along(ground: Ground, distance: Floats, position: Floats, size: float) -> GroundProfile:
    """From the surface nearest to the point at distance 0, and staying on it under bridges and ceilings."""
    if isinstance(ground, LevelGround):
        return GroundProfile(distance, np.full(len(distance), ground.height), np.empty((0, 2)))
    start = int(np.abs(distance).argmin())
    floor = floor_near(ground, position[start], size)
    behind, ahead = (heights_along(ground, line, floor, size) for line in (position[start::-1], position[start:]))
    height = np.r_[behind[:0:-1], ahead]
    holes = [(first, end) for first, end in runs(np.isnan(height)) if end > start]
    widest = _WIDEST_CRACK * size
    gaps = [first for first, end in holes if end == len(height) or distance[end] - distance[first] > widest]
    last_known = np.where(np.isnan(height), np.isfinite(height).argmax(), np.arange(len(height)))
    height = height[np.maximum.accumulate(last_known)]
    shin = vector(position[start:, 0], position[start:, 1], height[start:] + HIGHEST_STEP * size)
    walls = start + np.flatnonzero(ground.crosses(shin[:-1], shin[1:]))
    hazards = [(float(distance[i]) - WALL_BERTH * size, WALL) for i in walls[:1]]
    hazards += [(float(distance[i]), GAP) for i in gaps[:1]]
    return GroundProfile(distance, height, treads_of(distance, height, size), *min(hazards, default=(np.inf, "")))


def floor_near(ground: Ground, point: Floats, size: float) -> float:
    """The surface that the point stands on or hangs over, or else the first one above it."""
    for headroom in HIGHEST_STEP * size * 2.0 ** np.arange(_HEADROOM_DOUBLINGS):
        height = float(ground.under(point[None], float(headroom))[0][0])
        if np.isfinite(height):
            return height
    raise Refusal(
        f"There is no ground at the walk's start, ({point[0]:.2f}, {point[1]:.2f}). "
        "Move the character or its path over the ground"
    )


def heights_along(ground: Ground, line: Floats, floor: float, size: float) -> Floats:
    """Heights along the line; NaN where there is no surface within a step of the last one."""
    heights, done, chunk = np.empty(len(line)), 0, _CHUNK
    while done < len(line):
        found = ground.under(line[done : done + chunk] * (1, 1, 0) + (0, 0, floor), HIGHEST_STEP * size)[0]
        found[found < floor - _DEEPEST_DROP * HIGHEST_STEP * size] = np.nan
        strayed = np.flatnonzero(np.abs(found - floor) > _NEW_FLOOR * HIGHEST_STEP * size)
        count = int(strayed[0]) + 1 if len(strayed) else len(found)
        heights[done : done + count] = found[:count]
        floor = float(found[count - 1]) if len(strayed) else floor
        done, chunk = done + count, min(_CHUNK, _SMALLEST_CHUNK + 3 * count)
    return heights


def treads_of(distance: Floats, height: Floats, size: float) -> Floats:
    """A flight also counts the spot before its first riser and the one after its last."""
    steep = np.abs(np.diff(height)) > np.maximum(LOWEST_RISER * size, _STEEPEST_RAMP * np.diff(distance))
    risers = np.array([(distance[a] + distance[b]) / 2 for a, b in runs(steep)])
    depths, treads = np.diff(risers), []
    for first, last in runs((depths > _SHALLOWEST_TREAD * size) & (depths < _DEEPEST_TREAD * size)):
        depth = float(depths[first:last].mean())
        edges = np.r_[risers[first] - depth, risers[first : last + 1], risers[last] + depth]
        treads += [(middle, depth) for middle in (edges[1:] + edges[:-1]) / 2]
    return np.array(sorted(treads)).reshape(-1, 2)
