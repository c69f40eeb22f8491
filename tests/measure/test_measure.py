"""The figures of walks that hold and of walks that do not."""

import json
import math
from dataclasses import replace

import bpy
import keyed_scenes as scenes
import numpy as np
import pytest
import scenery
from sine_walk import PERIOD, sine_walk

from footfall.analysis.contacts.detect import detect_contacts
from footfall.cli.main import main
from footfall.scene.core import versions
from footfall.scene.lint.lint import lint_curves
from footfall.scene.measure.measure import measure
from footfall.scene.measure.playback import sample_playing
from footfall.scene.rig.rig import read_rig


def generated(kind="BIPED", **keywords):
    bpy.ops.footfall.add_mannequin(kind=kind)
    bpy.ops.footfall.generate_walk(**{"frame_end": 80} | keywords)
    return bpy.context.object


def faults(report):
    return {(fault["kind"], fault["bone"]) for fault in report["faults"]}


def test_the_reference_case(scene, tmp_path):
    head = measure(generated(frame_end=10))["head_length"]
    bpy.ops.footfall.generate_walk(frame_end=400, step_length=0.8 * head, stance=0.62)
    bpy.ops.footfall.measure(filepath=str(tmp_path / "figures.json"))
    report = json.loads((tmp_path / "figures.json").read_text())
    assert (report["format"], report["frame_start"], report["frame_end"], report["faults"]) == (1, 1, 400, [])
    assert {f"{each['drift_heads']:.4f}" for each in (report, *report["contacts"])} == {"0.0000"}
    assert report["double_support"] == pytest.approx(0.24, abs=0.02)
    assert report["stance"] == pytest.approx(0.62, abs=0.01)
    assert report["step_length_heads"] == pytest.approx(0.8, abs=0.005)
    assert report["speed"] == pytest.approx(report["step_length"] * report["cadence"] / 60)


def test_legs_on_sine_curves_slide(scene):
    report = measure(sine_walk())
    assert {("sliding", "foot.L"), ("sliding", "foot.R")} <= faults(report)
    assert report["drift_heads"] > 0.05
    assert (report["speed"], report["cadence"]) == pytest.approx((1.2, 2 * 60 * 24 / PERIOD), rel=0.01)
    swings = {limb["bone"]: limb["swing_degrees"] for limb in report["limbs"]}
    assert swings["thigh.L"] == pytest.approx(math.degrees(2 * 0.4), abs=0.1) and swings["upper_arm.R"] > 20


@pytest.mark.parametrize("speed", [0.3, 3.0])
@pytest.mark.thorough
def test_legs_that_are_far_out_of_pace_still_have_contacts(scene, speed):
    report = measure(sine_walk(speed=speed))
    assert len(report["contacts"]) >= 6 and report["drift_heads"] > 0.5


def test_a_foot_that_pauses_just_after_it_has_left_the_ground_is_not_down(scene):
    motion = sample_playing(read_rig(generated(foot_lift=2)))
    lift = next(each.end for each in detect_contacts(motion).contacts if each.leg == 0)
    pause = lift + int((motion.legs[0].skin_height[lift:] > 0.03).argmax())
    rows = np.insert(np.arange(len(motion.frames)), pause, [pause] * 12)[: len(motion.frames)]
    paused = replace(motion, world={bone: matrices[rows] for bone, matrices in motion.world.items()})
    assert not detect_contacts(paused).down[pause : pause + 12, 0].any()


def test_arms_that_hang_still_are_named(scene):
    assert {bone for kind, bone in faults(measure(sine_walk(arm_swing=0))) if kind == "still_limb"} == {
        "upper_arm.L",
        "upper_arm.R",
    }


def test_a_cycle_is_measured_across_its_seam(scene):
    armature = scenes.dipping_foot(pitch=0)
    for curve in versions.playing_curves(armature.animation_data):
        curve.modifiers.new("CYCLES")
    scenes.push_down()
    strip = armature.animation_data.nla_tracks[0].strips[0]
    strip.action_frame_start, strip.action_frame_end = 10, 50  # The right foot is down at both ends.
    report = measure(armature)
    assert sorted(contact["foot"] for contact in report["contacts"]) == ["foot.L", "foot.R"]
    assert report["contacts"][0]["drift"] == pytest.approx(report["contacts"][1]["drift"], rel=0.05)
    assert report["in_place"] and report["cadence"] == pytest.approx(72)


def test_the_frames_and_the_ground_are_those_of_the_active_walk(scene):
    armature = generated(frame_start=11, frame_end=90, ground=scenery.stairs(start=0.8).name)
    bpy.ops.footfall.generate_walk(name="Later", frame_start=101, frame_end=130)
    assert (measure(armature)["frame_start"], measure(armature)["frame_end"]) == (101, 130)
    bpy.ops.footfall.remove_walk(name="Later")
    report = measure(armature)
    assert (report["frame_start"], report["frame_end"], report["faults"]) == (11, 90, [])
    bpy.data.objects["Stairs"].location.z = 0.05
    assert measure(armature)["sink"] == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(("kind", "legs"), [("QUADRUPED", 4), ("HEXAPOD", 6)])
@pytest.mark.thorough
def test_every_leg_of_an_animal_is_measured(scene, kind, legs):
    report = measure(generated(kind, frame_end=50))
    assert len({contact["foot"] for contact in report["contacts"]}) == legs
    assert report["drift_heads"] < 0.0005 and not report["faults"]


def test_a_pose_has_figures_and_no_steps(scene):
    bpy.ops.footfall.add_mannequin()
    scene.frame_end = 10
    report = measure(bpy.context.object)
    assert (report["speed"], report["cadence"], report["step_length"], report["stance"]) == (0, 0, None, 1)


@pytest.mark.parametrize("job", [measure, lint_curves])
def test_a_failure_midway_leaves_the_frame_the_pose_and_the_footprints(scene, job):
    armature = generated(frame_end=60)
    armature.name, armature.data.bones["foot.L"].name = 'ходок "1" \\', '左 "foot" \\'
    scene.frame_set(7, subframe=0.5)
    armature.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)  # not keyed yet
    for obj in scene.objects:
        obj.select_set(True)

    def state():
        shown = [(obj.hide_viewport, obj.select_get()) for obj in scene.objects]
        return scene.frame_current_final, shown, [bone.matrix_basis.copy() for bone in armature.pose.bones]

    def fail(share):
        if share:
            raise MemoryError

    before = state()
    with pytest.raises(MemoryError):
        job(armature, progress=fail)
    assert state() == before
    assert job(armature)["armature"] == armature.name and state() == before


def test_the_command_line_fails_on_a_fault(scene, tmp_path, capfd):
    sine_walk(frames=50)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "sine.blend"), copy=True)
    assert main(["measure", str(tmp_path / "sine.blend"), "-o", str(tmp_path / "sine.json")]) == 1
    assert "'foot.L' slides" in capfd.readouterr().out
    assert json.loads((tmp_path / "sine.json").read_text())["drift"] > 0.01


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("clip", "cadence", "stance"),
    [("cmu_69_01_walk_30fps", 94, 0.63), ("cmu_09_01_run", 162, 0.3), ("100style_neutral_fr", 129, 0.55)],
)
def test_the_timing_of_captures(yardstick, clip, cadence, stance):
    report = measure(yardstick.load(yardstick.DATA / "clips" / f"{clip}.bvh", update_scene_fps=True).armature)
    assert (report["cadence"], report["stance"]) == pytest.approx((cadence, stance), rel=0.06)
