"""Baking: the same motion as plain keys, with nothing else left behind."""

import bpy
import numpy as np
import pytest
from control_rigs import hock_targets, reverse_foot
from mannequin_helpers import controls, joints, key_bone, mannequin, walk
from scenery import curve as path_through
from sine_walk import sine_walk
from snapshots import keys_of, snapshot

from footfall import api
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.core.sampling import sample_bones
from footfall.scene.core.versions import playing_curves
from footfall.scene.game import bake

FRAMES = range(1, 41)


def curves(armature, path):
    return [curve for curve in playing_curves(armature.animation_data) if curve.data_path == path]


def without_actions(state):
    return state["objects"], state["walks"], {kind: data for kind, data in state["data"].items() if kind != "actions"}


@pytest.mark.parametrize("build", [mannequin, reverse_foot, hock_targets])
def test_a_baked_walk_plays_the_same_and_leaves_only_its_action(scene, build):
    armature = build()
    before, constraints = snapshot(), [bone.constraints.keys() for bone in armature.pose.bones]
    walk.generate_walk(frame_end=40)
    live = joints(armature, FRAMES)
    assert walk.bake() == {"FINISHED"}
    assert joints(armature, FRAMES) == pytest.approx(live, abs=1e-4)
    assert without_actions(snapshot()) == without_actions(before)
    assert [bone.constraints.keys() for bone in armature.pose.bones] == constraints
    assert list(bpy.data.actions) == [armature.animation_data.action]
    assert not armature.animation_data.nla_tracks
    assert all(versions.resolves(armature, curve.data_path) for curve in playing_curves(armature.animation_data))


@pytest.mark.parametrize("gait", ["WALK", "RUN"])
def test_baked_feet_hold_between_frames(scene, gait):
    armature = mannequin()
    walk.generate_walk(frame_end=50, gait=gait)
    armature.data.pose_position = "REST"
    walk.bake()
    assert armature.data.pose_position == "REST"
    armature.data.pose_position = "POSE"
    assert api.measure(armature)["drift"] < 3e-4
    assert not api.lint_curves(armature)["findings"]


def test_the_animators_keys_are_merged_in_as_they_were(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=40)
    key_bone(armature, "head", 30, 0.5)
    key_bone(armature, "head", 45, -0.2)
    own = key_bone(armature, "head", 60, 0.1)
    own_keys, frames = keys_of(own), np.arange(1, 70, 0.5)
    live = joints(armature, frames), sample_bones(armature, ["head"], frames)["head"]
    walk.bake()
    assert sample_bones(armature, ["head"], frames[::2])["head"] == pytest.approx(live[1][::2], abs=1e-4)
    assert joints(armature, frames[::2]) == pytest.approx(live[0][::2], abs=1e-4)
    assert own.use_fake_user
    assert keys_of(own) == own_keys


def test_legs_that_followed_the_animators_hips_stay_planted(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=40)
    upright, crouch = joints(armature, FRAMES), versions.new_action("Crouch", armature)
    keys.write(crouch, [keys.Channel('pose.bones["pelvis"].location', np.ones(1), np.array([[0, -0.05, 0]]))])
    versions.assign(armature.animation_data, crouch)
    live, toe = joints(armature, FRAMES), armature.pose.bones.find("toe.L")
    assert np.abs(live - upright).max() > 0.04
    assert live[:-1, toe] == pytest.approx(upright[:-1, toe], abs=1e-4)
    walk.bake()
    assert armature.animation_data.action_blend_type == "REPLACE"
    assert joints(armature, FRAMES) == pytest.approx(live, abs=1e-4)


@pytest.mark.parametrize("start", [1, 20])
def test_what_played_before_the_walk_is_kept(scene, start):
    armature = sine_walk(frames=60)
    old_keys = keys_of(bpy.data.actions["Sine"])
    walk.generate_walk(frame_start=start, frame_end=40)
    live = joints(armature, range(1, 50))
    walk.bake()
    assert joints(armature, range(1, 50)) == pytest.approx(live, abs=1e-4)
    assert tuple(armature.animation_data.action.frame_range) == (start, 60)
    assert keys_of(bpy.data.actions["Sine"]) == old_keys
    assert bpy.data.actions["Sine"].users


def three_walks():
    armature = mannequin()
    for name, start in (("A", 1), ("B", 21), ("C", 41)):
        walk.generate_walk(name=name, frame_start=start, frame_end=start + 19)
    return armature


def test_a_named_walk_is_baked_with_those_before_it_and_the_rest_stay_live(scene):
    armature, frames = three_walks(), [1, 20, 21, 39, 41, 50, 60, 65]
    live = joints(armature, frames)
    walk.bake(name="B")
    assert [name for name, _ in snapshot()["walks"]] == ["C"]
    assert joints(armature, frames) == pytest.approx(live, abs=1e-4)
    walk.update_walk()
    updated = joints(armature, frames)
    assert updated == pytest.approx(live, abs=0.01)
    walk.bake()
    assert joints(armature, frames) == pytest.approx(updated, abs=1e-4)
    assert (len(bpy.data.actions), len(armature.animation_data.nla_tracks), controls("footprint")) == (1, 0, [])


@pytest.mark.parametrize("mode", ["QUATERNION", pytest.param("XYZ", marks=pytest.mark.thorough)])
def test_rotations_are_continuous_from_walk_to_walk(scene, mode):
    armature = mannequin()
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    path_through(np.column_stack([np.cos(turns) - 1, -np.sin(turns)]).tolist(), closed=True)
    walk.generate_walk(name="A", frame_end=100, path="Path")
    walk.generate_walk(name="B", frame_start=101, frame_end=130, path="Path")
    walk.bake()
    for each in playing_curves(armature.animation_data):
        assert np.abs(np.diff([key.co.y for key in each.keyframe_points])).max(initial=0) < 0.6, each.data_path


@pytest.mark.parametrize("walks_on", [False, True])
def test_a_locked_clip_keeps_its_keys_and_loses_its_footprints(scene, walks_on):
    armature = mannequin()
    walk.generate_walk(frame_end=60)
    walk.bake()
    walk.lock_feet()
    if walks_on:
        walk.generate_walk(frame_start=30, frame_end=40)
    locked = joints(armature, FRAMES)
    walk.bake()
    assert joints(armature, FRAMES) == pytest.approx(locked, abs=1e-4)
    assert (controls("footprint"), snapshot()["walks"]) == ([], [])


def test_footprints_are_not_evaluated_on_each_frame_since_they_grow_in_number_with_the_frames(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=40)
    [helper], counts = controls("helper"), []

    def count_footprints(share):
        evaluated = bpy.context.evaluated_depsgraph_get().ids
        counts.append(sum(each.get("footfall_role") == "footprint" for each in evaluated))

    joints(armature, [1])
    assert helper["footfall_collection"] == helper.users_collection[0]
    assert helper.is_property_overridable_library('["footfall_collection"]')
    api.bake(armature, progress=count_footprints)
    assert counts == [0]


def test_nothing_to_bake_is_refused(scene):
    armature = mannequin()
    with pytest.raises(RuntimeError, match="no walk to bake"):
        walk.bake()
    walk.generate_walk(frame_end=20)
    with pytest.raises(RuntimeError, match="no walk named 'Run'"):
        walk.bake(name="Run")
    armature.animation_data.nla_tracks.remove(armature.animation_data.nla_tracks[0])
    with pytest.raises(RuntimeError, match="lost its NLA strip"):
        walk.bake()


@pytest.mark.parametrize("name", ["", "B"])
def test_a_failure_at_the_last_step_changes_nothing(scene, monkeypatch, name):
    armature = three_walks()
    key_bone(armature, "head", 70)
    scene.frame_set(25)
    before, discard = snapshot(), bake.discard_walk
    monkeypatch.setattr(bake, "discard_walk", lambda *given: discard(*given) or given[1].name == "B" and 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bake.bake(armature, name)
    assert snapshot() == before
