"""Which of a clip's contacts each edited footprint stands for.

A contact is known by its time and not by its number, so that edits outlast a change to the clip.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analysis.contacts.phases import ContactPhases, retimed
from ...geometry.arrays import Floats
from ..footprints import Footprint, FootprintEdit
from .clip import TravellingClip

_REPEATS = range(-2, 3)  # enough for a contact that crosses the seam at either end of a tiled loop


def repeated(edits: Sequence[FootprintEdit], clip: TravellingClip) -> list[FootprintEdit]:
    """With the same edits in a loop's other repeats."""
    if clip.repeat is None:
        return list(edits)
    period, result = float(np.ptp(clip.motion.frames[clip.own])), []
    for turn in _REPEATS:
        later = turn * period, np.linalg.matrix_power(clip.repeat, turn)
        result += [FootprintEdit(_later(edit.laid, *later), edit.now and _later(edit.now, *later)) for edit in edits]
    return result


def edited(
    phases: ContactPhases, edits: Sequence[FootprintEdit], frames: Floats
) -> list[tuple[ContactPhases, FootprintEdit | None]]:
    """The contact as each of its edits has it, or just as it is if it has none."""
    down, up = frames[[phases.contact.start, phases.contact.end - 1]]
    own = [edit for edit in edits if edit.laid.leg == phases.contact.leg and down <= edit.laid.middle_frame <= up]
    return [(_timed(phases, edit, frames), edit) for edit in own] or [(phases, None)]


def _timed(phases: ContactPhases, edit: FootprintEdit, frames: Floats) -> ContactPhases:
    if edit.now is None:
        return replace(phases, slides=True)
    if edit.retimed_to is None:
        return phases
    first, last = np.rint(np.interp(edit.retimed_to, frames, np.arange(len(frames)))).astype(int).tolist()
    first = min(first, len(frames) - 2)
    return retimed(phases, (first, max(last + 1, first + 2)))


def _later(footprint: Footprint, frames: float, move: Floats) -> Footprint:
    down, up = footprint.frame_down + frames, footprint.frame_up + frames
    return replace(footprint, frame_down=down, frame_up=up, place=move @ footprint.place)
