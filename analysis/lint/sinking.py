"""Feet under the floor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import runs
from .context import LintContext
from .curves import Curve
from .feet import GroundedFoot
from .findings import Finding
from .handles import VISIBLE, Tilt, blame, tilts

# In leg lengths. A sole that rolls is known less exactly than a control's place, and a made-up sole hardly at all.
_KEYED, _BAKED, _GUESSED = 0.004, 0.02, 0.06
_PLAINLY = 0.01


def below_floor(context: LintContext) -> Iterator[Finding]:
    for foot in context.feet:
        depth: Floats = foot.floor - foot.height
        dips = [tilt for tilt in tilts(context) if tilt.foot is foot and tilt.stray < 0]
        explained = np.zeros(len(depth), bool)
        for tilt in sorted(dips, key=lambda tilt: tilt.stray):
            if depth[tilt.worst] > VISIBLE * foot.length and not explained[tilt.worst]:
                yield _dip(context, tilt, depth[tilt.worst])
                explained[tilt.samples] = True
        repeats = any(curve.repeats for curve in foot.curves)
        known = depth[explained].max(initial=0.0) if repeats else 0.0  # The same dip comes with each repeat.
        depth = foot.depth
        intervals = runs(depth > max(_allowance(foot) * foot.length, known + VISIBLE * foot.length))
        deepest = [start + int(depth[start:end].argmax()) for start, end in intervals]
        if others := [sample for sample in deepest if not explained[sample]]:
            yield _sunk(context, foot, others[(depth[others] / foot.length).round(4).argmax()], len(others))


def _allowance(foot: GroundedFoot) -> float:
    has_sole = foot.probe.motion.skeleton.skin is not None or foot.probe.hangs
    return _KEYED if foot.is_keyed else _BAKED if has_sole else _GUESSED


def _dip(context: LintContext, tilt: Tilt, depth: float) -> Finding:
    foot, key = tilt.foot, tilt.keys[0]
    frame, worst_frame = key.curve.keys.frames[key.number], foot.frames[tilt.worst]
    seen = _seen(context, foot, tilt.worst, depth)
    dip = Finding("error", f"{seen}: {blame(foot, key)}", foot.part, key.curve, frame, worst_frame, depth, tilt.edits)
    # It is listed after the tilt that causes it.
    return replace(dip, seen=min(depth, abs(tilt.stray)) / foot.probe.motion.leg_length)


def _sunk(context: LintContext, foot: GroundedFoot, sample: int, times: int) -> Finding:
    depths, worst_frame = foot.depth, foot.frames[sample]
    depth, keys = depths[sample], foot.key_samples
    after = int(np.searchsorted(keys, sample))
    on_a_key = depths[keys[max(after - 1, 0) : after + 1]].max(initial=0.0) > 0.5 * depth
    advice = (
        "it is keyed there. Raise it, or name the ground if the floor is lower"
        if on_a_key
        else "its keys are clear of the floor, but the motion between them is not. Add a key there that lifts it"
    )
    again = f" (the deepest of {times} times)" if times > 1 else ""
    curve = _most_vertical(context, foot)
    return Finding(
        "error" if foot.floor_is_sure and depth > _PLAINLY * foot.length else "warning",
        f"{_seen(context, foot, sample, depth)}{again}: {advice}.",
        foot.part,
        curve,
        frame=curve.keys.frames[curve.key_near(worst_frame)] if curve else None,
        worst_frame=worst_frame,
        amount=depth,
        kind="sunk",
    )


def _seen(context: LintContext, foot: GroundedFoot, sample: int, depth: float) -> str:
    return f"{foot.part.name} is {context.units.text(depth)} under the floor near frame {foot.frames[sample]:.0f}"


def _most_vertical(context: LintContext, foot: GroundedFoot) -> Curve | None:
    """The location channel of the foot's control that does most for its height."""
    return max(
        foot.location_curves, key=lambda curve: abs(context.lever(foot, foot.frames[0], curve)[0, 2]), default=None
    )
