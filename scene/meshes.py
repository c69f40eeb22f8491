"""A mesh's vertices as an array."""

from typing import Any

import numpy as np

from ..geometry.arrays import Floats


def vertex_places(mesh: Any) -> Floats:
    """(vertices, 3) in the mesh's own space, in single precision."""
    places, position = np.empty((len(mesh.vertices), 3), np.float32), mesh.attributes.get("position")
    if position and len(position.data) == len(places):  # Fifty times quicker, but it is not there in Edit Mode.
        position.data.foreach_get("vector", places.reshape(-1))
    else:
        mesh.vertices.foreach_get("co", places.reshape(-1))
    return places
