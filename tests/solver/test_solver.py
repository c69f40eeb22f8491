"""Properties of the solver."""

import numpy as np
import pytest
from bodies import KINDS, assert_sound, body_of, styles, walked
from hypothesis import given
from hypothesis import strategies as st

from footfall.errors import Refusal
from footfall.geometry import rotations
from footfall.geometry.arrays import X, Y, length
from footfall.geometry.ground import LevelGround
from footfall.solver.body.leg_ik import LegChain
from footfall.solver.gait_curves.procedural import ProceduralGait
from footfall.solver.posing.handover import EndPoses
from footfall.solver.posing.incremental import solve
from footfall.solver.style import Style, StyleTrack

TOP_FROUDE = {"BIPED": 2, "QUADRUPED": 4, "HEXAPOD": 0.4}

points = st.tuples(*[st.floats(-2, 2)] * 3).map(np.array)
paths = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3), st.just(0)), min_size=2, max_size=5, unique=True)


@given(st.sampled_from(KINDS), styles, st.floats(0, 1), st.booleans())
def test_no_style_at_any_speed_stretches_a_leg_or_sinks_a_foot(kind, style, haste, standing):
    speed = 0 if haste < 0.2 else body_of(kind).speed_at(TOP_FROUDE[kind]) * haste**2
    assert_sound(walked(kind, style, speed=speed, from_standing=standing, to_standing=standing))


@given(st.sampled_from(KINDS), paths, st.booleans())
def test_no_path_does_either(kind, path, closed):
    assert_sound(walked(kind, seconds=6, path=np.array(path, float), closed=closed))


@given(st.sampled_from(KINDS), st.lists(st.sampled_from([0, 0, 0.05, 0.2, 0.5, 1]), min_size=6, max_size=6))
def test_nor_does_any_keyed_speed(kind, shares):
    def speed(times):
        return body_of(kind).speed_at(TOP_FROUDE[kind]) * np.interp(times, np.arange(6) * 1.2, shares)

    assert_sound(walked(kind, seconds=6, keyed_speed=speed))


@pytest.mark.parametrize("speed", [0, 3.4])
def test_the_motion_is_the_same_at_any_frame_rate(speed):
    links, poses = [link for leg in body_of().legs for link in leg.links] + [body_of().arms[0].fore], []
    for fps in (24, 30, 60):
        walk = walked(fps=fps, speed=speed)
        poses.append([walk.place(link)[:: fps // 6] for link in links])
    # A landing is moved onto a sample that is within 3 ms, in which a runner's knee goes twice as far as a walker's.
    assert np.ptp(poses, axis=0).max() < (0.02 if speed else 0.012)


@pytest.mark.parametrize(("frames", "from_standing", "least"), [(30, False, 0.5), (40, True, 0.5), (18, True, 0)])
def test_a_walk_with_little_time_to_stop_takes_a_brisk_step_or_none(frames, from_standing, least):
    walk = walked(fps=24, seconds=frames / 24, from_standing=from_standing, to_standing=True)
    assert_sound(walk)
    assert least <= walk.motion.travel[-1, 1, 3] < max(2 * least, 1e-3)
    assert walk.ankle(0)[-1, 1:] == pytest.approx(walk.ankle(1)[-1, 1:], abs=0.02)


def test_a_crouch_that_would_put_a_knee_in_the_floor_is_refused():
    style = StyleTrack(Style(crouch=1, stride=1.4, bounce=2.5, limp=1))
    walk = walked(style=style, speed=3)
    with pytest.raises(Refusal, match="A knee would be in the floor"):
        solve(walk.body, ProceduralGait(style), walk.plan, LevelGround(), walk.timeline, EndPoses())


@given(st.integers(2, 5), st.floats(0, 0.6), points, points)
def test_a_leg_keeps_its_lengths_and_reaches_what_it_can_whether_straight_folded_or_short(segments, zigzag, hip, goal):
    joints = np.array([(0, 0.3 * zigzag * (i % 2), -0.3 * i) for i in range(segments + 1)])
    chain = LegChain(joints, Y)
    deltas = chain.solve(hip[None], goal[None], -X[None])
    posed = np.array([hip, *(rotations.move(move[0], joint) for move, joint in zip(deltas, joints[1:], strict=True))])
    assert length(np.diff(posed, axis=0)) == pytest.approx(length(np.diff(joints, axis=0)))
    if chain.fold < length(goal - hip) < chain.reach:
        assert posed[-1] == pytest.approx(goal, abs=1e-5)
