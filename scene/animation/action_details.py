"""All that an animator can change in an action, apart from the frames and values of its keys.

A detail is something that a plain action lacks. A plain action has linear keys, and Blender's defaults for the rest.
What is selected, hidden or folded in an editor is no detail, and nor are the handles that Blender places itself.
"""

import zlib
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, FCurve

from ...analysis.lint.curves import TRANSFORMS
from ...analysis.lint.keys import ALIGNED, AUTO_CLAMPED, BEZIER, CONSTANT, FREE, LINEAR
from ..core import versions
from . import keys

_OWN_PREFIX = "footfall_"
_DISPLAY_SETTINGS = {"name", "active", "show_expanded"}
_AIMED_REACH_FRAMES = 1 / 3
_MOVING_HOLD = 4  # the type that Blender 4.3 gave to each lone key of the first release


class Kind(Enum):
    """Footfall makes the first four itself."""

    SWITCH = auto()  # constant keys on a property that is no transform
    AIMED_HANDLES = auto()  # as `bezier_fit` leaves them
    REPEATS = auto()  # a Cycles modifier, and no other
    FRAME_RANGE = auto()
    OTHER = auto()


class Detail(NamedTuple):
    kind: Kind
    place: str  # the curve, or the part of the action
    content: bytes


def details_of(action: Action) -> set[Detail]:
    """In all of its slots."""
    curves = versions.all_curves(action)
    return {*_action_details(action), *(detail for curve in curves for detail in _curve_details(curve))}


def curve_checksum(curve: FCurve) -> int:
    """Of its keys and its details."""
    return zlib.crc32(keys.pairs_of(curve).data, checksum_of(set(_curve_details(curve))))


def checksum_of(details: set[Detail]) -> int:
    """Small enough for a custom property."""
    return zlib.crc32(b"".join(sorted(detail.place.encode() + detail.content for detail in details))) >> 1


def are_like_footfalls(details: set[Detail], is_cycle: bool) -> bool:
    """Whether Footfall makes all such details itself."""
    kinds = {Kind.SWITCH, Kind.AIMED_HANDLES, *((Kind.REPEATS, Kind.FRAME_RANGE) if is_cycle else ())}
    return all(detail.kind in kinds for detail in details)


def key_details(curve: FCurve) -> Iterator[Detail]:
    """Those that go when the curve's keys are cleared."""
    interpolations = keys.read_part(curve, "interpolation")[:-1]  # The last key leads nowhere.
    handle_types = np.hstack([keys.read_part(curve, f"handle_{side}_type") for side in ("left", "right")])
    if (interpolations != LINEAR).any() or (handle_types != AUTO_CLAMPED).any():
        yield _shape(curve, interpolations, handle_types)
    key_types = keys.read_part(curve, "type")
    if key_types.any() and key_types.tolist() != [[_MOVING_HOLD]]:
        yield Detail(Kind.OTHER, _place(curve, "key types"), key_types.tobytes())


def _shape(curve: FCurve, interpolations: Any, handle_types: Any) -> Detail:
    """How the curve runs from each key to the next."""
    handles = np.stack([keys.read_part(curve, f"handle_{side}") for side in ("left", "right")], axis=1)
    parts = [interpolations, handle_types, handles[(handle_types == FREE) | (handle_types == ALIGNED)]]
    if (interpolations > BEZIER).any():
        parts += [keys.read_part(curve, name) for name in ("easing", "back", "amplitude", "period")]
    content = b"".join(part.tobytes() for part in parts) + curve.auto_smoothing.encode()

    frames = keys.read_part(curve, "co")[:, :1]
    reaches, rounding = np.abs(handles[..., 0] - frames), np.spacing(np.abs(frames) + 1)
    is_aimed = (handle_types == FREE).all() and (np.abs(reaches - _AIMED_REACH_FRAMES) <= rounding).all()
    kind = Kind.OTHER
    if is_aimed and (interpolations == BEZIER).all():
        kind = Kind.AIMED_HANDLES
    elif (interpolations == CONSTANT).all() and (handle_types == AUTO_CLAMPED).all():
        kind = Kind.OTHER if curve.data_path.endswith(tuple(TRANSFORMS)) else Kind.SWITCH
    return Detail(kind, _place(curve, "shape"), content)


def _curve_details(curve: FCurve) -> Iterator[Detail]:
    yield from key_details(curve)
    if curve.mute or curve.lock or curve.extrapolation != "CONSTANT":
        yield Detail(Kind.OTHER, _place(curve, "settings"), _text(curve.mute, curve.lock, curve.extrapolation))
    if modifiers := list(curve.modifiers):
        kind = Kind.REPEATS if len(modifiers) == 1 and _only_repeats(modifiers[0]) else Kind.OTHER
        yield Detail(kind, _place(curve, "modifiers"), _text(*map(_modifier_settings, modifiers)))


def _modifier_settings(modifier: Any) -> object:
    settings = {}
    for definition in modifier.bl_rna.properties:
        if not definition.is_readonly and definition.identifier not in _DISPLAY_SETTINGS:
            value = getattr(modifier, definition.identifier)
            settings[definition.identifier] = value[:] if getattr(definition, "is_array", False) else value
    envelope = [(point.frame, point.min, point.max) for point in getattr(modifier, "control_points", ())]
    return modifier.type, sorted(settings.items()), envelope


def _only_repeats(modifier: Any) -> bool:
    if modifier.type != "CYCLES" or modifier.mute or modifier.use_restricted_range or modifier.use_influence:
        return False
    is_endless = modifier.cycles_before == modifier.cycles_after == 0
    return bool(is_endless and modifier.mode_before == modifier.mode_after in ("REPEAT", "REPEAT_OFFSET"))


def _action_details(action: Action) -> Iterator[Detail]:
    if action.use_frame_range or action.use_cyclic:
        settings = action.use_frame_range, action.use_cyclic, action.frame_start, action.frame_end
        yield Detail(Kind.FRAME_RANGE, "frame range", _text(*settings))
    if action.asset_data:
        yield Detail(Kind.OTHER, "asset", b"")
    for marker in action.pose_markers:
        yield Detail(Kind.OTHER, "marker", _text(marker.name, marker.frame))
    for group in versions.all_groups(action):
        if group.mute or group.lock:
            yield Detail(Kind.OTHER, "group", _text(group.name, group.mute, group.lock))
    for name, value in action.items():
        # Other add-ons' settings are groups, and appear as soon as they are looked at.
        if not name.startswith(_OWN_PREFIX) and isinstance(value, str | int | float):
            yield Detail(Kind.OTHER, "custom property", _text(name, value))


def _place(curve: FCurve, part: str) -> str:
    return f"{curve.data_path}[{curve.array_index}] {part}"


def _text(*values: object) -> bytes:
    return repr(values).encode()
