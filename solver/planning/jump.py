"""A jump as it is planned. Distances are those of the hips along the path."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats


@dataclass(frozen=True)
class Jump:
    over_take_off: float  # as the body passes over its last footprint, or stands on it
    over_landing: float  # and over its first
    start: float  # where the steps end
    end: float  # and where they begin again
    rise: float  # of the ground
    speed: float  # along the ground, in flight
    flight_s: float
    push_s: float  # in which it gathers that speed; 0 for a take-off on the move
    absorb_s: float  # in which it loses it; 0 for a landing on the move
    ready_s: float = 0.0  # from coming to the start until the push
    side: int = 0  # of the foot that lands first: -1 left, 1 right, 0 either
    mark: int | None = None  # which of the request's marks it lands on
    start_s: float = 0.0  # when the body comes to the start

    @property
    def push_from_s(self) -> float:
        return self.start_s + self.ready_s

    @property
    def take_off_s(self) -> float:
        return self.push_from_s + self.push_s

    @property
    def landing_s(self) -> float:
        return self.take_off_s + self.flight_s

    @property
    def end_s(self) -> float:
        return self.landing_s + self.absorb_s

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def onward_speed(self) -> float:
        return 0.0 if self.absorb_s else self.speed

    def covered(self, times: Floats) -> Floats:
        """From the start, by each time."""
        pushed = np.clip(times - self.push_from_s, 0, self.push_s)
        absorbed = np.clip(times - self.landing_s, 0, self.absorb_s)
        at_speed_s = pushed**2 / (2 * self.push_s or 1) + absorbed - absorbed**2 / (2 * self.absorb_s or 1)
        covered: Floats = self.speed * (at_speed_s + np.clip(times - self.take_off_s, 0, self.flight_s))
        return covered
