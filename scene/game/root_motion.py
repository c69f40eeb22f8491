"""Puts any clip's travel on a root bone, or takes it out."""

import re
from dataclasses import replace

import numpy as np

from ...analysis.travel import travel_of
from ...anatomy.skeleton import family
from ...anatomy.soles import leg_joints
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ..rig.placement import gravity_for
from ..rig.rig import Rig, root_of
from ..rig.root_bone import ROOT_NAME, is_added_root, new_root_name
from .export_clips import GameClip
from .export_options import IN_PLACE, KEEP, ROOT
from .game_parts import GameParts

_STILL, _SAME_POSE = 1e-4, 0.02  # of the hips' height, or of an axis
_GOES_NOWHERE = 0.05  # hip heights, or radians
_PLAIN_NAME = "Armature"


def with_travel(parts: GameParts, clips: list[GameClip], travel: str) -> tuple[GameParts, list[GameClip]]:
    """The clips as `travel` asks, and the parts with a root bone if they need one."""
    if travel == KEEP:
        return parts, clips
    rig, name = parts.rig, parts.armature.name
    if rig is None:
        raise Refusal(f"'{name}' has no legs to tell its travel by. Set them in the Rig panel, or keep the travel")
    root = root_of(rig) if root_of(rig) in parts.parents else ""
    if travel == ROOT and not root:
        if not rig.bone_map.pelvis:
            raise Refusal(
                f"'{name}' cannot be given a root bone, for its hips are the armature object itself. "
                "Give it a pelvis bone, or keep the travel, which is on the object"
            )
        root = new_root_name(parts.parents)
        parents = {root: ""} | {bone: parent or root for bone, parent in parts.parents.items()}
        parts = replace(parts, parents=parents, new_root=root)
        clips = [_with_bone(clip, root, clip.samples.bones[""]) for clip in clips]
    return parts, [_with_travel(parts, rig, clip, root, travel) for clip in clips]


def with_one_root(parts: GameParts, clips: list[GameClip]) -> tuple[GameParts, list[GameClip]]:
    """For an armature that is named root, which is what Blender makes of an FBX's top bone of that name.

    As imported, the object takes the motion of a root bone that Footfall added. Otherwise it gives up the name.
    """
    tops = [bone for bone, parent in parts.parents.items() if not parent]
    if tops != [ROOT_NAME] or re.sub(r"\.\d{3}$", "", parts.name).lower() != ROOT_NAME:
        return parts, clips
    if not parts.is_as_imported:
        return replace(parts, name=_PLAIN_NAME), clips
    if not (parts.new_root or is_added_root(parts.armature, ROOT_NAME)):
        return parts, clips
    rest = np.eye(4) if parts.new_root else np.array(parts.armature.pose.bones[ROOT_NAME].bone.matrix_local)
    clips = [_with_bone(clip, "", clip.samples.bones[ROOT_NAME] @ np.linalg.inv(rest)) for clip in clips]
    parents = {bone: "" if parent == ROOT_NAME else parent for bone, parent in parts.parents.items() if parent}
    holders = {obj: "" if bone == ROOT_NAME else bone for obj, bone in parts.holders.items()}
    return replace(parts, parents=parents, holders=holders, new_root=""), clips


def _with_bone(clip: GameClip, name: str, world: Floats) -> GameClip:
    return replace(clip, samples=replace(clip.samples, bones=clip.samples.bones | {name: world}))


def _with_travel(parts: GameParts, rig: Rig, clip: GameClip, root: str, travel: str) -> GameClip:
    bones, skeleton, height = clip.samples.bones, rig.skeleton, _hip_height(rig)
    moves = _travel(rig, clip, root)
    of_body = {skeleton.names[i] for i in np.flatnonzero(family(skeleton, rig.bone_map.bones))}
    # The root, and helpers such as pole targets, which a clip that travels on its hips leaves behind.
    left_behind = {name for name, world in bones.items() if name not in of_body and _is_still(world, height)}
    back = np.linalg.inv(moves)
    in_place = {name: world if name in left_behind else back @ world for name, world in bones.items()}
    closes = all(_is_still(in_place[name][[0, -1]], height, _SAME_POSE) for name in rig.bone_map.bones)
    turn = abs(float(rotations.heading_of((moves[-1] @ back[0])[:3, 1])))
    goes_somewhere = max(float(np.ptp(moves[:, :3, 3], axis=0).max()) / height, turn) > _GOES_NOWHERE
    clip = replace(clip, loops=clip.loops or (closes and clip.part is None))
    if travel == IN_PLACE:
        return replace(clip, samples=clip.samples.with_bones(in_place, parts), travels=False)
    above = {"", *(skeleton.ancestors(root) if root in skeleton.index else ())}
    carried = clip.samples.with_bones(bones | {name: moves @ bones[name] for name in left_behind - above}, parts)
    carried = replace(carried, bones=carried.bones | {name: bones[name][[0] * len(moves)] for name in above})
    return replace(clip, samples=carried, travels=bool(goes_somewhere or clip.travels), turns=turn > _GOES_NOWHERE)


def _travel(rig: Rig, clip: GameClip, root: str) -> Floats:
    """(keys, 4, 4): the motion of the root or the object where that moves, and otherwise what the hips show."""
    bones, height = clip.samples.bones, _hip_height(rig)
    if rig.bone_map.pelvis and not _is_still(bones[root], height):
        own: Floats = bones[root] @ np.linalg.inv(bones[root][0])
        return own
    tops = [leg.segments[0] for leg in rig.bone_map.legs[:2]]
    hips = np.stack([bones[top][:, :3, 3] for top in tops], axis=1)
    at_rest = np.mean([rig.skeleton.head(top) for top in tops], axis=0)
    at_rest = rotations.move(bones[""][0] @ np.linalg.inv(rig.skeleton.world), at_rest)
    return travel_of(hips, at_rest, height, np.sqrt(height / gravity_for(rig)) * clip.keys_per_second)


def _hip_height(rig: Rig) -> float:
    """Near enough: the length of a hind leg."""
    return float(length(np.diff(leg_joints(rig.skeleton, rig.bone_map.legs[0]), axis=0)).sum())


def _is_still(world: Floats, size: float, slack: float = _STILL) -> bool:
    axes, places = world[:, :3, :3], world[:, :3, 3]
    return bool(
        np.ptp(axes, axis=0).max() <= slack * np.abs(axes).max() and np.ptp(places, axis=0).max() <= slack * size
    )
