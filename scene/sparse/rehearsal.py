"""An action, played by a copy of its armature, in which controls can be posed again to get the same result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..animation import keys
from ..animation.keys import Channel
from ..animation.pose_to_keys import basis_channels
from ..core import versions
from ..core.properties import split_path
from ..core.sampling import sample_bones

_NOISE = 3e-6  # of the furthest that a bone goes


@dataclass(frozen=True)
class Rehearsal:
    player: Object
    action: Action
    frames: Floats  # evenly spaced, and between whole ones too

    def poses(self, bones: Iterable[str]) -> dict[str, Floats]:
        """(frames, 4, 4) in the armature's own space."""
        world = sample_bones(self.player, bones, self.frames)
        to_own = np.linalg.inv(world.pop(""))
        return {bone: to_own @ matrices for bone, matrices in world.items()}

    def values(self, path: str) -> Floats | None:
        """(frames, parts) of a property. None if it has no curves."""
        curves = versions.curves_of(self.action)
        own = [curve for index in range(4) if (curve := curves.find(path, index=index))]
        return np.array([[*map(curve.evaluate, self.frames.tolist())] for curve in own]).T if own else None

    def write(self, channels: list[Channel]) -> None:
        curves: Any = versions.curves_of(self.action)
        for channel in channels:  # Or keys that are as many as the old ones would keep their handles.
            for curve in filter(None, (curves.find(channel.data_path, index=i) for i in range(len(channel.curves)))):
                curve.keyframe_points.clear()
        keys.write(self.action, channels)
        self.action.update_tag()
        self.player.update_tag(refresh={"TIME"})

    def remembered(self) -> Callable[[], None]:
        """A function that puts the action's curves back as they now are."""
        curves: Any = versions.curves_of(self.action)
        kept = {(curve.data_path, curve.array_index): keys.read_all_parts(curve) for curve in curves}

        def take_back() -> None:
            for curve in list(curves):
                if parts := kept.get((curve.data_path, curve.array_index)):
                    keys.put_keys(curve, parts)
                else:
                    self.player.pose.bones[split_path(curve.data_path)[0]].matrix_basis.identity()
                    curves.remove(curve)

        return take_back

    def put(self, poses: dict[str, Floats], translates: bool = True) -> None:
        """Keys these bones on each frame to have these poses, or only to be turned so. None may move another."""
        bones = [self.player.pose.bones[name] for name in poses]
        self.write([each for bone in bones for each in basis_channels(bone, self.frames, np.eye(4)[None], True)])
        unposed, channels = self.poses(poses), []
        for bone in bones:
            basis = _snapped(np.linalg.inv(unposed[bone.name]) @ poses[bone.name])
            rigid = rotations.transform(rotations.rotation_of(basis), basis[:, :3, 3])
            channels += basis_channels(bone, self.frames, rigid, translates and not bone.bone.use_connect)
        self.write(channels)


def _snapped(basis: Floats) -> Floats:
    """Where a pose differs from the last only by single precision's noise, it is that very pose."""
    noise = _NOISE * max(1.0, float(np.abs(basis).max()))
    changes = np.r_[True, np.abs(np.diff(basis, axis=0)).max(axis=(1, 2)) > noise]
    held: Floats = basis[np.maximum.accumulate(np.where(changes, np.arange(len(basis)), 0))]
    return held
