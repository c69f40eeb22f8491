"""The line that a body follows, and which way it faces along it, before any timing.

`size` is the height of the body's hips. It sets how finely a path is sampled, and how wide its corners are.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Y, length
from ...geometry.signals import hermite, lerp, resample, runs, smooth, smoothstep

# In sizes:
_SPACING = 0.02  # between samples
_SAME_POINT = 1e-6
_MARGIN = 2  # beyond each end, for the smoothing
_CORNER_BLUR, _HEADING_BLUR = 0.18, 0.36
_AS_NEAR = 0.3  # a part of a path that is this much further than the nearest is as good to join
_SHUFFLING_RANGE = 1.2
_SHORTEST_SHUFFLE = 1e-3
_SHUFFLE_FOR_A_RADIAN = 0.5  # the distance that a turn on the spot counts as
PINNING_REACH = 1.3

_AHEAD = np.cos(np.radians(25))
_SHUFFLE_EFFORT = 1.5  # times the distance, since side and back steps are short
_DEPARTURE = 0.6  # of the distance to a mark: how far the way there follows a facing that is at right angles to it
_MOST_SAMPLES = 500_000
_JOINING_SAMPLES, _CURVE_SAMPLES = 2000, 200


@dataclass(frozen=True)
class Waypoint:
    """A spot on the ground, and the way to face there."""

    position: Floats  # world space
    heading: float  # radians to the left of +Y

    @property
    def forward(self) -> Floats:
        forward: Floats = rotations.yawed(self.heading) @ Y
        return forward

    def moved(self, move: Floats) -> "Waypoint":
        turn = float(rotations.heading_of(move[:3, 1]))
        return Waypoint(rotations.move(move, self.position), self.heading + turn)


@dataclass(frozen=True)
class Path:
    distance: Floats  # evenly spaced, 0 where the walk starts
    position: Floats  # (samples, 3) world space
    heading: Floats
    end: float = np.inf  # the distance at which it stops

    @property
    def spacing(self) -> float:
        return float(self.distance[1] - self.distance[0])

    def waypoint_at(self, distance: float) -> Waypoint:
        position = resample(distance, self.distance, self.position)
        return Waypoint(position, float(np.interp(distance, self.distance, self.heading)))


def straight(start: Waypoint, direction: float, size: float, behind: float, ahead: float) -> Path:
    """A straight line through `start`. `direction` is the travel's angle to the left of the facing."""
    distance = distances(size, behind, ahead)
    onwards = Waypoint(start.position, start.heading + direction).forward
    return Path(distance, start.position + distance[:, None] * onwards, np.full(len(distance), start.heading))


def along(points: Floats, closed: bool, size: float, behind: float, ahead: float) -> Path:
    """Along a line of world points, with its corners rounded just enough for a body of this size to take them."""
    points = np.vstack([points, points[:1]]) if closed else points
    points = points[np.r_[True, length(np.diff(points[:, :2], axis=0)) > _SAME_POINT * size]]
    segments = np.diff(points, axis=0)
    lengths = np.r_[0, np.cumsum(length(segments))]
    end = np.inf if closed else float(lengths[-1])
    distance = distances(size, behind + _MARGIN * size, min(ahead, end) + _MARGIN * size)
    within = distance % lengths[-1] if closed else np.clip(distance, 0, end)
    segment = np.clip(np.searchsorted(lengths, within, side="right") - 1, 0, len(segments) - 1)
    # Past the ends of an open line, it goes straight on, and level.
    beyond = 0 * distance if closed else distance - within
    overshoot = (beyond / length(segments)[segment])[:, None] * segments[segment] * (1, 1, 0)
    position = resample(within, lengths, points) + overshoot
    heading = np.unwrap(rotations.heading_of(segments)[segment])
    samples_per_size = size / (distance[1] - distance[0])
    return Path(
        distance,
        smooth(position, _CORNER_BLUR * samples_per_size),
        smooth(heading, _HEADING_BLUR * samples_per_size),
        end,
    )


def joined(start: Waypoint, points: Floats, closed: bool, size: float, ahead: float) -> Floats:
    """The points of a line that leads from `start` onto the nearest part of another line, and on along it."""
    points = np.vstack([points, points[:1]]) if closed else points
    lengths = np.r_[0, np.cumsum(length(np.diff(points, axis=0)))]
    fine = resample(np.linspace(0, lengths[-1], _JOINING_SAMPLES), lengths, points)
    gaps = length((fine - start.position)[:, :2])
    nearest = first_pass(gaps, size)
    if closed:
        laps = 2 + int(ahead / lengths[-1])
        onward = np.tile(np.roll(fine, -nearest, axis=0), (laps, 1))
    else:
        onward = fine[nearest:]
    spacing = lengths[-1] / (_JOINING_SAMPLES - 1)
    skipped = min(len(onward) - 1, int(np.ceil((size + gaps[nearest]) / spacing)))
    return np.vstack([start.position, onward[skipped:]])


def first_pass(gaps: Floats, size: float) -> int:
    """Where a line comes nearest to a point. If it passes twice, or ends where it began, the earlier pass counts."""
    start, end = runs(gaps < gaps.min() + _AS_NEAR * size)[0]
    return start + int(gaps[start:end].argmin())


def beside(points: Floats, closed: bool, size: float, offset: float) -> Floats:
    """The points of a line that runs this far to the right. It rounds a corner widely enough not to cross itself."""
    lap = float(length(np.diff(np.vstack([points, points[:1]]), axis=0)).sum()) if closed else 0.0
    path = along(points, closed, size, lap, 2 * lap if closed else np.inf)
    heading = smooth(path.heading, abs(offset) / path.spacing)
    is_on_it = (path.distance >= 0) & (path.distance <= (lap - path.spacing if closed else path.end))
    return (path.position + offset * rotations.yawed(heading)[:, :, 0])[is_on_it]


def to_mark(start: Waypoint, mark: Waypoint, via: Floats | None, size: float, behind: float) -> Path:
    """Ends at the mark, facing as it does. One a step or two to the side or behind is shuffled to, without a turn."""
    chord = (mark.position - start.position) * (1, 1, 0)
    gap = float(length(chord))
    is_ahead = min(start.forward @ chord, mark.forward @ chord) > max(_AHEAD * gap, _AS_NEAR * size)
    if via is not None:
        level_with_the_line = mark.position * (1, 1, 0) + via[-1] * (0, 0, 1)
        path = along(np.vstack([via, level_with_the_line]), False, size, behind, np.inf)
    elif gap < _SHUFFLING_RANGE * size and not is_ahead:
        return _shuffle(start, mark, gap, size)
    else:
        path = along(_curve(start, mark), False, size, behind, np.inf)
        path = pinned(path, 0, start, (np.inf, min(PINNING_REACH * size, path.end)))
    return pinned(path, path.end, mark, (min(PINNING_REACH * size, path.end), np.inf))


def pinned(path: Path, distance: float, waypoint: Waypoint, reach: tuple[float, float]) -> Path:
    """Bent to be exactly at the waypoint at this distance, and as it was so far before and after."""
    now, beyond = path.waypoint_at(distance), path.distance - distance
    near = smoothstep(np.abs(beyond) / np.where(beyond < 0, *reach), 1, 0)
    turn = rotations.wrapped(np.array(waypoint.heading - now.heading))
    shift = (waypoint.position - now.position) * (1, 1, 0)
    return replace(path, position=path.position + near[:, None] * shift, heading=path.heading + near * turn)


def distances(size: float, behind: float, ahead: float) -> Floats:
    """Evenly spaced distances, with one at 0, that reach at least so far each way."""
    spacing = max(_SPACING * size, (behind + ahead) / _MOST_SAMPLES)
    even: Floats = np.arange(-np.ceil(behind / spacing) - 1, np.ceil(ahead / spacing) + 2) * spacing
    return even


def _shuffle(start: Waypoint, mark: Waypoint, gap: float, size: float) -> Path:
    turn = float(rotations.wrapped(np.array(mark.heading - start.heading)))
    effort = float(np.hypot(_SHUFFLE_EFFORT * gap, _SHUFFLE_FOR_A_RADIAN * size * turn))
    end = max(effort, _SHORTEST_SHUFFLE * size)
    distance = distances(min(size, end), 0, end)
    share = np.clip(distance / end, 0, 1)
    return Path(distance, lerp(start.position, mark.position, share[:, None]), start.heading + turn * share, end)


def _curve(start: Waypoint, mark: Waypoint) -> Floats:
    """Sets off and arrives along the facings, as far as they agree with the way to go."""
    chord = (mark.position - start.position) * (1, 1, 0)
    gap = float(length(chord))

    def slope_at(end: Waypoint) -> Floats:
        agreement = float(end.forward @ chord) / gap
        slope: Floats = end.forward * gap * np.clip(_DEPARTURE * (1 + agreement), 0, 1) ** 2
        return slope

    shares = np.linspace(0, 1, _CURVE_SAMPLES)[:, None]
    return hermite(shares, start.position, slope_at(start), start.position + chord, slope_at(mark))
