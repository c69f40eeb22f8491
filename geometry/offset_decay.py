"""Offsets that die away: how a walk takes over from another pose, and how a lock's correction leaves a contact."""

from dataclasses import dataclass

import numpy as np

from . import rotations
from .arrays import Bools, Floats
from .signals import runs, smoothstep


def decayed(
    offset: Floats, elapsed: Floats, duration: float, slope: Floats | float = 0.0, momentum: float = 1.0
) -> Floats:
    """(elapsed, parts): an offset (parts,) that is whole at 0 and before, and gone after `duration`.

    It sets off with `slope`, which itself dies away over about `momentum`. All times are in one unit, any unit.
    """
    elapsed = np.maximum(elapsed, 0)[:, None]
    carried_on = offset + slope * momentum * (1 - np.exp(-elapsed / momentum))
    left: Floats = carried_on * (1 - smoothstep(elapsed, 0, duration))
    return left


def bridged(values: Floats, known: Bools, momentum: float, longest: float = np.inf) -> Floats:
    """`values` (samples, parts) where they are `known`. Across each gap, the value at either side decays.

    It is gone by the far side of the gap, or after `longest` samples if that is sooner.
    """
    result = np.where(known[:, None], values, 0.0)
    count = len(known)
    for start, end in runs(~known) if known.any() else ():
        for edge, inner, far_side in ((start - 1, start - 2, end), (end, end + 1, start - 1)):
            if 0 <= edge < count:
                slope = result[edge] - result[inner] if 0 <= inner < count and known[inner] else 0.0
                duration = min(longest, end - start + 1 if 0 <= far_side < count else np.inf)
                elapsed = np.abs(np.arange(start, end, dtype=float) - edge)
                result[start:end] += decayed(result[edge], elapsed, duration, slope, momentum)
    return result


@dataclass(frozen=True)
class OffsetDecay:
    """Makes a signal start from a given value at time 0, and be itself again after `duration_s`."""

    times: Floats
    duration_s: float

    @property
    def start(self) -> int:
        """The sample at time 0."""
        return int(np.abs(self.times).argmin())

    def shifted(self, values: Floats, first: Floats) -> Floats:
        """For numbers (times,) or vectors (times, parts)."""
        return values + decayed(first - values[self.start], self.times, self.duration_s).reshape(values.shape)

    def turned(self, turns: Floats, first: Floats) -> Floats:
        """For rotations (times, 3, 3)."""
        offset = rotations.to_rotation_vector(first @ turns[self.start].T)
        return rotations.from_rotation_vector(decayed(offset, self.times, self.duration_s)) @ turns
