"""From a clip to a correction for each bone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.contacts.phases import find_phases
from ...analysis.contacts.records import usual_samples
from ...analysis.sampled_motion import BALL, LegMotion, SampledMotion
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.ground import Ground
from ...geometry.signals import linearstep, smooth_above
from ..body.body import Body
from ..footprints import FootprintEdit
from .clip import TravellingClip
from .corrective_ik import posed_leg
from .grounding import clearance, settled
from .match_edits import edited, repeated
from .pelvis import Pelvis
from .pin_feet import PinnedContact, corrected, pin_of, shifted, steadied
from .root_offset import lead

_PEG_ROUNDS = 3
_HOLD_BLUR = 0.04  # of a contact's usual time
_NEARLY_HELD = 0.7  # a foot that is landing, leaving, or being lifted clear of the floor
_CLEARLY_LIFTED = 0.01  # leg lengths
_LONGEST_USUAL_SECONDS = 4


@dataclass(frozen=True)
class Lock:
    """Corrections are (samples, 4, 4), and take a bone from where the clip plays it to where it is to be."""

    pins: list[PinnedContact]  # in order of landing
    misses: list[float]  # for each pin, how far the leg falls short of it
    strains: list[float]  # and how far the body has to give way
    travel: Floats  # the correction of a root bone
    trunk: Floats  # of the pelvis and all that it carries
    legs: dict[str, Floats]  # of each bone of the legs


def lock(body: Body, clip: TravellingClip, ground: Ground | None, edits: Sequence[FootprintEdit]) -> Lock:
    """Pins each contact, puts the pins on the ground, lets the pelvis give way, and solves the legs to the feet."""
    motion, ground = clip.motion, ground or clip.floor
    usual = min(usual_samples(clip.contacts), _LONGEST_USUAL_SECONDS * motion.rate)
    feet, pins = _take_footfalls(clip, repeated(edits, clip))
    if ground:
        pins = settled(body, motion, feet, pins, ground)
    feet = [shifted(foot, _of_leg(pins, index)) for index, foot in enumerate(feet)]
    lifts = np.array([clearance(foot, _of_leg(pins, index), ground, usual) for index, foot in enumerate(feet)])
    feet = [corrected(foot, rotations.translation(np.outer(lift, Z))) for foot, lift in zip(feet, lifts, strict=True)]

    legs = [posed_leg(motion, leg) for leg in motion.legs]
    goals = np.array([_ankle(before, after) for before, after in zip(motion.legs, feet, strict=True)])
    offset, pitch = lead(motion, pins, usual)
    trunk, ankles = Pelvis(motion, legs, goals, offset, pitch).give_way(_hold(motion, pins, lifts, usual), usual)
    strain = length(rotations.move(trunk, motion.hips) - motion.hips - offset)

    corrections: dict[str, Floats] = {}
    shortfalls = []
    for index, (before, after, leg, goal, ankle) in enumerate(zip(motion.legs, feet, legs, goals, ankles, strict=True)):
        segments = leg.solve(trunk, ankle)
        # With no ankle, a leg's end turns as the leg is corrected, and so it rolls on to another place.
        for _ in range(_PEG_ROUNDS if before.is_peg else 0):
            rolled = corrected(before, segments[-1])
            held = steadied(motion, rolled, [pin.phases for pin in _of_leg(pins, index)], clip.ground_velocity)
            back = np.column_stack([(held.ankle - rolled.ankle)[:, :2], after.skin_height - rolled.skin_height])
            goal, ankle = goal + back, ankle + back
            segments = leg.solve(trunk, ankle)
        shortfalls.append(rotations.move(segments[-1], before.joints[:, -1]) - goal)
        corrections |= dict(zip(before.map.segments, segments, strict=True))
        corrections |= _foot_corrections(before, after, shortfalls[-1])

    shown = [pin for pin in pins if clip.own.start <= pin.contact.middle < clip.own.stop - 1]
    return Lock(
        pins=shown,
        misses=[float(length(shortfalls[pin.contact.leg][slice(*pin.phases.pinned)]).max()) for pin in shown],
        strains=[float(strain[slice(*pin.phases.firm)].max()) for pin in shown],
        travel=np.eye(4) if clip.in_place else clip.travel,
        trunk=_as_played(clip, trunk),
        legs={bone: _as_played(clip, correction) for bone, correction in corrections.items()},
    )


def _take_footfalls(
    clip: TravellingClip, edits: Sequence[FootprintEdit]
) -> tuple[list[LegMotion], list[PinnedContact]]:
    """Feet that hold in each of their contacts, and where each contact is to be."""
    motion, feet, pins = clip.motion, [], []
    for leg, found in zip(motion.legs, find_phases(motion, clip.contacts, clip.ground_velocity), strict=True):
        phase_list = [pair for phases in found for pair in edited(phases, edits, motion.frames)]
        feet.append(steadied(motion, leg, [phases for phases, _ in phase_list], clip.ground_velocity))
        pins += [pin_of(feet[-1], phases, edit) for phases, edit in phase_list]
    return feet, sorted(pins, key=lambda pin: pin.contact.start)


def _of_leg(pins: Sequence[PinnedContact], leg: int) -> list[PinnedContact]:
    return [pin for pin in pins if pin.contact.leg == leg]


def _hold(motion: SampledMotion, pins: Sequence[PinnedContact], lifts: Floats, contact_samples: float) -> Floats:
    """(legs, samples): 1 where a foot must be exactly where it is sent, falling to 0 in the air."""
    held, near = np.zeros(lifts.shape, bool), linearstep(lifts, 0, _CLEARLY_LIFTED * motion.leg_length)
    for pin in pins:
        leg, phases = pin.contact.leg, pin.phases
        held[leg, slice(*(phases.firm if motion.legs[leg].has_known_sole else phases.pinned))] = True
        near[leg, slice(*phases.firm)] = 1
    return np.where(held, 1, [_NEARLY_HELD * smooth_above(each, _HOLD_BLUR * contact_samples) for each in near])


def _ankle(before: LegMotion, after: LegMotion) -> Floats:
    if not before.map.foot:
        return before.joints[:, -1] + after.marks[:, BALL] - before.marks[:, BALL]
    return rotations.move(after.foot @ np.linalg.inv(before.foot), before.joints[:, -1])


def _foot_corrections(before: LegMotion, after: LegMotion, shortfall: Floats) -> dict[str, Floats]:
    stays_on = rotations.translation(shortfall)  # No leg stretches.
    foot = {before.map.foot: stays_on @ after.foot @ np.linalg.inv(before.foot)} if before.map.foot else {}
    return foot | dict.fromkeys(before.map.toes, stays_on @ after.toes @ np.linalg.inv(before.toes))


def _as_played(clip: TravellingClip, correction: Floats) -> Floats:
    moves: Floats = correction[clip.own] @ clip.travel
    return rotations.undo_rigid(clip.travel) @ moves if clip.in_place else moves
