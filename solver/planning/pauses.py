"""Stops between two steps. The body waits with its feet apart, and goes on over the same footprints."""

from dataclasses import replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import integral, smoothstep
from ..footfalls import Footfalls, flights
from ..style import SliderKeys, StyleTrack
from ..timeline import Timeline
from .plan import Plan
from .request import Pause, TrajectoryRequest

# In strides:
_SLOWING = 0.4  # and as long to go on again
_SEARCHED = 0.55  # each way, for the moment at which the feet are most nearly all down
_WELL_PLANTED, _LAST_MOMENT = 0.06, 0.02
_NEARNESS = 0.05  # how much a stride's distance from the asked time counts against a foot's time in the air


def paused(plan: Plan, pause: Pause, timeline: Timeline) -> Plan:
    """`timeline` is the walk's before the pause."""
    old = plan.trajectory.times
    stride_s = 1 / float(np.interp(pause.time_s, old, plan.cadence.frequency))
    stop_s, slowing_s = _stop(plan, pause.time_s, stride_s, timeline), _SLOWING * stride_s
    times = old[0] + plan.trajectory.step_s * np.arange(len(old) + np.ceil(pause.duration_s / plan.trajectory.step_s))
    from_s = stop_s - slowing_s / 2
    to_s = from_s + slowing_s + max(pause.duration_s, slowing_s)
    lost = integral(smoothstep(times, from_s, from_s + slowing_s) * smoothstep(times, to_s, to_s - slowing_s), times)
    own_times = np.maximum.accumulate(times - lost * pause.duration_s / lost[-1])

    def later(moments: Floats) -> Floats:
        delayed: Floats = moments + np.interp(moments, own_times, times - own_times)
        return delayed

    grounded = (_down_at(falls, stop_s, _LAST_MOMENT * stride_s) for falls in plan.footfalls)
    footfalls = [replace(falls, down=later(falls.down), up=later(falls.up)) for falls in grounded]
    return replace(plan.warped(times, own_times), footfalls=footfalls, marks_s=later(plan.marks_s))


def without_pauses(
    request: TrajectoryRequest, style: StyleTrack, timeline: Timeline
) -> tuple[TrajectoryRequest, StyleTrack, Timeline]:
    """The same walk with its pauses cut out, and all that was timed after each one that much sooner."""
    starts, durations = np.transpose(request.pauses)
    for mark in request.marks:
        if mark.time_s and ((starts < mark.time_s) & (mark.time_s <= starts + durations)).any():
            raise Refusal(f"The mark '{mark.name}' is to be reached during a pause. Change its frame, or the pauses")
    cut_at = starts - np.cumsum(durations) + durations

    def sooner(times: Floats) -> Floats:
        cut: Floats = times - np.clip(np.subtract.outer(times, starts), 0, durations).sum(axis=-1)
        return cut

    def keyed_speed(times: Floats) -> Floats:
        assert request.keyed_speed
        return request.keyed_speed(times + np.greater.outer(times, cut_at) @ durations)

    keyed = {
        slider: SliderKeys(tuple(timeline.frame_at(sooner(timeline.time_at(np.array(keys.frames))))), keys.values)
        for slider, keys in style.keyed.items()
    }
    marks = tuple(replace(each, time_s=each.time_s and float(sooner(np.array(each.time_s)))) for each in request.marks)
    shorter = lengthened(timeline, -float(durations.sum()))
    if shorter.duration_s <= 0:
        raise Refusal("The pauses take up all of the walk. Shorten them, or give the walk more frames")
    unpaused = replace(request, pauses=(), marks=marks, keyed_speed=keyed_speed if request.keyed_speed else None)
    return unpaused, replace(style, keyed=keyed), shorter


def lengthened(timeline: Timeline, by_s: float) -> Timeline:
    return replace(timeline, last_frame=timeline.last_frame + round(by_s * timeline.frames_per_second))


def _stop(plan: Plan, time_s: float, stride_s: float, timeline: Timeline) -> float:
    """The moment near this time at which no foot is far from the ground. It passes no mark, and neither end."""
    frame, times = float(timeline.frame_at(np.array(time_s))), plan.trajectory.times
    is_running = plan.cadence.run_weight_at(np.array(time_s)) > 0.5
    take_offs, landings = flights(plan.footfalls)
    if is_running or ((take_offs - stride_s < time_s) & (time_s < landings + stride_s)).any():
        doing = "running" if is_running else "near a jump or a run"
        raise Refusal(f"At frame {frame:.0f} it is {doing}, and cannot stop between two steps. Add a mark with a wait")
    fixed, room_s = np.r_[0, plan.marks_s, timeline.duration_s], _SLOWING * stride_s / 2
    first, last = fixed[fixed <= time_s].max(initial=0), fixed[fixed > time_s].min(initial=timeline.duration_s)
    is_near = np.abs(times - np.clip(time_s, first + room_s, last - room_s)) < _SEARCHED * stride_s
    times = times[is_near & (times > first + room_s) & (times < last - room_s)]
    if not len(times):
        raise Refusal(f"There is no room to stop near frame {frame:.0f}, so close to a mark or an end. Choose another")
    aloft_s = np.max([_aloft_s(falls, times) for falls in plan.footfalls], axis=0)
    return float(times[(np.maximum(aloft_s, -_WELL_PLANTED * stride_s) + _NEARNESS * np.abs(times - time_s)).argmin()])


def _aloft_s(falls: Footfalls, times: Floats) -> Floats:
    """How long from the nearer end of its swing the foot is. While it is down, less the time from the nearer swing."""
    latest, following, swing = falls.locate(times)
    in_the_air = np.minimum(times - falls.up[latest], falls.down[following] - times)
    return np.where(swing > 0, in_the_air, np.maximum(falls.down[latest] - times, times - falls.up[latest]))


def _down_at(falls: Footfalls, time_s: float, margin_s: float) -> Footfalls:
    """A swing that is under way then ends just before, or starts just after."""
    is_sooner = (falls.up[:-1] + falls.down[1:]) / 2 < time_s
    down = np.where(is_sooner, np.minimum(falls.down[1:], time_s - margin_s), falls.down[1:])
    up = np.where(is_sooner, falls.up[:-1], np.maximum(falls.up[:-1], time_s + margin_s))
    return replace(falls, down=np.r_[falls.down[0], down], up=np.r_[up, falls.up[-1]])
