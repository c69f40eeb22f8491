"""Reads a character's evaluated skin over the frames of a motion."""

from collections.abc import Sequence
from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Modifier, Object

from ...analysis.skin.probe import SkinMotion, SkinProbe, guessed_skin_motion, probe_for, stacked
from ...errors import Refusal
from ...geometry.arrays import Floats, Ints
from ..core.meshes import edge_ends
from ..core.progress import Progress
from ..core.sampling import evaluated_points, posed, scrubbing, visit
from ..rig.read_skin import late_remeshers, read_skin, skin_meshes, turned_off
from .still_space import StillSpace

_SAME_FOR_ANY_POSE = ("SUBSURF", "MULTIRES", "SOLIDIFY", "MIRROR")  # unless what they are given changes


class _Rebuilt(Exception):
    """A mesh has other vertices or edges at some frame than it has at rest."""

    def __init__(self, obj: Object) -> None:
        self.obj = obj


def sample_skin_motion(armature: Object, still: StillSpace, progress: Progress | None = None) -> SkinMotion:
    """About once a frame.

    A vertex cannot be followed through a modifier that builds another mesh for each pose, as Bevel, Weld or Remesh
    after the armature may. Such a modifier is left out.
    """
    motion = still.motion
    frames = motion.frames[:: max(1, round(motion.rate / motion.fps))]
    frames = frames if len(frames) > 2 else motion.frames
    meshes, skin = skin_meshes(armature), motion.skeleton.skin
    for obj in (obj for obj in meshes if obj.mode == "EDIT"):
        raise Refusal(f"'{obj.name}' is in Edit Mode, where it does not follow its bones. Switch it to Object Mode")
    with scrubbing([armature, *meshes]), turned_off(late_remeshers(meshes)), ExitStack() as restore:
        while probe := probe_for(motion, skin):
            try:
                return _sample(armature, meshes, still, probe, frames, progress)
            except _Rebuilt as rebuilt:
                restore.enter_context(turned_off([_likeliest_rebuilder(rebuilt.obj)]))
                skin = read_skin(armature, meshes)
    return guessed_skin_motion(motion, frames)


def _sample(
    armature: Object,
    meshes: Sequence[Object],
    still: StillSpace,
    probe: SkinProbe,
    frames: Floats,
    progress: Progress | None,
) -> SkinMotion:
    modified = [obj for obj in meshes if _modifiers(obj)]
    with posed(armature, "REST"):
        at_rest = {obj: _topology(obj) for obj in modified}
    readings = []
    for i in visit(frames, progress):
        for obj, topology in at_rest.items():
            if not np.array_equal(_topology(obj), topology):
                raise _Rebuilt(obj)
        readings.append(probe.read(still.skin(evaluated_points(meshes), frames[i])))
    return SkinMotion(still.motion, probe, frames, stacked(readings))


def _topology(obj: Object) -> Ints:
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert isinstance(mesh, bpy.types.Mesh)
    return np.append(edge_ends(mesh), len(mesh.vertices))


def _modifiers(obj: Object) -> list[Modifier]:
    """Those that are on, other than armatures."""
    return [modifier for modifier in obj.modifiers if modifier.show_viewport and modifier.type != "ARMATURE"]


def _likeliest_rebuilder(obj: Object) -> Modifier:
    return min(reversed(_modifiers(obj)), key=lambda modifier: modifier.type in _SAME_FOR_ANY_POSE)
