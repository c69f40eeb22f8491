"""How far along its route a body is at each time: setting off, meeting its marks, and stopping.

Distances here are what the body would cover on the level for the same effort.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import integral, lerp, smooth, smoothstep, soft_max
from ..body.body import Body
from ..timeline import Timeline
from .cadence import GaitSettings, natural_speed, natural_speeds, require_speed, stride_duration
from .request import Mark, TrajectoryRequest

# Starts and stops, in strides: at leisure, and when time is short.
_WEIGHT_SHIFT = 0.3, 0.05  # before the body moves
_GATHERING_ON_TWO, _GATHERING_ON_MORE = (1.0, 0.62), (1.3, 0.9)
_BRAKING = 1.3, 0.72
# After the halt, for the last foot to come alongside.
_LAST_STEP_ON_TWO, _LAST_STEP_ON_MORE = (0.95, 0.25), (0.95, 0.95)
HALTING_PHASE = -0.05  # A body on two legs that has no time to settle halts as its last step is about to land.
_HURRIES = np.linspace(0, 1, 11)
_HURRY_AT_A_MARK = 0.5
_SLOWEST_REACTION = 0.5  # of one in a crowd that sets off
_EASING_INTO_THE_END = 0.45
_SHORTEST_APPROACH = 1.5

_KEYED_SPEED_BLUR = 0.7  # beats; a key can start in an instant, and a body cannot
MOST_PUSH = 0.25  # of gravity: the mean acceleration from rest
_MOST_BRAKING = 0.17, 0.36  # likewise to rest: at leisure, and when time is short
_MOVING = 0.01  # of the speed at Froude number 1
# Shares of the speed. With more time than these need, a body is early at its end mark, or sets off later for another.
_SLOWEST_APPROACH, _SLOWEST_TO_A_MARK = 0.55, 0.35
_LEAST_HASTE = 0.2
_SPEED_ROUNDS = 4
_AS_FAST = 1.1
_SHORT_OF_AN_EDGE = 0.8  # hip heights before a take-off, at which a body stops that has no time to jump


class TooFar(Refusal):
    """A mark that cannot be reached in time."""


@dataclass(frozen=True)
class _StartAndStop:
    """How long each part of setting off and of stopping takes."""

    weight_shift_s: float
    gathering_s: float
    braking_s: float
    last_step_s: float


@dataclass(frozen=True)
class Stretch:
    """A part of the walk with no mark in it. Its time 0 is its own start."""

    body: Body
    settings: GaitSettings
    times: Floats
    asked: Floats  # the speed at each, before any start or stop
    stride_s: float
    from_speed: float | None  # None if it is under way already
    shifts_weight: bool = True  # before it sets off from rest; after a wait, it has done so
    reaction_s: float = 0.0  # before that
    room: float = np.inf  # the distance to its mark, within which it must have left `from_speed` behind

    @classmethod
    def of(
        cls, body: Body, settings: GaitSettings, request: TrajectoryRequest, timeline: Timeline, times: Floats
    ) -> "Stretch":
        """The whole of a walk."""
        stride_s = stride_duration(body, settings, request.speed or natural_speed(body, settings))
        before = float(np.interp(0, request.earlier.times, request.earlier.speed)) if request.earlier else 0.0
        from_speed = before if before > _MOVING * body.speed_at(1) else 0.0
        is_under_way = not (request.from_standing or request.earlier)
        reaction_s = 0 if request.earlier else _SLOWEST_REACTION * stride_s * settings.style.usual.phase
        asked = _asked_speed(body, settings, request, timeline, times)
        return cls(body, settings, times, asked, stride_s, None if is_under_way else from_speed, True, reaction_s)

    def timing(self, hurry: float) -> _StartAndStop:
        on_two = len(self.body.legs) == 2
        gathering, last_step = (
            (_GATHERING_ON_TWO, _LAST_STEP_ON_TWO) if on_two else (_GATHERING_ON_MORE, _LAST_STEP_ON_MORE)
        )
        parts = _WEIGHT_SHIFT, gathering, _BRAKING, last_step
        shift_s, gathering_s, braking_s, last_step_s = (self.stride_s * float(lerp(*part, hurry)) for part in parts)
        shift_s = self.reaction_s + shift_s * self.shifts_weight if self.from_speed == 0 else 0
        change = max(float(self.asked.max()), (self.from_speed or 0) - float(self.asked.max()))
        gathering_s = max(gathering_s, change / (MOST_PUSH * self.body.gravity))
        braking_s = max(braking_s, float(self.asked.max() / (lerp(*_MOST_BRAKING, hurry) * self.body.gravity)))
        gathering_s = min(gathering_s, self.room / self.from_speed) if self.from_speed else gathering_s
        return _StartAndStop(shift_s, gathering_s, braking_s, last_step_s)

    def changing_s(self, hurry: float, end_speed: float) -> float:
        """To brake, or to come to another speed."""
        return max(
            self.timing(hurry).braking_s, (end_speed - float(self.asked.max())) / (MOST_PUSH * self.body.gravity)
        )

    def covered(self, hurry: float, halt_s: float | None = None, end_speed: float = 0.0) -> tuple[Floats, Floats]:
        """By each time: the distance that the speeds before and after it give, and the rest, which can be scaled."""
        timing = self.timing(hurry)
        gathered = smoothstep(self.times - timing.weight_shift_s, 0, timing.gathering_s)
        gathered = np.ones_like(gathered) if self.from_speed is None else gathered
        unbraked: Floats | float = 1.0
        if halt_s is not None:  # A body that comes in at speed cannot have begun to brake before.
            braking_s = self.changing_s(hurry, end_speed)
            is_bound = self.from_speed or (end_speed and self.from_speed == 0)
            braking_s = min(braking_s, max(halt_s - timing.weight_shift_s, 1e-9)) if is_bound else braking_s
            unbraked = smoothstep(self.times, halt_s, halt_s - braking_s)
        given = lerp(end_speed, (self.from_speed or 0) * (1 - gathered), unbraked)
        return from_start(self.times, given), from_start(self.times, self.asked * gathered * unbraked)

    def fitted(self, parts: tuple[Floats, Floats], time_s: float, distance: float, too_far: str) -> Floats:
        """Those distances, with the speed that comes to `distance` at this time."""
        given, own = (float(np.interp(time_s, self.times, part)) for part in parts)
        if distance - given >= _LEAST_HASTE * own > 0:
            covered = parts[0] + parts[1] * (distance - given) / own
        elif given + own > 0:  # It comes in too fast to ease off.
            covered = (parts[0] + _LEAST_HASTE * parts[1]) * distance / (given + _LEAST_HASTE * own)
        else:
            raise TooFar(too_far)
        try:
            speeds = np.gradient(covered, self.times)[(self.times >= 0) & (self.times <= time_s)]
            if speeds.max(initial=0) > _AS_FAST * max(
                np.gradient(parts[0], self.times).max(), self.asked.max()
            ):  # as a run-up has to be
                require_speed(self.body, self.settings, float(speeds.max()), steady=False)
        except Refusal:
            raise TooFar(too_far) from None
        return covered

    def during(self, from_s: float, to_s: float = np.inf) -> tuple[slice, "Stretch"]:
        """The samples that take in these times, and the stretch over them."""
        first, last = np.searchsorted(self.times, [from_s, to_s]).tolist()
        rows = slice(max(first - 1, 0) if from_s else 0, last + 2)
        return rows, replace(self, times=self.times[rows] - from_s, asked=self.asked[rows])

    def time_lost_s(self, hurry: float, halts: bool) -> float:
        """To setting off and to braking, against going all of the way at full speed."""
        timing = self.timing(hurry)
        return (self.from_speed == 0) * (timing.weight_shift_s + timing.gathering_s / 2) + halts * timing.braking_s / 2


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
        is_done = len(reached) == len(marks)
        if mark.take_off and not speed and is_done and request.to_standing and not request.end_mark:
            from_s = (
                end_s if end_s - from_s < time_to_stop_at(whole, request, 0) else from_s
            )  # It stays where it lands.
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


def speed_to_stop_at(whole: Stretch, request: TrajectoryRequest, end: float, end_s: float) -> float:
    """The steady speed that goes so far and stands by then. It is 0 if the gait has none."""
    for _ in range(_SPEED_ROUNDS):  # Starts and stops take longer or shorter with the speed.
        travel_s = end_s - time_to_stop_at(whole, request, 0)
        speed = end / travel_s if travel_s > 0 else np.inf
        try:
            require_speed(whole.body, whole.settings, speed)
        except Refusal:
            return 0.0
        stride_s = stride_duration(whole.body, whole.settings, speed)
        whole = replace(whole, asked=np.full(1, speed), stride_s=stride_s)
    return speed


def from_start(over: Floats, rate: Floats) -> Floats:
    """The integral of a rate, which is 0 where `over` is."""
    total = integral(rate * np.ones_like(over), over)
    return total - np.interp(0, over, total)


def _asked_speed(
    body: Body, settings: GaitSettings, request: TrajectoryRequest, timeline: Timeline, times: Floats
) -> Floats:
    blur_samples = _KEYED_SPEED_BLUR * body.beat_s / (times[1] - times[0])
    if request.keyed_speed:
        speed: Floats = np.maximum(smooth(request.keyed_speed(times), blur_samples), 0)
        return speed
    if request.speed or not settings.style.keyed:
        return np.full(len(times), request.speed or natural_speed(body, settings))
    speed = natural_speeds(body, settings, settings.style.at(timeline.frame_at(times)))
    return smooth(np.broadcast_to(speed, times.shape), blur_samples)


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

    hurry, too_far = (
        request.hurry,
        "The end mark is too far to reach in time. Move it nearer, or give the walk more frames",
    )
    if not request.end_mark:
        free: Floats = np.add(*covered(hurry))
        if not np.isfinite(end):
            return free
        easing = min(_EASING_INTO_THE_END * stretch.stride_s * float(stretch.asked.max()), end)
        # A body that is braking already needs no more easing than it would overshoot by.
        easing = min(easing, abs(float(free[-1]) - end)) if request.to_standing else easing
        return -soft_max(-free, -end, max(easing, 1e-9))
    if request.end_speed:
        return stretch.fitted(covered(hurry), end_s, end, too_far)
    # A body that is short of time starts and stops more briskly before it goes any faster.
    hurry = next((each for each in np.maximum(_HURRIES, hurry) if np.add(*covered(each))[-1] >= end), 1.0)
    slowly = _SLOWEST_APPROACH * np.add(*stretch.covered(hurry))
    slowest_s = float(np.interp(end, slowly, stretch.times)) + stretch.timing(hurry).braking_s / 2
    early_s = max(slowest_s, _SHORTEST_APPROACH * stretch.stride_s)  # It arrives early, instead of creeping.
    return stretch.fitted(covered(hurry, early_s), end_s, end, too_far)
