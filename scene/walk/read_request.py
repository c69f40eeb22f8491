"""From a walk's settings to the request that the solver plans a trajectory for."""

from functools import partial
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import resample
from ...solver.planning.path import Waypoint, beside
from ...solver.planning.request import Mark, Pause, TrajectoryRequest
from ...solver.planning.trajectory import Trajectory
from ...solver.timeline import Timeline
from ..core.transaction import Transaction
from ..rig.placement import Placement
from ..state.marks import SIDES, marks_between
from ..state.walk_settings import WalkSettings, pauses_in
from ..world import paths


def read_request(
    settings: WalkSettings, keyed: FCurve | None, placement: Placement, timeline: Timeline, change: Transaction
) -> TrajectoryRequest:
    path, mark = settings["path"], settings["end_mark"]
    is_curve = path is not None and path.type == "CURVE"
    pauses = [
        pause for pause in pauses_in(settings["pauses"]) if timeline.first_frame <= pause[0] <= timeline.last_frame
    ]
    if path and not is_curve and (mark or settings["marks"] or pauses):
        what = "end mark" if mark else "marks" if settings["marks"] else "pauses"
        raise Refusal(
            f"'{path.name}' already says where and when the walk goes. Clear the {what}, or use a curve as the path"
        )
    points, closed = paths.polyline_of(path, change) if is_curve else (None, False)
    if points is not None and settings["path_offset"]:
        points = beside(points, closed, placement.body.hip_height, settings["path_offset"])
    marks, fps = marks_between(settings["marks"], timeline.first_frame, timeline.last_frame), timeline.frames_per_second
    return TrajectoryRequest(
        start=placement.start,
        speed=0.0 if keyed else settings["speed"],
        keyed_speed=partial(_speeds, keyed, timeline) if keyed else None,
        path=points,
        closed=closed,
        leader=partial(_keeping_up, _leader(path, placement, timeline)) if path and not is_curve else None,
        marks=tuple(_mark(each, timeline) for each in marks),
        pauses=tuple(Pause((frame - timeline.first_frame) / fps, frames / fps) for frame, frames in pauses),
        end_mark=_end_mark(mark, timeline) if mark else None,
        jumps=settings["jumps"],
        jump_power=settings["jump_power"],
        from_standing=settings["from_standing"],
        to_standing=settings["to_standing"],
    )


def _speeds(curve: FCurve, timeline: Timeline, times: Floats) -> Floats:
    return np.maximum([*map(curve.evaluate, timeline.frame_at(times).tolist())], 0.0)


def _mark(mark: Any, timeline: Timeline) -> Mark:
    timing, fps = mark.footfall_mark, timeline.frames_per_second
    time_s = (timing.frame - timeline.first_frame) / fps if timing.frame else None
    return Mark(
        mark.name, paths.waypoint_of(mark), time_s, timing.wait / fps, SIDES[timing.foot], timing.wait > 0, timing.jump
    )


def _end_mark(mark: Object, timeline: Timeline) -> Waypoint:
    is_still = not (mark.animation_data or mark.parent or mark.constraints)
    return paths.waypoint_of(mark, None if is_still else paths.sample_object(mark, timeline.frames[-1:])[0])


def _leader(obj: Object, placement: Placement, timeline: Timeline) -> Trajectory:
    """On each of the walk's frames."""
    world, rig = paths.sample_object(obj, timeline.frames), placement.rig
    front = np.array(rig.bone_map.forward) if obj == rig.armature else paths.front_of(obj)
    position, heading = world[:, :3, 3], np.unwrap(paths.heading_of(world, front))
    if np.ptp(position[:, :2], axis=0).max() < 1e-4 * placement.body.leg_length and np.ptp(heading) < 1e-4:
        raise Refusal(
            f"The path '{obj.name}' is not a curve, and it does not move between frames {timeline.first_frame} and "
            f"{timeline.last_frame}. Choose a curve, or animate it"
        )
    return Trajectory(timeline.time_at(timeline.frames), position, heading)


def _keeping_up(leader: Trajectory, times: Floats) -> Trajectory:
    """Beyond the walk's frames the leader carries on as it was going, so that the walk can begin in mid-stride."""
    track = np.column_stack([leader.position, leader.heading])
    at = resample(times, leader.times, track)
    for inwards, beyond_s in ((track, leader.times[0] - times), (track[::-1], times - leader.times[-1])):
        steps = np.diff(inwards[:3], axis=0)
        step = 1.5 * steps[0] - 0.5 * steps[-1]
        step *= step / np.where(steps[0], steps[0], np.inf) > 0.3  # A leader that eases in starts from rest.
        at -= np.maximum(beyond_s, 0)[:, None] / leader.step_s * step * (1, 1, 0, 1)
    return Trajectory(times, at[:, :3], at[:, 3])
