"""Which way is up, and which way is forward."""

import numpy as np

from ...geometry.arrays import Floats, Y, Z, across, cross, length, unit
from .legs import LegBones
from .symmetry import Symmetry, armature_axes
from .tree import NONE, Tree

SURE = 0.75  # of `forward_votes`
_UPRIGHT = np.cos(np.radians(14))
_SHOE_FROM = 0.7  # of the way from the knee down to the lowest skin on the shin


def possible_ups(tree: Tree, symmetry: Symmetry) -> list[Floats]:
    """The world's first. The others are for a rest pose that lies down."""
    axes = armature_axes(tree)
    nearest = max((*axes, *-axes), key=lambda axis: axis[2])
    ups = (Z, *axes, *-axes) if nearest[2] < 1 else (nearest, *axes, *-axes)
    return [unit(across(up, symmetry.normal)) for up in ups if abs(up @ symmetry.normal) < 0.7]


def own_up(tree: Tree, symmetry: Symmetry, legs: list[LegBones], up: Floats) -> Floats:
    """`up`, unless the whole body leans: its legs and its trunk alike."""
    hips = np.mean([tree.at[leg.segments[0]] for leg in legs], axis=0)
    ankles = np.mean([leg.end for leg in legs], axis=0)
    rising = unit(across(hips - ankles, symmetry.normal))
    trunk = tree.at[central_bones(tree, symmetry)]
    top = trunk[(trunk @ rising).argmax()] if len(trunk) else hips
    is_straight = unit(top - hips, -rising) @ rising > 0.93 and length(top - hips) > 0.3 * length(hips - ankles)
    axes = armature_axes(tree)
    if len(legs) == 2 and is_straight:
        body = unit(across(top - ankles, symmetry.normal))
        if min(body @ up, rising @ up) < _UPRIGHT and max(body @ up, rising @ up) < _UPRIGHT:
            up = _settled(tree, symmetry, legs, body)
            return next((axis for axis in (*axes, *-axes) if axis @ body > _UPRIGHT and axis @ up > 0.995), up)
    # An object that a clip or the user has tipped a little still has the body upright along its own axis.
    tipped = next((axis for axis in (*axes, *-axes) if _UPRIGHT < axis @ up < 1 - 1e-6), up)
    return unit(across(tipped, symmetry.normal)) if tipped @ rising > up @ rising - 0.002 else up


def central_bones(tree: Tree, symmetry: Symmetry) -> list[int]:
    sides = {root for pair in symmetry.twins for root in pair}
    central = [NONE]
    for bone in central:
        central += [child for child in tree.children[bone] if child not in sides]
    return central[1:]


def forward_votes(tree: Tree, symmetry: Symmetry, legs: list[LegBones], up: Floats) -> float:
    """Above zero where the side of the symmetry's normal is the left. Legs alternate, that side first."""
    ahead = cross(symmetry.normal, up)
    feet = np.mean([_foot_vote(tree, leg, ahead, up) for leg in legs])
    knees = np.mean([_vote(leg.bend(tree) @ ahead, 0.03) for leg in legs]) if len(legs) == 2 else 0.0
    first = legs[0].segments
    names = tree.named(first, "left") - tree.named(first, "right")
    custom = -ahead @ unit(across(armature_axes(tree)[1], up), Y)  # Blender's characters face -Y
    body = _trunk_vote(tree, symmetry, legs, up) + 0.5 * _face_vote(tree, legs, ahead, up)
    return float(feet + knees + body + 0.4 * names + 0.2 * custom)


def _foot_vote(tree: Tree, leg: LegBones, ahead: Floats, up: Floats) -> float:
    """Feet reach further ahead of the ankle than behind it. Toe bones say so more surely than a shoe does."""
    if leg.limb.sprawls:
        return 0.0
    if leg.foot == NONE:  # Its shoe is the lowest skin on the shin. A shin that slants back would mislead.
        skin, knee = tree.skin_of(leg.segments[-1:]), tree.at[leg.segments[-1]]
        drop = (knee - skin) @ up
        reach = (skin[drop > _SHOE_FROM * drop.max(initial=0)] - knee) @ ahead
        is_upright = len(reach) and unit(knee - leg.end) @ up > _UPRIGHT
        return 1.2 * _vote(reach.max() + reach.min(), 0.2 * leg.span(tree)) if is_upright else 0.0
    family = tree.family(leg.foot)
    points = np.concatenate([tree.at[family], tree.skin_of(family)])
    if len(points) == 1 and tree.has_true_tails:
        points = np.vstack([points, tree.skeleton.tails[leg.foot]])
    reach = (points - leg.end) @ ahead
    return (2.2 if len(family) > 1 else 1.2) * _vote(reach.max() + reach.min(), 0.08 * leg.span(tree))


def _face_vote(tree: Tree, legs: list[LegBones], ahead: Floats, up: Floats) -> float:
    """A face takes more vertices than the back of a head does."""
    if tree.skeleton.skin is None or len(legs) > 2:
        return 0.0
    heights = tree.skeleton.skin.points @ up
    top = tree.skeleton.skin.points[heights > heights.max() - 0.2 * np.ptp(heights)] @ ahead
    return _vote(top.mean() - (top.min() + top.max()) / 2, 0.1 * np.ptp(top) + 1e-12) if len(top) else 0.0


def _trunk_vote(tree: Tree, symmetry: Symmetry, legs: list[LegBones], up: Floats) -> float:
    """On a level trunk, the head's end is the higher, has pairs such as ears, and lies further from the root."""
    ahead, central = cross(symmetry.normal, up), central_bones(tree, symmetry)
    hips = tree.at[[leg.segments[0] for leg in legs]]
    span, middle = legs[0].span(tree), hips.mean(axis=0)
    along = (tree.at - middle) @ ahead / span
    heads, tails = ([bone for bone in central if tree.named([bone], meaning)] for meaning in ("head", "tail"))
    vote = _vote(along[tails].sum(), -1.0)
    if len(legs) == 2 and not any(abs(along[bone]) > 0.5 and tree.children[bone] for bone in central):
        return 0.5 * vote
    roots = {(leg.limb.girdle or leg.limb.joints)[0] for leg in legs}
    pairs = [root for root, _ in symmetry.twins if root not in roots and not tree.named([root], "tail")]
    front, back = max(central, key=lambda b: along[b], default=NONE), min(central, key=lambda b: along[b], default=NONE)
    depths = np.array([len(tree.lineage(tree.parents[root])) for root in roots])
    vote += _vote(along[heads].sum(), 0.3) + 0.8 * _vote(along[pairs].sum(), 0.3)
    vote += 0.6 * _vote((tree.at[front] - tree.at[back]) @ up, 0.3 * span)
    return vote + 0.8 * _vote((depths - depths.mean()) @ along[list(roots)], 0.5)


def _settled(tree: Tree, symmetry: Symmetry, legs: list[LegBones], up: Floats) -> Floats:
    """The direction near `up` at which the soles lie flat: where the feet's middle is lowest."""
    skin = tree.skin_of([bone for leg in legs if leg.foot != NONE for bone in tree.family(leg.foot)])
    if len(skin) < 8:
        return up
    ahead, tilts = cross(symmetry.normal, up), np.radians(np.linspace(-10, 10, 201))[:, None]
    ups: Floats = np.cos(tilts) * up + np.sin(tilts) * ahead
    middle = (skin[(skin @ ahead).argmin()] + skin[(skin @ ahead).argmax()]) / 2
    best = int(((skin - middle) @ ups.T).min(axis=0).argmax())
    return ups[best] if 0 < best < len(ups) - 1 else up


def _vote(evidence: float | Floats, convincing: float) -> float:
    return float(np.clip(evidence / convincing, -1, 1))
