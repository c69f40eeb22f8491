"""The underside of a foot, from its skin where it has one and from its joints where it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..geometry import rotations
from ..geometry.arrays import Floats, Ints, X, Y, Z, across, cross, length, unit, vector
from .bone_map import BoneMap, LegMap
from .skeleton import Skeleton, family

_TILTS = np.radians(np.arange(-40, 40.1, 0.5))
_HULL_PITCHES, _HULL_ROLLS = np.meshgrid(np.radians([0, 2, *range(5, 101, 5)]), np.radians([-30, -8, 0, 8, 30]))
_LEVEL_ENOUGH = np.radians(2.5)
_UPRIGHT_PEG = np.cos(np.radians(35))
_PEG_SOLE = 0.5  # leg lengths above its end


@dataclass(frozen=True)
class Sole:
    """In world space, at rest."""

    points: Floats  # (n, 3) the foot's skin, or a made-up outline
    toe_share: Floats  # (n,) how far each point follows the toes instead of the foot
    axes: Floats  # columns: the right, forward and up of this foot when it lies flat
    ankle: Floats
    ball: Floats | None  # the joint that the toes bend at
    heel: Floats  # the back of the sole, on its plane
    tip: Floats  # the front of the sole, on its plane
    heel_on_shin: float  # how far the back of the sole follows the shin
    shin_share: Floats  # (n,) how far each point does
    weights: Mapping[str, Floats] = field(default_factory=dict)  # (n,) for each bone that moves any of the skin

    @cached_property
    def hull(self) -> Ints:
        """Those of the points that can be the first to touch a floor, however the foot and its toes are turned."""
        ways = [vector(np.sin(_HULL_ROLLS), way * np.sin(_HULL_PITCHES), -np.cos(_HULL_PITCHES)) for way in (-1, 1)]
        depths = self.points @ self.axes @ np.reshape(ways, (-1, 3)).T
        parts = [part for part in (self.toe_share < 0.5, self.toe_share >= 0.5) if part.any()]
        hull: Ints = np.unique([np.flatnonzero(part)[depths[part].argmax(axis=0)] for part in parts])
        return hull

    @cached_property
    def hull_weights(self) -> dict[str, Floats]:
        """For each bone that moves any point of the hull, its weight on each."""
        return {bone: each[self.hull] for bone, each in self.weights.items() if each[self.hull].any()}


def body_axes(skeleton: Skeleton, bone_map: BoneMap) -> Floats:
    """Columns: the body's right, forward and up at rest, in world space."""
    up = unit(skeleton.world[:3, :3] @ bone_map.up)
    forward = unit(across(skeleton.world[:3, :3] @ bone_map.forward, up))
    return np.array([cross(forward, up), forward, up]).T


def leg_joints(skeleton: Skeleton, leg: LegMap) -> Floats:
    """From the hip to the ankle, in world space, at rest."""
    end = skeleton.head(leg.foot) if leg.foot else skeleton.end_of(leg.segments[-1])
    return with_middle_joint(np.array([*map(skeleton.head, leg.segments), end]))


def with_middle_joint(joints: Floats) -> Floats:
    """A limb of one bone is taken to have a straight knee or elbow halfway along. `joints` is (..., joints, 3)."""
    return joints if joints.shape[-2] > 2 else np.insert(joints, 1, joints.mean(axis=-2), axis=-2)


def is_peg(skeleton: Skeleton, bone_map: BoneMap, leg: LegMap) -> bool:
    """Whether the leg has no foot, and stands on the end of its last bone as on a sole that cannot bend."""
    if leg.foot or len(leg.segments) != 2:
        return not leg.foot and len(leg.segments) == 1
    hip, knee, end = leg_joints(skeleton, leg)
    is_upright = min(unit(np.array([hip, knee]) - end) @ body_axes(skeleton, bone_map)[:, 2]) > _UPRIGHT_PEG
    return bool(skeleton.skin and is_upright)


def is_plantigrade(bone_map: BoneMap) -> bool:
    """Whether the body walks as people do: on two legs of two segments, with knees that point forwards."""
    legs = bone_map.legs
    return len(legs) == 2 and all(len(leg.segments) <= 2 and np.dot(leg.knee, bone_map.forward) > 0.5 for leg in legs)


def sole_of(skeleton: Skeleton, bone_map: BoneMap, leg: LegMap) -> Sole:
    sole: Sole = skeleton.soles.get((bone_map, leg)) or _find_sole(skeleton, bone_map, leg)
    skeleton.soles[bone_map, leg] = sole
    return sole


def _find_sole(skeleton: Skeleton, bone_map: BoneMap, leg: LegMap) -> Sole:
    joints, axes = leg_joints(skeleton, leg), body_axes(skeleton, bone_map)
    ankle, reach = joints[-1], float(length(np.diff(joints, axis=0)).sum())
    ball = np.mean([skeleton.head(toe) for toe in leg.toes], axis=0) if leg.toes else None
    skin = _foot_skin(skeleton, leg, _near_foot(skeleton, bone_map, leg, axes[:, 2], reach), ankle, axes[:, 2])
    if is_plantigrade(bone_map) and leg.foot:
        axes = _levelled(axes, skin[0]) if skin else _in_line_with_leg(axes, joints)
        axes = _along_foot(axes, ball - ankle if ball is not None else axes[:, 1], reach)
    points, toe_share = skin[:2] if skin else _outline(skeleton, bone_map, leg, axes, ankle, ball, reach)
    local = (points - ankle) @ axes
    floor = local[:, 2].min()
    low = local[:, 2] < floor + 0.03 * reach
    along = local[low, 1]
    heel, tip = (ankle + axes @ vector(0, y, floor) for y in (along.min(), along.max()))
    if not skin:
        return Sole(points, toe_share, axes, ankle, ball, heel, tip, 0.0, np.zeros(len(points)))
    weights = {skeleton.names[bone]: skin[3][:, bone] for bone in np.flatnonzero(skin[3].any(axis=0))}
    return Sole(points, toe_share, axes, ankle, ball, heel, tip, float(skin[2][low][along.argmin()]), skin[2], weights)


def sole_bones(skeleton: Skeleton, bone_map: BoneMap) -> tuple[str, ...]:
    """All the bones that move the skin of a sole."""
    return tuple(bone for leg in bone_map.legs for bone in sole_of(skeleton, bone_map, leg).hull_weights)


def _near_foot(skeleton: Skeleton, bone_map: BoneMap, leg: LegMap, up: Floats, reach: float) -> Ints:
    """The vertices whose weights are worth reading: low down, and not over by the other foot of the pair."""
    if skeleton.skin is None or not (leg.foot or is_peg(skeleton, bone_map, leg)):
        return np.empty(0, int)
    ankle, other = (leg_joints(skeleton, each)[-1] for each in (leg, bone_map.legs[bone_map.legs.index(leg) ^ 1]))
    low = np.flatnonzero(skeleton.skin.points @ up < ankle @ up + (0.05 if leg.foot else _PEG_SOLE) * reach)
    offsets, inwards = skeleton.skin.points[low] - ankle, other - ankle
    longest = (1.5 if len(bone_map.legs) == 2 else 0.8) * reach  # a cartoon's foot can be as long as its leg
    is_aside = offsets @ unit(inwards) < max(0.6 * float(length(inwards)), 0.1 * reach)
    return np.extract(is_aside & (length(offsets) < longest), low)


def _foot_skin(
    skeleton: Skeleton, leg: LegMap, near: Ints, ankle: Floats, up: Floats
) -> tuple[Floats, Floats, Floats, Floats] | None:
    """Points, how far each follows the toes, how far the shin, and its weights."""
    if skeleton.skin is None or not len(near):
        return None
    weights, on_foot = skeleton.skin.weights(near), _carried(skeleton, (leg.foot or leg.segments[-1],))
    on_toes = _carried(skeleton, leg.toes)
    toe_share, share = weights @ on_toes, weights @ np.maximum(on_toes, on_foot)
    # A heel is often weighted largely to the shin, and it still meets the ground.
    on_leg = weights @ np.maximum(family(skeleton, leg.segments[-1:]), on_foot)
    mine = (share > 0.5) | ((on_leg > 0.5) & ((skeleton.skin.points[near] - ankle) @ up < 0))
    if mine.sum() < 3:
        return None
    return skeleton.skin.points[near[mine]], toe_share[mine], (on_leg - share)[mine].clip(0), weights[mine]


def _carried(skeleton: Skeleton, bones: tuple[str, ...]) -> Floats:
    """Their family, and that of a heel or the mechanism at the same joints, which a rig may hang the digits from."""
    joints = np.array([skeleton.head(bone) for bone in bones]).reshape(-1, 1, 3)
    above = [skeleton.index[each] for bone in bones for each in skeleton.ancestors(bone)]
    others = np.flatnonzero(~(skeleton.deforms & np.isin(np.arange(len(skeleton.names)), above)))
    apart = length(skeleton.rest[others, :3, 3] - joints).min(axis=0, initial=np.inf)
    doubles = others[apart < 1e-4 * np.ptp(skeleton.rest[:, :3, 3], axis=0).max()]
    return family(skeleton, (*bones, *(skeleton.names[i] for i in doubles)))


def _levelled(axes: Floats, points: Floats) -> Floats:
    """Tilted as the foot would settle if it were dropped on a floor: some rest poses point or roll the feet."""
    for hinge, along, least in ((X, 1, _LEVEL_ENOUGH), (Y, 0, 3 * _LEVEL_ENOUGH)):
        local = points @ axes
        local -= (local.min(axis=0) + local.max(axis=0)) / 2
        turns = rotations.about(hinge, _TILTS)
        centre_height = -(local @ turns[:, :, 2].T).min(axis=0)
        best = centre_height.argmin()
        gain = centre_height[len(_TILTS) // 2] - centre_height[best]
        has_flat = 0 < best < len(_TILTS) - 1 and gain > 0.15 * np.ptp(local[:, along]) * abs(_TILTS[best])
        if has_flat and abs(_TILTS[best]) > least:
            axes = axes @ turns[best]
    return axes


def _in_line_with_leg(axes: Floats, joints: Floats) -> Floats:
    """Captured skeletons spread their legs at rest, feet and all."""
    up_the_leg = across(joints[0] - joints[-1], axes[:, 1])
    spread = np.arccos(np.clip(unit(up_the_leg) @ axes[:, 2], -1, 1)) > np.radians(12)
    return rotations.between(axes[:, 2], up_the_leg) @ axes if spread else axes


def _along_foot(axes: Floats, to_ball: Floats, reach: float) -> Floats:
    right, forward, _ = to_ball @ axes
    return axes @ rotations.about(Z, -np.arctan2(right, forward)) if forward > max(abs(right), 0.06 * reach) else axes


def _outline(
    skeleton: Skeleton, bone_map: BoneMap, leg: LegMap, axes: Floats, ankle: Floats, ball: Floats | None, reach: float
) -> tuple[Floats, Floats]:
    """A sole in the usual proportions, for a foot with no skin."""
    if not leg.foot:
        return ankle[None], np.zeros(1)
    long_foot = is_plantigrade(bone_map)
    _, ball_ahead, ball_up = (ball - ankle) @ axes if ball is not None else (0, reach * (0.15 if long_foot else 0), 0)
    lowest_joint = min(0.0, ball_up)
    origin_up = (skeleton.world[:3, 3] - ankle) @ body_axes(skeleton, bone_map)[:, 2]
    usual_gap = reach * (0.025 if ball is not None else 0.09 if long_foot else 0.0)
    floor = origin_up if -0.01 * reach <= lowest_joint - origin_up <= 0.2 * reach else lowest_joint - usual_gap
    back = -0.07 * reach if long_foot else 0.0
    front = max(ball_ahead, 0) + (0.07 * reach if long_foot or ball is not None else -0.7 * floor)
    joints = skeleton.rest[_carried(skeleton, (leg.foot, *leg.toes)) * skeleton.deforms > 0, :3, 3]
    front = float(((joints - ankle) @ axes[:, 1]).max(initial=float(front)))  # A bird's toes are long.
    half_width = 0.3 * min(front - back, 0.15 * reach)
    corners = np.array([(x, y, floor) for y in (back, front) for x in (-half_width, half_width)])
    return ankle + corners @ axes.T, np.array([0, 0, 1, 1.0]) * (ball is not None)
