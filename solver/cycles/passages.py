"""The transitions of a locomotion set, each under its title."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..body.body import Body
from .blend_set import IDLE_TITLE, BlendSet
from .cycle import Cycle
from .jumping import jump_clips
from .transitions import Transition, change_of_pace, pivot, turn_on_the_spot

WALK_TITLE, RUN_TITLE = "Walk_Forward", "Run_Forward"

_SIDES = {"Left": 1, "Right": -1}


@dataclass(frozen=True)
class Passage:
    """A transition in its set, or the loop between two."""

    title: str
    follows: str  # the title of the cycle that it comes from; empty for a loop
    leads_to: str
    clip: Transition | Cycle


def solve_passages(body: Body, blends: BlendSet) -> Iterator[Passage]:
    idle = blends.cycles[IDLE_TITLE]
    for title, pace in ((WALK_TITLE, ""), (RUN_TITLE, "_Run")):
        cycle = blends.cycles[title]
        yield Passage(f"Start{pace}", IDLE_TITLE, title, change_of_pace(body, idle, cycle))
        yield Passage(f"Stop{pace}", title, IDLE_TITLE, change_of_pace(body, cycle, idle))
        for side, sign in _SIDES.items():
            yield Passage(f"Pivot{pace}_{side}", title, title, pivot(body, cycle, sign * np.pi))
    for degrees in (90, 180):
        for side, sign in _SIDES.items():
            turn = turn_on_the_spot(body, idle, sign * np.radians(degrees))
            yield Passage(f"Turn_{side}_{degrees}", IDLE_TITLE, IDLE_TITLE, turn)
    jump, fall, land = jump_clips(body, idle)
    yield Passage("Jump", IDLE_TITLE, "Fall", jump)
    yield Passage("Fall", "", "", fall)
    yield Passage("Land", "Fall", IDLE_TITLE, land)
