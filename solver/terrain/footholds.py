"""Choosing where near its planned place each foot stands: on one tread, and out of every riser.

A foot is tried a little ahead and behind, turned out, and to each side. Each try stands on the highest ground under
it, so none is inside anything, and the best is the one with the least of its sole in the air.
`size` is the height of the hips. A place is a footprint's move from foot space to world space.
"""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, dot, vector
from ...geometry.ground import Ground
from ...geometry.signals import linearstep
from ..body.body import Body, Leg
from ..body.foot import Foot
from .ground_profile import HIGHEST_STEP, LOWEST_RISER
from .ground_snap import LOWEST_BUMP, ground_under, levelled, on_surface

_RISER_GAP = 0.02  # hip heights between a foot and a riser
# A leg leans out over its foot, and would like room for that. In hip heights: distances behind the heel and ahead of
# the toes, and the height of a riser that is in the way there.
_ROOM_FOR_CALF = np.array([0.05, 0.08, 0.11, 0.14]), np.empty(0), 0.29
_ROOM_FOR_PASTERN = np.array([0.04, 0.07, 0.1, 0.13, 0.16, 0.19]), np.array([0.04, 0.07, 0.1, 0.13]), 0.025
_GRID = 0.5 * _RISER_GAP  # hip heights between the points at which the ground is read
_SAMPLES_ALONG_THE_BACK = 17
_PLACES_AT_ONCE = 32  # bounds the memory

# What a foot may do to find a better hold, and what that costs against the share of its sole that is in the air.
_SLIDES = np.linspace(-0.8, 0.8, 41)  # forwards, in foot lengths
_FOOT_LENGTHS = 0.2, 0.35  # hip heights: a foot slides as far as one of a length between these would
_SIDE_STEPS = (-1.0, -0.5, 0.5, 1.0)  # foot widths
_TURNS = np.radians([12.0, 24.0, 36.0]).tolist()  # toes outwards
_SLIDE_COST, _OTHER_TREAD_COST = 0.05, 2.0  # for the square of a slide
_SIDE_STEP_COST, _TURN_COST = 0.25, 0.25  # for the square of each
_CRAMPED_COST = 0.6  # for having none of the room that the leg would like
_BALL_WEIGHT = 4.0  # how much more the ball needs ground under it than the heel and the toes do
_BALL_BREADTH = 0.2  # foot lengths
_GOOD_ENOUGH = 0.12  # Below this cost, nothing but sliding is tried.
_MOST_IN_AIR = 0.7  # the share of its sole that a dragged footprint may have off its tread


def find_footholds(body: Body, leg: Leg, ground: Ground, places: Floats, is_landing: Bools) -> tuple[Floats, Bools]:
    """Moves level places that are at the trajectory's height to the best holds nearby, and rests them on the ground.
    Also returns whether each one found any. `is_landing` is for those that end a jump, with the hips over the gap."""
    if len(body.legs) > 2:
        places = np.where(is_landing[:, None, None], places, _along_slope(body, leg, ground, places))
    only_slid = [(0.0, 0.0)]
    any_way = only_slid + [(0.0, turn) for turn in _TURNS if body.plantigrade] + [(step, 0.0) for step in _SIDE_STEPS]
    best, cost = places.copy(), _try(body, leg.foot, ground, places, np.eye(4)[None])[0][:, 0]
    for good_enough, ways in ((0.0, only_slid), (_GOOD_ENOUGH, any_way)):
        poor = np.flatnonzero(cost > good_enough)
        for first in range(0, len(poor), _PLACES_AT_ONCE):
            batch = poor[first : first + _PLACES_AT_ONCE]
            best[batch], cost[batch] = _best_holds(body, leg, ground, places[batch], ways)
    settled, found = on_surface(leg.foot, ground, best, body.hip_height)
    return settled, found & (np.abs(settled[:, 2, 3] - places[:, 2, 3]) < 2 * HIGHEST_STEP * body.hip_height)


def on_nearest_tread(body: Body, foot: Foot, ground: Ground, place: Floats) -> Floats | None:
    """A place that the animator chose, slid no further than it takes to get out of a riser, and rested on the ground.

    None where there is no ground under it.
    """
    level, slides = levelled(place[None]), _slides(foot, body.hip_height)
    holds = _try(body, foot, ground, level, slides)[0][0] <= _MOST_IN_AIR
    if holds.any():
        level = level @ slides[np.where(holds, np.abs(_SLIDES), np.inf).argmin()]
    [rested], [found] = on_surface(foot, ground, level, body.hip_height)
    return rested if found else None


def _along_slope(body: Body, leg: Leg, ground: Ground, places: Floats) -> Floats:
    """Forefeet stand a back's length ahead of the hind ones along the ground, which is less than that in plan."""
    ahead, forward = float(leg.home[1]), places[:, :3, 1]
    shares = np.linspace(0, 1, _SAMPLES_ALONG_THE_BACK)
    line = places[:, None, :3, 3] + ((shares - 1) * ahead)[:, None] * forward[:, None]
    heights = np.empty(line.shape[:2])
    floor = places[:, 2, 3]
    for i in range(len(shares)):  # Step by step, so as to stay on this surface under a bridge.
        found = ground.under(vector(line[:, i, 0], line[:, i, 1], floor), HIGHEST_STEP * body.hip_height)[0]
        heights[:, i] = floor = np.where(found > floor - 2 * HIGHEST_STEP * body.hip_height, found, floor)
    from_hind_feet = np.maximum.accumulate(np.hypot(shares * ahead, heights - places[:, 2:3, 3]), axis=1)
    reached = np.maximum((from_hind_feet <= abs(ahead) + _RISER_GAP * body.hip_height).sum(axis=1) - 1, 0)
    line[..., 2] = heights
    return rotations.transform(places[:, :3, :3], line[np.arange(len(line)), reached])


def _slides(foot: Foot, size: float) -> Floats:
    return rotations.translation(vector(0, _SLIDES * np.clip(foot.length / size, *_FOOT_LENGTHS) * size, 0))


def _best_holds(
    body: Body, leg: Leg, ground: Ground, places: Floats, ways: list[tuple[float, float]]
) -> tuple[Floats, Floats]:
    """For each place, the best of these side steps and turns with any slide, and its cost."""
    (steps, turns), middle = np.transpose(ways), leg.foot.outline.mean(axis=0)
    aside = middle + vector(steps * leg.foot.width, 0, 0)
    turned = rotations.carrying(rotations.yawed(-leg.side * turns), middle, aside)
    moves = (_slides(leg.foot, body.hip_height) @ turned[:, None]).reshape(-1, 4, 4)
    cost, tread = _try(body, leg.foot, ground, places, moves)
    cost += np.repeat(_SIDE_STEP_COST * steps**2 + _TURN_COST * turns**2, len(_SLIDES))
    slid, rows = np.tile(_SLIDES**2, len(ways)), np.arange(len(places))
    # A foot is slow to change treads, which would upset the rhythm, and free to move about on the one that it takes.
    taken = tread[rows, (cost + _OTHER_TREAD_COST * slid).argmin(axis=1), None]
    cost += _SLIDE_COST * slid + _OTHER_TREAD_COST * (np.abs(tread - taken) > LOWEST_RISER * body.hip_height)
    best = cost.argmin(axis=1)
    return places @ moves[best], cost[rows, best]


def _try(body: Body, foot: Foot, ground: Ground, places: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """For each level place and each move of the foot within it, (places, moves): the cost of standing there, and the
    height of the tread that the foot would be on, slopes aside."""
    size, sole, middle = body.hip_height, foot.sole_edge, foot.outline.mean(axis=0)
    around = _with_gap(foot, _RISER_GAP * size)
    behind, ahead, lowest_wall = _ROOM_FOR_CALF if body.plantigrade else _ROOM_FOR_PASTERN
    beyond = vector(middle[0], np.r_[foot.outline[0, 1] - behind * size, foot.outline[-1, 1] + ahead * size], 0)
    probes = rotations.move(moves[:, None], np.vstack([sole, around, beyond]))
    points, heights, slopes = _read_ground(ground, places, probes, size)
    slope = slopes[:, :, : len(sole)].mean(axis=2, keepdims=True)
    tiers = np.nan_to_num(heights - dot(points - middle[:2], slope), nan=-np.inf)
    under_sole, under_around, under_beyond = np.split(tiers, [len(sole), 2 * len(sole)], axis=2)

    top = np.maximum(under_sole, under_around).max(axis=2, keepdims=True, initial=-1e3 * size)
    in_air = linearstep((top - under_sole) / size, LOWEST_BUMP, LOWEST_RISER)
    cramped = (under_beyond - top) / size > lowest_wall
    near_ball = np.exp(-(((sole[:, 1] - foot.ball_pivot.real) / max(_BALL_BREADTH * foot.length, 1e-9)) ** 2))
    cost = np.average(in_air, axis=2, weights=1 + (_BALL_WEIGHT - 1) * near_ball)
    return cost + _CRAMPED_COST * cramped.mean(axis=2), top[..., 0]


def _with_gap(foot: Foot, gap: float) -> Floats:
    """The sole's edge, moved out by the gap, or at the ends by as much as the foot needs to roll."""
    (left, back, _), (right, front, _) = foot.sole_edge.min(axis=0), foot.sole_edge.max(axis=0)
    behind, ahead = np.maximum(gap, np.add(foot.overswing, gap / 2))
    x = np.interp(foot.sole_edge[:, 0], [left, right], [left - gap, right + gap])
    return vector(x, np.interp(foot.sole_edge[:, 1], [back, front], [back - behind, front + ahead]), 0)


def _read_ground(ground: Ground, places: Floats, points: Floats, size: float) -> tuple[Floats, Floats, Floats]:
    """Snaps points (..., 3) of foot space to a grid, so that the tries share their readings of the ground.
    Returns them (..., 2), and for each place their heights above it and the slopes there, along its own axes."""
    x, y = np.rint(points[..., :2].reshape(-1, 2).T / (_GRID * size))
    cells, cell_of = np.unique(x + 1j * y, return_inverse=True)
    grid, cell_of = vector(cells.real, cells.imag, 0) * _GRID * size, cell_of.reshape(points.shape[:-1])
    heights, slopes = ground_under(ground, rotations.move(places[:, None], grid), size)
    return grid[cell_of, :2], (heights - places[:, 2:3, 3])[:, cell_of], (slopes @ places[:, :2, :2])[:, cell_of]
