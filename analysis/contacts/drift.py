"""Drift: how far a foot slips while it is down. Measure and Lock Feet both report this figure."""

from ..sampled_motion import SampledMotion
from ..slip import drift, slip
from .detect import detect_contacts
from .records import Contact, ContactPattern, usual_samples, whole_contacts, without_glimpses

_EASING = 0.1  # of a contact, at each end: the foot is still landing, or already leaving


def contact_drifts(motion: SampledMotion, pattern: ContactPattern) -> dict[Contact, float]:
    """For each whole contact. A walk in place is judged against a ground that moves evenly."""
    contacts = without_glimpses(whole_contacts(pattern), len(motion.frames))
    ground_step = pattern.ground_velocity.mean(axis=0) / motion.rate if pattern.in_place else 0.0
    # A guessed sole rises and falls as the foot rolls, and that is no sliding.
    slips = [slip(leg, ground_step) * (1, 1, not leg.sole_is_guessed) for leg in motion.legs]
    usual, samples_a_frame, drifts = usual_samples(contacts), round(motion.rate / motion.fps), {}
    for contact in contacts:
        steps = slips[contact.leg].take(range(contact.start, contact.end - 1), axis=0, mode="wrap")
        easing = min(max(samples_a_frame, round(_EASING * min(len(steps), usual))), len(steps) // 3)
        drifts[contact] = drift(steps[easing : len(steps) - easing])
    return drifts


def worst_drift(motion: SampledMotion) -> float:
    """Of all the motion's contacts; 0 if it has none."""
    return max(contact_drifts(motion, detect_contacts(motion)).values(), default=0.0)
