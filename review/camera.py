"""An orthographic camera that follows one stride, shared by the drawn skeleton and the render."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Floats, X, Z, vector
from ..geometry.rotations import about, move, transform, translation, undo_rigid

# Degrees: round from the front to the body's right, so that it walks the way that the strip reads; and down.
VIEWS = {"SIDE": (90.0, 6.0), "FRONT": (0.0, 8.0), "THREE_QUARTER": (45.0, 16.0)}

_MARGIN_BELOW, _MARGIN_ABOVE, _MARGIN_BESIDE = 0.12, 0.09, 0.05  # of the picture's height
_NARROWEST, _WIDEST = 0.5, 1.5  # width over height


@dataclass(frozen=True)
class CameraTrack:
    """The even arc from where a stride starts to where it ends. Seen from it, the bob and the sway remain."""

    start: Floats  # on the ground
    bearing: float  # of the travel at the start, radians from +X
    distance: float  # level
    turn: float  # radians
    rise: float

    @classmethod
    def between(cls, start: Floats, end: Floats, turn: float, tightest_radius: float) -> "CameraTrack":
        x, y, rise = end - start
        chord = np.hypot(x, y)
        turn = float(np.clip(turn, -chord / tightest_radius, chord / tightest_radius))
        return cls(start, np.arctan2(y, x) - turn / 2, chord / np.sinc(turn / 2 / np.pi), turn, rise)

    def at(self, along: ArrayLike) -> Floats:
        """The transform at a distance along the arc, or beyond its ends: X is the travel and Z is up."""
        along = np.asarray(along, float)
        share = along / max(self.distance, 1e-9)
        chord, middle = along * np.sinc(self.turn * share / 2 / np.pi), self.bearing + self.turn * share / 2
        place = self.start + vector(chord * np.cos(middle), chord * np.sin(middle), self.rise * np.clip(share, -2, 3))
        return transform(about(Z, self.bearing + self.turn * share), place)


@dataclass(frozen=True)
class Camera:
    places: Floats  # (pictures, 4, 4): X is right, Y is up and Z is towards the viewer, from the picture's centre
    pixels_per_unit: float
    width: int
    height: int

    def project(self, picture: int, points: Floats) -> Floats:
        """World points as pixels from the top left corner, and their nearness to the viewer."""
        seen = move(undo_rigid(self.places[picture]), points) * self.pixels_per_unit
        return vector(self.width / 2 + seen[..., 0], self.height / 2 - seen[..., 1], seen[..., 2])


def aim(track: CameraTrack, shares: Floats, facing: float, view: str, slope: Floats) -> Floats:
    """A camera's place at each share of the stride, for a body that faces so many radians from +X in mid-stride.

    It looks down more steeply where the ground, of gradient `slope`, rises towards it and would hide the feet.
    """
    around, down = np.radians(VIEWS[view])
    towards_viewer = facing - around
    down += np.arctan(max(0.0, slope @ [np.cos(towards_viewer), np.sin(towards_viewer)]))
    turned = about(Z, towards_viewer + np.pi / 2 + track.turn * (shares - 0.5))
    return transform(turned @ about(X, np.pi / 2 - down), track.at(shares * track.distance)[:, :3, 3])


def frame(places: Floats, subjects: list[Floats], size: int) -> Camera:
    """The camera, `size` pixels high, that holds each picture's world points, and the ground beneath the body."""
    seen = np.concatenate([move(undo_rigid(place), points) for place, points in zip(places, subjects, strict=True)])
    low, high = np.minimum(seen.min(axis=0), 0), seen.max(axis=0)
    wide, tall, _ = high - low
    height = max(tall / (1 - _MARGIN_BELOW - _MARGIN_ABOVE), wide / (_WIDEST - 2 * _MARGIN_BESIDE))
    aspect = max(wide / height + 2 * _MARGIN_BESIDE, _NARROWEST)
    centre = vector((low[0] + high[0]) / 2, (low[1] + high[1] + (_MARGIN_ABOVE - _MARGIN_BELOW) * height) / 2, 0)
    return Camera(places @ translation(centre), size / height, round(size * aspect), size)
