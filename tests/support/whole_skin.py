"""Judges a mannequin by its evaluated skin alone, on a few pairs of frames. Lengths are in Blender units."""

from contextlib import ExitStack

import numpy as np
from mathutils.kdtree import KDTree
from stage import SLOPE

from footfall.scene.core.sampling import evaluated_points, posed, scrubbing, visit

SLIDE = 0.015  # A foot that rolls from one edge to the next within a frame has no vertex that is dead still.
SINK, TEAR, LEAP = 0.02, 0.2, 0.6  # under the ground; across a joint; in a frame
_TOUCHING, _STANDING, _SOLE_HEIGHT, _JOINED, _FOOT_LENGTH = 0.0001, 0.01, 0.04, 0.035, 0.3
_anatomies = {}  # by the number of vertices, which tells a whole skin from a mirrored half


class Anatomy:
    """Which vertices are on each foot, and which pairs lie together at rest. The wooden parts share no edges."""

    def __init__(self, rest):
        self.feet = [np.flatnonzero((rest[:, 2] < _SOLE_HEIGHT) & (side * rest[:, 0] > 0)) for side in (1, -1)]
        tree = KDTree(len(rest))
        for number, point in enumerate(rest):
            tree.insert(point, number)
        tree.balance()
        near = ((one, other) for one, point in enumerate(rest) for _, other, _ in tree.find_range(point, _JOINED))
        self.stitches = np.array([(one, other) for one, other in near if one < other]).T


class Footage:
    """A skin's vertices on each of some frames and on the next: (pairs, 2, vertices, 3)."""

    def __init__(self, frames, points, anatomy):
        self.frames, self.points, self.anatomy = np.array(frames), points, anatomy

    def distance_to(self, other):
        return np.abs(self.points - other.points).max(axis=(1, 2, 3))

    def within(self, first, last):
        chosen = (first <= self.frames) & (self.frames + 1 <= last)
        return Footage(self.frames[chosen], self.points[chosen], self.anatomy)

    def tears(self):
        one, other = self.anatomy.stitches
        gaps = np.linalg.norm(self.points[:, 0, one] - self.points[:, 0, other], axis=2).max(axis=1, initial=0)
        return self._named("is torn", gaps, TEAR)

    def leaps(self):
        return self._named("is cut", np.linalg.norm(np.diff(self.points.mean(axis=2), axis=1)[:, 0], axis=1), LEAP)

    def footing(self, levels):
        """The faults on whichever fits best of the stage's slope and of floors at these heights."""
        grounds = [-SLOPE * self.points[..., 1], *levels]
        return min((self._footing(self.points[..., 2] - ground) for ground in grounds), key=len)

    def off_footprint(self, footprint):
        """In the middle of its time, a part of that foot has to be still on it."""
        down, up = footprint.footfall_footprint.frame_down, footprint.footfall_footprint.frame_up
        middle = self.within(down + 0.2 * (up - down), down + 0.7 * (up - down))
        offsets = middle.points[:, :, np.concatenate(self.anatomy.feet)] - footprint.matrix_world.translation
        is_on = (np.linalg.norm(offsets[:, 0, :, :2], axis=2) < _FOOT_LENGTH) & (offsets[:, 0, :, 2] < 2 * _STANDING)
        steps = np.where(is_on, np.linalg.norm(offsets[:, 1] - offsets[:, 0], axis=2), np.inf)
        return middle._named(f"leaves {footprint.name}", steps.min(axis=1), SLIDE)

    def _footing(self, heights):
        faults = self._named("sinks", -heights.min(axis=(1, 2)), SINK)
        for foot in self.anatomy.feet:
            is_down = heights[:, :, foot].max(axis=1) < _TOUCHING
            steps = np.linalg.norm(self.points[:, 1, foot] - self.points[:, 0, foot], axis=2)
            stillest = np.where(is_down.any(axis=1), np.where(is_down, steps, np.inf).min(axis=1), 0)
            faults += self._named("slides", stillest, SLIDE)
        return faults + ["floats"] * bool(len(heights) > 3 and heights.min() > _STANDING)

    def _named(self, fault, sizes, most):
        return [f"{fault} by {sizes[i]:.3f} on frame {self.frames[i]}" for i in np.flatnonzero(sizes > most)]


def film(skins, frames):
    """A `Footage` for each skin. Modifiers that may build another mesh for each pose are off meanwhile."""
    with ExitStack() as restore:
        for modifier in (each for skin in skins for each in _after_the_armature(skin) if each.show_viewport):
            restore.callback(setattr, modifier, "show_viewport", True)
            modifier.show_viewport = False
        with scrubbing(skins):
            both = [frame + step for frame in frames for step in (0, 1)]
            shots = [[evaluated_points([skin]).astype(np.float32) for skin in skins] for _ in visit(both)]
            takes = [np.reshape(take, (len(frames), 2, -1, 3)) for take in zip(*shots, strict=True)]
            return [Footage(frames, take, _anatomy(skin, take)) for skin, take in zip(skins, takes, strict=True)]


def _after_the_armature(skin):
    """But for Subdivision: a walk stands on the surface that it makes, and the cage round that goes into the floor."""
    later = skin.modifiers[[each.type for each in skin.modifiers].index("ARMATURE") + 1 :]
    return [each for each in later if each.type != "SUBSURF"]


def _anatomy(skin, take):
    if take.shape[2] not in _anatomies:
        with posed(skin.find_armature(), "REST"):
            world = evaluated_points([skin])
        to_skin = np.linalg.inv(skin.matrix_world)
        _anatomies[take.shape[2]] = Anatomy(world @ to_skin[:3, :3].T + to_skin[:3, 3])
    return _anatomies[take.shape[2]]
