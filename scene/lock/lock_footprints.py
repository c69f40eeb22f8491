"""A lock's contacts as footprints."""

from collections import Counter
from dataclasses import replace

import numpy as np
from mathutils import Matrix

from ...analysis.sampled_motion import SampledMotion
from ...solver.body.body import Body
from ...solver.footprints import Footprint, FootprintEdit, is_moved
from ...solver.locking.lock import Lock
from ...solver.locking.pin_feet import PinnedContact
from ..core.transaction import Transaction
from ..state.footprints import edits_of, laid_footprints, lay_footprints, read_footprints, require_in_order, singled_out
from ..state.saved_walk import Walk

_MOST_MISS, _MOST_STRAIN = 0.01, 0.5  # leg lengths
_SAME_PLACE, _SAME_TURN = 1e-4, 1e-3  # leg lengths; radians


def read_edits(walk: Walk) -> list[FootprintEdit]:
    """Refuses footprints that overlap in time."""
    found = read_footprints(walk)
    require_in_order(found)
    return edits_of(walk, found)


def require_in_reach(walk: Walk, motion: SampledMotion, solved: Lock) -> None:
    """Blames the edited footprint that is nearest in time to the worst strain."""
    trouble = np.maximum(np.divide(solved.misses, _MOST_MISS), np.divide(solved.strains, _MOST_STRAIN))
    edited = [each for each in read_footprints(walk) if each.is_edited]
    if edited and trouble.max() > motion.leg_length:
        frame = motion.frames[solved.pins[int(trouble.argmax())].phases.flattest]
        culprit = min(edited, key=lambda each: abs(each.now.middle_frame - frame))
        raise singled_out(
            culprit.obj, f"is out of the legs' reach near frame {frame:.0f}. Move it nearer to the others"
        )


def show_pins(
    walk: Walk, body: Body, motion: SampledMotion, pins: list[PinnedContact], change: Transaction
) -> list[str]:
    """Lays a footprint for each pin, unless the ones that the lock has still fit. Returns warnings."""
    prints, edits = _footprints(motion, pins)
    if not _are_alike(prints, laid_footprints(walk), motion.leg_length):
        return lay_footprints(walk, body, prints, edits, change)
    standing = {(each.now.leg, each.now.frame_down): each for each in read_footprints(walk)}
    for now in (edit.now for edit in edits if edit.now and edit.moved_to is not None):
        if (found := standing.get((now.leg, now.frame_down))) and is_moved(found.now.place, now.place):
            change.set(found.obj, "matrix_world", Matrix(now.place.tolist()))  # down onto the ground
    return []


def _footprints(motion: SampledMotion, pins: list[PinnedContact]) -> tuple[list[Footprint], list[FootprintEdit]]:
    """One footprint for each contact as it would be with no edits, and the edits that make those into the pins."""
    shown = [(_unedited(motion, pin), pin) for pin in pins if pin.edit or not pin.phases.slides]
    # Where a footprint was duplicated, the copy that is still in its place says where that is.
    shown.sort(key=lambda pair: (pair[0].frame_down, pair[0].leg, pair[0].place is not pair[1].place))
    laid: dict[tuple[int, float], Footprint] = {}
    counts, edits = Counter[int](), []
    for footprint, pin in shown:
        if (contact := (footprint.leg, footprint.frame_down)) not in laid:
            laid[contact] = replace(footprint, number=counts[footprint.leg])
            counts[footprint.leg] += 1
        if pin.edit:
            now = pin.edit.now and replace(pin.edit.now, number=laid[contact].number, place=pin.place)
            edits.append(FootprintEdit(laid[contact], now))
    return list(laid.values()), edits


def _unedited(motion: SampledMotion, pin: PinnedContact) -> Footprint:
    if pin.edit is None:
        down, up = motion.frames[[pin.contact.start, pin.contact.end - 1]].tolist()
        return Footprint(pin.contact.leg, 0, down, up, pin.place)
    is_in_place = pin.edit.now and pin.edit.moved_to is None
    return replace(pin.edit.laid, place=pin.place) if is_in_place else pin.edit.laid


def _are_alike(ours: list[Footprint], theirs: list[Footprint], leg_length: float) -> bool:
    timings = [[(each.leg, each.frame_down, each.frame_up) for each in prints] for prints in (ours, theirs)]
    if timings[0] != timings[1]:
        return False
    gaps = np.abs(np.subtract([each.place for each in ours], [each.place for each in theirs]))
    return bool(gaps[..., 3].max() < _SAME_PLACE * leg_length and gaps[..., :3].max() < _SAME_TURN)
