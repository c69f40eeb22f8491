"""Makes one walk from its settings: plans it, lays its footprints, solves it, and writes it."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object

from ...geometry.arrays import Floats
from ...geometry.ground import Ground
from ...solver.footprints import Footprint, FootprintEdit
from ...solver.planning.request import TrajectoryRequest
from ...solver.timeline import Timeline
from ..core.outcome import Outcome
from ..core.sampling import frames_per_second
from ..core.transaction import Transaction
from ..core.units import length_text
from ..likeness.likeness import gait_settings_for
from ..rig.rig import remember_rig
from ..state import other_animation, saved_plan, walk_sequence
from ..state.control_objects import add_walk, ensure_settings, store
from ..state.footprints import lay_footprints, read_footprints
from ..state.marks import marks_in
from ..state.saved_walk import Walk, speed_keys
from ..state.solved_settings import record_of, save_record
from ..state.walk_settings import WalkSettings, write_settings
from ..world.grounds import read_ground
from .fit_to_path import offer_fits
from .markers import MARK_NAMES
from .planning import plan_in_shot
from .read_inputs import ReadInputs
from .read_request import read_request
from .read_shot import Shot, read_shot
from .solving import is_a_clips, solve_as_edited, solve_as_planned
from .write import write_walk

KeepEdits = Callable[[Sequence[Footprint]], list[FootprintEdit]]  # from new footprints to the edits to make to them


@dataclass(frozen=True)
class WalkJob:
    """One walk to be made."""

    armature: Object
    name: str
    old: Walk | None
    settings: WalkSettings
    overruled: Collection[str] = ()  # the settings whose keys do not count
    route_move: Floats = field(default_factory=lambda: np.eye(4))  # of its path and mark, with the character
    frames_per_second: float = 0.0  # 0 is the scene's
    keep_edits: KeepEdits | None = None  # given for a walk that is made again unasked, whose settings stay as they are


@dataclass(frozen=True)
class Givens:
    shot: Shot
    request: TrajectoryRequest
    ground: Ground | None  # if it stands still


def read_givens(job: WalkJob, read: ReadInputs, next_start: int | None, change: Transaction) -> Givens:
    settings, (start, end) = job.settings, (job.settings["frame_start"], job.settings["frame_end"])
    first, last = other_animation.span_to_solve(job.armature, start, end) if settings["hand_over"] else (start, end)
    previous = walk_sequence.neighbours(job.armature, job.old, start)[0]
    if previous and walk_sequence.touch(previous.frame_end, start):
        first = previous.frame_end  # They share a frame, so that there is no jump between them.
    if next_start is not None and walk_sequence.touch(end, next_start):
        last = end
    inputs = read(job.armature, np.arange(first, last + 1.0))
    timeline = Timeline.fitting(first, last, job.frames_per_second or frames_per_second(), inputs.placement.body.beat_s)
    keyed = None if "speed" in job.overruled else speed_keys(job.old)
    request = read_request(settings, keyed, inputs.placement, timeline, change).with_route_moved(job.route_move)
    ground = read_ground(settings["ground"]) if settings["ground"] else None
    return Givens(read_shot(inputs, timeline, settings, job.old, next_start, change), request, ground)


def make_walk(job: WalkJob, givens: Givens, change: Transaction) -> tuple[Walk, Outcome]:
    shot, settings, placement, timeline = givens.shot, job.settings, givens.shot.placement, givens.shot.timeline
    gait_settings = gait_settings_for(settings, placement)
    planned = plan_in_shot(shot, gait_settings, givens.request, givens.ground)
    plan, prints = planned.plan, planned.plan.footprints(timeline)
    edits = [edit for edit in job.keep_edits(prints) if not is_a_clips(shot, edit)] if job.keep_edits else []
    solved = None if edits else solve_as_planned(shot, planned, settings)

    walk = job.old or add_walk(job.armature, job.name, "WALK", change)
    empty: Any = ensure_settings(walk, change)
    store(walk, {end: settings[end] for end in ("frame_start", "frame_end")}, change)
    store(walk, {MARK_NAMES: json.dumps([mark.name for mark in givens.request.marks])}, change)
    if job.keep_edits is None:
        write_settings(empty.footfall_walk, settings, change)
    remember_rig(job.armature, placement.rig, change, is_tried=True)
    saved_plan.save_plan(walk, plan, timeline, change)
    saved_plan.save_placing(walk, placement.rig.skeleton.world, job.route_move, change)
    saved_plan.save_supports(walk, planned.supports, shot.scenery.objects if shot.scenery else [], change)
    saved_plan.save_ground_heights(walk, plan, planned.ground, placement.body, change)
    save_record(walk, record_of(walk, settings), change)
    warnings = [*placement.warnings, *lay_footprints(walk, placement.body, prints, edits, change)]
    if solved is None:
        solved = solve_as_edited(shot, planned, walk, read_footprints(walk), settings, None)
        saved_plan.save_edited(walk, solved.solution.plan, change)
    warnings += write_walk(walk, shot, planned, solved, settings, change)
    warnings += offer_fits(walk, shot, gait_settings, givens.request, planned, change) + _marks_left_out(job)
    distance = float(plan.trajectory.speed[timeline.frames_in(plan.trajectory.times)].mean()) * timeline.duration_s
    return walk, Outcome(f"{job.name}: {len(prints)} footprints over {length_text(distance)}", tuple(warnings))


def _marks_left_out(job: WalkJob) -> list[str]:
    spans = [(walk.frame_start, walk.frame_end) for walk in walk_sequence.generated_walks(job.armature)]
    frames = {mark.name: mark.footfall_mark.frame for mark in marks_in(job.settings["marks"])}
    return [
        f"The mark '{name}' is for frame {frame:g}, when no walk plays. Change its frame, or the walk's"
        for name, frame in frames.items()
        if frame and not any(start <= frame <= end for start, end in spans)
    ]
