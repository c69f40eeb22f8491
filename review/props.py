"""Meshes that the render adds to a character: the floor, and a body for an armature that has none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Floats, Ints, X, length, vector
from ..geometry.ground import Ground
from ..geometry.rotations import basis, move, rotate
from . import theme
from .camera import CameraTrack
from .stick_figure import StickFigure

_TILE_LEGS = 0.4
HEADROOM_LEGS = 0.6
_CELLS_PER_TILE_CUT_AWAY = 24
_MOST_CELLS = 400  # each way
_RINGS, _MERIDIANS = 10, 12


@dataclass(frozen=True)
class Prop:
    points: Floats
    faces: Ints  # (faces, corners)
    colours: Floats  # (faces, 3), sRGB from 0 to 255


def tile_size(track: CameraTrack, span: float) -> float:
    """Whole pairs of tiles fit the stride, so that the floor looks the same at both of its ends."""
    pairs = track.distance / (2 * _TILE_LEGS * span)
    return track.distance / (2 * max(1, round(pairs))) if pairs > 0.15 else _TILE_LEGS * span


def drape(track: CameraTrack, ground: Ground, along: ArrayLike, aside: ArrayLike, span: float) -> Floats:
    """The points of the ground at these distances along the track and to its left. NaN where there is none."""
    points = move(track.at(along), vector(0, aside, 0))
    points[..., 2], _ = ground.under(points, HEADROOM_LEGS * span)
    return points


def tiled_floor(track: CameraTrack, ground: Ground, radius: float, span: float, cut_away: bool) -> Prop:
    """The ground within `radius` of the track, without whatever hangs over it.

    Cut away, it is a fine, solid slice: steps show their profile, and a bank cannot hide the feet.
    """
    tile = tile_size(track, span)
    behind, ahead = np.ceil(np.array([radius, track.distance + radius]) / tile).astype(int)
    cells = int(np.clip(_MOST_CELLS / (behind + ahead), 1, _CELLS_PER_TILE_CUT_AWAY if cut_away else 2))
    beside = round((0.45 if cut_away else 1) * radius / tile * cells) + 1
    along, aside = np.arange(-behind * cells, ahead * cells + 1), np.arange(-beside, beside + 1)
    points = drape(track, ground, along[:, None] * tile / cells, aside * tile / cells, span)
    if cut_away:
        points[:, [0, -1], 2] = np.nan
    points, faces = points.reshape(-1, 3), _grid(len(along), len(aside))
    missing = np.isnan(points[:, 2])
    points[missing, 2] = track.start[2] - 3 * radius  # so that the faces along an edge make a wall
    colours = np.array(theme.TILES)[((along[:-1, None] // cells + aside[:-1] // cells) % 2).ravel()]
    colours[missing[faces].any(axis=1)] = theme.WALL
    kept = ~missing[faces].all(axis=1)
    return Prop(points, faces[kept], colours[kept])


def stand_in(figure: StickFigure, joints: Floats) -> Prop:
    """A capsule for each line of the figure in this pose."""
    down, round_ = np.linspace(0, np.pi, _RINGS)[:, None], np.linspace(0, 2 * np.pi, _MERIDIANS + 1)
    ball = vector(np.sin(down) * np.sin(round_), np.cos(down), np.sin(down) * np.cos(round_))
    capsules, colours = [], []
    for stroke in figure.strokes:
        for start, end in zip(joints[stroke.joints][:-1], joints[stroke.joints][1:], strict=True):
            capsule = ball * max(stroke.width / 2, 0.02 * figure.size)
            capsule[: _RINGS // 2, :, 1] += length(end - start)
            capsules.append(start + rotate(basis(X, end - start), capsule.reshape(-1, 3)))
            colours.append(theme.SIDES[stroke.side])
    faces = _grid(_RINGS, _MERIDIANS + 1)
    all_faces = np.concatenate([faces + number * len(capsule) for number, capsule in enumerate(capsules)])
    return Prop(np.concatenate(capsules), all_faces, np.repeat(colours, len(faces), axis=0))


def _grid(rows: int, columns: int) -> Ints:
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.hstack([corners, corners + columns, corners + columns + 1, corners + 1])
