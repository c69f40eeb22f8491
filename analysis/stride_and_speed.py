"""How a body gets along: the period of its stride, and how the ground would have to move to suit its feet."""

from collections.abc import Callable

import numpy as np

from ..geometry.arrays import Bools, Floats, Ints, dot, length, unit
from ..geometry.signals import resample, runs
from .sampled_motion import BALL, SampledMotion
from .slip import path_of

_NOISE_SECONDS = 1 / 30  # speeds are taken over twice this, which calms a capture's jitter
_STILL = 0.01  # leg lengths; legs that move less do not stride
_STANDING = 0.05  # leg lengths a second
_ALIKE = 0.45  # of the difference between unrelated poses
_ROUGHLY_ALIKE = 0.8  # what is left of that in a capture that starts, turns and changes pace
_MOST_SWINGS = 2.5  # of a leg in what is taken for a stride; a varied capture may happen to end as it began
_TIE = 0.005  # leg lengths; of two feet this near in height, the one that goes backward bears the weight


def velocity(places: Floats, rate: float) -> Floats:
    """Units a second, at each sample."""
    reach, samples = max(1, round(rate * _NOISE_SECONDS)), np.arange(len(places))
    before, after = np.maximum(samples - reach, 0), np.minimum(samples + reach, len(places) - 1)
    speeds: Floats = ((places[after] - places[before]).T * rate / (after - before)).T
    return speeds


def swing_speed(speeds: Floats) -> float:
    """The speed above which a foot covers half its distance."""
    ordered = np.sort(speeds)
    covered = np.cumsum(ordered)
    return float(ordered[np.searchsorted(covered, covered[-1] / 2)])


def stride_period(motion: SampledMotion) -> float | None:
    """The number of samples after which the legs repeat themselves, if they do."""
    joints = np.concatenate([leg.joints[:, 1:] - leg.joints[:, :1] for leg in motion.legs], axis=1)
    pose = motion.as_the_hips_face(joints)
    pose -= pose.mean(axis=0)
    if np.abs(pose).max() < _STILL * motion.leg_length:
        return None
    unlike = _difference_by_lag(pose)
    # Against the mean over shorter lags, so that a pose is not taken to repeat before it has changed.
    contrast = unlike[1:] * np.arange(1, len(pose)) / np.maximum(np.cumsum(unlike[1:]), 1e-30)
    dips = [1 + start + int(unlike[1 + start : 1 + end].argmin()) for start, end in runs(contrast < _ROUGHLY_ALIKE)]

    widest = pose[:, pose.var(axis=0).argmax()]
    swings = len(runs(widest > widest.std()))

    def is_stride(lag: int) -> bool:
        twice = contrast[round(1.7 * lag) : round(2.3 * lag)]
        dips_again = len(twice) > 2 and 0 < twice.argmin() < len(twice) - 1 and twice.min() < _ROUGHLY_ALIKE
        return bool(contrast[lag - 1] < _ALIKE or dips_again) and swings * lag < _MOST_SWINGS * len(pose)

    lag = next(filter(is_stride, dips), None)
    if lag is None:
        return None
    if lag == len(pose) - 1:
        return float(lag)
    before, least, after = unlike[lag - 1 : lag + 2]
    return lag + float(np.clip(0.5 * (before - after) / max(before - 2 * least + after, 1e-30), -0.5, 0.5))


def ground_velocity_and_speed(motion: SampledMotion, stride: float) -> tuple[Floats, Floats]:
    """The level velocity (samples, 3) of the feet that bear the weight, and the body's speed (samples,) over them.

    The first is nothing in a sound walk, that of a treadmill under a cycle in place, and the mismatch after a retarget.
    """
    samples, rate = np.arange(len(motion.frames)), motion.rate
    hips = velocity(motion.hips, rate) * (1, 1, 0)
    # A peg rolls from edge to edge, and takes its ball up and away while it is down.
    places = [path_of(leg.lowest_skin_steps) if leg.is_peg else leg.marks[:, BALL] for leg in motion.legs]
    speeds = velocity(np.stack(places, axis=1), rate)
    heights = np.stack([leg.bearing_height for leg in motion.legs], axis=1)
    onward = np.sign(dot(speeds - hips[:, None], motion.facing[:, None]))
    lowest = (heights + _TIE * motion.leg_length * onward).argmin(axis=1)
    bearing = speeds[samples, lowest]
    # A run has times when no foot bears any weight. Then the lowest is high, or on its way up or down.
    unsettled = heights[samples, lowest] + 0.1 * stride / rate * np.abs(bearing[:, 2])

    def velocity_and_speed_in(windows: Ints) -> Floats:
        settled = unsettled[windows] <= np.quantile(unsettled[windows], 0.35, axis=0) + _TIE * motion.leg_length
        ground_velocity = _median_of(bearing[windows], settled[..., None]) * (1, 1, 0)
        return np.column_stack([ground_velocity, _median_of(length(hips[windows] - ground_velocity), settled)])

    both = stride_by_stride(velocity_and_speed_in, len(samples), stride)
    return both[:, :3], both[:, 3]


def leads(motion: SampledMotion, ground_velocity: Floats) -> Floats:
    """(samples, legs): how far each ankle has gained on the hips, the way that the body goes over the ground."""
    onward = velocity(motion.hips, motion.rate) * (1, 1, 0) - ground_velocity
    way = unit(onward * (length(onward) > _STANDING * motion.leg_length)[:, None], np.zeros(3))
    ankles = np.stack([leg.joints[:, -1] for leg in motion.legs], axis=1) - motion.hips[:, None]
    return np.cumsum(dot(np.diff(ankles, axis=0, prepend=ankles[:1]), way[:, None]), axis=0)


def stride_by_stride(figure: Callable[[Ints], Floats], count: int, stride: float) -> Floats:
    """At each of `count` samples, a figure for the stride around it.

    `figure` is given the samples of all the strides at once, as columns, and gives a row for each stride.
    """
    window = min(count, max(3, round(stride)))
    starts = np.linspace(0, count - window, 1 + 2 * count // window).astype(int)
    return resample(np.arange(count), starts + window / 2, figure(np.arange(window)[:, None] + starts))


def _median_of(values: Floats, chosen: Bools) -> Floats:
    """Along axis 0, of the chosen values alone."""
    ordered, count = np.sort(np.where(chosen, values, np.nan), axis=0), chosen.sum(axis=0, keepdims=True)
    middle: Floats = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2]), axis=0).mean(axis=0)
    return middle


def _difference_by_lag(signal: Floats) -> Floats:
    """The mean squared difference between a signal (samples, channels) and itself, for each lag."""
    count = len(signal)
    power = (np.abs(np.fft.rfft(signal, 2 * count, axis=0)) ** 2).sum(axis=1)
    energy = dot(signal, signal)
    overlap = np.cumsum(energy)[::-1] + np.cumsum(energy[::-1])[::-1]
    difference: Floats = np.maximum(overlap - 2 * np.fft.irfft(power)[:count], 0) / np.arange(count, 0, -1)
    return difference
