"""Speed as ratios that are measured in one run: `python3 dev.py bench [--character FILE] [PART ...]`."""

import argparse
import time
import tracemalloc
from collections.abc import Callable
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
GROWTH_FRAMES, GROWTH_ROUNDS = 800, 3
GROWING = "generate_walk", "measure", "lint_curves", "bake", "lock_feet"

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

    def nudge() -> None:
        [obj for obj in blender.data.objects if obj.get("footfall_role") == "footprint"][9].location.x += 0.002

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
            "update_walk, one footprint moved": seconds(blender.ops.footfall.update_walk, nudge, tries=4),
        }
        for _ in range(ROUNDS)
    ]
    best = {label: min(times[label] for times in rounds) for label in rounds[0]}
    for label, taken in best.items():
        print(f"{label:36}{1000 * taken:7.1f} ms{best['the baseline'] / taken:7.1f} times as fast")


def growth(load: Load) -> None:
    """Ten times the frames, by turns, in processor time.

    Times are means, since only a short job fits into the machine's best moment.
    """

    def short_and_long(cost: Cost) -> list[list[float]]:
        return [_costs(load, frames, cost) for frames in (GROWTH_FRAMES, 10 * GROWTH_FRAMES)]

    times = np.mean([short_and_long(partial(seconds, clock=time.process_time)) for _ in range(GROWTH_ROUNDS)], axis=0)
    peaks = np.array(short_and_long(_peak_bytes))
    for label, (short_s, long_s), (short_bytes, long_bytes) in zip(GROWING, times.T, peaks.T, strict=True):
        print(
            f"{label:14}{short_s:6.2f} s and {short_bytes / 1e6:3.0f} MB for {GROWTH_FRAMES} frames; "
            f"for ten times as many, {long_s / short_s:4.1f} times the time "
            f"and {long_bytes / short_bytes:4.1f} times the memory"
        )


def _costs(load: Load, frames: int, cost: Cost) -> list[float]:
    """Of the jobs in `GROWING`."""
    armature = load()
    generating = cost(lambda: api.generate_walk(armature, frame_start=1, frame_end=frames))
    return [generating, *(cost(partial(getattr(api, job), armature)) for job in GROWING[1:])]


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
