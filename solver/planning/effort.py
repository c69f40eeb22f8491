"""How much harder than the level each part of a path is: slopes, stairs and corners."""

import numpy as np

from ...geometry.arrays import Floats
from ...geometry.signals import lerp, linearstep, smooth, smooth_above, smoothstep
from ..body.body import Body
from ..terrain.ground_profile import GroundProfile
from .jump import Jump
from .natural_pace import natural_speed
from .path import Path
from .request import TrajectoryRequest
from .stretch import Stretch, from_start

# How a body eases off at its natural speed.
_STAIRS_A_BEAT = 0.52
_EASY_TURN, _HARD_TURN = 0.8, 2.8  # radians in one hip height of the path
_HARD_TURN_COST = 1.3  # the speed is divided by 1 plus this
# What a runner's feet can do: shares of gravity, and radians a beat.
_MOST_SIDEWAYS_PUSH, _MOST_FORWARD_PUSH, _QUICKEST_TURN = 0.42, 0.3, 0.58
_RUNNING = 0.35, 0.55  # Froude numbers, over which those come to bind
_SLOPE_BLUR, _EFFORT_BLUR = 0.3, 0.2  # hip heights
_BESIDE_A_JUMP = 0.1, 2.0  # likewise


def cost_along(
    whole: Stretch, request: TrajectoryRequest, path: Path, profile: GroundProfile, speed: Floats, jumps: list[Jump]
) -> Floats:
    """Where the going is hard, each unit of distance costs more of what the body would cover on the level.

    `speed` is what was asked at each distance. A speed that was set gives way only to what a runner's feet can push.
    """
    body = whole.body
    effort = lerp(1, speed / _cornering(body, path), linearstep(body.froude_at(speed), *_RUNNING))
    if not (request.speed or request.keyed_speed):
        effort = np.maximum(effort, _effort(body, path, profile, natural_speed(body, whole.settings)))
    for jump in jumps:  # It has a speed of its own.
        away = np.maximum(jump.start - path.distance, path.distance - jump.end) / body.hip_height
        effort = lerp(1, effort, smoothstep(away, *_BESIDE_A_JUMP))
    return from_start(path.distance, np.maximum(effort, 1))


def _cornering(body: Body, path: Path) -> Floats:
    """The highest speed at each distance: for the bend there, to brake for the next, and to gather from the last."""
    bend = np.maximum(np.abs(np.gradient(path.heading, path.spacing)), 1e-9 / body.hip_height)
    squared = np.minimum(_MOST_SIDEWAYS_PUSH * body.gravity / bend, (_QUICKEST_TURN / body.beat_s / bend) ** 2)
    gain = 2 * _MOST_FORWARD_PUSH * body.gravity * path.distance
    gathering = np.minimum.accumulate(squared - gain) + gain
    braking = np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain
    slowness = smooth(np.minimum(gathering, braking) ** -0.5, _EFFORT_BLUR * body.hip_height / path.spacing)
    highest: Floats = 1 / np.maximum(slowness, 1e-9)
    return highest


def _effort(body: Body, path: Path, profile: GroundProfile, cruise: float) -> Floats:
    """What a body's speed is divided by at each distance: 1 on the level, and more on slopes, stairs and corners."""
    samples_per_size = body.hip_height / path.spacing
    slope = np.abs(np.gradient(smooth(profile.height, _SLOPE_BLUR * samples_per_size), path.spacing))
    turn = np.abs(np.gradient(path.heading, path.spacing)) * body.hip_height
    effort = (1 + np.minimum(slope, 1)) * (1 + _HARD_TURN_COST * linearstep(turn, _EASY_TURN, _HARD_TURN))
    if len(profile.treads):
        depth = profile.tread_depth
        stair_speed = _STAIRS_A_BEAT * np.maximum(depth, 1e-9) / body.beat_s
        effort = np.where(depth > 0, np.maximum(cruise / stair_speed, 1), effort)
    return smooth_above(effort, _EFFORT_BLUR * samples_per_size)
