"""The timing of a walk's steps, and signals that are smoothed or delayed by shares of its stride."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import integral, resample, smooth

_SAMPLES_PER_STRIDE = 64


@dataclass(frozen=True)
class Cadence:
    """The timing of the steps, at each of a trajectory's times."""

    times: Floats
    frequency: Floats  # strides a second
    stance: Floats  # (times, legs) share of the stride
    phases: Floats  # (times, legs) when in the stride each foot lands
    run_weight: Floats  # 0 in a walk, 1 in a run
    strides_before: float = 0.0  # time 0, where that is partway through a walk
    stalled: Floats | None = None  # 1 where the body waits between two steps; None if it never hesitates

    @cached_property
    def clock(self) -> Floats:
        """Strides since the walk's first frame."""
        strides = integral(self.frequency, self.times)
        return strides - float(np.interp(0, self.times, strides)) + self.strides_before

    @cached_property
    def samples_per_stride(self) -> float:
        return float(1 / np.median(self.frequency) / (self.times[1] - self.times[0]))

    def at(self, times: Floats) -> "Cadence":
        parts = (self.frequency, self.stance, self.phases, self.run_weight)
        frequency, stance, phases, run_weight = (resample(times, self.times, part) for part in parts)
        stalled = None if self.stalled is None else np.interp(times, self.times, self.stalled)
        return Cadence(times, frequency, stance, phases, run_weight, self.strides_before, stalled)

    def less_stalls(self, times: Floats) -> Floats:
        """These times, on a clock that stops while the body waits between two steps."""
        if self.stalled is None:
            return times
        return times - np.interp(times, self.times, integral(self.stalled, self.times))

    def run_weight_at(self, times: Floats) -> Floats:
        weight: Floats = np.interp(times, self.times, self.run_weight)
        return weight

    def smoothed(self, signal: Floats, strides: float, blur: Callable[[Floats, float], Floats] = smooth) -> Floats:
        """A signal blurred over a share of the stride, however long that takes."""
        even = np.interp(self._even_clock, self.clock, signal)
        return np.interp(self.clock, self._even_clock, blur(even, strides * _SAMPLES_PER_STRIDE))

    def delayed(self, signal: Floats, strides: float) -> Floats:
        """A signal as it was so many strides earlier."""
        later: Floats = np.interp(self.clock - strides, self.clock, signal)
        return later

    @cached_property
    def _even_clock(self) -> Floats:
        first, last = self.clock[[0, -1]] * _SAMPLES_PER_STRIDE
        ticks: Floats = np.arange(np.ceil(first), last) / _SAMPLES_PER_STRIDE
        return ticks
