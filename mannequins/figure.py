"""A figure is bones, and rigid parts that each follow one bone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..geometry.arrays import Floats, X
from .shapes import Point, ball

Wood = Literal["Maple", "Walnut"]

ROOT = "root"
_MIRROR = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str
    head: Floats
    tail: Floats
    hinge: Floats  # the bone's own X axis lies as near this as it can


@dataclass(frozen=True)
class WoodenPart:
    bone: str
    rings: Floats
    wood: Wood


@dataclass
class Figure:
    """Describe the left side only: whatever is added under a name that ends in .L gets a twin on the right."""

    name: str
    bones: list[Bone] = field(default_factory=lambda: [Bone(ROOT, "", np.zeros(3), np.array([0, 0.3, 0]), X)])
    parts: list[WoodenPart] = field(default_factory=list)

    def chain(self, parent: str, names: list[str], joints: Sequence[Point] | Floats, hinge: Floats = X) -> None:
        """A bone from each joint to the next, each the child of the one before."""
        points = np.array(joints, float)
        for name, above, head, tail in zip(names, [parent, *names[:-1]], points[:-1], points[1:], strict=True):
            self.bones.append(Bone(name, above, head, tail, hinge))
            if name != _twin(name):
                self.bones.append(Bone(_twin(name), _twin(above), head * _MIRROR, tail * _MIRROR, -hinge * _MIRROR))

    def carve(self, bone: str, rings: Floats, wood: Wood = "Maple", *, paired: bool = False) -> None:
        """`paired` mirrors a part of a middle bone, such as an ear."""
        self.parts.append(WoodenPart(bone, rings, wood))
        if paired or bone != _twin(bone):
            self.parts.append(WoodenPart(_twin(bone), rings[:, ::-1] * _MIRROR, wood))

    def joint(self, bone: str, radius: float) -> None:
        """The dark ball that a bone turns on."""
        self.carve(bone, ball(next(each.head for each in self.bones if each.name == bone), radius), "Walnut")


def _twin(name: str) -> str:
    return name.replace(".L", ".R")
