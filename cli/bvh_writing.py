"""Writes an imported BVH back with its new motion. Blender's exporter would give it other axes and channels."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ..errors import Refusal
from ..files import staged
from ..geometry import rotations
from ..geometry.arrays import Floats, X, length
from ..scene.core.sampling import sample_bones
from .bvh_file import Bvh, Joint, read_bvh, with_columns

_Y_UP = rotations.transform(rotations.about(X, np.pi / 2), np.zeros(3))  # to Blender's axes
_SAME_DEGREES = 0.003
_SAME_PLACE = 1e-4  # of the skeleton's size; single precision blurs what is finer
_OTHER_FORMAT = "Write another kind of file, with --format"


def is_bvh(path: Path) -> bool:
    return path.suffix.lower() == ".bvh"


def write_bvh(armature: Object, changed_paths: Collection[str], original: Path, path: Path) -> None:
    """Writes what the armature plays. Only numbers of the root, and of bones with a changed data path, change."""
    bvh = read_bvh(original)
    data: Any = armature.data
    # The bones are in the file's order, which alone tells apart joints that share a name.
    bones = [armature.pose.bones[bone.name].path_from_id() for bone in data.bones]
    owners = {each.rpartition(".")[0] for each in changed_paths}
    changed = [index for index, bone in enumerate(bones) if bone in owners or bvh.joints[index].parent is None]
    world = _world_poses(armature, len(bvh.values))
    local = [
        pose if joint.parent is None else np.linalg.inv(world[joint.parent]) @ pose
        for joint, pose in zip(bvh.joints, world, strict=True)
    ]
    tolerance = _SAME_PLACE * max(bone.head_local.length for bone in data.bones)
    columns: dict[int, list[str]] = {}
    for index, places in _positions(bvh, world, local, changed, tolerance).items():
        joint = bvh.joints[index]
        columns |= _changed_columns(joint, "position", bvh.positions(joint), places, tolerance)
        angles = _angles(joint, local[index][:, :3, :3], bvh.angles(joint))
        columns |= _changed_columns(joint, "rotation", bvh.angles(joint), angles, _SAME_DEGREES)
    with staged(path.parent) as stage:
        (stage / path.name).write_bytes(with_columns(bvh, columns))


def _world_poses(armature: Object, frames: int) -> list[Floats]:
    """(frames, 4, 4) for each joint, in the file's axes. At rest, a BVH has no joint turned."""
    data: Any = armature.data
    sampled = sample_bones(armature, data.bones.keys(), np.arange(frames) + 1)
    unturned = {bone: rotations.transform(np.array(bone.matrix_local)[:3, :3].T, np.zeros(3)) for bone in data.bones}
    to_file = _Y_UP.T @ np.linalg.inv(sampled[""][0])  # The object is turned where the file has another axis up.
    return [to_file @ sampled[bone.name] @ unturned[bone] @ _Y_UP for bone in data.bones]


def _positions(
    bvh: Bvh, world: list[Floats], local: list[Floats], changed: list[int], tolerance: float
) -> dict[int, Floats]:
    """Each changed joint's place (frames, 3) from its parent.

    Hips that have no position channels, under a root that has them, are moved by moving the root.
    """
    places = {index: local[index][:, :3, 3] for index in changed}
    for index in changed:
        joint = bvh.joints[index]
        if joint.parent is None or joint.has_position or length(places[index] - joint.offset).max() <= tolerance:
            continue
        mover = joint.parent
        while not bvh.joints[mover].has_position and (above := bvh.joints[mover].parent) is not None:
            mover = above
        shift = rotations.rotate(world[joint.parent][:, :3, :3], places[index] - joint.offset)
        if (above := bvh.joints[mover].parent) is not None:
            shift = rotations.rotate(rotations.inverse(world[above][:, :3, :3]), shift)
        # Legs and spine that hang from the root all ask for the same shift, so it is set and not summed.
        places[mover], places[index] = local[mover][:, :3, 3] + shift, bvh.positions(joint)
    return places


def _angles(joint: Joint, turns: Floats, old: Floats) -> Floats:
    """(frames, 3) in degrees. Of the ways to write each rotation, the one nearest to the old angles."""
    order = joint.rotation_order
    angles = np.degrees(rotations.continuous_eulers(turns, order[::-1].upper()))
    other_way = np.where(np.arange(3) == "xyz".index(order[1]), 180 - angles, angles + 180)
    changes = (np.stack([angles, other_way]) - old + 180) % 360 - 180
    nearest: Floats = old + changes[np.abs(changes).sum(axis=2).argmin(axis=0), np.arange(len(old))]
    return nearest


def _changed_columns(joint: Joint, kind: str, old: Floats, new: Floats, tolerance: float) -> dict[int, list[str]]:
    columns = {}
    for axis, before, after in zip("xyz", old.T, new.T, strict=True):
        if np.abs(after - before).max() > tolerance:
            if axis + kind not in joint.columns:
                raise Refusal(f"The joint '{joint.name}' needs a channel for {axis.upper()}{kind}. {_OTHER_FORMAT}")
            columns[joint.columns[axis + kind]] = [f"{value:.6f}" for value in after.tolist()]
    return columns
