"""Shows pictures from files in an Image Editor."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Area, Context, Window

_LAYOUT_SECONDS = 0.2  # A new window has no size to fit the picture to until it has been drawn.


def show_image(context: Context, file: Path) -> None:
    """In an editor that is open already, or else in a window of its own, so that the user's layout stays."""
    image = bpy.data.images.load(str(file), check_existing=True)
    image.reload()
    window, area = _open_editor(context) or _new_editor(context)
    space: Any = area.spaces.active
    space.image = image

    def fit() -> None:
        if _open_editor(bpy.context) == (window, area):
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region):
                bpy.ops.image.view_all(fit_view=True)

    bpy.app.timers.register(fit, first_interval=_LAYOUT_SECONDS)


def _open_editor(context: Context) -> tuple[Window, Area] | None:
    areas = ((window, area) for window in context.window_manager.windows for area in window.screen.areas)
    return next(((window, area) for window, area in areas if area.ui_type == "IMAGE_EDITOR"), None)


def _new_editor(context: Context) -> tuple[Window, Area]:
    bpy.ops.wm.window_new()
    window = context.window_manager.windows[-1]
    area = window.screen.areas[0]
    area.ui_type = "IMAGE_EDITOR"
    return window, area
