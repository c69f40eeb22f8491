"""The bones that make up the body, joined as the body is, which is not always as they are parented."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from ...geometry.arrays import Bools, Floats, Ints, dot, length, unit
from ..skeleton import Skeleton, Skin
from .flat_rigs import joined_by_skin
from .hints import meanings

NONE = -1
Chain = list[int]  # bones, each the parent of the next

_SKIN_POOL, _SKIN_SPREAD, _SKIN_PER_JOINT = 3000, 250, 4  # vertices
_FEWEST_BONES = 4  # two legs' worth; where fewer deform, the flag says nothing
_LOW_SKIN, _LOW_JOINT = 0.08, 0.35  # of the skin's height
_ANKLE_BELOW_KNEE = 0.6  # of the knee's height
_ADJOINING = 0.15  # of the skeleton's size
_SAME_PLACE = 1e-3  # of the skeleton's size


@dataclass(frozen=True)
class Tree:
    """Bones are indices into the skeleton. Places are in world space."""

    skeleton: Skeleton
    parents: dict[int, int]  # of the body's bones only
    size: float
    points: Floats  # a sample of the skin
    weights: Floats  # (points, bones)

    @cached_property
    def at(self) -> Floats:
        return self.skeleton.rest[:, :3, 3]

    @cached_property
    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {bone: [] for bone in (NONE, *self.parents)}
        for bone, parent in self.parents.items():
            children[parent].append(bone)
        return children

    @cached_property
    def flesh(self) -> Floats:
        """How much of the sampled skin each bone carries, in vertices."""
        flesh: Floats = self.weights.sum(axis=0)
        return flesh

    @cached_property
    def has_true_tails(self) -> bool:
        links = [(bone, below[0]) for bone, below in self.children.items() if bone != NONE and len(below) == 1]
        joined = [self.meet(self.skeleton.tails[bone], self.at[child]) for bone, child in links]
        return 2 * sum(joined) > len(joined)

    def meet(self, a: Floats, b: Floats) -> bool:
        return math.dist(a.tolist(), b.tolist()) < _SAME_PLACE * self.size

    def is_body(self, bone: int) -> bool:
        """False for mechanism that is in the tree only because it joins branches."""
        return bool(self.skeleton.deforms[bone]) or self.skeleton.deforms.sum() < _FEWEST_BONES

    def has_flesh(self, bones: Iterable[int]) -> bool:
        return any(self.flesh[bone] > 0.02 for bone in bones)

    def skin_of(self, bones: Sequence[int]) -> Floats:
        return self.points[self.weights[:, bones].sum(axis=1) > 0.5, :]

    def close_up(self, chain: Chain) -> list[Floats]:
        """Each bone's skin, from a denser sample than the tree's own."""
        assert self.skeleton.skin
        skin = self.skeleton.skin
        pool = _thinned(np.arange(len(skin.points)), _SKIN_POOL)
        away = length(skin.points[pool, None] - self.at[chain]).min(axis=1)
        near = _thinned(pool[away < 0.25 * self.size], _SKIN_SPREAD)
        points, weights = np.vstack([self.points, skin.points[near]]), np.vstack([self.weights, skin.weights(near)])
        return [points[weights[:, bone] > 0.5] for bone in chain]

    def named(self, bones: Iterable[int], meaning: str) -> bool:
        return any(meaning in meanings(self.skeleton.names[bone]) for bone in bones)

    def names(self, bones: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.name(bone) for bone in bones)

    def name(self, bone: int) -> str:
        return "" if bone == NONE else self.skeleton.names[bone]

    def lineage(self, bone: int) -> Chain:
        """From the root down to the bone."""
        chain = []
        while bone != NONE:
            chain.append(bone)
            bone = self.parents[bone]
        return chain[::-1]

    def fork(self, *bones: int) -> int:
        """The lowest bone that carries all of these."""
        shared = [level[0] for level in zip(*map(self.lineage, bones), strict=False) if len(set(level)) == 1]
        return shared[-1] if shared else NONE

    def family(self, bone: int) -> list[int]:
        """The bone and all below it, parents first."""
        family = [bone]
        for member in family:
            family += self.children[member]
        return family

    def chains(self, root: int) -> list[Chain]:
        """From `root` to each of the tips below it."""
        start = len(self.lineage(root)) - 1
        return [self.lineage(bone)[start:] for bone in self.family(root) if not self.children[bone]]

    def joints(self, chain: Chain) -> Chain:
        """Without the bones that start where their parent does."""
        return chain[:1] + [b for a, b in zip(chain, chain[1:], strict=False) if not self.meet(self.at[a], self.at[b])]

    def span(self, chain: Chain) -> float:
        return sum(starmap(math.dist, pairwise(self.at[chain].tolist())))


def grow_tree(skeleton: Skeleton) -> Tree:
    heads = skeleton.rest[:, :3, 3]
    size = _size(skeleton)
    deforms = skeleton.deforms if skeleton.deforms.sum() >= _FEWEST_BONES else np.ones(len(heads), bool)
    points, weights = _sample_skin(skeleton.skin, heads[deforms], len(heads))
    tree = Tree(skeleton, joined_by_skin(skeleton, _body_parents(skeleton, deforms, size)), size, points, weights)
    tree = replace(tree, parents=_without_strays(tree))
    tree = replace(tree, parents=_rejoined(tree))
    return replace(tree, parents=_with_loose_feet(tree))


def _size(skeleton: Skeleton) -> float:
    """Across the joints, but for any that are far from the skin: some exporters leave the root a long way off."""
    heads = skeleton.rest[:, :3, 3]
    if skeleton.skin:
        low, high = skeleton.skin.box
        is_near = length(heads - (low + high) / 2) < 2 * length(high - low)
        heads = heads[is_near] if is_near.sum() >= _FEWEST_BONES else heads
    return 2 * float(length(heads - heads.mean(axis=0)).max())


def _sample_skin(skin: Skin | None, joints: Floats, bones: int) -> tuple[Floats, Floats]:
    """Weights are slow to read, so take a few vertices from all over, from the bottom and from beside each joint."""
    if skin is None:
        return np.empty((0, 3)), np.empty((0, bones))
    pool = _thinned(np.arange(len(skin.points)), _SKIN_POOL)
    points, joints = skin.points[pool] - joints[0], joints - joints[0]
    distances = (-2 * joints).astype(np.float32) @ points.astype(np.float32).T
    distances += dot(points, points).astype(np.float32)
    # The nearest in each share of the pool, which is far quicker to find than the nearest few.
    shares = range(min(_SKIN_PER_JOINT, len(pool)))
    nearest = np.concatenate([i + len(shares) * distances[:, i :: len(shares)].argmin(axis=1) for i in shares])
    lowest = np.argsort(points[:, 2])[: len(pool) // 20]
    chosen = np.unique(np.concatenate([_thinned(pool, _SKIN_SPREAD), pool[nearest], pool[_thinned(lowest, 60)]]))
    return skin.points[chosen], skin.weights(chosen)


def _thinned(items: Ints, count: int) -> Ints:
    return np.take(items, np.linspace(0, len(items) - 1, min(count, len(items))).astype(int))


def _body_parents(skeleton: Skeleton, deforms: Bools, size: float) -> dict[int, int]:
    """Control rigs hang deforming bones from mechanism bones. Such a bone stands for its deforming double."""
    parents: dict[int, int] = {}
    raw: list[int] = skeleton.parents.tolist()
    heads, directions = skeleton.rest[:, :3, 3], unit(skeleton.rest[:, :3, 1])

    def double_of(bone: int) -> int:
        alike = deforms & (length(heads - heads[bone]) < _SAME_PLACE * size) & (directions @ directions[bone] > 0.999)
        return int(alike.argmax()) if alike.any() and not deforms[bone] else bone

    def hangs_from(bone: int, above: int) -> bool:
        while bone not in (NONE, above):
            bone = parents.get(bone, raw[bone])
        return bone == above

    waiting = np.flatnonzero(deforms).tolist()
    for bone in waiting:
        above = raw[bone]
        while above != NONE and not deforms[above] and hangs_from(double_of(above), bone):
            above = raw[above]
        parents[bone] = parent = above if above == NONE or deforms[above] else double_of(above)
        if parent != NONE and not deforms[parent] and parent not in waiting:
            waiting.append(parent)
    for bone in (bone for bone in waiting if not deforms[bone]):  # keep only the mechanism that joins branches
        below = [child for child, parent in parents.items() if parent == bone]
        if len(below) == 1:
            parents[below[0]] = parents.pop(bone)
    return parents


def _without_strays(tree: Tree) -> dict[int, int]:
    """Some exporters lose the place of each bone that has no skin, and leave it on the root, far from its parent."""
    parents = dict(tree.parents)
    for bone in (bone for bone in tree.parents if len(tree.points) and not tree.has_flesh([bone])):
        root, *between = tree.lineage(bone)[:-1] or [bone]
        if tree.meet(tree.at[bone], tree.at[root]) and not all(tree.meet(tree.at[b], tree.at[root]) for b in between):
            above = parents.pop(bone)
            parents |= {child: above for child, parent in parents.items() if parent == bone}
    return parents


def _rejoined(tree: Tree) -> dict[int, int]:
    """A bone that hangs from the root but starts at a childless bone's tail carries on from there."""
    parents, tails = dict(tree.parents), tree.skeleton.tails
    bones = np.array([bone for bone in parents if tree.skeleton.deforms[bone]], int)
    for tip in (bone for bone in parents if not tree.children[bone]):
        for bone in bones[length(tree.at[bones] - tails[tip]) < _SAME_PLACE * tree.size].tolist():
            parent, above = parents[bone], tip
            while above not in (NONE, bone):
                above = parents[above]
            is_loose = parent == NONE or (parents[parent] == NONE and not tree.meet(tails[parent], tree.at[bone]))
            if (
                above == NONE
                and is_loose
                and tree.has_flesh([bone]) >= tree.has_flesh([tip])
                and _leads_on(tree, tip, bone)
            ):
                parents[bone] = tip
                break
    return parents


def _leads_on(tree: Tree, tip: int, bone: int) -> bool:
    """False for a hip bone that ends where its sibling the thigh starts, since the thigh is on the body already."""
    parent = tree.parents[bone]
    return (
        parent == NONE
        or not tree.skeleton.deforms[parent]
        or bool(length(tree.at[bone] - tree.at[parent]) > 0.2 * tree.size)
    )


def _with_loose_feet(tree: Tree) -> dict[int, int]:
    """Exported control rigs skin the feet to bones on the root. Each goes on the leg that its skin joins."""
    feet = [bone for bone in tree.parents if _is_loose_foot(tree, bone)] if len(tree.points) else []
    if not feet or not tree.skeleton.skin:
        return tree.parents
    points, weights = tree.skeleton.skin.close_look
    parents, flesh = dict(tree.parents), weights.sum(axis=0)
    of_feet = {bone for foot in feet for bone in tree.family(foot)}
    tips = [b for b in parents if b not in of_feet and flesh[b] > 0 and not flesh[tree.family(b)[1:]].any()]

    tips = [tip for tip in tips if sum(flesh[tree.family(b)].any() for b in tree.children[parents[tip]]) == 1]

    def gap(foot: int, tip: int) -> float:
        on_foot, on_tip = weights[:, tree.family(foot)].sum(axis=1), weights[:, tip]
        bottom = points[on_foot > 0.1, 2].min(initial=np.inf)
        if tree.at[foot, 2] - bottom >= _ANKLE_BELOW_KNEE * (tree.at[tip, 2] - bottom):
            return np.inf
        nearest = length(points[on_foot > 0.1, None] - points[on_tip > 0.1]).min(initial=np.inf)
        shared = (on_foot @ on_tip) / max(on_foot.sum(), 1e-9)
        return float(nearest + 0.1 * length(tree.at[foot] - tree.at[tip]) - _ADJOINING * tree.size * shared)

    for apart, foot, tip in sorted((gap(foot, tip), foot, tip) for foot in feet for tip in tips):
        if apart < _ADJOINING * tree.size and foot in feet and tip in tips:
            parents = {bone: parent for bone, parent in parents.items() if bone not in tree.family(tip)[1:]}
            parents[foot] = tip
            feet.remove(foot)
            tips.remove(tip)
    return parents


def _is_loose_foot(tree: Tree, bone: int) -> bool:
    """Whether the bone hangs from nothing that is skinned, and all that it carries is down by the floor."""
    bottom, height, parent = tree.points[:, 2].min(), np.ptp(tree.points[:, 2]), tree.parents[bone]
    if tree.at[bone, 2] > bottom + _LOW_JOINT * height or len(tree.skin_of(tree.lineage(parent))):
        return False
    heights = tree.skin_of(tree.family(bone))[:, 2]
    is_low = len(heights) and heights.min() < bottom + _LOW_SKIN * height and heights.max() < bottom + height / 2
    return bool(is_low and tree.has_flesh([bone]) and not tree.meet(tree.at[bone], tree.skeleton.tails[parent]))
