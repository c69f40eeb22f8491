"""Footfall's own gait: formulas for each curve, shaped by the style's sliders.

The constants for a person's walk were fitted to recorded walks, and those for a run by `benchmarks/fit_run.py`.
Those for a sprint and for animals were set by eye.
"""

from dataclasses import dataclass, field

from ...geometry.arrays import Floats
from ..body.body import Arm
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..strides.swing_samples import SwingSamples
from ..style import Style, StyleTrack
from . import arms, foot_roll, knees, swing, trunk
from .curves import ArmCurves, Bob, FootRoll, StanceKnee, SwingCurves, TrunkCurves


@dataclass(frozen=True)
class ProceduralGait:
    """A `GaitCurves`. Each formula gets the style at the times that it works on."""

    style: StyleTrack = field(default_factory=StyleTrack)

    def foot_roll(self, signals: GaitSignals, stance: Stance) -> FootRoll:
        return foot_roll.roll_through(signals, stance, self.style_at(signals, stance.footfalls.down))

    def stance_knee(self, signals: GaitSignals, stance: Stance) -> StanceKnee:
        return knees.stance_knee(signals, stance, self.style_at(signals, stance.times))

    def bob(self, signals: GaitSignals) -> Bob:
        return knees.bob(signals, self.style_at(signals, signals.times))

    def swing(self, signals: GaitSignals, swings: SwingSamples, planted_knee: Floats) -> SwingCurves:
        return swing.swing_curves(signals.body, swings, planted_knee, self.style_at(signals, swings.times))

    def leg_shape(self, signals: GaitSignals, leg: int) -> None:
        return None

    def trunk(self, signals: GaitSignals) -> TrunkCurves:
        style = self.style_at(signals, signals.times)
        return trunk.rhythm(signals, style).on_top_of(trunk.carriage(signals, style))

    def arms(self, signals: GaitSignals, chest: Floats) -> dict[Arm, ArmCurves]:
        throughout, on_frames = self.style_at(signals, signals.times), self.style.at(signals.timeline.frames)
        swinging = arms.arm_swing(signals, chest, throughout)
        return {arm: arms.arm_curves(arm, swinging, on_frames) for arm in signals.body.arms}

    def arm_hold(self, signals: GaitSignals, arm: Arm) -> Floats:
        return self.style.at(signals.timeline.frames).hold_of(arm.side)

    def tail(self, signals: GaitSignals, pelvis: Floats, rise: Floats) -> list[Floats]:
        return trunk.tail_turns(signals, pelvis, rise, self.style_at(signals, signals.times))

    def other_bones(self, signals: GaitSignals) -> dict[str, Floats]:
        return arms.relaxed_fingers(signals)

    def style_at(self, signals: GaitSignals, times: Floats) -> Style:
        return self.style.at(signals.timeline.frame_at(times))
