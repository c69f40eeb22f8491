"""Lock Feet on clips that travel: what it holds, what it keeps, and how it is taken back."""

from itertools import pairwise

import bpy
import control_rigs
import numpy as np
import pytest
from clips import LAST, baked_walk, leg_length, rests, skates, spoil
from mannequin_helpers import controls, joints, knee_jolt, mannequin, places
from scenery import added, ribbon, stairs
from snapshots import keys_of, snapshot

from footfall import api
from footfall.scene.animation import keys
from footfall.scene.animation.pose_to_keys import basis_channels
from footfall.scene.core import versions
from footfall.scene.core.sampling import sample_bones
from footfall.scene.lock import lock, lock_keys
from footfall.scene.state.saved_lock import lock_of

FRAMES = range(1, LAST + 1)


@pytest.fixture(scope="module")
def saved(addon, tmp_path_factory):
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = baked_walk(mannequin())
    spells, path = rests(armature), tmp_path_factory.mktemp("lock") / "clip.blend"
    spoil(armature).animation_data.action.name = "Clip"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path, spells


@pytest.fixture
def clip(saved):
    """The mannequin, playing a walk whose feet slide."""
    bpy.ops.wm.open_mainfile(filepath=str(saved[0]))
    return bpy.data.objects["Mannequin"]


@pytest.fixture
def spells(saved):
    return saved[1]


def turns(armature, bone):
    return sample_bones(armature, [bone], FRAMES)[bone][:, :3, :3]


def down_on(footprint):
    """The ball that stands on it, and the middle frames of its contact."""
    timing = footprint.footfall_footprint
    return f"toe.{footprint.name[-1]}", np.interp([0.3, 0.45, 0.6], (0, 1), (timing.frame_down, timing.frame_up))


def test_the_feet_hold_and_the_performance_is_kept(clip, spells):
    before, jolt, source = joints(clip, FRAMES), knee_jolt(clip, FRAMES), keys_of(clip.animation_data.action)
    hand, foot = turns(clip, "forearm.L"), turns(clip, "foot.L")
    assert skates(clip, spells).max() > 25
    assert bpy.ops.footfall.lock_feet() == {"FINISHED"}
    assert skates(clip, spells).max() < 0.05
    assert np.linalg.norm(joints(clip, FRAMES) - before, axis=2).mean() < 0.025
    assert knee_jolt(clip, FRAMES) < 1.1 * jolt
    assert np.abs(turns(clip, "forearm.L") - hand).max() < 1e-3
    assert np.abs(turns(clip, "foot.L") - foot).max() < 0.06  # It rolls as it did.
    assert clip.animation_data.action.name == "Clip Locked"
    assert keys_of(bpy.data.actions["Clip"]) == source
    changed = {
        path for (path, index), held in keys_of(clip.animation_data.action).items() if source.get((path, index)) != held
    }
    assert {path.split('"')[1].partition(".")[0] for path in changed} == {"pelvis", "thigh", "shin", "foot", "toe"}
    assert not api.measure(clip)["faults"]


def test_it_reports_the_skate(clip):
    message = api.lock_feet(clip).message
    before, after = lock_of(clip)["drift"]
    assert 0.05 < before < 0.2 and after < 3e-4
    assert message.startswith(f"Locked {len(controls('footprint'))} contacts. Drift before: ")


def test_removing_the_lock_restores_the_file(clip):
    before = snapshot()
    api.lock_feet(clip)
    api.update_walk(clip)
    assert not api.remove_walk(clip).warnings
    assert snapshot() == before


def test_locking_again_changes_next_to_nothing(clip):
    api.lock_feet(clip)
    once, file = joints(clip, FRAMES), snapshot()["data"]
    api.lock_feet(clip)
    assert np.abs(joints(clip, FRAMES) - once).max() < 1e-6
    assert snapshot()["data"] == file
    api.bake(clip)  # Now it is a clip like any other.
    api.lock_feet(clip)
    assert np.abs(joints(clip, FRAMES) - once).max() < 2e-3


@pytest.mark.parametrize("settings", [{"gait": "RUN"}, {"from_standing": True, "to_standing": True}], ids=str)
def test_a_sound_clip_is_left_as_it_is(scene, settings):
    armature = baked_walk(mannequin(), **settings)
    before = joints(armature, FRAMES)
    api.lock_feet(armature)
    assert np.abs(joints(armature, FRAMES) - before).max() < 1e-4


def test_a_moved_footprint_takes_its_foot_along_through_every_update(clip, spells):
    api.lock_feet(clip)
    footprint, other = controls("footprint")[3], controls("footprint")[2]
    was, others = places(clip, *down_on(footprint)), places(clip, *down_on(other))
    footprint.location += type(footprint.location)((0.1, 0.05, 0.06))
    for solve in (api.update_walk, api.update_walk, api.lock_feet):
        assert not solve(clip).warnings
        assert places(clip, *down_on(footprint)) - was == pytest.approx(np.tile((0.1, 0.05, 0.06), (3, 1)), abs=1e-4)
    assert places(clip, *down_on(other)) == pytest.approx(others, abs=1e-4)
    assert skates(clip, spells).max() < 0.05


@pytest.mark.thorough
def test_a_turned_footprint_turns_its_foot(clip):
    api.lock_feet(clip)
    footprint = controls("footprint")[3]
    bone, frames = down_on(footprint)
    was = sample_bones(clip, [bone], frames)[bone][1, :3, :3]
    footprint.rotation_euler.z += 0.3
    api.update_walk(clip)
    turn = sample_bones(clip, [bone], frames)[bone][1, :3, :3] @ was.T
    assert np.arctan2(turn[1, 0], turn[0, 0]) == pytest.approx(0.3, abs=1e-3)


def test_a_deleted_footprint_lets_its_foot_slide(clip):
    api.lock_feet(clip)
    count, (bone, frames) = len(controls("footprint")), down_on(controls("footprint")[3])
    api.remove_walk(clip)
    sliding = places(clip, bone, frames)
    api.lock_feet(clip)
    bpy.data.objects.remove(controls("footprint")[3])
    for _ in range(2):
        api.update_walk(clip)
        assert places(clip, bone, frames) == pytest.approx(sliding, abs=2e-3)
        assert len(controls("footprint")) == count - 1


@pytest.mark.thorough
def test_a_footprint_that_lifts_later_holds_its_foot_longer(clip):
    api.lock_feet(clip)
    footprint = controls("footprint")[2]
    bone, frames = down_on(footprint)
    footprint.footfall_footprint.frame_up += 1
    api.update_walk(clip)
    assert skates(clip, [(bone, [frames[1], footprint.footfall_footprint.frame_up])]).max() < 0.5


@pytest.mark.thorough
def test_edits_outlast_a_change_to_the_original(clip):
    api.lock_feet(clip)
    moved, deleted = controls("footprint")[2:4]
    count, (bone, frames) = len(controls("footprint")), down_on(moved)
    moved.location.x += 0.1
    bpy.data.objects.remove(deleted)
    api.update_walk(clip)
    was, others = places(clip, bone, frames), controls("footprint")[0].location.x
    sideways = versions.curves_of(bpy.data.actions["Clip"]).find("location", index=0)
    for key in sideways.keyframe_points:
        key.co.y += 0.03
    for _ in range(2):
        api.update_walk(clip)
        assert places(clip, bone, frames) == pytest.approx(was, abs=1e-4)
        assert controls("footprint")[0].location.x == pytest.approx(others + 0.03, abs=1e-4)
        assert len(controls("footprint")) == count - 1


def test_a_footprint_out_of_reach_is_named(clip):
    api.lock_feet(clip)
    footprint = controls("footprint")[3]
    footprint.location.x += 3
    before = snapshot()
    with pytest.raises(api.Refusal, match=f"'{footprint.name}' is out of the legs' reach"):
        api.update_walk(clip)
    assert snapshot() == before


@pytest.mark.parametrize("kind", [pytest.param("BIPED", marks=pytest.mark.thorough), "QUADRUPED"])
def test_a_level_clip_climbs_a_ground(scene, kind):
    armature = baked_walk(mannequin(kind))
    spells = rests(armature)
    spoil(armature)
    ribbon("Slope", [(-3, -0.4), (30, 6.2)])
    assert not api.lock_feet(armature, ground="Slope").warnings
    assert skates(armature, spells).max() < 0.05
    assert api.measure(armature, ground="Slope")["sink"] < 0.008 * leg_length(armature)
    for footprint in controls("footprint"):
        assert footprint.location.z == pytest.approx(0.2 - 0.2 * footprint.location.y, abs=0.005)
    rise = np.diff(places(armature, "head", [12, LAST - 12]), axis=0)[0]
    assert rise[2] / -rise[1] == pytest.approx(0.2, abs=0.03)


@pytest.mark.thorough
def test_a_footprint_dragged_over_the_ground_stays_on_it(clip):
    ribbon("Slope", [(-3, -0.6), (30, 6)])
    api.lock_feet(clip, ground="Slope")
    footprint = controls("footprint")[3]
    was, height = places(clip, *down_on(footprint))[1], footprint.location.z
    footprint.location.y += 0.1
    api.update_walk(clip)
    assert places(clip, *down_on(footprint))[1] - was == pytest.approx((0, 0.1, -0.02), abs=1e-3)
    assert footprint.location.z == pytest.approx(height - 0.02, abs=1e-3)


@pytest.mark.parametrize("rise", [0.17, pytest.param(-0.17, marks=pytest.mark.thorough)])
def test_a_clip_on_stairs_keeps_each_steps_height(scene, rise):
    flight = stairs(rise, start=0.6)
    armature = baked_walk(mannequin(), last=90, ground=flight.name)
    spells = rests(armature, 90)
    heights = [places(armature, bone, frames[:1])[0, 2] for bone, frames in spells]
    spoil(armature, -0.12, last=90)
    assert not api.lock_feet(armature).warnings
    assert np.ptp(heights) > 0.5
    assert skates(armature, spells).max() < 0.1
    assert [places(armature, bone, frames[:1])[0, 2] for bone, frames in spells] == pytest.approx(heights, abs=0.006)


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda: mannequin("HEXAPOD"), marks=pytest.mark.thorough),
        control_rigs.reverse_foot,
        *(
            pytest.param(rig, marks=pytest.mark.thorough)
            for rig in (*control_rigs.CONTROL_RIGS[:4], *control_rigs.CONTROL_RIGS[5:])
        ),
    ],
)
def test_other_bodies_and_control_rigs(scene, build):
    armature = baked_walk(build(), last=40)
    spells = rests(armature, 40)
    assert skates(spoil(armature, last=40), spells).max() > 10
    before, controls_in_use = snapshot(), keys_of(armature.animation_data.action).keys()
    assert not api.lock_feet(armature).warnings
    assert skates(armature, spells).max() < 0.1
    assert keys_of(armature.animation_data.action).keys() == controls_in_use
    api.remove_walk(armature)
    assert snapshot() == before


def test_a_rig_that_changes_from_fk_to_ik_is_locked_in_both(scene):
    armature = baked_walk(control_rigs.switchable())
    spells, frames = rests(armature), np.arange(4, 4 * LAST + 1) / 4
    action, chain = armature.animation_data.action, ("hips", "thigh{}.{}", "shin{}.{}", "foot{}.{}")
    channels = [keys.Channel('pose.bones["root"]["ik"]', np.array([1.0, 28, 32]), np.array([[0.0], [0], [1]]))]
    for side in "LR":
        for parent, bone in pairwise(chain):
            names = parent.format("", side), bone.format("", side)
            above, posed = (sample_bones(armature, [name], frames)[name] for name in names)
            above_rest, rest = (np.array(armature.data.bones[name].matrix_local) for name in names)
            basis = np.linalg.inv(rest) @ above_rest @ np.linalg.inv(above) @ posed
            channels += basis_channels(armature.pose.bones[bone.format("_fk", side)], frames, basis, translates=False)
    keys.write(action, channels)
    spoil(armature)
    assert not api.lock_feet(armature).warnings
    assert skates(armature, spells).max() < 0.1
    before, after = keys_of(action), keys_of(armature.animation_data.action)
    changed = {path.split('"')[1] for path, index in after if after[path, index] != before.get((path, index))}
    assert {"thigh_fk.L", "foot_ik.L", "torso"} <= changed and not {"thigh.L", "root"} & changed


def test_legs_that_follow_another_armature_are_taken_over(clip, spells):
    """A retarget that was never baked."""
    follower = mannequin()
    for bone in follower.pose.bones:
        constraint = bone.constraints.new("COPY_TRANSFORMS" if bone.name == "pelvis" else "COPY_ROTATION")
        constraint.target, constraint.subtarget = clip, bone.name
    follower.animation_data_create()
    before = snapshot()
    assert skates(follower, spells).max() > 25
    assert not api.lock_feet(follower).warnings
    assert skates(follower, spells).max() < 0.05
    api.remove_walk(follower)
    assert snapshot() == before


def test_a_t_pose_on_the_first_frame_is_left_there(clip, spells):
    for curve in versions.playing_curves(clip.animation_data):
        is_one = curve.data_path.endswith("scale") or (curve.data_path.endswith("quaternion") and not curve.array_index)
        curve.keyframe_points.insert(0, float(is_one)).interpolation = "LINEAR"
    pose = joints(clip, [0])
    api.lock_feet(clip)
    assert joints(clip, [0]) == pytest.approx(pose, abs=1e-5)
    assert skates(clip, spells).max() < 0.05


def test_keys_made_in_the_locked_action_are_never_lost(clip):
    api.lock_feet(clip)
    clip.pose.bones["head"].keyframe_insert("location", frame=7)
    edited = clip.animation_data.action
    [warning] = api.update_walk(clip).warnings
    assert edited.name in warning and edited.use_fake_user

    clip.pose.bones["head"].keyframe_insert("location", frame=9)
    edited = clip.animation_data.action
    api.lock_feet(clip)  # The edited copy is a clip of its own.
    assert lock_of(clip).source == edited
    assert bpy.data.actions["Clip"].use_fake_user


def test_locking_another_action_keeps_the_first_lock_as_a_plain_action(clip):
    other = clip.animation_data.action.copy()
    api.lock_feet(clip)
    first, count = clip.animation_data.action, len(controls("footprint"))
    versions.assign(clip.animation_data, other)
    with pytest.raises(api.Refusal, match="not the active one"):
        api.update_walk(clip)
    api.lock_feet(clip)
    assert first.use_fake_user and bpy.data.actions["Clip"].use_fake_user
    assert len(controls("footprint")) == count
    api.remove_walk(clip)
    assert clip.animation_data.action == other and not controls("footprint")


def test_a_lock_survives_saving(clip, spells, tmp_path):
    api.lock_feet(clip)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "locked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "locked.blend"))
    armature = bpy.data.objects["Mannequin"]
    api.update_walk(armature)
    assert skates(armature, spells).max() < 0.05
    api.remove_walk(armature)
    assert [action.name for action in bpy.data.actions] == [armature.animation_data.action.name] == ["Clip"]


def test_a_deleted_original_does_not_take_the_copy_with_it(clip):
    api.lock_feet(clip)
    bpy.data.actions.remove(bpy.data.actions["Clip"])
    with pytest.raises(api.Refusal, match="original of the locked action was deleted"):
        api.update_walk(clip)
    assert "locked one stays" in api.remove_walk(clip).warnings[0]
    assert clip.animation_data.action.name == "Clip Locked"


def test_a_walk_over_a_lock_is_removed_first(clip):
    api.lock_feet(clip)
    locked = joints(clip, FRAMES)
    api.generate_walk(clip, frame_end=30)
    for job, message in (
        (api.lock_feet, "generated walk"),
        (lambda _: api.remove_walk(clip, "Lock"), "beneath 'Walk'"),
    ):
        with pytest.raises(api.Refusal, match=message):
            job(clip)
    api.remove_walk(clip, "Walk")
    assert joints(clip, FRAMES) == pytest.approx(locked, abs=1e-5)
    api.remove_walk(clip)
    assert clip.animation_data.action.name == "Clip"


def carry(armature, velocity):
    action, frames = versions.new_action("Carried", armature), np.arange(1.0, 61)
    keys.write(action, [keys.Channel("location", frames, np.outer(frames / 24, velocity))])
    versions.assign(armature.animation_data, action)


@pytest.mark.parametrize(
    ("prepare", "keywords", "message"),
    [
        (lambda armature: armature.animation_data_clear(), {}, "has no action to lock"),
        (lambda armature: carry(armature, (0, 0, -5)), {}, "No foot of 'Mannequin' rests"),
        (lambda armature: carry(armature, (0, -3, 0)), {}, "No foot of 'Mannequin' rests"),
        (lambda armature: setattr(armature.data, "pose_position", "REST"), {}, "Rest Position"),
        (lambda armature: setattr(armature, "scale", (1, 1, 2)), {}, "non-uniform scale"),
        (lambda _: None, {"ground": "Moon"}, "no object or collection named 'Moon'"),
        (lambda _: ribbon("Mat", [(-1, 0), (1, 0)]), {"ground": "Mat"}, "no ground under the foot at frame"),
        (lambda _: None, {"path": "Road"}, "no object named 'Road'"),
        (lambda _: added("Road"), {"path": "Road"}, "is not a curve"),
    ],
)
def test_refusals_change_nothing(clip, prepare, keywords, message):
    prepare(clip)
    bpy.context.scene.frame_set(5)
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.footfall.lock_feet(**keywords)
    assert snapshot() == before


@pytest.mark.parametrize("is_update", [False, True])
@pytest.mark.parametrize(
    "step", [(lock, "lock"), (lock_keys.LockKeyer, "_miss"), (lock, "remember_rig")], ids=lambda step: step[1]
)
def test_a_failure_at_any_stage_changes_nothing(clip, monkeypatch, step, is_update):
    if is_update:
        api.lock_feet(clip)
        controls("footprint")[2].location.x += 0.1
        versions.curves_of(bpy.data.actions["Clip"]).find(
            "location", index=0
        ).mute = True  # so that all are laid afresh
    bpy.context.scene.frame_set(17)
    before = snapshot()
    monkeypatch.setattr(*step, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        api.lock_feet(clip)
    assert snapshot() == before
    monkeypatch.undo()
    assert not api.lock_feet(clip).warnings


def test_the_original_outlasts_the_deletion_of_the_locks_collection(clip):
    original = clip.animation_data.action
    api.lock_feet(clip)
    api.remove_walk(clip)
    assert not original.use_fake_user
    api.lock_feet(clip)
    bpy.data.collections.remove(lock_of(clip).id_data)
    assert original.users


def test_a_step_has_the_same_footprint_in_a_walk_and_in_its_lock(scene):
    armature = mannequin()
    api.generate_walk(armature, frame_end=LAST)
    of_the_walk = np.array([obj.matrix_world for obj in controls("footprint")])
    api.bake(armature)
    api.lock_feet(armature)
    for footprint in controls("footprint")[1:-1]:
        assert np.abs(of_the_walk - footprint.matrix_world).max(axis=(1, 2)).min() < 2e-3
