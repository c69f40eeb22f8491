"""Strafing at full speed: the legs stride the way that the body goes, under a trunk that is twisted to face front.

Seen from the front, the trailing foot crosses over the other. The stride is planned as one straight ahead, so it keeps
the length and the look of the gait, and the feet pass each other as they always do.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ..body.body import Arm, Body
from ..body.leg_ik import LegShape
from ..footfalls import Footfalls
from ..gait_curves.curves import ArmCurves, Bob, FootRoll, GaitCurves, StanceKnee, SwingCurves, TrunkCurves
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..strides.swing_samples import SwingSamples

# Against the way of the stride, the hips turn this share of the way to the facing. The legs of two neighbours in a
# blend tree must swing much alike against their hips, so the hips of a back diagonal turn a little past it.
_HIPS_GOING_FORWARDS, _HIPS_GOING_BACK = 0.5, 1.0
_FEET, _CHEST = 0.25, 0.9  # of the hips' turn; of the way to the facing, at the least
_TURNED_FOOT_IN_THE_WAY = 0.6  # of its length: the other foot passes over the rest


@dataclass(frozen=True)
class Twist:
    """Radians to the left of the way that the body goes."""

    feet: float
    hips: float
    chest: float
    head: float

    @classmethod
    def facing(cls, body: Body, facing: float, is_reversed: bool) -> "Twist":
        """A boot that was turned across the stride would rock from edge to edge under its shin."""
        feet = _FEET * (1 - body.legs[0].foot.boot)
        hips = facing * (_HIPS_GOING_BACK if is_reversed else _HIPS_GOING_FORWARDS)
        return cls(feet * hips, hips, facing * (1 if is_reversed else _CHEST), facing)


def can_cross(body: Body) -> bool:
    """It takes a person's legs, and a waist to twist."""
    return body.has_plain_legs and bool(body.spine)


def twisted_footfalls(body: Body, footfalls: list[Footfalls], twist: Twist) -> list[Footfalls]:
    """Those of a walk along +Y, each turned, and moved to stay under its own hip and clear of the other foot."""
    moved = []
    for leg, falls in zip(body.legs, footfalls, strict=True):
        room = (body.narrowest_track + _TURNED_FOOT_IN_THE_WAY * leg.foot.length * abs(np.sin(twist.feet))) / 2
        aside, hip = leg.side * falls.position[:, 0], leg.links[0].joint[0]
        aside = np.maximum(aside * np.cos(twist.hips), room)
        places = vector(leg.side * aside, falls.position[:, 1] + hip * np.sin(twist.hips), falls.position[:, 2])
        moved.append(
            replace(falls, place=rotations.transform(rotations.yawed(twist.feet) @ falls.place[:, :3, :3], places))
        )
    return moved


@dataclass(frozen=True)
class TwistedGait:
    """A `GaitCurves`: another, with the trunk turned."""

    own: GaitCurves
    twist: Twist

    def trunk(self, signals: GaitSignals) -> TrunkCurves:
        curves, twist = self.own.trunk(signals), self.twist
        pelvis, chest, head = (vector(yaw, 0, 0) for yaw in (twist.hips, twist.chest, twist.head))
        return curves.on_top_of(TrunkCurves(np.zeros(3), pelvis, chest, head))

    def arms(self, signals: GaitSignals, chest: Floats) -> dict[Arm, ArmCurves]:
        untwisted, turn = self.own.arms(signals, chest - vector(self.twist.chest, 0, 0)), self.twist.chest
        return {arm: replace(curves, upper=rotations.yawed(turn) @ curves.upper) for arm, curves in untwisted.items()}

    def foot_roll(self, signals: GaitSignals, stance: Stance) -> FootRoll:
        return self.own.foot_roll(signals, stance)

    def stance_knee(self, signals: GaitSignals, stance: Stance) -> StanceKnee:
        return self.own.stance_knee(signals, stance)

    def bob(self, signals: GaitSignals) -> Bob:
        return self.own.bob(signals)

    def swing(self, signals: GaitSignals, swings: SwingSamples, planted_knee: Floats) -> SwingCurves:
        return self.own.swing(signals, swings, planted_knee)

    def leg_shape(self, signals: GaitSignals, leg: int) -> LegShape | None:
        return self.own.leg_shape(signals, leg)

    def arm_hold(self, signals: GaitSignals, arm: Arm) -> Floats:
        return self.own.arm_hold(signals, arm)

    def tail(self, signals: GaitSignals, pelvis: Floats, rise: Floats) -> list[Floats]:
        return self.own.tail(signals, pelvis, rise)

    def other_bones(self, signals: GaitSignals) -> dict[str, Floats]:
        return self.own.other_bones(signals)
