"""Folds or unfolds a leg from the pose that it has in a clip, so that its plane, twist and shape are kept."""

from functools import cached_property

import numpy as np

from ...analysis.sampled_motion import LegMotion, SampledMotion
from ...anatomy.soles import leg_joints
from ...geometry import rotations
from ...geometry.arrays import Floats, across, cross, dot, length, unit
from ..body.leg_ik import LegChain, fold_at, halves

_EXACT_SLACK, _MOST_SLACK = 0.8, 0.97  # shares of the slack; most of a knee's angle is in the last of it
_ROUNDING = 1e-7
_MOST_SLIDE = 0.05  # leg lengths out of the body
_TRUST_IN_REST = 1e-4  # Only a joint that is straight throughout takes its hinge from the rest pose.


class PosedLeg:
    def __init__(self, motion: SampledMotion, leg: LegMotion) -> None:
        self.joints, self.length = leg.joints, leg.length
        knee = unit(motion.skeleton.world[:3, :3] @ leg.map.knee)
        at_rest = LegChain(leg_joints(motion.skeleton, leg.map), knee).hinge
        above = (rotations.rotation_of(motion.carried(bone)) for bone in leg.map.segments[:-1])
        self._hinges = [self._hinge(joint, axes, at_rest) for joint, axes in enumerate(above, 1)]

    @cached_property
    def span(self) -> Floats:
        """From hip to ankle, as the clip has it."""
        return length(self.joints[:, -1] - self.joints[:, 0])

    @cached_property
    def slack(self) -> Floats:
        """How much longer the leg would be with its most bent joint straight."""
        slack: Floats = self._slacks.max(axis=0)
        return slack

    @cached_property
    def reach(self) -> Floats:
        """As far as the leg goes exactly. Beyond, it eases towards straight and never snaps there."""
        return self.span + _EXACT_SLACK * self.slack + _ROUNDING * self.length

    def solve(self, body: Floats, ankle: Floats) -> list[Floats]:
        """Each segment's correction, when the hip has the correction `body`. The leg ends at `ankle` if it can."""
        goal = rotations.move(rotations.undo_rigid(body), ankle) - self.joints[:, 0]
        spare = (_MOST_SLACK - _EXACT_SLACK) * self.slack + _ROUNDING * self.length
        wanted = np.minimum(
            length(goal), self.reach + spare * np.tanh(np.maximum(length(goal) - self.reach, 0) / spare)
        )
        joints, corrections = self.joints.copy(), [np.eye(4)] * (len(self._hinges) + 1)
        # Joints share the work as they are bent, so a straight one stays straight. The most bent closes the gap.
        order = np.argsort(np.median(self._slacks, axis=1)).tolist()
        for done, index in enumerate(order):
            is_last, below = done == len(order) - 1, index + 1
            share = (
                1 if is_last else self._slacks[index] / (self._slacks[order[done:]].sum(axis=0) + 1e-9 * self.length)
            )
            hinge = rotations.rotate(corrections[index][..., :3, :3], self._hinges[index])
            # A lone knee bends only forwards. A joint of a longer leg may be on either side, as the others fold.
            turn = fold_at(joints, below, hinge, wanted, share, keep_side=len(order) > 1)
            joints[:, below:] = rotations.move(turn[:, None], joints[:, below:])
            corrections[below:] = [turn @ each for each in corrections[below:]]
        hip = joints[:, 0]
        aim = body @ rotations.carrying(rotations.between(joints[:, -1] - hip, goal), hip, hip)
        return [aim @ each for each in corrections]

    def _hinge(self, joint: int, axes: Floats, at_rest: Floats) -> Floats:
        """The axis that the joint bends about over the whole clip. A straight pose cannot tell, and noise misleads."""
        normals = cross(*halves(self.joints, joint)) / self.length**2
        usual = rotations.rotate(rotations.inverse(axes), normals).mean(axis=0)
        return rotations.rotate(axes, unit(usual + _TRUST_IN_REST * at_rest))

    @cached_property
    def _slacks(self) -> Floats:
        slacks = []
        for joint, hinge in enumerate(self._hinges, 1):
            upper, lower = halves(self.joints, joint)
            straight = np.hypot(length(across(upper, hinge)) + length(across(lower, hinge)), dot(upper + lower, hinge))
            slacks.append(np.maximum(straight - self.span, 0))
        return np.array(slacks)


class SlidingLeg(PosedLeg):
    """A leg of one bone. It cannot fold, so it points at its hip and slides in or out there."""

    @cached_property
    def slack(self) -> Floats:
        return np.full(len(self.joints), _MOST_SLIDE * self.length)

    def solve(self, body: Floats, ankle: Floats) -> list[Floats]:
        hip, end = self.joints[:, 0], self.joints[:, -1]
        return [rotations.carrying(rotations.between(hip - end, rotations.move(body, hip) - ankle), end, ankle)]


def posed_leg(motion: SampledMotion, leg: LegMotion) -> PosedLeg:
    return (PosedLeg if len(leg.map.segments) > 1 else SlidingLeg)(motion, leg)
