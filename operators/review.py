"""Review a walk, and show its skeleton in the viewport."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, IntProperty, PointerProperty
from bpy.types import Context, Event

from ..errors import Refusal
from ..scene.review import skeleton_overlay
from ..scene.review.image_editor import show_image
from ..scene.review.review import (
    LARGEST_SIZE,
    SMALLEST_SIZE,
    STRIP,
    USUAL_SIZE,
    Steps,
    folder_for,
    review,
    review_steps,
)
from .base import CharacterJob, path_keyword
from .checks import ground_keyword, panel_ground, redraw

_VIEWS = (
    ("SIDE", "Side", "From the character's right"),
    ("FRONT", "Front", "Walking towards you"),
    ("THREE_QUARTER", "Three-Quarter", "Between the front and the side"),
)


class _Keywords:
    if TYPE_CHECKING:
        directory: str
        view: str
        size: int
    else:
        directory: path_keyword("Folder", "Where the files go. Empty is 'review' beside the .blend file", "DIR_PATH")
        view: EnumProperty(name="View", description="Where the camera stands", items=_VIEWS, options={"SKIP_SAVE"})
        # Soft limits only: Blender would clamp to hard ones without a word.
        size: IntProperty(
            name="Size",
            description=f"The height of one picture in pixels, from {SMALLEST_SIZE} to {LARGEST_SIZE}",
            subtype="PIXEL",
            default=USUAL_SIZE,
            soft_min=SMALLEST_SIZE,
            soft_max=LARGEST_SIZE,
            options={"SKIP_SAVE"},
        )


class FOOTFALL_PG_review(_Keywords, bpy.types.PropertyGroup):
    """What the panel shows. It is on the window manager, so it is no part of the user's scene."""


class FOOTFALL_OT_review(_Keywords, CharacterJob):
    """Picture one stride as a skeleton strip, a looping GIF and curves, with a report"""

    bl_idname = "footfall.review"
    bl_label = "Review Walk"
    bl_options = set()

    if TYPE_CHECKING:
        ground: str
    else:
        ground: ground_keyword()

    progress: float | None = None  # of the review that is running in the window
    written: Path | None = None  # by the last one

    _steps: Steps
    _timer: bpy.types.Timer

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) if cls.progress is None else "A review is running. Esc stops it"

    def run(self, context: Context) -> str:
        folder = review(self.armature(context), self.directory, view=self.view, size=self.size, ground=self.ground)
        return f"Wrote the review in {folder}"

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context
        for name in ("directory", "view", "size"):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(panel_settings(context), name))
        self.ground = self.ground or panel_ground(context)
        if bpy.app.background:
            return self.execute(context)
        folder = folder_for(self.directory)
        self._steps = review_steps(self.armature(context), folder, self.view, self.size, self.ground)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show_progress(context, 0.0)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context | None, event: Event | None) -> set[Any]:
        """Every event is kept from Blender: an edit or an undo would pull the scene from under the render."""
        assert context
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Stopped the review. Nothing was written")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"RUNNING_MODAL"}
        try:
            share = next(self._steps, None)
        except Exception as error:
            self.cancel(context)
            if not isinstance(error, Refusal):
                raise
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if share is not None:
            self._show_progress(context, share)
            return {"RUNNING_MODAL"}
        self.cancel(context)
        folder = type(self).written = folder_for(self.directory)
        self.report({"INFO"}, f"Wrote the review in {folder}")
        show_image(context, folder / STRIP)
        return {"FINISHED"}

    def cancel(self, context: Context | None) -> None:
        assert context
        context.window_manager.event_timer_remove(self._timer)
        self._show_progress(context, None)
        self._steps.close()

    def _show_progress(self, context: Context, share: float | None) -> None:
        type(self).progress = share
        if context.workspace:
            context.workspace.status_text_set(None if share is None else f"Reviewing: {share:.0%}. Esc stops")
        redraw(context)


class FOOTFALL_OT_toggle_skeleton(CharacterJob):
    """Show or hide the skeleton through the mesh, with the left limbs red and the right limbs blue"""

    bl_idname = "footfall.toggle_skeleton"
    bl_label = "Show Skeleton"
    bl_options = set()

    def run(self, context: Context) -> str:
        armature = self.armature(context)
        was_shown = skeleton_overlay.is_shown(armature)
        (skeleton_overlay.hide if was_shown else skeleton_overlay.show)(armature)
        redraw(context)
        return "Hid the skeleton" if was_shown else "Left limbs are red, and right limbs are blue"


def panel_settings(context: Context) -> Any:
    manager: Any = context.window_manager
    return manager.footfall_review


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.footfall_review = PointerProperty(type=FOOTFALL_PG_review)


def unregister() -> None:
    skeleton_overlay.hide_all()
    manager: Any = bpy.types.WindowManager
    del manager.footfall_review


CLASSES = (FOOTFALL_PG_review, FOOTFALL_OT_review, FOOTFALL_OT_toggle_skeleton)
