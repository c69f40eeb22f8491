"""Cycles and locomotion sets: seamless, planted, in phase, and kind to what was there."""

import bpy
import numpy as np
import pytest
from biped_rigs import mixamo
from control_rigs import hock_targets, reverse_foot
from mannequin_helpers import hips, joints, key_bone, mannequin, places, sample_skin, walk
from mathutils import Matrix
from odd_rigs import turned, wings_in_a_downstroke, with_a_long_sword
from rig_builder import build
from sine_walk import sine_walk
from snapshots import keys_of, snapshot

from footfall import api
from footfall.scene.core.edit_mode import editing_bones
from footfall.scene.core.versions import playing_curves
from footfall.scene.state import saved_cycle

AHEAD, LEFT = np.array([0, -1, 0]), np.array([1, 0, 0])


def cycle_of(armature):
    action = armature.animation_data.action
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 3 * int(action.frame_end)
    return action, int(action.frame_end)


def assert_seamless(armature, advance):
    action, frames = cycle_of(armature)
    near_seam = np.array([0, 0.01, 0.5, frames - 0.01])
    first, third = joints(armature, near_seam), joints(armature, 2 * frames + near_seam)
    assert third == pytest.approx(first + 2 * advance, abs=2e-5)
    assert joints(armature, [frames])[0] == pytest.approx(first[0] + advance, abs=2e-5)
    assert first[1] - first[0] == pytest.approx(first[0] + advance - first[3], abs=1e-4)
    assert (tuple(action.frame_range), action.use_cyclic) == ((0, frames), True)


@pytest.mark.parametrize(
    ("direction", "way"),
    [("FORWARD", AHEAD), ("BACKWARD", -AHEAD), ("LEFT", LEFT), ("BACKWARD_RIGHT", -(AHEAD + LEFT) / np.sqrt(2))],
)
def test_in_place_the_planted_foot_moves_back_at_the_cycles_speed(scene, direction, way):
    armature = mannequin()
    walk.make_cycle(speed=0.7, direction=direction)
    action, frames = cycle_of(armature)
    assert action["footfall_speed"] == pytest.approx(0.7)
    assert_seamless(armature, 0)
    for footfall in action["footfall_footfalls"]:
        down, held = 24 * footfall["down"], 24 * (footfall["up"] - footfall["down"]) % frames
        stance = np.arange(np.ceil(down), down + held)
        steps = np.diff(places(armature, footfall["foot"].replace("foot", "toe"), stance), axis=0)
        assert (np.abs(steps + 0.7 / 24 * way).max(axis=1) < 1e-5).mean() > 0.3  # For the rest, it rolls.
    assert not api.lint_curves(armature)["findings"]


@pytest.mark.parametrize(
    ("make", "keywords"),
    [
        (mannequin, {"style": "LIMP"}),
        (mannequin, {"gait": "RUN"}),
        (reverse_foot, {}),
        (hock_targets, {"gait": "TROT"}),
        (lambda: mannequin("QUADRUPED"), {"gait": "GALLOP"}),
        (lambda: mannequin("HEXAPOD"), {}),
    ],
)
def test_root_motion_is_steady_and_level_and_adds_up(scene, make, keywords):
    armature = make()
    scene.render.fps = 30
    walk.make_cycle(root_motion=True, **keywords)
    action, frames = cycle_of(armature)
    step, times = action["footfall_speed"] / 30 * AHEAD, np.arange(0, 3 * frames, 0.7)
    assert places(armature, "root", times) == pytest.approx(
        places(armature, "root", [0]) + times[:, None] * step, abs=2e-5
    )
    assert_seamless(armature, frames * step)
    assert api.measure(armature)["drift"] < 1e-3


def test_a_rig_with_no_root_is_offered_one(scene):
    armature = build(mixamo())
    bones = len(armature.data.bones)
    assert "Add Root Bone" in api.make_cycle(armature, root_motion=True, speed=1).warnings[-1]
    assert len(armature.data.bones) == bones
    names, old = armature.pose.bones.keys(), armature.animation_data.action
    on_hips = [places(armature, name, [7, 40]) for name in names]
    bpy.ops.object.mode_set(mode="POSE")
    for _ in range(2):
        walk.make_cycle(root_motion=True, add_root=True, speed=1)
    assert [bone.name for bone in armature.data.bones if not bone.parent] == ["root"]
    assert (len(armature.data.bones), bpy.context.mode) == (bones + 1, "POSE")
    assert places(armature, "root", [0, 48]) == pytest.approx(np.outer([0, 2], AHEAD), abs=1e-5)
    assert np.array([places(armature, name, [7, 40]) for name in names]) == pytest.approx(np.array(on_hips), abs=1e-4)
    assert old.use_fake_user


def test_an_added_root_takes_the_travel_of_a_body_that_was_modelled_round_the_origin(scene):
    """The root then rests at the hips, where it is the first bone to join the legs to the spine."""
    armature = mannequin()
    sunk = Matrix.Translation(-armature.data.bones["pelvis"].head_local)
    for data in (armature.data, armature.children[0].data):
        data.transform(sunk)
    armature.children[0].data.update()
    with editing_bones(armature) as bones:
        next(bone for bone in bones["pelvis"].children if "thigh" not in bone.name).parent = None
        bones.remove(bones["root"])
    api.make_cycle(armature, root_motion=True, add_root=True, speed=1)
    assert places(armature, "root", [0, 5, 48]) == pytest.approx(np.outer([0, 5 / 24, 2], AHEAD), abs=1e-5)


def test_a_prop_is_kept_off_the_floor_as_the_hand_has_turned_it(scene):
    armature = with_a_long_sword()
    armature.pose.bones["sword"].rotation_quaternion = turned(armature, "sword", (1, 0, 0), 60)
    api.make_cycle(armature)
    assert min(sample_skin(armature.children, range(0, 26, 2), lambda points: points[:, 2].min())) > -0.02


def test_keys_that_a_cycle_displaced_outlast_the_walk(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=20)
    armature.pose.bones["head"].keyframe_insert("location", frame=30)
    own = armature.animation_data.action
    walk.make_cycle()
    walk.remove_walk()
    assert own.users


def test_a_live_walk_outlasts_the_adding_of_a_root(scene):
    armature = build(mixamo())
    walk.generate_walk(frame_end=20)
    hips_name = armature.data.bones[0].name
    live = places(armature, hips_name, [1, 20])
    walk.make_cycle(root_motion=True, add_root=True)
    scene.frame_set(50)
    walk.bake()
    assert places(armature, hips_name, [1, 20]) == pytest.approx(live, abs=1e-5)


@pytest.mark.parametrize("state", ["posing", "hidden"])
def test_adding_a_root_leaves_the_mode_and_the_hiding_as_they_were(scene, state):
    armature = build(mixamo())
    bpy.ops.object.mode_set(mode="POSE" if state == "posing" else "OBJECT")
    armature.hide_viewport = state == "hidden"
    before = bpy.context.mode, armature.hide_viewport
    api.make_cycle(armature, root_motion=True, add_root=True)
    assert armature.pose.bones[0].name == "root"
    assert (bpy.context.mode, armature.hide_viewport) == before


def test_where_the_hips_are_the_object_each_cycle_starts_from_the_same_floor(scene):
    armature = mannequin()
    with editing_bones(armature) as bones:
        bones.remove(bones["pelvis"])
        bones.remove(bones["root"])
    walk.detect_rig()
    armature.footfall_rig.pelvis = ""
    played = []
    for frame in (9, 1):
        walk.make_cycle(root_motion=True, speed=1.2)
        played.append(joints(armature, [0, 5, 40]))
        scene.frame_set(frame)
    assert played[1] == pytest.approx(played[0], abs=1e-5)
    assert_seamless(armature, 1.2 * cycle_of(armature)[1] / 24 * AHEAD)
    with pytest.raises(RuntimeError, match="armature object itself"):
        walk.make_cycle(root_motion=True, add_root=True)


def test_idle_stirs_on_still_feet(scene):
    armature = mannequin()
    walk.make_cycle(gait="IDLE")
    action, frames = cycle_of(armature)
    assert_seamless(armature, 0)
    assert action["footfall_speed"] == 0
    assert np.ptp(places(armature, "toe.L", range(0, frames, 5)), axis=0).max() < 1e-5
    assert 0.01 < np.ptp(hips(armature, range(0, frames, 5)), axis=0).max() < 0.05


def test_a_cycle_takes_the_walks_style_and_place_until_the_walk_is_wanted_again(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=40, style="SNEAK", speed=0.6)
    own = key_bone(armature, "head", 30)
    live = joints(armature, range(1, 41))
    walk.make_cycle(root_motion=True)
    action, frames = cycle_of(armature)
    assert action["footfall_speed"] == pytest.approx(0.6)
    assert_seamless(armature, 0.6 * frames / 24 * AHEAD)
    sneaking = hips(armature, range(frames))[:, 2].mean()
    walk.make_cycle(style="NEUTRAL", gait="WALK", root_motion=True)
    assert hips(armature, range(frames))[:, 2].mean() > sneaking + 0.05
    scene.frame_set(90)
    walk.generate_walk()
    assert armature.animation_data.action == own
    assert joints(armature, range(1, 41)) == pytest.approx(live, abs=1e-5)
    walk.make_cycle()
    walk.bake()
    assert joints(armature, range(1, 41)) == pytest.approx(live, abs=1e-4)


@pytest.mark.thorough
def test_a_muted_walk_lets_go_of_the_legs_on_the_frame_that_it_was_left_on(scene):
    plain = mannequin()
    walk.make_cycle(gait="IDLE")
    armature = mannequin()
    walk.generate_walk(frame_end=20)
    scene.frame_set(1)
    walk.make_cycle(gait="IDLE")
    assert joints(armature, [0, 1, 2]) == pytest.approx(joints(plain, [0, 1, 2]), abs=1e-4)


def test_the_previous_action_is_kept_and_cannot_disturb_the_cycle(scene):
    plain = mannequin()
    walk.make_cycle()
    armature = sine_walk(speed=0)
    old, keys = armature.animation_data.action, keys_of(armature.animation_data.action)
    scene.frame_set(9)
    walk.make_cycle(name="Stroll")
    assert (armature.animation_data.action.name, old.use_fake_user, keys_of(old)) == ("Stroll", True, keys)
    assert joints(armature, [0, 5]) == pytest.approx(joints(plain, [0, 5]), abs=1e-5)


@pytest.mark.parametrize("kind", ["BIPED", pytest.param("QUADRUPED", marks=pytest.mark.thorough)])
def test_a_sets_cycles_start_on_the_same_foot_and_in_phase(scene, any_blend_will_do, kind):
    armature = mannequin(kind)
    walk.make_locomotion_set(name="Hero", loop_suffix=True)
    made = {action.name: action for action in saved_cycle.set_of(armature.animation_data.action)}
    ways = ("Forward", "Backward", "Left", "Right")
    rings = {f"Hero_{gait}_{way}-loop" for gait in ("Slow", "Walk", "Run") for way in ways}
    assert set(made) == {"Hero_Idle-loop", *rings}
    assert armature.animation_data.action.name == "Hero_Walk_Forward-loop"
    first_foot = armature.footfall_rig.legs[0].foot
    assert first_foot.endswith(".L")
    for gait in ("Walk", "Run"):
        clips = [made[f"Hero_{gait}_{way}-loop"] for way in ways]
        for clip in clips:
            [(down, up)] = [
                (each["down"], each["up"]) for each in clip["footfall_footfalls"] if each["foot"] == first_foot
            ]
            quarter_s = clip.frame_end / 24 / 4
            assert (quarter_s - down) % (4 * quarter_s) < (up - down) % (4 * quarter_s)
            assert 0 < clip["footfall_speed"] <= clips[0]["footfall_speed"]
    assert made["Hero_Run_Forward-loop"]["footfall_speed"] > 1.8 * made["Hero_Walk_Forward-loop"]["footfall_speed"]


@pytest.mark.thorough
def test_a_set_replaces_the_last_one_but_for_edited_cycles(scene, any_blend_will_do):
    armature = mannequin()
    walk.make_locomotion_set()
    names = set(bpy.data.actions.keys())
    playing_curves(armature.animation_data)[0].keyframe_points[0].co.y += 0.1
    [warning] = api.make_locomotion_set(armature, walk_speed=1, diagonals=True).warnings
    assert "kept" in warning
    assert names | {"Walk_Forward (old)", "Run_Backward_Left"} < set(bpy.data.actions.keys())
    assert (len(bpy.data.actions), len(saved_cycle.set_of(armature.animation_data.action))) == (26, 25)
    assert bpy.data.actions["Walk_Forward"]["footfall_speed"] == 1


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [({"gait": "GALLOP"}, "cannot do"), ({"speed": 50}, "not 50"), ({"name": "long" * 20}, "too long")],
)
def test_what_cannot_be_made_is_refused(scene, keywords, cause):
    mannequin()
    walk.generate_walk(frame_end=20)
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        walk.make_cycle(**keywords)
    assert snapshot() == before


@pytest.mark.parametrize("job", [api.make_cycle, api.make_locomotion_set])
def test_a_failure_at_the_last_step_changes_nothing(scene, monkeypatch, any_blend_will_do, job):
    armature = build(mixamo())
    walk.generate_walk(frame_end=20)
    scene.frame_set(7)
    before, enter = snapshot(), saved_cycle.enter_cycle
    monkeypatch.setattr(saved_cycle, "enter_cycle", lambda *given: enter(*given) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        job(armature, root_motion=True, add_root=True)
    assert snapshot() == before


def test_wings_that_another_clip_left_under_the_floor_are_raised(scene):
    armature = wings_in_a_downstroke()
    for curve in playing_curves(armature.animation_data):
        curve.keyframe_points.remove(curve.keyframe_points[0])
    api.make_cycle(armature)
    skin = sample_skin([obj for obj in scene.objects if obj.type == "MESH"], range(10), np.copy)
    assert np.min(skin, axis=(0, 1))[2] > -0.01


@pytest.mark.parametrize("direction", ["LEFT", "FORWARD_RIGHT"])
def test_a_spider_steps_aside_with_its_belly_off_the_floor(yardstick, direction):
    body = yardstick.load(yardstick.DATA / "characters" / "m2m_spider.glb")
    api.make_cycle(body.armature, direction=direction)
    frames = range(int(body.armature.animation_data.action.frame_range[1]))
    assert np.min(sample_skin(body.meshes, frames, np.copy), axis=(0, 1))[2] > -0.005
