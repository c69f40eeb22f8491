"""From a skeleton at rest to the body that the solver walks: upright, on its soles, in its own space."""

from itertools import product

import numpy as np

from ...anatomy.bone_map import ArmMap, BoneMap, LegMap
from ...anatomy.skeleton import Skeleton, family
from ...anatomy.soles import Sole, body_axes, is_peg, is_plantigrade, leg_joints, sole_of
from ...geometry import rotations
from ...geometry.arrays import Floats, Z, length, unit, vector
from ...geometry.signals import linearstep
from .appendages import appendages_of
from .body import IMAGINARY, Arm, Body, Leg, Link
from .cage import cage_of
from .foot import Foot
from .leg_ik import LegChain

_SIDE = {"LEFT": -1, "RIGHT": 1}
_SKIN_GIVE = 0.0042  # leg lengths
_STRIKING = np.radians(10.0)  # the roll at which the heel's point of contact is found
_MOST_HEEL_LAG = 0.018  # leg lengths; with more, the foot's own skin would be seen to slide instead
_ROCKING_HEEL_LAG = 0.036  # leg lengths; with more, most of the heel's slide would be left
_BOOT_HEELS = 0.025, 0.1  # leg lengths behind the ankle, times the weight on the shin: from a foot to all boot
_CROWN_OVER_JOINTS = 1.1  # a body's height, in heights of its joints, where it has no skin

# Where a foot stands.
_ANKLE_BEHIND_HIP = 0.03  # leg lengths, in a person
_UNDER_THE_BODY = 0.8  # An ankle that is less far out than this share of its depth is under the hip, and not sprawled.
_REST_LEAD_KEPT = 0.4  # of how far such a foot is ahead of its hip at rest
_SPRAWLED_STRETCH = 0.84  # the share of its reach that a sprawled leg may stand at

# How a leg of three or more segments folds in the air, in radians.
_HINGE_ACROSS = 0.8  # the cosine from which a hinge counts as lying across the body
_LEAST_FOLD, _POINTS_BACK = 0.5, 0.15
_FOLDS_BELOW_ELBOW, _HOCK_FOLD_SHARE = np.array([1.5, 1.0, 0.6]), 0.8

# Which points of a foot's skin are kept.
_ROLLED_PITCHES, _BENT_TOES = np.radians(np.arange(-100, 71, 5)), np.radians([[-20.0], [-40.0]])
_SIDEWAYS = [(1, 0, 0), (-1, 0, 0), (1, 0, 2), (-1, 0, 2)]

# What an arm has to miss and to carry. Lengths are in arm lengths.
_SHORTEST_LOAD = 0.8
_ARM_RADIUS = 0.085
_CLEARANCE_RANGE = np.radians([5.0, 45.0])
_FLANK_TOP, _FLANK_BOTTOM, _FLANK_BELOW_HIP = 0.45, 1.2, 0.15  # below the shoulder, twice; and below the hip
_GUESSED_FLANK = 1.8  # times as far out as the hip joint, where there is no skin
_MOSTLY, _HARDLY = 0.5, 0.1  # of a vertex's weight
_TRUNK_SAMPLES, _FIRST_TRUNK_SAMPLES = 250, 10

# A tail's droop.
_STRAIGHT_OUT = 0.25  # radians from level
_TAIL_ROOM = 6 / 13  # the share of its root's height that it may hang by
_DROOP_AT_THE_END, _MOST_DROOP = 2.2, 1.45  # times the droop of the whole; radians

_COMPASS = np.array([*np.eye(3), *-np.eye(3), *product((-1, 1), repeat=3)])
_BEARINGS = np.array([np.cos(np.radians(np.arange(0, 360, 15))), np.sin(np.radians(np.arange(0, 360, 15)))])


def build_body(skeleton: Skeleton, bone_map: BoneMap, gravity: float) -> Body:
    """Measures the mapped bones and the skin, and puts them in body space. Gravity is in Blender units."""
    soles = [sole_of(skeleton, bone_map, leg) for leg in bone_map.legs]
    from_rest = _body_space(skeleton, bone_map, soles)

    def chain(parent: str, bones: tuple[str, ...]) -> tuple[Link, ...]:
        return _chain(skeleton, from_rest, parent, bones)

    # Some rigs hang the arms from the first neck bone, which then belongs to the chest.
    above_arms = {bone for arm in bone_map.arms for bone in skeleton.ancestors(arm.upper_arm)}
    spine = (*bone_map.spine, *(bone for bone in bone_map.neck if bone in above_arms))
    neck = tuple(bone for bone in (*bone_map.neck, bone_map.head) if bone and bone not in spine)
    trunk, last = (bone_map.pelvis, *spine), len(bone_map.legs) // 2 - 1
    usual_carriers = [trunk[round(number // 2 / max(last, 1) * len(spine))] for number in range(len(bone_map.legs))]
    tail = chain(bone_map.pelvis, bone_map.tail)
    return Body(
        from_rest=from_rest,
        gravity=gravity,
        plantigrade=is_plantigrade(bone_map),
        pelvis=Link(bone_map.pelvis, "", np.zeros(3)),
        spine=chain(bone_map.pelvis, spine),
        neck=chain(trunk[-1], neck),
        tail=tail,
        tail_droop=_tail_droop(tail) if len(bone_map.legs) == 4 else 0.0,
        legs=tuple(
            _leg(skeleton, bone_map, from_rest, leg, sole, _carrier(skeleton, leg.segments[0], trunk, usual))
            for leg, sole, usual in zip(bone_map.legs, soles, usual_carriers, strict=True)
        ),
        arms=tuple(
            _arm(skeleton, bone_map, from_rest, arm, _carrier(skeleton, arm.upper_arm, trunk, trunk[-1]))
            for arm in bone_map.arms
        ),
        appendages=tuple(appendages_of(skeleton, bone_map, from_rest)),
    )


def height_of(skeleton: Skeleton, bone_map: BoneMap) -> float:
    """From the soles to the crown, at rest."""
    joints = skeleton.rest[[skeleton.index[b] for b in bone_map.bones], :3, 3]
    up = body_axes(skeleton, bone_map)[:, 2]
    return float(np.ptp(skeleton.skin.points @ up) if skeleton.skin else _CROWN_OVER_JOINTS * np.ptp(joints @ up))


def _body_space(skeleton: Skeleton, bone_map: BoneMap, soles: list[Sole]) -> Floats:
    axes = body_axes(skeleton, bone_map)
    hips = np.mean([skeleton.head(leg.segments[0]) for leg in bone_map.legs[:2]], axis=0)
    if is_plantigrade(bone_map):  # However the legs are spread or bent at rest, the body stands on straight ones.
        steps = np.diff(leg_joints(skeleton, bone_map.legs[0]), axis=0)
        upright = 1.0 if bone_map.legs[0].foot else -unit(steps[-1]) @ axes[:, 2]  # A peg keeps its slant.
        hip_height = float(upright * length(steps).sum() + (soles[0].ankle - soles[0].heel) @ soles[0].axes[:, 2])
    else:
        hip_height = float(np.median([((hips - sole.points) @ axes[:, 2]).max() for sole in soles]))
    return rotations.carrying(axes.T, hips, vector(0, 0, hip_height))


def _chain(skeleton: Skeleton, from_rest: Floats, parent: str, bones: tuple[str, ...]) -> tuple[Link, ...]:
    pairs = zip(bones, (parent, *bones), strict=False)
    return tuple(Link(bone, above, rotations.move(from_rest, skeleton.head(bone))) for bone, above in pairs)


def _carrier(skeleton: Skeleton, bone: str, trunk: tuple[str, ...], usual: str) -> str:
    """The trunk bone that a limb hangs from. On a control rig, constraints may do that instead of parents."""
    return next((above for above in skeleton.ancestors(bone) if above in trunk), usual)


def _leg(skeleton: Skeleton, bone_map: BoneMap, from_rest: Floats, leg: LegMap, sole: Sole, carrier: str) -> Leg:
    joints = rotations.move(from_rest, leg_joints(skeleton, leg))
    chain = LegChain(joints, unit(from_rest[:3, :3] @ skeleton.world[:3, :3] @ leg.knee))
    if len(leg.segments) > 2 and abs(chain.hinge[0]) > _HINGE_ACROSS:
        chain = LegChain(joints, chain.knee, _swing_folds(chain))
    blade = _chain(skeleton, from_rest, carrier, (leg.blade,))[0] if leg.blade else None
    peg = leg.segments[-1] if is_peg(skeleton, bone_map, leg) else ""
    real = leg.segments[: -1 if peg else None]
    bones = (*real, *(_imaginary(peg, i) for i in range(len(real), len(joints) - 1)))
    links = tuple(map(Link, bones, (leg.blade or carrier, *bones), joints))
    foot = _foot(sole, from_rest, chain.length)
    home, cage = (
        _home(chain, foot, is_plantigrade(bone_map), bool(peg)),
        cage_of(skeleton, from_rest, leg, joints, foot),
    )
    return Leg(
        _SIDE[leg.side], links, chain, foot, leg.foot or peg, leg.toes, home, cage, blade, len(bones) - len(real)
    )


def _imaginary(bone: str, number: int) -> str:
    return f"{bone}{IMAGINARY}{number}"


def _home(chain: LegChain, foot: Foot, plantigrade: bool, is_peg: bool) -> Floats:
    """Where the foot stands. Rest poses spread the legs for skinning, further than a body could walk on them."""
    hip, (aside, ahead, up) = chain.joints[0] * (1, 1, 0), chain.joints[-1] - chain.joints[0]
    if plantigrade and is_peg:  # It stands flat only at its own slant, and the thigh has to line up with it.
        offset = vector(unit(chain.joints[-1] - chain.joints[-2])[0], -_ANKLE_BEHIND_HIP, 0) * chain.length
    elif plantigrade:  # A boot that is part of the shin stands flat only as it was modelled.
        offset = vector(foot.boot * aside, -_ANKLE_BEHIND_HIP * chain.length, 0)
    elif np.hypot(aside, ahead) < -_UNDER_THE_BODY * up:
        offset = vector(aside, _REST_LEAD_KEPT * ahead, 0)
    else:
        offset = vector(aside, ahead, 0) * min(1.0, _SPRAWLED_STRETCH * chain.reach / chain.standing_length)
    home: Floats = hip + offset
    return home


def _swing_folds(chain: LegChain) -> Floats:
    """Below the elbow or the hock every joint folds the foot backwards, though it stands straight or even sags."""
    backwards = np.sign(-chain.hinge[0])  # the sign of a bend like a person's knee
    folds: Floats = np.copysign(np.maximum(np.abs(chain.bends), _LEAST_FOLD), chain.bends)
    points_back = np.flatnonzero(backwards * chain.bends < -_POINTS_BACK)
    if len(points_back):
        below = points_back[0] + 1
        folds[below:] = backwards * _FOLDS_BELOW_ELBOW[: len(folds) - below] * (1 if below == 1 else _HOCK_FOLD_SHARE)
    folds[-1] *= not chain.has_pastern
    return folds


def _foot(sole: Sole, from_rest: Floats, leg_length: float) -> Foot:
    ankle = vector(0, 0, (sole.ankle - sole.heel) @ sole.axes[:, 2])
    to_foot = rotations.carrying(sole.axes.T, sole.ankle, ankle)
    skin = rotations.move(to_foot, sole.points)
    ball = None if sole.ball is None else rotations.move(to_foot, sole.ball)
    outermost = _outermost(skin, sole.toe_share, ball)
    boot = float(linearstep(-skin[:, 1].min() * sole.heel_on_shin / leg_length, *_BOOT_HEELS))
    struck = (skin @ rotations.pitched(_STRIKING)[2]).argmin()
    lag = float(sole.shin_share[struck] * ankle[2])
    rocks = lag > _ROCKING_HEEL_LAG * leg_length
    return Foot(
        to_foot @ rotations.undo_rigid(from_rest),
        ankle,
        ball,
        skin[outermost],
        sole.toe_share[outermost],
        skin[np.unique((skin[:, :2] @ _BEARINGS).argmax(axis=0)), :2],
        _SKIN_GIVE * leg_length,
        boot,
        0.0 if rocks else min((1 - boot) * lag, _MOST_HEEL_LAG * leg_length),
        rocks,
    )


def _outermost(skin: Floats, toe_share: Floats, ball: Floats | None) -> list[int]:
    """The few points that can be the first to touch the ground, with the toes flat or bent."""
    directions = np.vstack([vector(0, np.sin(_ROLLED_PITCHES), np.cos(_ROLLED_PITCHES)), _SIDEWAYS])
    shapes = [skin]
    if ball is not None:
        bent = rotations.rotate(rotations.pitched(_BENT_TOES), skin - ball) + ball
        shapes += list(skin + (1 - toe_share)[:, None] * (bent - skin))
    return sorted(set((np.array(shapes) @ directions.T).argmin(axis=1).ravel().tolist()))


def _arm(skeleton: Skeleton, bone_map: BoneMap, from_rest: Floats, arm: ArmMap, carrier: str) -> Arm:
    links = _chain(skeleton, from_rest, carrier, tuple(filter(None, (arm.clavicle, arm.upper_arm, arm.forearm))))
    if not arm.forearm:
        elbow = (links[-1].joint + rotations.move(from_rest, skeleton.end_of(arm.upper_arm))) / 2
        links += (Link(_imaginary(arm.upper_arm, 1), arm.upper_arm, elbow),)
    *clavicle, upper, fore = links
    wrist = rotations.move(from_rest, skeleton.head(arm.hand)) if arm.hand else 2 * fore.joint - upper.joint
    reach = float(length(fore.joint - upper.joint) + length(wrist - fore.joint))
    clearance = _clearance(skeleton, bone_map, from_rest, arm, upper.joint, reach)
    fingers = tuple(_chain(skeleton, from_rest, arm.hand, finger) for finger in arm.fingers)
    load = rotations.move(from_rest, _load(skeleton, arm, reach))
    return Arm(_SIDE[arm.side], next(iter(clavicle), None), upper, fore, wrist, arm.hand, clearance, fingers, load)


def _load(skeleton: Skeleton, arm: ArmMap, reach: float) -> Floats:
    """The far ends of whatever long thing the hand holds. They stick out of the whole character."""
    if not skeleton.skin or not arm.hand:
        return np.empty((0, 3))
    points = skeleton.skin.points
    ends = np.unique((_COMPASS @ points.T).argmax(axis=1))
    ends = ends[length(points[ends] - skeleton.head(arm.hand)) > _SHORTEST_LOAD * reach]
    return points[ends[skeleton.skin.weights(ends) @ family(skeleton, (arm.hand,)) > _MOSTLY], :]


def _clearance(
    skeleton: Skeleton, bone_map: BoneMap, from_rest: Floats, arm: ArmMap, shoulder: Floats, reach: float
) -> float:
    """The angle out from the side at which a hanging arm misses the ribs and the hips."""
    outwards = (_SIDE[arm.side], 1, 1)
    hip = rotations.move(from_rest, skeleton.head(bone_map.legs[0].segments[0]))

    def angles_past(flank: Floats) -> Floats:
        aside, _, below = (flank - shoulder * outwards).T
        angles: Floats = np.clip(np.arctan2(aside + _ARM_RADIUS * reach, -below), *_CLEARANCE_RANGE)
        return angles

    if skeleton.skin:
        points = rotations.move(from_rest, skeleton.skin.points) * outwards
        lowest = max(shoulder[2] - _FLANK_BOTTOM * reach, hip[2] - _FLANK_BELOW_HIP * reach)
        beside = np.flatnonzero(
            (points[:, 0] > abs(shoulder[0]) / 2)
            & (points[:, 2] > lowest)
            & (points[:, 2] < shoulder[2] - _FLANK_TOP * reach)
        )
        beside = beside[:: 1 + len(beside) // _TRUNK_SAMPLES]
        # Weights are slow to read, and the first few are enough unless the arm itself hangs there.
        for batch in np.split(beside[np.argsort(-angles_past(points[beside]))], [_FIRST_TRUNK_SAMPLES]):
            if len(on_trunk := batch[skeleton.skin.weights(batch) @ family(skeleton, arm.bones) < _HARDLY]):
                return float(angles_past(points[on_trunk[0]]))
    return float(angles_past(vector(_GUESSED_FLANK * abs(hip[0]), shoulder[1], hip[2])))


def _tail_droop(tail: tuple[Link, ...]) -> float:
    """A tail that was modelled straight out hangs a little, but never as far as the ground."""
    if len(tail) < 2:
        return 0.0
    along = tail[-1].joint - tail[0].joint
    hanging = float(np.arcsin(-unit(along) @ Z))
    room = float(np.arcsin(min(1.0, _TAIL_ROOM * tail[0].joint[2] / float(length(along)))))
    return float(np.clip(_DROOP_AT_THE_END * (room - hanging), 0, _MOST_DROOP) * (abs(hanging) < _STRAIGHT_OUT))
