"""The seam between a gait and the solver.

A gait says how the body would like to move at each moment of the stride. `posing` then makes that fit the footfalls,
the reach of the legs and the ground, so no gait can make a foot slide. Angles are radians.
"""

from dataclasses import dataclass, field, replace
from typing import Protocol

from ...geometry.arrays import Floats
from ..body.body import Arm
from ..body.leg_ik import LegShape
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..strides.swing_samples import SwingSamples
from ..style import Amount


@dataclass(frozen=True)
class FootRoll:
    """At a stance's times. Above zero the toes are up, and below zero the heel is. It holds through a swing."""

    angle: Floats
    spare: Floats  # how much higher the heel may go, to keep the knee on its curve
    slack: Floats  # and how much lower


@dataclass(frozen=True)
class StanceKnee:
    """At a stance's times. A knee's bend is given as the distance from hip to ankle, which suits any leg."""

    span: Floats  # what the leg would like; the heel rises to keep to it
    carrying_span: Floats  # what the height of the hips is reckoned from
    sag: Amount  # how much lower than that this leg lets the hips be


@dataclass(frozen=True)
class Bob:
    """At the solver's times: how the hips use the height that the planted legs allow them."""

    vault: Amount  # 1 follows that height through each step, and 0 glides along its lowest points
    leap: Amount  # the share of a thrown body's arc that they take in flight
    dip: Amount  # how much of the drop between steps is added to it
    crouch: Amount  # Blender units by which they ride lower throughout
    rocking: Amount = 0.0  # leg lengths by which each end of an animal dips, when its feet are a usual step apart


@dataclass(frozen=True)
class Way:
    """A course for the foot between any two footprints, at a foot's swing samples."""

    share: Floats  # how far it takes the place of the plain curves between them
    pitch: Floats  # of the foot, from flat
    offsets: Floats  # (samples, 3) of the ankle from the footprint that it has left: units right, strides on, units up


@dataclass(frozen=True)
class SwingCurves:
    """At a foot's swing samples."""

    pitch: Floats  # of the foot, toes up, beyond what turns it from one contact's roll to the next
    knee: Floats  # as it would be with no ground in the way, in a leg of two equal segments
    clearance: Floats  # leg lengths that the sole keeps above the ground
    tuck: Floats  # 1 where the foot comes up along the leg, towards the seat, and 0 where it keeps to its course
    way: Way | None = None
    ahead: Amount = 0.0  # leg lengths by which the foot leads its plain course


@dataclass(frozen=True)
class TrunkCurves:
    """(times, 3), along the trajectory's heading. Angles are yaw, pitch and roll: left, back and right."""

    shift: Floats  # of the hips: to the right, forwards, and up as far as the legs allow
    pelvis: Floats
    chest: Floats
    head: Floats
    # By bone. The links between those three turn evenly from one to the next, and further by these.
    kinks: dict[str, Floats] = field(default_factory=dict)
    blades: dict[str, Floats] = field(default_factory=dict)  # (times,) each shoulder blade's swing

    def on_top_of(self, other: "TrunkCurves") -> "TrunkCurves":
        shift, pelvis = self.shift + other.shift, self.pelvis + other.pelvis
        return replace(self, shift=shift, pelvis=pelvis, chest=self.chest + other.chest, head=self.head + other.head)


@dataclass(frozen=True)
class ArmCurves:
    """On the walk's frames. Rotations (frames, 3, 3) are from an arm that hangs straight down and bends forwards."""

    shrug: Floats  # of the clavicle, against the chest
    upper: Floats  # in world space
    elbow: Floats  # against the upper arm
    wrist: Floats  # against the forearm
    allows_for_load: bool = False  # whether they already keep what the hand holds off the ground


class GaitCurves(Protocol):
    """A source of curves over the stride. Two that are equal give the same curves."""

    def foot_roll(self, signals: GaitSignals, stance: Stance) -> FootRoll: ...

    def stance_knee(self, signals: GaitSignals, stance: Stance) -> StanceKnee: ...

    def bob(self, signals: GaitSignals) -> Bob: ...

    def swing(self, signals: GaitSignals, swings: SwingSamples, planted_knee: Floats) -> SwingCurves:
        """`planted_knee` is at the stance's times. The swing's knee must join it at both ends."""
        ...

    def leg_shape(self, signals: GaitSignals, leg: int) -> LegShape | None:
        """On the walk's frames. None leaves the shape to the leg's build."""
        ...

    def trunk(self, signals: GaitSignals) -> TrunkCurves: ...

    def arms(self, signals: GaitSignals, chest: Floats) -> dict[Arm, ArmCurves]:
        """`chest` is its angles (times, 3) in world space."""
        ...

    def arm_hold(self, signals: GaitSignals, arm: Arm) -> Floats:
        """On the walk's frames, or one number: how far the arm keeps still against the chest instead."""
        ...

    def tail(self, signals: GaitSignals, pelvis: Floats, rise: Floats) -> list[Floats]:
        """For each bone of the tail, its rotations from rest (frames, 3, 3) in world space.

        `pelvis` is its angles (times, 3) in world space, and `rise` (times,) is its height.
        """
        ...

    def other_bones(self, signals: GaitSignals) -> dict[str, Floats]:
        """By name, any other bone's bend against its parent, along the axes of body space.

        It is (frames, 3, 3), or (1, 3, 3) to hold throughout. A bone that is no part of the body may have its whole
        basis instead, as (frames, 4, 4) or (1, 4, 4).
        """
        ...
