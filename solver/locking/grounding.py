"""Puts a clip's contacts on a ground, and keeps its swinging feet out of the floor."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...analysis.contacts.underside import is_known, underside
from ...analysis.sampled_motion import LegMotion, Motion
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, Z
from ...geometry.ground import Ground
from ...geometry.offset_decay import faded
from ...geometry.signals import runs, smooth_above
from .pin_feet import Plant

_HEADROOM = 0.6  # legs above the last contact; what is higher is a bridge
_LEVEL = 0.02  # legs of rise in a stride
_CLEARING = 0.08  # of a contact's usual time
_STEEPEST_LIFT = 2.0  # legs in a contact's usual time
_GRAZING, _DEEPEST_DIP = 0.002, 0.2  # legs


def settled(motion: Motion, feet: Sequence[LegMotion], plants: Sequence[Plant], ground: Ground) -> list[Plant]:
    heights, normals = _surfaces(motion, plants, ground)
    tilts = rotations.blend(rotations.between(Z, normals), np.eye(3), _share_on_slope(motion, plants, heights))
    result = []
    for plant, height, tilt in zip(plants, heights, tilts, strict=True):
        leg, (x, y, _) = feet[plant.contact.leg], plant.place[:3, 3]
        turn = rotations.yaw_pitch_roll(rotations.heading_of(plant.place[:3, 1]))
        shift = rotations.transform(tilt @ turn, np.array([x, y, height])) @ rotations.undo_rigid(plant.home)
        if is_known(leg):
            skin = rotations.move(shift, underside(leg, slice(plant.grip.flattest, plant.grip.flattest + 1))[0])
            gaps = skin[:, 2] - ground.under(skin, 0.5 * _HEADROOM * leg.length)[0]
            shift[2, 3] -= np.nanmin(gaps) if np.isfinite(gaps).any() else 0
        result.append(replace(plant, shift=shift))
    return result


def clearance(leg: LegMotion, plants: Sequence[Plant], ground: Ground | None, contact_samples: float) -> Floats:
    """How far to lift a swinging foot, for it to go no deeper than it is at the contacts on either side.

    Without a ground, the floor is as low as the lower of those two.
    """
    down: Bools = np.zeros(len(leg.foot), bool)
    for plant in plants:
        is_exact = is_known(leg) and not plant.grip.slides
        down[slice(*plant.grip.firm) if is_exact else slice(plant.contact.start, plant.contact.end)] = True
    if not down.any() or not (ground or is_known(leg)):
        return np.zeros(len(down))
    points = underside(leg) if is_known(leg) else leg.marks
    if ground:
        depths = ground.under(points, _HEADROOM * leg.length)[0] - points[..., 2]
        depth = np.nan_to_num(np.fmax.reduce(depths, axis=1), nan=0.0).clip(min=0)
        excess = depth - faded(depth[:, None], down, 1e-3)[:, 0]
    else:
        excess = _dips(points[..., 2].min(axis=1), down, leg.length)
    excess = np.where(down, 0, excess - _GRAZING * leg.length).clip(min=0)

    blur = _CLEARING * contact_samples
    lift = smooth_above(excess, blur)
    lift -= faded(lift[:, None], down, 1e-3, 3 * blur)[:, 0]
    away = _samples_away(down)
    least: Floats = np.minimum(excess, _STEEPEST_LIFT * leg.length * away / contact_samples)
    return np.maximum(lift, least)


def _dips(heights: Floats, down: Bools, leg_length: float) -> Floats:
    """How far a foot goes below both the contact before and the one after. A deep dip is meant, as over a ledge."""
    dips = np.zeros(len(heights))
    for start, end in runs(~down):
        if start > 0 and end < len(down):
            dip = min(heights[start - 1], heights[end]) - heights[start:end]
            dips[start:end] = dip * (dip.max() < _DEEPEST_DIP * leg_length)
    return dips


def _samples_away(down: Bools) -> Floats:
    """From the nearest at which the foot is down."""
    marked = np.where(down, np.arange(len(down)), np.nan)
    before, after = np.fmax.accumulate(marked), np.fmin.accumulate(marked[::-1])[::-1]
    away: Floats = np.fmin(np.arange(len(down)) - before, after - np.arange(len(down)))
    return away


def _surfaces(motion: Motion, plants: Sequence[Plant], ground: Ground) -> tuple[Floats, Floats]:
    """The height and the normal under each. They are taken in turn, so that a level clip can climb any hill."""
    heights, normals, climbed = np.zeros(len(plants)), np.zeros((len(plants), 3)), 0.0
    for index, plant in enumerate(plants):
        ball = plant.place[:3, 3] * (1, 1, 0) + plant.home[2, 3] * Z
        for room in (_HEADROOM * motion.leg_length, np.inf):
            [heights[index]], [normals[index]] = ground.under((ball + climbed * Z)[None], room)
            if np.isfinite(heights[index]):
                break
        else:
            frame = motion.frames[plant.grip.flattest]
            raise Refusal(
                f"There is no ground under the foot at frame {frame:.0f}. Enlarge the ground, or choose another"
            )
        climbed = heights[index] - ball[2]
    return heights, normals


def _share_on_slope(motion: Motion, plants: Sequence[Plant], heights: Floats) -> float:
    """1 for a clip that rises and falls with the ground already, feet tilted to match, and 0 for a level one."""
    order = sorted(range(len(plants)), key=lambda index: plants[index].contact.leg)
    strides = [(a, b) for a, b in pairwise(order) if plants[a].contact.leg == plants[b].contact.leg]
    own = np.array([plants[b].home[2, 3] - plants[a].home[2, 3] for a, b in strides])
    grounds = np.array([heights[b] - heights[a] for a, b in strides])
    return float(np.clip(own @ grounds / (grounds @ grounds + (_LEVEL * motion.leg_length) ** 2), 0, 1))
