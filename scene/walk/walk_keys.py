"""A solved walk as keys on the character."""

from collections.abc import Collection

import numpy as np
from bpy.types import Object, PoseBone

from ...anatomy.controls.control_map import TRAVEL
from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...solver.body.body import Body
from ...solver.posing.solve import SolvedMotion
from ..animation.keys import Channel
from ..animation.pose_to_keys import control_channels, from_stance, object_channels, posed_channels, turn_channels
from ..core.cache import Latest
from ..rig.rig import Rig

_held_channels = Latest()


def character_channels(
    rig: Rig, body: Body, motion: SolvedMotion, frames: Floats, floor_frame: Floats, but: Collection[str] = ()
) -> list[Channel]:
    """Keys for all controls `but` some. `floor_frame` is the place on the floor that the rest pose stands on."""
    armature, skeleton = rig.armature, rig.skeleton.moved(body.from_rest)
    deltas, world = with_travel(body, motion, floor_frame), rig.skeleton.world
    channels = [Channel(path, frames, np.array([[value]], float)) for path, value in rig.control_map.switches.items()]
    if not body.pelvis.bone:  # The hips are the object itself.
        world = deltas[TRAVEL] @ skeleton.world
        channels += transform_channels(
            armature, frames, np.array(armature.matrix_basis) @ np.linalg.inv(rig.skeleton.world) @ world
        )
    only = {control.bone for control in rig.control_map.controls} - set(but)
    channels += control_channels(armature, skeleton, rig.control_map, frames, deltas, world, only)
    bends = {bone: bend for bone, bend in motion.bends.items() if bone in skeleton.index}
    for bone in (bone for bone in motion.bases if bone in skeleton.index):
        channels += posed_channels(armature.pose.bones[bone], frames, bends.pop(bone))
    held = {bone: bend for bone, bend in bends.items() if len(bend) == 1}
    moving = {bone: bend for bone, bend in bends.items() if len(bend) > 1}
    # A body is read afresh whenever its rig changes, so it stands for the rest pose and the rotation modes.
    given = body, frames.tobytes(), [(bone, bend.tobytes()) for bone, bend in held.items()], rig.control_map
    channels += _held_channels.get(given, lambda: _bent_channels(rig, skeleton, held, frames))
    return channels + _bent_channels(rig, skeleton, moving, frames)


def _bent_channels(rig: Rig, standing: Skeleton, bends: dict[str, Floats], frames: Floats) -> list[Channel]:
    """Keys for bends that all have the same number of frames. A bone outside the bone map is its own control."""
    if not bends:
        return []
    followed = {control.bone: control.follows for control in rig.control_map.controls if control.follows in bends}
    followed |= {bone: bone for bone in sorted(bends.keys() - set(rig.bone_map.bones))}
    axes = rotations.rotation_of(standing.rest[[standing.index[bone] for bone in followed]])
    turns = {bone: own.T @ bends[source] @ own for (bone, source), own in zip(followed.items(), axes, strict=True)}
    return turn_channels(rig.armature, frames, from_stance(standing, turns))


def scale_channel(bone: PoseBone, frames: Floats, scale: Floats) -> Channel:
    return Channel(bone.path_from_id("scale"), frames, np.repeat(scale[:, None], 3, axis=1), bone.name)


def with_travel(body: Body, motion: SolvedMotion, floor_frame: Floats) -> dict[str, Floats]:
    """The bones' deltas, and that of a root bone, which goes from the floor frame along the trajectory."""
    if not body.pelvis.bone:
        return motion.deltas
    return motion.deltas | {TRAVEL: rotations.after(motion.travel, rotations.undo_rigid(body.from_rest @ floor_frame))}


def transform_channels(obj: Object, frames: Floats, basis: Floats) -> list[Channel]:
    return object_channels(obj, frames, basis[:, :3, :3] / np.array(obj.scale), basis[:, :3, 3])
