"""Takes the user to a finding: its bone, its curve, its key and its frame."""

from contextlib import suppress

import bpy
import numpy as np
from bpy.types import FCurve, NlaStrip, Object, PoseBone

from ...analysis.lint.findings import Finding
from ...errors import Refusal
from ..animation.read_curves import Animation, read_animation
from ..core import versions


def reveal(armature: Object, finding: Finding) -> str:
    """Gives a hint if the curve cannot be seen in the Graph Editor as things are."""
    animation, part = read_animation(armature, 1.0), finding.part
    obj = animation.objects.get(part.object)
    if obj is None or (part.bone and part.bone not in obj.pose.bones):
        raise Refusal(f"'{part.name}' is no longer there. Run Lint Curves again")
    _select(armature, animation.holder(part))
    player = _select_key(animation, finding)
    time = finding.worst_frame
    if finding.curve and finding.frame is not None:
        time = finding.curve.clip.time(finding.frame)
    if time is not None:
        bpy.context.scene.frame_set(round(time))
    if isinstance(player, NlaStrip) and not obj.animation_data.use_tweak_mode:
        return f"Its keys are in the strip '{player.name}': press Tab on it in the NLA Editor to see them"
    if player and not bpy.app.background:
        _frame_selected_curve()
    return ""


def _frame_selected_curve() -> None:
    """In each Graph Editor. At its first zoom a dip of centimetres cannot be seen."""
    for window in bpy.context.window_manager.windows:
        for area in (area for area in window.screen.areas if area.ui_type == "FCURVES"):
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region), suppress(RuntimeError):
                bpy.ops.anim.channels_view_selected()  # It refuses where the editor's filters hide the curve.


def _select(armature: Object, holder: Object | PoseBone) -> None:
    for bone in armature.pose.bones:
        versions.select_bone(bone, False)
    obj = holder if isinstance(holder, Object) else bpy.data.objects[holder.id_data.name]
    if obj.name in bpy.context.view_layer.objects:
        obj.select_set(True)
    if isinstance(holder, PoseBone):
        versions.select_bone(holder, True)
        obj.data.bones.active = holder.bone
        if obj == armature and obj.mode == "OBJECT" and obj.visible_get() and not obj.library:
            bpy.context.view_layer.objects.active = obj
            bpy.ops.object.mode_set(mode="POSE")


def _select_key(animation: Animation, finding: Finding) -> versions.Player | None:
    """Selects the finding's curve and key and no other, and gives what plays them."""
    found = None
    for curve, fcurve in animation.fcurves.items():
        is_it = finding.curve is not None and curve.channel == finding.curve.channel
        keys = np.isclose(curve.keys.frames, finding.frame or 0, rtol=0, atol=1e-3) & is_it
        _select_points(fcurve, keys.tolist())
        fcurve.select = is_it
        if is_it:
            fcurve.hide, found = False, animation.players[curve.clip]
            if fcurve.group:
                fcurve.group.show_expanded_graph = True
    return found


def _select_points(fcurve: FCurve, selected: list[bool]) -> None:
    for attribute in ("select_control_point", "select_left_handle", "select_right_handle"):
        fcurve.keyframe_points.foreach_set(attribute, selected)
