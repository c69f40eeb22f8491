"""A learned stride's legs, between footprints that the clip never stood on.

Its steps suit level ground, going forwards. Elsewhere they give way to Footfall's own, and only its posture stays.
"""

import numpy as np

from ...geometry.arrays import Floats, length, vector
from ...geometry.loops import loop_at
from ...geometry.signals import lerp, linearstep, resample, smoothstep
from ..body.leg_ik import LegShape
from ..likeness import FittedStride, Mix
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..strides.swing_samples import SwingSamples, plateau
from ..style import Style
from .curves import FootRoll, StanceKnee, SwingCurves, Way
from .replay import replay
from .swing import least_clearance

_ROLL_RANGE = np.radians([-85.0, 50.0])
_SLACK_HEEL = 0.5  # of its rise, that the heel will hold back
_SHORTEST_SPAN = 0.5  # of a leg's length as it stands, however much a crouch is exaggerated
_JOINING = 0.2  # of a swing, at each end, in which the foot passes between the clip's curves and its contacts
_KNEE_BLUR = 0.1  # beats
_SHORT_STEPS = 0.1, 0.7  # of the clip's stride: over which a swing comes to be the clip's
_STAIR = 0.03, 0.15  # leg lengths up or down
_KNEE_FOR_LIFT = 0.4  # how much more the knee bends, for each unit of Foot Lift


def foot_roll(signals: GaitSignals, stance: Stance, times: Floats, mix: Mix, own: FootRoll) -> FootRoll:
    """`mix` is at `times`."""
    number, level = _number(signals, stance), _levelness(stance)

    def learned(stride: FittedStride) -> Floats:
        leg = stride.legs[number]
        rolling = (loop_at(leg.pitch, leg.in_stance(stance.through)) - leg.resting_pitch) * replay(
            signals, stride
        ).vigour_at(times)
        return lerp(
            np.minimum(own.angle, leg.resting_pitch) if leg.resting_pitch < 0 else own.angle,
            leg.resting_pitch + rolling,
            level,
        )

    least, most = stance.overhang.least_roll[stance.contact], stance.overhang.most_roll[stance.contact]
    angle = np.clip(mix(own.angle, learned).clip(*_ROLL_RANGE), least, most)
    slack = _SLACK_HEEL * np.maximum(-angle, 0) * smoothstep(stance.leaving, 0.5, 0.8)
    return FootRoll(angle, own.spare, lerp(own.slack, slack, mix.total * level))


def stance_knee(signals: GaitSignals, stance: Stance, mix: Mix, own: StanceKnee) -> StanceKnee:
    number, level, chain = _number(signals, stance), _levelness(stance), stance.leg.chain

    def mixed(own_span: Floats) -> Floats:
        def learned(stride: FittedStride) -> Floats:
            leg, vigour = stride.legs[number], np.minimum(replay(signals, stride).vigour_at(stance.times), 1)
            standing = loop_at(leg.span, leg.in_stance(0.5))
            stepping = lerp(standing, loop_at(leg.span, leg.in_stance(stance.through)), vigour)
            return lerp(np.minimum(own_span, standing), stepping, level)

        return mix(own_span, learned).clip(_SHORTEST_SPAN * length(stance.leg.standing), chain.reach)

    return StanceKnee(mixed(own.span), mixed(own.carrying_span), own.sag)


def swing(
    signals: GaitSignals, swings: SwingSamples, planted_knee: Floats, mix: Mix, style: Style, own: SwingCurves
) -> SwingCurves:
    """`mix` and `style` are at the swings' times."""
    u, number, size = swings.u, _number(signals, swings.stance), swings.stance.leg.chain.length
    ordinary = (1 - swings.backwards) * linearstep(np.abs(swings.climb), *_STAIR[::-1]) * (1 - swings.sideways)
    steps = {stride: smoothstep(swings.stride * size / stride.length, *_SHORT_STEPS) for stride in mix.shares}
    mix = Mix({stride: share * steps[stride] * ordinary for stride, share in mix.shares.items()})
    joined, (start, _, end, _) = plateau(u, _JOINING), swings.ends(planted_knee)
    lifting = lerp(1, style.foot_lift, _KNEE_FOR_LIFT)

    def knee(stride: FittedStride) -> Floats:
        leg = stride.legs[number]
        first, last, now = (loop_at(leg.span, leg.in_swing(at)) / size for at in (0, 1, u))
        # A body that rides lower than the clip's has to bend its knees further throughout.
        lower = np.maximum(np.minimum(first - np.cos(start / 2), last - np.cos(end / 2)), 0)
        wanted = lerp(lerp(start, end, smoothstep(u)), _bend(now - lower), lifting)
        return swings.eased(wanted, planted_knee, _KNEE_BLUR * signals.body.beat_s)

    def course(stride: FittedStride) -> Floats:
        leg = stride.legs[number]
        offsets = resample(u, np.linspace(0, 1, len(leg.way)), leg.way) * vector(1, 1, lifting)
        return np.column_stack([loop_at(leg.pitch, leg.in_swing(u)), offsets])

    if not mix.shares:
        return own
    share, lift = mix.total, np.maximum(style.foot_lift - 1, 0) / np.maximum(style.foot_lift, 1)
    drawn = mix.normalised()(0, course)
    return SwingCurves(
        pitch=own.pitch * (1 - share),
        knee=mix(own.knee, knee),
        clearance=lerp(own.clearance, least_clearance(swings, style), share * (1 - lift)),
        tuck=own.tuck * (1 - share),
        ahead=own.ahead * (1 - share),
        way=Way(share * joined, drawn[:, 0], drawn[:, 1:]),
    )


def leg_shape(signals: GaitSignals, number: int, mix: Mix) -> LegShape:
    """`mix` is on the walk's frames."""
    frames, zeros = signals.on_frames, np.zeros(len(signals.timeline.frames))
    knee_turn = mix(zeros, lambda stride: replay(signals, stride).of_leg(stride.legs[number].knee_turn, number, frames))
    alike = mix.among(lambda stride: stride.legs[number].bends.size)
    bends = alike(
        zeros[:, None], lambda stride: replay(signals, stride).of_leg(stride.legs[number].bends, number, frames)
    )
    return LegShape(knee_turn, bends, zeros + alike.total)


def _number(signals: GaitSignals, stance: Stance) -> int:
    return next(number for number, leg in enumerate(signals.body.legs) if leg is stance.leg)


def _levelness(stance: Stance) -> Floats:
    level: Floats = 1 - np.maximum(stance.steepness, stance.footfalls.scrambling)[stance.contact]
    return level


def _bend(span: Floats) -> Floats:
    """The knee's angle from straight, for a span in leg lengths."""
    bend: Floats = 2 * np.arccos(np.minimum(span, 1))
    return bend
