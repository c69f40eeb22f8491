"""Where a foot is, given the evaluated bones: by its sole, or by its IK target where nothing steers the sole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Floats, Z, length
from ...geometry.rotations import move
from ..sampled_motion import LegMotion, SampledMotion
from .curves import Part

World = dict[Part, Floats]  # (samples, 4, 4) for each


@dataclass(frozen=True)
class FootProbe:
    motion: SampledMotion
    leg: LegMotion
    armature: str
    target: Part | None  # of the leg's IK constraint
    hangs: bool  # whether there is a target, and the foot only dangles from the shin or is not there at all
    has_pole: bool  # whether that constraint has a pole target

    @property
    def parts(self) -> list[Part]:
        """Those whose matrices `points` needs."""
        return [*self._bones, *filter(None, [self.target])]

    def points(self, world: World) -> Floats:
        """(samples, n, 3): the lowest point of the back, the middle and the front of the sole.

        A leg that falls short of its target is judged by where it was sent, for that is what the keys say.
        """
        sole, skeleton = self.leg.sole, self.motion.skeleton
        if self.target and self.hangs:
            drop: Floats = Z * ((sole.points - sole.ankle) @ sole.axes[:, 2]).min()
            return world[self.target][:, None, :3, 3] + drop
        foot, toes = (world[part] @ np.linalg.inv(skeleton.rest[skeleton.index[part.bone]]) for part in self._bones)
        lowest = np.stack([_lowest(foot, toes, *third) for third in self._thirds], axis=1)
        if self.target:
            lowest += (world[self.target][:, :3, 3] - move(foot, sole.ankle))[:, None]
        return lowest

    @property
    def _bones(self) -> tuple[Part, Part]:
        return Part(self.armature, self.leg.name), Part(self.armature, (*self.leg.map.toes, self.leg.name)[0])

    @cached_property
    def _thirds(self) -> list[tuple[Floats, Floats]]:
        """The points of the sole that can be lowest, each with its share of the toes, by the mark that is nearest."""
        sole, hull = self.leg.sole, self.leg.sole.hull
        nearest = length(sole.points[hull, None] - self.leg.rest_marks).argmin(axis=1)
        return [(sole.points[hull[nearest == i]], sole.toe_share[hull[nearest == i]]) for i in np.unique(nearest)]


def _lowest(foot: Floats, toes: Floats, points: Floats, toe_share: Floats) -> Floats:
    with_foot, with_toes = (deltas[:, 2, :3] @ points.T + deltas[:, 2, 3:] for deltas in (foot, toes))
    chosen = (with_foot + toe_share * (with_toes - with_foot)).argmin(axis=1)
    share = toe_share[chosen, None]
    return (1 - share) * move(foot, points[chosen]) + share * move(toes, points[chosen])
