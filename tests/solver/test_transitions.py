"""A transition ends in its cycle's pose, even in the parts that the solver does not hand over."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import body_of

from footfall.geometry import rotations
from footfall.solver.body.appendages import Appendage
from footfall.solver.cycles import transitions
from footfall.solver.cycles.cycle import order_stride, solve_cycle, steady
from footfall.solver.cycles.idle import solve_idle
from footfall.solver.cycles.jumping import jump_clips
from footfall.solver.cycles.meeting import meeting
from footfall.solver.cycles.transitions import pivot, turn_on_the_spot
from footfall.solver.planning.gait_settings import GaitSettings
from footfall.solver.style import StyleTrack


def test_a_raised_arm_and_a_curled_finger_are_met_and_the_feet_stay():
    body = body_of()
    idle = solve_idle(body, GaitSettings(), 12)
    turn, arm, curl = turn_on_the_spot(body, idle, np.pi / 2).motion, body.arms[0].upper, rotations.pitched(0.5)
    raised = idle.motion.deltas[arm.bone] @ rotations.carrying(curl, arm.joint, arm.joint)
    other = replace(idle.motion, deltas=idle.motion.deltas | {arm.bone: raised}, bends={"finger": curl[None]})
    met, foot = meeting(body, turn, idle.motion, other, fade=10), body.legs[0].foot_bone
    assert met.deltas[arm.bone][-1] == pytest.approx(turn.travel[-1] @ raised[0], abs=1e-6)
    assert met.deltas[arm.bone][:-10] == pytest.approx(turn.deltas[arm.bone][:-10], abs=1e-6)
    assert met.bends["finger"][[0, -1]] == pytest.approx(np.array([np.eye(3), curl]), abs=1e-6)
    assert met.deltas[foot] == pytest.approx(turn.deltas[foot], abs=1e-6)


def test_a_pivot_is_not_drawn_out_where_that_would_not_raise_the_hips(monkeypatch):
    body = body_of()
    run = solve_cycle(body, order_stride(body, GaitSettings("RUN", style=steady(StyleTrack())), 0, "FORWARD", 24))
    brisk = pivot(body, run, np.pi)
    monkeypatch.setattr(transitions, "_LOWEST_HIPS", 1.1)
    assert len(pivot(body, run, np.pi).motion.travel) < 1.4 * len(brisk.motion.travel)


def test_a_long_body_turns_on_the_spot_from_a_back_that_is_nearly_straight():
    body = body_of("QUADRUPED")
    deltas = turn_on_the_spot(body, solve_idle(body, GaitSettings(), 24), np.pi / 2).motion.deltas
    hips, chest = (deltas[link.bone][:, :3, :3] for link in (body.pelvis, body.spine[-1]))
    assert np.abs(rotations.heading_of(rotations.relative(hips, chest)[..., 1])).max() < 0.35


@pytest.mark.parametrize("gait", ["", "WALK"])
def test_a_long_body_turns_about_on_legs_that_stay_under_it(gait):
    body, settings = body_of("QUADRUPED"), GaitSettings("WALK", style=steady(StyleTrack()))
    if gait:
        turn = pivot(body, solve_cycle(body, order_stride(body, settings, 0, "FORWARD", 24)), np.pi)
    else:
        turn = turn_on_the_spot(body, solve_idle(body, settings, 24), np.pi)
    deltas = turn.motion.deltas
    for leg in body.legs:
        ankle = rotations.move(np.linalg.inv(deltas[leg.links[0].parent]) @ deltas[leg.foot_bone], leg.chain.joints[-1])
        assert np.abs(ankle - leg.chain.joints[-1])[:, 0].max() < 0.45 * leg.chain.length
    landings = [each.down for each in turn.contacts if each.leg == 0 and each.down]
    assert np.diff(landings).min() > 1.5 * body.beat_s


def test_a_pivot_is_slow_by_the_time_that_it_is_side_on():
    body = body_of()
    run = solve_cycle(body, order_stride(body, GaitSettings("RUN", style=steady(StyleTrack())), 0, "FORWARD", 24))
    travel = pivot(body, run, np.pi).motion.travel
    steps = np.abs((np.linalg.inv(travel[:-1]) @ travel[1:])[:, :2, 3])
    assert steps[:, 0].max() < 0.1 * steps[:, 1].max()


def test_a_fall_holds_a_long_tail_up_for_the_landing():
    body = body_of("QUADRUPED")
    last = body.tail[-1]
    tip = last.joint * (1, 1, 0) + (0, -0.3 * body.leg_length, 0.1 * body.leg_length)
    body = replace(body, appendages=(Appendage(last.bone, last.joint, last.bone, tip[None]),))
    _, fall, land = jump_clips(body, solve_idle(body, GaitSettings(), 12))
    assert land.motion.deltas[last.bone][0] == pytest.approx(fall.motion.deltas[last.bone][0])
    assert rotations.move(land.motion.deltas[last.bone], tip)[:, 2].min() > -0.005 * body.leg_length
