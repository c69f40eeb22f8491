"""Standing, as a cycle: the weight drifts from foot to foot, the chest breathes, and the head and tail stir."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.ground import Level
from ..body.body import Body, Link
from ..planning.cadence import Manner
from ..planning.plan import plan_walk
from ..planning.plan_trajectory import Journey
from ..planning.trajectory import Route
from .cycle import START, Cycle, kept_stride, timeline_for

IDLE = "IDLE"  # in place of a gait's name

_BREATH_BEATS = 11.0  # 3.3 s for a person; a cycle holds two breaths and one shift of weight
_SWAY, _ROCK = 0.016, 0.005  # hip heights to each side, and to and fro
_TURN, _BREATH, _GLANCE, _SWISH = np.radians([1.2, 1.0, 2.5, 7.0])


def solve_idle(body: Body, manner: Manner, frames_per_second: float) -> Cycle:
    frames = 2 * max(4, round(_BREATH_BEATS * body.beat_s * frames_per_second))
    cycle_s = frames / frames_per_second
    manner = Manner(style=replace(manner.style, variation=0.0), stride_s=cycle_s / 4)
    timeline = timeline_for(body, frames, frames_per_second)
    plan = plan_walk(body, manner, Journey(START, keyed_speed=np.zeros_like), Level(), timeline)

    # The feet stay where the plan stood them, while the route wanders over them.
    phase = 2 * np.pi * plan.route.times / cycle_s
    wander = body.hip_height * vector(_SWAY * manner.style.sway * np.sin(phase), _ROCK * np.sin(2 * phase), 0)
    route = Route(plan.route.times, wander, _TURN * np.sin(phase) * body.hip_height / (body.hip_height + body.span))
    motion = kept_stride(body, manner, replace(plan, route=route), timeline, np.zeros(3))

    phase, moves = 2 * np.pi * np.linspace(0, 1, len(motion.travel)), dict(motion.moves)
    breath = _BREATH * np.sin(2 * phase + 1)
    _bend(body, moves, body.spine[-1:], rotations.pitched(breath))
    _bend(body, moves, body.neck[:1], rotations.yaw_pitch_roll(_GLANCE * np.sin(phase + 2), -0.7 * breath))
    _bend(body, moves, body.tail[:1], rotations.yawed(_SWISH * np.sin(2 * phase) * (not body.sprawls)))
    return Cycle(IDLE, 0.0, "FORWARD", replace(motion, moves=moves), ())


def _bend(body: Body, moves: dict[str, Floats], links: tuple[Link, ...], turn: Floats) -> None:
    """Turns each link about its joint with all that it carries, unless that would move a foot."""
    for link in links:
        carried = _carried_by(body, link)
        if not any((leg.blade or leg.links[0]).parent in carried for leg in body.legs):
            joint = rotations.move(moves[link.bone], link.joint)
            moves |= {bone: rotations.carrying(turn, joint, joint) @ moves[bone] for bone in carried & moves.keys()}


def _carried_by(body: Body, link: Link) -> set[str]:
    arms = (each for arm in body.arms for each in (arm.clavicle, arm.upper, arm.fore) if each)
    hands = (Link(arm.hand, arm.fore.bone, arm.wrist) for arm in body.arms if arm.hand)
    carried = {link.bone}
    for each in (*body.spine, *body.neck, *body.tail, *arms, *hands):
        if each.parent in carried:
            carried.add(each.bone)
    return carried
