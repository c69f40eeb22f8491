"""What a lock has to say: Measure's drift before and after, and where a foot still slides, with the cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.contacts.drift import VISIBLE_DRIFT, MeasuredContact, made_worse, worst_drift
from ...analysis.soft_soles import loose_soles
from ...geometry.arrays import length
from ...solver.locking.clip import TravellingClip
from ...solver.locking.lock import Lock
from ..core.sampling import frames_per_second
from ..core.units import length_text

_VISIBLE_MISS, _VISIBLE_STRAIN, _VISIBLE_MEND = 0.002, 0.2, 0.01  # leg lengths
_CONTACTS_NAMED = 3


@dataclass(frozen=True)
class LockResult:
    clip: TravellingClip
    solved: Lock
    before: list[MeasuredContact]
    after: list[MeasuredContact]
    rig_miss: float  # how far the rig keeps a foot from where it was sent
    whole_frames: bool = False  # whether only they have keys
    left_alone: Sequence[MeasuredContact] = ()  # since holding them made them worse

    @property
    def drift(self) -> tuple[float, float]:
        return worst_drift(self.before), worst_drift(self.after)

    @property
    def spoiled(self) -> MeasuredContact | None:
        """The worst of the contacts that slide visibly more than they did."""
        worse = made_worse(self.before, self.after, VISIBLE_DRIFT * self.clip.motion.leg_length)
        return max(worse, key=lambda contact: contact.drift, default=None)


def message(result: LockResult, speed: float | None = None) -> str:
    """`speed` is that of a cycle along its path."""
    held, motion = sum(not pin.phases.slides for pin in result.solved.pins), result.clip.motion
    pace = "" if speed is None else f" at {length_text(speed)}/s"
    before, after = map(length_text, result.drift)
    text = f"Locked {held} contact{'s' * (held != 1)}{pace}. Drift before: {before}; after: {after}"
    mend = result.clip.mends.get(motion.bone_map.pelvis, np.eye(4)[None])
    if (moved := float(length(mend[:, :3, 3]).max())) > _VISIBLE_MEND * motion.leg_length:
        text += f". The whole body was moved by up to {length_text(moved)}, to keep its feet on the floor"
    return text


def warnings(result: LockResult) -> list[str]:
    loose = (sole.message(length_text) for sole in loose_soles(result.clip.motion, result.clip.contacts))
    return [*_about_the_body(result), *_about_sliding_feet(result), *loose]


def _about_the_body(result: LockResult) -> Iterator[str]:
    clip, solved, motion = result.clip, result.solved, result.clip.motion
    if clip.in_place:
        speed = float(length(clip.travel[-1, :3, 3]) / np.ptp(motion.frames[clip.own])) * frames_per_second()
        yield (
            f"The clip walks in place, so its feet are locked to a floor that moves at {length_text(speed)}/s. "
            "Give it a path to make it travel"
        )
    for amounts, visible, fault in (
        (solved.misses, _VISIBLE_MISS, "A leg falls {} short of its footprint"),
        (solved.strains, _VISIBLE_STRAIN, "The body gives way by {} to reach a footprint"),
    ):
        if max(amounts) > visible * motion.leg_length:
            frame = motion.frames[solved.pins[int(np.argmax(amounts))].phases.flattest]
            yield (
                f"{fault.format(length_text(max(amounts)))} near frame {frame:.0f}. Move that footprint, or match the "
                "character's travel to its stride"
            )
    if result.rig_miss > VISIBLE_DRIFT * motion.leg_length:
        miss = length_text(result.rig_miss)
        yield f"The rig keeps a foot {miss} from its place. Look for limits or drivers on its legs"


def _about_sliding_feet(result: LockResult) -> Iterator[str]:
    """The worst first."""
    visible = (each for each in result.after if each.drift > VISIBLE_DRIFT * result.clip.motion.leg_length)
    worst_first = sorted(visible, key=lambda contact: -contact.drift)
    sliding = [(contact, cause) for contact in worst_first if (cause := _cause(result, contact))]
    for contact, cause in sliding[:_CONTACTS_NAMED]:
        yield (
            f"'{contact.foot}' still slides by {length_text(contact.drift)} in frames {contact.frame_start:.0f} to "
            f"{contact.frame_end:.0f}, since {cause}"
        )
    if more := len(sliding[_CONTACTS_NAMED:]):
        yield f"Feet slide less in {more} more contact{'s' * (more != 1)}. Press Measure Walk to list them all"


def _cause(result: LockResult, contact: MeasuredContact) -> str:
    """Why it slides, and the remedy. Empty if the animator has deleted its footprint."""
    motion, solved = result.clip.motion, result.solved
    found = [
        (pin, miss)
        for pin, miss in zip(solved.pins, solved.misses, strict=True)
        if motion.legs[pin.contact.leg].name == contact.foot
        and contact.meets(*motion.frames[[pin.contact.start, pin.contact.end - 1]])
    ]
    if any(pin.edit and pin.phases.slides for pin, _ in found):
        return ""
    if any(contact.overlaps(each) for each in result.left_alone):
        return "holding it made it worse. Look for limits, drivers or constraints on that leg"
    if any(pin.phases.slides for pin, _ in found):
        return "a slide of over a leg's length is taken to be meant. If it is not, slow the character's travel"
    if any(miss > _VISIBLE_MISS * motion.leg_length for _, miss in found):
        return "the leg cannot reach its footprint. Move that nearer to the others"
    if result.rig_miss > _VISIBLE_MISS * motion.leg_length:
        return "the rig keeps it from its place. Look for limits or drivers on that leg"
    if result.whole_frames:
        return "a BVH has one pose a frame, and the foot strays between them. Write a .blend or a glTF to avoid that"
    return "it skims the floor there. Set Lands and Lifts on its footprint to take that in, or lift it in the original"
