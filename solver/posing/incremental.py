"""Solving again after a small change: only the strides round it are worked out, and set into the earlier motion."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.ground import Ground, LevelGround
from ..acting import Acting
from ..body.body import Body
from ..footfalls import OutOfReach
from ..gait_curves.curves import GaitCurves
from ..planning.plan import Plan
from ..timeline import Timeline
from .ground_check import InGround, require_clear
from .handover import EndPoses
from .solve import SolvedMotion, solve_motion
from .swing import FootTrack

_REACH_OF_A_CHANGE = 0.7  # strides beyond the swings to and from a changed footprint
_WIDEST_WINDOW = 0.6  # of the walk; for more, solving it all is as quick
_UNSEEN = 1.5e-4  # radians, and leg lengths
_SAME_TIME_S = 1e-9


@dataclass(frozen=True)
class Solution:
    """A motion, and all that it follows from."""

    body: Body
    gait: GaitCurves
    plan: Plan
    ground: Ground
    timeline: Timeline
    ends: EndPoses
    acting: Acting
    motion: SolvedMotion
    changed_frames: tuple[int, int] | None = None  # the first and the last, where it was set into an earlier one


def solve(
    body: Body,
    gait: GaitCurves,
    plan: Plan,
    ground: Ground,
    timeline: Timeline,
    ends: EndPoses,
    earlier: Solution | None = None,
    acting: Acting = Acting(),  # noqa: B008 - it is frozen
) -> Solution:
    """As `solve_motion`, but it also refuses a leg in the ground. `earlier` saves time, and changes nothing seen."""
    if isinstance(ground, LevelGround):
        ground = LevelGround()  # The footfalls say how high a floor is.
    if earlier and not (ends or earlier.ends or acting or earlier.acting):
        is_alike = (body, gait, ground, timeline) == (earlier.body, earlier.gait, earlier.ground, earlier.timeline)
        if is_alike and (patched := _patched(earlier, plan)):
            return patched
    motion = solve_motion(body, gait, plan, ground, timeline, ends, acting)
    require_clear(body, plan, motion, ground, timeline, ends)
    return Solution(body, gait, plan, ground, timeline, ends, acting, motion)


def _patched(earlier: Solution, plan: Plan) -> Solution | None:
    """None where the change is not small, or turns out to reach further than expected."""
    timeline, old = earlier.timeline, earlier.motion
    changed_s = _changed_times(earlier.plan, plan)
    if not changed_s:
        return None if changed_s is None else replace(earlier, plan=plan, changed_frames=None)
    reach_s = _REACH_OF_A_CHANGE / float(np.interp(changed_s, plan.cadence.times, plan.cadence.frequency).min())
    frames = timeline.frame_at(np.array([min(changed_s) - reach_s, max(changed_s) + reach_s]))
    first, last = np.clip(frames, timeline.first_frame, timeline.last_frame).astype(int).tolist()
    if not 0 < last - first < _WIDEST_WINDOW * len(old.travel):
        return None
    window, from_s = replace(timeline, first_frame=first, last_frame=last), float(timeline.time_at(np.array(first)))
    within = plan.from_time(from_s)
    try:
        new = solve_motion(earlier.body, earlier.gait, within, earlier.ground, window)
        require_clear(earlier.body, within, new, earlier.ground, window, earlier.ends)
    except (OutOfReach, InGround):
        return None

    rows = slice(first - timeline.first_frame, last - timeline.first_frame + 1)
    seams = [end for end, frame in ((0, first), (-1, last)) if timeline.first_frame < frame < timeline.last_frame]
    for end in seams:
        gaps = np.abs([old.deltas[bone][rows][end] - delta[end] for bone, delta in new.deltas.items()])
        if gaps[..., :3].max() > _UNSEEN or gaps[..., 3].max() > _UNSEEN * earlier.body.leg_length:
            return None

    def set_in(whole: Floats, part: Floats) -> Floats:
        whole = whole.copy(order="K")
        whole[rows] = part
        return whole

    motion = SolvedMotion(
        travel=set_in(old.travel, new.travel),
        deltas={bone: set_in(delta, new.deltas[bone]) for bone, delta in old.deltas.items()},
        bends={bone: bend if len(bend) == 1 else set_in(bend, new.bends[bone]) for bone, bend in old.bends.items()},
        feet=[_track_set_in(was, now, from_s, window.duration_s) for was, now in zip(old.feet, new.feet, strict=True)],
    )
    return replace(earlier, plan=plan, motion=motion, changed_frames=(first, last))


def _changed_times(was: Plan, now: Plan) -> list[float] | None:
    """Times that span all that differs. None where the plans do not have the same contacts and the same cadence."""
    same_cadence = np.array_equal(was.cadence.frequency, now.cadence.frequency)
    same_cadence &= np.array_equal(
        was.cadence.less_stalls(was.cadence.times), now.cadence.less_stalls(now.cadence.times)
    )
    if not same_cadence or list(map(len, was.footfalls)) != list(map(len, now.footfalls)):
        return None
    moved = (was.trajectory.position != now.trajectory.position).any(axis=1)
    moved |= was.trajectory.heading != now.trajectory.heading
    times = [*now.trajectory.times[moved][[0, -1]]] if moved.any() else []
    for old, new in zip(was.footfalls, now.footfalls, strict=True):
        edited = np.flatnonzero((old.place != new.place).any(axis=(1, 2)) | (old.down != new.down) | (old.up != new.up))
        times += [*new.up.take(edited - 1, mode="clip"), *new.down.take(edited + 1, mode="clip")]
    return times


def _track_set_in(old: FootTrack, new: FootTrack, from_s: float, duration_s: float) -> FootTrack:
    """`old`, with this stretch of it replaced by `new`, whose time 0 is at `from_s`."""
    ends = np.array([-_SAME_TIME_S, duration_s + _SAME_TIME_S])
    (old_start, old_end), taken = np.searchsorted(old.times, from_s + ends), slice(*np.searchsorted(new.times, ends))

    def joined(whole: Floats, part: Floats) -> Floats:
        return np.concatenate([whole[:old_start], part[taken], whole[old_end:]])

    times = joined(old.times, new.times + from_s)
    on_grid = np.searchsorted(times, old.times[old.on_grid] - _SAME_TIME_S)
    frame, roll = joined(old.frame, new.frame), joined(old.roll, new.roll)
    return FootTrack(times, on_grid, frame, roll, joined(old.airborne, new.airborne))
