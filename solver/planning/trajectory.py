"""Where a body goes and which way it faces, over time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...geometry.signals import integral, resample
from ..body.body import Body

_MOST_BEND = 0.7  # radians, from the hips to the shoulders


@dataclass(frozen=True)
class Trajectory:
    """A body's place and heading at each time.

    It starts before the walk does and ends after it, so that the walk can begin and end in mid-stride.
    """

    times: Floats  # evenly spaced seconds, 0 at the walk's first frame
    position: Floats  # (times, 3) world space, on the ground under the hind hips
    heading: Floats  # radians to the left of +Y, with no jumps
    most_bend: float = _MOST_BEND

    @property
    def step_s(self) -> float:
        return float(self.times[1] - self.times[0])

    @cached_property
    def velocity(self) -> Floats:
        """To the body's right, and forwards; level."""
        return self._along_body(np.gradient(self.position, self.step_s, axis=0))

    @cached_property
    def acceleration(self) -> Floats:
        return self._along_body(np.gradient(np.gradient(self.position, self.step_s, axis=0), self.step_s, axis=0))

    @cached_property
    def speed(self) -> Floats:
        return length(self.velocity)

    @cached_property
    def turn_rate(self) -> Floats:
        rate: Floats = np.gradient(self.heading, self.step_s)
        return rate

    def effort(self, body: Body) -> Floats:
        """Like speed, but a turn on the spot counts too, for the feet have to go round."""
        effort: Floats = np.hypot(self.speed, self.turn_rate * body.turning_radius)
        return effort

    def progress(self, body: Body) -> Floats:
        """How far the feet have had to go, by each time."""
        return integral(self.effort(body), self.times)

    def bend(self, body: Body) -> Floats:
        """How much further the shoulders have turned than the hips, on a body that is long enough to bend."""
        if body.sprawls:
            return np.zeros_like(self.heading)
        progress = self.progress(body)
        ahead = np.interp(progress + body.span, progress, self.heading) - self.heading
        bend: Floats = np.clip(ahead, -self.most_bend, self.most_bend)
        return bend

    def at(self, times: Floats) -> "Trajectory":
        position, heading = resample(times, self.times, self.position), np.interp(times, self.times, self.heading)
        return Trajectory(times, position, heading, self.most_bend)

    def _along_body(self, vectors: Floats) -> Floats:
        return rotations.rotate(rotations.yawed(-self.heading), vectors * (1, 1, 0))
