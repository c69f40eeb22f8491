"""Reads the animation that a walk takes over from, and that which plays on after it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...solver.planning.path import Waypoint
from ...solver.planning.seams import Seam, is_off_its_feet, planted_feet
from ...solver.posing.handover import PoseSnapshot
from ...solver.timeline import Timeline
from ..animation.bezier_fit import THIRDS
from ..animation.keys import rotation_property
from ..core.owner import TIE_PREFIX
from ..core.sampling import MOST_FRAMES, scrubbing, visit
from ..rig.placement import Placement, posed_delta
from ..rig.static_channels import moves_one_of, shaping_bones, standing_bones
from ..state.other_animation import OtherClip, other_clips

_SPEED_WINDOW_BEATS = 0.7
_UNDER_WAY = 0.12  # of the speed at Froude number 1; a body that is slower only shifts its weight
_CUT, _CUT_OVER_NEXT_STEP = 0.05, 5  # A joint that jumps so many leg lengths, and times its next step, was cut.
_SAME_PLACE, _SAME_HEADING = 0.25, np.radians(20)  # leg lengths
_FRAMES_A_BLOCKED_KEY = 4
_SAME_LENGTH = 1e-4

Values = dict[str, list[float]]  # by data path


@dataclass(frozen=True)
class Meeting:
    """What other animation shows on the frame at which a walk meets it."""

    values: Values  # of the body's bones
    outside_values: Values  # a frame further from the walk
    pose: PoseSnapshot | None = None  # None where the legs are not handed over
    seam: Seam | None = None
    is_off_its_feet: bool = False  # Then the walk stands there, and the shot cuts.


@dataclass(frozen=True)
class Sequel:
    """What plays after a walk."""

    first_frame: int
    meeting: Meeting
    paths: set[str]  # of the body, that it animates
    object_world: Floats  # (4, 4) on the first frame
    frames: Floats
    bases: dict[str, Floats]  # (frames, 4, 4) of each bone that hangs from nothing, or under "" of the object


@dataclass(frozen=True)
class _Moment:
    deltas: dict[str, Floats]
    place: Waypoint
    values: Values
    object_world: Floats


def read_meeting(
    placement: Placement, deck: Object | None, frame: int, outwards: int, timeline: Timeline, *, with_legs: bool = True
) -> Meeting:
    """`outwards` is -1 before the walk and 1 after it. A `deck` is taken to stay where it is at the start."""
    body, fps = placement.body, timeline.frames_per_second
    window = max(2, round(_SPEED_WINDOW_BEATS * body.beat_s * fps))
    now, outside, further, furthest = _moments(
        placement, deck, timeline, frame + outwards * np.array([0, 1, 2, window])
    )
    if _is_cut(placement, now, outside, further) or frame not in (timeline.first_frame, timeline.last_frame):
        outside = furthest = now
    if not with_legs:
        return Meeting(now.values, outside.values)
    now = replace(now, place=_on_its_own_floor(placement, now))
    if is_off_its_feet(body, now.deltas[body.pelvis.bone], now.place):
        seam = Seam.standing(body, now.place) if outwards > 0 else None
        return Meeting(now.values, outside.values, None, seam, is_off_its_feet=True)
    pose = PoseSnapshot.of_clip(body, now.deltas, PoseSnapshot.of_clip(body, outside.deltas))
    pose = replace(pose, stretch=_stretch(placement, pose))
    assert pose.outside
    hips, far_hips = (rotations.move(each.deltas[body.pelvis.bone], body.hips) for each in (now, furthest))
    place, speed = now.place, float((far_hips - hips) @ now.place.forward) * outwards * fps / window
    if speed > _UNDER_WAY * body.speed_at(1):
        place = replace(place, position=np.r_[hips[:2], place.position[2]])
    else:
        speed = 0.0
    velocities = (pose.outside.foot_frames - pose.foot_frames)[:, :3, 3] * outwards * fps
    planted = planted_feet(body, pose.foot_frames, pose.rolls, velocities, place)
    return Meeting(now.values, outside.values, pose, Seam(place, speed, pose.foot_frames, planted))


def read_sequel(
    placement: Placement, deck: Object | None, timeline: Timeline, end: int, has_route: bool
) -> Sequel | None:
    """None unless some of the body's own animation goes on past the frame `end`, or has a pose blocked there."""
    rig, clips = placement.rig, other_clips(placement.rig.armature)
    shaping = shaping_bones(rig) | {""} if clips else set()
    curves = {clip: [each for each in clip.curves if moves_one_of(shaping, each.data_path)] for clip in clips}
    changes = {clip: clip.last_change(curves[clip]) for clip in clips}

    def is_blocked_to_the_end(clip: OtherClip) -> bool:
        keys = max((len(curve.keyframe_points) for curve in curves[clip]), default=0)
        return changes[clip] == end and not has_route and keys * _FRAMES_A_BLOCKED_KEY < len(timeline.frames)

    in_shot = end < bpy.context.scene.frame_end
    going_on = [clip for clip in clips if (in_shot and changes[clip] > end) or is_blocked_to_the_end(clip)]
    if not going_on:
        return None
    paths = {curve.data_path for clip in going_on for curve in curves[clip]}
    standing = standing_bones(rig)
    with_legs = any(moves_one_of(standing, path) for path in paths)
    starts = min(clip.first_frame for clip in going_on)
    first = math.ceil(max(starts, timeline.last_frame))
    meeting = read_meeting(placement, deck, first, 1, timeline, with_legs=with_legs)
    [moment] = _moments(placement, deck, timeline, np.array([first]))
    if meeting.seam:
        # A clip that was laid out at the character's origin has no place of its own, wherever the walk began.
        spots = [placement.start, *([placement.resting] if starts > timeline.first_frame else [])]
        is_on_the_spot = any(_is_near(placement, moment.place, spot) for spot in spots)
        meeting = replace(meeting, seam=replace(meeting.seam, is_carried=is_on_the_spot))
    last = min(math.ceil(max(changes[clip] for clip in going_on)), first + MOST_FRAMES)
    frames, bases = _top_bases(placement, shaping, paths, first, last) if with_legs else (np.zeros(0), {})
    return Sequel(first, meeting, paths, moment.object_world, frames, bases)


def _moments(placement: Placement, deck: Object | None, timeline: Timeline, frames: Floats) -> list[_Moment]:
    armature, moments, still = placement.rig.armature, [], np.eye(4)
    bones = [armature.pose.bones[name] for name in sorted(shaping_bones(placement.rig))]
    with scrubbing([armature]):
        if deck:
            next(visit(timeline.frames[:1]))
            still = np.array(deck.matrix_world)
        for _ in visit(frames):
            to_still = still @ np.linalg.inv(np.array(deck.matrix_world)) if deck else still
            values = {
                bone.path_from_id(part): list(getattr(bone, part))
                for bone in bones
                for part in ("location", rotation_property(bone.rotation_mode), "scale")
            }
            deltas: dict[str, Floats] = {
                bone: to_still @ _delta(placement, bone)
                for bone in {placement.body.pelvis.bone, *placement.rig.bone_map.bones}
            }
            deltas |= {link.bone: deltas[bone] for link, bone in placement.body.imaginary_links}
            place = placement.place_now(to_still)
            moments.append(_Moment(deltas, place, values, to_still @ np.array(armature.matrix_world)))
    return moments


def _on_its_own_floor(placement: Placement, moment: _Moment) -> Waypoint:
    """A walk lifts a character that was modelled about its origin onto the floor, but its clips still stand below."""
    body, place, resting = placement.body, moment.place, placement.resting.position[2]
    modelled = rotations.undo_rigid(body.from_rest)[2, 3] - resting
    hips = rotations.move(moment.deltas[body.pelvis.bone], body.hips)[2] - place.position[2]
    is_below = modelled < -_SAME_PLACE * body.leg_length and hips < body.hip_height + modelled / 2
    return replace(place, position=place.position + modelled * Z) if is_below else place


def _delta(placement: Placement, bone: str) -> Floats:
    """From body space, and rigid even where the clip scales the bone."""
    skeleton, posed = placement.rig.skeleton, posed_delta(placement.rig, bone)
    head = skeleton.head(bone) if bone else skeleton.world[:3, 3]
    rigid = rotations.carrying(rotations.basis(posed[:3, 0], posed[:3, 1]), head, rotations.move(posed, head))
    return rigid @ rotations.undo_rigid(placement.body.from_rest)


def _stretch(placement: Placement, pose: PoseSnapshot) -> Floats | None:
    """None unless the clip scales a leg that a walk can scale too, which is one with no IK of its own."""
    rig, stretch = placement.rig, np.ones(len(placement.body.legs))
    for number, leg in enumerate(placement.body.legs):
        if leg.peg_links:
            continue
        lower = [
            rig.armature.data.bones[bone] for bone in (*(link.bone for link in leg.links[1:]), leg.foot_bone) if bone
        ]
        if number not in rig.control_map.ik_legs and all(bone.inherit_scale == "FULL" for bone in lower):
            stretch[number] = length(np.diff(pose.joints(leg), axis=0)).sum() / leg.chain.length
    return stretch if np.abs(stretch - 1).max() > _SAME_LENGTH else None


def _is_cut(placement: Placement, *moments: _Moment) -> bool:
    """Whether the pose jumps away after the first moment, as stepped keys do, so that it has no velocity to match."""
    body = placement.body
    links = [body.pelvis, *(link for leg in body.legs for link in leg.links), *(arm.fore for arm in body.arms)]
    places = np.array([[rotations.move(each.deltas[link.bone], link.joint) for link in links] for each in moments])
    first, second = length(np.diff(places, axis=0)).max(axis=1)
    return bool(first > max(_CUT * body.leg_length, _CUT_OVER_NEXT_STEP * second))


def _is_near(placement: Placement, one: Waypoint, other: Waypoint) -> bool:
    x, y, above = one.position - other.position
    is_close = math.hypot(x, y, max(above, 0)) < _SAME_PLACE * placement.body.leg_length
    return bool(is_close and np.cos(one.heading - other.heading) > np.cos(_SAME_HEADING))


def _top_bases(
    placement: Placement, shaping: set[str], paths: set[str], first: int, last: int
) -> tuple[Floats, dict[str, Floats]]:
    """What has to be moved to carry the whole body, between frames too. It is read once if it is not animated."""
    armature = placement.rig.armature
    free = (bone for bone in armature.pose.bones if bone.name in shaping and not bone.parent)
    owners: dict[str, Any] = {
        bone.name: bone for bone in free if all(each.name.startswith(TIE_PREFIX) for each in bone.constraints)
    }
    owners = owners if placement.body.pelvis.bone else {"": armature}
    last = last if any(moves_one_of(set(owners), path) for path in paths) else first
    frames = np.linspace(first, max(last, first), THIRDS * max(last - first, 0) + 1)
    with scrubbing([armature]):
        bases = np.array([[owner.matrix_basis.copy() for owner in owners.values()] for _ in visit(frames.round(6))])
    return frames, dict(zip(owners, bases.reshape(len(frames), -1, 4, 4).swapaxes(0, 1), strict=True))
