"""Vary Walks: a crowd in which no two walk alike."""

from collections import defaultdict
from typing import Any

from bpy.types import Object

from ...errors import Refusal
from ..core.outcome import Outcome
from ..core.progress import Progress
from ..rig.placement import read_placement
from ..rig.rig import read_rig
from ..state import walk_sequence
from ..state.saved_walk import settings_of
from ..state.walk_settings import WalkSettings, defaults, read_settings, with_keywords
from .generate import generate_walks

_ELBOW_ROOM = 0.55  # hip heights between two bodies


def vary_walks(
    armatures: list[Object],
    *,
    variation: float = 0.6,
    path: Object | str | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Generates each character's active walk with a new seed of its own. Those that share a path get a lane each."""
    if not armatures:
        raise Refusal("No character is selected. Select those of the crowd")
    shared = {"variation": variation} | ({} if path is None else {"path": path})
    settings = {armature: with_keywords(_settings(armature), shared) for armature in armatures}
    first_seed = 1 + max(each["seed"] for each in settings.values())
    own: dict[Object, dict[str, Any]] = {each: {"seed": first_seed + number} for number, each in enumerate(armatures)}
    by_path = defaultdict[Object, list[Object]](list)
    for armature in (each for each in armatures if settings[each]["path"] and settings[each]["path"].type == "CURVE"):
        by_path[settings[armature]["path"]].append(armature)
    for company in by_path.values():
        if len({settings[each]["path_offset"] for each in company}) < len(company):
            lane = max(map(_width, company))
            for number, armature in enumerate(company):
                own[armature]["path_offset"] = lane * (number - (len(company) - 1) / 2)
    return generate_walks(armatures, "", False, shared, progress, own_keywords=own)


def _settings(armature: Object) -> WalkSettings:
    saved = settings_of(walk_sequence.walk_to_replace(armature, "")[1])
    return read_settings(saved) if saved else defaults()


def _width(armature: Object) -> float:
    body = read_placement(read_rig(armature)).body
    sides = [*(leg.home[0] for leg in body.legs), *(arm.upper.joint[0] for arm in body.arms)]
    return float(max(sides) - min(sides) + _ELBOW_ROOM * body.hip_height)
