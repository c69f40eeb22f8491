"""How a foot gets from one footprint to the next.

Its line over the ground comes from the footprints. Its height comes from the knee, whose angle is made the smoothest
curve that keeps the sole clear: near full reach, the smallest wobble in a drawn height would snap the knee.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, X, Z, cross, dot, length, unit, vector
from ...geometry.ground import Ground, LevelGround
from ...geometry.signals import hermite, lerp, linearstep, smoothstep, soft_max
from ..body.body import Body, Leg
from ..footfalls import Footfalls
from ..gait_curves.curves import GaitCurves, SwingCurves, Way
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from ..strides.swing_samples import SwingSamples, hump, plateau
from .boots import heel_dip
from .leaping_feet import leaping

# Shares of the swing.
_ROLL_FADE = 0.4  # at each end, in which the foot has some of a contact's roll
_AIRBORNE_FADE = 0.25
_STRAIGHT_KNEE_FADE = 0.1  # in which the knee may be as straight as it is on the ground
_BERTH_FADE, _ARCH_FADE = 0.15, 0.3
_TURNING = 0.05, 0.9  # between which the foot turns from one footprint's axes to the next

# Upstairs the foot waits to rise before it goes on: by this share of the stride for each unit of its slope.
_STAIR_LAG, _STAIR_LAG_AT, _STEEPEST_LAG, _SHORTEST_STAIR_STRIDE = 0.72, 0.39, 0.7, 0.2

# Leg lengths.
_GRAZE = 0.0003
_BERTH = 0.012  # by which the foot passes a riser or a kerb
_LOOK_AHEAD = 0.03
_ALONGSIDE = 0.6  # beyond a foot's length, within which the other foot is in the way

_MOST_CURL, _CURL_EASING = 1.9, 0.6  # radians; a quick push-off would otherwise flip a paw right over
_KNEE_RANGE = 0.02, 2.6  # radians
_LEAST_HANG = 0.1  # of the leg's span: how far below the hip the ankle stays
_PASSING_ROOM = 1.15  # times the narrowest track
_HIGHEST_OBSTACLE = 0.45  # hip heights; what is higher is a bridge
_TILTED_FLOOR = 1.2  # foot lengths below a footprint's origin that its sole can reach, for each radian of its tilt


@dataclass(frozen=True)
class FootTrack:
    """A foot's whole motion: `frame` is still while it is planted, and only `roll` changes."""

    times: Floats
    on_grid: Ints  # where the solver's own times are among them
    frame: Floats  # (times, 4, 4) foot space -> world space
    roll: Floats
    airborne: Floats  # 0 on the ground, 1 in mid-swing

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """The frame and the roll at any times, as keys on its samples would play."""
        samples = np.interp(times, self.times, np.arange(len(self.times)))
        return rotations.interpolated(self.frame, samples, np.zeros(3)), np.interp(times, self.times, self.roll)


@dataclass(frozen=True)
class _HangingFoot:
    """A foot at its swing samples, turned as it is in the world, with its ankle at the origin."""

    frame: Floats  # (samples, 4, 4) from foot space
    foot: Floats  # the same, with the foot's part of the roll
    toes: Floats
    skin: Floats  # (samples, points, 3)


def swing_through(
    signals: GaitSignals, gait: GaitCurves, ground: Ground, number: int, stance: Stance, roll: Floats, hips: Floats
) -> FootTrack:
    """Takes the foot of this leg through all of its swings. `roll` and `hips` are at the stance's times."""
    body, leg, planted = signals.body, stance.leg, stance.ankle(roll)
    frame, airborne = stance.place.copy(order="F"), np.zeros(len(stance.times))
    swings = SwingSamples.of(stance, signals.cadence)
    air, u = swings.samples, swings.u
    if not len(air):
        return FootTrack(stance.times, stance.on_grid, frame, roll, airborne)
    hip, planted_knee, other = hips[air], _bend(leg, planted - hips), signals.footfalls[number ^ 1]
    curves = gait.swing(signals, swings, planted_knee)
    ankle = _line(swings, planted, curves.way) + swings.onwards * np.reshape(curves.ahead * leg.chain.length, (-1, 1))
    leaps: Floats = np.zeros(len(u))
    if signals.leaps:
        curves, leaps, course = leaping(body, signals.leaps, number, swings, curves, planted - hips, planted_knee)
        ankle = lerp(ankle, hip + course, leaps[:, None])
    knee, (air_roll, hanging) = curves.knee, _hanging_foot(body, swings, roll, curves)
    if not body.sprawls:
        ankle = lerp(ankle, hip + unit(ankle - hip) * _span(leg, knee)[:, None], curves.tuck[:, None])
        ankle = _hung(leg, hip, ankle + _round_the_other_foot(signals, swings, ankle, other), knee)
    lowest = _lowest_ankle(body, ground, swings, ankle, hanging, leaps)
    wanted = lowest + curves.clearance * leg.chain.length
    # An arch starts level, so it would have to be huge to clear what a drawn course grazes right beside a contact.
    heeded = lerp(1, plateau(u, _ARCH_FADE), swings.most(curves.way.share)) if curves.way else 1
    if body.sprawls:
        ankle[:, 2] += swings.arch_over(heeded * (wanted - ankle[:, 2]))
    else:
        clearing = _bend(leg, np.column_stack([(ankle - hip)[:, :2], np.minimum(wanted - hip[:, 2], 0)]))
        straightest = np.minimum(_bend(leg, leg.chain.reach * Z), knee + plateau(u, _STRAIGHT_KNEE_FADE))
        ankle = _hung(leg, hip, ankle, knee + swings.arch_over(heeded * (np.maximum(clearing, straightest) - knee)))
    if leg.foot.boot:
        heel_above_sole = hanging.skin[:, leg.foot.skin[:, 1].argmin(), 2] - hanging.skin[..., 2].min(axis=1)
        lowest += np.maximum(heel_dip(leg, hanging.foot, hip - ankle) - heel_above_sole, 0)
    ankle[:, 2] = np.maximum(ankle[:, 2], lowest + (1 - heeded) * curves.clearance * leg.chain.length)

    roll = roll.copy()
    roll[air], airborne[air] = air_roll, plateau(u, _AIRBORNE_FADE)
    frame[air] = rotations.transform(hanging.frame[:, :3, :3], hanging.frame[:, :3, 3] + ankle)
    return FootTrack(stance.times, stance.on_grid, frame, roll, airborne)


def _bend(leg: Leg, from_hip: Floats) -> Floats:
    """The knee's angle from straight, as it would be in a leg of two equal segments."""
    bend: Floats = 2 * np.arccos(np.minimum(length(from_hip) / leg.chain.length, 1))
    return bend


def _span(leg: Leg, knee: Floats) -> Floats:
    """The distance from hip to ankle that has this `_bend`."""
    span: Floats = leg.chain.length * np.cos(np.clip(knee, *_KNEE_RANGE) / 2)
    return span


def _hung(leg: Leg, hip: Floats, over: Floats, knee: Floats) -> Floats:
    """The ankle straight above or below `over` that gives the knee this angle, or as near to that as it can be."""
    span, (x, y, _) = _span(leg, knee), (over - hip).T
    depth = np.sqrt(np.maximum(span**2 - x**2 - y**2, (_LEAST_HANG * span) ** 2))
    return hip + unit(vector(x, y, -depth)) * span[:, None]


def _hanging_foot(
    body: Body, swings: SwingSamples, planted_roll: Floats, curves: SwingCurves
) -> tuple[Floats, _HangingFoot]:
    """The roll in the air, which is what bends the toes, and the foot as a whole."""
    shape, turned = swings.stance.leg.foot, linearstep(swings.u, 0, swings.ready_at)
    roll = planted_roll[swings.left] * smoothstep(turned, _ROLL_FADE, 0)
    roll += planted_roll[swings.landed] * smoothstep(turned, 1 - _ROLL_FADE, 1)
    pitch: Floats = hermite(turned, *swings.ends(planted_roll)) + curves.pitch
    pitch = pitch if body.plantigrade else soft_max(pitch, -_MOST_CURL, _CURL_EASING)
    turn = _level_axes(swings) @ rotations.pitched(lerp(pitch, way.pitch, way.share) if (way := curves.way) else pitch)
    foot, toes = shape.rolled(roll)
    frame = rotations.carrying(turn, shape.ankle, np.zeros(3)) @ rotations.undo_rigid(foot)
    foot, toes = frame @ foot, frame @ toes
    return roll, _HangingFoot(frame, foot, toes, shape.skinned(foot, toes))


def _level_axes(swings: SwingSamples) -> Floats:
    """From the axes of one footprint to those of the next."""
    footprints, source = swings.stance.footfalls.place[:, :3, :3], swings.source[:, :3, :3]
    if np.abs(footprints - footprints[0]).max() < 1e-9:
        return source
    turns = rotations.to_rotation_vector(footprints[1:] @ rotations.inverse(footprints[:-1]))[swings.contact]
    return rotations.from_rotation_vector(turns * smoothstep(swings.u, *_TURNING)[:, None]) @ source


def _line(swings: SwingSamples, planted: Floats, way: Way | None) -> Floats:
    """The ankle's way from contact to contact. Upstairs it lags, to rise first; downstairs it leads, to drop last."""
    u, (start, start_slope, end, end_slope) = swings.u, swings.ends(planted)
    slope = np.clip(swings.climb / np.maximum(swings.stride, _SHORTEST_STAIR_STRIDE), 0, _STEEPEST_LAG)
    lag = _STAIR_LAG * slope * hump(u, _STAIR_LAG_AT) + smoothstep(u) - smoothstep(u, 0, swings.ready_at)
    line: Floats = hermite(u[:, None], start, start_slope, end, end_slope) - (end - start) * (1, 1, 0) * lag[:, None]
    if way is None:
        return line
    (aside, done, up), source = way.offsets.T, swings.source[:, :3, 3]
    step = swings.destination[:, :3, 3] - source
    drawn = (
        source + step * vector(done, done, smoothstep(u)) + aside[:, None] * unit(cross(step, Z), X) + vector(0, 0, up)
    )
    return lerp(line, drawn, way.share[:, None])


def _round_the_other_foot(signals: GaitSignals, swings: SwingSamples, ankle: Floats, other: Footfalls) -> Floats:
    """How far to take the ankle aside, so that the feet pass each other."""
    body, leg = signals.body, swings.stance.leg
    axes = rotations.yawed(np.interp(swings.times, signals.times, signals.trajectory.heading))
    apart, outwards, forwards = ankle - other.rough_path(swings.times), leg.side * axes[:, :, 0], axes[:, :, 1]
    far = _ALONGSIDE * body.leg_length + leg.foot.length
    alongside = smoothstep(np.abs(dot(apart, forwards)), far, leg.foot.length)
    crowding = (_PASSING_ROOM * body.narrowest_track - dot(apart, outwards)) * alongside * swings.midway
    aside: Floats = outwards * (swings.most(np.maximum(crowding, 0)) * swings.midway)[:, None]
    return aside


def _lowest_ankle(
    body: Body, ground: Ground, swings: SwingSamples, ankle: Floats, hanging: _HangingFoot, leaps: Floats
) -> Floats:
    """The height at which the sole would graze the ground. `leaps` is 1 in a leap, which clears higher things."""
    leg, skin = swings.stance.leg, hanging.skin
    lowest: Floats = (_floor(swings)[:, None] - skin[..., 2]).max(axis=1)
    if not isinstance(ground, LevelGround):
        source, destination, size = swings.source[:, :3, 3], swings.destination[:, :3, 3], leg.chain.length
        # Looking a little ahead and behind catches an edge that passes between two samples.
        onwards = (unit((destination - source) * (1, 1, 0)) * _LOOK_AHEAD * size * swings.midway[:, None])[:, None]
        sole = leg.foot.with_underside.skinned(hanging.foot, hanging.toes)
        outwards = unit((sole - sole.mean(axis=1, keepdims=True)) * (1, 1, 0), np.zeros(3))
        berth = _BERTH * size * plateau(swings.u, _BERTH_FADE)
        points = np.hstack([skin - onwards, skin, skin + onwards, sole + outwards * berth[:, None, None]])
        probes = points + ankle[:, None]
        probes[..., 2] = np.maximum(np.maximum(source[:, 2], destination[:, 2]), np.where(leaps, ankle[:, 2], -np.inf))[
            :, None
        ]
        heights = ground.under(probes, _HIGHEST_OBSTACLE * body.hip_height)[0]
        lowest = np.fmax(lowest, np.fmax.reduce(heights - points[..., 2], axis=1))
    return lowest - _GRAZE * leg.chain.length


def _floor(swings: SwingSamples) -> Floats:
    """Footprints that were lifted off the ground, or are beyond its edge, still need a floor between them."""
    places = swings.stance.footfalls.place
    under = places[:, 2, 3] - _TILTED_FLOOR * swings.stance.leg.foot.length * length(places[:, :3, 2] - Z)
    floor: Floats = np.minimum(under[:-1], under[1:])
    return floor[swings.contact]
