"""Update Walk applies a changed setting whole, or leaves it for Generate Walk and says so."""

import re
from pathlib import Path

import bpy
import numpy as np
import pytest
from mannequin_helpers import controls, joints, key_speed, mannequin
from scenery import curve, leader, mark, ribbon

from footfall import api
from footfall.scene.state.saved_walk import active_walk, character_of
from footfall.scene.state.walk_settings import NAMED, PLAIN, POSE_SLIDERS, SLIDERS
from footfall.scene.walk import live_update
from footfall.solver.style import PRESETS

FRAMES = np.arange(1, 41, 3)
OTHER_VALUES = {
    "frame_start": 5, "frame_end": 30, "gait": "RUN", "speed": 0.8, "step_length": 0.5, "stance": 0.7,
    "phases": "0, 0.4", "from_standing": True, "to_standing": True, "seed": 3,
    "pace": 0.7, "stride": 0.8, "step_width": 2, "toe_out": 0.4, "limp": 0.8, "variation": 0.9,
    "bounce": 2, "sway": 2, "foot_lift": 3, "lean": 0.3, "slouch": 0.8, "crouch": 0.5,
    "arm_swing": 2, "elbow_bend": 0.8, "pauses": "20:8",
    "arm_swing_left": 2, "arm_swing_right": 0, "arm_hold_left": 1, "arm_hold_right": 0.5,
}  # fmt: skip
OF_OTHER_ANIMATION = "hand_over", "blend_time", "clip", "clip_part"  # tested in a shot that has some
OF_OTHER_THINGS = (
    "like",
    "look_at",
    "hand_",
    "mark",
    "path_offset",
    "idle",
    "jump",
)  # and these where there is such a thing
NEED_A_SCENE = (
    *OF_OTHER_ANIMATION,
    *(key for key in (*PLAIN, *NAMED) if key != "end_mark" and any(each in key for each in OF_OTHER_THINGS)),
)
CHANGES = [
    *((key, OTHER_VALUES[key]) for key in PLAIN if key not in ("style", *NEED_A_SCENE)),
    *(("style", preset) for preset in PRESETS if preset != "NEUTRAL"),
    *((key, None) for key in NAMED if key not in NEED_A_SCENE),
]


def slope():
    return ribbon("Slope", [(-9, -0.9), (9, 0.9)])


def change(armature, key, value):
    scenery = {"path": lambda: curve([(0, 0), (3, -3)]), "end_mark": lambda: mark(0, -0.4, 0), "ground": slope}
    setattr(
        armature.footfall_settings, key.replace("ground", "ground_object"), scenery[key]() if key in NAMED else value
    )


def left_in(*messages):
    """The keywords of the settings that these messages leave for Generate Walk."""
    keywords = {each.keywords["name"]: key for key, each in PLAIN.items()} | {NAMED[key][0]: key for key in NAMED}
    lists = re.findall(r"Left for Generate Walk[^:]*: ([^.\n]*)", "\n".join(messages))
    return {keywords[name] for names in lists for name in names.split(", ")}


def assert_left(armature, played, keywords, frames=FRAMES):
    assert left_in(*api.update_walk(armature).warnings) == keywords
    assert joints(armature, frames) == pytest.approx(played, abs=1e-4)


def walker(**settings):
    armature = mannequin()
    api.generate_walk(armature, frame_end=40, **settings)
    return armature, joints(armature, FRAMES)


@pytest.mark.parametrize(("key", "value"), CHANGES)
def test_a_setting_is_applied_as_generate_would_or_left_and_named(scene, key, value):
    armature, played = walker(variation=0.3)
    saved = armature.footfall_settings
    sliders = {slider: getattr(saved, slider) for slider in SLIDERS}
    change(armature, key, value)
    if key in POSE_SLIDERS:
        assert not api.update_walk(armature).warnings
    else:
        assert_left(armature, played, {key, *(each for each in SLIDERS if getattr(saved, each) != sliders[each])})
    updated = joints(armature, FRAMES)

    api.generate_walk(armature)
    generated = joints(armature, FRAMES)
    assert np.abs(generated - played).max() > 1e-3
    if key in POSE_SLIDERS:
        assert updated == pytest.approx(generated, abs=1e-4)
    assert_left(armature, generated, set())


@pytest.mark.parametrize(("key", "value"), [("limp", 0.8), ("style", "SNEAK"), ("ground", None), ("frame_end", 30)])
def test_live_update_leaves_a_setting_while_footprints_are_edited_and_follows_it_when_none_are(scene, key, value):
    armature = walker()[0]
    footprint = controls("footprint")[2]
    laid, footprint.location.x = footprint.location.x, footprint.location.x + 0.05
    api.update_walk(armature)
    played = joints(armature, FRAMES)
    character_of(armature).live_update = True
    live_update.follow_changes()
    change(armature, key, value)
    assert live_update.follow_changes()
    assert key in left_in(live_update.trouble_with(active_walk(armature)))
    assert joints(armature, FRAMES) == pytest.approx(played, abs=1e-4)

    footprint.location.x = laid
    assert live_update.follow_changes()
    followed = joints(armature, FRAMES)
    api.generate_walk(armature)
    assert joints(armature, FRAMES) == pytest.approx(followed, abs=1e-4)


def test_a_slider_that_was_applied_stays_applied_while_another_waits(scene):
    armature = walker()[0]
    saved = armature.footfall_settings
    saved.speed, saved.crouch = 0.5, 0.5
    assert left_in(*api.update_walk(armature).warnings) == {"speed"}
    crouching = joints(armature, FRAMES)
    saved.limp = 0.8
    assert_left(armature, crouching, {"speed", "limp"})
    saved.speed = saved.limp = 0
    assert_left(armature, crouching, set())
    api.generate_walk(armature)
    assert joints(armature, FRAMES) == pytest.approx(crouching, abs=1e-4)


def test_speed_keys_are_left_when_they_change_and_not_when_the_frame_does(scene):
    armature, played = walker()
    key_speed({1: 0.6, 40: 1.4})
    assert_left(armature, played, {"speed"})
    api.generate_walk(armature)
    played = joints(armature, FRAMES)
    scene.frame_set(25)
    assert_left(armature, played, set())
    key_speed({20: 0.3})
    assert_left(armature, played, {"speed"})
    api.generate_walk(armature, speed=1)
    assert_left(armature, joints(armature, FRAMES), set())


def test_a_path_is_left_when_it_is_reshaped_and_not_when_it_is_renamed_or_plays(scene):
    path = curve([(0, 0), (3, -3)])
    armature, played = walker(path=path)
    path.name = "Lane"
    assert_left(armature, played, set())
    path.data.splines[0].points[1].co.x = 1
    assert_left(armature, played, {"path"})
    api.generate_walk(armature, path=leader({1: (0, 0, 0), 40: (0, -1.5, 0)}))
    scene.frame_set(20)
    assert_left(armature, joints(armature, FRAMES), set())


def test_a_cleared_ground_is_still_walked_on_after_saving(scene, tmp_path):
    armature, played = walker(ground=ribbon("Kerb", [(-3, 0), (0.9, 0), (0.9, 0.15), (9, 0.15)]), style="HEAVY")
    armature.footfall_settings.ground_object, name = None, armature.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert_left(bpy.data.objects[name], played, {"ground"})


def test_a_ground_that_has_left_the_footprints_is_refused_unless_it_is_animated_and_carries_them(scene):
    ground = slope()
    armature, played = walker(ground=ground)
    ground.keyframe_insert("location", frame=1)
    ground.location.z = 0.2
    ground.keyframe_insert("location", frame=90)
    scene.frame_set(90)
    assert not api.update_walk(armature).warnings
    rise = joints(armature, FRAMES) - played
    assert rise[-1, :, 2] == pytest.approx(0.082, abs=2e-3)
    ground.animation_data_clear()
    ground.location.z = 0
    assert_left(armature, played, set())
    ground.location.z = 0.2
    with pytest.raises(api.Refusal, match="no longer on the ground 'Slope'.*Generate Walk"):
        api.update_walk(armature)
    assert joints(armature, FRAMES) == pytest.approx(played, abs=1e-6)


def test_a_walk_whose_settings_were_deleted_keeps_its_style(scene):
    armature, played = walker(style="SNEAK", ground=slope())
    bpy.data.batch_remove(controls("settings"))
    for _ in range(2):
        assert_left(armature, played, set())
    assert (armature.footfall_settings.style, armature.footfall_settings.frame_end) == ("SNEAK", 40)


def test_a_walk_of_the_first_release_tells_the_two_sorts_of_setting_apart(addon):
    path, frames = str(Path(__file__).parents[1] / "saved" / "format_1.blend"), np.arange(41, 71, 3)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert not api.update_walk(bpy.data.objects["Rig"]).warnings
    played = joints(bpy.data.objects["Rig"], frames)
    bpy.ops.wm.open_mainfile(filepath=path)
    armature = bpy.data.objects["Rig"]
    armature.footfall_settings.limp = 0.8
    assert_left(armature, played, {"limp"}, frames)
    armature.footfall_settings.limp, armature.footfall_settings.arm_swing = 0, 3
    assert not api.update_walk(armature).warnings
    assert np.abs(joints(armature, frames) - played).max() > 0.05
