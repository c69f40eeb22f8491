"""A heel that is skinned to the shin, as a wide boot's or a robot's is, tips with the shin and not with the foot."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import Ground, Level
from ...geometry.signals import ease, mix, ramp, soft_max
from ..body.body import Leg
from ..footfalls import Footfalls
from .stance import Stance

_ALL_BUT_DOWN = 0.15  # the share of a swing, at each end, in which a foot is as good as on its footprint
# In leg lengths: a corner that digs in so far as to be seen is raised to where it only presses on the ground.
_SEEN_DEPTH, _BOOT_GIVE = 0.009, 0.004
_DEEPEST_CORNER = 0.06  # Ground that is higher than this over a corner is a riser, and no lean's doing.


def rock_with_shin(stance: Stance, leg: Leg, hip: Floats) -> Stance:
    """Keeps the toes up for as long as the shin leans back, or the heel would dig in."""
    hip = rotations.move(rotations.undo_rigid(stance.place), hip)
    rocked = np.zeros(len(hip))
    for step in 0.7 * 0.5 ** np.arange(10):  # Bisection: the roll lifts the ankle, which bends the knee.
        lean = _lean(leg, hip - leg.foot.rolled_ankle(np.maximum(rocked, 0)))
        rocked += np.where(lean > rocked, step, -step)
    # The heel waits to rise until the toes have come down.
    booted = soft_max(rocked, 0, 0.04) + np.minimum(stance.roll, 0) * ease(-rocked, 0.06, 0.25)
    # On stairs and slopes the shin leans further, and even a heel that only partly follows it would dig in.
    steep = ramp(stance.footfalls.steepness(leg.linkage.length), 0, 0.3)[stance.contact]
    roll = mix(stance.roll, booted, mix(leg.foot.boot, 1, steep))
    roll = np.minimum(roll, stance.overhang.most_roll[stance.contact])  # A heel in the air has nothing to dig into.
    last_planted = np.maximum.accumulate(np.where(stance.planted, np.arange(len(roll)), 0))
    return replace(stance, roll=roll[last_planted])


def raised_clear(leg: Leg, falls: Footfalls, ground: Ground, moves: dict[str, Floats], times: Floats) -> Floats:
    """For each contact, how much higher the boot must stand so that no corner digs in, when the leg's bones move so
    at these times. A shin that leans sideways takes the boot onto its edge, and no roll can make up for that."""
    latest, following, swing = falls.locate(times)
    is_down = np.minimum(swing, 1 - swing) < _ALL_BUT_DOWN
    contact, points = np.where(swing < 0.5, latest, following)[is_down], leg.cage.posed(moves)[is_down]
    if isinstance(ground, Level):
        depths = -rotations.move(rotations.undo_rigid(falls.place)[contact, None], points)[..., 2]
    else:
        depths = ground.under(points, _DEEPEST_CORNER * leg.linkage.length)[0] - points[..., 2]
    deepest = np.zeros(len(falls))
    np.fmax.at(deepest, contact, np.fmax.reduce(depths, axis=1) / leg.linkage.length)
    lifts: Floats = np.where(deepest > _SEEN_DEPTH, deepest - _BOOT_GIVE, 0) * leg.linkage.length
    return lifts


def heel_dip(leg: Leg, foot: Floats, to_hip: Floats) -> Floats:
    """How much lower the heel hangs than it would on a foot that is turned so, when the hip is there."""
    lean = _lean(leg, rotations.rotate(rotations.inverse(foot[:, :3, :3]), to_hip))
    dip: Floats = leg.foot.boot * -leg.foot.heel_pivot.real * np.sin(np.maximum(lean, 0))
    return dip


def _lean(leg: Leg, to_hip: Floats) -> Floats:
    """How far the shin is tipped back from rest. `to_hip` is from the ankle, along the axes of foot space."""
    shin = leg.linkage.solve(to_hip, np.zeros_like(to_hip), np.tile(leg.linkage.hinge, (len(to_hip), 1)))[-1]
    lean: Floats = np.arctan2(shin[:, 2, 1], shin[:, 1, 1])
    return lean
