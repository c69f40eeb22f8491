"""Characters that other people made walk with no set-up, as their skin shows, or are refused."""

import animal_rigs
import bpy
import numpy as np
import odd_rigs
import pytest
from biped_rigs import person
from broken_walks import reweighted, with_box
from mannequin_helpers import assert_skin_holds, places, sample_skin
from mathutils import Matrix
from rig_builder import build
from scenery import ribbon
from snapshots import snapshot

from footfall import api
from footfall.anatomy.trial_faults import hovering_feet
from footfall.scene.core.sampling import posed
from footfall.scene.rig.read_skin import meshes_of
from footfall.scene.rig.rig import read_rig

LAST = 60


def assert_walks(armature, first=1):
    """Straight ahead, with each low vertex holding the floor part of the time, and none left behind or sunk."""
    meshes = meshes_of(armature)
    with posed(armature, "REST"):
        [rest] = sample_skin(meshes, [first], np.copy)
    skin, size = np.array(sample_skin(meshes, range(first, LAST + 1), np.copy)), np.ptp(rest, axis=0).max()
    travel = np.median(skin[-1] - skin[0], axis=0)
    assert abs(travel[0]) < -0.05 * travel[1]
    assert (skin[-1] - skin[0])[:, 1].max() < 0.5 * travel[1]
    assert skin[..., 2].min() > -0.01 * size

    rig = read_rig(armature)
    ankles = np.array([rig.skeleton.end_of(leg.foot or leg.segments[-1]) for leg in rig.bone_map.legs])
    apart = np.linalg.norm(rest[:, None] - ankles, axis=2)
    for foot in range(len(ankles)):
        sole = skin[:, (rest[:, 2] < 0.02 * size) & (apart.argmin(axis=1) == foot) & (apart[:, foot] < 0.3 * size)]
        steps = np.linalg.norm(np.diff(sole, axis=0), axis=2)
        assert 0.4 < np.mean(steps.min(axis=1) < -0.1 * travel[1] / len(steps)) < 0.9
        widths = np.linalg.norm(np.ptp(sole, axis=1), axis=1)
        assert np.ptp(widths) < 0.05 * size
    assert_skin_holds(armature, size, sink=0.005)


@pytest.mark.parametrize("make", [*odd_rigs.BIPEDS, *odd_rigs.QUADRUPEDS])
def test_it_walks_with_no_set_up(scene, make):
    armature = make()
    api.generate_walk(armature, frame_end=LAST)
    bone_map, is_biped = read_rig(armature).bone_map, make in odd_rigs.BIPEDS
    assert (len(bone_map.legs), len(bone_map.arms)) == ((2, 2) if is_biped else (4, 0))
    assert not is_biped or np.dot(bone_map.legs[0].knee, bone_map.forward) > 0.9
    assert_walks(armature)
    report = api.measure(armature)
    assert report["faults"] == []
    assert report["drift"] < (1e-4 if bone_map.legs[0].foot else 3e-3) * report["leg_length"]


@pytest.mark.parametrize(
    ("make", "legs"),
    [(odd_rigs.spider_with_end_bones, 8), (odd_rigs.spider_on_hip_bones, 8), (odd_rigs.grasshopper, 6),
     (odd_rigs.crab_with_its_claws_down, 6), (odd_rigs.wolf_on_stumps, 4)],
)  # fmt: skip
def test_a_creature_walks_on_all_of_its_legs_and_on_nothing_else(scene, make, legs):
    armature = make()
    api.generate_walk(armature, frame_end=LAST)
    assert len(read_rig(armature).bone_map.legs) == legs
    report = api.measure(armature)
    assert report["faults"] == [] and report["speed"] > 0.1


def test_a_heel_bone_is_not_taken_for_the_foot(scene):
    leg = read_rig(odd_rigs.heels_under_high_ankles()).bone_map.legs[0]
    assert (leg.segments, leg.foot) == (("thigh.L", "shin.L"), "foot.L")


@pytest.mark.parametrize("joints", [(), ((0.1, 0, 0.56), (0.3, 0, 0.4))], ids=["slanting up", "bow-legged"])
def test_a_hip_bone_is_not_taken_for_the_thigh_of_a_leg_with_no_foot(scene, joints):
    leg = read_rig(odd_rigs.footless_on_hip_bones(*joints)).bone_map.legs[0]
    assert leg.segments == ("b.L", "c.L")


@pytest.mark.parametrize("ahead", [-1, 1])
def test_shoes_on_the_shins_say_which_way_it_faces(scene, ahead):
    armature = odd_rigs.footless_on_hip_bones()
    for side, x in (("L", 0.16), ("R", -0.16)):
        with_box(armature, f"c.{side}", (x, 0.08 * ahead, 0.03), (0.1, 0.24, 0.06))
    assert read_rig(armature).bone_map.forward == (0, ahead, 0)


def test_a_tail_whose_tip_hangs_from_the_root_stays_in_one_piece(scene):
    armature = odd_rigs.twin_tails_with_their_tips_on_the_root()
    api.generate_walk(armature, frame_end=LAST)
    scene.frame_set(LAST // 2)
    assert (armature.pose.bones["brush2.L"].tail - armature.pose.bones["tip.L"].head).length < 1e-4


@pytest.mark.parametrize("has_platform", [False, True])
def test_a_body_in_the_air_walks_on_the_floor_unless_it_stands_on_something(scene, has_platform):
    armature = odd_rigs.modelled_in_the_air()
    if has_platform:
        ribbon("Platform", [(-3, 0.3), (9, 0.3)])
    api.generate_walk(armature, frame_end=LAST)
    lowest = sample_skin(meshes_of(armature), range(1, LAST, 7), lambda points: points[:, 2].min())
    assert np.median(lowest) == pytest.approx(0.3 * has_platform, abs=0.02)


def test_a_map_whose_leg_never_reaches_the_floor_is_a_fault(scene):
    rig = read_rig(build(person()))
    heights = rig.skeleton.skin.points[None, :, 2]
    assert not hovering_feet(rig.skeleton, rig.bone_map, heights)
    assert "never reaches" in hovering_feet(rig.skeleton, rig.bone_map, heights + 0.1)[0].what


def test_a_tail_is_lifted_as_the_body_crouches(scene):
    armature = odd_rigs.dragging_tail()
    api.generate_walk(armature, frame_end=LAST, crouch=0.8)
    assert_walks(armature)


def test_a_linked_copy_is_mended_as_its_original_is_and_one_with_a_mesh_of_its_own_is_tried_itself(scene):
    def copy_of(armature):
        copy, skin = armature.copy(), meshes_of(armature)[0].copy()
        skin.parent = skin.modifiers[0].object = copy
        for obj in (copy, skin):
            scene.collection.objects.link(obj)
        copy.select_set(True)
        return copy

    original = odd_rigs.spine_with_ik()
    copy = copy_of(original)
    bpy.ops.footfall.generate_walk(selected=True, frame_end=20)
    assert read_rig(copy).bypassed == read_rig(original).bypassed == ("chest",)

    bpy.ops.object.select_all(action="DESELECT")
    skin = meshes_of(copy_of(build(person())))[0]
    skin.data = skin.data.copy()
    skin.vertex_groups["head"].remove([max(skin.data.vertices, key=lambda each: each.co.z).index])
    with pytest.raises(RuntimeError, match="follows no bone"):
        bpy.ops.footfall.generate_walk(selected=True, frame_end=20)


def test_a_rest_pose_that_lies_far_from_its_root_walks_from_where_it_is_posed(scene):
    armature = odd_rigs.far_from_its_root()
    api.generate_walk(armature, frame_end=LAST)
    assert len(read_rig(armature).bone_map.legs) == 4
    start, end = places(armature, "hips", [1, LAST])
    assert start == pytest.approx((0, 0.4, 0.68), abs=0.06) and end[1] < -1
    assert api.measure(armature)["faults"] == []


def test_a_spine_whose_ik_buckles_it_is_keyed_itself(scene):
    armature = odd_rigs.spine_with_ik()
    [warning] = api.generate_walk(armature, frame_end=LAST).warnings
    assert "constraints on 'chest'" in warning
    trunk = places(armature, "head", range(1, LAST, 5)) - places(armature, "hips", range(1, LAST, 5))
    assert trunk[:, 2].min() > 0.58


@pytest.mark.parametrize("make", [odd_rigs.thick_footless_legs, odd_rigs.one_bone_legs])
def test_legs_with_no_feet_are_baked_linted_locked_and_cycled(scene, make):
    armature = make()
    scene.frame_end = LAST
    api.generate_walk(armature)
    api.bake(armature)
    assert_walks(armature)
    assert not {"below-floor", "foot-slide"} & {each["rule"] for each in api.lint_curves(armature)["findings"]}

    armature.keyframe_insert("location", frame=1)
    armature.location.y = -0.25
    armature.keyframe_insert("location", frame=LAST)
    before = api.measure(armature)["drift"]
    api.lock_feet(armature)
    assert api.measure(armature)["drift"] < 0.15 * before

    armature = make()
    api.make_cycle(armature, root_motion=True)
    assert api.measure(armature)["faults"] == []


def test_a_connected_leg_of_one_bone_is_freed_unless_that_would_move_it(scene):
    armature = odd_rigs.one_bone_legs_on_connected_hips()
    before = snapshot()
    with pytest.raises(api.Refusal, match="Change the speed"):
        api.generate_walk(armature, speed=50)
    assert snapshot() == before and armature.data.bones["leg.L"].use_connect

    odd_rigs.key(armature, "leg.L", "location", {1: (0, 0, 0), 5: (0, 0.1, 0), 9: (0, 0, 0)})
    with pytest.raises(api.Refusal, match=r"'leg\.L' is a whole leg.*turn off Connected"):
        api.generate_walk(armature)
    bpy.data.batch_remove([armature.animation_data.action])
    assert "Connected was turned off" in api.generate_walk(armature).warnings[-1]


def test_skin_with_no_weights_is_refused(scene):
    armature = build(person())
    head = meshes_of(armature)[0].vertex_groups["head"]
    head.remove([next(each.index for each in head.id_data.data.vertices if each.groups[0].group == head.index)])
    with pytest.raises(api.Refusal, match="part of 'Skin' follows no bone.*Paint weights"):
        api.generate_walk(armature)


def test_skin_that_a_stride_stretches_is_warned_of(scene):
    armature = build(person())
    skin = meshes_of(armature)[0]
    thigh = skin.vertex_groups["thigh.L"]
    knee = min((each for each in skin.data.vertices if each.groups[0].group == thigh.index), key=lambda each: each.co.z)
    thigh.remove([knee.index])
    skin.vertex_groups["hips"].add([knee.index], 1, "REPLACE")
    assert "The skin stretches at" in api.generate_walk(armature).warnings[-1]


def test_a_loose_piece_with_no_weights_is_warned_of(scene):
    armature = build(person())
    groups = meshes_of(armature)[0].vertex_groups
    groups.remove(groups["hand.L"])
    assert "follows no bone" in api.generate_walk(armature).warnings[-1]


def test_a_quadruped_with_a_leg_on_the_wrong_parent_is_not_walked_on_two(scene):
    sketch = animal_rigs.dog()
    sketch.bones[sketch.left(sketch.legs[1])[0]].parent = "ear1.L"
    with pytest.raises(api.Refusal, match="is on the floor, and is dragged"):
        api.generate_walk(build(sketch))


def test_a_clip_of_a_body_that_was_modelled_about_its_origin_is_carried_up_to_the_floor(scene):
    armature = build(person())
    for data in (armature.data, meshes_of(armature)[0].data):
        data.transform(Matrix.Translation((0, 0, -0.9)))
    odd_rigs.key(armature, "hips", "location", {1: (0, 0, 0), 200: (0, -0.02, 0)})
    assert api.generate_walk(armature, frame_end=LAST).warnings == ()
    lowest = sample_skin(meshes_of(armature), range(1, LAST + 20), lambda points: points[:, 2].min())
    assert np.abs(lowest).max() < 0.03


def test_a_map_that_walks_wrongly_is_refused_until_it_is_asked_for(scene):
    """A Mirror modifier flips only those vertex groups whose names it knows for a left and a right."""
    armature = build(person())
    for bone in ("thigh", "shin", "foot", "toe"):
        reweighted(armature, [f"{bone}.R"], f"{bone}.L")
    before = snapshot()
    with pytest.raises(api.Refusal, match=r"would not walk rightly: .*'(thigh|shin|foot|toe)\.[LR]'.*Detect Rig"):
        api.generate_walk(armature)
    assert snapshot() == before

    bpy.ops.footfall.detect_rig()
    assert "Check its part of the bone map" in api.generate_walk(armature).warnings[-1]


@pytest.mark.parametrize(("first", "last"), [(1, 50), (50, 100)])
def test_a_pose_that_sits_on_the_floor_is_cut_to(scene, first, last):
    armature = odd_rigs.one_bone_legs()
    odd_rigs.key(armature, "body", "location", {1: (0, -0.5, 0), 100: (0, -0.49, 0)})
    for leg in ("leg.L", "leg.R"):
        odd_rigs.key(armature, leg, "rotation_quaternion", {1: odd_rigs.turned(armature, leg, (1, 0, 0), -90)})
    warnings = api.generate_walk(armature, frame_start=first, frame_end=last).warnings
    assert any("not on its feet at frame 50" in warning for warning in warnings)
    heights = places(armature, "body", range(first + 1, last))[:, 2]
    assert heights.min() > 0.5
    assert np.linalg.norm(np.diff(places(armature, "body", [49, 50])[:, :2], axis=0)) < 0.1


@pytest.mark.parametrize(("scale", "skin"), [(15, False), (100, True), (0.001, True), (8, True)])
def test_a_person_in_no_likely_unit_walks_at_a_persons_pace(scene, scale, skin):
    armature = build(person(), skin)
    armature.scale = [scale] * 3
    api.generate_walk(armature, frame_end=100)
    assert 95 < api.measure(armature)["cadence"] < 130


def test_an_animal_that_is_too_small_to_film_walks_as_a_small_one(scene):
    armature = build(animal_rigs.dog())
    armature.scale = [0.01] * 3
    assert "taken to be 0.3 m tall" in api.generate_walk(armature, frame_end=LAST).warnings[-1]
    assert api.measure(armature)["faults"] == []


def test_a_mesh_that_was_left_in_edit_mode_walks_and_is_not_measured(scene):
    armature = build(person())
    bpy.context.view_layer.objects.active = meshes_of(armature)[0]
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.context.view_layer.objects.active = armature
    api.generate_walk(armature, frame_end=LAST)
    with pytest.raises(api.Refusal, match="'Skin' is in Edit Mode"):
        api.measure(armature)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "soles"),
    [
        ("footless_blocky.blend", 2),
        ("kaykit_knight.glb", 2),
        ("m2m_dragon.glb", 4),
        ("m2m_fox_control_rig.blend", 4),
        ("quaternius_cow.glb", 4),
        ("quaternius_husky.glb", 4),
        ("quaternius_mech_stan.glb", 2),
        ("quaternius_rat.glb", 4),
        ("quaternius_spider.glb", 8),
        ("quaternius_trex.glb", 2),
        ("spine_ik_chibi.blend", 2),
    ],
)
def test_a_real_character_steps_as_it_was_imported(yardstick, outside_skin, name, soles):
    body = yardstick.load(yardstick.DATA / "characters" / name, {"legs": [], "arms": []})
    api.generate_walk(body.armature, frame_start=1, frame_end=160)
    seen = outside_skin.stepping(body.armature, body.meshes, 1, 160)
    assert sum(0.4 <= share <= 0.9 for share in seen["soles_down"]) >= soles
    assert seen["sink"] <= 0.01 and seen["tear"] <= 0.075
    assert abs((seen["heading_deg"] + 45) % 90 - 45) <= 5


@pytest.mark.thorough
def test_a_real_foot_that_its_own_ik_rolls_is_keyed_itself(yardstick):
    legs = [[f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe")] for side in "LR"]
    body = yardstick.load(yardstick.DATA / "characters" / "hand_keyed_puppet.blend", {"legs": legs, "arms": []})
    api.generate_walk(body.armature, frame_start=1, frame_end=LAST)
    assert yardstick.footing(body, 1, LAST)["drift_mm"] < 0.1
