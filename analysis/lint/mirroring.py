"""One side's curves as the other side would have them: mirrored, and half a cycle later."""

from dataclasses import dataclass

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from .curves import SLIGHT, Curve, Part, seam_gaps, travels
from .keys import BEZIER, CONSTANT, LEFT, LINEAR, RIGHT, Keys, share_at

_NEGLIGIBLE = 1e-4
_SAME_FRAME = 1e-3


@dataclass(frozen=True)
class Twins:
    source: Part
    twin: Part
    reflection: Floats  # (4, 4): from the space of the source's location to that of its twin's
    unkeyed: dict[str, Floats]  # the source's present transform, by property

    def mapping(self, prop: str) -> tuple[Floats, Floats] | None:
        """The matrix and the offset that mirror a property's values. Euler angles have none between unlike axes."""
        axes = self.reflection[:3, :3]
        turns = -axes / np.cbrt(abs(np.linalg.det(axes)))  # A mirror reverses the sense of a turn.
        if prop == "location":
            return axes, self.reflection[:3, 3]
        if prop == "scale":
            return turns**2, np.zeros(3)
        if prop == "rotation_euler":
            return (np.diag(np.sign(np.diag(turns))), np.zeros(3)) if np.abs(np.diag(turns)).min() > 0.999 else None
        matrix = np.eye(4)
        matrix[1:, 1:] = turns
        return matrix, np.zeros(4)


def mirrored(group: list[Curve], twins: Twins, span: tuple[float, float], shift: float) -> dict[int, Keys]:
    """The twin's keys for one property, by index. The cycle lasts for `span`, and the twin is `shift` frames later."""
    name, prop = twins.source.name, group[0].prop
    mapping = twins.mapping(prop)
    if mapping is None:
        raise Refusal(f"The axes of {name} and {twins.twin.name} do not mirror each other. Symmetrize the two bones")
    if not travels(group) and np.abs(seam_gaps(group)).max() * group[0].weight > SLIGHT:
        raise Refusal(f"{name} does not end as it starts, so it is not a cycle. Close its {prop} curves first")
    sources = {curve.index: _shifted(curve, span, shift) for curve in group}
    rows = enumerate(zip(*mapping, strict=True))
    mixes = {index: _mixed(sources, row, offset, twins.unkeyed[prop], name) for index, (row, offset) in rows}
    return {index: keys for index, keys in mixes.items() if keys}


def _mixed(sources: dict[int, Keys], shares: Floats, offset: float, unkeyed: Floats, name: str) -> Keys | None:
    """A weighted sum of curves. It is exact if they have their keys and handles at the same frames."""
    used = {index: keys for index, keys in sources.items() if abs(shares[index]) > _NEGLIGIBLE}
    if not used:
        return None
    moving = {index: keys for index, keys in used.items() if np.ptp(keys.handles[..., 1]) > 1e-7}
    mix = next(iter((moving or used).values())).copy()
    if not all(_timed_alike(keys, mix) for keys in moving.values()):
        raise Refusal(
            f"The axes of {name} and its twin differ, and its channels are keyed at different frames. "
            "Symmetrize the two bones, or key all channels together"
        )
    held = [0.0 if i in moving else sources[i].values[0] if i in sources else value for i, value in enumerate(unkeyed)]
    mix.values[:] = mix.handles[..., 1] = offset + shares @ held
    for index, keys in moving.items():
        mix.values[:] += shares[index] * keys.values
        mix.handles[..., 1] += shares[index] * keys.handles[..., 1]
    mix.freeze(np.arange(len(mix.points)))
    return mix


def _timed_alike(a: Keys, b: Keys) -> bool:
    if not np.array_equal(a.interpolations, b.interpolations):
        return False
    return np.allclose(a.segments()[..., 0], b.segments()[..., 0], rtol=0, atol=_SAME_FRAME)


def _shifted(curve: Curve, span: tuple[float, float], shift: float) -> Keys:
    """The cycle cut in two and joined the other way round. A curve that travels keeps its progress."""
    if len(curve.times) == 1:
        return curve.keys.copy()
    keys = curve.keys if curve.keys.cycles != "NONE" else _held_throughout(curve.keys, span)
    period = np.ptp(keys.frames)
    keys, cut = _with_key_at(keys, keys.frames[-1] - shift % period, curve)
    count = len(keys.points)
    order = np.r_[cut : count - 1, 0 : cut + 1]
    joined = keys.taken(order)
    lap = np.array([period, keys.gap])
    moves = lap * (shift % period / period - (np.arange(count) < count - 1 - cut))[:, None]
    joined.points += moves
    joined.handles += moves[:, None]
    seam = count - 1 - cut
    joined.handles[seam, LEFT] = joined.points[seam] + keys.handles[-1, LEFT] - keys.points[-1]
    return joined


def _held_throughout(keys: Keys, span: tuple[float, float]) -> Keys:
    """With a key at each end of the cycle, where it has none."""
    early, late = keys.frames[0] > span[0] + _SAME_FRAME, keys.frames[-1] < span[1] - _SAME_FRAME
    last = len(keys.points) - 1
    held = keys.taken(np.array([0] * int(early) + list(range(last + 1)) + [last] * int(late)))
    for is_added, key, segment, frame in ((early, 0, 0, span[0]), (late, -1, -2, span[1])):
        if is_added:
            held.handles[key, :, 0] += frame - held.frames[key]
            held.frames[key], held.interpolations[segment] = frame, LINEAR
    return held


def _with_key_at(keys: Keys, frame: float, curve: Curve) -> tuple[Keys, int]:
    """The same shape with a key at this frame, by de Casteljau's construction, and that key's number."""
    nearest = int(np.abs(keys.frames - frame).argmin())
    if abs(keys.frames[nearest] - frame) < _SAME_FRAME:
        return keys, nearest
    after = int(np.searchsorted(keys.frames, frame))
    if keys.interpolations[after - 1] > BEZIER:
        raise Refusal(
            f"The {curve.label} curve of {curve.part.name} has an easing across frame {frame:g}. Key it there"
        )
    segment = keys.segments(np.array([after - 1]))
    share = share_at(segment, np.array([frame]))[0]
    thirds = segment[0, :-1] + share * np.diff(segment[0], axis=0)
    halves = thirds[:-1] + share * np.diff(thirds, axis=0)
    split = keys.taken(np.r_[0:after, after - 1 : len(keys.points)])
    split.handles[after - 1, RIGHT], split.handles[after], split.handles[after + 1, LEFT] = thirds[0], halves, thirds[2]
    split.points[after] = frame, halves[0, 1] + share * (halves[1, 1] - halves[0, 1])
    if keys.interpolations[after - 1] == CONSTANT:
        split.move(after, keys.values[after - 1])
    return split, after
