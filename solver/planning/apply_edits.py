"""Fitting a plan to footfalls that the animator has moved, turned, retimed or deleted. Each change stays local."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, length, vector
from ...geometry.signals import mix, soft_max
from ..body.body import Body
from ..footfalls import Footfalls
from .plan import Plan
from .trajectory import Route


@dataclass(frozen=True)
class Edit:
    """One foot's contacts as they now are."""

    footfalls: Footfalls
    planned: Ints  # which contact of the plan each one was


def refit(body: Body, plan: Plan, edits: list[Edit]) -> Plan:
    pairs = list(zip(plan.footfalls, edits, strict=True))
    shift = np.mean([_shift(planned, edit, plan.route.times) for planned, edit in pairs], axis=0)
    route = plan.route
    if shift.any():
        x, y, turn = (plan.pace.eased(part, 0.12) for part in shift.T)
        route = Route(route.times, route.position + vector(x, y, 0), route.heading + 0.6 * turn)
    footfalls = [_bridged(body, plan, planned, edit) for planned, edit in pairs]
    return Plan(_between_ends(body, route, pairs), plan.pace, footfalls)


def most_moved(plan: Plan, edits: list[Edit], time_s: float) -> tuple[int, int] | None:
    """The leg and the planned contact that was moved or retimed most, near this time; None if none was."""
    stride_s = 1 / float(np.interp(time_s, plan.pace.times, plan.pace.frequency))
    speed, moves = float(plan.route.speed.max()), []
    for leg, (planned, edit) in enumerate(zip(plan.footfalls, edits, strict=True)):
        now, was = edit.footfalls, planned[edit.planned]
        moved = length(now.position - was.position) + speed * (np.abs(now.down - was.down) + np.abs(now.up - was.up))
        near = (now.down < time_s + stride_s) & (now.up > time_s - stride_s) & (moved > 0)
        moves += [(float(moved[i]), leg, int(edit.planned[i])) for i in np.flatnonzero(near)]
    return max(moves)[1:] if moves else None


def _shift(planned: Footfalls, edit: Edit, times: Floats) -> Floats:
    """(times, 3) how far this foot is from its plan: X, Y and heading."""
    now, was = edit.footfalls, planned[edit.planned]
    if np.array_equal(now.place, was.place):
        return np.zeros((len(times), 3))
    turn = rotations.wrapped(rotations.heading_of(now.place[:, :3, 1]) - rotations.heading_of(was.place[:, :3, 1]))
    shifts = np.column_stack([(now.position - was.position)[:, :2], turn])
    return replace(now, place=rotations.translation(shifts)).rough_path(times)


def _bridged(body: Body, plan: Plan, planned: Footfalls, edit: Edit) -> Footfalls:
    """Beside a deleted contact the foot stays down for as long as it can; what remains of the gap is a leap."""
    if np.array_equal(edit.planned, np.arange(len(planned))):
        return edit.footfalls
    down, up = edit.footfalls.down.copy(), edit.footfalls.up.copy()
    times, progress, sweep = plan.route.times, plan.route.progress(body), body.sweep(0.08)
    passing = np.interp(mix(down, up, 0.4), times, progress)
    for gap in np.flatnonzero(np.diff(edit.planned) > 1):
        swing_s = planned.down[edit.planned[gap] + 1] - planned.up[edit.planned[gap]]
        middle = (up[gap] + down[gap + 1]) / 2
        leaves, lands = np.interp([passing[gap] + 0.55 * sweep, passing[gap + 1] - 0.36 * sweep], progress, times)
        up[gap] = max(up[gap], min(leaves, middle - swing_s / 2))
        down[gap + 1] = min(down[gap + 1], max(lands, middle + swing_s / 2))
    down[0], up[-1] = min(down[0], planned.down[0]), max(up[-1], planned.up[-1])
    return replace(edit.footfalls, down=down, up=up)


def _between_ends(body: Body, route: Route, pairs: list[tuple[Footfalls, Edit]]) -> Route:
    """Where the first or the last footprints are gone, the body stands over those that are left."""
    times, easing_s = route.times, 1.5 * body.beat_s

    def passing_s(end: int) -> float:
        return float(np.mean([mix(e.footfalls.down[end], e.footfalls.up[end], 0.4) for _, e in pairs]))

    if all(edit.planned[0] > 0 for _, edit in pairs):
        times = soft_max(times, passing_s(0), easing_s)
    if all(edit.planned[-1] < len(planned) - 1 for planned, edit in pairs):
        times = -soft_max(-times, -passing_s(-1), easing_s)
    return route if times is route.times else replace(route.at(times), times=route.times)
