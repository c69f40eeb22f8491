"""A body that is off its ground: for long, or more and more, or for most of each stride."""

from collections.abc import Iterator

import numpy as np

from ...geometry.arrays import Floats, length
from ...geometry.signals import runs
from ..faults import Fault
from ..floor import NEAR_FLOOR
from ..sampled_motion import BALL
from .grounded import GroundedSkin

_LONGER_THAN_A_JUMP_SECONDS = 1.5
_RISES_IN_CONTACT = 0.6  # of a climb, above which it is not made by stepping up
_FEWEST_CONTACTS = 4
_RUNNING_FROUDE = 0.5
_LONGEST_LIKELY_LEG = 0.1  # seconds squared: about 1 m, over gravity. A clip with no unit comes in as a giant's.


def floating_body(grounded: GroundedSkin, scenery_gaps: Floats) -> Iterator[Fault]:
    """`scenery_gaps` is how far the body is over the scene's meshes at each foothold: NaN where none is under it."""
    skin, gaps = grounded.skin, _gaps(grounded, scenery_gaps)
    for start, end in runs(gaps > grounded.touching):
        first, last = skin.frames[grounded.windows[start][0]], skin.frames[grounded.windows[end - 1][-1]]
        if end - start == len(gaps) or last - first >= _LONGER_THAN_A_JUMP_SECONDS * skin.motion.fps:
            worst = start + int(gaps[start:end].argmax())
            yield _floating(grounded, gaps[start:end], first, last, skin.frames[grounded.footholds[worst]])
            return
    if not grounded.named_ground and np.isnan(scenery_gaps).all():
        yield from _drifting_in_height(grounded)


def airborne_walk(grounded: GroundedSkin) -> Iterator[Fault]:
    """At a walking speed a body cannot stay up for long. Feet that seldom touch the ground make it look weightless."""
    skin, pattern = grounded.skin, grounded.pattern
    speed = float(np.median(length(grounded.body_steps))) * skin.rate / grounded.leg_length
    running = np.sqrt(_RUNNING_FROUDE / min(grounded.leg_length / grounded.gravity, _LONGEST_LIKELY_LEG))
    if not (grounded.walks and pattern.period and speed < running):
        return
    if grounded.clearances is None or skin.is_guessed:
        share = float(np.mean(~pattern.down.any(axis=1)))
    else:
        share = float(np.mean(np.fmin.reduce(grounded.clearances, axis=1) > grounded.touching / 2))
    if share > 0.5:
        message = (
            f"The body is in the air {share:.0%} of the time, at a walking speed. Keep a foot on the ground, "
            "or lower the hips until the legs reach it"
        )
        yield Fault("airborne", "", message)


def _gaps(grounded: GroundedSkin, scenery_gaps: Floats) -> Floats:
    """(windows,): the nearest that the body comes to anything that it could be standing on."""
    skin = grounded.skin
    if grounded.named_ground and grounded.clearances is not None:
        clearances = np.nan_to_num(grounded.clearances, nan=np.inf).min(axis=1)
        return np.array([clearances[window].min() for window in grounded.windows])
    lows = np.array([skin.readings.lowest_points[window, :, 2].min() for window in grounded.windows])

    # With nothing under it, a character stands wherever it has been put. A bare skeleton may be on unseen steps.
    where_put = max(0.0, skin.motion.head("")[0, 2], grounded.height_at_rest)
    unsupported = np.zeros(len(lows)) if skin.is_guessed else lows - where_put
    gaps = np.where(np.isnan(scenery_gaps), unsupported, scenery_gaps)
    return np.where(np.abs(lows) < grounded.touching, 0.0, gaps)  # Z = 0 is a floor, whatever is under it.


def _floating(grounded: GroundedSkin, gaps: Floats, first: float, last: float, worst_frame: float) -> Fault:
    when = f"in frames {first:.0f} to {last:.0f}"
    if np.isinf(gaps).any():
        message = f"The body has no ground under it {when}. Extend the ground, or name another"
        return Fault("floating", "", message, float(worst_frame))
    climbs = gaps[-1] - gaps[0] > max(grounded.touching, 0.4 * gaps.max())
    seen = "climbs away from its ground, to" if climbs else "floats over its ground, by"
    remedy = "Lower it, or name the ground that it walks on"
    message = f"The body {seen} {grounded.units.text(float(gaps.max()))} {when}. {remedy}"
    return Fault("floating", "", message, float(worst_frame), float(gaps.max()))


def _drifting_in_height(grounded: GroundedSkin) -> Iterator[Fault]:
    """On steps or a slope a planted foot keeps its height. Under a body that drifts up or down, it goes along."""
    motion, contacts = grounded.skin.motion, grounded.pattern.contacts
    if len(contacts) < _FEWEST_CONTACTS or grounded.pattern.loops:
        return
    middles, heights = np.array([(contact.middle, contact.height) for contact in contacts]).T
    rise_per_sample = np.polyfit(middles, heights, 1)[0] if np.ptp(middles) else 0.0
    rise = float(rise_per_sample * len(motion.frames))
    planted_rises = []
    for contact in contacts:
        quarter = (contact.end - contact.start) // 4
        ball = motion.legs[contact.leg].marks[contact.start + quarter : contact.end - quarter, BALL, 2]
        planted_rises.append(np.diff(ball))
    if abs(rise) > NEAR_FLOOR * grounded.leg_length and (
        np.median(np.concatenate(planted_rises)) / rise_per_sample > _RISES_IN_CONTACT
    ):
        message = (
            f"The body {'climbs away from' if rise > 0 else 'sinks through'} its ground, planted feet and all, by "
            f"{grounded.units.text(abs(rise))} at frame {motion.frames[-1]:.0f}. Level the height of its root"
        )
        yield Fault("floating" if rise > 0 else "sinking", "", message, float(motion.frames[-1]), abs(rise))
