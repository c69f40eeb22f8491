"""Puts a learned stride's pelvis, spine and neck on a body, however many links it has."""

from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length, unit, vector
from ...geometry.loops import SAMPLES
from ...geometry.signals import lerp, resample
from ..body.body import Body, Link
from ..posing.trunk import Trunk
from .learned_stride import LearnedStride

UNRAISED = np.zeros((2, SAMPLES))
_SAME_BUILD, _ROUNDS = np.radians(10), 3  # Upright trunks differ by this, through where their joints were put.


def fitted_trunk(learned: LearnedStride, body: Body, is_own: bool) -> Trunk:
    """Over the stride, on the spot."""
    pelvis, chest = learned.spine[:, 0], learned.spine[:, -1 if body.spine else 0]
    head = learned.neck[:, -1]
    kinks = _kinks(learned.spine, body.spine, body.along_the_spine, pelvis, chest)
    kinks |= _kinks(learned.neck, body.neck, body.along_the_neck, chest, head)
    blades = {leg.blade.bone: learned.blades[:, number] for number, leg in enumerate(body.legs) if leg.blade}
    trunk = Trunk(body, np.zeros((SAMPLES, 3)), pelvis, chest, head, kinks, blades)
    # Thighs that hang from the spine go round the pelvis's own centre.
    astray = np.mean(trunk.hips(UNRAISED)[:2], axis=0) - body.hips
    trunk = replace(trunk, centre=learned.hips * length(body.legs[0].standing) - astray)
    return trunk if is_own else _leaning_as_learned(trunk, learned)


def _kinks(chain: Floats, links: tuple[Link, ...], along: list[float], start: Floats, end: Floats) -> dict[str, Floats]:
    """What makes these links turn as the clip's chain does, however many that has."""
    shares = np.linspace(0, 1, len(links) + 1)[1:]
    turns = resample(shares, np.linspace(0, 1, chain.shape[1]), chain.swapaxes(0, 1))
    return {link.bone: turn - lerp(start, end, even) for link, turn, even in zip(links, turns, along, strict=True)}


def _leaning_as_learned(trunk: Trunk, learned: LearnedStride) -> Trunk:
    """With the shoulders where the clip has them, which other joints in the spine do not bring about by themselves.

    A body that is built with a hunch keeps it.
    """
    body = trunk.body
    if not (body.arms and body.spine and learned.shoulders.size):
        return trunk
    built = _tilt(body.shoulders - body.hips) - _tilt(learned.shoulders[-1])
    wanted = _tilt(learned.shoulders[:-1]) + built - built.clip(-_SAME_BUILD, _SAME_BUILD)
    for _ in range(_ROUNDS):
        pose = trunk.pose(UNRAISED, slice(None))
        shoulders = np.mean(
            [rotations.move(pose.deltas[(arm.clavicle or arm.upper).parent], arm.upper.joint) for arm in body.arms],
            axis=0,
        )
        lacking = wanted - _tilt(shoulders - np.mean([pose.joint(leg.links[0]) for leg in body.legs[:2]], axis=0))
        # The whole spine leans, and not only its top.
        kinks = {
            link.bone: trunk.kinks[link.bone] + lacking * (1 - along) * (along > 0)
            for link, along in zip(body.spine, body.along_the_spine, strict=True)
        }
        trunk = replace(trunk, chest=trunk.chest + lacking, kinks=trunk.kinks | kinks)
    return trunk


def _tilt(direction: Floats) -> Floats:
    """From upright, as angles with no yaw."""
    x, y, z = unit(direction).T
    return vector(0, np.arctan2(-y, z), np.arcsin(x))
