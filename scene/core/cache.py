"""Dragging a footprint asks for the same things many times a second."""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Latest:
    """Remembers one result, and what it was worked out from."""

    def __init__(self) -> None:
        self._given: object = None
        self._result: Any = None

    def get(self, given: object, work_out: Callable[[], Result]) -> Result:
        if given != self._given:
            self._result, self._given = work_out(), given
        result: Result = self._result
        return result
