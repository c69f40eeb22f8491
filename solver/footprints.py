"""Footprints: contacts as the animator sees and edits them. Generated walks and locked clips have the same kind."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Bools, Floats

_ROUNDING, _ROUNDING_SHARE = 1e-5, 3e-7  # Blender keeps places and frames in single precision.


@dataclass(frozen=True)
class Footprint:
    leg: int
    number: int  # which of that leg's contacts it was laid for
    frame_down: float
    frame_up: float
    place: Floats  # (4, 4) foot space -> world space, so its origin is on the ground under the ankle

    @property
    def middle_frame(self) -> float:
        return (self.frame_down + self.frame_up) / 2


@dataclass(frozen=True)
class FootprintEdit:
    """What has become of a footprint since it was laid. One that was duplicated has an edit for each copy."""

    laid: Footprint
    now: Footprint | None  # None if it was deleted

    @property
    def moved_to(self) -> Floats | None:
        """Its place, if it was moved or turned."""
        return self.now.place if self.now and is_moved(self.now.place, self.laid.place) else None

    @property
    def retimed_to(self) -> tuple[float, float] | None:
        """The frames on which the foot lands and lifts, if either was changed."""
        if self.now is None:
            return None
        frames = self.now.frame_down, self.now.frame_up
        is_as_laid = np.allclose(frames, (self.laid.frame_down, self.laid.frame_up), rtol=_ROUNDING_SHARE)
        return None if is_as_laid else frames


def is_moved(place: Floats, laid: Floats) -> Bools:
    """Whether places (..., 4, 4) differ by more than rounding."""
    rounding = _ROUNDING + _ROUNDING_SHARE * np.abs(place).max(axis=(-2, -1))
    differs: Bools = np.abs(place - laid).max(axis=(-2, -1)) > rounding
    return differs
