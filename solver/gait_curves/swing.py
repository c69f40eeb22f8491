"""How a foot in the air is pitched, how far its knee bends, and how high it is lifted. Lengths are leg lengths."""

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import hermite, lerp, linearstep, smoothstep
from ..body.body import Body
from ..strides.swing_samples import SwingSamples, hump
from ..style import Style
from . import animal_legs
from .curves import SwingCurves

# The foot's pitch, and the share of the swing at which it is greatest.
_TOES_UP, _TOES_HANG, _TOES_AT = np.radians(12.5), np.radians(24.0), 0.5
_RUN_TRAIL, _RUN_TRAIL_AT = np.radians(35.0), 0.35
_STAIR_UP = 0.03, 0.2

# The knee's greatest bend, and the share of the swing at which it comes.
_PEAK_KNEE, _RUN_PEAK_KNEE = np.radians([60.0, 86.0])
_PEAK_AT, _RUN_PEAK_AT, _BACKWARDS_PEAK_AT = 0.34, 0.39, 0.58
_SHORT_AND_FULL_STRIDE, _SHORT_STRIDE_PEAK = (0.2, 1.6), 0.58
_RUN_STRIDE, _RUN_STRIDE_RANGE, _RUN_STRIDE_POWER = 2.9, (0.3, 1.8), 0.51
_TRAILS_EARLY, _EARLY, _TRAILS_LATE, _LATE = 0.15, 0.3, 0.165, 0.72  # how far a runner's foot is behind, and when
_SPRINT_STRIDES, _SPRINT_KNEE, _SPRINT_DRIVE = (3.6, 4.8), np.radians(22.0), 0.3
_LOST_TO_SORENESS = 0.3
_MOST_LANDING_FLEX = 1.4  # radians a swing; a knee that is to land nearly straight cannot already be bending fast

# The sole's clearance.
_TOE_CLEARANCE, _LEAST_TOE_LIFT = 0.014, 0.4
_CLEAR_FROM, _CLEAR_UNTIL, _SHUFFLE_CLEAR_UNTIL = 0.25, 0.6, 0.8  # shares of the swing
_STRIDE_AND_SHUFFLE = 0.9, 0.3  # In a shuffle, a foot that came down as gently as in a stride would seem to slide.
_LIFT, _LIFT_AT = 0.075, 0.45  # for each unit of Foot Lift above 1
_LIFTED_STRIDES = -0.3, 0.9  # Even a step on the spot has a quarter of the lift.


def swing_curves(body: Body, swings: SwingSamples, planted_knee: Floats, style: Style) -> SwingCurves:
    """`style` is at the swings' times."""
    knee, clearance = _knee(body, swings, planted_knee, style), least_clearance(swings, style) + _lift(swings, style)
    if not body.plantigrade:
        clearance += animal_legs.lift(body, swings) * np.minimum(style.foot_lift, 1) * _lifted(swings)
    ahead = _ahead(body, swings) if body.plantigrade else animal_legs.ahead(body, swings)
    return SwingCurves(_pitch(body, swings), knee, clearance, swings.run_weight, ahead=ahead)


def _ahead(body: Body, swings: SwingSamples) -> Floats:
    """A runner's foot trails behind the knee, and a sprinter's knee drives through."""
    u, vigour = swings.u, np.minimum(swings.stride / _RUN_STRIDE, 1.3)
    trail = _TRAILS_EARLY * hump(u, _EARLY) + _TRAILS_LATE * hump(u, _LATE)
    forwards = body.has_plain_legs * swings.run_weight * (1 - swings.backwards) * (1 - swings.sideways)
    ahead: Floats = forwards * (_SPRINT_DRIVE * _sprinting(swings) * hump(u, _LATE) - vigour * trail)
    return ahead


def _sprinting(swings: SwingSamples) -> Floats:
    return linearstep(swings.stride, *_SPRINT_STRIDES)


def _pitch(body: Body, swings: SwingSamples) -> Floats:
    u, vigour = swings.u, linearstep(swings.stride)
    if body.plantigrade:
        # A walker lifts the toes as they pass the ground, but lets them hang until they are above a stair.
        upstairs = linearstep(swings.climb, *_STAIR_UP)
        walking = (_TOES_UP * vigour * (1 - upstairs - swings.descent) - _TOES_HANG * upstairs) * hump(u, _TOES_AT)
        return lerp(walking, -_RUN_TRAIL * hump(u, _RUN_TRAIL_AT), swings.run_weight)
    return animal_legs.curl(body, swings)


def _knee(body: Body, swings: SwingSamples, planted: Floats, style: Style) -> Floats:
    start, start_slope, end, end_slope = swings.ends(planted)
    ends = start, start_slope, end, np.minimum(end_slope, _MOST_LANDING_FLEX + end)
    knee = hermite(swings.u, *ends)
    if not body.plantigrade or swings.stance.leg.peg_links > 1:
        return knee
    walking = _PEAK_KNEE * lerp(_SHORT_STRIDE_PEAK, 1, linearstep(swings.stride, *_SHORT_AND_FULL_STRIDE))
    walking *= 1 - _LOST_TO_SORENESS * style.soreness(swings.stance.leg.side)
    running = _RUN_PEAK_KNEE * np.clip(swings.stride / _RUN_STRIDE, *_RUN_STRIDE_RANGE) ** _RUN_STRIDE_POWER
    peak = lerp(walking, running + _SPRINT_KNEE * _sprinting(swings), swings.run_weight)
    peak_at = lerp(lerp(_PEAK_AT, _RUN_PEAK_AT, swings.run_weight), _BACKWARDS_PEAK_AT, swings.backwards)
    knee += np.maximum(peak - hermite(peak_at, *ends), 0) * hump(swings.u, peak_at)
    return knee


def least_clearance(swings: SwingSamples, style: Style) -> Floats:
    """That of a foot which only skims the ground."""
    u = swings.u
    clear_until = lerp(_CLEAR_UNTIL, _SHUFFLE_CLEAR_UNTIL, linearstep(swings.stride, *_STRIDE_AND_SHUFFLE))
    clear = smoothstep(u, 0, _CLEAR_FROM) * smoothstep(u, 1, clear_until)
    clearance: Floats = _TOE_CLEARANCE * np.clip(style.foot_lift, _LEAST_TOE_LIFT, 1) * clear
    return clearance


def _lift(swings: SwingSamples, style: Style) -> Floats | float:
    lift = _LIFT * np.maximum(style.foot_lift - 1, 0)
    return lift * _lifted(swings) * hump(swings.u, _LIFT_AT) if np.any(lift) else 0.0


def _lifted(swings: SwingSamples) -> Floats:
    return linearstep(swings.stride, *_LIFTED_STRIDES)
