"""Lock the feet of an existing animation."""

from bpy.props import StringProperty
from bpy.types import Context

from ..scene.lock.lock import lock_feet
from .base import CharacterJob
from .progress import cursor_progress

KEYWORDS = {
    "ground": ("Ground", "A mesh or a collection to put the contacts on. Without one, steps keep their heights"),
    "path": ("Path", "A curve to repeat a cycle along, as it is. To start, stop and climb with it, use Walk Like"),
}


class FOOTFALL_OT_lock_feet(CharacterJob):
    """Make a copy of the current animation in which the feet do not slide. The original is kept"""

    bl_idname = "footfall.lock_feet"
    bl_label = "Lock Feet"
    bl_options = {"UNDO"}

    __annotations__ = {
        key: StringProperty(name=name, description=about, options={"SKIP_SAVE"})
        for key, (name, about) in KEYWORDS.items()
    }

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            return self.report_outcome(lock_feet(self.armature(context), **self.given(KEYWORDS), progress=progress))


CLASSES = (FOOTFALL_OT_lock_feet,)
