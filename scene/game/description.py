"""The .json beside a file of clips: each one's speed, footfalls and place in a blend tree."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...errors import Refusal
from ..core.reports import write_report
from ..state.saved_cycle import LOOP_SUFFIX
from .export_clips import GameClip
from .export_options import GODOT, UNITY, ExportOptions

_GODOTS_LOOP_HINT = re.compile(r"[-_](loop_mode|loop|cycle)$", re.IGNORECASE)


def named_for_engine(clip: GameClip, options: ExportOptions) -> GameClip:
    """Godot imports a clip as a loop only if its name says so."""
    needs_hint = options.engine == GODOT and clip.loops and not _GODOTS_LOOP_HINT.search(clip.name)
    return replace(clip, name=clip.name + LOOP_SUFFIX) if needs_hint else clip


def name_in_engine(clip: GameClip, options: ExportOptions) -> str:
    """Godot then takes the hint off the name."""
    return _GODOTS_LOOP_HINT.sub("", clip.name) if options.engine == GODOT else clip.name


def require_description_ours(path: Path) -> None:
    """Refuses to replace a stranger's .json beside `path`. The user chose the clip file's name, and not that one."""
    description = path.with_suffix(".json")
    try:
        is_ours = {"format", "file", "clips"} <= set(json.loads(description.read_bytes()))
    except OSError:
        return
    except (ValueError, TypeError):
        is_ours = False
    if not is_ours:
        raise Refusal(f"The clips' description would replace '{description}'. Move that file, or choose another name")


def write_description(path: Path, files: Mapping[str, list[GameClip]], options: ExportOptions) -> None:
    """Writes the .json that goes with `path`, of the clips in each of these files."""
    names = {clip.part.title: name_in_engine(clip, options) for clips in files.values() for clip in clips if clip.part}
    described = [
        _described(clip, names, options) | ({"file": file} if options.file_per_clip else {})
        for file, clips in files.items()
        for clip in clips
    ]
    file = None if options.file_per_clip else path.name
    description = {"format": 1, "file": file, "engine": options.engine, "fps": options.file_fps, "clips": described}
    write_report(description, path.with_suffix(".json"))


def _described(clip: GameClip, names: Mapping[str, str], options: ExportOptions) -> dict[str, Any]:
    """`names` has the name in the engine of each part of the set that is written."""
    metres_per_unit = bpy.context.scene.unit_settings.scale_length
    described: dict[str, Any] = {
        "name": name_in_engine(clip, options),
        "duration": clip.duration_s,
        "loop": clip.loops,
        "root_motion": clip.travels,
        "direction": clip.direction,
        "speed": clip.speed,
        "speed_metres": clip.speed and clip.speed * metres_per_unit,
        "footfalls": clip.footfalls,
    }
    if (part := clip.part) and part.position:
        neighbours = [names[title] for title in part.neighbours if title in names]
        described["blend"] = {"position": [each * metres_per_unit for each in part.position], "neighbours": neighbours}
    if part and part.follows:
        ends = {"from": names.get(part.follows), "to": names.get(part.leads_to)}
        described["transition"] = ends | {"turn_degrees": round(math.degrees(part.turn), 3)}
    return described | ({"unity": _unity_settings(clip)} if options.engine == UNITY else {})


def _unity_settings(clip: GameClip) -> dict[str, bool]:
    """Fields of a ModelImporterClipAnimation. A Humanoid's root follows its centre of mass, and so would sway, bob
    and turn with each step: these bake all of that into the pose but the travel."""
    return {
        "loopTime": clip.loops,
        "lockRootRotation": not clip.turns,
        "keepOriginalOrientation": True,
        "lockRootHeightY": True,
        "keepOriginalPositionY": True,
        "lockRootPositionXZ": clip.travels is False or clip.speed == 0,
        "keepOriginalPositionXZ": True,
    }
