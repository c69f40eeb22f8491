"""A foot in a leap. It goes with the hips, and not along the ground: from where it left them, to where it lands."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import integral, lerp, linearstep, smoothstep
from ..body.body import Body
from ..gait_curves.curves import SwingCurves
from ..planning.leaps import Leap
from ..strides.swing_samples import SwingSamples, hump, plateau
from .thrown import launch

# In beats:
_FLIGHT_COUNTS_AS = 0.7  # However long a flight is, the legs pass no further in it than in one of this length.
_LEAVING_BEHIND = 0.8  # in which a foot catches up with the body, or comes back to meet the ground
_LOW_AND_HIGH = 1.2, 2.1  # flights

_SLOWING = 0.25  # of the flight
_TUCK_ON_BOTH, _TUCK_IN_STRIDE = (0.8, 0.58), 0.68  # of the leg's standing length: in a low jump and a high one
_TUCK_FOR_RISE, _TUCK_AT = 0.35, 0.5  # more, for each leg length that it jumps up; a share of the swing
_STRAIGHTEST = np.radians(14.0)
_CLEAR_OF_THE_FOLD = 1.15
_STRIDING_OUT = 0.22  # leg lengths by which the leg that lands first is thrown forwards


def leaping(
    body: Body,
    leaps: list[Leap],
    number: int,
    swings: SwingSamples,
    curves: SwingCurves,
    from_hip: Floats,
    knee: Floats,
) -> tuple[SwingCurves, Floats, Floats]:
    """The curves, with those of this leg's leaps in place of the gait's. Also, at each swing sample, 1 in a leap, and
    the way from the hip towards the ankle there.

    `from_hip` and `knee` are those of the planted foot, at the stance's times.
    """
    chain, times = swings.stance.leg.chain, swings.stance.times
    share, course, bend = np.zeros(len(swings.u)), np.zeros((len(swings.u), 3)), curves.knee.copy()
    for leap in leaps:
        if not len(rows := np.flatnonzero(swings.contact == leap.left[number])):
            continue
        left, landed = int(swings.left[rows[0]]), int(swings.landed[rows[0]])
        during, passed = times[left : landed + 1], _passed(body, leap, times[left : landed + 1])
        on_both = max(leap.push.on_both, leap.landing.on_both)
        tuck = lerp(
            _TUCK_IN_STRIDE, lerp(*_TUCK_ON_BOTH, linearstep(leap.flight_s / body.beat_s, *_LOW_AND_HIGH)), on_both
        )
        tuck -= _TUCK_FOR_RISE * on_both * np.clip(leap.rise / chain.length, 0, 0.5)
        span = max(float(tuck) * chain.standing_length, _CLEAR_OF_THE_FOLD * chain.fold)
        plain = _carried(body, knee[:, None], times, left, landed, passed, _STRAIGHTEST)[:, 0]
        tucked = plain + max(2 * np.arccos(span / chain.length) - plain[[0, -1]].mean(), 0) * hump(passed, _TUCK_AT)

        leads = (leap.lands_s[number] < leap.lands_s[number ^ 1]) * (1 - on_both)
        thrown = _STRIDING_OUT * chain.length * leads * hump(linearstep(during, during[0], during[-1]), 0.65)
        way = _carried(body, from_hip, times, left, landed, passed) + thrown[:, None] * swings.onwards[rows[0]]
        share[rows], course[rows], bend[rows] = 1, way[1:-1], tucked[1:-1]
    way_drawn = curves.way and replace(curves.way, share=curves.way.share * (1 - share))
    return replace(curves, knee=bend, tuck=lerp(curves.tuck, 1, share), way=way_drawn), share, course


def _passed(body: Body, leap: Leap, times: Floats) -> Floats:
    """From 0 to 1 through a swing. It dwells in the flight, so the legs hold their pose there."""
    dwelling = max(1 - _FLIGHT_COUNTS_AS * body.beat_s / leap.flight_s, 0)
    passed = integral(1 - dwelling * plateau(leap.through(times), _SLOWING), times)
    shares: Floats = passed / passed[-1]
    return shares


def _carried(
    body: Body, planted: Floats, times: Floats, left: int, landed: int, passed: Floats, least: float = -np.inf
) -> Floats:
    """From the planted values (times, n) as the foot leaves to those as it lands. It carries on from both, as far as
    it can without going below `least`."""
    during = times[left : landed + 1]
    reach_s = min(_LEAVING_BEHIND * body.beat_s, (during[-1] - during[0]) / 2)
    way = lerp(planted[left], planted[landed], smoothstep(passed)[:, None])
    for end, beside, inwards in ((left, max(left - 1, 0), 1), (landed, min(landed + 1, len(times) - 1), -1)):
        slope = (planted[end] - planted[beside]) / (times[end] - times[beside] or 1)
        carrying_on = launch(during, times[end], inwards * reach_s)[:, None] * slope
        way += carrying_on * np.clip((planted[end] - least) / np.maximum(-carrying_on.min(axis=0), 1e-9), 0, 1)
    return way
