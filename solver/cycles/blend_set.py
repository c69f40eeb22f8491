"""The cycles of a blend tree, made so that a blend of any two neighbours keeps its feet out of the floor.

A blend of two legs that slant different ways hangs straighter than either, and so reaches below the floor: by about
the square of the distance between the two ankles, over eight leg lengths. So all the cycles pass over each foot at the
same phase, their swinging feet are lifted, and where that is not enough the steps aside and back are shortened.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..body.body import Body
from ..planning.cadence import GaitSettings
from .cycle import Cycle, order_stride, solve_cycle
from .higher_swings import lifted_for_blends

# Leg lengths under the floor, from which feet are lifted, steps are shortened, and the user is told: for a person,
# 15, 19 and 22 mm.
_AIMED_AT, _DEEPEST, _SEEN = 0.018, 0.022, 0.026
_SHORTER, _LIGHTER = 0.88, 0.95  # of a stride, and of a stance
_MOST_CHANGES, _SPEED_GOES_FIRST = 3, 1.5  # to one cycle, or one fewer if it keeps its speed; so many sooner
_FEWEST_FRAMES = 6


@dataclass(frozen=True)
class Ring:
    """The cycles of one pace."""

    label: str  # such as Walk
    settings: GaitSettings
    speed: float  # forwards; 0 is natural
    directions: Sequence[str]  # in order, round the compass

    def title(self, direction: str) -> str:
        return f"{self.label}_{direction}".title()


@dataclass(frozen=True)
class BlendSet:
    cycles: dict[str, Cycle]  # by title
    depths: dict[tuple[str, str], float]  # for each two neighbours, how far a blend of them sinks
    deepest_allowed: float

    def neighbours(self, title: str) -> tuple[str, ...]:
        return tuple(other for pair in self.depths if title in pair for other in pair if other != title)


def solve_blend_set(body: Body, rings: Sequence[Ring], frames_per_second: float) -> BlendSet:
    """`rings` go from the slowest to the fastest."""
    orders = {
        ring.title(direction): replace(
            order_stride(body, ring.settings, ring.speed, direction, frames_per_second, speed_is_forwards=True),
            is_for_blending=True,
        )
        for ring in rings
        for direction in ring.directions
    }
    cycles = {title: solve_cycle(body, order) for title, order in orders.items()}
    around = [pair for ring in rings if len(ring.directions) > 1 for pair in _around(ring)]
    outwards = [(inner.title(way), outer.title(way)) for inner, outer in pairwise(rings) for way in outer.directions]
    aimed_at, deepest = _AIMED_AT * body.leg_length, _DEEPEST * body.leg_length
    shortenings, lightenings = Counter[str](), Counter[str]()
    tried = []
    while True:
        lifted, depths = lifted_for_blends(body, cycles, around + outwards, aimed_at)
        tried.append(BlendSet(lifted, depths, _SEEN * body.leg_length))
        too_deep = [pair for pair, depth in depths.items() if depth > deepest]
        shorter = _both_sides(_to_change(pair, cycles, shortenings) for pair in too_deep if pair in around)
        # The slower of two paces keeps its feet down for longer, and a foot that is down cannot be lifted.
        lighter = _both_sides(_to_change(pair[:1], cycles, lightenings) for pair in too_deep if pair in outwards)
        if not (shorter or lighter):
            return min(tried, key=lambda each: sum(max(depth - deepest, 0) ** 2 for depth in each.depths.values()))
        for title in shorter | lighter:
            order = cycles[title].order
            is_lighter = title in lighter or not order.keeps_speed
            order = replace(order, stance_share=order.stance_share * (_LIGHTER if is_lighter else 1))
            cycles[title] = solve_cycle(body, order.shortened(_SHORTER) if title in shorter else order)
        shortenings.update(shorter)
        lightenings.update(lighter)


def _around(ring: Ring) -> list[tuple[str, str]]:
    return list(pairwise(map(ring.title, [*ring.directions, ring.directions[0]])))


def _to_change(titles: Sequence[str], cycles: Mapping[str, Cycle], changes: Counter[str]) -> str:
    """One that can give up speed goes first, and one straight ahead never does. Empty if none can."""
    orders = {title: cycles[title].order for title in titles}
    orders = {title: order for title, order in orders.items() if changes[title] + order.keeps_speed < _MOST_CHANGES}
    able = [title for title, order in orders.items() if order.direction != "FORWARD" and order.frames > _FEWEST_FRAMES]
    return min(able, key=lambda title: changes[title] + _SPEED_GOES_FIRST * orders[title].keeps_speed, default="")


def _both_sides(titles: Iterable[str]) -> set[str]:
    sides = ("Left", "Right"), ("Right", "Left")
    return {title.replace(*swap) for title in titles if title for swap in sides}
