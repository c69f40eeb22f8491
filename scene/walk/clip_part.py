"""Keys for the part of a body that a walk leaves to a clip, such as everything above the waist."""

from collections import defaultdict

import numpy as np
from bpy.types import Action, FCurve

from ...anatomy.skeleton import family
from ...errors import Refusal
from ...geometry.arrays import Floats
from ..animation.keys import Channel, without_spins
from ..core import versions
from ..core.properties import read_property, split_path
from ..rig.rig import Rig
from ..rig.static_channels import with_movers

_LOOPS_WITHIN = 0.05  # in a channel's own unit, between its first value and its last


def clip_channels(rig: Rig, clip: Action | None, part: str, frames: Floats) -> list[Channel]:
    """A clip that ends as it starts is repeated, in step from walk to walk. Any other plays once, and then holds."""
    if clip is None:
        return []
    bones, curves = _bones_of(rig, part), defaultdict[str, list[FCurve]](list)
    for curve in versions.fitting_curves(clip, rig.armature):
        if split_path(curve.data_path)[0] in bones and not curve.mute:
            curves[curve.data_path].append(curve)
    channels, (start, end) = [], clip.frame_range[:]
    values = {path: value for path in curves if (value := read_property(rig.armature, path))}
    if not values:
        raise Refusal(
            f"The clip '{clip.name}' has no keys for the {part.replace('_', ' ').lower()} of '{rig.armature.name}'. "
            "Choose another clip or another part, or clear the clip"
        )
    loops = end > start and all(_ends_as_it_starts(curves[path], start, end) for path in values)
    played = start + (frames - start) % (end - start) if loops else np.minimum(start + frames - frames[0], end)
    times, rows = np.unique(played, return_inverse=True)
    for path, value in values.items():
        table = np.tile(value, (len(times), 1))
        for curve in (each for each in curves[path] if each.array_index < len(value)):
            table[:, curve.array_index] = [*map(curve.evaluate, times.tolist())]
        channels.append(without_spins(Channel(path, frames, table[rows], split_path(path)[0])))
    return channels


def _bones_of(rig: Rig, part: str) -> set[str]:
    """With their controls and all that they carry, but none that also moves the rest of the body."""
    body = rig.bone_map
    left, right = ([bone for arm in body.arms if arm.side == side for bone in arm.bones] for side in ("LEFT", "RIGHT"))
    head = [*body.neck, *filter(None, [body.head])]
    mapped = {
        "UPPER_BODY": [*body.spine, *head, *left, *right],
        "ARMS": [*left, *right],
        "LEFT_ARM": left,
        "RIGHT_ARM": right,
        "HEAD": head,
        "TAIL": list(body.tail),
    }[part]
    carried = {rig.skeleton.names[i] for i in np.flatnonzero(family(rig.skeleton, tuple(mapped)))}
    return (with_movers(rig, mapped) | carried) - with_movers(rig, [bone for bone in body.bones if bone not in mapped])


def _ends_as_it_starts(curves: list[FCurve], start: float, end: float) -> bool:
    first, last = (np.array([curve.evaluate(frame) for curve in curves]) for frame in (start, end))
    signs = (1, -1) if curves[0].data_path.endswith("quaternion") else (1,)
    return any(np.abs(first - sign * last).max() < _LOOPS_WITHIN * max(1, np.abs(first).max()) for sign in signs)
