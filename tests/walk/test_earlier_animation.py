"""What a character played before it was given a walk goes on playing just so, up to the walk and after its removal."""

import bpy
import numpy as np
import pytest
from clips import baked_walk, spoil
from control_rigs import switchable
from mannequin_helpers import joints, key_bone, mannequin, walk
from snapshots import snapshot

from footfall import api
from footfall.scene.core import versions

START = 30
BEFORE, ALL = np.arange(1, START - 1, 1.5), np.arange(1, 60, 2.5)


def wave(armature, turns):
    for frame, turn in turns.items():
        action = key_bone(armature, "upper_arm.L", frame, turn)
    return action


def over_a_strip(armature):
    """An active action with keys from 8 to 16, over a strip that moves the same arm, and the head."""
    wave(armature, {1: -0.5, 25: 0.2})
    lower, animation = key_bone(armature, "head", 1), armature.animation_data
    animation.nla_tracks.new().strips.new("Lower", 1, lower)
    animation.action = None
    wave(armature, {8: 0.4, 16: 1.2})
    return animation


def setting(**values):
    def change(armature, animation):
        for name, value in values.items():
            setattr(animation, name, value)

    return change


def repeating(before="REPEAT"):
    def change(armature, animation):
        for curve in versions.playing_curves(animation):
            curve.modifiers.new("CYCLES").mode_before = before

    return change


def running_on(armature, animation):
    for curve in versions.playing_curves(animation):
        curve.extrapolation = "LINEAR"
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def manual_range(armature, animation):
    animation.action.use_frame_range, animation.action.frame_start, animation.action.frame_end = True, 10, 13


def alone(armature, animation):
    animation.nla_tracks.remove(animation.nla_tracks[0])


def muted_track(armature, animation):
    animation.nla_tracks[0].mute = True


def muted_strip(armature, animation):
    animation.nla_tracks[0].strips[0].mute = True


def second_slot(armature, animation):
    if versions.HAS_SLOTS:
        animation.action_slot = animation.action.slots.new("OBJECT", "Other")
        wave(armature, {12: -1.0, 14: 0.6})


def no_slot(armature, animation):
    if versions.HAS_SLOTS:
        animation.action_slot = None


def unkeyed_pose(armature, animation):
    armature.pose.bones["forearm.R"].rotation_quaternion = 0.8, 0.6, 0, 0
    armature.location = 0, 2, 0
    armature.keyframe_insert("location", index=0, frame=8)


HALF, ONLY_ITS_FRAMES = setting(action_influence=0.5), setting(action_extrapolation="NOTHING")
WAYS = {
    "influence": [HALF],
    "combined": [setting(action_blend_type="COMBINE", action_influence=0.7)],
    "held forwards": [setting(action_extrapolation="HOLD_FORWARD"), running_on],
    "not held": [ONLY_ITS_FRAMES],
    "manual range": [ONLY_ITS_FRAMES, manual_range],
    "cycles": [repeating(), manual_range],
    "cycles forwards": [ONLY_ITS_FRAMES, repeating(before="NONE")],
    "settings that Blender ignores": [alone, HALF, ONLY_ITS_FRAMES, setting(action_blend_type="ADD")],
    "muted track": [muted_track, HALF],
    "muted strip": [muted_strip, HALF],
    "NLA off": [setting(use_nla=False), HALF],
    "second slot": [second_slot, ONLY_ITS_FRAMES],
    "no slot": [no_slot],
    "unkeyed pose": [unkeyed_pose],
}


def shot(way):
    armature = mannequin()
    animation = over_a_strip(armature)
    for change in WAYS[way]:
        change(armature, animation)
    bpy.context.scene.frame_set(1)
    return armature


def generate(armature):
    api.generate_walk(armature, frame_start=START, frame_end=START + 8)


@pytest.mark.parametrize("way", WAYS)
def test_it_plays_as_it_did_before_the_walk_after_a_cycle_after_removal_and_after_baking(scene, way):
    armature = shot(way)
    before, everywhere, state = joints(armature, BEFORE), joints(armature, ALL), snapshot()
    generate(armature)
    assert joints(armature, BEFORE) == pytest.approx(before, abs=1e-5)
    api.remove_walk(armature)
    assert joints(armature, ALL) == pytest.approx(everywhere, abs=1e-5)
    assert snapshot() == state

    generate(armature)
    api.make_cycle(armature)
    api.update_walk(armature)
    assert joints(armature, BEFORE) == pytest.approx(before, abs=1e-5)
    api.bake(armature)
    assert joints(armature, BEFORE) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("way", ["influence", "NLA off", "not held"])
def test_it_plays_on_as_it_did_beneath_later_keys(scene, way):
    armature = shot(way)
    played = joints(armature, ALL)
    generate(armature)
    key_bone(armature, "hand.R", 80)
    api.remove_walk(armature)
    assert joints(armature, ALL) == pytest.approx(played, abs=1e-5)


def test_a_cycle_repeats_up_to_a_walk_that_is_moved_beyond_the_scenes_end(scene):
    scene.frame_end = 20
    armature, frames = shot("cycles"), np.arange(1, 70, 3)
    played = joints(armature, frames)
    generate(armature)
    assert joints(armature, frames[:9]) == pytest.approx(played[:9], abs=1e-5)
    api.generate_walk(armature, frame_start=70, frame_end=80)
    assert joints(armature, frames) == pytest.approx(played, abs=1e-5)


def test_legs_that_were_keyed_in_fk_stay_in_fk_until_the_walk(scene):
    armature = switchable()
    root = armature.pose.bones["root"]
    root["ik"] = 0.0
    root.id_properties_ui("ik").update(default=1.0)
    for frame, turn in {1: 0.1, 20: 0.7}.items():
        key_bone(armature, "thigh_fk.L", frame, turn)
    played = joints(armature, BEFORE)
    generate(armature)
    assert joints(armature, BEFORE) == pytest.approx(played, abs=1e-5)


@pytest.mark.skipif(not versions.HAS_SLOTS, reason="Blender 4.2 cannot key or drive an action's influence")
def test_keyed_influence_goes_to_the_strip_and_spares_the_keys_on_top(scene):
    armature = shot("influence")
    animation = armature.animation_data
    played = joints(armature, [20])
    for frame, animation.action_influence in {5: 1.0, 20: 0.5}.items():
        animation.keyframe_insert("action_influence", frame=frame)
    generate(armature)
    assert joints(armature, [20]) == pytest.approx(played, abs=1e-5)
    assert animation.nla_tracks["Before Footfall"].strips[0].fcurves[0].evaluate(5) == pytest.approx(1)
    scene.frame_set(START + 3)
    assert animation.action_influence == 1


@pytest.mark.skipif(not versions.HAS_SLOTS, reason="Blender 4.2 cannot key or drive an action's influence")
def test_a_driven_influence_is_refused(scene):
    armature = shot("influence")
    armature.animation_data.driver_add("action_influence")
    with pytest.raises(api.Refusal, match="driver sets the influence"):
        generate(armature)


def test_a_soloed_track_is_refused_and_stays_soloed(scene):
    armature = shot("influence")
    armature.animation_data.nla_tracks[0].is_solo = True
    with pytest.raises(api.Refusal, match="soloed"):
        generate(armature)
    assert armature.animation_data.nla_tracks[0].is_solo


@pytest.mark.parametrize("job", [api.remove_walk, api.bake])
def test_all_plays_again_once_the_walks_soloed_track_has_gone(scene, job):
    armature = shot("influence")
    played = joints(armature, BEFORE)
    generate(armature)
    walking = joints(armature, [START + 4])
    armature.animation_data.nla_tracks["Footfall Walks"].is_solo = True
    generate(armature)
    assert armature.animation_data.nla_tracks["Footfall Walks"].is_solo
    assert joints(armature, [START + 4]) == pytest.approx(walking, abs=1e-5)
    job(armature)
    assert joints(armature, BEFORE) == pytest.approx(played, abs=1e-5)


def test_keys_on_top_are_blended_as_they_were_after_a_cycle(scene):
    armature = mannequin()
    generate(armature)
    wave(armature, {START: 0.9})
    setting(action_blend_type="COMBINE", action_influence=0.5)(armature, armature.animation_data)
    played = joints(armature, ALL)
    walk.make_cycle()
    walk.update_walk()
    assert joints(armature, ALL) == pytest.approx(played, abs=1e-5)


@pytest.mark.parametrize("way", ["influence", "combined", "not held", "NLA off", "second slot"])
def test_unlocking_brings_back_how_the_clip_played(scene, way):
    armature = spoil(baked_walk(mannequin(), last=30), last=30)
    animation = armature.animation_data
    animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
    if way != "NLA off":
        animation.action = None
        wave(armature, {8: 0.4, 16: 1.2})
    for change in WAYS[way]:
        change(armature, animation)
    played = joints(armature, ALL)
    api.lock_feet(armature)
    api.remove_walk(armature)
    assert joints(armature, ALL) == pytest.approx(played, abs=1e-5)
