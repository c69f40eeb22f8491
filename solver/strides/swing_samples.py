"""All of one foot's swings as one array of samples, and smooth curves through them. `u` runs from 0 to 1 in each."""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np

from ...geometry.arrays import Floats, Ints, dot, length, unit
from ...geometry.signals import hermite, linearstep, runs, smoothstep
from ..planning.cadence import Cadence
from .stance import Stance

_DEGREE = 11
_FIRMNESS = 3e6  # how much more an arch minds falling short than bending
_ROUNDS = 6
_STAIR_DOWN, _BACK_STEP = (0.03, 0.15), 0.3  # leg lengths
_SIDE_STEP = 0.75, 0.95  # sines; a splayed foot is well off its own line
_READY_EARLY = 0.25  # of a swing
_LONGEST_ORDINARY = 1.5  # times the usual swing's duration
_HUMP_NARROWNESS = 5


@dataclass(frozen=True)
class SwingSamples:
    stance: Stance
    samples: Ints  # those of the stance that are in the air
    left: Ints  # for each, the sample on which the foot left the ground
    landed: Ints
    run_weight: Floats  # for each

    @classmethod
    def of(cls, stance: Stance, cadence: Cadence) -> "SwingSamples":
        """A swing that the samples' ends cut short is left out: those ends lie outside the walk."""
        whole = [(start, end) for start, end in runs(~stance.planted) if start > 0 and end < len(stance.times)]
        starts, ends = np.array(whole, int).reshape(-1, 2).T
        samples = np.concatenate([np.zeros(0, int), *map(np.arange, starts, ends)])
        left, landed = np.repeat(starts - 1, ends - starts), np.repeat(ends, ends - starts)
        return cls(stance, samples, left, landed, cadence.run_weight_at(stance.times[samples]))

    @cached_property
    def times(self) -> Floats:
        return self.stance.times[self.samples]

    @cached_property
    def u(self) -> Floats:
        return self.stance.swing[self.samples]

    @cached_property
    def midway(self) -> Floats:
        """0 at both ends of each swing, and 1 in its middle."""
        share: Floats = np.sin(np.pi * self.u) ** 2
        return share

    @cached_property
    def contact(self) -> Ints:
        """The one that the foot has left."""
        return self.stance.contact[self.left]

    @cached_property
    def source(self) -> Floats:
        return self.stance.footfalls.place[self.contact]

    @cached_property
    def destination(self) -> Floats:
        return self.stance.footfalls.place[self.stance.contact[self.landed]]

    @cached_property
    def stride(self) -> Floats:
        """Leg lengths from one footprint to the next."""
        return length(self._move)

    @cached_property
    def onwards(self) -> Floats:
        """The level direction from one footprint to the next."""
        return unit(self._move * (1, 1, 0), np.zeros(3))

    @cached_property
    def climb(self) -> Floats:
        """Leg lengths above the plane of the sole, so that a slope counts as level and a stair does not."""
        return dot(self._move, (self.source + self.destination)[:, :3, 2] / 2)

    @cached_property
    def descent(self) -> Floats:
        """0 on the level, and 1 down a stair."""
        return linearstep(-self.climb, *_STAIR_DOWN)

    @cached_property
    def backwards(self) -> Floats:
        """0 in a step forwards, and 1 in a step back."""
        return linearstep(-dot(self._move, self.source[:, :3, 1]), 0, _BACK_STEP)

    @cached_property
    def sideways(self) -> Floats:
        """0 in a step along the foot, and 1 in a step across it."""
        return linearstep(np.abs(dot(unit(self._move), self.source[:, :3, 0])), *_SIDE_STEP)

    @cached_property
    def ready_at(self) -> Floats:
        """The `u` at which the foot is over its footprint and turned for it. Downstairs, it then drops straight."""
        return 1 - _READY_EARLY * self.descent

    def ends(self, values: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The value and the slope (for each unit of u) with which the foot leaves, and with which it lands."""
        (before, leaving_rate), (after, landing_rate) = self._neighbours
        shape = (-1,) + (1,) * (values.ndim - 1)
        start, end = values[self.left], values[self.landed]
        start_slope = (start - values[before]) * leaving_rate.reshape(shape)
        return start, start_slope, end, (values[after] - end) * landing_rate.reshape(shape)

    def most(self, values: Floats) -> Floats:
        """For each sample, the largest of the values in its swing."""
        firsts, swing = self._numbering
        largest: Floats = np.maximum.reduceat(values, firsts)
        return largest[swing]

    def arch_over(self, needed: Floats) -> Floats:
        """For each swing, the least bent curve that starts and ends at rest at 0, and is all but above `needed`."""
        firsts, _ = self._numbering
        shapes, wanted = self._in_rows(_bumps(self.u)), self._in_rows(needed[:, None])
        arch = np.zeros_like(wanted)
        firmness, short = _FIRMNESS / (self.landed - self.left)[firsts, None, None], arch < wanted
        for _ in range(_ROUNDS):  # Each round rests the curve on the samples that the last one fell short of.
            pulls = (shapes * (firmness * short)).transpose(0, 2, 1)
            arch = shapes @ np.linalg.solve(_BENDING + pulls @ shapes, pulls @ wanted)
            if (short == (short := arch < wanted)).all():
                break
        heights: Floats = arch[(*self._cells, 0)]
        return heights

    def eased(self, wanted: Floats, planted: Floats, blur_s: float) -> Floats:
        """For each swing, a curve near `wanted` that carries on from the planted values with no corner or jolt."""
        firsts, _ = self._numbering
        plain, shapes = hermite(self.u, *self.ends(planted)), self._in_rows(_bumps(self.u))
        duration = (self.stance.times[self.landed] - self.stance.times[self.left])[firsts, None, None]
        pulls = shapes.transpose(0, 2, 1) * (duration / blur_s) ** 4 / (self.landed - self.left)[firsts, None, None]
        beyond = shapes @ np.linalg.solve(_BENDING + pulls @ shapes, pulls @ self._in_rows((wanted - plain)[:, None]))
        curve: Floats = plain + beyond[(*self._cells, 0)]
        return curve

    def _in_rows(self, values: Floats) -> Floats:
        """With one row for each swing, so that they can all be fitted at once."""
        swing, column = self._cells
        rows = np.zeros((swing[-1] + 1, column.max() + 1, values.shape[1]))
        rows[swing, column] = values
        return rows

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        firsts, swing = self._numbering
        return swing, np.arange(len(swing)) - firsts[swing]

    @cached_property
    def _move(self) -> Floats:
        move: Floats = (self.destination - self.source)[:, :3, 3] / self.stance.leg.chain.length
        return move

    @cached_property
    def _numbering(self) -> tuple[Ints, Ints]:
        """Each swing's first sample, and each sample's swing."""
        is_first = self.samples == self.left + 1
        return np.flatnonzero(is_first), np.cumsum(is_first) - 1

    @cached_property
    def _neighbours(self) -> list[tuple[Ints, Floats]]:
        """For each end of the swings: the planted sample beside it, and what makes a step to there a slope in `u`."""
        times, planted = self.stance.times, self.stance.planted
        duration = times[self.landed] - times[self.left]
        duration = np.minimum(duration, _LONGEST_ORDINARY * np.median(duration))  # for the ends of a leap
        pairs = (self.left, np.maximum(self.left - 1, 0)), (self.landed, np.minimum(self.landed + 1, len(times) - 1))
        return [
            (next_, planted[next_] * duration / np.maximum(abs(times[next_] - times[end]), 1e-9))
            for end, next_ in pairs
        ]


def hump(u: Floats, peak: Floats | float) -> Floats:
    """1 at `peak`, and 0 with no slope at both ends."""
    rising, falling = (u / peak) ** peak, ((1 - u) / (1 - peak)) ** (1 - peak)
    height: Floats = (rising * falling) ** _HUMP_NARROWNESS
    return height


def plateau(u: Floats, fade: float) -> Floats:
    """0 at both ends of a swing, and 1 from this share of it inwards."""
    return smoothstep(u, 0, fade) * smoothstep(u, 1, 1 - fade)


def _bumps(u: Floats) -> Floats:
    """(samples, bumps) the Bernstein polynomials that have neither height nor slope at the ends."""
    rising, falling = np.vander(u, _DEGREE - 1, increasing=True)[:, 2:], np.vander(1 - u, _DEGREE - 1)[:, :-2]
    bumps: Floats = rising * falling * [comb(_DEGREE, power) for power in range(2, _DEGREE - 1)]
    return bumps


def _bending(samples: int = 200) -> Floats:
    curvature = np.diff(_bumps(np.linspace(0, 1, samples + 1)), 2, axis=0) * samples**2
    bending: Floats = curvature.T @ curvature / samples
    return bending


_BENDING = _bending()
