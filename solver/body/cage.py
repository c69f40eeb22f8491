"""A wire cage round a lower leg and its foot, strung between a few vertices of the skin, to tell what the leg hits."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from ...anatomy.bone_map import LegMap
from ...anatomy.skeleton import Skeleton, family
from ...geometry import rotations
from ...geometry.arrays import Floats, Ints, X, length, unit, vector
from .foot import Foot

_SLICES = 7  # along each segment, and along the foot
_PAST_JOINTS = 0.3  # how far they go on past a joint, to take in a kneecap, as a share of the leg's greatest radius
_SWELL = 0.006  # leg lengths by which the cage stands off the shin, for the vertices that lie between its wires
_THICKEST = 0.16  # leg lengths from the bone, unless the foot is wider
_ANGLES = np.radians(np.arange(0, 360, 45))
_AROUND = vector(np.cos(_ANGLES), 0, np.sin(_ANGLES))  # the ways out from a segment that lies along Y
_CORNERS = np.array([*product((-1, 0, 1), (-1, 1), (-3, -1, 0, 1))])  # the ways to the ends of the heel and the toes
_FOOT_RADIUS = 0.7  # foot widths
_OWN_WEIGHT = 0.9  # A vertex with less on this leg is a cape's, or the other leg's.
_NONE = -1


@dataclass(frozen=True)
class Cage:
    points: Floats  # (n, 3) body space
    bones: tuple[str, ...]
    weights: Floats  # (n, bones); each row sums to 1
    wires: Ints  # (wires, 2) indices into `points`

    def posed(self, deltas: dict[str, Floats]) -> Floats:
        """(frames, n, 3) world positions, given each bone's deltas (frames, 4, 4) from body space."""
        points = np.vstack([self.points.T, np.ones(len(self.points))])
        shares = [deltas[bone][:, :3] @ (points * own) for bone, own in zip(self.bones, self.weights.T, strict=True)]
        posed: Floats = np.sum(shares, axis=0).transpose(0, 2, 1)
        return posed


def cage_of(skeleton: Skeleton, from_rest: Floats, leg: LegMap, joints: Floats, foot: Foot) -> Cage:
    """`joints` are in body space, from the hip to the ankle. A leg with no skin has only its bones for wires."""
    bones, ankle = (*leg.segments, *filter(None, (leg.foot,)), *leg.toes), len(joints) - 1
    points, weights = joints, np.eye(len(bones))[np.minimum(np.arange(ankle + 1), len(leg.segments) - 1)]
    wires = [*pairwise(range(len(joints)))]
    if skeleton.skin:
        lines, corners = _outermost(skeleton.skin.points, from_rest, joints, foot)
        vertices = np.setdiff1d(np.concatenate([*lines, corners]), [_NONE])
        shares = skeleton.skin.weights(vertices) @ _owners(skeleton, bones)
        is_ours = shares.sum(axis=1) > _OWN_WEIGHT
        vertices, shares = vertices[is_ours], shares[is_ours]
        number = {vertex: len(joints) + i for i, vertex in enumerate(vertices.tolist())}
        for line in lines:
            wires += pairwise(number[vertex] for vertex in line.tolist() if vertex in number)
        wires += [(ankle, number[vertex]) for vertex in corners.tolist() if vertex in number]
        points = np.vstack([points, _swollen(rotations.move(from_rest, skeleton.skin.points[vertices]), joints)])
        weights = np.vstack([weights, shares / shares.sum(axis=1, keepdims=True)])
    return Cage(points, bones, weights, np.array(sorted(set(wires))))


def _swollen(points: Floats, joints: Floats) -> Floats:
    """Those above the ankle are moved a little further from the bones."""
    on_bones = np.linspace(joints[:-1], joints[1:], 2 * _SLICES).reshape(-1, 3)
    outwards = unit(points - on_bones[length(points[:, None] - on_bones).argmin(axis=1)])
    swell = _SWELL * length(np.diff(joints, axis=0)).sum() * (points[:, 2:] > joints[-1, 2])
    swollen: Floats = points + swell * outwards
    return swollen


def _owners(skeleton: Skeleton, bones: tuple[str, ...]) -> Floats:
    """(all bones, these bones) 1 where a bone is carried by one of these, which are in order from the hip down."""
    owners = np.zeros((len(skeleton.names), len(bones)))
    for bone, own_column in zip(bones, np.eye(len(bones)), strict=True):
        owners[family(skeleton, (bone,)) > 0] = own_column
    return owners


def _outermost(rest_points: Floats, from_rest: Floats, joints: Floats, foot: Foot) -> tuple[list[Ints], Ints]:
    """Lines of vertices down the leg below the knee and along the foot, and the vertices at the foot's corners.
    They are chosen by place alone, since weights are slow to read."""
    radius = max(_THICKEST * float(length(np.diff(joints, axis=0)).sum()), _FOOT_RADIUS * foot.width)
    past = _PAST_JOINTS * radius
    near = np.flatnonzero(rest_points @ from_rest[2, :3] + from_rest[2, 3] < joints[1:, 2].max() + radius)
    points = rotations.move(from_rest, rest_points[near])
    on_this_side = points[:, 0] * joints[-1, 0] > 0
    near, points, rings = near[on_this_side], points[on_this_side], []
    for top, bottom in pairwise(joints[1:]):
        local = (points - top) @ rotations.basis(X, bottom - top)
        inside = np.hypot(local[:, 0], local[:, 2]) < radius
        rings += _rings(near[inside], local[inside], -past, float(length(bottom - top)) + past)
    local, low, high = rotations.move(foot.to_foot, points), foot.skin.min(axis=0), foot.skin.max(axis=0)
    high[2] = max(high[2], foot.ankle[2])
    inside = (np.abs(local - (low + high) / 2) < (high - low) / 2 + past).all(axis=1)
    near, local = near[inside], local[inside]
    along_foot = _rings(near, local, low[1] - past, high[1] + past)
    return [*np.transpose(rings), *np.transpose(along_foot)], _furthest(near, local, _CORNERS)


def _rings(vertices: Ints, points: Floats, start: float, end: float) -> list[Ints]:
    """For each slice between two values of Y, the vertex that is furthest out in each of the ways round."""
    slices = np.floor((points[:, 1] - start) / (end - start) * _SLICES)
    return [_furthest(vertices[slices == each], points[slices == each], _AROUND) for each in range(_SLICES)]


def _furthest(vertices: Ints, points: Floats, directions: Floats) -> Ints:
    return vertices[(points @ directions.T).argmax(axis=0)] if len(vertices) else np.full(len(directions), _NONE)
