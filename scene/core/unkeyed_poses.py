"""What the user may have posed without keying it, which Blender throws away whenever it plays the animation again."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from bpy.types import Object

from ...analysis.lint.curves import TRANSFORMS


def remember_poses(objects: Iterable[Object]) -> Callable[[], None]:
    """A function that puts these objects and their bones back as they now are."""
    return partial(_put_back, [held for obj in objects if obj.animation_data for held in _pose(obj)])


def _pose(obj: Object) -> Iterator[tuple[Any, str, Any]]:
    for owner in (obj, *(obj.pose.bones if obj.pose else ())):
        for channel in TRANSFORMS:
            yield owner, channel, getattr(owner, channel)[:]
        yield from ((owner, name, value) for name, value in owner.items() if isinstance(value, float | int))


def _put_back(pose: list[tuple[Any, str, Any]]) -> None:
    for owner, name, value in pose:
        if not isinstance(value, tuple):
            if owner[name] != value:
                owner[name] = value
                owner.id_data.update_tag()
        elif getattr(owner, name)[:] != value:
            setattr(owner, name, value)
