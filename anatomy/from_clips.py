"""What a character's own clips say about it: which way it faces, and how it stands.

A clip is each bone's basis (samples, bones, 4, 4), at even steps through an action.
"""

from collections.abc import Iterable

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, length, unit
from .bone_map import BoneMap, LegMap
from .skeleton import Skeleton
from .soles import body_axes, leg_joints

_AT_THE_FOOT = 0.25  # leg lengths
_LEAST_STEP, _LEAST_LIFT = 0.15, 0.02
_STEPPING = 0.5  # the correlation from which a clip is taken to walk or run


def facing_vote(skeleton: Skeleton, bone_map: BoneMap, clips: Iterable[Floats]) -> float:
    """From 1 if the clips go the way that the map faces, to -1 if they go backwards. 0 if none walks.

    A foot goes forwards while it is high and backwards while it is low, on the spot or not.
    """
    _, forward, up = body_axes(skeleton, bone_map).T
    votes = []
    for posed in map(skeleton.posed, clips):
        paths = [_foot_path(skeleton, leg, posed) for leg in bone_map.legs]
        vote, (left, right) = (
            np.mean([_foot_vote(path, forward, up) for path in paths]),
            (np.diff(each @ forward) for each in paths[:2]),
        )
        takes_turns = left @ right < -_STEPPING / 2 * length(left) * length(right)
        votes += [np.sign(vote)] * bool(takes_turns and abs(vote) > _STEPPING)
    return float(np.mean(votes)) if votes else 0.0


def _foot_path(skeleton: Skeleton, leg: LegMap, posed: Floats) -> Floats:
    """In leg lengths, from the hip. Of the foot and the controls beside it, it is that of the one that moves most."""
    joints = leg_joints(skeleton, leg)
    size = length(np.diff(joints, axis=0)).sum()
    near = np.flatnonzero(length(skeleton.rest[:, :3, 3] - joints[-1]) < _AT_THE_FOOT * size)
    bones = [skeleton.index[leg.foot or leg.segments[-1]], *near]
    paths = rotations.move(posed[:, bones] @ np.linalg.inv(skeleton.rest[bones]), joints[-1])
    paths = (paths - posed[:, skeleton.index[leg.segments[0]], None, :3, 3]) / size
    liveliest: Floats = paths[:, length(np.ptp(paths, axis=0)).argmax()]
    return liveliest


def _foot_vote(path: Floats, forward: Floats, up: Floats) -> float:
    ahead, height = path @ forward, path @ up
    if np.ptp(ahead) < _LEAST_STEP or np.ptp(height) < _LEAST_LIFT:
        return 0.0
    # A stiff leg is high at both ends of its swing, which says nothing.
    lift = (height - np.polyval(np.polyfit(ahead, height, 2), ahead))[1:-1]
    speed = ahead[2:] - ahead[:-2]
    return float(lift @ speed / (length(lift) * length(speed))) if np.ptp(lift) > _LEAST_LIFT else 0.0


def usual_pose(skeleton: Skeleton, clip: Floats) -> dict[str, Floats]:
    """Each bone's mean turn. A root keeps the heading that it starts with, and the tilt that it has on the whole."""
    turns = rotations.rotation_of(clip)
    left, _, right = np.linalg.svd(turns.mean(axis=0))
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    usual = left @ right
    for root in np.flatnonzero(skeleton.parents < 0):
        axes = rotations.rotation_of(skeleton.rest[root])
        world = axes @ turns[:, root]
        # What it turns about is the one direction that it keeps, or for a clip that never turns, any direction will do.
        kept = np.linalg.svd(world.mean(axis=0))
        usual[root] = axes.T @ rotations.between(world[0] @ kept[2][0], kept[0][:, 0]) @ world[0]
    return dict(zip(skeleton.names, usual, strict=True))


def with_flat_feet(standing: Skeleton, bone_map: BoneMap, posed: Floats) -> dict[str, Floats]:
    """The stance, with each foot tilted as it is when its ankle is lowest. `posed` is the clip in world space."""
    stance, up = dict(standing.stance), body_axes(standing, bone_map)[:, 2]
    for foot in (leg.foot for leg in bone_map.legs if leg.foot):
        own, now = posed[:, standing.index[foot]], rotations.rotation_of(standing.rest[standing.index[foot]])
        heights = own[:, :3, 3] @ up
        flat_up = unit((up @ rotations.rotation_of(own[heights <= np.quantile(heights, 0.2)])).mean(axis=0))
        stance[foot] = stance[foot] @ rotations.between(flat_up, up @ now)
    return stance
