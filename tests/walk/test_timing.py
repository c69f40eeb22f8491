"""The same footprints at other times: delayed by hand, paused, or retimed."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, key_speed, knee_jolt, mannequin, places, planted, walk
from scenery import curve, leader, marks, stairs
from snapshots import snapshot

from footfall import api
from footfall.geometry.arrays import length
from footfall.scene.state.footprints import count_edits
from footfall.scene.state.saved_walk import active_walk, walks_of


def walker(kind="BIPED", **settings):
    armature = mannequin(kind)
    api.generate_walk(armature, **{"frame_end": 130} | settings)
    return armature


def footprints():
    """The place, and the frames on which it lands and lifts, of each."""
    timings = ((each, each.footfall_footprint) for each in controls("footprint"))
    return np.array([(*each.location, timing.frame_down, timing.frame_up) for each, timing in timings])


@pytest.mark.parametrize("lifts_too", [False, True], ids=["later footprints", "all later moments"])
@pytest.mark.parametrize("delay", [4, 8, 30, -3])
def test_the_body_keeps_time_with_delayed_footprints(scene, delay, lifts_too):
    armature = walker()
    before, lowest = joints(armature, np.arange(85, 100)), hips(armature, range(1, 130))[:, 2].min()
    for timing in (each.footfall_footprint for each in controls("footprint")):
        is_later = timing.frame_down > 50
        timing.frame_up += delay * (is_later or (lifts_too and timing.frame_up > 50))
        timing.frame_down += delay * is_later
    api.update_walk(armature)
    assert joints(armature, np.arange(85, 100) + delay) == pytest.approx(before, abs=0.004)
    assert hips(armature, range(1, 130))[:, 2].min() > lowest - 0.04
    assert planted(armature)["flight"] == 0


@pytest.mark.parametrize(("kind", "frames"), [("BIPED", 40), ("BIPED", 5), ("QUADRUPED", 40), ("HEXAPOD", 40)])
def test_a_pause_waits_on_its_feet_and_goes_on_over_the_same_footprints(scene, kind, frames):
    armature = walker(kind)
    controls("footprint")[-4].location.x += 0.02
    api.update_walk(armature)
    laid, before = footprints(), joints(armature, np.arange(100, 128))
    scene.frame_set(60)
    walk.pause_walk(frames=frames)
    assert footprints()[:, :3] == pytest.approx(laid[:, :3]) and count_edits(active_walk(armature)) == 1
    assert active_walk(armature).frame_end == 130 + frames
    assert joints(armature, np.arange(100, 128) + frames) == pytest.approx(before, abs=0.003)
    planted(armature)
    if frames > 20:
        waiting = np.arange(76, 46 + frames)
        assert not ((footprints()[:, 3:] > waiting[0]) & (footprints()[:, 3:] < waiting[-1])).any()
        assert np.ptp(joints(armature, waiting)[:, 1], axis=0).max() < 0.03
    paused = footprints()
    api.generate_walk(armature)
    assert footprints() == pytest.approx(paused, abs=0.021)


def test_in_a_pause_the_arms_come_down_and_the_hips_stay_up(scene):
    armature = walker()
    lowest = hips(armature, range(1, 130))[:, 2].min()
    api.pause_walk(armature, frame=60, frames=50)
    assert abs(np.subtract(*(places(armature, f"hand.{side}", [85])[0, 1] for side in "LR"))) < 0.1
    assert hips(armature, range(1, 180))[:, 2].min() > lowest - 0.02 and knee_jolt(armature, range(1, 180)) < 9000
    assert [each.name for each in scene.timeline_markers] == ["Pause", "Go"]


def test_what_comes_after_a_pause_moves_along(scene):
    route = marks((0, -5, 0, 100, 0, "LEFT"))
    armature = walker(marks=route)
    settings = armature.footfall_settings
    for frame, settings.slouch in ((80, 0), (110, 1)):
        settings.keyframe_insert("slouch", frame=frame)
    api.generate_walk(armature)
    api.generate_walk(armature, name="Later", frame_start=131, frame_end=180)
    before = joints(armature, np.arange(90, 180))
    api.pause_walk(armature, frame=70, frames=10)
    assert not api.pause_walk(armature, frame=30, frames=20).warnings
    assert route.objects[0].footfall_mark.frame == 130 and settings.pauses == "30:20, 90:10"
    for _ in range(2):
        assert joints(armature, np.arange(90, 180) + 30)[10:] == pytest.approx(before[10:], abs=0.004)
        api.generate_walk(armature, name="Walk")


@pytest.mark.parametrize("route", ["level", "stairs", "keyed speed", "marks"])
def test_a_retimed_walk_keeps_every_footprint_and_edit_and_later_walks_move_along(scene, route):
    routes = {"stairs": lambda: {"ground": stairs()}, "marks": lambda: {"marks": marks((0, -3, 0, 71, 20))}}
    armature = walker(frame_end=121, **routes.get(route, dict)())
    if route == "keyed speed":
        key_speed({1: 0.8, 101: 1.5})
        api.generate_walk(armature)
    controls("footprint")[3].location.x += 0.05
    api.update_walk(armature)
    api.generate_walk(armature, name="Later", frame_start=122, frame_end=150)
    laid, before = footprints(), hips(armature, [*range(1, 121, 10), 140])
    assert not api.retime_walk(armature, "Walk", frame_end=133).warnings
    assert [(each.frame_start, each.frame_end) for each in walks_of(armature)] == [(1, 133), (134, 162)]
    assert footprints()[:, :3] == pytest.approx(laid[:, :3], abs=1e-4)
    assert hips(armature, [*range(1, 133, 11), 152]) == pytest.approx(before, abs=0.012)
    planted(armature, sink=6e-3)
    assert not api.update_walk(armature, "Walk").warnings
    api.generate_walk(armature, name="Walk")  # It stays as slow.
    assert length(hips(armature, [122]) - before[11])[0] < 0.25


def test_a_new_start_alone_slides_the_walk(scene):
    armature = walker(frame_end=60)
    before = joints(armature, np.arange(1, 61))
    walk.retime_walk(frame_start=21)
    assert joints(armature, np.arange(21, 81)) == pytest.approx(before, abs=1e-4)


REFUSED = {
    "is running": ({"speed": 3.5}, lambda armature: api.pause_walk(armature, frame=30)),
    "Frame 500 is not in 'Walk'": ({}, lambda armature: api.pause_walk(armature, frame=500)),
    "cannot last 0": ({}, lambda armature: api.pause_walk(armature, frames=0)),
    "too few to show it": ({}, lambda armature: api.retime_walk(armature, frame_end=6)),
    "empty range": ({}, lambda armature: api.retime_walk(armature, frame_end=1)),
    "cannot be read": ({}, lambda armature: api.generate_walk(armature, pauses="30")),
    "take up all": ({}, lambda armature: api.generate_walk(armature, pauses="30:90")),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_timing_that_cannot_be_had_is_refused_and_nothing_changes(scene, cause):
    settings, job = REFUSED[cause]
    armature = walker(frame_end=60, **settings)
    before, laid = snapshot(), footprints()
    with pytest.raises(api.Refusal, match=cause):
        job(armature)
    assert snapshot() == before and (footprints() == laid).all()


def test_a_walk_that_keeps_up_with_an_object_is_paused_there(scene):
    armature = walker(path=leader({1: (0, 0, 0), 130: (0, -5, 0)}))
    with pytest.raises(api.Refusal, match="Key the pause on that object"):
        api.pause_walk(armature, frame=30)
    api.generate_walk(armature, path=curve([(0, 0), (0, -9)]))
    assert "waits" in api.pause_walk(armature, frame=30).message


def test_a_walk_can_be_paused_after_an_undo_that_made_its_character_anew(scene):
    name = walker().name
    bpy.ops.ed.undo_push()
    bpy.data.objects.remove(bpy.data.objects[name])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    armature = bpy.data.objects[name]
    api.pause_walk(armature, frame=60, frames=20)
    assert active_walk(armature).frame_end == 150
