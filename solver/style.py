"""How a body carries itself. To add a preset, add a row to `PRESETS`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import radians

import numpy as np

from ..geometry.arrays import Floats

Amount = float | Floats  # one value, or one for each of some times

USUAL_TOE_OUT = radians(6)


@dataclass(frozen=True)
class Style:
    """The sliders. A factor of 1, or an amount of 0, is how people walk."""

    pace: Amount = 1.0  # factor on the natural speed
    stride: Amount = 1.0  # factor on the natural step length
    bounce: Amount = 1.0
    sway: Amount = 1.0
    step_width: Amount = 1.0
    toe_out: Amount = USUAL_TOE_OUT
    foot_lift: Amount = 1.0
    lean: Amount = 0.0  # radians forwards
    slouch: Amount = 0.0  # -1 proud, 1 slumped
    crouch: Amount = 0.0  # 0 to 1
    arm_swing: Amount = 1.0
    elbow_bend: Amount = 0.0  # radians, on top of the gait's own
    limp: Amount = 0.0  # -1 spares the left leg, 1 the right
    variation: Amount = 0.0  # 0 to 1, from step to step
    seed: int = 0

    def soreness(self, side: int) -> Floats:
        """From 0 to 1, for the left leg (-1) or the right (1)."""
        sore: Floats = np.maximum(side * self.limp, 0.0)
        return sore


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
        return replace(self.steady, **values)  # type: ignore[arg-type]

    @cached_property
    def usual(self) -> Style:
        """With each keyed slider at the mean of its keys, for where one number is needed."""
        values = {slider: float(np.mean(keys.values)) for slider, keys in self.keyed.items()}
        return replace(self.steady, **values)  # type: ignore[arg-type]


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
