"""Eases the channels that the solver does not know into those of the animation beside a walk.

It meets a clip with the mapped bones alone. Fingers, twist bones, stretch, and parts that are left to a clip
would still jump.
"""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.offset_decay import OffsetDecay
from ...solver.posing.incremental import Solution
from ..animation.keys import AT_REST, Channel
from ..core.properties import split_path
from ..rig.rig import Rig
from ..rig.static_channels import standing_bones
from .read_seams import Meeting
from .read_shot import Shot

_SAME_VALUE = 1e-5


def blended_at_seams(channels: list[Channel], shot: Shot, solution: Solution, left_to_clip: set[str]) -> list[Channel]:
    meetings = [(shot.before, 1), (shot.sequel.meeting if shot.sequel else None, -1)]
    if not any(meeting for meeting, _ in meetings):
        return channels
    rig, timeline, by_path = shot.placement.rig, shot.timeline, {each.data_path: each for each in channels}
    standing, own_pose = standing_bones(rig), _posed_directly(rig)
    for meeting, inwards in meetings:
        if meeting is None or meeting.is_off_its_feet:
            continue
        paths = shot.sequel.paths if shot.sequel and inwards < 0 and not meeting.pose else meeting.values.keys()
        for path in sorted(paths & meeting.values.keys()):
            bone, part = split_path(path)
            # Through the mechanism of a control rig, the solver has met the clip with other values than the clip's.
            if bone in standing or (meeting.pose and bone not in own_pose and path not in left_to_clip):
                continue
            channel = by_path.get(path) or Channel(path, timeline.frames, np.array([AT_REST[part]]), bone)
            decay = solution.ends.decay(inwards, solution.body, timeline, timeline.time_at(channel.frames))
            if (eased := _eased(channel, meeting, decay, timeline.frames_per_second)) is not channel:
                by_path[path] = eased
    return list(by_path.values())


def _posed_directly(rig: Rig) -> set[str]:
    digits = {bone for arm in rig.bone_map.arms for bone in arm.digits}
    deforming = {name for name, deforms in zip(rig.skeleton.names, rig.skeleton.deforms, strict=True) if deforms}
    return deforming | {control.bone for control in rig.control_map.controls if control.follows in digits}


def _eased(channel: Channel, meeting: Meeting, decay: OffsetDecay, fps: float) -> Channel:
    """The same channel if it has nothing to make up."""
    values = np.broadcast_to(channel.values, (len(channel.frames), channel.values.shape[1]))
    ends = values[:: decay.inwards][:2]
    theirs = np.array([each[channel.data_path] for each in (meeting.values, meeting.outside_values)])
    step_s = abs(float(np.diff(decay.times[:: decay.inwards][:2])[0]))
    is_quaternion = channel.data_path.endswith("quaternion")
    if is_quaternion:
        theirs = theirs / np.linalg.norm(theirs, axis=1, keepdims=True)
    offset = _difference(ends[0], theirs[0], channel.data_path)
    own_rate = _difference(ends[0], ends[1], channel.data_path) / step_s
    slope = _difference(theirs[1], theirs[0], channel.data_path) * fps - own_rate
    slope = 0 * slope if meeting.pose and np.abs(offset).max() < _SAME_VALUE else slope
    if max(np.abs(offset).max(), np.abs(slope).max() / fps) < _SAME_VALUE:
        return channel
    left = decay.decayed(offset, slope)
    eased = rotations.turned_quaternions(values, left) if is_quaternion else values + left
    return replace(channel, values=eased)


def _difference(start: Floats, end: Floats, data_path: str) -> Floats:
    if data_path.endswith("quaternion"):
        return rotations.turn_between_quaternions(start, end)
    return rotations.wrapped(end - start) if data_path.endswith("euler") else end - start
