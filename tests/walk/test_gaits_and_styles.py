"""Speeds, gaits and styles, as Blender plays them."""

import bpy
import numpy as np
import pytest
from bodies import body_of, styles
from hypothesis import given, settings
from mannequin_helpers import controls, hips, joints, key_speed, knee_jolt, mannequin, places, planted, walk
from scenery import curve, hills, stairs

from footfall import api
from footfall.scene.state.walk_settings import SLIDERS
from footfall.solver import gaits


@pytest.mark.parametrize(("speed", "stance"), [(0.5, (0.55, 0.72)), (1.8, (0.55, 0.72)), (3.4, (0.25, 0.48))])
def test_the_gait_follows_from_the_speed(scene, speed, stance):
    armature = mannequin()
    walk.generate_walk(frame_end=90, speed=speed)
    report = planted(armature)
    assert report["speed"] == pytest.approx(speed, rel=0.02)
    assert stance[0] < report["stance"] < stance[1]
    assert (report["flight"] > 0.08) == (speed > 2)
    assert knee_jolt(armature, range(1, 91)) < (21_000 if speed > 2 else 10_000)  # CMU's run 09_01 has 21,100.


def test_in_a_run_the_pelvis_falls_freely_between_steps(scene):
    scene.render.fps = 120
    armature = mannequin()
    walk.generate_walk(frame_end=200, speed=4.5)
    leaves, lands = (footprint.footfall_footprint for footprint in controls("footprint")[2:4])
    frames = np.arange(np.ceil(leaves.frame_up), lands.frame_down)
    assert 2 * np.polyfit(frames / 120, hips(armature, frames)[:, 2], 2)[0] == pytest.approx(-9.81, rel=0.2)


def test_a_keyed_speed_runs_stands_and_goes_on_and_its_keys_are_never_lost(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=200)
    action = key_speed({1: 1.2, 20: 1.2, 60: 3.5, 75: 3.5, 115: 0, 160: 0, 185: 1}).animation_data.action
    walk.generate_walk()
    assert np.ptp(hips(armature, [66, 67])[:, 1]) * 24 == pytest.approx(3.5, rel=0.02)
    assert np.ptp(hips(armature, [140, 150]), axis=0).max() < 0.01
    assert planted(armature)["flight"] > 0
    assert "muted" in api.generate_walk(armature, speed=1).warnings[0]
    assert np.ptp(hips(armature, [140, 164])[:, 1]) == pytest.approx(1, rel=0.01)
    walk.remove_walk()
    assert action.use_fake_user


def test_from_standing_shifts_the_weight_first_and_to_standing_ends_with_the_feet_together(scene):
    armature = mannequin()
    walk.generate_walk(frame_end=110, from_standing=True, to_standing=True)
    left, right = (places(armature, f"foot.{side}", [1, 110]) for side in "LR")
    assert left[:, 1:] == pytest.approx(right[:, 1:], abs=0.005)
    first = min(controls("footprint"), key=lambda obj: obj.footfall_footprint.frame_up)
    sway = np.diff(hips(armature, [1, first.footfall_footprint.frame_up])[:, 0])[0]
    assert sway * np.sign(first.location.x) < -0.01
    assert np.ptp(joints(armature, [109, 110]), axis=0).max() < 0.002
    planted(armature)


@settings(max_examples=8)
@given(styles)
def test_no_slider_makes_a_foot_slide_or_sink(addon, style):
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = mannequin()
    walk.generate_walk(frame_end=60, **{slider: getattr(style, slider) for slider in SLIDERS})
    planted(armature)


def test_the_presets_do_what_their_names_say(scene):
    armature, seen = mannequin(), {}
    for style in ("NEUTRAL", "BRISK", "TIRED", "SNEAK", "MARCH", "HEAVY", "LIMP"):
        walk.generate_walk(frame_end=80, style=style)
        pelvis, foot = hips(armature, range(1, 81)), places(armature, "foot.L", range(1, 81))
        down = [obj.footfall_footprint.frame_up - obj.footfall_footprint.frame_down for obj in controls("footprint")]
        seen[style] = -pelvis[-1, 1], pelvis[:, 2].mean(), foot[:, 2].max(), foot[:, 0].mean(), abs(down[2] - down[3])
    distance, height, lift, width, unevenness = ({style: row[i] for style, row in seen.items()} for i in range(5))
    assert distance["TIRED"] < distance["NEUTRAL"] < distance["BRISK"]
    assert (min(height, key=height.get), max(width, key=width.get)) == ("SNEAK", "HEAVY")
    assert lift["MARCH"] > 1.3 * lift["NEUTRAL"]
    assert max(unevenness, key=unevenness.get) == "LIMP"


def test_a_style_of_ones_own_is_saved_as_a_preset(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(bpy.utils, "user_resource", lambda *_, **__: str(tmp_path))
    armature = mannequin()
    walk.generate_walk(frame_end=30, crouch=0.5, seed=7)
    walk.save_style(name="Prowl")
    walk.generate_walk(reset=True, frame_end=30)
    bpy.ops.script.execute_preset(filepath=str(tmp_path / "Prowl.py"), menu_idname="FOOTFALL_MT_styles")
    assert (armature.footfall_settings.crouch, armature.footfall_settings.seed) == (0.5, 7)


@pytest.mark.parametrize(
    ("kind", "gait"),
    [
        *(("QUADRUPED", gait.name) for gait in gaits.GAITS if 4 in gait.legs and not gait.hooves),
        ("HEXAPOD", "TRIPOD"),
        ("HEXAPOD", "WAVE"),
    ],
)
def test_an_animals_feet_land_in_its_gaits_order(scene, kind, gait):
    scene.render.fps = 48
    armature = mannequin(kind)
    walk.generate_walk(frame_end=200 if gait == "WAVE" else 110, gait=gait)
    contacts, legs = planted(armature)["contacts"], armature.footfall_rig.legs
    feet = [leg.foot or leg.segments[-1].bone for leg in legs]
    landings = [
        [each["frame_start"] for each in contacts if each["foot"] == foot and each["frame_start"] > 1] for foot in feet
    ]
    phases = (np.array([own[0] for own in landings]) - landings[0][0]) / np.diff(landings[0])[0]
    wanted = gaits.Repertoire.of(body_of(kind)).named(gait).phases(len(legs))
    assert (phases - wanted + 0.5) % 1 == pytest.approx(0.5, abs=0.04)


def test_an_animal_changes_gait_with_its_keyed_speed(scene):
    armature = mannequin("QUADRUPED")
    walk.generate_walk(frame_end=150)
    key_speed({1: 0, 8: 0, 80: 5.5, 90: 5.5, 140: 0})
    walk.generate_walk()
    assert planted(armature)["flight"] > 0


@pytest.mark.parametrize(("kind", "ground"), [("QUADRUPED", hills), ("HEXAPOD", hills), ("QUADRUPED", stairs)])
def test_an_animal_follows_a_path_over_a_ground(scene, kind, ground):
    armature, path = mannequin(kind), curve([(0, 0), (0.6, -1.5), (-0.3, -3), (0, -6)], "BEZIER")
    walk.generate_walk(frame_end=140, path=path.name, ground=ground().name)
    planted(armature)


@pytest.mark.thorough
@pytest.mark.parametrize("character", ["makehuman_mixamo_rig.blend", "m2m_human_unreal_names.glb"])
def test_a_real_character_walks_like_a_person(yardstick, character):
    body = yardstick.load(yardstick.DATA / "characters" / character)
    walk.generate_walk(frame_start=1, frame_end=100)
    footing, likeness = yardstick.footing(body, 1, 100), yardstick.likeness(body, 1, 100)
    assert footing["drift_mm"] <= 0.02
    assert max(footing["sink_mm"], footing["hover_mm"]) <= 5
    assert likeness["mean"] <= 0.8
    assert max(likeness.values()) <= 1.4
    assert yardstick.knee_jolt(body, 1, 100) <= 9000
