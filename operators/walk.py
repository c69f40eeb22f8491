"""Generate, update and remove walks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object

from ..errors import Refusal
from ..scene.core.transaction import transaction
from ..scene.rig.rig import open_map_at
from ..scene.state import walk_sequence
from ..scene.state.footprints import FootprintRefusal, count_edits, select_only
from ..scene.state.saved_walk import walks_of
from ..scene.state.walk_settings import NAMED, PLAIN, redefined
from ..scene.walk.adopt import original_of
from ..scene.walk.generate import generate_walks
from ..scene.walk.trial import MapRefusal
from ..scene.walk.update import keep_seconds, remove_walk, update_walk
from .base import CharacterJob, Job, selected_armatures
from .progress import cursor_progress

ONCE: set[Any] = {"SKIP_SAVE"}  # A keyword that is left out keeps the walk's saved value, not the last call's.
NAME: Any = StringProperty(name="Name", description="Which walk. Empty is the active one", options=ONCE)


class _OnWalk(CharacterJob):
    bl_options = {"UNDO"}  # The settings are in the sidebar; a redo panel would show defaults in their place.

    if TYPE_CHECKING:
        name: str


class OnSavedWalk(_OnWalk):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        no_walk = "This character has no walk. Press Generate Walk or Lock Feet first"
        if obstacle := super().obstacle(context):
            return obstacle
        return None if walks_of(cls.armature(context)) or original_of(cls.armature(context)) else no_walk


class FOOTFALL_OT_generate_walk(_OnWalk):
    """Make the character walk, with feet that cannot slide. Replaces the walk of the same name"""

    bl_idname = "footfall.generate_walk"
    bl_label = "Generate Walk"

    __annotations__ = {
        "name": NAME,
        **{key: redefined(definition, options=ONCE) for key, definition in PLAIN.items()},
        **{key: StringProperty(name=name, description=about, options=ONCE) for key, (name, about) in NAMED.items()},
        "reset": BoolProperty(name="Reset", description="Forget the walk's saved settings", options=ONCE),
        "selected": BoolProperty(name="Selected", description="Generate for every selected character", options=ONCE),
    }

    if TYPE_CHECKING:
        reset: bool
        selected: bool

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        obstacle = super().obstacle(context)
        return Job.obstacle(context) if obstacle and selected_armatures(context) else obstacle

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context
        return asking_about_edits(self, context, event, self._armatures(context), self.name)

    def run(self, context: Context) -> str:
        keywords = self.given((*PLAIN, *NAMED))
        with cursor_progress(context) as progress, _opening_the_map(self.options.is_invoke):
            return self.report_outcome(
                generate_walks(self._armatures(context), self.name, self.reset, keywords, progress)
            )

    def _armatures(self, context: Context) -> list[Object]:
        return (selected_armatures(context) if self.selected else []) or [self.armature(context)]


class FOOTFALL_OT_update_walk(OnSavedWalk):
    """Solve the walk again from its footprints as they now stand"""

    bl_idname = "footfall.update_walk"
    bl_label = "Update Walk"

    __annotations__ = {"name": NAME}

    def run(self, context: Context) -> str:
        with _showing_the_culprit():
            return self.report_outcome(update_walk(self.armature(context), self.name))


class FOOTFALL_OT_keep_seconds(OnSavedWalk):
    """After a change of frame rate, give the character's walks the frames that last as long as theirs did"""

    bl_idname = "footfall.keep_seconds"
    bl_label = "Keep Seconds"

    def run(self, context: Context) -> str:
        return self.report_outcome(keep_seconds(self.armature(context)))


class FOOTFALL_OT_remove_walk(OnSavedWalk):
    """Remove the walk and its controls. Your own keys are kept"""

    bl_idname = "footfall.remove_walk"
    bl_label = "Remove Walk"

    __annotations__ = {"name": NAME}

    def run(self, context: Context) -> str:
        return self.report_outcome(remove_walk(self.armature(context), self.name))


def asking_about_edits(
    operator: Job, context: Context, event: Event | None, armatures: list[Object], name: str
) -> set[Any]:
    """Runs an operator that lays new footprints, after a question if any of the old ones were edited."""
    try:
        walks = (walk_sequence.walk_to_replace(armature, name)[1] for armature in armatures)
        edits = sum(count_edits(walk) for walk in walks if walk)
    except Refusal:
        edits = 0  # Running it reports the refusal.
    if not edits:
        return operator.execute(context)
    question = f"Replace the footprints? You have edited {edits}; Update Walk keeps them."
    return context.window_manager.invoke_confirm(
        operator, event, message=question, confirm_text="Replace", icon="WARNING"
    )


@contextmanager
def _showing_the_culprit() -> Iterator[None]:
    try:
        yield
    except FootprintRefusal as refusal:
        with suppress(ReferenceError):  # One that the job made, as it does for a copy, has gone again.
            select_only(refusal.footprint)
        raise


@contextmanager
def _opening_the_map(was_pressed: bool) -> Iterator[None]:
    """A script's refusal changes nothing. A person is shown the map, which is an undo step of its own."""
    try:
        yield
    except MapRefusal as refusal:
        if was_pressed and not bpy.app.background:
            with transaction() as change:
                open_map_at(refusal.rig, refusal.bone, change)
            bpy.ops.ed.undo_push(message="Open Bone Map")
            bpy.ops.wm.call_panel(name="FOOTFALL_PT_rig")
        raise


CLASSES = (FOOTFALL_OT_generate_walk, FOOTFALL_OT_update_walk, FOOTFALL_OT_keep_seconds, FOOTFALL_OT_remove_walk)
