"""The easiest jump that gets a body across: where it takes off and lands, how fast, and for how long it flies.

All the candidates are tried at once, along the axes (take-offs, landings, flights). Distances are along the path.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Bools, Floats
from ...geometry.signals import lerp
from ..body.body import Body
from ..gaits import Gait, Repertoire
from ..leaps import SHORTEST_FLIGHT, STROKE, JumpPower, vertical_speeds
from ..terrain.ground_profile import GAP
from ..terrain.survey import Edge, Shelf
from .cadence import running_sweep, usual_stride
from .jump import Jump
from .pacing import MOST_PUSH
from .step_timing import running_lead

_FLIGHTS, _PLACES, _SAMPLES = 28, 14, np.linspace(0.06, 0.94, 15)
_SLOWEST_RUN_UP = 0.45  # a Froude number
_LEAST_VERTICAL = 0.15  # of the speed at Froude number 1: a body leaves rising, and lands falling
_HASTE_COST, _PLACE_COST = 1.5, 0.9  # against the squares of speeds; the second is for each hip height from an edge

_SAG, _LEAN_USED = 0.13, 0.38  # as for `Body.sweep`; of that, in a push from standing
_PAIRS_APART = 0.3  # strides: the least by which a gallop's forefeet and hind feet land apart
_RUN_UP_STRIDES, _PASSING_STRIDES, _STRIDES_ON_FOUR = 0.9, 0.6, 2.1  # from rest, or on the move; a factor on both

_WALKING = 0.5  # the Froude number below which a body stops before it jumps far up or down

# In hip heights:
_HIGH, _HARD_LANDING = 0.55, 1.3  # a rise or a drop that a walker stops for; a drop that ends on both feet
_AT_THE_EDGE = 0.4  # from within this, a standing body jumps without another step
_FROM_THE_EDGE, _FROM_A_WALL = 0.05, 0.5
_BELOW_A_DROP = 0.45, 0.85  # on two legs, and on more
_TUCK, _KNEES_AHEAD, _HEELS_BEHIND = 0.13, 0.25, 0.1  # in mid-flight
_TRAILING, _LEADING, _LIFTED = 0.55, 0.3, 0.3  # a foot that is in the air while another is down


@dataclass(frozen=True)
class Origin:
    """The last place that the body must be at before a jump."""

    distance: float
    speed: float | None  # None where it may come in at any


@dataclass(frozen=True)
class Site:
    """What a jump has to cross, and the room on each side."""

    distance: Floats
    floors: Floats  # at each, of the ground before the jump
    tops: Floats  # as in `Survey.tops`
    origin: Origin
    edge: Edge | None
    speed: float  # that was asked for
    is_ahead: bool  # A body that goes sideways or backwards takes no run-up.
    shelf: Shelf = Shelf(0, np.inf, 0)  # noqa: RUF009 - it is frozen
    onward: float = np.inf  # the next place that it must be at
    stops_there: bool = True
    mark: float | None = None  # where it must land


@dataclass(frozen=True)
class Way:
    """How a jump begins and ends."""

    runs_up: bool
    runs_on: bool
    steps_up: bool = True  # to the take-off; or else it jumps from its origin


def bounding_gait(body: Body) -> Gait | None:
    """The gait whose flight a jump on the move draws out. A body with none stops to jump."""
    gait = Repertoire.of(body).gaits[-1]
    return gait if gait.bounces and not body.sprawls else None


def footing(body: Body) -> tuple[float, float]:
    """How far behind the hips the rearmost heel stands, and how far ahead the foremost toes."""
    along = np.concatenate([leg.home[1] + leg.foot.outline[:, 1] for leg in body.legs])
    return float(-along.min()), float(along.max())


def best_jump(body: Body, power: JumpPower, site: Site) -> Jump | None:
    """None if there is no jump within the body's power."""
    return next(filter(None, (_easiest(body, power, site, way) for way in _ways(body, site))), None)


def widest_gap(body: Body, power: JumpPower, site: Site) -> float:
    """That it could jump on the level, with the run-up that it has at this site."""
    start = site.edge.distance if site.edge else site.origin.distance + footing(body)[1]
    level = replace(site, floors=0 * site.floors, tops=0 * site.floors, edge=Edge(start, GAP), onward=np.inf, mark=None)
    short, long = 0.0, float(site.distance[-1] - start)
    while long - short > _FROM_THE_EDGE * body.hip_height / 2:
        middle = (short + long) / 2
        is_in_range = best_jump(body, power, replace(level, shelf=Shelf(start + middle, np.inf, 0)))
        short, long = (middle, long) if is_in_range else (short, middle)
    return short


def _ways(body: Body, site: Site) -> list[Way]:
    """In the order that a person would choose them."""
    size, near = body.hip_height, site.edge.distance if site.edge else site.shelf.start
    rise = (site.shelf.height - float(np.interp(near, site.distance, site.floors))) / size
    on_the_move = [Way(True, True)] * (rise > -_HARD_LANDING) + [Way(True, False)] if site.is_ahead else []
    stops_first = abs(rise) > _HIGH and site.speed < body.speed_at(_WALKING)
    ways = [Way(False, False), *on_the_move] if stops_first else [*on_the_move, Way(False, False)]
    is_there = site.mark is not None or near - site.origin.distance < footing(body)[1] + _AT_THE_EDGE * size
    from_there = [Way(False, False, steps_up=False)] * is_there
    return from_there + ways if site.origin.speed == 0 else ways + from_there


def _easiest(body: Body, power: JumpPower, site: Site, way: Way) -> Jump | None:
    size, gait, (heel, toes) = body.hip_height, bounding_gait(body), footing(body)
    if way.runs_up and not gait:
        return None
    flight_s = np.geomspace(SHORTEST_FLIGHT * body.beat_s, power.longest_flight_s(body), _FLIGHTS)
    slowest = body.speed_at(max(_SLOWEST_RUN_UP, gait.slowest)) if gait and way.runs_up else 0.0
    fastest = max(power.run_up, site.speed) if way.runs_up else power.from_standing
    # In a gallop the hind feet pass the forefeet's prints, so the two pairs take less room than when they stand.
    overlap = min(body.span, _PAIRS_APART * float(usual_stride(body, np.array(slowest))))
    take_offs, from_edge = _take_offs(body, site, way, toes - overlap, fastest * flight_s[-1])
    landings, past_edge = _landings(body, site, heel - overlap * way.runs_on, toes)
    if not len(take_offs) or not len(landings):
        return None
    take_offs, landings = take_offs[:, None, None], landings[:, None]
    floor = np.interp(take_offs, site.distance, site.floors)
    level = (
        site.shelf.height
        if site.mark is not None
        else np.interp(np.maximum(landings, site.shelf.start), site.distance, site.tops)
    )
    rise = level - floor

    speed = np.maximum(landings - take_offs, 0) / (flight_s + STROKE * body.beat_s)
    for _ in range(4):  # How far the hips are from the feet depends on the speed, and the speed on that.
        behind, ahead = _from_the_feet(body, gait, way, np.minimum(speed, fastest))
        needed = (landings - take_offs - behind - ahead) / flight_s
        speed = np.maximum(lerp(speed, needed, 0.7), 1e-9)
    speed = np.maximum(landings - take_offs, 1e-9) / (flight_s + (behind + ahead) / speed)
    behind, ahead = _from_the_feet(body, gait, way, speed)
    speed = np.maximum((landings - take_offs - behind - ahead) / flight_s, 1e-9)

    upwards, downwards = vertical_speeds(body, rise, flight_s)
    is_fit = (upwards <= power.upwards) & (downwards <= power.falling) & (landings >= take_offs)
    is_fit &= np.minimum(upwards, downwards) >= _LEAST_VERTICAL * body.speed_at(1)
    is_fit = is_fit & (speed >= slowest) & ((speed if way.runs_up else np.hypot(speed, upwards)) <= fastest)
    if way.runs_up:
        is_fit &= site.origin.speed is None or take_offs - site.origin.distance >= _run_up(
            body, speed, site.origin.speed
        )
        is_fit &= take_offs - site.origin.distance >= _LEADING * size
    if way.runs_on:
        is_fit &= site.onward - landings >= _run_up(body, speed, 0 if site.stops_there else site.speed)
    is_fit &= _clears(body, site, way, (take_offs, landings), (behind, ahead), (floor, rise), flight_s)
    if not is_fit.any():
        return None

    haste = _HASTE_COST * (speed - site.speed * way.runs_up) ** 2
    cost = upwards**2 + haste + _PLACE_COST * body.gravity * (from_edge[:, None, None] + past_edge[:, None])
    best = np.unravel_index(np.where(is_fit, cost, np.inf).argmin(), is_fit.shape)
    parts = take_offs, landings, behind, ahead, rise, speed, flight_s
    take_off, landing, back, on, up, pace, flight = (float(np.broadcast_to(each, is_fit.shape)[best]) for each in parts)
    if site.mark is not None and way.runs_on:  # On the move, it is the hips that are over a mark.
        take_off, landing = take_off + on * (not site.edge), landing + on
        pace = (landing - take_off - back - on) / flight
    push_s, absorb_s = (0 if runs else 2 * lean / pace for runs, lean in ((way.runs_up, back), (way.runs_on, on)))
    start, end = take_off + back * way.runs_up, landing - on * way.runs_on
    return Jump(take_off, landing, start, end, up, pace, flight, push_s, absorb_s)


def _take_offs(body: Body, site: Site, way: Way, toes: float, longest: float) -> tuple[Floats, Floats]:
    """Where the body may be over its last footprint, and how far each is from the best place."""
    size, edge = body.hip_height, site.edge
    if not way.steps_up:
        return np.array([site.origin.distance]), np.zeros(1)
    if edge is None:
        assert site.mark is not None
        places = site.mark - np.geomspace(size, max(longest, size), 2 * _PLACES)
        return places[places >= site.origin.distance], np.zeros((places >= site.origin.distance).sum())
    nearest = max(
        edge.distance - toes - size * (_FROM_A_WALL if edge.is_a_wall else _FROM_THE_EDGE), site.origin.distance
    )
    back = np.linspace(0, 1, _PLACES) ** 2 * longest / 3 if edge.is_a_wall or site.mark is not None else np.zeros(1)
    back = back[nearest - back >= site.origin.distance]
    return nearest - back, back


def _landings(body: Body, site: Site, heel: float, toes: float) -> tuple[Floats, Floats]:
    """Likewise, over its first."""
    if site.mark is not None:
        return np.array([site.mark]), np.zeros(1)
    margin, shelf = _FROM_THE_EDGE * body.hip_height, site.shelf
    nearest, furthest = shelf.start + heel + margin, min(shelf.end - toes - margin, site.onward, site.distance[-1])
    if site.edge and shelf.height < site.floors[-1] - _TUCK * body.hip_height:  # It crouches with the drop behind it.
        nearest = max(nearest, site.edge.distance + heel + _BELOW_A_DROP[len(body.legs) > 2] * body.hip_height)
    further = np.linspace(0, 1, 2 * _PLACES) ** 2 * (furthest - nearest) if furthest >= nearest else np.empty(0)
    return nearest + further, further


def _from_the_feet(body: Body, gait: Gait | None, way: Way, speed: Floats) -> tuple[Floats, Floats]:
    """How far the hips are past the last footprint as it leaves, and short of the first as it lands."""
    leaning = np.minimum(speed * STROKE * body.beat_s / 2, _LEAN_USED * body.sweep(_SAG))
    if not gait:
        return leaning, leaning
    stance, lead = (
        np.minimum(gait.stance * usual_stride(body, speed), running_sweep(body)),
        running_lead(body),
    )
    return (1 - lead) * stance if way.runs_up else leaning, lead * stance if way.runs_on else leaning


def _run_up(body: Body, speed: Floats, from_speed: float) -> Floats:
    """The room to come to this speed, and to get in step."""
    strides = (_PASSING_STRIDES if from_speed else _RUN_UP_STRIDES) * (1 if len(body.legs) == 2 else _STRIDES_ON_FOUR)
    room: Floats = np.maximum(
        strides * usual_stride(body, speed), np.abs(speed**2 - from_speed**2) / (2 * MOST_PUSH * body.gravity)
    )
    return room


def _clears(
    body: Body,
    site: Site,
    way: Way,
    places: tuple[Floats, Floats],
    leans: tuple[Floats, Floats],
    heights: tuple[Floats, Floats],
    flight_s: Floats,
) -> Bools:
    """Whether the rearmost foot and the foremost one pass over all that is between."""
    size, (take_off, landing), (behind, ahead), (floor, rise) = body.hip_height, places, leans, heights
    (heel, toes), foot, is_long = footing(body), body.legs[0].foot.length, len(body.legs) > 2
    rear = take_off, landing - (ahead + _TRAILING * size) * way.runs_on, 0, _LIFTED * size * (way.runs_on or is_long)
    front = take_off + (behind + _LEADING * size) * way.runs_up, landing, _LIFTED * size * (way.runs_up or is_long), 0
    tops = np.clip(site.tops, -1e6 * size, 1e6 * size)
    clears = np.ones(np.broadcast(take_off, landing, flight_s).shape, bool)
    for u in _SAMPLES:
        midway = 4 * u * (1 - u)
        height = floor + rise * u + (body.gravity * flight_s**2 / 8 + _TUCK * size) * midway
        knees, heels = _KNEES_AHEAD * size * midway, _HEELS_BEHIND * size * midway
        reaches = (-heel - heels, foot - heel + knees), (toes - foot - heels, toes + knees)
        for (start, end, lifted, lifts), reach in zip((rear, front), reaches, strict=True):
            for offset in np.linspace(*reach, 5):
                clears &= height + lerp(lifted, lifts, u) >= np.interp(
                    lerp(start, end, u) + offset, site.distance, tops
                )
    return clears
