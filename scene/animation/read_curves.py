"""Reads the F-curves that move a character into plain records, and writes keys back."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import FCurve, NlaStrip, Object, PoseBone

from ...analysis.lint.curves import TRANSFORMS, Curve, Part, PlayedAction
from ...analysis.lint.keys import Keys
from ...geometry.arrays import Floats
from ..core import versions
from ..core.owner import ROLE, SEQUEL_OF, SERIAL
from ..core.transaction import Transaction
from .keys import cycles_modifier, pairs_of, put_keys, read_part, rotation_property
from .nla import playing_strips

Holder = Object | PoseBone

_WEIGHTS = {"rotation_quaternion": 1.0, "rotation_euler": 0.5, "rotation_axis_angle": 0.5}
_USUAL_WEIGHT = 0.2
_SIDES = ("left", "right")


@dataclass
class Animation:
    """The records of what plays, each with the Blender data that it was read from."""

    objects: dict[str, Object]
    players: dict[PlayedAction, versions.Player] = field(default_factory=dict)
    fcurves: dict[Curve, FCurve] = field(default_factory=dict)

    def holder(self, part: Part) -> Holder:
        obj = self.objects[part.object]
        return obj.pose.bones[part.bone] if part.bone else obj


def read_animation(armature: Object, leg_length: float) -> Animation:
    """Of the armature, and of the objects that it hangs from or follows. Footfall's own controls are left out."""
    animation = Animation({obj.name: obj for obj in _movers(armature)})
    for obj in animation.objects.values():
        replaced: dict[tuple[str, int], list[tuple[float, float]]] = {}  # when a higher layer has the channel
        for player in () if obj.get(ROLE) else _players_from_the_top(obj):
            clip = _clip(obj, player)
            animation.players[clip] = player
            for fcurve in versions.playing_curves(player):
                if curve := _curve(obj, clip, player, fcurve, leg_length):
                    spans = replaced.setdefault((curve.data_path, curve.index), [])
                    if not any(first <= np.median(curve.times) <= last for first, last in spans):
                        animation.fcurves[curve] = fcurve
                    spans += _replaces_during(player)
    return animation


def read_key_times(armature: Object) -> Iterator[Floats]:
    """Each strip's ends, and the `times` of all that `read_animation` might find, at a tenth of its cost."""
    for obj in (obj for obj in _movers(armature) if not obj.get(ROLE)):
        for player in _players_from_the_top(obj):
            clip, keyed = _clip(obj, player), (pairs_of(curve)[::2] for curve in versions.playing_curves(player))
            distinct = {frames.tobytes(): frames for frames in keyed if len(frames) > 1}
            yield from (clip.offset + clip.rate * frames.astype(float) for frames in distinct.values())
            yield from [np.array(clip.span)] * clip.is_strip


def location_space(holder: Holder) -> Floats:
    """(4, 4): from the values of a location to the world, with a bone's parents at rest."""
    if isinstance(holder, PoseBone):
        obj: Any = holder.id_data
        return np.array(obj.matrix_world @ holder.bone.matrix_local)
    if holder.parent is None:
        return np.eye(4)
    return np.array(holder.parent.matrix_world @ holder.matrix_parent_inverse)


def read_keys(fcurve: FCurve) -> Keys:
    read, cycles = partial(read_part, fcurve), cycles_modifier(fcurve)
    return Keys(
        read("co").astype(float),
        np.stack([read(f"handle_{side}") for side in _SIDES], axis=1).astype(float),
        np.hstack([read(f"handle_{side}_type") for side in _SIDES]),
        read("interpolation")[:, 0],
        cycles.mode_after if cycles else "NONE",
    )


def write_keys(fcurve: FCurve, keys: Keys, change: Transaction) -> None:
    old = read_keys(fcurve)
    change.on_failure(partial(_put, fcurve, old))
    if keys.cycles != old.cycles:
        if (modifier := cycles_modifier(fcurve)) is None:
            modifier = fcurve.modifiers.new("CYCLES")
            change.on_failure(partial(fcurve.modifiers.remove, modifier))
        change.set(modifier, "mode_before", keys.cycles)
        change.set(modifier, "mode_after", keys.cycles)
    _put(fcurve, keys)
    fcurve.update()  # Only now: between the writes of two handles it would bring a tilt back.


def why_locked(player: versions.Player, fcurve: FCurve | None = None) -> str:
    """Why a curve of this player cannot be edited, and the remedy; empty if it can."""
    action = player.action
    if action.library or action.override_library:
        return f"The action '{action.name}' is linked from another file. Make it local to repair it"
    if action.get(SERIAL) or action.get(SEQUEL_OF):
        return "The curve is a generated walk's. Change the walk's settings, or bake it to edit its keys"
    if fcurve and (fcurve.lock or (fcurve.group and fcurve.group.lock)):
        return "The curve is locked. Unlock it in the Graph Editor to repair it"
    return ""


def _put(fcurve: FCurve, keys: Keys) -> None:
    parts = {"co": keys.points, "interpolation": keys.interpolations}
    for i, side in enumerate(_SIDES):
        parts |= {f"handle_{side}_type": keys.handle_types[:, i], f"handle_{side}": keys.handles[:, i]}
    put_keys(fcurve, parts)
    fcurve.id_data.update_tag()


def _movers(armature: Object) -> list[Object]:
    found = [armature]
    for obj in found:  # It grows as it is read.
        holders: list[Holder] = [obj, *(obj.pose.bones if obj.pose else ())]
        targets = [getattr(each, "target", None) for holder in holders for each in holder.constraints if each.enabled]
        found += [each for each in dict.fromkeys([obj.parent, *targets]) if each and each not in found]
    return found


def _players_from_the_top(obj: Object) -> Iterator[versions.Player]:
    data = obj.animation_data
    if data is None:
        return
    if data.action and not data.use_tweak_mode and not any(track.is_solo for track in data.nla_tracks):
        yield data
    yield from (strip for strip in reversed(playing_strips(data)) if strip.action)


def _clip(obj: Object, player: versions.Player) -> PlayedAction:
    action = player.action
    cyclic = action.use_frame_range and action.use_cyclic
    lacks_slot = versions.lacks_slot(player) and versions.best_slot(player, obj) is not None
    clip = PlayedAction(
        obj.name,
        action.name,
        cyclic=cyclic,
        lacks_slot=lacks_slot,
        frame_range=(action.frame_range[0], action.frame_range[1]),
        has_manual_range=action.use_frame_range,
        lock=why_locked(player),
    )
    if not isinstance(player, NlaStrip):
        return clip
    rate = -player.scale if player.use_reverse else player.scale
    offset = player.frame_start - rate * (player.action_frame_end if player.use_reverse else player.action_frame_start)
    span = player.frame_start, player.frame_end
    return replace(clip, offset=offset, rate=rate, span=span, repeats=player.repeat > 1)


def _replaces_during(player: versions.Player) -> list[tuple[float, float]]:
    """The scene frames, if any, in which the layers beneath count for nothing."""
    if not isinstance(player, NlaStrip):
        return [(-np.inf, np.inf)] if player.action_blend_type == "REPLACE" and player.action_influence == 1 else []
    if player.blend_type != "REPLACE" or player.use_animated_influence:
        return []
    return [(player.frame_start, player.frame_end if player.extrapolation == "NOTHING" else np.inf)]


def _curve(obj: Object, clip: PlayedAction, player: versions.Player, fcurve: FCurve, leg_length: float) -> Curve | None:
    """None for a curve that has no effect."""
    path = fcurve.data_path
    muted = fcurve.mute or (fcurve.group and fcurve.group.mute)
    if muted or not len(fcurve.keyframe_points) or not versions.resolves(obj, path):
        return None
    owner_path, prop = _split(path)
    owner: Any = obj.path_resolve(owner_path) if owner_path else obj
    if not isinstance(owner, Holder):
        return None
    if prop.startswith("rotation") and prop != rotation_property(owner.rotation_mode):
        return None
    weight = _WEIGHTS.get(prop, _USUAL_WEIGHT)
    if prop == "location":
        weight = float(np.cbrt(abs(np.linalg.det(location_space(owner))))) / leg_length
    part = Part(obj.name, owner.name if owner_path else "")
    return Curve(clip, part, path, fcurve.array_index, prop, read_keys(fcurve), weight, why_locked(player, fcurve))


def _split(data_path: str) -> tuple[str, str]:
    """The path of what holds a property, and the property. A custom property keeps its brackets."""
    owner, _, prop = data_path.rpartition(".")
    if prop in TRANSFORMS or not data_path.endswith("]"):
        return owner, prop
    owner, bracket, name = data_path.rpartition('["')
    return owner, bracket + name
