"""Makes the manual's pictures again, in docs/images/: `python3 dev.py pictures [NAME ...]`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import footfall
from footfall import api
from footfall.analysis.contacts.records import without_glimpses
from footfall.geometry.arrays import Floats, Z, cross, vector
from footfall.review import theme
from footfall.review.camera import Camera, CameraTrack, aim, frame
from footfall.review.canvas import Pixels
from footfall.review.layout import labelled, render_panel
from footfall.review.png import encode_png
from footfall.review.props import Prop
from footfall.review.stride_data import Take
from footfall.scene.core.versions import playing_curves
from footfall.scene.review import render_scene as studios
from footfall.scene.review.render_scene import costume_of, open_studio
from footfall.scene.review.render_stride import read_take, shooting
from footfall.scene.review.review import CURVES, LOOP, STRIP, review
from footfall.scene.review.text_outlines import outline
from footfall.scene.world.grounds import read_ground

IMAGES = Path(__file__).resolve().parent / "images"
STYLES = ("NEUTRAL", "BRISK", "TIRED", "SNEAK", "MARCH", "STRUT", "HEAVY", "LIMP")
CLIPS = IMAGES.parents[2] / "shared" / "data" / "clips"
CAPTURES = {
    "Zombie": "cmu_104_41_zombie",
    "March": "cmu_138_01_march",
    "Old": "cmu24_137_33_old",
    "Crouch": "cmu24_136_09_crouch",
    "Depressed": "cmu24_105_14_depressed",
    "Chicken": "cmu24_137_08_chicken",
    "Tiptoe": "cmu24_136_27_tiptoe",
}
STEPS, RISE, GOING, LANDING = 6, 0.17, 0.3, 1.7

blender: Any = bpy


def walk() -> None:
    """The README's strip and loop, and the curves."""
    armature = mannequin()
    blender.ops.footfall.generate_walk(frame_end=120)
    with tempfile.TemporaryDirectory() as folder:
        review(armature, folder, size=300)
        for name in (STRIP, LOOP, CURVES):
            shutil.copy(Path(folder, name), IMAGES)


def styles() -> None:
    columns = []
    for style in STYLES:
        armature = mannequin()
        blender.ops.footfall.generate_walk(frame_end=160, style=style)
        columns.append(two_poses(armature, style.title()))
    save("styles.png", np.hstack(columns))


def like() -> None:
    """Needs the captures, which are not in this repository."""
    columns = []
    for title, clip in CAPTURES.items():
        armature = mannequin()
        blender.ops.import_anim.bvh(filepath=str(CLIPS / f"{clip}.bvh"), use_fps_scale=True)
        api.generate_walk(armature, frame_end=160, like_object=clip)
        columns.append(two_poses(armature, title))
    save("like.png", np.hstack(columns))


def two_poses(armature: Object, label: str) -> Pixels:
    """Just after the left foot has landed, and as the right foot passes. All walks come out at one scale."""
    take = read_take(armature)
    room = take.track.start + np.array([(0, -0.65, 0), (0, 0.6, 1.85)])
    with shooting(armature, take, "SIDE", 260) as shoot:
        shoot.camera = take.camera("SIDE", 260, {0: room})
        landing, passing = (shoot.render(take.panels[panel]) for panel in (0, 2))
    return np.vstack([labelled(landing, label, outline), labelled(passing, "", outline)])


def stairs() -> None:
    armature, flight = mannequin(), staircase()
    curve = blender.data.curves.new("Route", "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(1)
    spline.points.foreach_set("co", (0, 0, 0, 1, 0, -(2 * LANDING + STEPS * GOING - 1), 0, 1))
    route = added("Route", curve)
    blender.ops.footfall.generate_walk(frame_end=160, path=route.name, ground=flight.name)
    take = read_take(armature, read_ground(flight))
    midway = np.abs(take.whole.hips[:, 1] + LANDING + (STEPS - 3) * GOING / 2).argmin()
    landing = min((contact.start for contact in take.pattern.contacts), key=lambda start: abs(start - midway))
    with open_studio([*costume_of(armature), flight]) as studio:
        studio.go_to(take.whole.frames[landing])
        studio.add_prop(footprints(take))
        place = aim(
            CameraTrack(np.zeros(3), 0, 0, 0, 0), np.zeros(1), np.radians(-125), "SIDE", np.array([-0.25, 0.25])
        )
        picture = studio.render(frame(place, [studio.surface()], 520), 0, depth=20)
    save("stairs.png", render_panel(picture, outline))


def tutorial() -> None:
    """Five moments of the shot at once."""
    armature, flight, scene = mannequin(), staircase(half_width=2.8, before=2.2), blender.context.scene
    flight.location, flight.rotation_euler.z = (1.0, -1.8, 0), np.pi / 2
    blender.ops.mesh.primitive_cube_add(size=1, location=(0, -3.9, 0.38), scale=(1.2, 0.7, 0.76))
    table, door = blender.context.object, added("Door", None)
    door.location = 6, -3, 2
    api.generate_walk(armature, frame_end=288, from_standing=True, look_at=door)
    for scene.cursor.location, heading, timing in (((0, -3, 0), 0, (90, 60)), ((4.4, -2.6, 0), np.pi / 2, (288, 0))):
        mark: Any = api.add_mark(armature)
        mark.rotation_euler.z, (mark.footfall_mark.frame, mark.footfall_mark.wait) = heading, timing
    settings: Any = armature.footfall_settings  # type: ignore[attr-defined]
    for slider, keys in {"look_at_weight": {100: 0, 115: 1, 140: 1, 160: 0}, "slouch": {130: 0, 190: 1}}.items():
        for frame_number, value in keys.items():
            setattr(settings, slider, value)
            settings.keyframe_insert(slider, frame=frame_number)
    api.generate_walk(armature, ground=flight)
    place = aim(
        CameraTrack(np.zeros(3), 0, 0, 0, 0), np.zeros(1), np.radians(-28), "THREE_QUARTER", np.array([-0.5, 0.5])
    )
    camera = frame(place, [np.array([(-0.9, -4.4, 0), (-0.9, 0.4, 1.9), (5.2, -2.2, 2.9), (5.2, -4, 0)])], 520)
    with open_studio([*costume_of(armature), flight, table]) as studio:
        studio.add_prop(footprints(read_take(armature, read_ground(flight))))
        save("tutorial.png", all_at_once(studio, camera, (1, 128, 186, 230, 280)))


def jumps() -> None:
    armature, blocks = mannequin(), blender.data.collections.new("Blocks")
    blender.context.scene.collection.children.link(blocks)
    for start, end, top in ((-1, 3, 0), (5, 8.2, 0), (8.2, 10, 0.6)):
        blender.ops.mesh.primitive_cube_add(
            size=1, location=(0, -(start + end) / 2, (top - 0.5) / 2), scale=(1.2, end - start, top + 0.5)
        )
        blocks.objects.link(blender.context.object)
    api.generate_walk(armature, frame_end=190, ground=blocks, jumps=True, to_standing=True)
    place = aim(CameraTrack(np.zeros(3), 0, 0, 0, 0), np.zeros(1), np.radians(-90), "SIDE", np.array([-0.1, 0.1]))
    camera = frame(place, [np.array([(0, -1, -0.4), (0, -9.8, 2.5)])], 760)
    with open_studio([*costume_of(armature), *blocks.objects]) as studio:
        save("jumps.png", all_at_once(studio, camera, (28, 42, 50, 56, 65, 82, 129, 141, 185))[200:570])


def all_at_once(studio: studios.Studio, camera: Camera, moments: tuple[int, ...]) -> Pixels:
    """Each pixel comes from the moment that differs most from the empty set."""
    exposures = []
    for moment in moments:
        studio.go_to(moment)
        exposures.append(render_panel(studio.render(camera, 0, depth=30), outline))
    apart = np.abs(exposures - np.median(exposures, axis=0)).sum(axis=-1, keepdims=True)
    picture: Pixels = np.take_along_axis(np.array(exposures), apart.argmax(axis=0)[None], axis=0)[0]
    return picture


def animals() -> None:
    panels = []
    for kind in ("QUADRUPED", "HEXAPOD"):
        armature = mannequin(kind)
        blender.ops.footfall.generate_walk(frame_end=120)
        with shooting(armature, read_take(armature), "THREE_QUARTER", 240) as shoot:
            panels += [labelled(shoot.skeleton(2), kind.title(), outline), shoot.render(2)]
    save("animals.png", np.hstack(panels))


def lock() -> None:
    """One contact in a long exposure, before and after: what holds still is sharp, and what slides is a blur."""
    armature = mannequin()
    blender.ops.footfall.generate_walk(frame_end=80)
    blender.ops.footfall.bake()
    for frame_number, ahead in ((1, 0), (80, 1)):  # The travel is a quarter too long, as after a careless retarget.
        armature.location.y = -ahead
        armature.keyframe_insert("location", frame=frame_number)
    for key in (key for curve in playing_curves(armature.animation_data) for key in curve.keyframe_points):
        key.interpolation = "LINEAR"
    take, panels = read_take(armature), []
    contact = next(each for each in take.pattern.contacts if each.leg == 1 and each.start > 60)
    samples = np.linspace(contact.start, contact.end, 21)[4:-4].astype(int)
    middle = take.whole.legs[1].marks[samples].mean(axis=(0, 1)) * (1, 1, 0)
    place = aim(CameraTrack(middle, 0, 0, 0, 0), np.zeros(1), np.radians(-90), "SIDE", np.zeros(2))
    camera = frame(place, [middle + np.array([(0, -0.3, 0.02), (0, 0.3, 0.4)])], 300)
    for label in ("Before", "After"):
        if label == "After":
            blender.ops.footfall.lock_feet()
        with open_studio(costume_of(armature)) as studio:
            exposures = []
            for moment in take.whole.frames[samples]:
                studio.go_to(moment)
                exposures.append(render_panel(studio.render(camera, 0, depth=5), outline))
        panels.append(labelled(np.mean(exposures, axis=0).round().astype(np.uint8), label, outline))
    save("lock.png", np.hstack(panels))


def mannequin(kind: str = "BIPED") -> Object:
    blender.ops.wm.read_homefile(use_empty=True)
    blender.ops.footfall.add_mannequin(kind=kind)
    armature: Object = blender.context.view_layer.objects.active
    return armature


def staircase(half_width: float = 0.55, before: float = 0.5) -> Object:
    """A landing, the steps and another landing, rising the way that the mannequin faces."""
    nosings = 0.5 - LANDING - GOING * np.arange(STEPS)
    along = np.r_[before, np.repeat(nosings, 2), nosings[-1] - LANDING - GOING]
    profile = np.c_[np.r_[along, along[[-1, 0]]], np.r_[np.repeat(RISE * np.arange(STEPS + 1), 2), -0.08, -0.08]]
    count = len(profile)
    treads = [(i, (i + 1) % count, count + (i + 1) % count, count + i) for i in range(count)]
    mesh = blender.data.meshes.new("Stairs")
    sides = [range(count)[::-1], range(count, 2 * count)]
    mesh.from_pydata([(x, y, z) for x in (-half_width, half_width) for y, z in profile], [], treads + sides)
    return added("Stairs", mesh)


def footprints(take: Take) -> Prop:
    """Empties do not render, so this is a sole wherever a foot lay flat."""
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    shape = vector((1 + np.cos(turn)) / 2, np.sin(turn) * (0.19 + 0.05 * np.cos(turn)), 0)
    soles: list[Floats] = []
    contacts = without_glimpses(take.pattern.contacts, len(take.whole.frames))
    for contact in contacts:
        marks = take.whole.legs[contact.leg].marks[contact.start : contact.end]
        heel, _, tip = marks[np.ptp(marks[..., 2], axis=1).argmin()]
        soles.append(heel + 0.003 * Z + shape @ np.array([tip - heel, cross(Z, tip - heel), Z]))
    colours = [theme.SIDES[take.whole.legs[contact.leg].map.side] for contact in contacts]
    return Prop(np.concatenate(soles), np.arange(len(soles) * len(turn)).reshape(len(soles), -1), np.array(colours))


def added(name: str, data: object) -> Object:
    obj: Object = blender.data.objects.new(name, data)
    blender.context.scene.collection.objects.link(obj)
    return obj


def save(name: str, picture: Pixels) -> None:
    (IMAGES / name).write_bytes(encode_png(picture))


def main(names: list[str]) -> None:
    pictures = {make.__name__: make for make in (walk, styles, like, stairs, tutorial, jumps, animals, lock)}
    if set(names) - set(pictures):
        sys.exit(f"The pictures are: {', '.join(pictures)}")
    IMAGES.mkdir(exist_ok=True)
    studios.SAMPLES = 96  # Grain is what makes a picture large.
    footfall.register()
    try:
        for name in names or pictures:
            pictures[name]()
    finally:
        footfall.unregister()


if __name__ == "__main__":
    main(sys.argv[1:])
