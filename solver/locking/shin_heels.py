"""A heel that is skinned to the shin digs in while the shin leans back. The foot rocks back with it, toes up."""

from collections.abc import Callable

import numpy as np

from ...analysis.sampled_motion import LegMotion
from ...geometry import rotations
from ...geometry.arrays import Floats, unit
from ...geometry.signals import smooth_above
from .pin_feet import corrected

_SEEN_DEPTH, _GIVE = 0.009, 0.002  # leg lengths: a heel that digs in so far as to be seen is raised until it presses
_MOST_ROCK, _BISECTIONS = 0.8, 8  # radians


def rocked(leg: LegMotion, shin_of: Callable[[LegMotion], Floats], floor: Floats, blur: float) -> LegMotion:
    """The leg with its foot turned about its heel, by as much as keeps the heel's skin out of the `floor` (samples,).

    `shin_of` solves the leg to a foot, and gives the transforms that take its shin from rest to that pose.
    """
    share, heel = leg.sole.heel_on_shin, leg.sole.heel
    if not share:
        return leg
    pivot, axis = rotations.move(leg.foot, heel), unit(leg.foot[:, :3, :3] @ leg.sole.axes[:, 0])
    deepest = np.minimum(floor, pivot[:, 2])  # What the foot bone itself does is not the shin's doing.

    def turned(angles: Floats) -> LegMotion:
        return corrected(leg, rotations.carrying(rotations.about(axis, angles), pivot, pivot))

    def depth(angles: Floats) -> Floats:
        on_shin = rotations.move(shin_of(turned(angles)), heel)[:, 2]
        depths: Floats = (deepest - pivot[:, 2] - share * (on_shin - pivot[:, 2])) / leg.length
        return depths

    angles = np.zeros(len(pivot))
    if (at_first := depth(angles)).max() < _SEEN_DEPTH:
        return leg
    for step in _MOST_ROCK / 2 ** np.arange(1, _BISECTIONS + 1):  # The rock lifts the ankle, which bends the knee.
        angles += step * (depth(angles + step) > _GIVE)
    return turned(smooth_above(angles * (at_first > _GIVE), blur))
