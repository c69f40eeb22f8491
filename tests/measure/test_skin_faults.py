"""Faults that only the skin shows, in Measure and in Lint alike."""

import bpy
import broken_walks as broken
import pytest
import scenery
from mannequin_helpers import mannequin

from footfall import api
from footfall.geometry.arrays import X
from footfall.scene.core import versions
from footfall.scene.rig.read_skin import meshes_of
from footfall.scene.rig.rig import read_rig

BY_THE_SKIN = {"dragged", "never_lands", "floating", "airborne", "torn_skin", "swinging_feet", "sinking"}


def faults(armature, **keywords):
    found = api.measure(armature, **keywords)["faults"]
    return {(fault["kind"], fault["bone"]) for fault in found if fault["kind"] in BY_THE_SKIN}


def findings(armature, rule):
    return [each for each in api.lint_curves(armature)["findings"] if each["rule"] == rule]


def with_left_foot_on(bone):
    """As in an exported control rig, where the foot is skinned to a former IK bone that hangs from the root."""
    armature = broken.baked_walk()
    broken.add_bone(armature, bone, parent="root")
    return broken.reweighted(armature, ["foot.L", "toe.L"], to=bone)


def test_a_foot_that_is_skinned_to_a_bone_that_does_not_step_is_dragged(scene):
    armature = with_left_foot_on("ik_foot")
    assert faults(armature) == {("dragged", "ik_foot")}
    [finding] = findings(armature, "foot-does-not-step")
    assert (finding["severity"], finding["bone"]) == ("error", "ik_foot")


def test_a_foot_that_is_held_up_never_lands(scene):
    armature = with_left_foot_on("ik_foot")
    armature.pose.bones["ik_foot"].location.z = 0.15
    assert faults(armature) == {("never_lands", "ik_foot")}


@pytest.mark.parametrize(
    ("bone", "centre", "size"),
    [("hand.L", (0.7, 0, 0.6), (0.03, 0.03, 1.2)), ("root", (0, 0.3, 0.3), (0.6, 0.05, 0.6))],
    ids=["staff", "gown"],
)
def test_what_only_touches_the_floor_at_rest_need_not_step(scene, bone, centre, size):
    armature = broken.with_box(broken.baked_walk(), bone, centre, size)
    armature.data.bones["root"].use_deform = True
    assert not {kind for kind, _ in faults(armature)} & {"dragged", "never_lands"}


def test_a_body_over_its_ground_floats(scene):
    armature, ground = broken.baked_walk(), scenery.ribbon("Ground", [(-5, 0), (20, 0)])
    armature.location.z = 0.2
    assert faults(armature, ground="Ground") == faults(armature) == {("floating", None)}
    ground.location.z = 0.2
    bpy.context.view_layer.update()
    assert faults(armature, ground="Ground") == faults(armature) == set()


@pytest.mark.parametrize("has_skin", [True, False])
def test_a_body_that_climbs_away_from_the_floor(scene, has_skin):
    armature = broken.key_steadily(broken.baked_walk(frames=100), "location", 2, {1: 0, 100: 0.25})
    if not has_skin:
        bpy.data.batch_remove(meshes_of(armature))
    assert faults(armature) == {("floating", None)}
    assert "climbs away" in findings(armature, "off-the-ground")[0]["message"]


def test_a_body_on_stairs_that_are_not_named_does_not_float(scene):
    armature = broken.baked_walk(frames=100, ground=scenery.stairs(start=0.8).name)
    assert faults(armature) == set()


def test_a_run_in_slow_motion_is_in_the_air_at_a_walking_speed(scene):
    armature = broken.baked_walk(speed=5, stance=0.15, foot_lift=3)
    assert faults(armature) == set()
    scene.render.fps = 6
    assert faults(armature) == {("airborne", None)}


def test_vertices_with_no_weights_tear_the_skin(scene):
    armature = broken.baked_walk()
    [skin] = meshes_of(armature)
    head = skin.vertex_groups["head"]
    head.remove([next(vertex.index for vertex in skin.data.vertices if vertex.groups[0].group == head.index)])
    assert faults(armature) == {("torn_skin", "head")}
    assert "no bone moves" in findings(armature, "torn-skin")[0]["message"]


def test_a_sword_that_dips_is_named_by_its_own_bone(scene):
    armature = broken.baked_walk()
    broken.add_bone(armature, "sword", parent="root")
    broken.with_box(armature, "sword", (0.25, 0.1, 0.4), (0.02, 0.02, 0.5))
    broken.key_steadily(armature, 'pose.bones["sword"].location', 2, {1: 0, 30: -0.25, 60: 0})
    assert faults(armature) == {("sinking", "sword")}
    assert api.measure(armature)["sink"] < 0.002
    [finding] = findings(armature, "below-floor")
    assert (finding["bone"], finding["worst_frame"]) == ("sword", 30)
    assert finding["amount"] == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize(
    "build",
    [broken.swaying_legs, broken.pinned_squat, lambda: broken.swaying_legs(right=0), lambda: broken.swaying_legs(X)],
    ids=["sideways", "squat", "one leg", "to and fro"],
)
def test_feet_that_swing_under_pinned_hips(scene, build):
    armature = build()
    assert "swinging_feet" in {kind for kind, _ in faults(armature)}
    assert len(findings(armature, "swinging-feet")) == 1


def test_a_body_that_sways_over_its_feet_is_sound(scene):
    armature = mannequin()
    api.make_cycle(armature, speed=0)
    assert api.measure(armature)["faults"] == []


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["quaternius_husky.glb", "quaternius_trex.glb"])
def test_real_feet_that_hang_from_the_root_and_have_no_keys(yardstick, name):
    body = yardstick.load(yardstick.DATA / "characters" / name, {"legs": [], "arms": []})
    body.armature.animation_data_clear()
    api.generate_walk(body.armature, frame_end=60)
    legs = read_rig(body.armature).bone_map.legs
    api.bake(body.armature)
    loose = {f'pose.bones["{leg.foot}"]' for leg in legs}
    for curve in versions.playing_curves(body.armature.animation_data):
        curve.mute = curve.data_path.rpartition(".")[0] in loose
    kinds = [kind for kind, _ in faults(body.armature)]
    assert "torn_skin" in kinds and {"dragged", "never_lands"}.intersection(kinds)
