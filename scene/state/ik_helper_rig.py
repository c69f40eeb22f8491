"""The hidden armature that holds a walk's feet between frames.

Keys on a leg's bones are exact only on their own frames, and only while the hips are as they were solved.
For each leg, this armature has
- a foot that follows the leg's target, with heel, tip and ball pivots, so that the part on the ground cannot move;
- a clean leg from the character's hip to that foot, with an IK constraint and the exact pose keyed beneath it
  (an imported bone's tail, which IK aims, is often nowhere near the next joint);
- proxies, placed as the character's own bones are, and beside each a bone with the same keys as that one; `leg_ties`
  adds the difference between the two to the character's bone.
A leg that has IK of its own gets only the foot, and any segments below that IK, for its controls to copy.
"""

import zlib
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...anatomy.controls.control_map import Control, Hock
from ...geometry import rotations
from ...geometry.arrays import Floats, Y, vector
from ...solver.body.body import Body, Leg
from ..core.cache import Latest
from ..core.edit_mode import editing_bones
from ..core.owner import COLLECTION
from ..core.transaction import Transaction
from ..rig.rig import Rig
from .control_objects import add_control, adopt, control_name, controls_of, discard_controls
from .leg_ties import MARK, Tie
from .saved_walk import Walk

_SHAPE = "footfall_shape"
_LEG = "footfall_leg"

_layout = Latest()


@dataclass(frozen=True)
class _HelperBone:
    name: str
    parent: str
    head: Floats = field(default_factory=lambda: np.zeros(3))
    tail: Floats | None = None  # without it, the bone's axes are those of the armature
    pose: Floats | None = None
    copies: str | None = None  # one of the character's bones, or "" for its object
    placed_at: str = ""  # another of the hidden bones
    rotation_mode: str = "QUATERNION"


@dataclass(frozen=True)
class LegRig:
    helper: Object
    targets: list[Object]
    ties: dict[str, Tie]  # by the character's bone


def bone_name(leg: int, part: str | int) -> str:
    return f"{leg} {part}"


def fit_leg_rig(walk: Walk, rig: Rig, body: Body, change: Transaction) -> tuple[LegRig, list[str]]:
    """Keeps the one that the walk has, if it still fits. Also returns warnings."""
    bones, ties, shape = _layout.get((body, rig.control_map), lambda: _lay_out(rig, body))
    had_one = walk.action is not None
    helpers = controls_of(walk, "helper", expected=had_one)
    targets = sorted(controls_of(walk, "target", expected=had_one * len(body.legs)), key=lambda obj: obj[_LEG])
    warnings = []
    if [obj.get(_SHAPE) for obj in helpers] != [shape] or len(targets) != len(body.legs):
        warnings = discard_controls(helpers + targets, change)
        targets = [_add_target(walk, body, number, change) for number in range(len(body.legs))]
        helpers = [_add_helper(walk, bones, change)]
        helpers[0][_SHAPE] = shape
        _constrain_helper(helpers[0], bones, rig, body, targets)
    return LegRig(helpers[0], targets, ties), warnings


def _lay_out(rig: Rig, body: Body) -> tuple[list[_HelperBone], dict[str, Tie], str]:
    bones = [_HelperBone(MARK, "")]
    proxies: dict[str, str] = {}
    for number, leg in enumerate(body.legs):
        own_bones, own_proxies = _leg_bones(rig, body, number, leg)
        bones, proxies = bones + own_bones, proxies | own_proxies
    ties, carriers = {bone: Tie(proxy, "") for bone, proxy in proxies.items()}, dict(proxies)
    aimed = {hock.follows for hock in rig.control_map.hocks}  # by the rig, whatever their keys
    for control in (each for each in rig.control_map.controls if each.bone in proxies and each.follows not in aimed):
        carrier, above = control.carrier, rig.skeleton.ancestors(control.bone)
        if control.bone == control.follows and carrier in above and carrier not in proxies:
            carrier = above[0]  # The rig's own IK may bend a twist bone between the two.
        if carrier not in carriers:
            carriers[carrier] = f"carrier {len(carriers)}"
            bones.append(_HelperBone(carriers[carrier], "", copies=carrier))
        proxy, mode = proxies[control.bone], rig.armature.pose.bones[control.bone].rotation_mode
        at_rest = np.linalg.inv(standing(rig, body, carrier)) @ standing(rig, body, control.bone)
        at_rest[:3, :3] = at_rest[:3, :3] @ rig.skeleton.stance.get(control.bone, np.eye(3)).T
        # A foot that does not turn with its shin has the object for a carrier, and still goes where the shin takes it.
        placed_at = "" if control.translates or carrier else proxy
        bones.append(_HelperBone(f"{proxy} rest", carriers[carrier], pose=at_rest, placed_at=placed_at))
        bones.append(_HelperBone(f"{proxy} keyed", bones[-1].name, rotation_mode=mode))
        ties[control.bone] = Tie(proxy, bones[-1].name)
    return bones, ties, _fingerprint(bones, ties)


def _leg_bones(rig: Rig, body: Body, number: int, leg: Leg) -> tuple[list[_HelperBone], dict[str, str]]:
    """The foot's bones are laid out in foot space, and the leg's in body space."""
    name, foot = partial(bone_name, number), leg.foot
    heel, tip, ball = (
        vector(0, pivot.real, pivot.imag) for pivot in (foot.heel_pivot, foot.tip_pivot, foot.ball_pivot)
    )
    bones = [
        _HelperBone(name("foot"), ""),
        _HelperBone(name("heel"), name("foot"), heel, rotation_mode="XYZ"),
        _HelperBone(name("tip"), name("heel"), tip, rotation_mode="XYZ"),
        _HelperBone(name("ball"), name("tip"), ball, rotation_mode="XYZ"),
    ]
    seats = {leg.foot_bone: (name("ball"), foot.to_foot)} | dict.fromkeys(leg.toe_bones, (name("tip"), foot.to_foot))
    if number not in rig.control_map.ik_legs:
        joints, last = leg.chain.joints, len(leg.links) - 1
        bones += [
            _HelperBone(name("goal"), name("ball"), foot.ankle),
            _HelperBone(name("anchor"), "", copies=leg.links[0].parent),
            _HelperBone(name("body"), name("anchor"), pose=np.linalg.inv(standing(rig, body, leg.links[0].parent))),
            *(_HelperBone(name(i), name(i - 1 if i else "body"), joints[i], joints[i + 1]) for i in range(last + 1)),
            # On the goal itself, free of the IK's rounding, but never so far that a dragged target pulls it off.
            _HelperBone(name("ankle"), name(last), joints[-1]),
            _HelperBone(name("toes"), name("ankle"), joints[-1] + ball - foot.ankle),
        ]
        hung = rotations.translation(joints[-1] - foot.ankle) @ foot.to_foot
        seats = {leg.foot_bone: (name("ankle"), hung)} | dict.fromkeys(leg.toe_bones, (name("toes"), hung))
        seats |= {link.bone: (name(i), np.eye(4)) for i, link in enumerate(leg.links)}
    below, joints = name("ball"), leg.chain.joints - leg.chain.joints[-1] + foot.ankle
    for i, link in reversed(list(enumerate(leg.links))):
        if any(hock.follows == link.bone for hock in rig.control_map.hocks):
            bones.append(_HelperBone(name(f"hock {i}"), below, joints[i + 1]))
            below = bones[-1].name
            seats[link.bone] = below, rotations.translation(foot.ankle - leg.chain.joints[-1])
    proxies: dict[str, str] = {}
    controls: list[Control | Hock] = [*rig.control_map.controls, *rig.control_map.hocks]
    for control in controls:
        if control.follows and control.follows in seats and control.bone not in proxies:
            seat, from_body = seats[control.follows]
            proxies[control.bone] = name(f"proxy {len(proxies)}")
            pose = from_body @ standing(rig, body, control.bone)
            if control.follows in leg.toe_bones:  # Its proxy is keyed with the bend that a clip gives it.
                bones.append(_HelperBone(f"{proxies[control.bone]} flat", seat, pose=pose))
                seat, pose = bones[-1].name, np.eye(4)
            bones.append(_HelperBone(proxies[control.bone], seat, pose=pose))
    return bones, proxies


def standing(rig: Rig, body: Body, bone: str) -> Floats:
    """A bone's matrix in body space; with no name, the armature object's."""
    return body.from_rest @ (rig.skeleton.rest[rig.skeleton.index[bone]] if bone else rig.skeleton.world)


def _fingerprint(bones: list[_HelperBone], ties: dict[str, Tie]) -> str:
    numbers = np.concatenate(
        [part.ravel() for bone in bones for part in (bone.head, bone.tail, bone.pose) if part is not None]
    )
    names = repr((ties, [(bone.copies, bone.rotation_mode) for bone in bones]))
    return f"{zlib.crc32(names.encode(), zlib.crc32(np.rint(numbers * 1e6).astype(np.int64).data)):08x}"


def _add_target(walk: Walk, body: Body, number: int, change: Transaction) -> Object:
    pair = f" {number // 2 + 1}" if len(body.legs) > 2 else ""
    target = add_control(walk, "target", f"Target{pair}.{'LR'[number % 2]}", change)
    target[_LEG], target.rotation_mode = number, "QUATERNION"
    target.empty_display_type, target.empty_display_size = "SPHERE", 0.04 * body.leg_length
    return target


def _add_helper(walk: Walk, bones: list[_HelperBone], change: Transaction) -> Object:
    data = change.named(bpy.data.armatures.new, control_name(walk, "Legs"))
    helper = change.named(bpy.data.objects.new, control_name(walk, "Legs"), data)
    size = 0.1 * max(float(np.abs(bone.head).max()) for bone in bones) + 1e-3
    with editing_bones(helper) as made:
        for bone in bones:
            new = made.new(bone.name)
            new.head, new.tail = bone.head.tolist(), (bone.head + size * Y if bone.tail is None else bone.tail).tolist()
            new.parent, new.use_deform = made.get(bone.parent), False
    for bone in bones:
        helper.pose.bones[bone.name].rotation_mode = bone.rotation_mode
        if bone.pose is not None:
            helper.pose.bones[bone.name].matrix_basis = Matrix(bone.pose.tolist())
    adopt(walk, "helper", helper)  # Only now, or Edit Mode would evaluate the character that it points to.
    helper[COLLECTION] = walk.id_data  # Appending the character then brings its walks along.
    helper.property_overridable_library_set(f'["{COLLECTION}"]', True)
    helper.hide_viewport = helper.hide_select = True
    return helper


def _constrain_helper(helper: Object, bones: list[_HelperBone], rig: Rig, body: Body, targets: list[Object]) -> None:
    def constrain(bone: str, kind: Any, target: Object, subtarget: str = "") -> Any:
        constraint: Any = helper.pose.bones[bone].constraints.new(kind)
        constraint.target, constraint.subtarget = target, subtarget
        return constraint

    for bone in bones:
        if bone.copies is not None:
            constrain(bone.name, "COPY_TRANSFORMS", rig.armature, bone.copies)
        if bone.placed_at:
            constrain(bone.name, "COPY_LOCATION", helper, bone.placed_at)
    for number, (leg, target) in enumerate(zip(body.legs, targets, strict=True)):
        name = partial(bone_name, number)
        constrain(name("foot"), "COPY_TRANSFORMS", target)
        if number not in rig.control_map.ik_legs:
            ik = constrain(name(len(leg.links) - 1), "IK", helper, name("goal"))
            ik.chain_count, ik.use_stretch = len(leg.links), False
            constrain(name("ankle"), "COPY_TRANSFORMS", helper, name("goal"))
            constrain(name("ankle"), "LIMIT_DISTANCE", helper, name(0))  # Its distance is keyed.
            constrain(name("toes"), "COPY_ROTATION", helper, name("tip"))
