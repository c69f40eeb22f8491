"""What a walk or a cycle holds still, so that neither the animation beneath it nor a stray pose can disturb it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...anatomy.skeleton import family
from ...geometry.arrays import Floats, length
from ..animation.keys import AT_REST, Channel, rotation_property
from ..animation.pose_to_keys import turn_channels
from ..core.owner import TIE_PREFIX
from ..core.properties import read_property, split_path
from .rig import Rig

ACTION_INFLUENCE = "animation_data.action_influence"
_NOISE = 2e-6  # Importers leave a rest pose off by less. For a location, it is a share of the skeleton's size.


def static_channels(rig: Rig, animated: set[str], frames: Floats) -> list[Channel]:
    """For the `animated` data paths, and for every bone of the body that is posed on the current frame.

    Bones that shape the body are held at rest, and any other path is held as it is.
    """
    armature, shaping, static = rig.armature, shaping_bones(rig), {}
    size = float(np.ptp(rig.skeleton.tails, axis=0).max() / length(rig.skeleton.world[:3, 0]))
    for name in shaping:
        bone = armature.pose.bones[name]
        prefix = bone.path_from_id() + "."
        for part in ("location", rotation_property(bone.rotation_mode), "scale"):
            is_posed = math.dist(getattr(bone, part), AT_REST[part]) > _NOISE * (size if part == "location" else 1)
            if is_posed or prefix + part in animated:
                static[prefix + part] = Channel(prefix + part, frames, np.array([AT_REST[part]]), name)
    stance = {bone: turn[None] for bone, turn in rig.skeleton.stance.items() if bone in shaping}
    static |= {channel.data_path: channel for channel in turn_channels(armature, frames, stance)}
    if ACTION_INFLUENCE in animated:  # The earlier action's keys for it would now weaken the keys on top.
        static[ACTION_INFLUENCE] = Channel(ACTION_INFLUENCE, frames, np.ones((1, 1)))
    for path in animated - static.keys():
        if (value := read_property(armature, path)) is not None:
            static[path] = Channel(path, frames, np.array([value]))
    return [static[path] for path in sorted(static)]


def disturbing(rig: Rig, paths: set[str]) -> set[str]:
    """Those of these data paths that would move the body. A face, wings, props and properties do not."""
    bones = shaping_bones(rig) if paths else set()
    return {path for path in paths if moves_one_of(bones | {""}, path) or path == ACTION_INFLUENCE}


def moves_one_of(bones: set[str], path: str) -> bool:
    """Whether the path is of a transform or a constraint of one of these bones. "" stands for the object."""
    bone, rest = split_path(path)
    return bone in bones and (rest.removeprefix("delta_") in AT_REST or rest.startswith("constraints["))


def shaping_bones(rig: Rig) -> set[str]:
    """The mapped bones, all that moves them by parenting or constraints, and the limbs' twist bones and toes."""
    skeleton, bone_map = rig.skeleton, rig.bone_map
    arms = [skeleton.index[bone] for arm in bone_map.arms for bone in (arm.upper_arm, arm.forearm) if bone]
    on_limbs = (family(skeleton, tuple(leg.segments[0] for leg in bone_map.legs)) > 0) | np.isin(skeleton.parents, arms)
    controls = (*rig.companions, *(control.bone for control in rig.control_map.controls))
    return with_movers(rig, [*bone_map.bones, *controls, *(skeleton.names[i] for i in np.flatnonzero(on_limbs))])


def standing_bones(rig: Rig) -> set[str]:
    """The pelvis, the legs, and all that moves those, the object ("") included."""
    return {""} | with_movers(rig, [rig.bone_map.pelvis, *(bone for leg in rig.bone_map.legs for bone in leg.bones)])


def with_movers(rig: Rig, names: Iterable[str]) -> set[str]:
    """These bones, their controls, and all that moves them by parenting or constraints."""
    skeleton, bones, waiting = rig.skeleton, rig.armature.pose.bones, list(names)
    waiting += [control.bone for control in rig.control_map.controls if control.follows in waiting and control.follows]
    found: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in skeleton.index and name not in found:
            found.add(name)
            waiting += [bones[name].parent.name] if bones[name].parent else []
            waiting += [target for constraint in own_constraints(bones[name]) for target in subtargets(constraint)]
    return found


def own_constraints(bone: Any) -> list[Any]:
    return [each for each in bone.constraints if not each.name.startswith(TIE_PREFIX)]


def subtargets(constraint: Any) -> list[str]:
    aims = constraint.targets if constraint.type == "ARMATURE" else [constraint]
    return [getattr(aim, name, "") for aim in aims for name in ("subtarget", "pole_subtarget")]
