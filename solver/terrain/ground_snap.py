"""Resting a footprint on the ground's surface.

`size` is the height of the hips. A place is a footprint's move from foot space to world space.
"""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, cross, dot, unit, vector
from ...geometry.ground import Ground
from ..body.foot import Foot
from .ground_profile import HIGHEST_STEP, LOWEST_RISER

LOWEST_BUMP = 0.015  # hip heights; a foot stands on a lower one as if it were not there
_STEEPEST_FACE = np.radians(62.0)  # A steeper one is a riser or the side of a stone, and tilts no foot.
_MOST_SIDE_TILT = np.radians(30.0)  # Across a steeper slope, an ankle bends no further and the foot stands on its edge.


def on_surface(foot: Foot, ground: Ground, places: Floats, size: float) -> tuple[Floats, Bools]:
    """Tilts each place, and raises or lowers it, until the sole rests on the highest ground under it.
    Also returns whether there was any."""
    level = levelled(places)
    sole = rotations.move(level[:, None], foot.underside * (1, 1, 0))
    heights, slopes = ground_under(ground, sole, size)
    found: Bools = np.isfinite(heights).sum(axis=1) > 0
    slope = _resting_slope(sole, heights, slopes, size)

    # A boot that is part of the shin cannot tilt sideways at all.
    right, forward = level[:, :2, 0], level[:, :2, 1]
    steepest_across = np.tan(_MOST_SIDE_TILT * (1 - foot.boot)) * np.hypot(1, dot(slope, forward))
    slope += right * (np.clip(dot(slope, right), -steepest_across, steepest_across) - dot(slope, right))[:, None]
    up = unit(vector(-slope[:, 0], -slope[:, 1], 1))
    forward = unit(vector(forward[:, 0], forward[:, 1], dot(slope, forward)))
    tilted = rotations.transform(rotations.basis(cross(forward, up), forward), places[:, :3, 3])

    # Tilting draws the sole in, so the ground is read again under where it now is.
    sole = rotations.move(tilted[:, None], np.vstack([foot.underside, foot.skin]) * (1, 1, 0))
    highest = np.fmax.reduce(heights, axis=1, initial=-np.inf)
    probes = vector(sole[..., 0], sole[..., 1], np.where(found, highest, places[:, 2, 3])[:, None])
    depths = ground.under(probes, HIGHEST_STEP * size)[0] - sole[..., 2]
    tilted[:, 2, 3] += np.nan_to_num(np.fmax.reduce(depths, axis=1))
    return tilted, found


def ground_under(ground: Ground, points: Floats, size: float) -> tuple[Floats, Floats]:
    """The heights and the slopes (rise along X and Y) under each footprint's points (footprints, n, 3).
    The ground is followed up a second step, which a long foot on steep stairs reaches over."""
    heights, normals = ground.under(points, HIGHEST_STEP * size)
    highest = np.fmax.reduce(heights, axis=1)
    if len(rising := np.flatnonzero(highest > points[:, 0, 2] + LOWEST_RISER * size)):
        raised = vector(points[rising, :, 0], points[rising, :, 1], highest[rising, None])
        heights[rising], normals[rising] = ground.under(raised, HIGHEST_STEP * size)
    is_gentle = normals[..., 2:] > np.cos(_STEEPEST_FACE)
    return heights, np.where(is_gentle, -normals[..., :2] / normals[..., 2:], 0)


def _resting_slope(sole: Floats, heights: Floats, slopes: Floats, size: float) -> Floats:
    """Of the faces' slopes under each sole, and their mean, the one that leaves the least air beneath it."""
    tried = np.concatenate([slopes.mean(axis=1, keepdims=True), slopes], axis=1)
    tiers = np.nan_to_num(heights, nan=-1e3 * size)[:, None] - tried @ (sole - sole[:, :1])[..., :2].transpose(0, 2, 1)
    air = np.minimum(tiers.max(axis=2, keepdims=True) - tiers, LOWEST_RISER * size)
    # On gentle ground the mean is best: it keeps the heel and the toes equally near.
    best = np.where(air[:, 0].max(axis=1) < LOWEST_BUMP * size, 0, (air**2).sum(axis=2).argmin(axis=1))
    resting: Floats = tried[np.arange(len(tried)), best]
    return resting


def levelled(places: Floats) -> Floats:
    """With the same positions and headings, and no tilt."""
    return rotations.transform(rotations.yawed(rotations.heading_of(places[..., :3, 1])), places[..., :3, 3])
