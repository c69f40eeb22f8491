import json

import bpy
import numpy as np
import pytest
from mannequin_helpers import mannequin, sample_skin
from mathutils import Matrix
from sine_walk import sine_walk
from snapshots import snapshot
from validating import khronos_errors, needs_validator

from footfall import api
from footfall.cli.load import open_character
from footfall.errors import Refusal
from footfall.scene.core.edit_mode import editing_bones
from footfall.scene.core.sampling import sample_bones
from footfall.scene.core.versions import playing_curves
from footfall.scene.game import exporters
from footfall.scene.game.export import export
from footfall.scene.measure.playback import playing_range
from footfall.scene.rig.read_skin import meshes_of

FORMATS = pytest.mark.parametrize("suffix", [".glb", ".fbx"])


def walker(frames=40):
    armature = mannequin()
    bpy.ops.footfall.generate_walk(frame_start=1, frame_end=frames, speed=1.2)
    return armature


def motion(armature, bones=("toe.L", "toe.R", "head", "hand.L")):
    """The joints' places and the skin's bounds at each 1/12 s that the armature plays."""
    first, last = playing_range(armature)
    frames = np.arange(first, last + 0.01, bpy.context.scene.render.fps / 12)
    world = sample_bones(armature, bones, frames)
    bounds = sample_skin(meshes_of(armature), frames, lambda points: np.array([points.min(0), points.max(0)]))
    return np.concatenate([np.stack([world[name][:, :3, 3] for name in bones], axis=1), bounds], axis=1)


def exported(path, **keywords):
    assert bpy.ops.footfall.export(filepath=str(path), **keywords) == {"FINISHED"}
    return json.loads(path.with_suffix(".json").read_text())["clips"]


def state():
    return snapshot(), bpy.context.object, bpy.context.selected_objects, bpy.data.shape_keys.keys()


def cycle_set():
    armature = mannequin()
    bpy.ops.footfall.make_locomotion_set(loop_suffix=True, root_motion=True)
    kept = "Walk_Forward", "Walk_Left", "Run_Forward", "Run_Left"
    bpy.data.batch_remove([each for each in bpy.data.actions if not each.name.startswith(kept)])
    return armature


@pytest.mark.parametrize("suffix", [".glb", pytest.param(".gltf", marks=pytest.mark.thorough), ".fbx"])
def test_a_live_walk_comes_back_the_same_without_its_helpers(scene, tmp_path, suffix):
    scene.render.fps = 30
    before = motion(walker())
    exported(tmp_path / f"héros {suffix}")
    armature = open_character(tmp_path / f"héros {suffix}")
    assert motion(armature) == pytest.approx(before, abs=1e-4)
    assert [armature.name, *(mesh.name for mesh in meshes_of(armature))] == ["Mannequin", "Mannequin Body"]
    assert len(armature.data.bones) == 22
    assert not api.measure(armature)["faults"]  # It looks between frames too.
    assert not [obj for obj in bpy.data.objects if obj.type == "EMPTY" or obj.type == "ARMATURE" and obj != armature]


@FORMATS
def test_an_import_in_centimetres_keeps_its_size_and_its_props(scene, tmp_path, suffix):
    armature = sine_walk(frames=12)
    lying = Matrix.Scale(100, 4) @ Matrix.Rotation(-np.pi / 2, 4, "X")
    for obj in (armature, *armature.children):
        obj.data.transform(lying)
    armature.matrix_world = lying.inverted()
    bpy.ops.mesh.primitive_cube_add(size=40, location=(0, 30, 0))
    hat = bpy.context.object
    hat.parent, hat.parent_type, hat.parent_bone = armature, "BONE", "head"
    before = motion(armature)
    back = open_character(export(armature, tmp_path / f"a{suffix}"))
    assert motion(back) == pytest.approx(before, abs=5e-4)
    assert np.array(back.matrix_world.to_3x3()) == pytest.approx(np.eye(3), abs=1e-5)


@FORMATS
def test_the_scenes_unit_scale_is_kept(scene, tmp_path, suffix):
    scene.unit_settings.scale_length = 0.01
    before = motion(sine_walk(speed=120, frames=25))
    [clip] = exported(tmp_path / f"a{suffix}")
    assert clip["speed_metres"] == pytest.approx(clip["speed"] / 100)
    assert motion(open_character(tmp_path / f"a{suffix}")) == pytest.approx(before / 100, abs=1e-4)


@FORMATS
def test_mechanism_bones_are_left_out_and_the_root_is_kept(scene, tmp_path, suffix):
    armature = sine_walk(frames=12)
    with editing_bones(armature) as bones:
        mechanism = bones.new("mechanism")
        mechanism.head, mechanism.tail = bones["pelvis"].head, bones["pelvis"].tail
        mechanism.parent, mechanism.use_deform, bones["thigh.L"].parent = bones["root"], False, mechanism
    before = motion(armature)
    back = open_character(export(armature, tmp_path / f"a{suffix}"))
    assert [bone.name for bone in back.data.bones["thigh.L"].parent_recursive] == ["pelvis", "root"]
    assert "mechanism" not in back.data.bones
    assert motion(back) == pytest.approx(before, abs=1e-4)


def test_a_gltf_at_a_fractional_frame_rate_lasts_as_long_as_it_should(scene, tmp_path):
    scene.render.fps, scene.render.fps_base = 30, 1.001
    gltf = json.loads(export(sine_walk(frames=31), tmp_path / "a.gltf").read_text())
    [clip] = gltf["animations"]
    assert gltf["accessors"][clip["samplers"][0]["input"]]["max"] == pytest.approx([1.001])
    assert (scene.render.fps, scene.render.fps_base) == (30, pytest.approx(1.001))


def test_a_walks_speed_and_footfalls_are_measured(scene, tmp_path):
    walker(frames=73)
    [clip] = exported(tmp_path / "a.glb")
    assert (clip["name"], clip["duration"], clip["loop"]) == ("Walk", 3, False)
    assert clip["speed"] == pytest.approx(1.2, rel=0.02)
    left = [each for each in clip["footfalls"] if each["foot"] == "foot.L" and each["down"] > 0]
    assert (left[0]["up"] - left[0]["down"]) / (left[1]["down"] - left[0]["down"]) == pytest.approx(0.62, abs=0.05)


@FORMATS
def test_a_set_is_written_whole_and_its_cycles_still_loop(scene, tmp_path, any_blend_will_do, suffix):
    bpy.data.actions.new("Run_Left-loop")  # another character's
    armature = cycle_set()
    before, made = state(), bpy.data.actions["Run_Left-loop.001"]
    speed, frames = made["footfall_speed"], int(made.frame_end)
    footfalls = [dict(each) for each in made["footfall_footfalls"]]
    assert [clip["name"] for clip in exported(tmp_path / f"one{suffix}", whole_set=False)] == ["Walk_Forward-loop"]
    clips = {clip.pop("name"): clip for clip in exported(tmp_path / f"all{suffix}")}
    assert state() == before
    assert clips["Run_Left-loop"] == {
        "duration": frames / 24,
        "loop": True,
        "root_motion": True,
        "direction": "LEFT",
        "speed": speed,
        "speed_metres": speed,
        "footfalls": footfalls,
        "blend": {"position": [-speed, 0], "neighbours": ["Run_Forward-loop", "Walk_Left-loop"]},
    }
    armature = open_character(tmp_path / f"all{suffix}", action_name="Run_Left-loop")
    places = motion(armature, armature.pose.bones.keys())
    assert (len(clips), len(bpy.data.actions), len(places)) == (4, 4, frames // 2 + 1)
    assert places[-1] == pytest.approx(places[0] + (speed * frames / 24, 0, 0), abs=2e-5)


def test_an_animators_own_cycle_is_exported_once_as_a_loop(scene, tmp_path):
    for curve in playing_curves(sine_walk(speed=0, frames=25).animation_data):
        curve.modifiers.new("CYCLES")
    assert [(clip["loop"], clip["duration"]) for clip in exported(tmp_path / "a.glb")] == [(True, 1)]


def test_a_live_walk_is_exported_without_what_played_before_it(scene, tmp_path):
    sine_walk()
    bpy.ops.footfall.generate_walk(frame_start=13, frame_end=37, name="Stroll")
    assert [(clip["name"], clip["duration"]) for clip in exported(tmp_path / "a.glb")] == [("Stroll", 1)]


@FORMATS
@pytest.mark.parametrize("fails", [False, True])
def test_the_scene_is_left_as_it_was(scene, tmp_path, monkeypatch, suffix, fails):
    armature = sine_walk(frames=12)
    armature.children[0].shape_key_add()
    scene.frame_set(7, subframe=0.5)
    bpy.ops.object.mode_set(mode="POSE")
    armature.pose.bones["thigh.L"].rotation_quaternion = (0, 1, 0, 0)  # not keyed
    before = state()
    if fails:
        monkeypatch.setitem(exporters.WRITERS, suffix, lambda _, file: file.path.write_text("half") / 0)
        with pytest.raises(ZeroDivisionError):
            export(armature, tmp_path / "new" / f"a{suffix}")
    else:
        export(armature, tmp_path / "new" / f"a{suffix}")
    assert state() == before
    assert {path.name for path in tmp_path.rglob("*")} == (set() if fails else {"new", f"a{suffix}", "a.json"})


def test_what_cannot_be_exported_is_refused(scene, tmp_path):
    bpy.ops.footfall.add_mannequin()
    (tmp_path / "mine.json").write_text("[1]")
    causes = {
        "a.obj": "End the file's name",
        "mine.json/a.glb": "Cannot write",
        "a.glb": "does not move",
        "mine.glb": "would replace",
    }
    for name, cause in causes.items():
        with pytest.raises(Refusal, match=cause):
            export(bpy.context.object, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.json"]


@needs_validator
@pytest.mark.parametrize(
    ("character", "name"), [(walker, "a.glb"), pytest.param(cycle_set, "a.gltf", marks=pytest.mark.thorough)]
)
def test_khronos_finds_no_error(scene, tmp_path, any_blend_will_do, character, name):
    assert not khronos_errors(export(character(), tmp_path / name))


@pytest.mark.thorough
@FORMATS
@pytest.mark.parametrize("name", ["m2m_human_unreal_names.glb", "ozz_biped.fbx", "m2m_horse.glb"])
def test_real_characters_stay_planted(yardstick, tmp_path, name, suffix):
    body = yardstick.load(yardstick.DATA / "characters" / name)
    bpy.ops.footfall.generate_walk(frame_start=1, frame_end=40)
    bpy.ops.footfall.bake()
    assert yardstick.footing(body, 1, 40, per_frame=1)["drift_mm"] <= 0.1
    path, leg_length = export(body.armature, tmp_path / f"a{suffix}"), body.leg_length
    back = yardstick.load(path, {"legs": body.legs, "arms": body.arms})
    assert back.leg_length == pytest.approx(leg_length, rel=1e-4)
    assert yardstick.footing(back, *playing_range(back.armature), per_frame=2)["drift_mm"] <= 0.5
