"""Reads what a walk needs to know of its character, with the walks and the keys on top set aside."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
from bpy.types import Object

from ...geometry.arrays import Floats
from ..animation.keys import Channel
from ..core.owner import require_editable
from ..core.sampling import frame_kept
from ..core.transaction import Transaction
from ..rig.placement import Placement
from ..rig.rig import Rig, read_rig
from ..rig.sliding_legs import free_to_slide
from ..rig.static_channels import disturbing, static_channels
from ..state import nla_stack, other_animation
from ..state.migration import require_current_format
from ..state.saved_cycle import active_cycle, leave_cycle
from .low_parts import low_parts_at_rest
from .trial import Passed, tried


@dataclass(frozen=True)
class WalkInputs:
    placement: Placement
    static: list[Channel]
    circumstances: object  # what else it was read from


ReadInputs = Callable[[Object, Floats], WalkInputs]


def refreshed(inputs: WalkInputs, armature: Object) -> WalkInputs | None:
    """Inputs that were read earlier, made fit to use again. None if the character or its shot has changed since."""
    if active_cycle(armature):
        return None
    require_ready(armature)
    rig, known = read_rig(armature), inputs.placement.rig
    if _circumstances(rig) != inputs.circumstances or not rig.skeleton.is_like(known.skeleton):
        return None
    return replace(inputs, placement=replace(inputs.placement, rig=rig))


def require_ready(armature: Object) -> None:
    require_editable(armature)
    require_current_format(armature)
    nla_stack.require_playable(armature)


@contextmanager
def reading_inputs(armatures: list[Object], change: Transaction) -> Iterator[ReadInputs]:
    """Gives a function that goes to the first of some frames, and reads one of these armatures there."""
    warnings = {}
    for armature in armatures:
        require_ready(armature)
        warnings[armature] = nla_stack.shed_strays(armature, change)
        leave_cycle(armature, change)
        nla_stack.set_aside(armature, change)
    scene, visited, passed = bpy.context.scene, list[float](), Passed()

    def read(armature: Object, frames: Floats) -> WalkInputs:
        if visited[-1:] != [frames[0]] or scene.frame_current_final != frames[0]:
            scene.frame_set(int(frames[0]))
            visited.append(frames[0])
        rig = read_rig(armature)
        if freed := free_to_slide(rig, change):
            rig, warnings[armature] = read_rig(armature), [*warnings[armature], *freed]
        placement = tried(rig, passed)
        placement = replace(placement, warnings=(*placement.warnings, *warnings[armature]))
        beneath = nla_stack.paths_beneath(armature)
        static = static_channels(placement.rig, disturbing(placement.rig, beneath), frames)
        static += low_parts_at_rest(placement, beneath, frames)
        return WalkInputs(placement, static, _circumstances(placement.rig))

    with frame_kept(), ExitStack() as restore:
        for armature in armatures:
            restore.enter_context(_keys_on_top_set_aside(armature, change))
        yield read


@contextmanager
def _keys_on_top_set_aside(armature: Object, change: Transaction) -> Iterator[None]:
    """An object that is keyed only on top stays where those keys have it as the first walk starts."""
    if any(not path.startswith("pose.") for path in nla_stack.paths_on_top(armature)):
        starts = [strip.frame_start for _, strip in nla_stack.walk_strips(armature)]
        bpy.context.scene.frame_set(int(min(starts, default=bpy.context.scene.frame_start)))
    with other_animation.without_keys_on_top(armature):
        nla_stack.put_pose_back(armature, change)
        yield


def _circumstances(rig: Rig) -> object:
    modes = [bone.rotation_mode for bone in rig.armature.pose.bones]
    sizes = rig.real_height_m, bpy.context.scene.unit_settings.scale_length
    return rig.bone_map, modes, sizes, other_animation.summary_of_others(rig.armature)
