"""The keys of one F-curve as arrays, and the edits that repairs are made of."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.arrays import Bools, Floats, Ints

CONSTANT, LINEAR, BEZIER = 0, 1, 2  # Blender's numbers; the easings come after these
FREE, AUTOMATIC, VECTOR, ALIGNED, AUTO_CLAMPED = range(5)
LEFT, RIGHT = 0, 1


@dataclass
class Keys:
    points: Floats  # (keys, 2): frame and value
    handles: Floats  # (keys, LEFT and RIGHT, 2)
    handle_types: Ints  # (keys, LEFT and RIGHT)
    interpolations: Ints  # (keys,), each towards the next key
    cycles: str = "NONE"  # how a Cycles modifier goes on after the last key

    def copy(self) -> "Keys":
        return deepcopy(self)

    def taken(self, order: Ints) -> "Keys":
        """Copies of the keys with these numbers."""
        return Keys(
            self.points[order], self.handles[order], self.handle_types[order], self.interpolations[order], self.cycles
        )

    @property
    def frames(self) -> Floats:
        return self.points[:, 0]

    @property
    def values(self) -> Floats:
        return self.points[:, 1]

    @property
    def gap(self) -> float:
        """From the first value to the last."""
        return float(self.values[-1] - self.values[0])

    @property
    def automatic(self) -> Bools:
        """(keys,): whether Blender places a handle of the key."""
        placed = np.isin(self.handle_types, (AUTOMATIC, AUTO_CLAMPED))
        return placed[:, LEFT] | placed[:, RIGHT]

    @property
    def chords(self) -> Floats:
        """(keys - 1,): the slopes of straight lines between the keys."""
        slopes: Floats = np.diff(self.values) / np.maximum(np.diff(self.frames), 1e-9)
        return slopes

    def segments(self, first_keys: Ints | None = None) -> Floats:
        """(segments, 4, 2): the control points of the Bezier curves that Blender plays. Easings pass for straight."""
        i = np.arange(len(self.points) - 1) if first_keys is None else first_keys
        ends = np.stack([self.points[i], self.points[i + 1]], axis=1)
        span = ends[:, 1] - ends[:, 0]
        arms = np.stack([self.handles[i, RIGHT], self.handles[i + 1, LEFT]], axis=1) - ends
        arms *= np.minimum(1, span[:, None, :1] / np.maximum(np.abs(arms[..., :1]), 1e-9))  # none passes the other key
        straight = np.stack([span, -span], axis=1) / 3
        inner = ends + np.where((self.interpolations[i] == BEZIER)[:, None, None], arms, straight)
        return np.concatenate([ends[:, :1], inner, ends[:, 1:]], axis=1)

    def slopes(self) -> Floats:
        """(keys, LEFT and RIGHT), as played. The outer side of an end key has none."""
        arms = np.diff(self.segments(), axis=1)[:, ::2]
        played = arms[..., 1] / np.maximum(arms[..., 0], 1e-9) * (self.interpolations[:-1, None] != CONSTANT)
        return np.column_stack([np.r_[0, played[:, 1]], np.r_[played[:, 0], 0]])

    def at(self, frames: ArrayLike) -> Floats:
        """The values at these frames. They hold before the first key and after the last."""
        frames = np.clip(frames, self.frames[0], self.frames[-1])
        if len(self.points) == 1:
            return np.full(frames.shape, self.values[0])
        i = np.minimum(np.searchsorted(self.frames, frames, side="right"), len(self.points) - 1) - 1
        controls = self.segments(i)
        held = (self.interpolations[i] == CONSTANT) & (frames < self.frames[-1])
        return np.where(held, self.values[i], bezier(controls[..., 1], share_at(controls, frames)))

    def tilt_effect(self, key: int, frames: Floats) -> Floats:
        """How much higher the curve is at these frames than it would be with the key's handles level."""
        first = max(key - 1, 0)
        part = self.taken(np.arange(first, min(key + 2, len(self.points))))
        tilted = part.at(frames)
        part.flatten(key - first)
        return tilted - part.at(frames)

    def flatten(self, key: int) -> None:
        """As S Y 0 does. Aligned handles are the ones that Blender will not tilt again."""
        self.aim(key, 0.0)

    def aim(self, key: int, slope: float) -> None:
        self.handles[key, :, 1] = self.values[key] + slope * (self.handles[key, :, 0] - self.frames[key])
        self.handle_types[key] = ALIGNED

    def move(self, key: int, value: float) -> None:
        self.handles[key, :, 1] += value - self.values[key]
        self.values[key] = value

    def negate(self, first_frame: float, end_frame: float) -> None:
        """The keys from the first frame up to, and without, the end."""
        chosen = slice(*np.searchsorted(self.frames, (first_frame, end_frame)))
        self.values[chosen] *= -1
        self.handles[chosen, :, 1] *= -1

    def straighten(self, first: int, last: int) -> None:
        """An even pace from one key to a later one."""
        for key in range(first, last):
            self.move(key, float(np.interp(self.frames[key], *self.points[[first, last]].T)))
        self.interpolations[first:last] = LINEAR

    def freeze(self, chosen: Ints) -> None:
        """Keeps the handles where they are: Aligned, or Free where they form a corner."""
        left, right = np.moveaxis(self.handles[chosen] - self.points[chosen, None], 1, 0)
        turn = np.arctan2(right[:, 1], right[:, 0]) - np.arctan2(-left[:, 1], -left[:, 0])
        rounding = 1e-6 * (1 + np.abs(self.values[chosen]))  # Blender keeps handles in single precision.
        self.handle_types[chosen] = np.where(np.abs(turn) < rounding, ALIGNED, FREE)[:, None]

    def add_up(self) -> None:
        """Each repeat starts where the last one ended."""
        self.cycles = "REPEAT_OFFSET"


def bezier(controls: Floats, share: Floats) -> Floats:
    """Points of the cubics whose four coefficients lie along the last axis."""
    rest = 1 - share
    a, b, c, d = np.moveaxis(controls, -1, 0)
    point: Floats = rest * rest * (rest * a + 3 * share * b) + share * share * (3 * rest * c + share * d)
    return point


def share_at(segments: Floats, frames: Floats) -> Floats:
    """The parameter at which each segment reaches its frame."""
    a, b, c, d = np.moveaxis(segments[..., 0], -1, 0)
    wanted, linear, square, cubic = frames - a, 3 * (b - a), 3 * (a - 2 * b + c), d - a + 3 * (b - c)
    share = np.full(frames.shape, 0.5)
    for step in 0.5 ** np.arange(2, 28):
        share += step * np.sign(wanted - share * (linear + share * (square + share * cubic)))
    return share
