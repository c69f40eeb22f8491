"""Bake: walks become plain keys in one action, and their controls go."""

import math
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, NlaStrip, Object

from ...errors import Refusal
from ..animation.actions import keyed_action, retire, store_checksums
from ..animation.keys import Channel
from ..animation.nla import add_strip, add_track, move_strip, playing_strips, remove_strip, set_on_strip
from ..core.outcome import Outcome
from ..core.owner import require_editable
from ..core.progress import Progress
from ..core.sampling import MOST_FRAMES
from ..core.transaction import Transaction, transaction
from ..core.versions import curves_of, playing_curves
from ..rig.rig import read_rig
from ..rig.static_channels import ACTION_INFLUENCE, moves_one_of, standing_bones
from ..sparse.sparse import make_sparse
from ..state import earlier_animation, nla_stack, walk_sequence
from ..state.leg_ties import is_of_a_tie, tie_name
from ..state.migration import require_current_format
from ..state.other_animation import other_clips, without_keys_on_top
from ..state.saved_cycle import leave_cycle, make_active
from ..state.saved_lock import release_lock
from ..state.saved_walk import Walk, walks_of
from ..walk.write import discard_walk
from .sample_to_keys import graft_keys, record

BAKED = "Footfall Baked"  # the NLA track of walks that were baked while later ones are still live
_OUR_TRACKS = (earlier_animation.BENEATH, BAKED, nla_stack.WALKS)


def bake(armature: Object, name: str = "", *, sparse: bool = False, progress: Progress | None = None) -> Outcome:
    """All of the character's walks, or the named one and those that it follows.

    The new action is made active, with the animator's keys merged in. While later walks are still live, it plays from
    an NLA track beneath them instead. A `sparse` one has only the keys that an animator would have set.
    """
    require_current_format(armature)
    if not walks_of(armature):
        raise Refusal(f"'{armature.name}' has no walk to bake. Press Generate Walk or Lock Feet first")
    require_editable(armature)
    nla_stack.require_playable(armature)
    live, last = walk_sequence.generated_walks(armature), walk_sequence.require_walk(armature, name)
    if last.kind == "LOCK" and (name or not live):
        return _bake_lock(armature)
    walks = live[: live.index(last) + 1] if name else live
    names = " and ".join(f"'{walk.name}'" for walk in walks)
    if sparse and len(walks) < len(live):
        raise Refusal("Later walks could not go on from a sparse bake. Bake all of them, or bake this one densely")
    with transaction(armature) as change:
        strips = _playing(armature, walks, change)
        baker = _bake_shot if len(walks) == len(live) else _bake_beneath
        action = baker(armature, walks, strips, change, progress)
        warnings = []
        if sparse:
            warnings = make_sparse(armature, action, walks)
            store_checksums(action, _baked_name(walks), change)
        if not name:
            release_lock(armature, change)  # One that played beneath the walks.
        for walk in walks:
            discard_walk(armature, walk, change)  # It would warn that edits no longer play, but the bake holds them.
    return Outcome(f"Baked {names} into the action '{action.name}'", tuple(warnings))


def shot_frames(armature: Object) -> tuple[int, int] | None:
    """From the first walk to the end of the last or of the keys on top, baked or not. None where there was no walk."""
    animation, playing = armature.animation_data, playing_strips(armature.animation_data)
    tracks = list(animation.nla_tracks) if animation else []
    firsts = (
        i + (track.name == earlier_animation.BENEATH) for i, track in enumerate(tracks) if track.name in _OUR_TRACKS
    )
    if (lowest := next(firsts, None)) is None:
        return None
    holding = earlier_animation.UNKEYED, earlier_animation.BAKED_UNKEYED, nla_stack.SEQUELS
    moving = [track for track in tracks[lowest:] if track.name not in holding]
    spans = [(s.frame_start, s.frame_end) for track in moving for s in track.strips if s in playing]
    if curves := playing_curves(animation):
        scene, (start, end) = bpy.context.scene, animation.action.frame_range[:]
        spans.append((start, max(end, scene.frame_end) if any(curve.modifiers for curve in curves) else end))
    return _whole_frames(armature, spans) if spans else None


def _with_what_goes_on(armature: Object, frames: tuple[int, int]) -> tuple[int, int]:
    ends = [clip.last_change(clip.curves) for clip in other_clips(armature)]
    ends += [strip.frame_end for _, strip in nla_stack.sequel_strips(armature)]
    return _whole_frames(armature, [(frames[0], max([frames[1], *ends]))])


def _whole_frames(armature: Object, spans: list[tuple[float, float]]) -> tuple[int, int]:
    first, last = math.floor(min(start for start, _ in spans)), math.ceil(max(end for _, end in spans))
    if last - first >= MOST_FRAMES:
        raise Refusal(
            f"'{armature.name}' plays for {last - first + 1:,} frames, and the limit is {MOST_FRAMES:,}. "
            "Move the keys that are far from its walks"
        )
    return first, last


def _bake_lock(armature: Object) -> Outcome:
    """A locked clip is plain keys already."""
    with transaction(armature) as change:
        warnings = release_lock(armature, change)
    return Outcome("Baked the locked clip: its footprints are gone, and its keys stay", tuple(warnings))


def _playing(armature: Object, walks: list[Walk], change: Transaction) -> list[NlaStrip]:
    """The walks' strips, playing again if they were muted."""
    leave_cycle(armature, change)
    strips = []
    for walk in walks:
        track, strip = next(
            (pair for pair in nla_stack.walk_strips(armature) if pair[1].action == walk.action), (None, None)
        )
        if track is None or strip is None:
            raise Refusal(f"'{walk.name}' has lost its NLA strip, so it has no keys to bake. Press Update Walk first")
        change.set(track, "mute", False)
        if track.is_solo:  # Or the bake would leave out the keys on top.
            change.set(track, "is_solo", False)
        set_on_strip(track, strip, "mute", False, change)
        strips.append(strip)
    nla_stack.bring_back(armature, change)
    return strips


def _bake_shot(
    armature: Object, walks: list[Walk], strips: list[NlaStrip], change: Transaction, progress: Progress | None
) -> Action:
    animation: Any = armature.animation_data
    earlier = [(track, strip) for track in animation.nla_tracks if track.name == BAKED for strip in track.strips]
    frames = _with_what_goes_on(armature, shot_frames(armature) or _frames_of(strips))
    holds_backwards = any(strip.extrapolation == "HOLD" for strip in strips)
    if holds_backwards and bpy.context.scene.frame_start < frames[0] == _first_frame_on_top(armature):
        frames = frames[0] - 1, frames[1]  # The pose that is held backwards is the one without those keys.
    # What plays before the walks stays in the NLA, with all that they do not drive.
    clips = other_clips(armature) if frames[0] <= bpy.context.scene.frame_start else []
    others = [clip.player for clip in clips] + [strip for _, strip in nla_stack.sequel_strips(armature)]
    players = [*strips, *others, *_layers_on_top(armature), animation]
    action = _recorded(armature, walks, players, frames, change, progress)
    for clip in clips:
        graft_keys(curves_of(action), clip.curves, action.frame_range[0])
    if own := playing_curves(animation):
        graft_keys(curves_of(action), own, animation.action.frame_range[0])
    for track, strip in earlier:
        retire(strip.action, change)
        remove_strip(track, strip, change)
    if action.frame_range[0] > bpy.context.scene.frame_start:
        for track in earlier_animation.unkeyed_tracks(armature):
            change.set(track, "name", earlier_animation.BAKED_UNKEYED)  # So it outlasts the walks.
    make_active(armature, action, change)
    change.on_success(partial(_play_on_top, armature, holds_backwards))
    return action


def _bake_beneath(
    armature: Object, walks: list[Walk], strips: list[NlaStrip], change: Transaction, progress: Progress | None
) -> Action:
    """The walks' track becomes the baked one, and the later walks move up to a new one."""
    animation: Any = armature.animation_data
    sequels = [strip for _, strip in nla_stack.sequel_strips(armature) if strip.action in [w.sequel for w in walks]]
    frames, standing = _frames_of(strips + sequels), standing_bones(read_rig(armature))
    carrying = [curve for curve in playing_curves(animation) if moves_one_of(standing, curve.data_path)]
    if carrying and animation.action.frame_range[0] < frames[1]:
        raise Refusal("Your keys move the hips or legs over several walks, so one cannot be baked alone. Bake them all")
    with without_keys_on_top(armature):  # They stay on top.
        action = _recorded(armature, walks, strips + sequels, frames, change, progress)
    store_checksums(action, _baked_name(walks), change)
    track = animation.nla_tracks.get(nla_stack.WALKS)
    if track is None:
        raise Refusal(
            f"The NLA track '{nla_stack.WALKS}' is gone. Bake all of the walks, or press Update Walk for each"
        )
    if modified := [strip.name for strip in track.strips if strip.modifiers and strip not in strips]:
        raise Refusal(f"The NLA strip '{modified[0]}' would lose its modifiers. Bake that walk too, or remove them")
    extrapolation = strips[0].extrapolation
    change.set(track, "name", BAKED)
    above = add_track(animation, nla_stack.WALKS, change, above=track)
    for strip in list(track.strips):
        if strip in strips:
            remove_strip(track, strip, change)
        else:
            move_strip(strip, track, above, change)
    add_strip(track, walks[-1].name, action, None, frames, change).extrapolation = extrapolation
    return action


def _layers_on_top(armature: Object) -> list[NlaStrip]:
    """Keys on top that the animator has pushed down."""
    tracks = list(armature.animation_data.nla_tracks)
    above = tracks[next((i for i, track in enumerate(tracks) if track.name == nla_stack.WALKS), len(tracks)) :]
    return [strip for track in above for strip in track.strips if strip in playing_strips(armature.animation_data)]


def _first_frame_on_top(armature: Object) -> float | None:
    animation = armature.animation_data
    starts = [animation.action.frame_range[0]] if playing_curves(animation) else []
    return min([*starts, *(strip.frame_start for strip in _layers_on_top(armature))], default=None)


def _recorded(
    armature: Object,
    walks: list[Walk],
    players: list[Any],
    frames: tuple[int, int],
    change: Transaction,
    progress: Progress | None,
) -> Action:
    paths = dict.fromkeys(
        curve.data_path for player in players for curve in playing_curves(player) if not is_of_a_tie(curve.data_path)
    )
    ties = [tie_name(walk) for walk in walks]
    channels = record(armature, paths, ties, np.arange(frames[0], frames[1] + 1.0), progress)
    if ACTION_INFLUENCE in paths:  # The other keys hold its effect already.
        channels.append(Channel(ACTION_INFLUENCE, np.array(frames[:1], float), np.ones((1, 1))))
    return keyed_action(_baked_name(walks), armature, channels, change)


def _baked_name(walks: list[Walk]) -> str:
    return f"{walks[-1].name[:50]} Baked"


def _frames_of(strips: list[NlaStrip]) -> tuple[int, int]:
    return math.floor(min(each.frame_start for each in strips)), math.ceil(max(each.frame_end for each in strips))


def _play_on_top(armature: Object, holds_backwards: bool) -> None:
    """What played before the first walk goes on doing so, unless none of it is left to see."""
    animation: Any = armature.animation_data
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    for track in animation.nla_tracks:
        if track.name == earlier_animation.BENEATH and animation.action.frame_range[0] <= bpy.context.scene.frame_start:
            track.mute = True
    animation.action_extrapolation = "HOLD_FORWARD" if playing_strips(animation) and not holds_backwards else "HOLD"
