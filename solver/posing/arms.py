"""Puts a gait's curves on arms of any rest pose."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..acting import Target
from ..body.body import Arm, Link
from ..gait_curves.arms import at_ease
from ..gait_curves.curves import ArmCurves
from .pose import Pose
from .reaching import reaching

_CARRYING_BENDS = np.radians(np.arange(0.0, 61, 5))
_LOWEST_LOAD = 0.6  # of the way from the elbow down to the ground


def held_still(arm: Arm, curves: ArmCurves, hold: Floats, pose: Pose) -> ArmCurves:
    """So far towards hanging still from the chest."""
    if not hold.any():
        return curves
    still = at_ease(arm, pose.rotation((arm.clavicle or arm.upper).parent))
    parts = ("shrug", "upper", "elbow", "wrist")
    shrug, upper, elbow, wrist = (rotations.blend(getattr(curves, part), getattr(still, part), hold) for part in parts)
    return ArmCurves(shrug, upper, elbow, wrist, curves.allows_for_load)


def pose_arm(arm: Arm, curves: ArmCurves, ground: Floats, pose: Pose, held: Target | None = None) -> None:
    """`ground` is the height under the feet, on each frame. `held` is in world space."""
    upper_to_hanging, fore_to_hanging = arm.to_hanging
    if held:
        curves = reaching(arm, curves, held, pose)
    if arm.clavicle:
        pose.turn(arm.clavicle, pose.rotation(arm.clavicle.parent) @ curves.shrug)
    pose.turn(arm.upper, rotations.after(curves.upper, upper_to_hanging))
    fore: Floats = curves.upper @ curves.elbow
    if len(arm.load) and not curves.allows_for_load:
        fore = _lifted(fore, (arm.load - arm.fore.joint) @ fore_to_hanging.T, pose.joint(arm.fore)[:, 2] - ground)
    pose.turn(arm.fore, rotations.after(fore, fore_to_hanging))
    if arm.hand:
        pose.turn(Link(arm.hand, arm.fore.bone, arm.wrist), rotations.after(fore @ curves.wrist, fore_to_hanging))


def _lifted(fore: Floats, load: Floats, elbow_height: Floats) -> Floats:
    """The forearm, bent just enough further to keep what it holds well off the ground, or as far off as it can."""
    bends = rotations.pitched(_CARRYING_BENDS)
    room = (fore[:, 2] @ bends @ load.T + _LOWEST_LOAD * elbow_height[:, None]).min(axis=(1, 2))
    lifted: Floats = fore @ bends[np.minimum(room, 0).argmax()]
    return lifted
