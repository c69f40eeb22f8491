"""The first half of the method: choose a trajectory, and fix the footfalls along it in world space."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.ground import Ground, LevelGround
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..footprints import Footprint
from ..terrain.footholds import find_footholds
from ..timeline import Timeline
from .cadence import Cadence, GaitSettings, cadence_along, off_stairs
from .path import Waypoint
from .plan_trajectory import TrajectoryRequest, blocked_way, plan_trajectory
from .seams import EARLIEST_LIFT_S, SHORTEST_STANCE_BEATS, SHORTEST_SWING_BEATS, Seam, arrival, between_clips
from .step_placement import place_steps
from .step_timing import ClockSetting, time_steps
from .trajectory import Trajectory

FEWEST_FRAMES_A_STRIDE = 4
_EARLIER_CONTACTS_KEPT = 2
_HURRY_BETWEEN_CLIPS = 0.6  # The blend of the poses covers the shift of weight.


@dataclass(frozen=True)
class Plan:
    trajectory: Trajectory
    cadence: Cadence
    footfalls: list[Footfalls]  # for each leg

    def from_time(self, time_s: float) -> "Plan":
        """With this moment as time 0."""
        times = self.trajectory.times - time_s
        footfalls = [replace(falls, down=falls.down - time_s, up=falls.up - time_s) for falls in self.footfalls]
        strides = float(np.interp(time_s, self.cadence.times, self.cadence.clock))
        cadence = replace(self.cadence, times=times, strides_before=strides)
        return Plan(replace(self.trajectory, times=times), cadence, footfalls)

    def slowed(self, factor: float) -> "Plan":
        """The same footfalls, taking so many times as long."""
        times = self.trajectory.times * factor
        footfalls = [replace(falls, down=falls.down * factor, up=falls.up * factor) for falls in self.footfalls]
        cadence = replace(self.cadence, times=times, frequency=self.cadence.frequency / factor)
        return Plan(replace(self.trajectory, times=times), cadence, footfalls)

    def footprints(self, timeline: Timeline) -> list[Footprint]:
        """One for each footfall that is shown."""
        prints = []
        for leg, falls in enumerate(self.footfalls):
            down, up = timeline.frame_at(falls.down).tolist(), timeline.frame_at(falls.up).tolist()
            prints += [Footprint(leg, i, down[i], up[i], falls.place[i]) for i in shown_contacts(falls, timeline)]
        return prints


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
    time 0. `after` is a clip to hand over to.
    """
    trajectory, stairs = plan_trajectory(body, settings, between(body, request, before, after), ground, timeline)
    style = settings.style.at(timeline.frame_at(trajectory.times))
    cadence = cadence_along(body, settings, style, trajectory, stairs.depth)
    _require_frames_enough(cadence, timeline)
    mix = off_stairs(body, settings.likeness.footwork(style.like_amount, cadence.run_weight), trajectory, stairs.depth)
    setting = _clock_setting(body, cadence, timeline, before, after)
    steps = time_steps(body, trajectory, cadence, mix, setting, stairs.passing)
    footfalls = place_steps(body, settings.style, timeline, trajectory, cadence, mix, steps)
    if not isinstance(ground, LevelGround):
        legs = zip(body.legs, footfalls, strict=True)
        footfalls = [_on_ground(body, leg, ground, timeline, falls) for leg, falls in legs]
    if isinstance(before, Plan):
        footfalls = [_spliced(old, new, body.beat_s) for old, new in zip(before.footfalls, footfalls, strict=True)]
        before = None
    after = after and after.moved(arrival(body, after, trajectory, timeline.duration_s))
    return Plan(trajectory, cadence, between_clips(body, footfalls, before, after, timeline.duration_s))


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


def _clock_setting(
    body: Body, cadence: Cadence, timeline: Timeline, before: Plan | Seam | None, after: Seam | None
) -> ClockSetting:
    setting = ClockSetting()
    if isinstance(before, Plan):
        setting = ClockSetting(phase=_phase(before.footfalls[0]))
    elif before:
        setting = ClockSetting(before.phase(body, cadence, 0) if before.speed else 0, before.first_to_lift(body))
    setting = setting._replace(settled_by_s=timeline.duration_s)
    if after and after.speed:
        setting = setting._replace(end=(timeline.duration_s, after.phase(body, cadence, timeline.duration_s)))
    return setting


def shown_contacts(falls: Footfalls, timeline: Timeline) -> list[int]:
    """The contacts within the walk's frames; for a foot that is in the air throughout, the one that it left."""
    within = np.flatnonzero((falls.up >= 0) & (falls.down <= timeline.duration_s)).tolist()
    return within or [int(falls.locate(np.zeros(1))[0][0])]


def _require_frames_enough(cadence: Cadence, timeline: Timeline) -> None:
    frames = timeline.frames_per_second / float(cadence.frequency[timeline.frames_in(cadence.times)].max())
    if frames < FEWEST_FRAMES_A_STRIDE:
        raise Refusal(
            f"A stride would last {frames:.1f} frames, too few to show it. Lower the speed, lengthen the step, "
            "or give a very small character its real height in the Rig panel"
        )


def _on_ground(body: Body, leg: Leg, ground: Ground, timeline: Timeline, falls: Footfalls) -> Footfalls:
    """Refuses a footfall within the walk's frames that finds nothing to stand on."""
    places, found = find_footholds(body, leg, ground, falls.place)
    missing = ~found & (falls.down > 0) & (falls.down <= timeline.duration_s)
    if missing.any():
        first = missing.argmax()
        frame = timeline.frame_at(falls.down)[first]
        raise blocked_way("a hole, a drop or the ground's edge", frame, falls.position[first])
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
