"""Keys for a control rig's hock controls. A constraint holds these until the walk's last frame; then their keys do."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, PoseBone
from mathutils import Matrix

from ...geometry.arrays import Floats
from ..animation import keys
from ..animation.keys import Channel
from ..animation.pose_to_keys import basis_channels
from ..core import versions
from ..core.sampling import frame_kept, posed, scrubbing, visit
from .rig import Rig


def aiming_passes(rig: Rig) -> range:
    """One of a leg's hocks may carry the next, so they are aimed as many times over as a leg has hocks."""
    aimed = {hock.follows for hock in rig.control_map.hocks}
    return range(max(len(aimed.intersection(leg.segments)) for leg in rig.bone_map.legs))


def resting_hocks(rig: Rig, frames: Floats) -> list[Channel]:
    return [channel for bone in _hocks(rig) for channel in basis_channels(bone, frames, np.eye(4)[None], True)]


def hand_over_hocks(rig: Rig, action: Action, last_frame: int) -> None:
    """Keys them as they stand just before the constraint lets go. The walk's action must be playing."""
    if not (bones := _hocks(rig)):
        return
    moment = max(1e-3, 2 * float(np.spacing(np.float32(abs(last_frame)))))
    with frame_kept():
        bpy.context.scene.frame_set(last_frame - 1, subframe=1 - moment)
        bases = [_basis(bone, bone.matrix) for bone in bones]
        for bone, basis in zip(bones, bases, strict=True):
            keys.write(action, basis_channels(bone, np.array([last_frame]), np.array([basis]), True))
        action.update_tag()


def _hocks(rig: Rig) -> list[PoseBone]:
    keyed = {control.bone for control in rig.control_map.controls}
    return [rig.armature.pose.bones[hock.bone] for hock in rig.control_map.hocks if hock.bone not in keyed]


def hock_channels(
    rig: Rig, deltas: Mapping[str, Floats], frames: Floats, other_channels: list[Channel]
) -> list[Channel]:
    """Keys on these frames, with no constraint, found by playing the other channels. `deltas` are from rest."""
    if not (bones := _hocks(rig)):
        return []
    armature, channels = rig.armature, resting_hocks(rig, frames)
    with posed(armature), scrubbing([armature]), _trying(armature) as draft:
        keys.write(draft, other_channels)
        for _ in aiming_passes(rig):
            keys.write(draft, channels)
            draft.update_tag()
            bases = [_aimed_bases(rig, {bone: each[i] for bone, each in deltas.items()}) for i in visit(frames)]
            channels = _channels(bones, frames, np.array(bases))
    return channels


def aimed_hocks(rig: Rig, deltas: Mapping[str, Floats]) -> list[Channel]:
    """One key for each, from the pose that the other controls have now. `deltas` are (4, 4), from rest."""
    return _channels(_hocks(rig), np.zeros(1), np.array([_aimed_bases(rig, deltas)]))


def _aimed_bases(rig: Rig, deltas: Mapping[str, Floats]) -> list[Matrix]:
    skeleton, follows = rig.skeleton, {hock.bone: hock.follows for hock in rig.control_map.hocks}
    to_pose, bones = np.linalg.inv(skeleton.world), _hocks(rig)
    poses = (to_pose @ deltas[follows[bone.name]] @ skeleton.rest[skeleton.index[bone.name]] for bone in bones)
    return [_basis(bone, Matrix(pose.tolist())) for bone, pose in zip(bones, poses, strict=True)]


def _channels(bones: list[PoseBone], frames: Floats, bases: Floats) -> list[Channel]:
    """`bases` is (frames, bones, 4, 4)."""
    return [channel for i, bone in enumerate(bones) for channel in basis_channels(bone, frames, bases[:, i], True)]


def _basis(bone: PoseBone, pose: Matrix) -> Matrix:
    basis: Matrix = bone.id_data.convert_space(pose_bone=bone, matrix=pose, from_space="POSE", to_space="LOCAL")
    return Matrix.LocRotScale(basis.translation, basis.to_quaternion(), None)


@contextmanager
def _trying(armature: Object) -> Iterator[Action]:
    """An empty action that plays alone for a while."""
    with ExitStack() as restore:
        if armature.animation_data is None:
            restore.callback(armature.animation_data_clear)
        animation: Any = armature.animation_data or armature.animation_data_create()
        draft = versions.new_action("Draft", armature)
        restore.callback(bpy.data.actions.remove, draft)
        restore.callback(versions.assign, animation, animation.action, versions.slot_of(animation))
        for name, value in (("use_nla", False), ("action_influence", 1.0), ("action_blend_type", "REPLACE")):
            restore.callback(setattr, animation, name, getattr(animation, name))
            setattr(animation, name, value)
        versions.assign(animation, draft)
        yield draft
