"""Footfalls: the contacts of one foot, fixed in world space. Everything else gives way to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import Refusal
from ..geometry.arrays import Floats, Ints
from ..geometry.signals import lerp, linearstep, smoothstep

_SCRAMBLING_SLOPES = np.radians([20.0, 50.0])
_GENTLE_RISE, _STEEP_RISE = 0.06, 0.36  # leg lengths up or down in a stride
_WEIGHT_SHIFT = 0.15  # the share of a swing, at each end, in which the foot still has some of the weight


@dataclass(frozen=True)
class Footfalls:
    """In order of time. The foot is at the first place before them all, and at the last one after."""

    down: Floats  # (contacts,) seconds
    up: Floats
    place: Floats  # (contacts, 4, 4) foot space -> world space

    def __len__(self) -> int:
        return len(self.down)

    def __getitem__(self, chosen: Ints | slice) -> "Footfalls":
        return Footfalls(self.down[chosen], self.up[chosen], self.place[chosen])

    def __add__(self, later: "Footfalls") -> "Footfalls":
        pairs = ((self.down, later.down), (self.up, later.up), (self.place, later.place))
        return Footfalls(*map(np.concatenate, pairs))

    @property
    def position(self) -> Floats:
        return self.place[:, :3, 3]

    @cached_property
    def strides(self) -> Floats:
        """(contacts + 1, 3) the move to each contact, and from the last; there is none at either end."""
        strides = np.zeros((len(self) + 1, 3))
        strides[1:-1] = self.position[1:] - self.position[:-1]
        return strides

    @cached_property
    def scrambling(self) -> Floats:
        """For each contact: 0 where a foot can lie flat, and 1 facing up the steepest slope that can be climbed."""
        return linearstep(np.arcsin(np.clip(self.place[:, 2, 1], -1, 1)), *_SCRAMBLING_SLOPES)

    def locate(self, times: Floats) -> tuple[Ints, Ints, Floats]:
        """For each time: the latest contact, the next one, and how far through the swing between them the foot is."""
        latest = np.maximum(np.searchsorted(self.down, times, side="right") - 1, 0)
        following = np.minimum(latest + 1, len(self) - 1)
        landing = np.where(following > latest, self.down[following], np.inf)
        return latest, following, linearstep(times, self.up[latest], landing)

    def rough_path(self, times: Floats) -> Floats:
        """Near enough to where the foot is for the rest of the body to answer it."""
        latest, following, swing = self.locate(times)
        return lerp(self.position[latest], self.position[following], smoothstep(swing)[:, None])

    def steepness(self, leg_length: float) -> Floats:
        """For each contact: 0 on the level, and 1 where the foot comes or goes by a stair or a steep slope."""
        rises = np.abs(self.strides[:, 2])
        return linearstep(np.maximum(rises[:-1], rises[1:]), _GENTLE_RISE * leg_length, _STEEP_RISE * leg_length)

    def support(self, times: Floats) -> Floats:
        """1 on the ground, 0 in the air, and briefly between."""
        swing = self.locate(times)[2]
        return 1 - linearstep(np.minimum(swing, 1 - swing), 0, _WEIGHT_SHIFT)


def flights(footfalls: list[Footfalls]) -> tuple[Floats, Floats]:
    """When each time begins and ends in which none of these feet is down."""
    down, up = np.concatenate([falls.down for falls in footfalls]), np.concatenate([falls.up for falls in footfalls])
    order = down.argsort()
    take_off, landing = np.maximum.accumulate(up[order])[:-1], down[order][1:]
    return take_off[landing > take_off], landing[landing > take_off]


class OutOfReach(Refusal):
    """A footfall that its leg cannot get to."""

    def __init__(self, leg: int, contact: int, time_s: float) -> None:
        super().__init__("A footprint is out of the leg's reach. Shorten the steps")
        self.leg, self.contact, self.time_s = leg, contact, time_s
