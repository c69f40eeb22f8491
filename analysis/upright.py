"""Which way is up in a capture. BVH files do not say, and importers take it to be their Y."""

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, Z, length, unit
from .sampled_motion import SampledMotion

_AXES = np.vstack([np.eye(3), -np.eye(3)])
_ALONG_AN_AXIS = 0.8  # the mean cosine of the legs
_LEAST_STEP = 0.3  # leg lengths by which one foot comes and goes, as the other sees it
_LEAST_TRAVEL = 1.0  # leg lengths


def turn_to_upright(motion: SampledMotion) -> Floats | None:
    """(3, 3): the turn that stands up a body which walks on a wall. None for any other, even one that lies."""
    ankles = np.array([leg.ankle for leg in motion.legs])
    along = _AXES @ unit(motion.hips - ankles.mean(axis=0)).mean(axis=0)
    up, size = _AXES[along.argmax()], motion.leg_length
    if up @ Z > 0 or along.max() < _ALONG_AN_AXIS:
        return None
    steps = length(np.ptp(ankles[0] - ankles[1], axis=0)) > _LEAST_STEP * size
    is_built_so = unit(motion.skeleton.world[:3, :3] @ motion.bone_map.up) @ up > _ALONG_AN_AXIS
    leaves_the_floor = np.ptp(motion.hips @ Z) > _LEAST_TRAVEL * size
    return rotations.between(up, Z) if is_built_so or (steps and leaves_the_floor) else None
