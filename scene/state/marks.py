"""Marks: the animator's own objects, each with a frame to be there on, a wait and a foot."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty
from bpy.types import Collection, Object

from ...geometry.arrays import Floats
from ..core.transaction import Transaction

SIDES = {"ANY": 0, "LEFT": -1, "RIGHT": 1}


class FootfallMark(bpy.types.PropertyGroup):
    __annotations__ = {
        "frame": FloatProperty(
            name="Frame", step=100, precision=0, options=set(),
            description="The frame on which the character is here. 0 is whenever it gets here",
        ),
        "wait": FloatProperty(
            name="Wait", min=0, step=100, precision=0, options=set(), description="Frames to stand here. 0 walks on"
        ),
        "foot": EnumProperty(
            name="Foot", description="The foot that lands on that frame", options=set(),
            items=[(name, name.title(), "") for name in SIDES],
        ),
        "jump": BoolProperty(name="Jump", description="Get here by a jump, which lands on that frame", options=set()),
    }  # fmt: skip


def marks_in(collection: Collection | None) -> list[Any]:
    """In the order of their frames. One that has none comes after the mark before it by name."""
    keyed, latest = [], -float("inf")
    marks: Any = collection.all_objects if collection else ()
    for mark in sorted(marks, key=lambda each: each.name):
        latest = mark.footfall_mark.frame or latest
        keyed.append((latest, mark))
    return [mark for _, mark in sorted(keyed, key=lambda pair: pair[0])]


def marks_between(collection: Collection | None, first: float, last: float) -> list[Any]:
    """Those that a walk over these frames goes to. The rest are another walk's."""
    return [each for each in marks_in(collection) if first < (each.footfall_mark.frame or last) <= last]


def retime_marks(marks: list[Any], new_frames: Callable[[Any], Floats], slowing: float, change: Transaction) -> None:
    for timing in (each.footfall_mark for each in marks if not each.library):
        change.set(timing, "frame", timing.frame and float(new_frames(timing.frame)))
        change.set(timing, "wait", timing.wait * slowing)


CLASSES = (FootfallMark,)


def register() -> None:
    Object.footfall_mark = PointerProperty(type=FootfallMark)  # type: ignore[attr-defined]


def unregister() -> None:
    del Object.footfall_mark  # type: ignore[attr-defined]
