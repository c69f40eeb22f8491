"""The cycles of a blend tree, made so that a blend of any two neighbours keeps its feet out of the floor.

A blend of two legs that slant different ways hangs straighter than either, and so reaches below the floor: by about
the square of the distance between the two ankles, over eight leg lengths. So all the cycles pass over each foot at the
same phase, and their swinging feet are lifted. Where that is not enough the steps are eased, and where two paces are
still too far apart a cycle is put between them, which leaves a quarter of the depth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..body.body import Body
from ..planning.cadence import GaitSettings
from .cycle import Cycle, order_stride, solve_cycle
from .easier_steps import Pair, StepEaser
from .higher_swings import lifted_for_blends
from .in_between import order_between

IDLE_TITLE = "Idle"

# Leg lengths under the floor, from which feet are lifted, steps are eased, a cycle is put between two paces, and the
# user is told: for a person, 14, 18, 19 and 22 mm.
_AIMED_AT, _DEEPEST, _BRIDGED, _SEEN = 0.0165, 0.0215, 0.0228, 0.026
_PASSES = 2  # A change for the sake of one pair can deepen another.
_WORTH_A_CYCLE = 0.95  # of the depth: one that leaves more is not added


@dataclass(frozen=True)
class Ring:
    """The cycles of one pace."""

    label: str  # such as Walk
    settings: GaitSettings
    speed: float  # forwards; 0 is natural
    directions: Sequence[str]  # in order, round the compass
    label_within: str = ""  # of any cycle that is needed between this ring and the one inside it

    def title(self, direction: str) -> str:
        return _title(self.label, direction)


@dataclass(frozen=True)
class BlendSet:
    cycles: dict[str, Cycle]  # by title
    depths: dict[Pair, float]  # for each two neighbours, how far a blend of them sinks
    deepest_allowed: float

    def neighbours(self, title: str) -> tuple[str, ...]:
        return tuple(other for pair in self.depths if title in pair for other in pair if other != title)


def solve_blend_set(body: Body, idle: Cycle, rings: Sequence[Ring], frames_per_second: float) -> BlendSet:
    """`rings` go from the slowest, which lies round `idle`, to the fastest."""
    orders = {
        ring.title(direction): replace(
            order_stride(body, ring.settings, ring.speed, direction, frames_per_second, speed_is_forwards=True),
            is_for_blending=True,
        )
        for ring in rings
        for direction in ring.directions
    }
    # Each cycle to the right gets the order of its twin, so only the left half of the tree is worked on.
    left = {title: solve_cycle(body, order) for title, order in orders.items() if "Right" not in title}
    easer = StepEaser(body, {IDLE_TITLE: idle} | left, _AIMED_AT * body.leg_length, _DEEPEST * body.leg_length)
    around = [pair for ring in rings if len(ring.directions) > 1 for pair in _around(ring)]
    around = [pair for pair in around if left.keys() >= set(pair)]
    outwards = [(IDLE_TITLE, rings[0].title(way)) for way in rings[0].directions if "RIGHT" not in way]
    easer.ease(around, around)
    gaps = {
        (inner.title(way), outer.title(way)): _title(outer.label_within, way)
        for inner, outer in pairwise(rings)
        for way in outer.directions
        if "RIGHT" not in way
    }
    outwards += gaps
    for _ in range(_PASSES):
        for gap in (each for each in gaps if each in outwards):
            at = outwards.index(gap)
            outwards[at : at + 1] = _bridged(easer, gap, gaps[gap], around)
        easer.ease(around + outwards, around + outwards)

    cycles = dict(easer.cycles)
    for title, cycle in (each for each in easer.cycles.items() if "Left" in each[0]):
        twin = replace(cycle.order, direction=cycle.order.direction.replace("LEFT", "RIGHT"))
        cycles[_mirrored(title)] = solve_cycle(body, twin)
    pairs = [each for one, other in around + outwards for each in ((one, other), (_mirrored(one), _mirrored(other)))]
    in_order = {title: cycles[title] for title in (IDLE_TITLE, *orders, *cycles)}
    lifted, depths = lifted_for_blends(body, in_order, dict.fromkeys(pairs), easer.aimed_at)
    return BlendSet(lifted, depths, _SEEN * body.leg_length)


def _bridged(easer: StepEaser, paces: Pair, title: str, around: list[Pair]) -> list[Pair]:
    """The neighbours from one pace to the next. If the two cannot be made to blend, a cycle joins them."""
    before = dict(easer.cycles)
    easer.ease([paces], [*around, paces])
    if easer.depth(paces) <= _BRIDGED * easer.body.leg_length:
        return [paces]
    between = order_between(easer.body, before[paces[0]], before[paces[1]])
    bridged = before | {title: solve_cycle(easer.body, between)}
    halves = [(paces[0], title), (title, paces[1])]
    if max(easer.depth(half, bridged) for half in halves) > _WORTH_A_CYCLE * easer.depth(paces):
        return [paces]
    easer.cycles = bridged
    return halves


def _title(label: str, direction: str) -> str:
    return f"{label}_{direction}".title()


def _around(ring: Ring) -> list[Pair]:
    return list(pairwise(map(ring.title, [*ring.directions, ring.directions[0]])))


def _mirrored(title: str) -> str:
    return title.replace("Left", "Right")
