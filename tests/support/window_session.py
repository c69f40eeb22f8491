"""A new animator's first session. Blender runs this in its window, with simulated keys; `test_window` starts it.

Arguments after `--`: the extension's zip, and a folder to work in.
"""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

ZIP, FOLDER = sys.argv[-2], Path(sys.argv[-1])
PATIENCE_SECONDS = 45


def session():
    bpy.ops.extensions.package_install_files(filepath=ZIP, repo="user_default", enable_on_install=True)
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.frame_end = 60
    bpy.context.preferences.system.viewport_aa = "OFF"  # There is no graphics card.
    viewport().spaces.active.overlay.show_overlays = False
    yield from press("ESC")  # the splash screen
    yield from open_tab(viewport())
    yield from walk_along_a_path()
    yield from drag_a_footprint_and_undo()
    yield from grab_a_footprint_with_the_mouse()
    yield from take_some_notes()
    yield from review_and_stop_one()
    yield from lint_a_cycle()
    yield from export()


def walk_along_a_path():
    yield from search("Add Mannequin", until=lambda: "Mannequin" in bpy.data.objects)
    yield from search("Generate Walk", until=footprints)
    path = bpy.data.objects.new("Path", bpy.data.curves.new("Path", "CURVE"))
    bpy.context.scene.collection.objects.link(path)
    line = path.data.splines.new("POLY")
    line.points.add(2)
    line.points.foreach_set("co", (0, 0, 0, 1, 0, -1, 0, 1, 3, -4, 0, 1))
    bpy.context.object.footfall_settings.path = path
    yield from search("Generate Walk", until=lambda: footprints()[-1].location.x > 1)


def drag_a_footprint_and_undo():
    armature, footprint = bpy.context.object, footprints()[2]
    bpy.context.scene.frame_set(round(footprint.footfall_footprint.frame_down) + 5)
    footprint.users_collection[0].footfall.live_update = True
    armature.select_set(False)
    footprint.select_set(True)
    bpy.context.view_layer.objects.active = footprint
    bpy.ops.ed.undo_push()
    yield

    def feet_x():
        armature = bpy.data.objects["Mannequin"]  # Undo makes it anew.
        return [(armature.matrix_world @ armature.pose.bones[f"foot.{side}"].head).x for side in "LR"]

    def moved():
        return max(abs(now - then) for now, then in zip(feet_x(), before, strict=True))

    before = feet_x()
    yield from press("G", "X", "ZERO", "PERIOD", "ONE")
    yield from wait(lambda: abs(moved() - 0.1) < 1e-3, "the foot to follow the drag")
    yield from press("RET")
    yield from press("Z", ctrl=True)
    yield from wait(lambda: moved() < 1e-5, "one undo to take the drag back")


def grab_a_footprint_with_the_mouse():
    view, footprint = viewport().spaces.active, footprints()[3]
    view.overlay.show_overlays = True
    view.region_3d.view_location, view.region_3d.view_distance = footprint.location, 3
    yield
    yield
    region = next(region for region in viewport().regions if region.type == "WINDOW")
    x, y = map(round, location_3d_to_region_2d(region, view.region_3d, footprint.location))
    hover = ("MOUSEMOVE", "NOTHING", 0)
    for kind, value, pixels in (hover, hover, ("LEFTMOUSE", "PRESS", 0), ("MOUSEMOVE", "NOTHING", 8)):
        window().event_simulate(kind, value, x=region.x + x + pixels, y=region.y + y)
        yield
    yield from wait(is_moving, "the mouse to start a move")
    assert bpy.context.view_layer.objects.selected[:] == [footprint]
    yield from press("ESC")
    event("LEFTMOUSE", "RELEASE")
    viewport().spaces.active.overlay.show_overlays = False


def is_moving():
    return any(each.bl_idname == "TRANSFORM_OT_translate" for each in window().modal_operators)


def take_some_notes():
    """A pause and a new end from F3. Then a mark, which stands for its character while it is active."""

    def last_frame():
        return bpy.data.objects["Mannequin"].footfall_settings.frame_end

    bpy.context.scene.frame_set(28)
    yield from search("Pause Walk", until=lambda: last_frame() == 84)
    yield from press("Z", ctrl=True)
    yield from wait(lambda: last_frame() == 60, "one undo to take the pause back")
    bpy.context.scene.cursor.location = 0.6, -1.5, 0
    yield from search("Add Mark", until=lambda: "Mark 01" in bpy.context.scene.timeline_markers)
    bpy.context.object.footfall_mark.frame = 36
    bpy.context.object.update_tag()
    yield from wait(lambda: bpy.context.scene.timeline_markers["Mark 01"].frame == 36, "Live Update to follow the mark")


def review_and_stop_one():
    settings = bpy.context.window_manager.footfall_review
    settings.directory, settings.size = str(FOLDER / "review"), 32
    yield from search("Show Skeleton")
    yield from search("Measure Walk")
    yield from search("Review Walk", until=lambda: len(bpy.data.scenes) == 2)
    yield from press("ESC")
    yield from wait(lambda: len(bpy.data.scenes) == 1, "Esc to stop the review")
    assert not (FOLDER / "review").exists()
    editor("PROPERTIES").ui_type = "IMAGE_EDITOR"
    yield from search("Review Walk", until=lambda: editor("IMAGE_EDITOR").spaces.active.image)
    assert editor("IMAGE_EDITOR").spaces.active.image.name == "strip.png"


def lint_a_cycle():
    """One key of a new cycle is spoiled, found and repaired."""
    editor("DOPESHEET_EDITOR").ui_type = "FCURVES"
    yield from open_tab(editor("GRAPH_EDITOR"))
    yield from search("Make Cycle", until=lambda: bpy.data.objects["Mannequin"].animation_data.action)
    armature = bpy.context.view_layer.objects.active = bpy.data.objects["Mannequin"]
    bpy.context.scene.frame_set(10)
    forearm = armature.pose.bones["forearm.L"]
    forearm.rotation_quaternion.negate()
    forearm.keyframe_insert("rotation_quaternion")
    [flip] = findings()
    bpy.ops.footfall.show_finding(finding=flip["id"])
    yield
    assert (armature.mode, armature.data.bones.active.name) == ("POSE", "forearm.L")
    yield from search("Fix Curves", until=lambda: not findings())


def export():
    yield from search("Export for a Game", until=lambda: len(bpy.context.window_manager.windows) == 2)
    browser = bpy.context.window_manager.windows[1]
    area = browser.screen.areas[0]
    yield from wait(lambda: area.spaces.active.params, "the file browser")
    area.spaces.active.params.directory = os.fsencode(FOLDER)
    yield
    with bpy.context.temp_override(window=browser, area=area):
        bpy.ops.file.execute()
    yield from wait((FOLDER / "Mannequin.glb").exists, "the exported file")


def findings():
    bpy.ops.footfall.lint_curves(filepath=str(FOLDER / "lint.json"))
    return json.loads((FOLDER / "lint.json").read_text())["findings"]


def footprints():
    found = (obj for obj in bpy.data.objects if obj.get("footfall_role") == "footprint")
    return sorted(found, key=lambda obj: obj.footfall_footprint.frame_down)


def window():
    return bpy.context.window_manager.windows[0]


def editor(kind):
    return next(area for area in window().screen.areas if area.type == kind)


def viewport():
    return editor("VIEW_3D")


def open_tab(area):
    area.spaces.active.show_region_ui = True
    sidebar = next(region for region in area.regions if region.type == "UI")
    yield from wait(lambda: not sidebar.is_property_readonly("active_panel_category"), "the sidebar's tabs")
    sidebar.active_panel_category = "Footfall"


def event(kind, value, **more):
    window().event_simulate(kind, value, x=viewport().x + 150, y=viewport().y + 150, **more)


def press(*keys, **modifiers):
    event("MOUSEMOVE", "NOTHING")
    for key in keys:
        typed = {"ZERO": "0", "PERIOD": ".", "ONE": "1"}.get(key)
        event(key, "PRESS", **modifiers, **({"unicode": typed} if typed else {}))
        event(key, "RELEASE", **modifiers)
        yield


def search(label, until=lambda: True):
    """Runs an operator as F3 does, which finds only what is in a menu."""
    yield from press("F3")
    for letter in f"footfall {label}":
        event("A", "PRESS", unicode=letter)
    event("A", "RELEASE")
    yield
    yield from press("RET")
    yield from wait(until, label)


def wait(is_done, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    yield
    while not is_done():
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        yield


def step(steps=session()):  # noqa: B008 - one session, carried on from call to call
    """Blender handles its events and draws between two steps."""
    try:
        with bpy.context.temp_override(window=window()):
            next(steps)
        return 0.05
    except StopIteration:
        code = 0
    except Exception:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    os._exit(code)


bpy.app.timers.register(step, first_interval=0.5, persistent=True)
