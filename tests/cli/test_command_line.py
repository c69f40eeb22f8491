import json
import os

import bpy
import pytest
from mannequin_helpers import places
from sine_walk import sine_walk

from footfall.cli.load import open_character
from footfall.cli.main import main
from footfall.errors import Refusal
from footfall.scene.game.export import export

BVH = """HIERARCHY
ROOT Таз
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  End Site
  {
    OFFSET 0 1 0
  }
}
MOTION
Frames: 3
Frame Time: 0.0333
0 0 0 0 0 0
1 0 0 0 0 0
2.5 0 0 0 0 0
"""


@pytest.fixture
def folder(scene, tmp_path, monkeypatch):
    """The working folder, with a standing mannequin in hero.blend."""
    monkeypatch.chdir(tmp_path)
    bpy.ops.footfall.add_mannequin()
    save(tmp_path / "hero.blend")
    return tmp_path


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)


def test_walk_takes_the_operators_keywords_as_flags(folder):
    original = (folder / "hero.blend").read_bytes()
    assert main(["walk", "hero.blend", "--speed", "0.9", "--frame-start", "240", "--frame-end", "300"]) == 0
    assert main(["measure", "hero_walk.blend", "-o", "figures.json"]) == 0
    figures = json.loads((folder / "figures.json").read_text())
    assert (figures["frame_start"], figures["frame_end"], bpy.context.scene.frame_end) == (240, 300, 300)
    assert figures["speed"] == pytest.approx(0.9, rel=0.02)
    assert (folder / "hero.blend").read_bytes() == original


def test_walk_gives_an_import_ten_seconds(folder):
    export(sine_walk(frames=12), folder / "clip.glb")
    assert main(["walk", "clip.glb", "-o", "game/"]) == 0
    open_character(folder / "game" / "clip_walk.blend")
    scene = bpy.context.scene
    assert (scene.frame_start, scene.frame_end) == (1, 1 + 10 * scene.render.fps)


def test_bake_takes_a_files_walk_or_generates_one(folder, capfd):
    assert main(["bake", "hero.blend"]) == 2
    assert "no walk to bake" in capfd.readouterr().err
    assert main(["walk", "hero.blend", "--frame-end", "25"]) == 0
    assert main(["bake", "hero_walk.blend"]) == 0
    assert main(["bake", "hero.blend", "--frame-end", "13", "--lean", "20", "-o", "game/hero.fbx"]) == 0
    for name, seconds in (("hero_walk_baked.json", 1), ("game/hero.json", 0.5)):
        assert [clip["duration"] for clip in json.loads((folder / name).read_text())["clips"]] == [seconds]


def test_a_real_height_sets_the_pace(folder):
    frames = []
    for height in ("1.75", "7"):
        assert main(["cycle", "hero.blend", "--real-height", height, "-o", "cycle.blend"]) == 0
        frames.append(open_character(folder / "cycle.blend").animation_data.action.frame_end)
    assert frames[1] == pytest.approx(2 * frames[0], abs=2)


def test_cycle_writes_one_cycle_or_a_set(folder, capfd):
    assert main(["cycle", "hero.blend", "--gait", "run", "--speed", "3", "--root-motion"]) == 0
    [clip] = json.loads((folder / "hero_cycle.json").read_text())["clips"]
    assert (clip["name"], clip["speed"], clip["root_motion"]) == ("Run_Forward", 3, True)
    assert main(["cycle", "hero.blend", "--set", "--loop-suffix", "-o", "set.blend"]) == 0
    assert open_character(folder / "set.blend").animation_data.action.name == "Walk_Forward-loop"
    assert len(bpy.data.actions) == 13
    assert main(["cycle", "hero.blend", "--set", "--speed", "3"]) == 2
    assert "--speed is for one cycle" in capfd.readouterr().err


def test_cycle_takes_its_style_from_a_clip_in_another_file(folder, capfd):
    def head_height(name):
        return places(open_character(folder / name), "head", range(1, 20))[:, 2].mean()

    assert main(["walk", "hero.blend", "--style", "sneak", "--speed", "0.6", "--frame-end", "120"]) == 0
    assert main(["cycle", "hero.blend", "--like", "hero_walk.blend", "-o", "like.blend"]) == 0
    assert "muted" not in capfd.readouterr().err  # The user made no walk.
    upright, sneaking, like = map(head_height, ("hero.blend", "hero_walk.blend", "like.blend"))
    assert abs(like - sneaking) < (upright - sneaking) / 4
    action = bpy.context.object.animation_data.action
    assert (action.use_cyclic, action["footfall_speed"]) == (True, pytest.approx(0.6, rel=0.05))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o hero.blend", "is an input"),
        ("-o link.blend", "is an input"),
        ("-o out.obj", "End the name"),
        ("-o hero.blend/out.blend", "Cannot write"),
        ("link.blend -o out.blend", "Give a folder"),
        ("--armature Nobody", "Choose from 'Mannequin'"),
        ("--action Dance", "no action named"),
        ("--speed fast", "not a number"),
        ("--speed nan", "not a number from 0 up"),
        ("--lean 90", "not between -15 and 40"),
        ("--step-length 9", "reach"),
    ],
)
def test_bad_arguments_get_a_message_and_write_nothing(folder, capfd, arguments, cause):
    os.link("hero.blend", "link.blend")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["walk", "hero.blend", *arguments.split()]) == 2
    assert cause in capfd.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_batch_goes_on_past_empty_and_truncated_files(folder, capfd):
    armature = sine_walk(frames=12)
    (folder / "hero.bvh").write_text(BVH, encoding="utf-8")
    whole = [export(armature, folder / f"hero{suffix}") for suffix in (".glb", ".gltf", ".fbx")]
    bad = []
    for path in (*whole, folder / "hero.blend", folder / "hero.bvh"):
        for name, share in (("empty", 0), ("cut", 0.6)):
            bad.append(name + path.suffix)
            (folder / bad[-1]).write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert main(["walk", *bad, "hero.blend", "hero.glb", "-o", "out", "--frame-end", "30"]) == 2
    messages = capfd.readouterr().err
    assert all(f"footfall: {name}: " in messages for name in bad)
    assert "already the result of another input" in messages
    assert "11 of 12 files failed" in messages
    assert "Traceback" not in messages
    assert [path.name for path in (folder / "out").iterdir()] == ["hero_walk.blend"]


def test_a_files_scripts_are_not_run(folder, monkeypatch):
    script = bpy.data.texts.new("script.py")
    script.write(f"open({str(folder / 'ran')!r}, 'w').close()")
    script.use_module = True
    save(folder / "scripted.blend")
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)
    open_character(folder / "scripted.blend")
    assert "script.py" in bpy.data.texts
    assert not (folder / "ran").exists()


def test_a_driver_that_needs_python_is_named_since_it_is_not_run(folder, capfd):
    for bone, expression in (("head", "sin(frame)"), ("neck", "[frame][0]")):
        bpy.context.object.pose.bones[bone].driver_add("location", 0).driver.expression = expression
    save(folder / "driven.blend")
    open_character(folder / "driven.blend")
    assert """saved values: 'pose.bones["neck"].location'\n""" in capfd.readouterr().err


def test_the_character_is_the_named_one_or_else_the_active_one(folder):
    bpy.ops.footfall.add_mannequin(kind="QUADRUPED")
    bpy.ops.object.mode_set(mode="EDIT")
    save(folder / "two.blend")
    assert open_character(folder / "two.blend").name == "Hound"
    assert open_character(folder / "two.blend", "Mannequin").name == "Mannequin"
    assert (bpy.context.object.name, bpy.context.mode) == ("Mannequin", "OBJECT")
    bpy.context.view_layer.objects.active = None
    save(folder / "neither.blend")
    with pytest.raises(Refusal, match="several armatures"):
        open_character(folder / "neither.blend")


@pytest.mark.parametrize("text", [BVH, "\ufeff" + BVH, BVH.replace("\n", "\r\n"), BVH.replace("Frames: ", "Frames:")])
def test_a_bvh_gives_the_scene_its_rate_and_range(scene, tmp_path, text):
    (tmp_path / "clip.BVH").write_bytes(text.encode())
    armature, scene = open_character(tmp_path / "clip.BVH"), bpy.context.scene
    assert (scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end) == (30, 1, 1, 3)
    scene.frame_set(3)
    assert armature.pose.bones["Таз"].head.x == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Frames: 3", "Frames: 9", "3 of its 9 frames"),
        ("2.5", "2,5", "Frame 3"),
        ("2.5", "nan", "Frame 3"),
        ("0.0333", "0", "Frame Time"),
        (" Yrotation", "", "Line 5"),
        ("OFFSET 0 1 0", "OFFSET 0 1,5 0", "Line 8"),
        ("  {\n", "", "braces do not match at line 7"),
        ("}\nMOTION", "MOTION", "never closed"),
        ("1 0 0 0 0 0", "1 0 0 0 0", "Frame 2 has 5 values"),
    ],
)
def test_a_bvh_that_would_be_misread_is_refused(scene, tmp_path, old, new, cause):
    (tmp_path / "clip.bvh").write_text(BVH.replace(old, new), encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        open_character(tmp_path / "clip.bvh")
