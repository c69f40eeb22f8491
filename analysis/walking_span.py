"""Where a walk in place ends, in an animation that goes on after it.

Such a walk is told from standing by what its feet do for most of the time. So a few strides must be looked at apart
from a long hold, which a stray key or a longer strip beneath gives them.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..geometry.arrays import Floats, length
from .contacts.detect import detect_contacts
from .sampled_motion import SampledMotion
from .stride_and_speed import swing_speed

_IDLE = 0.25  # of the legs' speed as they step; they ease towards a stray key more slowly than this
_WORTH_CUTTING = 0.15  # of the walk's own length
_FEWEST_FRAMES = 4
_LONG_GAP = 1.4  # times the longest other gap between a curve's keys


def likely_ends(key_times: Iterable[Floats]) -> Floats:
    """The frames at which a walk might begin or end: each curve's first and last key, and those beside a lone key."""
    ends: list[float] = []
    for times in map(np.sort, key_times):
        ends += [times[0], times[-1]]
        if len(gaps := np.diff(times)) > 1:
            ends += [times[1]] * bool(gaps[0] > _LONG_GAP * gaps[1:-1].max(initial=0))
            ends += [times[-2]] * bool(gaps[-1] > _LONG_GAP * gaps[1:-1].max(initial=0))
    frames: Floats = np.unique(np.round(ends, 3))
    return frames


def could_be_cut(ends: Floats, first: float, last: float) -> bool:
    """Whether any of these frames is far enough inside the span for a cut there to matter."""
    margin = max(_WORTH_CUTTING * (last - first) / 2, _FEWEST_FRAMES - 1)
    return bool(((ends > first + margin) & (ends < last - margin)).any())


def walk_in_place(motion: SampledMotion, ends: Floats) -> tuple[float, float] | None:
    """The nearest two of `ends` outside which the legs are idle, if between them they walk in place."""
    feet = np.concatenate([leg.marks for leg in motion.legs], axis=1)
    steps = length(np.diff(feet, axis=0)).max(axis=1)
    busy = np.flatnonzero(steps > _IDLE * swing_speed(steps))
    if not len(busy):
        return None
    first, last = motion.frames[[0, -1]]
    ends, slack = np.r_[first, ends[(ends > first) & (ends < last)], last], motion.frames[1] - motion.frames[0] - 1e-3
    start = float(ends[ends <= motion.frames[busy[0]] + slack].max())
    end = float(ends[ends >= motion.frames[busy[-1] + 1] - slack].min())
    if end - start < _FEWEST_FRAMES or last - first < (1 + _WORTH_CUTTING) * (end - start):
        return None
    kept = (motion.frames >= start - 1e-3) & (motion.frames <= end + 1e-3)
    walk = replace(motion, frames=motion.frames[kept], world={bone: each[kept] for bone, each in motion.world.items()})
    return (start, end) if detect_contacts(walk).in_place else None
