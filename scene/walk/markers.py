"""A walk's marks, waits and footfalls as markers on the timeline."""

import json
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...geometry.signals import runs
from ...solver.body.body import Body
from ...solver.planning.plan import Plan
from ...solver.timeline import Timeline
from ..core.transaction import Transaction
from ..state.control_objects import store
from ..state.saved_walk import Walk

MARK_NAMES = "mark_names"  # on a walk's entry, as JSON: of the marks that its plan has the times of
_SHOWN = "markers"  # likewise: the name and the frame of each marker that it has made
_STANDING = 1e-6  # leg lengths from the mark, and radians
_STALLED = 0.5

Marker = tuple[str, int]


def show_markers(
    walk: Walk, body: Body, plan: Plan, timeline: Timeline, with_footfalls: bool, change: Transaction
) -> None:
    moments = [*_of_marks(walk, body, plan, timeline), *_of_pauses(plan)]
    for leg, falls in zip(body.legs, plan.footfalls, strict=True) if with_footfalls else ():
        moments += [("L" if leg.side < 0 else "R", time_s) for time_s in falls.down.tolist()]
    frames = ((name, round(float(timeline.frame_at(np.array(time_s))))) for name, time_s in moments)
    _put(walk, [each for each in frames if timeline.first_frame <= each[1] <= timeline.last_frame], change)


def discard_markers(walk: Walk, change: Transaction) -> None:
    _put(walk, [], change)


def _of_marks(walk: Walk, body: Body, plan: Plan, timeline: Timeline) -> list[tuple[str, float]]:
    if not (names := json.loads(walk.get(MARK_NAMES, "[]"))):
        return []
    times, progress, moments = plan.trajectory.times, plan.trajectory.progress(body) / body.leg_length, []
    for name, time_s in zip(names, plan.marks_s.tolist(), strict=False):
        leaves = np.searchsorted(progress, np.interp(time_s, times, progress) + _STANDING)
        leaves_s = float(times[min(leaves, len(times) - 1)])
        moments += [(name, time_s), *[("Go", leaves_s)] * ((leaves_s - time_s) * timeline.frames_per_second > 1.5)]
    return moments


def _of_pauses(plan: Plan) -> list[tuple[str, float]]:
    stalls = () if plan.cadence.stalled is None else runs(plan.cadence.stalled > _STALLED)
    times = plan.trajectory.times
    return [moment for start, end in stalls for moment in (("Pause", times[start]), ("Go", times[end - 1]))]


def _put(walk: Walk, wanted: list[Marker], change: Transaction) -> None:
    """A marker that the animator has moved or renamed is theirs, and stays."""
    shown: list[Marker] = [(name, frame) for name, frame in json.loads(walk.get(_SHOWN, "[]"))]
    if shown or wanted:
        change.on_success(partial(_replace, shown, wanted))
        store(walk, {_SHOWN: json.dumps(wanted)}, change)


def _replace(old: list[Marker], new: list[Marker]) -> None:
    markers: Any = bpy.context.scene.timeline_markers
    found = {(marker.name, marker.frame): marker for marker in markers}
    for gone in (set(old) - set(new)) & found.keys():
        markers.remove(found[gone])
    for name, frame in dict.fromkeys(each for each in new if each not in found):
        markers.new(name, frame=frame).select = False
