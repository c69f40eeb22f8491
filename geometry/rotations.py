"""Rotations as stacks of 3x3 matrices, and transforms as stacks of 4x4. Angles are radians.

Stacks are laid out in Fortran order, each entry's values together: numpy then multiplies them several times sooner.
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, X, Y, across, cross, dot, length, unit, vector

_MOST_SQUASH = 1e-3  # importers leave less than this


def about(axis: Floats, angle: ArrayLike) -> Floats:
    """The right-handed turn about a unit axis."""
    cosine, across_axis = np.cos(angle), np.sin(angle)[..., None] * axis
    turn: Floats = np.multiply(((1 - cosine)[..., None] * axis)[..., None], axis[..., None, :], order="F")
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        turn[..., i, i] += cosine
        turn[..., k, j] += across_axis[..., i]
        turn[..., j, k] -= across_axis[..., i]
    return turn


def yaw_pitch_roll(yaw: ArrayLike, pitch: ArrayLike = 0.0, roll: ArrayLike = 0.0) -> Floats:
    """For something that faces +Y: turned to its left, tipped back, and leaning to its right."""
    cy, sy, cp, sp, cr, sr = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch), np.cos(roll), np.sin(roll)
    turn = np.empty((*np.broadcast(yaw, pitch, roll).shape, 3, 3), order="F")
    turn[..., 0, 0], turn[..., 0, 1], turn[..., 0, 2] = cy * cr - sy * sp * sr, -sy * cp, cy * sr + sy * sp * cr
    turn[..., 1, 0], turn[..., 1, 1], turn[..., 1, 2] = sy * cr + cy * sp * sr, cy * cp, sy * sr - cy * sp * cr
    turn[..., 2, 0], turn[..., 2, 1], turn[..., 2, 2] = -cp * sr, sp, cp * cr
    return turn


def to_yaw_pitch_roll(rotation: Floats) -> Floats:
    """(..., 3) the angles that `yaw_pitch_roll` takes."""
    ahead, up = rotation[..., 1], rotation[..., 2, :]
    return vector(heading_of(ahead), np.arcsin(np.clip(up[..., 1], -1, 1)), np.arctan2(-up[..., 0], up[..., 2]))


def yawed(angle: ArrayLike) -> Floats:
    return _in_plane(0, 1, angle)


def pitched(angle: ArrayLike) -> Floats:
    return _in_plane(1, 2, angle)


def _in_plane(i: int, j: int, angle: ArrayLike) -> Floats:
    turn, sine = np.zeros((*np.shape(angle), 3, 3), order="F"), np.sin(angle)
    turn[..., i, i] = turn[..., j, j] = np.cos(angle)
    turn[..., j, i], turn[..., i, j], turn[..., 3 - i - j, 3 - i - j] = sine, -sine, 1
    return turn


def heading_of(direction: Floats) -> Floats:
    """The yaw that turns +Y to face this way."""
    yaw: Floats = np.arctan2(-direction[..., 0], direction[..., 1])
    return yaw


def from_rotation_vector(turn: Floats) -> Floats:
    return about(unit(turn), length(turn))


def to_rotation_vector(rotation: Floats) -> Floats:
    """The axis, scaled by the angle, the short way round."""
    q = to_quaternion(rotation)
    q = np.where(q[..., :1] < 0, -q, q)
    turn: Floats = unit(q[..., 1:]) * 2 * np.arctan2(length(q[..., 1:]), q[..., 0])[..., None]
    return turn


def between(a: Floats, b: Floats) -> Floats:
    """The shortest turn from direction `a` to direction `b`."""
    a, b = unit(a), unit(b)
    normal, cosine = cross(a, b), dot(a, b)
    return about(unit(normal, perpendicular(a) if cosine.min(initial=0) < 0 else X), np.arctan2(length(normal), cosine))


def blend(a: Floats, b: Floats, share: ArrayLike) -> Floats:
    """From `a` at share 0 to `b` at share 1, the short way round."""
    return from_rotation_vector(to_rotation_vector(b @ inverse(a)) * np.asarray(share, float)[..., None]) @ a


def perpendicular(v: Floats) -> Floats:
    return unit(cross(v, np.where(np.abs(v[..., :1]) < 0.9, X, Y)))


def basis(x_hint: Floats, y_axis: Floats) -> Floats:
    """The rotation whose Y is along `y_axis`, as a bone's is, and whose X is as near `x_hint` as it can be."""
    y = unit(y_axis)
    x = across(x_hint, y)
    x = unit(x) if length(x).min(initial=1.0) > 1e-12 else unit(x, perpendicular(y))
    axes = np.empty((*x.shape, 3), order="F")
    axes[..., 0], axes[..., 1], axes[..., 2] = x, y, cross(x, y)
    return axes


def signed_angle(a: Floats, b: Floats, axis: Floats) -> Floats:
    """The turn about the unit `axis` that takes `a` towards `b`."""
    a, b = across(a, axis), across(b, axis)
    angle: Floats = np.arctan2(dot(cross(a, b), axis), dot(a, b))
    return angle


def inverse(rotation: Floats) -> Floats:
    return np.swapaxes(rotation, -1, -2)


def rotate(rotation: Floats, v: Floats) -> Floats:
    turned: Floats = v @ rotation.T if rotation.ndim == 2 else np.einsum("...ij,...j->...i", rotation, v)
    return turned


def after(stack: Floats, first: Floats) -> Floats:
    """`stack @ first` for one matrix `first`, as a single product instead of one for each of the stack."""
    product: Floats = first.T @ stack.T.reshape(len(first), -1)
    return product.reshape(stack.shape[::-1]).T


def seen_from(frame: Floats, moves: Floats) -> Floats:
    """`inv(frame) @ moves @ frame` for one rotation or transform `frame`, likewise."""
    both = frame.T[:, None, :, None] * (frame.T if len(frame) == 3 else np.linalg.inv(frame))[:, None]
    product: Floats = both.reshape(frame.size, -1) @ moves.T.reshape(frame.size, -1)
    return product.reshape(moves.shape[::-1]).T


def relative(carrier: Floats, rotation: Floats) -> Floats:
    """`inverse(carrier) @ rotation`, in an order of entries that `seen_from` need not copy."""
    turn: Floats = np.einsum("ij...,kj...->ki...", carrier.T, rotation.T).T
    return turn


def transform(rotation: Floats, translation: Floats) -> Floats:
    matrix = np.zeros((*np.broadcast(rotation[..., 0], translation).shape[:-1], 4, 4), order="F")
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = rotation, translation, 1
    return matrix


def translation(shift: Floats) -> Floats:
    return transform(np.eye(3), shift)


def carrying(rotation: Floats, source: Floats, destination: Floats) -> Floats:
    """The transform that turns by `rotation` and takes the point `source` to `destination`."""
    return transform(rotation, destination - rotate(rotation, source))


def undo_rigid(matrix: Floats) -> Floats:
    """The inverse of a transform that has no scale."""
    return carrying(inverse(matrix[..., :3, :3]), matrix[..., :3, 3], np.zeros(3))


def move(matrix: Floats, point: Floats) -> Floats:
    return rotate(matrix[..., :3, :3], point) + matrix[..., :3, 3]


def rotation_of(matrix: Floats) -> Floats:
    """A transform's axes, without their scale."""
    axes = matrix[..., :3, :3]
    return axes / length(inverse(axes))[..., None, :]


def keeps_shape(axes: Floats) -> bool:
    """Whether a (3, 3) matrix only turns and scales evenly, with no mirror and no squash."""
    sizes = np.linalg.svd(axes, compute_uv=False)
    return bool(np.linalg.det(axes) > 0 and sizes[0] - sizes[2] <= _MOST_SQUASH * sizes[0])


def keeps_size(transforms: Floats) -> bool:
    """Whether all of these only turn and move."""
    axes = transforms[..., :3, :3]
    return bool(np.abs(axes @ inverse(axes) - np.eye(3)).max() <= _MOST_SQUASH)


def to_quaternion(rotation: Floats) -> Floats:
    """(w, x, y, z), of either sign."""
    # Row i of this table is the quaternion times its own part i; the longest row is the best conditioned.
    entries = rotation.T.reshape(9, -1)
    scaled = _QUATERNION_TABLE[0] @ entries
    scaled[0] += 1
    if (near_half_turn := scaled[0] < 0.5).any():
        table = _QUATERNION_TABLE @ entries[:, near_half_turn] + np.eye(4)[..., None]
        scaled[:, near_half_turn] = table[table.diagonal().argmax(axis=1), :, np.arange(table.shape[2])].T
    quaternions: Floats = (scaled / length(scaled.T)).reshape(4, *rotation.shape[-3::-1]).T
    return quaternions


def from_quaternion(quaternions: Floats) -> Floats:
    """(n, 3, 3) from (n, 4) of any length."""
    parts = quaternions.T  # Read the other way, the table gives each entry from the products of two parts.
    products = parts[:, None] * (parts / dot(quaternions, quaternions))
    entries: Floats = _QUATERNION_TABLE.reshape(16, 9).T @ products.reshape(16, -1)
    return entries.reshape(3, 3, -1).T


def _quaternion_table() -> Floats:
    xx, yx, zx, xy, yy, zy, xz, yz, zz = np.eye(9)
    return np.array([
        [xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, yy - xx - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, zz - xx - yy],
    ])  # fmt: skip


_QUATERNION_TABLE = _quaternion_table()


def continuous_quaternions(rotations: Floats) -> Floats:
    """Quaternions for a sequence (axis 0), with no change of sign between neighbours."""
    q = to_quaternion(rotations)
    return with_steady_sign(q * np.copysign(1.0, q[:1, ..., :1]))


def turned_quaternions(quaternions: Floats, turns: Floats) -> Floats:
    """Each one followed by a rotation vector about its own axes."""
    angles = length(turns)[..., None]
    return _product(quaternions, np.concatenate([np.cos(angles / 2), unit(turns) * np.sin(angles / 2)], axis=-1))


def turn_between_quaternions(start: Floats, end: Floats) -> Floats:
    """The rotation vector that `turned_quaternions` needs to take one to the other, the short way round."""
    between = _product(start * (1, -1, -1, -1), end)
    between = between * np.copysign(1.0, between[0])
    turn: Floats = unit(between[1:]) * 2 * np.arctan2(length(between[1:]), between[0])
    return turn


def _product(a: Floats, b: Floats) -> Floats:
    (a_w, a_v), (b_w, b_v) = ((q[..., :1], q[..., 1:]) for q in (a, b))
    return np.concatenate([a_w * b_w - dot(a_v, b_v)[..., None], a_w * b_v + b_w * a_v + cross(a_v, b_v)], axis=-1)


def with_steady_sign(vectors: Floats) -> Floats:
    """A sequence (axis 0) of quaternions or axes, each negated where it would point away from the one before."""
    agreement = np.concatenate([np.ones_like(vectors[:1, ..., 0]), dot(vectors[1:], vectors[:-1])])
    signed: Floats = vectors * np.cumprod(np.copysign(1.0, agreement), axis=0)[..., None]
    return signed


def continuous_eulers(rotations: Floats, order: str = "XYZ") -> Floats:
    """(x, y, z) angles for a sequence, in one of Blender's Euler orders, with no jump between neighbours."""
    i, j, k = ("XYZ".index(letter) for letter in order)
    hand = 1.0 if (j - i) % 3 == 1 else -1.0
    m = rotations
    middle = np.arctan2(-m[:, k, i], np.hypot(m[:, i, i], m[:, j, i]))
    last = np.arctan2(m[:, j, i], m[:, i, i])
    # Taken from the last angle, so that the pair stays exact at gimbal lock.
    sin, cos = np.sin(last), np.cos(last)
    first = np.arctan2(sin * m[:, i, k] - cos * m[:, j, k], cos * m[:, j, j] - sin * m[:, i, j])
    plain, twin = vector(first, middle, last), vector(first + np.pi, np.pi - middle, last + np.pi)
    swaps = _apart(twin[1:], plain[:-1]) < _apart(plain[1:], plain[:-1])
    chosen = np.where((np.cumsum(np.r_[False, swaps]) % 2 == 1)[:, None], twin, plain)
    angles = np.empty_like(chosen)
    angles[:, [i, j, k]] = hand * np.unwrap(chosen, axis=0)
    return angles


def wrapped(angle: Floats) -> Floats:
    """The same angle, from -pi to pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def _apart(a: Floats, b: Floats) -> Floats:
    return length(wrapped(a - b))


def interpolated(transforms: Floats, at: Floats, pivot: Floats) -> Floats:
    """Rigid transforms (samples, 4, 4) at fractional indices, as Blender plays a bone whose head is at `pivot`."""
    return carrying(interpolated_turns(transforms[:, :3, :3], at), pivot, _between_rows(move(transforms, pivot), at))


def interpolated_turns(turns: Floats, at: Floats) -> Floats:
    """Rotations (samples, 3, 3) at fractional indices, as straight lines between quaternion keys play."""
    first, last = int(at.min()), int(at.max()) + 1
    return from_quaternion(_between_rows(continuous_quaternions(turns[first : last + 1]), at - first))


def _between_rows(values: Floats, at: Floats) -> Floats:
    before = np.clip(at.astype(int), 0, max(len(values) - 2, 0))
    first, second = (values.T.take(rows, axis=-1, mode="clip") for rows in (before, before + 1))
    mixed: Floats = (first + (second - first) * (at - before)).T
    return mixed


def blend_about(a: Floats, b: Floats, share: Floats, pivot: Floats) -> Floats:
    """From the rigid transforms `a` to `b`, with the point `pivot` going in a straight line."""
    start, end = move(a, pivot), move(b, pivot)
    return carrying(blend(a[..., :3, :3], b[..., :3, :3], share), pivot, start + (end - start) * share[..., None])
