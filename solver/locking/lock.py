"""From a clip to a correction for each bone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.contacts.detect import usual_samples
from ...analysis.contacts.phases import find_grips
from ...analysis.contacts.underside import is_known
from ...analysis.sampled_motion import BALL, LegMotion, Motion
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.ground import Ground
from ...geometry.signals import ramp, smooth_above
from .clip import Clip
from .corrective_ik import PosedLeg
from .grounding import clearance, settled
from .match_edits import Edit, edited, repeated
from .pelvis import Pelvis
from .pin_feet import Plant, corrected, plant_of, shifted, steadied
from .root_offset import lead

_HOLD_BLUR = 0.04  # of a contact's usual time
_NEARLY_HELD = 0.7  # a foot that is landing, leaving, or being lifted clear of the floor
_CLEARLY_LIFTED = 0.01  # legs
_LONGEST_USUAL_SECONDS = 4


@dataclass(frozen=True)
class Lock:
    """Corrections are (samples, 4, 4), and take a bone from where the clip plays it to where it is to be."""

    plants: list[Plant]  # in order of landing
    misses: list[float]  # for each plant, how far the leg falls short of it
    strains: list[float]  # and how far the body has to give way
    travel: Floats  # the correction of a root bone
    body: Floats  # of the pelvis and all that it carries
    legs: dict[str, Floats]  # of each bone of the legs


def lock(clip: Clip, ground: Ground | None, edits: Sequence[Edit]) -> Lock:
    motion, ground = clip.motion, ground or clip.floor
    usual = min(usual_samples(clip.contacts), _LONGEST_USUAL_SECONDS * motion.rate)
    feet, plants = _take_footfalls(clip, repeated(edits, clip))
    if ground:
        plants = settled(motion, feet, plants, ground)
    feet = [shifted(foot, _of_leg(plants, index)) for index, foot in enumerate(feet)]
    lifts = np.array([clearance(foot, _of_leg(plants, index), ground, usual) for index, foot in enumerate(feet)])
    feet = [corrected(foot, rotations.translation(np.outer(lift, Z))) for foot, lift in zip(feet, lifts, strict=True)]

    legs = [PosedLeg(motion, leg) for leg in motion.legs]
    goals = np.array([_ankle(before, after) for before, after in zip(motion.legs, feet, strict=True)])
    offset, pitch = lead(motion, plants, usual)
    body, ankles = Pelvis(motion, legs, goals, offset, pitch).give_way(_hold(motion, plants, lifts, usual), usual)
    strain = length(rotations.move(body, motion.hips) - motion.hips - offset)

    corrections: dict[str, Floats] = {}
    shortfalls = []
    for before, after, leg, goal, ankle in zip(motion.legs, feet, legs, goals, ankles, strict=True):
        segments = leg.solve(body, ankle)
        shortfalls.append(rotations.move(segments[-1], before.joints[:, -1]) - goal)
        corrections |= dict(zip(before.map.segments, segments, strict=True))
        corrections |= _foot_corrections(before, after, shortfalls[-1])

    shown = [plant for plant in plants if clip.own.start <= plant.contact.middle < clip.own.stop - 1]
    return Lock(
        plants=shown,
        misses=[float(length(shortfalls[plant.contact.leg][slice(*plant.grip.pinned)]).max()) for plant in shown],
        strains=[float(strain[slice(*plant.grip.firm)].max()) for plant in shown],
        travel=np.eye(4) if clip.in_place else clip.carriage,
        body=_as_played(clip, body),
        legs={bone: _as_played(clip, correction) for bone, correction in corrections.items()},
    )


def _take_footfalls(clip: Clip, edits: Sequence[Edit]) -> tuple[list[LegMotion], list[Plant]]:
    """Feet that hold in each of their contacts, and where each contact is to be."""
    motion, feet, plants = clip.motion, [], []
    for leg, found in zip(motion.legs, find_grips(motion, clip.contacts, clip.belt), strict=True):
        grips = [pair for grip in found for pair in edited(grip, edits, motion.frames)]
        feet.append(steadied(motion, leg, [grip for grip, _ in grips], clip.belt))
        plants += [plant_of(feet[-1], grip, edit) for grip, edit in grips]
    return feet, sorted(plants, key=lambda plant: plant.contact.start)


def _of_leg(plants: Sequence[Plant], leg: int) -> list[Plant]:
    return [plant for plant in plants if plant.contact.leg == leg]


def _hold(motion: Motion, plants: Sequence[Plant], lifts: Floats, contact_samples: float) -> Floats:
    """(legs, samples): 1 where a foot must be exactly where it is sent, falling to 0 in the air."""
    held, near = np.zeros(lifts.shape, bool), ramp(lifts, 0, _CLEARLY_LIFTED * motion.leg_length)
    for plant in plants:
        leg, grip = plant.contact.leg, plant.grip
        held[leg, slice(*(grip.firm if is_known(motion.legs[leg]) else grip.pinned))] = True
        near[leg, slice(*grip.firm)] = 1
    return np.where(held, 1, [_NEARLY_HELD * smooth_above(each, _HOLD_BLUR * contact_samples) for each in near])


def _ankle(before: LegMotion, after: LegMotion) -> Floats:
    if not before.map.foot:
        return before.joints[:, -1] + after.marks[:, BALL] - before.marks[:, BALL]
    return rotations.move(after.foot @ np.linalg.inv(before.foot), before.joints[:, -1])


def _foot_corrections(before: LegMotion, after: LegMotion, shortfall: Floats) -> dict[str, Floats]:
    stays_on = rotations.translation(shortfall)  # No leg stretches.
    foot = {before.map.foot: stays_on @ after.foot @ np.linalg.inv(before.foot)} if before.map.foot else {}
    return foot | dict.fromkeys(before.map.toes, stays_on @ after.toes @ np.linalg.inv(before.toes))


def _as_played(clip: Clip, correction: Floats) -> Floats:
    moves: Floats = correction[clip.own] @ clip.carriage
    return rotations.undo_rigid(clip.carriage) @ moves if clip.in_place else moves
