"""Reads a mesh or a collection as a ground.

Indexing a large ground takes seconds, and comparing its arrays takes milliseconds. So an index is kept with the
arrays that it was built from: it cannot go stale, and needs no handlers.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object
from numpy.typing import NDArray

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.mesh_ground import MeshGround
from ...geometry.rotations import move
from ..core.cache import per_file
from ..core.meshes import vertex_places
from ..core.owner import ROLE

_REMEDY = "Choose a mesh, or a collection of meshes, as the ground"

_recent: deque[tuple[list[NDArray[Any]], MeshGround]] = per_file(deque(maxlen=8))


def find_ground(name: str) -> Object | Collection | None:
    """The mesh, or else the collection, of this name. No name is no ground."""
    if not name:
        return None
    obj, collection = bpy.data.objects.get(name), bpy.data.collections.get(name)
    source = obj if obj is not None and (collection is None or _is_scenery(obj)) else collection
    if source is None:
        raise Refusal(f"There is no object or collection named '{name}'. {_REMEDY}")
    read_ground(source)  # Refuses what cannot be walked on, and has the index ready.
    return source


def ground_names() -> list[str]:
    """The scene's meshes and collections that could be a ground."""
    scene = bpy.context.scene
    collections = [each for each in scene.collection.children_recursive if any(map(_is_scenery, each.all_objects))]
    return [each.name for each in (*collections, *filter(_is_scenery, scene.objects))]


def read_ground(source: Object | Collection) -> MeshGround:
    """The surfaces as Blender evaluates them now, hidden or not, without those of characters."""
    return read_surface(objects_of(source), source.name)


def read_surface(objects: list[Object], name: str) -> MeshGround:
    """As `read_ground`, for some of a ground's objects."""
    with _in_view(objects) as owners:
        state = _state(owners)
        for known, ground in _recent:
            if len(known) == len(state) and all(map(np.array_equal, known, state)):
                return ground
        ground = _triangulated(owners, name)
    _recent.appendleft((state, ground))
    return ground


def objects_of(source: Object | Collection) -> list[Object]:
    if isinstance(source, Collection):
        return [obj for obj in source.all_objects if not _is_of_a_character(obj)]
    if not _is_scenery(source):
        fault = "is part of a character" if source.type == "MESH" else "is not a mesh"
        raise Refusal(f"The ground '{source.name}' {fault}. {_REMEDY}")
    return [source]


def _is_scenery(obj: Object) -> bool:
    return (obj.type == "MESH" or obj.instance_collection is not None) and not _is_of_a_character(obj)


def _is_of_a_character(obj: Object) -> bool:
    if obj.get(ROLE) or obj.type == "ARMATURE" or obj.find_armature():
        return True
    return obj.parent is not None and _is_of_a_character(obj.parent)


@contextmanager
def _in_view(objects: list[Object]) -> Iterator[set[Object]]:
    """Objects that Blender evaluates and that show all of these: an instance stands in for the hidden ones."""
    shown = {obj for obj in objects if obj.visible_get()}
    hidden = [obj for obj in objects if obj not in shown]
    with ExitStack() as restore:
        if hidden:
            collection, stand_in = bpy.data.collections.new("Ground"), bpy.data.objects.new("Ground", None)
            restore.callback(bpy.data.batch_remove, [collection, stand_in])
            for obj in hidden:
                collection.objects.link(obj)
                if obj.hide_viewport:
                    restore.callback(setattr, obj, "hide_viewport", True)
                    obj.hide_viewport = False
            stand_in.instance_type, stand_in.instance_collection = "COLLECTION", collection
            bpy.context.scene.collection.objects.link(stand_in)
            shown.add(stand_in)
        yield shown


def _meshes(owners: set[Object]) -> Iterator[tuple[Mesh, Floats]]:
    """Each mesh that these objects show, with its world matrix. A mesh is valid only until the next is asked for."""
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj: Any = instance.object
        if obj.type == "MESH" and (instance.parent or obj).original in owners:
            mesh = obj.to_mesh() if obj.mode == "EDIT" else obj.data
            if len(mesh.polygons):
                yield mesh, np.array(instance.matrix_world)


def _state(owners: set[Object]) -> list[NDArray[Any]]:
    """All that the triangles depend on."""
    arrays: list[NDArray[Any]] = []
    numbers: dict[int, int] = {}
    placements = []
    for mesh, matrix in _meshes(owners):
        if mesh.as_pointer() not in numbers:
            numbers[mesh.as_pointer()] = len(numbers)
            corners: Any = mesh.attributes[".corner_vert"]
            arrays += [vertex_places(mesh), _read(corners.data, "value")]
        placements.append([numbers[mesh.as_pointer()], len(mesh.polygons), *matrix.flat])
    return [np.array(placements), *arrays]


def _triangulated(owners: set[Object], name: str) -> MeshGround:
    vertices, triangles, count = [], [], 0
    for mesh, matrix in _meshes(owners):
        vertices.append(move(matrix, vertex_places(mesh)))
        triangles.append(_read(mesh.loop_triangles, "vertices", 3) + count)
        count += len(mesh.vertices)
    if not triangles:
        raise Refusal(f"The ground '{name}' has no faces to walk on. {_REMEDY}")
    if not all(np.isfinite(each).all() for each in vertices):
        raise Refusal(f"The ground '{name}' has vertices whose position is not a number. Delete them in Edit Mode")
    return MeshGround(np.concatenate(vertices), np.concatenate(triangles))


def _read(collection: Any, attribute: str, width: int = 1, dtype: type = np.int32) -> NDArray[Any]:
    values: NDArray[Any] = np.empty((len(collection), width), dtype)
    collection.foreach_get(attribute, values.reshape(-1))
    return values
