"""Every difference between Blender 4.2 and 5.2."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import ID, Action, ActionGroup, AnimData, FCurve, NlaStrip, PoseBone

HAS_SLOTS = bpy.app.version >= (4, 4, 0)
PATH_OPTIONS: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()

Player = AnimData | NlaStrip  # what an action is assigned to


def slot_of(player: Player) -> Any:
    return player.action_slot if HAS_SLOTS else None


def lacks_slot(player: Player) -> bool:
    """Whether the assigned action does not play, for want of a slot."""
    return HAS_SLOTS and player.action is not None and player.action_slot is None


def assign(player: Player, action: Action | None, slot: Any = None) -> None:
    """Play `slot` of `action` (or its namesake, in a copy), or else the slot that Blender picks, or else the first."""
    player.action = action
    if HAS_SLOTS and action is not None:
        namesake = action.slots.get(slot.identifier) if slot else None
        player.action_slot = namesake or player.action_slot or next(iter(player.action_suitable_slots), None)


def assign_exactly(player: Player, action: Action | None, slot: Any) -> None:
    """As `assign`, but no slot means none, so that an action that did not play still does not."""
    player.action = action
    if HAS_SLOTS and action is not None:
        player.action_slot = slot


def best_slot(player: Player, owner: ID) -> Any:
    """Of the slots of the assigned action, the one with most curves that `owner` has properties for."""

    def fit(slot: Any) -> int:
        return sum(resolves(owner, curve.data_path) for curve in slot_curves(player.action, slot))

    return max(player.action_suitable_slots, key=fit, default=None) if HAS_SLOTS else None


def fitting_curves(action: Action, owner: ID) -> list[FCurve]:
    """The curves of whichever of the action's slots has most that `owner` has properties for."""
    by_slot = (slot_curves(action, slot) for slot in slots_of(action, owner))
    return max(
        ([curve for curve in curves if resolves(owner, curve.data_path)] for curves in by_slot), key=len, default=[]
    )


def resolves(owner: ID, data_path: str) -> bool:
    try:
        owner.path_resolve(data_path)
    except ValueError:
        return False
    return True


def new_action(name: str, owner: ID) -> Action:
    """An empty action, ready for `curves_of`, for data of the owner's kind."""
    action = bpy.data.actions.new(name)
    if HAS_SLOTS:
        action.slots.new(owner.id_type, owner.name)
    return action


def slot_named(action: Action | None, identifier: str) -> Any:
    return action.slots.get(identifier) if HAS_SLOTS and action else None


def copy_playing(player: Player) -> Action:
    """A copy of the assigned action, with only the slot that plays."""
    action: Any = player.action.copy()
    for name in (
        [slot.identifier for slot in action.slots if slot.identifier != player.action_slot.identifier]
        if HAS_SLOTS
        else ()
    ):
        action.slots.remove(action.slots[name])
    action.use_fake_user = False
    copy: Action = action
    return copy


def curves_of(action: Action, slot: Any = None) -> Any:
    """The collection of F-curves in `slot`, or in the first slot; it has `find`, `remove` and `clear`."""
    return _channels(action, slot).fcurves


def all_curves(action: Action) -> list[FCurve]:
    """In every slot."""
    return [curve for bag in _channel_bags(action) for curve in bag.fcurves]


def count_curves(action: Action) -> int:
    """In every slot."""
    return sum(len(bag.fcurves) for bag in _channel_bags(action))


def all_groups(action: Action) -> list[ActionGroup]:
    """In every slot."""
    return [group for bag in _channel_bags(action) for group in bag.groups]


def playing_curves(player: Player | None) -> list[FCurve]:
    if player is None or player.action is None or lacks_slot(player):
        return []
    return slot_curves(player.action, slot_of(player))


def slots_of(action: Action, owner: ID) -> list[Any]:
    """The action's slots that data of the owner's kind can play. Before slots, None stands for the whole action."""
    if not HAS_SLOTS:
        return [None]
    return [slot for slot in action.slots if slot.target_id_type in (owner.id_type, "UNSPECIFIED")]


def slot_curves(action: Any, slot: Any) -> list[FCurve]:
    if not HAS_SLOTS:
        return list(action.fcurves)
    bags = [strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot]
    return [curve for bag in bags if bag for curve in bag.fcurves]


def curve_maker(action: Action, slot: Any = None) -> Callable[[str, int, str], FCurve]:
    """A function that adds the F-curve of a data path and an index, in the group of that name if there is one."""
    channels = _channels(action, slot)
    curves, groups = channels.fcurves, dict(channels.groups.items())

    def new_curve(data_path: str, index: int, group: str) -> FCurve:
        curve: FCurve = curves.new(data_path, index=index)
        if group:
            curve.group = groups[group] if group in groups else groups.setdefault(group, channels.groups.new(group))
        return curve

    return new_curve


def add_on_property(owner: Any, name: str) -> Any:
    """What another add-on saved on this data, whether or not that add-on is enabled."""
    saved = owner.bl_system_properties_get() if bpy.app.version >= (5, 0, 0) else owner
    return saved.get(name) if saved else None


def select_bone(bone: PoseBone, selected: bool) -> None:
    holder: Any = bone if bpy.app.version >= (5, 0, 0) else bone.bone
    holder.select = selected


def is_selected(bone: PoseBone) -> bool:
    holder: Any = bone if bpy.app.version >= (5, 0, 0) else bone.bone
    return bool(holder.select)


def _channel_bags(action: Any) -> list[Any]:
    if not HAS_SLOTS:
        return [action]
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def _channels(action: Action, slot: Any) -> Any:
    if not HAS_SLOTS:
        return action
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip: Any = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot or action.slots[0], ensure=True)
