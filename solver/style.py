"""How a body carries itself. To add a slider, add a field to `Style`; to add a preset, a row to `PRESETS`."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import radians
from typing import Any

import numpy as np

from ..geometry.arrays import Floats

Amount = float | Floats  # one value, or one for each of some times

_GOLDEN_RATIO = (1 + 5**0.5) / 2
_QUIRKS = {  # how far a seed may move each slider, at a variation of 1
    "pace": 0.2, "stride": 0.08, "bounce": 0.4, "sway": 0.4, "step_width": 0.4, "toe_out": radians(6),
    "foot_lift": 0.3, "lean": radians(3), "slouch": 0.5, "arm_swing": 0.6, "elbow_bend": radians(16),
}  # fmt: skip


@dataclass(frozen=True)
class Slider:
    """How a field of `Style` is offered to the animator."""

    description: str
    low: float
    high: float
    is_angle: bool
    moves_footprints: bool  # Then it takes Generate Walk to apply it, and otherwise Update Walk does too.
    is_in_presets: bool = True


def _slider(
    default: float, low: float, high: float, description: str, *, is_angle: bool = False, moves_footprints: bool = False
) -> Any:
    return field(default=default, metadata={"slider": Slider(description, low, high, is_angle, moves_footprints)})


def _extra(default: float, high: float, description: str, *, moves_footprints: bool = False) -> Any:
    """One that no preset sets."""
    return field(default=default, metadata={"slider": Slider(description, 0, high, False, moves_footprints, False)})


def _angle(default: float, low: float, high: float, description: str, *, moves_footprints: bool = False) -> Any:
    """Given in degrees, and held in radians."""
    in_radians = radians(default), radians(low), radians(high)
    return _slider(*in_radians, description, is_angle=True, moves_footprints=moves_footprints)


@dataclass(frozen=True)
class Style:
    """The sliders, each with its default and its range. The defaults are how people walk."""

    pace: Amount = _slider(1.0, 0.3, 1.6, "How much faster than usual the natural speed is", moves_footprints=True)
    stride: Amount = _slider(1.0, 0.5, 1.4, "How much longer than usual the natural steps are", moves_footprints=True)
    bounce: Amount = _slider(1.0, 0, 2.5, "How much the body rises and falls")
    sway: Amount = _slider(1.0, 0, 2.5, "How much the hips swing, turn and roll")
    step_width: Amount = _slider(1.0, 0, 3, "How far apart the feet land", moves_footprints=True)
    toe_out: Amount = _angle(6, -20, 35, "How far the feet point outwards", moves_footprints=True)
    foot_lift: Amount = _slider(1.0, 0, 4, "How high the feet are lifted")
    lean: Amount = _angle(0, -15, 40, "How far the body leans forwards")
    slouch: Amount = _slider(0.0, -1, 1, "From chest out and chin up, to shoulders slumped and head hung")
    crouch: Amount = _slider(0.0, 0, 1, "How deeply the legs stay bent")
    arm_swing: Amount = _slider(1.0, 0, 3, "How far the arms swing")
    elbow_bend: Amount = _angle(0, -20, 90, "How much further the elbows bend")
    limp: Amount = _slider(0.0, -1, 1, "Below 0 the left leg is sore, and above 0 the right", moves_footprints=True)
    variation: Amount = _slider(
        0.0, 0, 1, "How much one step differs from the next, and one seed from another", moves_footprints=True
    )
    seed: int = 0
    like_amount: Amount = _extra(
        1.0, 2, "0 is Footfall's own gait and 1 is the clip's. More exaggerates", moves_footprints=True
    )
    idle_motion: Amount = _extra(1.0, 3, "How much a standing body breathes and shifts its weight. 0 is dead still")
    look_at_weight: Amount = _extra(1.0, 1, "How far the head turns to Look At")
    hand_left_weight: Amount = _extra(1.0, 1, "How far the left hand goes to what it holds")
    hand_right_weight: Amount = _extra(1.0, 1, "How far the right hand goes to what it holds")
    arm_swing_left: Amount = _extra(1.0, 3, "How far the left arm swings, as a share of Arm Swing")
    arm_swing_right: Amount = _extra(1.0, 3, "How far the right arm swings, as a share of Arm Swing")
    arm_hold_left: Amount = _extra(
        0.0, 1, "At 1 the left arm is still against the chest, and keeps a pose that you key"
    )
    arm_hold_right: Amount = _extra(
        0.0, 1, "At 1 the right arm is still against the chest, and keeps a pose that you key"
    )
    breath_s: float = 0.0  # a cycle's; 0 is natural

    @property
    def phase(self) -> float:
        """From 0 to 1: where in its stride this one of a crowd starts. No two seeds are near each other for long."""
        return self.seed * _GOLDEN_RATIO % 1 if np.any(self.variation) else 0.0

    def with_quirks(self) -> "Style":
        """With the pace and the carriage that are this seed's own. Seed 0 has none."""
        if not (self.seed and np.any(self.variation)):
            return self
        quirks = np.random.default_rng(self.seed).uniform(-1, 1, len(_QUIRKS)) * list(_QUIRKS.values())
        values = {
            slider: np.clip(getattr(self, slider) + quirk * self.variation, SLIDERS[slider].low, SLIDERS[slider].high)
            for slider, quirk in zip(_QUIRKS, quirks, strict=True)
        }
        return replace(self, **values)

    def swing_of(self, side: int) -> Floats:
        """Of the left arm (-1) or the right (1), as a share of `arm_swing`."""
        return np.asarray(self.arm_swing_left if side < 0 else self.arm_swing_right)

    def hold_of(self, side: int) -> Floats:
        return np.asarray(self.arm_hold_left if side < 0 else self.arm_hold_right)

    def soreness(self, side: int) -> Floats:
        """From 0 to 1, for the left leg (-1) or the right (1)."""
        sore: Floats = np.maximum(side * self.limp, 0.0)
        return sore


SLIDERS: dict[str, Slider] = {each.name: each.metadata["slider"] for each in fields(Style) if each.metadata}


@dataclass(frozen=True)
class SliderKeys:
    """One slider over time. It runs straight from key to key, and holds beyond the ends."""

    frames: tuple[float, ...]
    values: tuple[float, ...]


@dataclass(frozen=True)
class StyleTrack:
    """A style over time."""

    steady: Style = Style()
    keyed: dict[str, SliderKeys] = field(default_factory=dict)  # by slider, in place of its steady value

    def at(self, frames: Floats) -> Style:
        """Each keyed slider has one value for each frame, and the others stay single numbers."""
        values = {slider: np.interp(frames, keys.frames, keys.values) for slider, keys in self.keyed.items()}
        return replace(self.steady, **values).with_quirks()  # type: ignore[arg-type]

    @cached_property
    def usual(self) -> Style:
        """With each keyed slider at the mean of its keys, for where one number is needed."""
        values = {slider: float(np.mean(keys.values)) for slider, keys in self.keyed.items()}
        return replace(self.steady, **values).with_quirks()  # type: ignore[arg-type]


PRESETS = {
    "NEUTRAL": Style(),
    "BRISK": Style(pace=1.3, lean=radians(4), slouch=-0.2, arm_swing=1.4, elbow_bend=radians(30), step_width=0.9),
    "TIRED": Style(
        pace=0.6, stride=0.92, bounce=0.9, sway=1.3, step_width=1.2, foot_lift=0.6, lean=radians(5), slouch=1.0,
        crouch=0.1, arm_swing=0.5, elbow_bend=radians(-8), variation=0.4,
    ),
    "SNEAK": Style(
        pace=0.5, stride=1.2, bounce=0.5, sway=0.8, step_width=1.2, foot_lift=2.0, lean=radians(20), slouch=0.2,
        crouch=0.7, arm_swing=0.6, elbow_bend=radians(65),
    ),
    "MARCH": Style(
        pace=1.0, stride=0.95, bounce=1.1, sway=0.5, toe_out=radians(3), foot_lift=3.6, lean=radians(-2), slouch=-0.6,
        arm_swing=2.6, elbow_bend=radians(-10),
    ),
    "STRUT": Style(
        pace=0.95, stride=1.1, bounce=1.5, sway=1.9, step_width=0.5, toe_out=radians(11), lean=radians(-5),
        slouch=-0.8, arm_swing=1.7, elbow_bend=radians(8),
    ),
    "HEAVY": Style(
        pace=0.7, stride=0.95, bounce=1.5, sway=1.7, step_width=2.2, toe_out=radians(17), foot_lift=1.2,
        lean=radians(3), slouch=0.3, crouch=0.18, arm_swing=1.0, elbow_bend=radians(10),
    ),
    "LIMP": Style(
        pace=0.6, stride=0.9, step_width=1.3, lean=radians(5), slouch=0.4, arm_swing=0.8, limp=0.8, variation=0.15,
    ),
}  # fmt: skip
