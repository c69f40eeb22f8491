"""Thins a baked action down to its key poses, and checks in Blender that it still plays as it did."""

from dataclasses import dataclass

import numpy as np

from ...analysis.lint.handles import tilts
from ...analysis.lint.keys import ALIGNED, BEZIER
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, length
from ...geometry.key_reduction import reduced
from ...solver.key_poses import BREAKDOWN, KEYFRAME
from ..animation.keys import AT_REST, OBJECT_GROUP, Channel, KeyParts
from ..core.properties import split_path
from ..lint.read_context import read_context
from ..rig.rig import Rig
from .planted_feet import Care
from .rehearsal import Rehearsal

SAMPLES = 2  # a frame
_PLACE, _TURN = 0.009, 0.03  # how far a curve may be from the dense bake: in leg lengths, and in radians or shares
_JOINT = 0.016  # leg lengths, as Blender plays it
_UNMOVED = 2e-5
_CHECKS = 5


@dataclass(frozen=True, kw_only=True)
class SparseChannel(Channel):
    slopes: Floats  # (keys, parts)
    types: Ints

    def key_parts(self, index: int) -> KeyParts:
        parts = super().key_parts(index)
        if len(parts["co"]) > 1:
            reach = np.diff(self.frames) / 3
            for side, frames in (("left", -np.r_[reach[0], reach]), ("right", np.r_[reach, reach[-1]])):
                parts[f"handle_{side}"] = parts["co"] + np.column_stack([frames, frames * self.slopes[:, index]])
                parts[f"handle_{side}_type"] = np.full(len(frames), ALIGNED)
            parts["type"] = self.types
        return parts


@dataclass(frozen=True)
class Thinning:
    rehearsal: Rehearsal
    rig: Rig
    leg_length: float  # in the armature's own space
    joints: Floats  # as the dense bake has them
    poses: dict[int, int]  # as from `key_poses`

    def thin(self, paths: list[str], cares: dict[str, Care]) -> None:
        """Where a joint strays all the same, or a handle lifts or dips a foot, every curve gets another key."""
        frames, transforms = self.rehearsal.frames, (path for path in paths if split_path(path)[1] in AT_REST)
        curves = {path: values for path in transforms if (values := self.rehearsal.values(path)) is not None}
        wanted = np.flatnonzero(np.isin(frames, list(self.poses)))
        for _ in range(_CHECKS):
            self.rehearsal.write([self._channel(*each, wanted, cares) for each in curves.items()])
            missing = np.setdiff1d(self._strays(), wanted)
            missing = missing if len(missing) or not cares else np.setdiff1d(self._dips(), wanted)
            if not len(missing):
                return
            wanted = np.union1d(wanted, missing)

    def _strays(self) -> Ints:
        stray = length(joints_of(self.rehearsal, self.rig) - self.joints).max(axis=1) / self.leg_length
        return _whole_frames_round(
            np.flatnonzero((stray > _JOINT) & (stray >= np.r_[0, stray[:-1]]) & (stray >= np.r_[stray[1:], 0]))
        )

    def _dips(self) -> Ints:
        """As Lint would find them."""
        found = tilts(read_context(self.rehearsal.player, None, None, with_skin=False)[0])
        frames = np.array([tilt.foot.frames[tilt.worst] for tilt in found])
        return _whole_frames_round(np.rint((frames - self.rehearsal.frames[0]) * SAMPLES).astype(int))

    def _channel(self, path: str, values: Floats, wanted: Ints, cares: dict[str, Care]) -> Channel:
        (bone, part), frames = split_path(path), self.rehearsal.frames
        scale = self.leg_length if part == "location" else 0.5 if part == "rotation_quaternion" else 1.0
        care = cares.get(bone, Care(np.ones(len(frames))))
        tolerance = care.tolerance * scale * (_PLACE if part == "location" else _TURN)
        values = np.where(np.ptp(values, axis=0) < _UNMOVED * scale, values[0], values)
        rows, slopes = reduced(
            values, np.union1d(wanted, np.flatnonzero(np.isin(frames, care.frames))), tolerance, SAMPLES
        )
        ends = dict.fromkeys(frames[[0, -1]].astype(int).tolist(), KEYFRAME)
        types = np.array([(self.poses | ends).get(frame, BREAKDOWN) for frame in frames[rows].astype(int).tolist()])
        group = bone or OBJECT_GROUP
        return SparseChannel(path, frames[rows], values[rows], group, BEZIER, slopes=slopes * SAMPLES, types=types)


def _whole_frames_round(samples: Ints) -> Ints:
    rows: Ints = np.r_[samples - samples % SAMPLES, samples + -samples % SAMPLES]
    return rows


def joints_of(rehearsal: Rehearsal, rig: Rig) -> Floats:
    """(samples, joints, 3): where the mapped bones start, and where the last of each chain ends."""
    bones, skeleton = [*filter(None, rig.bone_map.bones)], rig.skeleton
    poses, carriers = rehearsal.poses(bones), {above for bone in bones for above in skeleton.ancestors(bone)}
    ends = (
        rotations.move(poses[bone] @ np.linalg.inv(skeleton.rest[skeleton.index[bone]]), skeleton.end_of(bone))
        for bone in bones
        if bone not in carriers
    )
    return np.stack([*(poses[bone][:, :3, 3] for bone in bones), *ends], axis=1)
