"""Bake to Key Poses, from a dense bake."""

from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ...geometry import rotations
from ...geometry.arrays import Floats, length
from ...solver.body.body import Body
from ...solver.footfalls import Footfalls
from ...solver.key_poses import key_poses
from ..core import versions
from ..core.properties import split_path
from ..likeness.understudy import understudy
from ..rig.placement import read_placement
from ..rig.rig import Rig, read_rig
from ..rig.static_channels import with_movers
from ..state import saved_plan
from ..state.saved_walk import Walk
from .planted_feet import plant_feet
from .rehearsal import Rehearsal
from .roll_controls import foot_controls
from .still_root import needs_its_travel
from .thinning import SAMPLES, Thinning, joints_of

_SOLE_ASTRAY = 0.003  # leg lengths


def make_sparse(armature: Object, action: Action, walks: list[Walk]) -> list[str]:
    """`action` is a bake of these walks. Returns warnings."""
    rig, (first, last) = read_rig(armature), np.ceil(action.frame_range[:])
    body, footfalls = read_placement(rig).body, _footfalls(walks)
    leg_length = body.leg_length / float(length(rig.skeleton.world[:3, 0]))
    paths = [*dict.fromkeys(curve.data_path for walk in walks for curve in versions.curves_of(walk.action))]
    with understudy(armature, action) as player:
        rehearsal = Rehearsal(player, action, np.arange(first * SAMPLES, last * SAMPLES + 1) / SAMPLES)
        thinning = Thinning(rehearsal, rig, leg_length, joints_of(rehearsal, rig), key_poses(footfalls))
        feet = [foot for number in range(len(body.legs)) if (foot := foot_controls(player, rig, body, number))]
        has_controls = len(feet) == len(body.legs)
        rider = needs_its_travel(rig) if has_controls else ""
        if has_controls and not rider:
            soles, take_back = _soles(rehearsal, rig, body), rehearsal.remembered()
            cares = plant_feet(rehearsal, rig, feet, footfalls, leg_length)
            posed = (curve.data_path for curve in versions.curves_of(action) if split_path(curve.data_path)[0] in cares)
            thinning.thin([*paths, *posed], cares)
            is_planted = length(np.gradient(soles, axis=0)) < _SOLE_ASTRAY / SAMPLES * leg_length
            if length(_soles(rehearsal, rig, body) - soles)[is_planted].max(initial=0) < _SOLE_ASTRAY * leg_length:
                return []
            take_back()
        on_legs = {"", *with_movers(rig, [bone for leg in rig.bone_map.legs for bone in leg.bones])}
        thinning.thin([path for path in paths if split_path(path)[0] not in on_legs], {})
    cause = f"{rider} goes with the root bone" if rider else "this rig's feet would not hold with fewer"
    return [f"The legs keep a key on each frame, since {cause}"] * has_controls


def _soles(rehearsal: Rehearsal, rig: Rig, body: Body) -> Floats:
    """(samples, points, 3): the corners of each heel, and of each foot's toes."""
    skeleton, points = rig.skeleton, []
    parts = [(leg.foot_bone, (*leg.toe_bones, leg.foot_bone)[0]) for leg in body.legs]
    poses = rehearsal.poses(bone for pair in parts for bone in pair)
    for leg, pair in zip(body.legs, parts, strict=True):
        for bone, corners in zip(pair, (leg.foot.outline[:2], leg.foot.outline[-2:]), strict=True):
            to_bone = np.linalg.inv(leg.foot.to_foot @ body.from_rest @ skeleton.rest[skeleton.index[bone]])
            points.append(rotations.move(poses[bone][:, None], rotations.move(to_bone, corners)))
    return np.concatenate(points, axis=1)


def _footfalls(walks: list[Walk]) -> list[Footfalls]:
    """For each leg, those of all the walks, with frames for times. A later walk has the last word on a shared one."""
    joined: list[Footfalls] = []
    for walk in walks:
        timeline, own = saved_plan.load_timeline(walk), saved_plan.load_plan(walk, as_edited=True).footfalls
        own = [replace(falls, down=timeline.frame_at(falls.down), up=timeline.frame_at(falls.up)) for falls in own]
        if joined:
            own = [falls[int(falls.locate(timeline.frames[:1])[0][0]) :] for falls in own]
            own = [old[np.flatnonzero(old.up < new.down[0])] + new for old, new in zip(joined, own, strict=True)]
        joined = own
    return joined
