"""The one path that a request comes to: along its curve, through its marks, and to its end mark."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, length, unit
from ...geometry.signals import resample
from ..body.body import Body
from . import path as paths
from .path import Path
from .request import Mark, TrajectoryRequest

_SHARPEST_CORNER = np.cos(np.radians(30))  # that can be taken at a mark without stopping
_DETOUR = 2.5  # times a mark's distance from the path: how far before it the body starts to leave the path
_RUN_OUT = 20  # hip heights beyond the natural distance, for a body that passes its last mark in a hurry
_JUMPING_PACE = 2.5  # times that distance, since a walker runs up to each jump


@dataclass(frozen=True)
class Route:
    path: Path
    marks: tuple[Mark, ...] = ()
    at_marks: tuple[float, ...] = ()  # the distance of each


def route_of(body: Body, request: TrajectoryRequest, behind: float, ahead: float) -> Route:
    """It reaches at least so far each way from its start, unless it ends sooner."""
    size, points, closed = body.hip_height, request.path, request.closed
    if request.marks or request.jumps:
        behind, ahead = max(behind, _RUN_OUT * size), ahead * (_JUMPING_PACE if request.jumps else 1) + _RUN_OUT * size
    if points is None:
        return _from_mark_to_mark(request, size, behind, ahead + body.span + size)
    if request.marks:  # Each may be up to a lap after the last.
        ahead += len(request.marks) * float(length(points - np.roll(points, 1, axis=0)).sum())
    if request.earlier:
        points, closed = paths.joined(request.start, points, closed, size, ahead), False
    if request.end_mark:
        return _over_marks(paths.to_mark(request.start, request.end_mark, points, size, behind), request.marks, size)
    return _over_marks(paths.along(points, closed, size, behind, ahead + body.span), request.marks, size)


def _from_mark_to_mark(request: TrajectoryRequest, size: float, behind: float, ahead: float) -> Route:
    places = [request.start, *(mark.place for mark in request.marks), *filter(None, [request.end_mark])]
    parts = [paths.to_mark(start, end, None, size, behind) for start, end in zip(places, places[1:], strict=False)]
    if not request.end_mark:
        parts.append(paths.straight(places[-1], request.direction, size, behind, ahead))
    if not request.marks:
        return Route(parts[0])
    marks = tuple(
        replace(mark, halts=mark.halts or _way(to, to.end - to.spacing) @ _way(on, 0) < _SHARPEST_CORNER)
        for mark, to, on in zip(request.marks, parts, parts[1:], strict=False)
    )
    path, at_marks = _end_to_end(parts)
    return Route(path, marks, at_marks)


def _way(path: Path, distance: float) -> Floats:
    """The level direction of travel. It is nothing in a turn on the spot."""
    here, on = resample(distance + np.array([0, path.spacing]), path.distance, path.position)
    return unit((on - here) * (1, 1, 0), np.zeros(3))


def _end_to_end(parts: list[Path]) -> tuple[Path, tuple[float, ...]]:
    """With the distance of each join. Every join falls on a sample, so that no corner is cut."""
    spacing, first, last = max(part.spacing for part in parts[:-1]), parts[0], parts[-1]
    counts = [max(1, round(part.end / spacing)) for part in parts if np.isfinite(part.end)]
    within = [np.linspace(0, part.end, count, endpoint=False) for part, count in zip(parts, counts, strict=False)]
    behind = np.arange(np.ceil(first.distance[0] / spacing), 0) * spacing
    from_distance = last.end if np.isfinite(last.end) else 0
    beyond = from_distance + np.arange(max(2, (last.distance[-1] - from_distance) // spacing)) * spacing
    pieces = [(first, behind), *zip(parts, within, strict=False), (last, beyond)]
    position = np.vstack([resample(at, part.distance, part.position) for part, at in pieces])
    heading = np.unwrap(np.concatenate([np.interp(at, part.distance, part.heading) for part, at in pieces]))
    joins = spacing * np.cumsum(counts)
    end = float(joins[-1]) if np.isfinite(last.end) else np.inf
    path = Path(spacing * (np.arange(len(heading)) - len(behind)), position, heading, end)
    return path, tuple(joins[: len(parts) - 1].tolist())


def _over_marks(path: Path, marks: tuple[Mark, ...], size: float) -> Route:
    """Bent to pass over each mark where it comes nearest. Only where the body stands does the mark say how it faces."""
    joins = [0.0]
    for mark in marks:
        onward = np.flatnonzero((path.distance > joins[-1]) & (path.distance <= path.end))
        gaps = length((path.position[onward] - mark.place.position)[:, :2])
        nearest = paths.first_pass(gaps, size) if len(gaps) else 0
        if not len(gaps) or gaps[nearest] > path.distance[onward[nearest]] - joins[-1]:
            raise Refusal(
                f"The mark '{mark.name}' is not on the way along the path. Move it onto the path, beyond the marks "
                "that come before it, or clear the path"
            )
        joins.append(float(path.distance[onward[nearest]]))
    for mark, last, join, following in zip(marks, joins, joins[1:], [*joins[2:], path.end], strict=False):
        passing = path.waypoint_at(join)
        place = mark.place if mark.halts else replace(mark.place, heading=passing.heading)
        reach = max(paths.PINNING_REACH * size, _DETOUR * float(length((place.position - passing.position)[:2])))
        is_at_the_end = following - join < 2 * path.spacing
        after = np.inf if is_at_the_end else min(reach, following - join)
        path = paths.pinned(path, join, place, (min(reach, join - last), after))
    return Route(path, marks, tuple(joins[1:]))
