"""Detection, with what the character's clips add to its bones and its skin."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bpy.types import Object

from ...anatomy import doubts
from ...anatomy.bone_map import BoneMap
from ...anatomy.detection import likely_maps
from ...anatomy.from_clips import facing_vote, usual_pose, with_flat_feet
from ...anatomy.skeleton import Skeleton
from ...anatomy.soles import body_axes, is_plantigrade
from .read_clips import own_clips

_CONVINCING = 0.3  # of `facing_vote`


def likely_rigs(armature: Object, skeleton: Skeleton) -> Iterator[tuple[Skeleton, BoneMap]]:
    """The likeliest first. Each map comes with the skeleton in the pose that it was found in."""
    maps = likely_maps(skeleton)
    first = next(maps, None)
    if skeleton.skin is None and not (first and _is_a_person(first)):
        yield from _standing_as_in_its_clip(armature, skeleton)
    if first:
        yield skeleton, _facing_as_its_clips(armature, skeleton, first)
        yield from ((skeleton, _facing_as_its_clips(armature, skeleton, bone_map)) for bone_map in maps)


def _is_a_person(bone_map: BoneMap) -> bool:
    return (
        is_plantigrade(bone_map) and bool(bone_map.arms) and doubts.FACING not in bone_map.doubts and not bone_map.tail
    )


def _standing_as_in_its_clip(armature: Object, skeleton: Skeleton) -> Iterator[tuple[Skeleton, BoneMap]]:
    """The rest pose of some captures is no pose at all: every bone lies along one axis."""
    for clip in islice(own_clips(armature), 1):
        standing = skeleton.standing(usual_pose(skeleton, clip))
        for bone_map in filter(_is_a_person, islice(likely_maps(standing), 1)):
            yield skeleton.standing(with_flat_feet(standing, bone_map, skeleton.posed(clip))), bone_map


def _facing_as_its_clips(armature: Object, skeleton: Skeleton, bone_map: BoneMap) -> BoneMap:
    if doubts.FACING not in bone_map.doubts:
        return bone_map
    vote = facing_vote(skeleton, bone_map, own_clips(armature))
    if vote < -_CONVINCING:
        return next(likely_maps(skeleton, facing=-body_axes(skeleton, bone_map)[:, 1]), bone_map)
    settled = tuple(doubt for doubt in bone_map.doubts if doubt != doubts.FACING)
    return replace(bone_map, doubts=settled) if vote > _CONVINCING else bone_map
