"""Clicking and dragging footprints and marks in the 3D Viewport.

They are image empties, which Blender handles badly in two ways. A click on one that lies on a floor selects the floor.
And the cross in the middle of a selected one slides its picture, but leaves the object where it was. An invisible gizmo
gets the mouse before either happens.
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Context, Event, Object
from bpy_extras.view3d_utils import region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

from ..scene.core.selection import select
from ..scene.state.footprints import footprint_objects
from ..scene.state.marks import marks_in
from ..scene.state.saved_walk import settings_of, walks_of
from .base import active_armature

_MISSED = -1  # What Blender takes for "the mouse is not over this gizmo".
_MOST_CHARACTERS = 8  # Their footprints are looked through each time that the mouse moves.
_MARGIN = 0.05  # of a picture's length: enough to cover Blender's handles, which resize the picture


def draggable_objects(armature: Object) -> list[Object]:
    """The character's marks and then its footprints, so that a mark wins over the feet that stand on it."""
    walks = walks_of(armature)
    marks = [mark for walk in walks if (settings := settings_of(walk)) for mark in marks_in(settings.marks)]
    objects = [*dict.fromkeys(marks)] + [footprint for walk in walks for footprint in footprint_objects(walk)]
    return [obj for obj in objects if obj.type == "EMPTY" and obj.data and not obj.hide_select]


def objects_on_ray(objects: Iterable[Object], origin: Vector, direction: Vector) -> list[Object]:
    """Those of these image empties whose picture the ray passes through. The ray is in world space."""
    return [obj for obj in objects if _is_on_ray(obj, origin, direction)]


def _is_on_ray(empty: Any, origin: Vector, direction: Vector) -> bool:
    to_local = empty.matrix_world.inverted_safe()
    start, way = to_local @ origin, to_local.to_3x3() @ direction
    if start.z * way.z >= 0:
        return False
    point, pixels = (start - way * (start.z / way.z)) / empty.empty_display_size, empty.data.size
    sides = (each / max(*pixels, 1) for each in pixels)  # The longer side is the empty's size.
    return all(
        abs(along - (offset + 0.5) * side) <= side / 2 + _MARGIN
        for along, offset, side in zip(point.xy, empty.empty_image_offset, sides, strict=True)
    )


def _characters(context: Context) -> list[Object]:
    """The active character, and then the scene's others unless they are a crowd."""
    collections: Any = context.scene.collection.children_recursive
    walkers = [each.footfall.armature for each in collections if each.is_property_set("footfall")]
    others = walkers if len(walkers) <= _MOST_CHARACTERS else []
    return [*dict.fromkeys(filter(None, (active_armature(context), *others)))]


def _objects_under(context: Context, pixel: Any) -> list[Object]:
    view: Any = context.region, context.region_data, pixel
    objects = [obj for armature in _characters(context) for obj in draggable_objects(armature)]
    found = objects_on_ray(objects, region_2d_to_origin_3d(*view), region_2d_to_vector_3d(*view))
    return [obj for obj in found if obj.visible_get()]


class FOOTFALL_OT_drag(bpy.types.Operator):
    """Click to select, or drag to move"""

    bl_idname = "footfall.drag"
    bl_label = "Select"
    bl_options = {"INTERNAL", "UNDO"}

    def invoke(self, context: Context | None, event: Event | None) -> set[Any]:
        assert context and event
        self._under = _objects_under(context, (event.mouse_region_x, event.mouse_region_y))
        if not self._under or event.ctrl:
            return {"PASS_THROUGH"}
        self._pressed_at = Vector((event.mouse_x, event.mouse_y))
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context | None, event: Event | None) -> set[Any]:
        """Nothing moves until the mouse has, so a click does not count as an edit of the footprint."""
        assert context and event
        if event.type == "ESC":
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            select_clicked(self._under, extend=event.shift)
            return {"FINISHED"}
        moved = (Vector((event.mouse_x, event.mouse_y)) - self._pressed_at).length
        if moved <= context.preferences.inputs.drag_threshold_mouse:
            return {"RUNNING_MODAL"}
        if not any(obj.select_get() for obj in self._under):
            select(self._under[:1], self._under[0])
        bpy.ops.transform.translate("INVOKE_DEFAULT", True, release_confirm=True)
        return {"CANCELLED"}  # The move makes the one undo step.


def select_clicked(under: list[Object], extend: bool) -> None:
    """As Blender's own click: another takes the next object under the mouse, and Shift adds or takes away."""
    objects = bpy.context.view_layer.objects
    active = objects.active if objects.active in under and objects.active.select_get() else None
    if extend and active:
        active.select_set(False)
        return
    chosen = under[(under.index(active) + 1) % len(under)] if active else under[0]
    select([*objects.selected, chosen] if extend else [chosen], chosen)


class FOOTFALL_GT_drag(bpy.types.Gizmo):
    bl_idname = "FOOTFALL_GT_drag"

    def draw(self, context: Context | None) -> None:
        """The footprints are their own picture."""

    def test_select(self, context: Context | None, location: Any) -> int:
        return 0 if context and _objects_under(context, location) else _MISSED


class FOOTFALL_GGT_drag(bpy.types.GizmoGroup):
    bl_label = "Footprints and Marks"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT"}  # Without "3D", it is asked before Blender's own gizmo for image empties.

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        """Only with a selection tool, since any other has its own use for the mouse."""
        if not context or context.mode != "OBJECT":
            return False
        tool, view = context.workspace.tools.from_space_view3d_mode("OBJECT"), context.space_data
        is_selecting = tool is not None and tool.idname in {"builtin.select", "builtin.select_box"}
        return is_selecting and _shows_empties(view)

    def setup(self, context: Context | None) -> None:
        self.gizmos.new(FOOTFALL_GT_drag.bl_idname).target_set_operator(FOOTFALL_OT_drag.bl_idname)


def _shows_empties(view: Any) -> bool:
    return bool(view.overlay.show_overlays and view.show_object_viewport_empty and view.show_object_select_empty)


CLASSES = (FOOTFALL_OT_drag, FOOTFALL_GT_drag, FOOTFALL_GGT_drag)
