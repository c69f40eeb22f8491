"""Few keys, with a slope on each, that come near to values which are given at even steps."""

import numpy as np

from .arrays import Bools, Floats, Ints
from .signals import hermite, runs

_STILL = 1e-7
_FITTING_SWEEPS = 6
_STIFFNESS = 0.03  # how much a slope keeps to that of the values at its key


def reduced(values: Floats, wanted: Ints, tolerance: Floats, every: int) -> tuple[Ints, Floats]:
    """The rows of (rows, parts) to key, each a multiple of `every`, and their slopes (keys, parts) by row.

    They are the `wanted` ones, both ends of each hold but nothing within it, and as many more as keep every part
    within each row's `tolerance`. A hold's slopes are level.
    """
    rows, is_still = np.arange(len(values)), np.abs(np.diff(values, axis=0)) < _STILL
    is_key, is_level = np.isin(rows, wanted), np.zeros(values.shape, bool)
    is_level[1:-1] = is_still[1:] | is_still[:-1]
    for start, end in runs(is_still.all(axis=1)):
        start, end = start + -start % every, end - end % every
        if start < end:
            is_key[start + 1 : end], is_key[[start, end]], is_level[[start, end]] = False, True, True
    is_key[[0, -1]] = True
    while True:
        keys = np.flatnonzero(is_key)
        slopes = _fitted_slopes(values, keys, is_level[keys], tolerance.min() / tolerance)
        excess = np.abs(_played(values, keys, slopes) - values).max(axis=1) / tolerance
        is_missing = (np.maximum.reduceat(excess, keys[:-1]) > 1) & (np.diff(keys) > every)
        if not is_missing.any():
            return keys, slopes
        # The fit spreads an error out to both ends, so the new key goes amid it, and not where it is worst.
        moment, mass = (np.add.reduceat(each, keys[:-1])[is_missing] for each in (rows * excess**2, excess**2))
        added = every * np.rint(moment / mass / every).astype(int)
        is_key[np.clip(added, keys[:-1][is_missing] + every, keys[1:][is_missing] - every)] = True


def _segments(keys: Ints, count: int) -> tuple[Ints, Floats, Floats]:
    """For each row: the key before it, and as columns, how far it is to the next as a share and in rows."""
    rows = np.arange(count)
    before = np.minimum(np.searchsorted(keys, rows, side="right") - 1, len(keys) - 2)
    span = np.diff(keys)[before]
    return before, ((rows - keys[before]) / span)[:, None], span[:, None].astype(float)


def _played(values: Floats, keys: Ints, slopes: Floats) -> Floats:
    before, share, span = _segments(keys, len(values))
    return hermite(
        share, values[keys[before]], slopes[before] * span, values[keys[before + 1]], slopes[before + 1] * span
    )


def _fitted_slopes(values: Floats, keys: Ints, is_level: Bools, weight: Floats) -> Floats:
    """By least squares, with every other key held in turn."""
    before, share, span = _segments(keys, len(values))
    leaving, arriving = span * share * (1 - share) ** 2, -span * share**2 * (1 - share)
    natural: Floats = np.gradient(values, axis=0)[keys] * ~is_level
    slopes, squared = natural.copy(), weight[:, None] ** 2

    def by_key(of_leaving: Floats, of_arriving: Floats) -> Floats:
        sums = (np.add.reduceat(each * squared, keys[:-1], axis=0) for each in (of_leaving, of_arriving))
        total: Floats = np.pad(next(sums), ((0, 1), (0, 0))) + np.pad(next(sums), ((1, 0), (0, 0)))
        return total

    stiffness = _STIFFNESS * squared[keys]
    firmness = by_key(leaving**2, arriving**2) + stiffness
    for sweep in range(2 * _FITTING_SWEEPS):
        error = values - _played(values, keys, slopes)
        step = (by_key(leaving * error, arriving * error) + stiffness * (natural - slopes)) / firmness
        slopes[sweep % 2 :: 2] += (step * ~is_level)[sweep % 2 :: 2]
    return slopes
