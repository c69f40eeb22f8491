"""Keyed sliders, looking, holding, standing and crowds."""

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, hips, joints, key_bone, key_speed, mannequin, places, planted, walk
from scenery import added, curve, leader, ribbon

from footfall import api
from footfall.geometry.arrays import length, unit
from footfall.scene.core.sampling import sample_bones
from footfall.scene.state.saved_walk import character_of
from footfall.scene.walk import live_update
from footfall.scene.world.paths import sample_object

LAST = 100
FRAMES = np.arange(1, LAST, 0.5)


def walker(kind="BIPED", **settings):
    armature = mannequin(kind)
    api.generate_walk(armature, **{"frame_end": LAST} | settings)
    return armature


def thing(*place):
    obj = added("Thing")
    obj.location = place
    return obj


def carried_by(armature, bone, *place, constrained=False):
    """At this place while the armature is at rest."""
    obj, rest = thing(*place), armature.matrix_world @ armature.data.bones[bone].matrix_local
    if constrained:
        tie = obj.constraints.new("CHILD_OF")
        tie.target, tie.subtarget, tie.inverse_matrix, tie.set_inverse_pending = armature, bone, rest.inverted(), False
    else:
        obj.parent, obj.parent_type, obj.parent_bone = armature, "BONE", bone
        rest.translation = armature.matrix_world @ armature.data.bones[bone].tail_local
        obj.matrix_parent_inverse = rest.inverted()
    return obj


def key(armature, slider, values):
    for frame, value in values.items():
        setattr(armature.footfall_settings, slider, value)
        armature.footfall_settings.keyframe_insert(slider, frame=frame)


def gaze(armature, frames, bone="head"):
    turns = sample_bones(armature, [bone], frames)[bone][:, :3, :3]
    return turns @ np.array(armature.data.bones[bone].matrix_local)[:3, :3].T @ (0, -1, 0)


def degrees_off(armature, points, frames):
    sight = unit(points - places(armature, "head", frames))
    return np.degrees(np.arccos(np.clip((gaze(armature, frames) * sight).sum(axis=1), -1, 1)))


def test_he_gets_sadder_and_update_keeps_the_edits(scene):
    sad, armature = walker(slouch=1, arm_swing=0.3), walker()
    controls("footprint")[-1].location.x += 0.01
    glad = joints(armature, range(1, 25))
    key(armature, "slouch", {30: 0, 60: 1}), key(armature, "arm_swing", {30: 1, 60: 0.3})
    scene.frame_set(45)
    assert not api.update_walk(armature).warnings
    assert joints(armature, range(1, 25)) == pytest.approx(glad, abs=1e-3)
    assert joints(armature, range(70, 80)) == pytest.approx(joints(sad, range(70, 80)), abs=0.011)
    key(armature, "pace", {30: 1, 60: 0.5})
    assert "Pace" in api.update_walk(armature).warnings[0]
    api.generate_walk(armature)
    assert np.diff(hips(armature, [76, 100])[:, 1]) == pytest.approx(-0.66, abs=0.05)
    assert "slouch keys" in " ".join(api.generate_walk(armature, style="BRISK").warnings)


@pytest.mark.parametrize("kind", ["BIPED", "QUADRUPED"])
def test_it_looks_at_a_moving_target_and_its_feet_do_not_notice(scene, kind):
    target = leader({1: (-3, -5, 0), LAST: (3, -9, 0)})
    target.delta_location.z = 0.6
    plain, armature = walker(kind), walker(kind, look_at=target)
    assert degrees_off(armature, sample_object(target, FRAMES)[:, :3, 3], FRAMES).max() < 1.5
    foot = "foot.L" if kind == "BIPED" else "front_paw.L"
    assert places(armature, foot, FRAMES) == pytest.approx(places(plain, foot, FRAMES), abs=1e-4)
    planted(armature)


def test_it_looks_within_its_range_and_gives_up_on_what_it_has_passed(scene):
    armature = walker(look_at=thing(0.8, -2, 1.6), frame_end=150)
    frames = np.arange(1, 150)
    head, chest = (
        np.degrees(np.arctan2(*(gaze(armature, frames, bone) * (1, -1, 1)).T[:2])) for bone in ("head", "chest")
    )
    assert 85 < head.max() < 106 and 15 < chest.max() < 40 and (head - chest).max() < 72
    assert abs(head[-1]) < 10 and np.abs(np.diff(head)).max() < 8


def test_a_keyed_weight_turns_the_head_and_live_update_follows_the_target(scene):
    plain, armature, door = walker(), walker(), thing(5, -8, 2)
    character_of(armature).live_update = True
    live_update.follow_changes()
    armature.footfall_settings.look_at = door
    key(armature, "look_at_weight", {30: 0, 45: 1})
    for door.location.x in (5, -5):
        assert live_update.follow_changes()
        assert degrees_off(armature, np.array(door.location), np.arange(46, LAST)).max() < 1.5
    assert joints(armature, range(1, 30)) == pytest.approx(joints(plain, range(1, 30)), abs=1e-4)


def test_it_looks_another_character_in_the_face(scene):
    other = mannequin()
    other.location = 2, -1, 0
    api.generate_walk(other, frame_end=LAST)
    assert degrees_off(walker(look_at=other), places(other, "head", FRAMES), FRAMES).max() < 3


@pytest.mark.parametrize("carrier", ["chest", "pelvis", "root", "constraint"])
def test_both_wrists_hold_a_box_that_the_body_carries(scene, carrier):
    armature, bone = mannequin(), "chest" if carrier == "constraint" else carrier
    grips = [carried_by(armature, bone, x, -0.3, 1.1, constrained=carrier == "constraint") for x in (0.15, -0.15)]
    for _ in range(2):
        outcome = api.generate_walk(armature, frame_end=LAST, hand_left=grips[0], hand_right=grips[1])
        assert not outcome.warnings
        for side, grip in zip("LR", grips, strict=True):
            assert (
                length(places(armature, f"hand.{side}", FRAMES) - sample_object(grip, FRAMES)[:, :3, 3]).max() < 0.003
            )
        scene.frame_set(37)
    assert (places(armature, "forearm.L", FRAMES) - places(armature, "upper_arm.L", FRAMES))[:, 0].min() > 0


def test_one_hand_holds_what_the_other_carries_but_not_its_own(scene):
    armature = mannequin()
    staff = carried_by(armature, "hand.L", *armature.data.bones["hand.L"].head_local)
    staff.location.x -= 0.02
    left = carried_by(armature, "chest", 0.02, -0.3, 1.2)
    api.generate_walk(armature, frame_end=40, hand_left=left, hand_right=staff)
    assert length(places(armature, "hand.R", FRAMES[:70]) - sample_object(staff, FRAMES[:70])[:, :3, 3]).max() < 0.003
    with pytest.raises(api.Refusal, match="goes with the left hand already"):
        api.generate_walk(armature, hand_left=staff, hand_right="")


def test_a_hand_takes_a_post_in_passing_and_says_when_it_cannot(scene):
    armature, post = mannequin(), thing(0.45, -2.5, 1.15)
    [warning] = api.generate_walk(armature, frame_end=LAST, hand_left=post).warnings
    assert "not on 'Thing' on frames 1 to" in warning
    hand = places(armature, "hand.L", range(1, LAST))
    assert length(hand[42:52] - post.location).max() < 1e-3 and length(np.diff(hand, 2, axis=0)).max() < 0.07
    assert hand[:15] == pytest.approx(places(walker(), "hand.L", range(1, 16)), abs=1e-4)
    key(armature, "hand_left_weight", {34: 0, 43: 1, 52: 1, 60: 0})
    assert not api.update_walk(armature).warnings


def test_a_hand_slides_along_a_rail_on_a_moving_deck(scene):
    deck, rail = ribbon("Deck", [(-9, 0), (9, 0)]), curve([(-0.4, 2), (-0.4, -9)])
    rail.location.z, rail.parent = 1.0, deck
    for frame, deck.location.x in ((1, 0), (LAST, 3)):
        deck.keyframe_insert("location", frame=frame)
    scene.frame_set(50)
    armature = walker(ground=deck, hand_right=rail)
    beside = places(armature, "hand.R", FRAMES) - sample_object(deck, FRAMES)[:, :3, 3]
    assert np.abs(beside[:, ::2] - (-0.4, 1.0)).max() < 0.004


def test_each_arm_has_its_own_swing_and_a_held_one_keeps_the_pose_that_it_is_given(scene):
    armature = walker(arm_swing_left=0, arm_swing_right=2)
    left, right = (np.ptp((places(armature, f"hand.{side}", FRAMES) - hips(armature, FRAMES))[:, 1]) for side in "LR")
    assert left < 0.08 and right > 0.6
    key(armature, "arm_hold_right", {20: 0, 30: 1})
    api.update_walk(armature)
    scene.frame_set(40)
    key_bone(armature, "upper_arm.R", 40, 1.0)
    given = armature.pose.bones["upper_arm.R"].matrix_basis.copy()
    for frame in (47, 61, 78):
        scene.frame_set(frame)
        assert np.array(armature.pose.bones["upper_arm.R"].matrix_basis) == pytest.approx(np.array(given), abs=1e-4)


@pytest.mark.parametrize("kind", ["BIPED", "QUADRUPED"])
def test_standing_is_alive_on_still_feet_unless_it_is_turned_off(scene, kind):
    armature = walker(kind, frame_end=220)
    key_speed({20: 1, 40: 0})
    api.generate_walk(armature)
    standing = np.arange(100, 221)
    wander = length(np.ptp(joints(armature, standing), axis=0))
    bones = armature.pose.bones.keys()
    assert 0.007 < wander[bones.index("pelvis")] < 0.08
    assert wander[bones.index("toe.L" if kind == "BIPED" else "hind_paw.L")] < 1e-4
    planted(armature)
    api.generate_walk(armature, idle_motion=0)
    assert np.ptp(joints(armature, standing), axis=0).max() < 1e-3


def first_left_landing(armature):
    own = (each for each in controls("footprint") if each.name.endswith("L") and each["footfall_armature"] == armature)
    return min(frame for each in own if (frame := each.footfall_footprint.frame_down) > 1)


@pytest.mark.parametrize("from_standing", [False, True])
def test_seeds_give_a_crowd_other_phases_paces_and_carriages(scene, from_standing):
    crowd = [walker(variation=0.6, seed=seed, from_standing=from_standing, frame_end=70) for seed in range(8)]
    assert np.std([*map(first_left_landing, crowd)]) > 5
    assert np.std([np.diff(hips(each, [46, 70])[:, 1]) for each in crowd]) > 0.05
    assert np.std([gaze(each, range(40, 70))[:, 2].mean() for each in crowd]) > 0.02


def test_one_click_varies_a_crowd_and_puts_it_side_by_side_on_its_path(scene):
    crowd, path = [mannequin() for _ in range(4)], curve([(0, 0), (0, -3), (9, -3)])
    scene.frame_end = 150
    for each in crowd:
        each.select_set(True)
    walk.vary_walks(path=path.name)
    seeds = {each.footfall_settings.seed for each in crowd}
    tracks = np.array([hips(each, range(1, 150))[:, :2] for each in crowd])
    apart = length(tracks[:, None] - tracks).min(axis=2)
    assert len(seeds) == 4 and apart[~np.eye(4, dtype=bool)].min() > 0.6
    assert np.mean(tracks[:, -1, 1]) == pytest.approx(-3, abs=0.1)
    planted(crowd[0]), planted(crowd[-1])
    walk.vary_walks()
    assert not seeds & {each.footfall_settings.seed for each in crowd}
    assert bpy.context.object in crowd
