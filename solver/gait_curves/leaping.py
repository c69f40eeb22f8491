"""What the trunk and the arms do in a leap, on top of any gait."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.signals import lerp, linearstep, smoothstep
from ..body.body import Arm, Body
from ..planning.leaps import Leap, Spring
from ..strides.gait_signals import GaitSignals
from ..strides.swing_samples import plateau
from .curves import ArmCurves, TrunkCurves

# For each leg length of a crouch on both feet. The hips go back as the chest goes forwards, which keeps the balance.
_LEAN, _HIPS_BACK = np.radians(105.0), 0.38
_LEAN_ON_ONE, _BIRD_LEAN = 0.45, 0.3  # factors
_LEAN_IN_FLIGHT, _STRETCHED_AT = 0.12, 0.15  # of the push's; a share of the flight
_PELVIS_LEAN, _CHEST_LEAN, _HEAD_LEAN = 0.75, 1.1, 0.35

# Arms, forwards from hanging: wound up, thrown, and held out for the landing.
_WOUND_UP, _THROWN, _BALANCING = np.radians([-58.0, 105.0, 42.0])
_THROWN_AT, _FULL_CROUCH, _LEAST_VIGOUR = 0.2, 0.33, 0.3  # a share of the flight; leg lengths; of the throw
_AGAINST_THE_LEGS, _SPREAD, _ELBOW = np.radians([26.0, 20.0, 30.0])  # in flight
_OPENED_ELBOW = np.radians(-35.0)  # in a running leap


def leaping_trunk(signals: GaitSignals, curves: TrunkCurves) -> TrunkCurves:
    """A body on more legs has its pitch from the heights of its two ends."""
    body, times = signals.body, signals.times
    if not signals.leaps or len(body.legs) > 2:
        return curves
    lean, back = np.zeros((2, len(times)))
    for leap in signals.leaps:
        push, landing = (_lean(body, spring) for spring in (leap.push, leap.landing))
        lean += _keyed(leap, times, push, (_STRETCHED_AT, _LEAN_IN_FLIGHT * push), landing)
        for spring in (leap.push, leap.landing):
            keys = sorted(
                [(spring.time_s, 0.0), (spring.deepest_s, spring.depth * spring.on_both), (spring.upright_s, 0.0)]
            )
            back += _HIPS_BACK * _eased(times, keys)
    forwards = vector(0, -lean * (1 if body.plantigrade else _BIRD_LEAN), 0)
    shift = vector(0, -back * body.plantigrade, 0)
    return curves.on_top_of(TrunkCurves(shift, _PELVIS_LEAN * forwards, _CHEST_LEAN * forwards, _HEAD_LEAN * forwards))


def leaping_arm(signals: GaitSignals, arm: Arm, curves: ArmCurves) -> ArmCurves:
    """From both feet the arms are thrown together. From one, each goes further against its leg."""
    if not signals.leaps:
        return curves
    body, times = signals.body, signals.times[signals.on_frames]
    pitch, spread, elbow = np.zeros((3, len(times)))
    # A sword or a shield that was swung would go into the ground, and then into the head.
    wound_up, highest = (_BALANCING, _BALANCING) if len(arm.load) else (_WOUND_UP, _THROWN)
    for leap in signals.leaps:
        push, landing = (_vigour(body, spring) for spring in (leap.push, leap.landing))
        thrown = _THROWN_AT, max(highest * push, _BALANCING * landing)
        pitch += _keyed(leap, times, wound_up * push, thrown, _BALANCING * landing)
        aloft = plateau(linearstep(times, leap.push.deepest_s, leap.landing.deepest_s + leap.landing.easing_s / 2), 0.4)
        in_stride = 1 - max(leap.push.on_both, leap.landing.on_both)
        pitch -= _AGAINST_THE_LEGS * in_stride * aloft * arm.side * body.legs[int(leap.lands_s.argmin())].side
        spread += _SPREAD * aloft
        elbow += lerp(_OPENED_ELBOW * body.plantigrade, _ELBOW, leap.push.on_both) * aloft
    heading = signals.trajectory.heading[signals.on_frames]
    swing = rotations.yaw_pitch_roll(heading, pitch, -arm.side * spread) @ rotations.yawed(-heading)
    bend = np.arctan2(curves.elbow[..., 2, 1], curves.elbow[..., 1, 1])
    return replace(
        curves, upper=swing @ curves.upper, elbow=curves.elbow @ rotations.pitched(np.maximum(elbow, -bend / 2))
    )


def _lean(body: Body, spring: Spring) -> float:
    return float(_LEAN * spring.depth / body.leg_length * lerp(_LEAN_ON_ONE, 1, spring.on_both))


def _vigour(body: Body, spring: Spring) -> float:
    return spring.on_both * float(np.clip(spring.depth / (_FULL_CROUCH * body.leg_length), _LEAST_VIGOUR, 1))


def _keyed(leap: Leap, times: Floats, wound_up: float, in_flight: tuple[float, float], landed: float) -> Floats:
    """A curve with its extremes at the two crouches, and at a share of the flight."""
    push, landing, (share, value) = leap.push, leap.landing, in_flight
    flying = push.time_s + share * leap.flight_s, value
    return _eased(
        times,
        [(push.upright_s, 0), (push.deepest_s, wound_up), flying, (landing.deepest_s, landed), (landing.upright_s, 0)],
    )


def _eased(times: Floats, keys: list[tuple[float, float]]) -> Floats:
    at, values = np.transpose(keys)
    curve: Floats = smoothstep(times[:, None], at[:-1], at[1:]) @ np.diff(values)
    return curve
