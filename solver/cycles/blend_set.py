"""The cycles of a blend tree, made so that a blend of any two neighbours keeps its feet out of the floor.

A blend of two legs that slant different ways hangs straighter than either, and so reaches below the floor: by about
the square of the distance between the two ankles, over eight leg lengths. So all the cycles pass over each foot at the
same phase, and their swinging feet are lifted. Where that is not enough the steps are eased, and where two cycles are
still too far apart a third is put between them, which leaves a quarter of the depth.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..body.body import Body
from ..planning.gait_settings import GaitSettings
from .cycle import Cycle, StrideOrder, order_stride, solve_cycle
from .easier_steps import Pair, StepEaser
from .higher_swings import lifted_for_blends
from .in_between import order_between, order_veering

IDLE_TITLE = "Idle"

# Leg lengths under the floor, from which feet are lifted, steps are eased, a cycle is put between two others, and the
# user is told: for a person, 14, 18, 19 and 22 mm.
_AIMED_AT, _DEEPEST, _BRIDGED, _SEEN = 0.0165, 0.0215, 0.0228, 0.026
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


class _Bridge(NamedTuple):
    title: str
    order: Callable[[Cycle, Cycle], StrideOrder]
    halves: tuple["_Bridge | None", ...] = (None, None)  # for the gap that it leaves on each side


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
    # Each cycle to the right gets the order of its twin, so the left half of the tree is worked on first.
    left = {title: solve_cycle(body, order) for title, order in orders.items() if "Right" not in title}
    ahead, size = [ring.title("FORWARD") for ring in rings[1:]], body.leg_length
    easer = StepEaser(body, {IDLE_TITLE: idle} | left, ahead, _AIMED_AT * size, _DEEPEST * size)
    gaps, settled = _gaps(body, rings), list[Pair]()
    for pair in gaps:
        settled += _bridged(easer, pair, gaps[pair], settled)
    for pair in (each for each in gaps if each in settled):  # A change for the sake of one pair can deepen another.
        at = settled.index(pair)
        settled[at : at + 1] = _bridged(easer, pair, gaps[pair], [*settled[:at], *settled[at + 1 :]])
    easer.ease(settled, settled)

    for title, cycle in [each for each in easer.cycles.items() if "Left" in each[0]]:
        easer.cycles[_mirrored(title)] = solve_cycle(body, cycle.order.mirrored())
    both = [each for one, other in settled for each in ((one, other), (_mirrored(one), _mirrored(other)))]
    pairs = list(dict.fromkeys(both))
    for one, other in settled:  # A rig's two sides may differ.
        twin = _mirrored(one), _mirrored(other)
        if easer.depth(twin) > max(_BRIDGED * size, easer.depth((one, other)) / _WORTH_A_CYCLE):
            easer.ease([twin], pairs)
    in_order = {title: easer.cycles[title] for title in (IDLE_TITLE, *orders, *easer.cycles)}
    lifted, depths = lifted_for_blends(body, in_order, pairs, easer.aimed_at)
    return BlendSet(lifted, {pair: float(each.max()) for pair, each in depths.items()}, _SEEN * size)


def _gaps(body: Body, rings: Sequence[Ring]) -> dict[Pair, _Bridge | None]:
    """The neighbours in the left half of the tree, each with the cycle that could be put between them."""
    gaps: dict[Pair, _Bridge | None] = {}
    for ring in rings:
        for ways in pairwise(way for way in ring.directions if "RIGHT" not in way):
            # As on a compass: FORWARD_LEFT lies between two main directions, and FORWARD_FORWARD_LEFT beside it.
            main, other = sorted(ways, key=lambda way: ("_" in way, way == "LEFT"))
            name = f"{main}_{other}"
            order = partial(order_veering, diagonal=other if "_" in other else name)
            gaps[ring.title(ways[0]), ring.title(ways[1])] = _Bridge(ring.title(name), order)
    gaps |= {(IDLE_TITLE, rings[0].title(way)): None for way in rings[0].directions if "RIGHT" not in way}
    for inner, outer in pairwise(rings):
        for way in (each for each in outer.directions if "RIGHT" not in each):
            title, between = _title(outer.label_within, way), partial(order_between, body)
            halves = _Bridge(f"Easy_{title}", between), _Bridge(f"Fast_{title}", between)
            gaps[inner.title(way), outer.title(way)] = _Bridge(title, between, halves)
    return gaps


def _bridged(easer: StepEaser, pair: Pair, bridge: _Bridge | None, minding: list[Pair]) -> list[Pair]:
    """The neighbours from one cycle to the other. If the two cannot be made to blend, a third joins them."""
    unbridged = easer.copy()
    easer.ease([pair], [*minding, pair])
    if not bridge or easer.depth(pair) <= _BRIDGED * easer.body.leg_length:
        return [pair]
    bridged, halves = unbridged, [(pair[0], bridge.title), (bridge.title, pair[1])]
    bridged.cycles[bridge.title] = solve_cycle(easer.body, bridge.order(*(bridged.cycles[title] for title in pair)))
    bridged.ease(halves, minding + halves)
    if max(map(bridged.depth, halves)) > _WORTH_A_CYCLE * easer.depth(pair):
        return [pair]
    easer.take_over(bridged)
    first = _bridged(easer, halves[0], bridge.halves[0], [*minding, halves[1]])
    return first + _bridged(easer, halves[1], bridge.halves[1], minding + first)


def _title(label: str, direction: str) -> str:
    return f"{label}_{direction}".title()


def _mirrored(title: str) -> str:
    return title.replace("Left", "Right")
