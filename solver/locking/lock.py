"""From a clip to a correction for each bone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...analysis.contacts.records import usual_samples
from ...analysis.sampled_motion import BALL, LegMotion, SampledMotion
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length
from ...geometry.ground import Ground
from ...geometry.signals import linearstep, smooth_above
from ..body.body import Body
from ..footprints import FootprintEdit
from .clip import TravellingClip
from .corrective_ik import PosedLeg, posed_leg
from .grounding import clearance, daylight, floor_heights, floor_under_heel, settled
from .heel_rise import on_its_toes
from .leftover_slip import Slip, held_longer, slips_left, with_contacts_missed
from .low_parts import LowPart, kept_up
from .match_edits import Hold, holds_of
from .pelvis import Pelvis
from .pin_feet import PinnedContact, corrected, pin_of, shifted, steadied
from .root_offset import lead
from .shin_heels import rocked
from .touch_up import touched_up

_ATTEMPTS, _PEG_ROUNDS = 5, 3
_HOLD_BLUR, _LIFT_BLUR, _TOUCH_UP_FADE = 0.04, 0.2, 0.5  # of a contact's usual time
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
    parts: dict[str, Floats]  # of the root of each tail or wing that has to be lifted


@dataclass(frozen=True)
class LockRequest:
    body: Body
    clip: TravellingClip
    measured_frames: Floats  # at which Measure will look at the result
    ground: Ground | None = None
    edits: Sequence[FootprintEdit] = ()
    low_parts: Sequence[LowPart] = ()
    left_alone: Sequence[tuple[int, float]] = ()  # contacts that are not to be held: a leg, and a frame of each
    played_slips: Sequence[Floats] = ()  # what Blender made of each earlier try, from `slips_as_played`
    slips_to_hold: Sequence[Slip] = ()  # where it showed a foot down for longer than that was held


@dataclass(frozen=True)
class _Attempt:
    """Over the ground, and for a loop's repeats too."""

    pins: list[PinnedContact]
    trunk: Floats
    legs: dict[str, Floats]
    shortfalls: list[Floats]  # (samples,) for each leg
    strain: Floats  # (samples,)


def lock(request: LockRequest) -> Lock:
    """Locks the clip, looks at the result as Measure will, and holds each foot for longer where it still slips."""
    motion, holds = request.clip.motion, holds_of(request.clip, request.edits, request.left_alone)
    holds = held_longer(holds, request.slips_to_hold, len(motion.frames))
    best, least_drift = None, np.inf
    for _ in range(_ATTEMPTS):
        attempt = _attempt(request, holds)
        moves = {motion.bone_map.pelvis: attempt.trunk} | attempt.legs
        world = {"": motion.world[""]} | {bone: move @ motion.world[bone] for bone, move in moves.items()}
        slips = slips_left(request.clip, replace(motion, world=world), request.measured_frames)
        if (drift := sum(each.drift**2 for each in slips)) < least_drift:
            best, least_drift = attempt, drift
        if (fuller := with_contacts_missed(request.clip, holds, slips)) is not request.clip:
            request, holds = replace(request, clip=fuller), holds_of(fuller, request.edits, request.left_alone)
            continue
        holds, before = held_longer(holds, slips, len(motion.frames)), holds
        if all(longer[0] == phases for longer, (phases, _) in zip(holds, before, strict=False)):
            break
    return _finished(request, best or attempt)


def _attempt(request: LockRequest, holds: Sequence[Hold]) -> _Attempt:
    """Pins each contact, puts the pins on the ground, lets the pelvis give way, and solves the legs to the feet."""
    clip, motion, ground = request.clip, request.clip.motion, request.ground or request.clip.floor
    usual = _contact_samples(clip)
    feet, pins = _take_footfalls(clip, holds)
    if ground:
        pins = settled(request.body, motion, feet, pins, ground)
    feet = [shifted(foot, _of_leg(pins, index)) for index, foot in enumerate(feet)]
    lifts = np.array([clearance(motion.legs[i], foot, _of_leg(pins, i), ground, usual) for i, foot in enumerate(feet)])
    feet = [corrected(foot, rotations.translation(np.outer(lift, Z))) for foot, lift in zip(feet, lifts, strict=True)]

    legs = [posed_leg(motion, leg) for leg in motion.legs]
    offset, pitch = lead(motion, pins, usual)
    feet = [
        on_its_toes(foot, leg, leg.joints[:, 0] + offset, _of_leg(pins, index), usual)
        for index, (foot, leg) in enumerate(zip(feet, legs, strict=True))
    ]
    for slips in request.played_slips:
        feet = [touched_up(foot, _of_leg(pins, i), slips, _TOUCH_UP_FADE * usual) for i, foot in enumerate(feet)]
    goals = np.array([_ankle(before, after) for before, after in zip(motion.legs, feet, strict=True)])
    heights = np.array([daylight(foot, _of_leg(pins, index)) for index, foot in enumerate(feet)])
    pelvis = Pelvis(motion, legs, goals, offset, pitch)
    trunk, ankles = pelvis.give_way(_hold(motion, pins, lifts, usual), heights, usual)

    corrections: dict[str, Floats] = {}
    shortfalls = []
    for index, (before, foot, leg) in enumerate(zip(motion.legs, feet, legs, strict=True)):
        own, leeway = _of_leg(pins, index), ankles[index] - goals[index]
        # A foot in the air has given way to its knee, and that must not have taken it into the floor.
        leeway += np.outer(clearance(before, corrected(foot, rotations.translation(leeway)), own, ground, usual), Z)
        if before.map.foot and own:
            shin_of = partial(_shin, motion, before, leg, trunk, leeway)
            foot = rocked(foot, shin_of, floor_under_heel(foot, own, ground), _HOLD_BLUR * usual)
        goal = _ankle(before, foot)
        segments = leg.solve(trunk, goal + leeway)
        # With no ankle, a leg's end turns as the leg is corrected, and so it rolls on to another place.
        for _ in range(_PEG_ROUNDS if before.is_peg else 0):
            rolled = corrected(before, segments[-1])
            held = steadied(motion, rolled, [pin.phases for pin in own], clip.ground_velocity)
            too_low = foot.skin_height + leeway[:, 2] - rolled.skin_height
            goal = goal + np.column_stack([(held.ankle - rolled.ankle)[:, :2], too_low])
            segments = leg.solve(trunk, goal + leeway)
        shortfall = rotations.move(segments[-1], before.joints[:, -1]) - goal
        shortfalls.append(length(shortfall))
        corrections |= dict(zip(before.map.segments, segments, strict=True))
        corrections |= _foot_corrections(before, foot, shortfall)
    strain = length(rotations.move(trunk, motion.hips) - motion.hips - offset)
    return _Attempt(pins, trunk, corrections, shortfalls, strain)


def _finished(request: LockRequest, attempt: _Attempt) -> Lock:
    """With the low parts lifted, and for the clip as it plays."""
    clip, motion, ground = request.clip, request.clip.motion, request.ground or request.clip.floor
    pelvis, blur = motion.bone_map.pelvis, _LIFT_BLUR * _contact_samples(clip)
    floors = floor_heights(attempt.pins, len(motion.frames))
    if clip.floor:  # Feet that hovered over it do not make a tail's depth in it any greater.
        floors[0] = np.minimum(floors[0], clip.floor.under(motion.hips, np.inf)[0])
    parts = {part.root: kept_up(part, motion, attempt.trunk, floors, ground, blur) for part in request.low_parts}

    def played(correction: Floats, bone: str) -> Floats:
        moves: Floats = clip.as_it_plays(correction) @ clip.travel @ clip.mends.get(bone, np.eye(4))
        return moves

    last = 2 * clip.lap if clip.repeat is not None else clip.own.stop - 1
    shown = [pin for pin in attempt.pins if clip.own.start <= pin.contact.middle < last]
    return Lock(
        pins=shown,
        misses=[float(attempt.shortfalls[pin.contact.leg][slice(*pin.phases.firm)].max()) for pin in shown],
        strains=[float(attempt.strain[slice(*pin.phases.firm)].max()) for pin in shown],
        travel=np.eye(4) if clip.in_place else clip.travel,
        trunk=played(attempt.trunk, pelvis),
        legs={bone: played(correction, bone) for bone, correction in attempt.legs.items()},
        parts={bone: played(correction, pelvis) for bone, correction in parts.items() if correction is not None},
    )


def _contact_samples(clip: TravellingClip) -> float:
    return min(usual_samples(clip.contacts), _LONGEST_USUAL_SECONDS * clip.motion.rate)


def _shin(
    motion: SampledMotion, before: LegMotion, leg: PosedLeg, trunk: Floats, leeway: Floats, foot: LegMotion
) -> Floats:
    """What takes the shin from rest to its pose, when the leg is solved to this foot."""
    shin: Floats = leg.solve(trunk, _ankle(before, foot) + leeway)[-1] @ motion.carried(before.map.segments[-1])
    return shin


def _take_footfalls(clip: TravellingClip, holds: Sequence[Hold]) -> tuple[list[LegMotion], list[PinnedContact]]:
    """Feet that hold in each of their contacts, and where each contact is to be."""
    motion, feet, pins = clip.motion, [], []
    for index, leg in enumerate(motion.legs):
        own = [(phases, edit) for phases, edit in holds if phases.contact.leg == index]
        feet.append(steadied(motion, leg, [phases for phases, _ in own], clip.ground_velocity))
        pins += [pin_of(feet[-1], phases, edit) for phases, edit in own]
    return feet, sorted(pins, key=lambda pin: pin.contact.start)


def _of_leg(pins: Sequence[PinnedContact], leg: int) -> list[PinnedContact]:
    return [pin for pin in pins if pin.contact.leg == leg]


def _hold(motion: SampledMotion, pins: Sequence[PinnedContact], lifts: Floats, contact_samples: float) -> Floats:
    """(legs, samples): 1 where a foot must be exactly where it is sent, falling to 0 in the air."""
    held, near = np.zeros(lifts.shape, bool), linearstep(lifts, 0, _CLEARLY_LIFTED * motion.leg_length)
    for pin in pins:
        leg, phases = pin.contact.leg, pin.phases
        held[leg, slice(*phases.firm)] = True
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
