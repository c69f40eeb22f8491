"""Keys for the bones that an engine's own IK aims at, such as Unreal's `ik_foot_l`."""

from dataclasses import replace

import numpy as np

from ...anatomy.game_skeleton import ik_bones
from .export_clips import GameClip
from .game_parts import GameParts

_STILL = 1e-4  # of an axis, or of the skeleton's size


def with_ik_bones_keyed(parts: GameParts, clip: GameClip) -> GameClip:
    """Each one that the clip leaves alone goes with its foot or its hand, and takes its children along."""
    if parts.rig is None:
        return clip
    skeleton, before = parts.rig.skeleton, clip.samples.bones
    followed, bones = ik_bones(skeleton, parts.rig.bone_map), dict(before)
    size = float(np.ptp(np.linalg.solve(skeleton.world, skeleton.rest)[:, :3, 3], axis=0).max())
    for name, parent in parts.parents.items():
        if name not in followed and bones[parent] is before[parent]:
            continue
        on_parent = np.linalg.pinv(before[parent]) @ before[name]
        if name in followed and (np.ptp(on_parent, axis=0) <= _STILL * np.array([1, 1, 1, size])).all():
            own, host = skeleton.rest[[skeleton.index[name], skeleton.index[followed[name]]]]
            bones[name] = before[followed[name]] @ np.linalg.solve(host, own)
        elif name not in followed:
            bones[name] = bones[parent] @ on_parent
    return replace(clip, samples=clip.samples.with_bones(bones, parts))
