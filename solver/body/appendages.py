"""The parts that trail or stick out, and so may meet the ground: tail bones, wings, capes and carried props."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...anatomy.bone_map import BoneMap
from ...anatomy.claws import claws
from ...anatomy.skeleton import Skeleton, family
from ...geometry import rotations
from ...geometry.arrays import Floats, length

_WAYS = np.array([way for way in product((-1, 0, 1), repeat=3) if any(way)])
_POSES = 5
_LONG_ENOUGH = 0.5  # of its root's height; a shorter part is no nearer to the ground than what carries it


@dataclass(frozen=True)
class Appendage:
    bone: str  # what is turned to lift it, with all that hangs from that
    joint: Floats  # that bone's, in body space
    carrier: str  # the mapped bone that takes its skin along
    points: Floats  # (n, 3) its outermost skin, in body space
    is_held_up: bool = False  # well clear of the ground, where a tail or a cape may trail on it


def appendages_of(
    skeleton: Skeleton, bone_map: BoneMap, from_rest: Floats, bases: Mapping[str, Floats] | None = None
) -> list[Appendage]:
    """Each tail bone with its own skin, each hand with all that it holds, and each other branch of the trunk.

    `bases` (poses, 4, 4) are for bones that a clip poses. A part that it poses from the root is left to it.
    """
    held_up = {above for claw in claws(skeleton, bone_map) for above in (claw, *skeleton.ancestors(claw))}
    trunk = {bone_map.pelvis, *bone_map.spine, *bone_map.neck, bone_map.head} - {""}
    of_body = {above for bone in bone_map.bones for above in (bone, *skeleton.ancestors(bone))}
    parents = {
        name: skeleton.names[i] for name, i in zip(skeleton.names, skeleton.parents.tolist(), strict=True) if i >= 0
    }
    roots = {
        bone: parent for bone, parent in parents.items() if parent in trunk and bone not in {*of_body, *(bases or ())}
    }
    roots |= {bone: bone for bone in bone_map.tail} | {
        arm.upper_arm: arm.hand or arm.forearm for arm in bone_map.arms if arm.forearm
    }
    if skeleton.skin is None or not roots:
        return []
    points, weights = skeleton.skin.close_look
    points, found = rotations.move(from_rest, _posed(skeleton, bases) if bases else points[None]), []
    for bone, carrier in roots.items():
        further = bone_map.tail[bone_map.tail.index(bone) + 1 :] if bone in bone_map.tail else ()
        own = points[
            :,
            weights
            @ (family(skeleton, (carrier if bone in bone_map.bones else bone,)) * (1 - family(skeleton, further)))
            > 0.4,
        ].reshape(-1, 3)
        joint = rotations.move(from_rest, skeleton.head(bone))
        if len(own) and (
            bone in bone_map.tail or length(own - joint).max() > _LONG_ENOUGH * min(joint[2], own[:, 2].min())
        ):
            found.append(Appendage(bone, joint, carrier, outermost(own), bone in held_up))
    return found


def outermost(points: Floats) -> Floats:
    """Those of the points (n, 3) that are the furthest out in some direction."""
    furthest: Floats = points[np.unique((points @ _WAYS.T).argmax(axis=0))]
    return furthest


def _posed(skeleton: Skeleton, bases: Mapping[str, Floats]) -> Floats:
    """(poses, points, 3): the skin in a few of these poses, each point going with the bone that it follows most."""
    assert skeleton.skin
    points, weights = skeleton.skin.close_look
    poses = np.tile(np.eye(4), (_POSES, len(skeleton.names), 1, 1))
    for bone in bases.keys() & skeleton.index.keys():
        poses[:, skeleton.index[bone]] = bases[bone][np.linspace(0, len(bases[bone]) - 1, _POSES).astype(int)]
    return rotations.move((skeleton.posed(poses) @ np.linalg.inv(skeleton.rest))[:, weights.argmax(axis=1)], points)
