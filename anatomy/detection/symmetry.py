"""The plane between a body's two sides, and the branches that mirror each other in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...geometry.arrays import Floats, Ints, dot, length, unit
from .tree import NONE, Tree

_PLANES_TRIED = 16
_RIVAL = 0.3  # of the best plane's support
_CLEARLY_BETTER, _MIRRORED_POINTS = 0.5, 60
_MOST_SIBLINGS = 200  # a face can have a thousand bones side by side; limbs are among the longest
_SQUARE = np.cos(np.radians(4))  # a plane this near an axis of the armature was meant to be on it


@dataclass(frozen=True)
class Symmetry:
    normal: Floats  # towards either side: which is the left depends on the facing
    offset: float
    twins: list[tuple[int, int]]  # the roots of mirrored branches, the one on the normal's side first

    def aside(self, points: Floats) -> Floats:
        return points @ self.normal - self.offset

    def mirrored(self, points: Floats) -> Floats:
        return points - 2 * self.aside(points)[..., None] * self.normal


@dataclass(frozen=True)
class _Siblings:
    """Every two branches with one parent."""

    bones: Ints  # (pairs, 2)
    roots: Floats  # (pairs, 2, 3)
    middles: Floats  # (pairs, 2, 3)
    reaches: Floats  # (pairs, 2), to the furthest tip
    bulks: Floats  # (pairs,), the length of all the bones in the smaller branch; less if the two branch differently

    def mismatch(self, plane: Symmetry) -> Floats:
        """Holds for a pose in mid-stride too: beyond their roots, branches need only lie equally far aside."""
        roots = length(plane.mirrored(self.roots[:, 0]) - self.roots[:, 1])
        lopsided = np.abs(plane.aside(self.middles).sum(axis=1))
        mismatch: Floats = roots + 0.5 * lopsided + 0.2 * np.abs(self.reaches[:, 0] - self.reaches[:, 1])
        return mismatch

    def gap(self, plane: Symmetry) -> Floats:
        """Twice how far aside the branch that is nearer the plane lies."""
        gap: Floats = (np.abs(plane.aside(self.roots)) + np.abs(plane.aside(self.middles))).min(axis=1)
        return gap


def find_symmetries(tree: Tree) -> Iterator[Symmetry]:
    """The best plane, and then any that lie across it and are nearly as good."""
    siblings = _siblings(tree)
    longest = np.argsort(-siblings.bulks, kind="stable")[:_PLANES_TRIED]
    planes = _planes_between(tree, siblings, longest)
    supports, taken = [_support(tree, siblings, plane) for plane in planes], list[Symmetry]()
    for support, plane in sorted(zip(supports, planes, strict=True), key=lambda pair: -pair[0]):
        if support >= _RIVAL * max(supports) and all(abs(plane.normal @ each.normal) < 0.5 for each in taken):
            taken.append(plane)
    if len(taken) > 1 and len(tree.points):  # Four legs mirror front to back as well, but a head and a rump do not.
        lopsided = [_lopsidedness(tree, plane) for plane in taken]
        if min(lopsided) < _CLEARLY_BETTER * lopsided[0]:
            taken.insert(0, taken.pop(int(np.argmin(lopsided))))
    for plane in taken:
        yield Symmetry(plane.normal, plane.offset, _twins(tree, siblings, plane))


def _lopsidedness(tree: Tree, plane: Symmetry) -> float:
    """The mean distance from a sample of the skin to its mirror image. Rounding does not count."""
    assert tree.skeleton.skin
    points = tree.skeleton.skin.close_look[0]
    sample = plane.mirrored(points[:: 1 + len(points) // _MIRRORED_POINTS])
    return float(length(sample[:, None] - points).min(axis=1).mean()) + 0.005 * tree.size


def armature_axes(tree: Tree) -> Floats:
    return unit(tree.skeleton.world[:3, :3].T)


def _siblings(tree: Tree) -> _Siblings:
    reach, tip_sum, count = np.zeros(len(tree.at)), tree.at.copy(), np.ones(len(tree.at))
    if tree.has_true_tails:  # Limbs of one bone may all start at one point of the spine.
        leaves = [b for b, parent in tree.parents.items() if not tree.children[b] and _shares_joint(tree, b, parent)]
        tip_sum[leaves] = tree.skeleton.tails[leaves]
    bulk, forks = np.zeros(len(tree.at)), np.ones(len(tree.at))
    parents = np.array([tree.parents.get(bone, NONE) for bone in range(len(tree.at))])
    steps = length(tree.at - tree.at[parents])
    for bone in tree.family(NONE)[:0:-1]:
        if (parent := parents[bone]) != NONE:
            reach[parent] = max(reach[parent], reach[bone] + steps[bone])
            tip_sum[parent] += tip_sum[bone]
            count[parent] += count[bone]
            bulk[parent] += bulk[bone] + steps[bone]
            forks[parent] += forks[bone] - 1 + (bone != tree.children[parent][0])
    families = (sorted(sorted(below, key=lambda b: -reach[b])[:_MOST_SIBLINGS]) for below in tree.children.values())
    bones = np.array([pair for family in families for pair in combinations(family, 2)], int).reshape(-1, 2)
    bulks = bulk[bones].min(axis=1) * forks[bones].min(axis=1) / forks[bones].max(axis=1)
    middles, reaches = (tip_sum / count[:, None])[bones], reach[bones]
    are_alike = reaches.min(axis=1) >= 0.55 * reaches.max(axis=1)
    # A long prop makes one arm unlike the other, but for their first bones.
    seconds = np.array([(*tree.children.get(bone, ()), bone)[0] for bone in range(len(tree.at))])[bones]
    firsts = length(tree.at[seconds] - tree.at[bones])
    hold_a_prop = ~are_alike & (np.ptp(firsts, axis=1) < 0.01 * firsts.min(axis=1))
    middles[hold_a_prop], reaches[hold_a_prop] = tree.at[seconds[hold_a_prop]], firsts[hold_a_prop]
    kept = are_alike | hold_a_prop
    return _Siblings(bones[kept], tree.at[bones[kept]], middles[kept], reaches[kept], bulks[kept])


def _shares_joint(tree: Tree, bone: int, parent: int) -> bool:
    siblings = tree.children[parent][:_MOST_SIBLINGS]
    return any(other != bone and tree.meet(tree.at[other], tree.at[bone]) for other in siblings)


def _planes_between(tree: Tree, siblings: _Siblings, pairs: Ints) -> list[Symmetry]:
    """Each different plane once."""
    roots, axes = siblings.roots[pairs], armature_axes(tree)
    share_root = np.array([tree.meet(*both) for both in roots], bool)
    a, b = np.where(share_root[:, None, None], siblings.middles[pairs], roots).transpose(1, 0, 2)
    normals = unit(a - b)
    nearest = axes[np.abs(normals @ axes.T).argmax(axis=1)]
    normals = np.where(np.abs(dot(nearest, normals))[:, None] > _SQUARE, nearest, normals)
    offsets = dot(normals, a + b) / 2
    marks = np.column_stack([normals, offsets / max(tree.size, 1e-12)]).round(4).tolist()
    return [Symmetry(normals[i], float(offsets[i]), []) for i, mark in enumerate(marks) if mark not in marks[:i]]


def _support(tree: Tree, siblings: _Siblings, plane: Symmetry) -> float:
    astray = length(plane.mirrored(siblings.middles[:, 0]) - siblings.middles[:, 1])
    error = (siblings.mismatch(plane) + 0.1 * astray) / (siblings.gap(plane) + 1e-9 * tree.size + 1e-30)
    support = float((siblings.bulks + 0.01 * tree.size) @ np.exp(-((error / 0.3) ** 2)))
    # A table of a body mirrors front to back as well. Bodies are mostly built across X.
    return support * (1 + 0.2 * abs(float(plane.normal @ armature_axes(tree)[0])))


def _twins(tree: Tree, siblings: _Siblings, plane: Symmetry) -> list[tuple[int, int]]:
    # A file with no mesh often has a frame of its clip for a rest pose, and the trunk then leans off the plane.
    leaning = plane.aside(siblings.roots.mean(axis=1))
    shift = (leaning * (np.abs(leaning) < 0.1 * tree.size) * (siblings.bulks > 0.2 * tree.size))[:, None, None]
    shift = shift * plane.normal
    siblings = replace(siblings, roots=siblings.roots - shift, middles=siblings.middles - shift)
    mismatch, gap, sides = siblings.mismatch(plane), siblings.gap(plane), plane.aside(siblings.middles)
    likely = np.flatnonzero((mismatch < 0.7 * gap) & (gap > 0.004 * tree.size) & (sides.prod(axis=1) < 0))
    twins: list[tuple[int, int]] = []
    taken: set[int] = set()
    for pair in likely[np.argsort(mismatch[likely], kind="stable")]:
        a, b = siblings.bones[pair].tolist()
        if not taken & {a, b}:
            taken |= {a, b}
            twins.append((a, b) if sides[pair, 0] > 0 else (b, a))
    return [pair for pair in twins if not taken.intersection(tree.lineage(pair[0])[:-1])]
