"""The second promise: what any release saved opens whole."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, places, planted, walk
from snapshots import curves_of

from footfall import api
from footfall.scene.state.footprints import count_edits
from footfall.scene.state.saved_walk import FORMAT, active_walk, character_of, setting_keys

SAVED = Path(__file__).parents[1] / "saved"
# Made by the first release. In each of its characters one footprint was moved, one retimed, and one or two deleted.
RELOCKED = 0.04  # The files' locks let go of a foot sooner than today's, so it swings a little differently.
RESOLVED = 0.05  # A better solver may move a knee, but not far.
EDITED = str(SAVED / "format_1_edited.blend")

every_format = pytest.mark.parametrize("number", range(1, FORMAT + 1))


def opened(name, number=2):
    """The character of this name, in the file of this format. The others are disabled, since they slow each frame."""
    bpy.ops.wm.open_mainfile(filepath=str(SAVED / f"format_{number}.blend"), use_scripts=False)
    for other in [obj for obj in bpy.data.objects if not obj.name.startswith(name)]:
        other.hide_viewport |= other.type == "ARMATURE" or "footfall_role" in other
    return bpy.data.objects[name]


def controls_of(armature):
    return [obj for obj in controls("footprint") if obj["footfall_armature"] == armature]


@every_format
def test_a_file_plays_updates_and_gives_back_its_own_action(addon, number):
    armature, frames = opened("Rig", number), np.arange(1, 71)
    bpy.context.view_layer.objects.active = armature
    saved = joints(armature, frames)
    planted(armature)
    assert (armature.footfall_settings.style, armature.footfall_rig.real_height_m) == ("BRISK", 1.75)
    for name in ("Walk", "Hurry"):
        walk.update_walk(name=name)
    assert np.abs(joints(armature, frames) - saved).max() < RESOLVED
    footprint = controls_of(armature)[2]
    frame, foot = [footprint.footfall_footprint.frame_down + 5], f"foot.{footprint.name[-1]}"
    was = places(armature, foot, frame)
    footprint.location.x += 0.05
    bpy.context.view_layer.objects.active = footprint
    walk.update_walk()
    assert (places(armature, foot, frame) - was)[0, 0] == pytest.approx(0.05, abs=2e-3)
    walk.generate_walk(name="Walk")
    for name in ("Hurry", "Walk"):
        walk.remove_walk(name=name)
    assert armature.animation_data.action.name == "Idle"
    assert not controls_of(armature)


@every_format
def test_a_file_keeps_its_lock_and_its_cycle(addon, number):
    locked, frames = opened("Locked", number), np.arange(1, 31)
    saved = joints(locked, frames)
    api.update_walk(locked)
    assert np.abs(joints(locked, frames) - saved).max() < RELOCKED
    api.remove_walk(locked)
    assert locked.animation_data.action.name == "Walk Baked"
    assert not controls_of(locked)
    report = api.measure(opened("Cycling", number))
    assert report["in_place"] and not report["faults"]


def test_a_newer_format_is_refused(scene):
    armature = api.add_mannequin()
    walk.generate_walk(frame_end=20)
    character_of(armature).format = FORMAT + 1
    for operator in (walk.generate_walk, walk.update_walk, walk.remove_walk, walk.bake):
        with pytest.raises(RuntimeError, match="newer Footfall"):
            operator()


@pytest.mark.parametrize("name", ["Walker", "Locked"])
@pytest.mark.parametrize("is_appended", [False, True])
def test_edits_to_footprints_of_both_kinds_outlast_format_1(scene, name, is_appended):
    if is_appended:
        with bpy.data.libraries.load(EDITED) as (_, wanted):
            wanted.collections, wanted.objects = [f"Footfall {name}"], [name]
        scene.collection.children.link(wanted.collections[0])
        scene.collection.objects.link(wanted.objects[0])
    else:
        bpy.ops.wm.open_mainfile(filepath=EDITED)
        assert character_of(bpy.data.objects[name]).format == FORMAT
    armature, frames = bpy.data.objects[name], np.arange(1, 91)
    saved = joints(armature, frames)
    prints = [each.matrix_world.copy() for each in controls_of(armature)]
    api.update_walk(armature)
    moved = np.abs(joints(armature, frames) - saved).max(axis=(1, 2))
    if name == "Walker":  # Its leap over the deleted footprints now falls under gravity.
        assert moved[:14].max() < 0.003
        assert [each.matrix_world for each in controls_of(armature)] == prints
        planted(armature, sink=4e-3)
    else:
        assert moved.max() < RELOCKED
    assert count_edits(active_walk(armature)) == {"Walker": 4, "Locked": 3}[name]
    for footprint in controls_of(armature)[2:4]:
        timing = footprint.footfall_footprint
        [ankle] = places(armature, f"foot.{footprint.name[-1]}", [timing.frame_down + 6])
        assert ankle[:2] == pytest.approx(footprint.location[:2], abs=0.01)


def test_a_directed_walk_keeps_its_clip_marks_pause_acting_and_keys(addon):
    actor, frames = opened("Actor"), np.arange(1, 100, 2)
    saved, settings, played = active_walk(actor), actor.footfall_settings, joints(actor, frames)
    assert (settings.look_at.name, settings.hand_left.name, settings.pauses) == ("Lamp", "Rail", "35:8")
    assert settings.like_learned and settings.like_object is None
    [mark] = settings.marks.objects
    assert (mark.footfall_mark.frame, mark.footfall_mark.wait, mark.footfall_mark.foot) == (68, 4, "LEFT")
    assert list(setting_keys(saved)) == ["lean"] and count_edits(saved) == 1 and saved.sequel
    assert not api.update_walk(actor).warnings
    assert np.abs(joints(actor, frames) - played).max() < RESOLVED
    api.generate_walk(actor)
    assert hips(actor, [68])[0, :2] == pytest.approx(mark.location[:2], abs=0.05)
    api.remove_walk(actor)
    assert "chest" in curves_of(actor.animation_data.action)[0].data_path
    assert [track.name for track in actor.animation_data.nla_tracks] == ["Before Footfall"]


@pytest.mark.parametrize("name", ["Jumper", "Rider"])
def test_a_jump_and_a_ride_are_solved_and_baked_as_they_were_saved(addon, name):
    armature, frames = opened(name), np.arange(1, 61, 2)
    played = joints(armature, frames)
    assert np.ptp(played[:, 1], axis=0)[{"Jumper": 1, "Rider": 0}[name]] > {"Jumper": 2.4, "Rider": 0.9}[name]
    for job in (api.update_walk, api.bake):
        job(armature)
        assert np.abs(joints(armature, frames) - played).max() < RESOLVED


def test_a_set_is_exported_with_its_blend_tree_and_transitions(addon, tmp_path):
    api.export(opened("Player"), tmp_path / "hero.glb", fps=12)
    clips = {clip["name"]: clip for clip in json.loads((tmp_path / "hero.json").read_text())["clips"]}
    assert clips["Hero_Sprint_Forward"]["blend"]["position"] == pytest.approx([0, 6])
    assert clips["Hero_Pivot_Run_Left"]["transition"]["from"] == "Hero_Run_Forward"
