"""Mirrored pairs of chains, and which of them the body stands on."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats, across, length, unit
from .symmetry import Symmetry
from .tree import NONE, Chain, Tree


@dataclass(frozen=True)
class Limb:
    girdle: Chain  # the bones between the trunk and the joint that the limb swings from
    joints: Chain  # from that joint to a tip
    sprawls: bool  # out to the side, as a spider's leg does


_MOST_UNEQUAL = 2.2, 4.0  # how much longer one leg may be than another: of a mammal's, and of a grasshopper's

Pair = tuple[Limb, Limb]  # the one on the side of the symmetry's normal first


def find_limbs(tree: Tree, symmetry: Symmetry, up: Floats) -> list[Pair]:
    """A pair for every tip, so a hand gives five. Those that share bones compete later."""
    pairs = []
    for first, second in symmetry.twins:
        ours, theirs = ([c for c in map(tree.joints, tree.chains(root)) if len(c) > 1] for root in (first, second))
        if not ours or not theirs:
            continue
        tips, counts = symmetry.mirrored(tree.at[[chain[-1] for chain in theirs]]), np.array(list(map(len, theirs)))
        for chain in ours:
            unlike = length(tips - tree.at[chain[-1]]) / tree.size + 0.2 * np.abs(counts - len(chain))
            one, other = _without_prop(tree, chain, theirs[unlike.argmin()])
            pairs.append((_limb(tree, symmetry, one, up), _limb(tree, symmetry, other, up)))
    return pairs


def _without_prop(tree: Tree, one: Chain, other: Chain) -> tuple[Chain, Chain]:
    """Where a limb goes on far beyond its twin, it holds something."""
    shorter, longer = sorted((one, other), key=len)
    joints = len(shorter if tree.span(longer) > 1.8 * tree.span(shorter) else longer)
    return one[:joints], other[:joints]


def _limb(tree: Tree, symmetry: Symmetry, chain: Chain, up: Floats) -> Limb:
    at = tree.at[chain]
    aside, steps = np.abs(symmetry.aside(at)), np.diff(at, axis=0)
    lengths = length(steps)
    # A spider's front legs reach forwards more than sideways, but they arch as the others do.
    heights = at @ up
    ends_in_a_shin = len(chain) == 3 and tree.has_flesh(chain[-1:])  # It then goes on well beyond its last joint.
    arches = heights.max() - max(heights[0], heights[-1]) > 0.12 * (lengths.sum() + ends_in_a_shin * lengths[-1])
    sprawls = bool(aside[-1] - aside[0] > (0.1 if arches else 0.4) * lengths.sum())
    # A hip or a collar bone starts on the spine and goes straight out, even in a limb with no foot or hand.
    is_stub = len(chain) > 2 and aside[0] < 0.3 * aside[1] and aside[1] - aside[0] > 0.8 * lengths[0]
    start = int(
        is_stub and lengths[0] < lengths[1] and not arches and (len(chain) > 3 or ends_in_a_shin or not sprawls)
    )
    while len(chain) - start > 3:
        is_short = lengths[start] < (0.15 if sprawls else 0.33) * lengths[start:].sum()
        goes_aside = aside[start] < 0.65 * aside[start + 1] or aside[start + 1] - aside[start] > 0.9 * lengths[start]
        leads_out = sprawls or goes_aside or steps[start] @ up > 0 or tree.named([chain[start]], "girdle")
        leads_out |= lengths[start] < 0.1 * lengths[start + 1]  # too short to be a thigh, wherever it points
        is_split = steps[start] @ steps[start + 1] > 0.995 * lengths[start] * lengths[start + 1]
        # Then only a shin and a paw follow.
        is_thigh = lengths[start + 2 :].sum() < 0.5 * lengths[start + 1] < lengths[start]
        if not (is_short and leads_out) or is_split or is_thigh:
            break
        start += 1
    return Limb(chain[:start], chain[start:], sprawls)


def find_legs(tree: Tree, symmetry: Symmetry, pairs: list[Pair], up: Floats, leniency: float = 1.0) -> list[Pair]:
    """The likeliest pair first. With more `leniency`, further pairs may stop higher above the ground."""
    standing = [pair for pair in pairs if _descends(tree, pair[0], up) and _descends(tree, pair[1], up)]
    if not standing:
        return []
    bottoms = [_pair_bottom(tree, pair, up) for pair in standing]
    heights = [float((tree.at[pair[0].joints] @ up).max()) - min(bottoms) for pair in standing]
    gaps = [(low - min(bottoms)) / height for low, height in zip(bottoms, heights, strict=True)]
    ranked = sorted(range(len(standing)), key=lambda i: 6 * gaps[i] - leg_likeness(tree, standing[i][0], up))
    legs, floor = [standing[ranked[0]]], bottoms[ranked[0]]
    reach = 0.12 if tree.has_flesh(legs[0][0].joints) else 0.25  # joints stop short of the ground, skin does not
    for i in ranked[1:]:
        is_down = abs(bottoms[i] - floor) < leniency * reach * heights[i]
        if is_down and all(_stands_beside(tree, symmetry, standing[i][0], leg, up) for leg, _ in legs):
            legs.append(standing[i])
    return legs if _holds_up_body(tree, legs[0][0], floor, up) else []


def _pair_bottom(tree: Tree, pair: Pair, up: Floats) -> float:
    """One foot may be lifted in mid-stride, but where one side alone is far lower, it holds a staff."""
    low, high = sorted(bottom(tree, limb, up) for limb in pair)
    return low if high - low < 0.35 * tree.span(pair[0].joints) else high


def bottom(tree: Tree, limb: Limb, up: Floats) -> float:
    """How low the limb reaches, by its skin where it has any."""
    skin = tree.skin_of(tree.family(limb.joints[1]))
    tail = tree.skeleton.tails[limb.joints[-1:]]
    is_short = length(tail[0] - tree.at[limb.joints[-1]]) < 0.15 * tree.span(limb.joints)
    needs_tail = len(limb.joints) == 2 or (tree.has_true_tails and (limb.sprawls or is_short))
    lowest = float((np.concatenate([tree.at[limb.joints], skin]) @ up).min())
    if not needs_tail or len(skin):
        return lowest
    # An invented tail can reach far below the body.
    is_trusted = tree.has_true_tails and not len(tree.points)
    floor = -np.inf if is_trusted else (np.concatenate([tree.at, tree.points]) @ up).min()
    return min(lowest, float(max(tail[0] @ up, floor)))


def leg_likeness(tree: Tree, limb: Limb, up: Floats) -> float:
    """Legs have a few long bones and end in a foot. Skirts, capes and hair have many, all alike."""
    steps = np.diff(tree.at[limb.joints], axis=0)
    lengths = length(steps)
    long_bones = np.sort(lengths)[-2:].sum() / lengths.sum() if len(lengths) > 1 else 0.5
    turns = length(np.diff(unit(steps), axis=0))
    has_foot = len(steps) > 2 and turns[1:].max() > 0.5 and abs(unit(steps[-1]) @ up) < 0.9
    names = tree.named(limb.joints, "leg") - tree.named(limb.joints, "heel") - 2 * tree.named(limb.joints, "trimming")
    drop = min(float(-steps.sum(axis=0) @ up) / tree.size, 0.4)
    tip = limb.joints[-1:]
    beyond = np.vstack([tree.skin_of(tip), tree.skeleton.tails[tip] if tree.has_true_tails else tree.at[tip]])
    bulk = min(length(beyond - tree.at[tip]).max() / lengths.sum(), 0.3) * (len(steps) > 1)  # a foot, not a spur
    # An exported control rig has a pole or a pivot on the foot, which stops short of the ground that the toes are on.
    short = (tree.at[tip[0]] @ up - bottom(tree, limb, up)) / lengths.sum() * (not tree.has_flesh(tip))
    return float(
        long_bones
        - 4 * max(short - 0.15, 0)
        + 0.7 * has_foot
        + 2 * tree.has_flesh(limb.joints[:-1])
        + 0.5 * names
        + drop
        + bulk
    )


def is_erect(tree: Tree, symmetry: Symmetry, leg: Limb, up: Floats) -> bool:
    """Whether the trunk rises from these hips, as a person's does, or lies level, as a dog's or a bird's."""
    hip = tree.at[leg.joints[0]]
    branches = [tree.parents[root] for root, _ in symmetry.twins]
    trunk = list({bone for fork in branches for bone in tree.lineage(fork)})
    offsets = across(tree.at[trunk or leg.joints[:1]] - hip, symmetry.normal)
    offsets = offsets[offsets @ up > -0.3 * tree.span(leg.joints)]  # a root on the floor is no part of the trunk
    rise, spread = float((offsets @ up).max(initial=0)), float(length(across(offsets, up)).max(initial=0))
    return not leg.sprawls and spread < max(rise, 0.12 * tree.span(leg.joints))


def _descends(tree: Tree, limb: Limb, up: Floats) -> bool:
    span = tree.span(limb.joints)
    least_drop = (0.15 if limb.sprawls and len(limb.joints) > 2 else 0.45) * span
    above_the_end = limb.joints if limb.sprawls else limb.joints[:-1]  # A spider's last joint may be its knee.
    return span > 0.04 * tree.size and (tree.at[above_the_end] @ up).max() - bottom(tree, limb, up) > least_drop


def _stands_beside(tree: Tree, symmetry: Symmetry, limb: Limb, leg: Limb, up: Floats) -> bool:
    """Whether a limb that reaches the ground is one more leg, and no toe, double, skirt, cape or long arm."""
    if limb.joints[0] in leg.joints or leg.joints[0] in limb.joints or tree.named(limb.joints, "trimming"):
        return False
    span, own = tree.span(leg.joints), tree.span(limb.joints)
    most = _MOST_UNEQUAL[leg.sprawls or limb.sprawls]
    if tree.has_flesh(leg.joints) > tree.has_flesh(limb.joints) or not span / most < own < most * span:
        return False
    hips_apart = across(tree.at[limb.joints[0]] - tree.at[leg.joints[0]], symmetry.normal)
    if is_erect(tree, symmetry, leg, up):
        return float(length(across(hips_apart, up))) > max(0.45 * span, 0.7 * abs(float(hips_apart @ up)))
    return bool(length(tree.at[limb.joints[1]] - tree.at[leg.joints[1]]) > 0.1 * span)


def _holds_up_body(tree: Tree, leg: Limb, floor: float, up: Floats) -> bool:
    """Arms, ears and fins hang down too, but more of the body lies below them."""
    height = float((tree.at[leg.joints] @ up).max()) - floor
    parent = tree.parents[(leg.girdle or leg.joints)[0]]
    below = [bone for bone in tree.lineage(parent)[1:] if tree.at[bone] @ up < floor - 0.5 * height]
    is_arm = tree.named(leg.joints, "arm") and not tree.named(leg.joints, "leg")
    trunk = tree.at[tree.lineage(parent)[-3:]] @ up if parent != NONE else np.zeros(1)
    hangs_from_chest = len(trunk) == 3 and bool(np.all(np.diff(trunk) > 0.1 * height))
    return not (hangs_from_chest and (is_arm or bool(below)))
