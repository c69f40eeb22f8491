"""The two pictures of each moment, skeleton and render, and the strip and the loop that are made of them."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Floats, Y
from ..geometry.signals import runs
from . import theme
from .camera import Camera
from .canvas import Canvas, Font, Pixels, mix
from .props import HEADROOM_LEGS, drape, tile_size
from .stride_data import SAMPLES_PER_PICTURE, Take

_LEVEL_GAZE = np.sin(np.radians(15))


def skeleton_panel(take: Take, camera: Camera, picture: int, font: Font) -> Pixels:
    canvas = Canvas(camera.width, camera.height, theme.PAPER, font)
    looks_down = camera.places[picture, 2, 2] > _LEVEL_GAZE
    (_draw_floor_grid if looks_down else _draw_floor_line)(canvas, take, camera, picture)
    _mark_planted_feet(canvas, take, camera, picture)
    _draw_figure(canvas, take, camera, picture)
    return canvas.pixels()


def render_panel(render: Pixels, font: Font) -> Pixels:
    canvas = Canvas(render.shape[1], render.shape[0], theme.BACKDROP, font)
    canvas.overlay(render)
    return canvas.pixels()


def labelled(panel: Pixels, label: str, font: Font) -> Pixels:
    """With a label in its corner, and a rule to part it from the next."""
    height, width, _ = panel.shape
    canvas, size = Canvas(width, height, theme.PAPER, font), max(7, round(height / 30))
    canvas.overlay(np.insert(panel, 3, 255, axis=2))
    canvas.text(label, 0.7 * size, 1.2 * size, size, theme.INK)
    canvas.box(width - 1, 0, width, height, theme.RULE)
    return canvas.pixels()


def strip(take: Take, skeletons: list[Pixels], renders: list[Pixels], font: Font) -> Pixels:
    """The skeletons under their frame numbers, above the renders if there are any."""
    frames = take.pictured(take.motion.frames)[take.panels]
    decimals = 0 if frames[1] - frames[0] >= 2 else 1
    upper = [labelled(panel, f"{at:.{decimals}f}", font) for panel, at in zip(skeletons, frames, strict=True)]
    lower = [labelled(panel, "", font) for panel in renders]
    return np.vstack([np.hstack(row) for row in (upper, lower) if row])


def _draw_floor_line(canvas: Canvas, take: Take, camera: Camera, picture: int) -> None:
    """With a tick at the edge of each tile. From the front it runs across the travel."""
    track, pen = take.floor_track, max(1, camera.height / 260)
    here, reach = take.shares[picture] * track.distance, camera.width / camera.pixels_per_unit
    runs_across = abs(track.at(here)[:3, :3] @ Y @ camera.places[picture, :3, 0]) > 0.7
    middle = 0.0 if runs_across else here

    def on_floor(distances: Floats) -> Floats:
        return _on_floor(take, camera, picture, *((here, distances) if runs_across else (distances, 0.0)))

    line = on_floor(middle + np.linspace(-reach, reach, 241))
    for start, end in runs(np.isfinite(line[:, 1])):
        below = [(line[end - 1, 0], camera.height), (line[start, 0], camera.height)]
        canvas.polygon([*line[start:end], *below], theme.EARTH)
    canvas.line(line, pen, theme.FAINT_INK)
    for tick in on_floor(_tile_edges(take, middle, reach)):
        canvas.line([tick, tick + (0, 4 * pen)], pen, mix(theme.FAINT_INK, theme.EARTH, 0.4))


def _draw_floor_grid(canvas: Canvas, take: Take, camera: Camera, picture: int) -> None:
    """Seen from above, one line would look like a hill."""
    here, reach = take.shares[picture] * take.floor_track.distance, 0.6 * take.radius
    pen, whole = max(1, camera.height / 260), np.linspace(-reach, reach, 41)
    lines = [_on_floor(take, camera, picture, along, whole) for along in _tile_edges(take, here, reach)]
    lines += [_on_floor(take, camera, picture, here + whole, aside) for aside in _tile_edges(take, 0, reach)]
    for line in lines:
        canvas.line(line, pen, mix(theme.RULE, theme.FAINT_INK, 0.15))


def _on_floor(take: Take, camera: Camera, picture: int, along: ArrayLike, aside: ArrayLike) -> Floats:
    points = drape(take.floor_track, take.ground, along, aside, take.span)
    return camera.project(picture, points + take.floor_shift(picture))[:, :2]


def _tile_edges(take: Take, middle: float, reach: float) -> Floats:
    tile = tile_size(take.floor_track, take.span)
    edges: Floats = tile * np.arange((middle - reach) // tile + 1, (middle + reach) // tile + 1)
    return edges


def _mark_planted_feet(canvas: Canvas, take: Take, camera: Camera, picture: int) -> None:
    sample, size = picture * SAMPLES_PER_PICTURE, max(3, camera.height / 55)
    for leg, is_down in zip(take.motion.legs, take.down[sample], strict=True):
        marks = leg.marks[sample]
        spot = marks[marks[:, 2] < marks[:, 2].min() + 0.03 * leg.length].mean(axis=0)
        spot[2] = take.ground.under(spot[None], HEADROOM_LEGS * leg.length)[0][0]
        if is_down and np.isfinite(spot[2]):
            arrow = size * np.array([(0, 1), (0.9, 2.5), (-0.9, 2.5)])
            canvas.polygon(camera.project(picture, spot)[:2] + arrow, theme.SIDES[leg.map.side])


def _draw_figure(canvas: Canvas, take: Take, camera: Camera, picture: int) -> None:
    """The far limbs first, and over the trunk, so that an arm is seen as it passes."""
    joints = camera.project(picture, take.joints[picture])
    trunk = [stroke for stroke in take.figure.strokes if not stroke.side]
    limbs = sorted((s for s in take.figure.strokes if s.side), key=lambda stroke: joints[stroke.joints, 2].mean())
    for stroke in trunk + limbs:
        width, points = max(2, stroke.width * camera.pixels_per_unit), joints[stroke.joints, :2]
        canvas.line(points, width, theme.SIDES[stroke.side])
