"""Where a locked foot still seems to be on the ground and slips, and holding it through that.

A foot that has been stopped leaves the ground more slowly than it did, so its contact can outlast the hold.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from ...analysis.contacts.detect import detect_contacts
from ...analysis.contacts.drift import VISIBLE_DRIFT, MeasuredContact, contact_drifts, planted_parts
from ...analysis.contacts.phases import ContactPhases, held_through, joined
from ...analysis.contacts.records import Contact
from ...analysis.sampled_motion import SampledMotion
from ...geometry.arrays import Floats
from ...geometry.signals import resample
from .clip import TravellingClip
from .match_edits import Hold

UNSEEN_SLIP = 6e-4  # leg lengths: half a millimetre on a person

_SEEN_SLIP = 0.002  # leg lengths
_EASING = 0.08  # of a contact, at each end
_LEAST_SWING = 3  # samples


@dataclass(frozen=True)
class Slip:
    leg: int
    start: int  # among the clip's samples, repeats included
    end: int
    drift: float


def slips_left(clip: TravellingClip, result: SampledMotion, measured_frames: Floats) -> list[Slip]:
    """What Measure would find in `result`, which is `clip.motion` locked, if it looked at these frames.

    The slips are in order, and a loop's are given for each of its repeats.
    """
    frames = result.frames[clip.own]
    world = {bone: resample(measured_frames, frames, clip.as_it_plays(each)) for bone, each in result.world.items()}
    played = replace(result, frames=measured_frames, world=world)
    pattern, scale = detect_contacts(played), result.rate / played.rate
    first = clip.own.start + (measured_frames[0] - frames[0]) * result.rate / result.fps
    parts, drifts = planted_parts(played, pattern), contact_drifts(played, pattern)
    return [
        Slip(contact.leg, floor(origin + scale * start), ceil(origin + scale * (end - 1)) + 1, drifts[contact])
        for origin in ([first] if clip.repeat is None else first + clip.lap * np.arange(-2, 2))
        for contact, (start, end) in parts.items()
        if drifts[contact] > UNSEEN_SLIP * result.leg_length
    ]


def slips_outside(
    clip: TravellingClip, held: Sequence[ContactPhases], measured: Sequence[MeasuredContact]
) -> list[Slip]:
    """Those of the contacts that Measure has found in Blender which slip visibly, and outlast what was `held`.

    A foot that barely skims the floor may be down there, though it was not in `slips_left`.
    """
    motion, names = clip.motion, [leg.name for leg in clip.motion.legs]
    slips = []
    for contact in (each for each in measured if each.drift > _SEEN_SLIP * motion.leg_length):
        first, last = (np.array([contact.frame_start, contact.frame_end]) - motion.frames[0]) * motion.rate / motion.fps
        easing, leg = _EASING * (last - first), names.index(contact.foot)
        repeats = [
            Slip(leg, floor(first + easing + later), ceil(last - easing + later) + 1, contact.drift)
            for later in ([0] if clip.repeat is None else clip.lap * np.arange(-2, 2))
        ]
        own = [each for each in held if each.contact.leg == leg]
        if not any(_answers_for(phases, slip) for phases in own for slip in repeats):
            slips += repeats
    return sorted(slips, key=lambda slip: slip.start)


def _answers_for(phases: ContactPhases, slip: Slip) -> bool:
    """Whether the slip is all within the hold, or is part of a slide that is meant."""
    start, end = phases.firm
    return (start < slip.end and slip.start < end) if phases.slides else (start <= slip.start and slip.end <= end)


def with_contacts_missed(clip: TravellingClip, holds: Sequence[Hold], slips: Sequence[Slip]) -> TravellingClip:
    """With a contact for each visible slip that meets no hold. The same clip if there is none.

    A foot that went through the floor, as in a blend of two clips, is seen to stand once it has been lifted out.
    """
    motion, missed = clip.motion, []
    for slip in (each for each in slips if each.drift > VISIBLE_DRIFT * motion.leg_length):
        start, end = slip.start - _LEAST_SWING, slip.end + _LEAST_SWING
        is_met = any(each.contact.start < end and start < each.contact.end for each in _of_leg(holds, slip.leg))
        if not is_met and start >= 0 and end <= len(motion.frames):
            height = float(np.median(motion.legs[slip.leg].lowest[slip.start : slip.end]))
            missed.append(Contact(slip.leg, slip.start, slip.end, None, height))
    contacts = tuple(sorted((*clip.contacts, *missed), key=lambda contact: contact.start))
    return replace(clip, contacts=contacts) if missed else clip


def held_longer(holds: Sequence[Hold], slips: Sequence[Slip], count: int) -> list[Hold]:
    """Each hold, through the slip that it meets. Two that meet the same slip are one contact.

    The holds are leg by leg and in order, in a motion of `count` samples. What the animator has timed stays so.
    """
    longer: list[Hold] = []
    met_before: list[Slip] = []
    by_leg = {leg: [slip for slip in slips if slip.leg == leg] for leg in {slip.leg for slip in slips}}
    for index, (phases, edit) in enumerate(holds):
        contact, own = phases.contact, by_leg.get(phases.contact.leg, [])
        near = slice(
            bisect(own, contact.start, key=lambda slip: slip.end), bisect(own, contact.end, key=lambda slip: slip.start)
        )
        met = [] if phases.slides or (edit and edit.retimed_to) else own[near]
        if met and met[0] in met_before and not (edit or longer[-1][1]):
            phases = joined(longer.pop()[0], phases)
        first = max((each.contact.end + _LEAST_SWING for each in _of_leg(longer[-1:], contact.leg)), default=0)
        after = _of_leg(holds[index + 1 : index + 2], contact.leg)
        last = min((each.contact.start - _LEAST_SWING for each in after), default=count)
        for slip in met:
            phases = held_through(phases, (max(slip.start - 1, first), min(slip.end + 1, last)))
        longer.append((phases, edit))
        met_before = met
    return longer


def _of_leg(holds: Sequence[Hold], leg: int) -> list[ContactPhases]:
    return [phases for phases, _ in holds if phases.contact.leg == leg]
