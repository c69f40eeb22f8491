"""How a planted foot rolls, from the moment it lands until it leaves."""

import numpy as np

from ...geometry.arrays import Floats, dot, length, unit
from ...geometry.signals import lerp, linearstep, smoothstep
from ..body.body import Body
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..style import Style
from .curves import FootRoll

# The roll at the ends of a contact, for a stride and a foot of the usual lengths.
_USUAL_STRIDE = 1.68  # leg lengths
_SAME_STRIDE = 0.05  # of that
_USUAL_FOOT, _USUAL_LEVER = 0.34, 0.168  # leg lengths; see `Foot.lever`
_STRIKE, _RUN_STRIKE, _PUSH_OFF = np.radians([28.0, 9.0, 54.5])
_BACK_STRIKE, _BACK_LIFT = np.radians([-30.0, 14.0])  # A back step lands on its toes, and leaves by its heel.
_DOWNSTAIRS_STRIKE, _TOES_FIRST = np.radians([-18.0, -22.0])  # The second is from a jump, on both feet.
_PAW_PUSH_OFF, _SPRAWLED_PUSH_OFF = np.radians([42.0, 15.0])
_TIPTOE = np.radians(36.0)  # how far the heel stays off the steepest slope
_HEEL_OVER_EDGE = np.radians(10.0)  # how far a heel that has no tread under it is held up

# How those grow with the stride, and shrink with the foot: by these powers, up to these factors.
_STRIDE_POWER, _MOST_STRIDE = 0.6, 1.15
_FOOT_POWER, _MOST_FOR_A_SHORT_FOOT = 0.65, 1.12
_LOST_TO_CROUCH, _LOST_TO_SORENESS = 0.6, 0.55
# Sines of a stride's rise against the sole's plane, over which the heel stops striking, and then the toes point.
_FLAT_ON_STAIRS, _POINTED_DOWNSTAIRS = (0.05, 0.25), (0.1, 0.4)
_SHORTEST_STAIR_STRIDE = 0.2  # leg lengths

# When, in shares of the stance.
_HEEL_DOWN_BY, _TOES_SETTLE_SLOWER = 0.22, 1.5
_HEEL_UP_FROM, _PAW_UP_FROM = 0.3, 0.55
_HEEL_UP_POWER, _RUN_HEEL_UP_POWER = 3.75, 2.0  # A walker's heel rises mostly once the other foot has landed.

# The heel's play, which keeps the knee on its curve.
_SPARE_HEEL, _SPARE_FROM = np.radians(7.5), 0.64
_FULL_PUSH = np.radians(20.0)  # the push-off from which the heel has all of its play
_SLACK_HEEL, _SLACK_GONE = 0.46, 0.7  # the share of its rise that it will hold back, and how much of that by lift-off
_UPRIGHT_BELOW_CROUCH = 0.2
_LONG_STRIDES = 2.0, 1.7  # leg lengths; a longer one needs all of its heel
_LENGTHENING = 0.5, 0.2  # So does one that is this much longer than the last.


def roll_through(signals: GaitSignals, stance: Stance, style: Style) -> FootRoll:
    """The foot lands on its heel, lies flat, and rises over its ball. `style` is at each landing."""
    body, contact, overhang = signals.body, stance.contact, stance.overhang
    run_weight = signals.cadence.run_weight_at(stance.footfalls.down)
    strike, push_off = _end_rolls(body, stance, style, run_weight)
    for leap in signals.leaps if body.plantigrade and not stance.leg.peg_links else ():
        landed = np.searchsorted(stance.footfalls.up, leap.landing.time_s).clip(max=len(strike) - 1)
        strike[landed] = lerp(strike[landed], _TOES_FIRST * (1 - stance.leg.foot.boot), leap.landing.on_both)
    # Up a steep slope, or with no tread under the heel, a person stays on the ball of the foot.
    tiptoe = np.maximum(_TIPTOE * stance.footfalls.scrambling, _HEEL_OVER_EDGE * overhang.heel)
    tiptoe = np.minimum(tiptoe, -overhang.least_roll) * body.plantigrade * (1 - stance.leg.foot.boot)
    strike = np.clip(strike * linearstep(tiptoe, _HEEL_OVER_EDGE, 0), overhang.least_roll, overhang.most_roll)
    push_off = np.clip(push_off, overhang.least_roll, overhang.most_roll)

    rising = linearstep(stance.leaving, _HEEL_UP_FROM if body.plantigrade else _PAW_UP_FROM, 1)
    rising = rising ** lerp(_HEEL_UP_POWER, _RUN_HEEL_UP_POWER, run_weight)[contact]
    angle = _settling(strike[contact], stance.landed) + push_off[contact] * rising - tiptoe[contact]

    pushing = (1 - run_weight) * linearstep(-push_off / _FULL_PUSH) * (1 if body.plantigrade else 2)
    spare = _SPARE_HEEL * pushing[contact] * smoothstep(stance.leaving, _SPARE_FROM, 1)
    upright = body.plantigrade * pushing * linearstep(style.crouch, _UPRIGHT_BELOW_CROUCH, 0) * (1 - stance.steepness)
    strides = length(stance.footfalls.strides) / stance.leg.chain.length
    upright *= linearstep(strides[1:], *_LONG_STRIDES) * linearstep(np.diff(strides), *_LENGTHENING)
    slack = _SLACK_HEEL * (-push_off * upright)[contact] * rising * (1 - _SLACK_GONE * rising)
    return FootRoll(angle, spare, slack)


def _settling(strike: Floats, landed: Floats) -> Floats:
    """What is left of the roll that the foot landed with. The toes slap down, and a heel is let down gently."""
    on_heel = strike > 0
    left = 1 - linearstep(landed, 0, np.where(on_heel, 1, _TOES_SETTLE_SLOWER) * _HEEL_DOWN_BY)
    roll: Floats = strike * left**2 * np.where(on_heel, 2 - left, 3 - 2 * left)
    return roll


def _end_rolls(body: Body, stance: Stance, style: Style, run_weight: Floats) -> tuple[Floats, Floats]:
    """The roll at which each contact begins and ends, from the strides that lead to it and from it."""
    leg, footfalls = stance.leg, stance.footfalls
    arriving, departing = footfalls.strides[:-1], footfalls.strides[1:]
    forward, up = footfalls.place[:, :3, 1], footfalls.place[:, :3, 2]
    reach_in, reach_out = (dot(each, forward) / (_USUAL_STRIDE * leg.chain.length) for each in (arriving, departing))
    # A body that is gathering speed has not yet left the foot as far behind as the next stride suggests.
    pushing = np.minimum(np.abs(reach_out), (np.abs(reach_in) + np.abs(reach_out)) / 2 + _SAME_STRIDE)
    vigour_in, vigour_out = (np.minimum(each, _MOST_STRIDE) ** _STRIDE_POWER for each in (np.abs(reach_in), pushing))
    if leg.peg_links:  # It rolls as it leans, whatever is wanted.
        return np.zeros(len(footfalls)), np.zeros(len(footfalls))
    if not body.plantigrade:
        push_off = _SPRAWLED_PUSH_OFF if body.sprawls else _PAW_PUSH_OFF
        return np.zeros(len(footfalls)), -push_off * vigour_out * (reach_out > 0)

    # Against the sole's own plane, so a slope counts as level and only a stair does not.
    is_a_stride = linearstep(length(arriving), 0, _SHORTEST_STAIR_STRIDE * leg.chain.length)
    stair = dot(unit(arriving, forward), up) * is_a_stride
    heel_first = lerp(_STRIKE, _RUN_STRIKE, run_weight) * (1 - _LOST_TO_CROUCH * style.crouch)
    heel_first *= 1 - linearstep(np.abs(stair), *_FLAT_ON_STAIRS)
    strike = vigour_in * np.where(reach_in > 0, heel_first, _BACK_STRIKE)
    strike += _DOWNSTAIRS_STRIKE * linearstep(-stair, *_POINTED_DOWNSTAIRS)
    push_off = vigour_out * np.where(reach_out > 0, -_PUSH_OFF, _BACK_LIFT)

    # A long foot tips less, or it would be lifted as a flipper is; a short one pushes off further.
    foot, lever = np.maximum([leg.foot.length, leg.foot.lever], 1e-9) / leg.chain.length
    soundness = 1 - _LOST_TO_SORENESS * style.soreness(leg.side)
    strike *= soundness * min((_USUAL_FOOT / foot) ** _FOOT_POWER, 1)
    push_off *= soundness * min((_USUAL_LEVER / lever) ** _FOOT_POWER, _MOST_FOR_A_SHORT_FOOT)
    return strike, push_off
