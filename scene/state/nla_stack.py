"""Where walks sit in an armature's animation.

From the bottom: what played before the first walk; one track with a strip for each walk; one with the sequels, which
carry what plays after a walk to where it ends; and the active action, left free for the animator's own keys, which
are added to all that from their first frame on.
"""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, NlaTrack, Object

from ...errors import Refusal
from ..animation.actions import ensure_animation, retire
from ..animation.nla import add_strip, add_track, has_room, notice_unmuting, refill_strip, remove_strip, set_on_strip
from ..animation.playback_snapshot import PlaybackSnapshot
from ..core import versions
from ..core.owner import CLOCK, OWNER, SEQUEL_OF, SERIAL, TIE_PREFIX
from ..core.transaction import Transaction
from . import earlier_animation
from .control_objects import store
from .earlier_animation import BENEATH
from .leg_ties import is_of_a_tie, tie_name, untie
from .saved_walk import Walk, character_of, walks_of

WALKS, SEQUELS = "Footfall Walks", "After Footfall"
HANDS_OVER = "hands_over"  # on the entry of a walk after which other animation plays
_SAME_FRAME = 1e-4
_ON_TOP = {
    "action_extrapolation": "HOLD_FORWARD",
    "action_blend_type": "COMBINE",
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


def just_before(frame: float) -> float:
    """Where to end a strip that must not play on this frame, as Blender plays one on both of its ends."""
    return frame - max(_SAME_FRAME, 2 * float(np.spacing(np.float32(abs(frame)))))


def walk_strips(armature: Object) -> list[tuple[NlaTrack, Any]]:
    strips = ((track, strip) for track in _tracks(armature) for strip in track.strips)
    return [(track, strip) for track, strip in strips if strip.action and strip.action.get(SERIAL)]


def sequel_strips(armature: Object) -> list[tuple[NlaTrack, Any]]:
    strips = ((track, strip) for track in _tracks(armature) for strip in track.strips)
    return [(track, strip) for track, strip in strips if strip.action and strip.action.get(SEQUEL_OF)]


def set_aside(armature: Object, change: Transaction) -> None:
    """Mutes the walks until `bring_back`, and puts back the pose that they overwrote."""
    change.on_failure(partial(notice_unmuting, armature))
    for track in _tracks(armature):
        if track.name in (WALKS, SEQUELS):
            change.set(track, "mute", True)
            if track.is_solo:  # A soloed track plays even when it is muted, and nothing else does.
                change.set(track, "is_solo", False)
                change.on_success(partial(_solo_unless_muted, armature))
    put_pose_back(armature, change)


def put_pose_back(armature: Object, change: Transaction) -> None:
    """Gives all that the walks key the values that it had before them."""
    if before := snapshot_before(armature):
        before.restore_values(armature, change)


def _solo_unless_muted(armature: Object) -> None:
    if (track := armature.animation_data.nla_tracks.get(WALKS)) and not track.mute:
        track.is_solo = True


def bring_back(armature: Object, change: Transaction) -> None:
    animation = ensure_animation(armature, change)
    if not animation.use_nla:
        change.set(animation, "use_nla", True)
    for track in _tracks(armature):
        if track.name in (WALKS, SEQUELS) and track.mute:
            change.set(track, "mute", False)
            notice_unmuting(armature)


def plays(armature: Object, walk: Walk, span: tuple[int, float]) -> bool:
    """Whether the walk's strip is still where it was put, over these frames."""
    return any(
        strip.action == walk.action and track.name == WALKS and not strip.mute
        and (strip.frame_start, strip.frame_end) == (strip.action_frame_start, strip.action_frame_end) == span
        for track, strip in walk_strips(armature)
    )  # fmt: skip


def shed_strays(armature: Object, change: Transaction) -> list[str]:
    """Removes strips and constraints that are of no walk of this character, as a copy has once its original has gone.

    Returns warnings.
    """
    walks, warnings = walks_of(armature), []
    own = {action for walk in walks for action in (walk.action, walk.sequel)}
    for track, strip in walk_strips(armature) + sequel_strips(armature):
        if track.name in (WALKS, SEQUELS) and strip.action not in own:
            if strip.action.users == 1:  # Otherwise it is still the original's.
                warnings += retire(strip.action, change)
            change.keep(strip.action)
            remove_strip(track, strip, change)
    for name in {tie.name for tie in ties_of(armature)} - {tie_name(walk) for walk in walks if walk.kind == "WALK"}:
        untie(armature, name, change)
    return warnings


def ties_of(armature: Object) -> list[Any]:
    """The constraints of any walk, this character's or another's."""
    return [
        constraint
        for bone in armature.pose.bones
        for constraint in cast(Any, bone.constraints)
        if constraint.name.startswith(TIE_PREFIX) and constraint.type == "COPY_TRANSFORMS"
        if constraint.target is None or constraint.target.get(OWNER)
    ]


def paths_beneath(armature: Object) -> set[str]:
    """Every property that would move during a walk unless the walk held it still."""
    return {curve.data_path for player in _players_beneath(armature) for curve in versions.playing_curves(player)}


def _tracks_beneath(armature: Object) -> list[NlaTrack]:
    tracks = _tracks(armature)
    return tracks[: next((i for i, track in enumerate(tracks) if track.name == WALKS), len(tracks))]


def _players_beneath(armature: Object) -> list[Any]:
    below = _tracks_beneath(armature)
    strips = [strip for track in below if not track.mute for strip in track.strips if not strip.mute]
    return [*strips, *([] if has_walked(armature) else [armature.animation_data])]


def paths_on_top(armature: Object) -> set[str]:
    """What the animator's own keys move."""
    curves = versions.playing_curves(armature.animation_data) if has_walked(armature) else []
    return {curve.data_path for curve in curves}


def slide(armature: Object, walk: Walk, span: tuple[int, float], change: Transaction) -> None:
    """Gives the walk's strip these frames, out of the way of its neighbours. Its keys have yet to follow."""
    for track, strip in walk_strips(armature):
        if strip.action == walk.action and track.name == WALKS and has_room(track, strip, span):
            refill_strip(track, strip, walk.action, span, change)
            return
    _remove_strips(armature, walk, change)


def play(armature: Object, walk: Walk, action: Action, span: tuple[int, float], change: Transaction) -> None:
    """Puts the action in the walk's place, in a strip over these frames. The walks must be set aside."""
    before = snapshot_before(armature) or _make_room(armature, span[0], change)
    paths = {curve.data_path for curve in versions.curves_of(action)}
    before = before.noting(armature, (path for path in paths if not is_of_a_tie(path)))
    change.set(character_of(armature), "before", before.to_json())

    action[SERIAL] = walk.serial
    _put_in_strip(armature, walk, action, span, change)
    store(walk, {"action": action}, change)
    _play_around(armature, span, before, change)


def _put_in_strip(armature: Object, walk: Walk, action: Action, span: tuple[int, float], change: Transaction) -> None:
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


def _play_around(armature: Object, span: tuple[int, float], before: PlaybackSnapshot, change: Transaction) -> None:
    """Makes what lies beneath a walk play as it did without it."""
    below = _tracks_beneath(armature)
    pushed_down = [track for track in below if track.name.startswith(BENEATH)]
    if before.had_action and pushed_down:
        earlier_animation.lengthen(pushed_down[-1], max(round(span[1]), bpy.context.scene.frame_end), change)
    if span[0] <= bpy.context.scene.frame_start:
        return
    values = {path: value for path, value in before.values.items() if not is_of_a_tie(path)}
    earlier_animation.hold_unkeyed(armature, values, below, change)


def stop(armature: Object, walk: Walk, change: Transaction) -> list[str]:
    """Takes the walk out of the animation. After the last one, the armature plays what it did before the first.

    Returns warnings.
    """
    before, warnings = snapshot_before(armature), []
    if before:
        before.restore_values(armature, change)
    _remove_strips(armature, walk, change)
    store(walk, {"action": None}, change)
    hold_ends(armature, change)
    if before and not any(other.action for other in walks_of(armature) if other.kind == "WALK"):
        change.set(character_of(armature), "before", "")
        warnings = earlier_animation.let_go_of_unkeyed(armature, change)
        change.on_success(partial(armature.pop, CLOCK, None))
        _give_room_back(armature, before, change)
    return warnings


def _tracks(armature: Object) -> list[NlaTrack]:
    return list(armature.animation_data.nla_tracks) if armature.animation_data else []


def has_walked(armature: Object) -> bool:
    character = character_of(armature)
    return bool(character and character.before)


def snapshot_before(armature: Object) -> PlaybackSnapshot | None:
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


def hold_ends(armature: Object, change: Transaction) -> None:
    """A walk holds its last pose, unless a sequel takes over, which plays up to the next walk.

    With nothing beneath it, the first walk also holds its first pose backwards, instead of the rest pose.
    """
    is_lowest, handing_over = True, {walk.action for walk in walks_of(armature) if walk.get(HANDS_OVER)}
    for track in _tracks(armature):
        for strip in track.strips if track.name == WALKS or not track.mute else ():
            if track.name == WALKS:
                holding = "HOLD" if is_lowest else "HOLD_FORWARD"
                set_on_strip(
                    track, strip, "extrapolation", "NOTHING" if strip.action in handing_over else holding, change
                )
            is_lowest = False
    starts = [strip.frame_start for _, strip in walk_strips(armature)]
    for track, strip in sequel_strips(armature):
        next_start = min((start for start in starts if start > strip.frame_start), default=None)
        last_key = max(strip.action.frame_range[1], strip.action_frame_start + 1)
        end, holding = (last_key, "HOLD_FORWARD") if next_start is None else (just_before(next_start), "NOTHING")
        set_on_strip(track, strip, "action_frame_end", end, change)
        set_on_strip(track, strip, "extrapolation", holding, change)
