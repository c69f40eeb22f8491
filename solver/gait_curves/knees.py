"""How a planted leg's knee bends, and how the hips ride on it."""

import numpy as np

from ...geometry.arrays import Floats, dot, length
from ...geometry.signals import lerp, linearstep, smoothstep
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..style import Style
from .curves import Bob, StanceKnee

# A person's knee through the stance: it gives as it takes the weight, and is nearly straight again by push-off.
_LANDING_KNEE, _LOADED_KNEE, _STRAIGHT_KNEE = np.radians([15.5, 23.3, 9.0])
_LOADED_AT, _STRAIGHT_AT = 0.22, 0.675  # shares of the stance
_PUSH_BEND, _PUSH_POWER = np.radians(38.5), 2.35  # It then bends for the swing, mostly by the heel's rising,
_PUSH_SHARE = 0.34  # and by this share from the pelvis's sinking.
_FULL_STRIDE = 1.6  # leg lengths; a shorter one loads the knee less
_LONG_STRIDES = 1.7, 2.1  # leg lengths, over which the foot comes to land on a knee that is bent already
_RUN_KNEE, _STAIR_KNEE, _SCRAMBLING_KNEE, _CROUCHED_KNEE = np.radians([17.5, 24.0, 50.0, 72.0])
_ANIMAL_STRETCH = 0.85  # of the way from a leg's length at rest to its reach
_SORE_SAG = 0.03  # leg lengths

_ANIMAL_VAULT, _ANIMAL_LEAP = 0.85, 0.6  # against a person's
_ANIMAL_ROCKING = 0.045  # Its bent legs could hold it level, but it vaults over them as over straight ones.
_DIP_FOR_BOUNCE = 0.8  # for each unit of Bounce above 1, since the legs cannot go higher


def stance_knee(signals: GaitSignals, stance: Stance, style: Style) -> StanceKnee:
    """`style` is at the stance's times."""
    body, chain = signals.body, stance.leg.chain
    sag = style.soreness(stance.leg.side) * _SORE_SAG * body.leg_length * np.sin(np.pi * stance.through)
    if not body.plantigrade:
        span = np.full(len(stance.times), min(chain.reach, lerp(chain.standing_length, chain.reach, _ANIMAL_STRETCH)))
        return StanceKnee(span, span, sag)
    loaded, pushing = _loaded_knee(stance), _push_off_bend(stance)
    run_weight, scrambling = signals.cadence.run_weight_at(stance.times), stance.footfalls.scrambling[stance.contact]

    def span_at(walking: Floats) -> Floats:
        knee = lerp(walking, _RUN_KNEE, run_weight)
        # A leg that drove straight up a steep slope would have to snap back into the swing.
        knee = lerp(knee, np.maximum(knee, _SCRAMBLING_KNEE), scrambling)
        span: Floats = np.minimum(chain.length * np.cos(knee / 2), chain.reach)
        return span

    return StanceKnee(span_at(loaded + pushing), span_at(loaded + _PUSH_SHARE * pushing), sag)


def bob(signals: GaitSignals, style: Style) -> Bob:
    body, bounce = signals.body, np.minimum(style.bounce, 1.0)
    return Bob(
        vault=bounce * (1 - signals.cadence.run_weight) * (1 if body.plantigrade else _ANIMAL_VAULT),
        leap=np.sqrt(bounce) * (1 if body.plantigrade else _ANIMAL_LEAP),
        dip=np.maximum(style.bounce - 1, 0) * _DIP_FOR_BOUNCE,
        crouch=style.crouch * body.legs[0].links[0].joint[2] * (1 - np.cos(_CROUCHED_KNEE / 2)),
        rocking=_ANIMAL_ROCKING
        * bounce
        * (1 - signals.cadence.run_weight)
        * (not body.plantigrade and not body.sprawls),
    )


def _loaded_knee(stance: Stance) -> Floats:
    strides = length(stance.footfalls.strides) / stance.leg.chain.length
    vigour = linearstep(strides, 0, _FULL_STRIDE)[stance.contact]
    landing = lerp(_LANDING_KNEE, _LOADED_KNEE, linearstep(strides, *_LONG_STRIDES))[stance.contact]
    loading = lerp(landing, _LOADED_KNEE, np.sin(np.pi / 2 * linearstep(stance.through, 0, _LOADED_AT)))
    knee = lerp(_STRAIGHT_KNEE, loading, vigour * smoothstep(stance.through, _STRAIGHT_AT, _LOADED_AT))
    return lerp(knee, _STAIR_KNEE, stance.steepness[stance.contact])


def _push_off_bend(stance: Stance) -> Floats:
    ahead = dot(stance.footfalls.strides[1:], stance.footfalls.place[:, :3, 1])
    onwards = linearstep(ahead, 0, _FULL_STRIDE * stance.leg.chain.length)[stance.contact]
    bend: Floats = onwards * _PUSH_BEND * linearstep(stance.through, _STRAIGHT_AT, 1) ** _PUSH_POWER
    return bend
