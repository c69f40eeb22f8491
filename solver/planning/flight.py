"""The one swing in which each foot crosses a jump, and how the steps on each side join it."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import lerp
from ..body.body import Body
from .cadence import Cadence
from .jump import Jump

_FOREFEET_EARLY, _HIND_FEET_LATE = 0.7, 0.6  # of the push and of the landing, from and to a stand
_LATEST_STEP = 0.5  # of the last stance, before a take-off; a foot that would land later stays in the air


@dataclass
class Flight:
    """It begins as a jump from a stand to a stand, and the steps of a run-up and of a run-out then change it."""

    body: Body
    jump: Jump
    rows: slice  # the samples in which no step is planned
    swings: Floats  # (legs, 3) when each foot lifts, when it lands, and the body's progress over that place
    over_take_off: float  # the body's progress there
    over_landing: float
    take_off_leg: int = 1

    @classmethod
    def of(cls, body: Body, jump: Jump, times: Floats, progress: Floats) -> "Flight":
        rows, swings = rows_of(jump, times), np.empty((len(body.legs), 3))
        started, ended = np.interp([jump.start_s, jump.end_s], times, progress)
        ended = progress[min(rows.stop, len(times) - 1)] if jump.absorb_s else ended
        swings[:] = jump.take_off_s, jump.landing_s, ended
        if len(body.legs) == 4 and not body.sprawls:
            swings[2:, 0] -= _FOREFEET_EARLY * jump.push_s
            swings[:2, 1] += _HIND_FEET_LATE * jump.absorb_s
        return cls(
            body, jump, rows, swings, started + jump.over_take_off - jump.start, ended + jump.over_landing - jump.end
        )

    def last_step(self, cadence: Cadence) -> tuple[float, int | None]:
        """When the foot that takes off has to land, and its leg; None is either of two."""
        then = cadence.at(np.array([self.jump.take_off_s]))
        leg = int((then.phases[0, :2] % 1).argmax()) if len(self.body.legs) > 2 else {-1: 1, 1: 0}.get(self.jump.side)
        return self.jump.take_off_s - float(then.stance[0, leg or 0] / then.frequency[0]), leg

    def left(self, swings: list[Floats], cadence: Cadence) -> list[Floats]:
        """Each leg's swings in the run-up, less the one that goes on into the flight."""
        take_off_s, before = self.jump.take_off_s, []
        latest_s = lerp(take_off_s, self.last_step(cadence)[0], _LATEST_STEP)
        for leg, rows in enumerate(swings):
            is_before = rows[:, 1] < latest_s
            self.swings[leg, 0] = rows[~is_before, 0].min(initial=take_off_s)
            before.append(rows[is_before])
        self.take_off_leg = int(np.argmax([rows[:, 1].max(initial=-np.inf) for rows in before[:2]]))
        self.swings[self.take_off_leg, 0], before[self.take_off_leg][-1:, 2] = take_off_s, self.over_take_off
        return before

    def clock_after(self, cadence: Cadence) -> Floats:
        """One that brings the first foot down as the flight ends."""
        phases = cadence.at(np.array([self.jump.landing_s])).phases[0]
        clock: Floats = (
            cadence.clock + phases[self._first(phases)] - np.interp(self.jump.landing_s, cadence.times, cadence.clock)
        )
        return clock

    def landed(self, swings: list[Floats]) -> list[Floats]:
        """Each leg's swings in the run-out, less the one that ends the flight."""
        self.swings[:, 1:] = [
            rows[0, 1:] if len(rows) else own[1:] for rows, own in zip(swings, self.swings, strict=True)
        ]
        self.swings[self.swings[:, 1].argmin(), 1:] = self.jump.landing_s, self.over_landing
        return [rows[1:] for rows in swings]

    def _first(self, phases: Floats) -> int:
        return self.take_off_leg ^ 1 if len(phases) == 2 else 2 + int((phases[2:] % 1).argmin())


def rows_of(jump: Jump, times: Floats) -> slice:
    """Beside a stand it takes in one more sample, whose speed is read from the jump's."""
    first, last = np.searchsorted(times, [jump.push_from_s, jump.end_s]).tolist()
    return slice(max(first - bool(jump.push_s), 0), last + bool(jump.absorb_s))
