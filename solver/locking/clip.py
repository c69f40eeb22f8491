"""A clip made ready to lock: going over the ground, and with a repeat on either side if it loops."""

from dataclasses import dataclass, replace

import numpy as np

from ...analysis.contacts.detect import Contact, Footing, find_footing
from ...analysis.contacts.phases import find_grips
from ...analysis.contacts.underside import is_known, slips
from ...analysis.floor import level_floor
from ...analysis.looping import LONGEST_LOOP_SECONDS, loop_step, thrice
from ...analysis.sampled_motion import Motion
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.ground import Ground
from ...geometry.signals import resample, smooth
from ..planning.path import Course


@dataclass(frozen=True)
class Clip:
    motion: Motion  # over the ground
    contacts: tuple[Contact, ...]
    belt: Floats  # (samples, 3) how fast the resting feet still slide
    own: slice  # the samples that are not repeats
    carriage: Floats  # (own samples, 4, 4) took it from where it plays to where `motion` has it
    repeat: Floats | None = None  # (4, 4) takes a loop on to its next repeat
    in_place: bool = False  # then the carriage is a treadmill's, and is taken off again
    floor: Ground | None = None  # for want of a ground


def as_played(motion: Motion) -> Clip:
    count = len(motion.frames)
    step = loop_step(motion) if count < LONGEST_LOOP_SECONDS * motion.rate else None
    footing = find_footing(motion if step is None else thrice(motion, step))
    if step is not None and any(contact.end - contact.start >= count - 1 for contact in footing.contacts):
        step, footing = None, find_footing(motion)  # A foot that never lifts has no contact to repeat.
    own, whole = slice(0, count), motion
    if step is not None:
        own, whole = slice(count - 1, 2 * count - 1), thrice(motion, step)
        footing = _periodic(footing, count - 1, step)
    if not footing.in_place:
        return Clip(whole, footing.contacts, footing.belt, own, np.tile(np.eye(4), (count, 1, 1)), step)
    velocity = np.broadcast_to(_implied_velocity(whole, footing), footing.belt.shape)
    if step is None:
        velocity = -smooth(footing.belt, motion.rate)
    places = np.cumsum(velocity, axis=0) / motion.rate
    carriage = rotations.translation(places - places[own.start])
    repeat = None if step is None else carriage[own.stop - 1] @ step
    return Clip(carried(whole, carriage), footing.contacts, footing.belt + velocity, own, carriage[own], repeat, True)


def cycle_velocity(cycle: Motion) -> Floats | None:
    """The velocity at which the feet of a closed cycle in place would hold best. None if it does not walk."""
    whole = thrice(cycle, np.eye(4))
    footing = find_footing(whole)
    return _implied_velocity(whole, footing) if footing.in_place and footing.contacts else None


def sent_along(motion: Motion, velocity: Floats, course: Course) -> Clip:
    """A repeated cycle in place, turned so that its `velocity` runs along the course. It stays on its own floor."""
    footing = find_footing(motion)
    distance = np.arange(len(motion.frames)) / motion.rate * length(velocity)
    turns = rotations.about(Z, np.interp(distance, course.distance, course.heading) - rotations.heading_of(velocity))
    places = resample(distance, course.distance, course.position) * (1, 1, 0)
    carriage = rotations.carrying(turns, motion.hips.mean(axis=0) * (1, 1, 0), places)
    belt = rotations.rotate(turns, footing.belt + velocity)
    floor = level_floor(motion, footing) if all(map(is_known, motion.legs)) else None
    return Clip(carried(motion, carriage), footing.contacts, belt, slice(0, len(distance)), carriage, floor=floor)


def carried(motion: Motion, carriage: Floats) -> Motion:
    return replace(motion, world={bone: carriage @ world for bone, world in motion.world.items()})


def _periodic(footing: Footing, period: int, step: Floats) -> Footing:
    """With the middle repeat's footing on either side too, so that the two ends of the loop come out the same."""
    count, belt = len(footing.belt), footing.belt[period : 2 * period]
    middle = [contact for contact in footing.contacts if period <= contact.middle < 2 * period]
    contacts = tuple(filter(None, (each.later(turn * period, count) for turn in range(-2, 3) for each in middle)))
    belts = [rotations.rotate(np.linalg.matrix_power(step[:3, :3], turn), belt) for turn in range(-1, 3)]
    return replace(footing, contacts=contacts, belt=np.concatenate(belts)[:count])


def _implied_velocity(motion: Motion, footing: Footing) -> Floats:
    """Against the mean slip of the soles while they rest."""
    belt, resting_steps = footing.belt.mean(axis=0), []
    for leg, grips in zip(motion.legs, find_grips(motion, footing.contacts, footing.belt), strict=True):
        steps = slips(leg, belt / motion.rate)
        resting_steps += [steps[grip.resting[0] : grip.resting[1] - 1] for grip in grips]
    left = np.concatenate([np.zeros((1, 3)), *resting_steps]).mean(axis=0) * motion.rate
    velocity: Floats = -(belt + left) * (1, 1, 0)
    return velocity
