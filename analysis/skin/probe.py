"""What is kept of the evaluated skin at each frame. A whole skin is too large to keep for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...anatomy.claws import claws
from ...anatomy.patches import SLICES, Patch, standing_patches
from ...anatomy.skeleton import Skin, family
from ...anatomy.soles import body_axes
from ...geometry.arrays import Floats, Ints, Z, cross
from ..sampled_motion import SampledMotion

_CELLS_ALONG_THE_BODY = 8
_STRETCH = 0.75  # of its length, by which an edge may grow without tearing: those of a coarse mesh are long
_REACHES_THE_FEET = 0.15  # leg lengths over the lowest ankle, down to which a skin with feet comes
_POINTS_AT_ONCE = 500_000  # vertices times frames
_EDGES_AT_ONCE = 20_000  # edges times frames; so many stay in the processor's cache
_EDGES_FOR_SIZE = 1000  # enough to tell how much the whole body has grown


class Readings(NamedTuple):
    lowest_vertices: Ints  # (frames, regions): the lowest vertex of each region of the skin
    lowest_points: Floats  # (frames, regions, 3): where those are, in world space
    undersides: Floats  # (frames, patches, SLICES, 3)
    longest_tear: Floats  # (frames,): the most that an overstretched edge has grown since rest
    torn_edge: Ints  # (frames,)


class SkinProbe:
    """Divides a skin into regions: first the slices of each standing patch, and then the cells of a coarse grid."""

    def __init__(self, skin: Skin, patches: list[Patch]) -> None:
        self.skin, self.patches = skin, patches
        self.body_size = skin.size
        slices = [each for patch in patches for each in patch.slices]
        others = np.setdiff1d(np.arange(len(skin.points)), np.concatenate([np.empty(0, int), *slices]))
        self._regions = slices + _grid_cells(skin.points, others, self.body_size / _CELLS_ALONG_THE_BODY)
        self._undersides = np.array([patch.underside for patch in patches], int).reshape(-1, SLICES)
        self._edge_ends = np.ascontiguousarray(skin.edges.T if len(skin.edges) else np.zeros((2, 1), int))
        self._rest_squares = self._squared_lengths(
            (skin.points - skin.points[0]).astype(np.float32)[..., None], slice(None)
        )

    def batches(self, frames: int) -> list[slice]:
        """So many frames, in runs of which the whole skin may be held and read at once."""
        size = max(1, _POINTS_AT_ONCE // len(self.skin.points))
        return [slice(start, start + size) for start in range(0, frames, size)]

    def read(self, points: Floats, origins: Floats) -> Readings:
        """`points` (vertices, 3, frames) are the skin's own, posed, and measured from the `origins` (frames, 3)."""
        lowest = np.transpose([region[points[region, 2].argmin(axis=0)] for region in self._regions])
        return Readings(
            lowest,
            points[lowest, :, np.arange(len(origins))[:, None]] + origins[:, None],
            np.moveaxis(points[self._undersides], -1, 0) + origins[:, None, None],
            *self._longest_tears(points),
        )

    def _longest_tears(self, points: Floats) -> tuple[Floats, Ints]:
        edges, spread = self._overstretched(points), slice(None, None, 1 + len(self._rest_squares) // _EDGES_FOR_SIZE)
        (lengths, at_rest), (sizes, rest_sizes) = (
            (np.sqrt(self._squared_lengths(points, chosen)), np.sqrt(self._rest_squares[chosen]))
            for chosen in (edges, spread)
        )
        scales = np.maximum(1, sizes.sum(axis=0) / max(rest_sizes.sum(), 1e-30))  # A body that grows is not torn.
        growth = lengths - scales * at_rest
        growth *= growth > _STRETCH * scales * at_rest
        return growth.max(axis=0), edges[growth.argmax(axis=0)]

    def _overstretched(self, points: Floats) -> Ints:
        """The first edge, and each that is too long for a body of its own size on any of these frames."""
        frames, found = points.shape[2], [0]
        size, limits = max(1, _EDGES_AT_ONCE // frames), (1 + _STRETCH) ** 2 * self._rest_squares
        for start in range(0, len(limits), size):
            run = slice(start, start + size)
            found += (start + np.flatnonzero(self._squared_lengths(points, run) > limits[run]) // frames).tolist()
        return np.unique(found)

    def _squared_lengths(self, points: Floats, chosen: slice | Ints) -> Floats:
        """(edges, frames)"""
        one_end, other_end = self._edge_ends[:, chosen]
        edges = points.take(one_end, axis=0)
        edges -= points.take(other_end, axis=0)
        squares: Floats = np.einsum("eif,eif->ef", edges, edges)
        return squares


@dataclass(frozen=True)
class SkinMotion:
    """A skin as it was read at each frame."""

    motion: SampledMotion  # of the bones, over the same time
    probe: SkinProbe
    frames: Floats  # evenly spaced
    readings: Readings
    is_guessed: bool = False  # for want of a skin on the feet, it is only their guessed soles

    @cached_property
    def hips(self) -> Floats:
        """(frames, 3)"""
        return self.motion.hips[np.searchsorted(self.motion.frames, self.frames - 1e-6)]

    @property
    def rate(self) -> float:
        """Readings a second."""
        return float(self.motion.fps / (self.frames[1] - self.frames[0]))

    def of_patches(self, of_regions: Floats) -> Floats:
        """(frames, patches): the least value on each patch, of one for each frame and region."""
        patches = len(self.probe.patches)
        least: Floats = np.fmin.reduce(of_regions[:, : patches * SLICES].reshape(len(of_regions), patches, SLICES), 2)
        return least

    def bone_of(self, vertices: Ints) -> str:
        """The bone that has most weight on these vertices. Empty if none has any."""
        weights = self.probe.skin.weights(vertices).sum(axis=0)
        return self.motion.skeleton.names[weights.argmax()] if weights.any() else ""


def probe_for(motion: SampledMotion, skin: Skin | None) -> SkinProbe | None:
    """None if there is no skin, or only one that stops short of the feet, such as a head."""
    axes, ankles = body_axes(motion.skeleton, motion.bone_map), np.array([leg.sole.ankle for leg in motion.legs])
    up = axes[:, 2]
    if skin is None or (skin.points @ up).min() > (ankles @ up).min() + _REACHES_THE_FEET * motion.leg_length:
        return None
    upright = np.column_stack([axes[:, 0], cross(Z, axes[:, 0]), Z])
    patches: list[Patch] = []
    # The bone map may be wrong about which way is up or forward. Feet come in pairs when the axes are right.
    for guess in (axes, axes[:, [1, 0, 2]], upright, upright[:, [1, 0, 2]]):
        found = standing_patches(motion.skeleton, skin, guess, ankles, claws(motion.skeleton, motion.bone_map))
        patches = max(patches, found, key=lambda each: (sum(patch.is_paired for patch in each), bool(each)))
        if patches and all(patch.is_paired for patch in patches):
            break
    tail = family(motion.skeleton, motion.bone_map.tail)
    return SkinProbe(skin, [patch for patch in patches if (skin.weights(patch.underside) @ tail).mean() < 0.5])


def joined(batches: Sequence[Readings]) -> Readings:
    return Readings(*map(np.concatenate, zip(*batches, strict=True)))


def guessed_skin_motion(motion: SampledMotion, frames: Floats) -> SkinMotion:
    """The heel, ball and tip of each guessed sole stand in for the skin."""
    feet = np.repeat([motion.skeleton.index[leg.name] for leg in motion.legs], 3)

    def weights(vertices: Ints) -> Floats:
        on_foot: Floats = np.eye(len(motion.skeleton.names))[feet[vertices]]
        return on_foot

    skin = Skin(
        np.concatenate([leg.rest_marks for leg in motion.legs]), weights, np.empty((0, 2), int), ("",), np.zeros(1, int)
    )
    undersides = np.repeat(np.arange(len(feet)), SLICES // 3).reshape(-1, SLICES)
    probe = SkinProbe(skin, [Patch(list(underside[:, None]), underside, True) for underside in undersides])
    marks = np.concatenate([leg.marks for leg in motion.legs], axis=1)[np.searchsorted(motion.frames, frames - 1e-6)]
    readings = probe.read(np.moveaxis(marks, 0, -1), np.zeros((len(frames), 3)))
    return SkinMotion(motion, probe, frames, readings, is_guessed=True)


def _grid_cells(points: Floats, vertices: Ints, cell_size: float) -> list[Ints]:
    """These vertices, grouped by the cell that each is in."""
    cells = np.floor((points[vertices] - points.min(axis=0)) / max(cell_size, 1e-12)).astype(int)
    numbers: Ints = cells @ (_CELLS_ALONG_THE_BODY + 1) ** np.arange(3)
    return [vertices[numbers == number] for number in np.unique(numbers)]
