"""Whatever rig people bring walks with no set-up, and is left as it was found."""

from random import Random

import biped_rigs
import bpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mannequin_helpers import mannequin, planted, walk
from mathutils import Matrix
from rig_builder import build, disguise
from snapshots import snapshot

from footfall.scene.core.sampling import sample_bones
from footfall.scene.rig.rig import read_rig

LAST = 40
SHARED_BIPEDS = (
    "characters/cesium_man.gltf",
    "characters/robot_expressive.glb",
    "characters/kaykit_knight.glb",
    "characters/gdquest_mannequiny.glb",
    "characters/godot_platformer_robot.glb",
    "characters/m2m_human_unreal_names.glb",
    "characters/ozz_biped.fbx",
    "characters/m2m_human_control_rig.blend",
    "characters/makehuman_default_rig.blend",
    "characters/makehuman_mixamo_rig.blend",
    "clips/cmu_02_01_walk.bvh",
)


def check_limbs(armature, last):
    """It goes the way that it faces, its knees bend forwards only, and each arm swings against its own leg."""
    rig, frames = read_rig(armature), list(range(1, last + 1))
    at = {bone: poses[:, :3, 3] for bone, poses in sample_bones(armature, list(rig.bone_map.bones), frames).items()}
    left, right = (at[leg.segments[0]] for leg in rig.bone_map.legs)
    forward = np.cross((left - right).mean(axis=0), (0, 0, 1))
    forward /= np.linalg.norm(forward)
    assert np.diff(left + right, axis=0) @ forward == pytest.approx(
        np.linalg.norm(np.diff(left + right, axis=0), axis=1), rel=0.2
    )

    def swing(start, end):
        return np.degrees(np.arctan2((at[end] - at[start]) @ forward, (at[start] - at[end])[:, 2]))

    for leg, arm in zip(rig.bone_map.legs, rig.bone_map.arms, strict=True):
        thigh, upper_arm = swing(*leg.segments), swing(arm.upper_arm, arm.forearm)
        knee = thigh - swing(leg.segments[1], leg.foot)
        assert knee.min() > 0
        assert knee.max() > 35
        assert np.ptp(upper_arm) > 12
        assert np.corrcoef(thigh, upper_arm)[0, 1] < -0.5


def hips_as_the_object():
    sketch = biped_rigs.person()
    del sketch.bones["hips"]
    sketch.hang("spine", "")
    sketch.hang("thigh.*", "")
    sketch.bones["spine"].head.z = 1.25
    sketch.frame.translation = (0, 0, 0.97)
    return sketch


@pytest.mark.parametrize("make", [*biped_rigs.FAMILIES, biped_rigs.high_heels, biped_rigs.chibi, hips_as_the_object])
def test_a_family_walks_and_is_restored(scene, make):
    scene.frame_end, armature = LAST, build(make())
    before = snapshot()
    walk.generate_walk()
    report = planted(armature, sink=0.006)
    assert 0.55 < report["stance"] < 0.72
    check_limbs(armature, LAST)
    walk.remove_walk()
    assert snapshot() == before


def test_a_skeleton_with_no_mesh_walks(scene):
    scene.frame_end, armature = LAST, build(biped_rigs.mixamo(), skin=False)
    walk.generate_walk()
    planted(armature)
    check_limbs(armature, LAST)


@pytest.mark.parametrize("height", [-0.3, 0.4])
def test_a_sunken_or_floating_rest_pose_is_put_on_the_floor(scene, height):
    scene.frame_end, armature = LAST, build(biped_rigs.person())
    for data in (armature.data, armature.children[0].data):
        data.transform(Matrix.Translation((0, 0, height)))
    walk.generate_walk()
    assert np.abs(lowest_skin(armature, range(1, LAST))).max() < 0.005


def lowest_skin(armature, frames):
    [skin], lowest = armature.children, []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        vertices = skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        lowest.append(min((skin.matrix_world @ vertex.co).z for vertex in vertices))
    return np.array(lowest)


def boots():
    """The heel is part of the shin."""
    return biped_rigs.person().chain("shin.*", "boot.*", (0.1, 0.05, 0.02), (0.1, 0.17, 0.02), girth=0.04)


def clown():
    sketch = biped_rigs.chibi()
    return sketch.chain("foot.*", "shoe.*", (0.06, -0.07, 0.01), (0.06, -0.15, 0.01), girth=0.02)


def long_sword():
    return biped_rigs.chibi().chain("hand.L", "sword", (0.29, 0, 0.36), (0.29, -0.9, 0.25), girth=0.01)


@pytest.mark.parametrize(("make", "leg_length"), [(boots, 0.85), (clown, 0.15), (long_sword, 0.15)])
def test_boots_long_shoes_and_swords_stay_above_the_floor(scene, make, leg_length):
    armature = build(make())
    walk.generate_walk(frame_end=LAST)
    assert np.abs(lowest_skin(armature, range(1, LAST))).max() < 0.008 * leg_length


def moves(armature, bones):
    """Each bone's move from rest, which its tail and roll do not change."""
    sampled = sample_bones(armature, bones, list(np.arange(1, LAST, 2.5)))
    rest = {bone: np.array(armature.matrix_world @ armature.data.bones[bone].matrix_local) for bone in bones}
    return np.array([sampled[bone] @ np.linalg.inv(rest[bone]) for bone in bones])


@settings(max_examples=10)
@given(
    st.sampled_from([mannequin, biped_rigs.mixamo, biped_rigs.unreal, biped_rigs.low_poly, biped_rigs.daz]),
    st.integers(0, 999),
)
def test_a_disguised_rig_gets_the_same_walk(addon, make, seed):
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = make() if make is mannequin else build(make())
    bones = armature.pose.bones.keys()
    walk.generate_walk(frame_end=LAST)
    plain = moves(armature, bones)
    walk.remove_walk()

    names = disguise(armature, Random(seed))
    walk.generate_walk(frame_end=LAST)
    # Between frames, Euler angles take a slightly different way round.
    assert np.abs(moves(armature, [names[bone] for bone in bones]) - plain)[:, ::2].max() < 2e-4
    planted(armature, sink=0.006)


@pytest.mark.thorough
@pytest.mark.parametrize("path", SHARED_BIPEDS)
def test_a_real_biped_walks_and_is_restored(yardstick, path):
    if "control_rig" in path and bpy.app.version < (4, 5):
        pytest.skip("this file was saved by a later Blender")
    body, last = yardstick.load(yardstick.DATA / path), 150 if "clips" in path else 60
    before = snapshot()
    walk.generate_walk(frame_start=1, frame_end=last, hand_over=False)
    figures = yardstick.footing(body, 1, last)
    assert figures["drift_mm"] <= 0.1
    assert 0.55 <= figures["stance"] <= 0.72
    assert max(figures.get("sink_mm", 0), figures.get("hover_mm", 0)) <= 10
    check_limbs(body.armature, last)
    yardstick.go_to(before["time"][0])
    walk.remove_walk()
    assert snapshot() == before
