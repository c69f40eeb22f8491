"""A solved walk as keys on the feet's targets and on the hidden legs."""

import numpy as np
from bpy.types import Object

from ...anatomy.controls.control_map import TRAVEL
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, vector
from ...geometry.signals import lerp
from ...solver.body.body import Body, Leg
from ...solver.posing.between_frames import SAME_KEY
from ...solver.posing.handover import EndPoses
from ...solver.posing.riding import SAMPLES_PER_FRAME
from ...solver.posing.solve import SolvedMotion
from ...solver.posing.swing import FootTrack
from ...solver.timeline import Timeline
from ..animation.keys import Channel
from ..animation.pose_to_keys import basis_channels, turn_channels, turn_within
from ..core.properties import split_path
from ..rig.placement import Placement
from ..rig.rig import Rig, root_of
from ..state.ik_helper_rig import LegRig, bone_name, standing
from ..state.leg_ties import MARK
from .walk_keys import scale_channel, transform_channels, with_travel

_JUST_OVER = 1.0001
_PEG_KEYS = 6  # for each sample


def target_channels(target: Object, track: FootTrack, timeline: Timeline) -> list[Channel]:
    keyed = _changes(track, timeline, track.frame[:, :3, 3])
    return transform_channels(target, timeline.frame_at(track.times[keyed]), track.frame[keyed])


def helper_channels(
    helper: Object, body: Body, motion: SolvedMotion, timeline: Timeline, ends: EndPoses
) -> list[Channel]:
    channels, turns = [], {}
    for number, (leg, track) in enumerate(zip(body.legs, motion.feet, strict=True)):
        keyed = _changes(track, timeline, track.roll[:, None])
        frames, roll = timeline.frame_at(track.times[keyed]), track.roll[keyed]
        frames, roll = _with_keys_between(frames, roll) if leg.peg_links else _with_flat_keys(frames, roll)
        joints = leg.foot.joints(roll)
        heel, tip, ball = (helper.pose.bones[bone_name(number, part)] for part in ("heel", "tip", "ball"))
        for bone, angle in ((heel, joints.heel), (tip, joints.tip), (ball, joints.ball)):
            channels.append(Channel(bone.path_from_id("rotation_euler"), frames, angle[:, None]))
        channels.append(Channel(heel.path_from_id("location"), frames, vector(0, joints.creep.real, joints.creep.imag)))
        for i, link in enumerate(leg.links):
            if segment := helper.pose.bones.get(bone_name(number, i)):
                axes = np.array(segment.bone.matrix_local)[:3, :3]
                turns[segment.name] = turn_within(axes, motion.deltas[link.parent], motion.deltas[link.bone])
        if thigh := helper.pose.bones.get(bone_name(number, 0)):
            stretch = ends.stretch(number, body, timeline, timeline.time_at(timeline.frames))
            stretch = stretch if np.ptp(stretch) else stretch[:1]
            limit = helper.pose.bones[bone_name(number, "ankle")].constraints[-1].path_from_id("distance")
            channels.append(Channel(limit, timeline.frames, _JUST_OVER * leg.chain.length * stretch[:, None]))
            channels.append(scale_channel(thigh, timeline.frames, stretch))
        channels += _hock_channels(helper, number, leg, motion, timeline.frames)
    return channels + turn_channels(helper, timeline.frames, turns)


def _with_keys_between(frames: Floats, roll: Floats) -> tuple[Floats, Floats]:
    """A peg rolls from edge to edge without a pause, and straight lines between keys would cut those corners."""
    is_apart = np.diff(frames) > _PEG_KEYS * SAME_KEY
    between = np.linspace(frames[:-1][is_apart], frames[1:][is_apart], _PEG_KEYS, endpoint=False)
    closer = np.union1d(frames, between)
    return closer, np.interp(closer, frames, roll)


def _with_flat_keys(frames: Floats, roll: Floats) -> tuple[Floats, Floats]:
    """Where a roll goes straight from the heel to the ball. Without a key there, both would turn at once."""
    at = np.flatnonzero(roll[:-1] * roll[1:] < 0)
    flat = lerp(frames[at], frames[at + 1], roll[at] / (roll[at] - roll[at + 1]))
    is_apart = np.minimum(flat - frames[at], frames[at + 1] - flat) > SAME_KEY
    return np.insert(frames, at[is_apart] + 1, flat[is_apart]), np.insert(roll, at[is_apart] + 1, 0)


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


def toe_channels(
    legs: LegRig, placement: Placement, motion: SolvedMotion, timeline: Timeline, ends: EndPoses
) -> list[Channel]:
    """The bend that a clip gives the toes at a seam."""
    rig, body, frames, channels = placement.rig, placement.body, timeline.frames, []
    for number, (leg, track) in enumerate(zip(body.legs, motion.feet, strict=True)):
        offsets = ends.toe_offsets(number, body, timeline, track, timeline.time_at(frames))
        for control in (each for each in rig.control_map.controls if each.follows in leg.toe_bones):
            rest = standing(rig, body, control.bone)
            basis = np.linalg.inv(rest) @ offsets.get(control.follows, np.eye(4)[None]) @ rest
            channels += basis_channels(legs.helper.pose.bones[legs.ties[control.bone].proxy], frames, basis, True)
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
        world = with_travel(body, motion, placement.floor_frame)[TRAVEL] @ standing(rig, body, root)
    else:
        world = rig.skeleton.world[None] if object_track is None else object_track[::SAMPLES_PER_FRAME]
    return basis_channels(mark, frames, rotations.transform(rotations.rotation_of(world), world[:, :3, 3]), True)


def _changes(track: FootTrack, timeline: Timeline, values: Floats) -> Ints:
    """The samples within the walk, less those in the middle of a stretch in which nothing changes."""
    within = np.flatnonzero((track.times > -1e-9) & (track.times < timeline.duration_s + 1e-9))
    changes = np.concatenate([[True], np.diff(values[within], axis=0).any(axis=1), [True]])
    kept: Ints = within[changes[:-1] | changes[1:]]
    return kept
