"""Gives walks other frames, with the same footprints and edits. They have yet to be solved again."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...geometry.arrays import Floats
from ...solver.timeline import Timeline
from ..animation import keys
from ..animation.action_details import curve_checksum
from ..core.transaction import Transaction
from ..state import nla_stack, saved_plan, walk_sequence
from ..state.control_objects import store, stored
from ..state.footprints import LAID, as_table, laid_footprints, read_footprints
from ..state.saved_walk import Walk, keyed_sliders, keys_of, settings_of, speed_keys
from ..state.solved_settings import last_record, save_record
from ..state.walk_settings import KEYED_SLIDERS
from .sequel import discard_sequel


def make_way(armature: Object, walk: Walk, start: int, end: int, change: Transaction) -> None:
    """Moves the later walks for one that is to have these frames. Those that touched go on touching."""
    walks = walk_sequence.generated_walks(armature, but=walk)
    later = [each for each in walks if each.frame_start > max(walk.frame_start, start)]
    _ripple(armature, later, walk.frame_end, end, change)


def close_gap(armature: Object, previous: Walk, start: int, end: int, change: Transaction) -> None:
    """Moves up the walks after one that had these frames, if it joined them to the `previous` one."""
    if walk_sequence.touch(previous.frame_end, start):
        later = [each for each in walk_sequence.generated_walks(armature) if each.frame_start > start]
        _ripple(armature, later, end, previous.frame_end, change)


def retime_walks(armature: Object, spans: dict[int, tuple[int, int]], change: Transaction, fps: float = 0.0) -> None:
    """`spans` has the new first and last solved frames, by serial. `fps` is a new frame rate, if there is one."""
    walks = [walk for walk in walk_sequence.generated_walks(armature) if walk.serial in spans]
    goes_later = {walk.serial: spans[walk.serial][1] > saved_plan.load_timeline(walk).last_frame for walk in walks}
    # In this order no strip runs into one that has yet to move.
    for walk in [*(w for w in walks if not goes_later[w.serial]), *(w for w in walks[::-1] if goes_later[w.serial])]:
        walk_sequence.require_frames(*spans[walk.serial])
        discard_sequel(armature, walk, change)
        nla_stack.slide(armature, walk, spans[walk.serial], change)
        _retime(walk, *spans[walk.serial], fps, change)


def _ripple(armature: Object, later: list[Walk], old_end: int, new_end: int, change: Transaction) -> None:
    spans = {}
    for walk in later:
        timeline = saved_plan.load_timeline(walk)
        did_touch = walk_sequence.touch(old_end, walk.frame_start)
        shift = new_end - old_end if did_touch else max(0, new_end - walk.frame_start)
        old_end, new_end = walk.frame_end, walk.frame_end + shift
        if shift:
            spans[walk.serial] = timeline.first_frame + shift, timeline.last_frame + shift
    retime_walks(armature, spans, change)


def _retime(walk: Walk, first: int, last: int, fps: float, change: Transaction) -> None:
    old = saved_plan.load_timeline(walk)
    fps = fps or old.frames_per_second
    new = Timeline(first, last, fps, math.ceil(old.samples_per_frame * old.frames_per_second / fps))
    slowing = new.duration_s / old.duration_s

    def new_frames(frames: Any) -> Floats:
        return new.frame_at(old.time_at(np.asarray(frames, float)) * slowing)

    plans = [saved_plan.load_plan(walk, as_edited).slowed(slowing) for as_edited in (False, True)]
    saved_plan.save_plan(walk, plans[0], new, change)
    saved_plan.save_edited(walk, plans[1], change)
    ends = {
        "frame_start": first + walk.frame_start - old.first_frame,
        "frame_end": last + walk.frame_end - old.last_frame,
    }
    supports = [
        each | {"from_frame": float(new_frames(each["from_frame"]))} for each in stored(walk, saved_plan.SUPPORTS) or ()
    ]
    store(walk, ends | {saved_plan.SUPPORTS: supports or None}, change)
    _retime_footprints(walk, new_frames, change)
    _retime_settings(walk, ends, new_frames, slowing, change)


def _retime_footprints(walk: Walk, new_frames: Callable[[Any], Floats], change: Transaction) -> None:
    for each in read_footprints(walk):
        timing: Any = each.obj
        for name, frame in zip(
            ("frame_down", "frame_up"), new_frames([each.now.frame_down, each.now.frame_up]), strict=True
        ):
            change.set(timing.footfall_footprint, name, frame)
    laid = laid_footprints(walk)
    frames = new_frames([(each.frame_down, each.frame_up) for each in laid]).tolist()
    laid = [replace(each, frame_down=down, frame_up=up) for each, (down, up) in zip(laid, frames, strict=True)]
    store(walk, {LAID: as_table(laid)}, change)


def _retime_settings(
    walk: Walk, ends: dict[str, int], new_frames: Callable[[Any], Floats], slowing: float, change: Transaction
) -> None:
    """So that Generate Walk keeps the new frames, and a speed that was given or keyed."""
    record, saved = last_record(walk), settings_of(walk)
    values = record.values | ends | {"speed": float(np.float32(record.values["speed"] / slowing))}
    checksums = dict(record.checksums)
    for name, value in (ends | {"speed": saved.speed / slowing}).items() if saved else ():
        change.set(saved, name, value)
    if curve := speed_keys(walk):
        was_as_solved = checksums.get("speed") == curve_checksum(curve)
        _retime_keys(curve, new_frames, 1 / slowing, change)
        checksums |= {"speed": curve_checksum(curve)} if was_as_solved else {}
    for curve in filter(None, (keys_of(walk, slider) for slider in KEYED_SLIDERS)):
        _retime_keys(curve, new_frames, 1, change)
    values |= {
        slider: now for slider, now in keyed_sliders(walk, values).items() if isinstance(values.get(slider), list)
    }
    save_record(walk, replace(record, values=values, checksums=checksums), change)


def _retime_keys(curve: FCurve, new_frames: Callable[[Any], Floats], factor: float, change: Transaction) -> None:
    parts = keys.read_all_parts(curve)
    change.on_failure(partial(keys.put_keys, curve, parts))
    points = {name: parts[name].T for name in ("co", "handle_left", "handle_right")}
    keys.put_keys(curve, {name: np.column_stack([new_frames(x), y * factor]) for name, (x, y) in points.items()})
