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

Hold = tuple[ContactPhases, FootprintEdit | None]  # a contact, and the edit that it obeys

_REPEATS = range(-2, 3)  # enough for a contact that crosses the seam at either end of a tiled loop


def holds_of(
    clip: TravellingClip, edits: Sequence[FootprintEdit], left_alone: Sequence[tuple[int, float]]
) -> list[Hold]:
    """The clip's contacts, leg by leg, as they have been edited. `left_alone` gives a leg and a frame for each contact
    that is to slide as it did."""
    frames, every_edit, holds = clip.motion.frames, _repeated(edits, clip), []
    lap_frames = frames[clip.lap] - frames[0]
    left = [(leg, frame + turn * lap_frames) for leg, frame in left_alone for turn in _REPEATS]
    for phases in clip.phases:
        down, up = frames[[phases.contact.start, phases.contact.end - 1]]
        is_left = any(leg == phases.contact.leg and down <= frame <= up for leg, frame in left)
        holds += _edited(replace(phases, slides=True) if is_left else phases, every_edit, frames)
    return holds


def _repeated(edits: Sequence[FootprintEdit], clip: TravellingClip) -> list[FootprintEdit]:
    """With the same edits in a loop's other repeats."""
    if clip.repeat is None:
        return list(edits)
    period, result = float(clip.motion.frames[clip.lap] - clip.motion.frames[0]), []
    for turn in _REPEATS:
        later = turn * period, np.linalg.matrix_power(clip.repeat, turn)
        result += [FootprintEdit(_later(edit.laid, *later), edit.now and _later(edit.now, *later)) for edit in edits]
    return result


def _edited(phases: ContactPhases, edits: Sequence[FootprintEdit], frames: Floats) -> list[Hold]:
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
