"""A transition ends in its cycle's pose, even in the parts that the solver does not hand over."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import body_of

from footfall.geometry import rotations
from footfall.solver.cycles.idle import solve_idle
from footfall.solver.cycles.meeting import meeting
from footfall.solver.cycles.transitions import turn_on_the_spot
from footfall.solver.planning.cadence import GaitSettings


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
