"""Mends the feet of a capture where its markers were mixed up, so that they point backwards for a while."""

from dataclasses import replace

import numpy as np

from ..anatomy.soles import body_axes
from ..geometry import rotations
from ..geometry.arrays import Z, cross, length
from ..geometry.signals import smooth_above, smoothstep
from .sampled_motion import SampledMotion

_MOST_ANKLE_TURN = np.radians(85)
_FLIPPING_S = 0.04
_LIFTED = 0.15  # leg lengths


def without_flipped_feet(motion: SampledMotion) -> SampledMotion:
    """Where an ankle turns further than any can, its foot lies flat if it is low, and otherwise goes with the shin."""
    world, at_rest = dict(motion.world), body_axes(motion.skeleton, motion.bone_map)
    flat = rotations.basis(cross(motion.facing, Z), motion.facing) @ at_rest.T
    for leg in (leg for leg in motion.legs if leg.map.foot and len(motion.legs) == 2):
        shin, foot = rotations.rotation_of(motion.carried(leg.map.segments[-1])), rotations.rotation_of(leg.foot)
        is_flipped = length(rotations.to_rotation_vector(rotations.relative(shin, foot))) > _MOST_ANKLE_TURN
        if is_flipped.any():
            lift = (leg.ankle[:, 2] - np.quantile(leg.ankle[:, 2], 0.25)) / leg.length
            likely = rotations.blend(flat, shin, smoothstep(lift, 0, _LIFTED))
            share = smooth_above(1.0 * is_flipped, _FLIPPING_S * motion.rate)
            mend = rotations.carrying(
                rotations.blend(foot, likely, share) @ rotations.inverse(foot), leg.ankle, leg.ankle
            )
            world |= {bone: mend @ world[bone] for bone in (leg.map.foot, *leg.map.toes)}
    return replace(motion, world=world)
