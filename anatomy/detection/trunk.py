"""The pelvis, spine, neck, head and tail."""

import numpy as np

from ...geometry.arrays import Floats, length, unit
from .legs import LegBones
from .symmetry import Symmetry
from .tree import NONE, Chain, Tree


def find_crown(tree: Tree, central: list[int], thigh: int, hips: Floats, heading: Floats) -> int:
    """The central bone at the head's end of the body, which lies towards `heading`."""
    reach = (tree.at - hips) @ heading / tree.size
    skinned, base = tree.has_flesh(central), set(tree.lineage(thigh))

    def likeness(bone: int) -> float:
        lineage = tree.lineage(bone)
        # A target that floats before the face hangs from the root, and carries no skin.
        steps = length(np.diff(tree.at[lineage[-2:]], axis=0)).sum() / tree.size if len(lineage) > 1 else 0.3
        is_bare = skinned and not tree.has_flesh(lineage[-2:])
        detour = min([0, *(reach[each] for each in lineage if each not in base)])  # as a tail that curls forwards makes
        return float(reach[bone] + 3 * detour - max(steps - 0.2, 0) - 0.3 * is_bare + 0.1 * tree.named(lineage, "head"))

    return max((bone for bone in central if reach[bone] > 0.02), key=likeness, default=NONE)


def find_pelvis(tree: Tree, hind: list[LegBones], crown: int) -> tuple[int, int]:
    """The pelvis, and the bone that the hind legs fork from, which can be further along the spine."""
    thighs = [leg.segments[0] for leg in hind]
    hips, span = tree.at[thighs].mean(axis=0), hind[0].span(tree)
    away = length(tree.at - hips) / span
    fork = tree.fork(*thighs)
    if fork == NONE or (away[fork] > 0.6 and not tree.has_flesh([fork])):
        nearby = [bone for bone in tree.lineage(crown) if away[bone] < 0.3]
        return (nearby[0], nearby[0]) if nearby else (NONE, NONE) if fork == NONE or away[fork] > 0.8 else (fork, fork)
    pelvis, skinned = fork, tree.has_flesh(tree.lineage(fork) + tree.lineage(crown))
    for above in tree.lineage(fork)[-2::-1]:
        if skinned:
            is_body = tree.has_flesh([above])
        else:
            is_body = tree.skeleton.deforms[above] and not tree.meet(tree.at[above], tree.at[pelvis])
        joins_spine = crown != NONE and pelvis not in tree.lineage(crown)
        if away[above] > 0.4 or tree.name(above) == tree.skeleton.added_root or not (is_body or joins_spine):
            break
        pelvis = above
    return pelvis, fork


def find_column(tree: Tree, pelvis: int, fork: int, crown: int, hips: Floats, heading: Floats) -> Chain:
    """The bones after the pelvis, on the way to the crown. A rig rooted at the chest has some parented backwards."""
    down, up = tree.lineage(crown), tree.lineage(pelvis)
    shared = len(tree.lineage(tree.fork(pelvis, crown)))
    column = up[max(shared - 1, 0) : -1][::-1] + down[shared:]
    rigid = set(tree.lineage(fork)) - set(up)  # to bend these would move the hips
    floor = -0.15 * tree.size
    is_root = {
        bone for bone in up[:shared] if (tree.at[bone] - hips) @ heading < 0 or tree.at[bone, 2] - hips[2] < floor
    }
    return [bone for bone in column if bone not in rigid | is_root and tree.is_body(bone)]


def find_head(tree: Tree, symmetry: Symmetry, above_chest: Chain, is_erect: bool, has_end_bones: bool) -> int:
    """The head's place in the chain from the chest to the crown, which may go on into a jaw, a hat or an end bone."""
    named = [i for i, bone in enumerate(above_chest) if tree.named([bone], "head") and not tree.named([bone], "end")]
    if named:
        return named[0]
    fork = max(above_chest, key=lambda bone: len(tree.children[bone]))
    if len(tree.children[fork]) > (2 if fork == above_chest[0] else 1):  # into eyes, ears or a jaw
        return next(i for i, bone in enumerate(above_chest) if tree.meet(tree.at[bone], tree.at[fork]))
    if has_end_bones and len(above_chest) > 1 and not tree.children[above_chest[-1]]:
        return find_head(tree, symmetry, above_chest[:-1], is_erect, has_end_bones)
    if tree.has_flesh(above_chest):
        return _skull(tree, symmetry, above_chest, is_erect)
    steps = length(np.diff(tree.at[tree.lineage(above_chest[-1])[-3:]], axis=0))
    has_end_bone = (
        not has_end_bones
        and len(above_chest) > 1
        and len(steps) > 1
        and steps[1] > (1.3 if len(above_chest) > 2 else 1.7) * steps[0]
    )
    return len(above_chest) - 1 - int(has_end_bone)


def _skull(tree: Tree, symmetry: Symmetry, chain: Chain, is_erect: bool) -> int:
    """On a person's short neck, the first wide bone. Otherwise the last that is no jaw or beak of a wider one."""
    widths = [2 * float(np.abs(symmetry.aside(skin)).max(initial=0)) for skin in tree.close_up(chain)]
    places = [i for i in range(1, len(chain)) if widths[i] > 0.3 * max(widths)]  # a neck's base takes in the shoulders
    if is_erect:
        return next((i for i in places if widths[i] > 0.8 * max(widths[1:])), 0)
    return next((i for i in reversed(places) if i == 1 or widths[i] > 0.7 * widths[i - 1]), 0)


def find_tail(tree: Tree, central: list[int], body: set[int], base: list[int], hips: Floats, forward: Floats) -> Chain:
    """The longest central chain that leaves the `base` bones backwards."""
    roots = [bone for bone in central if tree.parents[bone] in base and bone not in body]
    middle = set(central)
    chains = [[b for b in chain if b in middle and tree.is_body(b)] for root in roots for chain in tree.chains(root)]
    chains = list(filter(None, chains))
    # Rigify's tails are parented from the tip.
    chains = [
        sorted(chain, key=lambda b: float(length(tree.at[b] - hips))) if _runs_in(tree, chain, hips) else chain
        for chain in chains
    ]

    def is_tail(chain: Chain) -> bool:
        behind = -unit(tree.at[chain] - hips) @ forward
        trails = behind[0] > 0.05 and (behind[len(chain) // 2 :].max() > 0.35 or tree.named(chain, "tail"))
        is_real = tree.named(chain, "tail") or (len(chain) > 1 and tree.has_flesh(chain) >= tree.has_flesh(base))
        return bool(trails) and is_real and not tree.named(chain, "trimming") and not body.intersection(chain)

    return max(filter(is_tail, chains), key=tree.span, default=[])


def _runs_in(tree: Tree, chain: Chain, hips: Floats) -> bool:
    return bool(length(tree.at[chain[0]] - hips) > length(tree.at[chain[-1]] - hips))
