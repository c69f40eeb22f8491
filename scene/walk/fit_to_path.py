"""What would take a walk to the end of its path, where it comes to a stand short of there."""

import math

import numpy as np

from ...geometry.arrays import length
from ...solver.planning.gait_settings import GaitSettings
from ...solver.planning.plan_trajectory import fit_to_path
from ...solver.planning.plan_walk import between
from ...solver.planning.request import TrajectoryRequest
from ..core.transaction import Transaction
from ..state.control_objects import store
from ..state.saved_walk import Walk
from .planning import Planned, seam_after, seam_before
from .read_shot import Shot

FITS = "fits"  # on a walk's entry: by keyword, each setting that would do it
_THERE = 0.15  # hip heights


def offer_fits(
    walk: Walk, shot: Shot, settings: GaitSettings, request: TrajectoryRequest, planned: Planned, change: Transaction
) -> list[str]:
    """Saves them for the panel, and returns a warning."""
    body, timeline, fits = shot.placement.body, shot.timeline, dict[str, float]()
    store(walk, {FITS: None}, change)
    if request.path is None or request.closed or request.end_mark or not request.to_standing or shot.scenery:
        return []
    stands_at = planned.plan.trajectory.at(np.array([timeline.duration_s])).position[0]
    if length((request.path[-1] - stands_at)[:2]) < _THERE * body.hip_height:
        return []
    if not (request.keyed_speed or request.marks):
        joined = between(body, request, shot.earlier or seam_before(shot), seam_after(shot))
        duration_s, speed = fit_to_path(body, settings, joined, planned.ground, timeline)
        more_frames = math.ceil((duration_s - timeline.duration_s) * timeline.frames_per_second)
        fits = {"frame_end": walk.frame_end + more_frames} | ({"speed": speed} if speed else {})
        store(walk, {FITS: fits}, change)
    remedy = f"End it on frame {fits['frame_end']}" if fits else "Give it more frames"
    return [
        f"It stops short of the path's end. {remedy}, or raise the speed{f' to {speed:.3g}' if 'speed' in fits else ''}"
    ]
