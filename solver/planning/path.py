"""The line that a body follows, and which way it faces along it, before any timing."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Y, length
from ...geometry.signals import ease, hermite, mix, resample, smooth

_SPACING = 0.02  # of the body's size, between samples
_MOST_SAMPLES = 500_000


@dataclass(frozen=True)
class Place:
    position: Floats  # world space
    heading: float

    @property
    def forward(self) -> Floats:
        forward: Floats = rotations.yawed(self.heading) @ Y
        return forward


@dataclass(frozen=True)
class Course:
    distance: Floats  # evenly spaced, 0 where the walk starts
    position: Floats
    heading: Floats
    end: float = np.inf  # the distance at which it stops

    @property
    def spacing(self) -> float:
        return float(self.distance[1] - self.distance[0])

    def place_at(self, distance: float) -> Place:
        return Place(
            resample(distance, self.distance, self.position), float(np.interp(distance, self.distance, self.heading))
        )


def straight(start: Place, direction: float, size: float, behind: float, ahead: float) -> Course:
    """`direction` is the travel's angle to the left of the facing. `size` is the body's, which sets the detail."""
    distance = distances(size, behind, ahead)
    onwards = Place(start.position, start.heading + direction).forward
    return Course(distance, start.position + distance[:, None] * onwards, np.full(len(distance), start.heading))


def along(points: Floats, closed: bool, size: float, behind: float, ahead: float) -> Course:
    """Along a line of world points, with its corners rounded just enough for a body of this size to take them."""
    points = np.vstack([points, points[:1]]) if closed else points
    points = points[np.r_[True, length(np.diff(points[:, :2], axis=0)) > 1e-6 * size]]
    legs = np.diff(points, axis=0)
    lengths = np.r_[0, np.cumsum(length(legs))]
    end = np.inf if closed else float(lengths[-1])
    distance = distances(size, behind + 2 * size, min(ahead, end) + 2 * size)
    within = distance % lengths[-1] if closed else np.clip(distance, 0, end)
    leg = np.clip(np.searchsorted(lengths, within, side="right") - 1, 0, len(legs) - 1)
    beyond = 0 * distance if closed else distance - within
    position = resample(within, lengths, points) + (beyond / length(legs)[leg])[:, None] * legs[leg] * (1, 1, 0)
    heading = np.unwrap(rotations.heading_of(legs)[leg])
    per_size = size / (distance[1] - distance[0])
    return Course(distance, smooth(position, 0.18 * per_size), smooth(heading, 0.36 * per_size), end)


def joined(start: Place, points: Floats, closed: bool, size: float, ahead: float) -> Floats:
    """The line from `start` onto the nearest part of a path, and on along it."""
    points = np.vstack([points, points[:1]]) if closed else points
    lengths = np.r_[0, np.cumsum(length(np.diff(points, axis=0)))]
    fine = resample(np.linspace(0, lengths[-1], 2000), lengths, points)
    # Where a path passes twice, or ends where it began, the earlier pass is the one to join.
    gaps = length((fine - start.position)[:, :2])
    nearest = int((gaps < gaps.min() + 0.3 * size).argmax())
    onward = np.tile(np.roll(fine, -nearest, axis=0), (2 + int(ahead / lengths[-1]), 1)) if closed else fine[nearest:]
    skipped = min(len(onward) - 1, int(np.ceil((size + gaps[nearest]) / (lengths[-1] / 1999))))
    return np.vstack([start.position, onward[skipped:]])


def to_mark(start: Place, mark: Place, via: Floats | None, size: float, behind: float) -> Course:
    """Ends at the mark, facing as it does. A mark within a step or two is shuffled to, without turning to face it."""
    gap = float(length((mark.position - start.position)[:2]))
    if via is None and gap < 1.2 * size:
        turn = float(rotations.wrapped(np.array(mark.heading - start.heading)))
        end = max(float(np.hypot(1.5 * gap, 0.5 * size * turn)), 1e-3 * size)
        distance = distances(min(size, end), 0, end)
        share = np.clip(distance / end, 0, 1)
        return Course(distance, mix(start.position, mark.position, share[:, None]), start.heading + turn * share, end)
    points = _curve(start, mark) if via is None else np.vstack([via, mark.position * (1, 1, 0) + via[-1] * (0, 0, 1)])
    course = along(points, False, size, behind, np.inf)
    return pinned(course if via is not None else pinned(course, 0, start, size), course.end, mark, size)


def pinned(course: Course, distance: float, place: Place, size: float) -> Course:
    """Bent so that it is exactly at `place` at this distance, its start or its end, and as it was a step or two on."""
    now, reach = course.place_at(distance), min(1.3 * size, course.end)
    away = course.distance - distance
    near = ease(-away if distance else away, reach, 0)
    turn = rotations.wrapped(np.array(place.heading - now.heading))
    shift = (place.position - now.position) * (1, 1, 0)
    return replace(course, position=course.position + near[:, None] * shift, heading=course.heading + near * turn)


def _curve(start: Place, mark: Place) -> Floats:
    """Sets off and arrives along the facings, as far as they agree with the way to go."""
    chord = (mark.position - start.position) * (1, 1, 0)
    gap = float(length(chord))
    slopes = [
        end.forward * gap * np.clip(0.6 + 0.6 * float(end.forward @ chord) / gap, 0, 1) ** 2 for end in (start, mark)
    ]
    return hermite(np.linspace(0, 1, 200)[:, None], start.position, slopes[0], start.position + chord, slopes[1])


def distances(size: float, behind: float, ahead: float) -> Floats:
    spacing = max(_SPACING * size, (behind + ahead) / _MOST_SAMPLES)
    even: Floats = np.arange(-np.ceil(behind / spacing) - 1, np.ceil(ahead / spacing) + 2) * spacing
    return even
