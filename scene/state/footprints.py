"""Footprints: one still empty for each contact, drawn as a red or a blue sole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object
from mathutils import Matrix

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import linearstep
from ...solver.body.body import Body, Leg
from ...solver.footprints import Footprint, FootprintEdit, is_moved
from ..core.transaction import Transaction
from ..world.paths import worlds_of
from .control_objects import add_control, control_name, controls_of, discard_controls, store
from .saved_walk import Walk

LAID = "laid_footprints"  # on a walk's entry
LEG, NUMBER = "footfall_leg", "footfall_number"  # on a footprint: which of those it is, or is a copy of
_RESTS = "footfall_rests"  # on a footprint whose parent is the moving ground
_SMALLEST_SOLE = 0.1  # leg lengths
_PICTURE = "footfall_sole"
_COLOURS = {-1: (0.9, 0.12, 0.1), 1: (0.1, 0.35, 0.95)}
_PADS = (  # ellipses in a sole of length 1, as their middles and radii: the heel, the edge, the ball and five toes
    (0.005, 0.17, 0.125, 0.16),
    (0.055, 0.4, 0.085, 0.25),
    (0.0, 0.62, 0.18, 0.16),
    (-0.115, 0.9, 0.062, 0.085),
    (-0.012, 0.885, 0.036, 0.055),
    (0.062, 0.86, 0.032, 0.05),
    (0.125, 0.82, 0.028, 0.045),
    (0.175, 0.765, 0.024, 0.04),
)


@dataclass(frozen=True)
class FootprintObject:
    obj: Object
    laid: Footprint
    now: Footprint  # the very same record, if the animator has not touched it

    @property
    def is_edited(self) -> bool:
        return self.now is not self.laid


def lay_footprints(
    walk: Walk, body: Body, prints: Sequence[Footprint], edits: Sequence[FootprintEdit], change: Transaction
) -> list[str]:
    """Replaces the walk's footprints with these, and makes these edits to them again. Returns warnings.

    The old objects are used again where they can be, since removing one searches the whole file.
    """
    old, edited = footprint_objects(walk), {_identity(edit.laid) for edit in edits}
    shown = [each for each in prints if _identity(each) not in edited] + [edit.now for edit in edits if edit.now]
    change.discard_if_unused(*{obj.data for obj in old if obj.data})
    pictures = {side: _sole_picture(side, change) for side in {leg.side for leg in body.legs}}
    spare = {obj.name: obj for obj in old if not (_has_own_parent(obj) or obj.constraints or obj.animation_data)}
    soles, used = [_sole_extent(leg) for leg in body.legs], set()
    for order, footprint in enumerate(sorted(shown, key=lambda each: each.frame_down), 1):
        side, (back, size) = body.legs[footprint.leg].side, soles[footprint.leg]
        label = f"{order:03}.{'L' if side < 0 else 'R'}"
        if obj := spare.pop(control_name(walk, label), None):
            change.on_failure(partial(_put, obj, *_state_of(obj)))
        else:
            obj = _add_footprint(walk, label, pictures[side], change)
        rest_on(obj, None, np.eye(4), change)
        frames = footprint.frame_down, footprint.frame_up
        _put(obj, Matrix(footprint.place.tolist()), frames, _identity(footprint), size, (-0.5, back / size))
        used.add(obj)
    store(walk, {LAID: as_table(prints)}, change)
    return discard_controls([obj for obj in old if obj not in used], change)


def as_table(prints: Sequence[Footprint]) -> dict[str, Any]:
    """As a walk's entry holds them: one array for each field."""
    return {
        field.name: np.array([getattr(each, field.name) for each in prints], float).ravel()
        for field in fields(Footprint)
    }


def laid_footprints(walk: Walk) -> list[Footprint]:
    """As Footfall left them, whatever has become of them since."""
    if not (table := walk.get(LAID)):
        return []
    columns = (table[name].to_list() for name in ("leg", "number", "frame_down", "frame_up"))
    rows = zip(*columns, np.reshape(table["place"], (-1, 4, 4)), strict=True)
    return [Footprint(int(leg), int(number), down, up, place) for leg, number, down, up, place in rows]


def _identity(footprint: Footprint) -> tuple[int, int]:
    return footprint.leg, footprint.number


def _sole_extent(leg: Leg) -> tuple[float, float]:
    """The back of the sole along foot space's Y, and its length. A hoof or a claw still needs something to click on."""
    back, front = leg.foot.outline[[0, -1], 1].tolist()
    least = _SMALLEST_SOLE / 2 * leg.chain.length
    back, front = min(back, -least), max(front, least)
    return back, front - back


def _add_footprint(walk: Walk, label: str, picture: Image, change: Transaction) -> Object:
    obj: Any = add_control(walk, "footprint", label, change)
    obj.empty_display_type, obj.data, obj.empty_image_depth = "IMAGE", picture, "FRONT"
    obj.use_empty_image_alpha, obj.color, obj.lock_scale = True, (1, 1, 1, 0.6), (True, True, True)
    obj.lock_location[2] = True  # Or a drag in a tilted view would take it into the floor or the air.
    return obj  # type: ignore[no-any-return]


def _state_of(obj: Any) -> tuple[Any, ...]:
    frames = obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up
    return obj.matrix_basis.copy(), frames, (obj[LEG], obj[NUMBER]), obj.empty_display_size, obj.empty_image_offset[:]


def _put(obj: Any, place: Matrix, frames: Any, identity: Any, size: float, offset: Any) -> None:
    obj.matrix_basis, obj.empty_display_size, obj.empty_image_offset = place, size, offset
    obj[LEG], obj[NUMBER] = identity
    obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up = frames


def rest_on(footprint: Object, support: Object | None, inverse: Floats, change: Transaction) -> None:
    """Has a footprint go with the object that it lies on. Its own transform stays its place in still space."""
    if _has_own_parent(footprint) or (support is None and not footprint.get(_RESTS)):
        return
    change.on_failure(partial(footprint.__setitem__, _RESTS, footprint.get(_RESTS, False)))
    footprint[_RESTS] = support is not None
    old_inverse = footprint.matrix_parent_inverse.copy()
    change.on_failure(partial(setattr, footprint, "matrix_parent_inverse", old_inverse))
    change.set(footprint, "parent", support)
    footprint.matrix_parent_inverse = Matrix(inverse.tolist())


def places_of(objects: list[Object]) -> Floats:
    """In the world, or on a moving ground in its still space."""
    places = worlds_of(objects)
    for i in (i for i, obj in enumerate(objects) if obj.get(_RESTS)):
        places[i] = np.array(objects[i].matrix_basis)
    return places


def _has_own_parent(footprint: Object) -> bool:
    return footprint.parent is not None and not footprint.get(_RESTS)


def footprint_objects(walk: Walk) -> list[Any]:
    return controls_of(walk, "footprint", expected=len(walk[LAID]["leg"]) if walk.get(LAID) else 0)


def discard_pictures(change: Transaction) -> None:
    change.discard_if_unused(*(image for image in bpy.data.images if image.get(_PICTURE)))


def read_footprints(walk: Walk) -> list[FootprintObject]:
    """Those that are in the file, in order of time."""
    laid = {_identity(each): each for each in laid_footprints(walk)}
    objects = [obj for obj in footprint_objects(walk) if (obj.get(LEG), obj.get(NUMBER)) in laid]
    originals = [laid[obj[LEG], obj[NUMBER]] for obj in objects]
    timings = [(obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up) for obj in objects]
    laid_timings = np.array([(each.frame_down, each.frame_up) for each in originals], np.float32)
    places = places_of(objects)
    is_edited = is_moved(places, np.reshape([each.place for each in originals], (-1, 4, 4)))
    is_edited |= np.not_equal(timings, laid_timings).reshape(-1, 2).any(axis=1)
    found = [
        FootprintObject(obj, was, _as_edited(obj, was, place, timing) if differs else was)
        for obj, was, place, timing, differs in zip(objects, originals, places, timings, is_edited, strict=True)
    ]
    return sorted(found, key=lambda each: each.now.frame_down)


def edits_of(walk: Walk, found: list[FootprintObject]) -> list[FootprintEdit]:
    """What the animator has moved, turned, retimed, duplicated or deleted. `found` is from `read_footprints`."""
    copies = Counter(_identity(each.laid) for each in found)
    deleted = [FootprintEdit(laid, None) for laid in laid_footprints(walk) if not copies[_identity(laid)]]
    changed = (each for each in found if each.is_edited or copies[_identity(each.laid)] > 1)
    return deleted + [FootprintEdit(each.laid, each.now) for each in changed]


def count_edits(walk: Walk) -> int:
    """How many footprints the animator has moved, retimed, added or deleted."""
    return sum(edit.now is not edit.laid for edit in edits_of(walk, read_footprints(walk)))


def require_in_order(found: list[FootprintObject]) -> None:
    """Each foot must leave one footprint before it lands on the next."""
    latest: dict[int, FootprintObject] = {}
    for each in found:
        before = latest.get(each.now.leg)
        if each.is_edited and each.now.frame_up < each.now.frame_down + 1:
            raise singled_out(
                each.obj, "lifts less than a frame after it lands. Change its timing in the Footfall panel"
            )
        if before and each.now.frame_down < before.now.frame_up + 0.5:
            culprit, other = (each, before) if each.is_edited else (before, each)
            raise singled_out(
                culprit.obj,
                f"overlaps '{other.obj.name}' in time. Change its timing in the Footfall panel, or delete it",
            )
        latest[each.now.leg] = each


class FootprintRefusal(Refusal):
    def __init__(self, message: str, footprint: Object) -> None:
        super().__init__(message)
        self.footprint = footprint


def singled_out(footprint: Object, fault: str) -> FootprintRefusal:
    return FootprintRefusal(f"The footprint '{footprint.name}' {fault}", footprint)


def select_only(obj: Object) -> None:
    view_layer = bpy.context.view_layer
    if obj.visible_get():
        for other in list(view_layer.objects.selected):
            other.select_set(False)
        obj.select_set(True)
        if bpy.context.mode == "OBJECT":
            view_layer.objects.active = obj


def _as_edited(obj: Object, laid: Footprint, place: Floats, timing: tuple[float, float]) -> Footprint:
    if np.linalg.det(place) <= 0:
        raise singled_out(obj, "is mirrored or flattened. Clear its scale")
    upright = rotations.transform(rotations.basis(place[:3, 0], place[:3, 1]), place[:3, 3])
    return Footprint(laid.leg, laid.number, timing[0], timing[1], upright)


def _sole_picture(side: int, change: Transaction) -> Image:
    """Packed, so that the file shows it without the add-on."""
    picture = next((image for image in bpy.data.images if image.get(_PICTURE) == side and not image.library), None)
    if picture is None:
        y, x = np.ogrid[0:1:64j, -0.22:0.22:28j]
        x = x * side  # The big toe is on the inner side.
        cx, cy, rx, ry = np.transpose(_PADS)[..., None, None]
        cover = linearstep(((1 - np.sqrt(((x - cx) / rx) ** 2 + ((y - cy) / ry) ** 2)) * rx).max(axis=0), -0.008, 0.008)
        picture = change.made(bpy.data.images.new(f"Footfall Sole.{'L' if side < 0 else 'R'}", 28, 64, alpha=True))
        pixels: Any = picture.pixels
        pixels.foreach_set(np.dstack([np.ones((64, 28, 3)) * _COLOURS[side], cover]).astype(np.float32).ravel())
        picture.pack()
        picture[_PICTURE] = side
    return picture
