"""What a click in the viewport finds. `test_window` drags with the mouse itself."""

import bpy
from mathutils import Vector

from footfall import api
from footfall.ui.dragging import draggable_objects, objects_on_ray, select_clicked

DOWN = Vector((0, 0, -1))


def middle_of(empty):
    """Of its picture, which for a footprint is not at its origin."""
    return empty.matrix_world @ Vector((0, (empty.empty_image_offset[1] + 0.5) * empty.empty_display_size, 0))


def test_a_ray_finds_the_footprint_that_it_passes_through(scene):
    armature = api.add_mannequin()
    armature.rotation_euler.z = 1
    api.generate_walk(armature, frame_end=60)
    bpy.context.view_layer.update()
    footprints, slanting = draggable_objects(armature), Vector((1, 2, -1))
    assert len(footprints) > 4
    for footprint in footprints:
        middle = middle_of(footprint)
        assert objects_on_ray(footprints, middle - slanting, slanting) == [footprint]
        assert not objects_on_ray(footprints, middle + slanting, slanting)  # It is behind the eye.
        beside = middle + footprint.matrix_world.to_3x3() @ Vector((0.4 * footprint.empty_display_size, 0, 1))
        assert not objects_on_ray([footprint], beside, DOWN)


def test_a_click_takes_a_mark_first_and_then_the_footprint_under_it(scene):
    armature = api.add_mannequin()
    api.generate_walk(armature, frame_end=60)
    bpy.context.view_layer.update()
    footprint = draggable_objects(armature)[3]
    scene.cursor.location = spot = middle_of(footprint)
    mark = api.add_mark(armature)
    bpy.context.view_layer.update()
    under = objects_on_ray(draggable_objects(armature), spot - DOWN, DOWN)
    for expected in (mark, footprint, mark):
        select_clicked(under, extend=False)
        assert bpy.context.selected_objects == [expected] == [bpy.context.object]
    select_clicked([footprint], extend=True)
    assert set(bpy.context.selected_objects) == {mark, footprint}
    select_clicked([footprint], extend=True)
    assert bpy.context.selected_objects == [mark]
    mark.hide_select = True
    assert mark not in draggable_objects(armature)
