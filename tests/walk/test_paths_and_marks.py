"""Paths, marks, grounds and walks that follow one another."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, knee_jolt, mannequin, places, planted, walk
from scenery import curve, hills, leader, mark, mesh, ribbon, stairs

from footfall import api
from footfall.scene.core.transaction import transaction
from footfall.scene.world.paths import polyline_of

WINDING = [(0, 0), (1.5, -3), (-1.5, -6), (1, -9), (3, -12)]


def polyline(path):
    with transaction() as change:
        return polyline_of(path, change)


def distance_to(path, points):
    line = polyline(path)[0][:, :2]
    fine = np.concatenate([np.linspace(a, b, 40) for a, b in zip(line, line[1:], strict=False)])
    return np.linalg.norm(points[:, None, :2] - fine, axis=2).min(axis=1)


def facing_degrees(armature, frame):
    """As an object's Z rotation would have it."""
    x, y, _ = (places(armature, "thigh.L", [frame]) - places(armature, "thigh.R", [frame]))[0]
    return np.degrees(np.arctan2(y, x))


@pytest.mark.parametrize(("kind", "closed"), [("BEZIER", False), ("NURBS", False), ("BEZIER", True)])
def test_a_transformed_and_bevelled_curve_is_followed_at_true_speed(scene, kind, closed):
    armature, path = mannequin(), curve(WINDING[:4] if closed else WINDING, kind, closed)
    path.location, path.rotation_euler.z, path.scale, path.data.bevel_depth = (2, 1, 0), 1, (1.4, 0.8, 1), 0.1
    walk.generate_walk(frame_end=121, path=path.name, speed=1.2)
    route = hips(armature, range(1, 122))
    assert distance_to(path, route).max() < 0.12
    assert np.linalg.norm(np.diff(route[::3, :2], axis=0), axis=1).sum() == pytest.approx(6, rel=0.03)
    assert polyline(path)[1] == closed
    planted(armature)


def test_at_a_sharp_corner_the_legs_do_not_cross_and_at_the_end_the_walk_stops(scene):
    armature, path = mannequin(), curve([(0, 0), (0, -1.5), (1.2, -0.6)])
    walk.generate_walk(frame_end=130, path=path.name)
    frames = range(1, 131)
    assert np.linalg.norm(places(armature, "foot.L", frames) - places(armature, "foot.R", frames), axis=1).min() > 0.08
    assert hips(armature, [130])[0, :2] == pytest.approx((1.2, -0.6), abs=0.03)
    assert np.ptp(joints(armature, [125, 130]), axis=0).max() < 2e-3
    planted(armature)


def test_an_animated_object_gives_place_and_timing_with_turns_side_steps_and_back_steps(scene):
    armature = mannequin()
    keys = {1: (0, 0, 0), 40: (0, -1.6, 0), 80: (0, -1.6, 180), 120: (0.7, -1.6, 180), 160: (0.7, -2.6, 180)}
    walk.generate_walk(frame_end=160, path=leader(keys).name)
    assert hips(armature, keys)[:, :2] == pytest.approx(np.array([*keys.values()])[:, :2], abs=0.1)
    assert abs(facing_degrees(armature, 140)) > 170
    planted(armature)


@pytest.mark.parametrize("place", [(2, -3, 90), (0.3, 0.2, -60), (-1, 2.5, 10)])
def test_the_character_hits_its_mark(scene, place):
    armature = mannequin()
    walk.generate_walk(frame_end=130, end_mark=mark(*place).name)
    assert hips(armature, [130])[0, :2] == pytest.approx(place[:2], abs=0.01)
    assert facing_degrees(armature, 130) == pytest.approx(place[2], abs=1)
    planted(armature)


@pytest.mark.parametrize("second_start", [50, 51, 70])
def test_each_walk_starts_where_the_last_one_ended(scene, second_start):
    armature = mannequin()
    walk.generate_walk(frame_end=50)
    first = joints(armature, np.arange(1, 50, 0.5))
    walk.generate_walk(name="Jog", frame_start=second_start, frame_end=120, speed=2.6)
    assert joints(armature, np.arange(1, 50, 0.5)) == pytest.approx(first, abs=1e-5)
    seam = 50 if second_start < 52 else second_start
    assert np.ptp(joints(armature, [seam - 0.001, seam + 0.001]), axis=0).max() < 0.004
    assert planted(armature)["flight"] > 0
    assert not api.generate_walk(armature, name="Walk", speed=0.7).warnings
    assert np.ptp(joints(armature, [seam - 0.001, seam + 0.001]), axis=0).max() < 0.004
    walk.remove_walk(name="Walk")
    planted(armature)


def test_a_winding_path_over_hills(scene):
    armature, path = mannequin(), curve(WINDING, "BEZIER")
    walk.generate_walk(frame_end=160, path=path.name, ground=hills().name)
    assert 0.55 < planted(armature)["stance"] < 0.72
    assert np.ptp([obj.location.z for obj in controls("footprint")]) > 0.3
    assert knee_jolt(armature, range(1, 161)) < 12_000


@pytest.mark.parametrize(("rise", "going"), [(0.2, 0.26), (0.15, 0.32), (-0.2, 0.26), (-0.15, 0.32)])
def test_on_stairs_each_foot_takes_the_next_tread(scene, rise, going):
    armature = mannequin()
    walk.generate_walk(frame_end=150, ground=stairs(rise, going, steps=5, start=1.5).name)
    treads = np.array([obj.location.z for obj in controls("footprint")]) / rise
    assert treads == pytest.approx(treads.round(), abs=1e-4)
    assert [tread for tread in treads.round() if 0 < tread < 5] == [1, 2, 3, 4]
    assert knee_jolt(armature, range(1, 151)) < 12_000
    planted(armature)


def test_under_a_bridge_it_stays_below_and_at_a_wall_it_refuses(scene):
    armature, site = mannequin(), bpy.data.collections.new("Site")
    for part in (ribbon("Road", [(-3, 0), (30, 0)]), ribbon("Bridge", [(1, 2.2), (3, 2.2)])):
        site.objects.link(part)
    site.objects.link(mesh("Wall", [(-2, -6, 0), (2, -6, 0), (2, -6, 3), (-2, -6, 3)], [(0, 1, 2, 3)]))
    walk.generate_walk(frame_end=73, ground="Site", speed=1.3)
    assert hips(armature, range(1, 74))[:, 2].max() < 1
    with pytest.raises(RuntimeError, match=r"a wall at frame 1[01]\d, near \(-?0.00, -5\.\d+, 0.00\)"):
        walk.generate_walk(frame_end=200)


@pytest.mark.parametrize(
    ("ahead", "degrees", "last", "fastest"), [(4.3, 0, 106, 1.32), (4.3, 0, 118, 1.32), (0, 150, 60, 0.3)]
)
def test_a_character_that_is_short_of_time_starts_and_stops_briskly_before_it_hurries(
    scene, ahead, degrees, last, fastest
):
    armature = mannequin()
    walk.generate_walk(frame_end=last, end_mark=mark(0, -ahead, degrees).name, from_standing=True)
    path = hips(armature, range(1, last + 1))[:, :2]
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() * 24 <= fastest
    assert path[-1] == pytest.approx((0, -ahead), abs=0.01)
    assert max(obj.footfall_footprint.frame_down for obj in controls("footprint")) < last
    planted(armature)


@pytest.mark.parametrize("end", [115, 118, 121, 124])
def test_a_walk_that_takes_over_on_stairs_goes_on_one_tread_a_step(scene, end):
    whole, armature, flight = mannequin(), mannequin(), stairs()
    api.generate_walk(whole, frame_end=150, ground=flight)
    api.generate_walk(armature, frame_end=end, ground=flight)
    api.generate_walk(armature, name="Later", frame_start=end + 1, frame_end=150)
    assert joints(armature, range(end, 150)) == pytest.approx(joints(whole, range(end, 150)), abs=0.05)
