"""A skin's motion set against its ground: how high each part is, and how fast the soles go over it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Floats, Ints, length
from ...geometry.ground import Ground, LevelGround
from ...geometry.rotations import move
from ...geometry.signals import smooth
from ..contacts.records import ContactPattern
from ..contacts.standing import hangs_in_the_air
from ..floor import NEAR_FLOOR, level_floor, level_through
from ..units import Units
from .probe import SkinMotion

HEADROOM = 0.3  # leg lengths; a surface that is higher above a part is a bridge, not its ground
LEAST_WALK = 0.3  # leg lengths; a body that goes less far over the ground only sways

_TOUCHING = 0.02  # of the body's size
_DEEPEST_WALK = 0.15  # of the body's size
_TOUCHING_IF_GUESSED = 0.15  # leg lengths
_A_STRIDE_SECONDS = 1.5  # for a motion in which none repeats
_WINDOW_SECONDS = 0.5  # long enough for some foot to come down in any gait


@dataclass(frozen=True)
class GroundedSkin:
    skin: SkinMotion
    pattern: ContactPattern
    named_ground: Ground | None
    gravity: float  # Blender units a second squared
    units: Units

    @property
    def leg_length(self) -> float:
        return self.skin.motion.leg_length

    @property
    def touching(self) -> float:
        """The height within which a part is taken to be on the ground."""
        if self.skin.is_guessed:
            return _TOUCHING_IF_GUESSED * self.leg_length
        return _TOUCHING * self.skin.probe.body_size

    @cached_property
    def ground(self) -> Ground | None:
        """The named one, or else the level floor. None where the feet rest at different heights, as on steps."""
        motion = self.skin.motion
        if self.named_ground or self.skin.is_guessed or not self.skin.probe.patches:
            return self.named_ground or level_floor(motion, self.pattern)
        if hangs_in_the_air(motion):
            return LevelGround(max(self.height_at_rest, 0.0))
        soles = self.skin.readings.undersides[..., 2].min(axis=(1, 2))
        by_skin = level_through([soles[window].min() for window in self.windows], motion)
        by_bones = level_floor(motion, self.pattern) if self.pattern.contacts else None
        origin = float(motion.head("")[0, 2])
        floors = [floor for floor in (by_bones, by_skin) if floor]
        floor = min(floors, key=lambda each: each.height not in (0.0, origin), default=None)
        if floor is None or floor.height in (0.0, origin):
            return floor
        if abs(floor.height - self.height_at_rest) < NEAR_FLOOR * self.leg_length:
            return LevelGround(self.height_at_rest)
        # A skin that has not been moved off Z = 0 sinks if it walks a little lower. It has not found another floor.
        is_sunk = abs(origin) < self.touching and -_DEEPEST_WALK * self.skin.probe.body_size < floor.height < 0
        return LevelGround() if is_sunk else floor

    @cached_property
    def height_at_rest(self) -> float:
        """Of the skin's lowest point in Rest Position, with the armature where it is on the first frame."""
        return float(move(self.skin.motion.carried("")[0], self.skin.probe.skin.points)[:, 2].min())

    @cached_property
    def clearances(self) -> Floats | None:
        """(frames, regions): the height of each region's lowest point over the ground, or NaN past its edge."""
        if self.ground is None:
            return None
        points = self.skin.readings.lowest_points
        heights: Floats = points[..., 2] - self.ground.under(points, HEADROOM * self.leg_length)[0]
        return heights

    @cached_property
    def ground_step(self) -> Floats:
        """(3,): how far the floor of a walk in place goes from one frame to the next. Nothing for any other motion."""
        step: Floats = self.pattern.ground_velocity.mean(axis=0) / self.skin.rate * self.pattern.in_place
        return step

    @cached_property
    def body_path(self) -> Floats:
        """(frames, 2): where the hips go over the ground, or over the floor of a walk in place."""
        return (self.skin.hips - np.outer(np.arange(len(self.skin.frames)), self.ground_step))[:, :2]

    @property
    def walks(self) -> bool:
        """Whether the body goes anywhere. One that only sways comes back."""
        path = self.body_path / self.leg_length
        return bool(length(np.ptp(path, axis=0)) > LEAST_WALK or length(path[-1] - path[0]) > LEAST_WALK / 2)

    @property
    def stride(self) -> float:
        """How many of the skin's frames a stride takes."""
        frames = self.pattern.period or _A_STRIDE_SECONDS * self.skin.motion.fps
        return float(frames / (self.skin.frames[1] - self.skin.frames[0]))

    @cached_property
    def body_steps(self) -> Floats:
        """(frames - 1, 2): how the body goes from each frame to the next, without its sway."""
        return np.diff(smooth(self.body_path, self.stride / 4), axis=0)

    @cached_property
    def sole_steps(self) -> Floats:
        """(frames - 1, patches, SLICES, 2): the same for the underside of each patch."""
        steps: Floats = np.diff(self.skin.readings.undersides, axis=0) - self.ground_step
        return steps[..., :2]

    @cached_property
    def windows(self) -> list[Ints]:
        """The frames, by their numbers, in stretches of about half a second."""
        count = len(self.skin.frames)
        return np.array_split(np.arange(count), max(1, int(count / max(2, _WINDOW_SECONDS * self.skin.rate))))

    @cached_property
    def footholds(self) -> Ints:
        """In each window, the frame at which some sole is stillest. If the body is ever on its ground, it is then."""
        stillest = length(self.sole_steps).min(axis=(1, 2), initial=np.inf)
        stillest = np.append(stillest, stillest[-1])
        return np.array([window[stillest[window].argmin()] for window in self.windows])
