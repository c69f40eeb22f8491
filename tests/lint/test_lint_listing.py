"""Flipped knees, keys outside a loop, and the order in which findings are listed."""

import json
import struct

import bpy
import keyed_scenes as scenes
import numpy as np
import pytest
from linting import LEFT, found

from footfall import api
from footfall.scene.core import versions

FLIP, OUTSIDE = "knee-flip", "keys-outside-loop"


def with_knees_at(armature, y):
    bpy.ops.object.mode_set(mode="EDIT")
    for side in "LR":
        thigh, shin = (armature.data.edit_bones[f"{bone}.{side}"] for bone in ("thigh", "shin"))
        thigh.tail.y = shin.head.y = y
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def flipped_by_blender(armature):
    """The sides whose knee is ever well behind the line from the hip to the ankle."""
    sides = set()
    for frame in range(41):
        bpy.context.scene.frame_set(frame)
        for side in "LR":
            thigh, shin = (armature.pose.bones[f"{bone}.{side}"] for bone in ("thigh", "shin"))
            if thigh.vector.cross(shin.vector).x < -0.3 * thigh.length * shin.length:
                sides.add(side)
    return sides


def test_a_straight_leg_with_no_pole_flips_its_knee(scene):
    armature = with_knees_at(scenes.even_cycle(), 0)
    armature.pose.bones["hips"].location.y = -0.1
    findings = found(armature, FLIP)
    assert {each["bone"][-1] for each in findings} == flipped_by_blender(armature) != set()
    assert all("straight at rest and its IK has no pole" in each["message"] for each in findings)
    assert not found(with_knees_at(armature, -0.03), FLIP)


def test_a_pole_behind_the_leg_is_named(scene):
    armature = scenes.even_cycle(poles=True)
    assert not found(armature, FLIP)
    armature.pose.bones["shin.L"].constraints[0].pole_angle *= -1
    [finding] = found(armature, FLIP)
    assert finding["bone"] == LEFT and "pole angle" in finding["message"]


def swaying_loop(frames=(0, 10, 30, 40)):
    armature = scenes.dipping_foot(pitch=0)
    scenes.key_channel(armature, "hips", 0, dict(zip(frames, (0, 0.03, -0.03, 0), strict=True)))
    return armature


def exported_seconds(path):
    bpy.ops.export_scene.gltf(filepath=str(path), export_anim_slide_to_zero=True)
    data = path.read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return max(document["accessors"][each["input"]]["max"][0] for each in document["animations"][0]["samplers"])


@pytest.mark.parametrize("stray", [60, -20])
def test_a_key_outside_a_loop_lengthens_its_export_until_it_is_repaired(scene, tmp_path, stray):
    armature, scene.render.fps = swaying_loop(), 40
    assert not found(armature, OUTSIDE)
    scenes.key_channel(armature, "hips", 0, {stray: 0})
    [finding] = found(armature, OUTSIDE)
    assert (finding["bone"], finding["frame"], finding["amount"]) == ("hips", stray, 20)
    assert "1.50 s and not 1.00" in finding["message"]
    assert exported_seconds(tmp_path / "long.glb") == pytest.approx(1.5)
    api.fix_curves(armature, finding=finding["id"])
    assert exported_seconds(tmp_path / "loop.glb") == pytest.approx(1.0)
    assert not found(armature, OUTSIDE)


def test_a_cyclic_curve_that_was_slid_for_overlap_lengthens_the_export_too(scene):
    armature = swaying_loop(frames=(5, 15, 35, 45))
    scenes.add_cycles()
    [finding] = found(armature, OUTSIDE)
    assert finding["amount"] == 5


def test_an_action_of_two_strides_is_long_on_purpose(scene):
    armature = scenes.two_legs(pitch=0)
    for name, steps in zip(scenes.CONTROLS, scenes.STEPS, strict=True):
        scenes.key_offsets(armature, name, steps | {frame + 40: place for frame, place in steps.items()})
    assert not found(armature, OUTSIDE)


def with_fingers(armature, count):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for number in range(count):
        finger = bones.new(f"finger.{number}")
        finger.parent, finger.head = bones["hand.L"], bones["hand.L"].tail
        finger.tail = np.array(finger.head) + (0, 0.01 * number, -0.03)
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def test_slight_seams_are_one_finding_after_those_that_show(scene):
    armature = with_fingers(scenes.even_cycle(arms=True), 5)
    for bone in (*(f"finger.{number}" for number in range(5)), "upper_arm.R"):
        armature.pose.bones[bone].rotation_mode = "XYZ"
        scenes.key_channel(armature, bone, 0, {0: 0, 20: 0.4, 40: 0.1}, "rotation_euler")
    scenes.add_cycles()
    arm, fingers = found(armature, "open-loop")
    assert arm["bone"] == "upper_arm.R" and fingers["message"].startswith("5 seams")
    api.fix_curves(armature, finding=fingers["id"])
    ends = {
        c.data_path: c.evaluate(39.999) for c in versions.playing_curves(armature.animation_data) if not c.array_index
    }
    assert [
        round(ends[f'pose.bones["{bone}"].rotation_euler'], 3) for bone in ("finger.0", "finger.4", "upper_arm.R")
    ] == [0, 0, 0.1]
