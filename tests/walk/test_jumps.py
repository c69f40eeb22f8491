"""Gaps, drops and marks that are jumped, and leaps over deleted footprints."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, mannequin, places, planted, walk
from scenery import curve, marks, platforms
from snapshots import snapshot

from footfall import api

GAP = (-3, 3, 0), (4.2, 40, 0)


def longest_flight():
    """The footprints that it leaves and lands on, and its first and last frames."""
    prints = sorted(controls("footprint"), key=lambda each: each.footfall_footprint.frame_down)
    pairs = [
        (max(prints[:i], key=lambda each: each.footfall_footprint.frame_up), prints[i]) for i in range(1, len(prints))
    ]
    left, landed = max(
        pairs, key=lambda pair: pair[1].footfall_footprint.frame_down - pair[0].footfall_footprint.frame_up
    )
    return left, landed, left.footfall_footprint.frame_up, landed.footfall_footprint.frame_down


def assert_thrown(armature, first, last, bone="thigh.L"):
    frames = np.arange(np.ceil(first), np.floor(last) + 1)
    at = (places(armature, bone, frames) + places(armature, bone[:-1] + "R", frames)) / 2
    _, onwards, upwards = 2 * np.polyfit(frames / 24, at, 2)[0]
    assert len(frames) > 5
    assert upwards == pytest.approx(-9.81, abs=0.5)
    assert abs(onwards) < 1.5


def test_a_gap_is_jumped_from_its_edge(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=90, ground=platforms(*GAP).name, jumps=True)
    left, landed, first, last = longest_flight()
    assert 2.7 < -left.location.y < 2.9
    assert 4.25 < -landed.location.y < 4.8
    assert_thrown(armature, first, last)
    assert not planted(armature, sink=4e-3)["faults"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("spans", "settings"),
    [
        ([(-3, 2, 0), (2, 40, -1.2)], {}),
        ([(-3, 2, 0), (2, 40, 0.6)], {}),
        ([(-3, 7, 0), (10, 60, -0.3)], {"speed": 4}),
        ([(-3, 3, 0), (3, 4.2, -0.9), (4.2, 40, 0)], {"gait": "WALK"}),
        ([(-3, 60, 0), (5, 5.15, 0.5)], {"speed": 3}),
        ([(-3, 2, 0), (2.8, 3.4, 0.1), (4.2, 40, 0)], {"from_standing": True}),
    ],
    ids=["drop", "ledge", "running", "trench", "hurdle", "stepping stone"],
)
def test_other_things_in_the_way_are_jumped(scene, spans, settings):
    armature = mannequin()
    walk.generate_walk(frame_end=200 if len(spans) > 2 else 125, ground=platforms(*spans).name, jumps=True, **settings)
    assert_thrown(armature, *longest_flight()[2:])
    assert -hips(armature, [200])[0, 1] > spans[-1][0]
    assert all(each.location.z > -0.5 for each in controls("footprint")) or spans[-1][2] < -0.5
    planted(armature, sink=4e-3)


@pytest.mark.thorough
def test_a_flight_is_straight_where_its_path_bends(scene):
    armature, path = mannequin(), curve([(0, 0), (1.2, -3.6), (-1, -8)], "BEZIER")
    walk.generate_walk(frame_end=100, ground=platforms(*GAP).name, path=path.name, jumps=True)
    first, last = longest_flight()[2:]
    assert np.abs(np.diff(hips(armature, np.arange(np.ceil(first), last))[:, :2], 2, axis=0)).max() < 1e-3


@pytest.mark.thorough
@pytest.mark.parametrize("spans", [[(-3, 5, 0), (6, 40, 0)], [(-3, 2, 0), (2, 40, -0.5)]], ids=["gap", "drop"])
def test_an_animal_leaves_from_its_hind_feet_and_lands_on_its_forefeet(scene, spans):
    armature = mannequin("QUADRUPED")
    walk.generate_walk(frame_end=190, ground=platforms(*spans).name, jumps=True)
    left, landed, first, last = longest_flight()
    assert (left["footfall_leg"] < 2, landed["footfall_leg"] < 2) == (True, False)
    assert_thrown(armature, first, last, armature.footfall_rig.legs[0].segments[0].bone)
    planted(armature, sink=8e-3)


def test_a_mark_is_jumped_to_from_standing_with_a_crouch_and_the_arms(scene):
    armature, collection = mannequin(), marks((0, -1.1, 0, 36, 60, "ANY", True))
    collection.objects[0].location.z = 0.4
    walk.generate_walk(frame_end=70, marks=collection.name, from_standing=True)
    _, landed, first, last = longest_flight()
    assert last == pytest.approx(36, abs=0.5)
    assert landed.location.z == pytest.approx(0.4)
    assert_thrown(armature, first, last)
    standing, crouched, absorbing, after = hips(armature, [1, first - 6, last + 5, 70])
    assert crouched[2] < standing[2] - 0.2
    assert absorbing[2] < after[2] - 0.2
    assert after == pytest.approx(standing + (0, -1.1, 0.4), abs=0.015)
    frames = [first - 6, first + 2]
    wound_up, thrown = (places(armature, "hand.L", frames) - places(armature, "upper_arm.L", frames))[:, 1]
    assert wound_up > 0.2
    assert thrown < -0.3


@pytest.mark.thorough
@pytest.mark.parametrize("foot", ["LEFT", "RIGHT"])
def test_a_mark_is_jumped_to_on_the_move(scene, foot):
    armature = mannequin()
    walk.generate_walk(frame_end=100, marks=marks((0, -4, 0, 70, 0, foot, True)).name)
    _, landed, first, last = longest_flight()
    assert (landed.name[-1], last) == (foot[0], pytest.approx(70, abs=0.5))
    assert hips(armature, [70])[0, :2] == pytest.approx((0, -4), abs=0.01)
    assert_thrown(armature, first, last)


@pytest.mark.thorough
def test_a_landing_can_be_dragged(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=90, ground=platforms(*GAP).name, jumps=True)
    _, landed, first, last = longest_flight()
    toe = f"toe.{landed.name[-1]}"
    before = places(armature, toe, [last + 3])
    landed.location.y -= 0.25
    walk.update_walk()
    assert (places(armature, toe, [last + 3]) - before)[0, 1] == pytest.approx(-0.25, abs=0.01)
    assert_thrown(armature, first, last)
    planted(armature, sink=4e-3)


@pytest.mark.thorough
def test_deleted_footprints_are_leapt_within_the_bodys_power(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=200)
    end, prints = hips(armature, [200]), controls("footprint")
    bpy.data.batch_remove(prints[5:9])
    walk.update_walk()
    frames = np.arange(1, 201)
    height = hips(armature, frames)[:, 2]
    assert 0.15 < height.max() - height[0] < 0.5
    assert_thrown(armature, frames[height.argmax()] - 4, frames[height.argmax()] + 4)
    assert hips(armature, [200]) == pytest.approx(end, abs=1e-3)
    bpy.data.batch_remove(prints[9:13])
    with pytest.raises(RuntimeError, match=r"a jump of \d\.\d\d across, and this body's range there is 4\.\d\d"):
        walk.update_walk()
    armature.footfall_settings.jump_power = 3
    walk.update_walk()


@pytest.mark.parametrize(
    ("spans", "jumps", "words"),
    [
        (GAP, False, r"a hole.*Turn on Jumps \(jumps=True\)"),
        (
            [(-3, 3, 0), (10, 40, 0)],
            True,
            r"a jump of (6\.9|7\.0)\d across.*range there is [34]\.\d\d across.*Jump Power",
        ),
        ([(-3, 3, 0), (3, 40, -5)], True, r"5\.00 down.* or 2\.\d\d down"),
        ([(-3, 3, 0)], True, "the ground's edge.*Lead the path"),
        ([(-3, 40, 0), (3, 4, 3)], True, "a wall.*Lead the path"),
    ],
)
def test_what_is_not_jumped_is_refused_with_its_remedy(scene, spans, jumps, words):
    mannequin()
    ground, before = platforms(*spans), snapshot()
    with pytest.raises(RuntimeError, match=words):
        walk.generate_walk(frame_end=90, ground=ground.name, jumps=jumps)
    assert snapshot() == before


@pytest.mark.thorough
def test_a_hero_jumps_further(scene):
    armature = mannequin()
    api.generate_walk(
        armature, frame_end=220, ground=platforms((-3, 12, 0), (19, 60, 0)), jumps=True, jump_power=3, speed=3
    )
    assert_thrown(armature, *longest_flight()[2:])


@pytest.mark.thorough
def test_a_walk_with_no_time_to_jump_stops_short_of_the_edge(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=100, ground=platforms(*GAP).name, jumps=True, to_standing=True)
    assert 2 < -hips(armature, [100])[0, 1] < 2.8
    assert planted(armature)["flight"] == 0
