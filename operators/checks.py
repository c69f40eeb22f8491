"""What measuring, linting and reviewing share: the ground that the panels name, and the results that they show."""

from typing import Any, Generic, TypeVar

import bpy
from bpy.app.handlers import persistent
from bpy.props import StringProperty
from bpy.types import Context, Object

from ..scene.animation.nla import playing_strips
from ..scene.core.cache import per_file
from ..scene.world.grounds import ground_names

Result = TypeVar("Result")

GROUND = "footfall_ground"  # on the window manager, so that it is no part of the user's scene

_ABOUT_GROUND = "The mesh or collection that is walked on. Empty is the walk's own, or else the floor"
_undos = 0


class Results(Generic[Result]):
    """Each armature's last result. It leaves no mark on the file, so undo does not take it back.

    Subscript it only in quotes: `typing` would keep it, and bpy with it, and the wheel would hang as Python exits.
    """

    def __init__(self) -> None:
        self._kept: dict[int, tuple[Result, object]] = per_file({})  # by session ID, which outlasts renaming and undo

    def keep(self, armature: Object, result: Result) -> None:
        self._kept[armature.session_uid] = result, _state(armature)

    def of(self, armature: Object | None) -> Result | None:
        return self._kept.get(armature.session_uid, (None,))[0] if armature else None

    def is_stale(self, armature: Object) -> bool:
        """Whether something has been undone since, or other actions play. Edited keys go unnoticed."""
        return self._kept[armature.session_uid][1] != _state(armature)


def offered_grounds(_owner: Any, _context: Any, _typed: str) -> list[str]:
    return ground_names()


def ground_keyword() -> Any:
    return StringProperty(name="Ground", description=_ABOUT_GROUND, options={"SKIP_SAVE"}, search=offered_grounds)


def panel_ground(context: Context) -> str:
    name: str = getattr(context.window_manager, GROUND)
    return name


def redraw(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def _state(armature: Object) -> object:
    players: list[Any] = [armature.animation_data, *playing_strips(armature.animation_data)]
    return _undos, [player.action.session_uid for player in players if player and player.action]


@persistent  # type: ignore[untyped-decorator]
def _count_undo(*_: object) -> None:
    global _undos
    _undos += 1


def register() -> None:
    setattr(bpy.types.WindowManager, GROUND, ground_keyword())
    for event in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        event.append(_count_undo)


def unregister() -> None:
    for event in (bpy.app.handlers.undo_post, bpy.app.handlers.redo_post):
        event.remove(_count_undo)
    delattr(bpy.types.WindowManager, GROUND)
