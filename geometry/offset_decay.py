"""Offsets that die away: how a walk takes over from another pose, and how a lock's correction leaves a contact."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import rotations
from .arrays import Bools, Floats
from .signals import runs, smoothstep

_MOMENTUM = 0.15  # of a decay's duration, in which a difference in velocity is mostly lost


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
    """Makes a signal meet a given value at a seam, and be itself again `duration_s` away from it."""

    times: Floats
    duration_s: float
    seam_s: float = 0.0
    inwards: int = 1  # 1 where the signal comes after the seam, and -1 where it comes before

    @cached_property
    def elapsed_s(self) -> Floats:
        return self.inwards * (self.times - self.seam_s)

    @cached_property
    def seam(self) -> int:
        """The sample at the seam."""
        return int(np.abs(self.elapsed_s).argmin())

    def shifted(self, values: Floats, at_seam: Floats, rate: Floats | None = None) -> Floats:
        """For numbers (times,) or vectors (times, parts). `rate` is how fast it must be changing there, inwards."""
        slope = 0.0 if rate is None else rate - (values[self._inner] - values[self.seam]) / self._first_step_s
        return values + self.decayed(at_seam - values[self.seam], slope).reshape(values.shape)

    def turned(self, turns: Floats, at_seam: Floats, rate: Floats | None = None) -> Floats:
        """For rotations (times, 3, 3). `rate` is a rotation vector for each second."""
        offset, slope = at_seam @ turns[self.seam].T, np.zeros(3)
        if rate is not None:
            own_step = rotations.to_rotation_vector(turns[self._inner] @ turns[self.seam].T)
            slope = rate - offset @ own_step / self._first_step_s
        return rotations.from_rotation_vector(self.decayed(rotations.to_rotation_vector(offset), slope)) @ turns

    def decayed(self, offset: Floats, slope: Floats | float = 0.0) -> Floats:
        """(times, parts): what is left of an offset at each time."""
        return decayed(offset, self.elapsed_s, self.duration_s, slope, _MOMENTUM * self.duration_s)

    @property
    def _inner(self) -> int:
        return self.seam + self.inwards

    @property
    def _first_step_s(self) -> float:
        return float(self.elapsed_s[self._inner] - self.elapsed_s[self.seam])
