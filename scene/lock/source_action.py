"""The action that a lock starts from: a copy of what the armature plays, or its cycle repeated."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...analysis.lint.keys import CONSTANT
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import resample
from ..animation import keys
from ..animation.actions import assign_action
from ..animation.keys import Channel, without_spins
from ..animation.nla import playing_strips
from ..animation.playback_snapshot import ALONE
from ..animation.property_recorder import PropertyRecorder
from ..core import versions
from ..core.properties import read_property
from ..core.sampling import MOST_FRAMES, frames_per_second, scrubbing, visit
from ..core.transaction import Transaction
from ..measure.walking_span import walking_span
from ..rig.rig import Rig
from ..state.saved_cycle import SET, SPEED

_KEYS_A_SECOND = 89  # Between rotation keys a planted foot strays, by the square of the time between them.
_JUST_BEFORE = 1e-3  # frames; at its very end, a strip's repeat has become the next


def key_frames(first: int, last: int) -> Floats:
    wanted = math.ceil(math.log2(_KEYS_A_SECOND / frames_per_second()))
    per_frame = 2 ** max(0, min(wanted, math.floor(math.log2(MOST_FRAMES / (last - first)))))
    frames: Floats = np.arange(first * per_frame, last * per_frame + 1) / per_frame
    return frames


def playing_paths(armature: Object) -> set[str]:
    """The properties that the action and the strips set."""
    animation = armature.animation_data
    curves = (curve for player in (*playing_strips(animation), animation) for curve in versions.playing_curves(player))
    return {path for path in {curve.data_path for curve in curves} if read_property(armature, path) is not None}


def play_copy(armature: Object, frames: Floats, change: Transaction) -> Action:
    """One action that plays as the armature did. Where strips played a part, it holds their sum."""
    animation: Any = armature.animation_data
    is_plain = animation and all(
        getattr(animation, key) == ALONE[key] for key in ("action_blend_type", "action_influence")
    )
    if not is_plain or playing_strips(animation) or not versions.playing_curves(animation):
        return play_channels(armature, _sampled(armature, frames), change)
    action = change.made(versions.copy_playing(animation))
    assign_action(armature, action, change, versions.slot_of(animation))
    outlasts = frames[-1] - frames[0] > action.frame_range[1] - action.frame_range[0] + 1
    for key in (SET, SPEED) if outlasts else (SET,):  # It is in no locomotion set, and many repeats are no cycle.
        action.pop(key, None)
    if outlasts:
        action.use_frame_range = action.use_cyclic = False
    return action


def play_channels(armature: Object, channels: list[Channel], change: Transaction) -> Action:
    action = change.made(versions.new_action("Locked", armature))
    keys.write(action, channels)
    assign_action(armature, action, change)
    for key, value in ALONE.items():
        change.set(armature.animation_data, key, value)
    return action


def cycle_frames(rig: Rig) -> Floats:
    """Evenly over the active action's walk, or else over one repeat of the top strip. Its length need not be whole."""
    armature = rig.armature
    animation: Any = armature.animation_data
    strips = playing_strips(animation)
    if versions.playing_curves(animation):
        start, end = animation.action.frame_range
    elif strips:
        start = strips[-1].frame_start
        end = start + (strips[-1].frame_end - start) / max(strips[-1].repeat, 1) - _JUST_BEFORE
    else:
        start = end = 0
    if end - start < 3:
        raise Refusal(f"'{armature.name}' plays no cycle to send along the path. Choose one in the Action Editor")
    start, end = walking_span(rig, (start, end))
    return np.linspace(start, end, len(key_frames(0, math.ceil(end - start))))


def closed_cycle(armature: Object, frames: Floats, gap: float) -> list[Channel]:
    """What plays over `frames`, as a cycle in place that ends as it began, `gap` frames after the last of them."""
    return [_closed(channel, gap) for channel in _sampled(armature, frames)]


def repeated(cycle: list[Channel], frames: Floats) -> list[Channel]:
    """From the first of `frames` on."""

    def over_frames(channel: Channel) -> Channel:
        phases = channel.frames[0] + (frames - frames[0]) % np.ptp(channel.frames)
        values = resample(phases, channel.frames, channel.values)
        return replace(channel, frames=frames, values=np.rint(values) if channel.interpolation == CONSTANT else values)

    return [without_spins(over_frames(channel)) for channel in cycle]


def _closed(channel: Channel, gap: float) -> Channel:
    """What a cycle gains from end to end, its travel above all, is taken out evenly."""
    frames, values = channel.frames, channel.values
    if channel.interpolation == CONSTANT:
        gain = 0 * values[0]
    elif gap:  # There is no last key like the first, so the gain is judged by where the ends are heading.
        slopes = (values[1] - values[0] + values[-1] - values[-2]) / (2 * (frames[1] - frames[0]))
        gain = values[-1] + slopes * gap - values[0]
    else:
        gain = values[-1] - values[0]
    if channel.data_path.endswith("rotation_euler"):
        gain = rotations.wrapped(gain)
    values = values - np.outer((frames - frames[0]) / (np.ptp(frames) + gap), gain)
    if gap:
        frames, values = np.r_[frames, frames[-1] + gap], np.vstack([values, values[0]])
    return without_spins(replace(channel, frames=frames, values=values))


def _sampled(armature: Object, frames: Floats) -> list[Channel]:
    paths = sorted(playing_paths(armature))
    recorder = PropertyRecorder(armature, paths, frames)
    with scrubbing([armature]):
        for i in visit(frames if paths else []):
            recorder.read(i)
    return [without_spins(channel) for channel in recorder.channels()]
