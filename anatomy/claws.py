"""A crab's claws often rest on the floor as it was modelled. They are no legs, and are carried clear of it."""

from .bone_map import BoneMap
from .detection.hints import meanings
from .skeleton import Skeleton

_FEWEST_LEGS = 6  # On fewer, what is called an arm is likely a foreleg.


def claws(skeleton: Skeleton, bone_map: BoneMap) -> tuple[str, ...]:
    """Their bones. Only names tell them from legs that were not found."""
    if len(bone_map.legs) < _FEWEST_LEGS:
        return ()
    mapped = set(bone_map.bones)
    return tuple(bone for bone in skeleton.names if "arm" in meanings(bone) and bone not in mapped)
