"""What a character played before its first walk, moved beneath the walks so that it plays just as it did.

A strip does not play an action quite as Blender plays the active one, and this file makes up for the differences.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, AnimData, FCurve, NlaStrip, NlaTrack, Object

from ...errors import Refusal
from ...geometry.arrays import Floats
from ..animation import keys
from ..animation.actions import assign_action, ensure_animation, retire, store_key_checksums
from ..animation.keys import AT_REST
from ..animation.nla import add_strip, add_track, remove_strip, remove_track
from ..core import versions
from ..core.transaction import Transaction
from ..rig.static_channels import ACTION_INFLUENCE

BENEATH = "Before Footfall"  # the track of the action that was active
UNKEYED = "Footfall Unkeyed Pose"  # the track that holds what was posed but not keyed
BAKED_UNKEYED = "Footfall Baked Pose"  # the same, once it belongs to a baked walk

_POSE_NOISE = 1e-5  # Importers leave a rest pose off by less.


def push_down(armature: Object, until_frame: int, change: Transaction) -> None:
    """Moves the active action to a strip on a new track, which plays as it did from the scene's start to this frame."""
    animation: Any = armature.animation_data
    action, slot, scene = animation.action, versions.slot_of(animation), bpy.context.scene
    is_blended = _is_blended(animation)
    if is_blended and animation.drivers.find(ACTION_INFLUENCE):
        raise Refusal(
            f"A driver sets the influence of '{action.name}', and could not do so beneath a walk. "
            "Delete the driver, or key the influence instead"
        )
    plays_from, plays_to = _frames_in_play(animation) if is_blended else (-math.inf, math.inf)
    # A strip holds its ends still, so it must reach as far as a cycle's repeats are to be seen.
    start, end = action.frame_range[:]
    first = plays_from if math.isfinite(plays_from) else min(math.floor(start), scene.frame_start)
    last = plays_to if math.isfinite(plays_to) else max(math.ceil(end), scene.frame_end, until_frame)

    influence = next((each for each in _live_curves(animation) if each.data_path == ACTION_INFLUENCE), None)
    strip = add_strip(add_track(animation, BENEATH, change), action.name, action, slot, (first, last), change)
    versions.assign_exactly(strip, action, slot)
    strip.extrapolation = (
        "NOTHING" if math.isfinite(plays_to) else "HOLD_FORWARD" if math.isfinite(plays_from) else "HOLD"
    )
    if is_blended:
        strip.blend_type = animation.action_blend_type
        _set_influence(strip, animation.action_influence, influence)
    assign_action(armature, None, change)


def lengthen(track: NlaTrack, until_frame: int, change: Transaction) -> None:
    """Lets the pushed-down action go on to this frame, unless it has an end or the animator has retimed its strip."""
    strip = track.strips[-1] if track.strips else None
    if strip is None or strip.action is None or strip.extrapolation == "NOTHING":
        return
    if strip.action.frame_range[1] <= strip.action_frame_end == strip.frame_end < until_frame:
        change.set(strip, "action_frame_end", until_frame)


def make_active_again(armature: Object, track: NlaTrack, change: Transaction) -> None:
    """Undoes `push_down`, for the track that it made."""
    [strip] = track.strips
    assign_action(armature, strip.action, change)
    versions.assign_exactly(ensure_animation(armature, change), strip.action, versions.slot_of(strip))
    remove_track(track, change)


def hold_unkeyed(
    armature: Object, values: Mapping[str, list[float]], below: list[NlaTrack], change: Transaction
) -> None:
    """Keeps these properties at these values, wherever the tracks `below` the walks do not animate them.

    Outside a strip's frames Blender resets all that the strip keys. So a pose that was never keyed, an object's place
    or an IK switch would jump to its default before the walk.
    """
    strips = [strip for track in below if not track.mute for strip in track.strips]
    if not strips:
        return  # The walk holds its own first pose backwards.
    animated = defaultdict(set)
    for curve in (curve for strip in strips for curve in _live_curves(strip)):
        animated[curve.data_path].add(curve.array_index)
    unkeyed = [
        (path, index, value)
        for path, numbers in values.items()
        for index, value in enumerate(numbers or ())
        if index not in animated[path] and not _is_at_rest(path, index, value)
    ]
    if not unkeyed:
        return
    frame = bpy.context.scene.frame_start
    action = change.named(versions.new_action, f"{armature.name[:45]} Unkeyed Pose", armature)
    new_curve = versions.curve_maker(action)
    for path, index, value in unkeyed:
        keys.put_keys(new_curve(path, index, ""), {"co": np.array([(frame, value)])})
    store_key_checksums(action)
    track = add_track(ensure_animation(armature, change), UNKEYED, change, above=below[-1])
    add_strip(track, action.name, action, None, (frame, frame + 1), change).extrapolation = "HOLD"


def let_go_of_unkeyed(armature: Object, change: Transaction) -> list[str]:
    """Undoes `hold_unkeyed`. Returns warnings."""
    warnings = []
    for track in unkeyed_tracks(armature):
        for strip in list(track.strips):
            warnings += retire(strip.action, change)
            remove_strip(track, strip, change)
    return warnings


def unkeyed_tracks(armature: Object) -> list[NlaTrack]:
    animation = armature.animation_data
    return [track for track in animation.nla_tracks if track.name == UNKEYED] if animation else []


def _is_blended(animation: AnimData) -> bool:
    """Blender ignores the active action's influence, blending and extrapolation until a track has a strip."""
    return animation.use_nla and any(track.strips and not track.mute for track in animation.nla_tracks)


def _frames_in_play(animation: Any) -> tuple[float, float]:
    """Between which frames the active action counts among strips. Either may be infinite."""
    first, last = _reach(animation.action)
    if animation.action_extrapolation == "HOLD":
        return -math.inf, math.inf
    return first, math.inf if animation.action_extrapolation == "HOLD_FORWARD" else last


def _reach(action: Action) -> tuple[float, float]:
    """As Blender judges it for an active action: by the keys and modifiers of all slots, and not by a manual range."""
    curves = versions.all_curves(action)
    frames = [frame for curve in curves if curve.keyframe_points for frame in curve.range()[:]]
    for modifier in [curve.modifiers[-1] for curve in curves if curve.modifiers]:
        frames += _frames_added_by(modifier)
    return min(frames, default=0.0), max(frames, default=0.0)


def _frames_added_by(modifier: Any) -> list[float]:
    if modifier.type == "LIMITS":
        ends = (modifier.min_x, modifier.use_min_x), (modifier.max_x, modifier.use_max_x)
    elif modifier.type == "CYCLES":
        ends = (-math.inf, modifier.mode_before != "NONE"), (math.inf, modifier.mode_after != "NONE")
    else:
        ends = (-math.inf, True), (math.inf, True)
    return [frame for frame, counts in ends if counts]


def _set_influence(strip: NlaStrip, influence: float, keyed: FCurve | None) -> None:
    if influence == 1 and keyed is None:
        return
    strip.influence, strip.use_animated_influence = influence, True  # Blender keys it.
    if keyed:
        frames = np.arange(math.floor(strip.frame_start), math.ceil(strip.frame_end) + 1.0)
        played = _settled_influence(np.array([*map(keyed.evaluate, frames.tolist())]), strip.blend_type)
        keys.put_keys(strip.fcurves.find("influence"), keys.Channel("influence", frames, played[:, None]).key_parts(0))


def _settled_influence(keyed: Floats, blend_type: str) -> Floats:
    """An active action's keys for its own influence are blended over 1 by that same influence, so they are not the
    values that play. This solves `influence = 1 - influence * drop` for those."""
    drop = {"ADD": -keyed, "SUBTRACT": keyed}.get(blend_type, 1 - keyed)
    influence: Floats = 1 / (1 + np.maximum(drop, 0))
    return influence


def _live_curves(player: versions.Player) -> list[FCurve]:
    curves = versions.playing_curves(player)
    return [curve for curve in curves if not (curve.mute or (curve.group and curve.group.mute) or curve.is_empty)]


def _is_at_rest(path: str, index: int, value: float) -> bool:
    rest = AT_REST.get(path.rpartition(".")[2])
    return rest is not None and abs(value - rest[index]) < _POSE_NOISE
