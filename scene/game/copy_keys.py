"""The clips of an export's copy of a character, as plain keys in NLA strips."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from bpy.types import NlaStrip, Object

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..animation import keys
from ..core import versions
from ..core.shape_keys import shape_keys_of
from .copy_bones import nearest_turns, rest_of
from .copy_parts import RestPart
from .export_clips import GameClip
from .scratch_data import Scratch

_FRAMES_BETWEEN_CLIPS = 2
_SAME_SIZE = 1e-3  # a bone's scale, against 1


def start_frames(clips: list[GameClip], spacing: float) -> list[int]:
    """The clips follow one another, since the FBX exporter plays all the strips of shape keys in every take."""
    lengths = [math.ceil(len(clip.samples.bones[""]) * spacing) + _FRAMES_BETWEEN_CLIPS for clip in clips]
    return list(accumulate(lengths[:-1], initial=0))


def bone_channels(
    copy: Object, parents: dict[str, str], world: dict[str, Floats]
) -> tuple[list[keys.Channel], set[str]]:
    """The keys, and the bones that they scale.

    Each bone is keyed against where its parent's keys really put it, so that lost shear moves no joint.
    """
    channels, scaled, reached = [], set(), {"": world[""]}
    for name, parent in parents.items():
        unposed = reached[parent] @ np.linalg.inv(rest_of(copy, parent)) @ rest_of(copy, name)
        prefix = copy.pose.bones[name].path_from_id() + "."
        own, basis = transform_channels(prefix, np.linalg.pinv(unposed) @ world[name])
        reached[name] = unposed @ basis
        channels += own
        scaled |= set() if (own[-1].values == 1).all() else {name}
    return channels, scaled


def transform_channels(prefix: str, matrices: Floats) -> tuple[list[keys.Channel], Floats]:
    """Location, rotation and scale keys, and the matrices that they make."""
    frames, axes, location = np.arange(len(matrices), dtype=float), matrices[:, :3, :3], matrices[:, :3, 3]
    turns = nearest_turns(axes)
    scales = (turns * axes).sum(axis=1)
    if prefix and np.abs(scales - 1).max() < _SAME_SIZE:
        scales = np.ones_like(scales)
    channels = [
        keys.Channel(prefix + "location", frames, location),
        keys.rotation_channel(prefix, "QUATERNION", frames, turns),
        keys.Channel(prefix + "scale", frames, scales),
    ]
    return channels, rotations.transform(turns * scales[:, None], location)


def animate_shapes(
    scratch: Scratch, made: Object, part: RestPart, clips: list[GameClip], starts: list[int], spacing: float
) -> None:
    weights = [clip.samples.shape_weights[part.original] for clip in clips]
    for clip, start, channels in zip(clips, starts, _add_shape_keys(made, part.shapes, weights), strict=True):
        if channels:
            add_strip(scratch, shape_keys_of(made), clip.name, channels, start, spacing)


def _add_shape_keys(made: Object, shapes: dict[str, Floats], weights: list[Floats]) -> list[list[keys.Channel]]:
    """Returns the channels of each clip, given its weights (keys, shapes).

    A shape key that never changes keeps its weight, and one that does is at 0. If any changes, every clip keys them
    all, since a glTF channel holds all the weights of a mesh.
    """
    channels: list[list[keys.Channel]] = [[] for _ in weights]
    is_animated = np.ptp(np.concatenate(weights), axis=0).any()
    made.shape_key_add(name="Basis", from_mix=False)
    for column, (name, places) in enumerate(shapes.items()):
        every = np.concatenate([values[:, column] for values in weights])
        block: Any = made.shape_key_add(name=name, from_mix=False)
        block.data.foreach_set("co", np.asarray(places, np.float32).reshape(-1))
        block.slider_min, block.slider_max = min(every.min(), 0), max(every.max(), 1)
        block.value = 0 if np.ptp(every) else every[0]
        for own, values in zip(channels, weights, strict=True) if is_animated else ():
            frames = np.arange(len(values), dtype=float)
            own.append(keys.Channel(block.path_from_id("value"), frames, values[:, [column]]))
    return channels


def add_strip(
    scratch: Scratch, owner: Any, name: str, channels: list[keys.Channel], start: int, spacing: float
) -> NlaStrip:
    """On a track of its own. The glTF exporter makes one clip of all the tracks of one name."""
    action = scratch.add(versions.new_action(name, owner))
    keys.write(action, [replace(channel, frames=channel.frames * spacing) for channel in channels])
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, channels[0].frames[-1] * spacing
    track = (owner.animation_data or owner.animation_data_create()).nla_tracks.new()
    strip: NlaStrip = track.strips.new(name, start, action)
    versions.assign(strip, action)
    track.name = strip.name = name
    strip.extrapolation = "NOTHING"
    return strip
