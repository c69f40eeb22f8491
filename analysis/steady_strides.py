"""The strides of a clip that show its gait best: forwards, straight, level and like each other."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..errors import Refusal
from ..geometry import rotations
from ..geometry.arrays import Floats, dot, length, unit
from ..geometry.signals import resample, runs, smooth
from .contacts.records import ContactPattern
from .looping import seam
from .sampled_motion import SampledMotion

_SHORTEST, _LEAST_SWING = 0.12, 0.08  # leg lengths: of a stride, and of an ankle's way to and fro
_FULL_SWING = 0.9  # the quantile of the ankle's places that is taken for the front of its swing
_DEAD_BAND, _TOP = 0.25, 0.9  # of half a swing: a foot has passed the middle once it is so far beyond; of its peak
_OPEN_SEAM_FRAMES = 2.5  # A cycle often stops a frame short of its first pose.
_FORWARDS = np.cos(np.radians(50))
# How far a stride may be from the usual one, and still be learned from.
_TURN, _CLIMB = np.radians(12), 0.1  # leg lengths for the climb
_UNEVEN = 0.18  # in the logarithms of its length and its duration
_AT_A_PINCH = 2.5  # times those, to have enough strides for their quirks to even out
_ENOUGH, _MOST_STRIDES = 4, 24


@dataclass(frozen=True)
class ClipStride:
    start: float  # samples
    end: float
    travel: Floats  # (3,) of the hips over the ground, level


def steady_strides(motion: SampledMotion, pattern: ContactPattern, takes_all: bool = False) -> list[ClipStride]:
    """In order of time, and all starting at the same phase. Refuses a motion that has none.

    With `takes_all`, as for frames that an animator chose, any stride will do that goes forwards.
    """
    ground = np.cumsum(pattern.ground_velocity, axis=0) / motion.rate
    course, samples = motion.hips - ground, np.arange(len(motion.frames), dtype=float)
    spans = np.array(_spans(motion, pattern)).reshape(-1, 2)
    travel = np.diff(resample(spans, samples, course), axis=1)[:, 0] if len(spans) else np.empty((0, 3))
    level = travel * (1, 1, 0)
    goes_somewhere = length(level) > _SHORTEST * motion.leg_length
    if not goes_somewhere.any():
        raise Refusal(
            "It has no whole stride: no foot lands twice while the body goes on. Choose other frames or another clip"
        )
    facing = unit(np.array([motion.facing[int(start) : int(end) + 1].mean(axis=0) for start, end in spans]))
    usable = np.flatnonzero(goes_somewhere & (dot(unit(level), facing) > _FORWARDS))
    if not len(usable):
        raise Refusal("It goes backwards or sideways. Choose a clip, or frames of it, in which the body goes forwards")

    turn = np.diff(np.interp(spans, samples, np.unwrap(rotations.heading_of(motion.facing))))[:, 0]
    astray = np.hypot(turn / _TURN, travel[:, 2] / (_CLIMB * motion.leg_length))[usable]
    sizes = np.log(np.column_stack([length(level[usable]), np.diff(spans[usable])])) / _UNEVEN
    # The usual stride is the one that most others resemble, with the straight and the long ones counting most.
    apart, worth = length(sizes[:, None] - sizes), length(level[usable]) / (1 + astray**2)
    usual = int((np.exp(-(apart**2)) @ worth * worth**0.25).argmax())
    unsteady = np.maximum(apart[usual], astray - astray[usual])
    count = max((unsteady < (np.inf if takes_all else 1)).sum(), min((unsteady < _AT_A_PINCH).sum(), _ENOUGH))
    chosen = np.sort(usable[np.argsort(unsteady)[: min(count, _MOST_STRIDES)]])
    return [ClipStride(float(spans[i, 0]), float(spans[i, 1]), level[i]) for i in chosen]


def _spans(motion: SampledMotion, pattern: ContactPattern) -> list[tuple[float, float]]:
    """The first and the last sample of each stride."""
    lap, per_frame = len(motion.frames) - 1, motion.rate / motion.fps
    period = pattern.period and pattern.period * per_frame
    if pattern.loops:
        return list(pairwise(np.linspace(0, lap, round(lap / (period or lap)) + 1).tolist()))
    left, right = (leg.joints[:, -1] for leg in motion.legs[:2])
    # The hind feet of a bounding animal go together, and then it is their lead over the hips that swings.
    leads = [dot(apart, motion.facing) / motion.leg_length for apart in (left - right, left - motion.hips)]
    lead = leads[0] if leads[0].std() > leads[1].std() else leads[1]
    if np.ptp(lead) < _LEAST_SWING:
        return []
    for signal in (lead, -lead, np.gradient(smooth(lead, per_frame)), -np.gradient(smooth(lead, per_frame))):
        if len(peaks := _peaks(signal)) > 1:
            return list(pairwise(peaks))
    gap, step = seam(motion)
    if gap < _OPEN_SEAM_FRAMES * per_frame * step:
        return [(0, lap)]
    return [((lap - period) / 2, (lap + period) / 2)] if period else []


def _peaks(signal: Floats) -> list[float]:
    """The sample at which each swing of the signal is highest. The middle of its top is steadier than the very tip."""
    low, high = np.quantile(signal, [1 - _FULL_SWING, _FULL_SWING])
    signal, peaks = (signal - (low + high) / 2) / max((high - low) / 2, 1e-12), []
    for start, end in runs(signal > -_DEAD_BAND):
        swing = signal[start:end]
        if swing.max() > _DEAD_BAND and 0 < start + swing.argmax() < len(signal) - 1:
            peaks.append(float(np.average(np.arange(start, end), weights=np.maximum(swing - _TOP * swing.max(), 0))))
    return peaks
