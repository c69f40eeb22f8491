import gc
import weakref

import bpy
import pytest
from scenery import hills

from footfall import api
from footfall.scene.state.saved_walk import active_walk
from footfall.scene.walk.solve_cache import last_solve
from footfall.scene.world.grounds import read_ground


def additions():
    """Whatever an add-on can leave behind in Blender."""
    found = set()
    for name in dir(bpy.app.handlers):
        if isinstance(handlers := getattr(bpy.app.handlers, name), list):
            found |= {f"handler {name} {each.__name__}" for each in handlers if each.__module__.startswith("footfall")}
    for name in dir(bpy.types):
        kind = getattr(bpy.types, name)
        if getattr(kind, "__module__", "").startswith("footfall"):
            found.add(f"class {name}")
        if hasattr(kind, "bl_rna"):
            found |= {f"property {name}.{key}" for key in kind.bl_rna.properties.keys() if "footfall" in key}  # noqa: SIM118
        entries = getattr(getattr(kind, "draw", None), "_draw_funcs", ())
        found |= {f"entry {name}" for entry in entries if entry.__module__.startswith("footfall")}
    groups = bpy.types.PropertyGroup.__subclasses__()
    return found | {
        f"group {cls.__name__}" for cls in groups if cls.__module__.startswith("footfall") and cls.is_registered
    }


def test_disabling_leaves_nothing_behind_and_enabling_again_works(addon, scene):
    bpy.ops.footfall.add_mannequin()
    bpy.ops.footfall.generate_walk(frame_end=30)
    enabled = additions()
    assert {"class FOOTFALL_OT_add_mannequin", "entry VIEW3D_MT_pose"} <= enabled
    addon.unregister()
    try:
        assert additions() == set()
    finally:
        addon.register()
    assert additions() == enabled
    assert bpy.ops.footfall.remove_walk() == {"FINISHED"}


def test_what_a_walk_was_solved_from_is_forgotten_on_undo(scene):
    api.generate_walk(api.add_mannequin(), frame_end=30)
    for _ in range(2):
        bpy.ops.ed.undo_push()
    assert last_solve(active_walk(bpy.context.object))
    bpy.ops.ed.undo()
    assert not last_solve(active_walk(bpy.context.object))


@pytest.mark.parametrize("event", ["loading", "disabling"])
def test_nothing_of_a_file_is_kept_once_it_is_left(addon, scene, event):
    armature = api.add_mannequin()
    api.generate_walk(armature, frame_end=30, ground=hills(count=9))
    kept = [
        weakref.ref(each) for each in (*last_solve(active_walk(armature))[:2], read_ground(bpy.data.objects["Hills"]))
    ]
    kept.append(weakref.ref(kept[1]().body))
    if event == "loading":
        bpy.ops.wm.read_homefile(use_empty=True)
    else:
        addon.unregister()
        addon.register()
    gc.collect()
    assert not any(each() for each in kept)
