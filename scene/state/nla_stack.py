"""Where walks sit in an armature's animation.

From the bottom: what played before the first walk; one track with a strip for each walk, which holds its last pose;
and the active action, left free for the animator's own keys, which hold forwards only.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, cast

import bpy
from bpy.types import Action, NlaStrip, NlaTrack, Object, PoseBone

from ...errors import Refusal
from ..animation.actions import ensure_animation, retire
from ..animation.nla import add_strip, add_track, has_room, refill_strip, remove_strip
from ..animation.playback_snapshot import PlaybackSnapshot
from ..core import versions
from ..core.owner import OWNER, SERIAL
from ..core.transaction import Transaction
from . import earlier_animation
from .earlier_animation import BENEATH
from .ik_helper_rig import CONSTRAINT_PREFIX, constraint_name
from .saved_walk import Walk, character_of, walks_of

WALKS = "Footfall Walks"
_ON_TOP = {
    "action_extrapolation": "HOLD_FORWARD",
    "action_blend_type": "REPLACE",
    "action_influence": 1.0,
    "use_nla": True,
}


def require_playable(armature: Object) -> None:
    _require_own_walks(armature)
    animation = armature.animation_data
    if animation and animation.use_tweak_mode:
        raise Refusal(f"'{armature.name}' is in the NLA editor's Tweak Mode. Press Tab there to leave it")
    for track in _tracks(armature):
        if track.is_solo and track.name != WALKS:
            raise Refusal(f"The NLA track '{track.name}' is soloed, so a walk would not play. Turn off its star")


def _require_own_walks(armature: Object) -> None:
    """An override gets its library's strips and constraints back whenever the file is opened."""
    linked: Any = armature.override_library and armature.override_library.reference
    if linked and (walks_of(linked) or walk_strips(linked)):
        raise Refusal(
            f"'{armature.name}' already walks in its library file, and an override cannot change that walk. "
            f"Bake or remove it in '{bpy.path.basename(linked.library.filepath)}', or make the character local"
        )


def walk_strips(armature: Object) -> list[tuple[NlaTrack, NlaStrip]]:
    strips = ((track, strip) for track in _tracks(armature) for strip in track.strips)
    return [(track, strip) for track, strip in strips if strip.action and strip.action.get(SERIAL)]


def set_aside(armature: Object, change: Transaction) -> None:
    """Mutes the walks until `bring_back`, and puts back the pose that they overwrote."""
    for track in _tracks(armature):
        if track.name == WALKS:
            change.set(track, "mute", True)
            if track.is_solo:  # A soloed track plays even when it is muted, and nothing else does.
                change.set(track, "is_solo", False)
                change.on_success(partial(_solo_unless_muted, armature))
    if before := _before(armature):
        before.restore_values(armature, change)


def _solo_unless_muted(armature: Object) -> None:
    if (track := armature.animation_data.nla_tracks.get(WALKS)) and not track.mute:
        track.is_solo = True


def bring_back(armature: Object, change: Transaction) -> None:
    animation = ensure_animation(armature, change)
    if not animation.use_nla:
        change.set(animation, "use_nla", True)
    for track in _tracks(armature):
        if track.name == WALKS and track.mute:
            change.set(track, "mute", False)


def plays(armature: Object, walk: Walk, span: tuple[int, int]) -> bool:
    """Whether the walk's strip is still where it was put, over these frames."""
    return any(
        strip.action == walk.action and track.name == WALKS and not strip.mute
        and (strip.frame_start, strip.frame_end) == (strip.action_frame_start, strip.action_frame_end) == span
        for track, strip in walk_strips(armature)
    )  # fmt: skip


def shed_strays(armature: Object, change: Transaction) -> list[str]:
    """A duplicate of a walking character has the original's strips and constraints, but owns none of them.

    Returns warnings.
    """
    walks, warnings = walks_of(armature), []
    for track, strip in walk_strips(armature):
        if track.name == WALKS and all(strip.action != walk.action for walk in walks):
            if strip.action.users == 1:  # Otherwise it is still the original's.
                warnings += retire(strip.action, change)
            change.keep(strip.action)
            remove_strip(track, strip, change)
    for _, constraint in _stray_constraints(armature):
        change.set(constraint, "influence", 0)
    change.on_success(partial(_remove_stray_constraints, armature))
    return warnings


def _remove_stray_constraints(armature: Object) -> None:
    """A new walk has taken over those of its own name. Renaming them instead would edit keys all over the file."""
    for bone, constraint in _stray_constraints(armature):
        bone.constraints.remove(constraint)


def _stray_constraints(armature: Object) -> list[tuple[PoseBone, Any]]:
    names = {constraint_name(walk) for walk in walks_of(armature) if walk.kind == "WALK"}
    return [
        (bone, constraint)
        for bone in armature.pose.bones
        for constraint in cast(Any, bone.constraints)
        if constraint.name.startswith(CONSTRAINT_PREFIX) and constraint.name not in names
        if constraint.type == "COPY_TRANSFORMS" and (constraint.target is None or constraint.target.get(OWNER))
    ]


def paths_beneath(armature: Object) -> set[str]:
    """Every property that would move during a walk unless the walk held it still."""
    return {curve.data_path for player in _players_beneath(armature) for curve in versions.playing_curves(player)}


def summary_beneath(armature: Object) -> list[tuple[int, int]]:
    """Cheap to compare: each action that plays beneath, and how many curves it has."""
    players = (player for player in _players_beneath(armature) if player and player.action)
    return [(player.action.session_uid, len(versions.playing_curves(player))) for player in players]


def _tracks_beneath(armature: Object) -> list[NlaTrack]:
    tracks = _tracks(armature)
    return tracks[: next((i for i, track in enumerate(tracks) if track.name == WALKS), len(tracks))]


def _players_beneath(armature: Object) -> list[Any]:
    below = _tracks_beneath(armature)
    strips = [strip for track in below if not track.mute for strip in track.strips if not strip.mute]
    return [*strips, *([] if _has_walked(armature) else [armature.animation_data])]


def paths_on_top(armature: Object) -> set[str]:
    """What the animator's own keys move."""
    curves = versions.playing_curves(armature.animation_data) if _has_walked(armature) else []
    return {curve.data_path for curve in curves}


@contextmanager
def only_on_top(armature: Object) -> Iterator[None]:
    """While the frame changes, whatever a walk would hold still stays as it is."""
    animation = armature.animation_data
    with ExitStack() as restore:
        if animation:
            restore.callback(setattr, animation, "use_nla", animation.use_nla)
            animation.use_nla = False
        if animation and not _has_walked(armature):
            restore.callback(versions.assign_exactly, animation, animation.action, versions.slot_of(animation))
            animation.action = None
        yield


def play(armature: Object, walk: Walk, action: Action, span: tuple[int, int], change: Transaction) -> None:
    """Puts the action in the walk's place, in a strip over these frames. The walks must be set aside."""
    before = _before(armature) or _make_room(armature, span[0], change)
    before = before.noting(armature, {curve.data_path for curve in versions.curves_of(action)})
    change.set(character_of(armature), "before", before.to_json())

    action[SERIAL] = walk.serial
    _put_in_strip(armature, walk, action, span, change)
    change.set(walk, "action", action)
    change.on_success(partial(_hold_ends, armature))
    if span[0] > bpy.context.scene.frame_start:
        _play_up_to(armature, span[0], before, change)


def _put_in_strip(armature: Object, walk: Walk, action: Action, span: tuple[int, int], change: Transaction) -> None:
    """In the one that the walk has, if it can, since the animator may have faded or modified that."""
    animation = ensure_animation(armature, change)
    track = animation.nla_tracks.get(WALKS) or add_track(animation, WALKS, change)
    own = next((strip for strip in track.strips if walk.action and strip.action == walk.action), None)
    if own and has_room(track, own, span):
        refill_strip(track, own, action, span, change)
        _remove_strips(armature, walk, change)  # Any copies of it.
        return
    _remove_strips(armature, walk, change)
    try:
        add_strip(track, walk.name, action, None, span, change)
    except RuntimeError:
        raise Refusal(f"Another strip on the NLA track '{WALKS}' is in the way of '{walk.name}'. Move it") from None


def _play_up_to(armature: Object, frame: int, before: PlaybackSnapshot, change: Transaction) -> None:
    """Makes the frames before a walk play as they did without it."""
    below = _tracks_beneath(armature)
    pushed_down = [track for track in below if track.name.startswith(BENEATH)]
    if before.had_action and pushed_down:
        earlier_animation.lengthen(pushed_down[-1], frame, change)
    ties = f'.constraints["{CONSTRAINT_PREFIX}'
    values = {path: value for path, value in before.values.items() if ties not in path}
    earlier_animation.hold_unkeyed(armature, values, below, change)


def stop(armature: Object, walk: Walk, change: Transaction) -> list[str]:
    """Takes the walk out of the animation. After the last one, the armature plays what it did before the first.

    Returns warnings.
    """
    before, warnings = _before(armature), []
    if before:
        before.restore_values(armature, change)
    _remove_strips(armature, walk, change)
    change.set(walk, "action", None)
    change.on_success(partial(_hold_ends, armature))
    if before and not any(other.action for other in walks_of(armature) if other.kind == "WALK"):
        change.set(character_of(armature), "before", "")
        warnings = earlier_animation.let_go_of_unkeyed(armature, change)
        _give_room_back(armature, before, change)
    return warnings


def _tracks(armature: Object) -> list[NlaTrack]:
    return list(armature.animation_data.nla_tracks) if armature.animation_data else []


def _has_walked(armature: Object) -> bool:
    character = character_of(armature)
    return bool(character and character.before)


def _before(armature: Object) -> PlaybackSnapshot | None:
    """How the armature was before its first walk; None while it has none."""
    character = character_of(armature)
    return PlaybackSnapshot.from_json(character.before) if character and character.before else None


def _remove_strips(armature: Object, walk: Walk, change: Transaction) -> None:
    for track, strip in walk_strips(armature):
        if strip.action == walk.action:
            remove_strip(track, strip, change)


def _make_room(armature: Object, first_frame: int, change: Transaction) -> PlaybackSnapshot:
    """Frees the active action for keys on top. Returns what `_give_room_back` needs."""
    before = PlaybackSnapshot.of(armature)
    animation = ensure_animation(armature, change)
    # Walks need the NLA, and turning it on must not wake the tracks that it silenced.
    silenced = [] if animation.use_nla else [track for track in _tracks_beneath(armature) if not track.mute]
    for track in silenced:
        change.set(track, "mute", True)
    if before.had_action:
        earlier_animation.push_down(armature, first_frame, change)
    for name, value in _ON_TOP.items():
        change.set(animation, name, value)
    return replace(before, silenced_tracks=[_label(track) for track in silenced])


def _label(track: NlaTrack) -> list[str]:
    """Tracks' names need not differ."""
    return [track.name, *(strip.name for strip in track.strips)]


def _give_room_back(armature: Object, before: PlaybackSnapshot, change: Transaction) -> None:
    """Under the animator's later keys, the old action goes on playing from its track."""
    animation, playing = armature.animation_data, [each for each in _tracks(armature) if each.strips and not each.mute]
    if animation is None or (playing and versions.playing_curves(animation)):
        return
    pushed_down = playing[-1] if playing and playing[-1].name.startswith(BENEATH) else None
    if before.had_action and pushed_down and len(pushed_down.strips) == 1:
        change.keep(animation.action)  # It has no curves, but may have markers or another object's slot.
        earlier_animation.make_active_again(armature, pushed_down, change)
    before.restore_blending(armature, change)
    change.set(animation, "use_nla", before.used_nla)
    for track in _tracks(armature):
        if _label(track) in before.silenced_tracks:
            change.set(track, "mute", False)
    if not (before.was_animated or animation.action or animation.drivers or any(t.strips for t in _tracks(armature))):
        change.on_success(armature.animation_data_clear)


def _hold_ends(armature: Object) -> None:
    """With nothing beneath it, the first walk also holds its first pose backwards, instead of the rest pose."""
    is_lowest = True
    for track in _tracks(armature):
        for strip in track.strips if track.name == WALKS or not track.mute else ():
            if track.name == WALKS:
                strip.extrapolation = "HOLD" if is_lowest else "HOLD_FORWARD"
            is_lowest = False
