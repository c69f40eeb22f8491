"""Gives walks other frames, with the same footprints and edits. They have yet to be solved again."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...geometry.arrays import Floats
from ...solver.footprints import Footprint, FootprintEdit
from ...solver.planning.pauses import lengthened, paused
from ...solver.planning.plan import Plan
from ...solver.planning.request import Pause
from ...solver.style import SLIDERS
from ...solver.timeline import Timeline
from ..animation import keys
from ..core.transaction import Transaction
from ..state import nla_stack, saved_plan, walk_sequence
from ..state.control_objects import store, stored
from ..state.footprints import LAID, as_table, laid_footprints, read_footprints
from ..state.marks import marks_between, retime_marks
from ..state.saved_walk import Walk, keyed_sliders, setting_keys, settings_now, settings_of
from ..state.solved_settings import last_record, record_of, save_record
from ..state.walk_settings import KEYED_SLIDERS, WalkSettings, pauses_in, pauses_text, read_settings
from .fit_to_path import FITS
from .sequel import discard_sequel

FrameMap = Callable[[Any], Floats]  # from old frames to new ones
_PACE = SLIDERS["pace"]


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


def insert_pause(armature: Object, walk: Walk, frame: int, frames: int, change: Transaction) -> None:
    """Lengthens the walk by a pause, which becomes one of its settings."""
    old = saved_plan.load_timeline(walk)
    pause = Pause(float(old.time_at(np.array(frame))), frames / old.frames_per_second)
    plan, new = paused(saved_plan.load_plan(walk), pause, old), lengthened(old, pause.duration_s)
    discard_sequel(armature, walk, change)
    nla_stack.slide(armature, walk, (new.first_frame, new.last_frame), change)

    def new_frames(old_frames: Any) -> Floats:
        later: Floats = old_frames + frames * np.greater(old_frames, frame)
        return later

    # Until it is solved again, only the start of the edited plan is asked for.
    _put_in_time(walk, plan, saved_plan.load_plan(walk, as_edited=True), new, new_frames, 1.0, change)
    record, saved = last_record(walk), settings_of(walk)
    with_pause = pauses_text([*pauses_in(record.settings["pauses"]), (frame, frames)])
    save_record(walk, replace(record, values=record.values | {"pauses": with_pause}), change)
    if saved:
        change.set(saved, "pauses", pauses_text([*pauses_in(saved.pauses), (frame, frames)]))


def _ripple(armature: Object, later: list[Walk], old_end: int, new_end: int, change: Transaction) -> None:
    spans = {}
    for walk in later:
        timeline = saved_plan.load_timeline(walk)
        did_touch = walk_sequence.touch(old_end, walk.frame_start)
        shift = new_end - old_end if did_touch else max(0, new_end - timeline.first_frame)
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

    plan, edited = (saved_plan.load_plan(walk, as_edited).slowed(slowing) for as_edited in (False, True))
    _put_in_time(walk, plan, edited, new, new_frames, slowing, change)


def _put_in_time(
    walk: Walk, plan: Plan, edited: Plan, new: Timeline, new_frames: FrameMap, slowing: float, change: Transaction
) -> None:
    old = saved_plan.load_timeline(walk)
    ends = {
        "frame_start": new.first_frame + walk.frame_start - old.first_frame,
        "frame_end": new.last_frame + walk.frame_end - old.last_frame,
    }
    supports = [
        each | {"from_frame": float(new_frames(each["from_frame"]))} for each in stored(walk, saved_plan.SUPPORTS) or ()
    ]
    stretch = slowing * new.frames_per_second / old.frames_per_second
    _retime_settings(walk, ends, new_frames, slowing, stretch, change)
    saved_plan.save_plan(walk, plan, new, change)
    saved_plan.save_edited(walk, edited, change)
    store(walk, ends | {saved_plan.SUPPORTS: supports or None, FITS: None}, change)
    _retime_footprints(walk, plan, new, stretch, change)


def _retime_footprints(walk: Walk, plan: Plan, timeline: Timeline, stretch: float, change: Transaction) -> None:
    """Each goes with its contact in the plan. `stretch` is how many frames there now are for each that there was."""

    def as_planned(laid: Footprint) -> Footprint:
        falls = plan.footfalls[laid.leg]
        down, up = timeline.frame_at(np.array([falls.down[laid.number], falls.up[laid.number]])).tolist()
        return replace(laid, frame_down=down, frame_up=up)

    for each in read_footprints(walk):
        obj: Any = each.obj
        for name in ("frame_down", "frame_up"):
            own = (
                getattr(each.now, name) - getattr(each.laid, name)
                if FootprintEdit(each.laid, each.now).retimed_to
                else 0
            )
            change.set(obj.footfall_footprint, name, getattr(as_planned(each.laid), name) + stretch * own)
    store(walk, {LAID: as_table([*map(as_planned, laid_footprints(walk))])}, change)


def _retime_settings(
    walk: Walk, ends: dict[str, int], new_frames: FrameMap, slowing: float, stretch: float, change: Transaction
) -> None:
    """So that Generate Walk keeps the new frames and the new speed, with all that was keyed or marked in step."""
    record, saved, curves = last_record(walk), settings_of(walk), setting_keys(walk)
    now = record_of(walk, settings_now(walk)).checksums if saved else {}
    as_solved = [key for key, checksum in now.items() if checksum == record.checksums.get(key)]

    def retimed(settings: WalkSettings) -> WalkSettings:
        pauses = [(round(float(new_frames(at))), max(1, round(n * stretch))) for at, n in pauses_in(settings["pauses"])]
        is_natural = not (settings["speed"] or {"speed", "pace"} & curves.keys() or np.isclose(slowing, 1, atol=0.01))
        pace = {"pace": np.clip(settings["pace"] / slowing, _PACE.low, _PACE.high)} if is_natural else {}
        speeds = {
            key: float(np.float32(value)) for key, value in (pace | {"speed": settings["speed"] / slowing}).items()
        }
        return ends | speeds | {"pauses": pauses_text(pauses)}

    values = record.values | retimed(record.settings)
    if curves:  # Keys that are put back do not show until the frame changes.
        change.on_failure(partial(walk.settings.update_tag, refresh={"TIME"}))
    for key, curve in curves.items():
        if key in ("speed", *KEYED_SLIDERS):
            _retime_keys(curve, new_frames, 1 / slowing if key in ("speed", "pace") else 1, change)
    if saved:
        retime_marks(marks_between(saved.marks, walk.frame_start, walk.frame_end), new_frames, stretch, change)
        for name, value in retimed(read_settings(saved)).items():
            change.set(saved, name, value)
        now = record_of(walk, settings_now(walk)).checksums
    values |= {key: keyed for key, keyed in keyed_sliders(walk, values).items() if isinstance(values.get(key), list)}
    checksums = record.checksums | {key: now[key] for key in as_solved}
    save_record(walk, replace(record, values=values, checksums=checksums), change)


def _retime_keys(curve: FCurve, new_frames: FrameMap, factor: float, change: Transaction) -> None:
    parts = keys.read_all_parts(curve)
    change.on_failure(partial(keys.put_keys, curve, parts))
    points = {name: parts[name].T for name in ("co", "handle_left", "handle_right")}
    keys.put_keys(curve, {name: np.column_stack([new_frames(x), y * factor]) for name, (x, y) in points.items()})
