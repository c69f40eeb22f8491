"""Moves a foot's roll from its IK control onto the rig's own roll controls, so that the IK control can hold still."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, length
from ...geometry.signals import runs, smoothstep
from ...solver.footfalls import Footfalls
from .roll_controls import FootControls

_HOLDS_WITHIN = 3e-4  # leg lengths that a foot may be from the dense bake, for its control to hold
_LETS_GO, _TAKES_UP = (0.1, 0.5), (0.65, 0.95)  # shares of a swing
_FLAT = 5e-4  # radians


@dataclass(frozen=True)
class SplitFoot:
    """At each sample."""

    pose: Floats  # of the IK control
    turns: dict[str, Floats]  # of each roll control
    is_held: Bools


def split_roll(
    foot: FootControls, pose: Floats, ups: Floats, falls: Footfalls, frames: Floats, leg_length: float
) -> SplitFoot:
    """What gives the foot this pose of its IK control. Where the rig's pivots are not the skin's, the control moves.

    `falls` are in frames. `ups` is the ground's normal at each, and all is in the armature's own space.
    """
    swing = falls.locate(frames)[2]
    _, ahead, above = rotations.rotate(rotations.inverse(pose[:, :3, :3] @ foot.axes), ups).T
    pitch, share = np.arctan2(ahead, above), smoothstep(swing, *_LETS_GO[::-1]) + smoothstep(swing, *_TAKES_UP)
    roll = np.where(np.abs(pitch) > _FLAT, pitch * share, 0)
    unrolled = pose @ rotations.undo_rigid(_rolled(foot, roll))
    held, is_held = _with_holds(unrolled, swing, np.abs(pitch), foot.points, _HOLDS_WITHIN * leg_length)
    turns: dict[str, Floats] = {}
    for way, control in foot.rolls.items():
        turns[control.bone] = turns.get(control.bone, np.eye(3)) @ rotations.about(
            control.axis, np.maximum(way * roll, 0)
        )
    return SplitFoot(held, turns, is_held)


def _rolled(foot: FootControls, roll: Floats) -> Floats:
    """How the roll controls move the foot, within its IK control."""
    moved: Floats = np.tile(np.eye(4), (len(roll), 1, 1))
    for way, control in foot.rolls.items():
        turn = rotations.about(control.line, way * np.maximum(way * roll, 0))
        moved = moved @ rotations.carrying(turn, control.pivot, control.pivot)
    return moved


def _with_holds(poses: Floats, swing: Floats, pitch: Floats, points: Floats, slack: float) -> tuple[Floats, Bools]:
    """In each contact, the pose at which the foot is flattest is held for as long as it is near enough."""
    held, is_held = poses.copy(), np.zeros(len(poses), bool)
    for first, last in runs(swing == 0):
        flattest = first + int(pitch[first:last].argmin())
        gaps = length(rotations.move(poses[first:last, None], points) - rotations.move(poses[flattest], points))
        holds = ((first + start, first + end) for start, end in runs(gaps.max(axis=1) <= slack))
        start, end = next(hold for hold in holds if hold[0] <= flattest < hold[1])
        held[start:end], is_held[start:end] = poses[flattest], True
    return held, is_held
