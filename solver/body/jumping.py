"""What a body's legs can do in a jump."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats
from .body import Body

# In beats:
SHORTEST_FLIGHT = 1.35  # of a jump that is planned
STROKE = 0.85  # from the deepest crouch to the take-off, and from the landing down to the deepest
GATHERING, RECOVERY = 1.6, 2.4  # down into that crouch, and up from the landing's, on feet that stay

_LANDS_LOW, _LOWEST_LANDING = 0.5, 0.7  # of a jump's rise; of the deepest crouch
_MORE_LEGS = 1.5  # times a person's power
_UPWARDS, _FROM_STANDING, _RUN_UP, _FALLING = 1.05, 1.2, 1.9, 2.35  # times the speed at Froude number 1


@dataclass(frozen=True)
class JumpPower:
    """The greatest speeds that a body's legs can give it, or take."""

    upwards: float
    from_standing: float  # upwards and forwards together
    run_up: float
    falling: float

    @classmethod
    def of(cls, body: Body, power: float) -> "JumpPower":
        """Heights and lengths grow as `power` does."""
        speed = body.speed_at(power * (1 if len(body.legs) == 2 else _MORE_LEGS))
        return cls(*(speed * share for share in (_UPWARDS, _FROM_STANDING, _RUN_UP, _FALLING)))

    def highest(self, body: Body) -> float:
        """The greatest rise that it can land on."""
        return self.upwards**2 / (2 * body.gravity) + float(landing_crouch(body, np.inf))

    def deepest(self, body: Body) -> float:
        return self.falling**2 / (2 * body.gravity)

    def longest_flight_s(self, body: Body) -> float:
        return (self.upwards + self.falling) / body.gravity

    def out_of_range(self, body: Body, across: float, rise: float, longest: float) -> str:
        """Words for a jump that is too much, in Blender units."""
        level = abs(rise) < 0.005 * body.hip_height
        jump = f"{across:.2f} across" + ("" if level else f" and {abs(rise):.2f} {'up' if rise > 0 else 'down'}")
        limits = f"{longest:.2f} across, {self.highest(body):.2f} up or {self.deepest(body):.2f} down"
        return f"a jump of {jump}, and this body's range there is {limits}"


def landing_crouch(body: Body, rise: Floats | float) -> Floats:
    """A body that jumps up lands on legs that are bent already, so it need not rise as far as the ground does."""
    crouch: Floats = np.clip(_LANDS_LOW * rise, 0, _LOWEST_LANDING * body.deepest_crouch)
    return crouch


def vertical_speeds(body: Body, rise: Floats | float, flight_s: Floats | float) -> tuple[Floats, Floats]:
    """Upwards at the take-off, and downwards at the landing."""
    climbing, thrown = (rise - landing_crouch(body, rise)) / flight_s, body.gravity * flight_s / 2
    return thrown + climbing, thrown - climbing
