"""Lock Feet and Measure on soles that do not go wholly with their bones, and on cycles that are keyed carelessly."""

from dataclasses import replace

import numpy as np
import pytest
from clips import baked_walk, leg_length, spoil
from mannequin_helpers import mannequin, places, sample_skin

from footfall import api
from footfall.cli.load import open_character
from footfall.scene.lock import job
from footfall.scene.rig.read_skin import skin_meshes

pytestmark = pytest.mark.thorough
MM = 1e-3  # the mannequin is a person's size


def share_sole_with(armature, bone, share, chosen=lambda place: True):
    """Gives the bone this share of the weights of the left foot's vertices."""
    for obj in skin_meshes(armature):
        own = {obj.vertex_groups[name].index for name in ("foot.L", "toe.L") if name in obj.vertex_groups}
        group = obj.vertex_groups.get(bone) or obj.vertex_groups.new(name=bone)
        on_foot = [v.index for v in obj.data.vertices if chosen(v.co) and any(g.group in own for g in v.groups)]
        group.add(on_foot, share / (1 - share), "REPLACE")
    armature.data.bones[bone].use_deform = True


def left_contact(report):
    return next(each for each in report["contacts"] if each["foot"] == "foot.L" and each["frame_start"] > 2)


def skin_slide(armature, contact):
    """From the evaluated mesh alone: how far the stillest of the left foot's lowest vertices leads."""
    start, end = contact["frame_start"], contact["frame_end"]
    frames = np.linspace(0.85 * start + 0.15 * end, 0.15 * start + 0.85 * end, 30)
    points = np.array(sample_skin(skin_meshes(armature), list(frames), np.copy))
    points = points[:, (points[15, :, 2] < 0.1) & (points[15, :, 0] > 0)]
    steps, heights = np.diff(points[..., :2], axis=0), points[1:, :, 2]
    sizes = np.where(heights < heights.min(axis=1, keepdims=True) + 4 * MM, np.linalg.norm(steps, axis=2), np.inf)
    return np.linalg.norm(steps[np.arange(len(steps)), sizes.argmin(axis=1)].cumsum(axis=0), axis=1).max()


def test_a_sole_that_follows_the_shin_is_measured_and_held_by_its_skin(scene):
    armature = baked_walk(mannequin(), last=42)
    share_sole_with(armature, "shin.L", 0.3)
    contact = left_contact(report := api.measure(armature))
    slide = skin_slide(armature, contact)
    assert slide > 6 * MM and contact["drift"] > slide / 2
    assert ["though its bones hold" in each["message"] for each in report["faults"] if each["kind"] == "sliding"] == [
        True
    ]
    api.lock_feet(armature)
    assert skin_slide(armature, contact) < 2 * MM


def test_part_of_a_sole_that_is_weighted_outside_its_leg_is_named(scene):
    armature = spoil(baked_walk(mannequin(), last=40), last=40)
    middle = armature.data.bones["foot.L"].head_local.x
    share_sole_with(armature, "root", 0.2, lambda place: place.x > middle)
    faults = api.measure(armature)["faults"]
    assert not any("though its bones hold" in each["message"] for each in faults)
    [fault] = [each for each in faults if each["kind"] == "loose_sole"]
    assert fault["bone"] == "foot.L" and "weighted to 'root'" in fault["message"]
    assert any("weighted to 'root'" in warning for warning in api.lock_feet(armature).warnings)


def test_a_stance_that_shows_only_in_the_result_is_held_too(scene, monkeypatch):
    armature, as_played = spoil(baked_walk(mannequin(), last=50), last=50), job.as_played

    def with_one_overlooked(*arguments, **keywords):
        clip = as_played(*arguments, **keywords)
        whole = next(each for each in clip.contacts if each.start > 10)
        return replace(clip, contacts=tuple(each for each in clip.contacts if each != whole))

    monkeypatch.setattr(job, "as_played", with_one_overlooked)
    api.lock_feet(armature)
    assert api.measure(armature)["drift"] < 2 * MM


def test_a_touch_up_that_does_harm_is_taken_back(scene, monkeypatch):
    armature, slips_as_played, asked = baked_walk(mannequin(), last=42), job.slips_as_played, []
    share_sole_with(armature, "shin.L", 0.3)
    before = api.measure(armature)["drift"]
    monkeypatch.setattr(job, "slips_as_played", lambda *given: asked.append(1) or -3 * slips_as_played(*given))
    api.lock_feet(armature)
    assert asked and api.measure(armature)["drift"] < 1.2 * before


@pytest.mark.parametrize(
    ("file", "action", "legs"),
    [
        ("m2m_horse.glb", "Run", 4),  # a stance across a rough seam
        ("quaternius_rat.glb", "Rat_Run", 4),  # a foot that jerks back in its stance
        ("quaternius_trex.glb", "TRex_Run", 2),  # a kick that keeps pace with the floor
    ],
)
def test_each_foot_has_one_contact_in_a_stride(yardstick, file, action, legs):
    contacts = api.measure(open_character(yardstick.DATA / "characters" / file, None, action))["contacts"]
    assert len(contacts) == len({each["foot"] for each in contacts}) == legs


def test_the_contacts_of_a_cycle_are_put_on_one_floor(yardstick):
    armature = open_character(yardstick.DATA / "characters" / "robot_expressive.glb", None, "Running")
    assert api.measure(armature)["sink"] > 0.05 * leg_length(armature)
    api.lock_feet(armature)
    assert api.measure(armature)["sink"] < 0.005 * leg_length(armature)


def test_a_swinging_foot_gives_way_before_its_knee_does(yardstick):
    armature = open_character(yardstick.DATA / "characters" / "godot_platformer_robot.glb", None, "run")

    def mean_bend():
        hip, knee, ankle = (places(armature, f"l-{bone}", range(25)) for bone in ("thigh", "leg", "foot"))
        thigh, shin = knee - hip, ankle - knee
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=1), (thigh * shin).sum(axis=1))).mean()

    before = mean_bend()
    api.lock_feet(armature)
    assert abs(mean_bend() - before) < 3
