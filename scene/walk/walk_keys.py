"""A solved walk as keys: on the character, on the feet's targets and on the hidden legs."""

import numpy as np
from bpy.types import Object

from ...analysis.lint.keys import CONSTANT
from ...anatomy.controls.control_map import TRAVEL
from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, vector
from ...solver.body.body import Body, Leg
from ...solver.posing.solve import SolvedMotion
from ...solver.posing.swing import FootTrack
from ...solver.timeline import Timeline
from ..animation.keys import Channel
from ..animation.pose_to_keys import basis_channels, control_channels, object_channels, turn_channels, turn_within
from ..core.cache import Latest
from ..rig.rig import Rig
from ..state.ik_helper_rig import bone_name

_held_channels = Latest()


def character_channels(
    rig: Rig, body: Body, motion: SolvedMotion, frames: Floats, floor_frame: Floats, world: Floats
) -> list[Channel]:
    """`floor_frame` is the place on the floor that the rest pose stands on, which root bones take from there along the
    trajectory. `world` is the armature object's matrix while the walk plays, (4, 4) or one for each frame."""
    armature, skeleton, deltas = rig.armature, rig.skeleton.moved(body.from_rest), dict(motion.deltas)
    channels = [Channel(path, frames, np.array([[value]], float)) for path, value in rig.control_map.switches.items()]
    if body.pelvis.bone:
        deltas[TRAVEL] = rotations.after(motion.travel, rotations.undo_rigid(body.from_rest @ floor_frame))
    else:  # The hips are the object itself.
        to_basis = np.array(armature.matrix_basis) @ np.linalg.inv(world)
        world = deltas[TRAVEL] @ skeleton.world
        channels += _transform_channels(armature, frames, to_basis @ world)
    channels += control_channels(armature, skeleton, rig.control_map, frames, deltas, world)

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


def influence_channels(armature: Object, bones: list[str], constraint: str, frames: Floats) -> list[Channel]:
    """The constraints let go on the last frame, where the keys beneath them are exact, and the animator takes over."""
    paths = ((bone, armature.pose.bones[bone].constraints[constraint].path_from_id("influence")) for bone in bones)
    return [Channel(path, frames[[0, -1]], np.array([[1.0], [0.0]]), bone, CONSTANT) for bone, path in paths]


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
