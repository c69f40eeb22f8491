"""Least squares over time, where a sample depends only on its neighbours. Linear in the number of samples."""

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.rotations import inverse as transposed


def smoothest(normal: Floats, pull: Floats, stiffness: Floats) -> Floats:
    """The x (samples, parts) that minimises the sum of x.normal.x - 2 pull.x + stiffness (second difference of x)^2.

    `normal` is (samples, parts, parts) and positive definite; `stiffness` is (samples, parts).
    """
    count, parts = pull.shape
    pairs = (count + 1) // 2
    # The stiffness, where a second difference is centred, with a spare at each end.
    centres = np.zeros((2 * pairs + 2, parts))
    centres[2:count] = stiffness[1:-1]
    before, at, after = centres[:-2], centres[1:-1], centres[2:]
    own, next_one, next_two = (
        band[..., None] * np.eye(parts) for band in (before + 4 * at + after, -2 * (at + after), after)
    )
    own[:count] += normal
    own[count:] += np.eye(parts)
    # Taken two samples at a time, the five bands become three.
    diagonal = np.block([[own[::2], next_one[::2]], [next_one[::2], own[1::2]]])
    upper = np.block([[next_two[::2], 0 * own[::2]], [next_one[1::2], next_two[1::2]]])
    right = np.pad(pull, ((0, count % 2), (0, 0))).reshape(pairs, -1, 1)
    return _tridiagonal(diagonal, upper[:-1], right).reshape(-1, parts)[:count]


def _tridiagonal(diagonal: Floats, upper: Floats, right: Floats) -> Floats:
    """A symmetric system of blocks, by cyclic reduction: the odd unknowns are put in terms of the even ones."""
    if len(diagonal) == 1:
        return np.linalg.solve(diagonal, right)
    undone = np.linalg.inv(diagonal[1::2])
    down, up = upper[::2], upper[1::2]  # from each even unknown to the next odd one, and from that to the next even
    odd, inner = len(down), len(up)
    by_down, by_up = down @ undone, transposed(up) @ undone[:inner]
    even_diagonal, even_right = diagonal[::2].copy(), right[::2].copy()
    even_diagonal[:odd] -= by_down @ transposed(down)
    even_diagonal[1:] -= by_up @ up
    even_right[:odd] -= by_down @ right[1::2]
    even_right[1:] -= by_up @ right[1::2][:inner]

    solution = np.empty_like(right)
    solution[::2] = even = _tridiagonal(even_diagonal, -by_down[:inner] @ up, even_right)
    solution[1::2] = undone @ right[1::2] - transposed(by_down) @ even[:odd]
    solution[1::2][:inner] -= transposed(by_up) @ even[1:]
    return solution
