"""A solved walk as keys: on the character, on the feet's targets and on the hidden legs."""

from collections.abc import Collection

import numpy as np
from bpy.types import Object

from ...anatomy.controls.control_map import TRAVEL
from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, vector
from ...solver.body.body import Body, Leg
from ...solver.posing.between_frames import key_offsets, leg_at
from ...solver.posing.riding import SAMPLES_PER_FRAME
from ...solver.posing.solve import SolvedMotion
from ...solver.posing.swing import FootTrack
from ...solver.timeline import Timeline
from ..animation.keys import Channel
from ..animation.pose_to_keys import basis_channels, control_channels, object_channels, turn_channels, turn_within
from ..core.cache import Latest
from ..core.properties import split_path
from ..rig.placement import Placement
from ..rig.rig import Rig
from ..rig.root_bone import root_of
from ..state.ik_helper_rig import LegRig, bone_name, standing
from ..state.leg_ties import MARK

_held_channels = Latest()


def character_channels(
    rig: Rig, body: Body, motion: SolvedMotion, frames: Floats, floor_frame: Floats, but: Collection[str] = ()
) -> list[Channel]:
    """Keys for all controls `but` some. `floor_frame` is the place on the floor that the rest pose stands on."""
    armature, skeleton = rig.armature, rig.skeleton.moved(body.from_rest)
    deltas, world = _with_travel(body, motion, floor_frame), rig.skeleton.world
    channels = [Channel(path, frames, np.array([[value]], float)) for path, value in rig.control_map.switches.items()]
    if not body.pelvis.bone:  # The hips are the object itself.
        world = deltas[TRAVEL] @ skeleton.world
        channels += _transform_channels(
            armature, frames, np.array(armature.matrix_basis) @ np.linalg.inv(rig.skeleton.world) @ world
        )
    only = {control.bone for control in rig.control_map.controls} - set(but)
    channels += control_channels(armature, skeleton, rig.control_map, frames, deltas, world, only)
    held = {bone: bend for bone, bend in motion.bends.items() if len(bend) == 1}
    moving = {bone: bend for bone, bend in motion.bends.items() if len(bend) > 1}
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
    return turn_channels(rig.armature, frames, turns)


def leg_channels(
    placement: Placement, motion: SolvedMotion, timeline: Timeline, tied: Collection[str]
) -> list[Channel]:
    """Keys for the `tied` controls, close enough together to hold the feet when the ties let go."""
    rig, body, channels = placement.rig, placement.body, []
    skeleton, controls = rig.skeleton.moved(body.from_rest), {each.bone: each for each in rig.control_map.controls}
    on_frames = _with_travel(body, motion, placement.floor_frame)
    for leg, track, mapped in zip(body.legs, motion.feet, rig.bone_map.legs, strict=True):
        own = {bone for bone, control in controls.items() if bone in tied and control.follows in mapped.bones}
        # Each bone that carries the leg plays between frames about the head of its own control.
        pivots = {
            leg.links[0].parent: skeleton.head(leg.links[0].parent) if leg.links[0].parent else skeleton.world[:3, 3]
        }
        for bone in own:
            while (bone := controls[bone].carrier) in controls:
                pivots[controls[bone].follows] = skeleton.head(bone)
        offsets = key_offsets(track, timeline)
        carriers = (bone for bone in pivots if bone in on_frames and (bone not in mapped.bones or bone == mapped.blade))
        deltas = {bone: rotations.interpolated(on_frames[bone], offsets, pivots[bone]) for bone in carriers}
        deltas |= leg_at(leg, track, motion, timeline, offsets, deltas[leg.links[0].parent])
        world = rig.skeleton.world
        if not body.pelvis.bone:
            world = rotations.interpolated(on_frames[TRAVEL], offsets, skeleton.world[:3, 3]) @ skeleton.world
        frames = timeline.first_frame + offsets
        channels += control_channels(rig.armature, skeleton, rig.control_map, frames, deltas, world, own)
    return channels


def keyed_bone_channels(rig: Rig, legs: LegRig, channels: list[Channel]) -> list[Channel]:
    """The same keys, for the hidden bones that show where the walk alone puts each tied control."""
    copies = []
    for channel in channels:
        name, part = split_path(channel.data_path)
        bone, values = rig.armature.pose.bones[name].bone, channel.values
        if part == "location" and not bone.use_local_location:
            values = values @ np.array(bone.matrix)
        copies.append(Channel(legs.helper.pose.bones[legs.ties[name].keyed].path_from_id(part), channel.frames, values))
    return copies


def mark_channels(
    helper: Object, placement: Placement, motion: SolvedMotion, frames: Floats, object_track: Floats | None
) -> list[Channel]:
    """Where the root is in the world, or the object of a character that has none."""
    rig, body, mark = placement.rig, placement.body, helper.pose.bones[MARK]
    world: Floats
    if root := root_of(rig):
        world = _with_travel(body, motion, placement.floor_frame)[TRAVEL] @ standing(rig, body, root)
    else:
        world = rig.skeleton.world[None] if object_track is None else object_track[::SAMPLES_PER_FRAME]
    return basis_channels(mark, frames, rotations.transform(rotations.rotation_of(world), world[:, :3, 3]), True)


def _with_travel(body: Body, motion: SolvedMotion, floor_frame: Floats) -> dict[str, Floats]:
    """The bones' deltas, and that of a root bone, which goes from the floor frame along the trajectory."""
    if not body.pelvis.bone:
        return motion.deltas
    return motion.deltas | {TRAVEL: rotations.after(motion.travel, rotations.undo_rigid(body.from_rest @ floor_frame))}


def target_channels(target: Object, track: FootTrack, timeline: Timeline) -> list[Channel]:
    keyed = _changes(track, timeline, track.frame[:, :3, 3])
    return _transform_channels(target, timeline.frame_at(track.times[keyed]), track.frame[keyed])


def helper_channels(helper: Object, body: Body, motion: SolvedMotion, timeline: Timeline) -> list[Channel]:
    channels, turns = [], {}
    for number, (leg, track) in enumerate(zip(body.legs, motion.feet, strict=True)):
        keyed = _changes(track, timeline, track.roll[:, None])
        frames, joints = timeline.frame_at(track.times[keyed]), leg.foot.joints(track.roll[keyed])
        heel, tip, ball = (helper.pose.bones[bone_name(number, part)] for part in ("heel", "tip", "ball"))
        for bone, angle in ((heel, joints.heel), (tip, joints.tip), (ball, joints.ball)):
            channels.append(Channel(bone.path_from_id("rotation_euler"), frames, angle[:, None]))
        channels.append(Channel(heel.path_from_id("location"), frames, vector(0, joints.creep.real, joints.creep.imag)))
        for i, link in enumerate(leg.links):
            if segment := helper.pose.bones.get(bone_name(number, i)):
                axes = np.array(segment.bone.matrix_local)[:3, :3]
                turns[segment.name] = turn_within(axes, motion.deltas[link.parent], motion.deltas[link.bone])
        channels += _hock_channels(helper, number, leg, motion, timeline.frames)
    return channels + turn_channels(helper, timeline.frames, turns)


def _hock_channels(helper: Object, number: int, leg: Leg, motion: SolvedMotion, frames: Floats) -> list[Channel]:
    """Each segment turns about its lower joint, from the foot up."""
    channels = []
    below: Floats = (
        motion.deltas[leg.foot_bone] @ rotations.undo_rigid(leg.foot.to_foot) if leg.foot_bone else np.eye(4)
    )
    for i, link in reversed(list(enumerate(leg.links))):
        if hock := helper.pose.bones.get(bone_name(number, f"hock {i}")):
            channels += basis_channels(hock, frames, rotations.undo_rigid(below) @ motion.deltas[link.bone], False)
            below = motion.deltas[link.bone]
    return channels


def _transform_channels(obj: Object, frames: Floats, basis: Floats) -> list[Channel]:
    return object_channels(obj, frames, basis[:, :3, :3] / np.array(obj.scale), basis[:, :3, 3])


def _changes(track: FootTrack, timeline: Timeline, values: Floats) -> Ints:
    """The samples within the walk, less those in the middle of a stretch in which nothing changes."""
    within = np.flatnonzero((track.times > -1e-9) & (track.times < timeline.duration_s + 1e-9))
    changes = np.concatenate([[True], np.diff(values[within], axis=0).any(axis=1), [True]])
    kept: Ints = within[changes[:-1] | changes[1:]]
    return kept
