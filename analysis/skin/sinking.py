"""Parts that go into the ground, each under the name of its own bone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...anatomy.patches import SLICES
from ...anatomy.skeleton import family
from ..faults import Fault
from ..sampled_motion import SampledMotion
from .grounded import GroundedSkin

_VISIBLE = 0.02  # leg lengths
_AS_DEEP = 2e-6  # leg lengths


@dataclass(frozen=True)
class Dip:
    """The deepest that a part goes."""

    bone: str
    is_foot: bool
    depth: float  # negative if it stays clear
    frame: float
    vertex: int


def dips(grounded: GroundedSkin) -> list[Dip]:
    """One for each part that is ever over the ground, the deepest first."""
    skin, clearances = grounded.skin, grounded.clearances
    if clearances is None:
        return []
    regions = np.flatnonzero(np.isfinite(clearances).any(axis=0))
    # Of frames that are as deep as each other, such as a cycle's two ends, rounding must not choose.
    least = np.nanmin(clearances[:, regions], axis=0)
    moments = (clearances[:, regions] <= least + _AS_DEEP * grounded.leg_length).argmax(axis=0)
    depths, vertices = -clearances[moments, regions], skin.readings.lowest_vertices[moments, regions]
    deepest: dict[str, Dip] = {}
    for i in np.argsort(-depths):
        dip = Dip(skin.bone_of(vertices[[i]]), False, float(depths[i]), float(skin.frames[moments[i]]), vertices[i])
        if foot := _foot_of(grounded, dip.bone, regions[i]):
            dip = replace(dip, bone=foot, is_foot=True)
        deepest.setdefault(dip.bone, dip)
    return list(deepest.values())


def sinking_parts(grounded: GroundedSkin, found: list[Dip]) -> Iterator[Fault]:
    """Each foot that sinks, and the deepest bone of any other limb, such as a wing, or of the trunk."""
    if grounded.skin.is_guessed:
        return
    limbs_named = set()
    for dip in (dip for dip in found if dip.depth > _VISIBLE * grounded.leg_length):
        limb = _limb_of(grounded.skin.motion, dip.bone)
        if limb in limbs_named and not dip.is_foot:
            continue
        limbs_named.add(limb)
        skin = grounded.skin.probe.skin
        part = f"'{dip.bone}'" if dip.bone else "Skin that no bone moves"
        mesh = "" if dip.is_foot or len(skin.mesh_names) < 2 else f", in the mesh '{skin.mesh_of(dip.vertex)}',"
        message = f"{part}{mesh} sinks by {grounded.units.text(dip.depth)} at frame {dip.frame:.0f}"
        yield Fault("sinking", dip.bone, message, dip.frame, dip.depth)


def _foot_of(grounded: GroundedSkin, bone: str, region: int) -> str:
    """The name of the foot that this bone moves in this region, if it moves one."""
    skin, skeleton = grounded.skin, grounded.skin.motion.skeleton
    patch = skin.probe.patches[region // SLICES] if region < SLICES * len(skin.probe.patches) else None
    for leg in skin.motion.legs if bone else ():
        shin = leg.map.segments[-1:] if patch else ()  # A heel may be skinned to it.
        lowest_bones = (leg.name, *leg.map.toes, *shin)
        if family(skeleton, lowest_bones)[skeleton.index[bone]]:
            return leg.name
    return bone if patch and patch.is_paired and bone == skin.bone_of(patch.underside) else ""


def _limb_of(motion: SampledMotion, bone: str) -> str:
    """The bone at which this one's limb leaves the trunk. Empty for the trunk itself."""
    body, skeleton = motion.bone_map, motion.skeleton
    trunk = {body.pelvis, *body.spine, *body.neck, body.head} - {""}
    trunk |= {above for each in trunk for above in skeleton.ancestors(each)}
    lineage = [bone, *skeleton.ancestors(bone)] if bone else []
    return next((each for each in reversed(lineage) if each not in trunk), "")
