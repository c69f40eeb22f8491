"""Curves over one stride. A loop has its samples (axis 0) at even phases from 0, and the next would be the first."""

import numpy as np
from numpy.typing import ArrayLike

from . import rotations
from .arrays import Floats
from .signals import hermite

SAMPLES = 48
PHASES = np.arange(SAMPLES) / SAMPLES


def loop_at(loop: Floats, phase: ArrayLike) -> Floats:
    """At any phases, with no corner at a sample."""
    index, u = np.divmod(np.multiply(phase, len(loop)), 1)
    before, start, end, after = (loop.take(index.astype(int) + step, axis=0, mode="wrap") for step in range(-1, 3))
    return hermite(per_row(u, start), start, (end - before) / 2, end, (after - start) / 2)


def blurred(loop: Floats, strides: float) -> Floats:
    """A Gaussian blur over this share of the stride."""
    spectrum = np.fft.rfft(loop, axis=0)
    kept = np.exp(-2 * (np.pi * strides * np.arange(len(spectrum))) ** 2)
    return np.fft.irfft(spectrum * kept.reshape(-1, *[1] * (loop.ndim - 1)), len(loop), axis=0)


def per_row(amounts: ArrayLike, like: ArrayLike) -> Floats:
    """One amount for each row of an array, shaped to multiply it."""
    rows = np.asarray(amounts, float)
    return rows.reshape(rows.shape + (1,) * (np.ndim(like) - rows.ndim))


def as_rotations(axes: Floats) -> Floats:
    """The rotations nearest to means or mixtures of rotations. Each keeps its Y axis."""
    return rotations.basis(axes[..., 0], axes[..., 1])


def basis_parts(bases: Floats) -> Floats:
    """(..., 3, 4): the X axis, the Y axis, the location and the scale, which can be mixed where matrices cannot."""
    axes = as_rotations(bases[..., :3, :3])
    return np.stack([axes[..., 0], axes[..., 1], bases[..., :3, 3], (axes * bases[..., :3, :3]).sum(axis=-2)], axis=-1)


def from_basis_parts(parts: Floats) -> Floats:
    return rotations.transform(as_rotations(parts) * parts[..., None, :, 3], parts[..., 2])
