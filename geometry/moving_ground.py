"""A ground whose parts move, and the still space in which a walk over it is planned, solved and judged.

Each part that the body steps onto is frozen where it is at that moment, beside the one that it steps from. Those frozen
parts are an ordinary ground. A `Support` says how one of them is taken from still space back to the world.
"""

from dataclasses import dataclass

import numpy as np

from . import rotations
from .arrays import Floats, Ints
from .mesh_ground import MeshGround

_FLUSH = 0.01  # of a step's height: surfaces that are nearer than this are level with each other


@dataclass(frozen=True)
class GroundPart:
    """All that moves with one object, or all that stands still."""

    surface: MeshGround | None  # None for a level floor
    pose: Floats  # (4, 4) the object's matrix as the surface was read
    track: Floats  # (frames, 4, 4) and on each of the ground's frames
    moves: bool


@dataclass(frozen=True)
class Support:
    """A part of the ground, for one stay on it."""

    part: int
    inverse: Floats  # (4, 4) still space -> the object's own
    from_frame: float


@dataclass(frozen=True)
class MovingGround:
    frames: Floats  # evenly spaced
    parts: list[GroundPart]

    def to_world(self, support: Support, frames: Floats) -> Floats:
        """(frames, 4, 4) from still space."""
        at = np.interp(frames, self.frames, np.arange(len(self.frames)))
        return rotations.interpolated(self.parts[support.part].track @ support.inverse, at, self._origin(support))

    def stepping_on(self, part: int, frame: float, to_world: Floats) -> Support:
        """The support that agrees, on this frame, with one that has this transform."""
        there = Support(part, np.linalg.inv(self.parts[part].track[0]), frame)
        return Support(
            part, there.inverse @ rotations.undo_rigid(self.to_world(there, np.array([frame]))[0]) @ to_world, frame
        )

    def frozen(self, supports: list[Support]) -> MeshGround | None:
        """These supports as one ground in still space. None is a level floor."""
        placed = [(self.parts[each.part].surface, self._placing(each)) for each in supports]
        surfaces = [(surface, move) for surface, move in placed if surface]
        return MeshGround.joined(surfaces) if surfaces else None

    def gaps(self, points: Floats, frames: Floats, step: float) -> Floats:
        """(parts, frames): how far each part is above a world point on each frame; -inf if it is not within a step."""
        gaps = np.zeros((len(self.parts), len(frames)))
        for number, part in enumerate(self.parts):
            if part.surface:
                to_world = self.to_world(Support(number, np.linalg.inv(part.pose), 0), frames)
                as_read = rotations.move(rotations.undo_rigid(to_world), points)
                gaps[number] = part.surface.under(as_read, step)[0] - as_read[:, 2]
        return np.where(gaps > -step, gaps, -np.inf)

    def underfoot(self, points: Floats, frames: Floats, step: float) -> Ints:
        """The highest part at each world point, or -1. A part that moves wins over a floor that is flush with it."""
        gaps = self.gaps(points, frames, step) + [[_FLUSH * step * part.moves] for part in self.parts]
        return np.where(np.isfinite(gaps).any(axis=0), gaps.argmax(axis=0), -1)

    def supports_of(self, supports: list[Support], points: Floats, frames: Floats, step: float) -> Ints:
        """Which support each point of still space rests on, of the body's own at that frame and the two beside it."""
        own = np.maximum(np.searchsorted([each.from_frame for each in supports], frames, side="right") - 1, 0)
        heights = np.full((len(supports), len(points)), -np.inf)
        for number, support in enumerate(supports if len(supports) > 1 else ()):
            part, near = self.parts[support.part], np.flatnonzero(np.abs(own - number) <= 1)
            as_read = rotations.move(rotations.undo_rigid(self._placing(support)), points[near])
            gaps = part.surface.under(as_read, step)[0] - as_read[:, 2] if part.surface else np.zeros(len(near))
            preference = _FLUSH * step * (part.moves + (own[near] == number) / 2)
            heights[number, near] = np.where(gaps > -step, gaps + preference, -np.inf)
        return np.where(np.isfinite(heights).any(axis=0), heights.argmax(axis=0), own)

    def _placing(self, support: Support) -> Floats:
        """(4, 4): from where the part's surface was read to still space."""
        return np.linalg.inv(self.parts[support.part].pose @ support.inverse)

    def _origin(self, support: Support) -> Floats:
        """Of the object, in still space."""
        return np.linalg.inv(support.inverse)[:3, 3]
