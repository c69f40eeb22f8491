"""What is wrong with a few poses of a trial walk, as Blender evaluated them."""

from dataclasses import dataclass

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, Ints, length
from .bone_map import BoneMap
from .claws import claws
from .companions import companions
from .patches import standing_patches
from .skeleton import Skeleton, Skin, family
from .soles import body_axes, leg_joints

_FOOT_ASTRAY, _JOINT_ASTRAY = 0.002, 0.2  # leg lengths
_ABOUT_A_FOOT = 0.2 * np.vstack([np.zeros(3), np.eye(3)])  # leg lengths from the ankle, so that a turn shows too
_MOSTLY = 0.9  # of a vertex's weight
_BONE_ASKEW = np.radians(30)
# Of the body's size. Coarse skin stretches at a joint, but hardly twice as far as skin that is left behind.
_TORN_FROM_THE_BODY, _TORN_AT_A_JOINT = 0.1, 0.2
STRETCHED = 0.075  # of the body's size; an edge at a joint that bends hard grows by less
_SUNKEN, _BURIED, _HOVERING = 0.01, 0.05, 0.03  # of the body's size
_MOST_WEIGHED = 200  # vertices


@dataclass(frozen=True)
class TrialFault:
    bone: str
    what: str  # a clause
    is_grave: bool = True  # otherwise the character walks, but another map might serve it better
    remedy: str = ""  # where the bone map is not to blame


def stray_bones(
    skeleton: Skeleton, bone_map: BoneMap, sent: dict[str, Floats], seen: dict[str, Floats]
) -> list[TrialFault]:
    """The bones that did not go where they were sent, from the pelvis outwards. Both are deltas from rest."""
    size = float(length(np.diff(leg_joints(skeleton, bone_map.legs[0]), axis=0)).sum())
    feet = {leg.foot or leg.segments[-1]: leg_joints(skeleton, leg)[-1] for leg in bone_map.legs}
    on_limbs = set(bone_map.limb_bones)
    faults = []
    # A tail may wave otherwise than it was sent and look none the worse, as where its bones point to its root.
    for bone in (bone for bone in bone_map.bones if bone in sent and bone not in bone_map.tail):
        points = feet[bone] + _ABOUT_A_FOOT * size if bone in feet else skeleton.head(bone)[None]
        astray = (
            length(np.subtract(*(rotations.move(each[bone][:, None], points) for each in (sent, seen)))).max() / size
        )
        turns = rotations.relative(rotations.rotation_of(sent[bone]), rotations.rotation_of(seen[bone]))
        is_askew = bone not in on_limbs and length(rotations.to_rotation_vector(turns)).max() > _BONE_ASKEW
        if is_askew or astray > (_FOOT_ASTRAY if bone in feet else _JOINT_ASTRAY):
            is_grave = bone not in feet or astray > 10 * _FOOT_ASTRAY
            faults.append(TrialFault(bone, f"'{bone}' does not go where the walk sends it", bool(is_grave)))
    return faults


def stretch_of(skin: Skin, posed: Floats) -> tuple[float, Ints]:
    """How much the worst edge grows, as a share of the body's size, and its ends. `posed` is (poses, vertices, 3)."""
    if not len(skin.edges):
        return 0.0, np.zeros(2, int)
    first, second = np.ascontiguousarray(skin.edges.T)
    at_rest, *in_poses = (length(each.take(first, 0) - each.take(second, 0)) for each in (skin.points, *posed))
    growth = np.max(in_poses, axis=0) - at_rest
    return float(growth.max() / skin.size), skin.edges[growth.argmax()]


def torn_skin(skeleton: Skeleton, bone_map: BoneMap, torn: float, ends: Ints) -> list[TrialFault]:
    """For the worst edge, as `stretch_of` gives it."""
    skin = skeleton.skin
    assert skin
    if torn < STRETCHED:
        return []
    weights, on_body = skin.weights(ends), family(skeleton, bone_map.bones)
    loose = (weights * (1 - on_body)).max(axis=0)
    bone = skeleton.names[int((loose if loose.any() else weights.max(axis=0)).argmax())]
    if torn < (_TORN_FROM_THE_BODY if loose.any() else _TORN_AT_A_JOINT):
        return [TrialFault(bone, f"the skin stretches at '{bone}'", False, "Take shorter steps, or smooth its weights")]
    return [TrialFault(bone, f"the skin tears at '{bone}'", bool(loose.any()))]


def left_behind(skeleton: Skeleton, bone_map: BoneMap, posed: Floats) -> list[TrialFault]:
    """Vertices that stay behind for want of weights, or a mesh that does in spite of them. It is grave if edges tear.

    `posed` is (poses, vertices, 3).
    """
    skin = skeleton.skin
    assert skin
    stays = length(posed[-1] - posed[0]) == 0
    if not stays.any():
        return []
    torn = skin.edges[stays[skin.edges].sum(axis=1) == 1]
    meshes = np.split(np.arange(len(stays)), skin.mesh_starts[1:])
    islands = np.concatenate([mesh[stays[mesh] & ~stays[mesh].all()] for mesh in meshes])
    for vertices, is_grave in ((torn[stays[torn]], True), (np.intersect1d(islands, skin.edges), False)):
        for vertex in vertices[:_MOST_WEIGHED][~skin.weights(vertices[:_MOST_WEIGHED]).any(axis=1)][:1]:
            what = f"part of '{skin.mesh_of(vertex)}' follows no bone, and is left behind"
            return [TrialFault(bone_map.bones[0], what, is_grave, remedy="Paint weights on all of it")]
    for mesh in (mesh for mesh in meshes if len(mesh) and stays[mesh].all() and skin.weights(mesh[:1]).any()):
        what = f"'{skin.mesh_of(mesh[0])}' does not follow its bones, and is left behind"
        return [TrialFault(bone_map.bones[0], what, False, "Check its Armature modifier and its bones' constraints")]
    return []


def missing_legs(skeleton: Skeleton, bone_map: BoneMap) -> list[TrialFault]:
    """No body stands on two legs that stick out sideways, as a lizard's do that was modelled flat."""
    hip, *_, ankle = leg_joints(skeleton, bone_map.legs[0]) @ body_axes(skeleton, bone_map)
    if len(bone_map.legs) > 2 or abs(ankle[0] - hip[0]) < hip[2] - ankle[2]:
        return []
    thigh = bone_map.legs[0].segments[0]
    return [TrialFault(thigh, f"only two legs were found, and the one with '{thigh}' sticks out sideways")]


def sunken_skin(skeleton: Skeleton, bone_map: BoneMap, heights: Floats) -> list[TrialFault]:
    """The bone whose skin goes deepest, if one goes too deep. `heights` (poses, vertices) are above the floor."""
    assert skeleton.skin
    depths = -heights.min(axis=0) / skeleton.skin.size
    if depths.max() < _SUNKEN:
        return []
    deepest = int(skeleton.skin.weights(depths.argmax(keepdims=True)).argmax())
    what = f"the skin of '{skeleton.names[deepest]}' goes under the floor"
    if family(skeleton, tuple(leg.segments[0] for leg in bone_map.legs))[deepest]:
        return [TrialFault(skeleton.names[deepest], what, bool(depths.max() > _BURIED))]
    return [TrialFault(skeleton.names[deepest], what, False, "Take shorter steps, or raise it in the rest pose")]


def hovering_feet(skeleton: Skeleton, bone_map: BoneMap, heights: Floats) -> list[TrialFault]:
    """The first leg whose skin never comes down to the floor. `heights` are as in `sunken_skin`."""
    assert skeleton.skin
    lowest, weights = heights.min(axis=0) / skeleton.skin.size, skeleton.skin.close_look[1]
    for leg in bone_map.legs:
        own = skeleton.skin.looked_at[weights @ family(skeleton, leg.bones) > 0.5]
        if len(own) and lowest[own].min() > _HOVERING:
            return [TrialFault(leg.bones[-1], f"the leg with '{leg.segments[0]}' never reaches the floor")]
    return []


def dragged_feet(skeleton: Skeleton, bone_map: BoneMap) -> list[TrialFault]:
    """Pairs of patches that the body stands on, and that no limb of the map carries, or the wrong one does."""
    if (skin := skeleton.skin) is None:
        return []
    ankles = np.array([leg_joints(skeleton, leg)[-1] for leg in bone_map.legs])
    on_limbs = family(skeleton, (*bone_map.limb_bones, *bone_map.tail, *companions(skeleton, bone_map)))
    carried_by = np.array([family(skeleton, leg.bones) for leg in bone_map.legs])
    faults = []
    for patch in standing_patches(skeleton, skin, body_axes(skeleton, bone_map), ankles, claws(skeleton, bone_map)):
        weights = skin.weights(patch.underside).mean(axis=0)
        bone = skeleton.names[int(weights.argmax())]
        nearest = int(length(ankles - skin.points[patch.underside].mean(axis=0)).argmin())
        if patch.is_paired and weights @ carried_by[nearest ^ 1] > _MOSTLY:
            cause = "as it does under a Mirror modifier unless the bones' names end in .L and .R"
            faults.append(TrialFault(bone, f"the other leg's skin follows '{bone}' too, {cause}"))
        elif patch.is_paired and weights.any() and weights @ on_limbs < 0.25 and skeleton.deforms[weights.argmax()]:
            faults.append(TrialFault(bone, f"'{bone}' is on the floor, and is dragged along it"))
    return faults
