"""Makes the file that stands for a format: `python3 dev.py test --bpy 4.2 tests/saved/make_file.py`."""

from pathlib import Path

import bpy
from clips import spoil
from mannequin_helpers import mannequin
from scenery import curve, ribbon

from footfall import api
from footfall.scene.state.saved_walk import FORMAT


def bare(name):
    """A mannequin with no skin, to keep the file small."""
    armature = mannequin()
    bpy.data.batch_remove([each for skin in armature.children for each in (skin, skin.data, *skin.data.materials)])
    armature.name = name
    return armature


def test_save_walks_a_lock_and_a_cycle(scene):
    path = Path(__file__).parent / f"format_{FORMAT}.blend"
    assert not path.exists(), "A released format's file is never made again"
    locked = bare("Locked")
    api.generate_walk(locked, frame_end=30)
    api.bake(locked)
    api.lock_feet(spoil(locked, last=30))
    api.make_cycle(bare("Cycling"))

    walker = bare("Rig")
    walker.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=1)
    walker.animation_data.action.name = "Idle"
    bpy.ops.footfall.detect_rig()
    walker.footfall_rig.real_height_m = 1.75
    route, ground = curve([(0, 0), (0.5, -2), (0, -6)]), ribbon("Ground", [(-9, -0.3), (9, 0.3)])
    api.generate_walk(walker, frame_end=40, path=route, ground=ground, from_standing=True)
    api.generate_walk(walker, name="Hurry", frame_start=41, frame_end=70, ground=ground, style="BRISK", speed=1.3)
    walker.footfall_settings.keyframe_insert("speed", frame=41)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True)
