"""A mesh with its modifiers applied and its shape keys kept. Blender and its exporters do only one or the other.

The modifiers are evaluated once for the basis and once for each shape key, and the results are matched up:

1. vertex for vertex, where a shape leaves the vertices as they were;
2. corner for corner, where it leaves the faces, and only changes which vertices merge, as under Mirror or Weld;
3. otherwise through the last stage of the stack that does match, whose surface carries the final vertices along.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ...geometry.arrays import Floats, Ints
from ..core.meshes import vertex_places
from ..core.shape_keys import shape_keys_of

_ORIGIN = "footfall_origin"  # an attribute that tells, after any modifiers, where on the basis a vertex came from
_SAME_ORIGIN, _NEAR_ORIGIN = 1e-5, 1e-2  # of the mesh's size; merging moves an origin a little
# An engine skins the mesh itself, and a simulation's state on one frame is not the mesh's shape.
_NOT_APPLIED = {"ARMATURE", "CLOTH", "SOFT_BODY", "COLLISION", "PARTICLE_SYSTEM"}


@dataclass(frozen=True)
class _Surface:
    """What some modifiers make of one shape."""

    places: Floats  # (vertices, 3)
    origins: Floats  # (vertices, 3)
    corners: Ints  # the vertex at each corner of each face

    def has_vertices_of(self, other: "_Surface") -> bool:
        if len(self.places) != len(other.places):
            return False
        return np.array_equal(self.corners, other.corners) or _agree(self.origins, other.origins, _SAME_ORIGIN)

    def has_faces_of(self, other: "_Surface") -> bool:
        if not 0 < len(self.corners) == len(other.corners):
            return False
        return _agree(self.origins[self.corners], other.origins[other.corners], _NEAR_ORIGIN)


@dataclass(frozen=True)
class _Shape:
    """A shape key after all the modifiers."""

    places: Floats  # (vertices, 3)
    corners: Ints | None = None  # the vertex at each corner of the basis, where the two merge different vertices


def applied_mesh(obj: Object) -> tuple[Mesh, dict[str, Floats]]:
    """A new mesh without shape keys, and the places of its vertices in each shape key after the basis, by name.

    The armature must be in Rest Position.
    """
    with _working_copy(obj) as copy:
        stack = _Stack(copy)
        shapes = {name: stack.shape(name) for name in stack.shape_names}
        mesh = stack.new_mesh()
        _fill_in_weights(mesh, obj, stack)
    return mesh, _split_seams(mesh, shapes)


class _Stack:
    """The modifiers of a working copy, evaluated for any one shape and up to any stage."""

    def __init__(self, copy: Object) -> None:
        self._copy: Any = copy
        self._modifiers = copy.modifiers[:]
        self._key = shape_keys_of(copy)
        self.shape_names: list[str] = self._key.key_blocks.keys()[1:] if self._key else []
        self._bases: dict[int, _Surface] = {}
        self._bindings: dict[int, tuple[Ints, Floats]] = {}

    @property
    def basis(self) -> _Surface:
        return self._basis_at(len(self._modifiers))

    def new_mesh(self) -> Mesh:
        seen, depsgraph = self._evaluated("", len(self._modifiers)), bpy.context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(seen, preserve_all_data_layers=True, depsgraph=depsgraph)
        if _ORIGIN in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[_ORIGIN])
        return mesh

    def shape(self, name: str) -> _Shape:
        last = len(self._modifiers)
        for stage in range(last, -1, -1):  # With no modifier left, any shape matches.
            basis, shape = self._basis_at(stage), _read(self._evaluated(name, stage))
            if (by_vertex := shape.has_vertices_of(basis)) or shape.has_faces_of(basis):
                break
        if stage == last:
            return _Shape(shape.places, None if by_vertex else shape.corners)
        shifts = (shape.places if by_vertex else _merged_as(basis, shape)) - basis.places
        vertices, shares = self._binding(stage)
        return _Shape(self.basis.places + np.einsum("vc,vcx->vx", shares, shifts[vertices]))

    def weights(self, stage: int, wanted: list[int]) -> Iterator[Counter[str]]:
        """For these final vertices, the weight in each vertex group of the nearest point at this stage."""
        vertices, shares = self._binding(stage)
        seen = self._evaluated("", stage)
        names = self._copy.vertex_groups.keys()
        for index in wanted:
            weights: Any = Counter()
            for vertex, share in zip(vertices[index].tolist(), shares[index].tolist(), strict=True):
                weights.update({names[each.group]: share * each.weight for each in seen.data.vertices[vertex].groups})
            yield weights

    def _binding(self, stage: int) -> tuple[Ints, Floats]:
        """For each final vertex, the three vertices of the nearest triangle at this stage, and the share of each."""
        if stage not in self._bindings:
            self._bindings[stage] = _bind(self.basis.places, self._evaluated("", stage).data)
        return self._bindings[stage]

    def _basis_at(self, stage: int) -> _Surface:
        if stage not in self._bases:
            self._bases[stage] = _read(self._evaluated("", stage))
        return self._bases[stage]

    def _evaluated(self, shape: str, stage: int) -> Any:
        """The object with this shape alone, or the basis for "", under its first `stage` modifiers."""
        for index, modifier in enumerate(self._modifiers):
            modifier.show_viewport = index < stage
        if self._key and self._key.use_relative:
            for block in self._key.key_blocks:
                block.value = float(block.name == shape)
        elif self._key:
            self._copy.active_shape_key_index = max(self._key.key_blocks.find(shape), 0)
        return self._copy.evaluated_get(bpy.context.evaluated_depsgraph_get())


@contextmanager
def _working_copy(obj: Object) -> Iterator[Object]:
    """A copy in the same place, with only the modifiers to apply, and with shape keys that can be set at will."""
    with ExitStack() as clean_up:
        copy: Any = obj.copy()
        copy.data = data = copy.data.copy()
        clean_up.callback(bpy.data.batch_remove, [copy, data])
        bpy.context.scene.collection.objects.link(copy)
        copy.animation_data_clear()
        copy.hide_viewport = False
        for modifier in [each for each in copy.modifiers if each.type in _NOT_APPLIED or not each.show_viewport]:
            copy.modifiers.remove(modifier)
        if any(modifier.type == "NODES" for modifier in copy.modifiers):
            copy.modifiers.new("Realize", "NODES").node_group = realize = _instance_realizer()
            clean_up.callback(bpy.data.node_groups.remove, realize)
        if key := data.shape_keys:
            key.animation_data_clear()
            copy.show_only_shape_key = not key.use_relative
            for block in key.key_blocks:
                block.mute, block.slider_min, block.slider_max = False, -1, 1
        places = vertex_places(data)
        data.attributes.new(_ORIGIN, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", places.reshape(-1))
        yield copy


def _instance_realizer() -> Any:
    """A node group that makes instances part of the mesh."""
    group: Any = bpy.data.node_groups.new("Realize", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    nodes = [group.nodes.new(kind) for kind in ("NodeGroupInput", "GeometryNodeRealizeInstances", "NodeGroupOutput")]
    for before, after in pairwise(nodes):
        group.links.new(before.outputs[0], after.inputs[0])
    return group


def _read(seen: Any) -> _Surface:
    mesh = seen.data
    places, origins = vertex_places(mesh), np.zeros((len(mesh.vertices), 3), np.float32)
    if (origin := mesh.attributes.get(_ORIGIN)) and origin.domain == "POINT":
        origin.data.foreach_get("vector", origins.reshape(-1))
    else:  # Remesh, for one, forgets where its vertices came from.
        origins[:] = np.nan
    return _Surface(places, origins, _corners(mesh))


def _merged_as(basis: _Surface, shape: _Surface) -> Floats:
    """The shape's places for the basis's vertices. One that the shape pulls apart goes between its parts."""
    vertices, parts = np.unique(np.column_stack([basis.corners, shape.corners]), axis=0).T
    shifts, counts = np.zeros(basis.places.shape), np.bincount(vertices, minlength=len(basis.places))
    np.add.at(shifts, vertices, shape.places[parts] - basis.places[vertices])
    places: Floats = basis.places + shifts / np.maximum(counts, 1)[:, None]
    return places


def _corners(mesh: Any) -> Ints:
    corners = np.empty(len(mesh.loops), np.int32)
    mesh.loops.foreach_get("vertex_index", corners)
    return corners


def _agree(origins: Floats, others: Floats, share: float) -> bool:
    return not len(origins) or bool(np.abs(origins - others).max() <= share * np.ptp(origins, axis=0).max())


def _bind(places: Floats, mesh: Any) -> tuple[Ints, Floats]:
    """For each place, the vertices (places, 3) of the mesh's nearest triangle, and the share of each."""
    points, triangles = vertex_places(mesh), np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.reshape(-1))
    if not len(triangles):  # A wire, as under a Skin modifier: each vertex stands for a triangle.
        triangles = np.repeat(np.arange(len(points)), 3).reshape(-1, 3)
    if not len(triangles):
        return np.zeros((len(places), 0), int), np.zeros((len(places), 0))
    tree: Any = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    hits: list[Any] = [tree.find_nearest(place) for place in places.tolist()]
    shares = [poly_3d_calc(points[triangles[index]].tolist(), nearest) for nearest, _, index, _ in hits]
    return triangles[[index for _, _, index, _ in hits]], np.reshape(shares, (-1, 3))


def _fill_in_weights(mesh: Mesh, obj: Object, stack: _Stack) -> None:
    """Vertices that are made after the Armature modifier move with the skin, whether or not they inherit its weights.

    Those that have none, as after Remesh or from Geometry Nodes, take the weights of the nearest skin.
    """
    kinds = [modifier.type for modifier in obj.modifiers if modifier.show_viewport]
    if "ARMATURE" not in kinds or _NOT_APPLIED.issuperset(kinds[kinds.index("ARMATURE") :]):
        return
    unweighted = [vertex.index for vertex in mesh.vertices if not vertex.groups]
    if not unweighted:
        return
    stage = sum(kind not in _NOT_APPLIED for kind in kinds[: kinds.index("ARMATURE")])
    holder = bpy.data.objects.new("Weights", mesh)  # Only an object can add to a vertex group.
    groups = holder.vertex_groups
    for index, weights in zip(unweighted, stack.weights(stage, unweighted), strict=True):
        for name, weight in weights.items():
            (groups.get(name) or groups.new(name=name)).add([index], weight, "REPLACE")
    bpy.data.objects.remove(holder)


def _split_seams(mesh: Mesh, shapes: dict[str, _Shape]) -> dict[str, Floats]:
    """Splits each merged vertex that some shape pulls apart. Returns the places of all vertices in each shape."""
    merged_otherwise = [shape.corners for shape in shapes.values() if shape.corners is not None]
    if not merged_otherwise:
        return {name: shape.places for name, shape in shapes.items()}
    # Two corners may share a vertex only if they do so in every shape.
    corners, count = _corners(mesh), len(mesh.vertices)
    sharing = np.column_stack([corners, *merged_otherwise])
    _, firsts, group_of_corner = np.unique(sharing, axis=0, return_index=True, return_inverse=True)
    vertex_of_group = corners[firsts]
    is_extra = np.r_[False, np.diff(vertex_of_group) == 0]
    copied = vertex_of_group[is_extra]
    vertex_of_group[is_extra] = count + np.arange(len(copied))
    if len(copied):
        _rewire(mesh, copied, vertex_of_group[group_of_corner.reshape(-1)])

    def places_in(shape: _Shape) -> Floats:
        if shape.corners is None:
            return np.concatenate([shape.places, shape.places[copied]])
        places = vertex_places(mesh)
        places[vertex_of_group] = shape.places[shape.corners[firsts]]
        return places

    return {name: places_in(shape) for name, shape in shapes.items()}


def _rewire(mesh: Any, copied: Ints, corners: Ints) -> None:
    """Adds copies of some vertices, and gives each corner its new vertex. The shading stays as it was."""
    normals = [each.vector[:] for each in mesh.corner_normals]
    edited: Any = bmesh.new()
    edited.from_mesh(mesh)
    vertices = list(edited.verts)
    for index in copied.tolist():
        edited.verts.new(vertices[index].co, vertices[index])
    edited.to_mesh(mesh)
    edited.free()
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.update(calc_edges=True)
    mesh.normals_split_custom_set(normals)
