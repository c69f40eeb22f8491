"""A character's actions as bones' bases, read from the curves without playing them."""

from collections.abc import Iterator
from itertools import islice

import bpy
import numpy as np
from bpy.types import Action, Object
from mathutils import Euler, Quaternion

from ...geometry import rotations
from ...geometry.arrays import Floats
from ..animation.keys import AT_REST, rotation_property
from ..core import versions
from ..core.owner import SEQUEL_OF, SERIAL
from ..core.properties import split_path

_SAMPLES, _MOST_CLIPS = 32, 12
_LIKELY_WORDS = "walk", "run", "trot", "jog"


def own_clips(armature: Object) -> Iterator[Floats]:
    """(samples, bones, 4, 4) for a few of the actions that fit it: the active one, then those named as walks are."""
    active = armature.animation_data and armature.animation_data.action

    def rank(action: Action) -> tuple[bool, bool]:
        return action != active, not any(word in action.name.lower() for word in _LIKELY_WORDS)

    actions = sorted((each for each in bpy.data.actions if not (each.get(SERIAL) or each.get(SEQUEL_OF))), key=rank)
    return islice((clip for action in actions if (clip := _bases(armature, action)) is not None), _MOST_CLIPS)


def _bases(armature: Object, action: Action) -> Floats | None:
    first, last = action.frame_range[:]
    bones, frames = armature.pose.bones, np.linspace(first, last, _SAMPLES + 2)[1:-1].tolist()
    values: dict[tuple[str, str], Floats] = {}
    for curve in versions.fitting_curves(action, armature):
        bone, part = key = split_path(curve.data_path)
        if bone in bones and part in ("location", rotation_property(bones[bone].rotation_mode)):
            table = values.setdefault(key, np.tile(np.array(AT_REST[part], float), (_SAMPLES, 1)))
            table[:, curve.array_index] = [*map(curve.evaluate, frames)]
    bases = np.tile(np.eye(4), (_SAMPLES, len(bones), 1, 1))
    for (bone, part), table in values.items():
        if part == "location":
            bases[:, bones.find(bone), :3, 3] = table
        else:
            bases[:, bones.find(bone), :3, :3] = [_turn(row, bones[bone].rotation_mode) for row in table.tolist()]
    return bases if values else None


def _turn(values: list[float], mode: str) -> Floats:
    if mode == "AXIS_ANGLE":
        return rotations.about(np.array(values[1:]), values[0])
    return np.array((Quaternion(values).normalized() if mode == "QUATERNION" else Euler(values, mode)).to_matrix())
