"""A short-lived copy of a character for the exporters: only the bones that a game needs, with clips as plain keys.

The exporters mute tracks, swap actions and reset poses. On a copy, they cannot disturb the user's character.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, NlaStrip, Object
from mathutils import Matrix

from ..geometry import rotations
from ..geometry.arrays import Floats
from . import keys, versions
from .clips import Clip
from .edit_mode import editing_bones
from .skins import holding_bone
from .transaction import AnyID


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


@contextmanager
def stand_in(
    armature: Object, meshes: list[Object], parents: dict[str, str], clips: list[Clip], scale: float, spacing: float
) -> Iterator[Collection]:
    """A collection that holds the copy, `scale` times the size, with an NLA track for each clip, whose keys are
    `spacing` frames apart.

    It changes the frame, so use it inside `scrubbing`.
    """
    resize = np.diag([scale, scale, scale, 1.0])
    applied = _applicable(resize @ clips[0].world[""][0])
    with closing(_Scratch()) as scratch:
        collection = scratch.add(bpy.data.collections.new("Export"))
        bpy.context.scene.collection.children.link(collection)
        data = scratch.add(armature.data.copy(), armature.data)
        copy = scratch.add(bpy.data.objects.new(armature.name, data), armature)
        _keep_bones(copy, parents, applied)
        collection.objects.link(copy)
        for mesh in meshes:
            collection.objects.link(_copy_mesh(scratch, mesh, armature, copy, applied))

        # Each bone of the copy moves the skin just as its original does.
        to_copy = {name: np.linalg.inv(applied @ _rest(armature, name)) @ _rest(copy, name) for name in ("", *parents)}
        poses = [{name: resize @ clip.world[name] @ to_copy[name] for name in to_copy} for clip in clips]
        is_still = all((pose[""] == poses[0][""][0]).all() for pose in poses)
        copy.rotation_mode = "QUATERNION"
        copy.matrix_basis = Matrix(poses[0][""][0].tolist())
        for clip, pose in zip(clips, poses, strict=True):
            carriage = [] if is_still else _transform_channels("", pose[""])[0]
            strip = _add_strip(scratch, copy, clip.name, carriage + _bone_channels(copy, parents, pose), spacing)
            strip.extrapolation = "NOTHING" if is_still else "HOLD"
        bpy.context.scene.frame_set(-1)  # Before the clips, at rest: FBX takes this pose as the skeleton's own.
        yield collection


def _applicable(world: Floats) -> Floats:
    """The object's turn and scale, to be put into its bones.

    Engines read root motion in the skeleton's own axes and units, so an import that is turned and scaled by 0.01 would
    travel a hundred times too far, and upwards. Bones cannot take a squash or a mirror.
    """
    axes = world[:3, :3]
    return rotations.transform(axes if rotations.keeps_shape(axes) else np.eye(3), np.zeros(3))


def _rest(armature: Object, bone: str) -> Floats:
    return np.array(armature.pose.bones[bone].bone.matrix_local) if bone else np.eye(4)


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


def _copy_mesh(scratch: _Scratch, mesh: Object, armature: Object, copy: Object, applied: Floats) -> Object:
    made: Any = scratch.add(mesh.copy(), mesh)
    made.data = scratch.add(mesh.data.copy(), mesh.data)
    for animated in filter(None, (made, made.data.shape_keys)):
        animated.animation_data_clear()
    made.constraints.clear()
    made.hide_viewport = False
    for modifier in made.modifiers:
        if modifier.type == "ARMATURE" and modifier.object == armature:
            modifier.object = copy
    place, holder = np.array(armature.matrix_world.inverted_safe() @ mesh.matrix_world), holding_bone(mesh, armature)
    if holder:  # From the bone's tail, at rest.
        place = _rest(armature, holder) @ np.array(armature.pose.bones[holder].matrix.inverted_safe()) @ place
        tail = _rest(copy, holder) @ np.array(Matrix.Translation((0, copy.pose.bones[holder].bone.length, 0)))
        applied = np.linalg.inv(tail) @ applied
    made.parent = copy
    made.parent_type, made.parent_bone = "BONE" if holder else "OBJECT", holder
    made.delta_location = made.delta_rotation_euler = (0, 0, 0)
    made.delta_rotation_quaternion, made.delta_scale = (1, 0, 0, 0), (1, 1, 1)
    made.matrix_parent_inverse, made.matrix_basis = Matrix(), Matrix((applied @ place).tolist())
    mesh_copy: Object = made
    return mesh_copy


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
    left, _, right = np.linalg.svd(axes)
    turns = left @ right
    turns *= np.sign(np.linalg.det(turns))[:, None, None]  # A mirror goes into the scale.
    scales = (turns * axes).sum(axis=1)
    channels = [
        keys.Channel(prefix + "location", frames, location),
        keys.rotation_channel(prefix, "QUATERNION", frames, turns),
        keys.Channel(prefix + "scale", frames, scales),
    ]
    return channels, rotations.transform(turns * scales[:, None], location)


def _add_strip(scratch: _Scratch, copy: Object, name: str, channels: list[keys.Channel], spacing: float) -> NlaStrip:
    action = scratch.add(versions.new_action(name, copy))
    keys.write(action, [replace(channel, frames=channel.frames * spacing) for channel in channels])
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, round(channels[0].frames[-1] * spacing)
    track = (copy.animation_data or copy.animation_data_create()).nla_tracks.new()
    strip = track.strips.new(name, 0, action)
    versions.assign(strip, action)
    track.name = strip.name = name
    return strip
