"""Standing, as a cycle: the weight drifts from foot to foot, the chest breathes, and the head and tail stir."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.ground import LevelGround
from ..body.body import Body, Link
from ..gait_curves.curves import GaitCurves
from ..planning.cadence import GaitSettings
from ..planning.plan import plan_walk
from ..planning.plan_trajectory import TrajectoryRequest
from ..planning.trajectory import Trajectory
from .cycle import START, Cycle, kept_stride, timeline_for

IDLE = "IDLE"  # in place of a gait's name

_BREATH_BEATS = 11.0  # 3.3 s for a person; a cycle holds two breaths and one shift of weight
_SWAY, _ROCK = 0.016, 0.005  # hip heights to each side, and to and fro
_TURN, _BREATH, _GLANCE, _SWISH = np.radians([1.2, 1.0, 2.5, 7.0])
_GLANCE_PHASE, _BREATH_PHASE = 2.0, 1.0  # radians, so that nothing turns round at the same moment
_HEAD_AGAINST_BREATH = 0.7
_FEWEST_FRAMES_A_BREATH = 4


def solve_idle(body: Body, settings: GaitSettings, gait: GaitCurves, frames_per_second: float) -> Cycle:
    """The style must be `steady`, as in `solve_cycle`."""
    frames = 2 * max(_FEWEST_FRAMES_A_BREATH, round(_BREATH_BEATS * body.beat_s * frames_per_second))
    cycle_s, timeline = frames / frames_per_second, timeline_for(body, frames, frames_per_second)
    standing = TrajectoryRequest(START, keyed_speed=np.zeros_like)
    style, settings = (
        settings.style,
        GaitSettings(style=settings.style, stride_s=cycle_s / 4, likeness=settings.likeness),
    )
    plan = plan_walk(body, settings, standing, LevelGround(), timeline)

    # The feet stay where the plan stood them, while the trajectory wanders over them.
    times = plan.trajectory.times
    phase = 2 * np.pi * times / cycle_s
    wander = body.hip_height * vector(_SWAY * style.usual.sway * np.sin(phase), _ROCK * np.sin(2 * phase), 0)
    trajectory = Trajectory(times, wander, _TURN * np.sin(phase) * body.hip_height / (body.hip_height + body.span))
    motion = kept_stride(body, gait, replace(plan, trajectory=trajectory), timeline, np.zeros(3))

    phase, deltas = 2 * np.pi * np.linspace(0, 1, len(motion.travel)), dict(motion.deltas)
    breath, glance = _BREATH * np.sin(2 * phase + _BREATH_PHASE), _GLANCE * np.sin(phase + _GLANCE_PHASE)
    _bend(body, deltas, body.spine[-1:], rotations.pitched(breath))
    _bend(body, deltas, body.neck[:1], rotations.yaw_pitch_roll(glance, -_HEAD_AGAINST_BREATH * breath))
    _bend(body, deltas, body.tail[:1], rotations.yawed(_SWISH * np.sin(2 * phase) * (not body.sprawls)))
    return Cycle(IDLE, 0.0, "FORWARD", replace(motion, deltas=deltas), footfall_times=np.empty((0, 2)))


def _bend(body: Body, deltas: dict[str, Floats], links: tuple[Link, ...], turn: Floats) -> None:
    """Turns each link about its joint with all that it carries, unless that would move a foot."""
    for link in links:
        carried = _carried_by(body, link)
        if not any((leg.blade or leg.links[0]).parent in carried for leg in body.legs):
            joint = rotations.move(deltas[link.bone], link.joint)
            deltas |= {bone: rotations.carrying(turn, joint, joint) @ deltas[bone] for bone in carried & deltas.keys()}


def _carried_by(body: Body, link: Link) -> set[str]:
    arms = (each for arm in body.arms for each in (arm.clavicle, arm.upper, arm.fore) if each)
    hands = (Link(arm.hand, arm.fore.bone, arm.wrist) for arm in body.arms if arm.hand)
    carried = {link.bone}
    for each in (*body.spine, *body.neck, *body.tail, *arms, *hands):
        if each.parent in carried:
            carried.add(each.bone)
    return carried
