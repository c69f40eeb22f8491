"""The steps of detection: find the sides, the legs and the facing, then the trunk and the arms."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ...errors import NoLegs, Refusal
from ...geometry.arrays import Floats, across, cross, length, unit
from .. import doubts
from ..bone_map import SIDES, BoneMap, LegMap
from ..skeleton import Skeleton
from ..validate_map import require_sound
from .arms import choose_arms, parse_arm
from .facing import SURE, central_bones, forward_votes, own_up, possible_ups
from .legs import (
    LegBones,
    find_blade,
    find_toes,
    knee_direction,
    parse_leg,
    with_hips_for_thighs,
    with_thigh,
    without_blade,
)
from .limbs import Pair, find_legs, find_limbs, is_erect, leg_likeness
from .pegs import stands_on_pegs, with_pegs_cut, with_pegs_whole, with_stiff_knees
from .symmetry import Symmetry, find_symmetries
from .tree import NONE, Chain, Tree, grow_tree
from .trunk import find_column, find_crown, find_head, find_pelvis, find_tail

NO_LEGS = (
    "No legs were found: the armature has no mirrored pair of limbs that it stands on. "
    "If it has legs, press Map by Hand in the Rig panel of the Footfall tab"
)


@dataclass(frozen=True)
class _StandingBody:
    """A body on its legs, which are in pairs from back to front, the left one first."""

    tree: Tree
    symmetry: Symmetry  # its normal points to the left
    legs: list[LegBones]
    others: list[Pair]  # the limbs that are not legs
    forward: Floats
    up: Floats
    is_sure: bool  # of the facing
    may_have_more_legs: bool

    @property
    def hips(self) -> Floats:
        hips: Floats = self.tree.at[[leg.segments[0] for leg in self.legs[:2]]].mean(axis=0)
        return hips

    @cached_property
    def is_erect(self) -> bool:
        return len(self.legs) == 2 and is_erect(self.tree, self.symmetry, self.legs[0].limb, self.up)


def detect(skeleton: Skeleton, facing: Floats | None = None) -> BoneMap:
    """The likeliest map. `facing` is the user's word on which end is the front, in world space."""
    for bone_map in likely_maps(skeleton, facing):
        return bone_map
    raise NoLegs(NO_LEGS)


def likely_maps(skeleton: Skeleton, facing: Floats | None = None) -> Iterator[BoneMap]:
    """The likeliest first. Each is worked out only when it is asked for."""
    if len(skeleton.names) < 2:
        return
    tree = grow_tree(skeleton)
    for symmetry in find_symmetries(tree):
        whole = _sound_map(skeleton, _find_standing_body(tree, symmetry, facing))
        lacks_arms = any(doubts.ARMS in bone_map.doubts for bone_map in whole)
        if ((on_pegs := stands_on_pegs(tree, symmetry)) or lacks_arms) and (cut := with_pegs_cut(tree, symmetry)):
            cut_tree = grow_tree(cut)
            for plane in islice(find_symmetries(cut_tree), 1):
                maps = _sound_map(skeleton, _find_standing_body(cut_tree, plane, facing))
                yield from (each for each in maps if on_pegs or (each.arms and each.legs == whole[0].legs))
        yield from whole
        yield from filter(None, (with_hips_for_thighs(tree, each) for each in whole))
        yield from filter(None, map(with_stiff_knees, whole if len(tree.points) else ()))


def _sound_map(skeleton: Skeleton, stance: _StandingBody | None) -> list[BoneMap]:
    """One or none. In a tangle of bones two parts can claim the same one, and then the legs matter most."""
    if stance is None:
        return []
    whole = with_pegs_whole(_map_body(stance))
    bare = replace(whole, arms=(), tail=())
    for bone_map in (whole, bare, replace(bare, spine=(), neck=(), head="")):
        with suppress(Refusal):
            require_sound(skeleton, bone_map)
            return [replace(bone_map, doubts=_doubts(stance, bone_map))]
    return []


def _find_standing_body(tree: Tree, symmetry: Symmetry, facing: Floats | None) -> _StandingBody | None:
    if not possible_ups(tree, symmetry):
        return None
    limbs = find_limbs(tree, symmetry, possible_ups(tree, symmetry)[0])
    pairs, up = _legs_and_up(tree, symmetry, limbs)
    if not pairs:
        return None

    def parsed(up: Floats) -> list[LegBones]:
        return [parse_leg(tree, symmetry, limb, up, len(pairs) == 1) for pair in pairs for limb in pair]

    legs, usual_up = parsed(up), up
    up = own_up(tree, symmetry, legs, up)
    legs = legs if np.array_equal(up, usual_up) else parsed(up)
    ahead = unit(cross(symmetry.normal, up))
    votes = forward_votes(tree, symmetry, legs, up) if facing is None else float(np.copysign(SURE, ahead @ facing))
    step = 1 if votes >= 0 else -1
    forward = step * ahead
    rows = sorted(
        (legs[i : i + 2][::step] for i in range(0, len(legs), 2)), key=lambda row: _place(tree, row) @ forward
    )
    rows[0] = [with_thigh(tree, leg, symmetry, forward) for leg in rows[0]]
    if len(rows) == 2:
        rows[1] = [without_blade(tree, leg, forward) for leg in rows[1]]
    on_legs = {bone for leg in legs for bone in (*leg.segments, leg.foot)}
    others = [(pair[::step][0], pair[::step][1]) for pair in limbs if not on_legs.intersection(pair[0].joints)]
    is_level = not is_erect(tree, symmetry, pairs[0][0], up)
    may_have_more = is_level and len(find_legs(tree, symmetry, limbs, up, leniency=2.5)) > len(pairs)
    legs = [leg for row in rows for leg in row]
    return _StandingBody(tree, symmetry, legs, others, forward, up, abs(votes) >= SURE, may_have_more)


def _legs_and_up(tree: Tree, symmetry: Symmetry, limbs: list[Pair]) -> tuple[list[Pair], Floats]:
    usual, *others = possible_ups(tree, symmetry)
    if pairs := find_legs(tree, symmetry, limbs, usual):
        return pairs, usual
    most = None if len(tree.points) else 1  # With no skin, a lying person's arms would pass for legs.
    lying = [
        (find_legs(tree, symmetry, limbs, up)[:most], up) for up in others if abs(up @ usual) < 0.9 or up @ usual < 0
    ]
    lying = [(pairs, up) for pairs, up in lying if pairs and len(pairs[0][0].joints) > 2 and not pairs[0][0].sprawls]
    return max(lying, key=lambda found: leg_likeness(tree, found[0][0][0], found[1]), default=([], usual))


def _place(tree: Tree, row: list[LegBones]) -> Floats:
    return tree.at[row[0].segments[0], :] + row[0].end


def _map_body(stance: _StandingBody) -> BoneMap:
    tree, legs, hips = stance.tree, stance.legs, stance.hips
    central = central_bones(tree, stance.symmetry)
    heading = stance.up if stance.is_erect else unit(stance.forward + 0.6 * stance.up)
    crown = find_crown(tree, central, legs[0].segments[0], hips, heading)
    pelvis, fork = find_pelvis(tree, legs[:2], crown)
    column = find_column(tree, pelvis, fork, crown, hips, heading)
    arms = _find_arms(stance, column)
    chest = _chest_place(stance, pelvis, column, arms)
    neck_and_head = column[chest:]
    head = (
        find_head(tree, stance.symmetry, neck_and_head, stance.is_erect, _has_end_bones(stance)) if neck_and_head else 0
    )
    spine, neck = column[:chest], neck_and_head[:head]
    if len(legs) == 2 and not arms and not spine:  # nothing marks the chest
        spine, neck = (neck[:-1], neck[-1:]) if len(neck) > 1 else (neck, [])
    body = {pelvis, fork, *column}
    return BoneMap(
        forward=tree.skeleton.in_armature(stance.forward),
        up=tree.skeleton.in_armature(stance.up),
        pelvis=tree.name(pelvis),
        spine=tree.names(spine),
        neck=tree.names(neck),
        head=tree.name((*neck_and_head, NONE)[head]),
        legs=tuple(_map_leg(stance, number) for number in range(len(legs))),
        arms=tuple(parse_arm(tree, stance.symmetry, limb, side) for limb, side in zip(arms or (), SIDES, strict=False)),
        tail=tree.names(find_tail(tree, central, body, tree.lineage(fork), hips, stance.forward)),
    )


def _has_end_bones(stance: _StandingBody) -> bool:
    """Whether the rig marks its tips with bones, as it does if one more follows a person's only toe."""
    toes = find_toes(stance.tree, stance.legs[0], stance.forward, stance.up)
    return stance.is_erect and len(toes) == 1 and len(stance.tree.family(toes[0])) == 2


def _map_leg(stance: _StandingBody, number: int) -> LegMap:
    tree, leg, count = stance.tree, stance.legs[number], len(stance.legs)
    is_foreleg = count > 2 and number >= count - 2
    usual = stance.up if leg.limb.sprawls else -stance.forward if is_foreleg else stance.forward
    toes = find_toes(tree, leg, stance.forward, stance.up)
    if count > 2:  # a paw or a hoof rolls as one, unless a flat foot has a toe joint of its own
        toes = [toe for toe in toes if tree.parents[toe] == leg.foot and len(toes) == 1]
    # An exporter's end bone is no shin, however long it is.
    is_end_bone = leg.foot == NONE and tree.has_flesh(leg.segments) > tree.has_flesh(tree.family(leg.segments[-1]))
    return LegMap(
        side=SIDES[number % 2],
        segments=tree.names(leg.segments[: -1 if is_end_bone else None]),
        foot=tree.name(leg.foot),
        toes=tree.names(toes),
        knee=tree.skeleton.in_armature(knee_direction(tree, leg, usual, count == 2)),
        blade=tree.name(find_blade(tree, leg, stance.up) if is_foreleg else NONE),
    )


def _upper_limbs(stance: _StandingBody, column: Chain) -> list[Pair]:
    """Pairs on the trunk, clear of the hips and short of the head."""
    tree = stance.tree
    span, hips = stance.legs[-1].span(tree), tree.at[stance.legs[-1].segments[0]]
    head = next((bone for bone in column if tree.named([bone], "head")), NONE)

    def is_upper(root: int) -> bool:
        offset = across(tree.at[root] - hips, stance.symmetry.normal)
        is_clear = length(offset) > 0.25 * span and offset @ stance.up > (0.2 if stance.is_erect else -0.3) * span
        return bool(is_clear) and head not in tree.lineage(root) and bool(column)

    return [pair for pair in stance.others if is_upper(pair[0].joints[0])]


def _find_arms(stance: _StandingBody, column: Chain) -> Pair | None:
    tree, span = stance.tree, stance.legs[-1].span(stance.tree)
    pairs = _upper_limbs(stance, column)
    if len(stance.legs) > 2:  # a centaur's are high above its forelegs, and end in fingers or say what they are
        pairs = [pair for pair in pairs if tree.named(pair[0].joints, "arm")]
    elif not stance.is_erect:  # on a level body, limbs longer than the legs are wings
        pairs = [pair for pair in pairs if tree.span(pair[0].joints) < span]
    return choose_arms(tree, pairs, column, span, stance.forward)


def _chest_place(stance: _StandingBody, pelvis: int, column: Chain, arms: Pair | None) -> int:
    """How many bones of the column are spine: up to the one that carries the arms, forelegs or wings."""
    tree = stance.tree
    wings = [] if stance.is_erect else sorted(_upper_limbs(stance, column), key=lambda pair: -tree.span(pair[0].joints))
    limb = arms[0] if arms else stance.legs[-1].limb if len(stance.legs) > 2 else wings[0][0] if wings else None
    if limb is None or not column:
        return 0
    carriers = tree.lineage(limb.joints[0])
    carrier = next((bone for bone in reversed(carriers) if bone in column), NONE)
    if carrier != NONE:
        return column.index(carrier) + 1
    fork = tree.fork(limb.joints[0], stance.legs[0].segments[0])
    if len(stance.legs) > 2 and fork in (pelvis, *tree.lineage(column[0])[1:]):
        return 0
    # A limb that hangs from the root goes with the last bone that starts before it.
    offsets = tree.at[column] - tree.at[limb.joints[0]]
    return int(np.sum(offsets @ (stance.up if stance.is_erect else stance.forward) < 0))


def _doubts(stance: _StandingBody, bone_map: BoneMap) -> tuple[str, ...]:
    legs, has_trunk = bone_map.legs, bool(bone_map.spine or bone_map.head)
    findings = {
        doubts.FACING: not stance.is_sure,
        doubts.UNEQUAL_LEGS: any(
            len(a.segments) != len(b.segments) for a, b in zip(legs[::2], legs[1::2], strict=True)
        ),
        doubts.MORE_LEGS: stance.may_have_more_legs,
        doubts.KNEES: stance.is_erect and np.dot(legs[0].knee, bone_map.forward) < 0,
        doubts.FEET: not all(leg.foot or len(leg.segments) == 1 for leg in legs),
        doubts.HEAD: has_trunk and not bone_map.head,
        doubts.ARMS: has_trunk and stance.is_erect and not bone_map.arms,
    }
    return tuple(doubt for doubt, holds in findings.items() if holds)
