"""What a walk is to be like: clips' strides that were fitted to its body, and how much each counts at any time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import rotations
from ..geometry.arrays import Floats
from ..geometry.loops import per_row
from . import gaits
from .style import Amount

WHOLE_BODY, LEGS, TRUNK, ARMS, UPPER_BODY = PARTS = "WHOLE_BODY", "LEGS", "TRUNK", "ARMS", "UPPER_BODY"
_COVERS = {WHOLE_BODY: (LEGS, TRUNK, ARMS), UPPER_BODY: (TRUNK, ARMS)}


@dataclass(frozen=True, eq=False)
class FittedLeg:
    """Arrays are loops over the stride, unless they say otherwise. Lengths are Blender units, along body space."""

    landing: float  # the phase
    stance: float  # the share of the stride
    lead: float  # how far through its stance the foot is when the body passes over it
    aside: float  # of its footprints, to the right of the trajectory
    toe_out: float
    pitch: Floats  # of the foot
    resting_pitch: float
    span: Floats  # from the hip to the ankle
    way: Floats  # (points, 3) at even steps through the swing, as `Way.offsets`
    knee_turn: Floats
    bends: Floats  # as in `LegShape`; empty unless the clip's leg has as many joints

    def in_stance(self, through: ArrayLike) -> Floats:
        """The phase, so far through the foot's stance."""
        phase: Floats = self.landing + self.stance * np.asarray(through)
        return phase

    def in_swing(self, through: ArrayLike) -> Floats:
        phase: Floats = self.in_stance(1) + (1 - self.stance) * np.asarray(through)
        return phase


@dataclass(frozen=True, eq=False)
class FittedStride:
    """A learned stride on one body. Arrays are loops, with the meanings that `gait_curves.curves` gives them."""

    gait: gaits.Gait  # the nearest of Footfall's own
    speed: float
    length: float
    legs: tuple[FittedLeg, ...]

    shift: Floats
    pelvis: Floats
    chest: Floats
    head: Floats
    kinks: dict[str, Floats]
    blades: dict[str, Floats]
    # For each arm, (samples, 4, 3, 3): the shrug, the upper arm against `hanging_frame`, the elbow and the wrist.
    arms: tuple[Floats, ...]

    is_own: bool  # whether it was learned from this very rig. If not, the rest is empty.
    tail: Floats  # as in `LearnedStride`
    digits: dict[str, Floats]
    extras: dict[str, Floats]

    @property
    def duration_s(self) -> float:
        return self.length / self.speed

    @property
    def stance(self) -> float:
        return sum(leg.stance for leg in self.legs) / len(self.legs)


@dataclass(frozen=True)
class Mix:
    """Each stride's share at some times. What is left is Footfall's own gait, and shares past 1 exaggerate."""

    shares: dict[FittedStride, Floats]

    def __call__(self, own: ArrayLike, learned: Callable[[FittedStride], ArrayLike]) -> Floats:
        """`own` has a row for each time, or is one number."""
        mixed = own = np.asarray(own, float)
        for stride, share in self.shares.items():
            change = learned(stride) - own
            mixed = mixed + per_row(share, change) * change
        return mixed

    def turns(self, own: Floats, learned: Callable[[FittedStride], Floats]) -> Floats:
        """The same for rotations."""
        undone = rotations.inverse(own)
        changes = {stride: rotations.to_rotation_vector(learned(stride) @ undone) for stride in self.shares}
        return rotations.from_rotation_vector(self(np.zeros(3), changes.__getitem__)) @ own

    def scaled(self, factor: Amount) -> "Mix":
        return Mix({stride: share * factor for stride, share in self.shares.items()})

    def normalised(self) -> "Mix":
        """With nothing left to Footfall's own gait, and nothing exaggerated."""
        return self.scaled(1 / np.maximum(self(0, lambda _: 1), 1e-9))

    def among(self, is_kept: Callable[[FittedStride], object]) -> "Mix":
        return Mix({stride: share for stride, share in self.shares.items() if is_kept(stride)})

    @property
    def total(self) -> Floats:
        """At most 1."""
        total: Floats = np.minimum(self(0, lambda _: 1), 1)
        return total


@dataclass(frozen=True)
class Likeness:
    """One stride, or a walk's and then a run's. With none, it changes nothing."""

    strides: tuple[FittedStride, ...] = ()
    part: str = WHOLE_BODY
    gait: str = gaits.AUTO  # the one that was asked for

    def __bool__(self) -> bool:
        return bool(self.strides)

    @property
    def stepping(self) -> tuple[FittedStride, ...]:
        """The strides whose steps are taken. A trot has none to give to a gallop."""
        fitting = (each for each in self.strides if not each.gait.bounces or self.gait in (gaits.AUTO, each.gait.name))
        return tuple(fitting) if self._covers(LEGS) else ()

    def mix(self, part: str, amount: Amount, run_weight: Floats) -> Mix:
        """The legs of a walk give way to a run's, learned or not. The rest of the body keeps to what it knows."""
        strides = self.stepping if part == LEGS else self.strides if self._covers(part) else ()
        if len(strides) == 1 and part != LEGS:
            return Mix({strides[0]: amount * np.ones_like(run_weight)})
        return Mix({each: amount * (run_weight if each.gait.bounces else 1 - run_weight) for each in strides})

    def footwork(self, amount: Amount, run_weight: Floats) -> Mix:
        """For where and when the feet land, which is never exaggerated."""
        return self.mix(LEGS, np.minimum(amount, 1), run_weight)

    def _covers(self, part: str) -> bool:
        return part in _COVERS.get(self.part, (self.part,))
