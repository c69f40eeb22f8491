"""Keys on top ride on the walk, meet the pose that was keyed, work on the feet too, and never move its start."""

import numpy as np
import pytest
from shots import reopened

from footfall import api

FRAMES = np.arange(1, 121, 3)


def key_pose(actor, frame):
    for bone in (actor.torso_control, actor.foot_control, actor.arm_control, actor.head_control):
        actor.key(bone, frame)


def test_a_pose_keyed_at_the_end_and_a_head_key_leave_the_walk_where_it_is(actor, tmp_path):
    actor.walk(frame_end=120)
    walking, head = actor.joints(FRAMES), actor.matrices(actor.head, [30])[0]
    key_pose(actor, 120)
    key_pose(actor, 140)
    actor.key(actor.arm_control, 140, turn=1)
    actor.key(actor.head_control, 30, turn=0.5)
    posed = actor.joints([140])
    for step in (lambda: None, lambda: reopened(tmp_path), actor.walk, actor.update, lambda: api.bake(actor.armature)):
        step()
        assert actor.joints(FRAMES) == pytest.approx(walking, abs=3e-4)
        assert actor.joints([140]) == pytest.approx(posed, abs=3e-4)
        turn = np.linalg.inv(head[:3, :3]) @ actor.matrices(actor.head, [30])[0, :3, :3]
        assert np.arccos((np.trace(turn) - 1) / 2) == pytest.approx(0.5, abs=2e-3)
    assert np.abs(posed - actor.joints([120])).max() > 0.1


def test_one_key_on_the_torso_keeps_the_bob_and_the_feet(actor, tmp_path):
    actor.walk(frame_end=120)
    frames = FRAMES[FRAMES > 30]
    hips, balls = actor.places(actor.hips, frames), actor.places(actor.balls[0], frames)
    actor.key(actor.torso_control, 30, move=(0, 0, -0.06))
    reopened(tmp_path)
    assert actor.places(actor.hips, frames) - hips == pytest.approx(np.tile((0, 0, -0.06), (len(frames), 1)), abs=2e-3)
    assert actor.places(actor.balls[0], frames) == pytest.approx(balls, abs=1e-4)


def test_a_key_on_a_foot_counts(actor, tmp_path):
    actor.walk(frame_end=120)
    before = actor.matrices(actor.feet[0], [40, 50, 60])
    actor.key(actor.foot_control, 40)
    actor.key(actor.foot_control, 60)
    lift = (0, 0, 0.1 * ("ik" in actor.foot_control))
    actor.key(actor.foot_control, 50, move=lift, turn=0.4)
    reopened(tmp_path)
    actor.update()
    after = actor.matrices(actor.feet[0], [40, 50, 60])
    assert after[::2] == pytest.approx(before[::2], abs=1e-4)
    assert after[1, :3, 3] - before[1, :3, 3] == pytest.approx(lift, abs=1e-3)
    assert np.trace(np.linalg.inv(before[1, :3, :3]) @ after[1, :3, :3]) == pytest.approx(1 + 2 * np.cos(0.4), abs=1e-3)
