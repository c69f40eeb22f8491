"""A ground made of triangles."""

from functools import cached_property

import numpy as np

from . import rotations
from .arrays import Bools, Floats, Ints, Z, cross, dot, length, unit
from .box_tree import BoxTree
from .signals import lerp

_SEAM = 1e-5  # Blender units: closes the cracks that rounding leaves between faces and between objects
_STEEPEST = 0.01  # a face whose normal has less Z than this is a wall, and has no height


class MeshGround:
    """A `Ground`. The triangles may be of any size, and may face either way."""

    def __init__(self, vertices: Floats, triangles: Ints) -> None:
        """World positions (vertices, 3), and at least one row of three indices into them."""
        self._vertices, self._triangles = vertices, triangles
        a, b, c = self._corners(np.arange(len(triangles)))
        self._tree = BoxTree(np.minimum(np.minimum(a, b), c) - _SEAM, np.maximum(np.maximum(a, b), c) + _SEAM)

    @classmethod
    def joined(cls, parts: list[tuple["MeshGround", Floats]]) -> "MeshGround":
        """One ground of several, each moved by a (4, 4) transform."""
        vertices = [rotations.move(move, ground._vertices) for ground, move in parts]
        firsts = np.cumsum([0, *map(len, vertices[:-1])])
        triangles = [ground._triangles + first for (ground, _), first in zip(parts, firsts, strict=True)]
        return cls(np.concatenate(vertices), np.concatenate(triangles))

    def under(self, points: Floats, headroom: float) -> tuple[Floats, Floats]:
        tops = points.reshape(-1, 3) + np.array([0.0, 0.0, headroom])
        tops[:, 2] = np.minimum(tops[:, 2], 1e30)  # The tree's empty boxes are at infinity.
        heights, normals = np.full(len(tops), np.nan), np.tile(Z, (len(tops), 1))
        for query, triangle in self._tree.overlaps(tops - np.array([0.0, 0.0, np.inf]), tops):
            height, normal = _surface_at(tops.take(query, axis=0), *self._corners(triangle))
            height[height > tops[query, 2] + _SEAM] = np.nan
            np.fmax.at(heights, query, height)
            highest = height == heights[query]
            normals[query[highest]] = normal[highest]
        return heights.reshape(points.shape[:-1]), normals.reshape(points.shape)

    def crosses(self, starts: Floats, ends: Floats) -> Bools:
        crossed = np.zeros(len(starts), bool)
        for query, triangle in self._tree.overlaps(np.minimum(starts, ends), np.maximum(starts, ends)):
            # Few of the segments that are near a triangle reach its plane, and that is quick to tell.
            normal, offset = (part.take(triangle, axis=0) for part in self._planes)
            before, after = (dot(end.take(query, axis=0), normal) - offset for end in (starts, ends))
            through = np.flatnonzero((before * after <= 0) & (np.abs(before - after) > _SEAM))
            query, share = query[through], before[through] / (before - after)[through]
            point = lerp(starts[query], ends[query], share[:, None])
            crossed[query[_is_within(point, normal[through], *self._corners(triangle[through]))]] = True
        return crossed

    @cached_property
    def _planes(self) -> tuple[Floats, Floats]:
        """Each triangle's unit normal, which is 0 if it has no area, and its plane's distance from the origin."""
        a, b, c = self._corners(np.arange(len(self._triangles)))
        normal = np.ascontiguousarray(unit(cross(b - a, c - a), fallback=np.zeros(3)))
        return normal, dot(a, normal)

    def _corners(self, triangle: Ints) -> Floats:
        """(3 corners, triangles, 3)"""
        return self._vertices.take(self._triangles.take(triangle, axis=0).T, axis=0)


def _surface_at(point: Floats, a: Floats, b: Floats, c: Floats) -> tuple[Floats, Floats]:
    """Each triangle's height on the vertical through its point (NaN where that misses it), and its upward normal."""
    normal = cross(b - a, c - a)
    winding = np.where(normal[:, 2] < 0, -1.0, 1.0)
    normal *= (winding / np.maximum(length(normal), 1e-300))[:, None]
    inside = normal[:, 2] > _STEEPEST
    for start, end in ((a, b), (b, c), (c, a)):
        (edge_x, edge_y, _), (to_x, to_y, _) = (end - start).T, (point - start).T
        inside &= winding * (edge_x * to_y - edge_y * to_x) >= -_SEAM * (np.abs(edge_x) + np.abs(edge_y))
    height = a[:, 2] - dot((point - a)[:, :2], normal[:, :2]) / np.maximum(normal[:, 2], _STEEPEST)
    return np.where(inside, height, np.nan), normal


def _is_within(point: Floats, normal: Floats, a: Floats, b: Floats, c: Floats) -> Bools:
    """Whether each point in its triangle's plane is in the triangle, edges included."""
    within = np.ones(len(point), bool)
    for first, second in ((a, b), (b, c), (c, a)):
        within &= dot(cross(second - first, point - first), normal) >= -_SEAM * length(second - first)
    return within
