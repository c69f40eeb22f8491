"""A gait that clips supply. It is mixed into Footfall's own, which still answers the sliders and the route."""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.loops import as_rotations, basis_parts, from_basis_parts
from ...geometry.signals import lerp
from ..body.body import Arm
from ..body.leg_ik import LegShape
from ..likeness import ARMS, LEGS, TRUNK, FittedStride, Likeness, Mix
from ..planning.gait_settings import GaitSettings
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..strides.swing_samples import SwingSamples
from . import learned_legs
from .arms import hanging_frame, slouched
from .curves import ArmCurves, Bob, FootRoll, GaitCurves, StanceKnee, SwingCurves, TrunkCurves
from .procedural import ProceduralGait
from .replay import replay
from .trunk import carriage, rhythm

_VAULT = 0.8  # The clip draws the bob, and the legs make up for longer or shorter steps.
_AT_REST = basis_parts(np.eye(4))
_STILL = 1e-5


def gait_of(settings: GaitSettings) -> GaitCurves:
    own = ProceduralGait(settings.style)
    return LearnedGait(own, settings.likeness) if settings.likeness else own


@dataclass(frozen=True)
class LearnedGait:
    """A `GaitCurves`."""

    own: ProceduralGait
    likeness: Likeness

    def foot_roll(self, signals: GaitSignals, stance: Stance) -> FootRoll:
        # A roll holds through the swing, so all is as it was when the foot left.
        times = np.minimum(stance.times, stance.footfalls.up[stance.contact])
        own = self.own.foot_roll(signals, stance)
        return learned_legs.foot_roll(signals, stance, times, self._mix(signals, LEGS, times), own)

    def stance_knee(self, signals: GaitSignals, stance: Stance) -> StanceKnee:
        own = self.own.stance_knee(signals, stance)
        return learned_legs.stance_knee(signals, stance, self._mix(signals, LEGS, stance.times), own)

    def bob(self, signals: GaitSignals) -> Bob:
        own, share = self.own.bob(signals), self._mix(signals, LEGS, signals.times).total
        # Following the legs would undo what the Bounce slider does to the drawn bob.
        as_drawn = np.maximum(1 - np.abs(self.own.style_at(signals, signals.times).bounce - 1), 0)
        vault = lerp(own.vault, _VAULT * as_drawn * (1 - signals.cadence.run_weight), share)
        return Bob(vault, own.leap * (1 - share), own.dip * (1 - share), own.crouch, own.rocking * (1 - share))

    def swing(self, signals: GaitSignals, swings: SwingSamples, planted_knee: Floats) -> SwingCurves:
        own, style = self.own.swing(signals, swings, planted_knee), self.own.style_at(signals, swings.times)
        return learned_legs.swing(signals, swings, planted_knee, self._mix(signals, LEGS, swings.times), style, own)

    def leg_shape(self, signals: GaitSignals, leg: int) -> LegShape:
        return learned_legs.leg_shape(signals, leg, self._mix_on_frames(signals, LEGS))

    def trunk(self, signals: GaitSignals) -> TrunkCurves:
        style = self.own.style_at(signals, signals.times)
        own, legs, trunk = rhythm(signals, style), *(self._mix(signals, part, signals.times) for part in (LEGS, TRUNK))
        sway, bounce = (np.broadcast_to(each, signals.times.shape) for each in (style.sway, style.bounce))
        shifting, turning = vector(sway, 1, bounce), vector(sway, 1, sway)
        back = trunk if len(signals.body.legs) == 2 else legs  # An animal's legs decide how its back lies.
        kinked = {bone: None for stride in trunk.shares for bone in stride.kinks}
        return TrunkCurves(
            shift=legs(own.shift, lambda stride: replay(signals, stride).of_body(stride.shift, gain=shifting)),
            pelvis=back(own.pelvis, lambda stride: replay(signals, stride).of_body(stride.pelvis, gain=turning)),
            chest=back(own.chest, lambda stride: replay(signals, stride).of_body(stride.chest, gain=turning)),
            head=trunk(own.head, lambda stride: replay(signals, stride).of_body(stride.head)),
            kinks={bone: _kink(signals, trunk, bone) for bone in kinked},
            blades={bone: _blade(signals, legs, bone, swing) for bone, swing in own.blades.items()},
        ).on_top_of(carriage(signals, style))

    def arms(self, signals: GaitSignals, chest: Floats) -> dict[Arm, ArmCurves]:
        own, mix = self.own.arms(signals, chest), self._mix_on_frames(signals, ARMS).among(lambda stride: stride.arms)
        if not mix.shares:
            return own
        style, carrier = self.own.style.at(signals.timeline.frames), hanging_frame(chest[signals.on_frames])
        allows_for_load = all(stride.is_own for stride in mix.shares)

        def mixed(number: int, arm: Arm) -> ArmCurves:
            def learned(stride: FittedStride) -> Floats:
                swing = style.arm_swing * style.swing_of(arm.side)
                played = replay(signals, stride).of_body(stride.arms[number], signals.on_frames, swing)
                shrug, upper, elbow, wrist = as_rotations(played).swapaxes(0, 1)
                bent = rotations.pitched(style.elbow_bend) @ elbow
                return np.stack([slouched(arm, style) @ shrug, carrier @ upper, bent, wrist], axis=1)

            turns = np.stack([own[arm].shrug, own[arm].upper, own[arm].elbow, own[arm].wrist], axis=1)
            shrug, upper, elbow, wrist = mix.turns(turns, learned).swapaxes(0, 1)
            return ArmCurves(shrug, upper, elbow, wrist, allows_for_load)

        return {arm: mixed(number, arm) for number, arm in enumerate(signals.body.arms)}

    def arm_hold(self, signals: GaitSignals, arm: Arm) -> Floats:
        return self.own.arm_hold(signals, arm)

    def tail(self, signals: GaitSignals, pelvis: Floats, rise: Floats) -> list[Floats]:
        own, mix = self.own.tail(signals, pelvis, rise), self._of_its_own_rig(signals, TRUNK)
        if not (own and mix.shares):
            return own
        carrier = rotations.yaw_pitch_roll(*pelvis[signals.on_frames].T)[:, None]

        def learned(stride: FittedStride) -> Floats:
            return carrier @ as_rotations(replay(signals, stride).of_body(stride.tail, signals.on_frames))

        return list(mix.turns(np.stack(own, axis=1), learned).swapaxes(0, 1))

    def other_bones(self, signals: GaitSignals) -> dict[str, Floats]:
        bends, hands, rest = self.own.other_bones(signals), *(self._of_its_own_rig(signals, p) for p in (ARMS, TRUNK))
        for bone in {bone: None for stride in hands.shares for bone in stride.digits}:
            bends[bone] = _held_if_still(_digit(signals, hands, bone, bends.get(bone, np.eye(3)[None])))
        for bone in {bone: None for stride in rest.shares for bone in stride.extras}:
            bends[bone] = _held_if_still(_extra(signals, rest, bone))
        return bends

    def _mix(self, signals: GaitSignals, part: str, times: Floats) -> Mix:
        amount = self.own.style_at(signals, times).like_amount
        return self.likeness.mix(part, amount, signals.cadence.run_weight_at(times))

    def _mix_on_frames(self, signals: GaitSignals, part: str) -> Mix:
        return self._mix(signals, part, signals.times[signals.on_frames])

    def _of_its_own_rig(self, signals: GaitSignals, part: str) -> Mix:
        return self._mix_on_frames(signals, part).among(lambda stride: stride.is_own)


def _kink(signals: GaitSignals, mix: Mix, bone: str) -> Floats:
    return mix(0, lambda stride: replay(signals, stride).of_body(stride.kinks[bone]))


def _blade(signals: GaitSignals, mix: Mix, bone: str, own: Floats) -> Floats:
    return mix(own, lambda stride: replay(signals, stride).of_body(stride.blades[bone]))


def _digit(signals: GaitSignals, mix: Mix, bone: str, own: Floats) -> Floats:
    return mix.among(lambda stride: bone in stride.digits).turns(
        own, lambda stride: as_rotations(replay(signals, stride).of_body(stride.digits[bone], signals.on_frames))
    )


def _extra(signals: GaitSignals, mix: Mix, bone: str) -> Floats:
    parts = mix.among(lambda stride: bone in stride.extras)(
        _AT_REST, lambda stride: replay(signals, stride).of_body(stride.extras[bone], signals.on_frames)
    )
    return from_basis_parts(parts)


def _held_if_still(bends: Floats) -> Floats:
    return bends[:1] if np.ptp(bends, axis=0).max() < _STILL else bends
