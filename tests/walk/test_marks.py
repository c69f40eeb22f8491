"""Marks: be there on that frame, on that foot, and wait."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, knee_jolt, mannequin, places, planted, walk
from scenery import curve, leader, mark, marks, ribbon, stairs
from shots import reopened
from snapshots import snapshot

from footfall import api
from footfall.geometry.arrays import length
from footfall.scene.rig.rig import read_rig
from footfall.scene.state.saved_walk import active_walk, character_of
from footfall.scene.walk import live_update


def speeds(armature, first, last):
    return 24 * length(np.diff(hips(armature, range(first, last + 1))[:, :2], axis=0))


def facing(armature, frame):
    x, y, _ = (places(armature, "thigh.L", [frame]) - places(armature, "thigh.R", [frame]))[0]
    return np.degrees(np.arctan2(y, x))


def lands_on(armature, side, frame):
    """Whether that foot moves until just before the frame, and then holds."""
    heel = places(armature, f"foot.{side}", frame + np.array([-5, 0, 5]))
    down = [each.footfall_footprint.frame_down for each in controls("footprint") if each.name.endswith(side)]
    return np.abs(np.subtract(down, frame)).min() < 0.5 and length(heel[0] - heel[1]) > length(heel[2] - heel[1])


def assert_meets(armature, collection):
    for each in collection.objects:
        timing = each.footfall_mark
        assert hips(armature, [timing.frame])[0, :2] == pytest.approx(each.location[:2], abs=0.005)
        assert timing.foot == "ANY" or lands_on(armature, timing.foot[0], timing.frame)
        if timing.wait:
            waiting = np.arange(timing.frame + 1, timing.frame + timing.wait)
            assert np.ptp(places(armature, "toe.L", waiting[8:]), axis=0).max() < 1e-3
            assert length(hips(armature, waiting)[:, :2] - each.location[:2]).max() < 0.025
            assert (
                facing(armature, timing.frame + 4) - np.degrees(each.rotation_euler.z) + 180
            ) % 360 == pytest.approx(180, abs=3)


@pytest.mark.parametrize("from_standing", [False, True])
@pytest.mark.parametrize("foot", ["LEFT", "RIGHT"])
def test_it_passes_and_waits_at_marks_on_their_frames_and_feet(scene, foot, from_standing):
    route = marks((0.5, -2.5, 20, 56, 0, foot), (3, -4.5, 90, 135, 30, foot), (3, -1, 180, 245, 0, "RIGHT"))
    armature = mannequin()
    assert not api.generate_walk(armature, frame_end=270, marks=route, from_standing=from_standing).warnings
    assert_meets(armature, route)
    assert speeds(armature, 54, 58).min() > 0.7 and speeds(armature, 175, 180).min() > 0.3
    assert speeds(armature, 1, 270).max() < 1.9 and knee_jolt(armature, range(1, 270)) < 11000
    planted(armature)
    assert [(each.name, each.frame) for each in sorted(scene.timeline_markers, key=lambda each: each.frame)] == [
        ("Mark", 56), ("Mark.001", 135), ("Go", 165), ("Mark.002", 245),
    ]  # fmt: skip


def test_marks_time_a_walk_along_its_path_and_up_stairs(scene):
    route, armature = marks((0.1, -1.5, 0, 36, 0, "LEFT"), (0, -7, 60, 210, 20, "RIGHT")), mannequin()
    api.generate_walk(armature, frame_end=270, marks=route, path=curve([(0, 0), (0, -9)]), ground=stairs(start=2.6))
    assert_meets(armature, route)
    planted(armature, sink=6e-3)


def test_marks_with_no_frame_are_met_at_the_natural_pace_and_it_stops_to_turn_back(scene):
    route, armature = marks((0, -3, 0), (0.3, -1, 180), (2, 1, 90, 0, 10)), mannequin()
    api.generate_walk(armature, frame_end=300, marks=route, end_mark=mark(4, 1, 90))
    frames = {each.name: each.frame for each in scene.timeline_markers}
    for each in route.objects:
        assert hips(armature, [frames[each.name]])[0, :2] == pytest.approx(each.location[:2], abs=0.03)
    assert speeds(armature, 10, 30).mean() == pytest.approx(1.3, abs=0.1)
    assert np.abs(np.diff(hips(armature, range(1, 300)), 2, axis=0)[:, :2]).max() * 24**2 < 6
    assert hips(armature, [300])[0, :2] == pytest.approx((4, 1), abs=0.002)
    planted(armature)


def test_with_time_to_spare_it_sets_off_later_instead_of_creeping(scene):
    route, armature = marks((0, -1.5, 0, 200, 20)), mannequin()
    api.generate_walk(armature, frame_end=220, marks=route, from_standing=True)
    assert_meets(armature, route)
    assert abs(hips(armature, [80])[0, 1]) < 0.03 and speeds(armature, 150, 170).mean() > 0.35


def test_an_animal_meets_its_marks(scene):
    route, armature = marks((0, -2, 0, 70, 0, "LEFT"), (1.5, -3.5, 90, 150, 30)), mannequin("QUADRUPED")
    api.generate_walk(armature, frame_end=200, marks=route)
    for frame, each in zip((70, 150), route.objects, strict=True):
        between = sum(places(armature, leg.segments[0], [frame]) for leg in read_rig(armature).bone_map.legs[:2])[0] / 2
        assert between[:2] == pytest.approx(each.location[:2], abs=0.005)
    planted(armature)


def test_one_collection_serves_several_walks_and_a_mark_that_none_reaches_is_named(scene):
    route, armature = marks((0, -2, 0, 40), (1, -5, 30, 110, 0, "LEFT")), mannequin()
    [warning] = api.generate_walk(armature, frame_end=60, marks=route).warnings
    assert "'Mark.001' is for frame 110" in warning
    assert not api.generate_walk(armature, name="Later", frame_start=61, frame_end=130, marks=route).warnings
    assert_meets(armature, route)


REFUSED = {
    "'Mark' is too far": lambda: {"marks": marks((0, -30, 0, 30))},
    "no time to reach the mark 'Mark.001'": lambda: {"marks": marks((0, -1, 0, 30, 40), (0, -2, 0, 60))},
    "too few steps before the mark 'Mark.001'": lambda: {
        "marks": marks((0, -2, 0, 40, 0, "LEFT"), (0, -2.7, 0, 53, 0, "LEFT"))
    },
    "not on the way along the path": lambda: {"marks": marks((0, 3, 0, 40)), "path": curve([(0, 0), (0, -9)])},
    "already says where and when": lambda: {"marks": marks((0, -2, 0)), "path": leader({1: (0, 0, 0), 80: (0, -3, 0)})},
    "no collection named 'Gone'": lambda: {"marks": "Gone"},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_mark_that_cannot_be_met_is_refused_by_name(scene, cause):
    armature, settings = mannequin(), REFUSED[cause]()
    before = snapshot()
    with pytest.raises(api.Refusal, match=cause):
        api.generate_walk(armature, frame_end=100, **settings)
    assert snapshot() == before


def test_add_mark_drops_one_on_the_ground_and_live_update_follows_it(scene, tmp_path):
    armature = mannequin()
    api.generate_walk(armature, frame_end=150, ground=ribbon("Slope", [(-9, -0.9), (19, 1.9)], half_width=9))
    character_of(armature).live_update = True
    live_update.follow_changes()
    scene.cursor.location = 2, -2, 0
    walk.add_mark()
    first = bpy.context.object
    assert (*first.location, first.rotation_euler.z) == pytest.approx((2, -2, 0.2, np.pi / 4), abs=0.02)
    walk.add_mark()  # The mark is active now, and stands for its character.
    second = bpy.context.object
    assert second.location.x > 3.5 and second.footfall_settings.marks.objects[:] == [first, second]
    first.footfall_mark.frame, second.footfall_mark.frame = 60, 120
    assert live_update.follow_changes()
    assert_meets(armature, first.users_collection[0])
    first.footfall_mark.foot = "RIGHT"
    assert live_update.follow_changes() and not live_update.follow_changes()
    played, name = joints(armature, range(1, 150, 7)), armature.name
    reopened(tmp_path)
    assert not api.update_walk(armature := bpy.data.objects[name]).warnings
    assert joints(armature, range(1, 150, 7)) == pytest.approx(played, abs=1e-4)


def test_footfalls_can_show_on_the_timeline_and_only_its_own_markers_go(scene):
    armature, own = mannequin(), scene.timeline_markers.new("Cut", frame=14)
    api.generate_walk(armature, frame_end=40)
    armature.footfall_settings.footfall_markers = True
    assert not api.update_walk(armature).warnings
    landings = {(each.name[-1], round(each.footfall_footprint.frame_down)) for each in controls("footprint")}
    assert {(each.name, each.frame) for each in scene.timeline_markers if each != own} == {
        e for e in landings if e[1] > 0
    }
    api.remove_walk(armature)
    assert scene.timeline_markers[:] == [own]


def test_it_uses_its_time_for_an_end_mark_and_steps_round_on_the_spot(scene):
    armature = mannequin()
    api.generate_walk(armature, frame_end=106, from_standing=True, gait="WALK", end_mark=mark(0, -4.3, 0))
    assert np.convolve(speeds(armature, 1, 106), np.ones(13) / 13).max() < 1.36
    api.generate_walk(armature, frame_end=60, end_mark=mark(0, 0, 150))
    assert facing(armature, 60) == pytest.approx(150, abs=1)
    planted(armature)


@pytest.mark.parametrize("keyword", ["frame_end", "speed"])
def test_a_walk_that_stops_short_of_its_path_says_what_would_fit(scene, keyword):
    armature, path = mannequin(), curve([(0, 0), (0, -3), (4, -3)])
    [warning] = api.generate_walk(armature, frame_end=160, path=path, from_standing=True, to_standing=True).warnings
    assert "stops short" in warning
    assert not api.generate_walk(armature, **{keyword: active_walk(armature)["fits"][keyword]}).warnings
    last = active_walk(armature).frame_end
    assert hips(armature, [last])[0, :2] == pytest.approx((4, -3), abs=0.05)
    assert hips(armature, [last - 45])[0, 0] < 3.8 and "fits" not in active_walk(armature)
