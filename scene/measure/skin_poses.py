"""Every bone's pose on the frames at which the skin is judged, kept while the motion is sampled."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...geometry.arrays import Floats, Ints
from ..rig.rig import Rig

_MOST_MATRICES = 2_000_000  # 128 MB


class SkinPoses:
    """Of about one a frame of the `samples`, which are evenly spaced frames. Give `keep` to `sample_motion`."""

    def __init__(self, rig: Rig, samples: Floats) -> None:
        self.armature, self._skeleton = rig.armature, rig.skeleton
        step = max(1, round(1 / (samples[1] - samples[0])))
        self._step = step if len(samples[::step]) > 2 else 1
        self.frames = samples[:: self._step]
        bones = len(rig.skeleton.names)
        self.are_kept = rig.skeleton.skin is not None and len(self.frames) * bones <= _MOST_MATRICES
        kept = len(self.frames) if self.are_kept else 0
        self._columns: Any = np.empty((kept, bones, 4, 4), np.float32)
        self._world: Any = np.empty((kept, 4, 4))

    def keep(self, sample: int, played: Object) -> None:
        if self.are_kept and sample % self._step == 0:
            played.pose.bones.foreach_get("matrix", self._columns[sample // self._step].reshape(-1))
            self._world[sample // self._step] = played.matrix_world

    @property
    def object_moves(self) -> bool:
        return bool((self._world != self._skeleton.world).any())

    def moves(self, chosen: slice | Ints) -> Floats:
        """(chosen, bones + 1, 4, 4): take points from rest to the pose, for each bone and then for the object."""
        world = self._world[chosen, None]
        poses = np.concatenate([world @ self._columns[chosen].swapaxes(2, 3), world], axis=1)
        moves: Floats = poses @ np.linalg.inv([*self._skeleton.rest, self._skeleton.world])
        return moves
