"""Files that jobs write: where a path leads, and reports as JSON."""

import json
from pathlib import Path
from typing import Any

import bpy

from ...errors import Refusal
from ...files import staged


def resolved(filepath: str | Path) -> Path:
    """A path that starts with // is beside the .blend file."""
    return Path(bpy.path.abspath(str(filepath))).expanduser().absolute()


def write_report(report: dict[str, Any], filepath: str | Path) -> Path:
    """Whole or not at all."""
    path = resolved(filepath)
    if path.suffix.lower() == ".blend":
        raise Refusal(f"A report cannot be written to '{path.name}'. End the name in .json")
    with staged(path.parent) as stage:
        (stage / path.name).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return path
