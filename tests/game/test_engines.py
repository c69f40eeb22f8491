"""Clips for a character that is in the engine already, and what each engine needs of a file."""

import json

import bpy
import numpy as np
import pytest
from biped_rigs import mixamo, unreal
from mannequin_helpers import mannequin, places
from mathutils import Matrix
from rig_builder import build
from sine_walk import sine_walk
from snapshots import snapshot
from three_js import needs_three, play, slip
from validating import khronos_errors, needs_validator

from footfall import api
from footfall.cli.load import open_character
from footfall.cli.main import main
from footfall.errors import Refusal
from footfall.scene.core.edit_mode import editing_bones
from footfall.scene.core.sampling import sample_bones
from footfall.scene.game.fbx_file import drop_made_up_armature, read_fbx, unit_and_axes
from footfall.scene.game.gltf_file import read_gltf
from footfall.scene.measure.playback import playing_range

thorough = pytest.mark.thorough


def described(path):
    return json.loads(path.with_suffix(".json").read_text())


def in_units(scale):
    """The mannequin at life size, lying along its own axes at this scale, as an import does."""
    armature, frame = mannequin(), Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(scale, 4)
    for obj in (armature, *armature.children):
        obj.data.transform(frame.inverted())
    armature.matrix_world = frame
    return armature


def lineage(path):
    """For each node of a glTF, its name after those of all its parents."""
    nodes = read_gltf(path).json["nodes"]
    parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}

    def line(index):
        return (line(parents[index]) + "/" if index in parents else "") + nodes[index]["name"]

    return {line(index) for index in range(len(nodes))}


def fbx_nodes(path):
    """For each node of an FBX but its meshes: its parent's name, and its own place, turn and scale."""
    sections = {each.id: each.elems for each in read_fbx(path)[0].elems}
    models = {each.props[0]: each for each in sections[b"Objects"] if each.id == b"Model" and each.props[2] != b"Mesh"}
    names = {number: each.props[1].partition(b"\0")[0].decode() for number, each in models.items()} | {0: ""}
    parents = {link.props[1]: link.props[2] for link in sections[b"Connections"] if link.props[2] in names}
    nodes = {}
    for number, model in models.items():
        stated = {each.props[0]: each.props[-3:] for part in model.elems for each in part.elems}
        parts = ((b"Lcl Translation", 0), (b"Lcl Rotation", 0), (b"Lcl Scaling", 1))
        nodes[names[number]] = names[parents[number]], np.array([stated.get(key, [own] * 3) for key, own in parts])
    return nodes


def on_its_hips():
    """A stride that travels with no root bone, as Mixamo gives one."""
    armature = build(mixamo())
    api.make_cycle(armature, root_motion=True, speed=1.2, name="Stroll")
    del armature.animation_data.action["footfall_speed"]
    return armature


@needs_three
@needs_validator
@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_three_js_plays_clips_on_the_original_file(scene, tmp_path, scale):
    in_units(scale)
    bpy.ops.export_scene.gltf(filepath=str(original := tmp_path / "hero.glb"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(original))
    armature = bpy.data.objects["Mannequin"]
    api.make_cycle(armature, root_motion=True)
    clips = api.export(armature, tmp_path / "clips.glb", clips_only=True)
    [clip], frames = described(clips)["clips"], armature.animation_data.action.frame_end
    halves = np.arange(2 * frames) / (2 * frames)
    seconds = np.arange(0, clip["footfalls"][-1]["up"], 1 / 60)  # The left foot is down from the start.
    takes = [({clip["name"]: 1}, phases) for phases in (halves, seconds / clip["duration"])]
    keys, stance = play(original, clips, takes, soles=0.02)
    in_blender = sample_bones(armature, keys.joints, halves * frames)
    assert len(keys.joints) == 22
    assert max(np.abs(in_blender[bone][:, :3, 3] - each).max() for bone, each in keys.joints.items()) < 1e-4
    assert slip(stance.soles[:, stance.soles[0, :, 0] > 0]) < 1e-3
    assert "meshes" not in read_gltf(clips).json
    assert not khronos_errors(clips)


@thorough
@needs_three
@pytest.mark.parametrize("name", ["robot_expressive.glb", "godot_platformer_robot.glb"])
def test_three_js_plays_clips_on_real_characters(yardstick, tmp_path, name):
    armature = yardstick.load(original := yardstick.DATA / "characters" / name).armature
    api.make_cycle(armature, name="Stroll")
    clips, frames = api.export(armature, tmp_path / "a.glb", clips_only=True), armature.animation_data.action.frame_end
    [played] = play(original, clips, [({"Stroll": 1}, np.arange(frames) / frames)])
    in_blender = sample_bones(armature, played.joints, np.arange(frames))
    assert max(np.abs(in_blender[bone][:, :3, 3] - each).max() for bone, each in played.joints.items()) < 1e-4


def with_a_heel_on_the_shin(share):
    armature = mannequin()
    [mesh] = armature.children
    heel = [each.index for each in mesh.data.vertices if each.co.z < 0.05 and each.co.x > 0 and each.co.y > -0.03]
    for bone, weight in (("foot.L", 1 - share), ("shin.L", share)):
        mesh.vertex_groups[bone].add(heel, weight, "REPLACE")
    return armature


def test_a_heel_that_half_follows_the_shin_holds_in_a_live_walk(scene):
    armature = with_a_heel_on_the_shin(0.5)
    api.generate_walk(armature, frame_end=45)
    assert api.measure(armature)["drift"] < 1e-3


@thorough
@needs_three
def test_a_heel_that_partly_follows_the_shin_holds_at_godots_rate(scene, tmp_path):
    armature, scene.render.fps = with_a_heel_on_the_shin(0.15), 30
    api.make_cycle(armature, root_motion=True, name="A-loop")
    path = api.export(armature, tmp_path / "a.glb", engine="GODOT")
    [clip] = described(path)["clips"]
    left = clip["footfalls"][-1]
    seconds = np.arange(round(60 * left["down"]), round(60 * (left["up"] + clip["duration"])) + 1) / 60
    strides, phases = np.divmod(seconds / clip["duration"] + 1e-9, 1)
    [played] = play(path, path, [({"A-loop": 1}, phases)], soles=0.02)
    soles = played.soles - strides[:, None, None] * (0, clip["speed"] * clip["duration"], 0)
    assert slip(soles[:, soles[0, :, 0] > 0]) < 1e-3


@thorough
@needs_validator
def test_the_command_line_puts_clips_on_the_originals_own_nodes(scene, tmp_path):
    armature = in_units(0.01)
    armature.parent = bpy.data.objects.new("Scene Root", None)
    scene.collection.objects.link(armature.parent)
    armature.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)  # The file's pose is not the one it is bound in.
    bpy.ops.export_scene.gltf(filepath=str(original := tmp_path / "hero.glb"), export_rest_position_armature=False)
    assert main(["cycle", str(original), "--clips-only", "--fps", "50", "-o", str(clips := tmp_path / "a.glb")]) == 0
    bare = [{key: each[key] for key in each.keys() - {"mesh", "skin"}} for each in read_gltf(original).json["nodes"]]
    assert read_gltf(clips).json["nodes"] == bare
    assert (described(clips)["fps"], bpy.context.scene.render.fps) == (50, 50)
    assert not khronos_errors(clips)


@thorough
@pytest.mark.parametrize(("verb", "unit_m"), [(["cycle", "--clips-only"], 0.01), (["lock"], 1)])
def test_an_fbx_keeps_its_nodes_and_its_unit(scene, tmp_path, verb, unit_m):
    armature, original = on_its_hips(), tmp_path / "hero.fbx"
    armature.name = "Armature" if unit_m < 1 else "Hero"
    scene.frame_start, scene.frame_end = 0, 36
    units = "FBX_SCALE_NONE" if unit_m < 1 else "FBX_SCALE_ALL"
    one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "add_leaf_bones": False}
    bpy.ops.export_scene.fbx(filepath=str(original), apply_scale_options=units, **one_take)
    drop_made_up_armature(original)
    assert main([*verb, str(original), "-o", str(result := tmp_path / "a.fbx")]) == 0
    old, new = fbx_nodes(original), fbx_nodes(result)
    assert old["Hips"][0] == ("" if unit_m < 1 else "Hero")
    assert {name: parent for name, (parent, _) in new.items()} == {name: parent for name, (parent, _) in old.items()}
    for name in old.keys() - {"Hips"}:  # Where the original has a pose, the result has the rest pose.
        assert new[name][1][::2] == pytest.approx(old[name][1][::2], abs=1e-3)
    assert unit_and_axes(read_fbx(result)[0])[0] == pytest.approx(100 * unit_m)


@thorough
def test_sockets_are_kept_and_ik_bones_go_with_their_feet(scene, tmp_path):
    armature = build(unreal())
    with editing_bones(armature) as bones:
        socket = bones.new("weapon_r")
        socket.head, socket.tail, socket.parent = bones["hand_r"].tail, bones["hand_r"].head, bones["hand_r"]
        for bone in bones:
            bone.use_deform = not bone.name.startswith(("ik_", "weapon", "root"))
    holster, clasp = (bpy.data.objects.new(name, None) for name in ("Holster", "Clasp"))
    holster.parent, holster.parent_type, holster.parent_bone, clasp.parent = armature, "BONE", "pelvis", holster
    holster.location = clasp.location = (10, 5, 0)
    for obj in (holster, clasp):
        scene.collection.objects.link(obj)
    api.make_cycle(armature, root_motion=True)
    scene.frame_set(0)
    where = np.array(clasp.matrix_world.translation)
    path = api.export(armature, tmp_path / "a.glb")
    ends = {"/".join(line.split("/")[-2:]) for line in lineage(path)}
    assert ends > {"hand_r/weapon_r", "ik_foot_root/ik_foot_l", "pelvis/Holster", "Holster/Clasp"}
    assert "scale" not in {each["target"]["path"] for each in read_gltf(path).json["animations"][0]["channels"]}
    back, frames = open_character(path), range(0, 40, 5)
    assert bpy.data.objects["Clasp"].matrix_world.translation[:] == pytest.approx(where, abs=1e-4)
    for end in ("foot_l", "foot_r", "hand_l"):
        assert places(back, f"ik_{end}", frames) == pytest.approx(places(back, end, frames), abs=1e-4)


@thorough
def test_rigify_gives_one_root_and_no_scale_tracks(rigify, tmp_path):
    armature = rigify("basic_human")
    api.make_cycle(armature, root_motion=True)
    path = api.export(armature, tmp_path / "a.glb")
    names = {line.rpartition("/")[2] for line in lineage(path)}
    assert {name for name in names if not name.startswith("DEF-")} == {"rig", "root"}
    assert "scale" not in {each["target"]["path"] for each in read_gltf(path).json["animations"][0]["channels"]}


@thorough
@pytest.mark.parametrize(("skeleton", "line"), [("GAME", "Armature/root/Hips"), ("IMPORTED", "root/Hips")])
def test_an_armature_named_root_gets_no_second_one(scene, tmp_path, skeleton, line):
    armature = build(mixamo())
    armature.name = "root"
    api.make_cycle(armature, root_motion=True, add_root=True)
    before = places(armature, "LeftFoot", [0, 9, 20])
    path = api.export(armature, tmp_path / "a.glb", skeleton=skeleton)
    assert line in lineage(path)
    back = open_character(path)
    assert places(back, "LeftFoot", [0, 18, 40]) == pytest.approx(before, abs=1e-4)  # It has two keys a frame.
    assert back.matrix_world.translation.length < 1e-6


@thorough
@pytest.mark.parametrize("travel", ["ROOT", "IN_PLACE"])
def test_travel_on_the_hips_goes_to_a_root_or_away(scene, tmp_path, travel):
    armature = on_its_hips()
    frames = np.arange(armature.animation_data.action.frame_end + 1)
    foot, line, before = places(armature, "LeftFoot", frames), np.outer(frames, (0, -1.2 / 24, 0)), snapshot()
    path = api.export(armature, tmp_path / "a.glb", travel=travel, fps=24)
    assert snapshot() == before
    assert [(clip["root_motion"], clip["loop"]) for clip in described(path)["clips"]] == [(travel == "ROOT", True)]
    back = open_character(path)
    assert places(back, "LeftFoot", frames) == pytest.approx(foot - line * (travel == "IN_PLACE"), abs=1e-4)
    assert ("root" in back.pose.bones) == (travel == "ROOT")
    if travel == "ROOT":
        assert places(back, "root", frames) == pytest.approx(line, abs=1e-4)


@thorough
def test_a_root_follows_a_clip_round_a_corner(scene, tmp_path):
    armature, mark = build(mixamo()), bpy.data.objects.new("Mark", None)
    scene.collection.objects.link(mark)
    mark.location, mark.rotation_euler.z = (2, -2, 0), np.pi / 2
    api.generate_walk(armature, frame_end=90, end_mark=mark, from_standing=True)
    api.bake(armature)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    command = [
        "export",
        str(tmp_path / "shot.blend"),
        "--travel",
        "root",
        "--action",
        armature.animation_data.action.name,
    ]
    assert main(command) == 0
    back = open_character(tmp_path / "shot_game.glb")
    first, last = playing_range(back)
    world = sample_bones(back, ("root", "Hips"), range(first, last + 1))
    assert np.abs(world["root"] - world["Hips"])[:, :2, 3].max() < 0.1
    assert np.ptp(world["root"][:, 2, 3]) < 1e-5
    turn = world["root"][-1] @ np.linalg.inv(world["root"][0])
    assert abs(np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))) == pytest.approx(90, abs=10)


@thorough
def test_unreal_gets_centimetres_whole_frames_and_the_root_on_top(scene, tmp_path):
    armature = mannequin()
    api.make_cycle(armature, root_motion=True, speed=1.2)
    frames, shin = armature.animation_data.action.frame_end, armature.data.bones["thigh.L"].length
    path = api.export(armature, tmp_path / "a.fbx", engine="UNREAL")
    nodes, [clip] = fbx_nodes(path), described(path)["clips"]
    assert unit_and_axes(read_fbx(path)[0])[0] == pytest.approx(1)
    assert (nodes["root"][0], np.linalg.norm(nodes["shin.L"][1][0])) == ("Armature", pytest.approx(100 * shin))
    assert np.array([parts[2] for _, parts in nodes.values()]) == pytest.approx(1, abs=1e-4)
    assert clip["speed"] * clip["duration"] == pytest.approx(1.2 * frames / 24)
    back = open_character(path)
    assert bpy.context.scene.render.fps == 30
    assert np.ptp(back.animation_data.action.frame_range[:]) == pytest.approx(30 * clip["duration"], abs=1e-3)
    assert 30 * clip["duration"] == pytest.approx(round(frames * 30 / 24))


@thorough
def test_unity_gets_a_frame_for_each_key_and_a_file_for_each_clip(scene, tmp_path):
    armature = mannequin()
    api.make_cycle(armature, name="../a: b")
    path = api.export(armature, tmp_path / "hero.fbx", engine="UNITY", file_per_clip=True, clips_only=True)
    [clip] = described(path)["clips"]
    assert {each.name for each in tmp_path.iterdir()} == {"hero.json", clip["file"]} == {path.name, "hero@.._a_ b.fbx"}
    assert (clip["unity"]["loopTime"], clip["unity"]["lockRootPositionXZ"]) == (True, True)
    open_character(tmp_path / clip["file"])
    assert (bpy.context.scene.render.fps, len(bpy.data.meshes)) == (48, 0)


@thorough
def test_godot_gets_a_loop_hint_that_the_description_leaves_out(scene, tmp_path):
    api.make_cycle(armature := mannequin(), name="Stroll")
    path = api.export(armature, tmp_path / "a.glb", engine="GODOT")
    assert [each["name"] for each in read_gltf(path).json["animations"]] == ["Stroll-loop"]
    assert [each["name"] for each in described(path)["clips"]] == ["Stroll"]


def test_bad_options_are_refused(scene, tmp_path):
    armature = sine_walk(frames=6)
    for keywords in ({"engine": "godot"}, {"travel": "AWAY"}, {"skeleton": ""}, {"fps": -1}):
        with pytest.raises(Refusal, match="There is no|cannot have"):
            api.export(armature, tmp_path / "a.glb", **keywords)
    assert not list(tmp_path.iterdir())
