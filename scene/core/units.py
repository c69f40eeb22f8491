"""Lengths as the user reads them."""

import bpy

from ...analysis.units import Units


def length_text(size: float) -> str:
    """Blender units, in the scene's unit system."""
    settings = bpy.context.scene.unit_settings
    if settings.system == "NONE":
        return f"{size:.3g}"
    metres = round(size * settings.scale_length, 5)
    return bpy.utils.units.to_string(settings.system, "LENGTH", metres, precision=3)


def scene_units() -> Units:
    settings = bpy.context.scene.unit_settings
    return Units(settings.scale_length, settings.system == "IMPERIAL")


def speed_text(speed: float) -> str:
    """Blender units a second, as the metres a second that game engines want, whatever the scene shows."""
    return f"{speed * bpy.context.scene.unit_settings.scale_length:.4g} m/s"
