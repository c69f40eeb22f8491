"""Holds a foot still through each contact. It still lands on its heel, rolls and pivots as it did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...analysis.contacts.detect import Contact, Spell, usual_samples
from ...analysis.contacts.phases import Grip
from ...analysis.contacts.underside import ankle_of, ball_of, is_known, lowest, slips
from ...analysis.sampled_motion import BALL, LegMotion, Motion
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, Z, length
from ...geometry.offset_decay import faded
from ...geometry.signals import ease, mix, runs
from .match_edits import Edit

_WOBBLE = np.radians(3.0)  # A flat foot that turns less than this is not rolling.
_PIVOT = np.radians(10.0)  # Toes that turn further on the ground mean to.
_MOMENTUM, _FADE = 0.03, 0.25  # of a contact's usual time
_LONGEST_FADE_SECONDS = 0.8  # Through a longer time in the air, a foot goes back to what the clip had.


@dataclass(frozen=True)
class Plant:
    """One contact, held."""

    grip: Grip
    home: Floats  # (4, 4) the footprint where the clip has it: under the ball, with Y along the foot
    shift: Floats  # (4, 4) the correction that takes it from there to where it is to be
    edit: Edit | None

    @property
    def place(self) -> Floats:
        place: Floats = self.shift @ self.home
        return place

    @property
    def contact(self) -> Contact:
        return self.grip.contact


def steadied(motion: Motion, leg: LegMotion, grips: Sequence[Grip], belt: Floats) -> LegMotion:
    """The leg with a foot that holds in each of its contacts, at the mean of where it was. Its joints are not moved."""
    loose = [grip for grip in grips if grip.is_loose]
    if not loose:
        return leg
    usual = usual_samples([grip.contact for grip in grips])
    timing, fade = (_MOMENTUM * usual, _FADE * usual), max(usual, _LONGEST_FADE_SECONDS * motion.rate)
    level = _without_wobble(_without_spin(motion, leg, loose, timing), loose, timing) if leg.map.foot else leg
    held = _without_slip(level, grips, belt[1:] / motion.rate, timing[0], fade)
    return _at_own_height(leg, held, grips, fade) if is_known(leg) else held


def plant_of(leg: LegMotion, grip: Grip, edit: Edit | None) -> Plant:
    home = _home(leg, grip.flattest)
    shift = edit.place @ rotations.undo_rigid(home) if edit and edit.place is not None else np.eye(4)
    return Plant(grip, home, shift, edit)


def shifted(leg: LegMotion, plants: Sequence[Plant]) -> LegMotion:
    """The leg with its foot taken to each plant's place."""
    known, values = np.zeros(len(leg.foot), bool), np.zeros((len(leg.foot), 6))
    ball = leg.marks[:, BALL]
    for plant in plants:
        down = slice(plant.contact.start, plant.contact.end)
        known[down], values[down, :3] = True, rotations.to_turn_vector(plant.shift[:3, :3])
        values[down, 3:] = rotations.move(plant.shift, ball[down]) - ball[down]
    turns, offsets = np.hsplit(faded(values, known, 1.0), 2)
    return corrected(leg, rotations.carrying(rotations.from_turn_vector(turns), ball, ball + offsets))


def corrected(leg: LegMotion, correction: Floats) -> LegMotion:
    return replace(leg, foot=correction @ leg.foot, toes=correction @ leg.toes)


def _home(leg: LegMotion, flat: int) -> Floats:
    heading = rotations.heading_of(leg.foot[flat, :3, :3] @ leg.sole.axes[:, 1])
    return rotations.transform(rotations.yaw_pitch_roll(heading), leg.marks[flat, BALL])


def _yaw_from(moves: Floats, reference: Floats) -> Floats:
    """How far each has turned about the vertical, whatever its tilt."""
    w, _, _, z = rotations.to_quaternion(rotations.rotation_of(moves) @ rotations.rotation_of(reference).T).T
    return np.unwrap(rotations.wrapped(2 * np.arctan2(z, w)))


def _without_spin(motion: Motion, leg: LegMotion, loose: list[Grip], timing: tuple[float, float]) -> LegMotion:
    """A cycle that is carried round a bend turns its planted feet with it."""
    carrier = motion.world[""]
    known, turns = np.zeros(len(carrier), bool), np.zeros((len(carrier), 3))
    for grip in loose:
        contact, flat, (start, end) = grip.contact, grip.flattest, grip.flat
        down = slice(contact.start, contact.end)
        spin, own = _yaw_from(carrier[down], carrier[flat]), _yaw_from(leg.foot[start:end], leg.foot[flat])
        known[down] = True
        if np.ptp(own - spin[start - contact.start : end - contact.start]) <= np.ptp(own) + _WOBBLE:
            turns[down, 2] = -spin
    return corrected(leg, _about(ball_of(leg), faded(turns, known, timing[0])))


def _without_wobble(leg: LegMotion, loose: list[Grip], timing: tuple[float, float]) -> LegMotion:
    """A flat foot lies still, and so do the toes while the heel rises over them. A pivot is kept."""
    ball, count = ball_of(leg), len(leg.foot)
    foot_known, toes_known = np.zeros((2, count), bool)
    foot_turns, toe_turns = np.zeros((2, count, 3))
    for grip in loose:
        flattest, (start, end) = grip.flattest, grip.flat
        if not grip.ankle:
            is_close = length(_turns_to(leg.foot[flattest], leg.foot[start:end])) < _WOBBLE
            start, end = next((start + a, start + b) for a, b in runs(is_close) if start + b > flattest)
        if grip.ankle or grip.ball:
            foot_known[start:end], foot_turns[start:end] = True, _stilling(leg.foot, (start, end), flattest)
        for start, end in grip.ball:
            still = flattest if start <= flattest < end else (start + end) // 2
            toes_known[start:end], toe_turns[start:end] = True, _stilling(leg.toes, (start, end), still)
    foot = _about(ball, faded(foot_turns, foot_known, *timing)) @ leg.foot
    toes = _about(ball, faded(toe_turns, toes_known, *timing)) @ leg.toes if leg.map.toes else foot
    return replace(leg, foot=foot, toes=toes)


def _stilling(moves: Floats, spell: Spell, flattest: int) -> Floats:
    """The turns that keep a bone as it is at its flattest, but for a pivot."""
    yaw = _yaw_from(moves[slice(*spell)], moves[flattest])
    pivot = rotations.transform(rotations.about(Z, yaw * (np.ptp(yaw) > _PIVOT)), np.zeros(3))
    return _turns_to(pivot @ moves[flattest], moves[slice(*spell)])


def _without_slip(leg: LegMotion, grips: Sequence[Grip], belt_steps: Floats, momentum: float, fade: float) -> LegMotion:
    """Takes back each step of whatever bears the weight: the heel, then the ball, then the tip."""
    sole_steps = slips(leg, belt_steps) * (1, 1, is_known(leg))
    ball_steps, ankle_steps = (np.diff(places, axis=0) - belt_steps for places in (ball_of(leg), ankle_of(leg)))
    known, offsets = np.zeros(len(leg.foot), bool), np.zeros((len(leg.foot), 3))
    for grip in grips:
        start, end = grip.contact.start, grip.contact.end
        known[start:end] = True
        if grip.is_loose:
            between = np.arange(start, end - 1)
            steps = sole_steps[between] * _within(between, [grip.firm], 2 * momentum)
            handover = 1 if is_known(leg) else 2 * momentum  # A sole that is known agrees with its pins.
            for pins, pin_steps in ((grip.ball, ball_steps), (grip.ankle, ankle_steps)):
                steps = mix(steps, pin_steps[between], _within(between, pins, handover))
            offsets[start + 1 : end] = -np.cumsum(belt_steps[between] + steps, axis=0)
            offsets[start:end] -= offsets[start:end].mean(axis=0)
    return corrected(leg, rotations.translation(faded(offsets, known, momentum, fade)))


def _at_own_height(before: LegMotion, after: LegMotion, grips: Sequence[Grip], fade: float) -> LegMotion:
    """Each contact's skin is as high as it mostly was."""
    old, new = lowest(before), lowest(after)
    known, lifts = np.zeros(len(old), bool), np.zeros((len(old), 1))
    for grip in grips:
        down, firm = slice(grip.contact.start, grip.contact.end), slice(*grip.firm)
        known[down], lifts[down] = True, np.median(old[firm]) - np.median(new[firm])
    return corrected(after, rotations.translation(faded(lifts, known, 1.0, fade) * Z))


def _within(steps: Ints, spells: Sequence[Spell], fade: float) -> Floats:
    """1 for the steps between a spell's samples, falling to 0 outside them."""
    outside = np.min(
        [np.maximum(start - steps, steps - (end - 2)) for start, end in spells] or [steps + np.inf], axis=0
    )
    return 1 - ease(outside[:, None], 0, fade)


def _turns_to(goal: Floats, moves: Floats) -> Floats:
    return rotations.to_turn_vector(rotations.rotation_of(goal) @ rotations.inverse(rotations.rotation_of(moves)))


def _about(centre: Floats, turns: Floats) -> Floats:
    return rotations.carrying(rotations.from_turn_vector(turns), centre, centre)
