"""The stick figure of a body. It joins the joints, because the tails of imported bones point anywhere."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..anatomy.bone_map import ArmMap, BoneMap, LegMap, Side
from ..anatomy.skeleton import Skeleton
from ..anatomy.soles import sole_of
from ..geometry.arrays import Floats, Ints, length, unit
from ..geometry.rotations import move

Pin = tuple[str, Floats]  # a bone, and a point at rest in world space that goes with it

_LINE, _HEAD = 0.016, 0.1  # widths, as shares of the body's size


@dataclass(frozen=True)
class Stroke:
    side: Side | None
    joints: Ints  # places in `Figure.bones`
    width: float


@dataclass(frozen=True)
class StickFigure:
    bones: tuple[str, ...]  # one for each joint
    offsets: Floats  # (joints, 3), each in its bone's space
    strokes: tuple[Stroke, ...]
    size: float  # the longest side of the box round it

    def pose(self, world_matrix: Callable[[str], Floats]) -> Floats:
        """(..., joints, 3), from each bone's world matrices (..., 4, 4)."""
        return move(np.stack([world_matrix(bone) for bone in self.bones], axis=-3), self.offsets)


def figure_of(skeleton: Skeleton, bone_map: BoneMap) -> StickFigure:
    trunk = _heads(skeleton, bone_map.pelvis, *bone_map.spine, *bone_map.neck, bone_map.head)
    limbs = [(leg.side, _leg(skeleton, bone_map, leg)) for leg in bone_map.legs]
    limbs += [(arm.side, _arm(skeleton, arm)) for arm in bone_map.arms]
    size = float(np.ptp([point for pins in (trunk, *(pins for _, pins in limbs)) for _, point in pins], axis=0).max())
    girdles = [
        [left[0], *_nearest(trunk, (left[0][1] + right[0][1]) / 2), right[0]]
        for (_, left), (_, right) in zip(limbs[::2], limbs[1::2], strict=False)
    ]
    tail = trunk[:1] + _heads(skeleton, *bone_map.tail)
    lines: list[tuple[Side | None, list[Pin], float]] = [(None, pins, _LINE) for pins in (trunk, tail, *girdles)]
    if bone_map.head:
        skull, nose = _head(skeleton, bone_map, trunk, _HEAD * size / 2)
        lines += [(None, [trunk[-1], skull, nose], _LINE), (None, [skull, skull], _HEAD)]
    lines += [(side, pins, _LINE) for side, pins in limbs]

    strokes, joints = [], list[Pin]()
    for side, pins, width in (line for line in lines if len(line[1]) > 1):
        strokes.append(Stroke(side, len(joints) + np.arange(len(pins)), width * size))
        joints += pins
    offsets = [move(np.linalg.inv(skeleton.rest[skeleton.index[bone]]), point) for bone, point in joints]
    return StickFigure(tuple(bone for bone, _ in joints), np.array(offsets), tuple(strokes), size)


def _heads(skeleton: Skeleton, *bones: str) -> list[Pin]:
    return [(bone, skeleton.head(bone)) for bone in bones if bone]


def _nearest(pins: list[Pin], point: Floats) -> list[Pin]:
    return sorted(pins, key=lambda pin: float(length(pin[1] - point)))[:1]


def _leg(skeleton: Skeleton, bone_map: BoneMap, leg: LegMap) -> list[Pin]:
    """Down to the ankle, and round the foot: a triangle on its sole, and the toes."""
    foot, sole = leg.foot or leg.segments[-1], sole_of(skeleton, bone_map, leg)
    heel, ankle = (foot, sole.heel), (foot, sole.ankle)
    if sole.ball is None:
        return [*_heads(skeleton, *leg.segments), ankle, heel, (foot, sole.tip), ankle]
    ball = (foot, sole.ball)
    return [*_heads(skeleton, *leg.segments), ankle, heel, ball, (leg.toes[0], sole.tip), ball, ankle]


def _arm(skeleton: Skeleton, arm: ArmMap) -> list[Pin]:
    """The last bone has no joint after it, so it carries on as the one before it runs at rest."""
    pins = _heads(skeleton, arm.upper_arm, arm.forearm, arm.hand)
    if not arm.forearm:
        return [*pins, (arm.upper_arm, skeleton.end_of(arm.upper_arm))]
    (_, before), (last, joint) = pins[-2:]
    return [*pins, (last, joint + (joint - before) * (0.4 if arm.hand else 1.0))]


def _head(skeleton: Skeleton, bone_map: BoneMap, trunk: list[Pin], radius: float) -> tuple[Pin, Pin]:
    """The middle of the skull, and a nose to show where it looks."""
    up, forward = unit(np.array([bone_map.up, bone_map.forward]) @ skeleton.world[:3, :3].T)
    skull = trunk[-1][1] + radius * unit(trunk[-1][1] - trunk[0][1], up)
    return (bone_map.head, skull), (bone_map.head, skull + 1.2 * radius * forward)
