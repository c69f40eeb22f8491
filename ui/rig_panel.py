"""The Rig panel: what detection found, and every part of it to correct."""

from typing import Any

import numpy as np
from bpy.types import Context, Object, UILayout

from ..errors import Refusal
from ..operators import rig as operators
from ..scene.rig import saved_bone_map
from ..scene.rig.bone_map_properties import saved_rig
from ..scene.rig.rig import metarig_hint
from .base import SidebarPanel, active_armature, paragraph

_LABEL_SHARE = 0.34


class FOOTFALL_PT_rig(SidebarPanel):
    bl_label = "Rig"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        return context is not None and active_armature(context) is not None

    def draw_header_preset(self, context: Context | None) -> None:
        """A folded panel still shows that it has something to say."""
        armature = active_armature(context) if context else None
        if self.layout and armature and _notes(armature):
            self.layout.label(icon="ERROR")

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature = self.layout, active_armature(context)
        assert armature
        saved = saved_rig(armature)
        for note in _notes(armature):
            paragraph(layout, context, note, "ERROR")
        if saved and saved.format > saved_bone_map.FORMAT:
            return
        layout.operator(operators.FOOTFALL_OT_detect_rig.bl_idname, icon="ARMATURE_DATA")
        if not saved or not (saved.format or saved.legs):
            layout.operator(operators.FOOTFALL_OT_map_by_hand.bl_idname)
            return
        _field(layout, "Real Height").prop(saved, "real_height_m", text="Metres" if saved.real_height_m else "As Built")
        _field(layout, f"Faces {_heading(armature, saved)}").operator(operators.FOOTFALL_OT_turn_around.bl_idname)
        _draw_map(layout, saved)


def _notes(armature: Object) -> list[str]:
    try:
        saved_bone_map.require_known_format(armature)
    except Refusal as refusal:
        return [str(refusal)]
    saved = saved_rig(armature)
    return list(filter(None, (metarig_hint(armature), *(saved_bone_map.open_doubts(saved) if saved else ()))))


def _heading(armature: Object, saved: Any) -> str:
    """The scene's axis that is nearest to the facing."""
    forward = np.array(armature.matrix_world)[:3, :3] @ saved.forward
    axis = int(np.abs(forward).argmax())
    return "+-"[int(forward[axis] < 0)] + "XYZ"[axis]


def _draw_map(layout: UILayout, saved: Any) -> None:
    part = saved_bone_map.part_with(saved, _active_bone(saved))

    def fold(name: str, title: str, entries: str = "") -> UILayout | None:
        """The part that has the active bone unfolds by itself."""
        header, body = layout.panel(f"footfall_rig_{name}_{name == part}", default_closed=name != part)
        header.label(text=title)
        if body and entries:
            _add_button(header, saved, entries)
        return body

    if body := fold("trunk", "Trunk"):
        _bones(body, saved, "pelvis", "spine", "neck", "head", "tail")
    if body := fold("legs", f"Legs ({len(saved.legs)})", "legs"):
        for number, leg in enumerate(saved.legs):
            box = _limb(body, saved, "legs", number, leg.segments[0].bone if leg.segments else "")
            _bones(box, leg, *(["blade"] if leg.blade or len(saved.legs) > 2 else []), "segments", "foot", "toes")
            _field(box, "Knee").prop(leg, "knee", text="")
    if body := fold("arms", f"Arms ({len(saved.arms)})", "arms"):
        for number, arm in enumerate(saved.arms):
            box = _limb(body, saved, "arms", number, arm.upper_arm)
            _bones(box, arm, "clavicle", "upper_arm", "forearm", "hand")
    if saved.arms and (body := fold("fingers", "Fingers")):
        for arm in (arm for arm in saved.arms if arm.hand):
            box = body.box()
            box.label(text=arm.hand, translate=False)
            _bones(box, arm, "thumb")
            for finger in arm.fingers:
                _bones(box, finger, "bones")
            _add_button(box, arm, "fingers", "Add Finger")
    if body := fold("axes", "Axes"):
        body.column().prop(saved, "forward")
        body.column().prop(saved, "up")


def _active_bone(owner: Any) -> str:
    active = owner.id_data.data.bones.active
    return active.name if active else ""


def _limb(layout: UILayout, saved: Any, entries: str, number: int, title: str) -> UILayout:
    box = layout.box()
    row = box.row()
    row.label(text=title or "New", translate=False)
    button: Any = row.operator(operators.FOOTFALL_OT_remove_from_map.bl_idname, text="", icon="X", emboss=False)
    button.path, button.index = saved.path_from_id(entries), number
    return box


def _bones(layout: UILayout, owner: Any, *names: str) -> None:
    """A picker for each of these properties, or a column of them where it is a list."""
    for name in names:
        value, column = getattr(owner, name), _field(layout, owner.bl_rna.properties[name].name)
        if isinstance(value, str):
            _picker(column, owner, name)
            continue
        for entry in value:
            _picker(column, entry, "bone")
        _add_button(column, owner, name)


def _picker(layout: UILayout, owner: Any, name: str) -> None:
    bone, data = getattr(owner, name), owner.id_data.data
    icon: Any = "ERROR" if bone not in data.bones else "RESTRICT_SELECT_OFF" if bone == _active_bone(owner) else "NONE"
    layout.prop_search(owner, name, data, "bones", text="", icon=icon if bone else "NONE")


def _add_button(layout: UILayout, owner: Any, entries: str, text: str = "") -> None:
    button: Any = layout.operator(operators.FOOTFALL_OT_add_to_map.bl_idname, text=text, icon="ADD")
    button.path = owner.path_from_id(entries)


def _field(layout: UILayout, label: str) -> UILayout:
    split = layout.split(factor=_LABEL_SHARE)
    split.label(text=label)
    return split.column(align=True)


CLASSES = (FOOTFALL_PT_rig,)
