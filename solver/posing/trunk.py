"""Puts a gait's curves on the pelvis, the spine, the shoulder blades and the neck."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, vector
from ...geometry.signals import lerp, resample, smoothstep
from ..body.body import Body, Link
from ..gait_curves.curves import TrunkCurves
from ..gait_curves.leaping import leaping_trunk
from ..strides.gait_signals import GaitSignals
from .handover import Handover
from .pose import Pose
from .thrown import straightened

_BANK, _HEAD_BANK = 0.7, 0.4  # of the lean that would balance a turn; and the head's share of that
_GLANCE_BEATS, _MOST_GLANCE = 1.6, 0.7  # The head looks where the body will face so much later; radians.
_MOST_LEVEL_GLANCE = 0.35  # on more legs, where the neck is bent into the turn already
_MARK_BEATS = 3.0  # before and after a mark, over which the hips are led onto it
_STEEPEST_BACK = 0.7  # the sine of the pitch that the two ends' heights can give it


@dataclass(frozen=True)
class Trunk:
    """Everything about the trunk but its height, which the legs decide. Angles are (yaw, pitch, roll) in the world.

    A `rise` (2, times) raises the hind and the front hips.
    """

    body: Body
    centre: Floats  # (times, 3) world space: the floor under the hind hips
    pelvis: Floats  # (times, 3) angles
    chest: Floats
    head: Floats
    kinks: dict[str, Floats]  # as in `TrunkCurves`
    blades: dict[str, Floats]
    handovers: tuple[Handover, ...] = ()

    def meeting(self, rise: Floats, handover: Handover) -> "Trunk":
        """With its hips just where the handover's pose has them, at the seam."""
        up_to_hips = vector(0, 0, self.body.hips[2] + rise[0])
        hips = handover.shifted(self.body.pelvis.bone, self.body.hips, self.centre + up_to_hips)
        return replace(self, centre=hips - up_to_hips, handovers=(*self.handovers, handover))

    def onto_shoulders(self, rise: Floats, signals: GaitSignals) -> "Trunk":
        """So far forwards that its pitch turns it about the shoulders, as it must with only the forefeet down."""
        drawn_back = np.mean(self._unraised_hips[-2:], axis=0) - np.mean(self.hips(rise)[-2:], axis=0)
        share = np.max([leap.coming_down(signals.times) for leap in signals.leaps], axis=0)
        shift = straightened(self.body, signals.leaps, signals.times, drawn_back[:, :2] * share[:, None])
        return replace(self, centre=self.centre + vector(shift[:, 0], shift[:, 1], 0))

    def hips(self, rise: Floats) -> list[Floats]:
        """Each leg's top joint."""
        if np.array_equal(*rise):
            return [hip + vector(0, 0, rise[0]) for hip in self._unraised_hips]
        return self._hips(rise)

    def pose(self, rise: Floats, samples: slice, legs_only: bool = False) -> Pose:
        """The trunk's bones at these samples, or only those that carry legs."""
        body, (hind_rise, front_rise) = self.body, rise[:, samples]
        sine = np.clip((front_rise - hind_rise) / max(body.span, 1e-9), -_STEEPEST_BACK, _STEEPEST_BACK)
        pitch = vector(0, np.arcsin(sine), 0)
        pelvis, chest = self.pelvis[samples] + pitch, self.chest[samples] + pitch
        pose = Pose(samples, [handover.at(samples) for handover in self.handovers])
        hips = self.centre[samples] + vector(0, 0, body.hips[2] + hind_rise)
        pose.put(body.pelvis.bone, _turn(pelvis), body.hips, hips)
        carriers = [(leg.blade or leg.links[0]).parent for leg in body.legs]
        for link, along in zip(body.spine, body.along_the_spine, strict=True):
            if legs_only and pose.deltas.keys() >= set(carriers):
                break
            pose.turn(link, self._kinked(link, lerp(pelvis, chest, along), samples))
        for blade in filter(None, (leg.blade for leg in body.legs)):
            pose.turn(blade, pose.rotation(blade.parent) @ rotations.pitched(self.blades[blade.bone][samples]))
        for link, along in () if legs_only else zip(body.neck, body.along_the_neck, strict=True):
            pose.turn(link, self._kinked(link, lerp(chest, self.head[samples], along), samples))
        return pose

    def _kinked(self, link: Link, angles: Floats, samples: slice) -> Floats:
        return _turn(angles + self.kinks[link.bone][samples] if link.bone in self.kinks else angles)

    def _hips(self, rise: Floats) -> list[Floats]:
        pose = self.pose(rise, slice(None), legs_only=True)
        return [pose.joint(leg.links[0]) for leg in self.body.legs]

    @cached_property
    def _unraised_hips(self) -> list[Floats]:
        return self._hips(np.zeros((2, len(self.centre))))


def carry_trunk(signals: GaitSignals, curves: TrunkCurves) -> Trunk:
    """Takes the gait's curves along the trajectory. The body banks into turns, and the head looks ahead into them."""
    body, times, heading = signals.body, signals.times, signals.trajectory.heading
    curves = leaping_trunk(signals, replace(curves, shift=_on_marks(signals, curves.shift)))
    centre = signals.trajectory.position + rotations.rotate(rotations.yawed(heading), curves.shift)
    centre[:, :2] = straightened(body, signals.leaps, times, centre[:, :2])
    centre[:, 2] = signals.hind.ground + curves.shift[:, 2]
    facing = vector(heading, 0, _BANK * signals.push[:, 0])
    coming = np.interp(times + _GLANCE_BEATS * body.beat_s, times, heading)
    most = _MOST_GLANCE if len(body.legs) == 2 else _MOST_LEVEL_GLANCE
    looking = facing * (1, 1, _HEAD_BANK) + vector(np.clip(coming - heading, -most, most), 0, 0)
    pelvis, chest, head = facing + curves.pelvis, facing + curves.chest, looking + curves.head
    return Trunk(body, centre, pelvis, chest, head, curves.kinks, curves.blades)


def _on_marks(signals: GaitSignals, shift: Floats) -> Floats:
    """The hips' shift from the trajectory, less what it is as they pass over each mark."""
    times, reach_s = signals.times, _MARK_BEATS * signals.body.beat_s
    for time_s in signals.marks_s[(signals.marks_s > times[0] - reach_s) & (signals.marks_s < times[-1] + reach_s)]:
        shift = shift - smoothstep(np.abs(times - time_s), reach_s, 0)[:, None] * resample(time_s, times, shift)
    return shift


def _turn(angles: Floats) -> Floats:
    return rotations.yaw_pitch_roll(*angles.T)
