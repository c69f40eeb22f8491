import bpy
import numpy as np
import pytest
from keyed_scenes import add_cycles, dipping_foot, push_down
from mannequin_helpers import sample_skin
from sine_walk import sine_walk

from footfall.errors import Refusal
from footfall.scene.core.sampling import MOST_FRAMES, evaluated_points, sample_bones
from footfall.scene.measure.playback import playing_range, sample_motion
from footfall.scene.rig.read_skin import meshes_of
from footfall.scene.rig.rig import read_rig


def test_samples_are_what_blender_evaluates_between_frames(scene):
    armature = sine_walk()
    frames = [-2.25, 3, 7.5]
    bones = sample_bones(armature, ["foot.L"], frames)
    skins = sample_skin(meshes_of(armature), frames, lambda points: points)
    scene.frame_set(7, subframe=0.5)
    np.testing.assert_allclose(
        bones["foot.L"][2], armature.matrix_world @ armature.pose.bones["foot.L"].matrix, 0, 1e-6
    )
    np.testing.assert_allclose(bones[""][2], armature.matrix_world)
    np.testing.assert_allclose(skins[2], evaluated_points(meshes_of(armature)))


def test_an_armature_disabled_in_the_viewport_is_still_sampled(scene):
    armature = sine_walk()
    armature.hide_viewport = True
    assert np.ptp(sample_bones(armature, ["foot.L"], [1, 13])["foot.L"][:, 1, 3]) > 0.01
    assert armature.hide_viewport


def driven_by_the_scene(armature, request):
    driver = armature.driver_add("location", 0).driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, "frame_current"


def driven_by_the_context(armature, request):
    bpy.context.scene["way"] = 3.0
    driver = armature.driver_add("location", 0).driver
    variable = driver.variables.new()
    driver.type, variable.type = "SUM", "CONTEXT_PROP"
    variable.targets[0].data_path = '["way"]'


def moved_by_a_handler(armature, request):
    def move(*_):
        armature.delta_location.x = bpy.context.scene.frame_current

    bpy.app.handlers.frame_change_pre.append(move)
    request.addfinalizer(lambda: bpy.app.handlers.frame_change_pre.remove(move))


def in_stretched_time(armature, request):
    bpy.context.scene.render.frame_map_new = 200


@pytest.mark.parametrize(
    "change", [None, driven_by_the_scene, driven_by_the_context, moved_by_a_handler, in_stretched_time]
)
def test_a_long_run_of_samples_is_what_the_users_scene_plays(scene, change, request):
    armature, frames, scenes_in_use = sine_walk(), np.arange(1, 20, 0.25), set()
    if change:
        change(armature, request)
    foot = sample_bones(armature, ["foot.L"], frames, lambda _: scenes_in_use.add(len(bpy.data.scenes)))["foot.L"]
    assert bpy.data.scenes[:] == [scene] and (change or scenes_in_use == {2})
    for frame, sampled in zip(frames, foot, strict=True):
        scene.frame_set(int(frame), subframe=frame % 1)
        np.testing.assert_allclose(sampled, armature.matrix_world @ armature.pose.bones["foot.L"].matrix, 0, 1e-5)


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("frame_map", [100, 200], ids=["in a side scene", "in the user's"])
def test_the_frame_the_selection_and_an_unkeyed_pose_survive(scene, fails, frame_map):
    armature, scene.render.frame_map_new = sine_walk(), frame_map
    mesh, thigh = meshes_of(armature)[0], armature.pose.bones["thigh.L"]
    mesh.select_set(True)
    scene.frame_set(5, subframe=0.25)
    thigh.rotation_quaternion, armature.location = (0.5, 0.5, 0.5, 0.5), (1, 2, 3)

    def progress(share):
        if fails and share:
            raise Refusal("Stopped")

    try:
        sample_bones(armature, ["foot.L"], range(300), progress)
    except Refusal:
        assert fails
    bpy.context.view_layer.update()
    assert (scene.frame_current, scene.frame_subframe) == (5, 0.25) and bpy.data.scenes[:] == [scene]
    assert thigh.rotation_quaternion[:] == (0.5, 0.5, 0.5, 0.5)
    assert armature.matrix_world.translation[:] == (1, 2, 3)
    assert mesh.select_get() and not mesh.hide_viewport


def test_the_range_follows_keys_strips_and_cycles(scene):
    armature = dipping_foot()
    scene.frame_start, scene.frame_end = 1, 250
    assert playing_range(armature) == (0, 40)
    push_down(start=10, repeat=3)
    assert playing_range(armature) == (10, 130)
    armature = dipping_foot()
    add_cycles()
    assert playing_range(armature) == (scene.frame_start, scene.frame_end)


def test_too_many_frames_are_refused_at_once(scene):
    armature = sine_walk()
    armature.keyframe_insert("location", frame=MOST_FRAMES + 1)
    with pytest.raises(Refusal, match="limit"):
        playing_range(armature)


def test_a_motion_gives_only_the_frames_that_were_sampled(scene):
    rig = read_rig(sine_walk())
    fine, whole = (sample_motion(rig, np.arange(1, 9.1, step)) for step in (0.25, 1))
    np.testing.assert_allclose(fine.on_frames(whole.frames).world["foot.L"], whole.world["foot.L"], 0, 1e-6)
    assert whole.on_frames(fine.frames) is None and fine.on_frames(whole.frames + 1) is None
