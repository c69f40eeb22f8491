"""A solved cycle as an action that repeats, or a transition as one that plays once."""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from bpy.types import Action

from ...geometry.arrays import length
from ...solver.cycles.cycle import SAMPLES_PER_FRAME, Cycle, in_place, moved
from ...solver.cycles.transitions import Transition
from ..animation.actions import keyed_action, store_checksums
from ..animation.bezier_fit import FineChannel, fitted
from ..animation.keys import Channel, rotation_property
from ..core import versions
from ..core.properties import read_property
from ..core.transaction import Transaction
from ..rig.hocks import hock_channels
from ..state import saved_cycle
from ..walk.walk_keys import character_channels
from .off_the_floor import Trimmings

_ROUNDING = 1e-5  # hip heights; a location that ends any further from its start is travel


def clip_action(
    name: str,
    trimmings: Trimmings,
    static: list[Channel],
    clip: Cycle | Transition,
    root_motion: bool,
    change: Transaction,
) -> Action:
    placement = trimmings.placement
    rig, body, loops = placement.rig, placement.body, isinstance(clip, Cycle)
    motion = trimmings.off_the_floor(clip)
    last_frame = len(motion.travel) // SAMPLES_PER_FRAME
    frames = np.linspace(0, last_frame, len(motion.travel))
    motion = moved(motion if root_motion else in_place(motion), placement.floor_frame)
    sampled = [*static, *character_channels(rig, body, motion, frames, placement.floor_frame)]
    sampled += hock_channels(
        rig, {bone: move @ body.from_rest for bone, move in motion.deltas.items()}, frames, sampled
    )
    slack = _ROUNDING * body.hip_height / float(length(rig.skeleton.world[:3, 0]))
    keyed = partial(_looped, slack=slack) if loops else fitted
    channels: list[Channel] = [*{channel.data_path: keyed(channel) for channel in sampled}.values()]

    action = keyed_action(name, rig.armature, channels, change)
    for curve in versions.curves_of(action) if loops else ():
        if len(points := curve.keyframe_points) > 1:
            repeat: Any = curve.modifiers.new("CYCLES")
            repeat.mode_before = repeat.mode_after = "REPEAT" if points[-1].co.y == points[0].co.y else "REPEAT_OFFSET"
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, last_frame
    action.use_cyclic, action.use_fake_user = loops, True
    store_checksums(action, name, change)

    feet = [leg.foot_bone or leg.links[-1].bone for leg in body.legs]
    action[saved_cycle.SPEED], action[saved_cycle.ROOT_MOTION] = clip.speed, root_motion
    if not body.pelvis.bone:
        own_paths = ("location", rotation_property(rig.armature.rotation_mode))
        action[saved_cycle.HOME] = {path: read_property(rig.armature, path) for path in own_paths}
    if clip.contacts:
        footfalls = [{"foot": feet[leg], "down": down, "up": up} for leg, down, up in clip.contacts]
        action[saved_cycle.FOOTFALLS] = sorted(footfalls, key=itemgetter("down"))
    if isinstance(clip, Cycle) and clip.speed:
        action[saved_cycle.DIRECTION] = clip.order.direction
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
