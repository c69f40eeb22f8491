"""Lock Feet on real captures and game cycles, by the outside measure; and the command."""

import bpy
import numpy as np
import pytest
from bvh_files import write_bvh
from clips import baked_walk, rests, skates, spoil
from mannequin_helpers import joints, mannequin
from scenery import curve

from footfall import api
from footfall.cli.load import open_character
from footfall.cli.main import main
from footfall.scene.core import versions

thorough = pytest.mark.thorough
CAPTURES = [
    "cmu_69_01_walk_30fps",
    *(pytest.param(f"cmu_{name}", marks=thorough) for name in ("02_01_walk", "07_01_walk", "12_01_walk", "35_01_walk")),
    *(pytest.param(f"100style_neutral_{name}", marks=thorough) for name in ("fw", "fr")),
]


def scale_travel(body, share):
    """The root's keys, along those of its axes that lie level."""
    for each in versions.playing_curves(body.armature.animation_data):
        if each.data_path == 'pose.bones["Hips"].location':
            axes = np.array(body.armature.data.bones["Hips"].matrix_local)
            if abs(axes[2, each.array_index]) < 0.7:
                start = each.keyframe_points[1].co.y
                for key in each.keyframe_points:
                    key.co.y = start + share * (key.co.y - start)
    body.armature.animation_data.action.update_tag()


@pytest.mark.parametrize("name", CAPTURES)
def test_captures_hold_and_keep_their_performance(yardstick, name):
    body = yardstick.load(yardstick.DATA / "clips" / f"{name}.bvh", update_scene_fps=True)
    action = body.armature.animation_data.action
    last = min(400, int(action.frame_range[1]))
    action.use_frame_range, action.frame_start, action.frame_end = True, 1, last
    spells, bones = yardstick.contacts(body, 2, last), [bone for limb in body.legs + body.arms for bone in limb]

    def places():
        return np.array(list(yardstick.track(body.armature, bones, range(2, last + 1, 3)).values()))[..., :3, 3]

    for share, most_mm in ((1, 15), (0.88, 35), (1.12 / 0.88, 35)):
        scale_travel(body, share)
        before, jolt = places(), yardstick.knee_jolt(body, 2, last)
        assert yardstick.skate(body, spells)["worst_mm"] > 4
        assert not api.lock_feet(body.armature).warnings
        assert yardstick.skate(body, spells)["worst_mm"] < 0.1
        assert np.linalg.norm(places() - before, axis=2).mean() * 850 / body.leg_length < 0.75 * most_mm
        assert yardstick.knee_jolt(body, 2, last) < 1.1 * jolt
        api.remove_walk(body.armature)


@thorough
def test_a_low_step_in_a_runners_turn_is_no_hesitation(yardstick):
    """The hip swings round faster than the foot there, but the foot moves by 9 cm while the other bears the weight."""
    body = yardstick.load(yardstick.DATA / "clips" / "100style_neutral_fr.bvh", update_scene_fps=True)
    contacts = api.measure(body.armature)["contacts"]
    down = {frame: sum(each["frame_start"] <= frame <= each["frame_end"] for each in contacts) for frame in (415, 435)}
    assert down == {415: 1, 435: 1}


def test_a_locked_walk_with_no_skin_measures_as_holding(yardstick):
    armature = open_character(yardstick.DATA / "clips" / "cmu_35_01_walk.bvh")
    assert api.measure(armature)["faults"]
    api.lock_feet(armature)
    assert not api.measure(armature)["faults"]


@pytest.mark.parametrize(
    ("file", "action"),
    [
        ("godot_platformer_robot.glb", "walk"),
        pytest.param("kaykit_knight.glb", "Walking_A", marks=thorough),
        pytest.param("khronos_fox.glb", "Walk", marks=thorough),
    ],
)
def test_game_cycles_go_along_a_path(yardstick, file, action):
    body = yardstick.load(yardstick.DATA / "characters" / file)
    clip = min((each for each in bpy.data.actions if each.name.startswith(action)), key=lambda each: len(each.name))
    versions.assign(body.armature.animation_data, clip)
    curve(body.leg_length * np.array([(0, 0), (0, -4), (6, -12), (20, -14)]), "BEZIER")
    bpy.context.scene.frame_end = 70
    api.lock_feet(body.armature, path="Path")
    figures = yardstick.footing(body, 1, 70)
    assert figures["drift_mm"] < 1 and figures["stance"] > 0.28 and figures["travel_legs"] > 5
    assert figures["sink_mm"] < 15  # The robot's heel is skinned to its shin, and would dig in by twice that.


@thorough
@pytest.mark.parametrize(("file", "action"), [("m2m_bird.glb", "Flap"), ("godot_platformer_robot.glb", "falling")])
def test_a_body_in_the_air_has_nothing_to_lock(yardstick, file, action):
    body = yardstick.load(yardstick.DATA / "characters" / file)
    assert body.armature.animation_data.action.name.startswith(action)
    with pytest.raises(api.Refusal, match="rests on the ground"):
        api.lock_feet(body.armature)


@pytest.fixture
def folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_command_goes_on_past_a_bad_file(folder, capfd):
    armature = baked_walk(mannequin(), last=40)
    spells = rests(armature, 40)
    spoil(armature, last=40)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "good.blend"), copy=True)
    (folder / "bad.bvh").write_text("HIERARCHY")
    original = (folder / "good.blend").read_bytes()
    assert main(["lock", "bad.bvh", "good.blend", "-o", "out"]) == 2
    printed = capfd.readouterr()
    assert "[2/2] good.blend" in printed.err and "Locking [###" in printed.err
    assert printed.err.endswith("1 of 2 files failed:\n  bad.bvh\n")
    assert "Drift before" in printed.out
    assert skates(open_character(folder / "out" / "good_locked.blend"), spells).max() < 0.05

    for flags, complaint in ((["-o", "good.blend"], "never writes over"), (["--format", "bvh"], "Only a BVH")):
        assert main(["lock", "good.blend", *flags]) == 2
        assert complaint in capfd.readouterr().err
    assert (folder / "good.blend").read_bytes() == original


@pytest.mark.parametrize("order", [pytest.param("XYZ", marks=thorough), "ZXY"])
def test_a_bvh_comes_back_with_only_its_legs_and_hips_changed(folder, order):
    armature = baked_walk(mannequin(), last=40)
    spells = [
        (bone, np.arange(np.ceil(frames[0]), frames[-1])) for bone, frames in rests(armature, 40) if len(frames) > 8
    ]
    write_bvh(spoil(armature, last=40), folder / "take.bvh", order, 40)
    assert skates(open_character(folder / "take.bvh"), spells).max() > 15
    assert main(["lock", "take.bvh"]) == 0
    locked = joints(bpy.context.object, range(1, 41))
    armature = open_character(folder / "take_locked.bvh")
    assert joints(armature, range(1, 41)) == pytest.approx(locked, abs=2e-4)
    assert skates(armature, spells).max() < 0.1
    (old_head, old), (new_head, new) = (
        (folder / name).read_text().split("MOTION") for name in ("take.bvh", "take_locked.bvh")
    )
    old, new = (np.array([row.split() for row in text.splitlines()[3:]]) for text in (old, new))
    assert new_head == old_head
    assert (old != new).any(axis=0).sum() <= 3 + 2 * 4 * 3
