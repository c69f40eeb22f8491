"""The pelvis, the spine, the head and the tail. Angles are (yaw, pitch, roll): left, back and right."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, unit, vector
from ...geometry.signals import mix, ramp, smooth
from ..body.body import Body
from ..gait_curves.gait_signals import Rhythm
from ..planning.cadence import Pace
from ..planning.trajectory import Route
from ..style import Style
from .handover import Opening
from .pose import Pose

_HIP_TURN, _HIP_ROLL, _SHOULDER_TURN = np.radians([5.4, 2.8, 2.6])  # each way, at an ordinary step
_SWAY = 0.5  # of the way to the foot that has the weight
_SWAY_LAG, _ROLL_LAG = 0.04, -0.1  # strides after the weight
_HIPS_BEHIND = 0.28  # leg lengths: up the steepest slope the hips hang back, which keeps the knees off it


@dataclass(frozen=True)
class Trunk:
    """Everything about the trunk's carriage but its height, which the legs decide.

    A `rise` (2, times) raises the hind and the front hips.
    """

    body: Body
    centre: Floats  # (times, 3) world space: the floor under the hind hips
    pelvis: Floats  # (times, 3) angles
    chest: Floats
    head: Floats
    blades: dict[str, Floats]  # each shoulder blade's swing
    slope: Floats  # radians: the ground from the hind feet up to the forefeet
    opening: Opening | None = None

    def opened(self, rise: Floats, opening: Opening) -> "Trunk":
        """Starting just where the posture has the hips."""
        hips = rotations.move(opening.posture.moves[self.body.pelvis.bone], self.body.hips)
        start = hips - vector(0, 0, self.body.hips[2] + rise[0, opening.fade.start])
        return replace(self, centre=opening.fade.shifted(self.centre, start), opening=opening)

    def hips(self, rise: Floats) -> list[Floats]:
        """Each leg's top joint."""
        if np.array_equal(*rise):
            return [hip + vector(0, 0, rise[0]) for hip in self._unraised_hips]
        return self._hips(rise)

    def pose(self, rise: Floats, samples: slice, legs_only: bool = False) -> Pose:
        body, rise = self.body, rise[:, samples]
        pitch = vector(0, np.arcsin(np.clip((rise[1] - rise[0]) / max(body.span, 1e-9), -0.7, 0.7)), 0)
        pelvis, chest = self.pelvis[samples] + pitch, self.chest[samples] + pitch
        pose = Pose(samples, self.opening.at(samples) if self.opening else None)
        pose.carry(
            body.pelvis.bone, _turn(pelvis), body.hips, self.centre[samples] + vector(0, 0, body.hips[2] + rise[0])
        )
        carriers = [(leg.blade or leg.links[0]).parent for leg in body.legs]
        for number, link in enumerate(body.spine, 1):
            if legs_only and pose.moves.keys() >= set(carriers):
                break
            # Some rigs hang the thighs from the first spine bone, which then belongs to the pelvis.
            pose.turn(link, _turn(mix(pelvis, chest, 0 if link.bone in carriers[:2] else number / len(body.spine))))
        for blade in filter(None, (leg.blade for leg in body.legs)):
            pose.turn(blade, pose.rotation(blade.parent) @ rotations.pitched(self.blades[blade.bone][samples]))
        for number, link in enumerate(() if legs_only else body.neck, 1):
            pose.turn(link, _turn(mix(chest, self.head[samples], min(1.0, 0.3 + number / len(body.neck) * 0.7))))
        return pose

    def _hips(self, rise: Floats) -> list[Floats]:
        pose = self.pose(rise, slice(None), legs_only=True)
        return [pose.joint(leg.links[0]) for leg in self.body.legs]

    @cached_property
    def _unraised_hips(self) -> list[Floats]:
        return self._hips(np.zeros((2, len(self.centre))))


def carry_trunk(
    body: Body, style: Style, route: Route, pace: Pace, hind: Rhythm, front: Rhythm, blades: dict[str, Floats]
) -> Trunk:
    beat = body.beat_s / route.step_s
    push = np.clip(smooth(route.acceleration[:, :2], 0.6 * beat) / body.gravity, -0.35, 0.35)
    glance = np.clip(np.interp(route.times + 1.6 * body.beat_s, route.times, route.heading) - route.heading, -0.7, 0.7)
    facing = vector(route.heading, 0, 0.7 * push[:, 0])

    # The slower the stride, the further the weight has to go over each foot.
    leisure = np.clip(0.29 / (pace.frequency * body.beat_s), 0.6, 1.5) * mix(1, 0.45, pace.bounce)
    track = np.minimum(hind.track, 0.085 * body.leg_length)
    sway = (
        style.sway * _SWAY * leisure * track * pace.delayed(hind.load, _SWAY_LAG) * (1 if len(body.legs) == 2 else 0.3)
    )
    behind = body.plantigrade * _HIPS_BEHIND * body.leg_length * hind.scrambling
    centre = route.position + rotations.rotate(rotations.yawed(route.heading), vector(sway, -behind, 0))
    centre[:, 2] = hind.ground

    hips = vector(_HIP_TURN * np.tanh(hind.lead / 2) * 2, 0, -_HIP_ROLL * pace.delayed(hind.load, _ROLL_LAG))
    hips *= vector(mix(0.6, 1, style.sway), 1, mix(0.3, 1, style.sway))
    carriage = _upright if len(body.legs) == 2 else _level
    pelvis, chest, head = carriage(body, style, route, pace, hind, front, hips, push[:, 1])
    head = facing * (1, 1, 0.4) + head + vector(glance, 0, 0)
    return Trunk(body, centre, facing + pelvis, facing + chest, head, blades, _slope(body, hind, front))


def _slope(body: Body, hind: Rhythm, front: Rhythm) -> Floats:
    stance_length = max(body.legs[-1].home[1] - body.legs[0].home[1], 0.3 * body.leg_length)
    slope: Floats = np.arcsin(np.clip((front.ground - hind.ground) / stance_length, -0.8, 0.8))
    return slope


def _upright(
    body: Body, style: Style, route: Route, pace: Pace, hind: Rhythm, front: Rhythm, hips: Floats, push: Floats
) -> tuple[Floats, Floats, Floats]:
    """On two legs: the shoulders turn against the hips, and the head ignores both."""
    haste = route.velocity[:, 1] / body.speed_at(1)
    climb = np.gradient(hind.ground, route.step_s) / np.maximum(route.speed, 0.1 * body.speed_at(1))
    lean = style.lean + 0.6 * push + 0.22 * np.clip(pace.eased(climb, 0.3), -0.1, 0.7) + 0.2 * style.crouch
    lean = lean + np.radians(mix(5, 8, pace.bounce)) * np.clip(haste, -0.3, 1.6)
    lean *= 1 if body.plantigrade else 0.4

    turn = -_SHOULDER_TURN * pace.delayed(hind.lead, -0.1) * mix(0.4, 1, style.arm_swing) * mix(1, 2.2, pace.bounce)
    # A limp throws the trunk over the sore leg, and a wide walk rocks it over both.
    sore = np.maximum(np.sign(style.limp) * hind.load, 0) * style.limp
    rock = np.radians(7) * sore + np.radians(0.8 + 1.5 * max(style.step_width - 1, 0)) * style.sway * hind.load
    nod = np.radians(0.6) * (np.abs(hind.lead) - pace.eased(np.abs(hind.lead), 0.3)) * style.bounce
    slouch = np.radians(14 if style.slouch > 0 else 7) * style.slouch
    pelvis = hips - vector(0, 0.6 * lean - 0.15 * slouch, 0)
    chest = vector(turn, -1.1 * lean - slouch - 2 * nod - np.radians(4) * np.abs(sore), rock)
    return pelvis, chest, vector(0.15 * turn, -0.3 * lean - 1.3 * slouch - nod, 0.3 * rock)


def _level(
    body: Body, style: Style, route: Route, pace: Pace, hind: Rhythm, front: Rhythm, hips: Floats, push: Floats
) -> tuple[Floats, Floats, Floats]:
    """On more legs: hips and shoulders each answer their own pair, and the back flexes as the pairs gather."""
    slope = _slope(body, hind, front)
    limber = 0.25 if body.sprawls else 0.7
    flex = np.radians(5.5) * limber * pace.bounce * (hind.reach - front.reach)
    bend = route.bend(body)
    pelvis = limber * hips + vector(0, slope + flex, 0)
    shoulders = vector(0.5 * _HIP_TURN * front.lead, 0, -0.5 * _HIP_ROLL * front.load)
    chest = limber * shoulders + vector(bend, slope - flex, 0)
    # A walking animal's head dips as each forefoot takes the weight.
    nod = np.radians(7) * limber * pace.delayed(np.abs(front.lead) - pace.eased(np.abs(front.lead), 0.3), 0.03)
    carried_low = (
        _neck_raised(body) / 3 * ramp(route.speed, 0, 0.3 * body.speed_at(1)) + style.lean + 0.3 * style.slouch
    )
    return (
        pelvis,
        chest,
        vector(1.3 * bend, 0.5 * slope + nod * style.bounce * (1 - pace.bounce) - carried_low - flex, 0),
    )


def _neck_raised(body: Body) -> float:
    """Radians above level at rest. An animal that stands with its head high lowers it to walk."""
    return max(0.0, float(np.arcsin(unit(body.neck[-1].joint - body.neck[0].joint)[2]))) if len(body.neck) > 1 else 0.0


def swish_tail(body: Body, pace: Pace, trunk: Trunk, hind: Rhythm, rise: Floats, pose: Pose) -> None:
    """Each bone does what the pelvis did a little earlier, and a little more."""
    if not body.tail:
        return
    bob = (rise - pace.eased(rise, 0.3)) / body.leg_length
    swish = 0 if body.sprawls else np.radians(9)
    droop = body.tail_droop * mix(1, 0.3, pace.bounce)
    for number, link in enumerate(body.tail, 1):
        along = number / len(body.tail)
        follow = trunk.pelvis + vector(along * swish * hind.lead, along * 2.5 * bob + droop * along**0.6, 0)
        pose.turn(
            link, _turn(np.stack([pace.delayed(angle, 0.25 * along)[pose.samples] for angle in follow.T], axis=1))
        )


def _turn(angles: Floats) -> Floats:
    return rotations.yaw_pitch_roll(*angles.T)
