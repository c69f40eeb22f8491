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
_SAME_SIZE = 1e-3  # a bone's scale, against 1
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
class _RestPart:
    """A mesh or an empty of the character in the rest pose."""

    original: Object
    data: Mesh | None  # with the modifiers applied
    shapes: dict[str, Floats]  # the vertices' places in each shape key
    place: Floats  # (4, 4) in the armature's space


@dataclass(frozen=True)
class StandIn:
    collection: Collection
    is_still: bool  # whether the armature object is, in all the clips
    unscaled_bones: set[str]  # those that no clip scales
    part_names: list[str]  # of its meshes and empties, in the order of their originals in the scene


@contextmanager
def stand_in(
    parts: GameParts, clips: list[GameClip], scale: float, scales_bones: bool, spacing: float
) -> Iterator[StandIn]:
    """The copy, `scale` times the size, with an NLA track for each clip, whose keys are `spacing` frames apart.

    The size goes into its bones if it `scales_bones`, and otherwise into its topmost object.
    It changes the frame, so use it inside `scrubbing`.
    """
    armature, resize = parts.armature, np.diag([scale, scale, scale, 1.0])
    if parts.is_as_imported:
        applied = resize if scales_bones else np.eye(4)
    else:
        applied = _applicable(resize @ clips[0].samples.bones[""][0])
    with closing(_Scratch()) as scratch:
        rest_parts = _parts_at_rest(scratch, parts)
        collection = scratch.add(bpy.data.collections.new("Export"))
        bpy.context.scene.collection.children.link(collection)
        data = scratch.add(armature.data.copy(), armature.data)
        namesake = bpy.data.objects.get(parts.name)
        copy = scratch.add(bpy.data.objects.new(parts.name, data), namesake)
        _keep_bones(copy, parts, applied)

        # Each bone of the copy moves the skin just as its original does.
        parents, holders = dict(parts.parents), dict(parts.holders)
        to_copy = {name: np.linalg.inv(applied @ _own_rest(parts, name)) @ _rest(copy, name) for name in ("", *parents)}
        poses = [{name: resize @ clip.samples.bones[name] @ to_copy[name] for name in to_copy} for clip in clips]
        for part in [part for part in rest_parts if _moves_by_itself(part, parts, clips)]:
            place, holder = applied @ part.place, holders[part.original]
            holders[part.original] = bone = _add_bone(copy, f"{part.original.name} Bone", holder, place)
            parents[bone], to_bone = holder, np.linalg.inv(place) @ _rest(copy, bone)
            for clip, pose in zip(clips, poses, strict=True):
                pose[bone] = resize @ clip.samples.rigid_parts[part.original] @ to_bone

        collection.objects.link(copy)
        starts, copies = _start_frames(clips, spacing), {}
        for part in rest_parts:
            copies[part.original] = made = _copy_part(scratch, part, armature, copy, holders[part.original], applied)
            collection.objects.link(made)
            if part.shapes:
                _animate_shapes(scratch, made, part, clips, starts, spacing)
        _nest(rest_parts, copies, holders)

        carried = _copy_carriers(scratch, armature, copy, resize, applied) if parts.is_as_imported else np.eye(4)
        is_still = all(_is_at(pose[""], poses[0][""][0]) for pose in poses)
        copy.rotation_mode, unscaled = "QUATERNION", set(parents)
        copy.matrix_basis = Matrix(np.linalg.solve(carried, poses[0][""][0]).tolist())
        for clip, start, pose in zip(clips, starts, poses, strict=True):
            object_keys = [] if is_still else _transform_channels("", np.linalg.inv(carried) @ pose[""])[0]
            bone_keys, scaled = _bone_channels(copy, parents, pose)
            strip = _add_strip(scratch, copy, clip.name, object_keys + bone_keys, start, spacing)
            strip.extrapolation = "NOTHING" if is_still else "HOLD"
            unscaled -= scaled
        bpy.context.scene.frame_set(-1)  # Before the clips, at rest: FBX takes this pose as the skeleton's own.
        yield StandIn(
            collection, is_still, unscaled, [copies[obj].name for obj in bpy.context.scene.objects if obj in copies]
        )


def _parts_at_rest(scratch: _Scratch, parts: GameParts) -> list[_RestPart]:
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
            found.append(_RestPart(obj, mesh and scratch.add(mesh, obj.data), shapes, place))
        return found


def _moves_by_itself(part: _RestPart, parts: GameParts, clips: list[GameClip]) -> bool:
    """Whether a rigid part leaves its place on the bone that carries it, by keys or constraints of its own.

    Where the skeleton must stay as it is, only a mesh that is written is worth a bone.
    """
    if part.original not in parts.rigid_parts or (parts.is_as_imported and part.data is None):
        return False
    holder = parts.holders[part.original]
    on_bone = np.linalg.inv(_own_rest(parts, holder)) @ part.place
    carried = np.concatenate([clip.samples.bones[holder] @ on_bone for clip in clips])
    return not _is_at(np.concatenate([clip.samples.rigid_parts[part.original] for clip in clips]), carried)


def _is_at(seen: Floats, expected: Floats) -> bool:
    axes_and_origin = np.s_[:, :3, :3], np.s_[:, :3, 3]
    return all(
        np.abs(seen - expected)[part].max() <= _SAME_PLACE * np.abs(seen[part]).max() for part in axes_and_origin
    )


def _copy_carriers(scratch: _Scratch, armature: Object, copy: Object, resize: Floats, applied: Floats) -> Floats:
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


def _nest(rest_parts: list[_RestPart], copies: dict[Object, Object], holders: dict[Object, str]) -> None:
    """Hangs each copy from that of its original's parent, where the two ride on one bone."""
    places = {part.original: part.place for part in rest_parts}
    for obj, made in copies.items():
        if obj.parent in copies and holders[obj] and holders[obj] == holders[obj.parent]:
            made.parent, made.parent_type = copies[obj.parent], "OBJECT"
            made.matrix_basis = Matrix(np.linalg.solve(places[obj.parent], places[obj]).tolist())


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


def _own_rest(parts: GameParts, bone: str) -> Floats:
    return _rest(parts.armature, "" if bone == parts.new_root else bone)


def _keep_bones(copy: Object, parts: GameParts, applied: Floats) -> None:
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


def _copy_part(
    scratch: _Scratch, part: _RestPart, armature: Object, copy: Object, holder: str, applied: Floats
) -> Object:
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
        tail = _rest(copy, holder) @ np.array(Matrix.Translation((0, data.bones[holder].length, 0)))
        place = np.linalg.inv(tail) @ place
    made.parent = copy
    made.parent_type, made.parent_bone = "BONE" if holder else "OBJECT", holder
    made.matrix_basis = Matrix(place.tolist())
    copied: Object = made
    return copied


def _animate_shapes(
    scratch: _Scratch, made: Object, part: _RestPart, clips: list[GameClip], starts: list[int], spacing: float
) -> None:
    weights = [clip.samples.shape_weights[part.original] for clip in clips]
    for clip, start, channels in zip(clips, starts, _add_shape_keys(made, part.shapes, weights), strict=True):
        if channels:
            _add_strip(scratch, shape_keys_of(made), clip.name, channels, start, spacing)


def _add_shape_keys(made: Object, shapes: dict[str, Floats], weights: list[Floats]) -> list[list[keys.Channel]]:
    """Returns the channels of each clip, given its weights (keys, shapes).

    A shape key that never changes keeps its weight, and one that does is at 0. If any changes, every clip keys them
    all, since a glTF channel holds all the weights of a mesh.
    """
    channels: list[list[keys.Channel]] = [[] for _ in weights]
    is_animated = np.ptp(np.concatenate(weights), axis=0).any()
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


def _bone_channels(
    copy: Object, parents: dict[str, str], world: dict[str, Floats]
) -> tuple[list[keys.Channel], set[str]]:
    """The keys, and the bones that they scale.

    Each bone is keyed against where its parent's keys really put it, so that lost shear moves no joint.
    """
    channels, scaled, reached = [], set(), {"": world[""]}
    for name, parent in parents.items():
        unposed = reached[parent] @ np.linalg.inv(_rest(copy, parent)) @ _rest(copy, name)
        prefix = copy.pose.bones[name].path_from_id() + "."
        own, basis = _transform_channels(prefix, np.linalg.pinv(unposed) @ world[name])
        reached[name] = unposed @ basis
        channels += own
        scaled |= set() if (own[-1].values == 1).all() else {name}
    return channels, scaled


def _transform_channels(prefix: str, matrices: Floats) -> tuple[list[keys.Channel], Floats]:
    """Location, rotation and scale keys, and the matrices that they make."""
    frames, axes, location = np.arange(len(matrices), dtype=float), matrices[:, :3, :3], matrices[:, :3, 3]
    turns = _turns(axes)
    scales = (turns * axes).sum(axis=1)
    if prefix and np.abs(scales - 1).max() < _SAME_SIZE:
        scales = np.ones_like(scales)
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
