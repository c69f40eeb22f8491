"""Leaps: the flights of a walk that are longer than its gait's own.

They follow from the footfalls alone, so a planned jump, a dragged one and a deleted pair are all posed alike.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats, Ints, length
from ...geometry.signals import lerp, linearstep, smoothstep
from ..body.body import Body
from ..body.jumping import GATHERING, RECOVERY, STROKE, landing_crouch, vertical_speeds
from ..footfalls import Footfalls, flights
from .cadence import Cadence

# In beats:
_BEYOND_THE_GAIT, _LONGER_FLIGHT = 0.45, 1.25  # what makes a flight a leap, on top of so many times the gait's own
_IN_STRIDE = 1.3  # into a crouch or out of it, on the move
_STAYING = 1.4, 2.6  # stances, from one in a stride to one that stays
_APART, _TOGETHER = 0.7, 0.2  # between the two feet of a pair

_STROKE_OF_A_STANCE = 0.55
_FORWARD_EFFORT = 0.35  # how much a speed along the ground deepens the crouch, against one upwards
_ON_ONE_LEG = 0.42  # of the deepest crouch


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
