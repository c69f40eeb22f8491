"""Keys in bulk: hundreds of times faster than inserting them one by one."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Action, FCurve

from ..analysis.lint.keys import BEZIER, LINEAR
from ..geometry import rotations
from ..geometry.arrays import Floats
from . import versions

OBJECT_GROUP = "Object Transforms"  # as Blender names it
_STILL = 1e-7
_AT_ONCE = {"FAST"}
_KEY_PARTS = {  # all that a key holds: how many numbers, and of what type
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, np.float32)),
    **dict.fromkeys(("amplitude", "back", "period"), (1, np.float32)),
    **dict.fromkeys(("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), (1, np.uint8)),
}

KeyParts = dict[str, Any]  # a (keys, numbers) array for each of a key's properties


@dataclass(frozen=True)
class Channel:
    """One property over time."""

    data_path: str
    frames: Floats  # (keys,)
    values: Floats  # (keys, parts), or a single row to hold throughout
    group: str = ""
    interpolation: int = LINEAR

    @cached_property
    def curves(self) -> list[Floats]:
        """Each part's (frame, value) pairs, flat, as Blender holds them. A part that never changes has one key."""
        if len(self.values) == 1:
            return [np.array((self.frames[0], value), np.float32) for value in self.values[0].tolist()]
        values = np.ascontiguousarray(self.values.T, np.float32)
        pairs = np.empty((len(values), 2 * len(self.values)), np.float32)
        pairs[:, ::2], pairs[:, 1::2] = self.frames, values
        moves = np.abs(values - values[:, :1]).max(axis=1) > _STILL
        return [each if is_moving else each[:2] for each, is_moving in zip(pairs, moves.tolist(), strict=True)]

    @cached_property
    def checksums(self) -> list[int]:
        return [checksum(self.data_path, index, pairs) for index, pairs in enumerate(self.curves)]


def write(action: Action, channels: list[Channel], slot: Any = None) -> None:
    """Replaces the keys of these channels, and leaves the action's others alone."""
    existing = {(curve.data_path, curve.array_index): curve for curve in versions.curves_of(action, slot)}
    new_curve = versions.curve_maker(action, slot)
    for channel in channels:
        for index, pairs in enumerate(channel.curves):
            if (part := (channel.data_path, index)) not in existing:
                existing[part] = new_curve(*part, channel.group)
            fill(existing[part], pairs, channel.interpolation)


def fill(curve: FCurve, pairs: Floats, interpolation: int | None) -> None:
    """An interpolation of None says that the keys have the right one already."""
    points: Any = curve.keyframe_points
    count = len(pairs) // 2
    if count == 1 and not points:
        points.insert(*pairs.tolist(), options=_AT_ONCE)
        return
    if len(points) not in (0, count):
        points.clear()
    if not points:
        points.add(count)
    points.foreach_set("co", pairs)
    if interpolation is not None:
        points.foreach_set("interpolation", np.full(count, interpolation, np.uint8))  # Only bytes are copied in bulk.
    if interpolation == BEZIER:
        points.handles_recalc()


def pairs_of(curve: FCurve) -> Floats:
    points: Any = curve.keyframe_points
    pairs = np.empty(2 * len(points), np.float32)
    points.foreach_get("co", pairs)
    return pairs


def read_part(curve: FCurve, name: str) -> Any:
    """One property of all of the curve's keys, as a (keys, numbers) array."""
    points: Any = curve.keyframe_points
    width, kind = _KEY_PARTS[name]
    part = np.empty((len(points), width), kind)
    points.foreach_get(name, part.ravel())
    return part


def read_keys(curve: FCurve) -> KeyParts:
    return {name: read_part(curve, name) for name in _KEY_PARTS}


def write_keys(curve: FCurve, parts: KeyParts) -> None:
    """Replaces the curve's keys with those that `read_keys` gave."""
    points: Any = curve.keyframe_points
    points.clear()
    points.add(len(parts["co"]))
    for name, (_, kind) in _KEY_PARTS.items():
        points.foreach_set(name, parts[name].astype(kind).ravel())


def cycles_modifier(fcurve: FCurve) -> Any:
    return next((each for each in fcurve.modifiers if each.type == "CYCLES" and not each.mute), None)


def checksum(data_path: str, index: int, pairs: Floats) -> int:
    """Small enough for a custom property."""
    return zlib.crc32(pairs.data, zlib.crc32(data_path.encode(), index)) >> 1


def rotation_channel(prefix: str, mode: str, frames: Floats, turns: Floats, group: str = "") -> Channel:
    """Continuous keys for (keys, 3, 3) rotations, in the rotation mode of the object or bone at path `prefix`."""
    if mode == "QUATERNION":
        values = rotations.continuous_quaternions(turns)
    elif mode == "AXIS_ANGLE":
        values = _axis_angles(rotations.continuous_quaternions(turns))
    else:
        values = rotations.continuous_eulers(turns, mode)
    return Channel(prefix + rotation_property(mode), frames, values, group)


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")


def _axis_angles(quaternions: Floats) -> Floats:
    """The axis keeps its side and the angle changes sign, so that a joint passes through rest without a spin."""
    sine = np.linalg.norm(quaternions[:, 1:], axis=1)
    axis = np.where(sine[:, None] > 1e-9, quaternions[:, 1:] / np.maximum(sine, 1e-9)[:, None], (0.0, 1.0, 0.0))
    side = np.cumprod(np.r_[1.0, np.where((axis[1:] * axis[:-1]).sum(axis=1) < 0, -1.0, 1.0)])
    return np.column_stack([2 * np.unwrap(np.arctan2(side * sine, quaternions[:, 0])), axis * side[:, None]])
