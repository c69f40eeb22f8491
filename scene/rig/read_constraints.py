"""A rig's constraints, as they will stand while it walks."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, cast

import numpy as np
from bpy.types import Object, PoseBone
from bpy.utils import escape_identifier

from ...anatomy.controls.constraints import Constraint, ConstraintKind, RigConstraints
from ..core.owner import ROLE, TIE_PREFIX

# Rig conventions. To teach Footfall another rigging tool, add its bone names and custom properties here.
_MECHANISM = re.compile(r"^(MCH|ORG|VIS)[-_]|tweak")  # Rigify
_SETTINGS = {"IK_Stretch": 0, "pole_vector": 1, "neck_follow": 1, "head_follow": 1, "tail_follow": 1}  # Rigify
_LEG_SETTINGS = {"IK_FK": 0}  # Rigify. Arms stay in the mode that the animator chose.

_AIMS = {"DAMPED_TRACK", "LOCKED_TRACK", "TRACK_TO", "STRETCH_TO"}
_LIMITS = {"LIMIT_ROTATION", "LIMIT_LOCATION", "LIMIT_DISTANCE", "FLOOR"}
_HARMLESS = {"COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME"}
_DRIVER_SUMS: dict[str, Callable[[list[float]], Any]] = {"AVERAGE": np.mean, "SUM": sum, "MIN": min, "MAX": max}


def read_constraints(armature: Object, hips: Iterable[str]) -> RigConstraints:
    """`hips` are the bones that the legs start with."""
    data: Any = armature.data
    constrained = [bone for bone in armature.pose.bones if bone.constraints]
    settings = _RigSwitches(armature, hips if constrained else ())
    return RigConstraints(
        constraints={bone.name: own for bone in constrained if (own := _constraints(armature, bone, settings))},
        mechanism=frozenset(filter(_MECHANISM.search, data.bones.keys())),
        connected=_flagged(data.bones, "use_connect", True),
        hinged=_flagged(data.bones, "use_inherit_rotation", False),
        switches=settings.switches,
    )


def constraint_owners(armature: Object, moved: Collection[str] | None = None) -> list[str]:
    """The bones that have constraints of the rig's own: all of them, or those whose constraints turn these bones."""
    owners = []
    for bone in armature.pose.bones:
        own = [each for each in cast(Any, bone.constraints) if not each.name.startswith(TIE_PREFIX)]
        turned = {bone.name, *(name for each in own if each.type == "IK" for name in _chain(bone, each))}
        if own and (moved is None or turned.intersection(moved)):
            owners.append(bone.name)
    return owners


def _flagged(bones: Any, attribute: str, value: bool) -> frozenset[str]:
    flags = np.empty(len(bones), bool)
    bones.foreach_get(attribute, flags)
    return frozenset(name for name, flag in zip(bones.keys(), flags.tolist(), strict=True) if flag == value)


class _RigSwitches:
    """Works out driven values under the walk's switches, without setting any."""

    def __init__(self, armature: Object, hips: Iterable[str]) -> None:
        self._armature = armature
        animation = armature.animation_data
        live = [curve for curve in animation.drivers if not curve.mute] if animation else []
        self._drivers = {curve.data_path: curve for curve in live if f'["{TIE_PREFIX}' not in curve.data_path}
        self.switches: dict[str, float] = {}
        places = [armature.pose.bones[hip].bone for hip in hips]
        bones: Any = armature.pose.bones if self._drivers and places else ()
        for bone in bones:
            is_at_hip = any((bone.bone.head_local - hip.head_local).length < 0.01 * hip.length for hip in places)
            for key, value in (_SETTINGS | _LEG_SETTINGS if is_at_hip else _SETTINGS).items():
                if key in bone:
                    self.switches[f'{bone.path_from_id()}["{escape_identifier(key)}"]'] = value

    def is_driven(self, path: str) -> bool:
        return path in self._drivers

    def value(self, path: str) -> float:
        """Also pins the custom properties that it depends on, so that an action beneath the walk cannot flip them."""
        curve = self._drivers.get(path)
        if curve is not None:
            driver = curve.driver
            inputs = [self._input(variable) for variable in driver.variables]
            known = [value for value in inputs if value is not None]
            if known and known == inputs and driver.type in _DRIVER_SUMS:
                return float(curve.evaluate(_DRIVER_SUMS[driver.type](known)))
        return float(self._armature.path_resolve(path))

    def _input(self, variable: Any) -> float | None:
        source = variable.targets[0]
        if variable.type != "SINGLE_PROP" or source.id != self._armature or not source.data_path.endswith('"]'):
            return None
        try:
            value = float(self._armature.path_resolve(source.data_path))
        except (ValueError, TypeError):  # a broken driver, or a property that is no number
            return None
        return value if self.is_driven(source.data_path) else self.switches.setdefault(source.data_path, value)


def _constraints(armature: Object, bone: PoseBone, settings: _RigSwitches) -> tuple[Constraint, ...]:
    constraints: Any = bone.constraints
    links = (_constraint(armature, bone, each, settings) for each in constraints if each.type not in _HARMLESS)
    return tuple(link for link in links if link)


def _constraint(armature: Object, bone: PoseBone, constraint: Any, settings: _RigSwitches) -> Constraint | None:
    path = f'{bone.path_from_id()}.constraints["{escape_identifier(constraint.name)}"]'
    is_driven, influence = settings.is_driven(f"{path}.influence"), settings.value(f"{path}.influence")
    off = (f"{path}.mute", 1.0) if is_driven else (f"{path}.influence", 0.0)
    is_muted = settings.value(f"{path}.mute") > 0.5
    aim = _heaviest_target(constraint, path, settings) if constraint.type == "ARMATURE" else constraint
    target, pole = getattr(aim, "target", None), getattr(constraint, "pole_target", None)
    if (
        (target and target.get(ROLE))
        or (is_muted and settings.is_driven(f"{path}.mute"))
        or (is_driven and not influence)
    ):
        return None  # Footfall's own, or switched off by the rig
    name, pole_name = getattr(aim, "subtarget", ""), constraint.pole_subtarget if pole else ""
    is_own = target == armature and name in armature.pose.bones
    has_own_pole = not pole or (pole == armature and pole_name in armature.pose.bones)
    if is_muted or not influence or (hasattr(aim, "target") and not target):
        return Constraint(ConstraintKind.IDLE, off)
    if not has_own_pole or (target and not is_own):
        return Constraint(ConstraintKind.FOREIGN, off)
    if shares := _echoed(constraint):
        return Constraint(ConstraintKind.ECHO, off, name, shares=tuple(influence * share for share in shares))
    kind = _kind(bone, constraint) if influence > 0.99 or constraint.type in _AIMS | _LIMITS else ConstraintKind.BLEND
    chain = _chain(bone, constraint) if kind is ConstraintKind.IK else ()
    stretches = chain and any(armature.pose.bones[each].ik_stretch for each in chain)
    stretch = f"{path}.use_stretch" if stretches else ""
    return Constraint(kind, off, name, pole_name, chain, stretch, is_local=constraint.target_space.startswith("LOCAL"))


def _heaviest_target(constraint: Any, path: str, settings: _RigSwitches) -> Any:
    weights = [settings.value(f"{path}.targets[{i}].weight") for i in range(len(constraint.targets))]
    return constraint.targets[int(np.argmax(weights))] if any(weights) else constraint


def _kind(bone: PoseBone, constraint: Any) -> ConstraintKind:
    kind = constraint.type
    is_absolute = constraint.owner_space == constraint.target_space and constraint.owner_space in {"WORLD", "POSE"}
    if kind in {"ARMATURE", "CHILD_OF"}:
        return ConstraintKind.FOLLOW if bone.parent is None else ConstraintKind.BLEND
    if kind == "COPY_TRANSFORMS" and is_absolute and constraint.mix_mode == "REPLACE":
        return ConstraintKind.FOLLOW
    if kind in {"COPY_ROTATION", "COPY_LOCATION"} and is_absolute and _copies_every_axis(constraint):
        return ConstraintKind.TURN if kind == "COPY_ROTATION" else ConstraintKind.PLACE
    if kind in _AIMS and getattr(constraint, "head_tail", 0) > 0.99 and _shares_joint(bone, constraint.subtarget):
        return ConstraintKind.TURN  # but for the twist, which is how rigs keep that out of a shoulder
    if kind == "IK":
        return ConstraintKind.IK
    if kind in _AIMS:
        return ConstraintKind.AIM
    return ConstraintKind.LIMIT if kind in _LIMITS else ConstraintKind.BLEND


def _shares_joint(bone: PoseBone, name: str) -> bool:
    armature: Any = bone.id_data
    return bool((armature.data.bones[name].head_local - bone.bone.head_local).length < 1e-3 * bone.bone.length)


def _echoed(constraint: Any) -> tuple[float, ...]:
    is_local = constraint.owner_space == "LOCAL" and constraint.target_space.startswith("LOCAL")
    if constraint.type != "COPY_ROTATION" or not is_local or constraint.mix_mode == "REPLACE":
        return ()
    return tuple(getattr(constraint, f"use_{a}") * (-1 if getattr(constraint, f"invert_{a}") else 1) for a in "xyz")


def _copies_every_axis(constraint: Any) -> bool:
    replaces = constraint.mix_mode == "REPLACE" if constraint.type == "COPY_ROTATION" else not constraint.use_offset
    return replaces and all(getattr(constraint, f"use_{a}") and not getattr(constraint, f"invert_{a}") for a in "xyz")


def _chain(bone: PoseBone, constraint: Any) -> tuple[str, ...]:
    bones = [bone, *bone.parent_recursive][0 if constraint.use_tail else 1 :]
    return tuple(each.name for each in bones[: constraint.chain_count or None])
