"""Faults that show in an action alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...geometry.arrays import dot, unit
from .context import LintContext
from .curves import Curve, Part, by_property
from .findings import Finding, KeyEdit, frame_text
from .keys import CONSTANT, Keys
from .prominence import seen_on_curve

_PLAINLY = np.radians(270)  # a shorter turn between two keys could be a spin that is meant


def unassigned_slots(context: LintContext) -> Iterator[Finding]:
    for clip in context.clips:
        if clip.lacks_slot:
            message = f"{clip.object} does not move: its action '{clip.action}' is assigned with no slot. Choose one."
            yield Finding("error", message, Part(clip.object), repairs=(clip,), kind=clip.action, seen=np.inf)


def quaternion_flips(context: LintContext) -> Iterator[Finding]:
    for group in by_property(curve for curve in context.curves if curve.prop == "rotation_quaternion"):
        if any(curve.index == 0 for curve in group):
            yield from _flips(context, group)


def _flips(context: LintContext, group: list[Curve]) -> Iterator[Finding]:
    """One finding for each run of keys whose sign is opposite to that of the first key."""
    frames = np.unique(np.concatenate([curve.keys.frames for curve in group]))
    parts = [c.keys.values if len(c.times) == len(frames) else c.keys.at(frames) for c in group]
    turns = unit(np.column_stack(parts), np.zeros(len(group)))
    agreement = dot(turns[:-1], turns[1:])
    fullest = max(group, key=lambda curve: len(curve.times))
    stepped = fullest.keys.interpolations[np.searchsorted(fullest.keys.frames, frames[:-1], "right") - 1] == CONSTANT
    flips = 1 + np.flatnonzero((agreement < 0) & ~stepped)
    ends = [*frames[flips[1::2]], np.inf]
    for key, end in zip(flips[::2], ends, strict=False):
        angle = 2 * np.arccos(max(agreement[key - 1], -1))
        curve = group[np.abs(turns[key] - turns[key - 1]).argmax()]
        before, frame = frames[key - 1 : key + 1]
        yield Finding(
            "error" if angle > _PLAINLY else "warning",
            f"{curve.part.name} spins {np.degrees(angle):.0f}° between frames {frame_text(before)} and "
            f"{frame_text(frame)}: its quaternion keys there have opposite signs. Negate the later one.",
            curve.part,
            curve,
            frame=frame,
            worst_frame=curve.clip.time((before + frame) / 2),
            amount=np.degrees(angle),
            seen=seen_on_curve(context, curve, 1.0),  # It swings right round.
            repairs=tuple(KeyEdit(each, partial(Keys.negate, first_frame=frame, end_frame=end)) for each in group),
        )
