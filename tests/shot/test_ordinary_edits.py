"""What animators do to any character with Blender's own tools, they may do to one that walks."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenery import curve, ribbon
from shots import Actor, go_to, reopened, strip_of

from footfall import api
from footfall.scene.state.saved_walk import walks_of

FRAMES = np.arange(1, 60, 2.3)
BETWEEN_KEYS = 0.01  # A swinging leg that is let go of takes a straighter way from frame to frame.
MOVE = Matrix.Translation((2, 1, 0)) @ Matrix.Rotation(0.7, 4, "Z")


def moved(points):
    return points @ np.array(MOVE)[:3, :3].T + np.array(MOVE)[:3, 3]


def walking(actor, **settings):
    bpy.context.scene.frame_end = 60
    actor.walk(frame_end=60, **settings)
    actor.footprints()[3].location.x += 0.06
    actor.update()
    return actor.joints(FRAMES)


def move(armature):
    armature.matrix_world = MOVE @ armature.matrix_world


@pytest.mark.parametrize("has_path", [False, True])
def test_a_moved_character_plays_whole_and_update_adopts_the_move(addon, actor, tmp_path, has_path):
    played = walking(actor, path=curve([(0, 0), (1, -3)]) if has_path else None)
    move(actor.armature)
    assert actor.drift(1, 60) <= 0.1
    addon.unregister()
    try:
        reopened(tmp_path)
        assert actor.joints(FRAMES) == pytest.approx(moved(played), abs=BETWEEN_KEYS)
    finally:
        addon.register()
    go_to(33)
    assert not actor.update()
    assert actor.joints(FRAMES) == pytest.approx(moved(played), abs=1e-3)
    assert actor.ball_drift() < 0.01


@pytest.mark.parametrize("playhead", [1, 45])
def test_a_copy_plays_whole_and_gets_a_walk_of_its_own(actor, playhead):
    played = walking(actor)
    go_to(playhead)
    for mesh in actor.armature.children:
        mesh.select_set(True)
    bpy.ops.object.duplicate()
    move(bpy.context.object)
    copy = Actor(bpy.context.object)
    assert copy.joints(FRAMES) == pytest.approx(moved(played), abs=BETWEEN_KEYS)
    assert copy.drift(1, 60) <= 0.1
    copy.update()
    assert copy.joints(FRAMES) == pytest.approx(moved(played), abs=1e-3)
    assert len(copy.footprints()) == len(actor.footprints())
    copy.walk(speed=0.7)
    assert copy.places(copy.hips, [1])[0, :2] == pytest.approx(moved(actor.places(actor.hips, [1]))[0, :2], abs=0.02)
    assert actor.joints(FRAMES) == pytest.approx(played, abs=1e-6)
    api.remove_walk(actor.armature)
    assert copy.ball_drift() < 0.01


@pytest.mark.parametrize(("shift", "scale"), [(20, 1), (0, 2), (11, 1.5)])
def test_a_strip_that_is_slid_or_scaled_plays_whole_and_update_adopts_it(actor, shift, scale):
    actor.walk(frame_end=61)
    played, strip = actor.joints(FRAMES), strip_of(actor.armature)
    strip.frame_start_ui += shift
    strip.scale = scale
    frames, span = 1 + shift + (FRAMES - 1) * scale, (1 + shift, round(1 + shift + 60 * scale))
    assert actor.joints(frames) == pytest.approx(played, abs=BETWEEN_KEYS)
    assert actor.ball_drift(lambda frame: 1 + shift + (frame - 1) * scale) <= 0.1
    balls = actor.places(actor.balls[0], frames)
    actor.update()
    strip, saved = strip_of(actor.armature), actor.armature.footfall_settings
    assert (strip.frame_start, strip.frame_end) == (saved.frame_start, saved.frame_end) == span
    assert actor.places(actor.balls[0], frames) == pytest.approx(balls, abs=BETWEEN_KEYS if scale == 1 else 0.08)
    assert actor.drift(*span) <= 0.02


def test_another_frame_rate_is_named_and_the_seconds_can_be_kept(actor):
    actor.walk(frame_end=49, speed=1.3)
    actor.walk(name="Next", frame_start=50, frame_end=73, speed=1.3)
    actor.footprints()[-2].location.x += 0.05
    actor.update("Walk")
    played, scene = actor.places(actor.balls[0], np.arange(1, 74, 2)), bpy.context.scene
    scene.render.fps = 60
    [warning] = actor.update("Walk")
    assert "2.5 times as fast" in warning and "Keep Seconds" in warning
    bpy.ops.footfall.keep_seconds()
    assert actor.places(actor.balls[0], np.arange(1, 182, 5)) == pytest.approx(played, abs=0.01)
    assert not actor.update("Walk")
    assert actor.drift(1, 181) <= 0.02
    with pytest.raises(api.Refusal, match="no walk that was made at another"):
        api.keep_seconds(actor.armature)


def three_walks(actor):
    """The last has a footprint moved sideways."""
    for name, start in (("A", 1), ("B", 41), ("C", 81)):
        actor.walk(name=name, frame_start=start, frame_end=start + 39)
    last_walks(actor)[3].location.x += 0.1
    actor.update("C")


def last_walks(actor):
    return [obj for obj in actor.footprints() if " C " in obj.name]


def assert_follows_on(actor, spans):
    assert [(walk.frame_start, walk.frame_end) for walk in walks_of(actor.armature)] == spans
    assert actor.lurch(1, spans[-1][1]) <= 100
    assert actor.drift(1, spans[-1][1]) <= 0.02
    sideways = np.abs([obj.location.x for obj in last_walks(actor)])
    assert np.abs(sideways - np.median(sideways)).max() > 0.02
    assert "1 of them edited" in actor.walk(name="C")[0]


def test_later_walks_follow_on_when_one_is_removed(actor):
    three_walks(actor)
    assert not api.remove_walk(actor.armature, "B").warnings
    assert_follows_on(actor, [(1, 40), (41, 80)])


def test_later_walks_follow_on_when_one_is_lengthened(actor):
    three_walks(actor)
    assert not actor.walk(name="A", frame_end=57)
    assert_follows_on(actor, [(1, 57), (58, 97), (98, 137)])


def test_another_walk_keeps_the_ground(actor):
    slope = ribbon("Slope", [(-2, -0.2), (12, 1.2)])
    actor.walk(frame_end=40, ground=slope)
    actor.walk(name="Walk 2", frame_start=41, frame_end=80)
    assert len(walks_of(actor.armature)) == 2
    assert actor.armature.footfall_settings.ground_object == slope
