"""How fast a body goes and how long a stride it takes when it is left to itself, and the speeds that it can do."""

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from .. import gaits
from ..body.body import Body
from ..likeness import Mix
from ..style import Style
from .gait_settings import GaitSettings

# Stride / hip height = 2.46 Fr^0.3: Alexander's law for all walkers, with the factor of an adult's 0.7 m step.
_STRIDE_FACTOR, STRIDE_POWER = 2.46, 0.3
LONGEST_STRIDE_BEATS = 6.5  # Slower than this, steps get shorter instead of slower.
EASY_SAG, DEEPEST_SAG = 0.13, 0.26  # shares of the hips' height that a long step may cost
_FASTEST_FOR_A_STEP = 0.7  # of a gait's highest Froude number: no step length asks for more
SPEED_TOLERANCE = 0.001  # so that a limit which was rounded for a message is allowed


def natural_speed(body: Body, settings: GaitSettings) -> float:
    """How fast this body goes when nobody says, or how fast it goes with the asked step length."""
    return float(natural_speeds(body, settings, settings.style.usual))


def natural_speeds(body: Body, settings: GaitSettings, style: Style) -> Floats:
    """As `natural_speed`, at each of the times that the style is given for."""
    gait, pace = settings.repertoire(body).named(settings.gait), style.pace
    clip = next((each for each in settings.likeness.stepping if settings.gait in (gaits.AUTO, each.gait.name)), None)
    mix = Mix({clip: np.minimum(style.like_amount, 1)} if clip else {})
    if settings.step_length:
        own = np.full(np.shape(pace), _speed_for_stride(body, gait, 2 * settings.step_length))
        return mix(own, lambda stride: 2 * settings.step_length / stride.duration_s)
    speed = np.asarray(body.speed_at(gait.natural) * pace)
    # Legs too short for the usual stride keep the cadence, and give up speed.
    speed = speed * np.minimum(longest_stride(body, gait.stance, EASY_SAG) / usual_stride(body, speed), 1.0)
    possible = np.clip(speed, body.speed_at(gait.slowest), body.speed_at(gait.fastest))
    return mix(possible, lambda stride: stride.speed * pace)


def usual_duration(body: Body, stride: float) -> float:
    """Seconds in which a body that is left to itself takes a stride so long. A shuffle counts as a short stride."""
    stride = max(stride, body.hip_height)
    return stride / body.speed_at((stride / (_STRIDE_FACTOR * body.hip_height)) ** (1 / STRIDE_POWER))


def require_speed(body: Body, settings: GaitSettings, speed: float, steady: bool = True) -> None:
    """Refuses a speed that the gait cannot do. One that is not `steady` may be too slow: the body walks meanwhile."""
    is_auto = settings.gait == gaits.AUTO
    top = settings.repertoire(body).ladder(settings.gait)[-1][1]
    slowest, fastest = body.speed_at(0 if is_auto else top.slowest), body.speed_at(top.fastest)
    is_too_slow = steady and not settings.stride_s and speed < slowest * (1 - SPEED_TOLERANCE)
    if is_too_slow or speed > fastest * (1 + SPEED_TOLERANCE):
        name = "This body" if is_auto else f"This body's {top.name}"
        remedy = "Change the speed" if is_auto else "Change the speed or the gait"
        raise Refusal(f"{name} goes from {slowest:.3g} to {fastest:.3g} units a second, not {speed:.3g}. {remedy}")


def usual_stride(body: Body, speed: Floats) -> Floats:
    return _STRIDE_FACTOR * body.hip_height * body.froude_at(speed) ** STRIDE_POWER


def longest_stride(body: Body, stance: Floats | float, sag: float) -> Floats:
    return np.asarray(body.sweep(sag) / stance)


def _speed_for_stride(body: Body, gait: gaits.Gait, stride: float) -> float:
    froude = (stride / (_STRIDE_FACTOR * body.hip_height)) ** (1 / STRIDE_POWER)
    speed = body.speed_at(float(np.clip(froude, gait.slowest, _FASTEST_FOR_A_STEP * gait.fastest)))
    return max(speed, stride / (LONGEST_STRIDE_BEATS * body.beat_s))
