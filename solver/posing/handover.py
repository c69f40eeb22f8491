"""Taking over from another walk: this one starts in that one's last pose, and the difference fades away."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import ease


@dataclass(frozen=True)
class Posture:
    """A body at one moment."""

    moves: dict[str, Floats]  # (4, 4) body space -> world space, by bone
    foot_frames: Floats  # (legs, 4, 4)
    rolls: Floats  # (legs,)


@dataclass(frozen=True)
class Fade:
    """Makes a signal start from a given value at time 0, and be itself again after a while."""

    times: Floats
    duration_s: float

    @property
    def start(self) -> int:
        return int(np.abs(self.times).argmin())

    def shifted(self, values: Floats, first: Floats) -> Floats:
        share = ease(self.times, self.duration_s, 0).reshape(-1, *[1] * (values.ndim - 1))
        moved: Floats = values + share * (first - values[self.start])
        return moved

    def turned(self, turns: Floats, first: Floats) -> Floats:
        offset = rotations.to_turn_vector(first @ turns[self.start].T)
        return rotations.from_turn_vector(ease(self.times, self.duration_s, 0)[:, None] * offset) @ turns


@dataclass(frozen=True)
class Opening:
    posture: Posture
    fade: Fade

    def at(self, samples: slice) -> "Opening":
        return Opening(self.posture, Fade(self.fade.times[samples], self.fade.duration_s))
