"""A set as a game uses it: blends, strafes, speeds, transitions, and the style of a clip."""

import json

import bpy
import numpy as np
import pytest
from broken_walks import with_box
from mannequin_helpers import joints, mannequin, places, sample_skin
from odd_rigs import footless_on_hip_bones, thick_footless_legs
from three_js import needs_three, play, slip

from footfall import api
from footfall.errors import Refusal
from footfall.scene.core.sampling import sample_bones
from footfall.scene.core.versions import assign

pytestmark = pytest.mark.thorough


def described(armature, path, **keywords):
    clips = json.loads(api.export(armature, path, engine="GODOT", **keywords).with_suffix(".json").read_text())["clips"]
    return {clip["name"]: clip for clip in clips}


def playing(armature, name):
    action = bpy.data.actions[name]
    assign(armature.animation_data, action)
    return int(action.frame_end)


@needs_three
def test_blends_of_neighbours_stay_out_of_the_floor_in_three_js(scene, tmp_path):
    armature, scene.render.fps = mannequin(), 30
    outcome = api.make_locomotion_set(armature, walk_speed=2, run_speed=5.3, sprint_speed=7.5)
    clips = described(armature, path := tmp_path / "a.glb")
    pairs = {(name, other) for name, clip in clips.items() for other in clip["blend"]["neighbours"] if name < other}
    assert len(pairs) >= 25
    assert {("Idle", "Slow_Left"), ("Run_Backward", "Run_Right"), ("Run_Forward", "Sprint_Forward")} < pairs
    assert clips["Run_Left"]["blend"]["position"] == pytest.approx([-5.3, 0])
    assert 2 / clips["Run_Left"]["duration"] < 4  # steps a second
    weights = [{f"{a}-loop": 1 - share, f"{b}-loop": share} for a, b in pairs for share in (0.25, 0.5, 0.75)]
    blends = play(path, path, [(each, np.arange(24) / 24) for each in weights], soles=0.004)
    assert min(blend.soles[..., 2].min() for blend in blends) > -0.02
    assert not outcome.warnings


def test_a_fast_strafe_crosses_over_at_a_runners_cadence(scene):
    armature = mannequin()
    api.make_cycle(armature, direction="LEFT", speed=3.5, root_motion=True)
    frames = np.arange(playing(armature, "Run_Left") + 1)
    assert 2.5 < 2 * 24 / frames[-1] < 3.5
    assert places(armature, "root", frames[-1:])[0] == pytest.approx((3.5 * frames[-1] / 24, 0, 0), abs=1e-5)
    apart = (places(armature, "foot.L", frames) - places(armature, "foot.R", frames))[:, :2]
    assert apart[:, 0].min() < -0.3 < 0.3 < apart[:, 0].max()
    assert np.linalg.norm(apart, axis=1).min() > 0.1
    shoulders = places(armature, "upper_arm.L", frames) - places(armature, "upper_arm.R", frames)
    assert np.degrees(np.abs(np.arctan2(shoulders[:, 1], shoulders[:, 0]))).max() < 25
    api.make_cycle(armature, direction="LEFT", speed=0.3)
    frames = np.arange(playing(armature, "Walk_Left"))
    assert (places(armature, "foot.L", frames) - places(armature, "foot.R", frames))[:, 0].min() > 0.1


def test_the_hips_come_down_for_a_side_step_on_short_thighs_and_no_feet(scene):
    armature = footless_on_hip_bones(knee=(0.17, 0, 0.45))
    api.make_cycle(armature, direction="RIGHT", speed=0.5)
    assert api.measure(armature)["drift"] < 5e-4


@pytest.mark.parametrize("direction", ["FORWARD", "BACKWARD"])
def test_measure_finds_the_contacts_of_a_run_on_legs_without_feet(scene, direction):
    armature = thick_footless_legs()
    api.make_cycle(armature, gait="RUN", direction=direction, root_motion=True, add_root=True)
    action = armature.animation_data.action
    scene.frame_start, scene.frame_end = 0, int(action.frame_end)
    report, planned = api.measure(armature), action["footfall_footfalls"]
    landings = sorted(each["frame_start"] for each in report["contacts"])
    assert landings == pytest.approx([24 * each["down"] for each in planned], abs=1)
    assert report["drift"] < 0.005 * report["leg_length"]


def test_each_transition_meets_its_cycles_and_keeps_its_feet(scene, tmp_path):
    """Its cape is so long that each cycle leans to keep it off the floor, and each by another angle."""
    armature, scene.render.fps = with_box(mannequin(), "chest", (0, 0.45, 0.625), (0.3, 0.02, 1.2)), 30
    api.make_locomotion_set(armature, transitions=True, root_motion=True)
    bpy.data.batch_remove([each for each in bpy.data.actions if each.get("footfall_direction", "FORWARD") != "FORWARD"])
    clips = described(armature, tmp_path / "a.glb", clips_only=True, fps=5)
    passages = {name: clip["transition"] for name, clip in clips.items() if "transition" in clip}
    turns = {name: each["turn_degrees"] for name, each in passages.items()}
    assert turns == pytest.approx(
        dict.fromkeys(("Start", "Start_Run", "Stop", "Stop_Run", "Jump", "Land"), 0)
        | {f"Turn_{side}_{turn}": way * turn for side, way in (("Left", 1), ("Right", -1)) for turn in (90, 180)}
        | {f"Pivot{pace}_{side}": way * 180 for side, way in (("Left", 1), ("Right", -1)) for pace in ("", "_Run")},
        abs=0.01,
    )
    assert {name for name, clip in clips.items() if not clip["loop"]} == passages.keys()

    def on_the_root(frames):
        world = sample_bones(armature, armature.pose.bones.keys(), frames)
        return np.stack([np.linalg.inv(world["root"]) @ each for bone, each in world.items() if bone], axis=1)

    soles = [each.index for each in armature.children[0].data.vertices if each.co.z < 0.02]
    for name, passage in passages.items():
        last = playing(armature, name)
        own = on_the_root([0, 1, last - 1, last])
        assert min(sample_skin(armature.children, range(0, last, 2), lambda points: points[:, 2].min())) > -0.005
        for contact in bpy.data.actions[name]["footfall_footfalls"]:
            frames = range(round(30 * contact["down"]), round(30 * contact["up"]) + 1)
            if name in ("Start", "Pivot_Run_Left", "Land") and len(frames) > 1:
                assert slip(np.array(sample_skin(armature.children, frames, lambda points: points[soles]))) < 1e-3
        for cycle, outside, seam, inside in ((passage["from"], -1, *own[:2]), (passage["to"], 1, *own[:1:-1])):
            playing(armature, cycle)
            first, beside = on_the_root([0, outside])
            assert seam == pytest.approx(first, abs=1e-4)
            assert np.abs(inside - 2 * seam + beside)[:, :3, 3].max() < 0.08  # A run's own is 0.07.
    heights = places(armature, "pelvis", range(playing(armature, "Jump")))[:, 2]
    assert heights.min() < heights[0] - 0.1 < heights.max() < heights[0] + 0.1
    playing(armature, "Fall")
    assert places(armature, "toe.L", [0, 10])[:, 2].min() > 0.05
    for name in ("Fall", "Jump", "Turn_Left_90"):  # Measure sees no contact in the air, and no loop in a turn.
        playing(armature, name)
        report = api.measure(armature)
        assert len(report["contacts"]) == len(bpy.data.actions[name].get("footfall_footfalls", ()))
        assert not {"sliding", "sinking", "swinging_feet"} & {fault["kind"] for fault in report["faults"]}


def test_a_set_follows_walk_like(scene, any_blend_will_do):
    source = mannequin()
    api.make_cycle(source, style="SNEAK", speed=0.6)
    stoop = joints(source, range(20))[..., 2].max(axis=1).mean()
    armature = mannequin()
    upright = joints(armature, [0])[..., 2].max()
    api.generate_walk(armature, like_object=source, frame_end=30)
    api.make_locomotion_set(armature)
    for name in ("Idle", "Walk_Forward", "Walk_Left", "Walk_Backward"):
        playing(armature, name)
        assert abs(joints(armature, range(20))[..., 2].max(axis=1).mean() - stoop) < (upright - stoop) / 3
    assert bpy.data.actions["Walk_Left"]["footfall_speed"] == pytest.approx(0.6, rel=0.05)


@pytest.mark.parametrize("keywords", [{"sprint_speed": 2}, {"sprint_speed": 50}, {"walk_speed": -1}])
def test_a_speed_that_makes_no_sense_is_refused(scene, keywords):
    with pytest.raises(Refusal, match="faster than|not 50|cannot have"):
        api.make_locomotion_set(mannequin(), **keywords)
    assert not bpy.data.actions
