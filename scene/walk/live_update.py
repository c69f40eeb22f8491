"""Live Update: solves a walk again while its footprints, its path or its settings change.

The handler only starts a timer, because data cannot safely be changed while Blender evaluates it.
"""

from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Object

from ...errors import Refusal
from ..animation.actions import checksums_of
from ..state.footprints import count_edits, footprint_objects, places_of
from ..state.saved_walk import Walk, settings_now
from ..state.solved_settings import for_update, record_of, shape_checksum
from ..state.walk_settings import TARGETS
from .generate import generate_walks
from .update import update_walk

_QUIET_S = 0.25
_KEPT_EDITS = "Your edited footprints are kept"


@dataclass(frozen=True)
class _State:
    """What a walk was last solved from."""

    keys: list[int]  # Other keys mean that something else has solved the walk since.
    settings: object
    ground: object
    footprints: object
    trouble: str = ""


_states: dict[tuple[int, int], _State] = {}


def trouble_with(walk: Walk) -> str:
    """Why Live Update last left the walk as it was."""
    state = _states.get(_key(walk))
    return state.trouble if state and walk.action and state.keys == checksums_of(walk.action) else ""


def follow_changes() -> bool:
    """Solves each live walk that has changed since the last call, and says whether there was one."""
    changed = [_follow(character.armature, walk) for character in _live_characters() for walk in character.walks]
    return any(changed)


def _follow(armature: Object, walk: Walk) -> bool:
    if not (walk.action and walk.settings):
        return False
    was, now = _states.get(_key(walk)), _state_of(walk)
    if was is None or was.keys != now.keys or replace(was, trouble="") == now:
        _states[_key(walk)] = was if was and was.keys == now.keys else now
        return False
    try:
        replanning = walk.kind == "WALK" and bool(was.ground != now.ground or for_update(walk)[1])
        if replanning and not count_edits(walk):
            troubles = generate_walks([armature], walk.name, reset=False, keywords={}).warnings
        else:
            troubles = (_KEPT_EDITS,) * replanning + update_walk(armature, walk.name).warnings
    except Refusal as refusal:
        troubles = (str(refusal),)
    _states[_key(walk)] = replace(_state_of(walk), trouble=". ".join(troubles))
    return True


def _key(walk: Walk) -> tuple[int, int]:
    return walk.id_data.session_uid, walk.serial


def _live_characters() -> list[Any]:
    collections: Any = bpy.context.scene.collection.children_recursive
    characters = (each.footfall for each in collections if each.is_property_set("footfall"))
    return [each for each in characters if each.live_update and each.armature]


def _state_of(walk: Walk) -> _State:
    record, prints = record_of(walk, settings_now(walk)), footprint_objects(walk)
    ground = record.data["ground"]
    ground_place = shape_checksum(ground, walk) if isinstance(ground, Object) else None
    timing = [(obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up) for obj in prints]
    targets = [shape_checksum(obj, walk) for key in TARGETS if (obj := record.data[key])]
    return _State(
        keys=checksums_of(walk.action),
        settings=(record.states, [data and data.session_uid for data in record.data.values()], targets),
        ground=(ground.session_uid, ground_place) if ground else None,
        footprints=(timing, places_of(prints).tobytes()),
    )


def _tick() -> None:
    if not follow_changes():
        return
    windows: Any = bpy.context.window_manager.windows
    for area in (area for window in windows for area in window.screen.areas if area.type == "VIEW_3D"):
        area.tag_redraw()
    _cancel(_record_undo)
    # A drag records its own undo step when it ends. Any other change was recorded before it was solved.
    if not any(each.bl_idname.startswith("TRANSFORM_OT") for window in windows for each in window.modal_operators):
        bpy.app.timers.register(_record_undo, first_interval=_QUIET_S)


def _record_undo() -> None:
    bpy.ops.ed.undo_push(message="Live Update")


@persistent  # type: ignore[untyped-decorator]
def _on_change(*_: object) -> None:
    if not bpy.app.timers.is_registered(_tick) and _live_characters():
        bpy.app.timers.register(_tick)


@persistent  # type: ignore[untyped-decorator]
def _start_afresh(*_: object) -> None:
    """What undo or loading brings back is taken as it is; solving it again would wipe out the redo steps."""
    _states.clear()
    _cancel(_record_undo)
    _on_change()


def _cancel(timer: Any) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def _hooks() -> list[tuple[Any, Any]]:
    handlers = bpy.app.handlers
    afresh = [(event, _start_afresh) for event in (handlers.undo_post, handlers.redo_post, handlers.load_post)]
    return [(handlers.depsgraph_update_post, _on_change), *afresh]


def register() -> None:
    for event, handler in _hooks():
        event.append(handler)


def unregister() -> None:
    for event, handler in _hooks():
        event.remove(handler)
    _cancel(_tick)
    _cancel(_record_undo)
    _states.clear()
