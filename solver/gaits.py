"""The gaits. To add one, add a row to `GAITS`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ..errors import Refusal
from .body.body import Body

AUTO = "AUTO"
_CLIP_RANGE = 0.3, 2.6  # times a clip's Froude number, within which it serves: 0.55 to 1.6 times its speed
_TAKES_OVER_EARLY = 0.8  # of its slowest Froude number, at which a gait that was asked for takes over


@dataclass(frozen=True)
class Gait:
    """Speeds are Froude numbers, speed^2 / (gravity * hip height), so that one row serves every size of body."""

    name: str
    # For a number of legs: when in the stride each one lands, in pairs from back to front, the left one first.
    phases: Callable[[int], tuple[float, ...]]
    legs: range
    stance: float  # share of the stride, at the natural speed
    slowest: float
    natural: float
    fastest: float
    auto_from: float | None  # AUTO changes up to this gait at this speed; None if it never chooses it
    bounces: bool = False  # on springy legs, instead of vaulting over stiff ones
    hooves: bool | None = None  # whether it is for a body that has them; None is for any


def _fixed(*phases: float) -> Callable[[int], tuple[float, ...]]:
    return lambda legs: phases


def _alternating(legs: int) -> tuple[float, ...]:
    return tuple((leg // 2 + leg) % 2 / 2 for leg in range(legs))


def _back_to_front(legs: int) -> tuple[float, ...]:
    return tuple((leg // 2 / legs + leg % 2 / 2) for leg in range(legs))


_TWO, _FOUR, _MANY = range(2, 3), range(4, 5), range(6, 101, 2)

GAITS = (  # For each number of legs, the first row is the default gait.
    Gait("WALK", _alternating, _TWO, 0.62, 0.0, 0.19, 0.7, auto_from=0.0),
    Gait("RUN", _alternating, _TWO, 0.37, 0.2, 1.0, 8.0, auto_from=0.5, bounces=True),
    Gait("WALK", _back_to_front, _FOUR, 0.66, 0.0, 0.11, 0.6, auto_from=0.0),
    Gait("TROT", _alternating, _FOUR, 0.44, 0.1, 0.8, 4.0, auto_from=0.4, bounces=True),
    Gait("PACE", _fixed(0, 0.5, 0, 0.5), _FOUR, 0.44, 0.1, 0.8, 4.0, auto_from=None, bounces=True),
    Gait("CANTER", _fixed(0, 0.3, 0.3, 0.6), _FOUR, 0.36, 0.6, 2.4, 8.0, auto_from=2.0, bounces=True),
    # A horse's forefeet land in the order of its hind feet. A dog's land the other way round, after a second flight.
    Gait("GALLOP", _fixed(0, 0.13, 0.34, 0.49), _FOUR, 0.27, 1.0, 4.5, 20.0, auto_from=3.5, bounces=True, hooves=True),
    Gait("GALLOP", _fixed(0, 0.1, 0.62, 0.52), _FOUR, 0.27, 1.0, 4.5, 20.0, auto_from=3.5, bounces=True, hooves=False),
    Gait("TRIPOD", _alternating, _MANY, 0.6, 0.0, 0.08, 2.0, auto_from=0.015),
    Gait("WAVE", _back_to_front, _MANY, 0.78, 0.0, 0.012, 0.2, auto_from=0.0),
)
NAMES = tuple(dict.fromkeys(gait.name for gait in GAITS))


@dataclass(frozen=True)
class Repertoire:
    """The gaits that a body can do, its default one first."""

    legs: int
    gaits: tuple[Gait, ...]

    @classmethod
    def of(cls, body: Body) -> "Repertoire":
        legs = len(body.legs)
        gaits = tuple(gait for gait in GAITS if legs in gait.legs and gait.hooves in (None, body.has_hooves))
        if not gaits:
            raise Refusal(f"No gait suits {legs} legs. In the Rig panel, give the character its legs in pairs")
        return cls(legs, gaits)

    def named(self, name: str) -> Gait:
        """The gait of this name, or the default one for AUTO."""
        for gait in self.gaits:
            if name in (gait.name, AUTO):
                return gait
        names = ", ".join(gait.name for gait in self.gaits)
        raise Refusal(f"A body with {self.legs} legs cannot do {name}. Choose {names} or {AUTO}")

    def ladder(self, name: str) -> list[tuple[float, Gait]]:
        """The gaits to pass through, each with the speed at which it takes over. Any start or stop is on the first."""
        steps = [(gait.auto_from, gait) for gait in self.gaits if gait.auto_from is not None]
        steps.sort(key=lambda step: step[0])
        if name == AUTO:
            return steps
        chosen = self.named(name)
        takeover = _TAKES_OVER_EARLY * chosen.slowest
        return [*(step for step in steps if step[0] < takeover), (takeover, chosen)]

    def with_learned(self, learned: Mapping[Gait, float]) -> "Repertoire":
        """With room for clips of a walk, a run or both, by their Froude numbers.

        Each clip is the only gait of its kind that AUTO chooses, and it is chosen at any speed near its own.
        """
        natural = {gait.bounces: froude for gait, froude in learned.items()}
        walk, (below, above) = natural.get(False, 0.0), _CLIP_RANGE

        def adjusted(gait: Gait) -> Gait:
            if gait not in learned:
                is_chosen = gait.auto_from is not None and gait.bounces not in natural
                return replace(gait, auto_from=max(gait.auto_from or 0, above * walk) if is_chosen else None)
            own = learned[gait]
            takeover = gait.bounces * (math.sqrt(walk * own) or min(gait.auto_from or own, below * own))
            fastest = max(above * own, *(each.fastest for each in self.gaits if each.bounces == gait.bounces))
            return replace(gait, slowest=min(gait.slowest, takeover), fastest=fastest, auto_from=takeover)

        return replace(self, gaits=tuple(map(adjusted, self.gaits)))
