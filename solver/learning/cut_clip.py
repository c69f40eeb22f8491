"""A clip that is cut into strides, and the loops that those make on average."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...analysis.sampled_motion import SampledMotion
from ...analysis.steady_strides import ClipStride
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.loops import PHASES, SAMPLES, as_rotations, blurred, per_row
from ...geometry.signals import lerp
from ..body.body import Body

_NOISE_BLUR = 0.008  # strides


@dataclass(frozen=True)
class CutClip:
    """Its methods give loops. Vectors and rotations are along the axes of the travel."""

    body: Body
    motion: SampledMotion
    strides: list[ClipStride]

    def cut(self, values: Floats, count: int = SAMPLES) -> Floats:
        """(count + 1, strides, ...): values for each sample, from the start of each stride to its end."""
        spans = np.array([(each.start, each.end) for each in self.strides])
        at = np.linspace(spans[:, 0], spans[:, 1], count + 1)
        before = np.minimum(at.astype(int), len(values) - 2)
        share = per_row(at - before, values[before])
        return lerp(values[before], values[before + 1], share)

    def mean(self, cut: Floats) -> Floats:
        """The loop that the strides make on average. What its end lacks of its start is shared out evenly."""
        mean = cut.mean(axis=1)
        return blurred(mean[:-1] - per_row(PHASES - 0.5, mean) * (mean[-1] - mean[0]), _NOISE_BLUR)

    def delta(self, bone: str) -> Floats:
        return self.motion.carried(bone) @ np.linalg.inv(self.body.from_rest)

    def vector(self, in_world: Floats) -> Floats:
        return self.mean(rotations.rotate(self._to_travel, self.cut(in_world)))

    def turn(self, bone: str) -> Floats:
        """The bone's rotation from rest."""
        return as_rotations(self.mean(self._to_travel @ self.cut(rotations.rotation_of(self.delta(bone)))))

    @cached_property
    def _to_travel(self) -> Floats:
        return rotations.yawed(-rotations.heading_of(np.array([each.travel for each in self.strides])))
