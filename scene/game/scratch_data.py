"""Data that lasts only as long as an export, under the names of its originals."""

from typing import Any

import bpy
from bpy.types import ID

from ..core.transaction import AnyID


class Scratch:
    """The temporary data, and the names that it has borrowed."""

    def __init__(self) -> None:
        self._made: list[ID] = []
        self._lenders: list[tuple[ID, str]] = []

    def add(self, data: AnyID, namesake: Any = None) -> AnyID:
        """A copy takes its original's name, so that the engine sees no '.001'."""
        self._made.append(data)
        if namesake is not None:
            name = namesake.name
            if not (namesake.library or namesake.override_library):
                self._lenders.append((namesake, name))
                namesake.name = "Being exported"
            data.name = name if namesake.library or namesake.name != name else data.name
        return data

    def close(self) -> None:
        bpy.data.batch_remove(self._made)
        for lender, name in reversed(self._lenders):
            lender.name = name
        bpy.context.view_layer.update()
