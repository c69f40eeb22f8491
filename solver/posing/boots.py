"""A heel that is skinned to the shin, as a wide boot's or a robot's is, tips with the shin and not with the foot."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import lerp, linearstep, smoothstep, soft_max
from ..body.body import Leg
from ..footfalls import Footfalls
from ..strides.stance import Stance

_ALL_BUT_DOWN = 0.15  # the share of a swing, at each end, in which a foot is as good as on its footprint
# In leg lengths: a corner that digs in so far as to be seen is raised to where it only presses on the ground.
_SEEN_DEPTH, _BOOT_GIVE = 0.009, 0.004
_DEEPEST_CORNER = 0.06  # Ground that is higher than this over a corner is a riser, and no lean's doing.
_MOST_ROCK, _BISECTIONS = 1.4, 10  # radians
_ROCK_EASING, _HEEL_WAITS = 0.012, (0.06, 0.25)  # radians of the shin's lean
_PARTLY_A_BOOT = 0.2  # as in `Foot.boot`
_STEEP_ENOUGH = 0.3  # as in `Footfalls.steepness`


def rock_with_shin(stance: Stance, roll: Floats, hip: Floats) -> Floats:
    """The roll that keeps the toes up for as long as the shin leans back, or the heel would dig in."""
    leg, hip = stance.leg, rotations.move(rotations.undo_rigid(stance.place), hip)
    rocked = np.zeros(len(hip))
    for step in _MOST_ROCK / 2 ** np.arange(1, _BISECTIONS + 1):  # The roll lifts the ankle, which bends the knee.
        lean = _lean(leg, hip - leg.foot.rolled_ankle(np.maximum(rocked, 0)))
        rocked += np.where(lean > rocked, step, -step)
    # The heel waits to rise until the toes have come down.
    booted = soft_max(rocked, 0, _ROCK_EASING) + np.minimum(roll, 0) * smoothstep(-rocked, *_HEEL_WAITS)
    # On stairs and slopes the shin leans further, and even a heel that only partly follows it would dig in.
    steep = linearstep(stance.steepness, 0, _STEEP_ENOUGH)[stance.contact]
    # Toes that were further up than the shin leans back would lift the whole foot, for the heel would not come down.
    roll = roll - np.maximum(roll - soft_max(rocked, 0, _ROCK_EASING), 0) * linearstep(leg.foot.boot, 0, _PARTLY_A_BOOT)
    roll = lerp(roll, booted, lerp(1 if leg.foot.rocks else leg.foot.boot, 1, steep))
    roll = np.minimum(roll, stance.overhang.most_roll[stance.contact])  # A heel in the air has nothing to dig into.
    last_planted = np.maximum.accumulate(np.where(stance.planted, np.arange(len(roll)), 0))
    held_in_the_air: Floats = roll[last_planted]
    return held_in_the_air


def raised_clear(leg: Leg, falls: Footfalls, ground: Ground, deltas: dict[str, Floats], times: Floats) -> Floats:
    """For each contact, how much higher the boot must stand so that no corner digs in, when the leg's bones move so
    at these times. A shin that leans sideways takes the boot onto its edge, and no roll can make up for that."""
    latest, following, swing = falls.locate(times)
    is_down = np.minimum(swing, 1 - swing) < _ALL_BUT_DOWN
    contact, points = np.where(swing < 0.5, latest, following)[is_down], leg.cage.posed(deltas)[is_down]
    if isinstance(ground, LevelGround):
        depths = -rotations.move(rotations.undo_rigid(falls.place)[contact, None], points)[..., 2]
    else:
        depths = ground.under(points, _DEEPEST_CORNER * leg.chain.length)[0] - points[..., 2]
    deepest = np.zeros(len(falls))
    np.fmax.at(deepest, contact, np.fmax.reduce(depths, axis=1) / leg.chain.length)
    lifts: Floats = np.where(deepest > _SEEN_DEPTH, deepest - _BOOT_GIVE, 0) * leg.chain.length
    return lifts


def heel_dip(leg: Leg, foot: Floats, to_hip: Floats) -> Floats:
    """How much lower the heel hangs than it would on a foot that is turned so, when the hip is there."""
    lean = _lean(leg, rotations.rotate(rotations.inverse(foot[:, :3, :3]), to_hip))
    dip: Floats = leg.foot.boot * -leg.foot.heel_pivot.real * np.sin(np.maximum(lean, 0))
    return dip


def _lean(leg: Leg, to_hip: Floats) -> Floats:
    """How far the shin is tipped back from rest. `to_hip` is from the ankle, along the axes of foot space."""
    shin = leg.chain.solve(to_hip, np.zeros_like(to_hip), np.tile(leg.chain.hinge, (len(to_hip), 1)))[-1]
    lean: Floats = np.arctan2(shin[:, 2, 1], shin[:, 1, 1])
    return lean
