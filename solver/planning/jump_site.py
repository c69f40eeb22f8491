"""Where a jump is to be made: the manners to make it, and the distances along the path to take off and land at."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats
from ..body.body import Body
from ..gaits import Gait, Repertoire
from ..terrain.ground_profile import HIGHEST_STEP
from ..terrain.survey import Edge, Shelf

_PLACES = 14
_WALKING = 0.5  # the Froude number below which a body stops before it jumps far up or down

# In hip heights:
_HIGH, _HARD_LANDING = 0.55, 1.3  # a rise or a drop that a walker stops for; a drop that ends on both feet
_AT_THE_EDGE = 0.4  # from within this, a standing body jumps without another step
_FROM_THE_EDGE, _FROM_A_WALL = 0.05, 0.5
_BELOW_A_DROP = 0.45, 0.85  # on two legs, and on more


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
class Manner:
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


def manners_at(body: Body, site: Site) -> list[Manner]:
    """In the order that a person would choose them."""
    size, near = body.hip_height, site.edge.distance if site.edge else site.shelf.start
    rise = (site.shelf.height - float(np.interp(near, site.distance, site.floors))) / size
    on_the_move = [Manner(True, True)] * (rise > -_HARD_LANDING) + [Manner(True, False)] if site.is_ahead else []
    stops_first = abs(rise) > _HIGH and site.speed < body.speed_at(_WALKING)
    manners = [Manner(False, False), *on_the_move] if stops_first else [*on_the_move, Manner(False, False)]
    is_there = site.mark is not None or near - site.origin.distance < footing(body)[1] + _AT_THE_EDGE * size
    from_there = [Manner(False, False, steps_up=False)] * is_there
    return from_there + manners if site.origin.speed == 0 else manners + from_there


def take_off_places(body: Body, site: Site, manner: Manner, toes: float, longest: float) -> tuple[Floats, Floats]:
    """Where the body may be over its last footprint, and how far each is from the best place."""
    size, edge = body.hip_height, site.edge
    if not manner.steps_up:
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


def landing_places(body: Body, site: Site, heel: float, toes: float) -> tuple[Floats, Floats]:
    """Likewise, over its first."""
    if site.mark is not None:
        return np.array([site.mark]), np.zeros(1)
    margin, shelf = _FROM_THE_EDGE * body.hip_height, site.shelf
    nearest, furthest = shelf.start + heel + margin, min(shelf.end - toes - margin, site.onward, site.distance[-1])
    if (
        site.edge and shelf.height < site.floors[-1] - HIGHEST_STEP * body.hip_height / 2
    ):  # It crouches with the drop behind it.
        nearest = max(nearest, site.edge.distance + heel + _BELOW_A_DROP[len(body.legs) > 2] * body.hip_height)
    further = np.linspace(0, 1, 2 * _PLACES) ** 2 * (furthest - nearest) if furthest >= nearest else np.empty(0)
    return nearest + further, further
