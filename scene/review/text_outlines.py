"""Text outlines in Blender's own interface font. `blf` cannot draw without a window, but a text object can."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...geometry.arrays import Floats
from ..core.transaction import transaction


@lru_cache(maxsize=512)
def outline(words: str) -> Floats:
    """Directed edges (edges, 2, 2), in heights of a capital."""
    return _edges(words) / _capital_height() if words.strip() else np.empty((0, 2, 2))


@lru_cache
def _capital_height() -> float:
    return float(_edges("H")[..., 1].max())


def _edges(words: str) -> Floats:
    fonts = set(bpy.data.fonts)
    with transaction() as scratch:
        text: Any = bpy.data.curves.new("Footfall Text", "FONT")
        holder = bpy.data.objects.new(text.name, text)
        scratch.discard(scratch.made(text), scratch.made(holder))
        text.body, text.fill_mode, text.resolution_u = words, "NONE", 3
        file = Path(bpy.utils.system_resource("DATAFILES"), "fonts", "Inter.woff2")  # type: ignore[attr-defined]
        if file.is_file():
            text.font = scratch.made(bpy.data.fonts.load(str(file)))
        scratch.discard(*set(bpy.data.fonts) - fonts)  # The built-in font comes with the first text.
        mesh = holder.to_mesh()
        points, ends = np.empty((len(mesh.vertices), 3), np.float32), np.empty((len(mesh.edges), 2), np.int32)
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.edges.foreach_get("vertices", ends.ravel())
        return points[ends, :2]
