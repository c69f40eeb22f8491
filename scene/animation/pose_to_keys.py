"""From the motion of a body's bones to keys on the bones that take them."""

from collections.abc import Container, Mapping
from itertools import compress

import numpy as np
from bpy.types import Object, PoseBone

from ...anatomy.controls.control_map import Control, ControlMap
from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats
from ...geometry.loops import as_rotations, basis_parts
from .keys import OBJECT_GROUP, Channel, rotation_channel

_OFF_REST = 1e-4


def control_channels(
    armature: Object,
    skeleton: Skeleton,
    control_map: ControlMap,
    frames: Floats,
    deltas: Mapping[str, Floats],
    world: Floats,
    only: Container[str] | None = None,
) -> list[Channel]:
    """Keys for every control that follows a bone in `deltas`, or `only` for some of them.

    A delta is (frames, 4, 4), from the skeleton's rest to the pose in world space. `world` is the armature
    object's matrix, (4, 4) or one for each frame. A control whose bone is not in `deltas` goes with its carrier.
    """
    carried = {"": world @ np.linalg.inv(skeleton.world)}
    rest_axes, bones = rotations.rotation_of(skeleton.rest), armature.pose.bones
    turns: dict[str, Floats] = {}  # each in its bone's own rest space
    locations = []
    for control in control_map.controls:
        move = carried[control.bone] = deltas.get(control.follows, carried[control.carrier])
        if control.follows not in deltas or (only is not None and control.bone not in only):
            continue
        row, carrier = skeleton.index[control.bone], carried[control.carrier]
        if control.translates or not control.carrier:
            undone = rotations.undo_rigid(carrier) if control.carrier else np.linalg.inv(carrier)
            basis = rotations.seen_from(skeleton.rest[row], undone @ move)
            turns[control.bone] = basis[:, :3, :3]
            if control.bone in skeleton.stance:
                basis = rotations.transform(skeleton.stance[control.bone], np.zeros(3)) @ basis
            locations += [_location_channel(bones[control.bone], frames, basis)] * control.translates
        else:
            turns[control.bone] = turn_within(rest_axes[row], carrier, move)
    unechoed = {control.bone: _less_echo(turns, control) for control in control_map.controls if control.bone in turns}
    return turn_channels(armature, frames, from_stance(skeleton, unechoed)) + locations


def from_stance(skeleton: Skeleton, turns: dict[str, Floats]) -> dict[str, Floats]:
    """Turns from the skeleton's rest pose, as turns from the armature's own."""
    return {bone: skeleton.stance[bone] @ turn if bone in skeleton.stance else turn for bone, turn in turns.items()}


def turn_within(rest_axes: Floats, carrier: Floats, move: Floats) -> Floats:
    """A bone's rotation in its own rest space, from its move and that of what carries it."""
    return rotations.seen_from(rest_axes, rotations.relative(carrier[..., :3, :3], move[..., :3, :3]))


def _less_echo(turns: dict[str, Floats], control: Control) -> Floats:
    """The bone's turn, less what the rig adds to it from another's, as it does along a tail or a finger."""
    if not control.echoes or control.echoes[0] not in turns:
        return turns[control.bone]
    source, shares = control.echoes
    return turns[control.bone] @ rotations.from_rotation_vector(-rotations.to_rotation_vector(turns[source]) * shares)


def turn_channels(armature: Object, frames: Floats, turns: dict[str, Floats]) -> list[Channel]:
    """Keys for (keys, 3, 3) rotations of bones in their own rest spaces. Quaternions are worked out all at once."""
    if not turns:
        return []
    quaternions = rotations.continuous_quaternions(np.stack([each.T for each in turns.values()], axis=2).T)
    channels = []
    for number, (name, turn) in enumerate(turns.items()):
        bone = armature.pose.bones[name]
        if bone.rotation_mode == "QUATERNION":
            channels.append(Channel(bone.path_from_id("rotation_quaternion"), frames, quaternions[:, number], name))
        else:
            channels.append(rotation_channel(bone.path_from_id() + ".", bone.rotation_mode, frames, turn, name))
    return channels


def basis_channels(bone: PoseBone, frames: Floats, basis: Floats, translates: bool) -> list[Channel]:
    """Keys for (keys, 4, 4) transforms in the bone's own rest space."""
    rotation = rotation_channel(bone.path_from_id() + ".", bone.rotation_mode, frames, basis[:, :3, :3], bone.name)
    return [rotation, _location_channel(bone, frames, basis)] if translates else [rotation]


def posed_channels(bone: PoseBone, frames: Floats, basis: Floats) -> list[Channel]:
    """Keys for whichever of its rotation, location and scale are ever off rest, in (keys, 4, 4) of `matrix_basis`."""
    parts, prefix = basis_parts(basis), bone.path_from_id() + "."
    is_posed = np.abs(parts - basis_parts(np.eye(4))).max(axis=(0, 1)) > _OFF_REST
    rotation = rotation_channel(prefix, bone.rotation_mode, frames, as_rotations(parts), bone.name)
    location, scale = (
        Channel(prefix + name, frames, parts[..., i], bone.name) for i, name in ((2, "location"), (3, "scale"))
    )
    return list(compress((rotation, location, scale), (is_posed[:2].any(), *is_posed[2:])))


def object_channels(obj: Object, frames: Floats, turns: Floats, places: Floats) -> list[Channel]:
    """Keys for an object's own (keys, 3, 3) rotations and (keys, 3) locations."""
    rotation = rotation_channel("", obj.rotation_mode, frames, turns, OBJECT_GROUP)
    return [Channel("location", frames, places, OBJECT_GROUP), rotation]


def along_own_axes(owner: Object | PoseBone, basis: Floats) -> Floats:
    """A `matrix_basis`, with its location along the bone's own axes, as `basis_channels` wants it."""
    if isinstance(owner, Object) or owner.bone.use_local_location:
        return basis
    return rotations.transform(basis[:, :3, :3], basis[:, :3, 3] @ np.array(owner.bone.matrix))


def _location_channel(bone: PoseBone, frames: Floats, basis: Floats) -> Channel:
    location = basis[:, :3, 3]
    if not bone.bone.use_local_location:  # Then location is measured along the parent's axes.
        location = location @ np.array(bone.bone.matrix).T
    return Channel(bone.path_from_id("location"), frames, location, bone.name)
