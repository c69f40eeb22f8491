"""The frames on which an animator would key a walk."""

from bisect import bisect, insort

import numpy as np

from ..geometry.arrays import Floats
from ..geometry.signals import lerp
from .footfalls import Footfalls

KEYFRAME, EXTREME, BREAKDOWN = 0, 1, 2  # Blender's numbers for the types of key
_MOST_A_STRIDE = 12
_PASSING, _UP = 0.42, 0.75  # of a swing


def key_poses(footfalls: list[Footfalls]) -> dict[int, int]:
    """The type of key by frame: contacts, downs, passings and ups. `footfalls` are in frames.

    Where two come too close together, the kind that is named first is kept.
    """
    swings = np.vstack([np.column_stack([falls.up[:-1], falls.down[1:]]) for falls in footfalls])
    strides = np.concatenate([np.diff(falls.down[1:]) for falls in footfalls])
    nearest = max(2, round(float(np.median(strides)) / _MOST_A_STRIDE)) if len(strides) else 2
    lifts, landings = swings.T
    kinds: list[tuple[Floats, int]] = [(np.ceil(landings), KEYFRAME), (np.floor(lifts), EXTREME)]
    kinds += [(lerp(lifts, landings, _PASSING), BREAKDOWN), (lerp(lifts, landings, _UP), EXTREME)]
    poses, taken = dict[int, int](), list[int]()
    for frames, kind in kinds:
        for frame in np.rint(np.sort(frames)).astype(int).tolist():
            at = bisect(taken, frame)
            if all(abs(frame - other) >= nearest for other in taken[max(at - 1, 0) : at + 1]):
                poses[frame] = kind
                insort(taken, frame)
    return poses
