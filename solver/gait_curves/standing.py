"""What keeps a standing body alive: the weight drifts from foot to foot, the chest breathes, the head and tail stir."""

import numpy as np

from ...geometry.arrays import Floats, vector
from ...geometry.signals import smoothstep
from ..body.body import Body
from ..strides.gait_signals import GaitSignals
from ..style import Style
from .curves import TrunkCurves

BREATH_BEATS = 11.0  # 3.3 s for a person; the weight goes there and back in two breaths
_SWAY, _ROCK = 0.016, 0.005  # hip heights to each side, and to and fro
_TURN, _HIP_DROP, _BREATH, _GLANCE, _SWISH = np.radians([1.2, 1.0, 1.0, 2.5, 7.0])
_GLANCE_PHASE, _BREATH_PHASE = 2.0, 1.0  # radians, so that nothing turns round at the same moment
_HEAD_WITH_BREATH = 0.3
_SETTLING_BEATS = 0.5, 4.0  # after the last step, and before the next


def stirring(signals: GaitSignals, style: Style) -> TrunkCurves:
    """`style` is at the signals' times."""
    body, amount, phase = signals.body, _amount(signals, style), _phase(signals, style)
    weight, breath = amount * np.sin(phase), amount * _BREATH * np.sin(2 * phase + _BREATH_PHASE)
    shift = body.hip_height * vector(_SWAY * style.sway * weight, _ROCK * amount * np.sin(2 * phase), 0)
    turn = _TURN * weight * body.hip_height / (body.hip_height + body.span)
    glance = amount * _GLANCE * np.sin(phase + _GLANCE_PHASE)
    pelvis, chest = vector(turn, 0, -_HIP_DROP * weight * _is_upright(body)), vector(turn, breath, 0)
    return TrunkCurves(shift, pelvis, chest, vector(turn + glance, _HEAD_WITH_BREATH * breath, 0))


def tail_swish(signals: GaitSignals, style: Style) -> Floats:
    swish: Floats = _amount(signals, style) * _SWISH * np.sin(2 * _phase(signals, style)) * (not signals.body.sprawls)
    return swish


def _is_upright(body: Body) -> bool:
    return len(body.legs) == 2


def _phase(signals: GaitSignals, style: Style) -> Floats:
    """By the scene's time, so that it goes on from one walk to the next."""
    timeline = signals.timeline
    scene_s = timeline.frame_at(signals.times) / timeline.frames_per_second
    phase: Floats = np.pi * scene_s / (style.breath_s or BREATH_BEATS * signals.body.beat_s) + 2 * np.pi * style.phase
    return phase


def _amount(signals: GaitSignals, style: Style) -> Floats:
    """0 while any foot steps, and as the body is on a mark."""
    times, marks_s = signals.times, np.r_[-np.inf, signals.marks_s, np.inf]
    passed = np.searchsorted(marks_s, times)
    since_s, until_s = times - marks_s[passed - 1], marks_s[passed] - times
    for falls in signals.footfalls:
        latest = falls.locate(times)[0]
        since_s, until_s = (
            np.minimum(since_s, times - falls.down[latest]),
            np.minimum(until_s, falls.up[latest] - times),
        )
    settled, unready = (smoothstep(each / signals.body.beat_s, *_SETTLING_BEATS) for each in (since_s, until_s))
    amount: Floats = style.idle_motion * settled * unready
    return amount
