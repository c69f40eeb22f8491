"""Walk Like, beneath the Walk panel."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Context, UILayout

from ..errors import Refusal
from ..operators.walk import FOOTFALL_OT_generate_walk
from ..scene.core.owner import ROLE, SEQUEL_OF, SERIAL
from ..scene.likeness.source import moves_bones
from ..scene.state.saved_walk import active_walk, settings_of
from ..scene.state.walk_settings import RUN_LIKE, WALK_LIKE, Like, is_like_a_clip, read_settings
from ..solver.learning.learned_stride import LearnedStride
from .base import SidebarPanel, active_armature, button, hint, paragraph


class FOOTFALL_MT_walk_like(bpy.types.Menu):
    """Generate a walk that is like one of the character's actions, or like another armature"""

    bl_label = "Walk Like"

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature = self.layout, active_armature(context)
        others = [
            obj for obj in context.scene.objects if obj.type == "ARMATURE" and obj != armature and not obj.get(ROLE)
        ]
        actions = [each for each in bpy.data.actions if not (each.get(SERIAL) or each.get(SEQUEL_OF))]
        actions = [each for each in actions if armature and moves_bones(each, armature)]
        for obj in others:
            button(layout, FOOTFALL_OT_generate_walk, obj.name, "OUTLINER_OB_ARMATURE", like_object=obj.name)
        for action in actions:
            button(layout, FOOTFALL_OT_generate_walk, action.name, "ACTION", like_action=action.name)
        if not (others or actions):
            layout.label(text="Import a clip first", icon="INFO")


class FOOTFALL_PT_like(SidebarPanel):
    bl_label = "Walk Like"
    bl_parent_id = "FOOTFALL_PT_walk"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        return context is not None and active_armature(context) is not None

    def draw(self, context: Context | None) -> None:
        assert context and self.layout
        layout, armature = self.layout, active_armature(context)
        walk = active_walk(armature) if armature else None
        settings = settings_of(walk) if walk and walk.kind == "WALK" else None
        if settings is None:
            layout.menu(FOOTFALL_MT_walk_like.__name__, text="Choose a Clip")
            return
        layout.use_property_split = True
        _clip(layout, context, settings, WALK_LIKE)
        if is_like_a_clip(read_settings(settings)):
            layout.prop(settings, "like_amount", text="Amount")
            layout.prop(settings, "like_part", text="Part")
            layout.label(text="Run Like")
            _clip(layout, context, settings, RUN_LIKE)
        else:
            paragraph(layout, context, "Choose one of this character's actions, or another armature", "INFO")


def _clip(layout: UILayout, context: Context, settings: Any, like: Like) -> None:
    fields, learned = layout.column(align=True), getattr(settings, like.learned)
    fields.prop(settings, like.action, text="Action")
    fields.prop(settings, like.object, text="Armature")
    if is_chosen := bool(getattr(settings, like.action) or getattr(settings, like.object)):
        frames = layout.column(align=True)
        frames.prop(settings, like.start, text="Frame Start")
        frames.prop(settings, like.end, text="End")
        if not (getattr(settings, like.start) or getattr(settings, like.end)):
            hint(layout, "0 finds the steadiest strides")
    if learned:
        with suppress(Refusal):
            paragraph(layout, context, f"Learned from {LearnedStride.from_text(learned).source}", "CHECKMARK")
        if not is_chosen:
            button(layout, FOOTFALL_OT_generate_walk, "Forget", "X", **{like.action: ""})
    elif is_chosen:
        paragraph(layout, context, "Press Generate Walk to learn it", "INFO")


CLASSES = (FOOTFALL_MT_walk_like, FOOTFALL_PT_like)
