"""Whether each part that the body stands on does its job: it steps if the body walks, and stays if it stands."""

from collections.abc import Iterator

import numpy as np

from ...geometry.arrays import Bools, Ints, dot, length, unit
from ...geometry.signals import runs
from ..contacts.standing import hangs_in_the_air
from ..faults import Fault
from ..stride_and_speed import swing_speed
from .grounded import GroundedSkin

_UNDER_WAY = 0.25  # of the body's usual speed
_HOLDING = 0.7  # of the body's speed; a sole that goes slower may slide, but it is not being dragged
_STRIDES_EXCUSED = 1.5
_NEARLY_A_STRIDE = 0.8  # no foot is off the ground for so much of one

# In leg lengths:
_FURTHER_THAN_A_LEAP = 2.0
_VISIBLE_SWING = 0.01

_PINNED = 0.35  # of the feet's swing: hips that move less do not carry the feet with them
_SKIMMING = 0.1  # of a foot's swing: one that rises less has not left the floor


def feet_that_do_not_step(grounded: GroundedSkin) -> Iterator[Fault]:
    """While the body walks, each part that it stands on at rest must come down and hold the ground now and then."""
    skin = grounded.skin
    if skin.is_guessed or not grounded.walks:
        return
    travel = length(grounded.body_steps)
    walking = np.flatnonzero(travel > _UNDER_WAY * swing_speed(travel))
    stride = grounded.stride

    def too_long(failing: Bools) -> Ints:
        """The first stretch of steps that fail for longer than a stride can excuse, or for all of the walk."""
        for start, end in runs(failing[walking]):
            steps = walking[start:end]
            is_far = travel[steps].sum() > _FURTHER_THAN_A_LEAP * grounded.leg_length
            is_all_the_walk = len(steps) == len(walking) and len(steps) >= _NEARLY_A_STRIDE * stride
            if (is_far and len(steps) > _STRIDES_EXCUSED * stride) or is_all_the_walk:
                return steps
        return walking[:0]

    onward = dot(grounded.sole_steps, unit(grounded.body_steps, np.zeros(2))[:, None, None])
    carried_along = np.median(onward, axis=2) > _HOLDING * travel[:, None]
    for patch, is_carried, is_down in zip(skin.probe.patches, carried_along.T, _touches(grounded).T, strict=True):
        steps = max(too_long(is_carried), too_long(~is_down), key=len)
        if len(steps) and (patch.is_paired or is_down[steps].any()):  # A staff may be carried.
            yield _not_stepping(grounded, skin.bone_of(patch.underside), steps, bool(is_down[steps].any()))


def swinging_feet(grounded: GroundedSkin) -> Iterator[Fault]:
    """A standing body sways over its feet. With its hips pinned, the same keys swing the feet instead."""
    skin, leg_length = grounded.skin, grounded.leg_length
    feet = [number for number, patch in enumerate(skin.probe.patches) if patch.is_paired]
    if len(feet) < 2 or grounded.walks or hangs_in_the_air(skin.motion):
        return
    soles = skin.readings.undersides[:, feet]
    swings = length(np.ptp(soles, axis=0)).min(axis=1)  # A foot that rolls or pivots has a point that stays.
    steps = length(np.diff(soles, axis=0)).min(axis=2)
    # Feet that step take turns, so that one of them is always still.
    none_holds = steps.min(axis=1).sum() > 0.5 * steps.sum(axis=0).min()
    skims = np.ptp(soles[..., 2].min(axis=2), axis=0) < _SKIMMING * swings
    comes_back = steps.sum(axis=0) > 1.5 * swings
    carried = max(float(length(np.ptp(leg.joints[:, 0], axis=0))) for leg in skin.motion.legs)  # A turn counts too.
    least = max(_VISIBLE_SWING * leg_length, carried / _PINNED)
    swinging = (swings > least) & ((none_holds and swings.min() > least) | (skims & comes_back))
    if swinging.any():
        worst = int((swings * swinging).argmax())
        bone, middle = skin.bone_of(skin.probe.patches[feet[worst]].underside), soles[:, worst].mean(axis=1)
        frame = float(skin.frames[length(middle - middle[0]).argmax()])
        message = (
            f"{'The feet swing' if swinging.sum() > 1 else f'{bone!r} swings'} by "
            f"{grounded.units.text(float(swings[worst]))} under a standing body, most at frame {frame:.0f}, because "
            "the hips are pinned. Key the hips' location, so that they move and the feet stay"
        )
        yield Fault("swinging_feet", bone, message, frame, float(swings[worst]))


def _touches(grounded: GroundedSkin) -> Bools:
    """(frames - 1, patches): whether each is on the ground at either end of a step. With no ground, any may be."""
    if grounded.clearances is None:
        return np.ones(grounded.sole_steps.shape[:2], bool)
    down = ~(grounded.skin.of_patches(grounded.clearances) > grounded.touching)
    touches: Bools = down[1:] | down[:-1]
    return touches


def _not_stepping(grounded: GroundedSkin, bone: str, steps: Ints, is_down: bool) -> Fault:
    frames, distance = grounded.skin.frames[[steps[0], steps[-1] + 1]], float(length(grounded.body_steps[steps]).sum())
    part = f"'{bone}'" if bone else "Skin that no bone moves"
    seen = f"is dragged for {grounded.units.text(distance)}" if is_down else "never lands"
    is_mapped = any(bone in leg.bones for leg in grounded.skin.motion.bone_map.legs)
    remedy = "Key its steps" if is_mapped else "If it is a foot, make it one in the Rig panel, or key its steps"
    message = f"{part} stands on the floor at rest, and {seen} in frames {frames[0]:.0f} to {frames[1]:.0f}. {remedy}"
    return Fault("dragged" if is_down else "never_lands", bone, message, float(frames.mean()), distance)
