"""A body's pose over time, built from the pelvis outwards."""

from dataclasses import dataclass, field

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..body.body import Link
from .handover import Handover


@dataclass
class Pose:
    samples: slice  # which of the solver's times it is at
    handovers: list[Handover]
    deltas: dict[str, Floats] = field(default_factory=dict)  # (times, 4, 4) body space -> world space, by bone

    def joint(self, link: Link) -> Floats:
        """Where a link starts, in world space. Its parent must be posed already."""
        return rotations.move(self.deltas[link.parent], link.joint)

    def rotation(self, bone: str) -> Floats:
        return self.deltas[bone][:, :3, :3]

    def turn(self, link: Link, rotation: Floats) -> None:
        """Sets a bone's rotation in world space; its joint stays where its parent has it."""
        self.put(link.bone, rotation, link.joint, self.joint(link))

    def put(self, bone: str, rotation: Floats, point: Floats, place: Floats) -> None:
        """Sets a bone's rotation in world space, and takes a point of it, given in body space, to `place`."""
        for handover in self.handovers:
            rotation = handover.turned(bone, rotation)
        self.deltas[bone] = rotations.carrying(rotation, point, place)
