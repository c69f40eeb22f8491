"""The F-curves that move a character, and when they play."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Floats, length
from ...geometry.rotations import wrapped
from .keys import Keys

TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
SLIGHT = 0.002  # leg lengths; a smaller difference between two curves is not seen
DENSE = 1.5  # frames between keys, under which a curve was baked or captured


class Part(NamedTuple):
    """A bone, or with no bone the object itself."""

    object: str
    bone: str = ""

    @property
    def name(self) -> str:
        return self.bone or self.object


@dataclass(frozen=True, eq=False)
class PlayedAction:
    """An action as one object plays it: the active action, or an NLA strip."""

    object: str
    action: str
    offset: float = 0.0  # scene frame = offset + rate * action frame
    rate: float = 1.0
    span: tuple[float, float] = (-np.inf, np.inf)  # the scene frames in which it plays
    repeats: bool = False  # as a strip
    cyclic: bool = False  # the action says so
    lacks_slot: bool = False
    frame_range: tuple[float, float] = (0.0, 0.0)  # the action's, in its own time: what an exporter writes
    has_manual_range: bool = False
    lock: str = ""  # why the action cannot be edited, and the remedy

    @property
    def is_strip(self) -> bool:
        return bool(np.isfinite(self.span[0]))

    def action_frames(self, times: Floats) -> Floats:
        return (times - self.offset) / self.rate

    def time(self, frame: float) -> float:
        """The scene frame at which this frame of the action first plays."""
        return self.offset + self.rate * frame


@dataclass(frozen=True, eq=False)
class Curve:
    clip: PlayedAction
    part: Part
    data_path: str
    index: int
    prop: str  # the end of the data path
    keys: Keys
    weight: float  # about how many leg lengths one unit of its value moves something
    lock: str = ""  # why it cannot be edited, and the remedy

    @property
    def channel(self) -> tuple[str, str, str, int]:
        """What it is known by from one reading to the next."""
        return self.clip.object, self.clip.action, self.data_path, self.index

    @cached_property
    def times(self) -> Floats:
        """The scene frames at which the keys first play."""
        return self.clip.offset + self.clip.rate * self.keys.frames

    @cached_property
    def moves(self) -> bool:
        def spans(values: Floats) -> bool:
            return float(np.ptp(values)) * self.weight > 0.01 * SLIGHT

        # The segments are slow to work out. They span no less than the keys, and no more than those and their handles.
        keys = self.keys
        if len(self.times) < 2 or not spans(np.append(keys.values, keys.handles[..., 1])):
            return False
        return spans(keys.values) or spans(keys.segments()[..., 1])

    @cached_property
    def is_dense(self) -> bool:
        return len(self.times) > 1 and abs(np.median(np.diff(self.times))) < DENSE

    @property
    def repeats(self) -> bool:
        """As a strip, or by a Cycles modifier."""
        return self.clip.repeats or self.keys.cycles != "NONE"

    @property
    def label(self) -> str:
        """As the Graph Editor has it."""
        if self.prop not in TRANSFORMS:
            return self.prop
        axes = "WXYZ" if self.prop in ("rotation_quaternion", "rotation_axis_angle") else "XYZ"
        return f"{axes[self.index]} {' '.join(reversed(self.prop.split('_', 1))).replace('_', '-').title()}"

    def key_near(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())


def by_property(curves: Iterable[Curve]) -> list[list[Curve]]:
    """The curves that together key one location, one rotation, and so on."""
    groups: dict[tuple[PlayedAction, str], list[Curve]] = {}
    for curve in curves:
        groups.setdefault((curve.clip, curve.data_path), []).append(curve)
    return list(groups.values())


def travels(group: list[Curve]) -> bool:
    """Whether this is a location that goes somewhere, and is not meant to come back."""
    gap, extent = length(np.array([(curve.keys.gap, np.ptp(curve.keys.values)) for curve in group]).T)
    return group[0].prop == "location" and gap * group[0].weight > 0.2 and gap > 0.8 * extent


def seam_sign(group: list[Curve]) -> float:
    """-1 for a quaternion that ends with the opposite sign, which is the same pose."""
    agreement = sum(curve.keys.values[0] * curve.keys.values[-1] for curve in group)
    return -1.0 if group[0].prop == "rotation_quaternion" and len(group) == 4 and agreement < 0 else 1.0


def seam_gaps(group: list[Curve]) -> Floats:
    """By how much each curve's pose at its last key differs from that at its first."""
    sign = seam_sign(group)
    gaps = np.array([curve.keys.values[-1] - sign * curve.keys.values[0] for curve in group])
    return wrapped(gaps) if group[0].prop == "rotation_euler" else gaps


def closes(curves: Iterable[Curve]) -> bool:
    """Whether most of what moves ends as it starts, as a cycle does."""
    closed = [
        travels(group) or abs(gap) * curve.weight < SLIGHT
        for group in by_property(curves)
        for curve, gap in zip(group, seam_gaps(group), strict=True)
        if np.ptp(curve.keys.values) * curve.weight > 5 * SLIGHT
    ]
    return bool(closed) and np.mean(closed) >= 0.6
