"""How far a sole slips. A foot that rolls or pivots has a point that stays still, and a foot that slides has none."""

import numpy as np

from ..geometry.arrays import Floats, across, dot, length, unit
from ..geometry.rotations import move
from .sampled_motion import LegMotion

_THICKNESS = 0.015  # leg lengths; a heel is rounded, and a sole is not known more exactly than this
_GUESSED_THICKNESS = 0.06
_ROUNDING = 7e-7  # of a coordinate, in Blender's single precision


def slip(leg: LegMotion, ground_steps: Floats | float = 0.0) -> Floats:
    """(samples - 1, 3): the step of the sole's stillest point from sample to sample, less the ground's own."""
    (least, *others), rounding = _steps_of_parts(leg, ground_steps)
    if not (leg.sole_is_guessed or leg.is_peg):  # A claw or a turned-up toe rolls far from the sole's middle line.
        others.append(bearing_steps(leg, ground_steps))
    for steps in others:
        least = np.where((length(steps) + rounding < length(least))[:, None], steps, least)
    return least


def bearing_steps(leg: LegMotion, ground_steps: Floats | float = 0.0) -> Floats:
    """(samples - 1, 3): the steps of the skin that bears the weight, which are what a lock takes back.

    `slip` gives a sole the benefit of the doubt about its shape, so taking back only that would leave it creeping.
    """
    if not leg.has_known_sole:
        return slip(leg, ground_steps)
    return leg.lowest_skin_steps - ground_steps


def steady_bearing_steps(leg: LegMotion, ground_steps: Floats, frames: Floats) -> Floats:
    """As `bearing_steps`, but a guessed sole shifts its weight between foot and toes on whole frames only.

    A foot that is held by each in turn within a frame shivers, and so slips between its keys.
    """
    if leg.has_known_sole:
        return bearing_steps(leg, ground_steps)
    parts = np.array(_steps_of_parts(leg, ground_steps)[0])
    frame = np.unique(np.floor((frames[1:] + frames[:-1]) / 2), return_inverse=True)[1]
    stiller = np.argmin([np.bincount(frame, length(steps)) for steps in parts], axis=0)
    steps: Floats = parts[stiller[frame], np.arange(len(frame))]
    return steps


def path_of(steps: Floats) -> Floats:
    """(steps + 1, 3): where they lead, from the origin."""
    return np.cumsum(np.r_[np.zeros((1, 3)), steps], axis=0)


def drift(steps: Floats) -> float:
    """The furthest that a run of steps leads from where it began."""
    return float(length(path_of(steps)).max())


def _steps_of_parts(leg: LegMotion, ground_steps: Floats | float) -> tuple[list[Floats], Floats]:
    """Those of the stillest point of the toes and of the foot, and how much of each step may be rounding."""
    thickness = leg.length * (_GUESSED_THICKNESS if leg.sole_is_guessed else _THICKNESS)
    heel, ball, tip = leg.rest_marks
    # Rounding must not choose the point: that of one point cancels from step to step, and that of several adds up.
    rounding = _ROUNDING * np.abs(move(leg.foot[1:], ball)).max(axis=1)
    foot_turn, toe_turn = leg.turns
    if leg.is_peg:
        back, front = _line_on_the_ground(leg, thickness)
        return [_stillest(leg.foot, foot_turn, back, front, ground_steps, thickness, rounding)], rounding
    parts = [(leg.toes, toe_turn, ball, tip), (leg.foot, foot_turn, heel, ball)]
    return [_stillest(*part, ground_steps, thickness, rounding) for part in parts], rounding


def _line_on_the_ground(leg: LegMotion, thickness: float) -> Floats:
    """(2, samples - 1, 3), at rest: the back and the front of the skin that is on the ground during each step.

    The end of a leg with no foot may have any shape, and rolls over one edge after another.
    """
    skin, points = leg.underside(), leg.sole.points[leg.sole.hull]
    is_low = skin[..., 2] < skin[..., 2].min(axis=1, keepdims=True) + thickness / 3
    along = np.where(is_low[1:] | is_low[:-1], points @ leg.sole.axes[:, 1], np.nan)
    return points[np.array([np.nanargmin(along, axis=1), np.nanargmax(along, axis=1)]), :]


def _stillest(
    deltas: Floats,
    turn: Floats,
    back: Floats,
    front: Floats,
    ground_steps: Floats | float,
    thickness: float,
    rounding: Floats,
) -> Floats:
    """The least step of any point within `thickness` of the line from `back` to `front`."""
    back_step, front_step = (move(deltas[1:], end) - move(deltas[:-1], end) - ground_steps for end in (back, front))
    change = front_step - back_step
    share = np.clip(-dot(back_step, change) / np.maximum(dot(change, change), 1e-30), 0, 1)
    step = back_step + (share * (length(change) > rounding))[:, None] * change

    around = across(step, unit(turn))  # Only this part can be the work of a turn about a point close by.
    least: Floats = step - unit(around) * np.minimum(length(around), thickness * length(turn))[:, None]
    return least
