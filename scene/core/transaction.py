"""All of a job or none of it. Blender's undo is not there for scripts and `blender -b`, so jobs undo themselves."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

import bpy
from bpy.types import ID, Object

from .unkeyed_poses import remember_poses

AnyID = TypeVar("AnyID", bound=ID)


class Transaction:
    """Change things through this, and put off what cannot be taken back until the job has succeeded."""

    def __init__(self, rollback: ExitStack) -> None:
        self._rollback = rollback
        self._made: list[ID] = []
        self._renamed: list[tuple[ID, str]] = []
        self._discarded: list[ID] = []
        self._spare: list[ID] = []
        self._kept: list[ID] = []
        self._last_steps: list[Callable[[], object]] = []

    def made(self, data: AnyID) -> AnyID:
        self._made.append(data)
        return data

    def named(self, new: Callable[..., AnyID], name: str, *arguments: Any) -> AnyID:
        """New data. What it replaces may have its name until the job has succeeded."""
        data = self.made(new(name, *arguments))
        if data.name != name:
            self.on_success(partial(setattr, data, "name", name))
        return data

    def rename(self, data: ID, name: str) -> None:
        """On a failure it gets its name back last, when new data that took that name has gone."""
        self._renamed.append((data, data.name))
        data.name = name

    def discard(self, *data: ID) -> None:
        self._discarded.extend(data)

    def discard_if_unused(self, *data: ID) -> None:
        """Judged at the end, once the discarded data no longer uses it."""
        self._spare.extend(each for each in data if not each.library)

    def keep(self, data: ID | None) -> None:
        """Blender does not save what has no user left. Judged at the very end, since a job may take several away."""
        if data is not None and not data.library:
            self._kept.append(data)

    def set(self, owner: Any, attribute: str, value: Any) -> None:
        old = getattr(owner, attribute)
        is_view = hasattr(old, "__len__") and not isinstance(old, str | bpy.types.bpy_struct)
        self._rollback.callback(setattr, owner, attribute, _copied(old) if is_view else old)
        setattr(owner, attribute, value)

    def on_failure(self, undo: Callable[[], object]) -> None:
        self._rollback.callback(undo)

    def on_success(self, step: Callable[[], object]) -> None:
        """Runs after the discarded data is gone, so a step can take over its names."""
        self._last_steps.append(step)

    def _unmake(self) -> None:
        old_names = [(data, name) for data, name in self._renamed if data not in self._made]
        _remove(self._made)
        for data, name in reversed(old_names):
            data.name = name


@contextmanager
def transaction(*characters: Object) -> Iterator[Transaction]:
    """Taking back a change to the `characters` has Blender play them again, so their unkeyed poses are put back too."""
    with ExitStack() as rollback:
        if characters:
            for step in (bpy.context.view_layer.update, remember_poses(characters), bpy.context.view_layer.update):
                rollback.callback(step)
        change = Transaction(rollback)
        rollback.callback(change._unmake)
        yield change
        rollback.pop_all()
    kept = [data for data in change._kept if data not in change._discarded and data not in change._spare]
    _remove(change._discarded)
    _remove(_unused(change._spare))
    for step in change._last_steps:
        step()
    for data in _unused(kept):
        data.use_fake_user = True
    if change._discarded:
        bpy.context.view_layer.update()  # Until then, the view layer lists each removed object as None.


def _unused(data: list[ID]) -> list[ID]:
    """Appending an override leaves a linked twin behind, whose use of local data counts only until the file closes."""
    doubtful = [each for each in data if each.users and not each.use_fake_user]
    user_map = bpy.data.user_map(subset=doubtful) if doubtful and bpy.data.libraries else {}  # It searches the file.
    only_linked = {each for each, users in user_map.items() if users and all(user.library for user in users)}
    return [each for each in data if not each.users or each in only_linked]


def _remove(data: list[ID]) -> None:
    if data:
        bpy.data.batch_remove(set(data))


def _copied(view: Any) -> Any:
    return view.copy() if hasattr(view, "copy") else tuple(view)
