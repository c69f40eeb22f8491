"""A lock's entry among a character's walks: the copy, the original, and all that it takes to go back.

A character has one lock at a time.
"""

from dataclasses import dataclass

from bpy.types import Action, Collection, Object

from ...geometry.arrays import Floats
from ..animation import actions
from ..animation.nla import playing_strips
from ..animation.playback_snapshot import PlaybackSnapshot
from ..core.transaction import Transaction, transaction
from . import control_objects
from .footprints import discard_pictures
from .saved_walk import Walk, settings_of, walks_of

_BEFORE = "before"  # a `PlaybackSnapshot` of the original
_SHELTERED = "sheltered"  # whether it was the lock that gave the original its fake user
DRIFT = "drift"
_SUFFIX = " Locked"


@dataclass(frozen=True)
class LockSettings:
    ground: Object | Collection | None = None
    path: Object | None = None
    whole_frames: bool = False  # whether only they get keys, for a file that has no others. It is not saved.


def lock_of(armature: Object) -> Walk | None:
    return next((walk for walk in walks_of(armature) if walk.kind == "LOCK"), None)


def lock_to_replace(armature: Object) -> Walk | None:
    """The lock of the clip that plays. A copy that the animator has keyed in is a clip of its own."""
    walk = lock_of(armature)
    if walk is None or has_lost_source(walk) or not is_current(armature, walk):
        return None
    is_active = walk.action and walk.action == _active(armature)
    return None if is_active and actions.is_edited(walk.action, walk.source) else walk


def is_current(armature: Object, walk: Walk) -> bool:
    """Whether the copy or its original is the active action."""
    if walk.action and walk.action == _active(armature):
        return True
    is_pushed_down = any(strip.action == walk.action for strip in playing_strips(armature.animation_data))
    return walk.source == _active(armature) and not is_pushed_down


def has_lost_source(walk: Walk) -> bool:
    return walk.source is None and _before(walk).had_action


def saved_settings(walk: Walk | None) -> LockSettings:
    saved = settings_of(walk)
    return LockSettings(saved.ground_object or saved.ground_collection, saved.path) if saved else LockSettings()


def saved_drift(walk: Walk) -> list[float]:
    """Before and after, in Blender units."""
    return list(walk.get(DRIFT, ()))


def locked_name(armature: Object) -> str:
    played = [_active(armature), *(strip.action for strip in reversed(playing_strips(armature.animation_data)))]
    name = next(filter(None, played), armature).name.removesuffix(_SUFFIX)
    return name.encode()[: 63 - len(_SUFFIX)].decode(errors="ignore") + _SUFFIX


def add_lock(armature: Object, change: Transaction) -> Walk:
    walk = control_objects.add_walk(armature, "Lock", "LOCK", change)
    walk.source = _active(armature)
    if walk.source and not (walk.source.use_fake_user or walk.source.library):
        change.set(walk.source, "use_fake_user", True)  # The animator may delete the collection that holds the entry.
        walk[_SHELTERED] = True
    return walk


def remember_before(armature: Object, walk: Walk, before: PlaybackSnapshot, change: Transaction) -> None:
    """Saves how the original played. If the job fails, what only the lock has keyed gets its value back."""

    def put_back() -> None:
        with transaction() as undoing:
            before.restore_values(armature, undoing)

    change.on_failure(put_back)
    control_objects.store(walk, {_BEFORE: before.to_json()}, change)


def save_lock(
    walk: Walk, action: Action, frames: Floats, settings: LockSettings, drift: tuple[float, float], change: Transaction
) -> None:
    saved, ground = settings_of(walk), settings.ground
    for owner in (walk, saved):
        change.set(owner, "frame_start", int(frames[0]))
        change.set(owner, "frame_end", int(frames[-1]))
    change.set(walk, "action", action)
    change.set(saved, "path", settings.path)
    change.set(saved, "ground_object", ground if isinstance(ground, Object) else None)
    change.set(saved, "ground_collection", ground if isinstance(ground, Collection) else None)
    control_objects.store(walk, {DRIFT: list(drift)}, change)
    control_objects.make_active(walk, change)


def play_source(armature: Object, walk: Walk, change: Transaction) -> None:
    """Has the original play just as it did before it was locked."""
    before = _before(walk)
    if _active(armature) != walk.source:
        actions.assign_action(armature, walk.source, change, before.slot_in(walk.source))
    before.restore_blending(armature, change)
    before.restore_values(armature, change)


def undo_lock(armature: Object, walk: Walk, change: Transaction) -> list[str]:
    """Plays the original again, and removes the lock with its copy and its footprints. Returns warnings."""
    if is_current(armature, walk):
        play_source(armature, walk, change)
    warnings = actions.retire(walk.action, change, walk.source)
    change.set(walk, "action", None)
    return warnings + _discard(walk, change)


def release_lock(armature: Object, change: Transaction) -> list[str]:
    """Ends the lock, if there is one, and leaves the copy and the original as plain actions. Returns warnings."""
    walk = lock_of(armature)
    if walk is None:
        return []
    change.keep(walk.action)
    return _discard(walk, change)


def _discard(walk: Walk, change: Transaction) -> list[str]:
    if walk.source and walk.get(_SHELTERED):
        change.set(walk.source, "use_fake_user", False)
    change.keep(walk.source)
    discard_pictures(change)
    return control_objects.discard_entry(walk, change)


def _active(armature: Object) -> Action | None:
    return armature.animation_data.action if armature.animation_data else None


def _before(walk: Walk) -> PlaybackSnapshot:
    return PlaybackSnapshot.from_json(walk.get(_BEFORE, ""))
