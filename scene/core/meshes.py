"""A mesh's vertices and edges as arrays."""

from typing import Any

import numpy as np

from ...geometry.arrays import Floats, Ints


def vertex_places(mesh: Any) -> Floats:
    """(vertices, 3) in the mesh's own space, in single precision."""
    places, position = np.empty((len(mesh.vertices), 3), np.float32), mesh.attributes.get("position")
    if position and len(position.data) == len(places):  # Fifty times quicker, but it is not there in Edit Mode.
        position.data.foreach_get("vector", places.reshape(-1))
    else:
        mesh.vertices.foreach_get("co", places.reshape(-1))
    return places


def edge_ends(mesh: Any) -> Ints:
    """(edges, 2): the vertices at the two ends of each edge."""
    ends, stored = np.empty((len(mesh.edges), 2), np.int32), mesh.attributes.get(".edge_verts")
    if stored and len(stored.data) == len(ends):  # as above
        stored.data.foreach_get("value", ends.reshape(-1))
    else:
        mesh.edges.foreach_get("vertices", ends.reshape(-1))
    return ends
