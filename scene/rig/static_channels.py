"""What a walk holds still, so that neither the animation beneath it nor a stray pose can disturb it.

Bones that shape the body are held at rest. The others, such as a face, wings or a prop, are held as they are.
"""

import math
from typing import Any

import numpy as np

from ...anatomy.soles import family
from ...geometry.arrays import Floats, length
from ..animation.keys import AT_REST, Channel, rotation_property
from ..core.properties import read_property
from .rig import Rig

ACTION_INFLUENCE = "animation_data.action_influence"
_NOISE = 2e-6  # Importers leave a rest pose off by less. For a location, it is a share of the skeleton's size.


def static_channels(rig: Rig, animated: set[str], frames: Floats) -> list[Channel]:
    """For the `animated` data paths, and for every bone of the body that is posed on the current frame."""
    armature, static = rig.armature, {}
    size = float(np.ptp(rig.skeleton.tails, axis=0).max() / length(rig.skeleton.world[:3, 0]))
    for name in _shaping_bones(rig):
        bone = armature.pose.bones[name]
        prefix = bone.path_from_id() + "."
        for part in ("location", rotation_property(bone.rotation_mode), "scale"):
            is_posed = math.dist(getattr(bone, part), AT_REST[part]) > _NOISE * (size if part == "location" else 1)
            if is_posed or prefix + part in animated:
                static[prefix + part] = Channel(prefix + part, frames, np.array([AT_REST[part]]), name)
    if ACTION_INFLUENCE in animated:  # The earlier action's keys for it would now weaken the keys on top.
        static[ACTION_INFLUENCE] = Channel(ACTION_INFLUENCE, frames, np.ones((1, 1)))
    for path in animated - static.keys():
        if (value := read_property(armature, path)) is not None:
            static[path] = Channel(path, frames, np.array([value]))
    return [static[path] for path in sorted(static)]


def _shaping_bones(rig: Rig) -> set[str]:
    """The mapped bones, all that moves them by parenting or constraints, and the limbs' twist bones and toes."""
    skeleton, bone_map, bones = rig.skeleton, rig.bone_map, rig.armature.pose.bones
    arms = [skeleton.index[bone] for arm in bone_map.arms for bone in (arm.upper_arm, arm.forearm)]
    on_limbs = (family(skeleton, tuple(leg.segments[0] for leg in bone_map.legs)) > 0) | np.isin(skeleton.parents, arms)
    waiting = [*bone_map.bones, *(control.bone for control in rig.control_map.controls)]
    waiting += [skeleton.names[i] for i in np.flatnonzero(on_limbs)]
    found: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in skeleton.index and name not in found:
            found.add(name)
            waiting += [bones[name].parent.name] if bones[name].parent else []
            waiting += [target for constraint in bones[name].constraints for target in _subtargets(constraint)]
    return found


def _subtargets(constraint: Any) -> list[str]:
    aims = constraint.targets if constraint.type == "ARMATURE" else [constraint]
    return [getattr(aim, name, "") for aim in aims for name in ("subtarget", "pole_subtarget")]
