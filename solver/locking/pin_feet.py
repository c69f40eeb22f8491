"""Holds a foot still through each contact. It still lands on its heel, rolls and pivots as it did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...analysis.contacts.phases import ContactPhases
from ...analysis.contacts.records import Contact, Interval, usual_samples
from ...analysis.sampled_motion import BALL, LegMotion, SampledMotion
from ...analysis.slip import steady_bearing_steps
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, Z, length
from ...geometry.offset_decay import bridged
from ...geometry.signals import lerp, runs, smoothstep
from ..footprints import FootprintEdit

_WOBBLE = np.radians(3.0)  # A flat foot that turns less than this is not rolling.
_PIVOT = np.radians(10.0)  # Toes that turn further on the ground mean to.
_MOMENTUM, _FADE = 0.03, 0.25  # of a contact's usual time
_LONGEST_FADE_SECONDS = 0.8  # Through a longer time in the air, a foot goes back to what the clip had.


@dataclass(frozen=True)
class PinnedContact:
    """One contact, held."""

    phases: ContactPhases
    home: Floats  # (4, 4) the footprint where the clip has it: foot space -> world space
    shift: Floats  # (4, 4) the correction that takes it from there to where it is to be
    edit: FootprintEdit | None

    @cached_property
    def place(self) -> Floats:
        place: Floats = self.shift @ self.home
        return place

    @property
    def contact(self) -> Contact:
        return self.phases.contact


def steadied(
    motion: SampledMotion, leg: LegMotion, phase_list: Sequence[ContactPhases], ground_velocity: Floats
) -> LegMotion:
    """The leg with a foot that holds in each of its contacts, at the mean of where it was. Its joints are not moved."""
    loose = [phases for phases in phase_list if phases.is_loose]
    if not loose:
        return leg
    usual = usual_samples([phases.contact for phases in phase_list])
    timing = _MOMENTUM * usual, _FADE * usual
    fade = max(usual, _LONGEST_FADE_SECONDS * motion.rate)
    level = _without_wobble(_without_spin(motion, leg, loose, timing), loose, timing) if leg.map.foot else leg
    held = _without_slip(level, phase_list, motion.frames, ground_velocity[1:] / motion.rate, timing[0], fade)
    return _at_own_height(leg, held, phase_list, fade) if leg.has_known_sole else held


def pin_of(leg: LegMotion, phases: ContactPhases, edit: FootprintEdit | None) -> PinnedContact:
    """The contact, pinned where the foot has it or else where the animator has moved its footprint."""
    home, moved_to = _home(leg, phases.flattest), edit.moved_to if edit else None
    shift = np.eye(4) if moved_to is None else moved_to @ rotations.undo_rigid(home)
    return PinnedContact(phases, home, shift, edit)


def shifted(leg: LegMotion, pins: Sequence[PinnedContact]) -> LegMotion:
    """The leg with its foot taken to each pin's place."""
    known, values = np.zeros(len(leg.foot), bool), np.zeros((len(leg.foot), 6))
    ball = leg.marks[:, BALL]
    for pin in pins:
        down = slice(pin.contact.start, pin.contact.end)
        known[down], values[down, :3] = True, rotations.to_rotation_vector(pin.shift[:3, :3])
        values[down, 3:] = rotations.move(pin.shift, ball[down]) - ball[down]
    turns, offsets = np.hsplit(bridged(values, known, 1.0), 2)
    return corrected(leg, rotations.carrying(rotations.from_rotation_vector(turns), ball, ball + offsets))


def corrected(leg: LegMotion, correction: Floats) -> LegMotion:
    return replace(leg, foot=correction @ leg.foot, toes=correction @ leg.toes)


def _home(leg: LegMotion, flat: int) -> Floats:
    """The level footprint whose ball is where the foot has it at this sample."""
    heading = rotations.heading_of(leg.foot[flat, :3, :3] @ leg.sole.axes[:, 1])
    return rotations.carrying(rotations.yawed(heading), leg.ball_in_foot_space, leg.marks[flat, BALL])


def _yaw_from(deltas: Floats, reference: Floats) -> Floats:
    """How far each has turned about the vertical, whatever its tilt."""
    w, _, _, z = rotations.to_quaternion(rotations.rotation_of(deltas) @ rotations.rotation_of(reference).T).T
    return np.unwrap(rotations.wrapped(2 * np.arctan2(z, w)))


def _without_spin(
    motion: SampledMotion, leg: LegMotion, loose: list[ContactPhases], timing: tuple[float, float]
) -> LegMotion:
    """A cycle that is carried round a bend turns its planted feet with it."""
    carrier = motion.world[""]
    known, turns = np.zeros(len(carrier), bool), np.zeros((len(carrier), 3))
    for phases in loose:
        contact, flat, (start, end) = phases.contact, phases.flattest, phases.flat
        down = slice(contact.start, contact.end)
        spin, own = _yaw_from(carrier[down], carrier[flat]), _yaw_from(leg.foot[start:end], leg.foot[flat])
        known[down] = True
        if np.ptp(own - spin[start - contact.start : end - contact.start]) <= np.ptp(own) + _WOBBLE:
            turns[down, 2] = -spin
    return corrected(leg, _about(leg.ball, bridged(turns, known, timing[0])))


def _without_wobble(leg: LegMotion, loose: list[ContactPhases], timing: tuple[float, float]) -> LegMotion:
    """A flat foot lies still, and so do the toes while the heel rises over them. A pivot is kept."""
    ball, count = leg.ball, len(leg.foot)
    foot_known, toes_known = np.zeros((2, count), bool)
    foot_turns, toe_turns = np.zeros((2, count, 3))
    for phases in loose:
        flattest, (start, end) = phases.flattest, phases.flat
        if not phases.ankle:
            is_close = length(_turns_to(leg.foot[flattest], leg.foot[start:end])) < _WOBBLE
            start, end = next((start + a, start + b) for a, b in runs(is_close) if start + b > flattest)
        if phases.ankle or phases.ball:
            foot_known[start:end], foot_turns[start:end] = True, _stilling(leg.foot, (start, end), flattest)
        for start, end in phases.ball:
            still = flattest if start <= flattest < end else (start + end) // 2
            toes_known[start:end], toe_turns[start:end] = True, _stilling(leg.toes, (start, end), still)
    foot = _about(ball, bridged(foot_turns, foot_known, *timing)) @ leg.foot
    toes = _about(ball, bridged(toe_turns, toes_known, *timing)) @ leg.toes if leg.map.toes else foot
    return replace(leg, foot=foot, toes=toes)


def _stilling(deltas: Floats, interval: Interval, flattest: int) -> Floats:
    """The turns that keep a bone as it is at its flattest, but for a pivot."""
    yaw = _yaw_from(deltas[slice(*interval)], deltas[flattest])
    pivot = rotations.transform(rotations.about(Z, yaw * (np.ptp(yaw) > _PIVOT)), np.zeros(3))
    return _turns_to(pivot @ deltas[flattest], deltas[slice(*interval)])


def _without_slip(
    leg: LegMotion,
    phase_list: Sequence[ContactPhases],
    frames: Floats,
    ground_steps: Floats,
    momentum: float,
    fade: float,
) -> LegMotion:
    """Takes back each step of whatever bears the weight: the heel, then the ball, then the tip."""
    sole_steps = steady_bearing_steps(leg, ground_steps, frames)
    ball_steps, ankle_steps = (np.diff(places, axis=0) - ground_steps for places in (leg.ball, leg.ankle))
    known, offsets = np.zeros(len(leg.foot), bool), np.zeros((len(leg.foot), 3))
    for phases in phase_list:
        start, end = phases.contact.start, phases.contact.end
        known[start:end] = True
        if phases.is_loose:
            between = np.arange(start, end - 1)
            steps = sole_steps[between] * _within(between, [phases.firm], 2 * momentum)
            pivots = (phases.ball, ball_steps), (phases.ankle, ankle_steps)
            for intervals, pin_steps in () if leg.is_peg else pivots:
                steps = lerp(steps, pin_steps[between], _within(between, intervals, 1))
            offsets[start + 1 : end] = -np.cumsum(ground_steps[between] + steps, axis=0)
            offsets[start:end] -= offsets[start:end].mean(axis=0)
    return corrected(leg, rotations.translation(bridged(offsets, known, momentum, fade)))


def _at_own_height(before: LegMotion, after: LegMotion, phase_list: Sequence[ContactPhases], fade: float) -> LegMotion:
    """Each contact's skin is as high as it mostly was."""
    old, new = before.skin_height, after.skin_height
    known, lifts = np.zeros(len(old), bool), np.zeros((len(old), 1))
    for phases in phase_list:
        down, firm = slice(phases.contact.start, phases.contact.end), slice(*phases.firm)
        known[down], lifts[down] = True, np.median(old[firm]) - np.median(new[firm])
    return corrected(after, rotations.translation(bridged(lifts, known, 1.0, fade) * Z))


def _within(steps: Ints, intervals: Sequence[Interval], fade: float) -> Floats:
    """1 for the steps between an interval's samples, falling to 0 outside them."""
    outside = np.min(
        [np.maximum(start - steps, steps - (end - 2)) for start, end in intervals] or [steps + np.inf], axis=0
    )
    return 1 - smoothstep(outside[:, None], 0, fade)


def _turns_to(goal: Floats, deltas: Floats) -> Floats:
    return rotations.to_rotation_vector(rotations.rotation_of(goal) @ rotations.inverse(rotations.rotation_of(deltas)))


def _about(centre: Floats, turns: Floats) -> Floats:
    return rotations.carrying(rotations.from_rotation_vector(turns), centre, centre)
