"""Keeps tails, wings and carried props out of the ground, by turning each up about its root no more than it must."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Z, cross, unit
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import smooth_above
from ..body.appendages import Appendage
from ..body.body import Body
from .solve import SolvedMotion

_LIFTS = np.radians([0, 1, 2, 4, 6, 9, 12, 16, 20, 25, 30, 40, 50, 65, 80])
_GIVE, _HELD_UP = 0.004, 0.04  # leg lengths that skin may press into the ground, and that a claw is above it
_EASING_BEATS = 0.6
_HEADROOM = 0.5  # hip heights; what is higher above a part is a bridge


def kept_off_ground(body: Body, motion: SolvedMotion, ground: Ground, frames_per_second: float = 0.0) -> SolvedMotion:
    """The same motion where nothing is in the ground. With no frame rate each lift is steady, as a cycle needs."""
    deltas, bends = dict(motion.deltas), dict(motion.bends)
    blur, tail = _EASING_BEATS * body.beat_s * frames_per_second, [link.bone for link in body.tail]
    for part in (each for each in body.appendages if each.carrier in deltas):
        carried = deltas[part.carrier]
        root = rotations.move(deltas.get(part.bone, carried), part.joint)
        turn = lift_of(body, part, root, carried, ground, motion.travel[:, 2, 3], blur)
        if turn is None:
            continue
        if part.bone not in deltas:
            bends[part.bone] = rotations.inverse(carried[:, :3, :3]) @ turn @ carried[:, :3, :3]
        arm = next(
            ([each.upper.bone, each.fore.bone, each.hand] for each in body.arms if each.upper.bone == part.bone),
            [part.bone],
        )
        deltas |= {bone: rotations.carrying(turn, root, root) @ deltas[bone] for bone in arm if bone and bone in deltas}
        for link in body.tail[tail.index(part.bone) + 1 :] if part.bone in tail else ():  # They keep their own slant.
            joint = rotations.move(deltas[link.parent], link.joint)
            deltas[link.bone] = rotations.carrying(deltas[link.bone][:, :3, :3], link.joint, joint)
    return replace(motion, deltas=deltas, bends=bends)


def lift_of(
    body: Body, part: Appendage, root: Floats, carried: Floats, ground: Ground, floor: Floats, blur: float
) -> Floats | None:
    """(frames, 3, 3) turns in world space. None if the part is clear throughout."""
    points = rotations.move(carried[:, None], part.points)
    under = floor[:, None] if isinstance(ground, LevelGround) else ground.under(points, _HEADROOM * body.hip_height)[0]
    gap = (_HELD_UP if part.is_held_up else -_GIVE) * body.leg_length
    lowest = np.broadcast_to(np.nan_to_num(under, nan=-np.inf) + gap, points.shape[:2])
    depths = np.maximum(lowest - points[..., 2], 0)
    if not depths.any():
        return None
    # One hinge for the whole walk, as the part's carrier sees it, or the part would wag.
    hinge = rotations.rotate(
        rotations.inverse(carried[:, :3, :3]), cross((depths[..., None] * (points - root[:, None])).sum(axis=1), Z)
    )
    axis = rotations.rotate(carried[:, :3, :3], unit(hinge.sum(axis=0)))
    ups = rotations.about(axis[:, None], _LIFTS)[..., 2, :]
    room = (root[:, None, None, 2] + ups @ rotations.inverse(points - root[:, None]) - lowest[:, None]).min(axis=2)
    lifts = _LIFTS[np.minimum(room, 0).argmax(axis=1)]
    return rotations.about(axis, smooth_above(lifts, blur) if blur else lifts.max())
