"""Results that are kept between jobs, because dragging a footprint asks for the same ones many times a second.

All are forgotten when a file is loaded, and when the add-on is disabled.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import bpy
from bpy.app.handlers import persistent


class _Clearable(Protocol):
    def clear(self) -> None: ...


Result = TypeVar("Result")
AnyCache = TypeVar("AnyCache", bound=_Clearable)
_caches: list[_Clearable] = []
_of_blenders_data: list[_Clearable] = []


def per_file(cache: AnyCache) -> AnyCache:
    """Has this container emptied with the others. Every cache that a module holds goes through here."""
    _caches.append(cache)
    return cache


def until_undo(cache: AnyCache) -> AnyCache:
    """As `per_file`, for a cache that holds Blender's own data, which an undo or a redo may free."""
    _of_blenders_data.append(cache)
    return per_file(cache)


class Latest:
    """Remembers one result, and what it was worked out from."""

    def __init__(self) -> None:
        self._kept: list[tuple[object, Any]] = per_file([])

    def get(self, given: object, work_out: Callable[[], Result]) -> Result:
        if not self._kept or given != self._kept[0][0]:
            self._kept[:] = [(given, work_out())]
        result: Result = self._kept[0][1]
        return result


@persistent  # type: ignore[untyped-decorator]
def _clear_all(*_: object) -> None:
    for cache in _caches:
        cache.clear()


@persistent  # type: ignore[untyped-decorator]
def _clear_blenders_data(*_: object) -> None:
    for cache in _of_blenders_data:
        cache.clear()


def _hooks() -> list[tuple[Any, Any]]:
    on = bpy.app.handlers
    return [(on.load_pre, _clear_all), (on.undo_pre, _clear_blenders_data), (on.redo_pre, _clear_blenders_data)]


def register() -> None:
    for event, handler in _hooks():
        event.append(handler)


def unregister() -> None:
    for event, handler in _hooks():
        event.remove(handler)
    _clear_all()
