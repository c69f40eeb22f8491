"""Makes the file that stands for a format: `python3 dev.py test --bpy 4.2 tests/saved/make_file.py`."""

from pathlib import Path

import bpy
from clips import spoil
from mannequin_helpers import controls, key_bone
from scenery import added, curve, marks, platforms, ribbon
from stage import bare, idling

from footfall import api
from footfall.scene.state.saved_walk import FORMAT


def key_setting(armature, name, values):
    for frame, value in values.items():
        setattr(armature.footfall_settings, name, value)
        armature.footfall_settings.keyframe_insert(name, frame=frame)


def walks_on_a_route():
    walker = bare("Rig")
    walker.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=1)
    walker.animation_data.action.name = "Idle"
    bpy.ops.footfall.detect_rig()
    walker.footfall_rig.real_height_m = 1.75
    route, ground = curve([(0, 0), (0.5, -2), (0, -6)]), ribbon("Ground", [(-9, -0.3), (9, 0.3)])
    api.generate_walk(walker, frame_end=40, path=route, ground=ground, from_standing=True)
    api.generate_walk(walker, name="Hurry", frame_start=41, frame_end=70, ground=ground, style="BRISK", speed=1.3)
    walker.footfall_settings.keyframe_insert("speed", frame=41)


def a_lock():
    locked = bare("Locked")
    api.generate_walk(locked, frame_end=30)
    api.bake(locked)
    api.lock_feet(spoil(locked, last=30))


def a_directed_walk():
    """Like a clip that has since been deleted, between other animation, and with an edit and keys on top."""
    model, actor = bare("Model"), bare("Actor")
    api.make_cycle(model, name="Prowl", style="SNEAK")
    idling(actor)
    added("Lamp").location = 2, -3, 1.5
    rail = curve([(0.45, 0), (0.45, -9)], name="Rail")
    rail.location.z = 1
    acting = {"look_at": "Lamp", "hand_left": rail, "arm_hold_right": 0.5, "footfall_markers": True}
    route = marks((0.1, -1.3, 0, 60, 4, "LEFT"))
    api.generate_walk(actor, frame_start=5, frame_end=70, marks=route, like_object=model, like_amount=0.5, **acting)
    bpy.data.batch_remove([model, model.data, bpy.data.actions["Prowl"]])
    key_setting(actor, "lean", {10: 0, 50: 0.3})
    [footprint for footprint in controls("footprint") if footprint["footfall_armature"] == actor][2].location.x += 0.04
    api.pause_walk(actor, frame=35, frames=8)
    key_bone(actor, "chest", 20, turn=0.1)


def a_jump():
    api.generate_walk(bare("Jumper"), frame_end=60, ground=platforms((-2, 1.5, 0), (2.4, 20, 0)), jumps=True)


def a_ride():
    deck, rider = ribbon("Deck", [(-3, 0), (3, 0)]), bare("Rider")
    for frame in (1, 30):
        deck.location.x = frame / 30
        deck.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(1)
    api.generate_walk(rider, frame_end=30, ground=deck)


def a_set():
    """Most of its clips are deleted, to keep the file small."""
    api.make_locomotion_set(bare("Player"), name="Hero", root_motion=True, transitions=True, sprint_speed=6)
    kept = {f"Hero_{title}" for title in ("Walk_Forward", "Sprint_Forward", "Pivot_Run_Left", "Run_Forward")}
    bpy.data.objects["Player"].animation_data.action = bpy.data.actions["Hero_Walk_Forward"]
    bpy.data.batch_remove([each for each in bpy.data.actions if each.name.startswith("Hero") and each.name not in kept])


def test_save_all_that_the_format_holds(scene):
    path = Path(__file__).parent / f"format_{FORMAT}.blend"
    assert not path.exists(), "A released format's file is never made again"
    scene.frame_end = 100
    api.make_cycle(bare("Cycling"))
    for make in (a_lock, a_directed_walk, a_jump, a_ride, a_set, walks_on_a_route):
        make()
    for space in (space for screen in bpy.data.screens for area in screen.areas for space in area.spaces):
        if space.type == "FILE_BROWSER" and space.params:
            space.params.directory = b"//render/"  # in place of the maker's home
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
