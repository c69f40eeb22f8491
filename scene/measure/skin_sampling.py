"""Reads a character's evaluated skin over the frames of a motion."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice

import bpy
import numpy as np
from bpy.types import Modifier, Object

from ...analysis.skin.linear_skin import LinearSkin
from ...analysis.skin.probe import Readings, SkinMotion, SkinProbe, guessed_skin_motion, joined, probe_for
from ...errors import Refusal
from ...geometry.arrays import Floats, Ints
from ...geometry.rotations import move
from ..core.meshes import edge_ends
from ..core.progress import Progress
from ..core.sampling import evaluated_points, posed, scrubbing, visit
from ..rig.read_skin import late_remeshers, read_skin, skin_meshes, turned_off
from .plain_skinning import follows_bones_alone
from .skin_poses import SkinPoses
from .still_space import StillSpace

_SAME_FOR_ANY_POSE = ("SUBSURF", "MULTIRES", "SOLIDIFY", "MIRROR")  # unless what they are given changes
_SAME_PLACE = 2e-5  # of the body's size
_ROUNDING = 1e-6  # of a coordinate, in single precision


class _Rebuilt(Exception):
    """A mesh has other vertices or edges at some frame than it has at rest."""

    def __init__(self, obj: Object) -> None:
        self.obj = obj


def sample_skin_motion(poses: SkinPoses, still: StillSpace, progress: Progress | None = None) -> SkinMotion:
    """On the frames of the `poses`. It is worked out from those if the bones alone move it, which is much quicker.

    A vertex cannot be followed through a modifier that builds another mesh for each pose, as Bevel, Weld or Remesh
    after the armature may. Such a modifier is left out.
    """
    armature, motion, frames = poses.armature, still.motion, poses.frames
    meshes, skin = skin_meshes(armature), motion.skeleton.skin
    for obj in (obj for obj in meshes if obj.mode == "EDIT"):
        raise Refusal(f"'{obj.name}' is in Edit Mode, where it does not follow its bones. Switch it to Object Mode")
    if not (probe := probe_for(motion, skin)):
        return guessed_skin_motion(motion, frames)
    with scrubbing([armature, *meshes]), turned_off(late_remeshers(meshes)), ExitStack() as restore:
        if still.of_feet is None and (readings := _worked_out(poses, meshes, probe, progress)):
            return SkinMotion(motion, probe, frames, readings)
        while probe:
            try:
                return SkinMotion(motion, probe, frames, _evaluated(armature, meshes, still, probe, frames, progress))
            except _Rebuilt as rebuilt:
                restore.enter_context(turned_off([_likeliest_rebuilder(rebuilt.obj)]))
                probe = probe_for(motion, read_skin(armature, meshes))
    return guessed_skin_motion(motion, frames)


def _worked_out(
    poses: SkinPoses, meshes: Sequence[Object], probe: SkinProbe, progress: Progress | None
) -> Readings | None:
    """None if anything but the bones may move the skin, or if Blender puts it elsewhere on a frame that is tried."""
    if not poses.are_kept or not follows_bones_alone(poses.armature, meshes, poses.object_moves):
        return None
    skin, count = LinearSkin(probe.skin), len(poses.frames)
    tried = np.array([count // 3, 2 * count // 3])
    expected = skin.posed(poses.moves(tried), np.zeros((len(tried), 3)))
    for i in visit(poses.frames[tried]):
        seen = evaluated_points(meshes)
        margin = _SAME_PLACE * probe.body_size + _ROUNDING * np.abs(seen).max(initial=0)
        if seen.shape != expected.shape[:2] or not np.abs(seen - expected[..., i]).max() <= margin:
            return None
    readings = []
    for batch in probe.batches(count):
        if progress:
            progress(batch.start / count)
        moves = poses.moves(batch)
        origins = move(moves, probe.skin.points[0]).mean(axis=1)
        readings.append(probe.read(skin.posed(moves, origins), origins))
    return joined(readings)


def _evaluated(
    armature: Object,
    meshes: Sequence[Object],
    still: StillSpace,
    probe: SkinProbe,
    frames: Floats,
    progress: Progress | None,
) -> Readings:
    modified = [obj for obj in meshes if _modifiers(obj)]
    with posed(armature, "REST"):
        at_rest = {obj: _topology(obj) for obj in modified}

    def points_on(frame: float) -> Floats:
        for obj, topology in at_rest.items():
            if not np.array_equal(_topology(obj), topology):
                raise _Rebuilt(obj)
        return still.skin(evaluated_points(meshes), frame)

    skins, readings = (points_on(frames[i]) for i in visit(frames, progress)), []
    for batch in probe.batches(len(frames)):
        points = np.array(list(islice(skins, len(frames[batch]))))
        origins = points[:, 0]
        near = np.ascontiguousarray(points.transpose(1, 2, 0) - origins.T, np.float32)
        readings.append(probe.read(near, origins))
    return joined(readings)


def _topology(obj: Object) -> Ints:
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert isinstance(mesh, bpy.types.Mesh)
    return np.append(edge_ends(mesh), np.int32(len(mesh.vertices)))


def _modifiers(obj: Object) -> list[Modifier]:
    """Those that are on, other than armatures."""
    return [modifier for modifier in obj.modifiers if modifier.show_viewport and modifier.type != "ARMATURE"]


def _likeliest_rebuilder(obj: Object) -> Modifier:
    return min(reversed(_modifiers(obj)), key=lambda modifier: modifier.type in _SAME_FOR_ANY_POSE)
