"""Puts a clip's contacts on a ground, and keeps its swinging feet out of the floor."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...analysis.sampled_motion import HEEL, LegMotion, SampledMotion
from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, Z
from ...geometry.ground import Ground
from ...geometry.offset_decay import bridged
from ...geometry.signals import resample, runs, smooth_above
from ..body.body import Body
from ..terrain.footholds import on_nearest_tread
from ..terrain.ground_snap import levelled
from .pin_feet import PinnedContact

_HEADROOM = 0.6  # leg lengths above the last contact; what is higher is a bridge
_LEVEL = 0.02  # leg lengths of rise in a stride
_NO_MOMENTUM = 1e-3  # samples
_CLEARING = 0.08  # of a contact's usual time
_STEEPEST_LIFT = 2.0  # leg lengths in a contact's usual time
_GRAZING, _DEEPEST_DIP, _EDGE = 0.002, 0.1, 0.05  # leg lengths
_DAYLIGHT_KEPT, _CLEAR_DAYLIGHT = 0.7, 0.03  # a share, up to so many leg lengths
_LIFTED_CLEAR = 0.015  # leg lengths
_CLOSE_LOOK = 300  # vertices


def settled(
    body: Body, motion: SampledMotion, feet: Sequence[LegMotion], pins: Sequence[PinnedContact], ground: Ground
) -> list[PinnedContact]:
    """The pins, each resting on the ground and out of its risers. A clip's own tilt is kept if it fits the slope."""
    heights = _surface_heights(motion, pins, ground)
    own_tilt, result = _share_on_slope(motion, pins, heights), []
    for pin, height in zip(pins, heights, strict=True):
        leg, level = feet[pin.contact.leg], levelled(pin.place)
        level[2, 3] = height
        rested = on_nearest_tread(body, body.legs[pin.contact.leg].foot, ground, level)
        rested = level if rested is None else rested
        turn = rotations.blend(rested[:3, :3], level[:3, :3], own_tilt)
        place = rotations.carrying(turn, leg.ball_in_foot_space, rotations.move(rested, leg.ball_in_foot_space))
        shift = place @ rotations.undo_rigid(pin.home)
        if leg.has_known_sole:  # The clip's foot need not lie flat, so it is its own skin that has to touch.
            skin = rotations.move(shift, leg.underside(slice(pin.phases.flattest, pin.phases.flattest + 1))[0])
            gaps = skin[:, 2] - ground.under(skin, _HEADROOM / 2 * leg.length)[0]
            shift[2, 3] -= np.nanmin(gaps) if np.isfinite(gaps).any() else 0
        result.append(replace(pin, shift=shift))
    return result


def clearance(
    before: LegMotion, leg: LegMotion, pins: Sequence[PinnedContact], ground: Ground | None, contact_samples: float
) -> Floats:
    """How far to lift a swinging foot, for it to go no deeper than it is at the contacts on either side.

    Without a ground, the floor is as low as the lower of those two. No foot is left to skim the floor, which would look
    like a slide: neither one that is lifted out of it, nor one that cleared it `before` it was corrected.
    """
    down: Bools = np.zeros(len(leg.foot), bool)
    for pin in pins:
        is_exact = leg.has_known_sole and not pin.phases.slides
        down[slice(*pin.phases.firm) if is_exact else slice(pin.contact.start, pin.contact.end)] = True
    if not down.any() or not (ground or leg.has_known_sole):
        return np.zeros(len(down))
    if ground:
        depth = _depth_in(ground, leg, down)
        excess: Floats = depth - bridged(depth[:, None], down, _NO_MOMENTUM)[:, 0]
    else:
        excess = _dips(before, leg, down)
    if leg.has_known_sole:
        excess = excess + (excess - _GRAZING * leg.length).clip(0, _LIFTED_CLEAR * leg.length)
        kept = np.clip(_DAYLIGHT_KEPT * daylight(before, pins), 0, _CLEAR_DAYLIGHT * leg.length)
        excess = np.maximum(excess, np.minimum(kept - daylight(leg, pins), kept + excess.clip(min=0)))
    excess = np.where(down, 0, excess - _GRAZING * leg.length).clip(min=0)

    blur = _CLEARING * contact_samples
    lift = smooth_above(excess, blur)
    lift -= bridged(lift[:, None], down, _NO_MOMENTUM, 3 * blur)[:, 0]
    away = _samples_away(down)
    least: Floats = np.minimum(excess, _STEEPEST_LIFT * leg.length * away / contact_samples)
    return np.maximum(lift, least)


def floor_under_heel(leg: LegMotion, pins: Sequence[PinnedContact], ground: Ground | None) -> Floats:
    """(samples,): the ground's height, or else that of the sole in the contacts on either side."""
    if ground:
        heights: Floats = np.nan_to_num(ground.under(leg.marks[:, HEEL], _HEADROOM * leg.length)[0], nan=-np.inf)
        return heights
    return _floor_between(leg, pins)


def daylight(leg: LegMotion, pins: Sequence[PinnedContact]) -> Floats:
    """(samples,): how far the sole is over the contacts on either side. 0 for a foot that has none."""
    return leg.skin_height - _floor_between(leg, pins) if pins else np.zeros(len(leg.foot))


def _floor_between(leg: LegMotion, pins: Sequence[PinnedContact]) -> Floats:
    ends = [end for pin in pins for end in (pin.phases.firm[0], pin.phases.firm[1] - 1)]
    return resample(np.arange(len(leg.foot)), np.array(ends, float), leg.skin_height[ends])


def floor_heights(pins: Sequence[PinnedContact], count: int) -> Floats:
    """(2, samples): how high the feet stand in the clip, and how high once they are pinned."""
    if not pins:
        return np.zeros((2, count))
    ordered = sorted(pins, key=lambda pin: pin.contact.middle)
    heights = np.array([(pin.home[2, 3], pin.place[2, 3]) for pin in ordered])
    return resample(np.arange(count), np.array([pin.contact.middle for pin in ordered]), heights).T


def _depth_in(ground: Ground, leg: LegMotion, down: Bools) -> Floats:
    """(samples,): how far the foot is in the ground. An edge pokes between the points of a sole's hull, so more of
    the skin is looked at while it swings over one."""

    def deepest(points: Floats) -> tuple[Floats, Floats]:
        heights = ground.under(points, _HEADROOM * leg.length)[0]
        return np.nan_to_num(np.fmax.reduce(heights - points[..., 2], axis=1), nan=0.0).clip(min=0), heights

    depth, heights = deepest(leg.underside() if leg.has_known_sole else leg.marks)
    at_edge = np.fmax.reduce(np.abs(np.diff(heights, axis=0)), axis=1) > _EDGE * leg.length
    samples = np.flatnonzero((np.r_[at_edge, False] | np.r_[False, at_edge]) & ~down)
    if leg.has_known_sole and len(samples):
        count = len(leg.sole.points)
        chosen = np.linspace(0, count - 1, min(count, _CLOSE_LOOK)).astype(int)
        depth[samples] = np.maximum(depth[samples], deepest(leg.skin(chosen, samples))[0])
    return depth


def _dips(before: LegMotion, leg: LegMotion, down: Bools) -> Floats:
    """How far a sole goes below both the contact before and the one after.

    If the ankle too went far down `before` the lock, as over a ledge, that is meant.
    """
    heights, dips = leg.skin_height, np.zeros(len(down))
    for start, end in runs(~down):
        if start > 0 and end < len(down):
            floor = min(heights[start - 1], heights[end])
            was = before.skin_height[[start - 1, end]].min()
            is_meant = before.ankle[start:end, 2].min() < was - _DEEPEST_DIP * leg.length
            dips[start:end] = 0 if is_meant else floor - heights[start:end]
    return dips


def _samples_away(down: Bools) -> Floats:
    """From the nearest at which the foot is down."""
    marked = np.where(down, np.arange(len(down)), np.nan)
    before, after = np.fmax.accumulate(marked), np.fmin.accumulate(marked[::-1])[::-1]
    away: Floats = np.fmin(np.arange(len(down)) - before, after - np.arange(len(down)))
    return away


def _surface_heights(motion: SampledMotion, pins: Sequence[PinnedContact], ground: Ground) -> Floats:
    """Under each ball. They are taken in turn, so that a level clip can climb any hill."""
    heights, climbed = np.zeros(len(pins)), 0.0
    for index, pin in enumerate(pins):
        ball = rotations.move(pin.place, motion.legs[pin.contact.leg].ball_in_foot_space)
        ball[2] = pin.home[2, 3]
        for room in (_HEADROOM * motion.leg_length, np.inf):
            [heights[index]], _ = ground.under((ball + climbed * Z)[None], room)
            if np.isfinite(heights[index]):
                break
        else:
            frame = motion.frames[pin.phases.flattest]
            raise Refusal(
                f"There is no ground under the foot at frame {frame:.0f}. Enlarge the ground, or choose another"
            )
        climbed = heights[index] - ball[2]
    return heights


def _share_on_slope(motion: SampledMotion, pins: Sequence[PinnedContact], heights: Floats) -> float:
    """1 for a clip that rises and falls with the ground already, feet tilted to match, and 0 for a level one."""
    order = sorted(range(len(pins)), key=lambda index: pins[index].contact.leg)
    strides = [(a, b) for a, b in pairwise(order) if pins[a].contact.leg == pins[b].contact.leg]
    own = np.array([pins[b].home[2, 3] - pins[a].home[2, 3] for a, b in strides])
    grounds = np.array([heights[b] - heights[a] for a, b in strides])
    return float(np.clip(own @ grounds / (grounds @ grounds + (_LEVEL * motion.leg_length) ** 2), 0, 1))
