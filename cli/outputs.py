"""Where results go, and saving them. Nothing is written over an input."""

import os
from collections.abc import Sequence
from pathlib import Path

import bpy

from ..errors import Refusal
from ..files import staged
from ..scene.core.console import quiet
from ..scene.game.exporters import WRITERS


class Outputs:
    """The files that one command writes."""

    def __init__(self, inputs: Sequence[Path]) -> None:
        self._is_batch = len(inputs) > 1
        self._inputs = {_identity(path) for path in inputs}
        self._claimed: set[Path] = set()

    def claim(self, asked: str | None, default: Path) -> Path:
        """The path that the user asked for, or the default's name inside it where it is a folder, or the default."""
        path = Path(asked or default)
        if asked and (path.is_dir() or asked.endswith(("/", os.sep)) or not path.suffix):
            path /= default.name
        elif asked and self._is_batch:
            raise Refusal(f"Several files cannot all be written to '{asked}'. Give a folder")
        if _identity(path) in self._inputs:
            raise Refusal(f"'{path}' is an input, and Footfall never writes over one. Give another output")
        if path.resolve() in self._claimed:
            raise Refusal(f"'{path}' is already the result of another input. Rename one, or run them apart")
        self._claimed.add(path.resolve())
        return path


def require_savable(path: Path) -> Path:
    if path.suffix.lower() not in (".blend", *WRITERS):
        raise Refusal(f"Cannot write '{path.name}'. End the name in one of .blend, {', '.join(WRITERS)}")
    return path


def save_blend(path: Path) -> None:
    # Blender writes the file whole by itself, and must do so in place to keep relative paths right.
    with quiet(), staged(path.parent):
        bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, check_existing=False)
    print(f"Wrote {path}")


def _identity(path: Path) -> object:
    """Equal for two names of one file, through links and on disks that ignore case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
