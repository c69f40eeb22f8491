"""Actions that Footfall makes. Each remembers how it was made, so that no edit to it is overwritten or thrown away."""

from functools import partial
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, Object

from ..core import versions
from ..core.properties import read_property, write_properties
from ..core.transaction import Transaction
from . import keys
from .action_details import are_like_footfalls, checksum_of, details_of, key_details
from .keys import Channel

_CHECKSUMS = "footfall_checksums"  # of the frames and values of each curve's keys
_DETAILS = "footfall_details"  # one checksum of all the rest; see `action_details`


def keyed_action(name: str, owner: ID, channels: list[Channel], change: Transaction) -> Action:
    action = change.named(versions.new_action, name, owner)
    keys.write(action, channels)
    action[_CHECKSUMS] = _intended(channels)
    return action


def store_checksums(action: Action, name: str, change: Transaction) -> None:
    """Marks all of the action as Footfall's work, and takes the name once the action that it replaces has gone."""
    store_key_checksums(action)
    action[_DETAILS] = checksum_of(details_of(action))
    change.on_success(partial(setattr, action, "name", name))


def store_key_checksums(action: Action) -> None:
    """Marks the keys' frames and values as Footfall's work. That is enough for an action that is otherwise plain."""
    action[_CHECKSUMS] = _found(action)


def is_edited(action: Action, original: Action | None = None) -> bool:
    """Whether the action holds any work of the animator's. `original` is the action that it is a copy of, if any."""
    if action.get(_CHECKSUMS) is None or checksums_of(action) != _found(action):
        return True
    details = details_of(action)
    if action.get(_DETAILS) is not None:
        return bool(action[_DETAILS] != checksum_of(details))
    # A walk's actions need no record of their details, and those of Footfall's first release have none.
    inherited = details_of(original) if original else set()
    return not are_like_footfalls(details - inherited, is_cycle=action.use_cyclic and action.use_fake_user)


def checksums_of(action: Action) -> list[int]:
    """Changes whenever Footfall changes the keys."""
    return list(action.get(_CHECKSUMS, ()))


def rekeyed(action: Action | None, users: int, channels: list[Channel], change: Transaction) -> bool:
    """Writes just the curves that differ, in place. It does nothing, and says so, where that would not give these
    very channels, or would touch keys that the animator has edited or an action with more than its `users`.

    The animator's other edits, such as modifiers and markers, stay and go on playing.
    """
    if action is None or action.users != users or action.use_fake_user or action.library:
        return False
    stored, intended = checksums_of(action), _intended(channels)
    if not len(stored) == len(intended) == versions.count_curves(action):
        return False
    known, curves, jobs = set(stored), versions.curves_of(action), []
    for channel in channels:
        for index in (index for index, checksum in enumerate(channel.checksums) if checksum not in known):
            curve = curves.find(channel.data_path, index=index)
            if curve is None or keys.checksum(channel.data_path, index, old := keys.pairs_of(curve)) not in known:
                return False
            if _would_lose_edits(curve, len(channel.curves[index]) // 2, channel.interpolation):
                return False
            jobs.append((curve, old.reshape(-1, 2), channel.key_parts(index)))

    def put_back() -> None:
        for curve, old, new in jobs:
            keys.put_keys(curve, {"co": old, "interpolation": np.full(len(old), new["interpolation"][0])})
        action[_CHECKSUMS] = stored
        action.update_tag()

    change.on_failure(put_back)
    for curve, old, new in jobs:
        keys.put_keys(curve, {"co": new["co"]} if len(new["co"]) == len(old) else new)
    action[_CHECKSUMS] = intended
    action.update_tag()
    return True


def _would_lose_edits(curve: FCurve, count: int, interpolation: int) -> bool:
    """Whether filling the curve with this many keys would undo how the animator has shaped or marked its keys."""
    if curve.lock:
        return True
    if count == len(curve.keyframe_points):  # Only frames and values are written, which would leave handles behind.
        return bool(keys.read_part(curve, "interpolation").tobytes()[:-1] != bytes([interpolation]) * (count - 1))
    return not are_like_footfalls(set(key_details(curve)), is_cycle=False)


def ensure_animation(obj: Object, change: Transaction) -> Any:
    if obj.animation_data is None:
        obj.animation_data_create()
        change.on_failure(obj.animation_data_clear)
    return obj.animation_data


def assign_action(obj: Object, action: Action | None, change: Transaction, slot: Any = None) -> None:
    animation = ensure_animation(obj, change)
    change.on_failure(partial(versions.assign_exactly, animation, animation.action, versions.slot_of(animation)))
    versions.assign(animation, action, slot)


def animate(obj: Object, channels: list[Channel], change: Transaction) -> list[str]:
    """Replaces a control's keys. Returns warnings, as `retire` does."""
    old = ensure_animation(obj, change).action
    show = partial(obj.update_tag, refresh={"TIME"})  # Other keys in an action do not show until the frame changes.
    change.on_failure(show)
    if rekeyed(old, 1, channels, change):
        show()
        return []
    assign_action(obj, keyed_action(obj.name, obj, channels, change), change)
    return retire(old, change)


def pose_and_animate(obj: Object, channels: list[Channel], change: Transaction) -> list[str]:
    """As `animate`, but a still channel is only set, since Blender would play even one key on every frame.

    Those that move are set too, so that a failure puts back any that had no keys before.
    """
    firsts = {each.data_path: each.values[0].tolist() for each in channels}
    # A channel may have only the first parts of its property.
    whole = {path: first + (read_property(obj, path) or [])[len(first) :] for path, first in firsts.items()}
    write_properties(obj, whole, change)
    return animate(obj, [each for each in channels if not each.is_still], change)


def retire(
    action: Action | None, change: Transaction, original: Action | None = None, what: str = "Your edits"
) -> list[str]:
    """Discards an action that Footfall made, unless the animator has edited it or uses it elsewhere.

    Returns a warning if it is kept. `original` is the action that it is a copy of, if any. `what` names its keys.
    """
    if action is None or action.library:
        return []
    if not is_edited(action, original):
        if action.use_fake_user:
            change.rename(action, f"{action.name[:50]} (old)")
        change.discard_if_unused(action)
        return []
    change.set(action, "use_fake_user", True)
    change.rename(action, f"{action.name[:50]} (edited)" if checksums_of(action) else action.name)
    return [f"{what} in '{action.name}' no longer play. That action is kept in the file"]


def _intended(channels: list[Channel]) -> list[int]:
    latest = {channel.data_path: channel for channel in channels}
    return sorted(checksum for channel in latest.values() for checksum in channel.checksums)


def _found(action: Action) -> list[int]:
    curves = versions.all_curves(action)
    return sorted(keys.checksum(curve.data_path, curve.array_index, keys.pairs_of(curve)) for curve in curves)
