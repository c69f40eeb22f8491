"""The linter's operators and its verb: what they change, what they leave, and what they refuse."""

import json

import bpy
import keyed_scenes as scenes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linting import LEFT, RIGHT, all_keys, changed_since, errors, found, location_path, places

from footfall.cli.main import main
from footfall.scene.animation.read_curves import read_keys
from footfall.scene.core import versions
from footfall.scene.lint import key_tools, lint

FIELDS = {
    *("id", "rule", "severity", "object", "bone", "data_path", "index"),
    *("frame", "worst_frame", "amount", "fixable", "message"),
}


def select_keys(armature, wanted=lambda curve, key: False):
    for obj in scenes.animated_objects():
        for curve in versions.playing_curves(obj.animation_data):
            for key in curve.keyframe_points:
                key.select_control_point = wanted(curve, key)


def choose(armature, name):
    if name in armature.data.bones:
        armature.data.bones.active = armature.data.bones[name]
    else:
        bpy.data.objects[name].select_set(True)


def test_linting_writes_a_report_and_changes_nothing(scene, tmp_path):
    armature = scenes.dipping_foot()
    scene.frame_set(7, subframe=0.5)
    armature.pose.bones[LEFT].location.x = 0.25  # not keyed yet
    before, pose = all_keys(), [bone.matrix_basis.copy() for bone in armature.pose.bones]
    bpy.ops.footfall.lint_curves(filepath=str(tmp_path / "lint.json"))
    report = json.loads((tmp_path / "lint.json").read_text())
    assert report["format"] == 1 and all(set(each) == FIELDS for each in report["findings"])
    assert len({each["id"] for each in report["findings"]}) == len(report["findings"]) == 5
    assert not changed_since(before)
    assert (scene.frame_current_final, [bone.matrix_basis for bone in armature.pose.bones]) == (7.5, pose)


def test_the_repair_shows_at_once(scene):
    armature = scenes.dipping_foot()
    scene.frame_set(27)
    bpy.ops.footfall.fix_curves()
    assert armature.pose.bones[LEFT].head.z == pytest.approx(scenes.ANKLE_HEIGHT, abs=1e-5)


def test_a_named_finding_is_the_only_one_repaired(scene):
    armature = scenes.dipping_foot(cycles=True)
    left, right = found(armature, "tilted-contact-handle")
    before = all_keys()
    bpy.ops.footfall.fix_curves(finding=left["id"])
    assert changed_since(before) == {(location_path(LEFT), 2, 20)}
    assert found(armature, "tilted-contact-handle") == [right]
    with pytest.raises(RuntimeError, match="no finding"):
        bpy.ops.footfall.fix_curves(finding=left["id"])
    with pytest.raises(RuntimeError, match="no automatic repair"):
        bpy.ops.footfall.fix_curves(finding=found(armature, "asymmetric")[0]["id"])


@pytest.mark.parametrize("operator", ["lint_curves", "fix_curves", "mirror_foot", "protect_keys"])
def test_nothing_to_lint_is_said_clearly(scene, operator):
    armature, run = scenes.two_legs(), getattr(bpy.ops.footfall, operator)
    with pytest.raises(RuntimeError, match="has no action"):
        run()
    versions.assign(armature.animation_data_create(), versions.new_action("Empty", armature))
    with pytest.raises(RuntimeError, match="has no keys"):
        run()
    scenes.key_offsets(armature, LEFT, {1: scenes.FRONT})
    select_keys(armature)
    with pytest.raises(RuntimeError, match="single key"):
        run()


@pytest.mark.parametrize("operator", ["lint_curves", "measure", "review"])
def test_the_rest_position_is_not_passed_as_faultless(scene, operator):
    scenes.dipping_foot().data.pose_position = "REST"
    with pytest.raises(RuntimeError, match="Rest Position"):
        getattr(bpy.ops.footfall, operator)()


@pytest.mark.parametrize("operator", ["lint_curves", "measure", "review"])
@pytest.mark.parametrize("frame", [0, 20])
def test_a_body_that_is_scaled_to_nothing_is_refused(scene, operator, frame):
    armature = scenes.dipping_foot()
    scenes.key_channel(armature, armature.name, 0, {0: 1, 20: 0, 40: 1}, "scale")
    scene.frame_set(frame)
    with pytest.raises(RuntimeError, match="scaled to nothing"):
        getattr(bpy.ops.footfall, operator)()


def test_a_character_in_a_disabled_collection_is_judged_all_the_same(scene):
    armature, collection = scenes.dipping_foot(), bpy.data.collections.new("Hidden")
    scene.collection.children.link(collection)
    collection.objects.link(armature)
    scene.collection.objects.unlink(armature)
    collection.hide_viewport = True
    assert len(errors(armature)) == 2
    assert armature.users_collection == (collection,)


def test_lengths_are_in_the_scenes_units(scene):
    scene.unit_settings.system = "IMPERIAL"
    assert "sinks 1.50 in" in found(scenes.dipping_foot())[0]["message"]


def test_a_locked_curve_is_reported_and_left_alone(scene):
    armature = scenes.dipping_foot()
    scenes.curve(armature, LEFT, 2).lock = True
    [finding] = found(armature, "tilted-contact-handle")
    assert not finding["fixable"] and "locked" in finding["message"]
    before = all_keys()
    choose(armature, RIGHT)
    for operator in (bpy.ops.footfall.fix_curves, bpy.ops.footfall.mirror_foot):
        with pytest.raises(RuntimeError, match="locked. Unlock"):
            operator()
        assert not changed_since(before)


def test_a_linked_action_is_refused(scene, tmp_path):
    armature = scenes.dipping_foot()
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {armature.animation_data.action})
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (available, linked):
        linked.actions = available.actions
    versions.assign(armature.animation_data, linked.actions[0])
    assert errors(armature)
    with pytest.raises(RuntimeError, match="linked from another file"):
        bpy.ops.footfall.fix_curves()


@pytest.mark.parametrize(
    ("module", "job"), [(lint, "fix_curves"), (key_tools, "protect_keys"), (key_tools, "mirror_foot")]
)
def test_a_failure_midway_leaves_the_keys_as_they_were(scene, monkeypatch, module, job):
    armature = scenes.dipping_foot()
    select_keys(armature)
    before, write, written = all_keys(), module.write_keys, []

    def write_once(*arguments):
        write(*arguments)
        written.append(arguments)
        if len(written) == 2:
            raise MemoryError

    monkeypatch.setattr(module, "write_keys", write_once)
    with pytest.raises(MemoryError):
        getattr(module, job)(armature)
    assert not changed_since(before)


def test_an_action_beneath_the_one_that_plays_is_not_judged(scene):
    armature = scenes.dipping_foot(strip_start=0)
    for name, steps in zip(scenes.CONTROLS, scenes.STEPS, strict=True):
        scenes.key_offsets(armature, name, dict.fromkeys(steps, (0, 0, 0)))
    assert not found(armature)


@pytest.mark.parametrize("options", [{}, {"objects": True}], ids=str)
def test_clicking_a_finding_selects_its_key(scene, options):
    armature = scenes.dipping_foot(**options)
    bpy.ops.footfall.lint_curves()
    bpy.ops.footfall.show_finding(finding=found(armature)[0]["id"])
    curves = [curve for obj in scenes.animated_objects() for curve in versions.playing_curves(obj.animation_data)]
    selected = [(curve, key.co.x) for curve in curves for key in curve.keyframe_points if key.select_control_point]
    assert selected == [(scenes.curve(armature, LEFT, 2), 20)]
    assert [curve for curve in curves if curve.select] == [selected[0][0]]
    holder = scenes.control(armature, LEFT)
    assert holder.select_get() if options else versions.is_selected(holder)
    assert (scene.frame_current, bpy.context.object) == (20, armature)


def test_protecting_keeps_the_shape_of_the_contact_keys(scene):
    armature = scenes.dipping_foot()
    select_keys(armature)
    path = places(armature, LEFT)
    bpy.ops.footfall.protect_keys()
    height = scenes.curve(armature, LEFT, 2)
    assert [key.handle_left_type for key in height.keyframe_points] == ["ALIGNED", "AUTO_CLAMPED", "ALIGNED", "ALIGNED"]
    scenes.add_cycles()
    assert np.abs(places(armature, LEFT) - path).max() < 1e-6
    assert places(armature, RIGHT)[:, 2].min() > scenes.ANKLE_HEIGHT - 1e-6


def test_protecting_takes_the_selected_keys_first(scene):
    armature = scenes.dipping_foot()
    select_keys(armature, lambda curve, key: (curve.array_index, key.co.x) == (1, 10))
    before = all_keys()
    bpy.ops.footfall.protect_keys()
    assert changed_since(before) == {(location_path(LEFT), 1, 10)}


def assert_mirrored(armature, source, copy, stride=0.0):
    original, mirrored = places(armature, source), places(armature, copy)
    expected = np.r_[original[80:-1] - (0, stride, 0), original[:81]] * (-1, 1, 1) + (0, stride / 2, 0)
    assert np.abs(mirrored - expected).max() < 2e-6


@pytest.mark.parametrize("options", [{}, {"objects": True}, {"roll": 30}, {"toe_out": 10, "cycles": True}], ids=str)
@pytest.mark.parametrize(("source", "copy"), [(LEFT, RIGHT), (RIGHT, LEFT)])
@pytest.mark.thorough
def test_mirroring_is_exact(scene, options, source, copy):
    armature = scenes.dipping_foot(**options)
    scenes.key_offsets(armature, source, {10 if source == LEFT else 30: (0.04, 0.02, 0.15)})
    path = places(armature, source)
    choose(armature, source)
    bpy.ops.footfall.mirror_foot()
    assert np.array_equal(places(armature, source), path)
    assert_mirrored(armature, source, copy)
    assert not found(armature, "asymmetric")


@pytest.mark.parametrize("options", [{}, {"objects": True}], ids=str)
def test_mirroring_makes_the_other_foot_of_a_travelling_stride(scene, options):
    armature = scenes.two_legs(**options)
    scenes.key_offsets(armature, LEFT, {0: (0, 0, 0), 17: (0, 0, 0), 27: (0.03, -0.3, 0.2), 40: (0, -0.6, 0)})
    bpy.ops.footfall.mirror_foot()
    assert_mirrored(armature, LEFT, RIGHT, stride=-0.6)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_mirroring_turns_the_foot_the_other_way(scene, mode):
    armature = scenes.dipping_foot()
    left, right = (armature.pose.bones[name] for name in scenes.CONTROLS)
    left.rotation_mode = right.rotation_mode = mode
    prop = "rotation_quaternion" if mode == "QUATERNION" else "rotation_euler"
    for index in (-1, -2, -3):
        scenes.key_channel(armature, RIGHT, index % len(getattr(right, prop)), {0: 0, 12: 0.1 * index, 40: 0}, prop)
    bpy.ops.footfall.mirror_foot()  # With nothing selected, from the foot that does not dip.
    scene.frame_set(9)
    tail = right.tail.copy()
    scene.frame_set(29)
    assert left.tail[:] == pytest.approx((-tail.x, tail.y, tail.z), abs=1e-6)


@given(
    st.lists(
        st.tuples(st.integers(1, 12), st.floats(-1, 1), st.floats(-9, 9), st.floats(-1, 1)), min_size=2, max_size=6
    ),
    st.sampled_from(["BEZIER", "LINEAR", "CONSTANT"]),
)
def test_keys_play_as_blender_plays_them(addon, keys, interpolation):
    obj = bpy.data.objects.new("Keyed", None)
    curve = versions.curve_maker(versions.new_action("Keys", obj))("location", 0, "")
    for frame, (_, value, reach, rise) in zip(np.cumsum([key[0] for key in keys]), keys, strict=True):
        key = curve.keyframe_points.insert(frame, value)
        key.interpolation, key.handle_left_type, key.handle_right_type = interpolation, "FREE", "FREE"
        key.handle_left, key.handle_right = (frame - 1, value), (frame + abs(reach), value + rise)
    frames = np.arange(0.1, 70, 0.37)
    assert read_keys(curve).at(frames) == pytest.approx([curve.evaluate(frame) for frame in frames], abs=2e-3)


def test_the_command_line_guards_and_repairs(scene, tmp_path, capfd):
    scenes.dipping_foot()
    source = tmp_path / "walk.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(source))
    saved = source.read_bytes()
    assert main(["lint", str(source), "--json", str(tmp_path / "lint.json")]) == 1
    assert "error: FootBoneIK.L sinks 38 mm" in capfd.readouterr().out
    assert json.loads((tmp_path / "lint.json").read_text())["findings"][0]["frame"] == 20
    assert main(["lint", str(source), "--fix"]) == 0
    assert main(["lint", str(tmp_path / "walk_fixed.blend")]) == 0
    assert main(["lint", str(source), "--fix", "-o", str(source)]) == 2
    assert main(["lint", str(source), str(tmp_path / "missing.blend")]) == 2
    assert source.read_bytes() == saved
