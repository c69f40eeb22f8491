"""The last check on a solved walk: no foot and no shin is inside the ground."""

import numpy as np

from ...errors import Refusal
from ...geometry import rotations
from ...geometry.arrays import Z, length
from ...geometry.ground import Ground, LevelGround
from ..body.body import Body, Leg
from ..planning.plan import Plan
from ..timeline import Timeline
from .handover import EndPoses
from .solve import SolvedMotion

_DEEPEST = 0.0105  # how far skin may press into the ground, in lengths of a thigh and a shin
_LOWEST_KNEE = 0.08  # of its height at rest, which is about how thick it is


class InGround(Refusal):
    """A foot or a shin that the solver could not keep out of the ground. `what` is a clause that says so."""

    def __init__(self, what: str, remedy: str, time_s: float) -> None:
        super().__init__(f"{what[0].upper()}{what[1:]}. {remedy}")
        self.what, self.time_s = what, time_s


def require_clear(
    body: Body, plan: Plan, motion: SolvedMotion, ground: Ground, timeline: Timeline, ends: EndPoses
) -> None:
    """Raises `InGround` for the first frame on which any leg is in the ground. Only a knee can meet a level floor."""
    if isinstance(ground, LevelGround):
        return _require_knees_up(body, plan, motion, timeline, ends)
    faults = [(*fault, i) for i, leg in enumerate(body.legs) if (fault := _first_fault(leg, motion, ground))]
    if not faults:
        return None
    frame, (x, y, z), is_foot, number = min(faults)
    time_s = timeline.time_at(timeline.frames[[frame]])
    if not is_foot:
        cause, remedy = "the ground rises too steeply beside it", "Make the steps lower or deeper, or the slope gentler"
    elif plan.footfalls[number].locate(time_s)[2][0]:
        cause, remedy = "it cannot clear what is between its footprints", "Lower the speed or the obstacle"
    else:
        cause, remedy = "it has no room to stand", "Make the treads deeper or the ground smoother"
    what = (
        f"the {'left' if body.legs[number].side < 0 else 'right'} {'foot' if is_foot else 'leg'} would be inside the "
        f"ground at frame {timeline.first_frame + frame}, near ({x:.2f}, {y:.2f}, {z:.2f}): {cause}"
    )
    raise InGround(what, f"{remedy}, or lead the path round it", float(time_s[0]))


def _require_knees_up(body: Body, plan: Plan, motion: SolvedMotion, timeline: Timeline, ends: EndPoses) -> None:
    if not body.has_plain_legs:
        return
    times = timeline.time_at(timeline.frames)
    is_ours = np.ones(len(times), bool)
    for decay in (each.decay for each in ends.handovers(body, timeline, times) if each.pose.outside):
        is_ours &= decay.elapsed_s >= decay.duration_s  # A clip may kneel.
    for leg, falls in zip(body.legs, plan.footfalls, strict=True):
        shin = leg.links[1]
        heights = rotations.move(motion.deltas[shin.bone], shin.joint)[:, 2] - falls.position[:, 2].min()
        for time_s in times[is_ours & (heights < _LOWEST_KNEE * shin.joint[2])][:1]:
            frame = timeline.frame_at(time_s)
            what = f"a knee would be in the floor at frame {frame:.0f}: the hips are too low for steps so long"
            raise InGround(what, "Use less crouch, a shorter step or a lower speed", float(time_s))


def _first_fault(leg: Leg, motion: SolvedMotion, ground: Ground) -> tuple[int, list[float], bool] | None:
    """The index of the frame, the place, and whether it is the foot that is inside and not the shin."""
    deepest = _DEEPEST * float(length(np.diff(leg.chain.joints[:3], axis=0)).sum())
    starts, ends = (leg.cage.posed(motion.deltas) + deepest * Z)[:, leg.cage.wires.T].transpose(1, 0, 2, 3)
    crossed = ground.crosses(starts.reshape(-1, 3), ends.reshape(-1, 3)).reshape(starts.shape[:2])
    if not crossed.any():
        return None
    frame, wire = np.argwhere(crossed)[0].tolist()
    heights = rotations.move(leg.foot.to_foot, leg.cage.points[leg.cage.wires[wire]])[:, 2]
    return frame, ((starts + ends)[frame, wire] / 2).tolist(), bool(heights.mean() <= leg.foot.ankle[2] + deepest)
