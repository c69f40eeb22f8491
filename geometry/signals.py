"""Easing, smoothing and resampling of values over time (axis 0)."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats


def linearstep(x: ArrayLike, start: Floats | float = 0.0, end: Floats | float = 1.0) -> Floats:
    """0 before `start`, 1 after `end`, straight between."""
    share: Floats = np.minimum(np.maximum(np.subtract(x, start) / (end - start), 0.0), 1.0)
    return share


def smoothstep(x: ArrayLike, start: Floats | float = 0.0, end: Floats | float = 1.0) -> Floats:
    """A ramp that starts and ends at rest."""
    u = linearstep(x, start, end)
    return u * u * (3 - 2 * u)


def lerp(a: ArrayLike, b: ArrayLike, share: ArrayLike) -> Floats:
    mixed: Floats = np.add(a, np.subtract(b, a) * share)
    return mixed


def hermite(u: Floats, start: Floats, start_slope: Floats, end: Floats, end_slope: Floats) -> Floats:
    """The cubic with these values and slopes at u = 0 and u = 1."""
    return start + (end - start) * u * u * (3 - 2 * u) + u * (1 - u) * (start_slope * (1 - u) - end_slope * u)


def soft_max(a: ArrayLike, b: ArrayLike, width: float) -> Floats:
    """The larger of the two, with the corner rounded off above them where they are within `width` of each other."""
    larger: Floats = np.maximum(a, b) + np.maximum(width - np.abs(np.subtract(a, b)), 0) ** 2 / (4 * width)
    return larger


def integral(rate: Floats, over: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum((rate[1:] + rate[:-1]) / 2 * np.diff(over))])


def runs(mask: Bools) -> list[tuple[int, int]]:
    """The start and the end (exclusive) of each stretch of True."""
    padded = np.concatenate([[False], mask, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def resample(at: ArrayLike, times: Floats, values: Floats) -> Floats:
    """`np.interp` for values of any shape."""
    at = np.asarray(at, float)
    columns = [np.interp(at.T, times, column) for column in values.T.reshape(-1, len(values))]
    return np.array(columns).reshape(*values.shape[:0:-1], *at.shape[::-1]).T


def smooth(values: Floats, sigma_samples: float) -> Floats:
    """A Gaussian blur that carries each end's slope on, so that straight lines stay as they are."""
    radius = math.ceil(3 * sigma_samples)
    if radius < 1 or len(values) < 2:
        return values
    if values.ndim > 1:
        columns = [smooth(column, sigma_samples) for column in values.reshape(len(values), -1).T]
        return np.stack(columns, axis=-1).reshape(values.shape)
    if radius < len(values):  # What np.pad would give, several times sooner.
        padded = np.concatenate(
            [2 * values[0] - values[radius:0:-1], values, 2 * values[-1] - values[::-1][1 : radius + 1]]
        )
    else:
        padded = np.pad(values, radius, mode="reflect", reflect_type="odd")
    return np.convolve(padded, _bell(radius, sigma_samples), mode="valid")


@lru_cache(maxsize=64)
def _bell(radius: int, sigma_samples: float) -> Floats:
    heights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma_samples) ** 2)
    bell: Floats = heights / heights.sum()
    return bell


def smooth_above(values: Floats, sigma_samples: float) -> Floats:
    """A smooth curve that is nowhere below the 1-D `values`, and joins them again away from their peaks."""
    radius = max(1, round(2 * sigma_samples))
    kernel = np.cos(0.5 * np.pi * np.arange(-radius, radius + 1) / (radius + 1)) ** 2
    widened, window = values.take(np.arange(-2 * radius, len(values) + 2 * radius), mode="clip"), 1
    while step := min(window, len(kernel) - window):  # The largest in each window, by doubling its width.
        widened, window = np.maximum(widened[:-step], widened[step:]), window + step
    return np.convolve(widened, kernel / kernel.sum(), mode="valid")
