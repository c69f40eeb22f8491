"""Blender imports a capture one sample to a frame unless it is told otherwise, and so plays it in slow motion."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import dot, length
from .sampled_motion import SampledMotion
from .stride_and_speed import swing_speed, velocity

_CAPTURE_RATES = 60, 120  # frames a second
_SLOWEST_SWING, _USUAL_SWING = 1.9, 2.5  # leg lengths a second: a shuffle's, and the least of an ordinary walk
_LONGEST_SWING_SECONDS = 0.6  # A shuffle is slow because its steps are short, and they take no longer than this.
_LEAST_TRAVEL, _LEAST_STEP = 1.0, 0.5  # leg lengths


def at_life_speed(motion: SampledMotion) -> SampledMotion:
    """The same samples, at the frame rate that they were captured at if nobody swings a foot so slowly."""
    size, pair = motion.leg_length, motion.legs[:2]
    step = float(np.ptp(dot(pair[0].ankle - pair[-1].ankle, motion.facing))) / size
    rates = [rate for rate in _CAPTURE_RATES if rate > round(motion.fps)]
    if not rates or step < _LEAST_STEP or length(np.ptp(motion.hips, axis=0)) < _LEAST_TRAVEL * size:
        return motion
    swing = max(swing_speed(length(velocity(leg.ball, motion.rate))) for leg in motion.legs) / size
    if swing > min(_SLOWEST_SWING, step / _LONGEST_SWING_SECONDS):
        return motion
    return replace(motion, fps=next((rate for rate in rates if swing * rate / motion.fps > _USUAL_SWING), rates[-1]))
