"""A walk's entry in its character's collection, and the objects that go with it."""

from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ..animation.actions import retire
from ..core.owner import OWNER, ROLE, SERIAL
from ..core.transaction import Transaction
from .saved_walk import FORMAT, IS_LEAVING, Walk, collection_of, settings_of
from .walk_settings import keep_clips, read_settings


def add_walk(armature: Object, name: str, kind: str, change: Transaction, serial: int = 0) -> Walk:
    """A new entry with its settings empty. Entries that were fetched before this one was added are no longer valid."""
    collection: Any = collection_of(armature)
    if collection is None:
        collection = change.made(bpy.data.collections.new(f"Footfall {armature.name}"))
        collection.footfall.armature, collection.footfall.format = armature, FORMAT
        bpy.context.scene.collection.children.link(collection)
    walks = collection.footfall.walks
    serial = serial or next(number for number in count(1) if all(walk.serial != number for walk in walks))
    change.on_failure(partial(walks.remove, len(walks)))
    walk = walks.add()
    walk.name, walk.kind, walk.serial = name, kind, serial
    ensure_settings(walk, change)
    return walk


def store(walk: Walk, values: dict[str, Any], change: Transaction) -> None:
    """Sets properties of the entry, its own or custom ones."""
    walks, serial = walk.id_data.footfall.walks, walk.serial

    def put(values: dict[str, Any]) -> None:
        entry = next(each for each in walks if each.serial == serial)  # Adding an entry moves the others in memory.
        for name, value in values.items():
            if name in entry.bl_rna.properties:
                setattr(entry, name, value)
            elif value is None:
                entry.pop(name, None)
            else:
                entry[name] = value

    change.on_failure(partial(put, {name: stored(walk, name) for name in values}))
    put(values)


def stored(walk: Walk, name: str) -> Any:
    """A copy of one of the entry's properties, as plain data. None if it has none of that name."""
    return _plain(getattr(walk, name) if name in walk.bl_rna.properties else walk.get(name))


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_plain, value)]
    if hasattr(value, "to_dict"):
        return {name: _plain(each) for name, each in value.items()}
    return np.array(value) if hasattr(value, "to_list") else value


def make_active(walk: Walk, change: Transaction) -> None:
    character = walk.id_data.footfall
    change.set(character, "active_index", [each.serial for each in character.walks].index(walk.serial))


def ensure_settings(walk: Walk, change: Transaction) -> Object:
    """Also brings the controls back into the scene, where the user deleted them or appended the character."""
    collection, scene = walk.id_data, bpy.context.scene
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
        change.on_failure(partial(scene.collection.children.unlink, collection))
    if walk.settings is None:
        empty = add_control(walk, "settings", "Settings", change)
        empty.empty_display_size = 0.001
        store(walk, {"settings": empty}, change)
    elif collection.objects.get(walk.settings.name) != walk.settings:
        collection.objects.link(walk.settings)
        change.on_failure(partial(collection.objects.unlink, walk.settings))
    settings: Object = walk.settings
    return settings


def control_name(walk: Walk, label: str) -> str:
    return f"{walk.id_data.footfall.armature.name[:20]} {walk.name[:20]} {label}"


def add_control(walk: Walk, role: str, label: str, change: Transaction) -> Object:
    """Adds an empty that belongs to the walk, to the character's collection."""
    obj = change.named(bpy.data.objects.new, control_name(walk, label), None)
    adopt(walk, role, obj)
    return obj


def adopt(walk: Walk, role: str, obj: Object) -> None:
    obj[ROLE], obj[OWNER], obj[SERIAL] = role, walk.id_data.footfall.armature, walk.serial
    obj.hide_render = True
    walk.id_data.objects.link(obj)


def controls_of(walk: Walk, role: str, expected: int) -> list[Object]:
    """Where the walk's collection has fewer than `expected`, the whole file is searched for the others."""
    found = [obj for obj in _own(walk, walk.id_data.all_objects) if obj[ROLE] == role]
    if len(found) >= expected:
        return found
    return [obj for obj in _own(walk, bpy.data.objects) if obj[ROLE] == role and obj.users]


def _own(walk: Walk, objects: Iterable[Object]) -> list[Object]:
    armature, serial = walk.id_data.footfall.armature, walk.serial
    return [obj for obj in objects if obj.get(SERIAL) == serial and obj.get(OWNER) == armature]


def discard_controls(objects: list[Object], change: Transaction) -> list[str]:
    """What the animator has parented to them stays where it is."""
    if not objects:
        return []
    doomed, warnings = set(objects), []
    for obj in objects:
        change.on_failure(partial(obj.__setitem__, SERIAL, obj[SERIAL]))
        obj[SERIAL] = 0  # It is of no walk from now on, though it stays until the job has succeeded.
        change.discard(obj, *([obj.data] if isinstance(obj.data, bpy.types.Armature) else []))
        what = "Your keys on the walk's settings" if obj.get(ROLE) == "settings" else "Your edits"
        warnings += [warning for action in _actions_of(obj) for warning in retire(action, change, what=what)]
    for child in [obj for obj in bpy.data.objects if obj.parent in doomed and obj not in doomed]:
        world = child.matrix_world.copy()
        change.on_success(partial(setattr, child, "matrix_world", world))
    if (active := bpy.context.view_layer.objects.active) and active in doomed:
        change.on_success(partial(setattr, bpy.context.view_layer.objects, "active", objects[0][OWNER]))
    return warnings


def _actions_of(obj: Object) -> list[Action]:
    """The active one, and those that the animator has pushed down or stashed."""
    animation: Any = obj.animation_data
    players = [animation, *(strip for track in animation.nla_tracks for strip in track.strips)] if animation else []
    return list(dict.fromkeys(player.action for player in players if player.action))


def discard_entry(walk: Walk, change: Transaction) -> list[str]:
    """The walk's controls and its entry; with the last entry, the collection too."""
    collection, serial = walk.id_data, walk.serial
    if saved := settings_of(walk):
        keep_clips(read_settings(saved), change)
    warnings = discard_controls(_own(walk, bpy.data.objects), change)
    store(walk, {IS_LEAVING: True}, change)

    def forget() -> None:
        walks = collection.footfall.walks
        walks.remove([each.serial for each in walks].index(serial))
        collection.footfall.active_index = max(0, len(walks) - 1)
        if not walks:
            _dissolve(collection)

    change.on_success(forget)
    return warnings


def _dissolve(collection: Any) -> None:
    """What the user has filed in the collection moves up to the scene."""
    home = bpy.context.scene.collection
    for members, shelf in ((collection.objects, home.objects), (collection.children, home.children)):
        for member in [each for each in members if each.name not in shelf]:
            shelf.link(member)
    bpy.data.collections.remove(collection)
