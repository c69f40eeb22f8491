"""Standing, as a cycle of two breaths."""

from dataclasses import replace

import numpy as np

from ...geometry.ground import LevelGround
from ..body.body import Body
from ..gait_curves.learned import gait_of
from ..gait_curves.standing import BREATH_BEATS
from ..planning.gait_settings import GaitSettings
from ..planning.plan_walk import plan_walk
from ..planning.request import TrajectoryRequest
from ..style import StyleTrack
from .cycle import START, Cycle, StrideOrder, kept_stride, timeline_for

IDLE = "IDLE"  # in place of a gait's name

_FEWEST_FRAMES_A_BREATH = 4


def solve_idle(body: Body, settings: GaitSettings, frames_per_second: float) -> Cycle:
    """The style must be `steady`, as in a `StrideOrder`."""
    frames = 2 * max(_FEWEST_FRAMES_A_BREATH, round(BREATH_BEATS * body.beat_s * frames_per_second))
    cycle_s, timeline = frames / frames_per_second, timeline_for(body, frames, frames_per_second)
    style = StyleTrack(replace(settings.style.usual, breath_s=cycle_s / 2))
    settings = GaitSettings(style=style, stride_s=cycle_s / 4, likeness=settings.likeness)
    plan = plan_walk(body, settings, TrajectoryRequest(START, keyed_speed=np.zeros_like), LevelGround(), timeline)
    motion, rolls = kept_stride(body, gait_of(settings), plan, timeline, np.zeros(3))
    order = StrideOrder(replace(settings, gait=IDLE), 0.0, "FORWARD", frames, frames_per_second, keeps_speed=True)
    return Cycle(order, motion, np.empty((0, 2)), plan.footfalls, rolls)
