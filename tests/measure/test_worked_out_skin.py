"""A skin that is worked out from its bones reads as the one that Blender evaluates, and any other is evaluated."""

import bpy
import broken_walks as broken
import numpy as np
import pytest
from modifier_stacks import add, mirrored_half

from footfall.scene.core.sampling import evaluated_points
from footfall.scene.measure import skin_sampling
from footfall.scene.measure.playback import sample_motion
from footfall.scene.measure.skin_poses import SkinPoses
from footfall.scene.measure.still_space import StillSpace
from footfall.scene.rig.read_skin import meshes_of, skin_meshes
from footfall.scene.rig.rig import read_rig

FRAMES = np.arange(1, 24.1, 0.5)


def blip(owner, path, index, value):
    """Another value on one frame alone, which trying a few frames would miss."""
    usual = owner.path_resolve(path) if index < 0 else owner.path_resolve(path)[index]
    for frame, now in {19: usual, 20: value, 21: usual}.items():
        setattr(owner, path, now) if index < 0 else owner.path_resolve(path).__setitem__(index, now)
        owner.keyframe_insert(path, index=index, frame=frame)


def plain(armature, skin):
    pass


def blended(armature, skin):
    skin.vertex_groups["head"].add(range(0, len(skin.data.vertices), 3), 0.3, "REPLACE")
    for group in skin.vertex_groups:
        group.remove([7])


def mirrored(armature, skin):
    mirrored_half(skin)


def carried_far_away(armature, skin):
    armature.scale, armature.rotation_euler.z = (2, 2, 2), 1
    broken.key_steadily(armature, "location", 0, {1: 30, 24: 33})


def with_a_prop(armature, skin):
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    prop = bpy.context.object
    prop.parent, prop.parent_type, prop.parent_bone = armature, "BONE", "hand.L"
    return prop


def prop_that_jumps(armature, skin):
    blip(with_a_prop(armature, skin), "location", 2, -1)


def shape_key_that_jumps(armature, skin):
    skin.shape_key_add()
    key = skin.shape_key_add()
    key.value = 0
    key.data[5].co.z -= 2
    blip(key, "value", -1, 1)


def preserving_volume(armature, skin):
    blended(armature, skin)
    skin.modifiers[0].use_deform_preserve_volume = True


def left_behind(armature, skin):
    skin.parent = None
    blip(armature, "rotation_euler", 0, 1)


def with_a_passing_wave(armature, skin):
    add(skin, "WAVE", before_armature=True, time_offset=19, speed=1)


WORKED_OUT = plain, blended, mirrored, carried_far_away, with_a_prop
EVALUATED = prop_that_jumps, shape_key_that_jumps, preserving_volume, left_behind, with_a_passing_wave


def read(armature):
    rig = read_rig(armature)
    poses = SkinPoses(rig, FRAMES)
    return skin_sampling.sample_skin_motion(poses, StillSpace(sample_motion(rig, FRAMES, watch=poses.keep), None))


def assert_as_blender_has_it(skin, armature):
    for frame, vertices, lowest in zip(skin.frames, *skin.readings[:2], strict=True):
        bpy.context.scene.frame_set(round(frame))
        points = evaluated_points(skin_meshes(armature))
        np.testing.assert_allclose(lowest, points[vertices], 0, 3e-5)
        assert lowest[:, 2].min() == pytest.approx(points[:, 2].min(), abs=3e-5)


@pytest.mark.parametrize("change", [*WORKED_OUT, *EVALUATED])
def test_the_skin_is_where_blender_has_it(scene, change, monkeypatch):
    armature, evaluations = broken.baked_walk(frames=24), []
    change(armature, meshes_of(armature)[0])
    monkeypatch.setattr(skin_sampling, "evaluated_points", lambda obj: evaluations.append(1) or evaluated_points(obj))
    skin = read(armature)
    assert (len(evaluations) < len(skin.frames)) == (change in WORKED_OUT)
    assert_as_blender_has_it(skin, armature)


def test_a_skin_that_only_seems_plain_is_caught_out(scene, monkeypatch):
    armature = broken.baked_walk(frames=24)
    preserving_volume(armature, meshes_of(armature)[0])
    monkeypatch.setattr(skin_sampling, "follows_bones_alone", lambda *_: True)
    assert_as_blender_has_it(read(armature), armature)
