"""How far through its stance or its swing a foot is, at each time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, Ints
from ...geometry.ground import Ground
from ...geometry.signals import linearstep
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..planning.cadence import Cadence
from ..terrain.overhang import Overhang, overhang_of

_SAME_SAMPLE = 0.15  # of the time between samples


@dataclass(frozen=True)
class Stance:
    """One foot's contacts, sampled at the solver's times and at the very moments of landing and leaving."""

    leg: Leg
    footfalls: Footfalls
    overhang: Overhang
    times: Floats
    on_grid: Ints  # where the solver's own times are among them
    contact: Ints  # the latest contact
    swing: Floats  # from 0 to 1 through the swing after it; 0 while planted
    # Both run from 0 to 1 through an ordinary stance. In a longer one, the first is over before the second begins.
    landed: Floats
    leaving: Floats

    @cached_property
    def planted(self) -> Bools:
        is_down: Bools = self.swing == 0
        return is_down

    @cached_property
    def through(self) -> Floats:
        """From 0 to 1 through the stance. A foot that stands for long waits at one half."""
        return np.where(self.landed < 0.5, self.landed, np.maximum(self.leaving, 0.5))

    @cached_property
    def place(self) -> Floats:
        """The latest footprint, at each time."""
        return self.footfalls.place.T.take(self.contact, axis=2).T

    @cached_property
    def steepness(self) -> Floats:
        """For each contact, as in `Footfalls`."""
        return self.footfalls.steepness(self.leg.chain.length)

    def ankle(self, roll: Floats) -> Floats:
        """Where the ankle is in the world, when the foot on its latest footprint is rolled so."""
        return rotations.move(self.place, self.leg.foot.rolled_ankle(roll))


def sample_stance(body: Body, leg: Leg, footfalls: Footfalls, cadence: Cadence, ground: Ground) -> Stance:
    footfalls, times = _with_events(footfalls, cadence.times)
    contact, _, swing = footfalls.locate(times)
    # However long the foot stands, it lands and leaves in the time that a stride would give it.
    usual_s, planted_s = cadence.stance.max(axis=1) / cadence.frequency, footfalls.up - footfalls.down
    landing_s = np.minimum(planted_s, np.interp(footfalls.down, cadence.times, usual_s))
    # A foot that the body has left behind waits with its heel up.
    down, up, now = map(cadence.less_stalls, (footfalls.down, footfalls.up, times))
    leaving_s = np.minimum(np.maximum(up - down, 1e-9), np.interp(footfalls.up, cadence.times, usual_s))
    return Stance(
        leg,
        footfalls,
        overhang_of(body, leg, footfalls, ground),
        times,
        on_grid=np.searchsorted(times, cadence.times),
        contact=contact,
        swing=swing,
        landed=linearstep((times - footfalls.down[contact]) / landing_s[contact]),
        leaving=1 - linearstep((up[contact] - now) / leaving_s[contact]),
    )


def _with_events(footfalls: Footfalls, times: Floats) -> tuple[Footfalls, Floats]:
    """Adds each landing and lift to the times.

    Blender merges keys that are within a hundredth of a frame, so one that is near a sample is moved onto it instead.
    """
    events, step_s = np.concatenate([footfalls.down, footfalls.up]), times[1] - times[0]
    events = events[(events > times[0]) & (events < times[-1])]
    nearest = times[np.rint((events - times[0]) / step_s).astype(int)]
    close = np.abs(events - nearest) < _SAME_SAMPLE * step_s
    moved = dict(zip(events[close].tolist(), nearest[close].tolist(), strict=True))
    down, up = (np.array([moved.get(t, t) for t in each.tolist()]) for each in (footfalls.down, footfalls.up))
    return replace(footfalls, down=down, up=up), np.union1d(times, events[~close])
