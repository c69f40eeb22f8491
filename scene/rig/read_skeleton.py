"""An armature, read at rest."""

import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...anatomy.skeleton import Skeleton
from ...geometry.arrays import Floats
from ...geometry.rotations import move
from .read_skin import read_skin, skin_meshes

ADDED_ROOT = "footfall_added"  # on the bone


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
        skin=read_skin(armature, skin_meshes(armature)),
        added_root=next((names[i] for i in np.flatnonzero(parents < 0) if data.bones[names[i]].get(ADDED_ROOT)), ""),
    )


def rest_fingerprint(armature: Object) -> int:
    """Changes when a bone is added, renamed or moved in Edit Mode."""
    data: Any = armature.data
    return zlib.crc32(_read(data.bones, "head_local", (3,)).tobytes(), zlib.crc32(repr(data.bones.keys()).encode()))


def _read(collection: Any, attribute: str, shape: tuple[int, ...], dtype: type = np.float32) -> Floats:
    values: Any = np.empty((len(collection), *shape), dtype)
    collection.foreach_get(attribute, values.reshape(-1))
    return np.asarray(values, float)
