"""The animator's own styles, as Blender presets."""

from typing import Any

import bpy
from bl_operators.presets import AddPresetBase

from ..scene.state.walk_settings import SLIDERS

_FOLDER = "footfall/style"
_SAVED = (*SLIDERS, "like_amount", "like_part", "learned")


class FOOTFALL_MT_styles(bpy.types.Menu):
    bl_label = "Your Styles"
    preset_subdir = _FOLDER
    preset_operator = "script.execute_preset"
    draw: Any = bpy.types.Menu.draw_preset


class FOOTFALL_OT_save_style(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Save these sliders and what was learned from clips as a style of your own, or remove the chosen one"""

    bl_idname = "footfall.save_style"
    bl_label = "Save Style"
    preset_menu = FOOTFALL_MT_styles.__name__
    preset_subdir = _FOLDER
    # In full, because Blender 4.3 on Python 3.13 forgets `preset_defines`.
    preset_values = [f"bpy.context.view_layer.objects.active.footfall_settings.{setting}" for setting in _SAVED]


CLASSES = (FOOTFALL_MT_styles, FOOTFALL_OT_save_style)
