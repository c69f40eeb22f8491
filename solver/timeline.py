"""A walk's frames, and the finer samples that the solver works on. Time 0 is the first frame."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.signals import resample
from .footfalls import Footfalls

_SAMPLES_PER_BEAT = 14
_MOST_SAMPLES_PER_FRAME = 8
_SPARE_BEATS = 3  # solved beyond each end, so that no smoothing feels the end


@dataclass(frozen=True)
class Timeline:
    first_frame: int
    last_frame: int
    frames_per_second: float
    samples_per_frame: int

    @classmethod
    def fitting(cls, first_frame: int, last_frame: int, frames_per_second: float, beat_s: float) -> "Timeline":
        """Fine enough for a body with this beat to move the same at any frame rate."""
        samples = int(np.ceil(_SAMPLES_PER_BEAT / (beat_s * frames_per_second)))
        return cls(first_frame, last_frame, frames_per_second, min(samples, _MOST_SAMPLES_PER_FRAME))

    @property
    def duration_s(self) -> float:
        return (self.last_frame - self.first_frame) / self.frames_per_second

    @property
    def step_s(self) -> float:
        return 1 / (self.frames_per_second * self.samples_per_frame)

    @property
    def frames(self) -> Floats:
        return np.arange(self.first_frame, self.last_frame + 1, dtype=float)

    def frame_at(self, time_s: Floats) -> Floats:
        return self.first_frame + time_s * self.frames_per_second

    def time_at(self, frame: Floats) -> Floats:
        return (frame - self.first_frame) / self.frames_per_second

    def samples(self, before_s: float, after_s: float) -> Floats:
        """The walk's times, and at least this many seconds more, in whole frames."""
        before, after = (int(np.ceil(extra * self.frames_per_second)) for extra in (before_s, after_s))
        frames = self.last_frame - self.first_frame + after
        return np.arange(-before * self.samples_per_frame, frames * self.samples_per_frame + 1) * self.step_s

    def around(self, footfalls: list[Footfalls], beat_s: float) -> Floats:
        """Samples that take in the whole of any swing that is under way as the walk begins or ends."""
        before, after = 0.0, 0.0
        for falls in footfalls:
            (first, _), (_, last), swing = falls.locate(np.array([0, self.duration_s]))
            before = max(before, -falls.up[first] * (swing[0] > 0))
            after = max(after, (falls.down[last] - self.duration_s) * (swing[1] > 0))
        return self.samples(before + _SPARE_BEATS * beat_s, after + _SPARE_BEATS * beat_s)

    def frames_in(self, times: Floats) -> slice:
        """Where the walk's frames are among these samples."""
        first = round(float(-times[0]) / self.step_s)
        return slice(
            first, first + (self.last_frame - self.first_frame) * self.samples_per_frame + 1, self.samples_per_frame
        )

    def as_played(self, times: Floats, values: Floats) -> Floats:
        """What becomes of these samples once they are keys on whole frames."""
        return resample(times, times[:: self.samples_per_frame], values[:: self.samples_per_frame])
