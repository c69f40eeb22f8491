"""A clip made ready to lock: going over the ground, and with a repeat on either side if it loops."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.phases import ContactPhases, find_phases
from ...analysis.contacts.records import Contact, ContactPattern
from ...analysis.floor import level_floor
from ...analysis.looping import LONGEST_LOOP_SECONDS, closed_by_a_frame, frames_to_close, loop_step, tile_loop
from ...analysis.sampled_motion import SampledMotion
from ...analysis.slip import bearing_steps
from ...analysis.slow_motion import at_life_speed
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.ground import Ground
from ...geometry.signals import resample, smooth
from ..planning.path import Path
from .body_drift import Mends, mended

# A long clip in place whose pace changes by more than this share is locked to a floor that changes with it.
_CHANGE_OF_PACE, _LONGEST_CYCLE_SECONDS = 0.3, 3
_OFF_THE_FLOOR = 0.01  # leg lengths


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
    mends: Mends = field(default_factory=dict)  # for its own samples; they were made before the travel

    @cached_property
    def phases(self) -> list[ContactPhases]:
        """Of each contact, leg by leg."""
        return [*chain(*find_phases(self.motion, self.contacts, self.ground_velocity))]

    @property
    def lap(self) -> int:
        """The samples from one repeat of a loop to the next."""
        return int(self.own.start)

    def as_it_plays(self, moves: Floats) -> Floats:
        """Transforms in `motion`'s world, for its own samples, and without the travel of a clip in place."""
        own: Floats = rotations.undo_rigid(self.travel) @ moves[self.own] if self.in_place else moves[self.own]
        return own


def as_played(motion: SampledMotion, levelling: bool = True) -> TravellingClip:
    """Finds a clip's contacts. A loop is tiled, and a clip in place is carried at the speed that its feet imply.

    Faults of the whole body are mended first. Without `levelling`, one that floats is left to.
    """
    motion, mends = mended(at_life_speed(motion), levelling)
    count, (whole, pattern, step) = len(motion.frames), _with_repeats(motion)
    first = 0 if step is None else len(whole.frames) // 3
    own = slice(first, first + count)
    if not pattern.in_place:
        still = np.tile(np.eye(4), (count, 1, 1))
        return TravellingClip(whole, pattern.contacts, pattern.ground_velocity, own, still, step, mends=mends)
    velocity = np.broadcast_to(_implied_velocity(whole, pattern), pattern.ground_velocity.shape)
    if step is None and count > _LONGEST_CYCLE_SECONDS * motion.rate:
        varying = -smooth(pattern.ground_velocity, motion.rate)
        velocity = varying if length(np.ptp(varying, axis=0)) > _CHANGE_OF_PACE * length(velocity[0]) else velocity
    places = np.cumsum(velocity, axis=0) / motion.rate
    travel = rotations.translation(places - places[first])
    repeat = None if step is None else travel[2 * first] @ step
    left = pattern.ground_velocity + velocity
    floor = None if step is None else _floor_to_level_on(whole, pattern)
    return TravellingClip(carried(whole, travel), pattern.contacts, left, own, travel[own], repeat, True, floor, mends)


def _floor_to_level_on(cycle: SampledMotion, pattern: ContactPattern) -> Ground | None:
    """A cycle on the spot has one floor. None if its contacts are all on that already, or if its soles are a guess."""
    floor = level_floor(cycle, pattern)
    if not (floor and pattern.contacts and all(leg.has_known_sole for leg in cycle.legs)):
        return None
    heights = [np.median(cycle.legs[each.leg].skin_height[each.start : each.end]) for each in pattern.contacts]
    [level], _ = floor.under(cycle.hips[:1], np.inf)
    return floor if np.abs(heights - level).max() > _OFF_THE_FLOOR * cycle.leg_length else None


def _with_repeats(motion: SampledMotion) -> tuple[SampledMotion, ContactPattern, Floats | None]:
    """A loop with a repeat on either side, its contacts, and the move from one repeat to the next. Any other motion
    is as it was, with no such move.

    A game's cycle in place seldom closes exactly. It is looped all the same, so its lock must not jump at the seam.
    """
    lap, step = motion, loop_step(motion) if len(motion.frames) < LONGEST_LOOP_SECONDS * motion.rate else None
    if step is None:
        pattern = detect_contacts(motion)
        gap = frames_to_close(motion) if pattern.in_place else None
        if gap is None:
            return motion, pattern, None
        lap, step = closed_by_a_frame(motion) if gap else motion, np.eye(4)
    whole, period = tile_loop(lap, step), len(lap.frames) - 1
    pattern = detect_contacts(whole)
    if any(contact.end - contact.start >= period for contact in pattern.contacts):
        return motion, detect_contacts(motion), None  # A foot that never lifts has no contact to repeat.
    return whole, _periodic(pattern, period, step), step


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
