"""Arms that hang, from whatever rest pose, and swing against the legs."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, X, Z, vector
from ...geometry.signals import mix, ramp
from ..body.body import Arm, Body, Link
from ..gait_curves.gait_signals import Rhythm
from ..planning.cadence import Pace
from ..style import Style
from .pose import Pose
from .trunk import Trunk

_SWING = np.radians(15.0)  # each way, at an ordinary step
_SWING_LAG = -0.05  # strides after the legs
_ELBOW, _RUN_ELBOW = np.radians(16.0), np.radians(84.0)
_DOWN = rotations.basis(X, -Z)
_CARRYING_BENDS = np.radians(np.arange(0.0, 61, 5))
_RELAXED_FINGER = np.radians([18.0, 30.0, 18.0])  # each joint, from the knuckle


@dataclass(frozen=True)
class _Swing:
    """What both arms answer, on the pose's samples. Each swing is the left arm's: about 1 forwards in a walk."""

    shoulder: Floats
    elbow: Floats
    wrist: Floats
    vigour: Floats
    bounce: Floats
    spread: Floats  # radians out from the side, beyond what clears the body
    hanging: Floats  # the rotation that the arms hang in
    ground: Floats


def swing_arms(body: Body, style: Style, pace: Pace, legs: Rhythm, trunk: Trunk, heading: Floats, pose: Pose) -> None:
    at, stepping = pose.samples, 1.6 * np.tanh(legs.lead / 1.6) * style.arm_swing
    shoulder, elbow, wrist = (pace.delayed(stepping, _SWING_LAG + lag)[at] for lag in (0, 0.04, 0.1))
    spread = np.radians(3) * (max(style.sway - 1, 0) + max(style.step_width - 1, 0)) + np.radians(5) * pace.bounce
    spread += np.radians(18) * pace.delayed(legs.straddle, 0.05) * min(style.arm_swing, 1.5)  # in side steps
    # Gravity, more than the chest, says which way is down.
    hanging = rotations.yaw_pitch_roll(*mix(vector(heading[at], 0, 0), trunk.chest[at], 0.45).T)
    vigour = np.minimum(pace.eased(np.abs(stepping), 0.3)[at], 1)
    swing = _Swing(shoulder, elbow, wrist, vigour, pace.bounce[at], spread[at], hanging, legs.ground[at])
    for arm in body.arms:
        _swing_arm(arm, style, swing, pose)
        pose.held |= _relaxed_fingers(arm, curl=1 + 1.1 * float(swing.bounce.mean()))


def _swing_arm(arm: Arm, style: Style, swing: _Swing, pose: Pose) -> None:
    forwards, elbow_forwards, wrist_forwards = (-arm.side * each for each in (swing.shoulder, swing.elbow, swing.wrist))
    upper_rest, fore_rest = arm.rest_axes
    if arm.clavicle:  # A shoulder drops as its arm comes down from a T, and follows the swing a little.
        ahead, lowered = 0.035 * forwards + 0.14 * style.slouch, 0.09 * np.arccos(np.clip(-upper_rest[2, 1], -1, 1))
        shrug = rotations.yaw_pitch_roll(arm.side * ahead, 0.0, arm.side * lowered)
        pose.turn(arm.clavicle, pose.rotation(arm.clavicle.parent) @ shrug)

    bend = mix(_ELBOW + np.radians(11) * swing.vigour, _RUN_ELBOW, swing.bounce)
    bend += style.elbow_bend * (1 - 0.7 * swing.bounce)
    pitch = mix(_SWING, 1.45 * _SWING, swing.bounce) * forwards - 0.2 * bend - np.radians(3) * swing.vigour
    elbow = np.clip(bend + np.radians(13) * elbow_forwards * (1 + 0.25 * np.tanh(elbow_forwards)), 0.05, 2.3)
    # Bent arms come across the body a little.
    inwards = arm.side * mix(np.radians(12), np.radians(20), ramp(elbow, 0.3, 1.5)) * ramp(arm.clearance, 0.6, 0.25)
    out = -arm.side * (arm.clearance + swing.spread)
    upper = swing.hanging @ rotations.yaw_pitch_roll(0.0, pitch, out) @ rotations.yawed(inwards)
    pose.turn(arm.upper, rotations.after(upper, _DOWN @ upper_rest.T))

    fore: Floats = upper @ rotations.pitched(elbow)
    to_hanging = _DOWN @ fore_rest.T
    if len(arm.load):
        fore = _lifted(fore, (arm.load - arm.fore.joint) @ to_hanging.T, pose.joint(arm.fore)[:, 2] - swing.ground)
    pose.turn(arm.fore, rotations.after(fore, to_hanging))
    if arm.hand:
        flop = rotations.pitched(np.radians(9) * (wrist_forwards - elbow_forwards) * (2 - swing.bounce))
        pose.turn(Link(arm.hand, arm.fore.bone, arm.wrist), rotations.after(fore @ flop, to_hanging))


def _lifted(fore: Floats, load: Floats, elbow_height: Floats) -> Floats:
    """The forearm, bent just enough further to keep what it holds well off the ground, or as far off as it can."""
    bends = rotations.pitched(_CARRYING_BENDS)
    lowest = (fore[:, 2] @ bends @ load.T + 0.6 * elbow_height[:, None]).min(axis=(1, 2))
    lifted: Floats = fore @ bends[np.minimum(lowest, 0).argmax()]
    return lifted


def _relaxed_fingers(arm: Arm, curl: float) -> dict[str, Floats]:
    """Each joint curls to a resting angle, less what the rest pose already gives it."""
    if not arm.fingers:
        return {}
    bones, places = zip(*((link.bone, i) for finger in arm.fingers for i, link in enumerate(finger[:3])), strict=True)
    hinges, already = arm.knuckles
    return dict(
        zip(bones, rotations.about(hinges, np.maximum(curl * _RELAXED_FINGER[[*places]] - already, 0)), strict=True)
    )
