"""The first half of the method: choose a route, and fix the footfalls along it in world space."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.ground import Ground, Level
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..terrain.footholds import find_footholds
from ..timeline import Timeline
from .cadence import Manner, Pace, pace_along
from .path import Place
from .plan_trajectory import Journey, no_footing, plan_route
from .step_placement import place_steps
from .step_timing import time_steps
from .trajectory import Route

_FEWEST_FRAMES_A_STRIDE = 4


@dataclass(frozen=True)
class Plan:
    route: Route
    pace: Pace
    footfalls: list[Footfalls]  # for each leg

    def from_time(self, time_s: float) -> "Plan":
        """With this moment as time 0."""
        times = self.route.times - time_s
        footfalls = [replace(falls, down=falls.down - time_s, up=falls.up - time_s) for falls in self.footfalls]
        strides = float(np.interp(time_s, self.pace.times, self.pace.clock))
        return Plan(
            replace(self.route, times=times), replace(self.pace, times=times, strides_before=strides), footfalls
        )


def plan_walk(
    body: Body, manner: Manner, journey: Journey, ground: Ground, timeline: Timeline, earlier: Plan | None = None
) -> Plan:
    """`earlier` is a walk to carry on from, in this one's time. Without it, the left (hind) foot lands at time 0."""
    if earlier:
        seam = earlier.route.at(np.zeros(1))
        journey = replace(journey, start=Place(seam.position[0], float(seam.heading[0])), earlier=earlier.route)
    route, stairs = plan_route(body, manner, journey, ground, timeline)
    pace = pace_along(body, manner, route, stairs.depth)
    _require_frames_enough(pace, timeline)
    steps = time_steps(body, route, pace, _phase(earlier.footfalls[0]) if earlier else 0.0, stairs.passing)
    footfalls = place_steps(body, manner.style, route, pace, steps)
    if not isinstance(ground, Level):
        footfalls = [
            _settled(body, leg, ground, timeline, falls) for leg, falls in zip(body.legs, footfalls, strict=True)
        ]
    if earlier:
        footfalls = [_spliced(old, new, body.beat_s) for old, new in zip(earlier.footfalls, footfalls, strict=True)]
    return Plan(route, pace, footfalls)


def _require_frames_enough(pace: Pace, timeline: Timeline) -> None:
    frames = timeline.frames_per_second / float(pace.frequency[timeline.frames_in(pace.times)].max())
    if frames < _FEWEST_FRAMES_A_STRIDE:
        raise Refusal(
            f"A stride would last {frames:.1f} frames, too few to show it. Lower the speed, lengthen the step, "
            "or give a very small character its real height in the Rig panel"
        )


def _settled(body: Body, leg: Leg, ground: Ground, timeline: Timeline, falls: Footfalls) -> Footfalls:
    settled, found = find_footholds(body, leg, ground, falls.place)
    missing = ~found & (falls.down > 0) & (falls.down <= timeline.duration_s)
    if missing.any():
        first = missing.argmax()
        raise no_footing(
            "a hole, a drop or the ground's edge", timeline.frame_at(falls.down)[first], falls.position[first]
        )
    return replace(falls, place=np.where(found[:, None, None], settled, falls.place))


def _phase(falls: Footfalls) -> float:
    return float(np.interp(0, falls.down, np.arange(len(falls))) % 1)


def _spliced(old: Footfalls, new: Footfalls, beat_s: float) -> Footfalls:
    """The contact that the foot is on, or already on its way to, stays; the new walk lifts it from there."""
    (latest,), (following,), (swing,) = old.locate(np.zeros(1))
    kept = old[max(0, int(latest) - 2) : int(following if swing > 0 else latest) + 1]
    landed = max(float(kept.down[-1]), 0.0)
    same = int(new.locate(np.array([landed + 0.4 * beat_s * (swing > 0)]))[0][0])
    lift = max(float(new.up[same]), float(kept.down[-1]) + 0.4 * beat_s, 1e-3)
    later = new[same + 1 :]
    later = replace(later, down=np.maximum(later.down, lift + 0.5 * beat_s))
    return replace(kept, up=np.r_[kept.up[:-1], lift]) + later
