"""The bones that a game needs, as one hierarchy."""

from collections.abc import Collection

import numpy as np

from ..geometry.arrays import length, unit
from .bone_map import BoneMap
from .detection.hints import meanings
from .skeleton import Skeleton, family

_ENGINES_IK = "ik_"  # how Unreal's skeletons, and their many imitations, start the names of their IK bones
_AT_THE_JOINT = 0.1  # of the length of the shin or the forearm


def own_parents(skeleton: Skeleton) -> dict[str, str]:
    """The parent of every bone ("" for none), parents first."""
    lines = {name: skeleton.ancestors(name) for name in skeleton.names}
    return {name: next(iter(lines[name]), "") for name in sorted(lines, key=lambda name: len(lines[name]))}


def game_parents(
    skeleton: Skeleton, holders: Collection[str], driven: Collection[str], targets: Collection[str]
) -> dict[str, str]:
    """The parent of each bone to keep ("" for none), parents first.

    Kept are the deform bones, the `holders` of rigid parts, the sockets, and the roots above them, which carry root
    motion. `driven` bones have constraints, and those aim at the `targets`.
    A control rig hangs its deform bones from mechanisms: there the kept bone in the mechanism's place is the parent.
    """
    used = [name for name, deforms in zip(skeleton.names, skeleton.deforms, strict=True) if deforms or name in holders]
    roots = [[name, *skeleton.ancestors(name)][-1] for name in used]
    free = [root for root in roots if root not in driven and root not in used]
    roots = [root for root in roots if root not in driven] if free else roots  # The others only switch spaces.
    parents = dict.fromkeys([*roots, *used, *_sockets(skeleton, [*used, *targets], used)] or skeleton.names, "")
    orphans = []
    for name in parents:
        above = skeleton.ancestors(name)
        if above and above[0] in parents:
            parents[name] = above[0]
        else:
            orphans.append(name)
    for name in orphans:
        candidates = (each for above in skeleton.ancestors(name) for each in _in_place_of(skeleton, above, parents))
        otherwise = free[0] if free and skeleton.ancestors(name) else ""
        parents[name] = next((each for each in candidates if name not in _lineage(each, parents)), otherwise)
    return dict(sorted(parents.items(), key=lambda pair: len(_lineage(pair[0], parents))))


def ik_bones(skeleton: Skeleton, bone_map: BoneMap) -> dict[str, str]:
    """The foot or hand of each bone that is named for IK, and rests at its joint without hanging from the body."""
    ends = [(leg.segments[-1], leg.foot) for leg in bone_map.legs] + [(arm.forearm, arm.hand) for arm in bone_map.arms]
    is_free = family(skeleton, bone_map.bones) == 0
    named = [name for name, free in zip(skeleton.names, is_free, strict=True) if free and "ik" in meanings(name)]
    return {
        name: end
        for above, end in filter(all, ends)
        for name in named
        if length(skeleton.head(name) - skeleton.head(end))
        < _AT_THE_JOINT * length(skeleton.head(above) - skeleton.head(end))
    }


def _sockets(skeleton: Skeleton, working: list[str], used: Collection[str]) -> list[str]:
    """The bones that are there for a game to read: an engine's IK bones, and those that hang from the skeleton and
    move none of the `working` ones."""
    busy = {each for name in working if name in skeleton.index for each in (name, *skeleton.ancestors(name))}
    idle = [name for name in skeleton.names if name not in busy and "mechanism" not in meanings(name)]
    hanging = [name for name in idle if not busy.isdisjoint(skeleton.ancestors(name))] if used else []
    return hanging + [name for name in skeleton.names if used and name.lower().startswith(_ENGINES_IK)]


def _in_place_of(skeleton: Skeleton, bone: str, kept: Collection[str]) -> list[str]:
    """The bone itself if it is kept, or else the kept bones that start where it does and point the same way."""
    if bone in kept:
        return [bone]
    i, heads = skeleton.index[bone], skeleton.rest[:, :3, 3]
    axes = skeleton.tails - heads
    same = (length(heads - heads[i]) < 0.01 * length(axes[i])) & (unit(axes) @ unit(axes[i]) > 0.99)
    return [skeleton.names[j] for j in np.flatnonzero(same) if skeleton.names[j] in kept]


def _lineage(bone: str, parents: dict[str, str]) -> list[str]:
    line = [bone]
    while parents[line[-1]]:
        line.append(parents[line[-1]])
    return line
