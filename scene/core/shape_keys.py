"""A mesh's shape keys as an engine has them: each is one shape, with a weight that may change in time."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...geometry.arrays import Floats


def shape_keys_of(mesh: Object) -> Any:
    """The object's `Key` data, or None."""
    return getattr(mesh.data, "shape_keys", None)


def shape_weights(mesh: Object) -> Floats:
    """How much of each shape key after the basis is seen now."""
    key = shape_keys_of(mesh)
    blocks = key.key_blocks[:] if key else []
    if len(blocks) < 2:
        return np.zeros(0)
    if key.use_relative:
        return np.array([0.0 if block.mute else block.value for block in blocks[1:]])
    # Absolute keys follow one another as Evaluation Time passes.
    times = [block.frame for block in blocks]
    return np.array([np.interp(key.eval_time, times, alone) for alone in np.eye(len(blocks))[1:]])


@contextmanager
def shape_keys_evaluated(meshes: Sequence[Object]) -> Iterator[None]:
    """Keeps `shape_weights` up to date as the frame changes, without the cost of the meshes' modifiers.

    Blender animates only the shape keys of objects that it shows, so a bare object shows each mesh meanwhile.
    """
    with ExitStack() as restore:
        restore.callback(bpy.context.view_layer.update)  # Until then, the view layer lists a removed object as None.
        for mesh in meshes:
            if (key := shape_keys_of(mesh)) and key.animation_data:
                bare = bpy.data.objects.new("Shape Keys", mesh.data)
                restore.callback(bpy.data.objects.remove, bare)
                bpy.context.scene.collection.objects.link(bare)
        yield


@contextmanager
def shape_values_kept(meshes: Sequence[Object]) -> Iterator[None]:
    """Puts back values that the user has changed without keying them, which a change of frame throws away."""
    values = [(block, block.value) for key in filter(None, map(shape_keys_of, meshes)) for block in key.key_blocks]
    try:
        yield
    finally:
        for block, value in values:
            if block.value != value:
                block.value = value
