"""A mesh's vertex groups, which Blender gives one vertex at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import bmesh
from mathutils.kdtree import KDTree

from ...geometry.arrays import Floats
from ..core.meshes import vertex_places

# For each of some vertices: the number and the weight of each group that it is in.
VertexGroups = Callable[[list[int]], Sequence[Sequence[tuple[int, float]]]]

_WORTH_A_COPY = 0.25  # of the vertices. A copy takes as long to make as so many do to read, and then reads much sooner.


def no_groups(vertices: list[int]) -> list[tuple[()]]:
    return [()] * len(vertices)


def stored_groups(mesh: Any) -> VertexGroups:
    """Of a mesh that is in the file, read only when they are asked for."""
    stored, asked, copy = mesh.vertices, 0, None

    def groups(vertices: list[int]) -> Sequence[Sequence[tuple[int, float]]]:
        nonlocal asked, copy
        asked += len(vertices)
        if asked < _WORTH_A_COPY * len(stored):
            return [[(each.group, each.weight) for each in stored[vertex].groups] for vertex in vertices]
        copy = copy or copied_groups(mesh) or no_groups
        return copy(vertices)

    return groups


def copied_groups(mesh: Any) -> VertexGroups | None:
    """They outlast an evaluated mesh, which goes with the next update. None if it has none."""
    copy: Any = bmesh.new(use_operators=False)
    copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
    copy.verts.ensure_lookup_table()
    layer = copy.verts.layers.deform.active

    def groups(vertices: list[int]) -> list[list[tuple[int, float]]]:
        copied = copy.verts
        return [copied[vertex][layer].items() for vertex in vertices]

    return None if layer is None else groups


def nearest_groups(mesh: Any, places: Floats) -> VertexGroups | None:
    """For each of `places`, the groups of the mesh's nearest vertex."""
    groups, tree = copied_groups(mesh), KDTree(len(mesh.vertices))
    for vertex, place in enumerate(vertex_places(mesh).tolist()):
        tree.insert(place, vertex)
    tree.balance()
    return groups and (lambda vertices: groups([tree.find(places[vertex])[1] for vertex in vertices]))
