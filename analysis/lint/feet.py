"""Each foot against the floor: how high it is, and when it is planted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.arrays import Bools, Floats, Ints
from ...geometry.rotations import translation
from ...geometry.signals import runs
from ..slip import slip
from .curves import Curve, Part
from .foot_probes import FootProbe

TOUCHING = 0.015  # leg lengths over the floor, within which a key is a contact key
HOVERING = 0.06  # leg lengths; a foot that rises more between two contact keys takes a step
_SWING = 0.15  # leg lengths; a foot that gains so much on the hips takes a step, however low
_ALOFT, _BRIEF = 0.001, 0.2  # leg lengths above the rest of a stance; the share of it that a landing or a lift may take
_LANDING = 12  # a baked foot is still landing, or already lifting, for one part in so many of its contact


@dataclass(frozen=True, eq=False)
class FootPath:
    """A foot's motion, before anything is known of the floor."""

    probe: FootProbe
    points: Floats  # (samples, n, 3)
    heights: Floats  # (samples, n), over the ground if one was named
    aim: Floats | None  # (samples, 3), the IK target
    curves: tuple[Curve, ...]  # all that move it
    own_curves: tuple[Curve, ...]  # those that move no other foot
    rests: list[tuple[int, int]]  # the contacts that its speed shows: the first sample, and the one after the last
    lead: Floats  # (samples,): how far it has gained on the hips, the way that the body walks

    @property
    def frames(self) -> Floats:
        return self.probe.motion.frames

    @property
    def length(self) -> float:
        return self.probe.leg.length

    @cached_property
    def part(self) -> Part:
        """What the animator knows the foot by: its keyed control, or else its bone."""
        bone = Part(self.probe.armature, self.probe.leg.name)
        placed = [curve.part for curve in self.own_curves if curve.prop == "location"]
        if self.probe.target in placed or not placed:
            return self.probe.target or bone
        chain = (*self.probe.leg.map.segments, bone.bone, *self.probe.leg.map.toes)
        return next((part for part in placed if part.bone not in chain), bone)

    @property
    def location_curves(self) -> list[Curve]:
        """Those of its `part`."""
        return [curve for curve in self.own_curves if curve.part == self.part and curve.prop == "location"]

    @cached_property
    def height(self) -> Floats:
        lowest: Floats = self.heights.min(axis=1)
        return lowest

    @cached_property
    def is_keyed(self) -> bool:
        """Whether an animator set its keys, so that they say where it is meant to be."""
        return 2 * sum(curve.is_dense for curve in self.own_curves or self.curves) < len(self.own_curves or self.curves)

    @cached_property
    def key_samples(self) -> Ints:
        """The samples at which it is keyed, in every repeat. For a baked or captured foot, all."""
        if not self.is_keyed:
            return np.arange(len(self.frames))
        times = [_every_time(curve, self.frames[0], self.frames[-1]) for curve in self.own_curves or self.curves]
        return np.unique(self.sample_at(np.concatenate(times)))

    def sample_at(self, times: ArrayLike) -> Ints:
        steps = np.subtract(times, self.frames[0]) / (self.frames[1] - self.frames[0])
        samples: Ints = np.clip(np.rint(steps), 0, len(self.frames) - 1).astype(int)
        return samples

    def steps(self, ground_step: Floats) -> Floats:
        """(samples - 1, 3): how far it slips over a ground that goes so far in each sample."""
        if self.probe.hangs:
            return self.points[1:, 0] - self.points[:-1, 0] - ground_step
        leg = self.probe.leg
        if self.aim is not None:  # A leg that falls short is a fault of its own.
            shortfall = translation(self.aim - leg.joints[:, -1])
            leg = replace(leg, foot=shortfall @ leg.foot, toes=shortfall @ leg.toes)
        return slip(leg, ground_step)


@dataclass(frozen=True, eq=False)
class GroundedFoot(FootPath):
    floor: Floats  # (samples,), to compare with `height`; minus infinity where it is not known
    floor_is_sure: bool  # named by the user, or shown by keys that lie exactly on it
    touches: Bools  # (samples,): whether a key here would be a contact key

    @cached_property
    def depth(self) -> Floats:
        """(samples,): how far under the floor it is seen. A leg that is too short stops above where it was sent."""
        depth: Floats = self.floor - self.height
        if self.aim is None or self.probe.hangs:
            return depth
        stops_above = self.probe.leg.joints[:, -1, 2] - self.aim[:, 2]
        depth -= np.maximum(stops_above, 0)
        return depth

    @cached_property
    def stances(self) -> list[tuple[int, int]]:
        """The first and the last sample of each. Contact keys tell them exactly, however the foot slides or sinks."""
        if not self.is_keyed:
            per_frame = round(1 / (self.frames[1] - self.frames[0]))
            trims = [(start, end - 1, max(per_frame, (end - start) // _LANDING)) for start, end in self.rests]
            return [(first + trim, last - trim) for first, last, trim in trims if last - first >= 2 * trim + per_frame]
        keys = self.key_samples
        rise = np.maximum.reduceat(self.height, keys)[:-1] - np.maximum(self.height[keys[:-1]], self.height[keys[1:]])
        level = np.abs(np.diff(self.height[keys])) < HOVERING * self.length
        planted = self.touches[keys[:-1]] & self.touches[keys[1:]] & level & (rise < HOVERING * self.length)
        for start, end in runs(np.diff(self.lead[keys]) > 0):  # A low swing may have several keys.
            planted[start:end] &= self.lead[keys[end]] - self.lead[keys[start]] < _SWING * self.length
        return [self._without_landing_and_lift(keys[start : end + 1]) for start, end in runs(planted)]

    def _without_landing_and_lift(self, keys: Ints) -> tuple[int, int]:
        """A key just before or after a stance can be low enough to touch, while the foot is still in the air."""
        lowest, brief = np.median(self.height[keys]), _BRIEF * (keys[-1] - keys[0])
        is_aloft = self.height[keys] > lowest + _ALOFT * self.length
        first, last = keys[~is_aloft][[0, -1]].tolist()
        return first if first - keys[0] < brief else int(keys[0]), last if keys[-1] - last < brief else int(keys[-1])

    @cached_property
    def in_mid_stance(self) -> Bools:
        inside = np.zeros(len(self.frames), bool)
        for first, last in self.stances:
            inside[first + 1 : last] = True
        return inside


def _every_time(curve: Curve, first: float, last: float) -> Floats:
    """The scene frames of a curve's keys, with the repeats of a strip or a Cycles modifier."""
    times, period = curve.times, np.ptp(curve.times)
    first, last = max(first, curve.clip.span[0]), min(last, curve.clip.span[1])
    if period > 0 and curve.repeats:
        laps = np.arange((first - times.max()) // period, (last - times.min()) // period + 1)
        times = (times + period * laps[:, None]).ravel()
    return np.r_[first, last] if not len(times) else times[(times >= first - 1e-3) & (times <= last + 1e-3)]
