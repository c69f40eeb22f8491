"""The easiest jump that gets a body across: where it takes off and lands, how fast, and for how long it flies.

All the candidates are tried at once, along the axes (take-offs, landings, flights). Distances are along the path.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Bools, Floats
from ...geometry.signals import lerp
from ..body.body import Body
from ..body.jumping import SHORTEST_FLIGHT, STROKE, JumpPower, vertical_speeds
from ..terrain.ground_profile import GAP
from ..terrain.survey import Edge, Shelf
from .choose_cadence import running_sweep
from .jump import Jump
from .jump_site import Manner, Site, bounding_gait, footing, landing_places, manners_at, take_off_places
from .natural_pace import usual_stride
from .step_timing import running_lead
from .stretch import MOST_PUSH

_FLIGHTS, _ROUNDS, _SAMPLES = 28, 5, np.linspace(0.06, 0.94, 15)
_SLOWEST_RUN_UP = 0.45  # a Froude number
_LEAST_VERTICAL = 0.15  # of the speed at Froude number 1: a body leaves rising, and lands falling
_HASTE_COST, _PLACE_COST = 1.5, 0.9  # against the squares of speeds; the second is for each hip height from an edge

_SAG, _LEAN_USED = 0.13, 0.38  # as for `Body.sweep`; of that, in a push from standing
_PAIRS_APART = 0.3  # strides: the least by which a gallop's forefeet and hind feet land apart
_RUN_UP_STRIDES, _PASSING_STRIDES, _STRIDES_ON_FOUR = 0.9, 0.6, 2.1  # from rest, or on the move; a factor on both


# In hip heights:
_PRECISION = 0.02  # of a range
_TUCK, _KNEES_AHEAD, _HEELS_BEHIND = 0.13, 0.25, 0.1  # in mid-flight
_TRAILING, _LEADING, _LIFTED = 0.55, 0.3, 0.3  # a foot that is in the air while another is down


class _Candidates(NamedTuple):
    """Each is over the axes (take-offs, landings, flights), or some of them."""

    take_off: Floats  # the distance at which the body is over its last footprint
    landing: Floats  # and over its first
    behind: Floats  # how far the hips are past the one as it leaves
    ahead: Floats  # and short of the other as it lands
    floor: Floats  # the height of the take-off
    rise: Floats
    speed: Floats
    flight_s: Floats
    off_the_edges: Floats  # how far both places are from the nearest that they could be


def best_jump(body: Body, power: JumpPower, site: Site) -> Jump | None:
    """None if there is no jump within the body's power."""
    return next(filter(None, (_easiest(body, power, site, manner) for manner in manners_at(body, site))), None)


def widest_gap(body: Body, power: JumpPower, site: Site) -> float:
    """That it could jump on the level, with the run-up that it has at this site."""
    start = site.edge.distance if site.edge else site.origin.distance + footing(body)[1]
    level = replace(site, floors=0 * site.floors, tops=0 * site.floors, edge=Edge(start, GAP), onward=np.inf, mark=None)
    short, long = 0.0, float(site.distance[-1] - start)
    while long - short > _PRECISION * body.hip_height:
        middle = (short + long) / 2
        is_in_range = best_jump(body, power, replace(level, shelf=Shelf(start + middle, np.inf, 0)))
        short, long = (middle, long) if is_in_range else (short, middle)
    return short


def _easiest(body: Body, power: JumpPower, site: Site, manner: Manner) -> Jump | None:
    gait = bounding_gait(body)
    if manner.runs_up and not gait:
        return None
    slowest = body.speed_at(max(_SLOWEST_RUN_UP, gait.slowest)) if gait and manner.runs_up else 0.0
    fastest = max(power.run_up, site.speed) if manner.runs_up else power.from_standing
    tried = _candidates(body, site, manner, (slowest, fastest), power.longest_flight_s(body))
    upwards, downwards = vertical_speeds(body, tried.rise, tried.flight_s)
    is_fit = (tried.speed >= slowest) & ((tried.speed if manner.runs_up else np.hypot(tried.speed, upwards)) <= fastest)
    is_fit &= (upwards <= power.upwards) & (downwards <= power.falling)
    is_fit &= np.minimum(upwards, downwards) >= _LEAST_VERTICAL * body.speed_at(1)
    is_fit &= _has_room(body, site, manner, tried) & _clears(body, site, manner, tried)
    if not is_fit.any():
        return None
    haste = _HASTE_COST * (tried.speed - site.speed * manner.runs_up) ** 2
    cost = np.where(is_fit, upwards**2 + haste + _PLACE_COST * body.gravity * tried.off_the_edges, np.inf)
    take_off, landing, behind, ahead, _, rise, speed, flight_s, _ = (
        float(np.broadcast_to(each, cost.shape).flat[cost.argmin()]) for each in tried
    )
    push_s, absorb_s = 0 if manner.runs_up else 2 * behind / speed, 0 if manner.runs_on else 2 * ahead / speed
    start, end = take_off + behind * manner.runs_up, landing - ahead * manner.runs_on
    return Jump(take_off, landing, start, end, rise, speed, flight_s, push_s, absorb_s)


def _candidates(body: Body, site: Site, manner: Manner, speeds: tuple[float, float], longest_s: float) -> _Candidates:
    (heel, toes), (slowest, fastest) = footing(body), speeds
    flight_s = np.geomspace(SHORTEST_FLIGHT * body.beat_s, longest_s, _FLIGHTS)
    # In a gallop the hind feet pass the forefeet's prints, so the two pairs take less room than when they stand.
    overlap = min(body.span, _PAIRS_APART * float(usual_stride(body, np.array(slowest))))
    take_off, back = (
        each[:, None, None] for each in take_off_places(body, site, manner, toes - overlap, fastest * longest_s)
    )
    landing, on = (each[:, None] for each in landing_places(body, site, heel - overlap * manner.runs_on, toes))
    floor, level = np.interp(take_off, site.distance, site.floors), np.full(landing.shape, site.shelf.height)
    if site.mark is None:
        level = np.interp(np.maximum(landing, site.shelf.start), site.distance, site.tops)

    # On the move it is the hips that are over a mark, and the foot lands beyond it.
    is_under_the_hips, apart = site.mark is not None and manner.runs_on, np.maximum(landing - take_off, 1e-9)
    speed = apart / flight_s
    for _ in range(_ROUNDS):  # How far the hips are from the feet depends on the speed, and the speed on that.
        behind, ahead = _from_the_feet(body, manner, speed)
        speed = apart / (flight_s + (behind + ahead * (not is_under_the_hips)) / speed)
    behind, ahead = _from_the_feet(body, manner, speed)
    landing = landing + ahead * is_under_the_hips
    speed = np.maximum((landing - take_off - behind - ahead) / flight_s, 1e-9)
    return _Candidates(take_off, landing, behind, ahead, floor, level - floor, speed, flight_s, back + on)


def _has_room(body: Body, site: Site, manner: Manner, tried: _Candidates) -> Bools:
    before, after = tried.take_off - site.origin.distance, site.onward - tried.landing
    has_room: Bools = tried.landing >= tried.take_off
    if manner.runs_up:
        has_room &= before >= _LEADING * body.hip_height
    if manner.runs_up and site.origin.speed is not None:
        has_room &= before >= _run_up(body, tried.speed, site.origin.speed)
    if manner.runs_on:
        has_room &= after >= _run_up(body, tried.speed, 0 if site.stops_there else site.speed)
    return has_room


def _from_the_feet(body: Body, manner: Manner, speed: Floats) -> tuple[Floats, Floats]:
    """How far the hips are past the last footprint as it leaves, and short of the first as it lands."""
    leaning = np.minimum(speed * STROKE * body.beat_s / 2, _LEAN_USED * body.sweep(_SAG))
    if not (gait := bounding_gait(body)):
        return leaning, leaning
    stance, lead = (
        np.minimum(gait.stance * usual_stride(body, speed), running_sweep(body)),
        running_lead(body),
    )
    return (1 - lead) * stance if manner.runs_up else leaning, lead * stance if manner.runs_on else leaning


def _run_up(body: Body, speed: Floats, from_speed: float) -> Floats:
    """The room to come to this speed, and to get in step."""
    strides = (_PASSING_STRIDES if from_speed else _RUN_UP_STRIDES) * (1 if len(body.legs) == 2 else _STRIDES_ON_FOUR)
    room: Floats = np.maximum(
        strides * usual_stride(body, speed), np.abs(speed**2 - from_speed**2) / (2 * MOST_PUSH * body.gravity)
    )
    return room


def _clears(body: Body, site: Site, manner: Manner, tried: _Candidates) -> Bools:
    """Whether the rearmost foot and the foremost one pass over all that is between."""
    size, (take_off, landing, behind, ahead, floor, rise, _, flight_s, _) = body.hip_height, tried
    (heel, toes), foot, is_long = footing(body), body.legs[0].foot.length, len(body.legs) > 2
    rear = (
        take_off,
        landing - (ahead + _TRAILING * size) * manner.runs_on,
        0,
        _LIFTED * size * (manner.runs_on or is_long),
    )
    front = (
        take_off + (behind + _LEADING * size) * manner.runs_up,
        landing,
        _LIFTED * size * (manner.runs_up or is_long),
        0,
    )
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
