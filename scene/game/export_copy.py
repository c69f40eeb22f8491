"""A short-lived copy of a character for the exporters: only the bones that a game needs, with clips as plain keys.

The exporters mute tracks, swap actions and reset poses. On a copy, they cannot disturb the user's character.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Collection
from mathutils import Matrix

from .copy_bones import add_bone, applicable, keep_bones, own_rest, rest_of
from .copy_keys import add_strip, animate_shapes, bone_channels, start_frames, transform_channels
from .copy_parts import copy_carriers, copy_part, is_at, moves_by_itself, nest, parts_at_rest
from .export_clips import GameClip
from .game_parts import GameParts
from .scratch_data import Scratch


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
        applied = applicable(resize @ clips[0].samples.bones[""][0])
    with closing(Scratch()) as scratch:
        rest_parts = parts_at_rest(scratch, parts)
        collection = scratch.add(bpy.data.collections.new("Export"))
        bpy.context.scene.collection.children.link(collection)
        data = scratch.add(armature.data.copy(), armature.data)
        namesake = bpy.data.objects.get(parts.name)
        copy = scratch.add(bpy.data.objects.new(parts.name, data), namesake)
        keep_bones(copy, parts, applied)

        # Each bone of the copy moves the skin just as its original does.
        parents, holders = dict(parts.parents), dict(parts.holders)
        to_copy = {
            name: np.linalg.inv(applied @ own_rest(parts, name)) @ rest_of(copy, name) for name in ("", *parents)
        }
        poses = [{name: resize @ clip.samples.bones[name] @ to_copy[name] for name in to_copy} for clip in clips]
        for part in [part for part in rest_parts if moves_by_itself(part, parts, clips)]:
            place, holder = applied @ part.place, holders[part.original]
            holders[part.original] = bone = add_bone(copy, f"{part.original.name} Bone", holder, place)
            parents[bone], to_bone = holder, np.linalg.inv(place) @ rest_of(copy, bone)
            for clip, pose in zip(clips, poses, strict=True):
                pose[bone] = resize @ clip.samples.rigid_parts[part.original] @ to_bone

        collection.objects.link(copy)
        starts, copies = start_frames(clips, spacing), {}
        for part in rest_parts:
            copies[part.original] = made = copy_part(scratch, part, armature, copy, holders[part.original], applied)
            collection.objects.link(made)
            if part.shapes:
                animate_shapes(scratch, made, part, clips, starts, spacing)
        nest(rest_parts, copies, holders)

        carried = copy_carriers(scratch, armature, copy, resize, applied) if parts.is_as_imported else np.eye(4)
        is_still = all(is_at(pose[""], poses[0][""][0]) for pose in poses)
        copy.rotation_mode, unscaled = "QUATERNION", set(parents)
        copy.matrix_basis = Matrix(np.linalg.solve(carried, poses[0][""][0]).tolist())
        for clip, start, pose in zip(clips, starts, poses, strict=True):
            object_keys = [] if is_still else transform_channels("", np.linalg.inv(carried) @ pose[""])[0]
            bone_keys, scaled = bone_channels(copy, parents, pose)
            strip = add_strip(scratch, copy, clip.name, object_keys + bone_keys, start, spacing)
            strip.extrapolation = "NOTHING" if is_still else "HOLD"
            unscaled -= scaled
        bpy.context.scene.frame_set(-1)  # Before the clips, at rest: FBX takes this pose as the skeleton's own.
        yield StandIn(
            collection, is_still, unscaled, [copies[obj].name for obj in bpy.context.scene.objects if obj in copies]
        )
