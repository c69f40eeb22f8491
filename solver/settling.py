"""Laying a footprint on the ground: clear of edges, and flat on the surface."""

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Bools, Floats, Z, across, cross, dot, unit, vector
from .foot import Foot
from .ground import Ground
from .survey import HIGHEST_STEP, LOWEST_RISER

_PROBES_PER_FOOT = 24
_STEEPEST_SOLE = np.radians(40.0)


def off_edges(foot: Foot, ground: Ground, places: Floats, size: float) -> Floats:
    """Each level place, slid along its own length until the foot is on one tread and out of every riser."""
    spacing = max(foot.length, 0.15 * size) / _PROBES_PER_FOOT
    slides = np.arange(-18, 19)
    back, front = (round(float(y) / spacing) for y in foot.outline[[0, -1], 1])
    spanned = np.arange(back - 2, front + 3)  # with a finger's width to spare at each end
    line = np.arange(slides[0] + spanned[0], slides[-1] + spanned[-1] + 1)
    probes = vector(foot.outline[:2, :1], line * spacing, 0)
    heights = ground.under(rotations.move(places[:, None, None], probes), HIGHEST_STEP * size)[0]
    jumps = np.diff(
        np.nan_to_num(heights, nan=-1e3 * size), axis=2, prepend=np.nan_to_num(heights[..., :1], nan=-1e3 * size)
    )
    tiers = np.cumsum(jumps * (np.abs(jumps) > LOWEST_RISER * size), axis=2)  # the ground, less its slopes

    under = tiers[:, :, slides[:, None] + spanned - line[0]]  # (places, sides, slides, along the foot)
    off_level = under - under[..., len(spanned) // 2, None]
    in_riser, overhang = off_level > LOWEST_RISER * size / 2, off_level < -LOWEST_RISER * size / 2
    bearing = (spanned >= 0) & (spanned <= round(foot.ball_pivot.real / spacing) + 1)
    cost = (
        50 * in_riser.any(axis=3)
        + 10 * overhang[..., bearing | (spanned == 0)].mean(axis=3)
        + 2 * overhang.mean(axis=3)
    )
    cost = cost + 50 * np.isnan(heights[:, :, slides + spanned[len(spanned) // 2] - line[0]])
    best = slides[(cost.mean(axis=1) + 0.5 * (slides / _PROBES_PER_FOOT) ** 2).argmin(axis=1)]
    return places @ rotations.translation(vector(0, best * spacing, 0))


def on_surface(foot: Foot, ground: Ground, places: Floats, size: float) -> tuple[Floats, Bools]:
    """Each place raised or lowered and tilted onto the ground, and whether there was any under it."""
    level = rotations.transform(rotations.yawed(rotations.heading_of(places[:, :3, 1])), places[:, :3, 3])
    points = rotations.move(level[:, None], np.vstack([foot.outline.mean(axis=0), foot.outline]))
    heights, normals = ground.under(points, HIGHEST_STEP * size)
    found = np.abs(heights[:, 0] - places[:, 2, 3]) < 1e3 * size
    middle = vector(points[:, 0, 0], points[:, 0, 1], np.where(found, heights[:, 0], places[:, 2, 3]))

    # What overhangs an edge, or would be inside a riser, has no say.
    expected = _height_on_plane(points, middle, normals[:, 0])
    points[..., 2] = np.where(np.abs(heights - expected) < LOWEST_RISER * size, heights, expected)
    lengthwise, crosswise = (
        points[:, 5:].sum(axis=1) - points[:, 1:3].sum(axis=1),
        (points[:, 2::2] - points[:, 1::2]).sum(axis=1),
    )
    up = unit(cross(crosswise, lengthwise), normals[:, 0])
    up = np.where(up[:, 2:] > np.cos(_STEEPEST_SOLE), up, Z)
    middle[:, 2] += (points[..., 2] - _height_on_plane(points, middle, up)).max(axis=1)

    forward = across(level[:, :3, 1], up)
    origin = vector(places[:, 0, 3], places[:, 1, 3], _height_on_plane(places[:, None, :3, 3], middle, up)[:, 0])
    return rotations.transform(rotations.basis(cross(forward, up), forward), origin), found


def _height_on_plane(points: Floats, through: Floats, normal: Floats) -> Floats:
    return through[:, 2:] - dot((points - through[:, None])[..., :2], normal[:, None, :2]) / normal[:, 2:]
