"""The seam of a loop, where its last keys meet its first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry.arrays import Floats
from .context import LintContext
from .curves import SLIGHT, Curve, by_property, closes, seam_gaps, seam_sign, travels
from .feet import HOVERING
from .findings import Finding, KeyEdit, Severity, frame_text
from .handles import moves_height
from .keys import BEZIER, CONSTANT, LEFT, RIGHT, Keys
from .loop_ranges import loop_within
from .prominence import seen_on_curve

_KINK = 0.0005  # leg lengths a frame
_HITCH_SHOWS = 0.25  # as plainly as a jump by the distance that the hitch loses in a frame
_ROUGHER = 2.5  # times the sharpest corner elsewhere in a baked curve


def open_loops(context: LintContext) -> Iterator[Finding]:
    """A loop is declared by a Cycles modifier, a repeated strip or a cyclic action. A walk in place implies one."""
    implied = {clip: context.in_place and closes(c for c in context.curves if c.clip is clip) for clip in context.clips}
    loops = {clip: loop_within(context, clip) for clip in context.clips}
    for group in by_property(curve for curve in context.curves if len(curve.times) > 1):
        clip = group[0].clip
        if (loop := loops[clip]) and any(_ends_outside(curve, loop) for curve in group):
            continue
        looped = [curve for curve in group if curve.keys.cycles in ("REPEAT", "REPEAT_OFFSET")]
        declared = bool(looped) or clip.repeats or clip.cyclic
        mirrored = any(curve.keys.cycles == "MIRROR" for curve in group)
        if (declared or implied[clip]) and not mirrored and any(curve.moves for curve in group):
            severity: Severity = "error" if declared else "warning"
            curves = group if clip.repeats or clip.cyclic else looped or group
            jump = _jumps_back(context, curves) if travels(curves) else _jump(context, curves, severity)
            yield from filter(None, [jump or _hitch(context, curves, severity)])


def _ends_outside(curve: Curve, loop: tuple[float, float]) -> bool:
    """Whether an end key is not the seam. It is, wherever it lies, on a curve that a Cycles modifier repeats."""
    return curve.keys.cycles == "NONE" and (curve.keys.frames[0] < loop[0] or curve.keys.frames[-1] > loop[1])


def _jumps_back(context: LintContext, group: list[Curve]) -> Finding | None:
    """Travel is meant to end elsewhere, and is a fault only where it is repeated without adding up."""
    looped = [curve for curve in group if curve.keys.cycles == "REPEAT"]
    curve = max(looped or group, key=lambda curve: abs(curve.keys.gap))
    if not (looped or curve.clip.repeats) or abs(curve.keys.gap) * curve.weight < SLIGHT:
        return None
    advice = (
        "Give its curves Cycles modifiers that repeat with offset, in place of the strip's repeats"
        if curve.clip.repeats
        else "Set its Cycles modifier to Repeat with Offset"
    )
    seen = f"jumps back {context.value_text(curve, curve.keys.gap)} at each repeat: its travel does not add up"
    edits = () if curve.clip.repeats else tuple(KeyEdit(each, Keys.add_up) for each in looped)
    return _finding(context, "error", f"{seen}. {advice}", curve, curve.keys.gap, edits)


def _jump(context: LintContext, group: list[Curve], severity: Severity) -> Finding | None:
    gaps = {
        curve: gap
        for curve, gap in zip(group, seam_gaps(group), strict=True)
        if abs(gap) * curve.weight > SLIGHT / 2 and not _may_end_elsewhere(curve, gap, severity)
    }
    if not gaps:
        return None
    curve = max(gaps, key=lambda curve: abs(gaps[curve]))
    edits = tuple(
        KeyEdit(each, partial(Keys.move, key=-1, value=each.keys.values[-1] - gap)) for each, gap in gaps.items()
    )
    first, last = map(frame_text, curve.keys.frames[[0, -1]])
    text = (
        f"jumps {context.value_text(curve, gaps[curve])} at the loop's seam: its {curve.label} key at frame {last} "
        f"differs from that at frame {first}. "
    )
    if all(_only_last_key_is_off(each, gap) for each, gap in gaps.items()):
        return _finding(context, severity, text + "Give it the same value", curve, gaps[curve], edits)
    return _finding(
        context, severity, text + "Trim the clip to a whole cycle, and blend its ends", curve, gaps[curve], ()
    )


def _may_end_elsewhere(curve: Curve, gap: float, severity: Severity) -> bool:
    if curve.keys.cycles == "REPEAT_OFFSET" and not curve.clip.repeats:
        return True
    # Clips for games often stop one frame short of their first pose, and stepped keys jump at every key.
    steps = np.abs(np.diff(curve.keys.values))
    jumps_anyway = (curve.is_dense and severity == "warning") or (curve.keys.interpolations[:-1] == CONSTANT).all()
    return bool(jumps_anyway and abs(gap) <= 1.5 * steps[:-1].max(initial=0.0))


def _only_last_key_is_off(curve: Curve, gap: float) -> bool:
    """Moving the last key of a baked curve that drifts as a whole would only bring the jump a frame forward."""
    if not curve.is_dense or len(curve.times) < 4:
        return True
    mended = curve.keys.copy()
    mended.move(-1, mended.values[-1] - gap)
    corners = np.abs(np.diff(mended.chords))
    return bool(corners[-1] <= _ROUGHER * corners[:-1].max())


def _hitch(context: LintContext, group: list[Curve], severity: Severity) -> Finding | None:
    sign = seam_sign(group)
    sizes = {curve: size for curve in group if (size := _hitch_size(context, curve, sign)) * curve.weight > _KINK}
    if not sizes:
        return None
    curve = max(sizes, key=lambda curve: sizes[curve])
    why = (
        "stops there, for Blender levels the handles of end keys"
        if _stall(curve.keys, sign)
        else "has another slope at its end than at its start"
    )
    edits = tuple(edit for each in sizes for edit in _joining(each, sign))
    if not curve.is_dense and _corners(curve.keys).max(initial=0.0) > 0.5 * sizes[curve]:
        severity = "warning"  # It has other corners, so this one may be meant too.
    text = f"hitches at the loop's seam: its {curve.label} curve {why}. Give both end keys the same slope"
    finding = _finding(context, severity, text, curve, sizes[curve], edits)
    return replace(finding, seen=_HITCH_SHOWS * seen_on_curve(context, curve, sizes[curve]))


def _hitch_size(context: LintContext, curve: Curve, sign: float) -> float:
    keys = curve.keys
    if not curve.moves or CONSTANT in keys.interpolations[[0, -2]]:
        return 0.0
    out, back = _end_slopes(keys, sign)
    is_aimed = (keys.interpolations[[0, -2]] == BEZIER).all() and not keys.automatic[[0, -1]].any()
    if curve.is_dense and is_aimed and abs(out - back) * curve.weight <= _KINK:
        return 0.0
    if curve.is_dense:
        kink = abs(keys.chords[0] - sign * keys.chords[-1])
        is_closed = np.isclose(keys.values[0], sign * keys.values[-1], atol=SLIGHT / curve.weight)
        return float(kink) if is_closed and kink > _ROUGHER * np.abs(np.diff(keys.chords)).max(initial=0.0) else 0.0
    size = abs(_stall(keys, sign) or out - back)
    return 0.0 if size * curve.weight <= _KINK or _is_footfall(context, curve, size, out, back) else size


def _is_footfall(context: LintContext, curve: Curve, size: float, out: float, back: float) -> bool:
    """A foot that meets the floor at the seam stops or turns there, as it does at its other contact keys."""
    for foot in context.feet:
        seam, *beside = foot.sample_at(curve.times[[0, 1, -2]])
        passes_down = foot.height[beside].min() < foot.height[seam] - HOVERING * foot.length
        if curve in foot.curves and foot.touches[seam] and not passes_down:
            lever = context.lever(foot, curve.times[0], curve)
            like_others = curve in foot.own_curves and _corners(curve.keys).max(initial=0.0) > 0.5 * size
            if like_others or (moves_height(lever) and out * back <= 0):
                return True
    return False


def _end_slopes(keys: Keys, sign: float) -> tuple[float, float]:
    slopes = keys.slopes()
    return slopes[0, RIGHT], sign * slopes[-1, LEFT]


def _stall(keys: Keys, sign: float) -> float:
    """The slope that the curve should have at the seam, if it passes through and is level only for ending there."""
    out, back = keys.chords[0], sign * keys.chords[-1]
    level = not any(_end_slopes(keys, sign)) and keys.automatic[[0, -1]].any() and len(keys.points) > 2
    return float(2 * out * back / (out + back)) if level and out * back > 0 else 0.0


def _corners(keys: Keys) -> Floats:
    slopes = keys.slopes()[1:-1]
    corners: Floats = np.abs(slopes[:, RIGHT] - slopes[:, LEFT])
    return corners


def _joining(curve: Curve, sign: float) -> list[KeyEdit]:
    """Aims the handles on both sides of the seam alike. A straight segment's slope stays, and two cannot be joined."""
    keys = curve.keys
    shaped = keys.interpolations[[0, -2]] == BEZIER
    if curve.is_dense or not shaped.any():
        return []
    slopes = np.array(_end_slopes(keys, sign))
    slope = _stall(keys, sign) or float(slopes.mean() if shaped.all() else slopes[~shaped][0])
    ends = ((0, slope), (-1, sign * slope))
    return [
        KeyEdit(curve, partial(Keys.aim, key=key, slope=aim))
        for (key, aim), can in zip(ends, shaped, strict=True)
        if can
    ]


def _finding(
    context: LintContext, severity: Severity, text: str, curve: Curve, amount: float, edits: tuple[KeyEdit, ...]
) -> Finding:
    frame, time = curve.keys.frames[-1], curve.times[-1]
    message, seen = f"{curve.part.name} {text}.", seen_on_curve(context, curve, amount)
    return Finding(severity, message, curve.part, curve, frame, time, abs(amount), edits, seen=seen)
