"""Detection, with what the character's clips add to its bones and its skin."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from bpy.types import Object

from ...anatomy import doubts
from ...anatomy.bone_map import BoneMap
from ...anatomy.detection import likely_maps
from ...anatomy.from_clips import facing_vote, usual_pose, with_flat_feet
from ...anatomy.skeleton import Skeleton
from ...anatomy.soles import body_axes, is_plantigrade
from ...geometry.arrays import unit
from .read_clips import own_clips

_CONVINCING = 0.3  # of `facing_vote`
_UPRIGHT = np.cos(np.radians(35))


def likely_rigs(armature: Object, skeleton: Skeleton) -> Iterator[tuple[Skeleton, BoneMap]]:
    """The likeliest first. Each map comes with the skeleton in the pose that it was found in."""
    maps = likely_maps(skeleton)
    first = next(maps, None)
    if skeleton.skin is None and not (first and _is_a_person(skeleton, first)):
        yield from _standing_as_in_its_clip(armature, skeleton)
    if first:
        yield skeleton, _facing_as_its_clips(armature, skeleton, first)
        yield from ((skeleton, _facing_as_its_clips(armature, skeleton, bone_map)) for bone_map in maps)


def _is_a_person(skeleton: Skeleton, bone_map: BoneMap) -> bool:
    """On two legs, with two arms, and with the shoulders over the hips."""
    if not (is_plantigrade(bone_map) and bone_map.arms) or doubts.FACING in bone_map.doubts or bone_map.tail:
        return False
    shoulders = np.mean([skeleton.head(arm.upper_arm) for arm in bone_map.arms], axis=0)
    hips = np.mean([skeleton.head(leg.segments[0]) for leg in bone_map.legs], axis=0)
    return bool(unit(shoulders - hips) @ body_axes(skeleton, bone_map)[:, 2] > _UPRIGHT)


def _standing_as_in_its_clip(armature: Object, skeleton: Skeleton) -> Iterator[tuple[Skeleton, BoneMap]]:
    """The rest pose of some captures is no pose at all: every bone lies along one axis."""
    for clip in islice(own_clips(armature), 1):
        standing = skeleton.standing(usual_pose(skeleton, clip))
        for bone_map in filter(partial(_is_a_person, standing), islice(likely_maps(standing), 1)):
            yield skeleton.standing(with_flat_feet(standing, bone_map, skeleton.posed(clip))), bone_map


def _facing_as_its_clips(armature: Object, skeleton: Skeleton, bone_map: BoneMap) -> BoneMap:
    if doubts.FACING not in bone_map.doubts:
        return bone_map
    vote = facing_vote(skeleton, bone_map, own_clips(armature))
    if vote < -_CONVINCING:
        return next(likely_maps(skeleton, facing=-body_axes(skeleton, bone_map)[:, 1]), bone_map)
    settled = tuple(doubt for doubt in bone_map.doubts if doubt != doubts.FACING)
    return replace(bone_map, doubts=settled) if vote > _CONVINCING else bone_map
