"""Properties of an armature, written down as the frame changes, to become keys."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...analysis.lint.keys import CONSTANT, LINEAR
from ...geometry.arrays import Floats
from ..core.properties import read_property, split_path
from .keys import OBJECT_GROUP, Channel


class PropertyRecorder:
    """Call `read` on each of the frames, and then `channels`. A path that holds no numbers is left out."""

    def __init__(self, armature: Object, paths: Iterable[str], frames: Floats) -> None:
        self._armature, self._frames = armature, frames
        sizes = {path: len(read_property(armature, path) or ()) for path in paths}
        self._values = {path: np.empty((len(frames), size), np.float32) for path, size in sizes.items() if size}

    def read(self, index: int) -> None:
        """Takes the present values for the frame of this index."""
        for path, rows in self._values.items():
            rows[index] = read_property(self._armature, path)

    def channels(self) -> list[Channel]:
        return [self._channel(path, values) for path, values in self._values.items()]

    def _channel(self, path: str, values: Floats) -> Channel:
        group = split_path(path)[0] or OBJECT_GROUP
        is_switch = isinstance(self._armature.path_resolve(path), bool | int)
        return Channel(path, self._frames, values, group, CONSTANT if is_switch else LINEAR)
