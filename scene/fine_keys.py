"""Keys on whole frames whose handles are aimed so that the curve is right between frames too.

Straight lines between a leg's keys let its foot slip by millimetres, which motion blur and slow motion show.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Action

from ..analysis.lint.keys import BEZIER
from ..geometry.arrays import Floats
from .keys import Channel
from .versions import curves_of

FREE = 0  # Blender's number for this type of handle
THIRDS = 3  # Two samples between each pair of keys fix the two handles there.


@dataclass(frozen=True, kw_only=True)
class FineChannel(Channel):
    rises: Floats  # (keys, parts, 2): how far each key's left and right handles are above it


def fitted(channel: Channel) -> FineChannel:
    """From a channel with a sample on each third of a frame, or one that holds a single row."""
    keyed, first, second = (channel.values[third::THIRDS].astype(float) for third in range(THIRDS))
    start, rises = keyed[:-1], np.zeros((*keyed.shape, 2))
    first, second, end = first - start, second - start, keyed[1:] - start
    rises[:-1, :, 1] = (18 * first - 9 * second + 2 * end) / 6
    rises[1:, :, 0] = (-9 * first + 18 * second - 11 * end) / 6
    return FineChannel(channel.data_path, channel.frames[::THIRDS], keyed, channel.group, BEZIER, rises=rises)


def aim_handles(action: Action, channels: Iterable[Channel]) -> None:
    """For the fine ones among these channels, which have been written to the action."""
    fine = {channel.data_path: channel for channel in channels if isinstance(channel, FineChannel)}
    for curve in curves_of(action):
        points: Any = curve.keyframe_points
        if (channel := fine.get(curve.data_path)) and len(points) > 1:
            for side, (name, reach) in enumerate((("handle_left", -1 / 3), ("handle_right", 1 / 3))):
                heights = (channel.values + channel.rises[..., side])[:, curve.array_index]
                points.foreach_set(f"{name}_type", np.full(len(points), FREE, np.uint8))
                points.foreach_set(name, np.column_stack([channel.frames + reach, heights]).astype(np.float32).ravel())
