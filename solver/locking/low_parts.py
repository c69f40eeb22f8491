"""Keeps a tail or a wing from going deeper into the ground when the body gives way, by turning it up about its root."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.sampled_motion import SampledMotion
from ...anatomy.skeleton import Skeleton, family
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, cross, dot, unit
from ...geometry.ground import Ground
from ...geometry.signals import smooth_above
from ..body.appendages import outermost
from ..body.body import Body

_NEAR, _HEADROOM = 0.5, 0.6  # leg lengths above the feet, and above a part
_MARGIN, _UNSEEN = 0.02, 0.001  # leg lengths
_SHORTEST_LEVER = 0.25  # of the part's length; skin that is nearer to the root cannot be lifted by a turn
_MOST_LIFT, _ROUNDS = 0.6, 3  # radians


@dataclass(frozen=True)
class LowPart:
    root: str
    skin: dict[str, Floats]  # for each of its bones, the outermost points (n, 3) that go with it, at rest

    def points(self, motion: SampledMotion) -> Floats:
        """(samples, points, 3)"""
        posed = [rotations.move(motion.carried(bone)[:, None], points) for bone, points in self.skin.items()]
        return np.concatenate(posed, axis=1)


def trailing_parts(body: Body, skeleton: Skeleton, tail: Sequence[str]) -> list[LowPart]:
    """The tail, and each other branch of the trunk that has skin."""
    if skeleton.skin is None:
        return []
    points, weights = skeleton.skin.close_look
    owners, parts = weights.argmax(axis=1), []
    for root in (each.bone for each in body.appendages if each.bone not in tail[1:]):
        bones = np.intersect1d(np.flatnonzero(family(skeleton, (root,))), owners[weights.any(axis=1)])
        parts.append(LowPart(root, {skeleton.names[bone]: outermost(points[owners == bone]) for bone in bones}))
    return [part for part in parts if part.skin]


def comes_near_the_floor(part: LowPart, motion: SampledMotion) -> bool:
    feet = np.min([leg.lowest for leg in motion.legs], axis=0)
    return bool((part.points(motion)[..., 2].min(axis=1) - feet).min() < _NEAR * motion.leg_length)


def kept_up(
    part: LowPart, motion: SampledMotion, trunk: Floats, floors: Floats, ground: Ground | None, blur: float
) -> Floats | None:
    """The part's correction when the body has the correction `trunk`, or None if it may just go with the body.

    `floors` (2, samples) are the heights that the feet stand at, before and after. A `ground` replaces the second.
    """
    size, before = motion.leg_length, part.points(motion)
    least = np.minimum(before[..., 2].min(axis=1) - floors[0], _MARGIN * size)
    root, points = rotations.move(trunk, motion.head(part.root)), rotations.move(trunk[:, None], before)
    outwards = unit((points.mean(axis=1) - root) * (1, 1, 0), motion.facing)
    levers = dot(points - root[:, None], outwards[:, None])
    can_rise = levers > _SHORTEST_LEVER * np.linalg.norm(points - root[:, None], axis=2).max(axis=1, keepdims=True)
    angles: Floats = np.zeros(len(root))
    turn = None
    for _ in range(_ROUNDS):
        now = points if turn is None else rotations.move(turn[:, None], points)
        under = ground.under(now, _HEADROOM * size)[0] if ground else floors[1][:, None]
        excess = np.where(can_rise, np.nan_to_num(under + least[:, None] - now[..., 2]), 0)
        if excess.max() < _UNSEEN * size:
            break
        more = (excess / np.where(can_rise, levers, 1)).max(axis=1).clip(min=0)
        angles = np.minimum(angles + smooth_above(more, blur), _MOST_LIFT)
        turn = rotations.carrying(rotations.about(cross(outwards, Z), angles), root, root)
    return None if turn is None else turn @ trunk
