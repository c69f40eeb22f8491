"""A short-lived copy of a character for the exporters: only the bones that a game needs, with clips as plain keys.

The exporters mute tracks, swap actions and reset poses. On a copy, they cannot disturb the user's character.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, NlaStrip, Object
from mathutils import Matrix

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..animation import keys
from ..core import versions
from ..core.edit_mode import editing_bones
from ..core.shape_keys import shape_keys_of
from ..core.transaction import AnyID
from .applied_mesh import applied_mesh
from .export_clips import GameClip
from .game_parts import GameParts

_FRAMES_BETWEEN_CLIPS = 2
_SAME_PLACE = 1e-4  # as a share; single precision blurs what is finer


class _Scratch:
    """The temporary data, and the names that it has borrowed."""

    def __init__(self) -> None:
        self._made: list[ID] = []
        self._lenders: list[tuple[ID, str]] = []

    def add(self, data: AnyID, namesake: Any = None) -> AnyID:
        """A copy takes its original's name, so that the engine sees no '.001'."""
        self._made.append(data)
        if namesake is not None:
            name = namesake.name
            if not (namesake.library or namesake.override_library):
                self._lenders.append((namesake, name))
                namesake.name = "Being exported"
            data.name = name if namesake.library or namesake.name != name else data.name
        return data

    def close(self) -> None:
        bpy.data.batch_remove(self._made)
        for lender, name in reversed(self._lenders):
            lender.name = name
        bpy.context.view_layer.update()


@dataclass(frozen=True)
class _RestMesh:
    """A mesh of the character in the rest pose."""

    original: Object
    data: Mesh  # with the modifiers applied
    shapes: dict[str, Floats]  # the vertices' places in each shape key
    place: Floats  # (4, 4) in the armature's space


@contextmanager
def stand_in(parts: GameParts, clips: list[GameClip], scale: float, spacing: float) -> Iterator[Collection]:
    """A collection that holds the copy, `scale` times the size, with an NLA track for each clip, whose keys are
    `spacing` frames apart.

    It changes the frame, so use it inside `scrubbing`.
    """
    armature, resize = parts.armature, np.diag([scale, scale, scale, 1.0])
    applied = _applicable(resize @ clips[0].samples.bones[""][0])
    with closing(_Scratch()) as scratch:
        meshes = _meshes_at_rest(scratch, parts)
        collection = scratch.add(bpy.data.collections.new("Export"))
        bpy.context.scene.collection.children.link(collection)
        data = scratch.add(armature.data.copy(), armature.data)
        copy = scratch.add(bpy.data.objects.new(armature.name, data), armature)
        _keep_bones(copy, parts.parents, applied)

        # Each bone of the copy moves the skin just as its original does.
        parents, holders = dict(parts.parents), dict(parts.holders)
        to_copy = {name: np.linalg.inv(applied @ _rest(armature, name)) @ _rest(copy, name) for name in ("", *parents)}
        poses = [{name: resize @ clip.samples.bones[name] @ to_copy[name] for name in to_copy} for clip in clips]
        for mesh in [mesh for mesh in meshes if _moves_by_itself(mesh, parts, clips)]:
            place, holder = applied @ mesh.place, holders[mesh.original]
            holders[mesh.original] = bone = _add_bone(copy, f"{mesh.original.name} Bone", holder, place)
            parents[bone], to_bone = holder, np.linalg.inv(place) @ _rest(copy, bone)
            for clip, pose in zip(clips, poses, strict=True):
                pose[bone] = resize @ clip.samples.rigid_meshes[mesh.original] @ to_bone

        collection.objects.link(copy)
        starts = _start_frames(clips, spacing)
        for mesh in meshes:
            made = _copy_mesh(scratch, mesh, armature, copy, holders[mesh.original], applied)
            collection.objects.link(made)
            weights = [clip.samples.shape_weights[mesh.original] for clip in clips]
            for clip, start, channels in zip(clips, starts, _add_shape_keys(made, mesh.shapes, weights), strict=True):
                if channels:
                    _add_strip(scratch, shape_keys_of(made), clip.name, channels, start, spacing)

        is_still = all((pose[""] == poses[0][""][0]).all() for pose in poses)
        copy.rotation_mode = "QUATERNION"
        copy.matrix_basis = Matrix(poses[0][""][0].tolist())
        for clip, start, pose in zip(clips, starts, poses, strict=True):
            object_keys = [] if is_still else _transform_channels("", pose[""])[0]
            strip = _add_strip(
                scratch, copy, clip.name, object_keys + _bone_channels(copy, parents, pose), start, spacing
            )
            strip.extrapolation = "NOTHING" if is_still else "HOLD"
        bpy.context.scene.frame_set(-1)  # Before the clips, at rest: FBX takes this pose as the skeleton's own.
        yield collection


def _meshes_at_rest(scratch: _Scratch, parts: GameParts) -> list[_RestMesh]:
    """In Rest Position, since a modifier may follow a bone, as a Hook or a Lattice does."""
    data: Any = parts.armature.data
    with ExitStack() as restore:
        restore.callback(setattr, data, "pose_position", data.pose_position)
        data.pose_position = "REST"
        bpy.context.view_layer.update()
        meshes, to_armature = [], parts.armature.matrix_world.inverted_safe()
        for obj in parts.meshes:
            place = np.array(to_armature @ obj.matrix_world)
            place[:3, :3] = place[:3, :3] if np.linalg.det(place) else np.eye(3)  # It may be scaled away for now.
            mesh, shapes = applied_mesh(obj)
            meshes.append(_RestMesh(obj, scratch.add(mesh, obj.data), shapes, place))
        return meshes


def _moves_by_itself(mesh: _RestMesh, parts: GameParts, clips: list[GameClip]) -> bool:
    """Whether a rigid mesh leaves its place on the bone that carries it, by keys or constraints of its own."""
    if mesh.original not in parts.rigid_meshes:
        return False
    holder = parts.holders[mesh.original]
    on_bone = np.linalg.inv(_rest(parts.armature, holder)) @ mesh.place
    carried = np.concatenate([clip.samples.bones[holder] @ on_bone for clip in clips])
    seen = np.concatenate([clip.samples.rigid_meshes[mesh.original] for clip in clips])
    axes_and_origin = np.s_[:, :3, :3], np.s_[:, :3, 3]
    return any(np.abs(seen - carried)[part].max() > _SAME_PLACE * np.abs(seen[part]).max() for part in axes_and_origin)


def _add_bone(copy: Object, name: str, parent: str, place: Floats) -> str:
    """A bone at the origin of `place`, along its axes. Returns the name that it got."""
    with editing_bones(copy) as bones:
        length = np.mean([bone.length for bone in bones])
        bone = bones.new(name)
        bone.tail, bone.parent = (0, length, 0), bones.get(parent)
        bone.matrix = Matrix(rotations.transform(_turns(place[None, :3, :3])[0], place[:3, 3]).tolist())
        return str(bone.name)


def _start_frames(clips: list[GameClip], spacing: float) -> list[int]:
    """The clips follow one another, since the FBX exporter plays all the strips of shape keys in every take."""
    lengths = [math.ceil(len(clip.samples.bones[""]) * spacing) + _FRAMES_BETWEEN_CLIPS for clip in clips]
    return list(accumulate(lengths[:-1], initial=0))


def _applicable(world: Floats) -> Floats:
    """The object's turn and scale, to be put into its bones.

    Engines read root motion in the skeleton's own axes and units, so an import that is turned and scaled by 0.01 would
    travel a hundred times too far, and upwards. Bones cannot take a squash or a mirror.
    """
    axes = world[:3, :3]
    return rotations.transform(axes if rotations.keeps_shape(axes) else np.eye(3), np.zeros(3))


def _rest(armature: Object, bone: str) -> Floats:
    data: Any = armature.data
    return np.array(data.bones[bone].matrix_local) if bone else np.eye(4)


def _keep_bones(copy: Object, parents: dict[str, str], applied: Floats) -> None:
    data: Any = copy.data
    data.animation_data_clear()
    data.use_mirror_x = False
    data.transform(Matrix(applied.tolist()))
    with editing_bones(copy) as bones:
        for name in parents:
            bones[name].use_connect, bones[name].parent = False, None
        for name, parent in parents.items():
            bone = bones[name]
            bone.parent, bone.use_deform, bone.bbone_segments = bones.get(parent), True, 1
            bone.use_inherit_rotation = bone.use_local_location = True
            bone.inherit_scale, bone.use_relative_parent = "FULL", False
        for bone in [bone for bone in bones if bone.name not in parents]:
            bones.remove(bone)


def _copy_mesh(
    scratch: _Scratch, mesh: _RestMesh, armature: Object, copy: Object, holder: str, applied: Floats
) -> Object:
    original: Any = mesh.original
    is_skinned = any(each.type == "ARMATURE" and each.object == armature for each in original.modifiers)
    made: Any = scratch.add(bpy.data.objects.new(original.name, mesh.data), original)
    for slot, own in zip(made.material_slots, original.material_slots, strict=False):
        if own.link == "OBJECT":
            slot.material = own.material
    if is_skinned:
        made.modifiers.new("Armature", "ARMATURE").object = copy
    place = applied @ mesh.place
    if holder:  # From the bone's tail, at rest.
        data: Any = copy.data
        tail = _rest(copy, holder) @ np.array(Matrix.Translation((0, data.bones[holder].length, 0)))
        place = np.linalg.inv(tail) @ place
    made.parent = copy
    made.parent_type, made.parent_bone = "BONE" if holder else "OBJECT", holder
    made.matrix_basis = Matrix(place.tolist())
    mesh_copy: Object = made
    return mesh_copy


def _add_shape_keys(made: Object, shapes: dict[str, Floats], weights: list[Floats]) -> list[list[keys.Channel]]:
    """Returns the channels of each clip, given its weights (keys, shapes).

    A shape key that never changes keeps its weight, and one that does is at 0. If any changes, every clip keys them
    all, since a glTF channel holds all the weights of a mesh.
    """
    channels: list[list[keys.Channel]] = [[] for _ in weights]
    is_animated = np.ptp(np.concatenate(weights), axis=0).any()
    if shapes:
        made.shape_key_add(name="Basis", from_mix=False)
    for column, (name, places) in enumerate(shapes.items()):
        every = np.concatenate([values[:, column] for values in weights])
        block: Any = made.shape_key_add(name=name, from_mix=False)
        block.data.foreach_set("co", np.asarray(places, np.float32).reshape(-1))
        block.slider_min, block.slider_max = min(every.min(), 0), max(every.max(), 1)
        block.value = 0 if np.ptp(every) else every[0]
        for own, values in zip(channels, weights, strict=True) if is_animated else ():
            frames = np.arange(len(values), dtype=float)
            own.append(keys.Channel(block.path_from_id("value"), frames, values[:, [column]]))
    return channels


def _bone_channels(copy: Object, parents: dict[str, str], world: dict[str, Floats]) -> list[keys.Channel]:
    """Each bone is keyed against where its parent's keys really put it, so that lost shear moves no joint."""
    channels, reached = [], {"": world[""]}
    for name, parent in parents.items():
        unposed = reached[parent] @ np.linalg.inv(_rest(copy, parent)) @ _rest(copy, name)
        prefix = copy.pose.bones[name].path_from_id() + "."
        own, basis = _transform_channels(prefix, np.linalg.pinv(unposed) @ world[name])
        reached[name] = unposed @ basis
        channels += own
    return channels


def _transform_channels(prefix: str, matrices: Floats) -> tuple[list[keys.Channel], Floats]:
    """Location, rotation and scale keys, and the matrices that they make."""
    frames, axes, location = np.arange(len(matrices), dtype=float), matrices[:, :3, :3], matrices[:, :3, 3]
    turns = _turns(axes)
    scales = (turns * axes).sum(axis=1)
    channels = [
        keys.Channel(prefix + "location", frames, location),
        keys.rotation_channel(prefix, "QUATERNION", frames, turns),
        keys.Channel(prefix + "scale", frames, scales),
    ]
    return channels, rotations.transform(turns * scales[:, None], location)


def _turns(axes: Floats) -> Floats:
    """The nearest rotation to each of (n, 3, 3) axes. A mirror is left for the scale."""
    left, _, right = np.linalg.svd(axes)
    turns: Floats = left @ right * np.sign(np.linalg.det(left @ right))[:, None, None]
    return turns


def _add_strip(
    scratch: _Scratch, owner: Any, name: str, channels: list[keys.Channel], start: int, spacing: float
) -> NlaStrip:
    """On a track of its own. The glTF exporter makes one clip of all the tracks of one name."""
    action = scratch.add(versions.new_action(name, owner))
    keys.write(action, [replace(channel, frames=channel.frames * spacing) for channel in channels])
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, channels[0].frames[-1] * spacing
    track = (owner.animation_data or owner.animation_data_create()).nla_tracks.new()
    strip: NlaStrip = track.strips.new(name, start, action)
    versions.assign(strip, action)
    track.name = strip.name = name
    strip.extrapolation = "NOTHING"
    return strip
