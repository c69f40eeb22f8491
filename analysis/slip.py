"""How far a sole slips. A foot that rolls or pivots has a point that stays still, and a foot that slides has none."""

import numpy as np

from ..geometry.arrays import Floats, across, dot, length, unit
from ..geometry.rotations import inverse, move, rotation_of, to_turn_vector
from .sampled_motion import LegMotion

_THICKNESS = 0.015  # leg lengths; a heel is rounded, and a sole is not known more exactly than this
_GUESSED_THICKNESS = 0.06


def slip(leg: LegMotion, belt_steps: Floats | float = 0.0) -> Floats:
    """(samples - 1, 3): the step of the sole's stillest point from each sample to the next, over a moving belt."""
    heel, ball, tip = leg.rest_marks
    parts = [(leg.foot, heel, ball), (leg.toes, ball, tip)]
    thickness = leg.length * (_GUESSED_THICKNESS if leg.sole_is_guessed else _THICKNESS)
    rear, front = (_stillest(*part, belt_steps, thickness) for part in parts)
    return np.where((length(rear) < length(front))[:, None], rear, front)


def path_of(steps: Floats) -> Floats:
    """(steps + 1, 3): where they lead, from the origin."""
    return np.cumsum(np.r_[np.zeros((1, 3)), steps], axis=0)


def drift(steps: Floats) -> float:
    """The furthest that a run of steps leads from where it began."""
    return float(length(path_of(steps)).max())


def _stillest(moves: Floats, back: Floats, front: Floats, belt_steps: Floats | float, thickness: float) -> Floats:
    """The least step of any point within `thickness` of the line from `back` to `front`."""
    back_step, front_step = (np.diff(move(moves, end), axis=0) - belt_steps for end in (back, front))
    change = front_step - back_step
    share = np.clip(-dot(back_step, change) / np.maximum(dot(change, change), 1e-30), 0, 1)
    step = back_step + share[:, None] * change

    axes = rotation_of(moves)
    turn = to_turn_vector(axes[1:] @ inverse(axes[:-1]))
    around = across(step, unit(turn))  # Only this part can be the work of a turn about a point close by.
    least: Floats = step - unit(around) * np.minimum(length(around), thickness * length(turn))[:, None]
    return least
