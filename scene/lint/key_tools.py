"""Two tools for keying feet by hand: handles that survive a paste, and one foot from the other."""

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...analysis.lint.context import LintContext
from ...analysis.lint.curves import TRANSFORMS, Curve, Part, by_property
from ...analysis.lint.feet import GroundedFoot
from ...analysis.lint.keys import Keys
from ...analysis.lint.loop_ranges import loop_within
from ...analysis.lint.mirroring import mirrored
from ...analysis.lint.symmetry import half_stride
from ...errors import Refusal
from ...geometry.arrays import Ints
from ..animation.actions import ensure_animation
from ..animation.read_curves import Animation, read_animation, read_keys, why_locked, write_keys
from ..core import versions
from ..core.owner import require_editable
from ..core.transaction import Transaction, transaction
from .read_context import read_context

_NO_FEET = "No keyed foot was found. Key a foot, or set the legs in the Rig panel"


def protect_keys(armature: Object) -> int:
    """Makes the selected keys, or else the feet's contact keys, Aligned with their present shape. Gives their number.

    Blender places automatic handles anew wherever a key is pasted, and leaves Aligned ones as they are.
    """
    require_editable(armature)
    animation = read_animation(armature, 1.0)
    chosen = {curve: keys for curve, fcurve in animation.fcurves.items() if len(keys := _selected_keys(fcurve))}
    if not chosen:
        context, animation = read_context(armature)
        chosen = {c: keys for foot in context.feet for c in foot.own_curves if len(keys := _contact_keys(foot, c))}
    editable = {curve: keys for curve, keys in chosen.items() if not curve.lock}
    if not editable:
        raise Refusal(next(iter(chosen)).lock if chosen else _NO_FEET)
    with transaction(armature) as change:
        for curve, keys in editable.items():
            _freeze(animation.fcurves[curve], curve.keys, keys, change)
    return sum(map(len, editable.values()))


def mirror_foot(armature: Object) -> tuple[str, str]:
    """Writes one foot's curves from the other's, mirrored and half a cycle later. Gives the names of both.

    The source is the foot of the active or selected control. Failing that it is the only keyed foot, or the one that
    sinks less.
    """
    require_editable(armature)
    context, animation = read_context(armature)
    foot = _source_foot(context, animation)
    parts = dict.fromkeys(curve.part for curve in foot.own_curves)
    curves = [curve for curve in context.curves if curve.part in parts and curve.prop in TRANSFORMS]
    if all(curve.lock for curve in curves):
        raise Refusal(curves[0].lock)
    first, last = min(c.keys.frames[0] for c in foot.own_curves), max(c.keys.frames[-1] for c in foot.own_curves)
    if loop := loop_within(context, curves[0].clip):
        _require_within(curves, loop)
    shift = half_stride(context, curves[0], last - first)
    with transaction(armature) as change:
        for group in by_property(curves):
            twins = context.twins.get(group[0].part)
            if twins is None:
                raise Refusal(f"{group[0].part.name} has no counterpart on the other side. Symmetrize the rig")
            for index, keys in mirrored(group, twins, (first, last), shift).items():
                write_keys(_twin_curve(animation, group[0], twins.twin, index, change), keys, change)
    bpy.context.view_layer.update()
    twins = context.twins.get(foot.part) or twins
    return twins.source.name, twins.twin.name


def _require_within(curves: list[Curve], loop: tuple[float, float]) -> None:
    for curve in (curve for curve in curves if curve.keys.cycles == "NONE"):
        if outside := [frame for frame in curve.keys.frames if not loop[0] <= frame <= loop[1]]:
            raise Refusal(
                f"{curve.part.name} has a key at frame {outside[0]:g}, outside its cycle of frames {loop[0]:g} to "
                f"{loop[1]:g}. Delete that key first"
            )


def _selected_keys(fcurve: FCurve) -> Ints:
    selected = np.empty(len(fcurve.keyframe_points), bool)
    fcurve.keyframe_points.foreach_get("select_control_point", selected)
    return np.flatnonzero(selected & (not fcurve.hide))


def _contact_keys(foot: GroundedFoot, curve: Curve) -> Ints:
    return np.flatnonzero(foot.touches[foot.sample_at(curve.times)])


def _freeze(fcurve: FCurve, shape: Keys, chosen: Ints, change: Transaction) -> None:
    """Blender smooths automatic handles together, so freezing one can move another. That one is frozen too."""
    keys = shape.copy()
    while len(chosen):
        keys.freeze(chosen)
        write_keys(fcurve, keys, change)
        moved = ~np.isclose(read_keys(fcurve).handles, shape.handles, rtol=1e-6, atol=1e-6).all(axis=(1, 2))
        chosen = np.flatnonzero(moved & keys.automatic)


def _source_foot(context: LintContext, animation: Animation) -> GroundedFoot:
    keyed = [foot for foot in context.feet if foot.own_curves]
    if not keyed:
        raise Refusal(_NO_FEET)

    def claim(foot: GroundedFoot) -> tuple[bool, bool, float]:
        leg = [Part(context.armature, bone) for bone in (*foot.probe.leg.map.segments, foot.probe.leg.name)]
        parts = [*leg, *(curve.part for curve in foot.own_curves)]
        active = animation.objects[context.armature].data.bones.active
        is_active = active is not None and Part(context.armature, active.name) in parts
        sinking = round(max((foot.floor - foot.height).max() / foot.length, 0), 4)
        return is_active, any(_is_selected(animation, part) for part in parts), -sinking

    source = max(keyed, key=claim)
    if len(context.feet) > 2 and len(keyed) > 1 and not any(claim(source)[:2]):
        raise Refusal("Several feet are keyed. Select a control of the foot to copy from")
    return source


def _is_selected(animation: Animation, part: Part) -> bool:
    holder = animation.holder(part)
    return holder.select_get() if isinstance(holder, Object) else versions.is_selected(holder)


def _twin_curve(animation: Animation, source: Curve, twin: Part, index: int, change: Transaction) -> FCurve:
    """In the source's own action, or for another object in the one that it plays. Made if need be."""
    player = _player_of(animation, source, twin, change)
    data_path, slot = animation.holder(twin).path_from_id(source.prop), versions.slot_of(player)
    lock = why_locked(player)
    fcurve: FCurve | None = None if lock else versions.curves_of(player.action, slot).find(data_path, index=index)
    if lock := why_locked(player, fcurve):
        raise Refusal(f"Cannot write the curves of {twin.name}. {lock}")
    if fcurve is None:
        fcurve = versions.curve_maker(player.action, slot)(data_path, index, twin.name)
        change.on_failure(partial(versions.curves_of(player.action, slot).remove, fcurve))
    return fcurve


def _player_of(animation: Animation, source: Curve, twin: Part, change: Transaction) -> Any:
    if twin.object == source.part.object:
        return animation.players[source.clip]
    obj = animation.objects[twin.object]
    require_editable(obj)
    playing = [player for clip, player in animation.players.items() if clip.object == twin.object]
    if playing and not versions.lacks_slot(playing[0]):
        return playing[0]
    data = ensure_animation(obj, change)
    if data.action is None:
        versions.assign(data, change.made(versions.new_action(f"{obj.name}Action", obj)))
    if versions.lacks_slot(data):
        raise Refusal(f"The action of '{obj.name}' has no slot. Run Fix Curves first")
    return data
