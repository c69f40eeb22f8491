"""Changes the steps of cycles whose blends sink at a moment when a foot is down, and so cannot be lifted.

A small shift of phase evens out the two ends of a stance, and cannot be seen in the cycle itself. A shorter stride, or
less of it spent on the ground, brings both ends nearer to the hip.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..body.body import Body
from .cycle import Cycle, solve_cycle
from .higher_swings import lifted_for_blends
from .in_between import stances_of

Pair = tuple[str, str]  # titles

_SHORTER, _LIGHTER = 0.88, 0.93  # of a stride, and of a stance
_FEWEST_FRAMES, _FEWEST_FRAMES_DOWN = 6, 3
_LIGHTEST, _LIGHTEST_WALK = 0.65, 0.5  # of the gait's own stance; of the stride, so that a foot is always down
_ROUNDING = 1e-4
_WORTH_IT = 0.9  # of the excess depth: a change that leaves more is not made


class _Change(NamedTuple):
    cost: float  # how much it shows; it shows that much more each time
    most: int  # times to one cycle
    shortens: bool = False
    lightens: bool = False
    delay: float = 0.0  # strides


_SLOWER = _Change(cost=1, most=5, shortens=True, lightens=True)
_SPRINGIER = _Change(cost=1.2, most=4, lightens=True)
_QUICKER = _Change(cost=3.5, most=2, shortens=True)
_SPRINGIER_AHEAD = _Change(cost=8, most=2, lightens=True)
_SOONER, _LATER = (_Change(cost=2, most=2, delay=delay) for delay in (-0.03, 0.03))


@dataclass
class StepEaser:
    body: Body
    cycles: dict[str, Cycle]  # by title, as they are so far, with no foot lifted yet
    aimed_at: float  # as `lifted_for_blends` allows
    deepest: float
    _made: Counter[tuple[str, _Change]] = field(default_factory=Counter)
    # By the ids of cycles. Each entry holds those cycles too, so that no other gets their ids.
    _depths: dict[tuple[int, int], tuple[float, list[Cycle]]] = field(default_factory=dict)
    _tried: dict[tuple[int, _Change], tuple[Cycle | None, Cycle]] = field(default_factory=dict)

    def ease(self, pairs: Sequence[Pair], minding: Sequence[Pair]) -> None:
        """Until each of `pairs` is no deeper than `deepest`, or no change to it helps those of `minding` as a whole."""
        for pair in pairs:
            while self.depth(pair) > self.deepest and self._change(pair, minding):
                pass

    def depth(self, pair: Pair, cycles: Mapping[str, Cycle] | None = None) -> float:
        """Once their swinging feet are lifted."""
        both = {title: (cycles or self.cycles)[title] for title in pair}
        key = id(both[pair[0]]), id(both[pair[1]])
        if key not in self._depths:
            self._depths[key] = lifted_for_blends(self.body, both, [pair], self.aimed_at)[1][pair], [*both.values()]
        return self._depths[key][0]

    def _change(self, pair: Pair, minding: Sequence[Pair]) -> bool:
        """Makes the change that shows least, of those that help. Returns whether there was one."""
        choices = [(title, change) for title in pair for change in _changes_for(self.body, self.cycles[title])]
        choices = [choice for choice in choices if self._made[choice] < choice[1].most]
        for title, change in sorted(choices, key=lambda choice: choice[1].cost * (1 + self._made[choice])):
            if (key := (id(self.cycles[title]), change)) not in self._tried:
                self._tried[key] = _changed(self.body, self.cycles[title], change), self.cycles[title]
            if (cycle := self._tried[key][0]) is None:
                continue
            after, near = self.cycles | {title: cycle}, [each for each in minding if title in each]
            helps = self.depth(pair, after) < self.depth(pair)  # That is the quicker to ask.
            if helps and self._excess(near, after) < _WORTH_IT * self._excess(near, self.cycles):
                self.cycles = after
                self._made[title, change] += 1
                return True
        return False

    def _excess(self, pairs: Sequence[Pair], cycles: Mapping[str, Cycle]) -> float:
        return sum(max(self.depth(pair, cycles) - self.deepest, 0) ** 2 for pair in pairs)


def _changes_for(body: Body, cycle: Cycle) -> Iterator[_Change]:
    """A walk straight ahead is seen the most, and keeps its steps."""
    if not cycle.speed:
        return
    yield from (_SOONER, _LATER)
    if cycle.order.direction != "FORWARD":
        yield from (_SPRINGIER, _QUICKER if cycle.order.keeps_speed else _SLOWER)
    elif cycle.order.gait(body).bounces:
        yield _SPRINGIER_AHEAD


def _changed(body: Body, cycle: Cycle, change: _Change) -> Cycle | None:
    """As far as it can be. None if that is not at all."""
    order, stance = replace(cycle.order, lateness=cycle.order.lateness + change.delay), stances_of(cycle).min()
    least = min(stance, max(_FEWEST_FRAMES_DOWN / order.frames, 0 if order.gait(body).bounces else _LIGHTEST_WALK))
    # Landings and lifts are on whole frames, so less than a frame's change could be none.
    share = float(min(_LIGHTER, 1 - 1 / (stance * order.frames)))
    if change.lightens and stance * share >= least and order.stance_share * share >= _LIGHTEST:
        order = replace(order, stance_share=order.stance_share * share)
    if change.shortens and order.frames > _FEWEST_FRAMES:
        order = order.shortened(_SHORTER)
    if order == cycle.order:
        return None
    changed = solve_cycle(body, order)
    return changed if stances_of(changed).min() >= least - _ROUNDING else None
