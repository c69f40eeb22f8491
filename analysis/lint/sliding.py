"""Planted feet that move over the floor, or over the moving ground that a cycle in place implies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geometry.arrays import Floats, across, dot, length, unit
from ..slip import path_of
from .context import LintContext
from .curves import Curve
from .feet import GroundedFoot
from .findings import Finding, KeyEdit
from .keys import Keys

_SLIDES = 0.005  # leg lengths
_STROKE = 0.1  # leg lengths that a control must go in a stance, to be what carries the foot back
_STRAIGHT_ON = np.cos(np.radians(25))  # a keyed cycle that goes further aside is a side step


@dataclass(frozen=True)
class _PlantedStretch:
    frames: Floats
    path: Floats  # (samples, 3): the level slip since it began
    strokes: dict[Curve, tuple[int, int]]  # the first and last key of each curve that carries the foot back

    @property
    def unevenness(self) -> Floats:
        """(samples,): how far the foot is from where an even pace would have it."""
        even = np.linspace(0, self.path[-1], len(self.path))
        return length(self.path - even) if self.strokes else np.zeros(len(self.path))

    @property
    def slide(self) -> Floats:
        """(samples, 3): what evening out would leave."""
        return np.linspace(0, self.path[-1], len(self.path)) if self.strokes else self.path


def sliding_contacts(context: LintContext) -> Iterator[Finding]:
    for foot in context.feet:
        ground_velocity = _ground_step(context, foot)
        steps = foot.steps(ground_velocity) * (1, 1, 0)
        stances = [_planted_stretch(foot, steps, first, last) for first, last in foot.stances]
        if uneven := [each for each in stances if each.unevenness.max() > _SLIDES * foot.length]:
            yield _uneven(context, foot, uneven)
        if sliding := [each for each in stances if length(each.slide).max() > _SLIDES * foot.length]:
            yield _slide(context, foot, sliding, ground_velocity)


def _ground_step(context: LintContext, foot: GroundedFoot) -> Floats:
    ahead = unit(foot.probe.motion.facing.mean(axis=0))
    straight_on = foot.is_keyed and abs(dot(unit(context.ground_step), ahead)) > _STRAIGHT_ON
    return ahead * dot(context.ground_step, ahead) if straight_on else context.ground_step


def _planted_stretch(foot: GroundedFoot, steps: Floats, first: int, last: int) -> _PlantedStretch:
    path = path_of(steps[first:last])
    frames = foot.frames[first : last + 1]
    curves = foot.location_curves if foot.is_keyed else []
    strokes = {curve: keys for curve in curves if (keys := _keys_at_ends(curve, frames))}
    stroke = np.linalg.norm([np.diff(curve.keys.values[list(keys)]) * curve.weight for curve, keys in strokes.items()])
    carries = stroke > max(_STROKE, 1.5 * float(length(path[-1])) / foot.length)
    return _PlantedStretch(frames, path, strokes if carries else {})


def _keys_at_ends(curve: Curve, frames: Floats) -> tuple[int, int] | None:
    """The keys at which a stance begins and ends, in whichever repeat, if the curve changes between them."""
    start, period = curve.times.min(), np.ptp(curve.times)
    ends = frames[[0, -1]] - (frames[0] - start + 0.5) // period * period
    first, last = sorted(map(curve.key_near, ends))
    keyed = np.abs(np.sort(curve.times[[first, last]]) - ends).max() < 0.51
    return (first, last) if keyed and np.ptp(curve.keys.values[first : last + 1]) * curve.weight > 1e-5 else None


def _uneven(context: LintContext, foot: GroundedFoot, stances: list[_PlantedStretch]) -> Finding:
    worst = max(stances, key=lambda stance: round(stance.unevenness.max() / foot.length, 4))
    curve = max(worst.strokes, key=lambda curve: np.ptp(curve.keys.values[list(worst.strokes[curve])]))
    strokes = dict.fromkeys(stroke for stance in stances for stroke in stance.strokes.items())
    return Finding(
        "warning",
        f"{foot.part.name} goes back unevenly while it is planted, {_when(worst, stances)}, so it skates "
        f"{context.units.text(worst.unevenness.max())} under a body that travels steadily: its {curve.label} "
        "curve eases. Make that stretch linear.",
        foot.part,
        curve,
        frame=curve.keys.frames[worst.strokes[curve][0]],
        worst_frame=worst.frames[worst.unevenness.argmax()],
        amount=worst.unevenness.max(),
        repairs=tuple(
            KeyEdit(each, partial(Keys.straighten, first=first, last=last)) for each, (first, last) in strokes
        ),
        kind="uneven",
    )


def _slide(
    context: LintContext, foot: GroundedFoot, stances: list[_PlantedStretch], ground_velocity: Floats
) -> Finding:
    worst = max(stances, key=lambda stance: round(length(stance.slide).max() / foot.length, 4))
    sample = length(worst.slide).argmax()
    slide = worst.slide[sample]
    aside = across(slide, unit(ground_velocity, foot.probe.motion.facing[foot.sample_at(worst.frames[0])]))
    partly = foot.is_keyed and length(aside) > _SLIDES * foot.length
    how = f", {context.units.text(float(length(aside)))} of it sideways," if partly else ""
    if context.in_place and length(aside) > 0.7 * length(slide):
        how, slide = " sideways", aside
        advice = "it does not go straight back. If its control is turned out, key it along the walk, not its own axis"
    elif context.in_place:
        advice = "it is out of pace with the other contacts. Move all planted feet back at one speed"
    elif worst.strokes:
        advice = "the body travels at another speed than the cycle steps. Match the two, or use Lock Feet"
    else:
        advice = "its keys do not hold it in one place. Hold it still, or use Lock Feet"
    return Finding(
        "warning",
        f"{foot.part.name} slides {context.units.text(float(length(slide)))}{how} while it is planted, "
        f"{_when(worst, stances)}: {advice}.",
        foot.part,
        worst_frame=worst.frames[sample],
        amount=float(length(slide)),
    )


def _when(worst: _PlantedStretch, stances: list[_PlantedStretch]) -> str:
    more = f" (the worst of {len(stances)} contacts)" if len(stances) > 1 else ""
    return f"from frame {worst.frames[0]:.0f} to {worst.frames[-1]:.0f}{more}"
