"""Which parts of a moving ground a walk goes over, and when it steps from one to the next."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.moving_ground import MovingGround, Support
from .ground_profile import HIGHEST_STEP, heights_along

_MOST_BOARDINGS = 64


def supports_along(ground: MovingGround, first: Support, line: Floats, frames: Floats, size: float) -> list[Support]:
    """`line` is where the body is in still space on each of these frames; only its first height counts."""
    supports, line = [first], line.copy()
    while len(ground.parts) > 1 and len(supports) < _MOST_BOARDINGS:
        current = supports[-1]
        if surface := ground.frozen([current]):
            heights = np.r_[line[0, 2], heights_along(surface, line, float(line[0, 2]), size)]
            line[:, 2] = heights[np.maximum.accumulate(np.where(np.isnan(heights), 0, np.arange(len(heights))))][1:]
        to_world = ground.to_world(current, frames)
        parts = ground.underfoot(rotations.move(to_world, line), frames, HIGHEST_STEP * size)
        is_other = (parts >= 0) & (parts != current.part) & (frames > current.from_frame)
        if not is_other.any():
            break
        at = int(is_other.argmax())
        supports.append(ground.stepping_on(int(parts[at]), float(frames[at]), to_world[at]))
        line, frames = line[at:], frames[at:]
    return supports
