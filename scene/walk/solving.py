"""Solves a walk over its footprints, between the poses that it meets."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...solver.body.jumping import JumpPower
from ...solver.footfalls import OutOfReach
from ...solver.footprints import FootprintEdit
from ...solver.gait_curves.learned import gait_of
from ...solver.planning.apply_edits import EditedFootfalls, edited_footfalls, most_moved, refit
from ...solver.planning.leap_timing import require_power
from ...solver.planning.plan import Plan
from ...solver.planning.seams import arrival, repinned
from ...solver.posing.ground_check import InGround
from ...solver.posing.handover import EndPoses
from ...solver.posing.incremental import Solution, solve
from ...solver.timeline import Timeline
from ..likeness.likeness import gait_settings_for
from ..state.footprints import FootprintObject, edits_of, require_in_order, singled_out
from ..state.saved_walk import Walk
from ..state.walk_settings import WalkSettings
from .planning import Planned, seam_after, seam_before
from .read_acting import read_acting
from .read_shot import Shot

_FADE_BEATS = 6  # from one gait into another: a stride or two


@dataclass(frozen=True)
class Solved:
    solution: Solution
    arrival: Floats  # (4, 4) takes the pose that follows the walk to where the walk ends


def arrival_of(shot: Shot, plan: Plan) -> Floats:
    seam = seam_after(shot)
    return arrival(shot.placement.body, seam, plan.trajectory, shot.timeline.duration_s) if seam else np.eye(4)


def fitted_to_clips(shot: Shot, plan: Plan) -> Plan | None:
    """The plan with its end footfalls exactly where the clips have their feet. None if it was made for others."""
    after = seam_after(shot)
    seams = (seam_before(shot), 0.0), (after and after.moved(arrival_of(shot, plan)), shot.timeline.duration_s)
    for seam, time_s in seams:
        if seam:
            if (footfalls := repinned(shot.placement.body, plan.footfalls, plan.trajectory, seam, time_s)) is None:
                return None
            plan = replace(plan, footfalls=footfalls)
    return plan


def solve_as_planned(shot: Shot, planned: Planned, settings: WalkSettings) -> Solved:
    try:
        return _solve(shot, planned, planned.plan, settings, None)
    except OutOfReach as strain:
        x, y, z = planned.plan.footfalls[strain.leg].position[strain.contact].tolist()
        raise Refusal(
            f"The legs cannot reach the ground near frame {shot.timeline.frame_at(np.array(strain.time_s)):.0f}, "
            f"at ({x:.2f}, {y:.2f}, {z:.2f}). "
            "Use a shorter step, a lower speed or less crouch, or a gentler path or ground"
        ) from None


def solve_as_edited(
    shot: Shot,
    planned: Planned,
    walk: Walk,
    found: list[FootprintObject],
    settings: WalkSettings,
    earlier: Solution | None,
) -> Solved:
    """Over the footprints as they stand. A refusal names the one that is to blame."""
    body, plan, edits = shot.placement.body, planned.plan, edits_of(walk, found)
    require_in_order(found)
    for each in (each for each in found if each.is_edited):
        if is_a_clips(shot, FootprintEdit(each.laid, each.now)):
            raise singled_out(
                each.obj, "is where the animation beside the walk has that foot. Undo its edit, and move the foot there"
            )
    footfalls = edited_footfalls(body, plan, edits, planned.ground, shot.timeline)
    refitted = refit(body, plan, footfalls, shot.timeline)
    if edits:
        require_power(body, refitted, JumpPower.of(body, settings["jump_power"]), shot.timeline)
    try:
        return _solve(shot, planned, refitted, settings, earlier)
    except OutOfReach as strain:
        raise _out_of_reach(strain, found, plan, footfalls, shot.timeline) from None
    except InGround as fault:
        raise _in_ground(fault, found, plan, footfalls) from None


def is_a_clips(shot: Shot, edit: FootprintEdit) -> bool:
    """Whether the edit takes a footprint from under a foot that a clip stands on at a seam."""
    seams = (seam_before(shot), shot.timeline.first_frame), (seam_after(shot), shot.timeline.last_frame)
    frames = [frame for seam, frame in seams if seam and edit.laid.frame_down <= frame <= edit.laid.frame_up]
    now = edit.now
    return any(
        now is None or edit.moved_to is not None or not now.frame_down <= frame <= now.frame_up for frame in frames
    )


def _solve(shot: Shot, planned: Planned, plan: Plan, settings: WalkSettings, earlier: Solution | None) -> Solved:
    body, move = shot.placement.body, arrival_of(shot, planned.plan)
    start = shot.before.pose if shot.before and shot.before.pose else shot.earlier_pose
    end = shot.sequel.meeting.pose if shot.sequel else None
    blend_s = settings["blend_time"] or shot.changes_gait * _FADE_BEATS * body.beat_s
    ends = EndPoses(start, end and end.moved(move), blend_s)
    gait = gait_of(gait_settings_for(settings, shot.placement))
    acting = read_acting(shot, planned, settings)
    return Solved(solve(body, gait, plan, planned.ground, shot.timeline, ends, earlier, acting), move)


def _out_of_reach(
    strain: OutOfReach, found: list[FootprintObject], plan: Plan, edits: list[EditedFootfalls], timeline: Timeline
) -> Refusal:
    """The leg that gives out is not always the one whose footprint was moved."""
    strained = strain.leg, int(edits[strain.leg].planned[strain.contact])
    leg, number = most_moved(plan, edits, strain.time_s) or strained
    own = [each for each in found if each.now.leg == leg]
    culprit = min(own, key=lambda each: abs(each.now.number - number))
    frame = float(timeline.frame_at(np.array(strain.time_s)))
    return singled_out(culprit.obj, f"is out of the legs' reach near frame {frame:.0f}. Move it nearer to the others")


def _in_ground(fault: InGround, found: list[FootprintObject], plan: Plan, edits: list[EditedFootfalls]) -> Refusal:
    """Blames the footprint that was moved most near that time, or else the ground."""
    moved = most_moved(plan, edits, fault.time_s)
    culprit = next((each for each in found if (each.now.leg, each.now.number) == moved), None)
    if culprit:
        return singled_out(culprit.obj, f"is where {fault.what}. Move it to clearer ground")
    return Refusal(f"The footprints do not fit the ground, for {fault.what}. Press Generate Walk to lay new ones")
