"""NLA tracks and strips, added, changed and removed within a transaction."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from bpy.types import Action, AnimData, NlaStrip, NlaTrack, Object

from ..core import versions
from ..core.transaction import Transaction
from . import keys

_AS_KEYED = {"repeat": 1.0, "scale": 1.0, "mute": False, "use_reverse": False, "use_animated_time": False}
_TIMING = ("action_frame_start", "action_frame_end", "frame_start_ui", *_AS_KEYED)
_BLENDING = ("extrapolation", "blend_type", "use_auto_blend", "blend_in", "blend_out", "use_animated_influence")
_SMALLEST_SCALE = 1e-4  # Blender's limit


def playing_strips(animation: AnimData | None) -> list[NlaStrip]:
    """Those that are not silenced by a mute, by another track's solo, or by the NLA being off."""
    if animation is None or not animation.use_nla:
        return []
    soloed = [track for track in animation.nla_tracks if track.is_solo]
    tracks = soloed or [track for track in animation.nla_tracks if not track.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def add_track(animation: AnimData, name: str, change: Transaction, above: NlaTrack | None = None) -> NlaTrack:
    """Just above this track, or on top of them all."""
    track = animation.nla_tracks.new(prev=above)
    change.on_failure(partial(animation.nla_tracks.remove, track))
    track.name = name
    return track


def add_strip(
    track: NlaTrack, name: str, action: Action, slot: Any, span: tuple[float, float], change: Transaction
) -> NlaStrip:
    """Plays these frames of the action on the same frames of the scene."""
    strip = _new_strip(track, name, action, slot, _timing_over(span), {})
    change.on_failure(lambda: track.strips.remove(_strip_playing(track, action)))
    return strip


def has_room(track: NlaTrack, strip: NlaStrip, span: tuple[float, float]) -> bool:
    """Whether these frames lie between the strip's neighbours."""
    strips = list(track.strips)
    place = strips.index(strip)
    free_from = strips[place - 1].frame_end if place else -math.inf
    free_to = strips[place + 1].frame_start if place + 1 < len(strips) else math.inf
    return free_from <= span[0] and span[1] <= free_to


def refill_strip(
    track: NlaTrack, strip: NlaStrip, action: Action, span: tuple[float, float], change: Transaction
) -> None:
    """As `add_strip`, but in a strip that `has_room`. So its fades, its own keys and its modifiers stay."""
    old_action, old_slot = strip.action, versions.slot_of(strip)
    old_timing = {name: getattr(strip, name) for name in _TIMING}
    change.on_failure(lambda: _refill(_strip_playing(track, action), old_action, old_slot, old_timing))
    _refill(strip, action, None, _timing_over(span))


def set_on_strip(track: NlaTrack, strip: NlaStrip, setting: str, value: Any, change: Transaction) -> None:
    """Not by `change.set`: a strip that is removed and made again is another one, and the old would crash Blender."""
    action, old = strip.action, getattr(strip, setting)
    if old != value:
        change.on_failure(lambda: setattr(_strip_playing(track, action), setting, old))
        setattr(strip, setting, value)


def remove_strip(track: NlaTrack, strip: NlaStrip, change: Transaction) -> None:
    """At once, for another may need its frames; it is made again if the job fails. An empty track goes too."""
    change.on_failure(partial(_maker_of(strip), track))
    track.strips.remove(strip)
    change.on_success(partial(_remove_if_empty, track.id_data, track.name))


def move_strip(strip: NlaStrip, source: NlaTrack, destination: NlaTrack, change: Transaction) -> None:
    """Makes it again on the other track, without its modifiers: Blender has no call to move a strip or to add those."""
    make, action = _maker_of(strip), strip.action
    remove_strip(source, strip, change)  # First, to free its name.
    make(destination)
    change.on_failure(lambda: destination.strips.remove(_strip_playing(destination, action)))


def remove_track(track: NlaTrack, change: Transaction) -> None:
    """With its strips, once the job has succeeded."""
    change.on_success(partial(_remove_track, track))


def _timing_over(span: tuple[float, float]) -> dict[str, Any]:
    return {"action_frame_start": span[0], "action_frame_end": span[1], "frame_start_ui": span[0], **_AS_KEYED}


def _strip_playing(track: NlaTrack, action: Action | None) -> NlaStrip:
    return next(each for each in track.strips if each.action == action)


def _maker_of(strip: NlaStrip) -> Callable[[NlaTrack], NlaStrip]:
    """A function that makes the same strip on a track, even after this one has gone."""
    name, action, slot = strip.name, strip.action, versions.slot_of(strip)
    assert action
    settings = {setting: getattr(strip, setting) for setting in (*_TIMING, *_BLENDING)}
    curves = {curve.data_path: keys.read_all_parts(curve) for curve in strip.fcurves}
    return lambda track: _new_strip(track, name, action, slot, settings, curves)


def _new_strip(
    track: NlaTrack, name: str, action: Action, slot: Any, settings: dict[str, Any], curves: dict[str, keys.KeyParts]
) -> NlaStrip:
    """`curves` are the keys of the strip's own properties, by data path."""
    strip = track.strips.new(name, int(settings["frame_start_ui"]), action)
    versions.assign(strip, action, slot)
    strip.name, strip.use_sync_length, strip.select = name, False, False
    _set_all(strip, settings)
    for curve in strip.fcurves:
        if curve.data_path in curves:
            keys.put_keys(curve, curves[curve.data_path])
    return strip


def _refill(strip: NlaStrip, action: Action | None, slot: Any, timing: dict[str, Any]) -> None:
    fades = {"blend_in": strip.blend_in, "blend_out": strip.blend_out}
    strip.scale = _SMALLEST_SCALE  # A strip that outgrows its room for a moment pushes its neighbours away.
    versions.assign(strip, action, slot)
    _set_all(strip, timing | {"scale": strip.scale})
    _set_all(strip, timing | fades)


def _set_all(strip: NlaStrip, settings: dict[str, Any]) -> None:
    for _ in range(2):  # Each end of a range is held to the other's old value.
        for setting, value in settings.items():
            if getattr(strip, setting) != value:
                setattr(strip, setting, value)


def _remove_if_empty(owner: Any, name: str) -> None:
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    for track in [each for each in tracks if each.name == name and not each.strips]:
        _remove_track(track)


def _remove_track(track: Any) -> None:
    if track.is_solo:  # Or nothing at all would play once it has gone.
        track.is_solo = False
    track.id_data.animation_data.nla_tracks.remove(track)


def notice_unmuting(obj: Object) -> None:
    """Blender does not play a track that was muted when it last worked out what depends on what, until it does so
    again. Python has no call for that, but setting this property asks for it."""
    obj.instance_type = obj.instance_type
