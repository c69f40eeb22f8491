"""What the last few walks were solved from, so that dragging a footprint does not read and solve it all each time."""

from typing import NamedTuple

from ...solver.posing.incremental import Solution
from ..animation.keys import Channel
from ..core.cache import until_undo
from ..state.saved_walk import Walk
from .read_shot import Shot

_MOST_KEPT = 4


class LastSolve(NamedTuple):
    shot: Shot
    solution: Solution
    leg_channels: list[Channel]


_kept: dict[int, LastSolve] = until_undo({})  # by the session ID of the walk's action


def keep(walk: Walk, solve: LastSolve) -> None:
    _kept.pop(walk.action.session_uid, None)
    _kept[walk.action.session_uid] = solve
    if len(_kept) > _MOST_KEPT:
        del _kept[next(iter(_kept))]


def last_solve(walk: Walk) -> LastSolve | None:
    return _kept.get(walk.action.session_uid if walk.action else 0)
