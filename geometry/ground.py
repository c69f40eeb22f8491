"""What a body walks on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arrays import Bools, Floats, Z


class Ground(Protocol):
    def under(self, points: Floats, headroom: float) -> tuple[Floats, Floats]:
        """For world points (..., 3): the height and upward normal of the highest surface that is no more than
        `headroom` above each, so that a bridge overhead is passed by. The height is NaN where there is none."""
        ...

    def crosses(self, starts: Floats, ends: Floats) -> Bools:
        """Whether each short segment, from (n, 3) to (n, 3), passes through a surface."""
        ...


@dataclass(frozen=True)
class LevelGround:
    height: float = 0.0

    def under(self, points: Floats, headroom: float) -> tuple[Floats, Floats]:
        return np.full(points.shape[:-1], self.height), np.broadcast_to(Z, points.shape)

    def crosses(self, starts: Floats, ends: Floats) -> Bools:
        crossed: Bools = (starts[:, 2] < self.height) != (ends[:, 2] < self.height)
        return crossed
