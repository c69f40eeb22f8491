"""Solving again after one footprint was moved."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import KINDS, walked
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.geometry import rotations
from footfall.geometry.ground import LevelGround
from footfall.solver.footprints import FootprintEdit
from footfall.solver.gait_curves.procedural import ProceduralGait
from footfall.solver.planning.apply_edits import edited_footfalls, refit
from footfall.solver.posing.handover import EndPoses
from footfall.solver.posing.incremental import solve


def whole_and_patched(walk, which, shift, gait):
    body, plan, timeline, ground = walk.body, walk.plan, walk.timeline, LevelGround()
    prints = plan.footprints(timeline)
    laid = prints[which % len(prints)]
    moved = replace(laid, place=rotations.translation(np.array([shift * body.leg_length, 0, 0])) @ laid.place)
    edited = refit(body, plan, edited_footfalls(body, plan, [FootprintEdit(laid, moved)], ground, timeline), timeline)
    earlier = solve(body, gait, plan, ground, timeline, EndPoses())
    return [solve(body, gait, edited, ground, timeline, EndPoses(), known).motion for known in (None, earlier)]


@settings(max_examples=15)
@given(st.sampled_from(KINDS), st.integers(0, 99), st.floats(-0.08, 0.08))
def test_solving_only_round_a_moved_footprint_gives_what_solving_it_all_does(kind, which, shift):
    walk = walked(kind, seconds=12)
    whole, patched = whole_and_patched(walk, which, shift, ProceduralGait())
    assert max(np.abs(whole.deltas[bone] - delta).max() for bone, delta in patched.deltas.items()) < 3e-4
    for ours, theirs in zip(patched.feet, whole.feet, strict=True):
        assert ours.times == pytest.approx(theirs.times)
        within = (ours.times >= 0) & (ours.times <= walk.timeline.duration_s)
        assert np.abs(ours.frame - theirs.frame)[within].max() < 3e-4


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_strides_round_a_moved_footprint_are_solved(kind):
    seconds_solved = []

    class Watched(ProceduralGait):
        def trunk(self, signals):
            seconds_solved.append(signals.timeline.duration_s)
            return super().trunk(signals)

    whole_and_patched(walked(kind, seconds=30), 9, 0.05, Watched())
    *_, whole, patched = seconds_solved
    assert whole == 30
    assert patched < 8
