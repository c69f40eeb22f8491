"""From the motion of a body's bones to keys on the bones that take them."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Object, PoseBone

from ...anatomy.controls.control_map import Handle, Harness
from ...anatomy.skeleton import Skeleton
from ...geometry import rotations
from ...geometry.arrays import Floats
from .keys import OBJECT_GROUP, Channel, rotation_channel


def handle_channels(
    armature: Object, skeleton: Skeleton, harness: Harness, frames: Floats, moves: Mapping[str, Floats], world: Floats
) -> list[Channel]:
    """Keys for every handle that rides a bone in `moves`.

    A move is (frames, 4, 4), from the skeleton's rest to the pose in world space. `world` is the armature
    object's matrix, (4, 4) or one for each frame. A handle whose bone is not in `moves` goes with its carrier.
    """
    carried = {"": world @ np.linalg.inv(skeleton.world)}
    rest_axes, bones = rotations.rotation_of(skeleton.rest), armature.pose.bones
    turns: dict[str, Floats] = {}  # each in its bone's own rest space
    locations = []
    for handle in harness.handles:
        move = carried[handle.bone] = moves.get(handle.rides, carried[handle.carrier])
        if handle.rides not in moves:
            continue
        row, carrier = skeleton.index[handle.bone], carried[handle.carrier]
        if handle.translates or not handle.carrier:
            undone = rotations.undo_rigid(carrier) if handle.carrier else np.linalg.inv(carrier)
            basis = rotations.seen_from(skeleton.rest[row], undone @ move)
            turns[handle.bone] = basis[:, :3, :3]
            locations += [_location_channel(bones[handle.bone], frames, basis)] * handle.translates
        else:
            turns[handle.bone] = turn_within(rest_axes[row], carrier, move)
    unechoed = {handle.bone: _less_echo(turns, handle) for handle in harness.handles if handle.bone in turns}
    return turn_channels(armature, frames, unechoed) + locations


def turn_within(rest_axes: Floats, carrier: Floats, move: Floats) -> Floats:
    """A bone's rotation in its own rest space, from its move and that of what carries it."""
    return rotations.seen_from(rest_axes, rotations.relative(carrier[..., :3, :3], move[..., :3, :3]))


def _less_echo(turns: dict[str, Floats], handle: Handle) -> Floats:
    """The bone's turn, less what the rig adds to it from another's, as it does along a tail or a finger."""
    if not handle.echoes or handle.echoes[0] not in turns:
        return turns[handle.bone]
    source, shares = handle.echoes
    return turns[handle.bone] @ rotations.from_turn_vector(-rotations.to_turn_vector(turns[source]) * shares)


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


def object_channels(obj: Object, frames: Floats, turns: Floats, places: Floats) -> list[Channel]:
    """Keys for an object's own (keys, 3, 3) rotations and (keys, 3) locations."""
    rotation = rotation_channel("", obj.rotation_mode, frames, turns, OBJECT_GROUP)
    return [Channel("location", frames, places, OBJECT_GROUP), rotation]


def _location_channel(bone: PoseBone, frames: Floats, basis: Floats) -> Channel:
    location = basis[:, :3, 3]
    if not bone.bone.use_local_location:  # Then location is measured along the parent's axes.
        location = location @ np.array(bone.bone.matrix).T
    return Channel(bone.path_from_id("location"), frames, location, bone.name)
