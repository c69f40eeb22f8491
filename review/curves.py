"""The charts of a stride: the height of the feet, the stance of each leg, and the bob of the pelvis."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.bone_map import LegMap
from ..geometry.arrays import Floats
from ..geometry.signals import resample, runs
from . import theme
from .canvas import Canvas, Colour, Font, Pixels, mix
from .stride_data import Take

_WIDTH, _LEFT, _RIGHT = 900, 110, 850
_TITLE, _FOOT_CHART, _BAR, _BOB_CHART, _TICKS = 44, 230, 24, 120, 26  # heights in pixels
_LETTERS = 10
_MOST_OTHER_STRIDES = 12
_NOTABLE_DIP_LEGS = 0.004


@dataclass(frozen=True)
class _Chart:
    canvas: Canvas
    top: float
    bottom: float
    low: float = 0.0
    high: float = 1.0

    def y(self, value: float) -> float:
        return self.bottom + (value - self.low) / (self.high - self.low) * (self.top - self.bottom)

    def points(self, values: Floats) -> Floats:
        heights = np.interp(values, (self.low, self.high), (self.bottom, self.top))
        return np.stack([np.linspace(_LEFT, _RIGHT, len(values)), heights], axis=1)

    def plot(self, values: Floats, width: float, colour: Colour) -> None:
        self.canvas.line(self.points(values), width, colour)


def draw_curves(take: Take, metres_per_unit: float, font: Font) -> Pixels:
    legs = [leg.map for leg in take.motion.legs]
    pairs = [range(first, min(first + 2, len(legs))) for first in range(0, len(legs), 2)][::-1]
    foot_chart = _FOOT_CHART if len(pairs) == 1 else 0.6 * _FOOT_CHART
    heights = [*[foot_chart] * len(pairs), _BAR * len(legs), _BOB_CHART]
    bottoms = np.cumsum(np.add(heights, _TITLE + _TICKS)) - _TICKS
    canvas = Canvas(_WIDTH, round(bottoms[-1]) + 2 * _TICKS, theme.PAPER, font)
    *feet, stance, bob = (_Chart(canvas, bottom - tall, bottom) for bottom, tall in zip(bottoms, heights, strict=True))
    for chart in (*feet, stance, bob):
        _frame_axis(chart, take.motion.frames)
    footer = "Frame (the height of a right foot is moved by half a cycle)"
    canvas.text(footer, (_LEFT + _RIGHT) / 2, bob.bottom + 36, _LETTERS, theme.INK, align=0.5)

    scale = (1000 * metres_per_unit, "mm") if take.motion.leg_length * metres_per_unit < 5 else (metres_per_unit, "m")
    strides = _clearances_by_stride(take) * scale[0]
    for chart, pair in zip(feet, pairs, strict=True):
        _foot_heights(chart, take, pair, strides, *scale)
    _stance_bars(stance, take, [leg for pair in pairs for leg in pair])
    _pelvis_bob(bob, take, *scale)
    return canvas.pixels()


def _leg_name(legs: tuple[LegMap, ...], leg: int) -> str:
    """Such as Left, Left hind or Left 3, counting from the front."""
    pairs = (len(legs) + 1) // 2
    ranks = {1: [""], 2: ["hind", "fore"], 3: ["hind", "middle", "fore"]}.get(pairs, range(pairs, 0, -1))
    return f"{legs[leg].side.title()} {ranks[leg // 2]}".strip()


def _clearances_by_stride(take: Take) -> Floats:
    """(strides, samples, legs), the pictured stride first. The others are there so that one bad step is seen."""
    shares, whole = np.linspace(0, 1, len(take.motion.frames)), take.clearances(take.whole)
    others = take.strides[1:][-_MOST_OTHER_STRIDES:] if take.whole_ground else []
    return np.array(
        [take.clearances(take.motion), *(resample(s.frames(shares), take.whole.frames, whole) for s in others)]
    )


def _foot_heights(area: _Chart, take: Take, pair: range, strides: Floats, per_unit: float, unit: str) -> None:
    canvas, legs = area.canvas, take.motion.bone_map.legs
    notable = _NOTABLE_DIP_LEGS * take.motion.leg_length * per_unit
    low, high = min(strides[..., pair].min(), 0), max(strides[..., pair].max(), 5 * notable)
    chart = _value_axis(area, low - 0.1 * (high - low), high + 0.05 * (high - low), "Foot height", unit)
    canvas.line([(_LEFT, chart.y(0)), (_RIGHT, chart.y(0))], 1.5, theme.FAINT_INK)
    canvas.text("floor", _RIGHT + 6, chart.y(0), _LETTERS, theme.FAINT_INK)
    half = strides.shape[1] // 2
    shifted = np.concatenate([strides[:, half:-1], strides[:, : half + 1]], axis=1)
    curves = {leg: (shifted if leg % 2 else strides)[..., leg] for leg in reversed(pair)}
    for leg, (_, *others) in curves.items():
        for other in others:
            chart.plot(other, 1, mix(theme.SIDES[legs[leg].side], theme.PAPER, 0.72))
    legend = float(_RIGHT)
    for leg, (pictured, *_) in curves.items():
        colour, name = theme.SIDES[legs[leg].side], _leg_name(legs, leg)
        if pictured.min() < -notable:
            floor = [(_RIGHT, chart.y(0)), (_LEFT, chart.y(0))]
            canvas.polygon([*chart.points(np.minimum(pictured, 0)), *floor], mix(colour, theme.PAPER, 0.7))
            at = take.motion.frames[strides[0, :, leg].argmin()]
            name += f", {_rounded(-pictured.min())} {unit} under at frame {at:.0f}"
        legend -= canvas.text(name, legend, chart.top - 16, _LETTERS, colour, align=1) + 20
    for leg, (pictured, *_) in curves.items():  # The right is wider, to show behind a left that is just the same.
        chart.plot(pictured, 4 if leg % 2 else 2, theme.SIDES[legs[leg].side])


def _stance_bars(chart: _Chart, take: Take, order: list[int]) -> None:
    canvas, legs, down = chart.canvas, take.motion.bone_map.legs, take.down[:-1]
    canvas.text("Stance (% of the stride)", _LEFT, chart.top - 16, _LETTERS + 1, theme.INK)
    edges = np.linspace(_LEFT, _RIGHT, len(down) + 1)
    for row, leg in enumerate(order):
        y, colour = chart.top + (row + 0.5) * _BAR, theme.SIDES[legs[leg].side]
        canvas.text(_leg_name(legs, leg), _LEFT - 8, y, _LETTERS, theme.INK, align=1)
        canvas.text(f"{down[:, leg].mean():.0%}", _RIGHT + 6, y, _LETTERS, theme.INK)
        for start, end in runs(down[:, leg]):
            canvas.box(edges[start], y - 7, edges[end], y + 7, colour)


def _pelvis_bob(area: _Chart, take: Take, per_unit: float, unit: str) -> None:
    height = take.motion.hips[:, 2]
    bob = (height - np.linspace(height[0], height[-1], len(height))) * per_unit  # A climb is no part of the bob.
    bob -= bob.mean()
    reach = 1.15 * max(np.abs(bob).max(), 0.005 * take.motion.leg_length * per_unit)
    chart = _value_axis(area, -reach, reach, "Pelvis bob", unit)
    chart.plot(bob, 2.5, theme.INK)
    chart.canvas.text(
        f"{_rounded(np.ptp(bob))} {unit} from low to high", _RIGHT, chart.top - 16, _LETTERS, theme.INK, align=1
    )


def _frame_axis(chart: _Chart, frames: Floats) -> None:
    for tick in _ticks(frames[0], frames[-1], 14):
        x = round(np.interp(tick, frames[[0, -1]], (_LEFT, _RIGHT))) + 0.5
        chart.canvas.line([(x, chart.top), (x, chart.bottom)], 1, theme.RULE)
        chart.canvas.text(f"{tick:g}", x, chart.bottom + 14, _LETTERS, theme.FAINT_INK, align=0.5)


def _value_axis(area: _Chart, low: float, high: float, title: str, unit: str) -> _Chart:
    chart = _Chart(area.canvas, area.top, area.bottom, low, high)
    chart.canvas.text(f"{title} ({unit})", _LEFT, chart.top - 16, _LETTERS + 1, theme.INK)
    for tick in _ticks(low, high, (area.bottom - area.top) / 24):
        y = round(chart.y(tick)) + 0.5
        chart.canvas.line([(_LEFT, y), (_RIGHT, y)], 1, theme.RULE)
        chart.canvas.text(f"{tick:g}", _LEFT - 8, y, _LETTERS, theme.FAINT_INK, align=1)
    return chart


def _rounded(value: float) -> str:
    return f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f}"


def _ticks(low: float, high: float, most: float) -> Floats:
    """Round numbers between the two."""
    steps = 10 ** np.floor(np.log10((high - low) / most)) * np.array([1, 2, 5, 10])
    step = steps[steps * most >= high - low][0]
    ticks: Floats = step * np.arange(int(np.ceil(low / step)), int(high // step) + 1)
    return ticks
