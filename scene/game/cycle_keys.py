"""A solved cycle as an action that repeats."""

from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from bpy.types import Action

from ...geometry.arrays import length
from ...geometry.ground import LevelGround
from ...solver.cycles.cycle import Cycle
from ...solver.posing.clearance import kept_off_ground
from ..animation.actions import keyed_action, store_checksums
from ..animation.bezier_fit import FineChannel, fitted
from ..animation.keys import Channel, rotation_property
from ..core import versions
from ..core.properties import read_property
from ..core.transaction import Transaction
from ..rig.hocks import hock_channels
from ..rig.placement import Placement
from ..state import saved_cycle
from ..walk.walk_keys import character_channels

_ROUNDING = 1e-5  # hip heights; a location that ends any further from its start is travel


def cycle_action(
    name: str, placement: Placement, static: list[Channel], cycle: Cycle, root_motion: bool, change: Transaction
) -> Action:
    rig, body, frames = placement.rig, placement.body, np.linspace(0, cycle.last_frame, len(cycle.motion.travel))
    motion = (cycle if root_motion else cycle.in_place()).moved(placement.floor_frame).motion
    motion = kept_off_ground(placement.body_in(motion), motion, LevelGround(float(placement.floor_frame[2, 3])))
    sampled = [*static, *character_channels(rig, body, motion, frames, placement.floor_frame)]
    sampled += hock_channels(
        rig, {bone: move @ body.from_rest for bone, move in motion.deltas.items()}, frames, sampled
    )
    slack = _ROUNDING * body.hip_height / float(length(rig.skeleton.world[:3, 0]))
    channels: list[Channel] = [*{channel.data_path: _looped(channel, slack) for channel in sampled}.values()]

    action = keyed_action(name, rig.armature, channels, change)
    for curve in versions.curves_of(action):
        if len(points := curve.keyframe_points) > 1:
            repeat: Any = curve.modifiers.new("CYCLES")
            repeat.mode_before = repeat.mode_after = "REPEAT" if points[-1].co.y == points[0].co.y else "REPEAT_OFFSET"
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, cycle.last_frame
    action.use_cyclic = action.use_fake_user = True
    store_checksums(action, name, change)

    feet = [leg.foot_bone or leg.links[-1].bone for leg in body.legs]
    action[saved_cycle.SPEED], action[saved_cycle.ROOT_MOTION] = cycle.speed, root_motion
    if not body.pelvis.bone:
        own_paths = ("location", rotation_property(rig.armature.rotation_mode))
        action[saved_cycle.HOME] = {path: read_property(rig.armature, path) for path in own_paths}
    if len(cycle.footfall_times):
        action[saved_cycle.DIRECTION] = cycle.direction
        times = zip(feet, cycle.footfall_times.tolist(), strict=True)
        footfalls = [{"foot": foot, "down": down, "up": up} for foot, (down, up) in times]
        action[saved_cycle.FOOTFALLS] = sorted(footfalls, key=itemgetter("down"))
    return action


def _looped(channel: Channel, slack: float) -> FineChannel:
    """Ending with exactly the slope that it starts with, and with the value too, unless it travels."""
    values, last = channel.values, channel.values[0]
    if channel.data_path.endswith("location"):
        values = np.where(np.ptp(values, axis=0) > slack, values, values[0])
        last = np.where(np.abs(values[-1] - values[0]) > slack, values[-1], values[0])
    elif channel.data_path.endswith("axis_angle") and values[0, 1:] @ values[-1, 1:] < 0:
        values = values * np.where(values[:, :1] < 0, -1, 1)  # The axis has changed sides, so the angle may not.
        last = values[0]
    fine = fitted(replace(channel, values=np.vstack([values[:-1], last])))
    seam = (fine.rises[0, :, 1] - fine.rises[-1, :, 0]) / 2
    fine.rises[[0, -1]] = np.column_stack([-seam, seam])
    return fine
