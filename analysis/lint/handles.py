"""Handles at contact keys: those that are tilted, and those that will be as soon as the curve is looped.

A tilt is judged by what it does to the foot's height in world space. On a pitched control, or down an FK leg, several
tilts may cancel, and then they are right as they are.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...geometry.arrays import Bools, Floats, Ints, length
from .context import LintContext
from .curves import DENSE, SLIGHT, Curve, by_property
from .feet import HOVERING, GroundedFoot
from .findings import Finding, KeyEdit, frame_text
from .keys import AUTOMATIC, BEZIER, LEFT, RIGHT, Keys

VISIBLE = 0.001  # leg lengths
_MEASURABLE = 0.00005
_BETWEEN_FRAMES = 0.005  # what counts between the keys of a baked curve, where only motion blur shows it
_MOVES_HEIGHT = 0.005  # the share of a channel's effect on the foot that must be vertical
_SIDE_EFFECT = 2  # times the fault, by which a repair may shift a foot that is under way


class Key(NamedTuple):
    curve: Curve
    number: int

    @property
    def time(self) -> float:
        """The scene frame at which it first plays."""
        return float(self.curve.times[self.number])


@dataclass(frozen=True)
class Tilt:
    """Keys at one frame whose handles take a foot off its height."""

    foot: GroundedFoot
    keys: tuple[Key, ...]
    samples: slice  # that the handles act on
    worst: int  # sample
    stray: float  # there; negative for a dip

    @property
    def edits(self) -> tuple[KeyEdit, ...]:
        return tuple(edit for key in self.keys for edit in _flattening(key))


def tilted_handles(context: LintContext) -> Iterator[Finding]:
    for tilt in tilts(context):
        worst_frame = tilt.foot.frames[tilt.worst]
        seen = f"{'sinks' if tilt.stray < 0 else 'floats'} {context.units.text(abs(tilt.stray))}"
        for key in tilt.keys:
            yield Finding(
                "error" if abs(tilt.stray) > VISIBLE * tilt.foot.length else "warning",
                f"{tilt.foot.part.name} {seen} near frame {worst_frame:.0f}: {blame(tilt.foot, key)}",
                key.curve.part,
                key.curve,
                frame=key.curve.keys.frames[key.number],
                worst_frame=worst_frame,
                amount=abs(tilt.stray),
                repairs=tilt.edits,
            )


def blame(foot: GroundedFoot, key: Key) -> str:
    whose = "its" if key.curve.part == foot.part else f"{key.curve.part.name}'s"
    frame = frame_text(key.curve.keys.frames[key.number])
    return f"the handles of {whose} {key.curve.label} key at frame {frame} are tilted. Flatten them."


def suspect_keys(foot: GroundedFoot) -> dict[int, list[Key]]:
    """The contact keys that are tilted beside a stray of this foot, by sample, in order of time."""
    suspects: dict[int, list[Key]] = {}
    for curve in foot.curves:
        for number in _tilted_beside_a_stray(foot, curve).tolist():
            suspects.setdefault(int(foot.sample_at(curve.times[number])), []).append(Key(curve, number))
    return dict(sorted(suspects.items()))


_known_tilts: WeakKeyDictionary[LintContext, list[Tilt]] = WeakKeyDictionary()  # Two rules ask.


def tilts(context: LintContext) -> list[Tilt]:
    """Those of the suspect keys whose flattening would bring a foot back to its height."""
    if context not in _known_tilts:
        judged = (_judge(context, foot, *suspects) for foot in context.feet for suspects in suspect_keys(foot).items())
        _known_tilts[context] = [tilt for tilt in judged if tilt]
    return _known_tilts[context]


def pins(context: LintContext) -> Iterator[KeyEdit]:
    """Flattens the contact keys that are level only because they end their curves."""
    for foot in context.feet:
        for group in by_property(curve for curve in foot.curves if curve.prop == "location" and not curve.is_dense):
            loose = [curve for curve in group if not curve.lock and _looped_rise(curve.keys)]
            for end in (0, -1):
                ending = [c for c in loose if c.keys.automatic[end] and foot.touches[foot.sample_at(c.times[end])]]
                if not ending:
                    continue
                levers = np.array([context.lever(foot, curve.times[end], curve)[0] for curve in ending])
                rises = levers[:, 2] * [_looped_rise(curve.keys) for curve in ending]
                would_tilt = abs(rises.sum()) > max(0.1 * np.abs(rises).sum(), _MEASURABLE * foot.length)
                for curve, lever in zip(ending, levers, strict=True):
                    if would_tilt and moves_height(lever):
                        yield KeyEdit(curve, partial(Keys.flatten, key=end))


def moves_height(lever: Floats) -> bool:
    return bool(np.abs(lever[..., 2]).max() > _MOVES_HEIGHT * length(lever).max())


def _looped_rise(keys: Keys) -> float:
    """About how far the handles of the end keys would rise once a Cycles modifier gave those keys neighbours."""
    if len(keys.points) < 3 or keys.cycles != "NONE" or BEZIER not in keys.interpolations[[0, -2]]:
        return 0.0
    out, back = keys.chords[[0, -1]]
    reach = min(np.diff(keys.frames)[[0, -1]]) / 3
    if AUTOMATIC in keys.handle_types[[0, -1]]:
        return float(reach * (out + back) / 2)
    limit = min(abs(np.diff(keys.values)[[0, -1]]))  # Clamped handles pass neither neighbour.
    return float(np.clip(reach * (out + back) / 2, -limit, limit)) if out * back > 0 else 0.0


def _tilted_beside_a_stray(foot: GroundedFoot, curve: Curve) -> Ints:
    """The contact keys with a tilted handle on a side where the foot leaves the heights that its keys give it."""
    shaped = curve.keys.interpolations[:-1] == BEZIER
    if not shaped.any():
        return np.zeros(0, int)
    samples = foot.sample_at(curve.times)
    order = slice(None, None, 1 if curve.clip.rate > 0 else -1)
    strays = np.maximum.reduceat(np.abs(_strays(foot, foot.height, samples[order])), samples[order])[:-1][order]
    short = np.abs(np.diff(curve.times)) < DENSE
    shaped &= (strays > np.where(short, _BETWEEN_FRAMES, _MEASURABLE) * foot.length) & (np.diff(samples) != 0)
    tilted = curve.keys.handles[..., 1] != curve.keys.values[:, None]
    if curve.is_dense:
        tilted &= ~_follows_its_neighbours(curve.keys)
    beside = (tilted[:, LEFT] & np.r_[False, shaped]) | (tilted[:, RIGHT] & np.r_[shaped, False])
    played = (curve.times >= curve.clip.span[0] - 1e-3) & (curve.times <= curve.clip.span[1] + 1e-3)
    return np.flatnonzero(beside & played & foot.touches[samples])


def _follows_its_neighbours(keys: Keys) -> Bools:
    """(keys, LEFT and RIGHT): whether a handle is no steeper than the curve is near it, as those of a bake are."""
    steepness = np.pad(np.abs(keys.chords), 2, mode="wrap")
    nearby = sliding_window_view(steepness, 4).max(axis=1)
    follows: Bools = np.abs(keys.slopes()) <= 1.5 * nearby[:, None]
    return follows


def _strays(foot: GroundedFoot, height: Floats, keys: Ints, start: int = 0) -> Floats:
    """How far the foot goes under the lower of each two keys, or hovers over two contact keys.

    `height` begins at sample `start`, and `keys` are samples in order.
    """
    at, strays = keys - start, np.zeros(len(height))
    lower, upper = np.sort([height[at[:-1]], height[at[1:]]], axis=0)
    hovers = np.maximum.reduceat(height[: at[-1] + 1], at)[:-1] - lower < HOVERING * foot.length
    upper = np.where(hovers & foot.touches[keys[:-1]] & foot.touches[keys[1:]], upper, np.inf)
    between = height[at[0] : at[-1]]
    strays[at[0] : at[-1]] = between - np.clip(between, np.repeat(lower, np.diff(at)), np.repeat(upper, np.diff(at)))
    return strays


def _judge(context: LintContext, foot: GroundedFoot, sample: int, suspects: list[Key]) -> Tilt | None:
    """The keys, if any, whose flattening brings the foot nearest to its height."""
    near = foot.sample_at(np.concatenate([curve.times[max(i - 1, 0) : i + 2] for curve, i in suspects]))
    bounds = np.unique([near.min(), sample, near.max()])
    window = slice(bounds[0], bounds[-1] + 1)
    levers = [context.lever(foot, suspects[0].time, key.curve) for key in suspects]
    shifts = {
        key: key.curve.keys.tilt_effect(key.number, key.curve.clip.action_frames(foot.frames[window]))[:, None, None]
        * lever
        for key, lever in zip(suspects, levers, strict=True)
        if moves_height(lever)
    }
    shifts = {key: shift for key, shift in shifts.items() if np.abs(shift[..., 2]).max() > _MEASURABLE * foot.length}
    strays = _strays(foot, foot.height[window], bounds, window.start)

    def left_after_flattening(keys: tuple[Key, ...]) -> float:
        shift = np.sum([shifts[key] for key in keys], axis=0)
        starts_or_stops = keys[0].curve.prop == "location" and not foot.in_mid_stance[sample]
        if not starts_or_stops and length(shift[..., :2]).max() > _SIDE_EFFECT * np.abs(strays).max():
            return np.inf  # It would change the timing of the walk.
        flattened = (foot.heights[window] - shift[..., 2]).min(axis=1)
        return float(np.abs(_strays(foot, flattened, bounds, window.start)).sum())

    together = [tuple(key for key in shifts if key.curve in group) for group in by_property(k.curve for k in shifts)]
    best = min([(key,) for key in shifts] + together, key=left_after_flattening, default=None)
    if best is None or left_after_flattening(best) > 0.8 * np.abs(strays).sum():
        return None
    worst = int(strays.argmin() if -strays.min() > 0.5 * strays.max() else strays.argmax())
    return Tilt(foot, best, window, window.start + worst, float(strays[worst]))


def _flattening(key: Key) -> Iterator[KeyEdit]:
    """The two ends of a looped curve are one key."""
    curve, last = key.curve, len(key.curve.times) - 1
    is_seam = key.number in (0, last) and curve.keys.cycles != "NONE"
    joins = is_seam and (curve.keys.cycles == "REPEAT_OFFSET" or abs(curve.keys.gap) * curve.weight < SLIGHT)
    for number in (0, last) if joins else (key.number,):
        yield KeyEdit(curve, partial(Keys.flatten, key=number))
