"""Lock Feet on cycles: along a path, under Follow Path, in the NLA, and on the spot."""

import bpy
import numpy as np
import pytest
from clips import skates
from mannequin_helpers import controls, hips, joints, mannequin
from scenery import curve, hills
from snapshots import snapshot

from footfall import api
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.core.versions import playing_curves
from footfall.scene.state.saved_cycle import active_cycle
from footfall.scene.state.saved_lock import lock_of, saved_drift

SPEED = 1.2
BEND = [(1, 0), (1, -2), (3, -5), (9, -6)]


@pytest.fixture(scope="module")
def saved(addon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cycles")
    for root_motion in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True)
        armature = mannequin()
        api.make_cycle(armature, speed=SPEED, root_motion=root_motion)
        for each in playing_curves(armature.animation_data):
            for modifier in list(each.modifiers):
                each.modifiers.remove(modifier)
        bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 90
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{root_motion}.blend"), copy=True)
    return lambda root_motion=False: opened(folder / f"{root_motion}.blend")


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects["Mannequin"]


def holds(armature):
    """The worst skate in the middle of any contact, but for those that the ends may cut short."""
    timings = [(f"toe.{each.name[-1]}", each.footfall_footprint) for each in controls("footprint")[2:-2]]
    spells = [(bone, np.interp(np.linspace(0.3, 0.65, 9), (0, 1), (t.frame_down, t.frame_up))) for bone, t in timings]
    return skates(armature, spells).max()


def speed_of(armature, first, last):
    return np.linalg.norm(np.diff(hips(armature, range(first, last + 1, 13))[:, :2], axis=0), axis=1).mean() * 24 / 13


def jolt(armature, frames):
    return np.linalg.norm(np.diff(joints(armature, frames), 2, axis=0), axis=2).max()


def push_down(armature, repeat):
    animation = armature.animation_data
    strip = animation.nla_tracks.new().strips.new("Cycle", 1, animation.action)
    animation.action, strip.repeat = None, repeat


def follow(armature, speed, frames=90):
    path = curve([(0, 0), (0, -1.5), (1.5, -4), (5, -5)], "BEZIER")
    constraint = armature.constraints.new("FOLLOW_PATH")
    constraint.target, constraint.use_curve_follow, constraint.forward_axis = path, True, "TRACK_NEGATIVE_Y"
    duration = path.data.splines[0].calc_length() / speed * 24
    action, times = versions.new_action("Along", path.data), np.array([1.0, frames])
    keys.write(action, [keys.Channel("eval_time", times, np.array([[0], [100 * (frames - 1) / duration]]))])
    versions.assign(path.data.animation_data_create(), action)


@pytest.mark.parametrize(("root_motion", "repeat"), [(False, 0), (True, 3)])
def test_a_cycle_goes_along_a_path_at_its_own_speed(saved, root_motion, repeat):
    armature = saved(root_motion)
    own_jolt = jolt(armature, range(26))
    if repeat:
        push_down(armature, repeat)
    curve(BEND)
    bpy.context.scene.frame_set(1)
    before = snapshot()
    outcome = api.lock_feet(armature, path="Path")
    assert "at 1.2 m/s" in outcome.message
    assert "End it at frame 23" in outcome.warnings[0]
    assert holds(armature) < 0.3
    assert speed_of(armature, 1, 90) == pytest.approx(SPEED, rel=0.03)
    assert hips(armature, [1, 90])[:, :2] == pytest.approx(np.array([(1, 0), (2.36, -4.04)]), abs=0.08)
    assert jolt(armature, range(1, 91)) < 1.25 * own_jolt  # no jump at a repeat
    assert not api.measure(armature)["faults"]
    api.remove_walk(armature)
    assert snapshot() == before


def test_the_path_is_kept_and_can_be_changed(saved):
    armature, path = saved(), curve([(0, 0), (0, -3)])
    assert not api.lock_feet(armature, path="Path").warnings
    assert armature.animation_data.action.frame_range[1] == pytest.approx(1 + 3 / SPEED * 24, abs=1.5)
    path.location.x = 2
    api.lock_feet(armature)
    assert [round(each.location.x) for each in controls("footprint")] == [2] * 6
    assert "walks in place" in api.lock_feet(armature, path="").warnings[0]


def test_a_cycle_that_ends_a_frame_before_its_first_pose(saved):
    armature = saved()
    action = armature.animation_data.action
    period = action.frame_range[1]
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, period - 1
    curve([(0, 0), (0, -9)])
    api.lock_feet(armature, path="Path")
    landings = [each.footfall_footprint.frame_down for each in controls("footprint")[2::2]]
    assert np.diff(landings) == pytest.approx(period, abs=0.3)
    assert holds(armature) < 0.3


def test_a_cycle_goes_over_hills(saved):
    armature, _, ground = saved(), curve([(0, 0), (1, -9)]), hills(count=40)
    api.lock_feet(armature, path="Path", ground=ground.name)
    assert holds(armature) < 0.3
    assert saved_drift(lock_of(armature))[1] < 3e-4
    assert np.ptp(hips(armature, range(1, 91))[:, 2]) > 0.25
    assert not api.measure(armature, ground=ground.name)["faults"]


@pytest.mark.parametrize(("speed", "in_nla"), [(1.2 * SPEED, False), (0.8 * SPEED, True)])
def test_a_cycle_under_follow_path_is_locked_as_it_plays(saved, speed, in_nla):
    armature = saved()
    if in_nla:
        push_down(armature, 3)
    else:
        for each in playing_curves(armature.animation_data):
            each.modifiers.new("CYCLES")
        armature.animation_data.action.update_tag()
    follow(armature, speed)
    bpy.context.scene.frame_set(1)
    before, travel, arm = snapshot(), hips(armature, range(1, 76)), joints(armature, range(1, 76))
    assert not api.lock_feet(armature).warnings
    assert holds(armature) < 0.3
    assert np.abs(hips(armature, range(1, 76)) - travel).max() < 0.06
    assert np.linalg.norm(joints(armature, range(1, 76)) - arm, axis=2).mean() < 0.035
    assert armature.animation_data.action.frame_range[1] >= 75 and not active_cycle(armature)
    with pytest.raises(api.Refusal, match="does not walk on the spot"):
        api.lock_feet(armature, path="Path")
    api.remove_walk(armature)
    assert snapshot() == before


@pytest.mark.parametrize("root_motion", [False, True])
def test_a_locked_cycle_still_loops(saved, root_motion):
    armature = saved(root_motion)
    action = armature.animation_data.action
    frames = np.arange(action.frame_range[1] + 1)
    keys.write(
        action, [keys.Channel("location", frames, np.outer(np.sin(4 * np.pi * frames / frames[-1]), (0.01, 0.02, 0)))]
    )
    before = api.measure(armature)["drift"]
    warnings = api.lock_feet(armature).warnings
    assert len(warnings) == (not root_motion)
    assert before > 0.005 and api.measure(armature)["drift"] < 0.002
    controls("footprint")[0].location.x += 0.05
    api.update_walk(armature)
    first, last = joints(armature, frames[[0, -1]]) - hips(armature, frames[[0, -1]])[:, None] * (0, 1, 0)
    assert np.abs(first - last)[1:].max() < 1e-3


def test_what_cannot_go_along_a_path_is_refused(saved):
    armature, _ = saved(), curve([(0, 0), (0, -0.1)], name="Stub")
    curve(BEND)
    with pytest.raises(api.Refusal, match="'Stub' is too short"):
        api.lock_feet(armature, path="Stub")
    action = armature.animation_data.action
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, 13
    with pytest.raises(api.Refusal, match="is not a cycle"):
        api.lock_feet(armature, path="Path")
    armature.animation_data.action = None
    with pytest.raises(api.Refusal, match="plays no cycle"):
        api.lock_feet(armature, path="Path")


def test_a_cycle_made_over_a_lock_leaves_the_locked_action_in_the_file(scene):
    armature = api.add_mannequin()
    api.make_cycle(armature)
    api.lock_feet(armature)
    locked = armature.animation_data.action
    api.make_cycle(armature)
    assert locked.use_fake_user
