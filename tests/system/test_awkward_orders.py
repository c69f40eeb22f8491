"""Short orders of work that have gone wrong, each for a kind of fault."""

import bpy
import numpy as np
import pytest
from libraries import overridden_whole
from mannequin_helpers import controls, joints, key_bone, walk
from scenery import added
from stage import blocked, idling, push_down
from whole_skin import film


@pytest.fixture
def armature(stage):
    bpy.ops.wm.open_mainfile(filepath=stage)
    return bpy.context.object


def test_a_refusal_keeps_a_pose_that_is_not_yet_keyed(armature):
    walk.generate_walk(frame_end=30)
    key_bone(armature, "head", 1)
    bpy.context.view_layer.update()
    armature.pose.bones["head"].rotation_quaternion = pose = 0.5, 0.5, 0.5, 0.5
    with pytest.raises(RuntimeError, match="a hole"):
        walk.generate_walk(frame_end=60, ground="Gap")
    bpy.context.view_layer.update()
    assert armature.pose.bones["head"].rotation_quaternion[:] == pose


def test_a_walk_that_is_made_again_later_does_not_start_from_its_old_self(armature):
    idling(armature)
    walk.generate_walk(frame_start=20, frame_end=50)
    afresh = joints(armature, range(10, 50))
    walk.generate_walk(frame_start=1)
    walk.generate_walk(frame_start=20)
    assert joints(armature, range(10, 50)) == pytest.approx(afresh, abs=1e-4)


@pytest.mark.parametrize(("kept", "removed"), [("First", "Second"), ("Second", "First")])
def test_a_walk_meets_the_animation_that_its_removed_neighbour_hid(armature, kept, removed):
    bpy.context.scene.frame_end = 120
    idling(armature)
    for name, start in (("First", 1), ("Second", 51)):
        walk.generate_walk(name=name, frame_start=start, frame_end=start + 49, hand_over=name == kept)
    walk.remove_walk(name=removed)
    left = joints(armature, range(1, 120))
    walk.generate_walk(name=kept)
    assert left == pytest.approx(joints(armature, range(1, 120)), abs=1e-3)


@pytest.mark.parametrize("frame", [1, 10])
def test_a_walk_that_is_made_again_keeps_none_of_the_old_roll_of_its_feet(armature, frame):
    standing = {"frame_end": 30, "end_mark": "Here"}
    added("Here")
    walk.generate_walk(**standing)
    afresh = joints(armature, range(1, 31))
    walk.generate_walk(end_mark="")
    bpy.context.scene.frame_set(frame)
    walk.generate_walk(**standing)
    assert joints(armature, range(1, 31)) == pytest.approx(afresh, abs=1e-4)


def test_a_copy_that_stays_in_place_does_not_follow_its_original(armature):
    walk.generate_walk(frame_end=30)
    bpy.context.scene.collection.objects.link(copy := armature.copy())
    played = joints(copy, range(1, 31))
    armature.location.x += 1
    assert joints(copy, range(1, 31)) == pytest.approx(played, abs=1e-4)


def test_a_foot_that_takes_over_from_a_gliding_pose_swings_clear_of_the_floor(armature):
    blocked(armature)
    walk.generate_walk(frame_start=12)
    [footage] = film(armature.children, range(12, 36))
    assert not footage.footing([0])


def test_a_copy_is_refused_for_a_footprint_that_it_never_gets(armature):
    walk.generate_walk(frame_end=40)
    controls("footprint")[2].location.x += 5
    bpy.context.scene.collection.objects.link(copy := armature.copy())
    bpy.context.view_layer.objects.active = copy
    with pytest.raises(RuntimeError, match="^Error: The footprint"):
        walk.update_walk()


def test_a_walk_under_a_layer_still_holds_its_first_pose_once_it_is_baked(armature):
    walk.generate_walk(frame_start=20, frame_end=40)
    key_bone(armature, "head", 30)
    push_down(armature)
    held = joints(armature, [5])
    walk.bake()
    assert joints(armature, [5]) == pytest.approx(held, abs=1e-4)


@pytest.mark.parametrize("keyed", [12, 20])
def test_a_key_on_top_does_not_reach_back_before_its_frame_once_it_is_baked(armature, keyed):
    walk.generate_walk(frame_start=20, frame_end=40)
    key_bone(armature, "chest", keyed)
    played = joints(armature, range(1, 41))
    walk.bake()
    assert joints(armature, range(1, 41)) == pytest.approx(played, abs=1e-4)


@pytest.mark.parametrize("setting", ["clip", "run_like_action"])
@pytest.mark.parametrize("ending", ["removed", "reset", "cleared"])
def test_a_clip_that_only_a_walk_uses_outlasts_it(armature, setting, ending):
    walk.generate_walk(frame_end=30, **{setting: "Dash"})
    bpy.data.actions["Dash"].use_fake_user = False
    if ending == "cleared":
        setattr(armature.footfall_settings, setting, None)
    walk.remove_walk() if ending == "removed" else walk.generate_walk(reset=ending == "reset", frame_end=30)
    assert bpy.data.actions["Dash"].users


def test_a_pause_moves_a_later_walk_that_was_slid_away_far_enough(armature):
    walk.generate_walk(name="First", frame_end=30)
    walk.generate_walk(name="Second", frame_start=31, frame_end=50)
    armature.animation_data.nla_tracks[-1].strips[-1].frame_start_ui += 6
    walk.pause_walk(frame=10, frames=12)
    [footage] = film(armature.children, range(1, 62))
    assert not footage.footing([0]) + footage.leaps()


def test_the_current_frame_shows_the_first_of_several_walks_as_it_now_is(armature):
    walk.generate_walk(name="First", frame_end=30)
    walk.generate_walk(name="Second", frame_start=31, frame_end=50)
    bpy.context.scene.frame_set(15)
    bpy.context.scene.render.fps = 30
    walk.keep_seconds()
    bpy.context.view_layer.update()
    shown = np.array([target.location for target in controls("target")])
    bpy.context.scene.frame_set(15)
    assert shown == pytest.approx(np.array([target.location for target in controls("target")]), abs=1e-5)


def test_no_mark_is_added_to_a_walk_or_to_marks_from_a_library(armature, tmp_path):
    walk.generate_walk(frame_end=30)
    walk.add_mark()
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "library.blend")), copy=True)
    bpy.context.view_layer.objects.active = overridden_whole(path, armature.name)
    with pytest.raises(RuntimeError, match="already walks in its library file"):
        walk.add_mark()
    armature.footfall_settings.marks = bpy.data.collections[armature.footfall_settings.marks.name, path]
    bpy.context.view_layer.objects.active = armature
    with pytest.raises(RuntimeError, match="Make that collection local"):
        walk.add_mark()
