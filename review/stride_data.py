"""One stride, ready to be pictured: the figure's poses, the ground beneath, and the track that the camera follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.contacts.records import ContactPattern
from ..analysis.floor import level_floor
from ..analysis.sampled_motion import SampledMotion
from ..geometry.arrays import Bools, Floats, Z, length, vector
from ..geometry.ground import Ground
from ..geometry.mesh_ground import MeshGround
from ..geometry.signals import resample
from .camera import Camera, CameraTrack, aim, frame
from .gif import SHORTEST_DELAY_SECONDS
from .props import HEADROOM_LEGS
from .stick_figure import StickFigure, figure_of
from .strides import Stride

PANELS = 8
SAMPLES_PER_PICTURE = 4  # The curves are finer than the loop.

_PICTURES_PER_SECOND = 24
_MOST_PICTURES = 48
_LEAST_GRADIENT = 0.002  # Less is rounding, not a slope.


def sample_frames(stride: Stride, fps: float) -> Floats:
    """The loop has a whole number of pictures for each panel of the strip, so that the two share their renders."""
    seconds = (stride.end - stride.start) / fps
    fewest = 2 * PANELS if seconds >= 2 * PANELS * SHORTEST_DELAY_SECONDS else PANELS
    pictures = int(np.clip(PANELS * round(seconds * _PICTURES_PER_SECOND / PANELS), fewest, _MOST_PICTURES))
    return stride.frames(np.linspace(0, 1, pictures * SAMPLES_PER_PICTURE + 1))


@dataclass(frozen=True)
class Take:
    whole: SampledMotion
    pattern: ContactPattern  # of the whole
    strides: list[Stride]  # the pictured one first
    motion: SampledMotion  # the pictured stride, at its `sample_frames`
    named_ground: Ground | None

    @cached_property
    def figure(self) -> StickFigure:
        return figure_of(self.motion.skeleton, self.motion.bone_map)

    @cached_property
    def joints(self) -> Floats:
        """(pictures, joints, 3)"""
        return self.pictured(self.figure.pose(self.motion.world.__getitem__))

    @cached_property
    def shares(self) -> Floats:
        """(pictures,): how far through the stride each is."""
        return self.pictured(np.linspace(0, 1, len(self.motion.frames)))

    @property
    def seconds(self) -> float:
        return float(np.ptp(self.motion.frames) / self.motion.fps)

    @property
    def panels(self) -> range:
        """The pictures that the strip shows."""
        return range(0, len(self.shares), len(self.shares) // PANELS)

    @cached_property
    def down(self) -> Bools:
        """(samples, legs): whether each foot is planted."""
        return resample(self.motion.frames, self.whole.frames, self.pattern.down.astype(float)) >= 0.5

    @cached_property
    def ground(self) -> Ground:
        return self.whole_ground or self._fitted_plane()

    @cached_property
    def whole_ground(self) -> Ground | None:
        """What all the strides are on, if that is known."""
        return self.named_ground or (None if self._gradient.any() else level_floor(self.whole, self.pattern))

    @property
    def span(self) -> float:
        """What the floor is made to measure for: a leg's length, or what it would be if the legs were not stubby."""
        return max(self.motion.leg_length, self.figure.size / 2)

    @cached_property
    def radius(self) -> float:
        """Of the floor that is shown round the body."""
        spread = self.joints[..., :2] - self.pictured(self.motion.hips)[:, None, :2]
        return float(1.5 * length(spread).max() + self.span)

    @cached_property
    def track(self) -> CameraTrack:
        """The body's, on the ground."""
        hips, soles = self.motion.hips, np.mean([leg.marks for leg in self.motion.legs], axis=(0, 2))
        level = (hips[:, 2] - soles[:, 2] + self.clearances(self.motion).mean(axis=1)).mean()
        return CameraTrack.between(
            hips[0] - level * Z, hips[-1] - level * Z, np.diff(self._headings[[0, -1]])[0], self.radius
        )

    @cached_property
    def floor_track(self) -> CameraTrack:
        """What the floor's tiles are laid along. Under a cycle in place the floor runs like a treadmill."""
        if self.named_ground or not self.pattern.in_place:
            return self.track
        ground_velocity = resample(self.motion.frames, self.whole.frames, self.pattern.ground_velocity).mean(axis=0)
        return CameraTrack.between(
            self.track.start, self.track.start - ground_velocity * self.seconds, 0.0, self.radius
        )

    def floor_shift(self, picture: int) -> Floats:
        body, floor = (each.at(self.shares[picture] * each.distance) for each in (self.track, self.floor_track))
        shift: Floats = (body - floor)[:3, 3]
        return shift

    def clearances(self, motion: SampledMotion) -> Floats:
        """(samples, legs): how far each sole's lowest point is above the ground."""
        marks = np.stack([leg.marks for leg in motion.legs], axis=1)
        heights, _ = self.ground.under(marks, HEADROOM_LEGS * motion.leg_length)
        lowest: Floats = np.nan_to_num(np.fmin.reduce(marks[..., 2] - heights, axis=2))
        return lowest

    def camera(self, view: str, size: int, surfaces: dict[int, Floats] | None = None) -> Camera:
        """It holds the figure in every picture, and the `surfaces` in theirs."""
        around = self.track.at(self.track.distance / 2)[:3, 3] + self.radius / 2 * vector(
            [1, -1, 0, 0], [0, 0, 1, -1], 0
        )
        heights, _ = self.ground.under(around, self.radius / 2)
        slope = np.nan_to_num(heights[::2] - heights[1::2]) / self.radius
        places = aim(self.track, self.shares, float(self._headings.mean()), view, slope)
        subjects = [np.r_[joints, (surfaces or {}).get(i, joints)] for i, joints in enumerate(self.joints)]
        return frame(places, subjects, size)

    @staticmethod
    def pictured(samples: Floats) -> Floats:
        return samples[:-1:SAMPLES_PER_PICTURE]

    @cached_property
    def _headings(self) -> Floats:
        headings: Floats = np.unwrap(np.arctan2(self.motion.facing[:, 1], self.motion.facing[:, 0]))
        return headings

    @cached_property
    def _gradient(self) -> Floats:
        """(2,): of a walk that climbs, or of a capture whose floor is off level."""
        travel = np.diff(self.motion.hips[[0, -1], :2], axis=0)[0]
        rise = np.diff(np.min([leg.lowest[[0, -1]] for leg in self.motion.legs], axis=0))[0]
        climbs = length(travel) > 0.3 * self.motion.leg_length and _LEAST_GRADIENT < abs(rise) / length(travel) < 1
        return travel * rise / (travel @ travel) if climbs else np.zeros(2)

    def _fitted_plane(self) -> Ground:
        """Through the planted feet of the pictured stride."""
        marks = np.stack([leg.marks for leg in self.motion.legs], axis=1)
        lowest = (marks[..., 2] - marks[..., :2] @ self._gradient).min(axis=2)
        height = np.median(lowest[self.down]) if self.down.any() else lowest.min()
        corners = self.motion.hips[0, :2] + 100 * self.radius * np.array([(-1, -1), (1, -1), (0, 1)])
        return MeshGround(np.c_[corners, height + corners @ self._gradient], np.array([(0, 1, 2)]))
