"""A character as the rest of Footfall sees it: its skeleton, which bone is what, and which bones take keys."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...anatomy.bone_map import SIDES, BoneMap, LegMap
from ...anatomy.companions import companions
from ...anatomy.controls.control_map import TRAVEL, ControlMap
from ...anatomy.controls.find_controls import find_controls
from ...anatomy.detection import NO_LEGS, detect
from ...anatomy.skeleton import Skeleton
from ...errors import NoLegs, Refusal
from ...geometry.arrays import Y, Z
from ...geometry.rotations import keeps_shape
from ..core import versions
from ..core.cache import Latest
from ..core.transaction import Transaction
from . import saved_bone_map
from .bone_map_properties import saved_rig
from .likely_rigs import likely_rigs
from .read_constraints import read_constraints
from .read_skeleton import read_skeleton

MOST_BONES = 5000

_control_map = Latest()


@dataclass(frozen=True)
class Rig:
    armature: Object
    skeleton: Skeleton
    bone_map: BoneMap
    real_height_m: float = 0.0  # the user's word on how tall the character is; 0 takes its size literally
    bypassed: tuple[str, ...] = ()  # bones whose constraints spoil a walk, and so are turned off for it

    @cached_property
    def companions(self) -> dict[str, str]:
        return companions(self.skeleton, self.bone_map)

    @cached_property
    def control_map(self) -> ControlMap:
        """Refuses a character that can be looked at but not posed."""
        _require_even_scale(self.armature, self.skeleton)
        hips = (leg.segments[0] for leg in self.bone_map.legs)
        rig_constraints, skeleton = read_constraints(self.armature, hips).without(self.bypassed), self.skeleton
        shape = (each.tobytes() for each in (skeleton.rest, skeleton.tails, skeleton.parents, skeleton.deforms))
        hosts = self.companions
        given = self.bone_map, rig_constraints, hosts, skeleton.names, *shape
        return _control_map.get(given, lambda: find_controls(skeleton, self.bone_map, rig_constraints, hosts))


def read_rig(armature: Object) -> Rig:
    """With the saved bone map, or else a detected one. Saves nothing."""
    skeleton = _read_usable_skeleton(armature)
    notes = saved_bone_map.load_notes(armature)
    standing = skeleton.standing(notes.stance)
    if bone_map := saved_bone_map.load_map(armature, standing):
        return _rig(armature, standing, bone_map, notes.bypassed)
    return _first(detected_rigs(armature, skeleton))


def detected_rigs(armature: Object, skeleton: Skeleton | None = None) -> Iterator[Rig]:
    """Whatever is saved, and the likeliest first."""
    found = likely_rigs(armature, skeleton or _read_usable_skeleton(armature))
    yield from (_rig(armature, standing, bone_map) for standing, bone_map in found)


def _first(rigs: Iterator[Rig]) -> Rig:
    for rig in rigs:
        return rig
    raise NoLegs(NO_LEGS)


def _rig(armature: Object, skeleton: Skeleton, bone_map: BoneMap, bypassed: tuple[str, ...] = ()) -> Rig:
    saved = saved_rig(armature)
    if hint := metarig_hint(armature):
        bone_map = replace(bone_map, doubts=(hint, *bone_map.doubts))
    return Rig(armature, skeleton, bone_map, saved.real_height_m if saved else 0.0, bypassed)


def remember_rig(armature: Object, rig: Rig, change: Transaction, *, is_tried: bool = False) -> None:
    """Fills the saved map if it is empty or out of date. `forget_rig` takes it away again.

    A rig that `is_tried` takes the place of a saved map that has no edits.
    """
    is_news = is_tried and not saved_bone_map.is_tried(armature)
    if not saved_bone_map.has_map(armature) or (is_news and not saved_bone_map.edited_parts(armature)):
        saved = saved_rig(armature)
        _save(rig, change, is_for_walks=not saved or not saved.format or saved.is_for_walks)
    if is_news:
        saved_bone_map.save_trial(armature, rig.bypassed, change)


def _save(rig: Rig, change: Transaction, **kind: bool) -> None:
    hint = metarig_hint(rig.armature)
    bone_map = replace(rig.bone_map, doubts=tuple(doubt for doubt in rig.bone_map.doubts if doubt != hint))
    saved_bone_map.save_map(rig.armature, bone_map, change, rig.skeleton.stance, **kind)


def open_map_at(rig: Rig, bone: str, change: Transaction) -> None:
    """Fills the saved map, and makes the bone active, which unfolds its part of the Rig panel."""
    data: Any = rig.armature.data
    _save(rig, change, is_for_walks=True)
    data.bones.active = data.bones[bone]


def forget_rig(armature: Object, change: Transaction) -> None:
    """For when the last walk goes. A map that the user asked for or edited stays."""
    saved_bone_map.forget_map(armature, change)


def detect_rig(armature: Object, change: Transaction) -> BoneMap:
    """Detects afresh, in place of the saved map."""
    saved_bone_map.require_known_format(armature)
    rig = _first(detected_rigs(armature))
    _save(rig, change)
    return rig.bone_map


def start_map_by_hand(armature: Object, change: Transaction) -> None:
    """Saves a map with two blank legs, for a body that stands upright and faces the front view."""
    skeleton = _read_usable_skeleton(armature)
    forward, up = skeleton.in_armature(-Y), skeleton.in_armature(Z)
    legs = tuple(LegMap(side, ("", ""), "", (), forward) for side in SIDES)
    saved_bone_map.save_map(armature, BoneMap(forward, up, "", (), (), "", legs), change, {}, is_users=True)


def turn_around(armature: Object, change: Transaction) -> None:
    """Reverses the facing. The head and the tail then change ends too, unless the user has chosen the bones."""
    rig = read_rig(armature)
    remember_rig(armature, rig, change)
    ahead = rig.skeleton.world[:3, :3] @ rig.bone_map.forward
    if saved_bone_map.edited_parts(armature) <= {"forward"}:
        try:
            _save(replace(rig, bone_map=detect(rig.skeleton, facing=-ahead)), change, is_users=True)
        except Refusal:
            pass  # A map that was made by hand has only its facing to turn.
        else:
            return
    change.set(saved_rig(armature), "forward", rig.skeleton.in_armature(-ahead))


def root_of(rig: Rig) -> str:
    """The bone beneath the hips that carries them along the ground. Empty if there is none."""
    controls = {control.bone: control for control in rig.control_map.controls}
    control = next((each for each in controls.values() if each.follows and each.follows == rig.bone_map.pelvis), None)
    while control and control.follows != TRAVEL:
        control = controls.get(control.carrier)
    return control.bone if control else ""


def metarig_hint(armature: Object) -> str:
    generated: Any = versions.add_on_property(armature.data, "rigify_target_rig")
    if not isinstance(generated, Object) or generated.name not in bpy.context.scene.objects:
        return ""
    return (
        f"'{armature.name}' is a Rigify metarig. You probably want the rig generated from it: select '{generated.name}'"
    )


def _read_usable_skeleton(armature: Object) -> Skeleton:
    data: Any = armature.data
    if len(data.bones) > MOST_BONES:
        raise Refusal(
            f"'{armature.name}' has {len(data.bones):,} bones, and the limit is {MOST_BONES:,}. "
            "Move hair, cloth or other characters into armatures of their own"
        )
    skeleton = read_skeleton(armature)
    sizes = np.linalg.svd(np.nan_to_num(skeleton.world[:3, :3]), compute_uv=False)
    if sizes.min() <= 1e-6 * sizes.max():
        raise Refusal(f"'{armature.name}' is scaled to nothing along an axis. Give it and its parents a scale above 0")
    return skeleton


def _require_even_scale(armature: Object, skeleton: Skeleton) -> None:
    """Legs would change length as they turned, or the walk would come out inside out."""
    axes = skeleton.world[:3, :3]
    if not keeps_shape(axes):
        scaled = armature
        while scaled.parent and min(scaled.scale[:]) > 0 and keeps_shape(np.diag(scaled.scale[:])):
            scaled = scaled.parent
        fault = "a mirrored (negative) scale" if np.linalg.det(axes) < 0 else "a non-uniform scale"
        raise Refusal(
            f"'{scaled.name}' has {fault} ({', '.join(f'{each:.4g}' for each in scaled.scale[:])}), which legs cannot "
            "walk under. Give it one positive scale on all axes, or use Object > Apply > Scale"
        )
