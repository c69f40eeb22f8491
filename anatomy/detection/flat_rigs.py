"""Joins up a skeleton whose bones all lie side by side, as an export of a control rig's deforming bones can."""

from collections import Counter

import numpy as np

from ...geometry.arrays import Floats, length, unit
from ..skeleton import Skeleton

_ON_THE_MIDLINE = 0.1  # of the furthest that any bone is to one side
_FEWEST_SIBLINGS, _MOST_OF_THE_BONES = 8, 0.7


def joined_by_skin(skeleton: Skeleton, parents: dict[int, int]) -> dict[int, int]:
    """Each bone hangs from the one whose skin it shares, or touches, at its own head. Any other rig stays as it is."""
    common, siblings = Counter(parents.values()).most_common(1)[0]
    if skeleton.skin is None or siblings < max(_FEWEST_SIBLINGS, _MOST_OF_THE_BONES * len(parents)):
        return parents
    points, weights = skeleton.skin.close_look
    if common in parents and weights[:, common].any():  # It is a body, with many parts on it.
        return parents
    bones = [bone for bone, parent in parents.items() if parent == common and weights[:, bone].any()]
    heads, weights = skeleton.rest[bones, :3, 3], weights[:, bones]
    shared = weights.T @ weights
    seams = np.einsum("vi,vj,vk->ijk", weights, weights, points, optimize=True) / np.maximum(shared, 1e-9)[..., None]
    middles = seams.diagonal().T
    # A child starts where the two meet, and its parent's skin is on the other side of that.
    to_seam = length(seams - heads[:, None])
    costs = length(middles - heads[:, None]) / np.maximum(shared / np.diag(shared)[:, None], 1e-3) ** 0.25
    costs[(shared > 0) & (to_seam > to_seam.T)] = np.inf
    sides = _sides(skeleton, heads, middles)
    costs[(sides != 0) & (sides[:, None] != sides)] = np.inf  # What hangs from one side is on that side.

    joined, group = dict(parents), np.arange(len(bones))
    for child, parent in zip(*np.unravel_index(np.argsort(costs, axis=None), costs.shape), strict=True):
        if np.isfinite(costs[child, parent]) and joined[bones[child]] == common and group[child] != group[parent]:
            joined[bones[child]] = bones[parent]
            group[group == group[child]] = group[parent]
    return joined


def _sides(skeleton: Skeleton, heads: Floats, middles: Floats) -> Floats:
    """-1, 0 or 1 for each bone, along whichever axis of the armature its joints mirror best across."""
    centre = heads.mean(axis=0)

    def lopsidedness(axis: Floats) -> float:
        mirrored = heads - 2 * np.outer((heads - centre) @ axis, axis)
        return float(length(mirrored[:, None] - heads).min(axis=1).mean())

    aside = (middles - centre) @ min(unit(skeleton.world[:3, :3].T), key=lopsidedness)
    sides: Floats = np.sign(aside) * (np.abs(aside) > _ON_THE_MIDLINE * np.abs(aside).max())
    return sides
