"""Characters from other files: linked, overridden and appended."""

import bpy
import numpy as np
import pytest
from libraries import appended, linked, overridden, overridden_whole
from mannequin_helpers import joints, mannequin, planted, walk
from snapshots import snapshot

from footfall import api


def brought(how, path):
    """The active character, in a new file."""
    name = bpy.context.object.name
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = how(path, name)
    if not armature.users_scene:
        bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    return armature


def reopened(path):
    """Twice, since Blender drops unused data only on the second save."""
    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
        bpy.ops.wm.open_mainfile(filepath=str(path))
        assert all(data.users for kind in (bpy.data.actions, bpy.data.collections) for data in kind)
    return bpy.context.scene.objects["Mannequin"]


def test_a_linked_character_is_refused(scene, tmp_path):
    mannequin()
    brought(linked, tmp_path / "cast.blend")
    with pytest.raises(RuntimeError, match="Library Override"):
        walk.generate_walk()


@pytest.mark.parametrize("how", [overridden, overridden_whole])
def test_an_override_walks_and_keeps_its_walk(scene, tmp_path, how):
    mannequin()
    armature = brought(how, tmp_path / "cast.blend")
    walk.generate_walk(frame_end=60)
    made = joints(armature, [20, 50])
    armature = reopened(tmp_path / "shot.blend")
    planted(armature)
    assert np.abs(joints(armature, [20, 50]) - made).max() < 1e-5


@pytest.mark.parametrize("how", [overridden, overridden_whole])
def test_a_walk_in_the_library_plays_in_an_override_and_cannot_be_changed_there(scene, tmp_path, how):
    armature = mannequin()
    walk.generate_walk(frame_end=60)
    made = joints(armature, [20, 50])
    armature = brought(how, tmp_path / "cast.blend")
    before = snapshot()
    for job in (api.generate_walk, api.lock_feet, api.make_cycle):
        with pytest.raises(api.Refusal, match=r"Bake or remove it in 'cast\.blend'"):
            job(armature)
    assert snapshot() == before
    assert np.abs(joints(reopened(tmp_path / "shot.blend"), [20, 50]) - made).max() < 1e-5


def test_a_walk_that_is_replaced_on_an_appended_override_leaves_no_action_behind(scene, tmp_path):
    mannequin()
    api.generate_walk(brought(overridden, tmp_path / "cast.blend"), frame_end=30)
    api.generate_walk(brought(appended, tmp_path / "layout.blend"), frame_end=40)
    reopened(tmp_path / "shot.blend")
    assert len(bpy.data.actions) == 4
