"""A character as it was sampled. Arrays run over samples first; places are in world space and Blender units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..anatomy.bone_map import BoneMap, LegMap
from ..anatomy.skeleton import Skeleton
from ..anatomy.soles import Sole, body_axes, leg_joints, sole_of, with_middle_joint
from ..geometry.arrays import Floats, Ints, Y, Z, cross, dot, length, unit
from ..geometry.rotations import inverse, move, rotation_of, to_rotation_vector

HEEL, BALL, TIP = range(3)
_USUAL_BALL = 0.72  # of the way from heel to tip
_PAD = 0.003  # leg lengths; what is this near the lowest point shares the weight
_JUMP = 8  # times the next step of the joints: no motion changes pace so fast


def ball_in_foot_space(sole: Sole) -> Floats:
    """The BALL mark, from the point of the sole's plane that is under the ankle, along the sole's axes."""
    ball: Floats = (_marks_of(sole)[BALL] - sole.ankle) @ sole.axes * (1, 1, 0)
    return ball


def _marks_of(sole: Sole) -> Floats:
    along = sole.tip - sole.heel
    share = (
        _USUAL_BALL if sole.ball is None else np.clip((sole.ball - sole.heel) @ along / (along @ along + 1e-30), 0, 1)
    )
    return np.array([sole.heel, sole.heel + share * along, sole.tip])


@dataclass(frozen=True)
class LegMotion:
    name: str  # the foot bone, or else the last segment
    map: LegMap
    sole: Sole  # at rest
    joints: Floats  # (samples, segments + 1, 3), from the hip to the ankle
    foot: Floats  # (samples, 4, 4), takes a point of the foot from rest to where it is
    toes: Floats  # the same for the toes; the foot's own where there are none
    length: float  # from the hip to the ankle, straightened
    sole_is_guessed: bool  # for want of a skin

    @cached_property
    def rest_marks(self) -> Floats:
        """(3, 3): the sole's HEEL, BALL and TIP at rest. All lie on its underside."""
        return _marks_of(self.sole)

    @property
    def ball_in_foot_space(self) -> Floats:
        return ball_in_foot_space(self.sole)

    @cached_property
    def marks(self) -> Floats:
        """(samples, 3, 3): the same points as they move."""
        return np.stack([*map(move, (self.foot, self.toes, self.toes), self.rest_marks)], axis=1)

    @property
    def has_known_sole(self) -> bool:
        """Whether the foot's shape is its own. A guessed heel or tip rises and falls as the foot rolls."""
        return not self.sole_is_guessed or not self.map.foot

    @property
    def is_peg(self) -> bool:
        """Whether it has no foot, and rolls on the skin at the end of its last bone."""
        return not self.map.foot and len(self.sole.hull) > 1

    @cached_property
    def ball(self) -> Floats:
        """(samples, 3): the toes' joint, about which the heel rises, or else the ball's mark on the sole."""
        return self.marks[:, BALL] if self.sole.ball is None else move(self.toes, self.sole.ball)

    @cached_property
    def ankle(self) -> Floats:
        """(samples, 3): where the foot has it, whether or not the leg reaches there."""
        return move(self.foot, self.sole.ankle)

    @cached_property
    def turns(self) -> tuple[Floats, Floats]:
        """(samples - 1, 3): the rotation vectors of the foot and of the toes, from each sample to the next."""
        both = rotation_of(self.foot), rotation_of(self.toes)
        foot, toes = (to_rotation_vector(axes[1:] @ inverse(axes[:-1])) for axes in both)
        return foot, toes

    def underside(self, samples: slice = slice(None), rigid: bool = False) -> Floats:
        """(samples, points, 3): the sole's hull. If `rigid`, each point goes wholly with the foot or the toes."""
        return self.skin(self.sole.hull, samples, rigid)

    def skin(self, chosen: Ints, samples: slice | Ints, rigid: bool = False) -> Floats:
        """(samples, chosen, 3): any of the sole's points."""
        points, share = self.sole.points[chosen], self.sole.toe_share[chosen]
        points, share = np.vstack([points.T, np.ones(len(points))]), np.rint(share) if rigid else share
        moves = np.concatenate([self.foot[samples, :3], self.toes[samples, :3]], axis=2)
        skin: Floats = moves.reshape(-1, 8) @ np.vstack([points * (1 - share), points * share])
        return skin.reshape(len(moves), 3, len(share)).swapaxes(1, 2)

    @cached_property
    def skin_height(self) -> Floats:
        """(samples,): the height of the lowest point of the underside."""
        heights: Floats = self.underside()[..., 2].min(axis=1)
        return heights

    @cached_property
    def lowest_skin_steps(self) -> Floats:
        """(samples - 1, 3): how the skin that is lowest during each step moves in it."""
        points = self.underside(rigid=True)
        heights = (points[1:, :, 2] + points[:-1, :, 2]) / 2
        weights = np.exp((heights.min(axis=1, keepdims=True) - heights) / (_PAD * self.length))
        steps: Floats = np.einsum("sp,spi->si", weights / weights.sum(axis=1, keepdims=True), np.diff(points, axis=0))
        steps[:, 2] = np.diff(self.skin_height)
        return steps

    @cached_property
    def lowest(self) -> Floats:
        """(samples,): the height of the lowest mark. A peg rolls up off its marks, so its own is its skin's."""
        heights: Floats = self.skin_height if self.is_peg else self.marks[..., 2].min(axis=1)
        return heights

    @cached_property
    def bearing_height(self) -> Floats:
        """(samples,): like `lowest` while the foot is flat, and higher as it tilts, even if the sole is a bad guess."""
        if self.is_peg:
            return self.lowest
        above_sole = (self.sole.ankle - self.sole.heel) @ self.sole.axes[:, 2]
        heights: Floats = (self.marks[:, BALL, 2] + self.joints[:, -1, 2] - above_sole) / 2
        return heights


@dataclass(frozen=True)
class SampledMotion:
    skeleton: Skeleton
    bone_map: BoneMap
    frames: Floats  # evenly spaced, three or more
    fps: float
    world: dict[str, Floats]  # (samples, 4, 4) for each mapped bone, and under "" for the armature object

    @property
    def rate(self) -> float:
        """Samples a second."""
        return float(self.fps / (self.frames[1] - self.frames[0]))

    def on_frames(self, frames: Floats) -> "SampledMotion | None":
        """The same motion at only these frames. None unless each of them was sampled."""
        samples = np.searchsorted(self.frames, frames).clip(max=len(self.frames) - 1)
        if not np.array_equal(self.frames[samples], frames):
            return None
        if len(frames) == len(self.frames):
            return self
        return replace(self, frames=frames, world={bone: each[samples] for bone, each in self.world.items()})

    def head(self, bone: str) -> Floats:
        return self.world[bone][:, :3, 3]

    def carried(self, bone: str) -> Floats:
        """(samples, 4, 4): takes a point that goes with the bone from rest to where it is."""
        rest = self.skeleton.rest[self.skeleton.index[bone]] if bone else self.skeleton.world
        moves: Floats = (self.world[bone].reshape(-1, 4) @ np.linalg.inv(rest)).reshape(-1, 4, 4)
        return moves

    @cached_property
    def legs(self) -> tuple[LegMotion, ...]:
        return tuple(map(self._leg, self.bone_map.legs))

    @cached_property
    def leg_length(self) -> float:
        return float(np.mean([leg.length for leg in self.legs]))

    @cached_property
    def hips(self) -> Floats:
        """(samples, 3): the middle of all hip joints."""
        middle: Floats = np.mean([leg.joints[:, 0] for leg in self.legs], axis=0)
        return middle

    @cached_property
    def facing(self) -> Floats:
        """(samples, 3): the level direction that the hips face."""
        right = self.carried(self.bone_map.pelvis)[:, :3, :3] @ body_axes(self.skeleton, self.bone_map)[:, 0]
        return unit(cross(Z, right), -Y)

    def as_the_hips_face(self, vectors: Floats) -> Floats:
        """(samples, n, 3) vectors as (samples, 3 n) numbers: how far each goes ahead, to the left and up."""
        axes = (self.facing, cross(Z, self.facing), Z)
        return np.concatenate([dot(vectors, axis[..., None, :]) for axis in axes], axis=1)

    @property
    def opens_with_a_jump(self) -> bool:
        """Whether the body jumps away from its first sample, as it does from a capture's T-pose."""
        joints = np.stack([matrices[:4, :3, 3] for matrices in self.world.values()], axis=1)
        first, *later = length(np.diff(joints, axis=0)).max(axis=1)
        # At a low frame rate the feet step nearly as far, but no joint stops so dead.
        jolt, *next_jolts = length(np.diff(joints, 2, axis=0))
        stops_dead = jolt > np.maximum(_JUMP * np.max(next_jolts, axis=0, initial=0), 0.25 * self.leg_length)
        return bool(first > max(_JUMP * max(later), 0.1 * self.leg_length) or (next_jolts and stops_dead.any()))

    def _leg(self, leg: LegMap) -> LegMotion:
        name = leg.foot or leg.segments[-1]
        foot = self.carried(name)
        ankle = self.head(name) if leg.foot else move(foot, leg_joints(self.skeleton, leg)[-1])
        joints = with_middle_joint(np.stack([*map(self.head, leg.segments), ankle], axis=1))
        return LegMotion(
            name=name,
            map=leg,
            sole=sole_of(self.skeleton, self.bone_map, leg),
            joints=joints,
            foot=foot,
            toes=self.carried(leg.toes[0]) if leg.toes else foot,
            length=float(np.median(length(np.diff(joints, axis=1)).sum(axis=1))),
            sole_is_guessed=self.skeleton.skin is None,
        )
