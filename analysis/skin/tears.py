"""Skin that is pulled apart, as when a bone is left behind or a vertex has no weights."""

from collections.abc import Iterator

from ...anatomy.trial_faults import STRETCHED
from ..faults import Fault
from .grounded import GroundedSkin


def torn_skin(grounded: GroundedSkin) -> Iterator[Fault]:
    """The worst tear. Of the bones at its two ends, one that the bone map leaves out is the likelier cause."""
    skin = grounded.skin
    worst = int(skin.readings.longest_tear.argmax())
    growth, frame = float(skin.readings.longest_tear[worst]), float(skin.frames[worst])
    if growth <= STRETCHED * skin.probe.body_size:
        return
    bones = [skin.bone_of(vertex) for vertex in skin.probe.skin.edges[skin.readings.torn_edge[worst]].reshape(2, 1)]
    mapped = skin.motion.bone_map.bones
    stray, other = sorted(bones, key=lambda bone: (bool(bone), bone in mapped))
    if not stray:
        where, remedy = f"at vertices {f'beside {other!r} ' if other else ''}that no bone moves", "Give them weights"
    elif stray == other:
        where, remedy = f"on '{stray}'", "Look at the weights there, and at the bone's scale"
    else:
        where, remedy = f"between '{stray}' and '{other}'", "Look at the weights there, and at what moves each bone"
    message = f"The skin tears {where}, by {grounded.units.text(growth)} at frame {frame:.0f}. {remedy}"
    yield Fault("torn_skin", stray or other, message, frame, growth)
