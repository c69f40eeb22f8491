"""What a .blend remembers of a character's walks.

It is kept on the collection that holds the character's controls, not on the armature. So it is always local, even
for a library override, and a duplicate of the character does not think that it owns the original's walks.
"""

from typing import Any

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Collection, FCurve, Object

from ...solver.style import SLIDERS
from ..core.owner import ROLE, SERIAL, armature_of
from ..core.sampling import MOST_FRAMES
from ..core.versions import playing_curves
from .walk_settings import KEYED_SLIDERS, ROUTE, TARGETS, FootfallWalkSettings, WalkSettings, read_settings

FORMAT = 2
IS_LEAVING = "is_leaving"  # on an entry that goes once the job has succeeded

Walk = Any  # a FootfallWalk; Blender's properties are invisible to the type checker


class FootfallWalk(bpy.types.PropertyGroup):
    __annotations__ = {
        "serial": IntProperty(),
        "kind": EnumProperty(items=[("WALK", "Walk", ""), ("LOCK", "Locked clip", "")]),
        "frame_start": IntProperty(),  # as last solved; the settings may have been edited since
        "frame_end": IntProperty(),
        "settings": PointerProperty(type=Object),
        "action": PointerProperty(type=Action),  # the keys that Footfall made
        "sequel": PointerProperty(type=Action),  # and those that carry what plays after the walk
        "source": PointerProperty(type=Action),  # a locked clip's original
    }


class FootfallCharacter(bpy.types.PropertyGroup):
    __annotations__ = {
        "format": IntProperty(),
        "armature": PointerProperty(type=Object),
        "walks": CollectionProperty(type=FootfallWalk),
        "active_index": IntProperty(name="Active Walk", options=set()),
        "live_update": BoolProperty(
            name="Live Update",
            description="Solve again whenever a footprint, the path or a setting changes",
            options=set(),
        ),
        "before": StringProperty(),  # a `PlaybackSnapshot` of how it played before its first walk
    }


def _frame(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, step=100, precision=1, options=set())


class FootfallFootprint(bpy.types.PropertyGroup):
    __annotations__ = {
        "frame_down": _frame("Lands", "The frame on which the foot lands here"),
        "frame_up": _frame("Lifts", "The frame on which the foot leaves"),
    }


def collection_of(armature: Object) -> Collection | None:
    collections: Any = bpy.data.collections
    return next(
        (each for each in collections if each.is_property_set("footfall") and each.footfall.armature == armature), None
    )


def character_of(armature: Object) -> Any:
    """The FootfallCharacter, or None where the armature has no walks."""
    collection: Any = collection_of(armature)
    return collection.footfall if collection else None


def walks_of(armature: Object) -> list[Walk]:
    character = character_of(armature)
    return [walk for walk in character.walks if not walk.get(IS_LEAVING)] if character else []


def active_walk(armature: Object) -> Walk | None:
    """The walk of the active footprint or other control, or else the one chosen in the panel."""
    character, active = character_of(armature), bpy.context.view_layer.objects.active
    if not character or not character.walks:
        return None
    serial = active.get(SERIAL) if active and active.get(ROLE) and armature_of(active) == armature else None
    chosen = character.walks[min(max(character.active_index, 0), len(character.walks) - 1)]
    return next((walk for walk in character.walks if walk.serial == serial), chosen)


def settings_of(walk: Walk | None) -> Any:
    """The FootfallWalkSettings, or None where there is no walk or its settings empty was deleted."""
    return walk.settings.footfall_walk if walk and walk.settings else None


def setting_keys(walk: Walk | None) -> dict[str, FCurve]:
    """By keyword, the curves of those of the walk's settings that are keyed and not muted."""
    curves = playing_curves(walk.settings.animation_data) if walk and walk.settings else []
    keyed = (curve for curve in curves if len(curve.keyframe_points) and not curve.mute)
    return {curve.data_path.removeprefix("footfall_walk."): curve for curve in keyed}


def speed_keys(walk: Walk | None) -> FCurve | None:
    return setting_keys(walk).get("speed")


def keyed_sliders(walk: Walk | None, settings: WalkSettings) -> dict[str, list[float]]:
    """Each slider that has keys, on each frame that these settings span."""
    frames = range(settings["frame_start"], min(settings["frame_end"], settings["frame_start"] + MOST_FRAMES) + 1)
    curves = {key: curve for key, curve in setting_keys(walk).items() if key in KEYED_SLIDERS}
    return {
        slider: np.clip([*map(curve.evaluate, frames)], SLIDERS[slider].low, SLIDERS[slider].high).round(5).tolist()
        for slider, curve in curves.items()
    }


def settings_now(walk: Walk) -> WalkSettings:
    """As its settings empty has them, keys and all."""
    settings = read_settings(settings_of(walk))
    return settings | keyed_sliders(walk, settings)


def walk_ground(armature: Object) -> Object | Collection | None:
    """What the active walk walks on, if not the level floor."""
    settings = settings_of(active_walk(armature))
    return (settings.ground_object or settings.ground_collection) if settings else None


def character_for(obj: Object | None) -> Object | None:
    """As `armature_of`, or else the one character that follows, looks at or holds this object."""
    armature = armature_of(obj)
    if armature or obj is None:
        return armature
    collections: Any = bpy.data.collections
    characters = (each.footfall for each in collections if each.is_property_set("footfall") and each.footfall.armature)
    users = [each.armature for each in characters if any(_uses(settings_of(walk), obj) for walk in each.walks)]
    return users[0] if len(users) == 1 and users[0].name in bpy.context.view_layer.objects else None


def _uses(settings: Any, obj: Object) -> bool:
    if settings is None:
        return False
    is_a_mark = settings.marks is not None and settings.marks.all_objects.get(obj.name) == obj
    return is_a_mark or any(getattr(settings, key) == obj for key in (*ROUTE, *TARGETS))


def _active_settings(obj: Object) -> Any:
    armature = character_for(obj)
    return settings_of(active_walk(armature)) if armature else None


CLASSES = (FootfallWalkSettings, FootfallWalk, FootfallCharacter, FootfallFootprint)
_PROPERTIES = (
    (Collection, "footfall", PointerProperty(type=FootfallCharacter)),
    (Object, "footfall_walk", PointerProperty(type=FootfallWalkSettings)),
    (Object, "footfall_footprint", PointerProperty(type=FootfallFootprint)),
    (Object, "footfall_settings", property(_active_settings)),
)


def register() -> None:
    for owner, name, definition in _PROPERTIES:
        setattr(owner, name, definition)


def unregister() -> None:
    for owner, name, _ in _PROPERTIES:
        delattr(owner, name)
