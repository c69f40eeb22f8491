"""Feet that dip: the tilted handle is found on any rig, and flattening it is exact."""

import math

import bpy
import keyed_scenes as scenes
import numpy as np
import pytest
import scenery
from linting import LEFT, RIGHT, all_keys, changed_since, errors, found, location_path, places

from footfall.scene.core import versions
from footfall.scene.rig.rig import read_rig

TILTED, BELOW = "tilted-contact-handle", "below-floor"


def edit_bones(armature, change):
    bpy.ops.object.mode_set(mode="EDIT")
    change(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def dangling_feet(armature):
    for side in "LR":
        armature.data.bones[f"foot.{side}"].use_inherit_rotation = True


def feet_copy_rotation(armature):
    for side, name in zip("LR", scenes.CONTROLS, strict=True):
        copy = armature.pose.bones[f"foot.{side}"].constraints.new("COPY_ROTATION")
        copy.target, copy.subtarget = armature, name


def feet_under_controls(armature):
    def reparent(bones):
        for side, name in zip("LR", scenes.CONTROLS, strict=True):
            bones[f"foot.{side}"].parent = bones[name]

    edit_bones(armature, reparent)
    dangling_feet(armature)


def controls_do_not_deform(armature):
    for name in scenes.CONTROLS:
        armature.data.bones[name].use_deform = False


def legs_too_short(armature):
    def straighten(bones):
        for side in "LR":
            bones[f"thigh.{side}"].tail.y = bones[f"shin.{side}"].head.y = -0.02

    edit_bones(armature, straighten)


def hips_bob(armature):
    scenes.key_channel(armature, "hips", 1, {0: -0.02, 5: -0.03, 15: 0, 20: -0.02, 25: -0.03, 35: 0, 40: -0.02})


def turned_and_moved(armature):
    armature.rotation_euler.z, armature.location = 2.0, (30, -7, 0.4)


def floor_raised_in_the_keys(armature):
    for name, steps in zip(scenes.CONTROLS, scenes.STEPS, strict=True):
        scenes.key_offsets(armature, name, {frame: np.add(at, (0, 0, 0.07)) for frame, at in steps.items()})


def travelling(armature):
    for frame in (0, 40):
        armature.location.y = -0.03 * frame
        armature.keyframe_insert("location", index=1, frame=frame)
    versions.playing_curves(armature.animation_data)[-1].keyframe_points[0].interpolation = "LINEAR"


def other_scene_range(armature):
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 5, 12


BUILDS = [
    {"pitch": 3},
    {"pitch": 33, "roll": 180},
    {"feet": False, "hips": False},
    {"feet": False, "poles": True, "arms": True},
    {"names": ('ноги "1" \\', "右.x"), "scale": 0.01, "floor": -3},
    {"scale": 100, "floor": 7},
    {"objects": True},
    {"objects": True, "feet": False, "hips": False, "strip_start": 0},
]
CHANGES = [
    dangling_feet,
    feet_copy_rotation,
    feet_under_controls,
    controls_do_not_deform,
    legs_too_short,
    hips_bob,
    turned_and_moved,
    floor_raised_in_the_keys,
    travelling,
    other_scene_range,
]


def assert_found_and_fixed(armature, names=scenes.CONTROLS, scale=1):
    heights = places(armature, names[0])[:, 2]
    dip = heights[0] - heights.min()
    [tilted], [below] = found(armature, TILTED), found(armature, BELOW)
    assert (tilted["bone"] or tilted["object"], tilted["index"], tilted["frame"]) == (names[0], 2, 20)
    assert below["amount"] == pytest.approx(dip, rel=0.02)
    assert below["worst_frame"] == pytest.approx(heights.argmin() / 4, abs=0.5)

    bpy.ops.footfall.fix_curves()
    assert not errors(armature)
    for _ in ("as it is", "looped"):
        left, right = (places(armature, name)[:-1, 2] for name in names)
        assert np.abs(left - np.roll(right, 80)).max() < 1e-4 * scale
        assert min(left.min(), right.min()) > heights[0] - 1e-5 * scale
        scenes.add_cycles()


@pytest.mark.parametrize("build", [{}, *(pytest.param(each, marks=pytest.mark.thorough) for each in BUILDS)], ids=str)
def test_the_dip_is_found_and_fixed_on_any_rig(scene, build):
    assert_found_and_fixed(scenes.dipping_foot(**build), scenes.Build(**_rig(build)).names, build.get("scale", 1))


def _rig(build):
    return {name: value for name, value in build.items() if name != "strip_start"}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.thorough
def test_the_dip_is_found_and_fixed_whatever_else_the_scene_has(scene, change):
    armature = scenes.dipping_foot()
    change(armature)
    assert_found_and_fixed(armature)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.thorough
def test_level_controls_give_no_alarm(scene, change):
    armature = scenes.dipping_foot(pitch=0)
    change(armature)
    assert not [each for each in found(armature) if each["severity"] == "error" or each["rule"] in (TILTED, BELOW)]


def test_the_message_says_what_why_and_how(scene):
    [finding] = found(scenes.dipping_foot(), TILTED)
    assert finding["message"] == (
        "FootBoneIK.L sinks 38 mm near frame 27: the handles of its Z Location key at frame 20 are tilted. "
        "Flatten them."
    )
    assert (finding["severity"], finding["fixable"], finding["data_path"]) == ("error", True, location_path(LEFT))


def test_the_fix_flattens_one_key_pins_two_and_touches_no_other(scene):
    scenes.dipping_foot()
    before = all_keys()
    bpy.ops.footfall.fix_curves()
    expected = {(location_path(LEFT), 2, 20), (location_path(RIGHT), 2, 0), (location_path(RIGHT), 2, 40)}
    assert changed_since(before) == expected
    after = all_keys()
    for key in (key for key in after if key[1:] in expected):
        value, left, right, *types, _ = after[key]
        assert value == left[1] == right[1] == before[key][0]
        assert (left[0], right[0]) == pytest.approx((before[key][1][0], before[key][2][0]))
        assert types == ["ALIGNED", "ALIGNED"]
    bpy.ops.footfall.fix_curves()
    assert not changed_since(after)


def test_cycles_modifiers_tilt_the_other_foot_too(scene):
    armature = scenes.dipping_foot(cycles=True)
    scene.frame_end = 130
    assert {(each["bone"], each["frame"]) for each in found(armature, TILTED)} == {(LEFT, 20), (RIGHT, 0)}
    assert len(found(armature, BELOW)) == 2
    bpy.ops.footfall.fix_curves()
    assert min(places(armature, name, 40, 80)[:, 2].min() for name in scenes.CONTROLS) > scenes.ANKLE_HEIGHT - 1e-5


@pytest.mark.parametrize(("pitch", "culprit"), [(-20, (RIGHT, 2, 20)), (70, (RIGHT, 1, 20)), (45, None)])
@pytest.mark.thorough
def test_other_pitches_move_the_fault(scene, pitch, culprit):
    armature = scenes.dipping_foot(pitch=pitch)
    assert [(each["bone"], each["index"], each["frame"]) for each in found(armature, TILTED)] == [culprit][
        : bool(culprit)
    ]
    bpy.ops.footfall.fix_curves()
    scenes.add_cycles()
    assert min(places(armature, name)[:, 2].min() for name in scenes.CONTROLS) > scenes.ANKLE_HEIGHT - 1e-5


@pytest.mark.parametrize("reverse", [False, True])
def test_a_strip_gives_the_key_in_action_time_and_the_dip_in_scene_time(scene, reverse):
    armature = scenes.dipping_foot()
    scenes.push_down(start=100, repeat=3, scale=1.5)
    armature.animation_data.nla_tracks[0].strips[0].use_reverse = reverse
    [tilted], [below] = found(armature, TILTED), found(armature, BELOW)
    assert tilted["frame"] == 20
    assert below["worst_frame"] == pytest.approx(100 + 1.5 * (13.3 if reverse else 26.7), abs=0.5)
    assert {each["rule"] for each in errors(armature)} == {TILTED, BELOW}


def test_tilts_that_cancel_in_mid_stance_are_left_alone(scene):
    armature = scenes.dipping_foot()
    scenes.key_offsets(armature, LEFT, {30: (0, 0, 0)})
    bpy.ops.footfall.fix_curves()
    assert scenes.key_at(scenes.curve(armature, LEFT, 2), 30).handle_left_type == "AUTO_CLAMPED"
    assert places(armature, LEFT)[:, 2].min() > scenes.ANKLE_HEIGHT - 1e-5


def test_automatic_handles_on_a_pitched_control_are_flattened_together(scene):
    armature = scenes.dipping_foot()
    for curve in versions.playing_curves(armature.animation_data):
        for key in curve.keyframe_points:
            key.handle_left_type = key.handle_right_type = "AUTO"
        curve.update()
    bpy.ops.footfall.fix_curves()
    scenes.add_cycles()
    assert min(places(armature, name)[:, 2].min() for name in scenes.CONTROLS) > scenes.ANKLE_HEIGHT - 1e-4


@pytest.mark.parametrize(
    ("build", "options", "depth"),
    [
        (scenes.overshooting_handles, {}, 0.048),
        (scenes.overshooting_handles, {"feet": False, "hips": False, "roll": 0}, 0.048),
        (scenes.kept_tilt, {}, 0.027),
        (scenes.kept_tilt, {"handle_type": "FREE", "objects": True}, 0.027),
    ],
)
def test_automatic_aligned_and_free_tilts(scene, build, options, depth):
    armature = build(**options)
    [tilted], [below] = found(armature, TILTED), found(armature, BELOW)
    assert (tilted["index"], tilted["frame"]) == (2, 13)
    assert below["amount"] == pytest.approx(depth, abs=0.001)
    bpy.ops.footfall.fix_curves()
    scenes.add_cycles()
    assert not found(armature)
    assert places(armature, LEFT, 1, 25)[:, 2].min() > scenes.ANKLE_HEIGHT - 1e-5


def test_a_rig_with_one_leg(scene):
    armature = scenes.overshooting_handles(hips=False, feet=False)
    edit_bones(armature, lambda bones: [bones.remove(bones[name]) for name in ("thigh.R", "shin.R", RIGHT)])
    assert [(each["rule"], each["frame"]) for each in found(armature)] == [(TILTED, 13), (BELOW, 13)]


def test_a_tilt_that_lifts_a_planted_foot(scene):
    armature = scenes.kept_tilt()
    key = scenes.key_at(scenes.curve(armature, LEFT, 2), 13)
    key.handle_left_type = key.handle_right_type = "FREE"
    key.handle_left.y, key.handle_right.y = 0.03, 0
    [finding] = found(armature)
    assert (finding["rule"], finding["frame"]) == (TILTED, 13)
    assert "floats 13 mm" in finding["message"]


def test_a_sharp_lift_off_is_a_choice(scene):
    armature = scenes.kept_tilt("FREE")
    scenes.key_at(scenes.curve(armature, LEFT, 2), 13).handle_left.y = 0
    assert not found(armature)


def test_handles_left_stale_by_a_script(scene):
    armature = scenes.two_legs(pitch=0)
    height = scenes.key_channel(armature, LEFT, 2, {1: 0, 13: 0.06, 19: 0.15, 25: 0})
    for attribute in ("co", "handle_left", "handle_right"):
        values = np.empty(8, np.float32)
        height.keyframe_points.foreach_get(attribute, values)
        values[3] -= 0.06
        height.keyframe_points.foreach_set(attribute, values)
    assert [each["frame"] for each in found(armature, TILTED)] == [13]


def test_a_key_under_the_floor(scene):
    armature = scenes.dipping_foot(pitch=0)
    scenes.key_offsets(armature, LEFT, {20: (0, -0.3, -0.03)})
    [below] = found(armature, BELOW)
    assert (below["bone"], below["index"], below["frame"], below["worst_frame"]) == (LEFT, 2, 20, 20)
    assert (below["severity"], below["fixable"], below["amount"]) == ("error", False, pytest.approx(0.03, abs=1e-4))


@pytest.mark.parametrize(("height", "depths"), [(0, [0.038]), (0.02, [0.02, 0.02, 0.058])])
def test_a_named_ground_is_the_floor(scene, height, depths):
    armature = scenes.dipping_foot()
    bpy.ops.mesh.primitive_plane_add(size=10, location=(0, 0, height))
    amounts = [each["amount"] for each in found(armature, BELOW, ground="Plane")]
    assert (min(amounts), max(amounts)) == pytest.approx((depths[0], depths[-1]), abs=0.001)


def test_plain_fk_dips_by_the_hips(scene):
    bpy.ops.footfall.add_mannequin()
    armature = bpy.context.object
    up = int(np.abs(armature.data.bones["pelvis"].matrix_local[2][:3]).argmax())
    height = scenes.key_channel(armature, "pelvis", up, {1: 0, 13: 0, 19: 0.15, 25: 0})
    for key in height.keyframe_points:
        key.handle_left_type = key.handle_right_type = "AUTO"
    height.update()
    assert [(each["bone"], each["frame"]) for each in found(armature, TILTED)] == [("pelvis", 13)]
    assert [each["amount"] for each in found(armature, BELOW)] == pytest.approx([0.048, 0.048], abs=0.001)
    bpy.ops.footfall.fix_curves()
    assert not found(armature)


def test_a_foot_that_rocks_through_the_floor(scene):
    bpy.ops.footfall.add_mannequin()
    armature = bpy.context.object
    armature.pose.bones["thigh.L"].rotation_mode = "XYZ"
    swing = scenes.key_channel(armature, "thigh.L", 0, {1: 0, 13: 0, 19: math.radians(-50), 25: 0}, "rotation_euler")
    for key in swing.keyframe_points:
        key.handle_left_type = key.handle_right_type = "AUTO"
    swing.update()
    assert found(armature, BELOW)


def test_stairs_are_not_a_dip(scene):
    armature = scenes.two_legs(pitch=0)
    for name, start in ((LEFT, 0), (RIGHT, 10)):
        for step in range(4):
            frame, at = start + 20 * step, np.multiply((0, -0.5, -0.2), step + start / 20)
            scenes.key_offsets(armature, name, {frame: at, frame + 12: at, frame + 16: at + (0, -0.25, 0.08)})
    scenes.key_offsets(armature, "hips", {0: (0, 0.1, -0.1), 86: (0, -2, -0.95)})
    assert not errors(armature)
    assert not found(armature, BELOW)


@pytest.mark.thorough
def test_a_rigify_rig(scene):
    import addon_utils

    addon_utils.enable("rigify", default_set=True)
    try:
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    finally:
        addon_utils.disable("rigify", default_set=True)
    armature = bpy.context.object
    height = scenes.key_channel(armature, "foot_ik.L", 2, {1: 0, 13: 0, 19: 0.15, 25: 0})
    scenes.key_channel(armature, "torso", 2, {1: -0.1, 13: -0.12, 25: -0.1})
    for key in height.keyframe_points:
        key.handle_left_type = key.handle_right_type = "AUTO"
    height.update()
    assert [(each["rule"], each["bone"]) for each in found(armature)] == [(TILTED, "foot_ik.L"), (BELOW, "foot_ik.L")]
    bpy.ops.footfall.fix_curves()
    bpy.ops.footfall.mirror_foot()
    assert scenes.curve(armature, "foot_ik.R", 2).evaluate(7) == pytest.approx(0.15)


def test_each_leg_of_an_animal_is_judged(scene):
    bpy.ops.footfall.add_mannequin(kind="QUADRUPED")
    armature = bpy.context.object
    for number, leg in enumerate(read_rig(armature).bone_map.legs):
        target = scenery.added(leg.foot)
        target.delta_location = armature.data.bones[leg.foot].head_local
        ik = armature.pose.bones[leg.segments[-1]].constraints.new("IK")
        ik.target, ik.chain_count = target, len(leg.segments)
        for frame, height in {1: 0, 13: 0, 19: 0.08, 25: 0}.items():
            target.location.z = height
            target.keyframe_insert("location", index=2, frame=frame)
        if number == 3:
            [curve] = versions.playing_curves(target.animation_data)
            for key in curve.keyframe_points:
                key.handle_left_type = key.handle_right_type = "AUTO"
            curve.update()
    assert [(each["rule"], each["object"]) for each in errors(armature)] == [(TILTED, leg.foot), (BELOW, leg.foot)]
    bpy.ops.footfall.fix_curves()
    assert not errors(armature)


@pytest.mark.parametrize(("hips_raised", "depth"), [(0.0, 0.04), (0.1, None)])
def test_a_foot_is_under_the_floor_only_if_its_leg_reaches_there(scene, hips_raised, depth):
    armature = scenes.two_legs()
    armature.pose.bones["foot.L"].keyframe_insert("rotation_quaternion", frame=0)
    scenes.key_offsets(armature, RIGHT, {0: (0, 0, 0), 40: (0, 0, 0)})
    scenes.key_offsets(armature, LEFT, {frame: (0, 0, -0.04 * (frame == 20)) for frame in range(0, 41, 10)})
    scenes.key_offsets(armature, "hips", {0: (0, 0, 0), 10: (0, 0, hips_raised), 30: (0, 0, hips_raised)})
    depths = [each["amount"] for each in found(armature, BELOW) if each["bone"] == LEFT]
    assert depths == ([pytest.approx(depth, abs=1e-3)] if depth else [])
