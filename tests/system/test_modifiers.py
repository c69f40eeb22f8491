"""Every job under any modifier stack."""

import bpy
import numpy as np
import pytest
from clips import baked_walk, spoil
from mannequin_helpers import mannequin
from modifier_stacks import STACKS, add, nodes
from sine_walk import sine_walk
from snapshots import snapshot

from footfall import api
from footfall.scene.core.sampling import scrubbing
from footfall.scene.rig.read_skeleton import read_skeleton
from footfall.scene.rig.read_skin import meshes_of


def boxed(skin):
    nodes(skin, "GeometryNodeGeometryToInstance", "GeometryNodeRealizeInstances")


@pytest.mark.parametrize("stack", [*(STACKS[name] for name in STACKS if name != "instances"), boxed])
def test_each_foot_keeps_its_weights(scene, stack):
    armature = sine_walk(frames=10)
    stack(meshes_of(armature)[0])
    scene.frame_set(7)
    skeleton = read_skeleton(armature)
    with scrubbing([armature]):  # The skin is not evaluated while bones are sampled.
        soles = np.flatnonzero(skeleton.skin.points[:, 2] < 0.02)
        bones = np.array(skeleton.names)[skeleton.skin.weights(soles).argmax(axis=1)]
    on_the_left = skeleton.skin.points[soles, 0] > 0
    assert (set(bones[on_the_left]), set(bones[~on_the_left])) == ({"foot.L", "toe.L"}, {"foot.R", "toe.R"})


def test_the_skin_is_read_at_rest_though_bones_move_a_hook(scene):
    armature = sine_walk(frames=10)
    plain, [skin] = read_skeleton(armature).skin.points, meshes_of(armature)
    add(skin, "HOOK", object=armature, subtarget="thigh.L", vertex_group="head", falloff_type="NONE")
    armature.pose.bones["head"].location.y = 0.1  # not keyed
    bpy.context.view_layer.update()
    before = snapshot()
    hooked = read_skeleton(armature).skin.points
    assert snapshot() == before and armature.data.pose_position == "POSE"
    scene.frame_set(8)
    assert np.ptp(read_skeleton(armature).skin.points - hooked, axis=0).max() < 1e-5
    assert len(hooked) == len(plain)


@pytest.mark.parametrize("name", STACKS)
def test_a_walk_is_made_measured_and_linted(scene, name):
    armature = mannequin()
    STACKS[name](meshes_of(armature)[0])
    api.generate_walk(armature, frame_end=24)
    before = snapshot()
    report = api.measure(armature)
    assert report["faults"] == [] and report["sink"] < 0.01 * report["leg_length"]
    assert api.lint_curves(armature)["findings"] == []
    assert snapshot() == before and all(each.show_viewport for each in meshes_of(armature)[0].modifiers)


@pytest.mark.parametrize("name", ["mirror", "bevel"])
@pytest.mark.thorough
def test_a_keyed_walk_is_fixed_mirrored_and_reviewed(scene, name, tmp_path):
    armature = sine_walk(frames=25)
    plain = {(each["rule"], each["bone"]) for each in api.lint_curves(armature)["findings"]}
    STACKS[name](meshes_of(armature)[0])
    assert {(each["rule"], each["bone"]) for each in api.fix_curves(armature)["findings"]} == plain != set()
    assert {bone.split(".")[1] for bone in api.mirror_foot(armature)} == {"L", "R"}
    assert (api.review(armature, tmp_path, size=32) / "strip.png").stat().st_size > 1000


@pytest.mark.parametrize("name", ["mirror", "bevel"])
@pytest.mark.thorough
def test_a_sliding_clip_is_locked(scene, name):
    armature = spoil(baked_walk(mannequin()))
    STACKS[name](meshes_of(armature)[0])
    drift = api.measure(armature)["drift"]
    api.lock_feet(armature)
    assert api.measure(armature)["drift"] < 0.2 * drift
