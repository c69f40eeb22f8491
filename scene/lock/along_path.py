"""Repeats a cycle along a path, at the speed that its feet imply."""

import math
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, Object

from ...analysis.looping import LONGEST_LOOP_SECONDS, frames_to_close
from ...analysis.sampled_motion import SampledMotion
from ...errors import Refusal
from ...geometry.arrays import Floats, length
from ...solver.locking.clip import TravellingClip, cycle_velocity, sent_along
from ...solver.planning.path import Path, along
from ..animation import keys
from ..animation.keys import Channel
from ..core.sampling import MOST_FRAMES, frames_per_second
from ..core.transaction import Transaction, transaction
from ..measure.playback import sample_motion
from ..rig.rig import Rig
from ..world.paths import polyline_of
from .source_action import closed_cycle, cycle_frames, key_frames, play_channels, repeated


@dataclass(frozen=True)
class PathPlayback:
    frames: Floats
    velocity: Floats  # of the cycle, as it stands
    path: Path
    warnings: tuple[str, ...]

    def clip(self, motion: SampledMotion) -> TravellingClip:
        if length(np.ptp(motion.hips[:, :2], axis=0)) > motion.leg_length:
            raise _not_in_place()
        return sent_along(motion, self.velocity, self.path)


def find_path(name: str) -> Object | None:
    path = bpy.data.objects.get(name) if name else None
    if name and path is None:
        raise Refusal(f"There is no object named '{name}' to be the path. Check its name in the Outliner")
    return path


def play_along_path(rig: Rig, curve: Object, change: Transaction) -> tuple[Action, PathPlayback]:
    """An action that repeats the cycle in place from the scene's start, until the path or the scene ends."""
    if curve.type != "CURVE":
        raise Refusal(f"The path '{curve.name}' is not a curve. Choose a curve, or leave the path empty")
    with transaction() as scratch:
        scene, (points, closed) = bpy.context.scene, polyline_of(curve, scratch)
    cycle = _cycle(rig)
    action = play_channels(rig.armature, cycle, change)
    start, end = cycle[0].frames[[0, -1]]
    once = sample_motion(rig, np.linspace(start, end, len(cycle[0].frames)))
    velocity = cycle_velocity(once)
    if velocity is None:
        raise _not_in_place()

    per_frame = float(length(velocity)) / frames_per_second()
    first, last = scene.frame_start, min(scene.frame_end, scene.frame_start + MOST_FRAMES - 1)
    path = along(points * (1, 1, 0), closed, once.leg_length, 0, (last - first) * per_frame)
    arrival = math.inf if closed else first + math.floor(path.end / per_frame)
    if min(arrival, last) - first < max(3, (end - start) / 2):
        short = f"The path '{curve.name}'" if arrival < last else "The scene's frame range"
        raise Refusal(f"{short} is too short for a step of this cycle. Lengthen it")
    unfinished = (
        f"The scene ends before the path does. End it at frame {arrival} and press Update Walk to go all the way"
    )
    frames = key_frames(first, int(min(arrival, last)))
    keys.write(action, repeated(cycle, frames))
    action.update_tag()
    return action, PathPlayback(frames, velocity, path, (unfinished,) if last < arrival < math.inf else ())


def _cycle(rig: Rig) -> list[Channel]:
    """Some cycles end on their first pose again, and some a frame before it."""
    frames = cycle_frames(rig)
    if np.ptp(frames) <= LONGEST_LOOP_SECONDS * frames_per_second():
        gap = frames_to_close(sample_motion(rig, frames))
        if gap is not None:
            return closed_cycle(rig.armature, frames, gap)
    raise Refusal(
        f"What '{rig.armature.name}' plays is not a cycle, so it cannot be repeated along a path. Give the action a "
        "manual frame range that ends on the pose that it starts with, or leave the path empty"
    )


def _not_in_place() -> Refusal:
    return Refusal(
        "The cycle does not walk on the spot, so it has no speed for the path. Choose a walk or a run, and turn off "
        "any constraint or parent that moves the character; or leave the path empty to lock it as it plays"
    )
