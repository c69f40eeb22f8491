"""The bones of an export's copy of a character."""

from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..core.edit_mode import editing_bones
from .game_parts import GameParts


def applicable(world: Floats) -> Floats:
    """The object's turn and scale, to be put into its bones.

    Engines read root motion in the skeleton's own axes and units, so an import that is turned and scaled by 0.01 would
    travel a hundred times too far, and upwards. Bones cannot take a squash or a mirror.
    """
    axes = world[:3, :3]
    return rotations.transform(axes if rotations.keeps_shape(axes) else np.eye(3), np.zeros(3))


def rest_of(armature: Object, bone: str) -> Floats:
    data: Any = armature.data
    return np.array(data.bones[bone].matrix_local) if bone else np.eye(4)


def own_rest(parts: GameParts, bone: str) -> Floats:
    return rest_of(parts.armature, "" if bone == parts.new_root else bone)


def keep_bones(copy: Object, parts: GameParts, applied: Floats) -> None:
    data: Any = copy.data
    parents = parts.parents
    data.animation_data_clear()
    data.use_mirror_x = False
    data.transform(Matrix(applied.tolist()))
    with editing_bones(copy) as bones:
        for bone in [bone for bone in bones if bone.name not in parents or bone.name == parts.new_root]:
            bones.remove(bone)
        if parts.new_root:
            length = np.mean([bone.length for bone in bones])
            bones.new(parts.new_root).tail = (0, length, 0)
        for name in parents:
            bones[name].use_connect, bones[name].parent = False, None
        for name, parent in parents.items():
            bone = bones[name]
            bone.parent, bone.use_deform, bone.bbone_segments = bones.get(parent), True, 1
            bone.use_inherit_rotation = bone.use_local_location = True
            bone.inherit_scale, bone.use_relative_parent = "FULL", False


def add_bone(copy: Object, name: str, parent: str, place: Floats) -> str:
    """A bone at the origin of `place`, along its axes. Returns the name that it got."""
    with editing_bones(copy) as bones:
        length = np.mean([bone.length for bone in bones])
        bone = bones.new(name)
        bone.tail, bone.parent = (0, length, 0), bones.get(parent)
        bone.matrix = Matrix(rotations.transform(nearest_turns(place[None, :3, :3])[0], place[:3, 3]).tolist())
        return str(bone.name)


def nearest_turns(axes: Floats) -> Floats:
    """The nearest rotation to each of (n, 3, 3) axes. A mirror is left for the scale."""
    left, _, right = np.linalg.svd(axes)
    turns: Floats = left @ right * np.sign(np.linalg.det(left @ right))[:, None, None]
    return turns
