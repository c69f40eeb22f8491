"""One leg's segments, and the inverse kinematics that folds them between a hip and an ankle.

A leg bends in one plane. In that plane a segment is a complex number, and a turn about the hinge is a product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import rotations
from ...geometry.arrays import Floats, Planar, across, cross, dot, length, unit
from ...geometry.signals import lerp

STRAIGHTEST = np.radians(7.0)  # Nearer to straight, a knee is too sensitive to move without snapping.
_TIGHTEST = np.radians(165.0)
_LEAST_BEND_KEPT = 0.25  # of each joint's bend at rest, in a leg of three or more segments
_LEAST_KNEE_FOLD, _LEAST_MAIN_FOLD = 0.2, 0.9  # radians for each unit of folding: of the first joint, and the most bent
_LONGEST_PASTERN = 0.14  # of the leg
_WITH_THE_HOOF, _MOST_FETLOCK = 0.9, np.radians(85.0)  # of the way from the leg's own slant; from its bend at rest
_FOLDED_UP, _BISECTIONS = 3.0, 18  # A leg's folding runs from straight (-1), through rest (0), to this.


def two_link_bend(upper: ArrayLike, lower: ArrayLike, distance: ArrayLike) -> Floats:
    """The angle from straight at which two links span a distance: 0 beyond their reach, pi within their fold."""
    cosine = (np.square(distance) - np.square(upper) - np.square(lower)) / (2 * np.multiply(upper, lower))
    bend: Floats = np.arccos(np.clip(cosine, -1, 1))
    return bend


def unstretched(hip: Floats, ankle: Floats, stretch: Floats) -> Floats:
    """Where a leg must put its ankle, for that to be at `ankle` once the leg is scaled about its hip."""
    return hip + (ankle - hip) / stretch[:, None]


def halves(joints: Floats, joint: int) -> tuple[Floats, Floats]:
    """From the hip to this joint, and from there to the ankle. `joints` are (samples, joints, 3)."""
    return joints[:, joint] - joints[:, 0], joints[:, -1] - joints[:, joint]


def fold_at(
    joints: Floats, joint: int, hinge: Floats, wanted: Floats, share: Floats | float, keep_side: bool
) -> Floats:
    """The turn at one joint that takes the leg's span a `share` of the way to `wanted`."""
    upper, lower = halves(joints, joint)
    span = length(upper + lower)
    in_plane = np.sqrt(np.maximum((span + share * (wanted - span)) ** 2 - dot(upper + lower, hinge) ** 2, 0))
    bend = two_link_bend(length(across(upper, hinge)), length(across(lower, hinge)), in_plane)
    now = rotations.signed_angle(upper, lower, hinge)
    turn = rotations.about(hinge, (np.copysign(bend, now) if keep_side else bend) - now)
    return rotations.carrying(turn, joints[:, joint], joints[:, joint])


def _folded(bends: Floats, amount: Floats, folds: Floats) -> Floats:
    amount = amount[..., None]
    folded: Floats = np.clip(bends + amount * np.where(amount < 0, bends, folds), -_TIGHTEST, _TIGHTEST)
    return folded


@dataclass(frozen=True)
class LegShape:
    """How a gait would have a leg lie between its hip and its ankle, at each of some times."""

    knee_turn: Floats  # about the line from the hip to the ankle
    bends: Floats  # (times, joints) added to those at rest; one joint alone has no choice
    share: Floats  # from 0 to 1: how far the leg keeps to that shape as it folds


@dataclass(frozen=True)
class LegChain:
    joints: Floats  # (segments + 1, 3) from hip to ankle, at rest, in any space
    knee: Floats  # where the first joint points as it bends, in that space
    swing_folds: Floats | None = None  # how each joint folds while the foot is in the air, if not as it does at rest

    @cached_property
    def hinge(self) -> Floats:
        """The axis about which the knee bends further."""
        chord = unit(self.joints[-1] - self.joints[0])
        return unit(cross(self.knee, chord), rotations.perpendicular(chord))

    @cached_property
    def bends(self) -> Floats:
        """Each joint's angle from straight, at rest."""
        bends: Floats = np.angle(self._segments[1:] / self._segments[:-1])
        return bends

    @cached_property
    def length(self) -> float:
        return float(np.abs(self._segments).sum())

    @cached_property
    def standing_length(self) -> float:
        return float(length(self.joints[-1] - self.joints[0]))

    @cached_property
    def has_pastern(self) -> bool:
        """Whether the last segment is a short one, which turns with the foot and does not help the leg to fold."""
        return len(self.bends) > 1 and bool(abs(self._segments[-1]) < _LONGEST_PASTERN * self.length)

    @cached_property
    def reach(self) -> float:
        """The furthest that the ankle should go from the hip."""
        bends = np.array([STRAIGHTEST]) if len(self.bends) == 1 else _LEAST_BEND_KEPT * self.bends
        return min(float(abs(self._chain(bends).sum())), self.length * float(np.cos(STRAIGHTEST / 2)))

    @cached_property
    def fold(self) -> float:
        """The nearest that the ankle can come to the hip."""
        return float(abs(self._chain(_folded(self.bends, np.array(_FOLDED_UP), self._stance_folds)).sum()))

    def solve(
        self,
        hip: Floats,
        ankle: Floats,
        hinge: Floats,
        airborne: Floats | None = None,
        shape: LegShape | None = None,
        foot: Floats | None = None,
    ) -> list[Floats]:
        """Each segment's delta (n, 4, 4) from rest, so that the leg runs from `hip` towards `ankle`, and ends
        there if it can. `hinge` says roughly where the hinge axis lies; `airborne` is from 0 to 1. `foot` is the
        foot's rotations (n, 3, 3) from rest, for a pastern to follow."""
        aim, distance = rotations.basis(hinge, ankle - hip), length(ankle - hip)
        aim = rotations.about(aim[..., 1], shape.knee_turn) @ aim if shape else aim
        turns = self._turns(self._bends_for(distance, airborne, shape))
        if foot is not None and self.has_pastern:
            wanted = rotations.signed_angle(aim[..., 1], foot @ self._plane[:, 1], aim[..., 0])
            fetlock = _WITH_THE_HOOF * _MOST_FETLOCK * np.tanh(rotations.wrapped(wanted - turns[:, -1]) / _MOST_FETLOCK)
            turns = self._turns(self._bends_for(distance, airborne, shape, fetlock * (1 - shape.share if shape else 1)))
        deltas, joint = [], hip
        for i in range(len(self._segments)):
            turn = rotations.after(aim @ rotations.pitched(turns[:, i]), self._plane.T)
            deltas.append(rotations.carrying(turn, self.joints[i], joint))
            joint = rotations.move(deltas[-1], self.joints[i + 1])
        return deltas

    def reach_from(self, turns: list[Floats], hip: Floats, ankle: Floats) -> list[Floats]:
        """As `solve`, but the leg keeps as near as it can to a pose, which is each segment's rotations (n, 3, 3)."""
        segments = [
            rotations.rotate(turn, rest) for turn, rest in zip(turns, np.diff(self.joints, axis=0), strict=True)
        ]
        joints, main = np.cumsum([hip, *segments], axis=0).swapaxes(0, 1), int(np.abs(self._stance_folds).argmax())
        hinge = rotations.rotate(turns[main], self.hinge)
        fold = fold_at(joints, main + 1, hinge, length(ankle - hip), 1.0, keep_side=len(turns) > 2)
        aim = rotations.between(rotations.move(fold, joints[:, -1]) - hip, ankle - hip)
        folded_aim, deltas, joint = aim @ fold[:, :3, :3], [], hip
        for i, turn in enumerate(turns):
            deltas.append(rotations.carrying((folded_aim if i > main else aim) @ turn, self.joints[i], joint))
            joint = rotations.move(deltas[-1], self.joints[i + 1])
        return deltas

    def _turns(self, bends: Floats) -> Floats:
        """Of each segment from rest, against the line from the hip to the ankle."""
        chain = self._chain(bends)
        turns: Floats = np.angle(chain / self._segments) - np.angle(chain.sum(axis=1, keepdims=True))
        return turns

    def _bends_for(
        self, distance: Floats, airborne: Floats | None, shape: LegShape | None, fetlock: Floats | float = 0.0
    ) -> Floats:
        """All joints fold together, which keeps the leg's shape; the most bent one then closes the gap exactly."""
        if len(self.bends) == 1:
            thigh, shin = np.abs(self._segments)
            return two_link_bend(thigh, shin, distance)[:, None]
        folds = self._stance_folds
        if airborne is not None and self.swing_folds is not None:
            folds = folds + airborne[:, None] * (self.swing_folds - folds)
        unfolded = self.bends
        if shape:  # Each joint then folds on the way that the shape has bent it.
            unfolded = unfolded + shape.bends
            folds = lerp(folds, unfolded, shape.share[:, None])
        unfolded = unfolded + np.multiply.outer(fetlock, np.eye(len(self.bends))[-1])
        amount, stride = np.ones_like(distance), 1.0
        for _ in range(_BISECTIONS):
            too_long = np.abs(self._chain(_folded(unfolded, amount, folds)).sum(axis=1)) > distance
            amount, stride = amount + np.where(too_long, stride, -stride), stride / 2
        bends, main = _folded(unfolded, amount, folds), int(np.abs(self._stance_folds).argmax())
        chain = self._chain(bends)
        upper, lower = chain[:, : main + 1].sum(axis=1), chain[:, main + 1 :].sum(axis=1)
        now = np.angle(lower / upper)
        bends[:, main] += np.copysign(two_link_bend(np.abs(upper), np.abs(lower), distance), now) - now
        return bends

    def _chain(self, bends: Floats) -> Planar:
        headings = np.concatenate([np.zeros_like(bends[..., :1]), np.cumsum(bends, axis=-1)], axis=-1)
        chain: Planar = np.abs(self._segments) * np.exp(1j * headings)
        return chain

    @cached_property
    def _stance_folds(self) -> Floats:
        """As each joint is bent at rest, scaled so that even a straight leg can fold."""
        folds = self.bends.copy()
        folds[0] = max(folds[0], _LEAST_KNEE_FOLD)
        folds[-1] *= not self.has_pastern
        return folds * max(1.0, _LEAST_MAIN_FOLD / float(np.abs(folds).max()))

    @cached_property
    def _plane(self) -> Floats:
        return rotations.basis(self.hinge, self.joints[-1] - self.joints[0])

    @cached_property
    def _segments(self) -> Planar:
        _, along, behind = (np.diff(self.joints, axis=0) @ self._plane).T
        segments: Planar = along + 1j * behind
        return segments
