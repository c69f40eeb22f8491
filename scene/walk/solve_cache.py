"""What the last few walks were solved from, so that dragging a footprint does not read and solve it all each time."""

from ...solver.posing.incremental import Solution
from ..core.cache import per_file
from ..state.saved_walk import Walk
from .read_shot import Shot

_MOST_KEPT = 4

_kept: dict[int, tuple[Shot, Solution]] = per_file({})  # by the session ID of the walk's action


def keep(walk: Walk, shot: Shot, solution: Solution) -> None:
    _kept.pop(walk.action.session_uid, None)
    _kept[walk.action.session_uid] = shot, solution
    if len(_kept) > _MOST_KEPT:
        del _kept[next(iter(_kept))]


def last_solved(walk: Walk) -> tuple[Shot, Solution] | tuple[None, None]:
    return _kept.get(walk.action.session_uid if walk.action else 0, (None, None))
