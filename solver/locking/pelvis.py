"""Shares a correction out between the pelvis, the knees and the feet that are in the air.

A bent knee takes one up unseen, but a straight one would pop, and a pelvis must not jerk. So all are settled together,
by least squares over the whole clip. The unknowns at each sample are the body's offset and pitch, and the change in
each leg's bend. Lengths are leg lengths, and a leg's bend is the root of its slack, which goes as the knee's angle.
"""

from collections.abc import Sequence

import numpy as np

from ...analysis.sampled_motion import SampledMotion
from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, Z, cross, dot, length, unit
from ...geometry.signals import linearstep, smooth_above
from .banded_least_squares import smoothest
from .corrective_ik import PosedLeg
from .root_offset import hips_ahead, is_long

# Amounts that are about equally visible. Accelerations are per contact's time squared.
_OFFSET, _OFFSET_ACCELERATION = (0.011, 0.011, 0.011, 0.025), (1.0, 1.0, 1.3, 1.5)  # along X, Y and Z, and in pitch
_LARGE_OFFSET = 0.06, 0.06, 0.06, 0.08  # from which a move of the body shows more than its size would say
_BEND, _BEND_ACCELERATION = 0.02, 0.7
_BEND_OF_OWN, _BEND_WHEN_STRAIGHT = 0.25, 0.008
_OFFSET_NOISE, _BEND_NOISE = (2e-4, 2e-4, 6e-4, 0.0), 1e-4  # a capture's jitter, which has to go somewhere
_FOOT_IN_AIR, _FOOT_LANDING, _FOOT_HELD = (0.006, 0.06), 1e-3, 1e-6
_FOOT_OF_DAYLIGHT = 0.5  # the higher a foot swings, the further it may stray to spare its knee
_JOLTING, _STIFFENING = (0.8, 1.05), 12.0  # times the clip's own worst; and the most stiffness that a round adds
_ROUNDS = 7
_FILM_FPS = 24
_SLOWEST_SECONDS = 0.6  # A longer contact is smoothed no more, or the knees would stay bent all through it.
_PRESSURE_GROWTH = 4  # in each round, on a knee that is too straight
_BODY = 4  # unknowns, which come before the bends
_SEED = 0.02  # of bend: a straight leg has no slope to follow
_LEAST_BEND_KEPT, _BEND_BELOW_LEAST = 0.6, 0.002
_DROP_BLUR = 0.1  # of a contact's time


class Pelvis:
    def __init__(
        self, motion: SampledMotion, legs: Sequence[PosedLeg], ankles: Floats, offset: Floats, pitch: Floats
    ) -> None:
        """`ankles` is (legs, samples, 3). The body would rather have this `offset` and `pitch` than none."""
        self._centre, self._size, self._across = motion.hips, motion.leg_length, cross(motion.facing, Z)
        self._ankles, self._offset, self._pitch = ankles, offset, pitch
        self._hips = np.array([leg.joints[:, 0] for leg in legs])
        self._reaches = np.array([leg.reach for leg in legs])
        self._straight = np.array([leg.span + leg.slack for leg in legs]) / self._size
        self._bends = np.sqrt(np.array([leg.slack for leg in legs]) / self._size)
        self._pitches = is_long(motion, hips_ahead(motion))
        self._rate, self._glimpse = motion.rate, max(1, round(motion.rate / _FILM_FPS))
        self._noise = np.r_[_OFFSET_NOISE, [_BEND_NOISE] * len(legs)] ** 2

    def give_way(self, hold: Floats, daylight: Floats, contact_samples: float) -> tuple[Floats, Floats]:
        """The body's correction and the ankles. Where `hold` (legs, samples) is 1, the ankle stays, within reach.

        `daylight` (legs, samples) is how far each foot is over the floor.
        """
        held, in_air = hold == 1, np.clip(_FOOT_OF_DAYLIGHT * daylight / self._size, *_FOOT_IN_AIR)
        feet = np.where(held, _FOOT_HELD, in_air * (_FOOT_LANDING / in_air) ** hold)
        give = self._smooth_give(feet, min(contact_samples, _SLOWEST_SECONDS * self._rate))
        for _ in range(2):
            slopes = self._slopes(give)
            give -= self._noise * rotations.rotate(self._weighted(slopes, feet), self._gaps(give).T)
        ankles = self._ankles + unit(self._chords(give)) * (self._size * self._gaps(give) * ~held)[..., None]
        give[:, 2] -= smooth_above(self._overreach(give, held), _DROP_BLUR * contact_samples) / self._size
        return self._correction(give), ankles

    def _smooth_give(self, feet: Floats, contact_samples: float) -> Floats:
        """Gauss-Newton. It leaves the gaps that are noise, which it would take a large move to close smoothly.

        Round by round, a knee is pressed back where it straightens too far and stiffened where it jolts, and the body
        is held back where it goes far.
        """
        bends, parts = self._bends.T, _BODY + len(feet)
        give, costs, stiffness, least, pressure = np.zeros((5, len(bends), parts))
        costs[:, :_BODY], stiffness[:, :_BODY] = _OFFSET, _OFFSET_ACCELERATION
        costs[:, _BODY:] = np.minimum(_BEND, _BEND_OF_OWN * bends + _BEND_WHEN_STRAIGHT)
        stiffness[:, _BODY:] = _BEND_ACCELERATION
        costs, stiffness = costs**-2, (contact_samples**2 / stiffness) ** 2
        give[:, _BODY:], least[:, _BODY:] = np.maximum(_SEED - bends, 0), (_LEAST_BEND_KEPT - 1) * bends
        worst_jolt, dearer = self._jolts(bends).max() + 1e-9, np.ones_like(costs)
        for _ in range(_ROUNDS):
            slopes = self._slopes(give)
            weighted = self._weighted(slopes, feet)
            dearer[:, :_BODY] = np.maximum(dearer[:, :_BODY], 1 + (give[:, :_BODY] / _LARGE_OFFSET) ** 4)
            normal = weighted @ slopes + (costs * dearer + pressure)[..., None] * np.eye(parts)
            pull = rotations.rotate(weighted, rotations.rotate(slopes, give) - self._gaps(give).T) + pressure * least
            give[:] = smoothest(normal, pull, stiffness)
            knees, floor, pressing = give[:, _BODY:], least[:, _BODY:], pressure[:, _BODY:]
            pressing[:] = np.where(
                knees < floor,
                np.maximum(_PRESSURE_GROWTH * pressing, _BEND_BELOW_LEAST**-2),
                pressing / _PRESSURE_GROWTH,
            )
            knees[:] = np.maximum(knees, floor)
            jolting = linearstep(self._jolts(bends + knees) / worst_jolt, *_JOLTING)
            stiffness[:, _BODY:] *= _STIFFENING ** np.transpose(
                [smooth_above(each, self._glimpse) for each in jolting.T]
            )
        return give

    def _jolts(self, bends: Floats) -> Floats:
        """The second differences that the eye sees, from one frame of film to the next."""
        lag = min(self._glimpse, (len(bends) - 1) // 2)
        return np.pad(np.abs(bends[2 * lag :] - 2 * bends[lag:-lag] + bends[: -2 * lag]), ((lag, lag), (0, 0)))

    def _weighted(self, slopes: Floats, feet: Floats) -> Floats:
        """(samples, unknowns, legs): the slopes, over the spread that noise and the feet's own leeway give the gaps."""
        spread = (slopes * self._noise) @ rotations.inverse(slopes) + feet.T[..., None] ** 2 * np.eye(len(feet))
        return rotations.inverse(np.linalg.solve(spread, slopes))

    def _correction(self, give: Floats) -> Floats:
        pitch = rotations.about(self._across, self._pitch + give[:, 3])
        return rotations.carrying(pitch, self._centre, self._centre + self._offset + self._size * give[:, :3])

    def _chords(self, give: Floats) -> Floats:
        """From each ankle up to its hip."""
        return rotations.move(self._correction(give), self._hips) - self._ankles

    def _gaps(self, give: Floats) -> Floats:
        """(legs, samples) how far each leg ends short of its ankle."""
        gaps: Floats = length(self._chords(give)) / self._size - self._straight + (self._bends + give[:, _BODY:].T) ** 2
        return gaps

    def _slopes(self, give: Floats) -> Floats:
        """(samples, legs, unknowns) of the gaps."""
        along = unit(self._chords(give))
        pitching = dot(along, cross(self._across, self._hips - self._centre)) / self._size * self._pitches
        bending = 2 * (self._bends + give[:, _BODY:].T)
        return np.dstack([along, pitching, bending[..., None] * np.eye(len(along))[:, None]]).swapaxes(0, 1)

    def _overreach(self, give: Floats, held: Bools) -> Floats:
        """How far the body must still drop for every held foot to be within its leg's reach."""
        chords = self._chords(give)
        highest = np.sqrt(np.maximum(self._reaches**2 - dot(chords[..., :2], chords[..., :2]), 0))
        drop: Floats = np.where(held, chords[..., 2] - highest, 0).max(axis=0, initial=0)
        return drop
