"""The animation of a character that is not its walks', and ways to see only a part of what plays."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, NlaStrip, NlaTrack, Object

from ..animation import keys
from ..animation.nla import notice_unmuting, playing_strips
from ..core import versions
from ..core.owner import SERIAL
from .earlier_animation import BAKED_UNKEYED, BENEATH, UNKEYED
from .nla_stack import SEQUELS, WALKS, has_walked, sequel_strips, walk_strips
from .saved_walk import Walk

_NOISE = 1e-5  # An importer's keys wobble by less on a channel that holds still.


@dataclass(frozen=True, eq=False)
class OtherClip:
    """An action that plays beneath the walks, or above them in their place."""

    player: Any
    is_whole_action: bool  # the active action, or what was that: it has no ends but those of its keys
    is_above: bool = False

    @property
    def curves(self) -> list[FCurve]:
        return [curve for curve in versions.playing_curves(self.player) if not (curve.mute or curve.is_empty)]

    @property
    def first_frame(self) -> float:
        return -np.inf if self.is_whole_action else float(self.player.frame_start)

    def last_change(self, curves: list[FCurve]) -> float:
        """The frame until which any of these curves of it moves; for a strip, its end. -inf if none ever does."""
        if not self.is_whole_action:
            moves = any(_last_change(curve) > -np.inf for curve in curves)
            return float(self.player.frame_end if moves else self.first_frame + 1) if curves else -np.inf
        return max(map(_last_change, curves), default=-np.inf)


def other_clips(armature: Object) -> list[OtherClip]:
    """From the bottom up. Layers that are added on top of the walks are not among them."""
    animation = armature.animation_data
    playing, clips = playing_strips(animation), []
    for track, is_above in _other_tracks(armature):
        strips = (strip for strip in track.strips if strip in playing and not (is_above and _is_layer(strip)))
        clips += [OtherClip(strip, _is_pushed_down(track, strip), is_above) for strip in strips]
    if animation and not has_walked(armature):
        clips.append(OtherClip(animation, True))
    return [clip for clip in clips if versions.playing_curves(clip.player)]


def summary_of_others(armature: Object) -> object:
    """Cheap to compare, and changes with nearly any edit that a walk would have to answer."""
    clips = (
        (clip.player.action.session_uid, clip.player.action.frame_range[:], clip.first_frame, len(clip.curves))
        for clip in other_clips(armature)
    )
    return bpy.context.scene.frame_start, bpy.context.scene.frame_end, list(clips)


def span_to_solve(armature: Object, start: int, end: int) -> tuple[int, int]:
    """A frame more at either end where a strip stops or starts there, so that the walk meets it exactly."""
    strips = [clip.player for clip in other_clips(armature) if not clip.is_whole_action]
    is_just_after = any(start - 1 <= strip.frame_end < start for strip in strips)
    return start - is_just_after, end + any(end < strip.frame_start <= end + 1 for strip in strips)


def highest_clip_track(armature: Object) -> NlaTrack:
    """Or the walks' own, if no clip is above that."""
    strips = [clip.player for clip in other_clips(armature)]
    tracks = armature.animation_data.nla_tracks
    return [track for track in tracks if track.name == WALKS or any(each in strips for each in track.strips)][-1]


@contextmanager
def without_keys_on_top(armature: Object) -> Iterator[None]:
    """Turns off the active action and the layers above the walks, for a while."""
    animation = armature.animation_data
    with ExitStack() as restore:
        if animation and has_walked(armature):
            _unassign(animation, restore)
            for track, is_above in _other_tracks(armature):
                if is_above and all(map(_is_layer, track.strips)):
                    _set(track, "mute", True, restore)
        yield


@contextmanager
def walks_before(armature: Object, frame: float, but: Walk | None) -> Iterator[None]:
    """Plays those of the walks that were set aside which start before this frame, for a while.

    `but` is the walk that is being solved, whose old strip may start earlier than it now does.
    """
    own = (but.action, but.sequel) if but else ()
    with ExitStack() as restore:
        strips = walk_strips(armature) + sequel_strips(armature)
        earlier = [(track, strip) for track, strip in strips if strip.frame_start < frame and strip.action not in own]
        for track in {track for track, _ in earlier}:
            _set(track, "mute", False, restore)
        for track, strip in strips:
            if (track, strip) not in earlier:
                _set(strip, "mute", True, restore)
        for _, strip in sequel_strips(armature):
            _set(strip, "extrapolation", "HOLD_FORWARD", restore)
        notice_unmuting(armature)
        yield


@contextmanager
def unanimated(armature: Object) -> Iterator[None]:
    """While the frame changes, only parents and constraints move the armature."""
    animation = armature.animation_data
    with ExitStack() as restore:
        if animation:
            _set(animation, "use_nla", False, restore)
            _unassign(animation, restore)
        yield


def _other_tracks(armature: Object) -> Iterator[tuple[NlaTrack, bool]]:
    """Each with whether it is above the walks."""
    is_above = False
    for track in armature.animation_data.nla_tracks if armature.animation_data else ():
        is_above |= track.name == WALKS
        if track.name not in (WALKS, SEQUELS, UNKEYED, BAKED_UNKEYED) and not _holds_walks(track):
            yield track, is_above


def _holds_walks(track: NlaTrack) -> bool:
    """Blender moves a strip that is slid into another to a new track."""
    return any(strip.action and strip.action.get(SERIAL) for strip in track.strips)


def _is_layer(strip: NlaStrip) -> bool:
    return strip.blend_type != "REPLACE"


def _is_pushed_down(track: NlaTrack, strip: NlaStrip) -> bool:
    return track.name.startswith(BENEATH) and (strip.frame_start, strip.scale) == (strip.action_frame_start, 1)


def _last_change(curve: FCurve) -> float:
    frames, values = keys.pairs_of(curve).reshape(-1, 2).T
    changes = np.flatnonzero(np.abs(np.diff(values)) > _NOISE)
    if any(not each.mute and (len(changes) or each.type != "CYCLES") for each in curve.modifiers):
        return float(bpy.context.scene.frame_end)
    return float(frames[changes[-1] + 1]) if len(changes) else -np.inf


def _set(owner: Any, name: str, value: Any, restore: ExitStack) -> None:
    if getattr(owner, name) != value:
        restore.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


def _unassign(animation: Any, restore: ExitStack) -> None:
    if animation.action:
        restore.callback(versions.assign_exactly, animation, animation.action, versions.slot_of(animation))
        animation.action = None
