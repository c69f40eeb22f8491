"""The review, judged by its pictures. Renders are tiny, and what needs no render has none."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from keyed_scenes import dipping_foot, even_cycle
from PIL import Image, ImageSequence
from review_strip import strip_of
from rig_builder import Sketch, build
from sine_walk import PERIOD, sine_walk

from footfall.cli.main import main
from footfall.geometry.mesh_ground import MeshGround
from footfall.geometry.rotations import move, undo_rigid
from footfall.review import theme
from footfall.review.curves import draw_curves
from footfall.review.props import tile_size, tiled_floor
from footfall.review.strides import find_strides
from footfall.scene.review import render_scene, review, skeleton_overlay
from footfall.scene.review.render_stride import read_take, shooting
from footfall.scene.review.text_outlines import outline

FILES = ["curves.png", "loop.gif", "report.json", "strip.png"]


def coloured(picture, side):
    return np.abs(np.asarray(picture, int) - theme.SIDES[side]).max(axis=-1) < 60


def skeleton_panels(armature, view="SIDE"):
    return np.hsplit(strip_of(armature, read_take(armature), view, 120, render=False), 8)


def state(scene):
    kinds = ("scenes", "objects", "meshes", "curves", "materials", "images", "worlds", "lights", "cameras", "fonts")
    return (
        {kind: getattr(bpy.data, kind).keys() for kind in kinds},
        (scene.frame_current, scene.frame_subframe, scene.render.engine, scene.render.filepath, scene.camera),
        [(obj.select_get(), obj.hide_viewport, obj.users, obj.matrix_world.copy()) for obj in scene.objects],
        [bone.matrix.copy() for obj in scene.objects if obj.pose for bone in obj.pose.bones],
    )


@pytest.fixture
def walker(scene):
    """Between two frames, with a pose that has not been keyed."""
    armature = sine_walk(frames=50)
    scene.frame_set(7, subframe=0.25)
    thigh = armature.pose.bones["thigh.L"]
    thigh.rotation_quaternion, thigh.rotation_euler = (0.8, 0.6, 0, 0), (1, 0, 0)
    bpy.context.view_layer.update()
    return armature


def test_a_review_writes_a_seamless_loop_at_the_scenes_speed_and_changes_nothing(scene, walker, tmp_path):
    scene.render.fps = 36
    before, folder = state(scene), tmp_path / 'новая "папка"'
    bpy.ops.footfall.review(directory=str(folder), size=48)
    assert state(scene) == before
    assert sorted(file.name for file in folder.iterdir()) == FILES
    assert Image.open(folder / "strip.png").height == 2 * 48

    loop = [
        (np.array(f.convert("RGB"), int), f.info["duration"])
        for f in ImageSequence.Iterator(Image.open(folder / "loop.gif"))
    ]
    assert len(loop) >= 16
    assert sum(delay for _, delay in loop) == pytest.approx(1000 * PERIOD / 36, abs=6)
    for half in np.split(np.array([pixels for pixels, _ in loop]), 2, axis=2):
        seam, *steps = np.abs(half - np.roll(half, 1, axis=0)).mean(axis=(1, 2, 3))
        assert 0.1 * max(steps) < min(steps) and 0.5 * min(steps) < seam <= max(steps)

    report = json.loads((folder / "report.json").read_text())
    assert report["format"] == 1 and report["contacts"]
    assert report["pictured"]["frame_end"] - report["pictured"]["frame_start"] == pytest.approx(PERIOD, abs=0.01)


@pytest.mark.parametrize("dressed", [True, False])
def test_the_render_stands_where_the_skeleton_does(scene, dressed):
    armature = sine_walk(frames=50)
    armature.rotation_euler.z = 2
    for child in armature.children:
        child.hide_render = not dressed
    with shooting(armature, read_take(armature), "SIDE", 80) as shoot:
        for picture in (0, 7):
            limbs = coloured(shoot.skeleton(picture), "LEFT") | coloured(shoot.skeleton(picture), "RIGHT")
            body = np.abs(shoot.render(picture).astype(int) - theme.BACKDROP).max(axis=-1) > 15
            assert body[:64][limbs[:64]].mean() > 0.95
            assert body[:64].mean() < 0.4


@pytest.mark.thorough
def test_a_long_skirt_does_not_hide_the_legs(scene):
    armature = sine_walk(frames=50)
    bpy.ops.mesh.primitive_cone_add(radius1=0.6, radius2=0.2, depth=1, location=(0, 0, 0.5))
    bpy.context.object.parent = armature
    assert bpy.context.object in render_scene.costume_of(armature)
    upper, _ = np.vsplit(strip_of(armature, read_take(armature), size=80), 2)
    for shins in np.hsplit(upper[52:66], 8):
        assert coloured(shins, "LEFT").any() and coloured(shins, "RIGHT").any()


def test_limbs_of_one_bone_are_drawn(scene):
    sketch = Sketch().chain("", "body head", (0, 0, 0.6), (0, 0, 1.15), (0, -0.02, 1.45), girth=0.16)
    sketch.chain("body", "arm.*", (0.26, 0, 1.1), (0.3, 0, 0.6), girth=0.06)
    armature = build(sketch.chain("body", "leg.*", (0.11, 0, 0.6), (0.11, 0, 0.03), girth=0.08))
    bpy.ops.footfall.generate_walk(frame_end=60)
    take = read_take(armature)
    assert not take.motion.bone_map.arms[0].forearm
    assert sum(stroke.side is not None for stroke in take.figure.strokes) == 4


def test_sides_follow_the_body_and_not_its_names(scene):
    armature = even_cycle(names=("foot.R", "foot.L"))
    for panel in skeleton_panels(armature, "FRONT"):
        left, right = (np.nonzero(coloured(panel, side))[1] for side in ("LEFT", "RIGHT"))
        assert left.mean() > right.mean() + 5


@pytest.mark.parametrize(("scale", "heading"), [(0.01, 1.0), (100, -2.5)])
@pytest.mark.thorough
def test_size_and_heading_do_not_change_the_picture(scene, scale, heading):
    armature = even_cycle()
    plain = np.array(skeleton_panels(armature))
    armature.scale, armature.rotation_euler.z = [scale] * 3, heading
    assert np.abs(np.array(skeleton_panels(armature), int) - plain).mean() < 0.5


@pytest.mark.thorough
def test_the_dip_is_plain_in_the_curves(scene):
    def shaded(armature):
        curves = draw_curves(read_take(armature), 1.0, outline).astype(int)
        return (np.abs(curves - (243, 190, 186)).max(axis=-1) < 3).sum()

    assert shaded(dipping_foot()) > 5000
    bpy.ops.wm.read_homefile(use_empty=True)
    assert shaded(even_cycle()) < 200


def test_the_floor_keeps_pace_with_the_feet_of_a_cycle_in_place(scene):
    take = read_take(even_cycle())
    assert take.floor_shift(len(take.shares) // 2) == pytest.approx((0, 0.6, 0), abs=0.2)


def test_a_foot_that_lands_twice_does_not_halve_the_stride(scene):
    take = read_take(sine_walk())
    firsts = [contact for contact in take.pattern.contacts if contact.leg == 0]
    twice = sorted([*firsts, *(replace(each, start=each.start + 12) for each in firsts)], key=lambda each: each.start)
    strides = find_strides(take.whole, replace(take.pattern, contacts=twice))
    assert [stride.end - stride.start for stride in strides] == pytest.approx([PERIOD] * 3, abs=0.01)


def test_on_a_bend_the_camera_and_the_floor_come_round_with_the_body(scene):
    armature = sine_walk(speed=0)
    pivot = bpy.data.objects.new("Pivot", None)
    scene.collection.objects.link(pivot)
    armature.parent, armature.delta_location = pivot, (-3, 0, 0)
    pivot.driver_add("rotation_euler", 2).driver.expression = "frame / 60"
    take = read_take(armature)
    assert take.track.turn == pytest.approx(PERIOD / 60, abs=1e-3)
    joints = take.figure.pose(take.motion.world.__getitem__)[[0, -1]]
    first, last = move(undo_rigid(take.track.at([0, take.track.distance]))[:, None], joints)
    assert first == pytest.approx(last, abs=1e-3)
    assert take.track.distance / tile_size(take.track, take.span) == pytest.approx(4)


@pytest.mark.thorough
def test_the_floor_is_the_named_ground_without_the_bridge_above_it(scene):
    corners = [(x, y, z - 0.02 * y) for z in (0, 2.2) for x, y in ((-9, 9), (9, 9), (0, -20))]
    take = read_take(sine_walk(frames=60), MeshGround(np.array(corners), np.array([(0, 1, 2), (3, 4, 5)])))
    floor = tiled_floor(take.track, take.ground, take.radius, take.span, cut_away=True)
    top = floor.points[floor.faces[(floor.colours != theme.WALL).any(axis=1)]]
    assert top[..., 2] == pytest.approx(-0.02 * top[..., 1])


def test_the_preview_range_chooses_the_stride(scene):
    armature = sine_walk(frames=150)
    scene.use_preview_range = True
    scene.frame_preview_end, scene.frame_preview_start = 150, 110
    stride = read_take(armature).strides[0]
    assert stride.start >= 110 and stride.end - stride.start == pytest.approx(PERIOD, abs=0.01)


def test_a_failure_midway_leaves_nothing_behind(scene, walker, tmp_path, monkeypatch):
    def fail(*_):
        raise MemoryError

    before = state(scene)
    monkeypatch.setattr("footfall.review.layout.render_panel", fail)
    with pytest.raises(MemoryError):
        review.review(walker, tmp_path / "out", size=32)
    assert state(scene) == before and not list(tmp_path.iterdir())


def test_stopping_keeps_the_earlier_review(scene, walker, tmp_path):
    (tmp_path / "curves.png").write_text("earlier")
    before, steps = state(scene), review.review_steps(walker, tmp_path, "SIDE", 32, "")
    while len(bpy.data.scenes) == 1:
        next(steps)
    steps.close()
    assert state(scene) == before
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"directory": f"{__file__}/below"}, "Cannot write in"),
        ({"size": 2049}, "from 32 to 2048"),
        ({"size": 0}, "from 32 to 2048"),
        ({"ground": "Nowhere"}, "no object or collection named"),
        ({}, "does not move"),
    ],
)
def test_refusals_come_before_any_rendering(scene, tmp_path, monkeypatch, keywords, message):
    bpy.ops.footfall.add_mannequin()
    scene.frame_end = 10
    monkeypatch.delattr(render_scene, "Studio")
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.footfall.review(**{"directory": str(tmp_path / "out")} | keywords)
    assert not list(tmp_path.iterdir())


def test_the_viewport_skeleton_follows_the_pose_and_changes_nothing(scene, walker):
    before = state(scene)
    bpy.ops.footfall.toggle_skeleton()
    assert skeleton_overlay.is_shown(walker) and state(scene) == before
    scene.frame_set(30)
    knee = walker.matrix_world @ walker.pose.bones["shin.L"].head
    red = np.concatenate([points for points, (r, _, b, _) in skeleton_overlay.lines(walker) if r > 2 * b])
    assert np.abs(red - np.array(knee)).max(axis=1).min() < 1e-5
    walker.data.bones["shin.L"].name = "renamed"
    assert skeleton_overlay.lines(walker) == []
    bpy.ops.footfall.toggle_skeleton()
    assert not skeleton_overlay.is_shown(walker)


@pytest.mark.thorough
def test_the_command_line_shows_progress_and_no_render_log(scene, tmp_path, capfd):
    dipping_foot()
    scene.render.fps = 240
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "cycle.blend"), copy=True)
    capfd.readouterr()
    assert main(["review", str(tmp_path / "cycle.blend"), "--size", "32", "--view", "three_quarter"]) == 0
    printed = capfd.readouterr()
    assert printed.out == f"Wrote {tmp_path / 'cycle_review'}\n" and "100%" in printed.err
    findings = json.loads((tmp_path / "cycle_review" / "report.json").read_text())["findings"]
    assert any(finding["bone"] == "FootBoneIK.L" and finding["frame"] == 20 for finding in findings)
