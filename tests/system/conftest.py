import pytest


@pytest.fixture(scope="session")
def stage(addon, tmp_path_factory):
    """The path of a file with a mannequin, which is active, and with all that a walk's settings can name."""
    import bpy  # Not at the top, since pytest-blender reads this file before it starts Blender.
    from stage import MODEL, coarse_mannequin, set_the_stage

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 60
    set_the_stage()
    bpy.data.objects[MODEL]["is_a_model"] = True
    coarse_mannequin()
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path_factory.mktemp("stage") / "stage.blend")))
    return path
