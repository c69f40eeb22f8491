"""A control's counterpart on the other side of the body, found by place and not by name."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from ...analysis.lint.curves import TRANSFORMS, Part
from ...analysis.lint.feet import GroundedFoot
from ...analysis.lint.mirroring import Twins
from ...anatomy.soles import body_axes
from ...geometry.arrays import Floats, length
from ...geometry.rotations import carrying, move
from ..animation.read_curves import Animation, location_space
from ..rig.ik_legs import ik_target
from ..rig.rig import Rig

_OPPOSITE = 0.1  # of the hips' distance apart, within which a bone counts as lying opposite another


def limb_twins(rig: Rig, animation: Animation, feet: Sequence[GroundedFoot]) -> dict[Part, Twins]:
    """The counterparts of the arms' bones, and of the parts that move one foot alone."""
    arms = [Part(rig.armature.name, bone) for arm in rig.bone_map.arms for bone in arm.bones]
    keyed = {curve.part for curve in animation.fcurves}
    parts = {*keyed.intersection(arms), *(curve.part for foot in feet for curve in foot.own_curves)}
    return {part: twins for part in parts if (twins := _twins_of(rig, animation, part))}


def _twins_of(rig: Rig, animation: Animation, part: Part) -> Twins | None:
    if len(rig.bone_map.legs) % 2:
        return None
    hips = np.array([rig.skeleton.head(leg.segments[0]) for leg in rig.bone_map.legs])
    right, middle = body_axes(rig.skeleton, rig.bone_map)[:, 0], hips.mean(axis=0)
    mirror = carrying(np.eye(3) - 2 * np.outer(right, right), middle, middle)
    twin = _in_paired_leg(rig, part) or _opposite_bone(rig, part, mirror, _OPPOSITE * np.ptp(hips @ right))
    if twin is None:
        return None
    source = animation.holder(part)
    reflection = np.linalg.solve(location_space(animation.holder(twin)), mirror @ location_space(source))
    if part.bone:
        reflection[:3, 3] = 0  # Each bone moves from its own rest, even on a rig that is not quite symmetrical.
    return Twins(part, twin, reflection, {prop: np.array(getattr(source, prop)) for prop in TRANSFORMS})


def _in_paired_leg(rig: Rig, part: Part) -> Part | None:
    legs = [
        [ik_target(rig.armature, leg), *(Part(rig.armature.name, bone) for bone in (*leg.segments, leg.foot) if bone)]
        for leg in rig.bone_map.legs
    ]
    pairs = [pair for left, right in zip(legs[::2], legs[1::2], strict=True) for pair in zip(left, right, strict=False)]
    return next((left if right == part else right for left, right in pairs if part in (left, right)), None)


def _opposite_bone(rig: Rig, part: Part, mirror: Floats, slack: float) -> Part | None:
    """Control rigs stack several bones in one place, and there the likest name decides."""
    skeleton = rig.skeleton
    if part.object != rig.armature.name or not part.bone:
        return None
    misses = length(skeleton.rest[:, :3, 3] - move(mirror, skeleton.head(part.bone)))
    near = [skeleton.names[i] for i in np.flatnonzero(misses < slack)]
    if not near or part.bone in near:
        return None
    return Part(part.object, max(near, key=lambda name: SequenceMatcher(None, name, part.bone).ratio()))
