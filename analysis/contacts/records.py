"""Contacts as they were detected in a motion. Those that a walk plans are `solver.footfalls`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Bools, Floats

Interval = tuple[int, int]  # samples: the first, and the one after the last

_GLIMPSE = 0.5  # of a usual contact


@dataclass(frozen=True)
class Contact:
    leg: int  # its place in `SampledMotion.legs`
    start: int  # the first sample
    end: int  # the sample after the last
    heel: Interval | None  # the part in which the heel rests
    height: float  # of the sole

    @property
    def middle(self) -> float:
        return (self.start + self.end - 1) / 2

    def later(self, samples: int, count: int) -> "Contact | None":
        """So many samples later, and cut to a motion of `count` samples. None if less than two are left."""

        def moved(interval: Interval) -> Interval | None:
            start, end = np.clip(np.add(interval, samples), 0, count).tolist()
            return (start, end) if end - start > 1 else None

        whole = moved((self.start, self.end))
        return replace(self, start=whole[0], end=whole[1], heel=self.heel and moved(self.heel)) if whole else None


@dataclass(frozen=True)
class ContactPattern:
    contacts: tuple[Contact, ...]  # in order of landing
    down: Bools  # (samples, legs)
    floor: float  # the height at which the soles mostly rest
    period: float | None  # of the stride, in frames
    ground_velocity: Floats  # (samples, 3) of the resting feet, level, in units a second; 0 if they hold
    body_speed: Floats  # (samples,), the body's speed over the resting feet
    in_place: bool  # whether the feet walk and the body stays
    loops: bool = False  # whether it is a cycle, so that a contact at its end goes on at its start


def whole_contacts(pattern: ContactPattern) -> list[Contact]:
    """The contacts, with those that a cycle's seam cuts in two joined again. These end after the last sample."""
    count = len(pattern.down)
    ending = {each.leg for each in pattern.contacts if pattern.loops and each.start > 0 and each.end == count}
    heads = {each.leg: each for each in pattern.contacts if each.start == 0 and each.leg in ending}
    return [
        replace(each, end=count - 1 + heads[each.leg].end) if each.end == count and each.leg in heads else each
        for each in pattern.contacts
        if each not in heads.values()
    ]


def without_glimpses(contacts: Sequence[Contact], count: int) -> list[Contact]:
    """Leaves out a contact at either end of a motion of `count` samples that shows only its landing or its lift."""
    least = _GLIMPSE * usual_samples([each for each in contacts if each.start > 0 and each.end != count])

    def is_glimpse(contact: Contact) -> bool:
        heel = contact.heel or (0, 0)
        stands = contact.start == 0 and heel[1] - heel[0] >= least / 2  # A foot that is leaving has lifted its heel.
        return (contact.start == 0 or contact.end == count) and contact.end - contact.start < least and not stands

    return [each for each in contacts if not is_glimpse(each)]


def usual_samples(contacts: Sequence[Contact]) -> float:
    """How long a contact mostly lasts."""
    return float(np.median([contact.end - contact.start for contact in contacts] or [1]))
