"""A first walk: what it leaves in the scene, what it keeps, and what it refuses."""

from contextlib import suppress

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, key_bone, mannequin, places, planted, walk
from scenery import added, curve, leader, mark, mesh
from snapshots import keys_of, snapshot

from footfall import api
from footfall.scene.core.versions import curve_maker


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_walk_still_plays_after_blender_rebuilt_its_graph_while_the_walk_was_set_aside(scene, is_refused):
    armature, guide = mannequin(), leader({1: (0, 0, 0), 40: (0, -2, 0)})
    api.generate_walk(armature, frame_end=40, path=guide)
    played, guide.hide_viewport = hips(armature, [40])[0], True  # Reading it shows it for a while.
    with suppress(api.Refusal):
        api.generate_walk(armature, step_length=9 * is_refused)
    scene.frame_set(40)
    assert armature.pose.bones["pelvis"].head.y == pytest.approx(played[1], abs=0.05)


def test_a_walk_goes_straight_ahead_at_the_asked_speed_on_planted_feet(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=97, speed=1.2)
    report = planted(armature)
    assert not report["faults"]
    assert 0.59 < report["stance"] < 0.68
    assert np.diff(hips(armature, range(1, 98))[:, 1]) == pytest.approx(-1.2 / 24, abs=1e-4)
    assert (len(controls("target")), len(controls("settings"))) == (2, 1)
    assert len(controls("footprint")) >= len(report["contacts"]) >= 7


def test_each_arm_swings_against_its_own_leg(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=80)
    for side in "LR":
        hand, foot = (
            places(armature, f"{b}.{side}", range(1, 81)) - hips(armature, range(1, 81)) for b in ("hand", "foot")
        )
        assert np.corrcoef(hand[:, 1], foot[:, 1])[0, 1] < -0.8


@pytest.mark.parametrize("scale", [0.3, 4])
def test_a_moved_turned_and_scaled_character_walks_on_from_where_it_stands(scene, scale):
    armature = mannequin()
    armature.location, armature.rotation_euler.z, armature.scale = (5, -2, 3), np.pi / 2, (scale,) * 3
    walk.generate_walk(frame_end=120)
    start, end = hips(armature, [1, 120])
    assert start[:2] == pytest.approx((5, -2), abs=0.06 * scale)
    assert end[0] > 5 + 2 * scale
    assert [obj.location.z for obj in controls("footprint")] == pytest.approx([3] * len(controls("footprint")))
    planted(armature)


def test_size_is_taken_through_the_unit_scale_and_an_unlikely_one_gets_a_warning(scene):
    armature = mannequin()
    api.generate_walk(armature, frame_end=60)
    life_size = hips(armature, [60])
    armature.scale = (100,) * 3
    assert "Real Height" in api.generate_walk(armature).warnings[0]
    scene.unit_settings.scale_length = 0.01
    assert not api.generate_walk(armature).warnings
    assert hips(armature, [60]) / 100 == pytest.approx(life_size, abs=1e-4)


def test_generating_twice_leaves_what_generating_once_does_and_removing_leaves_nothing(scene):
    armature = mannequin()
    armature.pose.bones["thigh.L"].rotation_quaternion = (0.8, 0.6, 0, 0)
    before = snapshot()
    walk.generate_walk(frame_end=60)
    once = snapshot()
    walk.generate_walk()
    assert snapshot() == once
    scene.frame_set(30)
    walk.remove_walk()
    scene.frame_set(1)
    assert snapshot() == before
    assert not armature.keys()


def test_keywords_are_saved_until_a_reset_and_objects_survive_renaming(scene):
    armature, path = mannequin(), curve([(0, 0), (9, 0)])
    walk.generate_walk(frame_end=40, speed=0.9, path="Path", style="SNEAK", crouch=0.25)
    path.name = 'Новый "путь"\\'
    walk.generate_walk(frame_end=50)
    saved = armature.footfall_settings
    assert (saved.speed, saved.crouch, saved.foot_lift) == pytest.approx((0.9, 0.25, 2))
    assert saved.path == path
    walk.generate_walk(path="")
    assert saved.path is None
    walk.generate_walk(reset=True)
    assert (saved.speed, saved.crouch, saved.style, saved.frame_end) == (0, 0, "NEUTRAL", scene.frame_end)


def test_with_no_hand_over_the_old_action_cannot_disturb_the_walk_and_comes_back(scene):
    armature = mannequin()
    walk.generate_walk(frame_start=20, frame_end=60)
    undisturbed = joints(armature, range(20, 61))
    walk.remove_walk()
    for frame, turn in ((1, 0.2), (80, 0.9)):
        old = key_bone(armature, "shin.L", frame, turn)
        armature.pose.bones["thigh.R"].location.x = turn / 5
        armature.pose.bones["thigh.R"].keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    earlier, before = joints(armature, range(1, 20)), snapshot()
    walk.generate_walk(frame_start=20, frame_end=60, hand_over=False)
    assert armature.animation_data.action is None
    assert joints(armature, range(20, 61)) == pytest.approx(undisturbed, abs=1e-5)
    assert joints(armature, range(1, 20)) == pytest.approx(earlier, abs=1e-5)
    walk.remove_walk()
    assert armature.animation_data.action == old
    assert snapshot() == before


def test_the_animators_later_keys_hold_forwards_only_and_survive(scene):
    armature = mannequin()
    old = key_bone(armature, "forearm.L", 1)
    walk.generate_walk(frame_end=60)
    walking = joints(armature, range(1, 61))
    mine = key_bone(armature, "shin.L", 70, turn=1.2)
    keys = keys_of(mine)
    walk.generate_walk()
    assert joints(armature, range(1, 61)) == pytest.approx(walking, abs=1e-5)
    held, obeying = places(armature, "foot.L", [69, 70])
    assert held == pytest.approx(places(armature, "foot.L", [59.9999])[0], abs=1e-4)
    assert np.linalg.norm(obeying - held) > 0.1
    walk.remove_walk()
    assert (armature.animation_data.action, keys_of(mine)) == (mine, keys)
    assert [strip.action for track in armature.animation_data.nla_tracks for strip in track.strips] == [old]


def test_keys_put_into_the_walks_own_action_are_kept_in_the_file(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=40)
    [target, _] = controls("target")
    target.keyframe_insert("scale", frame=7)
    action = target.animation_data.action
    assert "kept in the file" in api.generate_walk(armature).warnings[0]
    assert action.use_fake_user


def test_the_saved_file_plays_without_the_add_on(addon, scene, tmp_path):
    armature = mannequin()
    walk.generate_walk(frame_end=40)
    frames = np.arange(1, 40, 0.7)
    played, name = joints(armature, frames), armature.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    addon.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"), use_scripts=False)
        assert joints(bpy.data.objects[name], frames) == pytest.approx(played, abs=1e-6)
    finally:
        addon.register()


def test_the_operators_work_from_a_mesh_a_footprint_and_pose_mode(scene):
    armature = mannequin()
    bpy.ops.object.mode_set(mode="POSE")
    walk.generate_walk(frame_end=40)
    assert (bpy.context.mode, bpy.context.object) == ("POSE", armature)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.objects.active = armature.children[0]
    walk.update_walk()
    bpy.context.view_layer.objects.active = controls("footprint")[0]
    walk.remove_walk()
    assert bpy.context.object == armature


def test_a_duplicate_gets_a_walk_of_its_own(scene):
    first = mannequin()
    walk.generate_walk(frame_end=40)
    played = joints(first, range(1, 41))
    bpy.ops.object.duplicate()
    second = bpy.context.object
    second.location.x = 3
    walk.generate_walk(frame_end=40, speed=0.8)
    planted(second)
    walk.remove_walk()
    assert joints(first, range(1, 41)) == pytest.approx(played, abs=1e-6)


def test_a_duplicate_takes_over_the_originals_constraints_and_renames_no_ones_keys(scene):
    mannequin()
    walk.generate_walk(frame_end=20)
    walk.generate_walk(name="Second", frame_start=21, frame_end=40)
    bpy.ops.object.duplicate()
    copy, bystander = bpy.context.object, mannequin()
    bystander.keyframe_insert("location")
    left_over = bystander.animation_data.action
    curve_maker(left_over)('pose.bones["shin.L"].constraints["Footfall 2"].mute', 0, "")
    before = keys_of(left_over)
    api.generate_walk(copy, frame_end=30)
    assert [each.target["footfall_armature"] for each in copy.pose.bones["shin.L"].constraints] == [copy, copy]
    assert keys_of(left_over) == before
    planted(copy)


def test_selected_characters_each_keep_their_own_settings(scene):
    crowd = [mannequin(), mannequin()]
    for armature, speed in zip(crowd, (0.6, 1.5), strict=True):
        api.generate_walk(armature, frame_end=30, speed=speed)
        armature.select_set(True)
    walk.generate_walk(selected=True, frame_end=49)
    assert [np.ptp(hips(armature, [1, 49])[:, 1]) for armature in crowd] == pytest.approx([1.2, 3.0], abs=1e-3)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"frame_start": 9, "frame_end": 9}, "empty range"),
        ({"frame_end": 200_000}, "100,000 frames"),
        ({"step_length": 3}, "cannot reach a step"),
        ({"gait": "WALK", "speed": 5}, r"WALK goes from 0 to 2\.\d+"),
        ({"gait": "TROT"}, "Choose WALK, RUN"),
        ({"stance": 0.05}, "too short"),
        ({"phases": "0, half"}, "not 2 numbers"),
        ({"path": "Nowhere"}, "no object named 'Nowhere'"),
        ({"path": "Empty"}, "is empty"),
        ({"path": "Dot"}, "no length"),
        ({"path": "Mark"}, "does not move"),
        ({"ground": "Mark"}, "not a mesh"),
        ({"ground": "Mat"}, r"edge at frame \d+, near"),
        ({"end_mark": "Mark", "frame_end": 30}, "too far"),
        ({"name": "Other", "frame_start": 10}, "overlap 'Walk'"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_changes_nothing(scene, keywords, cause):
    curve([(1, 1), (1, 1)], name="Dot")
    added("Empty", bpy.data.curves.new("Empty", "CURVE"))
    mark(0, -90, 0)
    mesh("Mat", [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2, 3)])
    key_bone(mannequin(), "head", 1)
    walk.generate_walk(frame_end=40)
    scene.frame_set(12)
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        walk.generate_walk(**keywords)
    assert snapshot() == before


def test_no_armature_is_refused(scene):
    with pytest.raises(RuntimeError, match="Select a rigged character"):
        walk.generate_walk()


@pytest.mark.parametrize(("stray", "is_held"), [(2e-7, False), (1e-3, True)])
def test_a_stray_pose_is_held_at_rest_but_an_importers_rounding_gets_no_keys(scene, stray, is_held):
    armature = mannequin()
    shin = armature.pose.bones["shin.L"]
    shin.scale.y, shin.location.x = 1 + stray, stray
    walk.generate_walk(frame_end=20)
    keyed = keys_of(armature.animation_data.nla_tracks[0].strips[0].action)
    assert [(shin.path_from_id(part), 0) in keyed for part in ("scale", "location")] == [is_held] * 2
