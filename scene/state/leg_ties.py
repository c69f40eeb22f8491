"""The constraints that tie a character's legs to a walk's hidden ones, and the drivers that let go of them.

A tie adds the difference between the hidden leg and the walk's own keys. So it holds the foot when the hips are keyed
on top, and keys on the leg itself still count. It lets go unless the walk plays where and when it was solved: the
legs of a character that is moved, copied or slid in time then follow their own keys. No driver needs Python.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from bpy.types import Object, PoseBone

from ...analysis.lint.keys import CONSTANT
from ...geometry.arrays import Floats
from ..animation.actions import ensure_animation
from ..animation.keys import Channel
from ..core.owner import CLOCK, OWNER, TIE_PREFIX
from ..core.properties import write_property
from ..core.transaction import Transaction
from .saved_walk import Walk

MARK = "mark"  # the hidden bone that is keyed where the character's root is meant to be
CLOCK_PATH = f'["{CLOCK}"]'
_SAME_TIME, _SAME_TURN, _SAME_SIZE = 0.02, 0.005, 0.001  # frames; radians; of the scale
_NO_WALKS_FRAME = 1e6
_IDENTITY = "original.session_uid"  # Drivers read evaluated objects, which have none of their own.
_SAME_PLACE = 0.005  # leg lengths


@dataclass(frozen=True)
class Tie:
    """Two of the hidden bones, for one of the character's."""

    proxy: str  # is where that bone should be
    keyed: str  # is where the walk's keys alone put it; empty for a bone that has none


@dataclass(frozen=True)
class Playing:
    """Where and when a walk was solved to play."""

    root: str  # the bone that goes with `MARK`; empty for the object
    is_placed: bool  # False where the object is the hips, whose place is the animator's to key
    leg_length: float
    scale: float  # of the object
    first_frame: int
    last_frame: int
    fade_frames: int  # after the last, over which the legs are left to the animator


@dataclass(frozen=True)
class _Driver:
    expression: str
    variables: dict[str, tuple[str, list[dict[str, Any]]]]  # by name: its type, and the settings of its targets


def tie_name(walk: Walk) -> str:
    return f"{TIE_PREFIX}{walk.serial}"


def tie_legs(
    armature: Object, name: str, helper: Object, ties: dict[str, Tie], playing: Playing, change: Transaction
) -> None:
    """Gives these bones, and no others, a constraint of this name."""
    untie(armature, name, change, but=ties.keys())
    if armature.get(CLOCK) is None:
        armature[CLOCK] = 0.0
        change.on_failure(partial(armature.pop, CLOCK))
    first: Any = None
    for bone, tie in ties.items():
        constraint = _constraint(armature.pose.bones[bone], name, first, change)
        for setting, value in _settings(helper, tie).items():
            if getattr(constraint, setting) != value:
                change.set(constraint, setting, value)
        driver = _copying(armature, first, tie, playing) if first else _holding(armature, helper, playing)
        _drive(armature, constraint.path_from_id("influence"), driver, change)
        first = first or constraint


def untie(armature: Object, name: str, change: Transaction, but: Any = ()) -> None:
    """Removes the constraints of this name, with their drivers, from all bones `but` those."""
    for bone in armature.pose.bones:
        if (constraint := bone.constraints.get(name)) and bone.name not in but:
            _drive(armature, constraint.path_from_id("influence"), None, change)
            change.set(constraint, "influence", 0)
            change.on_success(partial(_remove_if_idle, bone, name))


def let_go(armature: Object, change: Transaction) -> None:
    """For walks that are muted. Their clock stays as they left it, and would tie the legs again on that frame."""
    if armature.get(CLOCK) is not None:
        write_property(armature, CLOCK_PATH, [_NO_WALKS_FRAME], change)


def tie_channels(armature: Object, bones: list[str], name: str, frames: Floats) -> list[Channel]:
    """The clock that the drivers read, which counts the walk's frames from 1.

    The influences are keyed too, for an override of an animated character loses its drivers when the file is saved.
    """
    ends = frames[[0, -1]]
    paths = ((bone, f'{armature.pose.bones[bone].path_from_id()}.constraints["{name}"].influence') for bone in bones)
    influences = [Channel(path, ends, np.array([[1.0], [0.0]]), bone, CONSTANT) for bone, path in paths]
    return [Channel(CLOCK_PATH, ends, (ends - ends[0] + 1)[:, None]), *influences]


def is_of_a_tie(data_path: str) -> bool:
    return data_path == CLOCK_PATH or f'.constraints["{TIE_PREFIX}' in data_path


def _remove_if_idle(bone: PoseBone, name: str) -> None:
    """A new walk may have taken the constraint over. Renaming it instead would edit keys all over the file."""
    animation, constraint = bone.id_data.animation_data, bone.constraints.get(name)
    if constraint and not (animation and animation.drivers.find(constraint.path_from_id("influence"))):
        bone.constraints.remove(constraint)


def _constraint(bone: PoseBone, name: str, like: Any, change: Transaction) -> Any:
    constraint = bone.constraints.get(name)
    if constraint is None:
        # Renaming a constraint searches all of the file's animation, so only the first is renamed.
        constraint = bone.constraints.copy(like) if like else bone.constraints.new("COPY_TRANSFORMS")
        change.on_failure(partial(bone.constraints.remove, constraint))
        constraint.influence = 0
        if constraint.name != name:
            constraint.name = name
    return constraint


def _settings(helper: Object, tie: Tie) -> dict[str, Any]:
    copying = {"subtarget": tie.proxy, "target": helper}
    if not tie.keyed:
        return copying | {"target_space": "WORLD", "owner_space": "WORLD", "mix_mode": "REPLACE"}
    space = {"target_space": "CUSTOM", "space_object": helper, "space_subtarget": tie.keyed}
    return copying | space | {"owner_space": "LOCAL", "mix_mode": "AFTER_FULL"}


def _holding(armature: Object, helper: Object, playing: Playing) -> _Driver:
    """The influence of a walk's ties."""
    first, last, fade = playing.first_frame, playing.last_frame, playing.fade_frames
    factors = [
        f"(frame >= {first})",
        f"(abs(clock - (min(frame, {last}) - {first - 1})) < {_SAME_TIME})",
        "(own == owner)",  # In a copy, only the first is the copy's. The hidden legs hang from the original's hips.
        f"clamp(({last + fade} - frame) / {fade})" if fade else f"(frame <= {last})",
    ]
    variables: dict[str, tuple[str, list[dict[str, Any]]]] = {}
    variables |= {"clock": ("SINGLE_PROP", [{"id": armature, "data_path": CLOCK_PATH}])}
    variables["own"] = "SINGLE_PROP", [{"id": armature, "data_path": _IDENTITY}]
    variables["owner"] = "SINGLE_PROP", [{"id": helper, "data_path": f'["{OWNER}"].{_IDENTITY}'}]
    if playing.is_placed:
        pair: list[dict[str, Any]] = [
            {"id": armature, "bone_target": playing.root},
            {"id": helper, "bone_target": MARK},
        ]
        variables["apart"] = "LOC_DIFF", pair
        variables["size"] = "TRANSFORMS", [pair[0] | {"transform_type": "SCALE_AVG", "rotation_mode": "AUTO"}]
        for number, target in enumerate(pair):  # Blender's own difference of two bones' rotations omits their objects'.
            for part in "wxyz":
                quaternion = {"transform_type": f"ROT_{part.upper()}", "rotation_mode": "QUATERNION"}
                variables[f"{part}{number}"] = "TRANSFORMS", [target | quaternion]
        factors += [
            f"(apart < {_SAME_PLACE * playing.leg_length:.3g})",
            f"(abs(w0*w1 + x0*x1 + y0*y1 + z0*z1) > {np.cos(_SAME_TURN / 2):.7f})",
            f"(abs(size / {playing.scale:.5g} - 1) < {_SAME_SIZE})",
        ]
    return _Driver(" * ".join(factors), variables)


def _copying(armature: Object, first: Any, tie: Tie, playing: Playing) -> _Driver:
    """One driver does the work for all. A tie that would hide the animator's keys lets go on the last frame."""
    source = {"id": armature, "data_path": first.path_from_id("influence")}
    expression = "held" if tie.keyed else f"held * (frame < {playing.last_frame})"
    return _Driver(expression, {"held": ("SINGLE_PROP", [source])})


def _drive(armature: Object, path: str, driver: _Driver | None, change: Transaction) -> None:
    animation = ensure_animation(armature, change) if driver else armature.animation_data
    curve = animation.drivers.find(path) if animation else None
    old = _read_driver(curve.driver) if curve else None
    if old != driver:
        change.on_failure(partial(_write_driver, armature, path, old))
        _write_driver(armature, path, driver)


_TARGET_SETTINGS = {
    "SINGLE_PROP": ("id", "data_path"),
    "TRANSFORMS": ("id", "bone_target", "transform_type", "rotation_mode"),
    "LOC_DIFF": ("id", "bone_target"),
}


def _read_driver(driver: Any) -> _Driver:
    variables = {}
    for variable in driver.variables:
        settings = _TARGET_SETTINGS.get(variable.type, ())
        variables[variable.name] = (
            variable.type,
            [{key: getattr(each, key) for key in settings} for each in variable.targets],
        )
    return _Driver(driver.expression, variables)


def _write_driver(armature: Object, path: str, driver: _Driver | None) -> None:
    curves: Any = armature.animation_data.drivers
    if old := curves.find(path):
        curves.remove(old)
    if driver:
        new = curves.new(path).driver
        new.type, new.expression = "SCRIPTED", driver.expression
        for name, (kind, targets) in driver.variables.items():
            variable = new.variables.new()
            variable.name, variable.type = name, kind
            for target, settings in zip(variable.targets, targets, strict=True):
                for setting, value in settings.items():
                    setattr(target, setting, value)
