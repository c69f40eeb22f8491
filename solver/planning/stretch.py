"""One stretch of a walk between marks: how it gathers speed, and how it brakes."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import integral, lerp, smooth, smoothstep
from ..body.body import Body
from ..timeline import Timeline
from .choose_cadence import stride_duration
from .gait_settings import GaitSettings
from .natural_pace import natural_speed, natural_speeds, require_speed
from .request import TrajectoryRequest

# Starts and stops, in strides: at leisure, and when time is short.
_WEIGHT_SHIFT = 0.3, 0.05  # before the body moves
_GATHERING_ON_TWO, _GATHERING_ON_MORE = (1.0, 0.62), (1.3, 0.9)
_BRAKING = 1.3, 0.72
# After the halt, for the last foot to come alongside.
_LAST_STEP_ON_TWO, _LAST_STEP_ON_MORE = (0.95, 0.25), (0.95, 0.95)

_SLOWEST_REACTION = 0.5  # of one in a crowd that sets off
_KEYED_SPEED_BLUR = 0.7  # beats; a key can start in an instant, and a body cannot
MOST_PUSH = 0.25  # of gravity: the mean acceleration from rest
_MOST_BRAKING = 0.17, 0.36  # likewise to rest: at leisure, and when time is short
_MOVING = 0.01  # of the speed at Froude number 1
_LEAST_HASTE = 0.2
_AS_FAST = 1.1  # times what was asked or what a run-up needs, within which no gait is too slow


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
            if speeds.max(initial=0) > _AS_FAST * max(np.gradient(parts[0], self.times).max(), self.asked.max()):
                require_speed(self.body, self.settings, float(speeds.max()), steady=False)
        except Refusal:
            raise TooFar(too_far) from None
        return covered

    def during(self, from_s: float, to_s: float = np.inf) -> tuple[slice, "Stretch"]:
        """The samples that take in these times, and the stretch over them."""
        first, last = np.searchsorted(self.times, [from_s, to_s]).tolist()
        rows = slice(max(first - 1, 0) if from_s else 0, last + 2)
        return rows, replace(self, times=self.times[rows] - from_s, asked=self.asked[rows])

    def least_s(self, hurry: float) -> float:
        """To come up to speed and then to stand."""
        timing = self.timing(hurry)
        starting_s = timing.weight_shift_s + timing.gathering_s if self.from_speed == 0 else 0
        return starting_s + timing.braking_s + timing.last_step_s

    def time_lost_s(self, hurry: float, halts: bool) -> float:
        """To setting off and to braking, against going all of the way at full speed."""
        timing = self.timing(hurry)
        return (self.from_speed == 0) * (timing.weight_shift_s + timing.gathering_s / 2) + halts * timing.braking_s / 2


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
