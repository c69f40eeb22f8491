"""The patches of skin that a body stands on at rest."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..geometry.arrays import Bools, Floats, Ints, length
from .skeleton import Skeleton, Skin, family

SLICES = 12  # of a patch, from back to front

# As shares of the body's height at rest:
_PATCH_HEIGHT = 0.05
_JOINING_GAP = 0.012  # pieces that are nearer than this, such as a boot and its heel, are one patch
_ON_THE_MIDLINE = 0.002
_TOUCHING = 0.025
_FOOT_REACH = 0.2  # from its ankle


@dataclass(frozen=True)
class Patch:
    """A foot, or something else that touches the floor at rest on one side of the body, such as a staff."""

    slices: list[Ints]  # its vertices, in `SLICES` groups from back to front
    underside: Ints  # (SLICES,): the lowest vertex of each slice at rest
    is_paired: bool  # whether there is another across the body, as there is for a foot


def standing_patches(
    skeleton: Skeleton, skin: Skin, axes: Floats, ankles: Floats, carried: tuple[str, ...]
) -> list[Patch]:
    """`axes` has the body's right, forward and up as columns. `ankles` (n, 3) say only where the floor is looked for.

    What lies across the midline, as a tail, a belly or the hem of a gown does, is left out: it is meant to trail.
    So is the skin of the bones that are `carried`.
    """
    middle = ankles.mean(axis=0)
    places = (skin.points - middle) @ axes
    height, heights = float(np.ptp(places[:, 2])), places[:, 2]
    under_the_body = length(places[:, :2]) <= length((ankles - middle) @ axes[:, :2]).max() + _FOOT_REACH * height
    if carried:
        heights = np.where(skin.weights(np.arange(len(heights))) @ family(skeleton, carried) > 0.5, np.inf, heights)
    floor = heights[under_the_body].min() if under_the_body.any() else heights.min()  # A tail may hang lower.
    is_low = heights <= floor + _PATCH_HEIGHT * height
    low = np.flatnonzero(is_low)

    # Big feet may overlap, and then only their bones tell them apart.
    rightward = (skin.weights(low) @ (skeleton.rest[:, :3, 3] - middle)) @ axes[:, 0]
    sides = np.where(np.abs(rightward) > _ON_THE_MIDLINE * height, rightward, places[low, 0]) > 0
    edges = np.searchsorted(low, skin.edges[is_low[skin.edges].all(axis=1)])
    labels = _connected(len(low), np.concatenate([edges, _neighbours(places[low, :2], sides, _JOINING_GAP * height)]))

    pieces = [low[labels == label] for label in np.unique(labels)]
    pieces = [piece for piece in pieces if heights[piece].min() <= floor + _TOUCHING * height]
    pieces = [piece for piece in pieces if _is_on_one_side(places[piece, 0], _ON_THE_MIDLINE * height)]
    centres = np.array([places[piece, :2].mean(axis=0) for piece in pieces])
    return [
        _patch(piece, places, is_paired=bool(length(centres * (-1, 1) - centre).min() < abs(centre[0]) / 2))
        for piece, centre in zip(pieces, centres, strict=True)
    ]


def _patch(vertices: Ints, places: Floats, is_paired: bool) -> Patch:
    back_to_front = vertices[np.argsort(places[vertices, 1])]
    slices = np.array_split(np.repeat(back_to_front, -(-SLICES // len(vertices))), SLICES)
    return Patch(slices, np.array([each[places[each, 2].argmin()] for each in slices]), is_paired)


def _is_on_one_side(rightward: Floats, margin: float) -> bool:
    """Feet that touch, or overlap a little, are still one on each side."""
    return bool(abs(rightward.min() + rightward.max()) / 2 > max(margin, np.ptp(rightward) / 4))


def _neighbours(places: Floats, sides: Bools, gap: float) -> Ints:
    """(pairs, 2): enough pairs to join the points (n, 2) of one side that share or adjoin a cell of a grid."""
    cells = list(map(tuple, np.c_[np.floor(places / max(gap, 1e-12)), sides].astype(int).tolist()))
    one_in = {cell: point for point, cell in enumerate(cells)}
    pairs = [(point, one_in[cell]) for point, cell in enumerate(cells)]
    for (x, y, side), point in one_in.items():
        around = ((x + right, y + ahead, side) for right, ahead in product((-1, 0, 1), repeat=2))
        pairs += [(point, one_in[cell]) for cell in around if cell in one_in]
    return np.array(pairs)


def _connected(count: int, pairs: Ints) -> Ints:
    """For each of `count` points, the lowest number among those that the pairs join it to."""
    labels = np.arange(count)
    while (labels[pairs[:, 0]] != labels[pairs[:, 1]]).any():
        ends = labels[pairs]
        np.minimum.at(labels, ends.max(axis=1), ends.min(axis=1))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels
