"""Speed as ratios that are measured in one run: `python3 dev.py bench [--character FILE] [PART ...]`."""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

import footfall
from footfall import api
from footfall.cli.load import open_character
from footfall.scene.animation import keys
from footfall.scene.core import versions
from footfall.scene.core.console import quiet

BONES, FRAMES, CROWD, ROUNDS = 24, 400, 100, 12
GROWTH_FRAMES = 1000

blender: Any = bpy
Job = Callable[[], object]
Load = Callable[[], Object]
Clock = Callable[[], float]
Cost = Callable[[Job], float]


def seconds(job: Job, prepare: Job = tuple, tries: int = 1, clock: Clock = time.perf_counter) -> float:
    """The quickest try, since whatever else the machine does can only add."""
    times = []
    for _ in range(tries):
        with quiet():
            prepare()
            start = clock()
            job()
            times.append(clock() - start)
    return min(times)


def baseline(load: Load, tries: int = 1) -> float:
    def by_script() -> None:
        for frame in range(FRAMES):
            for bone in blender.context.object.pose.bones[:BONES]:
                bone.keyframe_insert("rotation_quaternion", frame=frame)

    return seconds(by_script, lambda: load().animation_data_clear(), tries)


def one_walk(load: Load) -> None:
    """The jobs take turns with the baseline, so that a slow minute slows them all."""

    def generate() -> None:
        blender.ops.footfall.generate_walk(frame_start=1, frame_end=FRAMES)

    def walk_like_a_clip() -> None:
        hero, model = load(), api.add_mannequin()
        api.generate_walk(model, frame_end=120, style="SNEAK")
        api.bake(model)
        api.generate_walk(hero, frame_start=1, frame_end=FRAMES, like_object=model)
        blender.context.view_layer.objects.active = hero

    def update_after(prepare: Job) -> float:
        seconds(prepare)
        return seconds(blender.ops.footfall.update_walk, _nudge, tries=4)

    def load_as_a_stranger() -> None:
        """Footfall remembers the last rig that it saw."""
        api.generate_walk(api.add_mannequin("QUADRUPED"), frame_end=10)
        load()

    def in_bulk() -> None:
        frames, values = np.arange(float(FRAMES)), np.random.default_rng(0).random((FRAMES, 4))
        channels = [keys.Channel(f'["{bone}"]', frames, values) for bone in range(BONES)]
        keys.write(versions.new_action("Bulk", blender.context.object), channels)

    rounds = [
        {
            "the baseline": baseline(load),
            "bulk keys alone (the floor)": seconds(in_bulk),
            "generate_walk, the first": seconds(generate, load_as_a_stranger),
            "generate_walk, again": seconds(generate, tries=2),
            "update_walk, one footprint moved": update_after(tuple),
            "measure": seconds(blender.ops.footfall.measure),
            "lint_curves": seconds(blender.ops.footfall.lint_curves),
            "update_walk, with a learned style": update_after(walk_like_a_clip),
        }
        for _ in range(ROUNDS)
    ]
    best = {label: min(times[label] for times in rounds) for label in rounds[0]}
    for label, taken in best.items():
        print(f"{label:36}{1000 * taken:7.1f} ms{best['the baseline'] / taken:7.2f} times as fast")


def _nudge() -> None:
    [obj for obj in blender.data.objects if obj.get("footfall_role") == "footprint"][9].location.x += 0.002


def growth(load: Load) -> None:
    """Ten times the frames, in processor time and then in memory, since tracing that slows a job down.

    The short job is timed before and after the long one, and their mean counts, for the machine's speed drifts.
    """

    def costs(cost: Cost, share: int) -> Iterator[tuple[str, float]]:
        with tempfile.TemporaryDirectory() as folder:
            yield from ((label, cost(job)) for label, job in _growing_jobs(load, share * GROWTH_FRAMES, Path(folder)))

    def show(label: str, short: float, long: float, unit: str) -> None:
        growth = f"{long / short:4.1f} times that for ten times as many"
        print(f"{label:22}{short:7.2f} {unit:2} for {GROWTH_FRAMES} frames, and {growth}", flush=True)

    before, long_s, after = (dict(costs(partial(seconds, clock=time.process_time), share)) for share in (1, 10, 1))
    for label, taken in long_s.items():
        show(label, (before[label] + after[label]) / 2, taken, "s")
    short_bytes = dict(costs(_peak_bytes, 1))
    for label, peak in costs(_peak_bytes, 10):
        show(label, short_bytes[label] / 1e6, peak / 1e6, "MB")


def _growing_jobs(load: Load, frames: int, folder: Path) -> Iterator[tuple[str, Job]]:
    """Each job is to be run before the next is asked for, since it leaves the scene that the next one needs."""
    armature = load()
    yield "generate_walk", partial(api.generate_walk, armature, frame_start=1, frame_end=frames)
    _nudge()
    yield "update_walk", partial(api.update_walk, armature)
    yield "measure", partial(api.measure, armature)
    yield "lint_curves", partial(api.lint_curves, armature)
    yield "retime_walk", partial(api.retime_walk, armature, frame_end=frames - frames // 20)
    yield "pause_walk", partial(api.pause_walk, armature, frame=frames // 2)
    yield "bake", partial(api.bake, armature)
    yield "learning from a clip", partial(api.generate_walk, api.add_mannequin(), frame_end=48, like_object=armature)
    _flip_a_key(armature)
    yield "fix_curves", partial(api.fix_curves, armature)
    _make_it_slide(armature, frames)
    yield "lock_feet", partial(api.lock_feet, armature)
    armature = load()
    api.generate_walk(armature, frame_start=1, frame_end=frames)
    yield "bake, sparse", partial(api.bake, armature, sparse=True)
    yield "export", partial(api.export, armature, folder / "walk.glb")


def _flip_a_key(armature: Object) -> None:
    """Gives one key of a turning bone the opposite sign."""
    curves = versions.playing_curves(armature.animation_data)
    turning = [each for each in curves if each.data_path.endswith("quaternion") and len(each.keyframe_points) > 50]
    for curve in (each for each in turning if each.data_path == turning[0].data_path):
        curve.keyframe_points[50].co_ui[1] *= -1
        curve.update()


def _make_it_slide(armature: Any, frames: int) -> None:
    """Shakes the whole character, as a rough capture does."""
    times, animation = np.arange(1.0, frames + 1), armature.animation_data
    places = np.array(armature.location) + 0.004 * np.sin(np.outer(times, (0.9, 0.7, 0.5)))
    keys.write(animation.action, [keys.Channel("location", times, places)], versions.slot_of(animation))
    animation.action.update_tag()


def _peak_bytes(job: Job) -> float:
    """Of what Python and numpy hold."""
    tracemalloc.start()
    seconds(job)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def crowd(load: Load) -> None:
    def generate(label: str) -> None:
        taken = seconds(lambda: blender.ops.footfall.generate_walk(selected=True, frame_start=1, frame_end=FRAMES))
        print(f"{CROWD} {label}: {taken:.1f} s, {taken / script_s:.1f} times the baseline of {script_s:.2f} s")

    script_s, first = baseline(load, tries=5), load()
    armatures = [first, *(_copy_of(first) for _ in range(CROWD - 1))]
    for armature in armatures:
        armature.select_set(True)
    generate("first walks, straight ahead")
    for number, armature in enumerate(armatures):
        armature.footfall_settings.path = _wavy_path(2.0 * number)  # type: ignore[attr-defined]
    generate("characters on their own paths")
    print(f"They play at {_frames_a_second():.1f} frames a second live", end=", ", flush=True)
    _bake_all(armatures)
    print(f"and at {_frames_a_second():.1f} baked")


def _bake_all(armatures: list[Object]) -> None:
    """Each alone in a scene, since baking plays every frame of the scene."""
    for armature in armatures:
        alone = blender.data.scenes.new("Alone")
        alone.collection.objects.link(armature)
        with blender.context.temp_override(scene=alone, view_layer=alone.view_layers[0]):
            api.bake(armature)
        blender.data.scenes.remove(alone)


def _copy_of(armature: Object) -> Object:
    copy = armature.copy()
    blender.context.scene.collection.objects.link(copy)
    for child in armature.children:
        skin: Any = child.copy()
        skin.parent = copy
        for modifier in (each for each in skin.modifiers if each.type == "ARMATURE"):
            modifier.object = copy
        blender.context.scene.collection.objects.link(skin)
    return copy


def _wavy_path(x: float) -> Object:
    curve, along = blender.data.curves.new("Path", "CURVE"), np.linspace(0, 30, 8)
    spline = curve.splines.new("NURBS")
    spline.points.add(len(along) - 1)
    spline.points.foreach_set("co", np.c_[x + np.sin(along + x), -along, 0 * along, 1 + 0 * along].ravel())
    path: Object = blender.data.objects.new("Path", curve)
    blender.context.scene.collection.objects.link(path)
    return path


def _frames_a_second(frames: int = 40) -> float:
    return frames / seconds(
        lambda: [blender.context.scene.frame_set(frame) for frame in range(50, 50 + frames)], tries=2
    )


def main() -> None:
    parts = {"walk": one_walk, "growth": growth, "crowd": crowd}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--character", type=Path, help="a rigged character's file (default: the mannequin)")
    args = parser.parse_args()

    def load() -> Object:
        with quiet():
            blender.ops.wm.read_homefile(use_empty=True)
            return open_character(args.character) if args.character else api.add_mannequin()

    footfall.register()
    try:
        print(f"The baseline is keyframe_insert on {BONES} bones for {FRAMES} frames.")
        for part in args.parts or parts:
            parts[part](load)
    finally:
        footfall.unregister()


if __name__ == "__main__":
    main()
