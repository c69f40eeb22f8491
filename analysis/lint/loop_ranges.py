"""Keys outside a loop's frames. Exporters write an action from its first key to its last, so these lengthen it."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ...geometry.arrays import Floats
from ..walking_span import likely_ends
from .context import LintContext
from .curves import SLIGHT, Curve, Part, PlayedAction, by_property, travels
from .findings import Finding, SetRange, frame_text

Span = tuple[float, float]  # the first and the last frame, in an action's own time

_SAME_FRAME = 0.01
_FEWEST_FRAMES = 4
_MOSTLY = 0.6  # of the moving curves, which must end as they start
_FEW_KEYS = 0.6  # of those in the loop; with more outside it, the action is longer on purpose
_PLAIN_TO_SEE = 0.1  # leg lengths: as much as a pause in each repeat catches the eye


def keys_outside_loops(context: LintContext) -> Iterator[Finding]:
    for clip in context.clips:
        loop = None if clip.has_manual_range else loop_within(context, clip)
        if loop is None:
            continue
        (start, end), (first, last) = loop, clip.frame_range
        frame = last if last - end >= start - first else first
        curves = [c for c in context.curves if c.clip is clip and np.abs(c.keys.frames - frame).min() < _SAME_FRAME]
        curve = max(curves, key=lambda each: each.moves, default=None)
        whose = f"{curve.part.name} has a key" if curve else "a curve that does not play has a key"
        fps = context.motion.fps if context.motion else 1
        yield Finding(
            "warning",
            f"The loop in '{clip.action}' runs from frame {frame_text(start)} to {frame_text(end)}, but {whose} at "
            f"frame {frame_text(frame)}, so an export lasts {(last - first) / fps:.2f} s and not "
            f"{(end - start) / fps:.2f}. Delete the keys outside the loop, or give the action that manual frame range.",
            curve.part if curve else Part(clip.object),
            curve,
            frame=frame,
            amount=(last - first) - (end - start),
            repairs=() if clip.lock else (SetRange(clip, start, end),),
            kind=clip.action,
            seen=_PLAIN_TO_SEE,
        )


def loop_within(context: LintContext, clip: PlayedAction) -> Span | None:
    """The frames of a walk's loop, if its action has keys outside them."""
    curves = [curve for curve in context.curves if curve.clip is clip and curve.moves]
    if context.motion is None or not curves:
        return None
    keyed = min(c.keys.frames[0] for c in curves), max(c.keys.frames[-1] for c in curves)
    if clip.has_manual_range:
        return clip.frame_range if _is_inside(clip.frame_range, keyed) else None
    is_declared = clip.cyclic or any(curve.repeats for curve in curves)
    if not context.walks or not (context.in_place or is_declared):
        return None

    whole = clip.frame_range
    walked = np.sort(clip.action_frames(context.motion.frames[[0, -1]]))
    whole_closes = _share_closed(curves, whole) >= _MOSTLY
    loops = []
    for span in _candidates(context, clip, curves, walked):
        outside = np.array([_keys_outside(curve, span) for curve in curves])
        inside = sum(len(curve.times) for curve in curves) - outside.sum()
        closed = 1.0 if np.allclose(span, walked, atol=_SAME_FRAME) else _share_closed(curves, span)
        # An action that closes as a whole is several strides, unless all that it adds is a hold.
        is_a_loop = (closed == 1 and outside.max() <= 1) if whole_closes else closed >= _MOSTLY
        if is_a_loop and outside.sum() < _FEW_KEYS * inside:
            loops.append(
                (-round(closed, 1), not _matches_scene(context, clip, span), span[0] - span[1], outside.sum(), span)
            )
    return min(loops)[-1] if loops else None


def _candidates(context: LintContext, clip: PlayedAction, curves: list[Curve], walked: Floats) -> list[Span]:
    """Spans between key frames at which curves end, or at which the scene, the stride or the walking does."""
    key_frames = np.unique(np.concatenate([curve.keys.frames for curve in curves]))
    scene = clip.action_frames(np.array([*context.scene_range, context.scene_range[1] + 1]))
    stride = key_frames[0] + (context.stride_frames or 0) / abs(clip.rate)
    hints = np.r_[likely_ends(curve.keys.frames for curve in curves), scene, walked, stride]
    nearest = key_frames[np.abs(key_frames[:, None] - hints).argmin(axis=0)]
    ends = np.unique(nearest[np.abs(nearest - hints) < 0.6]).tolist()
    shortest = max(_FEWEST_FRAMES, 0.9 * (context.stride_frames or 0) / abs(clip.rate))
    spans = [(start, end) for start, end in product(ends[:_FEWEST_FRAMES], ends) if end - start >= shortest]
    return [span for span in spans if _is_inside(span, clip.frame_range)]


def _is_inside(span: Span, whole: Span) -> bool:
    """Whether the whole is longer by a frame or more."""
    return (whole[1] - whole[0]) - (span[1] - span[0]) > 1 - _SAME_FRAME


def _matches_scene(context: LintContext, clip: PlayedAction, span: Span) -> bool:
    return bool(np.abs(clip.action_frames(np.array(context.scene_range)) - span).max() <= 1)


def _keys_outside(curve: Curve, span: Span) -> tuple[int, int]:
    """How many are before it, and how many after."""
    before, after = curve.keys.frames < span[0] - _SAME_FRAME, curve.keys.frames > span[1] + _SAME_FRAME
    return int(before.sum()), int(after.sum())


def _share_closed(curves: list[Curve], span: Span) -> float:
    """Of the curves that move within the span, the share that end it as they start it, or that travel."""
    closed = []
    for group in by_property(curves):
        for curve in group:
            values = _played(curve, np.linspace(*span, 2 * len(curve.times) + 1))
            if np.ptp(values) * curve.weight > 5 * SLIGHT:
                closed.append(travels(group) or abs(values[-1] - values[0]) * curve.weight < SLIGHT)
    return float(np.mean(closed)) if closed else 0.0


def _played(curve: Curve, frames: Floats) -> Floats:
    first, period = curve.keys.frames[0], np.ptp(curve.keys.frames)
    return curve.keys.at(frames if curve.keys.cycles == "NONE" else first + (frames - first) % period)
