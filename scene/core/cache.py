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


def per_file(cache: AnyCache) -> AnyCache:
    """Has this container emptied with the others. Every cache that a module holds goes through here."""
    _caches.append(cache)
    return cache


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


def register() -> None:
    bpy.app.handlers.load_pre.append(_clear_all)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(_clear_all)
    _clear_all()
