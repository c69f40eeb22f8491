"""Puts a lock's corrections on the bones that take keys, on top of what the animator gave them.

Only what must move differently from its parent is keyed, so a foot's roll control, a tweak or an arm keeps its curves.
The result is sampled, and what a rig's constraints have left undone is corrected again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...analysis.sampled_motion import SampledMotion
from ...anatomy.companions import companions
from ...anatomy.controls.control_map import TRAVEL, Control, ControlMap
from ...anatomy.controls.find_controls import find_controls
from ...anatomy.soles import sole_bones
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...solver.locking.corrective_ik import posed_leg
from ...solver.locking.lock import Lock
from ...solver.locking.low_parts import LowPart
from ..animation import keys
from ..animation.keys import Channel
from ..animation.pose_to_keys import along_own_axes, basis_channels, object_channels
from ..core import versions
from ..core.progress import Progress
from ..core.properties import read_property
from ..core.sampling import frames_per_second, sample_bones, scrubbing, visit
from ..rig.read_constraints import read_constraints
from ..rig.rig import Rig

OBJECT = ""

_BODY = "\0body"  # what a control follows when that is neither a leg nor the travel; no bone has this name
_ROUNDS = 4
_SLOWEST_GAIN = 0.7  # A round that leaves more of the miss than this is the last.
_FOOT_SIZE = 0.1  # leg lengths: the lever by which a foot's turn counts as a miss
_EXACT = 1e-4  # leg lengths
_SINGLE_PRECISION = 1e-6
_UNEVEN_SCALE = 1.002


@dataclass(frozen=True)
class Poses:
    frames: Floats
    world: dict[str, Floats]  # (frames, 4, 4) by bone
    basis: dict[str, Floats]  # of the controls


@dataclass(frozen=True)
class Unlocked:
    """The poses as they were: in the frames that are locked, and in those outside them.

    A capture's T-pose stays as it was. The idle frames before and after a walk get the correction of its nearer end.
    """

    inside: Poses
    outside: Poses
    t_pose_frames: int  # how many of those outside come first, and take no correction

    def around(self, owner: Any, bone: str, locked: Floats) -> tuple[Floats, Floats]:
        """All the frames in order, and the bone's basis at each, given that at the locked ones."""
        nearer_end = np.where(self.outside.frames < self.inside.frames[0], 0, -1)
        corrections = np.linalg.inv(along_own_axes(owner, self.inside.basis[bone][nearer_end])) @ locked[nearer_end]
        corrections[: self.t_pose_frames] = np.eye(4)
        outside = along_own_axes(owner, self.outside.basis[bone]) @ corrections
        frames = np.r_[self.outside.frames, self.inside.frames]
        order = frames.argsort()
        return frames[order], np.concatenate([outside, locked])[order]


class LockKeyer:
    """The controls of a rig as the clip has it: in FK, in IK, or now one and now the other."""

    def __init__(self, rig: Rig, frames: Floats, low_parts: Sequence[LowPart]) -> None:
        self.rig, bone_map = rig, rig.bone_map
        rig.control_map  # noqa: B018 - refuses a character that cannot be posed
        self._leg_bones = [bone for leg in bone_map.legs for bone in leg.bones if bone != leg.blade]
        self._root = TRAVEL if bone_map.pelvis else _BODY
        found, switches = _controls_in_use(rig, frames)
        self._tracked = {
            each.bone: each.follows
            for each in found
            if each.follows in (*self._leg_bones, bone_map.pelvis) and each.follows
        }
        self._controls = {each.bone: replace(each, follows=self._part(each.follows)) for each in found}
        parts = {bone: each.follows for bone, each in self._controls.items()}
        parts |= {} if bone_map.pelvis else {OBJECT: _BODY}
        self._keyed = [each for each in self._controls.values() if each.follows != parts.get(each.carrier)]
        if not bone_map.pelvis:
            self._keyed.insert(0, Control(OBJECT, _BODY, OBJECT, translates=True))
        self._body_bones = (OBJECT, bone_map.pelvis, *self._leg_bones, *sole_bones(rig.skeleton, bone_map))
        self._body_bones += tuple(bone for part in low_parts for bone in (part.root, *part.skin))
        self.written: list[Channel] = []  # by the last `write`
        self._under_ik = _posed_by_ik_alone(rig.armature)
        self._lifters = _lifters(found, self._keyed, [part.root for part in low_parts])
        bones = [rig.armature.pose.bones[bone] for bone in (*self._leg_bones, *self._tracked)]
        owners = tuple(f"{bone.path_from_id()}.constraints" for bone in bones)
        self.cuts = {
            path: value
            for path, value in switches.items()
            if path.startswith(owners) and read_property(rig.armature, path) != [value]
        }  # the constraints that would undo the keys, and how to turn each off

    @property
    def paths(self) -> set[str]:
        """The properties that may be keyed."""
        owners = [_owner(self.rig.armature, each.bone) for each in (*self._keyed, *self._lifters)]
        still = np.eye(4)[None]
        return {
            *self.cuts,
            *(each.data_path for owner in owners for each in _basis_channels(owner, np.zeros(1), still, True)),
        }

    def sample(self, frames: Floats, progress: Progress | None = None) -> Poses:
        armature, keyed = self.rig.armature, [each.bone for each in (*self._keyed, *self._lifters)]
        posed = armature.pose.bones
        rows = [posed.find(bone) if bone != OBJECT else len(posed) for bone in keyed]
        every: Any = np.empty((len(posed) + 1, 4, 4), np.float32)  # the bones, and then the object
        columns = np.empty((len(keyed), len(frames), 4, 4), np.float32)
        # IK sets out from the pose beneath it. If that were a straight leg, a correction could bend the knee backwards.
        solved = [posed.find(bone) for bone in keyed if bone in self._under_ik]

        def read_bases(index: int, played: Object) -> None:
            played.pose.bones.foreach_get("matrix_basis", every[:-1].reshape(-1))
            if OBJECT in keyed:
                every[-1] = played.matrix_basis.transposed()
            for row in solved:
                bone = played.pose.bones[row]
                every[row] = played.convert_space(
                    pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL"
                ).transposed()
            columns[:, index] = every[rows]

        world = sample_bones(armature, (*self._body_bones, *keyed), frames, progress, watch=read_bases)
        return Poses(frames, world, dict(zip(keyed, columns.swapaxes(2, 3), strict=True)))

    def motion(self, poses: Poses) -> SampledMotion:
        world = {bone: poses.world[bone] for bone in self._body_bones}
        return SampledMotion(self.rig.skeleton, self.rig.bone_map, poses.frames, frames_per_second(), world)

    def write(self, action: Action, unlocked: Unlocked, lock: Lock, progress: Progress | None) -> tuple[Poses, float]:
        """Keys the lock, in place of any earlier one. Gives the poses that result, and how far the feet are from their
        goals."""
        before = unlocked.inside
        corrections = lock.legs | {TRAVEL: lock.travel, _BODY: lock.trunk}
        corrections |= {each.follows: lock.parts.get(each.follows, lock.trunk) for each in self._lifters}
        goals = {bone: corrections[bone] @ before.world[bone] for bone in self._leg_bones}
        if (lock.travel == np.eye(4)).all():
            self._keyed = [control for control in self._keyed if control.follows != TRAVEL]
        self._keyed += [each for each in self._lifters if each.follows in lock.parts and each not in self._keyed]
        for control in self._keyed:
            watched = self._tracked.get(control.bone, control.bone)
            goals[watched] = corrections[control.follows] @ before.world[watched]
        now, size = before, self.motion(before).leg_length
        if self.cuts:
            _replace(action, [Channel(path, before.frames, np.array([[value]])) for path, value in self.cuts.items()])
            now = self.sample(before.frames, progress)
        tolerance = _EXACT * size + _SINGLE_PRECISION * max(
            float(np.abs(goal[:, :3, 3]).max()) for goal in goals.values()
        )
        miss = np.inf
        for _ in range(_ROUNDS):
            self.written = self._channels(now, goals, unlocked)
            _replace(action, self.written)
            now, last_miss = self.sample(before.frames, progress), miss
            miss = self._miss(now, goals, _FOOT_SIZE * size)
            if miss < tolerance or miss > _SLOWEST_GAIN * last_miss:
                break
            goals |= self._aimed_again(now, goals)
        return now, miss

    def write_again(self, action: Action, written: list[Channel]) -> bool:
        """Goes back to what was `written` earlier, unless more controls have been keyed since. Gives whether it did."""
        if [each.data_path for each in written] != [each.data_path for each in self.written]:
            return False
        self.written = written
        _replace(action, written)
        return True

    def keep_whole_frames(self, action: Action) -> None:
        """Takes out the keys that were written between frames."""
        paths = self.paths
        for curve in (curve for curve in versions.curves_of(action) if curve.data_path in paths):
            parts = keys.read_all_parts(curve)
            is_whole = parts["co"][:, 0] % 1 == 0
            keys.put_keys(curve, {name: part[is_whole] for name, part in parts.items()})
        action.update_tag()

    def _aimed_again(self, now: Poses, goals: dict[str, Floats]) -> dict[str, Floats]:
        """New goals for the segments of each leg that squashes and stretches.

        A shin that inherits its thigh's uneven scale changes length as the knee bends, and misses its ankle.
        """
        motion, aims = self.motion(now), dict[str, Floats]()
        for leg in (leg for leg in motion.legs if leg.map.foot):
            scales = np.linalg.svd(now.world[leg.map.segments[-1]][:, :3, :3], compute_uv=False)
            if (scales[:, 0] / scales[:, 2]).max() > _UNEVEN_SCALE and self._tracked.get(leg.name) == leg.name:
                still = np.broadcast_to(np.eye(4), leg.foot.shape)
                turns = posed_leg(motion, leg).solve(still, goals[leg.name][:, :3, 3])
                aims |= {bone: turn @ now.world[bone] for bone, turn in zip(leg.map.segments, turns, strict=True)}
        return aims

    def _part(self, bone: str) -> str:
        return bone if bone in self._leg_bones else self._root if bone == TRAVEL else _BODY

    def _channels(self, now: Poses, goals: dict[str, Floats], unlocked: Unlocked) -> list[Channel]:
        shifts: dict[str, Floats] = {}
        for control in self._keyed:
            watched = self._tracked.get(control.bone, control.bone)
            shifts[control.bone] = _shift(now.world[watched], goals[watched])
        channels = []
        for control in self._keyed:
            carrier = control.carrier
            while carrier != OBJECT and carrier not in shifts:
                carrier = self._controls[carrier].carrier
            carried = shifts[carrier] if carrier in shifts and control.bone != OBJECT else np.eye(4)
            world, owner = now.world[control.bone], _owner(self.rig.armature, control.bone)
            change = np.linalg.inv(world) @ rotations.undo_rigid(carried) @ shifts[control.bone] @ world
            frames, basis = unlocked.around(
                owner, control.bone, along_own_axes(owner, now.basis[control.bone]) @ change
            )
            channels += _basis_channels(owner, frames, basis, control.translates)
        return channels

    def _miss(self, now: Poses, goals: dict[str, Floats], foot_size: float) -> float:
        feet = [bone for leg in self.rig.bone_map.legs for bone in (leg.foot or leg.segments[-1], *leg.toes)]
        shifts = [(_shift(now.world[bone], goals[bone]), now.world[bone][:, :3, 3]) for bone in feet]
        moves = (length(rotations.move(shift, head) - head) for shift, head in shifts)
        turns = (foot_size * np.abs(shift[:, :3, :3] - np.eye(3)) for shift, _ in shifts)
        return max(float(each.max()) for each in (*moves, *turns))


def _controls_in_use(rig: Rig, frames: Floats) -> tuple[list[Control], dict[str, float]]:
    """Those of each setting that the rig's switches take during the clip, and all the switches."""
    armature, hosts = rig.armature, companions(rig.skeleton, rig.bone_map)

    def controls_now() -> ControlMap:
        return find_controls(rig.skeleton, rig.bone_map, read_constraints(armature, ()), hosts)

    control_maps = [controls_now()]
    curves = versions.playing_curves(armature.animation_data)
    switches = [
        curve
        for curve in curves
        if curve.data_path in control_maps[0].switches or curve.data_path.endswith("influence")
    ]
    if switches:
        settings = np.array([[curve.evaluate(frame) for curve in switches] for frame in frames.tolist()])
        purest = np.abs(settings - np.rint(settings)).sum(axis=1).argsort(kind="stable")
        chosen = purest[np.unique(np.rint(settings[purest]), axis=0, return_index=True)[1]]
        with scrubbing([armature]):
            control_maps = [controls_now() for _ in visit(frames[chosen])]
    controls = {
        each.bone: each for control_map in control_maps for each in (*control_map.controls, *_hocks(rig, control_map))
    }
    return list(controls.values()), {path: value for each in control_maps for path, value in each.switches.items()}


def _posed_by_ik_alone(armature: Object) -> set[str]:
    """The bones of IK chains that have no other constraints."""
    by_bone = read_constraints(armature, ()).constraints
    in_chains = {bone for own in by_bone.values() for constraint in own for bone in constraint.chain}
    return {bone for bone in in_chains if all(each.type == "IK" for each in armature.pose.bones[bone].constraints)}


def _lifters(controls: Sequence[Control], keyed: Sequence[Control], roots: Sequence[str]) -> list[Control]:
    """What turns each of these tails or wings: its control, or else its own first bone. They go with the body."""
    body = next((each.bone for each in keyed if each.follows == _BODY), OBJECT)
    bones = {root: next((each.bone for each in controls if each.follows == root), root) for root in roots}
    taken = {each.bone for each in keyed}
    return [Control(bone, root, body, translates=False) for root, bone in bones.items() if bone not in taken]


def _hocks(rig: Rig, control_map: ControlMap) -> Iterator[Control]:
    """Taken to go with the foot's control. Where they do not, the next round makes it good."""
    for leg in rig.bone_map.legs:
        carrier = next((control.bone for control in control_map.controls if control.follows == leg.foot), OBJECT)
        hocks = (hock for hock in control_map.hocks if hock.follows in leg.bones)
        yield from (Control(hock.bone, hock.follows, carrier, translates=False) for hock in hocks)


def _owner(armature: Object, bone: str) -> Any:
    return armature if bone == OBJECT else armature.pose.bones[bone]


def _shift(now: Floats, goal: Floats) -> Floats:
    """The rigid move from one to the other, even where a rig stretches its bones."""
    axes = [rotations.basis(each[:, :3, 0], each[:, :3, 1]) for each in (now, goal)]
    return rotations.carrying(axes[1] @ rotations.inverse(axes[0]), now[:, :3, 3], goal[:, :3, 3])


def _basis_channels(owner: Any, frames: Floats, basis: Floats, translates: bool) -> list[Channel]:
    turns, places = rotations.rotation_of(basis), basis[:, :3, 3]
    if isinstance(owner, bpy.types.Object):
        return object_channels(owner, frames, turns, places)
    return basis_channels(owner, frames, rotations.transform(turns, places), translates)


def _replace(action: Action, channels: list[Channel]) -> None:
    """The old curves go whole, for the new keys already hold the work of their modifiers."""
    curves, paths = versions.curves_of(action), {channel.data_path for channel in channels}
    for curve in [curve for curve in curves if curve.data_path in paths]:
        curves.remove(curve)
    keys.write(action, channels)
    action.update_tag()
