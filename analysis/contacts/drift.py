"""Drift: how far a foot slips while it is down. Measure and Lock Feet both report this figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..sampled_motion import SampledMotion
from ..slip import drift
from ..soft_soles import skin_slip
from .records import Contact, ContactPattern, Interval, usual_samples, whole_contacts, without_glimpses

VISIBLE_DRIFT = 0.005  # leg lengths: 4 mm on a person

_EASING = 0.1  # of a contact, at each end: the foot is still landing, or already leaving
_WORSE = 1.1  # times the drift; a contact that is found a sample longer differs by less


@dataclass(frozen=True)
class MeasuredContact:
    """As Measure lists it."""

    foot: str
    frame_start: float
    frame_end: float
    drift: float

    def meets(self, first_frame: float, last_frame: float) -> bool:
        return self.frame_start <= last_frame and first_frame <= self.frame_end

    def overlaps(self, other: "MeasuredContact") -> bool:
        return self.foot == other.foot and self.meets(other.frame_start, other.frame_end)


def contact_drifts(motion: SampledMotion, pattern: ContactPattern) -> dict[Contact, float]:
    """For each whole contact. A walk in place is judged against a ground that moves evenly."""
    ground_step = pattern.ground_velocity.mean(axis=0) / motion.rate if pattern.in_place else 0.0
    # A guessed sole rises and falls as the foot rolls, and that is no sliding.
    slips = [skin_slip(motion, leg, ground_step) * (1, 1, not leg.sole_is_guessed) for leg in motion.legs]
    return {
        contact: drift(slips[contact.leg].take(range(start, end - 1), axis=0, mode="wrap"))
        for contact, (start, end) in planted_parts(motion, pattern).items()
    }


def planted_parts(motion: SampledMotion, pattern: ContactPattern) -> dict[Contact, Interval]:
    """Each whole contact without its landing and its lift-off. In a loop, one may end after the last sample."""
    contacts = without_glimpses(whole_contacts(pattern), len(motion.frames))
    usual, samples_a_frame, parts = usual_samples(contacts), round(motion.rate / motion.fps), {}
    for contact in contacts:
        steps = contact.end - 1 - contact.start
        is_cut_short = not pattern.loops and contact.end == len(motion.frames)  # It landed as slowly as any.
        easing = min(max(samples_a_frame, round(_EASING * (usual if is_cut_short else min(steps, usual)))), steps // 3)
        parts[contact] = contact.start + easing, contact.end - easing
    return parts


def measured_contacts(motion: SampledMotion, pattern: ContactPattern) -> list[MeasuredContact]:
    first, step = float(motion.frames[0]), float(motion.frames[1] - motion.frames[0])
    return [
        MeasuredContact(
            motion.legs[each.leg].name, float(motion.frames[each.start]), first + (each.end - 1) * step, size
        )
        for each, size in contact_drifts(motion, pattern).items()
    ]


def worst_drift(contacts: Iterable[MeasuredContact]) -> float:
    """0 if there are no contacts."""
    return max((contact.drift for contact in contacts), default=0.0)


def made_worse(
    before: Sequence[MeasuredContact], after: Sequence[MeasuredContact], margin: float
) -> list[MeasuredContact]:
    """The contacts of `after` that drift further, by over this margin, than the same contacts did `before`."""
    visible = (contact for contact in after if contact.drift > margin)
    pairs = ((contact, list(filter(contact.overlaps, before))) for contact in visible)
    return [contact for contact, was in pairs if was and contact.drift > _WORSE * worst_drift(was) + margin]
