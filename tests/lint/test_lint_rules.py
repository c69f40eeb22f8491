"""Slides, seams, pops, flips, slots, still limbs and unlike sides."""

import math

import bpy
import keyed_scenes as scenes
import numpy as np
import pytest
from linting import LEFT, RIGHT, all_keys, changed_since, errors, found, location_path, places

from footfall.scene.core import versions

SLIDING, LOOP = "sliding-contact", "open-loop"


@pytest.mark.parametrize("build", [scenes.even_cycle, scenes.cycle_on_a_path])
@pytest.mark.parametrize("options", [{}, {"objects": True, "feet": False, "hips": False}], ids=str)
def test_a_sound_cycle_has_no_finding(scene, build, options):
    assert not found(build(**options))


def test_a_foot_that_skims_the_floor_as_it_swings_is_not_planted(scene):
    armature = scenes.even_cycle()
    for name, passing in ((LEFT, 10), (RIGHT, 30)):
        scenes.key_channel(armature, name, 2, {passing: 0.011})
    assert not found(armature, SLIDING)


def test_a_foot_that_slides_forward_under_a_standing_body(scene):
    armature = scenes.two_legs(pitch=0)
    scenes.key_offsets(armature, LEFT, {0: (0, 0, 0), 20: scenes.FRONT})
    assert [each["amount"] for each in found(armature, SLIDING)] == pytest.approx([0.3], abs=0.001)


def test_a_longer_path_makes_the_feet_skate(scene):
    findings = found(scenes.cycle_on_a_path(lengthened=1.2))
    assert [(each["rule"], each["bone"]) for each in findings] == [(SLIDING, LEFT), (SLIDING, RIGHT)]
    assert [each["amount"] for each in findings] == pytest.approx([0.12, 0.12], abs=0.001)


@pytest.mark.parametrize(
    "build", [lambda: scenes.cycle_on_a_path(eased=True), lambda: scenes.dipping_foot(cycles=True), scenes.dipping_foot]
)
@pytest.mark.thorough
def test_an_eased_stance_is_evened_out_only_when_named(scene, build):
    armature = build()
    bpy.ops.footfall.fix_curves()
    frames, findings = set(all_keys()), found(armature)
    assert [(each["rule"], each["severity"], each["fixable"]) for each in findings] == [(SLIDING, "warning", True)] * 2
    for finding in findings:
        before = all_keys()
        bpy.ops.footfall.fix_curves(finding=finding["id"])
        assert {path for path, *_ in changed_since(before)} == {location_path(finding["bone"])}
    assert set(all_keys()) == frames
    assert not found(armature)
    assert np.abs(np.diff(places(armature, LEFT, 20, 40), 2, axis=0)).max() < 1e-5


def test_a_key_in_mid_stance_is_moved_to_the_even_pace(scene):
    armature = scenes.dipping_foot(pitch=0)
    scenes.key_offsets(armature, LEFT, {25: (0, 0.1, 0)})
    bpy.ops.footfall.fix_curves(finding=found(armature, SLIDING)[0]["id"])
    assert places(armature, LEFT, 25, 25)[0, 1] == pytest.approx(-0.15, abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"feet": False, "hips": False}], ids=str)
def test_a_toed_out_control_slides_sideways(scene, options):
    findings = found(scenes.toed_out(**options))
    assert [each["amount"] for each in findings] == pytest.approx([0.6 * math.sin(math.radians(10))] * 2, abs=0.001)
    assert all(each["rule"] == SLIDING and "sideways" in each["message"] for each in findings)


def test_one_toed_out_foot_with_two_keys(scene):
    armature = scenes.two_legs(pitch=0, toe_out=10)
    scenes.key_channel(armature, LEFT, 1, {0: 0.3, 20: -0.3})
    assert any("sideways" in each["message"] for each in found(armature, SLIDING))


def test_a_planted_foot_that_creeps_in_a_travelling_walk(scene):
    armature = scenes.two_legs(pitch=0)
    for name, start in ((LEFT, 0), (RIGHT, 10)):
        for step in range(3):
            frame, y = start + 20 * step, -0.6 * (step + start / 20)
            scenes.key_offsets(armature, name, {frame: (0, y, 0), frame + 12: (0, y, 0), frame + 16: (0, y - 0.3, 0.1)})
    scenes.key_offsets(armature, "hips", {0: (0, 0, -0.1), 66: (0, -1.6, -0.1)})
    assert not found(armature, SLIDING)
    scenes.key_offsets(armature, LEFT, {32: (0.02, -0.6, 0)})
    [finding] = found(armature, SLIDING)
    assert (finding["bone"], finding["amount"], finding["worst_frame"]) == (LEFT, pytest.approx(0.02, abs=1e-4), 32)


@pytest.mark.parametrize("options", [{}, {"feet": False, "hips": False}, {"objects": True}], ids=str)
def test_a_leg_that_reaches_its_full_length(scene, options):
    [finding] = found(scenes.overreaching(**options), "knee-pop")
    assert (finding["bone"] or finding["object"], finding["worst_frame"]) == (LEFT, 20)
    assert finding["amount"] == pytest.approx(math.hypot(0.5, 0.8) / (2 * math.hypot(0.2, 0.4)), abs=1e-4)


def seam_kink(curve):
    first, last = curve.keyframe_points[0].co.x, curve.keyframe_points[-1].co.x
    out, back = curve.evaluate(first + 0.05) - curve.evaluate(first), curve.evaluate(last) - curve.evaluate(last - 0.05)
    return out / 0.05, back / 0.05


@pytest.mark.parametrize("last", [0.0, 0.5])
def test_a_loop_that_stalls_or_jumps_at_its_seam(scene, last):
    armature = scenes.hitching_loop(last=last)
    [finding] = found(armature, LOOP)
    assert (finding["bone"], finding["index"], finding["frame"], finding["severity"]) == ("hips", 0, 40, "error")
    bpy.ops.footfall.fix_curves()
    sway = scenes.curve(armature, "hips", 0)
    out, back = seam_kink(sway)
    assert sway.evaluate(40) == sway.evaluate(0)
    assert out == pytest.approx(back, rel=0.05) and out > 0.001
    assert not found(armature, LOOP)


def test_a_foot_that_passes_through_the_seam_is_no_footfall(scene):
    armature = scenes.two_legs(pitch=0)
    scenes.key_channel(armature, LEFT, 2, {0: 0, 10: 0.1, 20: -0.1, 30: 0})
    scenes.push_down(repeat=3)
    assert [each["bone"] for each in found(armature, LOOP)] == [LEFT]


def test_one_aligned_end_keeps_a_cycles_modifier_from_smoothing_the_seam(scene):
    armature = scenes.even_cycle()
    first = scenes.key_channel(armature, "hips", 0, {0: 0, 10: 0.03, 30: -0.03, 40: 0}).keyframe_points[0]
    first.handle_left_type = first.handle_right_type = "ALIGNED"
    scenes.add_cycles()
    assert [each["bone"] for each in found(armature, LOOP)] == ["hips"]


@pytest.mark.parametrize("bone", ["hips", LEFT])
def test_slopes_that_differ_under_a_cycles_modifier(scene, bone):
    armature = scenes.even_cycle()
    sway = scenes.key_channel(armature, bone, 0, {0: 0, 10: 0.03, 20: 0, 30: -0.03, 40: 0})
    scenes.add_cycles()
    assert not found(armature, LOOP)  # Blender carries automatic handles across the seam.
    key = sway.keyframe_points[0]
    key.handle_left_type = key.handle_right_type = "FREE"
    key.handle_right.y = 0.04
    assert [each["bone"] for each in found(armature, LOOP)] == [bone]
    bpy.ops.footfall.fix_curves()
    assert not found(armature, LOOP)


def test_a_walk_in_place_is_taken_for_a_loop(scene):
    armature = scenes.dipping_foot(pitch=0)
    scenes.key_offsets(armature, LEFT, {40: (0, 0.25, 0)})
    [finding] = found(armature, LOOP)
    assert (finding["severity"], finding["amount"]) == ("warning", pytest.approx(0.05))


def test_travel_that_does_not_add_up(scene):
    armature = scenes.even_cycle()
    travel = scenes.key_channel(armature, armature.name, 1, {0: 0, 40: -1.2})
    travel.keyframe_points[0].interpolation = "LINEAR"
    scenes.add_cycles()
    scene.frame_end = 120
    assert [(each["rule"], each["bone"]) for each in errors(armature)] == [(LOOP, None)]
    bpy.ops.footfall.fix_curves()
    assert travel.evaluate(120) == pytest.approx(-3.6)
    assert not found(armature)


def test_a_whole_turn_closes_a_loop(scene):
    armature = scenes.even_cycle(arms=True)
    armature.pose.bones["head"].rotation_mode = "XYZ"
    scenes.key_channel(armature, "head", 1, {0: 0, 40: 2 * math.pi}, "rotation_euler")
    scenes.add_cycles()
    assert not found(armature, LOOP)


def test_a_quaternion_flip(scene):
    armature = scenes.flipped_quaternion()
    [finding] = errors(armature)
    assert (finding["rule"], finding["bone"], finding["frame"]) == ("quaternion-flip", "hips", 20)
    bpy.ops.footfall.fix_curves()
    assert not errors(armature)
    assert np.ptp(places(armature, "thigh.L"), axis=0).max() < 1e-6


def test_curves_are_checked_on_a_rig_with_no_legs(scene):
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    for frame, sign in {1: 1, 2: -1, 3: -1}.items():
        armature.pose.bones[0].rotation_quaternion = np.multiply((0.8, 0.6, 0, 0), sign)
        armature.pose.bones[0].keyframe_insert("rotation_quaternion", frame=frame)
    assert [(each["rule"], each["frame"]) for each in found(armature)] == [("quaternion-flip", 2)]
    bpy.ops.footfall.fix_curves()
    assert not found(armature)


@pytest.mark.skipif(not versions.HAS_SLOTS, reason="actions have slots from Blender 4.4")
def test_an_action_without_a_slot(scene):
    armature = scenes.borrowed_action()
    [finding] = found(armature)
    assert (finding["rule"], finding["object"], finding["fixable"]) == ("unassigned-slot", "Borrower", True)
    bpy.ops.footfall.fix_curves()
    assert np.ptp(places(armature, LEFT)[:, 1]) == pytest.approx(0.6)


def test_still_limbs(scene):
    armature = scenes.even_cycle(arms=True)
    assert {each["bone"] for each in found(armature, "still-limb")} == {"upper_arm.L", "upper_arm.R"}
    scenes.key_channel(armature, "upper_arm.L", 1, {0: 0.2, 20: -0.2, 40: 0.2}, "rotation_quaternion")
    for index in range(3):
        scenes.curve(armature, RIGHT, index).mute = True
    assert {each["bone"] for each in found(armature, "still-limb")} == {"thigh.R", "upper_arm.R"}


@pytest.mark.parametrize("options", [{}, {"objects": True}, {"roll": 30}], ids=str)
@pytest.mark.parametrize(("name", "frame"), [(LEFT, 10), (RIGHT, 30)])
@pytest.mark.thorough
def test_the_key_that_differs_from_the_other_side(scene, options, name, frame):
    armature = scenes.dipping_foot(pitch=0, **options)
    assert not found(armature, "asymmetric")
    scenes.key_offsets(armature, name, {frame: (0, 0, 0.26)})
    [finding] = found(armature, "asymmetric")
    assert (finding["bone"] or finding["object"], finding["index"], finding["frame"]) == (name, 2, frame)
    assert finding["amount"] == pytest.approx(0.06, abs=0.01)


def test_the_handles_that_differ_from_the_other_side(scene):
    armature = scenes.dipping_foot()
    assert [(each["bone"], each["index"], each["frame"]) for each in found(armature, "asymmetric")] == [(LEFT, 2, 20)]
    bpy.ops.footfall.fix_curves()
    assert not found(armature, "asymmetric")
