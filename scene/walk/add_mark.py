"""Add Mark."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import length
from ...solver.planning.path import Waypoint
from ..core.transaction import Transaction, transaction
from ..rig.placement import read_placement
from ..rig.rig import read_rig
from ..state import saved_plan, walk_sequence
from ..state.marks import marks_in
from ..state.saved_walk import settings_of
from ..world import paths
from ..world.grounds import read_ground
from .read_inputs import require_ready

_NEAR, _AHEAD, _DROPPED_FROM, _SIZE = 0.5, 3.0, 1.0, 0.5  # hip heights
_PICTURE, _COLOUR = "footfall_mark_picture", (1.0, 0.7, 0.05)


def add_mark(armature: Object, name: str = "") -> Object:
    """Adds a mark to the walk's, on the ground under the 3D cursor, and facing the way that leads there.

    If the cursor is at the start or at a mark, the new one goes a few steps beyond the last.
    """
    require_ready(armature)
    walk = walk_sequence.require_walk(armature, name)
    if walk.kind != "WALK" or (settings := settings_of(walk)) is None:
        raise Refusal(f"'{walk.name}' has no route to mark. Press Generate Walk first")
    if settings.marks and (settings.marks.library or settings.marks.override_library):
        raise Refusal(f"The marks in '{settings.marks.name}' are from a library file. Make that collection local first")
    size, start = (
        read_placement(read_rig(armature)).body.hip_height,
        saved_plan.load_plan(walk).trajectory.at(np.zeros(1)),
    )
    places = [Waypoint(start.position[0], float(start.heading[0])), *map(paths.waypoint_of, marks_in(settings.marks))]
    last, spot = places[-1], np.array(bpy.context.scene.cursor.location)
    if min(length((spot - each.position)[:2]) for each in places) < _NEAR * size:
        spot = last.position + _AHEAD * size * last.forward
    ground = settings.ground_object or settings.ground_collection
    height = read_ground(ground).under(spot[None], _DROPPED_FROM * size)[0][0] if ground else np.nan
    spot[2] = last.position[2] if np.isnan(height) else height

    with transaction(armature) as change:
        if settings.marks is None:
            collection = change.made(bpy.data.collections.new(f"{armature.name} Marks"))
            bpy.context.scene.collection.children.link(collection)
            change.set(settings, "marks", collection)
        mark: Any = change.made(bpy.data.objects.new(f"Mark {len(places):02}", None))
        settings.marks.objects.link(mark)
        mark.location, mark.rotation_euler.z = spot, rotations.wrapped(rotations.heading_of(last.position - spot))
        mark.empty_display_type, mark.empty_display_size, mark.show_name = "IMAGE", _SIZE * size, True
        mark.data, mark.use_empty_image_alpha, mark.empty_image_depth = _arrow_picture(change), True, "FRONT"
        mark.lock_location[2], mark.lock_rotation[:2], mark.hide_render = True, (True, True), True
    added: Object = mark
    return added


def _arrow_picture(change: Transaction) -> Image:
    """A ring with an arrow that points along -Y. Packed, so that the file shows it without the add-on."""
    picture = next((image for image in bpy.data.images if image.get(_PICTURE) and not image.library), None)
    if picture is None:
        y, x = np.ogrid[-1:1:64j, -1:1:64j]
        is_ring, is_head = np.abs(np.hypot(x, y) - 0.9) < 0.08, (y < 0) & (np.abs(x) < (y + 0.8) * 0.6)
        cover = is_ring | is_head | ((np.abs(x) < 0.14) & (y > -0.1) & (y < 0.6))
        picture = change.made(bpy.data.images.new("Footfall Mark", 64, 64, alpha=True))
        pixels: Any = picture.pixels
        pixels.foreach_set(np.dstack([np.ones((64, 64, 3)) * _COLOUR, cover]).astype(np.float32).ravel())
        picture.pack()
        picture[_PICTURE] = True
    return picture
