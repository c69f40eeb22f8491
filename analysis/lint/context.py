"""All that the rules look at."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...geometry.arrays import Floats, length
from ..faults import Fault
from ..sampled_motion import SampledMotion
from ..units import Units
from .curves import Curve, Part, PlayedAction
from .feet import GroundedFoot
from .mirroring import Twins

Levers = dict[tuple[GroundedFoot, float, Curve], Floats]  # see `levers.py`; the number is a scene frame

_GROUND_ROUNDS = (
    4  # Which point of a rolling sole is the stillest depends on the ground's velocity, so it is found by degrees.
)


@dataclass(frozen=True, eq=False)
class LintContext:
    armature: str
    clips: tuple[PlayedAction, ...]
    curves: tuple[Curve, ...]
    units: Units
    motion: SampledMotion | None  # none where no legs were found, or nothing plays
    feet: tuple[GroundedFoot, ...]  # in the order of the motion's legs
    stride_frames: float | None
    twins: dict[Part, Twins]  # the limbs' parts that have a counterpart on the other side of the body
    levers: Levers
    scene_range: tuple[int, int]
    skin_faults: tuple[Fault, ...] = ()

    @cached_property
    def ground_step(self) -> Floats:
        """How far the floor of a cycle in place would have to go in each sample. Nothing for any other motion."""
        stances = [(foot, slice(first, last)) for foot in self.feet for first, last in foot.stances]
        if not stances or self.motion is None or leaves_the_spot(self.motion):
            return np.zeros(3)

        def strokes(ground_velocity: Floats) -> list[Floats]:
            slips = {foot: foot.steps(ground_velocity) * (1, 1, 0) for foot in self.feet}
            return [slips[foot][span] for foot, span in stances]

        ground_velocity = np.zeros(3)
        moving = [length(each.sum(axis=0)) > 0.1 * self.motion.leg_length for each in strokes(ground_velocity)]
        if any(moving) and any(np.ptp(foot.height) > 0.01 * foot.length for foot in self.feet):
            for _ in range(_GROUND_ROUNDS):
                ground_velocity += np.concatenate([*compress(strokes(ground_velocity), moving)]).mean(axis=0)
        return ground_velocity

    @property
    def in_place(self) -> bool:
        return bool(self.ground_step.any())

    @property
    def walks(self) -> bool:
        return self.in_place or (self.motion is not None and leaves_the_spot(self.motion))

    def lever(self, foot: GroundedFoot, time: float, curve: Curve) -> Floats:
        """(points, 3): how far one unit of the curve moves the points of the foot, at a scene frame."""
        return self.levers[foot, float(time), curve]

    def value_text(self, curve: Curve, difference: float) -> str:
        """A difference in a curve's value, as the animator sees it."""
        if curve.prop == "location":
            return self.units.text(abs(difference) * curve.weight * (self.motion.leg_length if self.motion else 1))
        if curve.prop.startswith("rotation"):
            return f"{np.degrees(abs(difference)) * (2 if curve.prop == 'rotation_quaternion' else 1):.1f}°"
        return f"{abs(difference):.3g}"


def leaves_the_spot(motion: SampledMotion) -> bool:
    """Hips that sway or surge over a cycle in place come back; those of a short walk do not."""
    level = motion.hips[:, :2] / motion.leg_length
    return bool(length(np.ptp(level, axis=0)) > 0.6 or length(level[-1] - level[0]) > 0.25)
