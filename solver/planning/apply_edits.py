"""Fitting a plan to footprints that the animator has moved, turned, retimed or deleted. Each change stays local."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, length, vector
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import lerp, soft_max
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..footprints import FootprintEdit
from ..terrain.footholds import on_nearest_tread
from ..timeline import Timeline
from .leap_timing import quickened
from .plan import Plan, shown_contacts
from .retimed_steps import is_retimed, planned_times, waiting_for_landings
from .trajectory import Trajectory

_FOLLOWING_BLUR = 0.12  # strides, over which the body follows a moved footprint
_FOLLOWING_TURN = 0.6  # of a footprint's turn
_PASSING = 0.4  # how far through its stance a foot is when the body passes over it
_STILL_LEVEL = 1e-4  # hip heights, and the cosine of a tilt: a footprint that changed less was only slid
_STANDING_EASE_BEATS = 1.5
# Beside a deleted footprint, a foot stays down while it is within these shares of its sweep, behind and ahead.
_BRIDGING_SAG, _REACH_BEHIND, _REACH_AHEAD = 0.08, 0.55, 0.36


@dataclass(frozen=True)
class EditedFootfalls:
    """One foot's footfalls as they now are."""

    footfalls: Footfalls
    planned: Ints  # which contact of the plan each one was


def edited_footfalls(
    body: Body, plan: Plan, edits: Sequence[FootprintEdit], ground: Ground, timeline: Timeline
) -> list[EditedFootfalls]:
    """Each leg's planned footfalls, with the edits made to them."""
    if len(plan.footfalls) != len(body.legs):
        raise Refusal("The walk was made for another number of legs. Press Generate Walk")
    edited = []
    for number, (leg, planned) in enumerate(zip(body.legs, plan.footfalls, strict=True)):
        own, shown = [edit for edit in edits if edit.laid.leg == number], shown_contacts(planned, timeline)
        edited.append(_with_unshown(_edited(body, leg, planned, shown, own, ground, timeline), planned, shown))
    return edited


def refit(body: Body, plan: Plan, edited: list[EditedFootfalls], timeline: Timeline) -> Plan:
    """The plan over these footfalls, with a trajectory that follows them."""
    plan, edited = _in_their_time(plan, edited)
    pairs, trajectory = list(zip(plan.footfalls, edited, strict=True)), plan.trajectory
    shift = np.mean([_shift(planned, foot, trajectory.times) for planned, foot in pairs], axis=0)
    if shift.any():
        x, y, turn = (plan.cadence.smoothed(part, _FOLLOWING_BLUR) for part in shift.T)
        position, heading = trajectory.position + vector(x, y, 0), trajectory.heading + _FOLLOWING_TURN * turn
        trajectory = Trajectory(trajectory.times, position, heading)
    footfalls = [_bridged(body, plan, planned, foot) for planned, foot in pairs]
    plan = replace(plan, trajectory=_between_ends(body, trajectory, pairs), footfalls=footfalls)
    gaps_s = np.concatenate(
        [((foot.footfalls.up[:-1] + foot.footfalls.down[1:]) / 2)[np.diff(foot.planned) > 1] for foot in edited]
    )
    return quickened(body, plan, gaps_s, timeline) if len(gaps_s) else plan


def _in_their_time(plan: Plan, edited: list[EditedFootfalls]) -> tuple[Plan, list[EditedFootfalls]]:
    """The body waits for footprints that are late, and hurries for early ones."""
    planned = [falls[foot.planned] for falls, foot in zip(plan.footfalls, edited, strict=True)]
    now, times = [foot.footfalls for foot in edited], plan.trajectory.times
    if not any(map(is_retimed, planned, now)):
        return plan, edited
    now = [waiting_for_landings(planned, now, leg) for leg in range(len(now))]
    warped = plan.warped(times, planned_times(planned, now, times, plan.cadence.samples_per_stride))
    return warped, [replace(foot, footfalls=falls) for foot, falls in zip(edited, now, strict=True)]


def most_moved(plan: Plan, edited: list[EditedFootfalls], time_s: float) -> tuple[int, int] | None:
    """The leg and the planned contact that was moved or retimed most, near this time; None if none was."""
    stride_s = 1 / float(np.interp(time_s, plan.cadence.times, plan.cadence.frequency))
    speed, changes = float(plan.trajectory.speed.max()), []
    for leg, (planned, foot) in enumerate(zip(plan.footfalls, edited, strict=True)):
        now, was = foot.footfalls, planned[foot.planned]
        retimed_s = np.abs(now.down - was.down) + np.abs(now.up - was.up)
        change = length(now.position - was.position) + speed * retimed_s
        near = (now.down < time_s + stride_s) & (now.up > time_s - stride_s) & (change > 0)
        changes += [(float(change[i]), leg, int(foot.planned[i])) for i in np.flatnonzero(near)]
    return max(changes)[1:] if changes else None


def _edited(
    body: Body,
    leg: Leg,
    planned: Footfalls,
    shown: list[int],
    edits: list[FootprintEdit],
    ground: Ground,
    timeline: Timeline,
) -> EditedFootfalls:
    """Only the footfalls that have footprints."""
    untouched = sorted(set(shown) - {edit.laid.number for edit in edits})
    kept = [edit for edit in edits if edit.now]
    numbers = np.array([*untouched, *(edit.laid.number for edit in kept)], int)
    if not len(numbers):
        raise Refusal("One foot has no footprints left. Undo their deletion, or press Generate Walk")
    falls = planned[numbers]
    for i, edit in enumerate(kept, len(untouched)):
        if frames := edit.retimed_to:
            falls.down[i], falls.up[i] = timeline.time_at(np.array(frames))
        if (place := edit.moved_to) is not None:
            falls.place[i] = _dropped(body, leg, ground, place, edit.laid.place)
    in_order = falls.down.argsort(kind="stable")
    return EditedFootfalls(falls[in_order], numbers[in_order])


def _dropped(body: Body, leg: Leg, ground: Ground, place: Floats, laid: Floats) -> Floats:
    """A footprint that was slid along, or into, the ground lies on it. One that was lifted or tilted is left so."""
    on_ground = None if isinstance(ground, LevelGround) else on_nearest_tread(body, leg.foot, ground, place)
    if on_ground is None:
        return place
    is_as_high = abs(place[2, 3] - laid[2, 3]) < _STILL_LEVEL * body.hip_height
    was_slid = is_as_high and abs(place[2, 2] - laid[2, 2]) < _STILL_LEVEL
    return on_ground if was_slid or place[2, 3] < on_ground[2, 3] else place


def _with_unshown(edited: EditedFootfalls, planned: Footfalls, shown: list[int]) -> EditedFootfalls:
    """The contacts beyond each end go with the footprint at that end: they move with it, or are deleted with it."""
    falls, numbers = edited.footfalls, edited.planned

    def following(end: int, beyond: Ints) -> Footfalls:
        was, outer = planned[numbers[[end]]], planned[beyond]
        later_s = falls.up[end] - was.up[0] if end else falls.down[end] - was.down[0]
        shift = rotations.translation(falls.position[end] - was.position[0])
        return Footfalls(outer.down + later_s, outer.up + later_s, shift @ outer.place)

    before = np.arange(shown[0] if numbers[0] == shown[0] else 0)
    after = np.arange(shown[-1] + 1 if numbers[-1] == shown[-1] else len(planned), len(planned))
    return EditedFootfalls(following(0, before) + falls + following(-1, after), np.r_[before, numbers, after])


def _shift(planned: Footfalls, edited: EditedFootfalls, times: Floats) -> Floats:
    """(times, 3) how far this foot is from its plan: X, Y and heading."""
    now, was = edited.footfalls, planned[edited.planned]
    if np.array_equal(now.place, was.place):
        return np.zeros((len(times), 3))
    turn = rotations.wrapped(rotations.heading_of(now.place[:, :3, 1]) - rotations.heading_of(was.place[:, :3, 1]))
    shifts = np.column_stack([(now.position - was.position)[:, :2], turn])
    return replace(now, place=rotations.translation(shifts)).rough_path(times)


def _bridged(body: Body, plan: Plan, planned: Footfalls, edited: EditedFootfalls) -> Footfalls:
    """Beside a deleted contact the foot stays down for as long as it can; what remains of the gap is a leap."""
    numbers = edited.planned
    if np.array_equal(numbers, np.arange(len(planned))):
        return edited.footfalls
    down, up = edited.footfalls.down.copy(), edited.footfalls.up.copy()
    times, progress, sweep = plan.trajectory.times, plan.trajectory.progress(body), body.sweep(_BRIDGING_SAG)
    passing = np.interp(lerp(down, up, _PASSING), times, progress)
    for gap in np.flatnonzero(np.diff(numbers) > 1):
        swing_s = planned.down[numbers[gap] + 1] - planned.up[numbers[gap]]
        middle_s = (up[gap] + down[gap + 1]) / 2
        limits = passing[gap] + _REACH_BEHIND * sweep, passing[gap + 1] - _REACH_AHEAD * sweep
        leaves_s, lands_s = np.interp(limits, progress, times)
        up[gap] = max(up[gap], min(leaves_s, middle_s - swing_s / 2))
        down[gap + 1] = min(down[gap + 1], max(lands_s, middle_s + swing_s / 2))
    down[0], up[-1] = min(down[0], planned.down[0]), max(up[-1], planned.up[-1])
    return replace(edited.footfalls, down=down, up=up)


def _between_ends(body: Body, trajectory: Trajectory, pairs: list[tuple[Footfalls, EditedFootfalls]]) -> Trajectory:
    """Where the first or the last footprints are gone, the body stands over those that are left."""
    times, easing_s = trajectory.times, _STANDING_EASE_BEATS * body.beat_s

    def passing_s(end: int) -> float:
        feet = (foot.footfalls for _, foot in pairs)
        return float(np.mean([lerp(falls.down[end], falls.up[end], _PASSING) for falls in feet]))

    if all(foot.planned[0] > 0 for _, foot in pairs):
        times = soft_max(times, passing_s(0), easing_s)
    if all(foot.planned[-1] < len(planned) - 1 for planned, foot in pairs):
        times = -soft_max(-times, -passing_s(-1), easing_s)
    return trajectory if times is trajectory.times else replace(trajectory.at(times), times=trajectory.times)
