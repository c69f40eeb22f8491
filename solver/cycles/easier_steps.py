"""Changes the steps of cycles whose blends sink at a moment when a foot is down, and so cannot be lifted.

A small shift of phase evens out the two ends of a stance, and cannot be seen in the cycle itself. A shorter stride, or
less of it spent on the ground, brings both ends nearer to the hip.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Floats
from ..body.body import Body
from .cycle import Cycle, solve_cycle
from .higher_swings import lifted_for_blends
from .in_between import stances_of

Pair = tuple[str, str]  # titles

_SHORTER, _LIGHTER = 0.88, 0.93  # of a stride, and of a stance
_FEWEST_FRAMES, _FEWEST_FRAMES_DOWN = 6, 3
_LIGHTEST, _LIGHTEST_WALK = 0.65, 0.5  # of the gait's own stance; of the stride, so that a foot is always down
_ROUNDING = 1e-4
_MOST_AT_ONCE = 2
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
    kept: Collection[str]  # the titles of those that are seen the most
    aimed_at: float  # as `lifted_for_blends` allows
    deepest: float
    _made: Counter[tuple[str, _Change]] = field(default_factory=Counter)
    # By the ids of cycles. Each entry holds those cycles too, so that no other gets their ids.
    _depths: dict[tuple[int, int], tuple[Floats, list[Cycle]]] = field(default_factory=dict)
    _tried: dict[tuple[int, _Change], tuple[Cycle, Cycle]] = field(default_factory=dict)

    def ease(self, pairs: Sequence[Pair], minding: Sequence[Pair]) -> None:
        """Until each of `pairs` is no deeper than `deepest`, or no change to it helps those of `minding` as a whole."""
        for pair in pairs:
            while self.depth(pair) > self.deepest and self._change(pair, minding):
                pass

    def copy(self) -> "StepEaser":
        """To try another way with. The two share what they have worked out."""
        return replace(self, cycles=dict(self.cycles), _made=self._made.copy())

    def take_over(self, other: "StepEaser") -> None:
        self.cycles, self._made = other.cycles, other._made

    def depth(self, pair: Pair) -> float:
        """Once their swinging feet are lifted."""
        return float(self._depths_of(pair, self.cycles).max())

    def _depths_of(self, pair: Pair, cycles: Mapping[str, Cycle]) -> Floats:
        both = {title: cycles[title] for title in pair}
        key = id(both[pair[0]]), id(both[pair[1]])
        if key not in self._depths:
            self._depths[key] = lifted_for_blends(self.body, both, [pair], self.aimed_at)[1][pair], [*both.values()]
        return self._depths[key][0]

    def _change(self, pair: Pair, minding: Sequence[Pair]) -> bool:
        """Makes the change that shows least, of those that help. Returns whether there was one."""
        for _, title, change, times in sorted(self._choices(pair), key=itemgetter(0)):
            after = self.cycles | {title: self._after(title, change, times)}
            near = [each for each in minding if title in each]
            helps = self._excess([pair], after) < self._excess([pair], self.cycles)  # That is the quicker to ask.
            if helps and self._excess(near, after) < _WORTH_IT * self._excess(near, self.cycles):
                self.cycles = after
                self._made[title, change] += times
                return True
        return False

    def _choices(self, pair: Pair) -> Iterator[tuple[float, str, _Change, int]]:
        """Each with its cost. Feet land on whole frames, so a change can do harm once and still help twice over."""
        for title in pair:
            for change in _changes_for(self.body, self.cycles[title], title in self.kept):
                made = self._made[title, change]
                for times in range(1, min(_MOST_AT_ONCE, change.most - made) + 1):
                    yield change.cost * sum(range(made + 1, made + times + 1)), title, change, times

    def _after(self, title: str, change: _Change, times: int) -> Cycle:
        cycle = self.cycles[title]
        for _ in range(times):
            if (key := (id(cycle), change)) not in self._tried:
                self._tried[key] = _changed(self.body, cycle, change), cycle
            cycle = self._tried[key][0]
        return cycle

    def _excess(self, pairs: Sequence[Pair], cycles: Mapping[str, Cycle]) -> float:
        """Of every foot at every phase, for a change may mend one end of a stance and leave the other as deep."""
        depths = np.array([self._depths_of(pair, cycles) for pair in pairs])
        return float(np.square(np.maximum(depths - self.deepest, 0)).sum())


def _changes_for(body: Body, cycle: Cycle, is_kept: bool) -> Iterator[_Change]:
    """One that is kept keeps its steps, unless it is a run on two legs."""
    if not cycle.speed:
        return
    yield from (_SOONER, _LATER)
    if not is_kept:
        yield from (_SPRINGIER, _QUICKER if cycle.order.keeps_speed else _SLOWER)
    elif cycle.order.gait(body).bounces and len(body.legs) == 2:
        yield _SPRINGIER_AHEAD


def _changed(body: Body, cycle: Cycle, change: _Change) -> Cycle:
    """As far as it can be."""
    order, stance = replace(cycle.order, lateness=cycle.order.lateness + change.delay), stances_of(cycle).min()
    least = min(stance, max(_FEWEST_FRAMES_DOWN / order.frames, 0 if order.gait(body).bounces else _LIGHTEST_WALK))
    # Landings and lifts are on whole frames, so less than a frame's change could be none.
    share = float(min(_LIGHTER, 1 - 1 / (stance * order.frames)))
    if change.lightens and stance * share >= least and order.stance_share * share >= _LIGHTEST:
        order = replace(order, stance_share=order.stance_share * share)
    if change.shortens and order.frames > _FEWEST_FRAMES:
        order = order.shortened(_SHORTER)
    if order == cycle.order:
        return cycle
    changed = solve_cycle(body, order)
    return changed if not change.lightens or stances_of(changed).min() >= least - _ROUNDING else cycle
