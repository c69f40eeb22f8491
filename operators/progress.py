"""Progress of a job that holds the window."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Context

from ..scene.core.progress import Progress


@contextmanager
def cursor_progress(context: Context) -> Iterator[Progress]:
    manager = context.window_manager
    manager.progress_begin(0, 1)
    try:
        yield manager.progress_update
    finally:
        manager.progress_end()
