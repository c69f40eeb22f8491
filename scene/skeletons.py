"""An armature and the meshes that follow it, read at rest."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..anatomy.skeleton import Skeleton, Skin
from ..geometry.arrays import Bools, Floats, Ints
from ..geometry.rotations import move
from .meshes import vertex_places


def read_skeleton(armature: Object) -> Skeleton:
    bpy.context.view_layer.update()  # free unless a script has just moved something
    data: Any = armature.data
    names = tuple(armature.pose.bones.keys())
    index = {name: i for i, name in enumerate(names)}
    parents, order = np.empty(len(names), int), np.empty(len(names), int)
    for row, bone in enumerate(data.bones):
        i, parent = index[bone.name], bone.parent
        order[i], parents[i] = row, index[parent.name] if parent else -1
    world, deforms = np.array(armature.matrix_world), _read(data.bones, "use_deform", (), bool)[order] > 0
    return Skeleton(
        names=names,
        parents=parents,
        world=world,
        rest=world @ _read(data.bones, "matrix_local", (4, 4)).transpose(0, 2, 1)[order],
        tails=move(world, _read(data.bones, "tail_local", (3,))[order]),
        deforms=deforms,
        skin=_read_skin(armature, index, deforms),
    )


def rest_fingerprint(armature: Object) -> int:
    """Changes when a bone is added, renamed or moved in Edit Mode."""
    data: Any = armature.data
    return zlib.crc32(_read(data.bones, "head_local", (3,)).tobytes(), zlib.crc32(repr(data.bones.keys()).encode()))


def meshes_of(armature: Object) -> list[Object]:
    """The scene's meshes that are skinned to the armature or hang from its bones."""
    meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    return [obj for obj in meshes if _skinning(obj, armature) or holding_bone(obj, armature)]


def _skinning(obj: Object, armature: Object) -> list[Any]:
    modifiers: Any = obj.modifiers
    return [modifier for modifier in modifiers if modifier.type == "ARMATURE" and modifier.object == armature]


def holding_bone(obj: Object, armature: Object) -> str:
    while obj.parent and obj.parent != armature:
        obj = obj.parent
    held = obj.parent and obj.parent_type == "BONE" and obj.parent_bone in armature.pose.bones
    return obj.parent_bone if held else ""


def _read_skin(armature: Object, index: dict[str, int], deforms: Bools) -> Skin | None:
    meshes = meshes_of(armature)
    meshes = [obj for obj in meshes if obj.visible_get() or not obj.hide_render] or meshes
    with _unposed([obj for obj in meshes if _is_reshaped(obj)], armature):
        parts = [_rest_points(obj, armature) for obj in meshes]
    if not sum(map(len, parts)):
        return None
    starts = np.cumsum([0, *map(len, parts)])
    return Skin(np.concatenate(parts), partial(_weights, armature, index, deforms, meshes, starts))


def _is_reshaped(obj: Object) -> bool:
    """Whether shape keys or modifiers, such as Mirror, Subdivision or Mask, change what is seen at rest."""
    data: Any = obj.data
    shaped = data.shape_keys and any(key.value and not key.mute for key in data.shape_keys.key_blocks[1:])
    return bool(shaped) or any(modifier.show_viewport and modifier.type != "ARMATURE" for modifier in obj.modifiers)


@contextmanager
def _unposed(meshes: list[Object], armature: Object) -> Iterator[None]:
    with ExitStack() as restore:
        for modifier in (each for obj in meshes for each in _skinning(obj, armature) if each.show_viewport):
            restore.callback(setattr, modifier, "show_viewport", True)
            modifier.show_viewport = False
        yield


def _mesh_at_rest(obj: Object) -> Any:
    seen: Any = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()) if _is_reshaped(obj) else obj
    return seen.data


def _rest_points(obj: Object, armature: Object) -> Floats:
    world = obj.matrix_world
    if holder := holding_bone(obj, armature):
        bone = armature.pose.bones[holder]
        posed = armature.matrix_world @ bone.matrix
        world = armature.matrix_world @ bone.bone.matrix_local @ posed.inverted_safe() @ world
    return move(np.array(world), vertex_places(_mesh_at_rest(obj)))


def _weights(
    armature: Object, index: dict[str, int], deforms: Bools, meshes: list[Object], starts: Ints, wanted: Ints
) -> Floats:
    weights = np.zeros((len(wanted), len(index)))
    owners = np.searchsorted(starts, wanted, side="right") - 1
    for owner in np.unique(owners):
        obj, rows = meshes[owner], np.flatnonzero(owners == owner)
        if _skinning(obj, armature):
            weights[rows] = _painted(obj, index, wanted[rows] - starts[owner]) * deforms
        if holder := holding_bone(obj, armature):
            weights[rows[~weights[rows].any(axis=1)], index[holder]] = 1
    shares: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
    return shares


def _painted(obj: Object, index: dict[str, int], wanted: Ints) -> Floats:
    vertices = _mesh_at_rest(obj).vertices
    weights = np.zeros((len(wanted), len(index) + 1))  # the last column is for other groups
    columns = np.array([index.get(group.name, -1) for group in obj.vertex_groups] + [-1])
    entries = ((row, each.group, each.weight) for row, i in enumerate(wanted.tolist()) for each in vertices[i].groups)
    rows, groups, values = np.fromiter(chain.from_iterable(entries), float).reshape(-1, 3).T
    weights[rows.astype(int), columns.take(groups.astype(int), mode="clip")] = values
    return weights[:, :-1]


def _read(collection: Any, attribute: str, shape: tuple[int, ...], dtype: type = np.float32) -> Floats:
    values: Any = np.empty((len(collection), *shape), dtype)
    collection.foreach_get(attribute, values.reshape(-1))
    return np.asarray(values, float)
