"""Turns the head, the neck and the chest to a target, as far as they can go."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length, vector
from ...geometry.signals import lerp, resample, smooth, smooth_above, smoothstep
from ..acting import Target
from ..strides.gait_signals import GaitSignals
from .trunk import Trunk

_HEAD_YAW, _CHEST_YAW = np.radians([70.0, 35.0])  # the furthest that each turns from what carries it
_HEAD_PITCH, _CHEST_PITCH = np.radians([50.0, 15.0])
_CHEST_SHARE = 0.3  # of a small turn
_LOST_BEHIND = np.radians([120.0, 165.0])  # from ahead: over these it gives up, instead of whipping round
_QUICK_TURNS, _WHIP_BLUR = np.radians([25.0, 50.0]), 0.7  # in one beat, from easy to too quick; beats
_FIRMNESS = 8  # The higher, the nearer to its limit a joint follows exactly.
_ROUNDS = 2  # The head moves as the chest turns.


def looking(signals: GaitSignals, trunk: Trunk, rise: Floats, target: Target) -> Trunk:
    """The target is in world space. A chest that carries legs is left alone."""
    body, frames, times = signals.body, signals.on_frames, signals.times
    if not body.neck:
        return trunk
    chest_helps, turned = len(body.legs) == 2 and bool(body.spine), trunk
    chest, head, beat_frames = trunk.chest[frames], trunk.head[frames], body.beat_s * signals.timeline.frames_per_second
    for _ in range(_ROUNDS):
        sight = target.points - turned.pose(rise, frames).joint(body.neck[-1])
        yaw = rotations.wrapped(rotations.heading_of(sight) - chest[:, 0])
        pitch = np.arctan2(sight[:, 2], length(sight[:, :2])) - chest[:, 1]
        by_chest = chest_helps * vector(
            _within(_CHEST_SHARE * yaw, _CHEST_YAW), _within(_CHEST_SHARE * pitch, _CHEST_PITCH), 0
        )
        by_head = vector(_within(yaw - by_chest[:, 0], _HEAD_YAW), _within(pitch - by_chest[:, 1], _HEAD_PITCH), 0)
        turns = np.stack([by_chest, (chest + by_chest + by_head - head) * (1, 1, 0)], axis=1)
        turns = _without_whips(turns * smoothstep(np.abs(yaw), *_LOST_BEHIND[::-1])[:, None, None], beat_frames)
        of_chest, of_head = resample(times, times[frames], turns * target.weight[:, None, None]).swapaxes(0, 1)
        turned = replace(trunk, chest=trunk.chest + of_chest, head=trunk.head + of_head)
    return turned


def _without_whips(turns: Floats, beat_frames: float) -> Floats:
    """Slowed where the target jumps, passes close by or is lost, and exact elsewhere."""
    quickness = length(np.gradient(turns[:, 1], axis=0)) * beat_frames
    too_quick = smooth_above(smoothstep(quickness, *_QUICK_TURNS), 2 * _WHIP_BLUR * beat_frames)
    return lerp(turns, smooth(turns, _WHIP_BLUR * beat_frames), too_quick[:, None, None])


def _within(angle: Floats, limit: float) -> Floats:
    """The angle, easing into its limit."""
    eased: Floats = angle / (1 + (angle / limit) ** _FIRMNESS) ** (1 / _FIRMNESS)
    return eased
