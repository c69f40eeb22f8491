"""Stairs, steep slopes and rough ground, judged by the skin that Blender evaluates and by Blender's own rays."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, joints, knee_jolt, mannequin, places, walk
from mathutils.bvhtree import BVHTree
from scenery import cobbles, mesh, ribbon, slope, stairs

from footfall import api
from footfall.errors import Refusal

DEEPEST = 0.01  # metres, for the mannequin's leg of 0.85
FOOT = ("foot", "toe")


def skin_heights(armature, ground, frames, parts=(*FOOT, "shin"), most=120):
    """(frames, vertices) how far some of these parts' vertices, the lowest among them, are above the ground's top."""
    [skin] = [child for child in armature.children if child.type == "MESH"]
    groups = {group.index for group in skin.vertex_groups if any(part in group.name for part in parts)}
    own = sorted((v for v in skin.data.vertices if any(g.group in groups for g in v.groups)), key=lambda v: v.co.z)
    crowded_low = np.random.default_rng(0).uniform(0, 1, most) ** 2
    chosen = [own[int(share * len(own))].index for share in crowded_low]
    bpy.context.view_layer.update()
    faces = [face.vertices[:] for face in ground.data.polygons]
    tree, heights = BVHTree.FromPolygons([ground.matrix_world @ v.co for v in ground.data.vertices], faces), []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        posed = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        points = [skin.matrix_world @ posed[i].co for i in chosen]
        heights.append([z - tree.ray_cast((x, y, 50), (0, 0, -1))[0].z for x, y, z in points])
    return np.array(heights)


def walk_clear(ground, kind="BIPED", frames=90, **settings):
    armature = mannequin(kind)
    walk.generate_walk(frame_end=frames, ground=ground.name, **settings)
    assert skin_heights(armature, ground, range(1, frames + 1)).min() > -DEEPEST
    return armature


def footprints_between(low, high):
    return [obj for obj in controls("footprint") if low + 0.01 < obj.location.z < high - 0.01]


def heel_over_ball(armature, footprint):
    """How much higher the ankle is above the ball than in a level foot, a third of the way through this contact."""
    timing, side = footprint.footfall_footprint, footprint.name[-1]
    ankle, ball = (
        places(armature, f"{bone}.{side}", [(2 * timing.frame_down + timing.frame_up) / 3])[0] for bone in FOOT
    )
    rest = armature.data.bones[f"foot.{side}"].head_local - armature.data.bones[f"toe.{side}"].head_local
    return (ankle - ball) @ np.array(footprint.matrix_world)[:3, 2] - rest.z


def test_treads_shorter_than_the_foot_are_climbed_one_by_one_on_the_ball(scene):
    armature = walk_clear(stairs(0.22, 0.2, steps=5, start=0.8), frames=110)
    on_stairs = footprints_between(0, 1.1)
    assert [obj.location.z for obj in on_stairs] == pytest.approx([0.22, 0.44, 0.66, 0.88], abs=1e-3)
    assert min(heel_over_ball(armature, obj) for obj in on_stairs) > 0.01
    assert knee_jolt(armature, range(1, 111)) < 10_000


def test_they_are_descended_with_the_feet_turned_out_and_the_ball_on_the_tread(scene):
    ground = stairs(-0.22, 0.17, steps=5, start=0.8)
    armature = walk_clear(ground, frames=110)
    on_stairs = footprints_between(-1.1, 0)
    assert [obj.location.z for obj in on_stairs] == pytest.approx([-0.22, -0.44, -0.66, -0.88], abs=1e-3)
    assert min(abs(obj.matrix_world[0][1]) for obj in on_stairs) > np.sin(np.radians(15))
    assert skin_heights(armature, ground, range(1, 111), FOOT).min(axis=1).max() < 0.01, "both feet float"
    assert knee_jolt(armature, range(1, 111)) < 12_000


@pytest.mark.parametrize(("settings", "jolt"), [({"gait": "RUN"}, 14_000), ({"speed": 3}, 25_000)])
def test_a_steep_slope_is_run_up_on_the_ball(scene, settings, jolt):
    armature = walk_clear(slope(45), frames=50, **settings)
    on_slope = [obj for obj in footprints_between(0.2, 1.7) if obj.footfall_footprint.frame_up < 50]
    assert len(on_slope) >= 2
    assert all(obj.matrix_world[2][1] == pytest.approx(np.sin(np.radians(45)), abs=0.02) for obj in on_slope)
    assert min(heel_over_ball(armature, obj) for obj in on_slope) > 0.04
    assert knee_jolt(armature, range(1, 51)) < jolt


@pytest.mark.parametrize("seed", range(9))
def test_any_stairs_slope_or_cobbles_are_walked_with_the_skin_clear(scene, seed):
    random, way = np.random.default_rng(seed), (-1) ** seed
    if seed % 3 == 0:
        ground = stairs(way * random.uniform(0.12, 0.24), random.uniform(0.18, 0.35), 4, random.uniform(0.5, 1))
    elif seed % 3 == 1:
        ground = slope(way * random.uniform(25, 48), random.uniform(0.5, 1), run=1)
    else:
        ground = cobbles(0.03, random.uniform(0.12, 0.3), seed)
    ground.rotation_euler.z, ground.scale.x = random.uniform(-0.5, 0.5), 1 if seed % 3 == 2 else 4
    ground.rotation_euler.z *= seed % 3 != 2
    walk_clear(ground, frames=50, gait="RUN" if seed % 4 == 1 else "WALK")


@pytest.mark.parametrize("ground", [lambda: stairs(-0.11, 0.16, start=1), lambda: slope(-30, run=1)])
def test_an_animal_goes_down_what_is_steep_for_its_size(scene, ground):
    walk_clear(ground(), "QUADRUPED", frames=60)


def test_a_leg_that_would_pass_through_the_ground_is_refused_and_nothing_changes(scene):
    armature, site = mannequin(), bpy.data.collections.new("Site")
    # It is beside the route and too thin to stand on, so only the solved legs meet it.
    fin = mesh("Fin", [(0.03, -2, 0), (0.5, -2, 0), (0.5, -2, 0.4), (0.03, -2, 0.4)], [(0, 1, 2, 3)])
    for part in (ribbon("Road", [(-3, 0), (30, 0)]), fin):
        site.objects.link(part)
    message = r"left \w+ would be inside the ground at frame [34]\d, near \(0\.\d+, -[12]\.\d+, 0\.\d+\): .+ path"
    with pytest.raises(Refusal, match=message):
        api.generate_walk(armature, frame_end=70, ground="Site")
    assert not controls("footprint")


def test_a_footprint_dragged_into_a_riser_backs_off_it(scene):
    ground = stairs(0.17, 0.3, steps=4, start=0.8)
    armature = walk_clear(ground, frames=70)
    footprints_between(0, 0.68)[1].location.y -= 0.07
    walk.update_walk()
    assert skin_heights(armature, ground, range(1, 71)).min() > -DEEPEST


def test_an_update_over_a_ground_that_has_risen_is_refused_and_nothing_changes(scene):
    ground = slope(10)
    armature = walk_clear(ground, frames=30)
    before, ground.location.z = joints(armature, [5, 20]), 0.05
    with pytest.raises(Refusal, match=r"no longer on the ground 'Slope'.*Press Generate Walk"):
        api.update_walk(armature)
    assert joints(armature, [5, 20]) == pytest.approx(before)


@pytest.mark.thorough
@pytest.mark.parametrize("character", ["makehuman_mixamo_rig.blend", "m2m_human_unreal_names.glb"])
@pytest.mark.parametrize(
    ("ground", "gait"), [(lambda: stairs(0.22, 0.2, start=0.8), "WALK"), (lambda: slope(45), "RUN")]
)
def test_a_real_character_keeps_its_feet_out_of_steep_ground(yardstick, character, ground, gait):
    body, ground = yardstick.load(yardstick.DATA / "characters" / character), ground()
    api.generate_walk(body.armature, frame_start=1, frame_end=70, ground=ground.name, gait=gait)
    footing = yardstick.footing(body, 1, 70, yardstick.terrain(ground))
    assert footing["drift_mm"] <= 0.1
    assert footing["sink_mm"] <= 10


@pytest.mark.thorough
def test_a_boot_that_leans_with_its_shin_stays_out_of_the_floor(yardstick):
    body = yardstick.load(yardstick.DATA / "characters" / "godot_platformer_robot.glb")
    api.generate_walk(body.armature, frame_start=1, frame_end=50, step_width=3, sway=2.5)
    assert yardstick.footing(body, 1, 50)["sink_mm"] <= 8
