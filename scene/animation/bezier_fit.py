"""Keys on whole frames whose handles are aimed so that the curve is right between frames too.

Straight lines between a leg's keys let its foot slip by millimetres, which motion blur and slow motion show.
"""

from dataclasses import dataclass

import numpy as np

from ...analysis.lint.keys import BEZIER, FREE
from ...geometry.arrays import Floats
from .keys import Channel, KeyParts

THIRDS = 3  # Two samples between each pair of keys fix the two handles there.


@dataclass(frozen=True, kw_only=True)
class FineChannel(Channel):
    rises: Floats  # (keys, parts, 2): how far each key's left and right handles are above it

    def key_parts(self, index: int) -> KeyParts:
        parts = super().key_parts(index)
        if len(parts["co"]) > 1:
            for side, (name, reach) in enumerate((("handle_left", -1 / THIRDS), ("handle_right", 1 / THIRDS))):
                parts[f"{name}_type"] = np.full(len(self.frames), FREE)
                parts[name] = np.column_stack([self.frames + reach, self.values[:, index] + self.rises[:, index, side]])
        return parts


def fitted(channel: Channel) -> FineChannel:
    """From a channel with a sample on each third of a frame, or one that holds a single row."""
    keyed, first, second = (channel.values[third::THIRDS].astype(float) for third in range(THIRDS))
    start, rises = keyed[:-1], np.zeros((*keyed.shape, 2))
    first, second, end = first - start, second - start, keyed[1:] - start
    rises[:-1, :, 1] = (18 * first - 9 * second + 2 * end) / 6
    rises[1:, :, 0] = (-9 * first + 18 * second - 11 * end) / 6
    return FineChannel(channel.data_path, channel.frames[::THIRDS], keyed, channel.group, BEZIER, rises=rises)
