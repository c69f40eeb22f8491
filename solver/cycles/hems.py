"""Keeps a cape or a coat that has no bones of its own out of the floor, by leaning the trunk away from it."""

from dataclasses import replace

import numpy as np

from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import LevelGround
from ..body.appendages import Appendage, outermost
from ..body.body import Body
from ..posing.clearance import lift_of
from ..posing.solve import SolvedMotion

_MOSTLY = 0.5  # of a vertex's weight
_MOST_VERTICES = 2000  # Weights are slow to read.
_EASING_BEATS = 0.6


def hem_of(skeleton: Skeleton, body: Body) -> Appendage | None:
    """The skin that hangs below the hips from one bone of a biped's spine."""
    if skeleton.skin is None or len(body.legs) > 2:
        return None
    points = rotations.move(body.from_rest, skeleton.skin.points)
    low = np.flatnonzero(points[:, 2] < body.hip_height)
    low = low[:: 1 + len(low) // _MOST_VERTICES]
    points, weights, hems = points[low], skeleton.skin.weights(low), []
    for link in body.spine:
        own = points[weights[:, skeleton.index[link.bone]] > _MOSTLY]
        hems += [Appendage(body.spine[0].bone, body.spine[0].joint, link.bone, outermost(own))] if len(own) else []
    return min(hems, key=lambda hem: hem.points[:, 2].min(), default=None)


def leaned_clear(body: Body, hem: Appendage, motion: SolvedMotion, samples_per_second: float) -> SolvedMotion:
    """The same motion where the hem is above the floor. With no rate the lean is steady, as a cycle needs."""
    waist, blur = rotations.move(motion.deltas[hem.bone], hem.joint), _EASING_BEATS * body.beat_s * samples_per_second
    turn = lift_of(body, hem, waist, motion.deltas[hem.carrier], LevelGround(), np.zeros(len(waist)), blur)
    if turn is None:
        return motion
    lean: Floats = rotations.carrying(turn, waist, waist)
    return replace(motion, deltas=motion.deltas | {bone: lean @ motion.deltas[bone] for bone in _above_waist(body)})


def _above_waist(body: Body) -> list[str]:
    links = [*body.spine, *body.neck, *(link for arm in body.arms for link in (arm.clavicle, arm.upper, arm.fore))]
    return [*(link.bone for link in links if link), *(arm.hand for arm in body.arms if arm.hand)]
