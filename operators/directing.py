"""A director's notes: marks, pauses, other timing, and crowds."""

from typing import TYPE_CHECKING, Any

from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..scene.core.selection import select
from ..scene.state import walk_sequence
from ..scene.walk.add_mark import add_mark
from ..scene.walk.change_timing import pause_walk, retime_walk
from ..scene.walk.vary import vary_walks
from .base import Job
from .progress import cursor_progress
from .walk import NAME, ONCE, OnSavedWalk, asking_about_edits, selected_armatures


class FOOTFALL_OT_add_mark(OnSavedWalk):
    """Drop a place for the walk to reach, on the ground under the 3D cursor"""

    bl_idname = "footfall.add_mark"
    bl_label = "Add Mark"

    __annotations__ = {"name": NAME}

    def run(self, context: Context) -> str:
        mark = add_mark(self.armature(context), self.name)
        if context.mode == "OBJECT" and mark.visible_get():
            select([mark], mark)
        return f"Added '{mark.name}'. Move it, turn it and set its timing. Generate Walk or Live Update applies it"


class FOOTFALL_OT_retime_walk(OnSavedWalk):
    """Play the same footprints over other frames. Later walks move along"""

    bl_idname = "footfall.retime_walk"
    bl_label = "Retime Walk"

    __annotations__ = {
        "name": NAME,
        "frame_start": IntProperty(name="Start", description="The walk's new first frame", options=ONCE),
        "frame_end": IntProperty(name="End", description="The walk's new last frame", options=ONCE),
    }

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context
        if walk := walk_sequence.find_walk(self.armature(context), self.name):
            self.frame_start, self.frame_end = walk.frame_start, walk.frame_end
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context | None) -> None:
        assert self.layout
        self.layout.prop(self, "frame_start")
        self.layout.prop(self, "frame_end")

    def run(self, context: Context) -> str:
        frames = self.given(("frame_start", "frame_end"))
        return self.report_outcome(retime_walk(self.armature(context), self.name, **frames))


class FOOTFALL_OT_pause_walk(OnSavedWalk):
    """Stop near the current frame, wait, and go on over the same footprints"""

    bl_idname = "footfall.pause_walk"
    bl_label = "Pause Walk"
    bl_options = {"REGISTER", "UNDO"}

    __annotations__ = {
        "name": NAME,
        "frame": IntProperty(name="Near Frame", description="Near which frame it stops", options=ONCE),
        "frames": IntProperty(name="Length", description="How many frames it waits", default=24, min=1),
    }

    if TYPE_CHECKING:
        frames: int

    def draw(self, context: Context | None) -> None:
        assert self.layout
        self.layout.use_property_split = True
        self.layout.prop(self, "frame")
        self.layout.prop(self, "frames")

    def run(self, context: Context) -> str:
        self.frame: int = self.given(["frame"]).get("frame", context.scene.frame_current)  # for the redo panel
        return self.report_outcome(pause_walk(self.armature(context), self.name, self.frame, self.frames))


class FOOTFALL_OT_vary_walks(Job):
    """Give each selected character its own timing, pace and carriage. Those that share a path go side by side"""

    bl_idname = "footfall.vary_walks"
    bl_label = "Vary Walks"

    __annotations__ = {
        "variation": FloatProperty(
            name="Variation", description="How much they differ", default=0.6, min=0, max=1, subtype="FACTOR"
        ),
        "path": StringProperty(name="Path", description="A curve for them all to follow", options=ONCE),
    }

    if TYPE_CHECKING:
        variation: float

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context
        return asking_about_edits(self, context, event, selected_armatures(context), "")

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            crowd, path = selected_armatures(context), self.given(["path"])
            return self.report_outcome(vary_walks(crowd, variation=self.variation, progress=progress, **path))


CLASSES = (FOOTFALL_OT_add_mark, FOOTFALL_OT_retime_walk, FOOTFALL_OT_pause_walk, FOOTFALL_OT_vary_walks)
