"""A sole whose skin is weighted partly to other bones, such as the shin, slides though the foot's own bones hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anatomy.skeleton import family
from ..geometry.arrays import Bools, Floats, length
from ..geometry.rotations import move
from .contacts.records import Contact
from .sampled_motion import LegMotion, SampledMotion
from .slip import slip

_TOUCHING = 0.005  # leg lengths above the sole's lowest point
_RIGID = 2e-4  # leg lengths; skin that strays less from the foot's bones goes with them
_VISIBLE_DRAG = 0.02  # leg lengths


@dataclass(frozen=True)
class LooseSole:
    """Part of a sole that is weighted to a bone outside its leg. No pose can hold both it and the rest."""

    foot: str
    bone: str
    distance: float  # the furthest that the bone drags it in one contact

    def message(self, units: Callable[[float], str]) -> str:
        return (
            f"Part of the sole of '{self.foot}' slides by {units(self.distance)}, because it is weighted to "
            f"'{self.bone}'. Take the foot's vertices out of that vertex group"
        )


@dataclass(frozen=True)
class SoleSkin:
    """The hull of a sole, as all the bones that it is weighted to move it."""

    leg: LegMotion
    points: Floats  # (samples, points, 3)

    @cached_property
    def touching(self) -> Bools:
        """(samples - 1, points): those that are lowest during each step."""
        heights = (self.points[1:, :, 2] + self.points[:-1, :, 2]) / 2
        touching: Bools = heights < heights.min(axis=1, keepdims=True) + _TOUCHING * self.leg.length
        return touching

    def steps(self, ground_steps: Floats | float) -> Floats:
        """(samples - 1, points, 3), less the ground's own."""
        steps: Floats = np.diff(self.points, axis=0) - np.reshape(np.multiply(ground_steps, (1, 1, 1)), (-1, 1, 3))
        return steps


def soft_sole(motion: SampledMotion, leg: LegMotion) -> SoleSkin | None:
    """None if the skin goes wholly with the foot and the toes, or if its bones were not sampled."""
    weights = leg.sole.hull_weights
    if not weights or not weights.keys() <= motion.world.keys():
        return None
    at_rest = leg.sole.points[leg.sole.hull]
    points = np.sum([move(motion.carried(bone)[:, None], at_rest) * each[:, None] for bone, each in weights.items()], 0)
    return SoleSkin(leg, points) if length(points - leg.underside()).max() > _RIGID * leg.length else None


def skin_slip(motion: SampledMotion, leg: LegMotion, ground_steps: Floats | float = 0.0) -> Floats:
    """As `slip`, but of the skin where that does not go with the foot: the step of its stillest point on the ground."""
    of_bones, skin = slip(leg, ground_steps), soft_sole(motion, leg)
    if skin is None:
        return of_bones
    # A foot may pivot between its vertices. That point strays from the bones as the skin around it does.
    between = of_bones[:, None] + np.diff(skin.points - leg.underside(), axis=0)
    # A sole that rolls hands its weight from a vertex that is rising to one that is coming down, and keeps its height.
    own, rolling = skin.steps(ground_steps), skin.steps(ground_steps)
    rolling[..., 2] = np.diff(skin.points[..., 2].min(axis=1))[:, None]
    steps = np.concatenate([own, rolling, between], axis=1)
    stillest = np.where(np.tile(skin.touching, 3), length(steps), np.inf).argmin(axis=1)
    least: Floats = steps[np.arange(len(steps)), stillest]
    return least


def loose_soles(motion: SampledMotion, contacts: Sequence[Contact]) -> Iterator[LooseSole]:
    """For each foot, the bone outside its leg that drags part of its sole furthest, if that is far enough to see."""
    for index, leg in enumerate(motion.legs):
        in_leg = family(motion.skeleton, leg.map.bones)
        strays = [bone for bone in leg.sole.hull_weights if not in_leg[motion.skeleton.index[bone]]]
        if not strays or (skin := soft_sole(motion, leg)) is None:
            continue
        own = [slice(contact.start, contact.end - 1) for contact in contacts if contact.leg == index]
        with_foot, drags = leg.underside(), {}
        for bone in strays:
            apart = move(motion.carried(bone)[:, None], leg.sole.points[leg.sole.hull]) - with_foot
            steps = np.diff(apart[..., :2], axis=0) * (leg.sole.hull_weights[bone] * skin.touching)[..., None]
            drags[bone] = max((float(length(steps[down].sum(axis=0)).max()) for down in own), default=0.0)
        bone = max(drags, key=drags.__getitem__)
        if drags[bone] > _VISIBLE_DRAG * leg.length:
            yield LooseSole(leg.name, bone, drags[bone])
