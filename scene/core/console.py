"""Blender's own console output."""

import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout


@contextmanager
def quiet(*, errors_too: bool = False) -> Iterator[None]:
    """Hide what Blender and its importers print, from C as well as from Python."""
    with ExitStack() as restore:
        sink = restore.enter_context(tempfile.TemporaryFile())
        _flush()
        for descriptor in (1, 2) if errors_too else (1,):
            original = os.dup(descriptor)
            restore.callback(os.close, original)
            restore.callback(os.dup2, original, descriptor)
            os.dup2(sink.fileno(), descriptor)
        restore.callback(_flush)
        restore.enter_context(redirect_stdout(io.StringIO()))  # Python's own streams need not be those descriptors.
        restore.enter_context(redirect_stderr(io.StringIO() if errors_too else sys.stderr))
        yield


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
