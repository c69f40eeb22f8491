"""Judges a motion by the character's evaluated skin, and by what is under it in the scene."""

import bpy
import numpy as np
from bpy.types import Object

from ...analysis.contacts.records import ContactPattern
from ...analysis.skin.grounded import HEADROOM, GroundedSkin
from ...analysis.skin.verdict import Verdict, judge_skin
from ...geometry.arrays import Floats, Z
from ..core.progress import Progress
from ..core.sampling import disabled, scrubbing, visit
from ..core.units import scene_units
from ..rig.placement import gravity_for
from ..rig.read_skin import meshes_of
from ..rig.rig import Rig
from .skin_poses import SkinPoses
from .skin_sampling import sample_skin_motion
from .still_space import StillSpace


def check_skin(
    rig: Rig, poses: SkinPoses, still: StillSpace, pattern: ContactPattern, progress: Progress | None = None
) -> Verdict:
    skin = sample_skin_motion(poses, still, progress)
    grounded = GroundedSkin(skin, pattern, still.ground, gravity_for(rig), scene_units())
    is_on_deck = still.of_feet is not None and still.ground is None
    gaps = np.zeros(len(grounded.footholds)) if is_on_deck else _scenery_gaps(rig.armature, grounded)
    return judge_skin(grounded, gaps)


def _scenery_gaps(armature: Object, grounded: GroundedSkin) -> Floats:
    """(footholds,): how far the body is over the nearest surface beneath it, or NaN where there is none.

    It is asked only when no ground is named, so that a character on a stage or on stairs is not said to float.
    """
    scene, skin, gaps = bpy.context.scene, grounded.skin, np.full(len(grounded.footholds), np.nan)
    points = skin.readings.lowest_points[grounded.footholds]
    off_the_floor = np.flatnonzero(np.abs(points[..., 2].min(axis=1)) > grounded.touching)
    if grounded.named_ground or not len(off_the_floor):
        return gaps
    own = {*meshes_of(armature), *armature.children_recursive}
    with scrubbing([armature]), disabled(obj for obj in own if obj.type not in ("EMPTY", "ARMATURE")):
        for i in visit(skin.frames[grounded.footholds[off_the_floor]]):
            foothold, depsgraph = off_the_floor[i], bpy.context.evaluated_depsgraph_get()
            for point in points[foothold]:
                is_hit, hit, *_ = scene.ray_cast(depsgraph, point + HEADROOM * grounded.leg_length * Z, -Z)
                gaps[foothold] = np.fmin(gaps[foothold], point[2] - hit.z if is_hit else np.nan)
    return gaps
