"""Footprints that the animator moves, turns, retimes and deletes."""

import biped_rigs
import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, mannequin, places, planted, walk
from rig_builder import build
from scenery import curve, hills
from snapshots import curves_of, snapshot

from footfall import api
from footfall.scene.state.saved_walk import active_walk, character_of
from footfall.scene.walk import live_update, solve_cache

FRAMES = np.arange(1, 161)


@pytest.fixture
def walker(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=160)
    return armature


def foot_of(footprint):
    return f"foot.{footprint.name[-1]}"


def mid_stance(footprint):
    return round(0.65 * footprint.footfall_footprint.frame_down + 0.35 * footprint.footfall_footprint.frame_up)


def test_updating_untouched_footprints_changes_nothing(walker):
    before = snapshot()
    walk.update_walk()
    assert snapshot() == before


def test_a_moved_footprint_takes_its_foot_along_and_the_change_stays_local(walker):
    footprint = controls("footprint")[7]
    foot, frame = foot_of(footprint), mid_stance(footprint)
    was, everything = places(walker, foot, [frame]), joints(walker, FRAMES)
    footprint.location.x += 0.12
    walk.update_walk()
    assert places(walker, foot, [frame]) - was == pytest.approx(np.array([[0.12, 0, 0]]), abs=1e-3)
    assert np.abs(joints(walker, FRAMES) - everything)[np.abs(FRAMES - frame) > 50].max() < 1e-4
    planted(walker)


@pytest.mark.parametrize("mode", ["QUATERNION", "YXZ", "AXIS_ANGLE"])
def test_keying_only_round_a_moved_footprint_gives_the_keys_that_keying_it_all_does(scene, mode):
    def keys():
        return [[curve.evaluate(frame) for frame in np.arange(1, 160, 0.7)] for curve in curves_of(entry.action)]

    armature = mannequin()
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    walk.generate_walk(frame_end=160)
    controls("footprint")[7].location.x += 0.1
    walk.update_walk()
    entry = active_walk(armature)
    assert solve_cache.last_solve(entry).solution.changed_frames
    patched = keys()
    solve_cache._kept.clear()
    walk.update_walk()
    assert np.abs(np.subtract(patched, keys())).max() < 2e-3


def test_fingers_stay_curled_through_updates_and_a_change_of_rotation_mode(scene):
    armature = build(biped_rigs.mixamo())
    finger, curls = armature.pose.bones["LeftHandindex1"], []
    walk.generate_walk(frame_end=160)
    for mode in ("QUATERNION", "QUATERNION", "XYZ"):
        finger.rotation_mode = mode
        controls("footprint")[7].location.x += 0.01
        walk.update_walk()
        finger.matrix_basis.identity()
        scene.frame_set(scene.frame_current + 1)
        curls.append(finger.matrix_basis.to_quaternion().angle)
    assert np.degrees(curls) == pytest.approx([30] * 3, abs=0.5)


def test_a_footprint_can_be_turned_and_retimed(walker):
    footprint = controls("footprint")[6]
    footprint.rotation_euler.z += 0.5
    footprint.footfall_footprint.frame_down += 1.5
    walk.update_walk()
    ankle, ball = (
        places(walker, f"{bone}.{footprint.name[-1]}", [mid_stance(footprint)])[0] for bone in ("foot", "toe")
    )
    assert (ball - ankle) @ footprint.matrix_world.col[0].xyz == pytest.approx(0, abs=2e-3)
    landings = np.array([contact["frame_start"] for contact in planted(walker)["contacts"]])
    assert np.abs(landings - footprint.footfall_footprint.frame_down).min() < 0.5


def test_a_deleted_pair_is_leapt_and_deleted_ends_are_stood_out(walker):
    prints = controls("footprint")
    last_place = prints[-5].location.y
    bpy.data.batch_remove([*prints[4:6], *prints[-4:]])
    walk.update_walk()
    assert planted(walker)["flight"] > 0
    assert hips(walker, [160])[0, 1] > last_place


def test_a_footprint_slid_over_hills_lies_on_them(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=90, ground=hills().name)
    controls("footprint")[4].location.y += 0.15
    walk.update_walk()
    planted(armature)


@pytest.mark.parametrize(("edit", "fault"), [("location", "out of the legs' reach"), ("timing", "overlaps")])
def test_an_impossible_footprint_is_named_and_selected(walker, edit, fault):
    footprint = controls("footprint")[6]
    if edit == "location":
        footprint.location.x += 2.5
    else:
        footprint.footfall_footprint.frame_up += 14
    before = snapshot()
    with pytest.raises(RuntimeError, match=f"'{footprint.name}' .*{fault}"):
        walk.update_walk()
    assert bpy.context.selected_objects == [footprint]
    assert snapshot() == before


def test_regenerating_warns_of_edited_footprints(walker):
    assert not api.generate_walk(walker).warnings
    controls("footprint")[3].location.x += 0.05
    assert "1 of them edited" in api.generate_walk(walker).warnings[0]


def test_live_update_follows_the_path_and_then_the_footprints_but_never_replaces_edited_ones(scene):
    armature, path = mannequin(), curve([(0, 0), (0, -9)])
    walk.generate_walk(frame_end=60, path=path.name)
    character_of(armature).live_update = True
    assert not live_update.follow_changes()
    path.data.splines[0].points[1].co.x = 9
    assert live_update.follow_changes()
    assert hips(armature, [60])[0, 0] > 1.5
    footprint = controls("footprint")[3]
    was = places(armature, foot_of(footprint), [mid_stance(footprint)])
    footprint.location.x += 0.1
    assert live_update.follow_changes()
    assert (places(armature, foot_of(footprint), [mid_stance(footprint)]) - was)[0, 0] == pytest.approx(0.1, abs=1e-3)
    scene.frame_set(20)
    assert not live_update.follow_changes()
    path.location.x = 1
    live_update.follow_changes()
    assert footprint in controls("footprint")
    assert "edited footprints are kept" in live_update.trouble_with(active_walk(armature))


def test_a_drag_keeps_a_footprint_on_the_floor(walker):
    footprint = controls("footprint")[4]
    was = np.array(footprint.location)
    walker.select_set(False)
    footprint.select_set(True)
    bpy.ops.transform.translate(value=(0.05, 0, -0.1))
    assert np.array(footprint.location) - was == pytest.approx([0.05, 0, 0], abs=1e-6)
