"""Blender imports a capture one sample to a frame unless it is told otherwise, and so plays it in slow motion."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import length
from .sampled_motion import SampledMotion
from .stride_and_speed import swing_speed, velocity

CAPTURE_RATES = 60, 120  # frames a second

_SLOWEST_SWING, _USUAL_SWING = 1.9, 2.5  # leg lengths a second: a shuffle's, and the least of an ordinary walk
_LEAST_TRAVEL, _LEAST_STEP = 1.0, 0.5  # leg lengths


def at_life_speed(motion: SampledMotion) -> SampledMotion:
    """The same samples, at the frame rate that they were captured at if nobody swings a foot so slowly."""
    travel, step = (length(np.ptp(each, axis=0)) for each in (motion.hips, motion.legs[0].ankle - motion.legs[1].ankle))
    if travel < _LEAST_TRAVEL * motion.leg_length or step < _LEAST_STEP * motion.leg_length:
        return motion
    swing = max(swing_speed(length(velocity(leg.ball, motion.rate))) for leg in motion.legs) / motion.leg_length
    rates = [rate for rate in CAPTURE_RATES if rate > round(motion.fps)]
    if swing > _SLOWEST_SWING or not rates:
        return motion
    return replace(motion, fps=next((rate for rate in rates if swing * rate / motion.fps > _USUAL_SWING), rates[-1]))
