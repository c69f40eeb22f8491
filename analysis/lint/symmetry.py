"""Left and right curves that are meant to be the same, half a cycle apart, and are not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Floats, dot, length
from .context import LintContext
from .curves import SLIGHT, Curve, by_property, closes, travels
from .findings import Finding, frame_text
from .keys import Keys
from .mirroring import Twins
from .prominence import seen_on_curve

_MEANT = 0.5  # of the motion itself: sides that differ by more were keyed to differ, as in a gallop or a side step
_LOCAL = 0.15  # of the cycle: a baked curve has a key to blame only if all the rest of it matches
_TINY = SLIGHT / 10


@dataclass(frozen=True)
class _Difference:
    curve: Curve  # on the left
    other: Curve  # the one on the right that it mirrors
    frames: Floats  # in the left one's action
    excess: Floats  # of the left one
    shift: float

    @property
    def size(self) -> float:
        return float(np.abs(self.excess).max() * self.curve.weight)


def asymmetries(context: LintContext) -> Iterator[Finding]:
    """The largest difference in each pair of limbs."""
    if not context.motion or not context.feet:
        return
    arms = {bone for arm in context.motion.bone_map.arms[1:] for bone in (arm.upper_arm, arm.forearm, arm.hand)}
    limbs = [foot.own_curves for foot in context.feet if foot.probe.leg.map.side == "RIGHT"]
    for curves in [*limbs, tuple(curve for curve in context.curves if curve.part.bone in arms)]:
        parts = dict.fromkeys(curve.part for curve in curves if curve.moves)
        pairs = [context.twins[part] for part in parts if part in context.twins]
        sides = {part for twins in pairs for part in (twins.source, twins.twin)}
        if closes(curve for curve in context.curves if curve.part in sides):
            differences = [each for twins in pairs for each in _differences(context, twins)]
            if differences and all(differences):
                worst = max(filter(None, differences), key=lambda each: each.size)
                if worst.size > SLIGHT:
                    yield _finding(context, worst)


def half_stride(context: LintContext, curve: Curve, span: float) -> float:
    """In action frames. An action may hold several strides."""
    strides = span * abs(curve.clip.rate) / context.stride_frames if context.stride_frames else 1
    return span / max(1, round(strides)) / 2


def _differences(context: LintContext, twins: Twins) -> Iterator[_Difference | None]:
    """For each property that both sides key; None where they are unlike altogether."""
    lefts = {group[0].prop: group for group in by_property(c for c in context.curves if c.part == twins.twin)}
    for right in by_property(curve for curve in context.curves if curve.part == twins.source):
        left, prop = lefts.get(right[0].prop), right[0].prop
        mapping = twins.mapping(prop) if prop in twins.unkeyed else None
        if left and mapping and all(any(curve.moves for curve in side) for side in (left, right)):
            yield _compare(context, left, right, *mapping, twins.unkeyed[prop])


def _compare(
    context: LintContext, left: list[Curve], right: list[Curve], matrix: Floats, offset: Floats, unkeyed: Floats
) -> _Difference | None:
    start, period = _cycle(left)
    if abs(_cycle(right)[1] - period) > 0.51:
        return None
    shift, dense = half_stride(context, left[0], period), any(curve.is_dense and len(curve.times) > 4 for curve in left)
    frames = np.unique(np.concatenate([curve.keys.frames for curve in left]))
    if not dense:
        frames = np.union1d(frames, np.linspace(start, start + period, 16 * len(frames) + 1))
    source = np.tile(unkeyed, (len(frames), 1))
    source[:, [curve.index for curve in right]] = _looped(right, frames, shift)
    indices = [curve.index for curve in left]
    expected, found = (source @ matrix.T + offset)[:, indices], _looped(left, frames, 0.0)
    if left[0].prop == "rotation_quaternion":
        expected *= np.where(dot(expected, found) < 0, -1, 1)[:, None]
    excess = found - expected
    if dense:
        excess *= np.abs(excess) > _corner_cut(found, shift / (frames[1] - frames[0]))
        is_cycle = context.in_place or _is_looped(left)
        meant_alike = is_cycle and (length(excess) * left[0].weight > _TINY).mean() <= _LOCAL
    else:
        swing = found - np.outer((frames - start) / period, found[-1] - found[0])
        extent = length(swing - swing.mean(axis=0)).mean()
        meant_alike = length(excess).mean() <= _MEANT * extent + SLIGHT / left[0].weight
    if not meant_alike:
        return None
    column = int(np.abs(excess).max(axis=0).argmax())
    on_the_right = excess[np.abs(excess[:, column]).argmax()] @ matrix[indices]
    other = max(right, key=lambda curve: abs(on_the_right[curve.index]))
    return _Difference(left[column], other, frames, excess[:, column], shift)


def _corner_cut(values: Floats, shift_in_keys: float) -> Floats:
    """How far off a baked curve may be read, where half a cycle falls between its keys."""
    corners = np.abs(np.diff(np.concatenate([values[-3:-1], values, values[1:3]]), 2, axis=0))
    nearby: Floats = np.max([corners[:-2], corners[1:-1], corners[2:]], axis=0)
    return 0.7 * abs(shift_in_keys - round(shift_in_keys)) * nearby


def _is_looped(group: list[Curve]) -> bool:
    return any(curve.repeats or curve.clip.cyclic for curve in group)


def _cycle(group: list[Curve]) -> tuple[float, float]:
    """The first frame and the period."""
    start = min(curve.keys.frames[0] for curve in group)
    return start, max(curve.keys.frames[-1] for curve in group) - start


def _looped(group: list[Curve], frames: Floats, delay: float) -> Floats:
    """(frames, curves): the values of an endless cycle that is `delay` frames late, but as far along in its travel."""
    start, period = _cycle(group)
    laps = np.ceil((frames - delay - start) / period - 1) * (np.abs(frames - delay - start) > 1e-6)
    values = np.column_stack([curve.keys.at(frames - delay - laps * period) for curve in group])
    progress: Floats = np.outer(laps + delay / period, [curve.keys.gap for curve in group])
    return values + progress if travels(group) else values


def _finding(context: LintContext, difference: _Difference) -> Finding:
    worst = int(np.abs(difference.excess).argmax())
    (curve, key), (other, other_key), what = _culprit(difference, difference.frames[worst])
    frame, other_frame = curve.keys.frames[key], other.keys.frames[other_key]
    at = difference.frames[worst] if curve is difference.curve else _opposite(difference, difference.frames[worst])
    return Finding(
        "warning",
        f"{curve.part.name} differs from {other.part.name} by {context.value_text(curve, difference.excess[worst])}, "
        f"half a cycle apart: its {curve.label} key at frame {frame_text(frame)} has {what} than the other's at frame "
        f"{frame_text(other_frame)}. Match them, or use Mirror Foot.",
        curve.part,
        curve,
        frame=frame,
        worst_frame=curve.clip.time(at),
        amount=abs(difference.excess[worst]),
        seen=seen_on_curve(context, curve, difference.excess[worst]),
    )


def _opposite(difference: _Difference, frame: float) -> float:
    start, period = _cycle([difference.other])
    return start + (frame - difference.shift - start) % max(period, 1e-9)


def _culprit(difference: _Difference, frame: float) -> tuple[tuple[Curve, int], tuple[Curve, int], str]:
    """Of the keys around the largest difference: the one that differs, its counterpart, and how.

    The odd one of a pair is taken to be that with the steeper handles, or that further from its curve's usual value.
    """
    left, right = difference.curve.keys, difference.other.keys
    after = int(np.searchsorted(left.frames, frame))
    keys = np.unique(np.clip([after - 1, after], 0, len(left.points) - 1))
    others = [int(np.abs(right.frames - _opposite(difference, at)).argmin()) for at in left.frames[keys]]
    off = np.interp(left.frames[keys], difference.frames, difference.excess)
    if np.abs(off).max() > 0.3 * np.abs(difference.excess).max():
        what, pick = "another value", int(np.abs(off).argmax())
        oddness = [np.abs(values - np.median(left.values)) for values in (left.values[keys], left.values[keys] - off)]
    else:
        oddness = [_steepness(side)[at] for side, at in ((left, keys), (right, others))]
        what, pick = "other handles", int(np.abs(oddness[0] - oddness[1]).argmax())
    pair = (difference.curve, int(keys[pick])), (difference.other, others[pick])
    right_is_odd = oddness[1][pick] > oddness[0][pick] + 1e-9
    return (pair[1], pair[0], what) if right_is_odd else (*pair, what)


def _steepness(keys: Keys) -> Floats:
    steepest: Floats = np.abs(keys.slopes()).max(axis=1)
    steepest[[0, -1]] = steepest[[0, -1]].max()  # The two ends are one key.
    return steepest
