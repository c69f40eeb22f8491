"""Lock Feet on the faults that people's clips have, and what it says of the result."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from clips import LAST, baked_walk, leg_length, rests, skates, spoil
from faulty_clips import drifting, hesitating, noisy, pinned_idle, pinned_squat
from mannequin_helpers import controls, hips, joints, mannequin, places, sample_skin
from scenery import curve, mesh, slope, stairs
from snapshots import snapshot

from footfall import api
from footfall.cli.load import open_character
from footfall.geometry.arrays import X, Y
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.lock import job, lock
from footfall.scene.rig.read_skin import skin_meshes
from footfall.scene.state.saved_lock import lock_of, saved_drift

thorough = pytest.mark.thorough
MM = 1e-3  # the mannequin is a person's size


def locked(armature, **keywords):
    """Locks it, and gives Measure's reports from before and after. The lock has to have said what they say."""
    ground = {"ground": keywords["ground"]} if "ground" in keywords else {}
    before = api.measure(armature, **({} if "path" in keywords else ground))
    api.lock_feet(armature, **keywords)
    after = api.measure(armature, **ground)
    assert saved_drift(lock_of(armature)) == pytest.approx([before["drift"], after["drift"]], abs=1e-7)
    return before, after


def skin(armature, frames):
    """(frames, vertices, 3)"""
    return np.array(sample_skin(skin_meshes(armature), list(frames), np.copy))


def assert_soles_stay(armature, frames):
    points = skin(armature, frames)
    assert np.ptp(points[:, points[0, :, 2] < 5 * MM], axis=0).max() < MM
    assert abs(points[..., 2].min()) < 2 * MM


def follow_by_drivers(armature, source, bones):
    for bone in bones:
        for index, each in enumerate(armature.pose.bones[bone].driver_add("rotation_quaternion")):
            each.driver.type = "AVERAGE"
            target = each.driver.variables.new().targets[0]
            target.id, target.data_path = source, f'pose.bones["{bone}"].rotation_quaternion[{index}]'


def test_a_noisy_capture_is_held_from_landing_to_lift_off(scene):
    scene.render.fps = 30  # Measure then looks between the keys.
    armature = noisy(baked_walk(mannequin()), degrees=0.5)
    before, after = locked(armature)
    assert before["drift"] > 20 * MM and after["drift"] < MM
    assert len(after["contacts"]) == len(before["contacts"]) and after["stance"] > 0.58


@pytest.mark.parametrize("at", [0.3, 0])
def test_a_stance_that_hesitates_at_the_seam_is_one_contact(scene, at):
    armature = mannequin()
    api.make_cycle(armature)
    before, after = locked(hesitating(armature, at))
    assert len(before["contacts"]) == len(after["contacts"]) == len(controls("footprint")) == 2
    assert before["drift"] > 10 * MM and after["drift"] < MM


@pytest.mark.parametrize("frames_short", [1, pytest.param(0.2, marks=thorough)])
def test_a_cycle_that_does_not_close_is_locked_across_its_seam(scene, frames_short):
    armature = mannequin()
    api.make_cycle(armature)
    action = hesitating(armature, 0.3, dwell=1e-6).animation_data.action
    first, last = action.frame_range
    action.use_frame_range, action.frame_start, action.frame_end = True, first, last - frames_short
    frames = np.arange(first, last + 1)
    wander = np.outer(np.sin(2 * np.pi * (frames - first) / (last - first)), (0.04, 0, 0))
    keys.write(action, [keys.Channel("location", frames, wander)], versions.slot_of(armature.animation_data))
    api.lock_feet(armature)
    planted = min(("toe.L", "toe.R"), key=lambda toe: places(armature, toe, [first])[0, 2])
    assert np.ptp(places(armature, planted, [first, np.floor(last - frames_short)])[:, 0]) < MM


@pytest.mark.parametrize("axis", [Y, pytest.param(X, marks=thorough)], ids=["sideways", "forwards"])
def test_under_pinned_hips_the_feet_stay_and_the_hips_sway(scene, axis):
    armature, frames = pinned_idle(mannequin(), axis), range(1, 50, 4)
    before, after = locked(armature)
    assert before["drift"] > 100 * MM and not after["faults"]
    assert_soles_stay(armature, frames)
    sway = hips(armature, frames)
    assert np.ptp(sway, axis=0).max() == pytest.approx(2 * np.sin(np.radians(5)) * leg_length(armature), rel=0.02)
    assert sway[-1] == pytest.approx(sway[0], abs=0.1 * MM)


def test_a_squat_with_pinned_hips_sinks(scene):
    armature = pinned_squat(mannequin())
    rise = np.ptp(places(armature, "foot.L", [1, 25])[:, 2])
    assert "The whole body was moved by up to" in api.lock_feet(armature).message
    assert_soles_stay(armature, range(1, 50, 4))
    assert rise > 0.2 and np.diff(hips(armature, [25, 1])[:, 2]) == pytest.approx(rise, abs=MM)


@pytest.mark.parametrize("way", [(0.6, 0.8, 0), pytest.param((0.3, 0, 0.05), marks=thorough)])
def test_a_standing_body_whose_root_drifts_stays_over_its_feet(scene, way):
    armature = drifting(mannequin(), way, last=72)
    start = hips(armature, [1])
    api.lock_feet(armature)
    assert_soles_stay(armature, range(1, 73, 8))
    assert np.abs(hips(armature, range(1, 73, 8)) - start).max() < MM


def test_a_slow_jump_is_not_taken_for_a_drifting_root(scene):
    armature, frames = drifting(mannequin(), (0, 0, 0), last=100), np.arange(1.0, 101)
    share = np.clip((frames - 20) / 60, 0, 1)
    flight = np.column_stack([0 * share, -0.5 * share, 0.8 * share * (1 - share)])
    keys.write(armature.animation_data.action, [keys.Channel("location", frames, flight)])
    armature.animation_data.action.update_tag()
    before = hips(armature, [50, 100])
    api.lock_feet(armature)
    assert hips(armature, [50, 100]) == pytest.approx(before, abs=0.03)


@pytest.mark.parametrize(
    ("ground", "rise"),
    [
        (lambda: stairs(start=1.5, steps=3), 0.25),
        (lambda: slope(3, -1, 20), 0),
        pytest.param(lambda: slope(0), -0.25, marks=thorough),
    ],
    ids=["floats over steps", "a ramp", "sinks"],
)
def test_a_float_is_levelled_and_real_steps_and_ramps_stay(scene, ground, rise):
    armature, frames = baked_walk(mannequin(), last=100, ground=ground().name), range(1, 101, 3)
    sound = joints(armature, frames)[:, 1:]  # The root is left to float.
    api.lock_feet(drifting(armature, (0, 0, rise), last=100))
    assert np.abs(joints(armature, frames)[:, 1:] - sound).max() < 5 * MM


def test_a_capture_that_plays_in_slow_motion_is_locked_as_at_its_own_rate(scene):
    scene.render.fps = 60
    armature, frames, results = baked_walk(mannequin(), last=130, speed=0.9), range(1, 131, 5), []
    noisy(spoil(armature, last=130), degrees=0.2)
    for scene.render.fps in (60, 24):
        landings = [contact["frame_start"] for contact in api.measure(armature)["contacts"]]
        api.lock_feet(armature)
        results.append((landings, joints(armature, frames)))
        api.remove_walk(armature)
    assert results[1][0] == pytest.approx(results[0][0], abs=1.5)
    assert np.abs(results[1][1] - results[0][1]).mean() < 1.5 * MM


def test_on_a_moving_deck_the_feet_are_locked_to_the_deck(scene):
    armature = spoil(baked_walk(mannequin(), last=40), last=40)
    armature.parent = deck = mesh("Deck", [(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)], [(0, 1, 2, 3)])
    for frame, deck.location.x, deck.rotation_euler.z in ((1, 0, 0), (40, 0.5, 0.2)):
        deck.keyframe_insert("location", frame=frame)
        deck.keyframe_insert("rotation_euler", frame=frame)
    before, after = locked(armature)
    assert before["drift"] > 30 * MM and after["drift"] < MM


def test_a_knee_under_ik_never_bends_backwards(yardstick):
    """The puppet's legs are all but straight beneath their IK, as an animator leaves them."""
    armature = open_character(yardstick.DATA / "characters" / "hand_keyed_puppet.blend", None, "run")
    api.lock_feet(armature)
    assert saved_drift(lock_of(armature))[1] < 2 / 850 * leg_length(armature)  # Its IK forbids a foot to twist.
    hip, knee, ankle = (places(armature, f"{bone}.L", np.arange(0, 40, 0.25)) for bone in ("thigh", "shin", "foot"))
    assert np.cross(knee - hip, ankle - knee)[:, 0].min() > -1e-3


def test_a_lock_that_would_make_a_contact_worse_is_refused(scene):
    armature = baked_walk(mannequin(), last=40)
    source = armature.copy()
    source.animation_data.action = armature.animation_data.action.copy()
    scene.collection.objects.link(source)
    follow_by_drivers(armature, source, ("thigh.L", "shin.L"))  # This leg holds, and cannot follow the hips.
    swing = versions.curves_of(armature.animation_data.action).find(
        'pose.bones["thigh.R"].rotation_quaternion', index=1
    )
    keys.put_keys(swing, {"co": keys.pairs_of(swing).reshape(-1, 2) * (1, 0.6)})
    scene.frame_set(1)
    before = snapshot()
    with pytest.raises(api.Refusal, match="would make 'foot.L' slide more than it does"):
        api.lock_feet(armature)
    assert snapshot() == before


def test_a_contact_that_holding_makes_worse_is_let_go(scene, monkeypatch):
    armature = baked_walk(mannequin())
    spells, solve = rests(armature), job.lock
    own = skates(spoil(armature, 0.05), spells)

    def with_a_bad_hold(request):
        solved = solve(replace(request, played_slips=()))  # No touching up mends it.
        pin = solved.pins[2]
        if not pin.phases.slides:
            held = slice(*pin.phases.firm)
            solved.trunk[held, 0, 3] += np.linspace(0, 0.15, held.stop - held.start)
            for bone in request.clip.motion.legs[pin.contact.leg].map.bones:
                solved.legs[bone][held, 0, 3] += np.linspace(0, 0.15, held.stop - held.start)
        return solved

    for module in (job, lock):
        monkeypatch.setattr(module, "lock", with_a_bad_hold)
    [warning] = api.lock_feet(armature).warnings
    assert "since holding it made it worse" in warning
    after = skates(armature, spells)
    assert (after < 1.02 * own).all() and (after > 1).sum() == 1


def test_longer_steps_lift_the_trailing_heel_further(scene):
    armature, frames = spoil(baked_walk(mannequin()), 0.25, shake=0), range(1, LAST + 1)

    def ankle_over_ball():
        return (places(armature, "foot.L", frames) - places(armature, "toe.L", frames))[:, 2]

    before = ankle_over_ball()
    assert locked(armature)[1]["drift"] < MM
    rise = ankle_over_ball() - before
    assert rise.max() > 5 * MM


@pytest.mark.parametrize(
    ("file", "action"),
    [
        ("m2m_dragon.glb", "Walk"),
        pytest.param("quaternius_rat.glb", "Rat_Run", marks=thorough),
        pytest.param("gdquest_mannequiny.glb", "run", marks=thorough),
        pytest.param("kaykit_knight.glb", "Running_A", marks=thorough),
    ],
)
def test_a_characters_own_cycle_holds_and_nothing_goes_deeper(yardstick, file, action):
    armature = open_character(yardstick.DATA / "characters" / file, None, action)
    frames = np.linspace(*armature.animation_data.action.frame_range, 49)
    lowest = skin(armature, frames)[..., 2].min()
    before, after = locked(armature)
    assert after["drift"] < 2 / 850 * after["leg_length"] < before["drift"]
    assert skin(armature, frames)[..., 2].min() > lowest - 0.003 * after["leg_length"]


@thorough
def test_a_run_along_a_path_stays_on_the_treads(yardstick):
    armature = open_character(yardstick.DATA / "characters" / "gdquest_mannequiny.glb", None, "run")
    flight, bpy.context.scene.frame_end = stairs(steps=5, start=4.8), 40
    curve([(0, 0), (0, -12)])
    locked(armature, path="Path", ground=flight.name)
    points = skin(armature, np.arange(15, 32, 0.5))[:, ::3].reshape(-1, 3)
    assert (points[:, 2] - yardstick.terrain(flight)(points)[0]).min() > -4 * MM
