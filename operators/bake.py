"""Bake a walk, and make cycles."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Context

from ..scene.game.bake import bake
from ..scene.game.cycles import make_cycle
from ..scene.game.locomotion_set import make_locomotion_set
from ..scene.state.saved_walk import walks_of
from ..scene.state.walk_settings import PLAIN, redefined
from ..solver import gaits
from ..solver.cycles.cycle import DIRECTIONS
from ..solver.cycles.idle import IDLE
from .base import CharacterJob
from .progress import cursor_progress


def _speed(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, min=0, unit="VELOCITY")


def _switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description)


def _choice(name: str, description: str, choices: Any) -> Any:
    items = [(choice, choice.replace("_", " ").title(), "") for choice in choices]
    return EnumProperty(name=name, description=description, items=items)


ROOT: dict[str, Any] = {
    "root_motion": _switch("Root Motion", "Put the travel on the root bone, instead of walking in place"),
    "add_root": _switch(
        "Add Root Bone",
        "Give the rig a root bone if it has none, to carry the travel in place of the hips",
    ),
}
CYCLE: dict[str, Any] = {
    "gait": _choice("Gait", "Auto is the walk's, or else chooses by speed and body", (gaits.AUTO, *gaits.NAMES, IDLE)),
    "speed": _speed("Speed", "0 is the walk's, or else this body's natural pace in this direction"),
    "direction": _choice("Direction", "Which way the character steps, while it faces forwards", DIRECTIONS),
}
SET: dict[str, Any] = {
    "walk_speed": _speed(
        "Walk Speed", "Of the walk forwards, which the other directions follow from. 0 is the natural pace"
    ),
    "run_speed": _speed(
        "Run Speed", "Of the run forwards, which the other directions follow from. 0 is the natural pace"
    ),
    "sprint_speed": _speed("Sprint Speed", "Adds a sprint forwards, at this speed. 0 makes none"),
    "diagonals": _switch("Diagonals", "Also make the four diagonals of the walk and of the run"),
    "transitions": _switch("Transitions", "Also make starts, stops, turns, pivots and a jump, each meeting its cycles"),
    "loop_suffix": _switch(
        "Godot's -loop", "End each cycle's name in -loop, which makes Godot import the clip as a loop"
    ),
}
_NAME: Any = StringProperty(name="Name")
_STYLE = redefined(PLAIN["style"], description="A preset, in place of the walk's own style")


def _keywords(about_name: str, own: dict[str, Any]) -> dict[str, Any]:
    every = {"name": redefined(_NAME, description=about_name), **own, **ROOT, "style": _STYLE}
    return {key: redefined(definition, options={"SKIP_SAVE"}) for key, definition in every.items()}


class FootfallGameSettings(bpy.types.PropertyGroup):
    """What the panel passes to the operators."""

    __annotations__ = {key: redefined(each, options=set()) for key, each in (CYCLE | SET | ROOT).items()}


class FOOTFALL_OT_bake(CharacterJob):
    """Turn the walk into plain keys on the character's bones, with your own keys merged in, and remove its controls"""

    bl_idname = "footfall.bake"
    bl_label = "Bake Walk"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        name: str
        sparse: bool
    else:
        sparse: BoolProperty(
            name="Sparse",
            description="Few keys, placed as an animator would place them, with curves that can be polished",
            options={"SKIP_SAVE"},
        )
        name: StringProperty(
            name="Name",
            description="Bake only this walk and those before it. Empty bakes them all",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        no_walk = "This character has no walk to bake. Press Generate Walk or Lock Feet first"
        return super().obstacle(context) or (None if walks_of(cls.armature(context)) else no_walk)

    def run(self, context: Context) -> str:
        with cursor_progress(context) as progress:
            return self.report_outcome(bake(self.armature(context), self.name, sparse=self.sparse, progress=progress))


class _CycleJob(CharacterJob):
    bl_options = {"UNDO"}  # The settings are in the sidebar.


class FOOTFALL_OT_make_cycle(_CycleJob):
    """Make one seamless stride in a new action, in the style of the character's walk if it has one"""

    bl_idname = "footfall.make_cycle"
    bl_label = "Make Cycle"

    __annotations__ = _keywords("The new action's name. Empty names it by its gait and direction", CYCLE)

    def run(self, context: Context) -> str:
        return self.report_outcome(make_cycle(self.armature(context), **self.given(self.__annotations__)))


class FOOTFALL_OT_make_locomotion_set(_CycleJob):
    """Make the cycles of a blend tree, all in phase: idle, and three paces forwards, backwards and to each side"""

    bl_idname = "footfall.make_locomotion_set"
    bl_label = "Make Locomotion Set"

    __annotations__ = _keywords("Starts each cycle's name. A set replaces the earlier one of its name", SET)

    def run(self, context: Context) -> str:
        return self.report_outcome(make_locomotion_set(self.armature(context), **self.given(self.__annotations__)))


def panel_settings(context: Context) -> Any:
    manager: Any = context.window_manager
    return manager.footfall_game


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.footfall_game = PointerProperty(type=FootfallGameSettings)


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.footfall_game


CLASSES = (FootfallGameSettings, FOOTFALL_OT_bake, FOOTFALL_OT_make_cycle, FOOTFALL_OT_make_locomotion_set)
