"""Actions that Footfall makes. Each remembers its keys' checksums, so that no edit to it is overwritten."""

from functools import partial
from typing import Any

from bpy.types import ID, Action, Object

from . import keys, versions
from .keys import Channel
from .transaction import Transaction

_CHECKSUMS = "footfall_checksums"


def keyed_action(name: str, owner: ID, channels: list[Channel], change: Transaction) -> Action:
    action = change.named(versions.new_action, name, owner)
    keys.write(action, channels)
    action[_CHECKSUMS] = _intended(channels)
    return action


def seal(action: Action, name: str, change: Transaction) -> None:
    """Marks the keys as Footfall's, and takes the name once the action that it replaces has gone."""
    action[_CHECKSUMS] = _found(action)
    change.on_success(partial(setattr, action, "name", name))


def is_edited(action: Action) -> bool:
    return action.get(_CHECKSUMS) is None or seal_of(action) != _found(action)


def seal_of(action: Action) -> list[int]:
    """Changes whenever Footfall changes the keys."""
    return list(action.get(_CHECKSUMS, ()))


def rekeyed(action: Action | None, users: int, channels: list[Channel], change: Transaction) -> bool:
    """Writes just the curves that differ, in place. It does nothing, and says so, where that would not give these
    very channels, or would touch a curve that the animator has edited or an action with more than its `users`."""
    if action is None or action.users != users or action.use_fake_user or action.library:
        return False
    sealed, intended, curves, jobs = seal_of(action), _intended(channels), versions.curves_of(action), []
    if not len(sealed) == len(intended) == len(curves):
        return False
    known = set(sealed)
    for channel in channels:
        for index in (index for index, checksum in enumerate(channel.checksums) if checksum not in known):
            curve = curves.find(channel.data_path, index=index)
            if curve is None or keys.checksum(channel.data_path, index, old := keys.pairs_of(curve)) not in known:
                return False
            jobs.append((curve, old, channel.curves[index], channel.interpolation))

    def put_back() -> None:
        for curve, old, _, interpolation in jobs:
            keys.fill(curve, old, interpolation)
        action[_CHECKSUMS] = sealed
        action.update_tag()

    change.on_failure(put_back)
    for curve, old, new, interpolation in jobs:
        keys.fill(curve, new, None if len(new) == len(old) else interpolation)
    action[_CHECKSUMS] = intended
    action.update_tag()
    return True


def ensure_animation(obj: Object, change: Transaction) -> Any:
    if obj.animation_data is None:
        obj.animation_data_create()
        change.on_failure(obj.animation_data_clear)
    return obj.animation_data


def assign_action(obj: Object, action: Action | None, change: Transaction, slot: Any = None) -> None:
    animation = ensure_animation(obj, change)
    change.on_failure(partial(versions.assign, animation, animation.action, versions.slot_of(animation)))
    versions.assign(animation, action, slot)


def animate(obj: Object, channels: list[Channel], change: Transaction) -> list[str]:
    """Replaces a control's keys. Returns warnings, as `retire` does."""
    old = ensure_animation(obj, change).action
    if rekeyed(old, 1, channels, change):
        obj.update_tag(refresh={"TIME"})  # New keys in the same action do not show until the frame changes.
        return []
    assign_action(obj, keyed_action(obj.name, obj, channels, change), change)
    return retire(old, change)


def retire(action: Action | None, change: Transaction) -> list[str]:
    """Discards an action that Footfall made, unless the animator has put keys in it or uses it elsewhere."""
    if action is None:
        return []
    if not is_edited(action) and not action.use_fake_user:
        change.discard_if_unused(action)
        return []
    change.set(action, "use_fake_user", True)
    change.set(action, "name", f"{action.name[:50]} (edited)" if seal_of(action) else action.name)
    return [f"The keys that you made in '{action.name}' no longer play. That action is kept in the file"]


def _intended(channels: list[Channel]) -> list[int]:
    latest = {channel.data_path: channel for channel in channels}
    return sorted(checksum for channel in latest.values() for checksum in channel.checksums)


def _found(action: Action) -> list[int]:
    curves = versions.curves_of(action)
    return sorted(keys.checksum(curve.data_path, curve.array_index, keys.pairs_of(curve)) for curve in curves)
