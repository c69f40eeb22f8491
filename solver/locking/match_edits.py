"""What the animator has done to a locked clip's footprints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...analysis.contacts.phases import Grip, retimed
from ...geometry.arrays import Floats
from .clip import Clip

Frames = tuple[float, float]  # on which a foot lands and lifts


@dataclass(frozen=True)
class Edit:
    """One footprint of a contact that was edited. A contact whose footprint was duplicated has several."""

    leg: int
    laid: Frames  # of the contact that it was laid for
    now: Frames | None  # None if it was deleted
    place: Floats | None = None  # (4, 4) if it was moved


def repeated(edits: Sequence[Edit], clip: Clip) -> list[Edit]:
    """With the same edits in a loop's other repeats."""
    if clip.repeat is None:
        return list(edits)
    period = float(np.ptp(clip.motion.frames[clip.own]))
    return [
        _later(edit, turn * period, np.linalg.matrix_power(clip.repeat, turn))
        for turn in range(-2, 3)
        for edit in edits
    ]


def edited(grip: Grip, edits: Sequence[Edit], frames: Floats) -> list[tuple[Grip, Edit | None]]:
    """A contact is known by its time, so that edits outlast a change to the clip."""
    down, up = frames[[grip.contact.start, grip.contact.end - 1]]
    own = [edit for edit in edits if edit.leg == grip.contact.leg and down <= sum(edit.laid) / 2 <= up]
    found = [(_timed(grip, edit, frames), edit) for edit in own]
    return [*found] or [(grip, None)]


def _timed(grip: Grip, edit: Edit, frames: Floats) -> Grip:
    if edit.now is None:
        return replace(grip, slides=True)
    if np.allclose(edit.now, edit.laid, rtol=1e-7):
        return grip
    first, last = np.rint(np.interp(edit.now, frames, np.arange(len(frames)))).astype(int).tolist()
    first = min(first, len(frames) - 2)
    return retimed(grip, (first, max(last + 1, first + 2)))


def _later(edit: Edit, frames: float, move: Floats) -> Edit:
    laid = edit.laid[0] + frames, edit.laid[1] + frames
    now = edit.now and (edit.now[0] + frames, edit.now[1] + frames)
    return Edit(edit.leg, laid, now, None if edit.place is None else move @ edit.place)
