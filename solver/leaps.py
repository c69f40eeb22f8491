"""Leaps: the flights of a walk that are longer than its gait's own.

They follow from the footfalls alone, so a planned jump, a dragged one and a deleted pair are all posed alike.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Floats, Ints, length
from ..geometry.signals import lerp, linearstep, smoothstep
from .body.body import Body
from .footfalls import Footfalls, flights
from .planning.cadence import Cadence

# In beats:
_BEYOND_THE_GAIT, _LONGER_FLIGHT = 0.45, 1.25  # what makes a flight a leap, on top of so many times the gait's own
SHORTEST_FLIGHT = 1.35  # of a jump that is planned
STROKE = 0.85  # from the deepest crouch to the take-off, and from the landing down to the deepest
GATHERING, RECOVERY = 1.6, 2.4  # down into that crouch, and up from the landing's, on feet that stay
_IN_STRIDE = 1.3  # either of those, on the move
_STAYING = 1.4, 2.6  # stances, from one in a stride to one that stays
_APART, _TOGETHER = 0.7, 0.2  # between the two feet of a pair

_STROKE_OF_A_STANCE = 0.55
_FORWARD_EFFORT = 0.35  # how much a speed along the ground deepens the crouch, against one upwards
_ON_ONE_LEG = 0.42  # of the deepest crouch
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


@dataclass(frozen=True)
class Spring:
    """The crouch on one side of a flight. Its durations lead away from the flight, and are negative before it."""

    time_s: float  # of the take-off or the landing
    stroke_s: float  # from then to the deepest
    easing_s: float  # from the deepest to no crouch
    depth: float
    on_both: float  # 1 where a pair's feet leave or land together, and 0 where one does alone

    @property
    def deepest_s(self) -> float:
        return self.time_s + self.stroke_s

    @property
    def upright_s(self) -> float:
        return self.deepest_s + self.easing_s


@dataclass(frozen=True)
class Leap:
    push: Spring
    landing: Spring
    left: Ints  # for each leg, the contact that it has left
    lifts_s: Floats  # for each leg
    lands_s: Floats
    rise: float  # of the ground
    distance: float  # from the last footprint to the first

    @property
    def flight_s(self) -> float:
        return self.landing.time_s - self.push.time_s

    def through(self, times: Floats) -> Floats:
        """0 until the take-off, and 1 from the landing."""
        return linearstep(times, self.push.time_s, self.landing.time_s)

    def coming_down(self, times: Floats) -> Floats:
        """1 from the first foot's landing to the last one's, and 0 before the flight and after the recovery."""
        last_s = float(self.lands_s.max())
        return smoothstep(self.through(times)) * smoothstep(times, last_s + self.landing.easing_s, last_s)


def leaps_of(body: Body, footfalls: list[Footfalls], cadence: Cadence) -> list[Leap]:
    """Those that are within the cadence's times."""
    take_offs, landings = flights(footfalls)
    is_within = (take_offs > cadence.times[0]) & (landings < cadence.times[-1])
    is_long = landings - take_offs > _BEYOND_THE_GAIT * body.beat_s
    take_offs, landings = take_offs[is_within & is_long], landings[is_within & is_long]
    if not len(landings):
        return []
    then = cadence.at(take_offs)
    phases = np.sort(then.phases % 1, axis=1)
    own_s = (np.diff(phases, append=phases[:, :1] + 1).max(axis=1) - then.stance.min(axis=1)) / then.frequency
    is_a_leap = landings - take_offs > _LONGER_FLIGHT * np.maximum(own_s, 0) + _BEYOND_THE_GAIT * body.beat_s
    return [_leap(body, footfalls, *each) for each in np.column_stack([take_offs, landings])[is_a_leap].tolist()]


def landing_crouch(body: Body, rise: Floats | float) -> Floats:
    """A body that jumps up lands on legs that are bent already, so it need not rise as far as the ground does."""
    crouch: Floats = np.clip(_LANDS_LOW * rise, 0, _LOWEST_LANDING * body.deepest_crouch)
    return crouch


def vertical_speeds(body: Body, rise: Floats | float, flight_s: Floats | float) -> tuple[Floats, Floats]:
    """Upwards at the take-off, and downwards at the landing."""
    climbing, thrown = (rise - landing_crouch(body, rise)) / flight_s, body.gravity * flight_s / 2
    return thrown + climbing, thrown - climbing


def _leap(body: Body, footfalls: list[Footfalls], take_off_s: float, landing_s: float) -> Leap:
    left = np.array([falls.locate(np.array([take_off_s]))[0][0] for falls in footfalls])
    around = [falls[np.minimum([k, k + 1], len(falls) - 1)] for falls, k in zip(footfalls, left, strict=True)]
    lifts_s, lands_s = np.array([each.up[0] for each in around]), np.array([each.down[1] for each in around])
    last, first = int(lifts_s.argmax()), int(np.where(lands_s > take_off_s, lands_s, np.inf).argmin())
    move = around[first].position[1] - around[last].position[0]
    rise, flight_s, distance = float(move[2]), landing_s - take_off_s, float(length(move[:2]))
    upwards, downwards = vertical_speeds(body, rise, flight_s)

    def spring(side: int, leg: int, moments: Floats, speed: Floats, standing_beats: float, crouch: float) -> Spring:
        stance_s = float(around[leg].up[side] - around[leg].down[side])
        on_both = float(linearstep(abs(moments[leg] - moments[leg ^ 1]) / body.beat_s, _APART, _TOGETHER))
        stays = on_both * linearstep(stance_s / body.beat_s, *_STAYING)
        stroke_s = min(STROKE * body.beat_s, _STROKE_OF_A_STANCE * stance_s)
        effort = float(np.hypot(max(float(speed), 0), _FORWARD_EFFORT * stays * distance / flight_s))
        depth = min(effort * stroke_s / 2, max(body.deepest_crouch * float(lerp(_ON_ONE_LEG, 1, on_both)) - crouch, 0))
        # With a longer stroke than this, the hips would pass their deepest on the way.
        stroke_s = min(stroke_s, max(2.5 * depth / max(float(speed), 1e-9), stroke_s / 4))
        easing_s = float(lerp(_IN_STRIDE, standing_beats, stays)) * body.beat_s
        away = 1 if side else -1
        return Spring(float(moments[leg]), away * stroke_s, away * easing_s, depth + crouch, on_both)

    push = spring(0, last, lifts_s, upwards, GATHERING, 0.0)
    landing = spring(1, first, lands_s, downwards, RECOVERY, float(landing_crouch(body, rise)))
    return Leap(push, landing, left, lifts_s, lands_s, rise, distance)
