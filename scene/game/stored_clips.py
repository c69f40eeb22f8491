"""The clips that a file holds for a character, and playing each of them alone."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
from bpy.types import Action, FCurve, Object

from ..animation.actions import assign_action, ensure_animation
from ..animation.keys import AT_REST, pairs_of
from ..animation.playback_snapshot import ALONE
from ..core import versions
from ..core.properties import read_property, write_property
from ..core.shape_keys import shape_keys_of
from ..core.transaction import Transaction, transaction
from ..rig.read_skin import meshes_of

_UNNAMED_TRACKS = ("NlaTrack", "[Action Stash]")  # how Blender starts the names that it gives


@dataclass(frozen=True)
class ClipKeys:
    """The keys of one object, or of one mesh's shape keys, in a clip."""

    action: Action
    slot: Any = None

    @property
    def curves(self) -> list[FCurve]:
        return versions.slot_curves(self.action, self.slot)

    @property
    def paths(self) -> set[str]:
        return {curve.data_path for curve in self.curves}

    def curves_of(self, path: str) -> list[FCurve]:
        return [curve for curve in self.curves if curve.data_path == path]


@dataclass(frozen=True, eq=False)
class StoredClip:
    name: str  # as the file has it, without what an importer adds
    keys: dict[Any, ClipKeys]  # by the object or the `Key` data that they animate
    index: int = 0  # its place among a glTF's animations

    @property
    def span(self) -> tuple[float, float]:
        """The first and last frame."""
        ranges = [each.action.frame_range[:] for each in self.keys.values()]
        return min(start for start, _ in ranges), max(end for _, end in ranges)

    def with_keys(self, owner: Object, keys: ClipKeys) -> "StoredClip":
        return replace(self, keys=self.keys | {owner: keys})


def active_keys(owner: Any) -> ClipKeys | None:
    animation = owner.animation_data
    return ClipKeys(animation.action, versions.slot_of(animation)) if animation and animation.action else None


def changed_paths(old: ClipKeys | None, new: ClipKeys) -> set[str]:
    """The properties that have other keys in `new`."""
    before = {(each.data_path, each.array_index): pairs_of(each).tobytes() for each in (old.curves if old else ())}
    return {
        each.data_path
        for each in new.curves
        if before.get((each.data_path, each.array_index)) != pairs_of(each).tobytes()
    }


def clips_in_blend(armature: Object) -> list[StoredClip]:
    """A clip for each action that is this character's, or that fits its bones and is no other object's."""
    own = _assigned(armature)
    others = {action for obj in bpy.data.objects if obj != armature for action in _assigned(obj)}
    shapes = list(filter(None, map(shape_keys_of, meshes_of(armature))))
    clips = []
    for action in bpy.data.actions:
        keys = own.get(action) or (None if action in others else _fitting_keys(action, armature))
        if keys and keys.curves:
            faces = {each: found for each in shapes if (found := _keys_that_go_with(action, armature, each))}
            clips.append(StoredClip(action.name, {armature: keys} | faces))
    return clips


def _strips(owner: Any) -> list[tuple[str, Any]]:
    """Each strip that has an action, muted or not, with the name of its track."""
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    return [(track.name, strip) for track in tracks for strip in track.strips if strip.action]


def _assigned(owner: Any) -> dict[Action, ClipKeys]:
    found = [*(ClipKeys(strip.action, versions.slot_of(strip)) for _, strip in _strips(owner)), active_keys(owner)]
    return {keys.action: keys for keys in found if keys}


def best_keys(action: Action, armature: Object) -> ClipKeys:
    """The slot of the action that keys most of the armature's bones."""
    slots = (ClipKeys(action, slot) for slot in versions.slots_of(action, armature))
    return max(slots, key=lambda keys: sum(_bones_found(keys, armature)), default=ClipKeys(action))


def _fitting_keys(action: Action, armature: Object) -> ClipKeys | None:
    """The action's best slot, if most of the bones that it keys are the armature's."""
    found = _bones_found(keys := best_keys(action, armature), armature)
    return keys if sum(found) > len(found) / 2 else None


def _bones_found(keys: ClipKeys, armature: Object) -> list[bool]:
    return [versions.resolves(armature, path) for path in keys.paths if path.startswith("pose.bones")]


def _keys_that_go_with(action: Action, armature: Object, shapes: Any) -> ClipKeys | None:
    """The shape keys' part in a clip: on a track of the same name, as glTF has it, or in the same action."""
    tracks = {track for track, strip in _strips(armature) if strip.action == action}
    for track, strip in _strips(shapes):
        if strip.action == action or (track in tracks and not track.startswith(_UNNAMED_TRACKS)):
            return ClipKeys(strip.action, versions.slot_of(strip))
    in_action = (ClipKeys(action, slot) for slot in versions.slots_of(action, shapes))
    return next((keys for keys in in_action if any(versions.resolves(shapes, path) for path in keys.paths)), None)


class ClipPlayer:
    """Plays one clip at a time. What a clip does not key is put back, so that no clip shows a pose left by another."""

    def __init__(self, armature: Object, clips: Sequence[StoredClip], *, from_rest: bool) -> None:
        """What is put back is the present pose or, `from_rest`, the rest pose of the bones that any clip keys."""
        bones = {f"{bone.path_from_id()}.{channel}" for bone in armature.pose.bones for channel in AT_REST}
        keyed: dict[Any, set[str]] = {armature: set()}
        for clip in clips:
            for owner, keys in clip.keys.items():
                keyed.setdefault(owner, set()).update(keys.paths)
        self._unkeyed = {owner: _values(owner, paths) for owner, paths in keyed.items()}
        # A locked copy may key any bone, the object, and the constraints that it turns off.
        constraints = {each.path_from_id("influence") for bone in armature.pose.bones for each in bone.constraints}
        self._unkeyed[armature] |= _values(armature, bones | constraints | set(AT_REST))
        if from_rest:
            self._unkeyed[armature] |= {path: [*AT_REST[path.rpartition(".")[2]]] for path in bones & keyed[armature]}

    def play(self, clip: StoredClip | None, change: Transaction) -> None:
        """Makes the clip's actions the active ones. NLA strips play on beneath them."""
        for owner, values in self._unkeyed.items():
            keys, displaced = clip.keys.get(owner) if clip else None, active_keys(owner)
            if keys or displaced:
                change.keep(displaced.action if displaced else None)
                _assign(owner, keys, change)
            for path, value in values.items():
                write_property(owner, path, value, change)

    @contextmanager
    def alone(self, clip: StoredClip) -> Iterator[None]:
        """For a while, the clip plays at full strength over its own frames, and no strips do."""
        scene = bpy.context.scene
        with ExitStack() as restore:
            for owner, values in self._unkeyed.items():
                restore.callback(_put_back, owner, active_keys(owner), _values(owner, set(values)))
            with transaction() as change:
                self.play(clip, change)
                animations = [ensure_animation(owner, change) for owner in self._unkeyed]
            first, last = map(round, clip.span)
            settings = [(each, *pair) for each in animations for pair in (ALONE | {"use_nla": False}).items()]
            restore.callback(_set_frames, scene.frame_start, scene.frame_end)
            _set_frames(first, last)
            for holder, name, value in settings:
                restore.callback(setattr, holder, name, getattr(holder, name))
                setattr(holder, name, value)
            scene.frame_set(scene.frame_current)
            yield


def _set_frames(first: int, last: int) -> None:
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = first, last


def _values(owner: Any, paths: set[str]) -> dict[str, list[float]]:
    return {path: value for path in paths if (value := read_property(owner, path)) is not None}


def _assign(owner: Any, keys: ClipKeys | None, change: Transaction) -> None:
    assign_action(owner, keys.action if keys else None, change, keys.slot if keys else None)


def _put_back(owner: Any, keys: ClipKeys | None, values: dict[str, list[float]]) -> None:
    with transaction() as change:
        _assign(owner, keys, change)
        for path, value in values.items():
            write_property(owner, path, value, change)
