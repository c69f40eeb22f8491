"""Properties of the solver, on bodies that are read once from the mannequins."""

from dataclasses import fields

import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import api
from footfall.geometry import rotations
from footfall.geometry.arrays import X, Y, length
from footfall.geometry.ground import LevelGround
from footfall.scene.rig.placement import read_placement
from footfall.scene.state.walk_settings import PLAIN
from footfall.solver.body.leg_ik import LegChain
from footfall.solver.planning.apply_edits import EditedFootfalls, refit
from footfall.solver.planning.cadence import GaitSettings
from footfall.solver.planning.path import Waypoint
from footfall.solver.planning.plan import plan_walk
from footfall.solver.planning.plan_trajectory import TrajectoryRequest
from footfall.solver.posing.incremental import solve
from footfall.solver.posing.solve import solve_motion
from footfall.solver.style import Style
from footfall.solver.timeline import Timeline

KINDS = ("BIPED", "QUADRUPED", "HEXAPOD")
TOP_FROUDE = {"BIPED": 2, "QUADRUPED": 4, "HEXAPOD": 0.4}


def slider(name):
    limits = PLAIN[name].keywords
    return st.sampled_from([limits["min"], limits["max"]]) | st.floats(limits["min"], limits["max"])


styles = st.builds(Style, **{f.name: st.integers(0, 9) if f.name == "seed" else slider(f.name) for f in fields(Style)})
points = st.tuples(*[st.floats(-2, 2)] * 3).map(np.array)
paths = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3), st.just(0)), min_size=2, max_size=5, unique=True)


@pytest.fixture(scope="module")
def body_of(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    return {kind: read_placement(api.add_mannequin(kind)).body for kind in KINDS}.get


def solved(body, style, fps=30, seconds=2.5, **journey):
    timeline = Timeline.fitting(0, round(fps * seconds), fps, body.beat_s)
    plan = plan_walk(
        body,
        GaitSettings(style=style),
        TrajectoryRequest(Waypoint(np.zeros(3), 0.0), **journey),
        LevelGround(),
        timeline,
    )
    return plan, solve_motion(body, style, plan, LevelGround(), timeline), timeline


def assert_sound(body, plan, motion, timeline):
    assert all(np.isfinite(move).all() for move in motion.moves.values())
    for leg, falls, track in zip(body.legs, plan.footfalls, motion.feet, strict=True):
        moves = [motion.moves[bone] for bone in (*(link.bone for link in leg.links), leg.foot_bone) if bone]
        for upper, lower, joint in zip(moves, moves[1:], leg.linkage.joints[1:], strict=False):
            assert length(rotations.move(upper, joint) - rotations.move(lower, joint)).max() < 1e-6, "a joint parts"
        within = (track.times >= 0) & (track.times <= timeline.duration_s)
        contact, _, swing = falls.locate(track.times)
        down = within & (swing == 0)
        assert np.abs(track.frame[down] - falls.place[contact[down]]).max() < 1e-3 * body.leg_length
        skin = leg.foot.skinned(*(track.frame[within] @ part for part in leg.foot.rolled(track.roll[within])))
        assert skin[..., 2].min() > -0.005 * body.leg_length, "a foot sinks"


@given(st.sampled_from(KINDS), styles, st.floats(0, 1), st.booleans())
def test_no_style_at_any_speed_stretches_a_leg_or_sinks_a_foot(body_of, kind, style, haste, standing):
    body = body_of(kind)
    speed = 0 if haste < 0.2 else body.speed_at(TOP_FROUDE[kind]) * haste**2
    assert_sound(body, *solved(body, style, speed=speed, from_standing=standing, to_standing=standing))


@given(st.sampled_from(KINDS), paths, st.booleans())
def test_no_path_does_either(body_of, kind, path, closed):
    assert_sound(body_of(kind), *solved(body_of(kind), Style(), seconds=6, path=np.array(path, float), closed=closed))


@given(st.sampled_from(KINDS), st.lists(st.sampled_from([0, 0, 0.05, 0.2, 0.5, 1]), min_size=6, max_size=6))
def test_nor_does_any_keyed_speed(body_of, kind, shares):
    def speed(times):
        return body_of(kind).speed_at(TOP_FROUDE[kind]) * np.interp(times, np.arange(6) * 1.2, shares)

    assert_sound(body_of(kind), *solved(body_of(kind), Style(), seconds=6, keyed_speed=speed))


@settings(max_examples=15)
@given(st.sampled_from(KINDS), st.integers(0, 99), st.floats(-0.08, 0.08))
def test_solving_only_round_a_moved_footprint_gives_what_solving_it_all_does(body_of, kind, which, shift):
    body = body_of(kind)
    plan, _, timeline = solved(body, Style(), seconds=12)
    edits = [EditedFootfalls(falls[np.arange(len(falls))], np.arange(len(falls))) for falls in plan.footfalls]
    edits[0].footfalls.place[which % len(edits[0].planned), 0, 3] += shift * body.leg_length
    given_ = body, Style(), refit(body, plan, edits), LevelGround(), timeline, None
    whole, patched = solve(*given_).motion, solve(*given_, solve(body, Style(), plan, *given_[3:])).motion
    assert max(np.abs(whole.moves[bone] - move).max() for bone, move in patched.moves.items()) < 3e-4
    for ours, theirs in zip(patched.feet, whole.feet, strict=True):
        assert ours.times == pytest.approx(theirs.times)
        within = (ours.times >= 0) & (ours.times <= timeline.duration_s)
        assert np.abs(ours.frame - theirs.frame)[within].max() < 3e-4


@pytest.mark.parametrize("speed", [0, 3.4])
def test_the_motion_is_the_same_at_any_frame_rate(body_of, speed):
    poses = []
    for fps in (24, 30, 60):
        moves = solved(body_of("BIPED"), Style(), fps, speed=speed)[1].moves
        links = [link for leg in body_of("BIPED").legs for link in leg.links] + [body_of("BIPED").arms[0].fore]
        poses.append([rotations.move(moves[link.bone][:: fps // 6], link.joint) for link in links])
    assert np.ptp(poses, axis=0).max() < 0.012


@given(st.integers(2, 5), st.floats(0, 0.6), points, points)
def test_a_leg_keeps_its_lengths_and_reaches_what_it_can_whether_straight_folded_or_short(segments, zigzag, hip, goal):
    joints = np.array([(0, 0.3 * zigzag * (i % 2), -0.3 * i) for i in range(segments + 1)])
    linkage = LegChain(joints, Y)
    moves = linkage.solve(hip[None], goal[None], -X[None])
    posed = np.array([hip, *(rotations.move(move[0], joint) for move, joint in zip(moves, joints[1:], strict=True))])
    assert length(np.diff(posed, axis=0)) == pytest.approx(length(np.diff(joints, axis=0)))
    if linkage.fold < length(goal - hip) < linkage.reach:
        assert posed[-1] == pytest.approx(goal, abs=1e-5)
