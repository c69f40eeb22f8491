"""A leg's hip, knee, foot and toes among its bones."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Floats, across, length, unit
from ..bone_map import MAX_SEGMENTS, BoneMap
from .limbs import Limb, bottom
from .symmetry import Symmetry
from .tree import NONE, Chain, Tree

_HIGHEST_ANKLE = 0.3  # of the hip's height
_UPRIGHT_SHIN = np.cos(np.radians(25))


@dataclass(frozen=True)
class LegBones:
    limb: Limb
    segments: Chain
    foot: int
    end: Floats  # where the last segment ends

    def points(self, tree: Tree) -> Floats:
        return np.vstack([tree.at[self.segments], self.end])

    def span(self, tree: Tree) -> float:
        return float(length(np.diff(self.points(tree), axis=0)).sum())

    def bend(self, tree: Tree) -> Floats:
        """How far the first joint stands out from a straight line, as a share of that line."""
        hip, knee, ankle = self.points(tree)[:3]
        return across(knee - hip, unit(ankle - hip)) / max(float(length(ankle - hip)), 1e-12)


def parse_leg(tree: Tree, symmetry: Symmetry, limb: Limb, up: Floats, is_biped: bool) -> LegBones:
    ankle = _ankle(tree, limb, up, is_biped)
    if (
        ankle > 2
        and tree.named(limb.joints[ankle : ankle + 1], "heel")
        and tree.named([limb.joints[ankle - 1]], "foot")
    ):
        ankle -= 1
    above, foot = limb.joints[:ankle], (*limb.joints, NONE)[ankle]
    if foot == NONE or tree.has_flesh(above) > tree.has_flesh(tree.family(foot)):
        foot = next(
            (bone for bone in _loose_feet(tree, symmetry, above, up) if not _rises(tree, bone, above, up)), foot
        )
    elif not tree.children[foot] and not tree.has_flesh([foot]):  # It may be only the shin's end bone.
        doubles = (bone for bone in _loose_feet(tree, symmetry, above, up) if tree.meet(tree.at[bone], tree.at[foot]))
        foot = next((bone for bone in doubles if tree.children[bone]), foot)
    if _ends_a_steep_foot(tree, limb, above, foot, up):
        above, foot = above[:-1], above[-1]
    end = tree.skeleton.tails[above[-1]] if foot == NONE else tree.at[foot]
    if is_biped and unit(tree.at[above[-1]] - end) @ up > _UPRIGHT_SHIN:  # Its thighs are only spread for skinning.
        limb = replace(limb, sprawls=False)
    # People's split bones wander off the line, while an animal's wrist can be all but straight.
    corners = _corners(np.vstack([tree.at[above], end]), 0.04 if is_biped else 0.002)
    return LegBones(limb, [above[i] for i in corners[:-1]], foot, end)


def with_thigh(tree: Tree, leg: LegBones, symmetry: Symmetry, forward: Floats) -> LegBones:
    """A hind leg whose first joint points well back starts at a hock's shin: the short bone above it is the thigh."""
    if not leg.limb.girdle or len(leg.segments) == MAX_SEGMENTS or leg.bend(tree) @ forward > -0.15:
        return leg
    thigh = leg.limb.girdle[-1]
    is_sideways = abs(unit(tree.at[leg.segments[0]] - tree.at[thigh]) @ symmetry.normal) > 0.9
    return leg if is_sideways or leg.limb.sprawls else replace(leg, segments=[thigh, *leg.segments])


def without_blade(tree: Tree, leg: LegBones, forward: Floats) -> LegBones:
    """A foreleg whose first joint points forwards, and whose second points back, starts with a shoulder blade."""
    shorter = replace(leg, limb=replace(leg.limb, girdle=leg.segments[:1]), segments=leg.segments[1:])
    has_blade = len(leg.segments) > 2 and leg.bend(tree) @ forward > 0.08 and shorter.bend(tree) @ forward < -0.08
    return shorter if has_blade and not leg.limb.sprawls else leg


def with_hips_for_thighs(tree: Tree, bone_map: BoneMap) -> BoneMap | None:
    """The same legs, read one bone higher. A bird's thigh may pass for a hip bone, and its end bone for a foot."""
    index, legs = tree.skeleton.index, []
    for leg in bone_map.legs:
        above = tree.name(tree.parents[index[leg.segments[0]]])
        is_bare = leg.foot and not tree.has_flesh(tree.family(index[leg.foot])) and len(tree.points)
        if not (is_bare and len(leg.segments) == 2 and above) or above in bone_map.bones:
            return None
        legs.append(replace(leg, segments=(above, leg.segments[0]), foot=leg.segments[1], toes=()))
    return replace(bone_map, legs=tuple(legs)) if len({leg.segments[0] for leg in legs}) == len(legs) else None


def find_blade(tree: Tree, leg: LegBones, up: Floats) -> int:
    """A shoulder blade runs down the ribs to a foreleg, where a clavicle or a hip bone runs across."""
    if not leg.limb.girdle or leg.limb.sprawls or leg.limb.girdle[-1] in leg.segments:
        return NONE
    blade = leg.limb.girdle[-1]
    along = tree.at[leg.segments[0]] - tree.at[blade]
    return blade if tree.is_body(blade) and unit(along) @ up < -0.5 and length(along) > 0.1 * leg.span(tree) else NONE


def find_toes(tree: Tree, leg: LegBones, forward: Floats, up: Floats) -> Chain:
    """On each branch of the foot, the first bone that is well ahead of the ankle and down by the ground."""
    if leg.foot == NONE:
        return []
    family = tree.family(leg.foot)
    ahead, rise = (tree.at - leg.end) @ forward, (tree.at - leg.end) @ up
    least, lowest = 0.05 * leg.span(tree), rise[family].min()
    highest = 0.6 * lowest + 0.02 * leg.span(tree)
    firsts = (
        next((b for b in chain if ahead[b] > least and rise[b] < highest), NONE) for chain in tree.chains(leg.foot)
    )
    toes = sorted(set(firsts) - {NONE}, key=lambda toe: (-len(tree.family(toe)), -round(float(ahead[toe]) / least, 3)))
    if tree.has_flesh([leg.foot]):
        return [toe for toe in toes if tree.has_flesh(tree.family(toe))]
    return toes


def knee_direction(tree: Tree, leg: LegBones, usual: Floats, is_biped: bool) -> Floats:
    """A slight bend at rest says little: people's knees are often modelled locked back, or knocked."""
    bend = leg.bend(tree)
    if is_biped and len(leg.segments) == 2 and not leg.limb.sprawls:
        return usual if bend @ usual > -0.08 else -usual
    return unit(bend) if length(bend) > 0.025 else usual


def _ankle(tree: Tree, limb: Limb, up: Floats, is_biped: bool) -> int:
    """The foot's place among the limb's joints, or one past their end."""
    at = tree.at[limb.joints]
    heights = at @ up - bottom(tree, limb, up)
    heights /= heights.max()
    directions = unit(np.diff(at, axis=0))
    for i in range(2, len(at) - 1):
        straightness = directions[i - 1] @ directions[i]
        lies_flat = abs(directions[i] @ up) < 0.77
        highest = 0.36 if lies_flat else 0.22 if is_biped else 0.1
        if heights[i] < (highest if straightness < 0.985 else 0.1 if straightness < 0.9999 else 0):
            return i
    return len(at) - 1 if len(at) > 2 and heights[-1] < 0.42 else len(at)


def _ends_a_steep_foot(tree: Tree, limb: Limb, above: Chain, tip: int, up: Floats) -> bool:
    """Whether `tip` is only the end bone of a foot that points too steeply down to be known by its slant."""
    if (
        tip == NONE
        or limb.sprawls
        or len(above) < 3
        or tree.has_flesh(tree.family(tip))
        or not tree.has_flesh(above[-1:])
    ):
        return False
    heights = tree.at[above] @ up - tree.at[tip] @ up
    return bool(heights[-1] < _HIGHEST_ANKLE * heights[0])


def _loose_feet(tree: Tree, symmetry: Symmetry, above: Chain, up: Floats) -> Chain:
    """Bones that hang from the root or from an IK control, below the leg's last joint. The likeliest foot is first."""
    knee, thigh = tree.at[above[-1]], tree.span(above[-2:])
    others = set(tree.parents) - set(tree.family(above[0]))
    bones = np.array([bone for bone in sorted(others) if tree.skeleton.deforms[bone]], int)
    offsets = tree.at[bones] - knee
    drop, astray = -offsets @ up, length(across(offsets, up))
    same_side = symmetry.aside(tree.at[bones]) * symmetry.aside(knee) > 0.4 * symmetry.aside(knee) ** 2
    fits = same_side & (drop > 0.2 * thigh) & (drop < 2.5 * thigh) & (astray < 0.8 * drop)
    feet = [bone for bone in bones[fits].tolist() if tree.has_flesh([bone]) >= tree.has_flesh(above)]
    return sorted(
        feet, key=lambda bone: (round(float(length(tree.at[bone] - knee)) / thigh, 2), -len(tree.lineage(bone)))
    )


def _rises(tree: Tree, bone: int, above: Chain, up: Floats) -> bool:
    """Whether it leads up towards the knee's height, as the thigh of a spider's next leg does and no foot would."""
    heights = tree.at[tree.family(bone)] @ up
    return bool(heights.max() > (heights[0] + tree.at[above[-1]] @ up) / 2 and tree.has_flesh(tree.family(bone)[1:]))


def _corners(points: Floats, tolerance: float) -> list[int]:
    """The joints that give a leg its shape. A straight leg's knee is the one nearest its middle."""
    along = np.r_[0, length(np.diff(points, axis=0)).cumsum()]
    corners = [0, len(points) - 1]
    while len(corners) <= MAX_SEGMENTS:
        off = np.zeros(len(points))
        for a, b in zip(corners, corners[1:], strict=False):
            off[a + 1 : b] = length(across(points[a + 1 : b] - points[a], unit(points[b] - points[a])))
        if off.max() < tolerance * along[-1]:
            break
        corners = sorted([*corners, int(off.argmax())])
    return corners if len(corners) > 2 else [0, 1 + int(np.abs(along[1:-1] - along[-1] / 2).argmin()), corners[1]]
