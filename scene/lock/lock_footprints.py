"""A lock's contacts as footprints, and what the animator has done to them."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...analysis.sampled_motion import BALL, LegMotion, Motion
from ...geometry.arrays import Floats
from ...solver.locking.lock import Lock
from ...solver.locking.match_edits import Edit
from ...solver.locking.pin_feet import Plant
from ..core.transaction import Transaction
from ..state.control_objects import store
from ..state.footprints import (
    Footprint,
    Found,
    SoleShape,
    lay_footprints,
    read_footprints,
    require_in_order,
    singled_out,
)
from ..state.saved_walk import Walk

_CONTACTS = "contacts"  # JSON: leg, frame down and frame up of all that were laid, which tells what has been deleted
_MOST_MISS, _MOST_STRAIN = 0.01, 0.5  # legs
_SMALLEST_SOLE = 0.12  # legs; a hoof or a claw still needs something to click on


def read_edits(walk: Walk) -> list[Edit]:
    found = read_footprints(walk)
    require_in_order(found)
    counts = Counter(_contact(each.laid) for each in found)
    touched = {_contact(each.laid) for each in found if each.now is not each.laid}
    deleted = [Edit(leg, (down, up), None) for leg, down, up in _laid_for(walk) if not counts[leg, down, up]]
    return deleted + [_edit(each) for each in found if _contact(each.laid) in touched]


def require_in_reach(walk: Walk, motion: Motion, solved: Lock) -> None:
    """Blames the edited footprint that is nearest in time to the worst strain."""
    trouble = np.maximum(np.divide(solved.misses, _MOST_MISS), np.divide(solved.strains, _MOST_STRAIN))
    edited = [each for each in read_footprints(walk) if each.now is not each.laid]
    if edited and trouble.max() > motion.leg_length:
        frame = motion.frames[solved.plants[int(trouble.argmax())].grip.flattest]
        culprit = min(edited, key=lambda each: abs((each.now.frame_down + each.now.frame_up) / 2 - frame))
        raise singled_out(
            culprit.obj, f"is out of the legs' reach near frame {frame:.0f}. Move it nearer to the others"
        )


def show_plants(walk: Walk, motion: Motion, plants: list[Plant], change: Transaction) -> list[str]:
    """The footprints that stand for these plants stay as they are, and are laid afresh only if the clip has changed."""
    kept = [plant for plant in plants if plant.edit or not plant.grip.slides]
    prints = [_footprint(motion, plant) for plant in kept]
    contacts = sorted({_contact(footprint) for footprint in prints})
    pairs = [(footprint, plant) for footprint, plant in zip(prints, kept, strict=True) if not plant.grip.slides]
    found = read_footprints(walk)
    store(walk, {_CONTACTS: json.dumps(contacts)}, change)
    standing = _matched(found, pairs, 1e-4 * motion.leg_length) if contacts == _laid_for(walk) else None
    if standing is not None:
        for each, moved in standing:
            if not np.allclose(each.now.place, moved.place, atol=1e-5):
                change.set(each.obj, "matrix_world", Matrix(moved.place.tolist()))  # down onto the ground
        return []
    soles = [_sole_shape(leg) for leg in motion.legs]
    numbered = [replace(each, number=n) for n, (each, _) in enumerate(pairs)]
    objects, warnings = lay_footprints(walk, numbered, soles, change)
    edited = {(number, *_contact(footprint)): plant for number, (footprint, plant) in enumerate(pairs) if plant.edit}
    for each in read_footprints(walk) if edited else ():
        if each.now is each.laid and (plant := edited.get((each.laid.number, *_contact(each.laid)))):
            _edit_again(each.obj, plant)
    return warnings


def _laid_for(walk: Walk) -> list[tuple[int, float, float]]:
    return [(leg, down, up) for leg, down, up in json.loads(walk.get(_CONTACTS, "[]"))]


def _contact(footprint: Footprint) -> tuple[int, float, float]:
    return footprint.leg, footprint.frame_down, footprint.frame_up


def _edit(found: Found) -> Edit:
    laid, now = found.laid, found.now
    is_moved = not np.allclose(now.place, laid.place, rtol=3e-7, atol=1e-5)
    return Edit(
        laid.leg, (laid.frame_down, laid.frame_up), (now.frame_down, now.frame_up), now.place if is_moved else None
    )


def _footprint(motion: Motion, plant: Plant) -> Footprint:
    """As it is laid before any edit, so that the edit can be read from it again."""
    contact, edit = plant.contact, plant.edit
    down, up = edit.laid if edit else motion.frames[[contact.start, contact.end - 1]].tolist()
    return Footprint(contact.leg, 0, down, up, plant.home if edit and edit.place is not None else plant.place)


def _matched(
    found: list[Found], pairs: list[tuple[Footprint, Plant]], tolerance: float
) -> list[tuple[Found, Plant]] | None:
    """Each footprint with its plant, unless one that the animator has not moved is no longer where its foot is."""
    by_time = {(each.now.leg, each.now.frame_down): each for each in found}
    matches = []
    for footprint, plant in pairs:
        edit = plant.edit
        each = by_time.get((footprint.leg, edit.now[0] if edit and edit.now else footprint.frame_down))
        if each is None or not (edit or _is_near(each.now.place, plant.place, tolerance)):
            return None
        if edit and edit.place is not None:
            matches.append((each, plant))
    return matches if len(pairs) == len(found) else None


def _is_near(place: Floats, other: Floats, tolerance: float) -> bool:
    return np.allclose(place[:3, 3], other[:3, 3], rtol=1e-6, atol=tolerance) and np.allclose(
        place[:3, :3], other[:3, :3], atol=1e-3
    )


def _edit_again(footprint: Any, plant: Plant) -> None:
    if plant.edit and plant.edit.now:
        footprint.matrix_world = Matrix(plant.place.tolist())
        footprint.footfall_footprint.frame_down, footprint.footfall_footprint.frame_up = plant.edit.now


def _sole_shape(leg: LegMotion) -> SoleShape:
    back, _, front = (leg.rest_marks - leg.rest_marks[BALL]) @ leg.sole.axes[:, 1]
    padding = max(_SMALLEST_SOLE * leg.length - (front - back), 0) / 2
    return SoleShape(-1 if leg.map.side == "LEFT" else 1, float(back - padding), float(front + padding))
