"""The meshes and empties of an export's copy of a character, and the objects that carry it."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...geometry.arrays import Floats
from .applied_mesh import applied_mesh
from .copy_bones import own_rest, rest_of
from .export_clips import GameClip
from .game_parts import GameParts
from .scratch_data import Scratch

_SAME_PLACE = 1e-4  # as a share; single precision blurs what is finer


@dataclass(frozen=True)
class RestPart:
    """A mesh or an empty of the character in the rest pose."""

    original: Object
    data: Mesh | None  # with the modifiers applied
    shapes: dict[str, Floats]  # the vertices' places in each shape key
    place: Floats  # (4, 4) in the armature's space


def parts_at_rest(scratch: Scratch, parts: GameParts) -> list[RestPart]:
    """In Rest Position, since a modifier may follow a bone, as a Hook or a Lattice does."""
    data: Any = parts.armature.data
    with ExitStack() as restore:
        restore.callback(setattr, data, "pose_position", data.pose_position)
        data.pose_position = "REST"
        bpy.context.view_layer.update()
        found, to_armature = [], parts.armature.matrix_world.inverted_safe()
        for obj in parts.holders:
            place = np.array(to_armature @ obj.matrix_world)
            place[:3, :3] = place[:3, :3] if np.linalg.det(place) else np.eye(3)  # It may be scaled away for now.
            mesh, shapes = applied_mesh(obj) if obj in parts.meshes else (None, {})
            found.append(RestPart(obj, mesh and scratch.add(mesh, obj.data), shapes, place))
        return found


def moves_by_itself(part: RestPart, parts: GameParts, clips: list[GameClip]) -> bool:
    """Whether a rigid part leaves its place on the bone that carries it, by keys or constraints of its own.

    Where the skeleton must stay as it is, only a mesh that is written is worth a bone.
    """
    if part.original not in parts.rigid_parts or (parts.is_as_imported and part.data is None):
        return False
    holder = parts.holders[part.original]
    on_bone = np.linalg.inv(own_rest(parts, holder)) @ part.place
    carried = np.concatenate([clip.samples.bones[holder] @ on_bone for clip in clips])
    return not is_at(np.concatenate([clip.samples.rigid_parts[part.original] for clip in clips]), carried)


def is_at(seen: Floats, expected: Floats) -> bool:
    axes_and_origin = np.s_[:, :3, :3], np.s_[:, :3, 3]
    return all(
        np.abs(seen - expected)[part].max() <= _SAME_PLACE * np.abs(seen[part]).max() for part in axes_and_origin
    )


def copy_part(scratch: Scratch, part: RestPart, armature: Object, copy: Object, holder: str, applied: Floats) -> Object:
    original: Any = part.original
    is_skinned = any(each.type == "ARMATURE" and each.object == armature for each in original.modifiers)
    made: Any = scratch.add(bpy.data.objects.new(original.name, part.data), original)
    for slot, own in zip(made.material_slots, original.material_slots, strict=False):
        if own.link == "OBJECT":
            slot.material = own.material
    if is_skinned:
        made.modifiers.new("Armature", "ARMATURE").object = copy
    place = applied @ part.place
    if holder:  # From the bone's tail, at rest.
        data: Any = copy.data
        tail = rest_of(copy, holder) @ np.array(Matrix.Translation((0, data.bones[holder].length, 0)))
        place = np.linalg.inv(tail) @ place
    made.parent = copy
    made.parent_type, made.parent_bone = "BONE" if holder else "OBJECT", holder
    made.matrix_basis = Matrix(place.tolist())
    copied: Object = made
    return copied


def nest(rest_parts: list[RestPart], copies: dict[Object, Object], holders: dict[Object, str]) -> None:
    """Hangs each copy from that of its original's parent, where the two ride on one bone."""
    places = {part.original: part.place for part in rest_parts}
    for obj, made in copies.items():
        if obj.parent in copies and holders[obj] and holders[obj] == holders[obj.parent]:
            made.parent, made.parent_type = copies[obj.parent], "OBJECT"
            made.matrix_basis = Matrix(np.linalg.solve(places[obj.parent], places[obj]).tolist())


def copy_carriers(scratch: Scratch, armature: Object, copy: Object, resize: Floats, applied: Floats) -> Floats:
    """Gives the copy an empty for each of the armature's parents. Returns the place of the nearest."""
    line: list[Object] = []
    carrier, above, place = armature.parent, None, np.eye(4)
    while carrier:
        line, carrier = [carrier, *line], carrier.parent
    for carrier in line:
        made = scratch.add(bpy.data.objects.new(carrier.name, None), carrier)
        copy.users_collection[0].objects.link(made)
        world = resize @ np.array(carrier.matrix_world) @ np.linalg.inv(applied)
        made.parent, made.matrix_basis = above, Matrix(np.linalg.solve(place, world).tolist())
        above, place = made, place @ np.array(made.matrix_basis)
    copy.parent = above
    return place
