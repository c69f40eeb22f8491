"""The strides of a motion, and which of them loops best."""

import math
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..analysis.contacts.records import ContactPattern
from ..analysis.sampled_motion import SampledMotion
from ..geometry.arrays import Floats, dot, length

_LEEWAY = 0.15  # of a stride, within which its end is sought
_ROUND = 0.5  # of the furthest that the pose goes; a loop ends nearer than this to where it began
_LONGEST_SECONDS = 8.0  # of a motion that has no strides
_AT_AN_END, _TWICE_AS_LONG = 0.02, 0.1  # what these count against a stride, in leg lengths of misfit


@dataclass(frozen=True)
class Stride:
    start: float  # frames
    end: float

    def frames(self, shares: Floats) -> Floats:
        return self.start + shares * (self.end - self.start)


class _Loop(NamedTuple):
    start: int  # samples
    end: float
    misfit: float  # between the poses at the two


def find_strides(motion: SampledMotion, pattern: ContactPattern) -> list[Stride]:
    """From each landing of the first leg to the same pose again, the best loop first.

    A motion in which no landing comes round again gives one stride: a period of it, or else all of it.
    """
    poses, last, step = _poses(motion), len(motion.frames) - 1, motion.fps / motion.rate
    period = min(last, pattern.period / step if pattern.period else _LONGEST_SECONDS * motion.rate)
    landings = [contact.start for contact in pattern.contacts if contact.leg == 0 and contact.start > 0]
    loops = _loops(poses, landings)
    if not loops:
        start = int(min([*landings, last - period]))
        loop = _closure(poses, start, start + period)
        loops = [loop if _comes_round(poses, loop) else _Loop(start, start + period, 0.0)]
    usual = float(np.median([loop.end - loop.start for loop in loops]))

    def cost(loop: _Loop) -> float:
        off_centre, unusual = abs(loop.start + loop.end - last) / last, abs(math.log2((loop.end - loop.start) / usual))
        return loop.misfit + _AT_AN_END * off_centre + _TWICE_AS_LONG * unusual

    first = float(motion.frames[0])
    return [Stride(first + step * loop.start, first + step * loop.end) for loop in sorted(loops, key=cost)]


def _loops(poses: Floats, landings: list[int]) -> list[_Loop]:
    """A foot that scuffs or bounces lands more than once in a stride, so the next few landings are tried."""
    loops: list[_Loop] = []
    for number, start in enumerate(landings):
        if not loops or start > loops[-1].end - _LEEWAY * (loops[-1].end - loops[-1].start):
            tried = (_closure(poses, start, end) for end in landings[number + 1 : number + 4])
            loops += islice((loop for loop in tried if _comes_round(poses, loop)), 1)
    return loops


def _comes_round(poses: Floats, loop: _Loop) -> bool:
    return bool(loop.misfit < _ROUND * length(poses[loop.start : int(loop.end) + 1] - poses[loop.start]).max())


def _poses(motion: SampledMotion) -> Floats:
    """Every joint as the hips see it, scaled so that a distance is the joints' RMS distance in leg lengths."""
    joints = np.stack([motion.head(bone) for bone in motion.world if bone], axis=1)
    joints = np.concatenate([joints, *(leg.marks for leg in motion.legs)], axis=1) - motion.hips[:, None]
    poses: Floats = motion.as_the_hips_face(joints) / (motion.leg_length * np.sqrt(joints.shape[1]))
    return poses


def _closure(poses: Floats, start: int, rough_end: float) -> _Loop:
    """To where, between samples, the pose comes nearest to that at `start`."""
    leeway = _LEEWAY * (rough_end - start)
    before = np.arange(max(start + 1, int(rough_end - leeway) - 1), min(int(rough_end + leeway) + 1, len(poses) - 1))
    if not len(before):
        return _Loop(start, rough_end, math.inf)
    missing, change = poses[start] - poses[before], poses[before + 1] - poses[before]
    share = np.clip(dot(missing, change) / np.maximum(dot(change, change), 1e-30), 0, 1)
    misfit = length(missing - share[:, None] * change)
    return _Loop(start, float((before + share)[misfit.argmin()]), float(misfit.min()))
