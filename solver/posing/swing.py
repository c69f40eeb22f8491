"""How a foot gets from one footprint to the next.

Its line over the ground comes from the footprints. Its height comes from the knee, whose angle is made the smoothest
curve that keeps the sole clear: near full reach, the smallest wobble in a drawn height would snap the knee.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, Z, dot, length, unit, vector
from ...geometry.ground import Ground, Level
from ...geometry.signals import ease, hermite, mix, ramp
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..planning.cadence import Pace
from ..planning.step_placement import narrowest_track
from ..planning.trajectory import Route
from ..style import Style
from .boots import heel_dip
from .stance import Stance
from .swing_samples import Swings, hump

_PEAK_KNEE, _RUN_PEAK_KNEE = np.radians([60.0, 100.0])
_PEAK_AT, _RUN_PEAK_AT = 0.34, 0.47  # shares of the swing
_MOST_LANDING_FLEX = 1.4  # radians a swing; a knee that is to land nearly straight cannot already be bending fast
_TOES_UP, _TOES_HANG, _RUN_TRAIL = np.radians([12.5, 24.0, 35.0])
_TOE_CLEARANCE, _GRAZE = 0.014, 0.0003  # leg lengths
_READY_EARLY = 0.25  # Downstairs the foot is over its tread for this last share of the swing, and comes straight down.
_BERTH = 0.012  # leg lengths by which the foot passes a riser or a kerb


@dataclass(frozen=True)
class FootTrack:
    """A foot's whole motion: `frame` is still while it is planted, and only `roll` changes."""

    times: Floats
    on_grid: Ints  # where the solver's own times are among them
    frame: Floats  # (times, 4, 4) foot space -> world space
    roll: Floats
    airborne: Floats  # 0 on the ground, 1 in mid-swing


@dataclass(frozen=True)
class _Step:
    """What kind of step each sample of the swings belongs to."""

    stride: Floats  # leg lengths
    climb: Floats  # leg lengths above the plane of the sole, so that a slope counts as level and a stair does not
    bounce: Floats
    backwards: Floats  # 0 to 1

    @cached_property
    def descent(self) -> Floats:
        return ramp(-self.climb, 0.03, 0.15)

    @cached_property
    def shortness(self) -> Floats:
        """1 in a shuffle, where a foot that came down as gently as in a stride would seem to slide."""
        return ramp(self.stride, 0.9, 0.3)


def swing_through(
    body: Body, leg: Leg, style: Style, route: Route, pace: Pace, ground: Ground, stance: Stance, hips: Floats,
    planted: Floats, neighbour: Footfalls,
) -> FootTrack:  # fmt: skip
    """`hips` and `planted` are where the hip and the planted ankle are at the stance's times.
    `neighbour` is the other foot of the pair."""
    frame, roll, airborne = stance.place.copy(order="F"), stance.roll.copy(), np.zeros(len(stance.times))
    swings = Swings.of(stance)
    air, u = swings.samples, swings.u
    if not len(air):
        return FootTrack(stance.times, stance.on_grid, frame, roll, airborne)
    move = (swings.destination - swings.source)[:, :3, 3] / leg.linkage.length
    climb = dot(move, (swings.source + swings.destination)[:, :3, 2] / 2)
    backwards = ramp(-dot(move, swings.source[:, :3, 1]), 0, 0.3)
    step = _Step(length(move), climb, np.interp(stance.times[air], pace.times, pace.bounce), backwards)

    turned = ramp(u, 0, 1 - _READY_EARLY * step.descent)
    roll[air] = roll[swings.left] * ease(turned, 0.4, 0) + roll[swings.landed] * ease(turned, 0.6, 1)
    foot, toes = leg.foot.rolled(roll[air])
    hanging = rotations.carrying(
        _foot_turn(body, leg, swings, step, turned), leg.foot.ankle, np.zeros(3)
    ) @ rotations.undo_rigid(foot)
    skin = leg.foot.skinned(hanging @ foot, hanging @ toes)  # from the ankle

    hip, ankle = hips[air], _line(swings, planted, step)
    if not body.sprawls:
        knee = _knee(body, leg, style, swings, _bend(leg, planted - hips), step)
        # A runner's foot comes up along the leg, towards the seat.
        ankle = mix(ankle, hip + unit(ankle - hip) * _span(leg, knee)[:, None], step.bounce[:, None])
        ankle = _hung(leg, hip, ankle + _round_neighbour(body, leg, route, swings, ankle, neighbour), knee)
    lowest = _lowest_ankle(body, leg, ground, swings, ankle, hanging @ foot, hanging @ toes, skin)
    wanted = lowest + _clearance(body, leg, style, swings, step) * leg.linkage.length
    if body.sprawls:
        ankle[:, 2] += swings.arch_over(wanted - ankle[:, 2])
    else:
        needed = _bend(leg, np.column_stack([(ankle - hip)[:, :2], np.minimum(wanted - hip[:, 2], 0)]))
        straightest = np.minimum(_bend(leg, leg.linkage.reach * Z), knee + ease(u, 0, 0.1) * ease(u, 1, 0.9))
        ankle = _hung(leg, hip, ankle, knee + swings.arch_over(np.maximum(needed, straightest) - knee))
    if leg.foot.boot:
        above_sole = skin[:, leg.foot.skin[:, 1].argmin(), 2] - skin[..., 2].min(axis=1)
        lowest += np.maximum(heel_dip(leg, hanging @ foot, hip - ankle) - above_sole, 0)
    ankle[:, 2] = np.maximum(ankle[:, 2], lowest)

    frame[air] = rotations.transform(hanging[:, :3, :3], hanging[:, :3, 3] + ankle)
    airborne[air] = ease(u, 0, 0.25) * ease(u, 1, 0.75)
    return FootTrack(stance.times, stance.on_grid, frame, roll, airborne)


def _bend(leg: Leg, from_hip: Floats) -> Floats:
    """The knee's angle from straight, as it would be in a leg of two equal segments."""
    bend: Floats = 2 * np.arccos(np.minimum(length(from_hip) / leg.linkage.length, 1))
    return bend


def _span(leg: Leg, knee: Floats) -> Floats:
    span: Floats = leg.linkage.length * np.cos(np.clip(knee, 0.02, 2.6) / 2)
    return span


def _hung(leg: Leg, hip: Floats, over: Floats, knee: Floats) -> Floats:
    """The ankle straight above or below `over` that gives the knee this angle, or as near to that as it can be."""
    span, (x, y, _) = _span(leg, knee), (over - hip).T
    depth = np.sqrt(np.maximum(span**2 - x**2 - y**2, (0.1 * span) ** 2))
    return hip + unit(vector(x, y, -depth)) * span[:, None]


def _foot_turn(body: Body, leg: Leg, swings: Swings, step: _Step, turned: Floats) -> Floats:
    u = swings.u
    pitch = hermite(turned, *swings.ends(swings.stance.roll))
    if body.plantigrade:
        # A walker lifts the toes as they pass the ground, but lets them hang until they are above a stair.
        up = ramp(step.climb, 0.03, 0.2)
        walking = (_TOES_UP * ramp(step.stride) * (1 - up - step.descent) - _TOES_HANG * up) * hump(u, 0.5)
        pitch += mix(walking, -_RUN_TRAIL * hump(u, 0.35), step.bounce)
    elif not body.sprawls:  # A paw or a hoof curls back.
        short_foot = 1 / max(1, leg.foot.length / (0.16 * leg.linkage.length)) ** 2
        pitch -= np.radians(mix(40, 65, step.bounce)) * short_foot * ramp(step.stride) * hump(u, 0.45)
    places, level = swings.stance.footfalls.place[:, :3, :3], swings.source[:, :3, :3]
    if np.abs(places - places[0]).max() > 1e-9:
        turns = rotations.to_turn_vector(places[1:] @ rotations.inverse(places[:-1]))[swings.contact]
        level = rotations.from_turn_vector(turns * ease(u, 0.05, 0.9)[:, None]) @ level
    return level @ rotations.pitched(pitch)


def _line(swings: Swings, planted: Floats, step: _Step) -> Floats:
    """Upstairs the foot waits to rise, and downstairs to drop."""
    u, ends = swings.u, swings.ends(planted)
    lag = 0.72 * np.clip(step.climb / np.maximum(step.stride, 0.2), 0, 0.7) * hump(u, 0.39)
    lag += ease(u) - ease(u, 0, 1 - _READY_EARLY * step.descent)
    line: Floats = hermite(u[:, None], *ends) - (ends[2] - ends[0]) * (1, 1, 0) * lag[:, None]
    return line


def _knee(body: Body, leg: Leg, style: Style, swings: Swings, planted: Floats, step: _Step) -> Floats:
    """As it would be with no ground in the way."""
    start, start_slope, end, end_slope = swings.ends(planted)
    ends = start, start_slope, end, np.minimum(end_slope, _MOST_LANDING_FLEX + end)
    knee = hermite(swings.u, *ends)
    if body.plantigrade:
        sore = max(0.0, leg.side * style.limp)
        walking = _PEAK_KNEE * mix(0.58, 1, ramp(step.stride, 0.2, 1.6)) * (1 - 0.3 * sore)
        peak = mix(walking, _RUN_PEAK_KNEE * np.clip(step.stride / 2.9, 0.3, 1.8) ** 0.45, step.bounce)
        skew = mix(mix(_PEAK_AT, _RUN_PEAK_AT, step.bounce), 0.58, step.backwards)
        knee += np.maximum(peak - hermite(skew, *ends), 0) * hump(swings.u, skew)
    return knee


def _round_neighbour(body: Body, leg: Leg, route: Route, swings: Swings, ankle: Floats, neighbour: Footfalls) -> Floats:
    times = swings.stance.times[swings.samples]
    axes = rotations.yawed(np.interp(times, route.times, route.heading))
    apart, outwards = ankle - neighbour.rough_path(times), leg.side * axes[:, :, 0]
    alongside = ease(np.abs(dot(apart, axes[:, :, 1])), 0.6 * body.leg_length + leg.foot.length, leg.foot.length)
    crowding = (1.15 * narrowest_track(body) - dot(apart, outwards)) * alongside * swings.midway
    aside: Floats = outwards * (swings.most(np.maximum(crowding, 0)) * swings.midway)[:, None]
    return aside


def _clearance(body: Body, leg: Leg, style: Style, swings: Swings, step: _Step) -> Floats:
    """In leg lengths."""
    u = swings.u
    is_fore = len(body.legs) == 4 and leg.home[1] > body.span / 2
    walking, running = (0.1, 0.3) if is_fore else (0.06, 0.2)
    prance = 0 if body.plantigrade else mix(walking, running, step.bounce * ramp(step.stride, 0, 4))
    lift = 0.075 * max(style.foot_lift - 1, 0) + prance * min(style.foot_lift, 1)
    clear = ease(u, 0, 0.25) * ease(u, 1, mix(0.6, 0.8, step.shortness))
    clearance: Floats = _TOE_CLEARANCE * min(max(style.foot_lift, 0.4), 1) * clear
    return clearance + lift * ramp(step.stride, -0.3, 0.9) * hump(u, 0.45) if np.any(lift) else clearance


def _lowest_ankle(
    body: Body, leg: Leg, ground: Ground, swings: Swings, ankle: Floats, foot: Floats, toes: Floats, skin: Floats
) -> Floats:
    """The height at which the sole would graze the ground."""
    lowest: Floats = (_floor(leg, swings)[:, None] - skin[..., 2]).max(axis=1)
    if not isinstance(ground, Level):
        source, destination, size = swings.source[:, :3, 3], swings.destination[:, :3, 3], leg.linkage.length
        # Looking a little ahead and behind catches an edge that passes between two samples.
        onwards = unit((destination - source) * (1, 1, 0))[:, None] * 0.03 * size * swings.midway[:, None, None]
        sole = leg.foot.with_underside.skinned(foot, toes)
        outwards = unit((sole - sole.mean(axis=1, keepdims=True)) * (1, 1, 0), np.zeros(3))
        berth = _BERTH * size * ease(swings.u, 0, 0.15) * ease(swings.u, 1, 0.85)
        points = np.hstack([skin - onwards, skin, skin + onwards, sole + outwards * berth[:, None, None]])
        probes = points + ankle[:, None]
        probes[..., 2] = np.maximum(source[:, 2:], destination[:, 2:])
        heights = ground.under(probes, 0.45 * body.hip_height)[0]
        lowest = np.fmax(lowest, np.fmax.reduce(heights - points[..., 2], axis=1))
    return lowest - _GRAZE * leg.linkage.length


def _floor(leg: Leg, swings: Swings) -> Floats:
    """Footprints that were lifted off the ground, or are beyond its edge, still need a floor between them."""
    places = swings.stance.footfalls.place
    under = places[:, 2, 3] - 1.2 * leg.foot.length * length(places[:, :3, 2] - Z)
    floor: Floats = np.minimum(under[:-1], under[1:])
    return floor[swings.contact]
