"""Takes a wrist to what it holds. The hand lets go of what is well out of reach."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Z, across, cross, length, unit
from ...geometry.signals import lerp, smoothstep
from ..acting import Target
from ..body.body import Arm
from ..body.leg_ik import two_link_bend
from ..gait_curves.arms import at_ease
from ..gait_curves.curves import ArmCurves
from .pose import Pose

_STRAIGHTEST, _MOST_FOLDED = 0.999, 0.25  # of the arm's length
_LETS_GO = 1.0, 2.0  # likewise
_ELBOW_POINTS = 0.55, -0.45, -0.7  # from the chest: outwards, forwards and up
_RAIL_HELD_AT = 0.1, 0.3, -0.6  # arm lengths from the shoulder, likewise


def reaching(arm: Arm, curves: ArmCurves, held: Target, pose: Pose) -> ArmCurves:
    """`held` is in world space. The arm stops swinging as it takes hold."""
    carrier = (arm.clavicle or arm.upper).parent
    chest, sides = pose.rotation(carrier), (arm.side, 1, 1)
    upper, fore = float(length(arm.fore.joint - arm.upper.joint)), float(length(arm.wrist - arm.fore.joint))
    shoulder = rotations.move(pose.deltas[carrier], arm.upper.joint)
    points = held.points
    if held.rail is not None:
        points = held.nearest_on_rail(shoulder + (upper + fore) * chest @ np.multiply(_RAIL_HELD_AT, sides))
    grip = held.weight * smoothstep(length(points - shoulder) / (upper + fore), *_LETS_GO[::-1])

    still = at_ease(arm, chest)
    shrug, wrist = (rotations.blend(a, b, grip) for a, b in ((curves.shrug, still.shrug), (curves.wrist, still.wrist)))
    if arm.clavicle:
        shoulder = pose.joint(arm.clavicle) + chest @ shrug @ (arm.upper.joint - arm.clavicle.joint)
    swinging = -(upper * curves.upper + fore * curves.upper @ curves.elbow) @ Z
    to_wrist = lerp(swinging, points - shoulder, grip[:, None])

    # The elbow bends about its own hinge. Then the whole arm swings onto the wrist, and turns about that line.
    span = np.clip(length(to_wrist), _MOST_FOLDED * (upper + fore), _STRAIGHTEST * (upper + fore))
    own_fore = -curves.elbow @ Z
    hinge = unit(cross(-Z, own_fore), np.array([1.0, 0, 0]))
    more = two_link_bend(upper, fore, span) - np.arccos(np.clip(-own_fore[..., 2], -1, 1))
    elbow = rotations.about(hinge, more * smoothstep(grip, 0, 0.05)) @ curves.elbow
    line = unit(to_wrist)
    turn = rotations.between(-(upper * curves.upper + fore * curves.upper @ elbow) @ Z, line) @ curves.upper
    pointing: Floats = across(-turn @ Z, line)
    swivel = rotations.signed_angle(pointing, chest @ np.multiply(_ELBOW_POINTS, sides), line)
    return ArmCurves(
        shrug, rotations.about(line, grip * swivel) @ turn, elbow, wrist, curves.allows_for_load or bool(grip.any())
    )
