"""What all operators share: the character that they act on, and how they refuse."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Object

from ..errors import Refusal
from ..scene.core.outcome import Outcome
from ..scene.core.owner import NO_ARMATURE, armature_of, require_armature
from ..scene.core.versions import PATH_OPTIONS
from ..scene.state.saved_walk import character_for


def path_keyword(name: str, description: str, subtype: Any = "FILE_PATH") -> Any:
    """It may start with //, for the folder of the .blend file."""
    return StringProperty(name=name, description=description, subtype=subtype, options={"SKIP_SAVE", *PATH_OPTIONS})


def selected_armatures(context: Context) -> list[Object]:
    return [*dict.fromkeys(filter(None, map(armature_of, context.view_layer.objects.selected)))]


class Job(bpy.types.Operator):
    """Subclasses give `run`, which returns a line for the status bar or raises a `Refusal`."""

    bl_options = {"REGISTER", "UNDO"}

    _warnings: tuple[str, ...] = ()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """Why the button is disabled, if it is."""
        return None if context.mode in {"OBJECT", "POSE"} else "Switch to Object Mode or Pose Mode first"

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        obstacle = cls.obstacle(context or bpy.context)
        if obstacle:
            cls.poll_message_set(obstacle)
        return not obstacle

    def run(self, context: Context) -> str:
        raise NotImplementedError

    def execute(self, context: Context | None) -> set[Any]:
        context = context or bpy.context
        try:
            self.report({"INFO"}, self.run(context))
        except Refusal as refusal:
            self.report({"ERROR"}, str(refusal))
            return {"CANCELLED"}
        finally:
            warnings, self._warnings = self._warnings, ()
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}

    def given(self, keywords: Iterable[str]) -> dict[str, Any]:
        """Those that the caller has set, so that the others can keep their saved values."""
        return {key: getattr(self, key) for key in keywords if self.properties.is_property_set(key)}

    def warn(self, warnings: tuple[str, ...]) -> None:
        """They are reported after the job's own line, because the status bar shows only the last report."""
        self._warnings += tuple(warnings)

    def report_outcome(self, outcome: Outcome) -> str:
        self.warn(outcome.warnings)
        return outcome.message


class CharacterJob(Job):
    """A job on the active armature, or on the one that the active mesh, footprint, path or mark belongs to."""

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if character_for(context.view_layer.objects.active) else NO_ARMATURE)

    @staticmethod
    def armature(context: Context) -> Object:
        return require_armature(character_for(context.view_layer.objects.active))
