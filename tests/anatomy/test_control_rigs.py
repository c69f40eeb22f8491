"""A rig with controls of its own is walked through them, and handed back to the animator."""

import bpy
import control_rigs
import keyed_scenes
import numpy as np
import pytest
from mannequin_helpers import places, walk
from mathutils import Matrix
from posed_rigs import leg_length, misses_mm
from snapshots import snapshot

from footfall import api
from footfall.anatomy.soles import sole_of
from footfall.scene.core import versions
from footfall.scene.core.sampling import sample_bones
from footfall.scene.rig.rig import read_rig

LAST = 40


def custom_properties(armature):
    return [item for bone in armature.pose.bones for item in bone.items() if isinstance(item[1], int | float)]


def check_walk_and_hand_over(armature, control):
    bpy.context.scene.frame_end = LAST
    before, rig = (snapshot(), custom_properties(armature)), read_rig(armature)
    reach, legs = leg_length(rig), rig.bone_map.legs
    assert len(rig.control_map.ik_legs) == len(legs)
    walk.generate_walk()
    assert api.measure(armature)["drift"] < 1e-4 * reach

    bones = [bone for leg in legs for bone in leg.bones]
    poses = np.array(list(sample_bones(armature, bones, [LAST - 2e-4, LAST, LAST + 9]).values()))
    assert np.ptp(poses[..., 3], axis=1).max() < 3e-4 * reach
    assert np.ptp(poses[..., :3], axis=1).max() < 0.01

    walk.remove_walk()
    assert (snapshot(), custom_properties(armature)) == before

    walk.generate_walk()
    held, bone = places(armature, legs[0].foot, [LAST - 5, LAST, LAST + 9]), armature.pose.bones[control]
    bpy.context.scene.frame_set(LAST)
    bone.keyframe_insert("location", frame=LAST)
    lift = 0.2 * (places(armature, legs[0].segments[0], [LAST])[0] - held[1])
    bone.matrix = armature.matrix_world.inverted() @ Matrix.Translation(lift) @ armature.matrix_world @ bone.matrix
    bone.keyframe_insert("location", frame=LAST + 9)
    moved = places(armature, legs[0].foot, [LAST - 5, LAST, LAST + 9]) - held
    assert np.abs(moved - [(0, 0, 0), (0, 0, 0), lift]).max() < 1e-3 * reach


@pytest.mark.parametrize("make", control_rigs.CONTROL_RIGS)
def test_a_pose_sent_through_a_hand_made_rig_arrives(scene, make):
    rig = read_rig(make())
    misses = misses_mm(rig)
    assert max(misses[leg.foot] for leg in rig.bone_map.legs) < 1
    assert max(misses[bone] for leg in rig.bone_map.legs for bone in leg.bones) < 3  # A pole is seldom just in line.


@pytest.mark.parametrize("make", control_rigs.CONTROL_RIGS)
def test_a_hand_made_rig_walks_on_its_own_ik(scene, make):
    check_walk_and_hand_over(make(), "foot_ik.L")


@pytest.mark.parametrize("options", [{}, {"hips": False}, {"poles": True, "arms": True}, {"toe_out": 20, "roll": 30}])
def test_two_plain_legs_walk_on_their_own_ik(scene, options):
    check_walk_and_hand_over(keyed_scenes.two_legs(**options), keyed_scenes.CONTROLS[0])


def test_ik_to_other_objects_is_bypassed_with_a_warning(scene):
    scene.frame_end, armature = LAST, keyed_scenes.two_legs(objects=True)
    [warning] = read_rig(armature).control_map.warnings
    assert "'shin.L' cannot be driven" in warning
    walk.generate_walk()
    assert api.measure(armature)["drift"] < 1e-4


def test_rigify_is_keyed_on_its_controls_only(rigify):
    armature = rigify("basic_human")
    for side in "LR":  # The legs go over to IK for the walk, and the arms stay as the animator has them.
        armature.pose.bones[f"thigh_parent.{side}"]["IK_FK"] = armature.pose.bones[f"upper_arm_parent.{side}"][
            "IK_FK"
        ] = 1.0
    armature.update_tag()
    check_walk_and_hand_over(armature, "foot_ik.L")
    [strip] = armature.animation_data.nla_tracks[-1].strips
    keyed = {curve.data_path.split('"')[1] for curve in versions.playing_curves(strip) if "rotation" in curve.data_path}
    assert {"root", "torso", "head", "foot_ik.L", "toe_ik.L", "upper_arm_fk.L"} <= keyed
    assert not [bone for bone in keyed if bone[:4] in ("DEF-", "ORG-", "MCH-") or bone == "hand_ik.L"]


def test_a_sole_takes_in_digits_that_hang_from_mechanism(rigify):
    rig = read_rig(rigify("bird"))
    sole = sole_of(rig.skeleton, rig.bone_map, rig.bone_map.legs[0])
    assert sole.tip[1] <= rig.skeleton.head("DEF-t_middle.003.L")[1] + 1e-6


def test_a_metarig_points_to_its_generated_rig(rigify):
    rigify("basic_human")
    assert read_rig(bpy.data.objects["rig"]).bone_map.doubts == ()
    assert "select 'rig'" in read_rig(bpy.data.objects["metarig"]).bone_map.doubts[0]
    bpy.data.objects.remove(bpy.data.objects["rig"])
    assert read_rig(bpy.data.objects["metarig"]).bone_map.doubts == ()


@pytest.mark.parametrize(
    ("kind", "control", "segments"),
    [
        ("basic_quadruped", "foot_ik.L", [3, 3, 3, 3]),
        pytest.param("horse", "hind_foot_ik.L", [4, 4, 4, 4], marks=pytest.mark.thorough),
        pytest.param("bird", "foot_ik.L", [2, 2], marks=pytest.mark.thorough),
    ],
)
def test_rigify_animals_walk_on_their_controls(rigify, kind, control, segments):
    armature = rigify(kind)
    assert [len(leg.segments) for leg in read_rig(armature).bone_map.legs] == segments
    check_walk_and_hand_over(armature, control)
