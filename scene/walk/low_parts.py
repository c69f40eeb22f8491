"""Finds the wings and the like that the animation beneath a walk would put under the floor."""

import numpy as np

from ...anatomy.skeleton import family
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints
from ..animation.keys import AT_REST, Channel, rotation_property
from ..core.properties import split_path
from ..core.sampling import sample_bones
from ..rig.placement import Placement

_SAMPLES = 24
_DEEPEST = 0.02  # leg lengths


def low_parts_at_rest(placement: Placement, animated: set[str], frames: Floats) -> list[Channel]:
    """Keys that hold each such part at rest. Any other goes on playing. The walks must be set aside."""
    rig, body, skeleton = placement.rig, placement.body, placement.rig.skeleton
    moving, channels = {split_path(path)[0] for path in animated}, []
    for part in (each for each in body.appendages if each.bone not in rig.bone_map.bones):
        own = np.flatnonzero(family(skeleton, (part.bone,)))
        names = [skeleton.names[i] for i in own]
        bones = [rig.armature.pose.bones[name] for name in names]
        is_animated = not moving.isdisjoint(names)
        if not (is_animated or any(not np.allclose(bone.matrix_basis, np.eye(4), atol=1e-3) for bone in bones)):
            continue
        at = np.unique(frames[np.linspace(0, len(frames) - 1, _SAMPLES if is_animated else 1).astype(int)])
        seen = sample_bones(rig.armature, [part.carrier, *names], at)
        to_body = body.from_rest @ skeleton.rest[skeleton.index[part.carrier]] @ np.linalg.inv(seen[part.carrier])
        deltas = to_body @ np.array([seen[name] for name in names]) @ np.linalg.inv(skeleton.rest[own])[:, None]
        if _lowest(placement, own, deltas) < min(0, part.points[:, 2].min()) - _DEEPEST * body.leg_length:
            channels += [
                Channel(bone.path_from_id(each), frames, np.array([AT_REST[each]]), bone.name)
                for bone in bones
                for each in ("location", rotation_property(bone.rotation_mode), "scale")
            ]
    return channels


def _lowest(placement: Placement, bones: Ints, deltas: Floats) -> float:
    """Of these bones' skin, when they are moved so: (bones, samples, 4, 4)."""
    assert placement.rig.skeleton.skin
    points, weights = placement.rig.skeleton.skin.close_look
    own = [points[weights[:, bone] > 0.4] for bone in bones]
    return min(
        float(rotations.move(delta[:, None], each)[..., 2].min(initial=np.inf))
        for delta, each in zip(deltas, own, strict=True)
    )
