"""The trunk, the arms and the tail answer the legs, and the sliders do what they say."""

import numpy as np
import pytest
from bodies import walked

from footfall.solver.style import Style

YAW, PITCH, ROLL = range(3)


def agreement(one, other):
    return np.corrcoef(one, other)[0, 1]


def right_foot_lead(walk):
    return (walk.ankle(1) - walk.ankle(0))[:, 1]


def elbow_degrees(walk, arm):
    shoulder, elbow, wrist = walk.place(arm.upper), walk.place(arm.fore), walk.place(arm.fore, arm.wrist)
    upper, fore = elbow - shoulder, wrist - elbow
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(upper, fore), axis=1), (upper * fore).sum(axis=1)))


def test_the_hips_turn_with_the_leg_that_leads():
    walk = walked()
    turn = walk.degrees(walk.body.pelvis)[YAW]
    assert 7 < np.ptp(turn) < 14
    assert agreement(turn, right_foot_lead(walk)) > 0.9


def test_the_hip_drops_on_the_side_of_the_leg_that_swings():
    walk = walked()
    roll, (left, right) = walk.degrees(walk.body.pelvis)[ROLL], walk.plan.footfalls
    times = walk.timeline.time_at(walk.timeline.frames)
    assert 4 < np.ptp(roll) < 8
    assert agreement(roll, left.support(times) - right.support(times)) > 0.6


def test_the_shoulders_turn_against_the_hips_and_the_head_keeps_its_line():
    walk = walked()
    chest, head = (walk.degrees(link)[YAW] for link in (walk.body.spine[-1], walk.body.neck[-1]))
    assert 3 < np.ptp(chest) < 8
    assert agreement(chest, right_foot_lead(walk)) < -0.6
    assert np.ptp(head) < 1.5


def test_each_hand_goes_forwards_with_the_opposite_foot():
    walk = walked()
    for arm in walk.body.arms:
        ahead = (walk.place(arm.fore, arm.wrist) - walk.place(arm.upper))[:, 1]
        assert 0.25 < np.ptp(ahead) < 0.5
        assert -arm.side * agreement(ahead, right_foot_lead(walk)) > 0.85


def test_a_tail_swings_further_and_later_than_the_hips():
    walk = walked("QUADRUPED", seconds=4)
    hips, tip = (walk.degrees(link)[YAW] for link in (walk.body.pelvis, walk.body.tail[-1]))
    assert np.ptp(tip) > np.ptp(hips) + 5
    assert max(range(12), key=lambda lag: agreement(hips[:-12], tip[lag : lag - 12])) >= 3


@pytest.mark.parametrize("degrees", [-10, 25])
def test_lean_tips_the_whole_trunk(degrees):
    plain, leaning = walked(), walked(style=Style(lean=np.radians(degrees)))
    pelvis, chest = (
        (plain.degrees(link) - leaning.degrees(link))[PITCH].mean()
        for link in (plain.body.pelvis, plain.body.spine[-1])
    )
    assert chest == pytest.approx(degrees, rel=0.2)
    assert 0.4 < pelvis / chest < 0.8


def test_slouch_hangs_the_head_and_rounds_the_shoulders_over_upright_hips():
    plain, slumped = walked(), walked(style=Style(slouch=1))
    links = plain.body.pelvis, plain.body.spine[-1], plain.body.neck[-1], plain.body.arms[1].clavicle
    pelvis, chest, head, clavicle = ((slumped.degrees(link) - plain.degrees(link)).mean(axis=1) for link in links)
    assert head[PITCH] < chest[PITCH] < -10 < 0 < pelvis[PITCH]
    assert clavicle[YAW] > 4


def test_elbow_bend_adds_to_the_elbows_own():
    plain, bent = walked(), walked(style=Style(elbow_bend=np.radians(50)))
    for arm in plain.body.arms:
        assert elbow_degrees(bent, arm) - elbow_degrees(plain, arm) == pytest.approx(50, abs=1)
