"""How a planted foot rolls, from the moment it lands until it leaves."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, Ints, dot, length, unit
from ...geometry.ground import Ground
from ...geometry.signals import ease, mix, ramp
from ..body.body import Body, Leg
from ..body.leg_ik import two_link_bend
from ..footfalls import Footfalls
from ..planning.cadence import Pace
from ..style import Style
from ..terrain.overhang import Overhang, overhang_of

_USUAL_STRIDE = 1.68  # leg lengths, at which the angles below are reached
_USUAL_LEVERS = np.array([0.34, 0.168])  # leg lengths: the foot, and its lever, that roll by these angles
_STRIKE, _RUN_STRIKE, _PUSH_OFF = np.radians([28.0, 9.0, 54.5])
_HEEL_DOWN_BY, _HEEL_UP_FROM = 0.22, 0.3  # shares of the stance
_HEEL_UP_POWER = 3.75  # The heel rises slowly at first, and most of the way once the other foot has landed.
_SPARE_HEEL = np.radians(7.5)  # how much more the heel will rise to keep the knee on its curve
_SLACK_HEEL = 0.46  # the share of its rise that it will hold back to keep the knee straight
_TIPTOE = np.radians(36.0)  # how far the heel stays off the steepest slope
_HEEL_OVER_EDGE = np.radians(10.0)  # how far a heel that has no tread under it is held up


@dataclass(frozen=True)
class Stance:
    """One foot's contacts, sampled at the solver's times and at the very moments of landing and leaving."""

    footfalls: Footfalls
    overhang: Overhang
    times: Floats
    on_grid: Ints  # where the solver's own times are among them
    contact: Ints  # the latest contact
    swing: Floats  # from 0 to 1 through the swing after it; 0 while planted
    through: Floats  # from 0 to 1 through the stance
    roll: Floats  # held at its last value during a swing
    spare_roll: Floats  # how much higher the heel may go
    slack_roll: Floats  # and how much lower

    @cached_property
    def planted(self) -> Bools:
        is_down: Bools = self.swing == 0
        return is_down

    @cached_property
    def place(self) -> Floats:
        """The latest footprint, at each time."""
        return self.footfalls.place.T.take(self.contact, axis=2).T

    def ankle(self, leg: Leg, roll: Floats) -> Floats:
        return rotations.move(self.place, leg.foot.rolled_ankle(roll))


def roll_through(body: Body, leg: Leg, style: Style, footfalls: Footfalls, pace: Pace, ground: Ground) -> Stance:
    events = np.concatenate([footfalls.down, footfalls.up])
    step_s = pace.times[1] - pace.times[0]
    events = events[(events > pace.times[0]) & (events < pace.times[-1])]
    # Blender merges keys that are within a hundredth of a frame, so such an event takes the sample's place.
    times = pace.times.copy()
    nearest = np.rint((events - times[0]) / step_s).astype(int)
    close = np.abs(events - times[nearest]) < 0.15 * step_s
    footfalls = _snapped(footfalls, events[close], times[nearest[close]])
    times = np.union1d(times, events[~close])
    contact, _, swing = footfalls.locate(times)

    # However long the foot stands, it lands and leaves in the time that a stride would give it.
    usual_s = pace.stance.mean(axis=1) / pace.frequency
    held_s = footfalls.up - footfalls.down
    landing_s, leaving_s = (
        np.minimum(held_s, np.interp(t, pace.times, usual_s)) for t in (footfalls.down, footfalls.up)
    )
    landed = ramp((times - footfalls.down[contact]) / landing_s[contact])
    leaving = 1 - ramp((footfalls.up[contact] - times) / leaving_s[contact])

    bounce = np.interp(footfalls.down, pace.times, pace.bounce)
    strike, push_off = _end_rolls(body, leg, style, footfalls, bounce)
    overhang = overhang_of(body, leg, footfalls, ground)
    # Up a steep slope, or with no tread under the heel, a person stays on the ball of the foot.
    tiptoe = np.maximum(_TIPTOE * footfalls.scrambling, _HEEL_OVER_EDGE * overhang.heel)
    tiptoe = np.minimum(tiptoe, -overhang.least_roll) * body.plantigrade * (1 - leg.foot.boot)
    strike = np.clip(strike * ramp(tiptoe, _HEEL_OVER_EDGE, 0), overhang.least_roll, overhang.most_roll)
    push_off = np.clip(push_off, overhang.least_roll, overhang.most_roll)
    settling = 1 - ramp(landed, 0, np.where(strike > 0, 1, 1.5)[contact] * _HEEL_DOWN_BY)  # slower from the toes
    rising = ramp(leaving, _HEEL_UP_FROM if body.plantigrade else 0.55, 1) ** mix(_HEEL_UP_POWER, 2.0, bounce)[contact]
    roll = (
        strike[contact] * settling**2 * np.where(strike[contact] > 0, 2 - settling, 3 - 2 * settling)
        + push_off[contact] * rising
        - tiptoe[contact]
    )
    pushing = (1 - bounce) * ramp(-push_off / np.radians(20)) * (1 if body.plantigrade else 2)
    spare = _SPARE_HEEL * pushing[contact] * ease(leaving, 0.64, 1)
    upright = body.plantigrade * pushing * ramp(style.crouch, 0.2, 0) * (1 - footfalls.steepness(leg.linkage.length))
    upright *= ramp(length(footfalls.strides[1:]) / leg.linkage.length, 2.0, 1.7)  # A long stride needs its heel.
    slack = _SLACK_HEEL * (-push_off * upright)[contact] * rising * (1 - 0.7 * rising)
    through = np.where(landed < 0.5, landed, np.maximum(leaving, 0.5))
    on_grid = np.searchsorted(times, pace.times)
    return Stance(footfalls, overhang, times, on_grid, contact, swing, through, roll, spare, slack)


def fit_heel(stance: Stance, leg: Leg, hip: Floats, leg_length: Floats) -> Stance:
    """Lifts the heel sooner or later, as far as it has play, to keep the ankle `leg_length` from the hip."""
    to_ankle = complex(*leg.foot.ankle[1:]) - leg.foot.ball_pivot
    if abs(to_ankle) < 1e-3 * leg.linkage.length:
        return stance
    aside, ahead, up = rotations.move(rotations.undo_rigid(stance.footfalls.place)[stance.contact], hip).T
    to_hip, in_plane = ahead + 1j * up - leg.foot.ball_pivot, np.sqrt(np.maximum(leg_length**2 - aside**2, 0))
    wanted = np.angle(to_hip / to_ankle) + np.pi - two_link_bend(np.abs(to_hip), abs(to_ankle), in_plane)
    middle = stance.roll + (stance.slack_roll - stance.spare_roll) / 2
    play = (stance.slack_roll + stance.spare_roll) / 2
    return replace(stance, roll=middle + play * np.tanh((wanted - middle) / np.maximum(play, 1e-9)))


def _snapped(footfalls: Footfalls, events: Floats, samples: Floats) -> Footfalls:
    moved = dict(zip(events.tolist(), samples.tolist(), strict=True))
    down, up = (np.array([moved.get(t, t) for t in times.tolist()]) for times in (footfalls.down, footfalls.up))
    return replace(footfalls, down=down, up=up)


def _end_rolls(body: Body, leg: Leg, style: Style, footfalls: Footfalls, bounce: Floats) -> tuple[Floats, Floats]:
    """The roll at which each contact begins and ends, from the strides that lead to it and from it."""
    arriving, departing = footfalls.strides[:-1], footfalls.strides[1:]
    forward, up = footfalls.place[:, :3, 1], footfalls.place[:, :3, 2]
    reach_in, reach_out = (dot(s, forward) / (_USUAL_STRIDE * leg.linkage.length) for s in (arriving, departing))
    # Against the sole's own plane, so a slope counts as level and only a stair does not.
    stair_in = dot(unit(arriving, forward), up) * ramp(length(arriving), 0, 0.2 * leg.linkage.length)

    vigour_in, vigour_out = (np.minimum(np.abs(reach), 1.15) ** 0.6 for reach in (reach_in, reach_out))
    if not body.plantigrade:
        return np.zeros(len(footfalls)), -np.radians(15 if body.sprawls else 42) * vigour_out * (reach_out > 0)
    sore = 1 - 0.55 * max(0.0, leg.side * style.limp)
    heel_first = mix(_STRIKE, _RUN_STRIKE, bounce) * (1 - 0.6 * style.crouch) * (1 - ramp(np.abs(stair_in), 0.05, 0.25))
    strike = vigour_in * np.where(reach_in > 0, heel_first, -np.radians(30))  # A back step lands on its toes,
    strike -= np.radians(18) * ramp(-stair_in, 0.1, 0.4)  # and so does a step downstairs.
    push_off = vigour_out * np.where(reach_out > 0, -_PUSH_OFF, np.radians(14))
    # A long foot tips less, or it would be lifted as a flipper is; a short one pushes off further.
    levers = np.maximum([leg.foot.length, leg.foot.lever], 1e-9) / leg.linkage.length
    strike_share, push_share = sore * np.minimum((_USUAL_LEVERS / levers) ** 0.65, (1, 1.12))
    return strike * strike_share, push_off * push_share
