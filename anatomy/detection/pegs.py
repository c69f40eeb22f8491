"""Limbs of one bone, as toys and block figures have. Each is cut in two, so that it is found as any other limb is."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, dot, length
from ..bone_map import BoneMap
from ..skeleton import Skeleton, Skin
from .symmetry import Symmetry
from .tree import Tree

_LOWER_HALF = "\0"  # ends the name of a made-up bone
_SHORTEST = 0.1  # of the skin's height
_ON_THE_FLOOR = 0.04
_FLAT_FOOT = 0.22  # of the height of its hip


def stands_on_pegs(tree: Tree, symmetry: Symmetry) -> bool:
    families = [tree.family(root) for pair in symmetry.twins for root in pair]
    if not len(tree.points) or not families:
        return False
    bottom, height = tree.points[:, 2].min(), np.ptp(tree.points[:, 2])
    lowest = np.array([tree.skin_of(family)[:, 2].min(initial=np.inf) for family in families])
    floor = min(lowest.min() + _ON_THE_FLOOR * height, bottom + height / 4)
    standing = (_fleshy(tree, symmetry, family) for family, low in zip(families, lowest, strict=True) if low < floor)
    return any(len(bones) == 1 and tree.at[bones[0], 2] > lowest.min() + _SHORTEST * height for bones in standing)


def with_pegs_cut(tree: Tree, symmetry: Symmetry) -> Skeleton | None:
    """None if the body has no such limbs."""
    skeleton, skin = tree.skeleton, tree.skeleton.skin
    if skin is None:
        return None
    families = [tree.family(root) for pair in symmetry.twins for root in pair]
    fleshy = (_fleshy(tree, symmetry, family) for family in families)
    ends = {bones[0]: skeleton.end_of(tree.name(bones[0])) for bones in fleshy if len(bones) == 1}
    shortest = _SHORTEST * np.ptp(skin.points[:, 2])
    ends = {bone: end for bone, end in ends.items() if length(end - tree.at[bone]) > shortest}
    deforms = skeleton.deforms.copy()
    deforms[[bone for family in families if ends.keys() & family for bone in family if bone not in ends]] = False
    return _cut(replace(skeleton, deforms=deforms), skin, ends) if ends else None


def _fleshy(tree: Tree, symmetry: Symmetry, bones: list[int]) -> list[int]:
    """Those with skin. Of a leg that has no knee, only the upright one, and neither its flat foot nor a hip bone."""
    fleshy = [bone for bone in bones if tree.has_flesh([bone])]
    heights, aside = tree.at[fleshy, 2] - tree.points[:, 2].min(), np.abs(symmetry.aside(tree.at[fleshy]))
    if len(fleshy) < 2 or heights[0] < _SHORTEST * np.ptp(tree.points[:, 2]):
        return fleshy
    has_hip = len(fleshy) > 2 and aside[0] < 0.3 * aside[1] < 0.15 * heights[1] and heights[1] > 0.85 * heights[0]
    leg = int(has_hip)
    return [fleshy[leg]] if heights[leg + 1 :].max() < _FLAT_FOOT * heights[leg] else fleshy


def with_pegs_whole(bone_map: BoneMap) -> BoneMap:
    """A map of the cut skeleton, for the real one."""

    def real(bone: str) -> str:
        return "" if bone.endswith(_LOWER_HALF) else bone

    legs = (replace(leg, segments=tuple(filter(real, leg.segments)), foot=real(leg.foot)) for leg in bone_map.legs)
    arms = (replace(arm, forearm=real(arm.forearm), hand=real(arm.hand)) for arm in bone_map.arms)
    return replace(bone_map, legs=tuple(legs), arms=tuple(arms))


def with_stiff_knees(bone_map: BoneMap) -> BoneMap | None:
    """For a biped with no foot bones. A long boot on the shin rolls onto its toe at any bend of the knee, which lifts
    the ankle and bends the knee further, so such a leg walks only as one piece."""
    if len(bone_map.legs) > 2 or any(leg.foot or len(leg.segments) != 2 for leg in bone_map.legs):
        return None
    return replace(bone_map, legs=tuple(replace(leg, segments=leg.segments[:1]) for leg in bone_map.legs))


def _cut(skeleton: Skeleton, skin: Skin, ends: dict[int, Floats]) -> Skeleton:
    pegs, tips = list(ends), np.array(list(ends.values()))
    middles = (skeleton.rest[pegs, :3, 3] + tips) / 2

    def weights(vertices: Ints) -> Floats:
        upper = skin.weights(vertices)
        lower = upper[:, pegs] * (dot(skin.points[vertices, None] - middles, tips - middles) > 0)
        upper[:, pegs] -= lower
        return np.hstack([upper, lower])

    tails = skeleton.tails.copy()
    tails[pegs] = middles
    return replace(
        skeleton,
        names=(*skeleton.names, *(skeleton.names[peg] + _LOWER_HALF for peg in pegs)),
        parents=np.r_[skeleton.parents, pegs],
        rest=np.vstack([skeleton.rest, rotations.transform(skeleton.rest[pegs, :3, :3], middles)]),
        tails=np.vstack([tails, tips]),
        deforms=np.r_[skeleton.deforms, np.ones(len(pegs), bool)],
        skin=replace(skin, weights=weights),
    )
