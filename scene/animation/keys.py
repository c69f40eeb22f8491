"""Keys in bulk: hundreds of times faster than inserting them one by one."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Action, FCurve

from ...analysis.lint.keys import LINEAR
from ...geometry import rotations
from ...geometry.arrays import Floats, dot
from ..core import versions

OBJECT_GROUP = "Object Transforms"  # as Blender names it
AT_REST = {
    "location": (0.0, 0.0, 0.0),
    "rotation_euler": (0.0, 0.0, 0.0),
    "rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "rotation_axis_angle": (0.0, 0.0, 1.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}
_STILL = 1e-7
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
        pairs[:, ::2], pairs[:, 1::2] = self.frames.astype(np.float32), values
        moves = values.max(axis=1) - values.min(axis=1) > _STILL
        return [each if is_moving else each[:2] for each, is_moving in zip(pairs, moves.tolist(), strict=True)]

    @cached_property
    def checksums(self) -> list[int]:
        return [checksum(self.data_path, index, pairs) for index, pairs in enumerate(self.curves)]

    @property
    def is_still(self) -> bool:
        return all(len(pairs) == 2 for pairs in self.curves)

    def key_parts(self, index: int) -> KeyParts:
        """The keys of one of its curves."""
        pairs = self.curves[index].reshape(-1, 2)
        return {"co": pairs, "interpolation": np.full(len(pairs), self.interpolation, np.uint8)}


def write(action: Action, channels: list[Channel], slot: Any = None) -> None:
    """Replaces the keys of these channels, and leaves the action's others alone."""
    existing = {(curve.data_path, curve.array_index): curve for curve in versions.curves_of(action, slot)}
    new_curve = versions.curve_maker(action, slot)
    for channel in channels:
        for index in range(len(channel.curves)):
            if (part := (channel.data_path, index)) not in existing:
                existing[part] = new_curve(*part, channel.group)
            put_keys(existing[part], channel.key_parts(index))


def put_keys(curve: FCurve, parts: KeyParts) -> None:
    """Replaces a curve's keys. Every key that Footfall writes goes through here.

    `parts` must have "co". The parts that it leaves out stay as they are if the number of keys does, and otherwise
    get Blender's defaults.
    """
    points: Any = curve.keyframe_points
    count = len(parts["co"])
    if count == 1 and not points and "handle_left" not in parts:  # Twice as quick, and most curves are of this kind.
        points.insert(*parts["co"][0].tolist())
        return
    if len(points) != count:
        points.clear()
        points.add(count)
    for name, part in parts.items():
        points.foreach_set(name, np.ascontiguousarray(part, _KEY_PARTS[name][1]).ravel())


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


def read_all_parts(curve: FCurve) -> KeyParts:
    return {name: read_part(curve, name) for name in _KEY_PARTS}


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


def without_spins(channel: Channel) -> Channel:
    """The same poses, without the jumps between two ways of writing one rotation. The first key stays."""
    if channel.data_path.endswith("rotation_euler"):
        return replace(channel, values=np.unwrap(channel.values.astype(float), axis=0))
    if channel.data_path.endswith("rotation_quaternion"):
        return replace(channel, values=rotations.with_steady_sign(channel.values))
    return channel


def _axis_angles(quaternions: Floats) -> Floats:
    """The axis keeps its side and the angle changes sign, so that a joint passes through rest without a spin."""
    sine = np.linalg.norm(quaternions[:, 1:], axis=1)
    axis = np.where(sine[:, None] > 1e-9, quaternions[:, 1:] / np.maximum(sine, 1e-9)[:, None], (0.0, 1.0, 0.0))
    steady_axis = rotations.with_steady_sign(axis)
    signed_sine = sine * dot(axis, steady_axis)
    return np.column_stack([2 * np.unwrap(np.arctan2(signed_sine, quaternions[:, 0])), steady_axis])
