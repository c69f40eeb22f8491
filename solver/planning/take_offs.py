"""Jumps as marks: the body is paced up to each take-off as it is to any other place that it has to be at."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Floats
from ..body.jumping import GATHERING, RECOVERY
from .jump import Jump
from .request import Mark, TrajectoryRequest
from .route import Route
from .stretch import Stretch

_FEET_TOGETHER = 0.45  # strides after a halt, in which the other foot of two comes alongside
_RECOVERED = 0.7  # of its recovery, after which a body that landed to a stand goes on
_TIME_TO_GO_ON = 3.5  # strides; with less left after a jump, a walk that ends standing lands to its stand


def with_take_offs(whole: Stretch, route: Route, jumps: list[Jump]) -> tuple[tuple[Mark, ...], Floats]:
    """The route's marks and their distances. Each jump adds one for its take-off, in place of any that it lands on."""
    body, stands_at = whole.body, {0.0} if whole.from_speed == 0 else set()
    stops = [(at, mark) for at, mark in zip(route.at_marks, route.marks, strict=True) if not mark.jump]
    for jump in jumps:
        asking = Mark("take-off", route.path.waypoint_at(jump.start)) if jump.mark is None else route.marks[jump.mark]
        arrives = len(body.legs) == 2 and jump.start not in stands_at
        jump = replace(
            jump, ready_s=bool(jump.push_s) * (GATHERING * body.beat_s + arrives * _FEET_TOGETHER * whole.stride_s)
        )
        time_s = None if asking.time_s is None else asking.time_s - jump.landing_s
        wait_s = max(asking.wait_s - jump.absorb_s, _RECOVERED * RECOVERY * body.beat_s) if jump.absorb_s else 0
        stops.append(
            (jump.start, Mark(asking.name, asking.place, time_s, wait_s, halts=bool(jump.push_s), take_off=jump))
        )
        stands_at |= {jump.end} if jump.absorb_s else set()
    stops.sort(key=lambda stop: stop[0])
    return tuple(mark for _, mark in stops), np.array([at for at, _ in stops])


def without_take_offs(route: Route, timed: tuple[Mark, ...]) -> tuple[tuple[Mark, ...], list[Jump]]:
    """The route's own marks and the jumps, each with its time."""
    marks, jumps = [], []
    for mark in timed:
        if not mark.take_off:
            marks.append(mark)
            continue
        jumps.append(jump := replace(mark.take_off, start_s=mark.time_s or 0.0))
        marks += [] if jump.mark is None else [replace(route.marks[jump.mark], time_s=jump.landing_s)]
    return tuple(marks), jumps


def last_stand(whole: Stretch, request: TrajectoryRequest, route: Route, end_s: float) -> int | None:
    """The last mark's number, if the walk has to end standing soon after it."""
    if not route.marks or not request.to_standing or request.end_mark:
        return None
    time_s = route.marks[-1].time_s or route.at_marks[-1] / max(float(whole.asked.mean()), 1e-9)
    return len(route.marks) - 1 if end_s - time_s < _TIME_TO_GO_ON * whole.stride_s else None


def time_lost_to(whole: Stretch, jump: Jump) -> float:
    """About how many seconds a jump adds, against walking that distance."""
    stands = bool(jump.push_s) + bool(jump.absorb_s)
    walking_s = (jump.end - jump.start) / float(whole.asked.mean())
    return jump.duration_s - walking_s + stands * (RECOVERY * whole.body.beat_s + whole.stride_s / 2)
