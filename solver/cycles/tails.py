"""Raises a whole tail from its root, where bending its end up off the floor would kink it, or would not be enough."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.ground import LevelGround
from ..body.body import Body
from ..posing.clearance import lift_of
from ..posing.solve import SolvedMotion

_EASING_BEATS = 0.6


def with_tail_raised(body: Body, motion: SolvedMotion, samples_per_second: float) -> SolvedMotion:
    """The same motion where the tail is above the floor. With no rate the lift is steady, as a cycle needs."""
    deltas, tail = dict(motion.deltas), [link.bone for link in body.tail]
    blur, floor = _EASING_BEATS * body.beat_s * samples_per_second, np.zeros(len(motion.travel))
    for part in (each for each in body.appendages if each.bone in tail):
        root = rotations.move(deltas[tail[0]], body.tail[0].joint)
        if (turn := lift_of(body, part, root, deltas[part.carrier], LevelGround(), floor, blur)) is not None:
            deltas |= {bone: rotations.carrying(turn, root, root) @ deltas[bone] for bone in tail}
    return replace(motion, deltas=deltas)
