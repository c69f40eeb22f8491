"""What Blender's importers do not keep of a character's file, and an export needs to match its skeleton."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class OriginalFile:
    """The defaults are those of a file that is not at hand: the usual FBX, from Mixamo, Maya or Blender."""

    path: Path | None = None
    fbx_unit_cm: float = 1.0
    fbx_axes: tuple[str, str] = ("Y", "-Z")  # up and forward, as Blender's exporter names them
    gltf: Any = None  # a glTF's JSON
    nodes: Mapping[str, int] = field(default_factory=dict)  # its node for each bone, and under "" for the armature
