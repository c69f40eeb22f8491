"""Solving again after a small change: only the strides round it are worked out, and set into the earlier motion."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.ground import Ground, Level
from ..body.body import Body
from ..footfalls import OutOfReach
from ..planning.plan import Plan
from ..style import Style
from ..timeline import Timeline
from .ground_check import InGround, require_clear
from .handover import Posture
from .solve import Motion, solve_motion
from .swing import FootTrack

_REACH_OF_A_CHANGE = 0.7  # strides beyond the swings to and from a changed footprint
_UNSEEN = 1.5e-4  # radians, and leg lengths


@dataclass(frozen=True)
class Solution:
    """A motion, and all that it follows from."""

    body: Body
    style: Style
    plan: Plan
    ground: Ground
    timeline: Timeline
    start: Posture | None
    motion: Motion


def solve(
    body: Body, style: Style, plan: Plan, ground: Ground, timeline: Timeline, start: Posture | None,
    earlier: Solution | None = None,
) -> Solution:  # fmt: skip
    """`earlier` saves time, and changes nothing that could be seen."""
    motion, ground = None, Level() if isinstance(ground, Level) else ground  # The footfalls say how high a floor is.
    if earlier and not (start or earlier.start):
        is_alike = (body, style, ground, timeline) == (earlier.body, earlier.style, earlier.ground, earlier.timeline)
        motion = _patched(earlier, plan) if is_alike else None
    if motion is None:
        motion = solve_motion(body, style, plan, ground, timeline, start)
        require_clear(body, plan, motion, ground, timeline)
    return Solution(body, style, plan, ground, timeline, start, motion)


def _patched(earlier: Solution, plan: Plan) -> Motion | None:
    """None where the change is not small, or turns out to reach further than expected."""
    timeline, old = earlier.timeline, earlier.motion
    changed_s = _changed_times(earlier.plan, plan)
    if not changed_s:
        return None if changed_s is None else old
    reach_s = _REACH_OF_A_CHANGE / float(np.interp(changed_s, plan.pace.times, plan.pace.frequency).min())
    frames = timeline.frame_at(np.array([min(changed_s) - reach_s, max(changed_s) + reach_s]))
    first, last = np.clip(frames, timeline.first_frame, timeline.last_frame).astype(int).tolist()
    if not 0 < last - first < 0.6 * len(old.travel):
        return None
    window, from_s = replace(timeline, first_frame=first, last_frame=last), float(timeline.time_at(np.array(first)))
    within = plan.from_time(from_s)
    try:
        new = solve_motion(earlier.body, earlier.style, within, earlier.ground, window)
        require_clear(earlier.body, within, new, earlier.ground, window)
    except (OutOfReach, InGround):
        return None

    a, b = first - timeline.first_frame, last - timeline.first_frame
    seams = [(a, 0)] * (first > timeline.first_frame) + [(b, -1)] * (last < timeline.last_frame)
    for there, here in seams:
        gaps = np.abs([old.moves[bone][there] - move[here] for bone, move in new.moves.items()])
        if gaps[..., :3].max() > _UNSEEN or gaps[..., 3].max() > _UNSEEN * earlier.body.leg_length:
            return None
    travel, moves = old.travel.copy(order="K"), {bone: move.copy(order="K") for bone, move in old.moves.items()}
    for whole, part in ((travel, new.travel), *((moves[bone], move) for bone, move in new.moves.items())):
        whole[a : b + 1] = part
    feet = [_set_in(was, now, from_s, window.duration_s) for was, now in zip(old.feet, new.feet, strict=True)]
    return Motion(travel, moves, old.held, feet)


def _changed_times(was: Plan, now: Plan) -> list[float] | None:
    """None where the plans do not have the same contacts and the same pace."""
    same_pace = np.array_equal(was.pace.frequency, now.pace.frequency)
    if not same_pace or list(map(len, was.footfalls)) != list(map(len, now.footfalls)):
        return None
    moved = (was.route.position != now.route.position).any(axis=1) | (was.route.heading != now.route.heading)
    times = [*now.route.times[moved][[0, -1]]] if moved.any() else []
    for old, new in zip(was.footfalls, now.footfalls, strict=True):
        edited = np.flatnonzero((old.place != new.place).any(axis=(1, 2)) | (old.down != new.down) | (old.up != new.up))
        times += [*new.up.take(edited - 1, mode="clip"), *new.down.take(edited + 1, mode="clip")]
    return times


def _set_in(old: FootTrack, new: FootTrack, from_s: float, duration_s: float) -> FootTrack:
    ends = np.array([-1e-9, duration_s + 1e-9])
    (a, b), (c, d) = np.searchsorted(old.times, from_s + ends), np.searchsorted(new.times, ends)
    pairs = (old.times, new.times + from_s), (old.frame, new.frame), (old.roll, new.roll), (old.airborne, new.airborne)
    times, frame, roll, airborne = (np.concatenate([whole[:a], part[c:d], whole[b:]]) for whole, part in pairs)
    return FootTrack(times, np.searchsorted(times, old.times[old.on_grid] - 1e-9), frame, roll, airborne)
