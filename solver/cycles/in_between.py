"""A cycle half way between two paces, such as an amble between a horse's walk and its trot, or between two ways."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Floats
from ..body.body import Body
from .cycle import DIRECTIONS, Cycle, StrideOrder, typable, whole_frames


def order_between(body: Body, slower: Cycle, faster: Cycle) -> StrideOrder:
    """Half way in its stride's length, its duration, and the time at which each foot lands and lifts."""
    frames, stride = whole_frames((slower.last_frame + faster.last_frame) / 2), (_stride(slower) + _stride(faster)) / 2
    speed = typable(stride * faster.order.frames_per_second / frames)
    if len(slower.footfall_times) == 2:  # Two legs either vault or bounce, and a run is the one that can be slowed.
        return _afresh(faster.order, speed, frames)
    stances, landings = (np.array([of(slower), of(faster)]) for of in (stances_of, _landings))
    stance, phases = float(stances.mean()), np.unwrap(landings, axis=0, period=1).mean(axis=0) % 1
    # With its feet down for less than half of the time, or at a speed beyond any walk's, it bounces.
    like = (faster if stance < 0.5 or speed > body.speed_at(slower.order.gait(body).fastest) else slower).order
    settings = replace(like.settings, stance=stance, phases=tuple(phases.tolist()))
    return _afresh(replace(like, settings=settings), speed, frames)


def order_veering(first: Cycle, second: Cycle, diagonal: str) -> StrideOrder:
    """Half way in the stride's duration and in the ground that it covers, for two directions to the left at one pace.

    An animal's side steps are far shorter than its strides, so this goes much more nearly straight than a diagonal.
    """
    frames = whole_frames((first.last_frame + second.last_frame) / 2)
    stride = np.mean([_stride(each) * np.exp(1j * each.order.angle) for each in (first, second)])
    like = (first if "LEFT" in first.order.direction else second).order
    speed, veer = typable(abs(stride) * like.frames_per_second / frames), float(np.angle(stride)) - DIRECTIONS[diagonal]
    return _afresh(replace(like, direction=diagonal, veer=veer), speed, frames)


def stances_of(cycle: Cycle) -> Floats:
    """The share of the stride for which each foot is down."""
    stances: Floats = np.diff(cycle.footfall_times)[:, 0] / cycle.duration_s % 1
    return stances


def _afresh(order: StrideOrder, speed: float, frames: int) -> StrideOrder:
    """Without its easing. It keeps its speed, or shorter steps could take it past one of the two in the tree."""
    return replace(order, speed=speed, frames=frames, keeps_speed=True, stance_share=1.0, lateness=0.0)


def _stride(cycle: Cycle) -> float:
    return cycle.speed * cycle.duration_s


def _landings(cycle: Cycle) -> Floats:
    """Strides after the first foot's, as they were planned: a backward cycle's landings were its lifts."""
    down, up = cycle.footfall_times.T / cycle.duration_s
    landings: Floats = up[0] - up if cycle.order.direction.startswith("BACKWARD") else down - down[0]
    return landings
