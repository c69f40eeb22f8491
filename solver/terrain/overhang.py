"""How far a planted foot may roll, where the ground is under only a part of it."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import linearstep
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from .ground_snap import LOWEST_BUMP

_UNSEEN_LIFT = 0.012  # leg lengths that a foot may rise off its tread by turning on a point beyond the edge
_HEEL_OVER = 0.05, 0.25  # foot lengths beyond the edge: from on the tread to well over
_FREE = np.pi  # a roll that no foot reaches


@dataclass(frozen=True)
class Overhang:
    """One entry for each contact."""

    heel: Floats  # 0 where the heel is on the tread, and 1 where it is well over the edge and the ball is not
    least_roll: Floats  # radians; rolling further either way would lift the foot off its tread
    most_roll: Floats


def overhang_of(body: Body, leg: Leg, footfalls: Footfalls, ground: Ground) -> Overhang:
    if isinstance(ground, LevelGround):
        return Overhang(np.zeros(len(footfalls)), np.full(len(footfalls), -_FREE), np.full(len(footfalls), _FREE))
    foot, bump = leg.foot, LOWEST_BUMP * body.hip_height
    along = np.broadcast_to(foot.underside[:, 1], (len(footfalls), len(foot.underside)))
    points = rotations.move(footfalls.place[:, None], foot.underside * (1, 1, 0))
    is_borne = ground.under(points, bump)[0] > points[..., 2] - bump
    is_borne |= ~is_borne.any(axis=1, keepdims=True)  # A footprint that was lifted stands on something unseen.
    back, front = along.min(axis=1, where=is_borne, initial=np.inf), along.max(axis=1, where=is_borne, initial=-np.inf)

    def roll_about(beyond_edge: Floats) -> Floats:
        lift = _UNSEEN_LIFT * leg.chain.length
        return np.where(beyond_edge > lift, np.arcsin(lift / np.maximum(beyond_edge, lift)), _FREE)

    heel = linearstep((back - foot.outline[0, 1]) / max(foot.length, 1e-9), *_HEEL_OVER) * (front >= foot.lever)
    return Overhang(heel, -roll_about(foot.lever - front), roll_about(back - foot.heel_pivot.real))
