"""An armature at rest, as plain arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Bools, Floats, Ints, length, unit
from .bone_map import Direction

_CLOSE_LOOK = 2500  # vertices
_ALONG_THE_BONE = np.cos(np.radians(35))


@dataclass(frozen=True)
class Skin:
    """The meshes that follow an armature, skinned or parented to bones, at rest."""

    points: Floats  # (vertices, 3), world space
    # (vertices asked for, bones); a row sums to 1, or to 0 where only the object carries the vertex.
    # Read on demand, because Blender gives weights one vertex at a time.
    weights: Callable[[Ints], Floats]
    edges: Ints  # (edges, 2), the vertices at the two ends of each
    mesh_names: tuple[str, ...]
    mesh_starts: Ints  # the first vertex of each mesh

    @cached_property
    def box(self) -> Floats:
        """(2, 3): the lowest and the highest corner."""
        coordinates = np.ascontiguousarray(self.points.T)
        return np.array([coordinates.min(axis=1), coordinates.max(axis=1)])

    @property
    def size(self) -> float:
        """The longest side of its box."""
        return float((self.box[1] - self.box[0]).max())

    @cached_property
    def looked_at(self) -> Ints:
        """The vertices of `close_look`."""
        return np.linspace(0, len(self.points) - 1, min(_CLOSE_LOOK, len(self.points))).astype(int)

    @cached_property
    def close_look(self) -> tuple[Floats, Floats]:
        """Points from all over, and their weights: slow to read, but enough to show the shape of any part."""
        return self.points[self.looked_at], self.weights(self.looked_at)

    def mesh_of(self, vertex: int) -> str:
        return self.mesh_names[np.searchsorted(self.mesh_starts, vertex, side="right") - 1]


@dataclass(frozen=True)
class Skeleton:
    """Bones are in the order of `armature.pose.bones`."""

    names: tuple[str, ...]
    parents: Ints  # -1 for none
    world: Floats  # (4, 4), the armature object
    rest: Floats  # (bones, 4, 4), world space, with the object's scale
    tails: Floats  # (bones, 3), world space; importers often invent them
    deforms: Bools
    skin: Skin | None
    # Where the armature's own rest pose is no pose, `rest` is a standing one: each bone's turn (3, 3) to get there.
    stance: Mapping[str, Floats] = field(default_factory=dict)
    added_root: str = ""  # Footfall's own, which is no part of the body even where the rest pose has its hips there

    @cached_property
    def soles(self) -> dict[object, Any]:
        """Those that `sole_of` has found on this skeleton, since each sampled motion asks again."""
        return {}

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    def is_like(self, other: "Skeleton") -> bool:
        """The same bones and the same skin in the same place, but for single precision's noise.

        Weights are not compared, since they are slow to read.
        """
        ours, theirs = (
            [each.rest, each.tails, each.parents, *([each.skin.points] if each.skin else [])] for each in (self, other)
        )
        if self.names != other.names or [part.shape for part in ours] != [part.shape for part in theirs]:
            return False
        noise = 1e-6 * float(np.abs(self.tails).max())
        return all(np.abs(a - b).max() <= noise for a, b in zip(ours, theirs, strict=True))

    def moved(self, move: Floats) -> "Skeleton":
        """The bones alone, in another space."""
        tails = rotations.move(move, self.tails)
        return replace(self, world=move @ self.world, rest=move @ self.rest, tails=tails, skin=None)

    def posed(self, bases: Floats) -> Floats:
        """World matrices (..., bones, 4, 4) from each bone's basis, as parenting alone gives them."""
        posed, depths = self.rest @ bases, np.array([len(self.ancestors(name)) for name in self.names])
        for depth in range(1, depths.max() + 1):
            bones = np.flatnonzero(depths == depth)
            parents = self.parents[bones]
            posed[..., bones, :, :] = (
                posed[..., parents, :, :] @ np.linalg.inv(self.rest[parents]) @ posed[..., bones, :, :]
            )
        return posed

    def standing(self, stance: Mapping[str, Floats]) -> "Skeleton":
        """With this pose for its rest pose. It must have no skin."""
        if not stance:
            return self
        rest = self.posed(
            rotations.transform(np.array([stance.get(name, np.eye(3)) for name in self.names]), np.zeros(3))
        )
        tails = rotations.move(rest @ np.linalg.inv(self.rest), self.tails)
        return replace(self, rest=rest, tails=tails, stance=stance)

    def head(self, bone: str) -> Floats:
        return self.rest[self.index[bone], :3, 3]

    def end_of(self, bone: str) -> Floats:
        """Where a limb's last bone ends: as far as its skin goes, or else at its tail."""
        head, tail = self.head(bone), self.tails[self.index[bone], :]
        points, weights = self.skin.close_look if self.skin else (np.empty((0, 3)), np.empty((0, len(self.names))))
        own = points[weights @ family(self, (bone,)) > 0.5] - head
        if len(own) < 3 or not length(own.mean(axis=0)):
            return tail
        along = unit(own.mean(axis=0))
        # Importers invent tails, but not one that leads to an end bone.
        is_true = (length(self.rest[self.parents == self.index[bone], :3, 3] - tail) < 1e-3 * length(tail - head)).any()
        along = unit(tail - head) if unit(tail - head) @ along > (0 if is_true else _ALONG_THE_BONE) else along
        end: Floats = head + along * (own @ along).max()
        return end

    def ancestors(self, bone: str) -> list[str]:
        """From the parent up."""
        found, i = [], self.parents[self.index[bone]]
        while i >= 0:
            found.append(self.names[i])
            i = self.parents[i]
        return found

    def in_armature(self, direction: Floats) -> Direction:
        """A world direction in armature space, rid of noise, and as exact as a .blend can keep it."""
        local = unit(np.linalg.solve(self.world[:3, :3], direction))
        x, y, z = unit(np.where(np.abs(local) < 1e-5, 0.0, local)).astype(np.float32).tolist()
        return x, y, z


def family(skeleton: Skeleton, bones: tuple[str, ...]) -> Floats:
    """1 for these bones and their descendants, 0 for the rest."""
    inside = np.zeros(len(skeleton.names) + 1)  # The spare entry is what a parent of -1 finds.
    inside[[skeleton.index[bone] for bone in bones]] = 1
    while (joining := inside[skeleton.parents] > inside[:-1]).any():
        inside[:-1][joining] = 1
    return inside[:-1]
