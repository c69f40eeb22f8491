"""The first half of the method: choose a trajectory, and fix the footfalls along it in world space."""

from dataclasses import replace

import numpy as np

from ...errors import Refusal
from ...geometry.ground import Ground, LevelGround
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..terrain.footholds import find_footholds
from ..terrain.ground_profile import GAP
from ..timeline import Timeline
from .cadence import Cadence
from .choose_cadence import cadence_along, off_stairs, stride_duration
from .gait_settings import GaitSettings
from .jump import Jump
from .jump_steps import as_stepped, round_jumps, within_reach
from .natural_pace import natural_speed
from .path import Waypoint
from .pauses import lengthened, paused, without_pauses
from .plan import Plan
from .plan_trajectory import blocked_way, plan_trajectory
from .request import Mark, TrajectoryRequest
from .seams import EARLIEST_LIFT_S, SHORTEST_STANCE_BEATS, SHORTEST_SWING_BEATS, Seam, arrival, between_clips
from .step_placement import place_steps
from .step_timing import ClockSetting, Landing, time_steps

FEWEST_FRAMES_A_STRIDE = 4
_SLOWER = "Lower the speed, lengthen the step, or give a very small character its real height in the Rig panel"
_EARLIER_CONTACTS_KEPT = 2
_NEARLY_ON_TIME = 0.06  # strides
_JUST_BEFORE = 0.2  # frames; the foot is then down on its mark's frame
_HURRY_BETWEEN_CLIPS = 0.6  # The blend of the poses covers the shift of weight.


def plan_walk(
    body: Body,
    settings: GaitSettings,
    request: TrajectoryRequest,
    ground: Ground,
    timeline: Timeline,
    before: Plan | Seam | None = None,
    after: Seam | None = None,
) -> Plan:
    """Plans where the body goes, and where and when each foot is down.

    `before` is a walk to carry on from, in this one's time, or a clip. With neither, the left (hind) foot lands at
    time 0, unless the style or a mark says otherwise. `after` is a clip to hand over to.
    """
    if request.pauses:
        unpaused, unpaused_style, timeline = without_pauses(request, settings.style, timeline)
        plan = plan_walk(body, replace(settings, style=unpaused_style), unpaused, ground, timeline, before, after)
        for pause in request.pauses:
            plan, timeline = paused(plan, pause, timeline), lengthened(timeline, pause.duration_s)
        return plan
    trajectory, stairs, marks, jumps = plan_trajectory(
        body, settings, between(body, request, before, after), ground, timeline
    )
    style = settings.style.at(timeline.frame_at(trajectory.times))
    stepped = as_stepped(trajectory, jumps)
    cadence = cadence_along(body, settings, style, stepped, stairs.depth)
    if jumps:
        stride_s = stride_duration(body, settings, request.speed or natural_speed(body, settings))
        cadence = round_jumps(body, cadence, stepped, jumps, stride_s)
    require_frames_enough(cadence, timeline, _SLOWER)
    mix = off_stairs(body, settings.likeness.footwork(style.like_amount, cadence.run_weight), trajectory, stairs.depth)
    landings = tuple(filter(None, (_landing(body, mark, timeline) for mark in marks if not mark.jump)))
    setting = _clock_setting(body, cadence, timeline, settings.style.usual.phase, landings, before, after)
    steps = time_steps(body, trajectory, cadence, mix, setting, stairs.passing, jumps)
    steps = [within_reach(body, trajectory, cadence, each) for each in steps] if jumps else steps
    footfalls = place_steps(body, settings.style, timeline, trajectory, cadence, mix, steps)
    for landing in (each for each in landings if each.leg is not None):
        _land_on_time(footfalls, landing, cadence)
    if not isinstance(ground, LevelGround):
        legs = zip(body.legs, footfalls, strict=True)
        footfalls = [_on_ground(body, leg, ground, timeline, falls, jumps) for leg, falls in legs]
    if isinstance(before, Plan):
        footfalls = [_spliced(old, new, body.beat_s) for old, new in zip(before.footfalls, footfalls, strict=True)]
        before = None
    after = after and after.moved(arrival(body, after, trajectory, timeline.duration_s))
    marks_s = np.array([*(mark.time_s for mark in marks), *[timeline.duration_s] * bool(request.end_mark)])
    return Plan(trajectory, cadence, between_clips(body, footfalls, before, after, timeline.duration_s), marks_s)


def between(
    body: Body, request: TrajectoryRequest, before: Plan | Seam | None, after: Seam | None
) -> TrajectoryRequest:
    """The request, starting and ending with the motion of what comes before and after it."""
    if before:
        earlier = before.trajectory if isinstance(before, Plan) else before.approach(body)
        seam = earlier.at(np.zeros(1))
        request = replace(request, start=Waypoint(seam.position[0], float(seam.heading[0])), earlier=earlier)
    if isinstance(before, Seam) or after:
        request = replace(request, hurry=_HURRY_BETWEEN_CLIPS)
    return replace(request, to_standing=True, end_speed=after.speed) if after else request


def _landing(body: Body, mark: Mark, timeline: Timeline) -> Landing | None:
    """On two legs, the last step to a halt lands on time too. On more, it is a forefoot that a mark names."""
    on_two = len(body.legs) == 2
    if mark.time_s is None or not (on_two if mark.halts else mark.side):
        return None
    leg = len(body.legs) - (2 if mark.side < 0 else 1) if mark.side else None
    return Landing(mark.time_s - _JUST_BEFORE / timeline.frames_per_second, leg, mark.name)


def _land_on_time(footfalls: list[Footfalls], landing: Landing, cadence: Cadence) -> None:
    """Takes out what a variation adds. Refuses where the steps could not be fitted."""
    assert landing.leg is not None
    down = footfalls[landing.leg].down
    nearest = np.abs(down - landing.time_s).argmin()
    if (
        abs(down[nearest] - landing.time_s) * np.interp(landing.time_s, cadence.times, cadence.frequency)
        > _NEARLY_ON_TIME
    ):
        raise Refusal(
            f"There are too few steps before the mark '{landing.mark}' to arrive on that foot. "
            "Choose the other foot or Any, or move the mark further on"
        )
    down[nearest] = landing.time_s


def _clock_setting(
    body: Body,
    cadence: Cadence,
    timeline: Timeline,
    phase: float,
    landings: tuple[Landing, ...],
    before: Plan | Seam | None,
    after: Seam | None,
) -> ClockSetting:
    setting = ClockSetting(phase, first_leg=int(2 * phase), is_free=True)
    if isinstance(before, Plan):
        setting = ClockSetting(phase=_phase(before.footfalls[0]))
    elif before:
        setting = ClockSetting(before.phase(body, cadence, 0) if before.speed else 0, before.first_to_lift(body))
    setting = setting._replace(settled_by_s=timeline.duration_s, landings=landings)
    if after and after.speed:
        setting = setting._replace(end=(timeline.duration_s, after.phase(body, cadence, timeline.duration_s)))
    return setting


def require_frames_enough(cadence: Cadence, timeline: Timeline, remedy: str) -> None:
    is_within = (cadence.times > -timeline.step_s) & (cadence.times < timeline.duration_s + timeline.step_s)
    frames = timeline.frames_per_second / float(cadence.frequency[is_within].max())
    if frames < FEWEST_FRAMES_A_STRIDE:
        raise Refusal(f"A stride would last {frames:.1f} frames, too few to show it. {remedy}")


def _on_ground(
    body: Body, leg: Leg, ground: Ground, timeline: Timeline, falls: Footfalls, jumps: list[Jump]
) -> Footfalls:
    """Refuses a footfall within the walk's frames that finds nothing to stand on."""
    is_landing = np.isin(np.arange(len(falls)), np.searchsorted(falls.up, [jump.landing_s for jump in jumps]))
    places, found = find_footholds(body, leg, ground, falls.place, is_landing)
    missing = ~found & (falls.down > 0) & (falls.down <= timeline.duration_s)
    if missing.any():
        first = missing.argmax()
        frame = timeline.frame_at(falls.down)[first]
        raise blocked_way(GAP, frame, falls.position[first])
    return replace(falls, place=np.where(found[:, None, None], places, falls.place))


def _phase(falls: Footfalls) -> float:
    """How far this foot is from one landing to the next at time 0."""
    return float(np.interp(0, falls.down, np.arange(len(falls))) % 1)


def _spliced(old: Footfalls, new: Footfalls, beat_s: float) -> Footfalls:
    """The contact that the foot is on, or already on its way to, stays; the new walk lifts it from there."""
    (latest,), (following,), (swing,) = old.locate(np.zeros(1))
    current = int(following if swing > 0 else latest)
    kept = old[max(0, int(latest) - _EARLIER_CONTACTS_KEPT) : current + 1]
    shortest_stance_s, landed_s = SHORTEST_STANCE_BEATS * beat_s, float(kept.down[-1])
    standing_s = max(landed_s, 0.0) + shortest_stance_s * (swing > 0)
    same = int(new.locate(np.array([standing_s]))[0][0])  # the new walk's own contact at that time
    lift_s = max(float(new.up[same]), landed_s + shortest_stance_s, EARLIEST_LIFT_S)
    later = new[same + 1 :]
    later = replace(later, down=np.maximum(later.down, lift_s + SHORTEST_SWING_BEATS * beat_s))
    return replace(kept, up=np.r_[kept.up[:-1], lift_s]) + later
