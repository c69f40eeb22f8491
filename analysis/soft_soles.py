"""A sole whose skin is weighted partly to other bones, such as the shin, slides though the foot's own bones hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anatomy.skeleton import family
from ..geometry.arrays import Bools, Floats, Ints, length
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


def soft_sole(motion: SampledMotion, leg: LegMotion) -> SoleSkin | None:
    """None if the skin goes wholly with the foot and the toes, or if its bones were not sampled."""
    weights = leg.sole.hull_weights
    if not weights or not weights.keys() <= motion.world.keys():
        return None
    at_rest = np.vstack([leg.sole.points[leg.sole.hull].T, np.ones(len(leg.sole.hull))])
    moves = np.concatenate([motion.carried(bone)[:, :3] for bone in weights], axis=2)
    weighted = np.vstack([at_rest * each for each in weights.values()])
    points = (moves.reshape(-1, len(weighted)) @ weighted).reshape(len(moves), 3, -1).swapaxes(1, 2)
    return SoleSkin(leg, points) if length(points - leg.underside()).max() > _RIGID * leg.length else None


def skin_slip(motion: SampledMotion, leg: LegMotion, ground_steps: Floats | float = 0.0) -> Floats:
    """As `slip`, but of the skin where that does not go with the foot: the step of its stillest point on the ground."""
    of_bones, skin = slip(leg, ground_steps), soft_sole(motion, leg)
    if skin is None:
        return of_bones
    samples, points = np.nonzero(skin.touching)
    own = skin.points[samples + 1, points] - skin.points[samples, points]
    # A foot may pivot between its vertices. That point strays from the bones as the skin around it does.
    with_foot = leg.underside()
    between = of_bones[samples] + own - (with_foot[samples + 1, points] - with_foot[samples, points])
    own -= np.broadcast_to(ground_steps, of_bones.shape)[samples]
    # A sole that rolls hands its weight from a vertex that is rising to one that is coming down, and keeps its height.
    rolling = np.column_stack([own[:, :2], np.diff(skin.points[..., 2].min(axis=1))[samples]])
    return _least_of_each(np.concatenate([own, rolling, between]), np.tile(samples, 3), len(of_bones))


def _least_of_each(steps: Floats, samples: Ints, count: int) -> Floats:
    """(count, 3): for each sample, the first of the shortest `steps` that are its own. NaN if it has none."""
    sizes, least = length(steps), np.full(count, np.inf)
    np.fmin.at(least, samples, sizes)
    shortest = np.flatnonzero(sizes == least[samples])
    found, first = np.unique(samples[shortest], return_index=True)
    chosen = np.full((count, 3), np.nan)
    chosen[found] = steps[shortest[first]]
    return chosen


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
