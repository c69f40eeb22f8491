"""How far along its route a body is at each time: setting off, meeting its marks, and stopping.

Distances here are what the body would cover on the level for the same effort.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import soft_max
from .choose_cadence import stride_duration
from .natural_pace import require_speed
from .request import Mark, TrajectoryRequest
from .stretch import Stretch, TooFar

HALTING_PHASE = -0.05  # A body on two legs that has no time to settle halts as its last step is about to land.
_HURRIES = np.linspace(0, 1, 11)
_HURRY_AT_A_MARK = 0.5
_EASING_INTO_THE_END = 0.45
_SHORTEST_APPROACH = 1.5
_WORTH_A_STEP = 0.1  # leg lengths

# Shares of the speed. With more time than these need, a body is early at its end mark, or sets off later for another.
_SLOWEST_APPROACH, _SLOWEST_TO_A_MARK = 0.55, 0.35
_SPEED_ROUNDS, _SETTLED = 12, 0.002
_SHORT_OF_AN_EDGE = 0.8  # hip heights before a take-off, at which a body stops that has no time to jump


def paced(
    whole: Stretch, request: TrajectoryRequest, marks: tuple[Mark, ...], at_marks: Floats, end: float, end_s: float
) -> tuple[Floats, tuple[Mark, ...]]:
    """The distance by each time, and the marks, each with its time. The route stops at `end`, if that is finite."""
    covered, from_s, distance = np.zeros_like(whole.times), 0.0, 0.0
    marks = _timed(whole, marks, at_marks, (end, end_s) if request.end_mark else (np.inf, end_s))
    if marks and request.to_standing and not request.end_mark and not marks[-1].take_off:
        last, timing = marks[-1], whole.timing(1)
        is_too_late = end_s - (last.time_s or 0) < timing.braking_s + whole.timing(request.hurry).last_step_s
        marks = (*marks[:-1], replace(last, halts=True, wait_s=end_s) if is_too_late else last)
    reached: list[Mark] = []
    for mark, at_mark in zip(marks, at_marks.tolist(), strict=True):
        if mark.time_s is None:
            mark = replace(mark, time_s=from_s + _unhurried_s(whole.during(from_s)[1], mark, at_mark - distance))
            if not _has_time_to_jump(whole, request, mark, end_s):
                end = max(at_mark - (not mark.halts) * _SHORT_OF_AN_EDGE * whole.body.hip_height, distance)
                break
        assert mark.time_s is not None
        reached.append(mark)
        rows, stretch = whole.during(from_s, mark.time_s)
        part, time_s = _to_a_mark(stretch, mark, mark.time_s - from_s, at_mark - distance), mark.time_s - from_s
        is_own = (stretch.times >= 0) | (not from_s)
        covered[rows][is_own], covered[rows.stop :] = distance + part[is_own], at_mark
        speed = 0.0 if mark.halts else float(np.interp(time_s, stretch.times, np.gradient(part, stretch.times)))
        speed = mark.take_off.onward_speed if mark.take_off else speed
        whole = replace(whole, from_speed=speed, shifts_weight=False, reaction_s=0.0)
        from_s, distance = mark.time_s + mark.stay_s, at_mark
        is_last_landing = mark.take_off and not speed and len(reached) == len(marks) and not request.end_mark
        if is_last_landing and request.to_standing and end_s - from_s < time_to_stop_at(whole, request, 0):
            return covered, tuple(reached)
        if from_s >= (whole.times[-2] if speed else end_s):
            return covered, tuple(reached)
    rows, stretch = whole.during(from_s)
    part, is_own = _to_the_end(stretch, request, end - distance, end_s - from_s), (stretch.times >= 0) | (not from_s)
    covered[rows][is_own] = distance + part[is_own]
    return covered, tuple(reached)


def time_to_stop_at(whole: Stretch, request: TrajectoryRequest, end: float) -> float:
    """Seconds that it takes to go so far and stand."""
    travel_s = end / float(whole.asked.mean())
    return travel_s + whole.time_lost_s(request.hurry, halts=True) + whole.timing(request.hurry).last_step_s


def speed_to_stop_at(whole: Stretch, request: TrajectoryRequest, end: Callable[[float], float], end_s: float) -> float:
    """The steady speed that stands at the end by then, or 0 if the gait has none. `end` is its distance at a speed."""
    for _ in range(_SPEED_ROUNDS):  # Starts and stops take longer or shorter with the speed.
        travel_s = end_s - time_to_stop_at(whole, request, 0)
        speed = end(float(whole.asked.mean())) / travel_s if travel_s > 0 else np.inf
        try:
            require_speed(whole.body, whole.settings, speed)
        except Refusal:
            return 0.0
        if abs(speed / whole.asked.mean() - 1) < _SETTLED:
            return speed
        stride_s = stride_duration(whole.body, whole.settings, speed)
        whole = replace(whole, asked=np.full(1, speed), stride_s=stride_s)
    return 0.0


def _timed(whole: Stretch, marks: tuple[Mark, ...], at_marks: Floats, end: tuple[float, float]) -> tuple[Mark, ...]:
    """Marks with no time share out what there is before the next one that has, or before the end, by distance.

    Jumps that the route only happens to have after the last mark are left with none, for nothing hurries them.
    """
    asked = [
        i for i, mark in enumerate(marks) if np.isfinite(end[0]) or not mark.take_off or mark.take_off.mark is not None
    ]
    marks, unhurried = marks[: max(asked, default=-1) + 1], marks[max(asked, default=-1) + 1 :]
    at_marks = at_marks[: len(marks)]
    cruise, timed, from_s, needs_s = max(float(whole.asked.mean()), 1e-9), list[Mark](), 0.0, list[float]()

    def share_out(spare_s: float, haste: float) -> None:
        nonlocal from_s
        for mark, need_s in zip(marks[len(timed) :], needs_s, strict=False):
            timed.append(replace(mark, time_s=from_s + need_s / haste))
            from_s += need_s / haste + mark.stay_s
            if spare_s <= 0 and mark.take_off and mark.take_off.mark is None:
                raise TooFar("There is no time for the jump on the route. Give the walk or its next mark a later frame")
            if spare_s <= 0:
                raise TooFar(f"There is no time to reach the mark '{mark.name}'. Give it a later frame, or wait less")
        needs_s.clear()

    for number, (mark, gap) in enumerate(zip(marks, np.diff(at_marks, prepend=0).tolist(), strict=True)):
        walking_s = (gap - _gained(whole, mark)) / cruise + whole.time_lost_s(_HURRY_AT_A_MARK, mark.halts)
        needs_s.append(_within_reason(whole, mark, gap, walking_s))
        stands = not mark.take_off.onward_speed if mark.take_off else mark.halts
        whole = replace(whole, from_speed=0.0 if stands else None, shifts_weight=False)
        if mark.time_s is not None:
            spare_s = mark.time_s - from_s - sum(each.stay_s for each in marks[len(timed) : number])
            share_out(spare_s, sum(needs_s) / max(spare_s, 1e-9))
    if needs_s:
        onward_s = (end[0] - at_marks[-1]) / cruise + whole.time_lost_s(0, True) if np.isfinite(end[0]) else 0
        spare_s = end[1] - from_s - sum(each.stay_s for each in marks[len(timed) :]) + (not onward_s) * marks[-1].wait_s
        share_out(spare_s, max((sum(needs_s) + onward_s) / max(spare_s, 1e-9), 1))
    return (*timed, *unhurried)


def _gained(stretch: Stretch, mark: Mark) -> float:
    """The distance that a run-up adds, against going on at the asked speed."""
    speed = mark.passing_speed
    return speed and (speed - float(stretch.asked.mean())) * stretch.changing_s(_HURRY_AT_A_MARK, speed) / 2


def _within_reason(stretch: Stretch, mark: Mark, distance: float, walking_s: float) -> float:
    """A body that stands at a take-off needs no time to get there, and a short run-up takes what it takes."""
    if mark.take_off and stretch.from_speed == 0 and not distance:
        return 1e-9
    speeds = mark.passing_speed + (float(stretch.asked.mean()) if stretch.from_speed is None else stretch.from_speed)
    running_s = (
        min(2 * distance / speeds, stretch.changing_s(_HURRY_AT_A_MARK, mark.passing_speed))
        if mark.passing_speed
        else 0
    )
    return max(walking_s, running_s + stretch.timing(_HURRY_AT_A_MARK).weight_shift_s, 1e-9)


def _unhurried_s(stretch: Stretch, mark: Mark, distance: float) -> float:
    covered = np.add(*stretch.covered(_HURRY_AT_A_MARK))
    walking_s = float(np.interp(distance - _gained(stretch, mark), covered, stretch.times, right=np.inf))
    braking_s = mark.halts * stretch.timing(_HURRY_AT_A_MARK).braking_s / 2
    return _within_reason(stretch, mark, distance, walking_s + braking_s + mark.halts * _settling_s(stretch, np.inf))


def _has_time_to_jump(whole: Stretch, request: TrajectoryRequest, mark: Mark, end_s: float) -> bool:
    assert mark.time_s is not None and mark.take_off
    if not request.to_standing:
        return bool(mark.time_s < whole.times[-2])
    onward, timing = mark.take_off.onward_speed, whole.timing(request.hurry)
    return mark.time_s + mark.stay_s + bool(onward) * (whole.changing_s(1, onward) + timing.last_step_s) <= end_s


def _settling_s(stretch: Stretch, time_s: float) -> float:
    """By which the body halts before it counts as being at a mark."""
    on_two = len(stretch.body.legs) == 2
    return -HALTING_PHASE * stretch.stride_s if on_two else min(stretch.timing(1).last_step_s, time_s / 3)


def _to_a_mark(stretch: Stretch, mark: Mark, time_s: float, distance: float) -> Floats:
    if mark.take_off and stretch.from_speed == 0 and not distance:
        return np.zeros_like(stretch.times)
    stretch, speed = replace(stretch, room=max(distance, 1e-9)), mark.passing_speed
    halt_s = time_s - _settling_s(stretch, time_s) if mark.halts else time_s if speed else None

    def reached(hurry: float) -> float:
        return float(np.interp(time_s, stretch.times, sum(stretch.covered(hurry, halt_s, speed))))

    hurry = next((each for each in _HURRIES[_HURRIES >= _HURRY_AT_A_MARK] if reached(each) >= distance), 1.0)
    if stretch.from_speed == 0:
        slowest_s = distance / (_SLOWEST_TO_A_MARK * max(float(stretch.asked.mean()), 1e-9))
        needed_s = max(slowest_s + stretch.time_lost_s(hurry, mark.halts), _SHORTEST_APPROACH * stretch.stride_s)
        stretch = replace(stretch, reaction_s=stretch.reaction_s + max(time_s - needed_s, 0))
    too_far = f"The mark '{mark.name}' is too far to reach in time. Move it nearer, or give it a later frame"
    covered = stretch.fitted(stretch.covered(hurry, halt_s, speed), time_s, distance, too_far)
    return np.minimum(covered, distance) if mark.take_off else covered


def _to_the_end(stretch: Stretch, request: TrajectoryRequest, end: float, end_s: float) -> Floats:
    stretch = replace(stretch, room=max(end, 1e-9))

    def covered(hurry: float, halt_by_s: float = np.inf) -> tuple[Floats, Floats]:
        halt_s = min(end_s - (0 if request.end_speed else stretch.timing(hurry).last_step_s), halt_by_s)
        return stretch.covered(hurry, halt_s if request.to_standing or request.end_mark else None, request.end_speed)

    hurry = request.hurry
    too_far = "The end mark is too far to reach in time. Move it nearer, or give the walk more frames"
    # A body that is short of time starts and stops more briskly, before it goes any faster or less far.
    hurries = np.maximum(_HURRIES, hurry)
    if not request.end_mark:
        if request.to_standing and not request.end_speed:
            fitting = (each for each in hurries if stretch.least_s(each) <= end_s or np.add(*covered(each))[-1] >= end)
            brisk = next(fitting, 1.0)
            hurry = brisk if np.add(*covered(brisk))[-1] > _WORTH_A_STEP * stretch.body.leg_length else hurry
        free: Floats = np.add(*covered(hurry))
        if not np.isfinite(end):
            return free
        easing = min(_EASING_INTO_THE_END * stretch.stride_s * float(stretch.asked.max()), end)
        # A body that is braking already needs no more easing than it would overshoot by.
        easing = min(easing, abs(float(free[-1]) - end)) if request.to_standing else easing
        return -soft_max(-free, -end, max(easing, 1e-9))
    if request.end_speed:
        return stretch.fitted(covered(hurry), end_s, end, too_far)
    hurry = next((each for each in hurries if np.add(*covered(each))[-1] >= end), 1.0)
    slowly = _SLOWEST_APPROACH * np.add(*stretch.covered(hurry))
    slowest_s = float(np.interp(end, slowly, stretch.times)) + stretch.timing(hurry).braking_s / 2
    early_s = max(slowest_s, _SHORTEST_APPROACH * stretch.stride_s)  # It arrives early, instead of creeping.
    return stretch.fitted(covered(hurry, early_s), end_s, end, too_far)
