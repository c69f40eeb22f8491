"""A body's pose over time, built from the pelvis outwards."""

from dataclasses import dataclass, field

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..body.body import Link
from .handover import Opening


@dataclass
class Pose:
    samples: slice  # which of the solver's times it is at
    opening: Opening | None = None
    moves: dict[str, Floats] = field(default_factory=dict)  # (times, 4, 4) body space -> world space, by bone
    held: dict[str, Floats] = field(default_factory=dict)  # (3, 3) body space: a fixed bend against the parent

    def joint(self, link: Link) -> Floats:
        return rotations.move(self.moves[link.parent], link.joint)

    def turn(self, link: Link, rotation: Floats) -> None:
        """Sets a bone's rotation in world space; its joint stays where its parent has it."""
        self.carry(link.bone, rotation, link.joint, self.joint(link))

    def carry(self, bone: str, rotation: Floats, point: Floats, place: Floats) -> None:
        if self.opening and bone in self.opening.posture.moves:
            rotation = self.opening.fade.turned(rotation, self.opening.posture.moves[bone][:3, :3])
        self.moves[bone] = rotations.carrying(rotation, point, place)

    def rotation(self, bone: str) -> Floats:
        return self.moves[bone][:, :3, :3]
