"""Puts a learned stride's legs on a body, and finds the footprints that come nearest to them.

A clip's feet skate, hover and dig in. The ankles keep as near to its course as feet can that do none of those.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Y, length, vector
from ...geometry.loops import PHASES, blurred, loop_at
from ...geometry.signals import lerp, smoothstep, soft_max
from ..body.body import Body, Leg
from ..likeness import FittedLeg
from ..planning.natural_pace import DEEPEST_SAG
from ..strides.swing_samples import plateau
from .learn import while_resting
from .learned_stride import LearnedStride

_THROUGH = np.linspace(0, 1, 33)  # a stance or a swing
_SHARES = np.linspace(0, 1, 30)

_SHORTEST_STRIDE = 0.15  # leg lengths
_MOST_SKATE, _LEAST_STANCE_KEPT = 1.1, 0.8  # how much faster than in the clip a foot may go back; of its stance
_SURGE, _SURGE_BLUR = 0.6, 0.04  # the share of the feet's unevenness that the hips take up; strides
_FOOTPRINT_SHIFTS = np.linspace(-0.1, 0.1, 21)  # leg lengths
# A boot rocks with its shin whatever the clip does, and the knee needs room to give way to that.
_STRAIGHTEST_KNEE, _BOOTED_KNEE, _KNEE_EASING = np.radians([10.0, 18.0, 15.0])
_KNEE_BLUR = 0.07  # beats
_DIG, _SKIM = 0.015, 0.005  # leg lengths that a foot may be in the floor while it is down, and is above it in the air
_LIFTING, _PITCH_BLUR = 0.25, 0.025  # of a swing; strides
_MOST_HEEL_LIFT, _HEEL_LIFTS_FROM = np.radians(30), (0.5, 0.8)  # shares of the stance


@dataclass(frozen=True)
class _Course:
    """One leg over the stride. Arrays are loops, on the spot."""

    leg: Leg
    landing: float
    stance: float
    yaw: float
    pitch: Floats
    hip: Floats
    to_ankle: Floats

    @property
    def ankle(self) -> Floats:
        return self.hip + self.to_ankle

    @property
    def through(self) -> Floats:
        """From 0 as the foot lands to 1 as it lifts, and on beyond 1 until it lands again."""
        return (PHASES - self.landing) % 1 / self.stance

    @property
    def through_swing(self) -> Floats:
        swing: Floats = np.maximum(self.through - 1, 0) * self.stance / (1 - self.stance)
        return swing

    @cached_property
    def under(self) -> Floats:
        """At each of `_THROUGH` the stance: where the footprint would have to be, for the ankle to be there."""
        phases = self.landing + self.stance * _THROUGH
        rolled = self.leg.foot.rolled_ankle(loop_at(self.pitch, phases))
        return loop_at(self.ankle, phases) - rotations.rotate(rotations.yawed(self.yaw), rolled)

    @property
    def sweep(self) -> float:
        """How far the planted foot goes back."""
        return float(-np.polyfit(_THROUGH, self.under[:, 1], 1)[0])

    def from_footprint(self, footprint: Floats, stride: float) -> Floats:
        """The hip in the foot's space, for a footprint that is there in mid-stance."""
        hip = self.hip + vector(0, stride * self.stance * (self.through - 0.5), 0) - footprint
        return rotations.rotate(rotations.yawed(-self.yaw), hip)


def fitted_legs(learned: LearnedStride, body: Body, hips: list[Floats]) -> tuple[tuple[FittedLeg, ...], float, Floats]:
    """The legs under these hips, the length of the stride, and a loop of how the hips must shift for them."""
    parts = learned.landing, learned.stance, learned.yaws, learned.pitches.T, hips, _to_ankles(learned, body)
    courses = [_above_the_floor(_Course(*each)) for each in zip(body.legs, *parts, strict=True)]
    # The stride is what takes the planted feet back as fast as the clip does, so it is theirs even where they slid.
    stride = max(sum(each.sweep for each in courses) / learned.stance.sum(), _SHORTEST_STRIDE * body.leg_length)
    stride = min(stride, body.sweep(DEEPEST_SAG) / learned.stance.mean())
    courses = [_within_its_sweep(each, stride) for each in courses]
    shift = _surge(courses, stride) - np.mean([each.under for each in courses], axis=(0, 1)) * (1, 0, 1)
    courses = [replace(each, hip=each.hip + shift) for each in courses]
    return tuple(_fitted(learned, number, each, stride) for number, each in enumerate(courses)), stride, shift


def _to_ankles(learned: LearnedStride, body: Body) -> Floats:
    """(legs, samples, 3). Thighs and shins point as the clip's do, whichever of the two is the longer."""
    to_ankles: Floats
    if body.has_plain_legs and learned.thighs_and_shins.size and not learned.is_of(body):
        lengths = np.array([length(np.diff(leg.chain.joints, axis=0)) for leg in body.legs])
        to_ankles = (learned.thighs_and_shins * lengths[..., None]).sum(axis=2)
    else:
        standing = np.array([leg.standing for leg in body.legs])
        to_ankles = standing + learned.ankles * length(standing)[:, None]
    return to_ankles.swapaxes(0, 1)


def _above_the_floor(course: _Course) -> _Course:
    """Less the pitch that would put its toes or its heel in the floor. To lift the foot instead would bend the knee."""
    foot, pitch, resting = course.leg.foot, course.pitch, (course.landing, course.stance)
    height = course.ankle[:, 2] - while_resting(course.ankle[:, 2] - foot.rolled_ankle(pitch)[:, 2], *resting)
    airborne = plateau(course.through_swing, _LIFTING)[:, None]
    room = height[:, None] + course.leg.chain.length * lerp(_DIG, -_SKIM, airborne)
    tilts = lerp(pitch[:, None], while_resting(pitch, *resting), _SHARES)
    # On the ground the toes bend, and in the air they do not.
    hanging = (rotations.pitched(tilts)[..., 2, :] @ (foot.ankle - foot.skin).T).max(axis=-1)
    lacking = np.maximum(lerp(foot.rolled_ankle(tilts)[..., 2], hanging, airborne) - room, 0)
    clear = tilts[np.arange(len(tilts)), lacking.argmin(axis=1)]
    return replace(course, pitch=pitch + blurred(clear - pitch, _PITCH_BLUR))


def _within_its_sweep(course: _Course, stride: float) -> _Course:
    """A foot that went back more slowly than the others would be left further behind than it can reach."""
    stance = float(np.clip(_MOST_SKATE * course.sweep / stride, _LEAST_STANCE_KEPT * course.stance, course.stance))
    return replace(course, landing=course.landing + (course.stance - stance) / 2, stance=stance)


def _surge(courses: list[_Course], stride: float) -> Floats:
    """A keyed foot seldom goes back evenly. Planted, it must, and so the hips go on a little unevenly instead."""
    weights, surge = np.zeros((2, len(PHASES)))
    for course in courses:
        ahead = course.under[:, 1] + stride * course.stance * _THROUGH
        weight = np.sin(np.pi * np.minimum(course.through, 1))
        weights += weight
        surge -= weight * np.interp(course.through, _THROUGH, ahead - ahead.mean())
    surge = blurred(surge, _SURGE_BLUR) / (blurred(weights, _SURGE_BLUR) + 0.05)  # With no foot down, none.
    return vector(0, _SURGE * (surge - surge.mean()), 0)


def _fitted(learned: LearnedStride, number: int, course: _Course, stride: float) -> FittedLeg:
    leg, span = course.leg, _easy_span(course, learned.beats)
    footprint, bends = _footprint(course, span, stride), learned.leg_bends[:, number]
    is_built_alike = np.isfinite(bends[0]).sum() == len(leg.chain.bends) > 1
    from_mid_stance = course.stance / 2 + (1 - course.stance) * _THROUGH
    way = loop_at(course.ankle, course.landing + course.stance / 2 + from_mid_stance) - footprint
    return FittedLeg(
        landing=course.landing,
        stance=course.stance,
        lead=0.5 + float(footprint[1] - leg.home[1]) / (stride * course.stance),
        aside=float(footprint[0]),
        toe_out=-leg.side * course.yaw,
        pitch=course.pitch - _heel_lift(course, course.from_footprint(footprint, stride), span),
        resting_pitch=while_resting(course.pitch, course.landing, course.stance),
        span=span,
        way=way / (1, stride, 1) + vector(0, from_mid_stance, 0),
        knee_turn=learned.knee_turns[:, number],
        bends=bends[:, : len(leg.chain.bends) * is_built_alike],
    )


def _easy_span(course: _Course, beats: float) -> Floats:
    """From the hip to the ankle, without the snap of a knee that locks."""
    size = course.leg.chain.length
    knee = 2 * np.arccos(np.minimum(length(course.to_ankle) / size, 1))
    knee = soft_max(knee, _STRAIGHTEST_KNEE + _BOOTED_KNEE * course.leg.foot.boot, _KNEE_EASING)
    span: Floats = size * np.cos(blurred(knee, _KNEE_BLUR / beats) / 2)
    return span


def _footprint(course: _Course, span: Floats, stride: float) -> Floats:
    """In mid-stance. It is where the knee keeps nearest to the clip's, which counts most where that is straight."""
    size, is_down = course.leg.chain.length, course.through <= 1

    def bend(spans: Floats) -> Floats:
        """Grows as the knee's angle does, and goes on below zero where the leg cannot reach."""
        slack = 1 - spans[..., is_down] / size
        signed: Floats = np.sign(slack) * np.sqrt(np.abs(slack))
        return signed

    places = course.under.mean(axis=0) + size * _FOOTPRINT_SHIFTS[:, None] * Y
    spans = length(course.from_footprint(places[:, None], stride) - course.leg.foot.rolled_ankle(course.pitch))
    # A leg that is too long at its push-off lifts its heel instead.
    excess = np.where(course.through[is_down] < 0.5, 1, 0.25) * (bend(spans) - bend(span)) ** 2
    best: Floats = places[(excess.mean(axis=1) + _FOOTPRINT_SHIFTS**2 / 4).argmin()]
    return best


def _heel_lift(course: _Course, hip: Floats, span: Floats) -> Floats:
    """How much further a heel has to rise where the clip's foot hovered or dragged, or else the hips would sink."""
    lifts, through = _MOST_HEEL_LIFT * _SHARES, course.through
    beyond = length(hip[:, None] - course.leg.foot.rolled_ankle(course.pitch[:, None] - lifts)) - span[:, None]
    lift = lifts[np.maximum(beyond, 0).argmin(axis=1)] * smoothstep(through, *_HEEL_LIFTS_FROM)
    at_lift_off = lift[np.where(through <= 1, through, 0).argmax()]
    return blurred(np.where(through <= 1, lift, at_lift_off * smoothstep(course.through_swing, 0.5, 0)), _PITCH_BLUR)
