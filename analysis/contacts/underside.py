"""The underside of a moving foot: where it touches, and how that point slips."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ..sampled_motion import BALL, LegMotion
from ..slip import slip

_PAD = 0.003  # legs; what is this near the lowest point shares the weight
_PITCHES, _ROLLS = np.meshgrid(np.radians([0, 2, 5, 10, 20, 30, 45, 60, 80, 100]), np.radians([-30, -8, 0, 8, 30]))


def is_known(leg: LegMotion) -> bool:
    """Whether the foot's shape is its own. A guessed heel or tip rises and falls as the foot rolls."""
    return not leg.sole_is_guessed or not leg.map.foot


def ball_of(leg: LegMotion) -> Floats:
    """(samples, 3) the toes' joint, about which the heel rises, or else the ball's mark on the sole."""
    return leg.marks[:, BALL] if leg.sole.ball is None else rotations.move(leg.toes, leg.sole.ball)


def ankle_of(leg: LegMotion) -> Floats:
    return rotations.move(leg.foot, leg.sole.ankle)


def underside(leg: LegMotion, samples: slice = slice(None), rigid: bool = False) -> Floats:
    """(samples, points, 3) those points of the foot's skin that can be its lowest.

    If `rigid`, each goes wholly with the foot or with the toes.
    """
    sole = leg.sole
    downs = [vector(np.sin(_ROLLS), way * np.sin(_PITCHES), -np.cos(_PITCHES)).reshape(-1, 3) for way in (-1, 1)]
    depths = sole.points @ sole.axes @ np.concatenate(downs).T
    parts = [part for part in (sole.toe_share < 0.5, sole.toe_share >= 0.5) if part.any()]
    outermost = np.unique([np.flatnonzero(part)[depths[part].argmax(axis=0)] for part in parts])
    points, share = np.vstack([sole.points[outermost].T, np.ones(len(outermost))]), sole.toe_share[outermost]
    share = np.rint(share) if rigid else share
    skin: Floats = leg.foot[samples, :3] @ (points * (1 - share)) + leg.toes[samples, :3] @ (points * share)
    return rotations.inverse(skin)


def slips(leg: LegMotion, belt_steps: Floats | float = 0.0) -> Floats:
    """(samples - 1, 3) the steps, over a moving belt, of whatever bears the weight. A rolling foot has none."""
    if not is_known(leg):
        return slip(leg, belt_steps)
    points = underside(leg, rigid=True)
    heights = (points[1:, :, 2] + points[:-1, :, 2]) / 2
    weights = np.exp((heights.min(axis=1, keepdims=True) - heights) / (_PAD * leg.length))
    steps: Floats = np.einsum("sp,spi->si", weights / weights.sum(axis=1, keepdims=True), np.diff(points, axis=0))
    steps[:, 2] = np.diff(lowest(leg))
    return steps - belt_steps


def lowest(leg: LegMotion) -> Floats:
    heights: Floats = underside(leg)[..., 2].min(axis=1)
    return heights
