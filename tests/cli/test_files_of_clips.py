"""The command line on files that hold several clips: none is lost, and none is chosen in silence."""

import json
import re
import shutil

import bpy
import numpy as np
import pytest
from clips import baked_walk, rests, skates
from mannequin_helpers import mannequin
from validating import khronos_errors, needs_validator

from footfall.cli.load import open_character, open_file
from footfall.cli.main import main
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.core.edit_mode import editing_bones
from footfall.scene.core.sampling import frames_per_second, sample_bones
from footfall.scene.core.shape_keys import shape_weights
from footfall.scene.game.gltf_file import read_gltf, write_gltf
from footfall.scene.rig.read_skin import meshes_of

LAST = 30
FALL = "Death, by a name so long that no importer has room for it"
NAMES = [FALL, "Idle", "Pose", "Walk"]


def stash(owner, name, action):
    track = (owner.animation_data or owner.animation_data_create()).nla_tracks.new()
    track.name, track.mute = name, True
    versions.assign(track.strips.new(name, 1, action), action)


def keyed(owner, name, path, frames, values):
    action = versions.new_action(name, owner)
    keys.write(action, [keys.Channel(path, np.array(frames, float), np.array(values, float))])
    return action


@pytest.fixture(scope="module")
def hero(addon, tmp_path_factory):
    """hero.blend, .glb and .fbx, and when the walk's feet should rest.

    It has a walk and an idle that slide, a fall with a grimace, and a pose. Each keys only what it moves.
    """
    bpy.ops.wm.read_homefile(use_empty=True)
    folder, armature = tmp_path_factory.mktemp("hero"), baked_walk(mannequin(), last=LAST)
    spells, animation = rests(armature, LAST), armature.animation_data
    walk = animation.action
    for curve in versions.playing_curves(animation):  # Not on the object, whose keys Blender 5.2 would not export.
        for key in curve.keyframe_points if curve.data_path == 'pose.bones["root"].location' else ():
            key.co.y, key.handle_left.y, key.handle_right.y = (
                1.12 * at.y for at in (key.co, key.handle_left, key.handle_right)
            )
    walk.name, animation.action = "Walk", None
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    root = 'pose.bones["root"].'
    fall = keyed(armature, FALL, root + "rotation_quaternion", (1, 6, 12), [(1, 0.1, 0, 0)] * 2 + [(1, 1, 0, 0)])
    sway = [(1, 0, 0, 0), (1, 0, 0, 0.005), (1, 0, 0, 0)]
    idle = keyed(armature, "Idle", 'pose.bones["thigh.L"].rotation_quaternion', (1, 12, 24), sway)
    pose = keyed(armature, "Pose", 'pose.bones["head"].scale', (1, 2), [(2, 2, 2)] * 2)
    for action in (fall, idle, pose, walk):
        stash(armature, action.name, action)
    versions.assign(animation, fall)
    [body] = meshes_of(armature)
    body.shape_key_add()
    grimace = body.shape_key_add(name="Grimace")
    grimace.value, grimace.data[0].co.z = 0, 2
    stash(grimace.id_data, FALL, keyed(grimace.id_data, "Face", grimace.path_from_id("value"), (1, 12), [[0], [1]]))
    bpy.ops.object.camera_add()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "hero.blend"), copy=True)
    bpy.ops.export_scene.gltf(
        filepath=str(folder / "hero.glb"),
        export_animation_mode="NLA_TRACKS",
        export_cameras=True,
    )
    gltf = read_gltf(folder / "hero.glb")
    tipping = {"node": [node["name"] for node in gltf.json["nodes"]].index("root"), "path": "rotation"}
    for clip in gltf.json["animations"][1:]:  # Blender's exporter keys every bone, and others do not.
        clip["channels"] = [channel for channel in clip["channels"] if channel["target"] != tipping]
    write_gltf(gltf, folder / "hero.glb")
    assert main(["lint", str(folder / "hero.glb"), "--fix", "-o", str(folder / "hero.fbx")]) < 2
    return folder, spells


def poses(path, name):
    """The joints' places and the shape's weight, at five times through the clip, and its length in seconds."""
    file = open_file(path, action_name=name)
    (first, last), [body], weights = file.playing.span, meshes_of(file.armature), []
    frames = np.linspace(first, last, 5)
    world = sample_bones(file.armature, sorted(file.armature.pose.bones.keys()), frames)
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        weights += [*shape_weights(body)]
    places = [matrices[:, :3, 3].ravel() for bone, matrices in world.items() if bone]
    return np.r_[np.concatenate(places), weights, (last - first) / frames_per_second()]


def skate(path, name, spells):
    armature, scene = open_character(path, action_name=name), bpy.context.scene
    per_frame, first = frames_per_second() / 24, scene.frame_start
    return skates(armature, [(bone, first + (frames - 1) * per_frame) for bone, frames in spells]).max()


@pytest.mark.parametrize(
    ("suffix", "result"),
    [("glb", "glb"), ("fbx", "fbx"), ("blend", "blend"), pytest.param("blend", "glb", marks=pytest.mark.thorough)],
)
def test_every_clip_is_kept_and_those_that_walk_or_stand_are_locked(scene, tmp_path, capfd, hero, suffix, result):
    source, output = hero[0] / f"hero.{suffix}", tmp_path / f"hero.{result}"
    assert main(["lock", str(source), "-o", str(output)]) == 0
    printed = capfd.readouterr().out
    assert "'Walk': Locked" in printed and "'Idle': Locked 2 contacts" in printed
    assert f"falls, sits or lies: '{FALL}'" in printed and "too short to hold a step: 'Pose'" in printed
    copies = ["Idle Locked", "Walk Locked"] * (result == "blend")
    assert sorted(clip.name for clip in open_file(output).clips) == sorted(NAMES + copies)
    assert ("Camera" in bpy.data.objects) == (suffix == result)
    fall = poses(hero[0] / "hero.blend", FALL)
    assert fall[-2] == 1  # the grimace
    assert poses(output, FALL) == pytest.approx(fall, abs=0.01)
    assert skate(source, "Walk", hero[1]) > 15
    assert skate(output, "Walk Locked" if copies else "Walk", hero[1]) < 1


def test_a_gltf_is_as_it_was_but_for_the_clip_that_is_named(scene, tmp_path, capfd, hero):
    gltf = read_gltf(hero[0] / "hero.glb")
    gltf.json["asset"]["copyright"] = "Somebody"
    for node in gltf.json["nodes"]:  # Names tell neither bones nor clips apart.
        node["name"] = node["name"].removesuffix(".L").removesuffix(".R")
    for animation in gltf.json["animations"]:
        animation["name"] = animation["name"].replace("Idle", "Walk")
    write_gltf(gltf, tmp_path / "hero.glb")
    assert main(["lock", str(tmp_path / "hero.glb"), "--action", "Walk.001"]) == 0
    armature = bpy.context.object
    locked = sample_bones(armature, armature.pose.bones.keys(), range(1, LAST + 1))
    assert "Locking 'Walk', and leaving" in capfd.readouterr().out
    old, new = gltf.json, (result := read_gltf(tmp_path / "hero_locked.glb")).json
    assert result.binary.startswith(gltf.binary)
    assert {key for key in old if old[key] != new[key]} == {"accessors", "animations", "bufferViews", "buffers"}
    assert [a == b for a, b in zip(old["animations"], new["animations"], strict=True)] == [True, True, True, False]
    back = sample_bones(open_character(tmp_path / "hero_locked.glb", None, "Walk.001"), locked, range(1, LAST + 1))
    assert np.array([*back.values()]) == pytest.approx(np.array([*locked.values()]), abs=1e-4)
    assert len(json.loads((tmp_path / "hero_locked.json").read_text())["clips"]) == 4


@needs_validator
def test_a_locked_gltf_in_another_folder_needs_none_of_the_inputs_files(scene, tmp_path, hero):
    gltf, folder = read_gltf(hero[0] / "hero.glb"), tmp_path / "in"
    folder.mkdir()
    (folder / "my hero.bin").write_bytes(gltf.binary)
    gltf.json["buffers"][0]["uri"], gltf.binary = "my%20hero.bin", b""
    write_gltf(gltf, folder / "hero.gltf")
    assert main(["lock", str(folder / "hero.gltf"), "--action", "Walk", "-o", str(tmp_path)]) == 0
    shutil.rmtree(folder)
    assert not khronos_errors(tmp_path / "hero_locked.gltf")
    assert skate(tmp_path / "hero_locked.gltf", "Walk", hero[1]) < 1


def test_naming_an_action_of_a_blend_does_not_lose_the_active_one(scene, tmp_path, hero):
    armature = open_character(hero[0] / "hero.blend")
    armature.animation_data.nla_tracks.remove(armature.animation_data.nla_tracks[FALL])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"), copy=True)
    assert main(["lock", str(tmp_path / "hero.blend"), "--action", "Idle"]) == 0
    assert {clip.name for clip in open_file(tmp_path / "hero_locked.blend").clips} == {*NAMES, "Idle Locked"}


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_a_verb_that_looks_at_one_clip_takes_the_walk_and_says_so(scene, capfd, hero, suffix):
    main(["measure", str(hero[0] / f"hero.{suffix}")])
    assert "Playing 'Walk', one of 4 clips" in capfd.readouterr().err
    assert bpy.context.scene.frame_end - bpy.context.scene.frame_start == (LAST - 1) * frames_per_second() / 24


def test_a_new_walk_starts_from_no_clip_and_says_what_it_leaves_out(scene, tmp_path, capfd, hero):
    assert main(["walk", str(hero[0] / "hero.glb"), "--frame-end", "12", "-o", str(tmp_path / "walk.glb")]) == 0
    messages = capfd.readouterr().err
    assert "only the new motion, and not 'Death" in messages and "only the character, and not 'Camera'" in messages
    assert not poses(tmp_path / "walk.glb", "Walk")[-6:-1].any()  # The first clip's grimace has not come along.


def test_a_locked_blend_is_not_locked_twice_over(scene, tmp_path, hero):
    assert main(["lock", str(hero[0] / "hero.glb"), "-o", str(tmp_path / "once.blend")]) == 0
    assert main(["lock", str(tmp_path / "once.blend"), "-o", str(tmp_path / "twice.blend")]) == 0
    file = open_file(tmp_path / "twice.blend")
    assert re.fullmatch("Walk(_Mannequin)? Locked", file.playing.name)  # Blender 4.2's importer adds the object.
    assert len(file.clips) == len(NAMES) + 2


def test_legs_that_do_not_carry_their_soles_are_not_locked(scene, tmp_path, capfd, hero):
    armature = open_character(hero[0] / "hero.blend")
    bpy.ops.footfall.detect_rig()
    with editing_bones(armature) as bones:
        stray = bones.new("IK")
        stray.tail, stray.parent = (0, 0.1, 0), bones["root"]
    [body] = meshes_of(armature)
    soles = [vertex.index for vertex in body.data.vertices if vertex.co.z < 0.1]
    for group in body.vertex_groups:
        group.remove(soles)
    body.vertex_groups.new(name="IK").add(soles, 1, "REPLACE")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"), copy=True)
    assert main(["lock", str(tmp_path / "hero.blend")]) == 2
    assert "follow 'IK', which is in none of the legs" in capfd.readouterr().err


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "locked"),
    [
        ("m2m_horse.glb", {"Idle", "Run", "Trot", "Walk"}),
        ("robot_expressive.glb", {"Punch", "Running", "Walking"}),
        ("godot_platformer_robot.glb", {"idle", "run", "shooting_standing", "walk"}),
    ],
)
def test_of_real_characters_the_walks_are_locked_and_the_rest_are_untouched(yardstick, tmp_path, name, locked):
    source = yardstick.DATA / "characters" / name
    assert main(["lock", str(source), "-o", str(tmp_path / name)]) == 0
    old, new = (read_gltf(path).json["animations"] for path in (source, tmp_path / name))
    assert {after["name"] for before, after in zip(old, new, strict=True) if before != after} == locked


def test_a_vrm_walks_and_is_locked_as_the_gltf_that_it_is(hero, tmp_path):
    gltf = read_gltf(hero[0] / "hero.glb")
    gltf.json["extensions"], gltf.json["extensionsUsed"] = {"VRM": {"meta": {"title": "Hero"}}}, ["VRM"]
    write_gltf(gltf, tmp_path / "hero.vrm")
    assert main(["walk", str(tmp_path / "hero.vrm"), "--frame-end", "30"]) == 0
    assert main(["lock", str(tmp_path / "hero.vrm")]) == 0
    locked = read_gltf(tmp_path / "hero_locked.vrm")
    assert locked.json["extensions"] == gltf.json["extensions"]
    assert locked.binary != gltf.binary
