"""Cycles that are far apart are made to blend. `tests/game/test_locomotion_set.py` plays such blends in an engine."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import body_of

from footfall.solver.cycles import easier_steps
from footfall.solver.cycles.blend_set import Ring, solve_blend_set
from footfall.solver.cycles.cycle import order_stride, solve_cycle, steady
from footfall.solver.cycles.higher_swings import lifted_for_blends
from footfall.solver.cycles.idle import solve_idle
from footfall.solver.cycles.in_between import order_between
from footfall.solver.planning.gait_settings import GaitSettings
from footfall.solver.style import StyleTrack

WALK = GaitSettings("WALK", style=steady(StyleTrack()))


def test_a_cycle_joins_two_paces_that_are_too_far_apart():
    body = body_of()
    rings = [Ring("Slow", WALK, 0.4, ["FORWARD"]), Ring("Run", replace(WALK, gait="RUN"), 3.5, ["FORWARD"], "Jog")]
    made = solve_blend_set(body, solve_idle(body, WALK, 30), rings, 30)
    assert made.neighbours("Slow_Forward") == ("Idle", "Jog_Forward")
    assert made.neighbours("Run_Forward") == ("Jog_Forward",)
    assert 0.4 < made.cycles["Jog_Forward"].speed < made.cycles["Run_Forward"].speed == 3.5
    ends = {title: made.cycles[title] for title in ("Slow_Forward", "Run_Forward")}
    [direct] = lifted_for_blends(body, ends, [tuple(ends)], allowed=1)[1].values()
    assert max(made.depths.values()) < 0.75 * direct.max()


@pytest.mark.parametrize("speed", [0, 3.5])
def test_between_a_walk_and_a_trot_each_foot_lands_half_way(speed):
    """Half way to the faster trot is faster than any walk."""
    body = body_of("QUADRUPED")
    orders = (
        order_stride(body, WALK, 0, "FORWARD", 30),
        order_stride(body, replace(WALK, gait="TROT"), speed, "FORWARD", 30),
    )
    walk, trot = (solve_cycle(body, replace(order, is_for_blending=True)) for order in orders)
    amble = solve_cycle(body, order_between(body, walk, trot))
    landings = amble.footfall_times[:, 0] / amble.duration_s
    assert (landings - landings[0]) % 1 == pytest.approx([0, 0.5, 0.375, 0.875], abs=0.06)
    cycles, pairs = (
        {"walk": walk, "amble": amble, "trot": trot},
        [("walk", "trot"), ("walk", "amble"), ("amble", "trot")],
    )
    whole, *halves = (each.max() for each in lifted_for_blends(body, cycles, pairs, allowed=1)[1].values())
    assert max(halves) < 0.6 * whole


def test_a_side_step_to_the_right_is_timed_as_the_mirror_of_one_to_the_left():
    body = body_of("QUADRUPED")
    order = replace(order_stride(body, WALK, 0, "LEFT", 60), is_for_blending=True, stance_share=0.8)
    left, right = (solve_cycle(body, each) for each in (order, order.mirrored()))
    apart = (right.footfall_times[[1, 0, 3, 2]] - left.footfall_times) / left.duration_s % 1
    assert apart == pytest.approx(0.5, abs=1e-4)


def test_a_cycle_joins_two_directions_that_are_too_far_apart(monkeypatch):
    monkeypatch.setattr(easier_steps, "_MOST_AT_ONCE", 0)
    body = body_of("QUADRUPED")
    ring = Ring("Run", replace(WALK, gait="TROT"), 0, ["FORWARD", "LEFT", "RIGHT"])
    made = solve_blend_set(body, solve_idle(body, WALK, 12), [ring], 24)
    for side in ("Left", "Right"):
        ends = {title: made.cycles[title] for title in ("Run_Forward", f"Run_{side}")}
        assert made.neighbours(title := f"Run_Forward_{side}") == tuple(ends)
        half_way = np.mean([each.motion.travel[-1] for each in ends.values()], axis=0)
        assert made.cycles[title].motion.travel[-1] == pytest.approx(half_way, abs=1e-3)
        assert max(made.depths[pair] for pair in made.depths if title in pair) < 0.02 / 0.85 * body.leg_length
