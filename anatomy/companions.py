"""Skinned bones outside the bone map that belong to a part of the body without hanging from it.

An exported IK target that kept some of a paw's weights is one, and so is a heel that hangs from the shin.
"""

import numpy as np

from ..geometry.arrays import Floats, length
from .bone_map import BoneMap
from .skeleton import Skeleton, family

_SAME_JOINT, _TOUCHING = 1e-3, 0.02  # of the skin's size
_SOME, _MOSTLY = 0.02, 0.5  # of a vertex's weight
_POINTS_TRIED = 30


def companions(skeleton: Skeleton, bone_map: BoneMap) -> dict[str, str]:
    """For each such bone, the mapped bone that it has to move with. Its own children need no entry."""
    if skeleton.skin is None:
        return {}
    of_body = {above for bone in bone_map.bones for above in (bone, *skeleton.ancestors(bone))}
    is_carried = family(skeleton, bone_map.bones) > 0
    feet = {skeleton.index[leg.segments[-1]]: leg.foot for leg in bone_map.legs if leg.foot}
    digits = {bone for arm in bone_map.arms for bone in arm.digits}
    limbs, hosts = (
        tuple(bone for bone in each if bone not in digits) for each in (bone_map.limb_bones, bone_map.bones)
    )
    found, between = dict[str, str](), dict[str, str]()
    for i in np.flatnonzero(skeleton.deforms & (~is_carried | np.isin(skeleton.parents, list(feet)))):
        bone = skeleton.names[i]
        if bone in of_body:
            continue
        host = _at_its_joint(skeleton, bone, (feet[skeleton.parents[i]],) if is_carried[i] else limbs)
        if is_carried[i] and not host:  # as a shin's twist bone is; weights are slow to read on every update
            continue
        if (skeleton.skin.close_look[1] @ family(skeleton, (bone,))).max() >= _SOME:
            touched = host or _touched(skeleton, bone, hosts)
            found[bone] = touched and next(each for each in (touched, *skeleton.ancestors(touched)) if each in hosts)
            # The rest of a tail whose tip is on such a bone must not go on playing without it.
            between |= {touched: found[bone]} if touched != found[bone] else {}
    return between | {
        bone: host
        for bone, host in found.items()
        if host and not any(found.get(above) == host for above in skeleton.ancestors(bone))
    }


def _at_its_joint(skeleton: Skeleton, bone: str, hosts: tuple[str, ...]) -> str:
    near = _SAME_JOINT * _size(skeleton)
    return next((host for host in hosts if length(skeleton.head(host) - skeleton.head(bone)) < near), "")


def _touched(skeleton: Skeleton, bone: str, hosts: tuple[str, ...]) -> str:
    """Of the hosts and all that they carry, the bone whose skin this one's shares or adjoins most."""
    assert skeleton.skin
    points, weights = skeleton.skin.close_look
    on_body = np.flatnonzero(weights @ family(skeleton, hosts) > _MOSTLY)
    own = points[weights[:, skeleton.index[bone]] >= _SOME]  # A bone that only carries others touches nothing.
    apart: Floats = length(own[:: 1 + len(own) // _POINTS_TRIED, None] - points[on_body])
    is_touching = apart.min(axis=1, initial=np.inf) < _TOUCHING * _size(skeleton)
    if not is_touching.any():
        return ""
    shares = weights[on_body[apart[is_touching].argmin(axis=1)]].sum(axis=0) * family(skeleton, hosts)
    return skeleton.names[int(shares.argmax())]


def _size(skeleton: Skeleton) -> float:
    assert skeleton.skin
    return skeleton.skin.size
