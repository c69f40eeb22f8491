"""A trailing leg that a lock would overstretch rises further on its toes. Otherwise the hips would have to sink."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analysis.sampled_motion import LegMotion
from ...analysis.slip import path_of, slip
from ...geometry import rotations
from ...geometry.arrays import Floats, cross, dot, length, unit
from ...geometry.offset_decay import bridged
from ...geometry.signals import linearstep, smooth
from .corrective_ik import PosedLeg
from .pin_feet import PinnedContact, corrected

_SLACK_TAKEN = 0.6  # the share of a knee's slack that is used up before the heel rises
_MOST_RISE, _MOST_OF_OWN = np.radians(20), 1.5  # and times as far as the heel has risen by itself
_LEAST_GAIN = 0.03  # leg lengths a radian; a foot that points along its leg lengthens it no further
_BLUR, _FADE = 0.04, 0.3  # of a contact's usual time


def on_its_toes(
    foot: LegMotion, leg: PosedLeg, hip: Floats, pins: Sequence[PinnedContact], contact_samples: float
) -> LegMotion:
    """The held `foot`, turned about its ball once its heel has left the ground. `hip` is where that is to be."""
    if not foot.map.toes:
        return foot
    to_hip, axis = hip - foot.ankle, -unit(foot.foot[:, :3, :3] @ foot.sole.axes[:, 0])
    short = length(to_hip) - leg.span - _SLACK_TAKEN * leg.slack
    gain = dot(cross(axis, foot.ankle - foot.ball), unit(to_hip))
    pitch = np.arcsin(-unit(foot.foot[:, :3, :3] @ foot.sole.axes[:, 1])[:, 2].clip(-1, 1))
    known, most = np.zeros(len(hip), bool), np.zeros(len(hip))
    for phases in (pin.phases for pin in pins):
        known[slice(*phases.firm)] = True
        if phases.is_loose:
            rising = slice(phases.flattest, phases.firm[1])
            most[rising] = _MOST_OF_OWN * (pitch[rising] - pitch[phases.flattest])
    least_gain = _LEAST_GAIN * foot.length
    wanted = short / np.maximum(gain, least_gain) * linearstep(gain, 0, least_gain)
    wanted = bridged(wanted.clip(0, _MOST_RISE)[:, None], known, 1.0, _FADE * contact_samples)[:, 0]
    allowed = bridged(most.clip(min=0)[:, None], known, 1.0, _FADE * contact_samples)[:, 0]
    rise = np.minimum(smooth(wanted, _BLUR * contact_samples), allowed).clip(min=0)
    risen = replace(foot, foot=rotations.carrying(rotations.about(axis, rise), foot.ball, foot.ball) @ foot.foot)
    return _held_as(risen, foot, pins, _FADE * contact_samples)


def _held_as(risen: LegMotion, foot: LegMotion, pins: Sequence[PinnedContact], fade: float) -> LegMotion:
    """Once its ball is up, a foot that is turned there bears on another point, which must not slip either."""
    added = slip(risen) - slip(foot)
    known, offsets = np.zeros(len(foot.foot), bool), np.zeros_like(foot.ball)
    for phases in (pin.phases for pin in pins):
        known[slice(*phases.firm)] = True
        start, end = max([phases.flattest, *(last - 1 for _, last in phases.ball)]), phases.firm[1]
        offsets[start:end] = -path_of(added[start : end - 1])
    return corrected(risen, rotations.translation(bridged(offsets, known, 1.0, fade)))
