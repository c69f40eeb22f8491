"""Plays a learned stride's loops in step with a walk's own footfalls."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.loops import loop_at, per_row
from ...geometry.signals import lerp
from ..likeness import FittedStride
from ..strides.gait_signals import GaitSignals
from ..style import Amount

_PHASE_BLUR, _VIGOUR_BLUR = 0.03, 0.15  # strides
_LONGEST_STANCE = 1.3  # times the usual; in a longer one the phase waits halfway
_SIDE_STEP_VIGOUR, _MOST_VIGOUR = 0.3, 1.15


@dataclass(frozen=True)
class Replay:
    """One stride, at a walk's times."""

    signals: GaitSignals
    stride: FittedStride

    @cached_property
    def vigour(self) -> Floats:
        """How much of the stride's movement there is: 0 standing, and 1 in steps as long as the clip's."""
        signals = self.signals
        speed = lerp(
            np.abs(signals.trajectory.velocity[:, 1]), signals.trajectory.effort(signals.body), _SIDE_STEP_VIGOUR
        )
        ratio = speed / signals.cadence.frequency / self.stride.length
        return signals.cadence.smoothed(np.minimum(2 * ratio / (1 + ratio), _MOST_VIGOUR), _VIGOUR_BLUR)

    def vigour_at(self, times: Floats) -> Floats:
        vigour: Floats = np.interp(times, self.signals.times, self.vigour)
        return vigour

    def of_body(self, loop: Floats, rows: slice = slice(None), gain: Amount = 1.0) -> Floats:
        """The loop's mean is a posture, which stays. The rest grows with the step, and by `gain`.

        Each hind foot says what the phase is. They differ only as the body starts, stops or stumbles.
        """
        return self._about_its_mean(loop, (self._at(loop, 0, rows) + self._at(loop, 1, rows)) / 2, rows, gain)

    def of_leg(self, loop: Floats, leg: int, rows: slice) -> Floats:
        """Likewise, in step with one leg."""
        return self._about_its_mean(loop, self._at(loop, leg, rows), rows, 1.0)

    def _at(self, loop: Floats, leg: int, rows: slice) -> Floats:
        return loop_at(loop, self._phases[leg][rows])

    def _about_its_mean(self, loop: Floats, played: Floats, rows: slice, gain: Amount) -> Floats:
        return lerp(loop.mean(axis=0), played, per_row(self.vigour[rows], played) * per_row(gain, played))

    @cached_property
    def _phases(self) -> list[Floats]:
        cadence, phases = self.signals.cadence, []
        for leg, falls, stance in zip(self.stride.legs, self.signals.footfalls, cadence.stance.T, strict=True):
            usual_s = np.interp(falls.down, cadence.times, stance / cadence.frequency)
            half_s = np.minimum(falls.up - falls.down, _LONGEST_STANCE * usual_s) / 2
            times = np.column_stack([falls.down, falls.down + half_s, falls.up - half_s, falls.up])
            at = np.arange(len(falls))[:, None] + leg.in_stance([0, 0.5, 0.5, 1])
            phases.append(cadence.smoothed(np.interp(cadence.times, times.ravel(), at.ravel()), _PHASE_BLUR))
        return phases


_replays = WeakKeyDictionary[GaitSignals, dict[FittedStride, Replay]]()


def replay(signals: GaitSignals, stride: FittedStride) -> Replay:
    """Every curve of one solve asks for the same one."""
    return _replays.setdefault(signals, {}).setdefault(stride, Replay(proxy(signals), stride))
