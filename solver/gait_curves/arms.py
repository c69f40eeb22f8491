"""How the arms swing against the legs, and how the fingers relax."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.signals import lerp, linearstep
from ..body.body import Arm
from ..strides.gait_signals import GaitSignals
from ..style import Style
from .curves import ArmCurves

# The shoulder. Angles are each way, at an ordinary step.
_SWING, _RUN_SWING = np.radians([15.0, 17.5])
_RUN_AHEAD = np.radians(4.5)  # how much further forwards its middle is in a run
_EASY_RUN, _DRIVE_RANGE = 1.3, (0.8, 2.3)  # a Froude number; times that speed
_MOST_SWING = 1.6  # times that, however long the step
_SHOULDER_LAG, _ELBOW_LAG, _WRIST_LAG = -0.05, -0.01, 0.05  # strides after the legs
_BACK_FOR_BEND, _BACK_FOR_VIGOUR = 0.2, np.radians(3.0)  # The swing's middle is behind the side.
_VIGOUR_BLUR = 0.3  # strides
_HANGS_WITH_CHEST = 0.45  # Gravity, more than the chest, says which way is down.

# Out from the side.
_SPREAD, _RUN_SPREAD = np.radians([3.0, 5.0])  # for each unit of Sway or Step Width above 1; in a run
_SIDE_STEP_SPREAD, _SIDE_STEP_LAG, _MOST_SIDE_STEP_SWING = np.radians(18.0), 0.05, 1.5

# Bent arms come across the body a little, unless they have to stand well out to miss it.
_INWARDS, _INWARDS_ELBOWS, _INWARDS_CLEARANCES = np.radians([12.0, 20.0]), (0.3, 1.5), (0.6, 0.25)

_ELBOW, _RUN_ELBOW, _ELBOW_FOR_VIGOUR = np.radians([16.0, 90.0, 11.0])
_ELBOW_SWING, _MORE_IN_FRONT = np.radians(13.0), 0.25
_ELBOW_RANGE = 0.05, 2.3
_BEND_LOST_IN_A_RUN = 0.7  # of the Elbow Bend slider
_WRIST_FLOP, _RUN_WRIST_FLOP = np.radians([18.0, 9.0])

# The clavicle, in radians: forwards with the swing and with a slouch, and down as its arm comes down from rest.
_SHRUG_FOR_SWING, _SHRUG_FOR_SLOUCH, _SHRUG_FOR_LOWERING = 0.035, 0.14, 0.09

_RELAXED_FINGER = np.radians([18.0, 30.0, 18.0])  # each joint, from the knuckle
_RUN_CURL = 2.1  # times that


@dataclass(frozen=True)
class ArmSwing:
    """What both arms answer, on the walk's frames. Each swing is the left arm's: about 1 forwards in a walk."""

    shoulder: Floats
    elbow: Floats
    wrist: Floats
    vigour: Floats  # 0 standing, and up to 1 in full swing
    run_weight: Floats
    drive: Floats  # 1 in an easy run, and more in a sprint
    spread: Floats  # radians out from the side, beyond what clears the body
    hanging: Floats  # the rotation that the arms hang in


def arm_swing(signals: GaitSignals, chest: Floats, style: Style) -> ArmSwing:
    """`chest` and `style` are at the signals' times."""
    cadence, legs, frames = signals.cadence, signals.hind, signals.on_frames
    stepping = _MOST_SWING * np.tanh(legs.lead / _MOST_SWING) * style.arm_swing * signals.striding
    shoulder, elbow, wrist = (cadence.delayed(stepping, lag)[frames] for lag in (_SHOULDER_LAG, _ELBOW_LAG, _WRIST_LAG))
    vigour = np.minimum(cadence.smoothed(np.abs(stepping), _VIGOUR_BLUR)[frames], 1)

    breadth = np.maximum(style.sway - 1, 0) + np.maximum(style.step_width - 1, 0)
    balancing = cadence.delayed(legs.straddle, _SIDE_STEP_LAG) * np.minimum(style.arm_swing, _MOST_SIDE_STEP_SWING)
    spread = _SPREAD * breadth + _RUN_SPREAD * cadence.run_weight + _SIDE_STEP_SPREAD * balancing

    plumb = vector(signals.trajectory.heading[frames], 0, 0)
    hanging = rotations.yaw_pitch_roll(*lerp(plumb, chest[frames], _HANGS_WITH_CHEST).T)
    drive = np.clip(signals.trajectory.speed[frames] / signals.body.speed_at(_EASY_RUN), *_DRIVE_RANGE)
    return ArmSwing(shoulder, elbow, wrist, vigour, cadence.run_weight[frames], drive, spread[frames], hanging)


def arm_curves(arm: Arm, swing: ArmSwing, style: Style) -> ArmCurves:
    """`style` is on the walk's frames."""
    shoulder, elbow, wrist = (
        -arm.side * style.swing_of(arm.side) * each for each in (swing.shoulder, swing.elbow, swing.wrist)
    )
    shrug = rotations.yawed(arm.side * _SHRUG_FOR_SWING * shoulder) @ slouched(arm, style) @ lowered(arm)

    mean_bend = lerp(_ELBOW + _ELBOW_FOR_VIGOUR * swing.vigour, _RUN_ELBOW, swing.run_weight)
    mean_bend += style.elbow_bend * (1 - _BEND_LOST_IN_A_RUN * swing.run_weight)
    bend = np.clip(mean_bend + _ELBOW_SWING * elbow * (1 + _MORE_IN_FRONT * np.tanh(elbow)), *_ELBOW_RANGE)

    pitch = lerp(_SWING, _RUN_SWING * swing.drive, swing.run_weight) * shoulder + _RUN_AHEAD * swing.run_weight
    pitch -= _BACK_FOR_BEND * mean_bend + _BACK_FOR_VIGOUR * swing.vigour
    outwards = -arm.side * (arm.clearance + swing.spread)
    inwards = lerp(_INWARDS[0], _INWARDS[1], linearstep(bend, *_INWARDS_ELBOWS))
    inwards *= arm.side * linearstep(arm.clearance, *_INWARDS_CLEARANCES)
    upper = swing.hanging @ rotations.yaw_pitch_roll(0.0, pitch, outwards) @ rotations.yawed(inwards)

    flop = lerp(_WRIST_FLOP, _RUN_WRIST_FLOP, swing.run_weight) * (wrist - elbow)
    return ArmCurves(shrug, upper, rotations.pitched(bend), rotations.pitched(flop))


def at_ease(arm: Arm, chest: Floats) -> ArmCurves:
    """An arm that hangs still from a chest with these rotations, whatever the style."""
    upper = chest @ rotations.yaw_pitch_roll(0.0, -_BACK_FOR_BEND * _ELBOW, -arm.side * arm.clearance)
    return ArmCurves(lowered(arm), upper, rotations.pitched(_ELBOW), np.eye(3))


def hanging_frame(chest: Floats) -> Floats:
    """What a learned arm is carried by, for a chest with these angles. It tips less than the chest does."""
    yaw, pitch, roll = chest.T
    return rotations.yaw_pitch_roll(yaw, _HANGS_WITH_CHEST * pitch, roll)


def slouched(arm: Arm, style: Style) -> Floats:
    """The clavicle's turn forwards."""
    return rotations.yawed(arm.side * _SHRUG_FOR_SLOUCH * style.slouch)


def lowered(arm: Arm) -> Floats:
    """The clavicle's turn down, as its arm comes down from rest."""
    return rotations.yaw_pitch_roll(0.0, 0.0, arm.side * _SHRUG_FOR_LOWERING * arm.raised_at_rest)


def relaxed_fingers(signals: GaitSignals) -> dict[str, Floats]:
    """Each joint curls to a resting angle, less what the rest pose already gives it. A runner's curl further."""
    curl = lerp(1, _RUN_CURL, signals.cadence.run_weight[signals.on_frames].mean())
    bends: dict[str, Floats] = {}
    for arm in (arm for arm in signals.body.arms if arm.fingers):
        joints = [(link.bone, i) for finger in arm.fingers for i, link in enumerate(finger[: len(_RELAXED_FINGER)])]
        hinges, at_rest = arm.knuckles
        wanted = curl * _RELAXED_FINGER[[i for _, i in joints]]
        turns = rotations.about(hinges, np.maximum(wanted - at_rest, 0))
        bends |= {bone: turn[None] for (bone, _), turn in zip(joints, turns, strict=True)}
    return bends
