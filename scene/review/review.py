"""The whole review: the strip, the loop, the curves and the report, written to a folder."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...errors import Refusal
from ...files import staged
from ...review.camera import VIEWS
from ...review.curves import draw_curves
from ...review.gif import encode_gif
from ...review.layout import strip
from ...review.png import encode_png
from ...review.stride_data import Take
from ..core.progress import Progress
from ..core.reports import resolved, write_report
from ..lint.lint import lint_curves
from ..measure.measure import measure
from ..measure.playback import ground_source
from ..world.grounds import read_ground
from .render_stride import read_take, shooting
from .text_outlines import outline

STRIP, LOOP, CURVES, REPORT = "strip.png", "loop.gif", "curves.png", "report.json"
SMALLEST_SIZE, USUAL_SIZE, LARGEST_SIZE = 32, 320, 2048

Steps = Generator[float, None, None]  # the share that is done, after each step


def review(
    armature: Object,
    directory: str | Path,
    *,
    view: str = "SIDE",
    size: int = USUAL_SIZE,
    ground: str = "",
    progress: Progress | None = None,
) -> Path:
    """Write `strip.png`, `loop.gif`, `curves.png` and `report.json` in `directory`, and return that folder.

    `view` is SIDE, FRONT or THREE_QUARTER, `size` is the height of one picture in pixels, and `ground` names the
    mesh or collection that is walked on. `progress` is told the share that is done. The scene stays as it was.
    """
    folder = folder_for(directory)
    with closing(review_steps(armature, folder, view, size, ground)) as steps:
        for share in steps:
            if progress:
                progress(share)
    return folder


def folder_for(directory: str | Path) -> Path:
    """With no directory, it is `review` beside the .blend file, or a temporary one until that is saved."""
    if not directory:
        return Path(bpy.path.abspath("//") or bpy.app.tempdir, "review")
    return resolved(directory)


def review_steps(armature: Object, folder: Path, view: str, size: int, ground: str) -> Steps:
    """Closed early, it writes nothing and leaves nothing behind."""
    if view not in VIEWS:
        raise Refusal(f"There is no view '{view}'. Choose one of {', '.join(VIEWS)}")
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
        raise Refusal(f"A picture cannot be {size} pixels high. Choose a size from {SMALLEST_SIZE} to {LARGEST_SIZE}")
    with staged(folder) as stage:
        source = ground_source(armature, ground)
        take = read_take(armature, read_ground(source) if source else None)
        yield 0.03
        write_report(_report(armature, take, ground), stage / REPORT)
        (stage / CURVES).write_bytes(encode_png(draw_curves(take, _metres_per_unit(), outline)))
        yield 0.1
        loop = []
        with shooting(armature, take, view, size) as shoot:
            for picture, share in enumerate(take.shares):
                loop.append(np.hstack([shoot.skeleton(picture), shoot.render(picture)]))
                yield 0.13 + 0.85 * share
        skeletons, renders = zip(*(np.hsplit(loop[picture], 2) for picture in take.panels), strict=True)
        (stage / STRIP).write_bytes(encode_png(strip(take, [*skeletons], [*renders], outline)))
        (stage / LOOP).write_bytes(encode_gif(loop, take.seconds))


def _report(armature: Object, take: Take, ground: str) -> dict[str, Any]:
    pictured = {"frame_start": take.strides[0].start, "frame_end": take.strides[0].end}
    try:
        lint = lint_curves(armature, ground=ground)
    except Refusal as refusal:  # Motion that has no keys of its own can still be looked at.
        lint = {"findings": [], "notes": [str(refusal)]}
    return measure(armature, ground=ground) | {
        "findings": lint["findings"],
        "notes": lint["notes"],
        "pictured": pictured,
    }


def _metres_per_unit() -> float:
    return bpy.context.scene.unit_settings.scale_length
