"""The trunk and the head as a few convex solids, for arms to keep out of."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats, unit
from ..body.body import Body

_FACES = unit(np.array([way for way in product((-1, -0.5, 0, 0.5, 1), repeat=3) if max(map(abs, way)) == 1]))
_FEWEST_POINTS = 4


@dataclass(frozen=True)
class Bulk:
    bone: str
    extents: Floats  # how far its skin goes along each of `_FACES`, in body space

    def distance(self, points: Floats) -> Floats:
        """Roughly, and below zero inside."""
        beyond: Floats = (points.astype(np.float32) @ _FACES.T.astype(np.float32) - self.extents).max(axis=-1)
        return beyond


def bulks_of(skeleton: Skeleton, body: Body) -> list[Bulk]:
    """One for each link, of the skin that follows it most. A cape or a skirt on bones of its own gives way."""
    if skeleton.skin is None or not body.arms:
        return []
    points, weights = skeleton.skin.close_look
    heights, owners = rotations.move(body.from_rest, points) @ _FACES.T, weights.argmax(axis=1)
    bones = (link.bone for link in (body.pelvis, *body.spine, *body.neck) if link.bone)
    skins = {bone: heights[(owners == skeleton.index[bone]) & weights.any(axis=1)] for bone in bones}
    return [Bulk(bone, own.max(axis=0).astype(np.float32)) for bone, own in skins.items() if len(own) >= _FEWEST_POINTS]
