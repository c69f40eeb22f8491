"""What makes a run and an animal look heavy, and a jump possible anywhere."""

import numpy as np
import pytest
from bodies import assert_sound, body_of, walked

from footfall.geometry import rotations
from footfall.solver.body.leg_ik import LegChain
from footfall.solver.planning.leaps import leaps_of
from footfall.solver.planning.path import Waypoint
from footfall.solver.planning.request import Mark


def bob(walk, leg=0):
    """Peak to peak, in hundredths of the leg."""
    height = (walk.place(walk.body.legs[leg].links[0]) + walk.place(walk.body.legs[leg + 1].links[0]))[:, 2] / 2
    return 200 * np.sqrt(2) * height.std() / walk.body.leg_length


@pytest.mark.parametrize("speed", [2.6, 3.5, 4.6])
def test_a_run_rises_and_falls_as_recorded_ones_do(speed):
    assert 7 < bob(walked(speed=speed)) < 12


def test_a_runner_brakes_for_an_about_turn_and_a_walker_keeps_a_set_speed():
    path = np.array([(0, 0, 0), (0, 6, 0), (0.3, 6, 0), (0.3, -9, 0)], float)
    running = walked(speed=3.5, path=path, seconds=5).plan.trajectory
    turned = np.abs(running.heading) / np.pi
    assert 1.1 < np.ptp(running.times[(turned > 0.1) & (turned < 0.9)]) < 1.7
    assert np.linalg.norm(running.acceleration, axis=1).max() < 0.6 * 9.81  # as in a recorded one
    walking = walked(speed=1.2, path=path, seconds=8)
    assert walking.place(walking.body.pelvis)[-1, 1] == pytest.approx(6 - (8 * 1.2 - 6.3), abs=0.1)


def test_a_walking_animals_hips_and_shoulders_each_rise_and_fall():
    walk = walked("QUADRUPED")
    assert min(bob(walk, 0), bob(walk, 2)) > 1.2


def test_a_tail_bends_as_it_follows_through():
    walk = walked("QUADRUPED")
    root, tip = (walk.degrees(walk.body.tail[i]) for i in (0, -1))
    assert np.ptp((tip - root)[:2], axis=1).min() > 12


def test_a_pastern_keeps_its_slant_over_a_planted_hoof():
    joints = np.array([(0, 0, 1), (0, 0.04, 0.5), (0, 0, 0.17), (0, 0.04, 0.07)])
    chain, hips = LegChain(joints, np.array([0, 1.0, 0])), np.array([(0, -0.25, 0.92), (0, 0, 0.95), (0, 0.3, 0.9)])
    ankles, hinges = np.tile(joints[-1], (3, 1)), np.tile(chain.hinge, (3, 1))
    pastern = chain.solve(hips, ankles, hinges, foot=np.eye(3)[None])[-1]
    assert rotations.move(pastern, joints[-1]) == pytest.approx(ankles)
    assert np.degrees(np.abs(np.arcsin(pastern[:, 2, 1]))).max() < 10


@pytest.mark.parametrize("kind", ["BIPED", "QUADRUPED"])
def test_any_row_of_marks_in_range_is_jumped_on_time(kind):
    random, body = np.random.default_rng(22), body_of(kind)
    for _ in range(8):
        places = np.cumsum(random.uniform((-0.1, 1.0, -0.5), (0.1, 7.0, 0.4), (3, 3)), axis=0) * body.hip_height
        times, waits = body.beat_s * 30 * np.arange(1, 4), random.choice([0, 0.4], 3)
        rows = zip(places, times, waits, strict=True)
        marks = [
            Mark("", Waypoint(at, 0.0), time_s, wait_s, halts=wait_s > 0, jump=True) for at, time_s, wait_s in rows
        ]
        walk = walked(kind, seconds=times[-1] + 1, marks=tuple(marks), from_standing=random.random() < 0.5)
        leaps = leaps_of(body, walk.plan.footfalls, walk.plan.cadence)
        assert [leap.landing.time_s for leap in leaps] == pytest.approx(times, abs=0.01)
        assert np.cumsum([leap.rise for leap in leaps]) == pytest.approx(places[:, 2], abs=1e-3)
        assert_sound(walk)
