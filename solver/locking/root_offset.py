"""Where the body would rather be: over its footprints, wherever those have been taken."""

from collections.abc import Sequence

import numpy as np

from ...analysis.sampled_motion import SampledMotion
from ...geometry import rotations
from ...geometry.arrays import Floats, dot
from ...geometry.signals import resample, smooth
from .pin_feet import PinnedContact

_BLUR = 0.4  # of a contact's usual time
_SHORTEST_TRUNK = 0.2  # leg lengths


def lead(motion: SampledMotion, pins: Sequence[PinnedContact], contact_samples: float) -> tuple[Floats, Floats]:
    """The body's offset (samples, 3), and its pitch (samples,) in radians, nose up."""
    samples = np.arange(len(motion.frames))
    legs, offsets = sorted({pin.contact.leg for pin in pins}), []
    if not legs:
        return np.zeros((len(samples), 3)), np.zeros(len(samples))
    for leg in legs:
        own = [pin for pin in pins if pin.contact.leg == leg]
        middles = np.array([pin.contact.middle for pin in own])
        ball = motion.legs[leg].ball_in_foot_space
        moves = np.array([rotations.move(pin.place - pin.home, ball) for pin in own])
        offsets.append(smooth(resample(samples, middles, moves), _BLUR * contact_samples))
    ahead = hips_ahead(motion)[legs]
    levers = ahead - ahead.mean()
    slope = levers @ np.array(offsets)[..., 2] / (levers @ levers) if is_long(motion, ahead) else np.zeros(len(samples))
    return np.mean(offsets, axis=0), np.arctan(slope)


def hips_ahead(motion: SampledMotion) -> Floats:
    """(legs,) how far each hip is in front of the middle of them all."""
    return np.array([dot(leg.joints[:, 0] - motion.hips, motion.facing).mean() for leg in motion.legs])


def is_long(motion: SampledMotion, ahead: Floats) -> bool:
    """Whether these hips are far enough apart, front to back, for the body to pitch. A biped stays upright."""
    return bool(np.ptp(ahead) > _SHORTEST_TRUNK * motion.leg_length)
