"""Array types, and vector sums that work on the last axis of any stack.

Single vectors take short cuts, for numpy spends longer preparing to work on three numbers than working on them.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Planar = NDArray[np.complexfloating[Any, Any]]  # points in a plane, which a product turns

X, Y, Z = np.eye(3)


def dot(a: Floats, b: Floats) -> Floats:
    product: Floats = a @ b if b.ndim == 1 else np.einsum("...i,...i->...", a, b)
    return product


def cross(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, which is several times slower on short stacks."""
    (ax, ay, az), (bx, by, bz) = (v.tolist() if v.ndim == 1 else (v[..., 0], v[..., 1], v[..., 2]) for v in (a, b))
    return vector(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def length(v: Floats) -> Floats:
    size: Floats = np.sqrt(dot(v, v))
    return size


def unit(v: Floats, fallback: Floats = Z) -> Floats:
    """`v` at length one, or `fallback` where it has no direction."""
    size = length(v)[..., None]
    if (size[0] if v.ndim == 1 else size.min(initial=1.0)) > 1e-12 and fallback.ndim <= v.ndim:
        return v / size
    return np.where(size > 1e-12, v / np.maximum(size, 1e-12), fallback)


def across(v: Floats, axis: Floats) -> Floats:
    """The part of `v` at right angles to the unit `axis`."""
    return v - axis * dot(v, axis)[..., None]


def vector(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    if not (shape := np.broadcast(x, y, z).shape):
        return np.array([x, y, z], float)
    out = np.empty((*shape, 3), order="F")
    out[..., 0], out[..., 1], out[..., 2] = x, y, z
    return out
