"""A clip made ready to lock: going over the ground, and with a repeat on either side if it loops."""

from dataclasses import dataclass, replace

import numpy as np

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.phases import find_phases
from ...analysis.contacts.records import Contact, ContactPattern
from ...analysis.floor import level_floor
from ...analysis.looping import LONGEST_LOOP_SECONDS, loop_step, tile_loop
from ...analysis.sampled_motion import SampledMotion
from ...analysis.slip import bearing_steps
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.ground import Ground
from ...geometry.signals import resample, smooth
from ..planning.path import Path


@dataclass(frozen=True)
class TravellingClip:
    motion: SampledMotion  # over the ground
    contacts: tuple[Contact, ...]
    ground_velocity: Floats  # (samples, 3) how fast the resting feet still slide
    own: slice  # the samples that are not repeats
    travel: Floats  # (own samples, 4, 4) took it from where it plays to where `motion` has it
    repeat: Floats | None = None  # (4, 4) takes a loop on to its next repeat
    in_place: bool = False  # then the travel only undoes a treadmill, and is taken off again
    floor: Ground | None = None  # what its contacts are put on if no ground is named


def as_played(motion: SampledMotion) -> TravellingClip:
    """Finds a clip's contacts. A loop is tiled, and a clip in place is carried at the speed that its feet imply."""
    count = len(motion.frames)
    step = loop_step(motion) if count < LONGEST_LOOP_SECONDS * motion.rate else None
    pattern = detect_contacts(motion if step is None else tile_loop(motion, step))
    if step is not None and any(contact.end - contact.start >= count - 1 for contact in pattern.contacts):
        step, pattern = None, detect_contacts(motion)  # A foot that never lifts has no contact to repeat.
    own, whole = slice(0, count), motion
    if step is not None:
        own, whole = slice(count - 1, 2 * count - 1), tile_loop(motion, step)
        pattern = _periodic(pattern, count - 1, step)
    if not pattern.in_place:
        return TravellingClip(
            whole, pattern.contacts, pattern.ground_velocity, own, np.tile(np.eye(4), (count, 1, 1)), step
        )
    velocity = np.broadcast_to(_implied_velocity(whole, pattern), pattern.ground_velocity.shape)
    if step is None:
        velocity = -smooth(pattern.ground_velocity, motion.rate)
    places = np.cumsum(velocity, axis=0) / motion.rate
    travel = rotations.translation(places - places[own.start])
    repeat = None if step is None else travel[own.stop - 1] @ step
    return TravellingClip(
        carried(whole, travel), pattern.contacts, pattern.ground_velocity + velocity, own, travel[own], repeat, True
    )


def cycle_velocity(cycle: SampledMotion) -> Floats | None:
    """The velocity at which the feet of a closed cycle in place would hold best. None if it does not walk."""
    whole = tile_loop(cycle, np.eye(4))
    pattern = detect_contacts(whole)
    return _implied_velocity(whole, pattern) if pattern.in_place and pattern.contacts else None


def sent_along(motion: SampledMotion, velocity: Floats, path: Path) -> TravellingClip:
    """A repeated cycle in place, turned so that its `velocity` runs along the path. It stays on its own floor."""
    pattern = detect_contacts(motion)
    distance = np.arange(len(motion.frames)) / motion.rate * length(velocity)
    turns = rotations.about(Z, np.interp(distance, path.distance, path.heading) - rotations.heading_of(velocity))
    places = resample(distance, path.distance, path.position) * (1, 1, 0)
    travel = rotations.carrying(turns, motion.hips.mean(axis=0) * (1, 1, 0), places)
    ground_velocity = rotations.rotate(turns, pattern.ground_velocity + velocity)
    floor = level_floor(motion, pattern) if all(leg.has_known_sole for leg in motion.legs) else None
    return TravellingClip(
        carried(motion, travel), pattern.contacts, ground_velocity, slice(0, len(distance)), travel, floor=floor
    )


def carried(motion: SampledMotion, travel: Floats) -> SampledMotion:
    return replace(motion, world={bone: travel @ world for bone, world in motion.world.items()})


def _periodic(pattern: ContactPattern, period: int, step: Floats) -> ContactPattern:
    """With the middle repeat's contacts on either side too, so that the two ends of the loop come out the same."""
    count, ground_velocity = len(pattern.ground_velocity), pattern.ground_velocity[period : 2 * period]
    middle = [contact for contact in pattern.contacts if period <= contact.middle < 2 * period]
    contacts = tuple(filter(None, (each.later(turn * period, count) for turn in range(-2, 3) for each in middle)))
    ground_velocities = [
        rotations.rotate(np.linalg.matrix_power(step[:3, :3], turn), ground_velocity) for turn in range(-1, 3)
    ]
    return replace(pattern, contacts=contacts, ground_velocity=np.concatenate(ground_velocities)[:count])


def _implied_velocity(motion: SampledMotion, pattern: ContactPattern) -> Floats:
    """Against the mean slip of the soles while they rest."""
    ground_velocity, resting_steps = pattern.ground_velocity.mean(axis=0), []
    for leg, phase_list in zip(
        motion.legs, find_phases(motion, pattern.contacts, pattern.ground_velocity), strict=True
    ):
        steps = bearing_steps(leg, ground_velocity / motion.rate)
        resting_steps += [steps[phases.resting[0] : phases.resting[1] - 1] for phases in phase_list]
    left = np.concatenate([np.zeros((1, 3)), *resting_steps]).mean(axis=0) * motion.rate
    velocity: Floats = -(ground_velocity + left) * (1, 1, 0)
    return velocity
