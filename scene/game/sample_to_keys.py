"""What an armature plays, written down as keys that need no layers and no constraints."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import FCurve, Object, PoseBone

from ...analysis.lint.keys import FREE, LINEAR
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ..animation.bezier_fit import THIRDS, fitted
from ..animation.keys import Channel, KeyParts, put_keys, read_all_parts, without_spins
from ..animation.pose_to_keys import basis_channels
from ..animation.property_recorder import PropertyRecorder
from ..core.progress import Progress
from ..core.sampling import posed, scrubbing, visit

_NOISE = 2e-5  # shares of the bone's distance from the armature's origin: single precision's


def record(
    armature: Object, paths: Iterable[str], ties: list[str], frames: Floats, progress: Progress | None
) -> list[Channel]:
    """These properties on each frame.

    `ties` names the constraints that are about to go. Where they move a bone from its keys, the keys follow.
    """
    tied = {
        bone: [bone.constraints[tie] for tie in ties if tie in bone.constraints]
        for bone in armature.pose.bones
        if any(tie in bone.constraints for tie in ties)
    }
    recorder = PropertyRecorder(armature, paths, frames)
    thirds = np.linspace(frames[0], frames[-1], THIRDS * (len(frames) - 1) + 1)
    keyed, seen = np.empty((2, len(tied), len(thirds), 4, 4), np.float32)
    with posed(armature), scrubbing([armature]):
        for i in visit(thirds.round(6), progress):
            if i % THIRDS == 0:
                recorder.read(i // THIRDS)
            for j, (bone, constraints) in enumerate(tied.items()):
                keyed[j, i] = np.array(bone.matrix_basis)
                seen[j, i] = _seen(bone) if any(tie.enabled and tie.influence for tie in constraints) else keyed[j, i]
    channels = {channel.data_path: _without_spins_from_the_end(channel) for channel in recorder.channels()}
    size = max((bone.bone.head_local.length for bone in tied), default=0.0)
    for bone, as_keyed, as_seen in zip(tied, keyed, seen, strict=True):
        for channel in _corrections(bone, thirds, as_keyed.astype(float), as_seen.astype(float), size):
            channels[channel.data_path] = fitted(channel)
    return [*map(_thinned, channels.values())]


def graft_keys(recorded: Any, originals: Iterable[FCurve], first_frame: float) -> None:
    """Puts the animator's few keys back in place of the many, on each curve that comes out the same from this frame."""
    for original in originals:
        curve = recorded.find(original.data_path, index=original.array_index)
        if curve is None or original.modifiers or original.extrapolation != "CONSTANT" or not original.keyframe_points:
            continue
        dense, own = read_all_parts(curve), read_all_parts(original)
        last = max(dense["co"][-1, 0], own["co"][-1, 0])
        frames = np.arange(np.ceil(first_frame), last + 1).tolist()
        if np.allclose([*map(curve.evaluate, frames)], [*map(original.evaluate, frames)], rtol=1e-5, atol=1e-6):
            put_keys(curve, _joined(dense, own, first_frame))
            curve.auto_smoothing = original.auto_smoothing


def _seen(bone: PoseBone) -> Any:
    return bone.id_data.convert_space(pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL")


def _corrections(bone: PoseBone, frames: Floats, keyed: Floats, seen: Floats, size: float) -> list[Channel]:
    """A tied bone as it is seen, on each third of a frame."""
    turns, places = rotations.rotation_of(seen), seen[:, :3, 3]
    rotation = basis_channels(bone, frames, rotations.transform(turns, places), translates=False)
    is_moved = length(places - keyed[0, :3, 3]).max() > _NOISE * size and not bone.bone.use_connect
    return [*rotation, *([Channel(bone.path_from_id("location"), frames, places, bone.name)] if is_moved else ())]


def _without_spins_from_the_end(channel: Channel) -> Channel:
    """Without a spin where one layer takes over from another. The end stays, for the animator's keys are there."""
    backwards = without_spins(replace(channel, values=channel.values[::-1]))
    return replace(channel, values=backwards.values[::-1])


def _thinned(channel: Channel) -> Channel:
    """Less the keys in the middle of a hold, and those of a hold at the end."""
    changes = np.diff(channel.values, axis=0).any(axis=1)
    kept = np.r_[True, changes] | np.r_[changes, False]
    parts = {name: part[kept] for name, part in vars(channel).items() if isinstance(part, np.ndarray)}
    return replace(channel, **parts)


def _joined(dense: KeyParts, own: KeyParts, first_frame: float) -> KeyParts:
    """The recorded keys up to where the animator's action begins, and then theirs."""
    earlier = (dense["co"][:, 0] <= np.ceil(first_frame)) & (dense["co"][:, 0] < own["co"][0, 0])
    if earlier.any():
        dense["interpolation"][earlier.sum() - 1] = LINEAR
        own["handle_left_type"][0] = own["handle_right_type"][0] = FREE  # Or its new neighbour would tilt them.
    return {name: np.concatenate([dense[name][earlier], own[name]]) for name in own}
