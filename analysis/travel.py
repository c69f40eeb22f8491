"""The travel over the ground that is mixed into the motion of a clip's hips."""

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, length
from ..geometry.signals import smooth

_BLUR_BEATS = 1.2  # enough to take out the sway of a stride, which lasts 3.5
_SWAY, _STRAY = 0.12, 0.5  # hip heights: off a steady line, and from the rest pose at the start
_HIP_SWING = np.radians(25)


def travel_of(hips: Floats, at_rest: Floats, hip_height: float, samples_per_beat: float) -> Floats:
    """(samples, 4, 4) level moves, which take the place where a body rests to the ground beneath it.

    `hips` is (samples, 2, 3), the left and the right one, and `at_rest` is the point between them. A clip that keeps
    a line and a pace gets just that, so that the sway stays in the hips and a loop still closes.
    """
    middle = hips.mean(axis=1) * (1, 1, 0)
    at_rest, heading = at_rest * (1, 1, 0), np.unwrap(rotations.heading_of(hips[:, 1] - hips[:, 0]))
    path, turn = np.linspace(middle[0], middle[-1], len(middle)), np.zeros(len(middle))
    if length(middle - path).max() > _SWAY * hip_height:
        path = smooth(middle, _BLUR_BEATS * samples_per_beat)
    if abs(heading[-1] - heading[0]) > _HIP_SWING:
        turn = smooth(heading, _BLUR_BEATS * samples_per_beat) - heading[0]
    if length(path[0] - at_rest) < _STRAY * hip_height:  # It is a lean, and not a place of its own.
        path = path + at_rest - path[0]
    return rotations.carrying(rotations.yawed(turn), at_rest, path)
