"""A skin that is posed as a plain Armature modifier poses it: each vertex is a weighted mean of its bones' moves."""

from typing import NamedTuple

import numpy as np

from ...anatomy.skeleton import Skin
from ...geometry.arrays import Floats, Ints

_VERTICES_AT_ONCE = 512  # Neighbours in a mesh share their bones, so a block has few.


class _Block(NamedTuple):
    """A run of vertices, and the bones that move any of them."""

    vertices: slice
    bones: Ints
    weighted_points: Floats  # (vertices, 4 bones): a vertex's weight on each bone, times its x, y, z and 1


class LinearSkin:
    def __init__(self, skin: Skin) -> None:
        self._count, self._centre = len(skin.points), skin.points.mean(axis=0)
        starts = range(0, self._count, _VERTICES_AT_ONCE)
        self._blocks = [_block(skin, slice(start, start + _VERTICES_AT_ONCE), self._centre) for start in starts]

    def posed(self, moves: Floats, origins: Floats) -> Floats:
        """(vertices, 3, frames) in single precision, each frame measured from its own of the `origins` (frames, 3).

        `moves` (frames, bones + 1, 4, 4) take points from rest to the pose. The last is the armature object's.
        """
        moves = moves[:, :, :3].copy()
        moves[..., 3] += moves[..., :3] @ self._centre - origins[:, None]
        by_bone = np.ascontiguousarray(moves.transpose(1, 3, 2, 0), np.float32)
        points = np.empty((self._count, 3 * len(moves)), np.float32)
        for vertices, bones, weighted_points in self._blocks:
            np.matmul(weighted_points, by_bone[bones].reshape(-1, 3 * len(moves)), out=points[vertices])
        return points.reshape(self._count, 3, -1)


def _block(skin: Skin, vertices: slice, centre: Floats) -> _Block:
    """A vertex that no bone moves goes with the object."""
    weights = skin.weights(np.arange(len(skin.points))[vertices])
    weights = np.column_stack([weights, ~weights.any(axis=1)]).astype(np.float32)
    points = np.column_stack([skin.points[vertices] - centre, np.ones(len(weights))]).astype(np.float32)
    bones = np.flatnonzero(weights.any(axis=0))
    return _Block(vertices, bones, (weights[:, bones, None] * points[:, None]).reshape(len(points), -1))
