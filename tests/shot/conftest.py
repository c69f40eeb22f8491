from functools import cache

import addon_utils
import bpy
import pytest
from shots import RIGS, make_actor


@pytest.fixture(scope="session")
def generated_file(tmp_path_factory):
    @cache
    def generate():
        addon_utils.enable("rigify", default_set=True)
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.data.objects.remove(bpy.data.objects["metarig"])
        path = str(tmp_path_factory.mktemp("shot") / "rig.blend")
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
        addon_utils.disable("rigify", default_set=True)
        return path

    return generate


@pytest.fixture(params=RIGS)
def actor(request, scene, generated_file):
    return make_actor(request.param, generated_file)
