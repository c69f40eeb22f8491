"""Learns a clip's mean stride."""

from functools import partial

import numpy as np

from ...analysis.contacts.records import ContactPattern
from ...analysis.sampled_motion import SampledMotion
from ...analysis.steady_strides import ClipStride
from ...anatomy.bone_map import MAX_SEGMENTS
from ...geometry import rotations
from ...geometry.arrays import Floats, across, cross, dot, length, unit
from ...geometry.loops import SAMPLES, basis_parts, blurred, loop_at
from ...geometry.signals import smoothstep
from ..body.body import Arm, Body, Leg
from .cut_clip import CutClip
from .learned_stride import LearnedStride
from .mean_contacts import mean_contacts

_KNEE_BLUR = 0.05  # strides
_STRAIGHT_KNEE = 0.02  # leg lengths off the line; so straight a knee points no way
_NARROWEST_HIPS = 0.05  # leg lengths
_SAME_POSE = 1e-3
# Between these pitches, a resting foot goes from being flat but for an error, to being on tiptoe or on its heel.
_FLAT_ENOUGH, _FLAT_IF_GUESSED = np.radians([4.0, 9.0]), np.radians([12.0, 17.0])


def learn_stride(
    body: Body,
    motion: SampledMotion,
    pattern: ContactPattern,
    strides: list[ClipStride],
    bases: dict[str, Floats],
    source: str,
    checksum: int,
) -> LearnedStride:
    """`body` is the clip's own. `bases` (samples, 4, 4) are of the bones that are no part of it."""
    clip, skeleton = CutClip(body, motion, strides), motion.skeleton
    joints = [_joints(clip, leg) for leg in body.legs]
    shapes = [_segments(clip, each) for each in joints]
    landing, stance, is_run = mean_contacts(clip, pattern)
    feet = [_foot(clip, *each) for each in zip(body.legs, landing, stance, strict=True)]

    hips_in_world = (joints[0][:, 0] + joints[1][:, 0]) / 2
    hips = clip.vector(hips_in_world - motion.hips[0])
    spine = {link.bone: clip.turn(link.bone) for link in (body.pelvis, *body.spine)}
    if (carrier := body.legs[0].links[0].parent) in spine:
        spine[carrier] = _along_the_hips(body, spine[carrier], clip.vector(joints[1][:, 0] - joints[0][:, 0]))
    pelvis, chest = spine[body.pelvis.bone], [*spine.values()][-1]
    carriers = [spine[bone] if (bone := leg.links[0].parent) in spine else clip.turn(bone) for leg in body.legs]
    knees = [*map(partial(_knee, body), body.legs, shapes, carriers, (yaw for yaw, _ in feet))]
    digits = [bone for arm in motion.bone_map.arms for bone in arm.digits]
    extras = {bone: clip.mean(clip.cut(basis_parts(basis))) for bone, basis in bases.items() if _is_posed(basis)}
    return LearnedStride(
        source=source,
        checksum=checksum,
        beats=float(np.median([each.end - each.start for each in strides])) / motion.rate / body.beat_s,
        landing=landing,
        stance=stance,
        is_run=is_run,
        yaws=np.array([yaw for yaw, _ in feet]),
        hips=(hips - hips.mean(axis=0)) / length(body.legs[0].standing),
        ankles=_side_by_side(
            [
                (shape.sum(axis=1) - leg.standing) / length(leg.standing)
                for leg, shape in zip(body.legs, shapes, strict=True)
            ]
        ),
        thighs_and_shins=_side_by_side([*map(unit, shapes)] if body.has_plain_legs else []),
        pitches=_side_by_side([pitch for _, pitch in feet]),
        knee_turns=_side_by_side([turn for turn, _ in knees]),
        leg_bends=_side_by_side([bends for _, bends in knees]),
        blades=_side_by_side([_blade_swing(clip, leg) for leg in body.legs]),
        shoulders=_shoulders(clip, hips_in_world),
        spine=_angles([*spine.values()]),
        neck=_angles([chest, *(clip.turn(link.bone) for link in body.neck)]),
        arms=_side_by_side([_arm(clip, arm) for arm in body.arms]),
        bones=tuple(body.joints),
        joints=np.array([*body.joints.values()]),
        tail=_side_by_side([rotations.relative(pelvis, clip.turn(link.bone)) for link in body.tail]),
        digit_names=tuple(digits),
        digits=_side_by_side([_bend(clip, bone, skeleton.ancestors(bone)) for bone in digits]),
        extra_names=tuple(extras),
        extras=_side_by_side([*extras.values()]),
    )


def _side_by_side(loops: list[Floats]) -> Floats:
    return np.stack(loops, axis=1) if loops else np.empty((SAMPLES, 0))


def _joints(clip: CutClip, leg: Leg) -> Floats:
    """(samples, joints, 3) from the hip to the ankle, in the world."""
    real = [link.bone for link in leg.links[: len(leg.links) - leg.peg_links]]
    bones = [*real, *[leg.foot_bone or real[-1]] * (1 + leg.peg_links)]
    return np.stack([*map(rotations.move, map(clip.delta, bones), leg.chain.joints)], axis=1)


def _segments(clip: CutClip, joints: Floats) -> Floats:
    """(samples, segments, 3). The mean of strides that differ would be shorter than any of them."""
    segments = np.diff(joints, axis=1).swapaxes(0, 1)
    return _side_by_side([unit(clip.vector(each)) * clip.mean(clip.cut(length(each)))[:, None] for each in segments])


def _foot(clip: CutClip, leg: Leg, landing: float, stance: float) -> tuple[float, Floats]:
    """The yaw at which it rests, and its pitch."""
    if not leg.foot_bone:
        return 0.0, np.zeros(SAMPLES)
    forwards = rotations.rotate(clip.turn(leg.foot_bone), leg.foot.to_foot[1, :3])
    yaw = while_resting(rotations.heading_of(forwards), landing, stance)
    _, ahead, up = rotations.rotate(rotations.yawed(-yaw), forwards).T
    pitch = rotations.wrapped(np.arctan2(up, ahead) + np.pi / 4) - np.pi / 4  # A paw may curl right back.
    resting = while_resting(pitch, landing, stance)
    limits = _FLAT_IF_GUESSED if clip.motion.skeleton.skin is None else _FLAT_ENOUGH
    return yaw, pitch - resting * smoothstep(abs(resting), *limits[::-1])


def while_resting(loop: Floats, landing: float, stance: float) -> float:
    """Its value between a foot's landing and its push-off."""
    return float(np.median(loop_at(loop, landing + stance * np.linspace(0.25, 0.55, 7))))


def _knee(body: Body, leg: Leg, segments: Floats, carrier: Floats, foot_yaw: float) -> tuple[Floats, Floats]:
    """The knee's turn, and the bends of the leg's joints."""
    chord = unit(segments.sum(axis=1))
    usual = body.knee_hinge(leg, rotations.yawed(foot_yaw)[:, 0], carrier)
    seen = cross(across(segments[:, 0], chord), chord) / leg.chain.length
    turn = rotations.signed_angle(usual, seen * np.copysign(1.0, dot(seen, usual))[:, None], chord)
    sureness = dot(seen, seen)
    turn = blurred(turn * sureness, _KNEE_BLUR) / (blurred(sureness, _KNEE_BLUR) + _STRAIGHT_KNEE**2)
    hinge = unit(across(rotations.rotate(rotations.about(chord, turn), usual), chord))
    bends = np.full((SAMPLES, MAX_SEGMENTS - 1), np.nan)
    bends[:, : len(leg.links) - 1] = (
        rotations.signed_angle(segments[:, :-1], segments[:, 1:], hinge[:, None]) - leg.chain.bends
    )
    return turn, bends


def _blade_swing(clip: CutClip, leg: Leg) -> Floats:
    if leg.blade is None:
        return np.zeros(SAMPLES)
    turn = rotations.relative(clip.turn(leg.blade.parent), clip.turn(leg.blade.bone))
    return rotations.to_yaw_pitch_roll(turn)[:, 1]


def _along_the_hips(body: Body, turn: Floats, across_the_hips: Floats) -> Floats:
    """The turn of the bone that carries the hind legs. Some clips move the thighs instead, which a walk cannot."""
    at_rest = body.legs[1].links[0].joint - body.legs[0].links[0].joint
    if len(body.legs) > 2 or length(at_rest) < _NARROWEST_HIPS * body.leg_length:
        return turn
    return rotations.between(rotations.rotate(turn, at_rest), across_the_hips) @ turn


def _shoulders(clip: CutClip, hips: Floats) -> Floats:
    if not clip.body.arms:
        return np.empty((SAMPLES + 1, 0))
    seen = clip.vector(np.mean([clip.motion.head(arm.upper.bone) for arm in clip.body.arms], axis=0) - hips)
    return unit(np.vstack([seen, clip.body.shoulders - clip.body.hips]))


def _angles(turns: list[Floats]) -> Floats:
    return _side_by_side([*map(rotations.to_yaw_pitch_roll, turns)])


def _arm(clip: CutClip, arm: Arm) -> Floats:
    fore = arm.fore.bone if arm.fore.bone in clip.motion.world else arm.upper.bone
    shrug = (
        _bend(clip, arm.clavicle.bone, [arm.clavicle.parent]) if arm.clavicle else np.tile(np.eye(3), (SAMPLES, 1, 1))
    )
    upper_to_hanging, fore_to_hanging = arm.to_hanging
    lower = (clip.turn(bone) @ fore_to_hanging.T for bone in (fore, arm.hand or fore))
    return _side_by_side([shrug, clip.turn(arm.upper.bone) @ upper_to_hanging.T, *lower])


def _bend(clip: CutClip, bone: str, above: list[str]) -> Floats:
    """Against the first of the bones `above` that was sampled."""
    parent = next((each for each in above if each in clip.motion.world), "")
    return rotations.relative(clip.turn(parent), clip.turn(bone))


def _is_posed(basis: Floats) -> bool:
    """A clip often keys every bone. One that it leaves at rest stays the shot's, as a face that is talking must."""
    return bool(np.abs(basis - np.eye(4)).max() > _SAME_POSE)
