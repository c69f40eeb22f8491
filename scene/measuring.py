"""Samples a character and gives the figures of its walk."""

import numpy as np
from bpy.types import Object

from ..analysis.contacts import find_footing
from ..analysis.figures import Report, walk_report
from ..analysis.motion import Motion
from ..analysis.sinking import Sinking, SoleProbe, deepest, level_floor
from ..solver.ground import Ground
from .playing import playing_ground, sample_playing
from .progress import Progress
from .rigs import read_rig
from .sampling import sample_skin
from .skins import meshes_of


def measure(armature: Object, *, ground: str = "", progress: Progress | None = None) -> Report:
    """The figures of what the armature plays, as the manual lists them. The scene is left as it was.

    Sinking is measured against the mesh or collection that `ground` names, or else the active walk's ground, or else
    the level floor. `progress` is told the share that is done.
    """
    named = playing_ground(armature, ground)
    motion = sample_playing(read_rig(armature), progress=progress)
    footing = find_footing(motion)
    surface = named or level_floor(motion, footing)
    return walk_report(armature.name, motion, footing, _sinking(armature, motion, surface) if surface else None)


def _sinking(armature: Object, motion: Motion, ground: Ground) -> Sinking | None:
    """Of the evaluated skin, or of a guessed sole where the feet have none."""
    if motion.skeleton.skin is not None:
        frames = np.arange(motion.frames[0], motion.frames[-1] + 1e-3)
        soles = np.array(sample_skin(meshes_of(armature), frames, SoleProbe(motion)))
        if np.isfinite(soles).any():
            return deepest(motion, frames, soles, ground)
    return deepest(motion, motion.frames, np.stack([leg.marks for leg in motion.legs], axis=1), ground)
