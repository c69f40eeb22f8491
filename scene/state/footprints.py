"""Footprints: one still empty for each contact, drawn as a red or a blue sole."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object
from mathutils import Matrix

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.signals import ramp
from ..core.transaction import Transaction
from ..world.paths import worlds_of
from .control_objects import add_control, control_name, controls_of, discard_controls, store
from .saved_walk import Walk

_LAID = "footfall_laid"  # leg, number, both frames and the matrix, as Footfall left them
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
class Footprint:
    leg: int
    number: int  # which of that leg's contacts it was laid for
    frame_down: float
    frame_up: float
    place: Floats  # (4, 4) foot space -> world space


@dataclass(frozen=True)
class Found:
    obj: Object
    laid: Footprint
    now: Footprint  # the very same record, if the animator has not touched it


@dataclass(frozen=True)
class SoleShape:
    side: int  # -1 left, 1 right
    back: float  # along foot space's Y
    front: float


def lay_footprints(
    walk: Walk, prints: list[Footprint], soles: list[SoleShape], change: Transaction
) -> tuple[set[Object], list[str]]:
    """Replaces the walk's footprints; `soles` has one entry for each leg. Returns the objects, and warnings.

    The old objects are used again where they can be, since removing one searches the whole file.
    """
    old = footprint_objects(walk)
    change.discard_if_unused(*{obj.data for obj in old if obj.data})
    pictures = {side: _sole_picture(side, change) for side in {sole.side for sole in soles}}
    spare = {obj.name: obj for obj in old if not (obj.parent or obj.constraints or obj.animation_data)}
    laid = set()
    for order, footprint in enumerate(sorted(prints, key=lambda each: each.frame_down), 1):
        sole = soles[footprint.leg]
        label = f"{order:03}.{'L' if sole.side < 0 else 'R'}"
        if obj := spare.pop(control_name(walk, label), None):
            change.on_failure(partial(_put, obj, *_state_of(obj)))
        else:
            obj = _add_footprint(walk, label, pictures[sole.side], change)
        size, frames = sole.front - sole.back, (footprint.frame_down, footprint.frame_up)
        record = [float(footprint.leg), footprint.number, *frames, *footprint.place.flat]
        _put(obj, Matrix(footprint.place.tolist()), frames, record, size, (-0.5, sole.back / size))
        laid.add(obj)
    store(walk, {"footprints": len(prints)}, change)
    return laid, discard_controls([obj for obj in old if obj not in laid], change)


def _add_footprint(walk: Walk, label: str, picture: Image, change: Transaction) -> Object:
    obj: Any = add_control(walk, "footprint", label, change)
    obj.empty_display_type, obj.data, obj.empty_image_depth = "IMAGE", picture, "FRONT"
    obj.use_empty_image_alpha, obj.color, obj.lock_scale = True, (1, 1, 1, 0.6), (True, True, True)
    obj.lock_location[2] = True  # Or a drag in a tilted view would take it into the floor or the air.
    return obj  # type: ignore[no-any-return]


def _state_of(obj: Any) -> tuple[Any, ...]:
    frames = obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up
    return obj.matrix_basis.copy(), frames, obj[_LAID].to_list(), obj.empty_display_size, obj.empty_image_offset[:]


def _put(obj: Any, place: Matrix, frames: Any, record: Any, size: float, offset: Any) -> None:
    obj.matrix_world, obj.empty_display_size, obj.empty_image_offset, obj[_LAID] = place, size, offset, record
    obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up = frames


def footprint_objects(walk: Walk) -> list[Any]:
    return controls_of(walk, "footprint", expected=walk.get("footprints", 0))


def discard_pictures(change: Transaction) -> None:
    change.discard_if_unused(*(image for image in bpy.data.images if image.get(_PICTURE)))


def read_footprints(walk: Walk) -> list[Found]:
    """In order of time."""
    objects = footprint_objects(walk)
    records = np.array([obj[_LAID].to_list() for obj in objects]).reshape(-1, 20)
    timings = [[obj.footfall_footprint.frame_down, obj.footfall_footprint.frame_up] for obj in objects]
    places, laid_places = worlds_of(objects), records[:, 4:].reshape(-1, 4, 4)
    noise = 1e-5 + 3e-7 * np.abs(places).max(axis=(1, 2), keepdims=True)
    is_edited = (np.abs(places - laid_places) > noise).any(axis=(1, 2))
    is_edited |= (np.reshape(timings, (-1, 2)) != records[:, 2:4].astype(np.float32)).any(axis=1)
    found = []
    for i, (leg, number, down, up) in enumerate(records[:, :4].tolist()):
        laid = Footprint(int(leg), int(number), down, up, laid_places[i])
        found.append(Found(objects[i], laid, _moved(objects[i], laid, places[i], timings[i]) if is_edited[i] else laid))
    return sorted(found, key=lambda each: each.now.frame_down)


def count_edits(walk: Walk) -> int:
    """How many footprints the animator has moved, retimed, added or deleted."""
    found = read_footprints(walk)
    laid: int = walk.get("footprints", 0)
    return sum(each.now is not each.laid for each in found) + abs(laid - len(found))


def require_in_order(found: list[Found]) -> None:
    """Each foot must leave one footprint before it lands on the next."""
    latest: dict[int, Found] = {}
    for each in found:
        before = latest.get(each.now.leg)
        if each.now is not each.laid and each.now.frame_up < each.now.frame_down + 1:
            raise singled_out(
                each.obj, "lifts less than a frame after it lands. Change its timing in the Footfall panel"
            )
        if before and each.now.frame_down < before.now.frame_up + 0.5:
            culprit, other = (before, each) if each.now is each.laid else (each, before)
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


def _moved(obj: Object, laid: Footprint, place: Floats, timing: list[float]) -> Footprint:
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
        cover = ramp(((1 - np.sqrt(((x - cx) / rx) ** 2 + ((y - cy) / ry) ** 2)) * rx).max(axis=0), -0.008, 0.008)
        picture = change.made(bpy.data.images.new(f"Footfall Sole.{'L' if side < 0 else 'R'}", 28, 64, alpha=True))
        pixels: Any = picture.pixels
        pixels.foreach_set(np.dstack([np.ones((64, 28, 3)) * _COLOURS[side], cover]).astype(np.float32).ravel())
        picture.pack()
        picture[_PICTURE] = side
    return picture
