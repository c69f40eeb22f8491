"""Bake to key poses: few keys, and the same walk."""

import bpy
import control_rigs
import numpy as np
import pytest
from mannequin_helpers import controls, key_bone, mannequin, planted
from scenery import added
from snapshots import snapshot

from footfall import api
from footfall.geometry.arrays import length
from footfall.geometry.key_reduction import reduced
from footfall.scene.core.sampling import sample_bones
from footfall.scene.core.versions import playing_curves
from footfall.scene.rig.rig import read_rig

LAST = 80


def joints(armature):
    bones = [*filter(None, read_rig(armature).bone_map.bones)]
    sampled = sample_bones(armature, bones, np.arange(1, LAST, 0.5))
    return np.stack([sampled[bone][:, :3, 3] for bone in bones], axis=1)


def curves_of(armature, bone, part=""):
    return [each for each in playing_curves(armature.animation_data) if f'["{bone}"].{part}' in each.data_path]


def baked_sparsely(armature, **settings):
    """The middle frame of each of the left foot's stances, and the warnings."""
    api.generate_walk(armature, **{"frame_end": LAST} | settings)
    timings = [each.footfall_footprint for each in controls("footprint") if each.name.endswith("L")]
    middles = [
        (each.frame_down + each.frame_up) / 2 for each in timings if each.frame_down > 0 and each.frame_up < LAST
    ]
    live, warnings = joints(armature), api.bake(armature, sparse=True).warnings
    stray = length(joints(armature) - live)
    assert stray[::2].max() < 0.015 and stray.max() < 0.025  # A knee that lands straight shows a corner between frames.
    assert api.measure(armature)["drift"] < 0.0012
    return middles, warnings


def assert_holds_flat(armature, control, middles):
    for curve in (each for each in curves_of(armature, control) if len(each.keyframe_points) > 1):
        for middle in middles:
            before = [key for key in curve.keyframe_points if key.co.x <= middle - 1][-1]
            after = next(key for key in curve.keyframe_points if key.co.x > middle - 1)
            assert after.co.x - before.co.x >= 2
            assert {before.handle_right_type, after.handle_left_type} == {"ALIGNED"}
            assert np.ptp([before.co.y, before.handle_right.y, after.handle_left.y, after.co.y]) < 1e-6


def test_a_control_rig_gets_key_poses_and_flat_holds(scene):
    armature = control_rigs.carried_foot()
    middles, warnings = baked_sparsely(armature)
    assert not warnings and len(middles) == 3
    assert_holds_flat(armature, "foot_ik.L", [frame - 2.5 for frame in middles])
    assert {len(each.keyframe_points) for each in curves_of(armature, "root")} == {1}
    keys = [[*curves_of(armature, bone, "rotation")[1].keyframe_points] for bone in ("chest", "head", "forearm.L")]
    assert len({tuple(key.co.x for key in each) for each in keys}) == 1 and 7 < len(keys[0]) / 3.1 < 12
    assert {key.type for key in keys[0]} == {"KEYFRAME", "EXTREME", "BREAKDOWN"}
    assert all(key.co.x % 1 == 0 for curve in playing_curves(armature.animation_data) for key in curve.keyframe_points)
    assert api.lint_curves(armature)["findings"] == []


def test_a_plain_skeleton_keeps_its_legs_dense_and_the_animators_own_keys(scene):
    armature = mannequin()
    armature["blink"] = 0.0
    for frame in (1, 33):
        armature["blink"] = frame / 33
        armature.keyframe_insert('["blink"]', frame=frame)
    api.generate_walk(armature, frame_end=LAST)
    key_bone(armature, "head", 1, 0), key_bone(armature, "head", 40, 0.6)
    baked_sparsely(armature)
    counts = {
        bone: len(curves_of(armature, bone, "rotation")[1].keyframe_points) for bone in ("pelvis", "shin.L", "head")
    }
    assert counts["pelvis"] == counts["shin.L"] == LAST and counts["head"] < 0.45 * LAST
    [blink] = (each for each in playing_curves(armature.animation_data) if "blink" in each.data_path)
    assert len(blink.keyframe_points) == 2
    planted(armature)


def test_a_root_that_carries_something_goes_on_travelling(scene):
    armature, camera = control_rigs.carried_foot(), added("Camera")
    camera.parent, camera.parent_type, camera.parent_bone = armature, "BONE", "root"
    assert "'Camera' goes with the root" in baked_sparsely(armature)[1][0]
    scene.frame_set(LAST)
    assert camera.matrix_world.translation.y < -3


def test_a_foot_that_its_ik_control_does_not_turn_keeps_its_keys(scene):
    armature = control_rigs.local_foot()
    assert "would not hold with fewer" in baked_sparsely(armature)[1][0]
    assert len(curves_of(armature, "hips", "location")[1].keyframe_points) == LAST


def test_several_walks_are_baked_together_or_not_at_all(scene):
    armature = control_rigs.carried_foot()
    api.generate_walk(armature, frame_end=40)
    api.generate_walk(armature, name="Later", frame_start=41, frame_end=LAST, style="BRISK")
    before = snapshot()
    with pytest.raises(api.Refusal, match="Bake all of them"):
        api.bake(armature, "Walk", sparse=True)
    assert snapshot() == before
    baked_sparsely(armature, frame_start=41, name="Later")
    assert [obj.name for obj in bpy.data.objects if obj.type == "ARMATURE"] == [armature.name]


@pytest.mark.thorough
def test_on_rigify_the_heel_control_takes_the_roll(rigify):
    armature = rigify("basic_human")
    middles, _ = baked_sparsely(armature)
    assert_holds_flat(armature, "foot_ik.L", [frame + shift for frame in middles for shift in (-2, 3)])
    rolls = [key.co.y for key in curves_of(armature, "foot_heel_ik.L")[0].keyframe_points]
    assert min(rolls) < -0.2 and max(rolls) > 0.6
    assert api.lint_curves(armature)["findings"] == []


def test_reduced_keys_keep_within_their_tolerance_and_leave_a_hold_empty():
    rows = np.arange(121)
    values = np.column_stack([np.sin(np.clip(rows, 0, 40) / 9) + np.maximum(rows - 80, 0) ** 2 / 900])
    keys, slopes = reduced(values, np.arange(0, 121, 30), np.full(121, 0.002), every=2)
    assert not (keys % 2).any() and len(keys) < 14 and keys[(keys >= 40) & (keys <= 80)].tolist() == [40, 80]
    assert not slopes[np.isin(keys, (40, 80))].any()
