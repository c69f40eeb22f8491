"""Reads what a walk needs to know of its character's shot, with the walks set aside."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object

from ...geometry.arrays import Floats
from ..animation.keys import Channel
from ..core.owner import require_editable
from ..core.sampling import frame_kept
from ..core.transaction import Transaction
from ..rig.placement import Placement, read_placement
from ..rig.rig import Rig, read_rig
from ..rig.static_channels import static_channels
from ..state import nla_stack
from ..state.migration import require_current_format
from ..state.saved_cycle import active_cycle, leave_cycle
from ..world.paths import sample_object

_OBJECT_CHANNELS = ("location", "rotation_", "scale", "delta_")


@dataclass(frozen=True)
class WalkInputs:
    placement: Placement
    static: list[Channel]
    world: Floats  # the armature object's matrix while the walk plays: (4, 4), or one for each frame
    circumstances: object  # what else it was read from


def refreshed(inputs: WalkInputs, armature: Object) -> WalkInputs | None:
    """Inputs that were read earlier, made fit to use again. None if the character or its shot has changed since."""
    if inputs.world.ndim > 2 or _moves_anyway(armature) or active_cycle(armature):
        return None
    _require_ready(armature)
    rig, known = read_rig(armature), inputs.placement.rig
    if _circumstances(rig) != inputs.circumstances or not rig.skeleton.is_like(known.skeleton):
        return None
    return replace(inputs, placement=replace(inputs.placement, rig=rig))


def _circumstances(rig: Rig) -> object:
    modes = [bone.rotation_mode for bone in rig.armature.pose.bones]
    sizes = rig.real_height_m, bpy.context.scene.unit_settings.scale_length
    return rig.bone_map, modes, sizes, nla_stack.summary_beneath(rig.armature)


def _require_ready(armature: Object) -> None:
    require_editable(armature)
    require_current_format(armature)
    nla_stack.require_playable(armature)


@contextmanager
def reading_inputs(armatures: list[Object], change: Transaction) -> Iterator[Callable[[Object, Floats], WalkInputs]]:
    """Gives a function that goes to the first of some frames, and reads one of these armatures there."""
    warnings = {}
    for armature in armatures:
        _require_ready(armature)
        warnings[armature] = nla_stack.shed_strays(armature, change)
        leave_cycle(armature, change)
        nla_stack.set_aside(armature, change)
    scene, visited = bpy.context.scene, list[float]()

    def read(armature: Object, frames: Floats) -> WalkInputs:
        if visited[-1:] != [frames[0]]:
            scene.frame_set(int(frames[0]))
            visited.append(frames[0])
        placement = read_placement(armature)
        placement = replace(placement, warnings=(*placement.warnings, *warnings[armature]))
        static = static_channels(placement.rig, nla_stack.paths_beneath(armature), frames)
        return WalkInputs(placement, static, _object_track(armature, frames), _circumstances(placement.rig))

    with frame_kept():
        yield read


def _object_track(armature: Object, frames: Floats) -> Floats:
    """A walk is fixed in world space, so its keys make up for whatever else moves the object."""
    if not _moves_anyway(armature):
        return np.array(armature.matrix_world)
    with nla_stack.only_on_top(armature):
        return sample_object(armature, frames)


def _moves_anyway(armature: Object) -> bool:
    is_keyed = any(path.startswith(_OBJECT_CHANNELS) for path in nla_stack.paths_on_top(armature))
    return bool(is_keyed or armature.constraints or _can_move(armature.parent))


def _can_move(obj: Object | None) -> bool:
    return obj is not None and bool(
        obj.animation_data or obj.constraints or obj.type == "CURVE" or _can_move(obj.parent)
    )
