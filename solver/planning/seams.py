"""Where a walk meets a clip: the clip's planted feet become the walk's first or last footfalls."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Bools, Floats, Z, dot, length
from ...geometry.signals import lerp
from ..body.body import Body
from ..footfalls import Footfalls
from .cadence import Cadence
from .path import Waypoint
from .trajectory import Trajectory

SHORTEST_STANCE_BEATS, SHORTEST_SWING_BEATS = 0.4, 0.5  # at a seam
EARLIEST_LIFT_S = 1e-3  # A foot that is down at a seam is down on the walk's own frame there.
_LANDING_BEATS = 0.8  # for a foot that a clip has in the air
_LONG_BEFORE_S = 1.0
_PASSING = 0.4  # how far through its stance a foot is when the body passes over it
# In leg lengths, and in those a beat: a foot is down if it is this low and not swinging, or a little higher and still.
_LOW, _SWINGING, _RAISED, _STILL = 0.04, 0.3, 0.15, 0.05
_MOST_SIDE_TILT = np.radians(30)
TOPPLED = np.cos(np.radians(75))  # of the tilt of hips that lie
_LOWEST_HIPS, _LOWEST_ON_RIGID_LEGS = 0.22, 0.6  # hip heights
_CLOSABLE_GAP, _CLOSABLE_TURN = 0.5, np.radians(45)  # leg lengths: what the last steps can make up
_SAME_SPEED = 0.1  # of that at Froude number 1
_SAME_STANCE = 1e-4  # leg lengths
_STEP_ON_THE_SPOT_BEATS = 1.2


@dataclass(frozen=True)
class Seam:
    """How a clip stands, or moves, on the frame at which a walk meets it."""

    place: Waypoint
    speed: float  # forwards
    feet: Floats  # (legs, 4, 4) the footprint that each foot is on, or would be
    planted: Bools
    is_carried: bool = False  # whether the clip is taken to wherever the walk ends

    @classmethod
    def standing(cls, body: Body, place: Waypoint) -> "Seam":
        floor = rotations.transform(rotations.yawed(place.heading), place.position)
        feet = floor @ rotations.translation(np.array([leg.home for leg in body.legs]))
        return cls(place, 0.0, feet, np.ones(len(feet), bool))

    def moved(self, move: Floats) -> "Seam":
        return replace(self, place=self.place.moved(move), feet=move @ self.feet)

    def approach(self, body: Body) -> Trajectory:
        """As if the clip had come straight to the seam, at time 0."""
        times = np.linspace(-100, 100, 3) * body.beat_s
        position = self.place.position + self.speed * times[:, None] * self.place.forward
        return Trajectory(times, position, np.full(len(times), self.place.heading))

    def leads(self, body: Body) -> Floats:
        """How far each foot is ahead of where it would stand."""
        ahead = dot(self.feet[:, :3, 3] - self.place.position, self.place.forward)
        leads: Floats = ahead - np.array([leg.home[1] for leg in body.legs])
        return leads

    def first_to_lift(self, body: Body) -> int:
        """Of the hind legs, one that is in the air, or else the one that is further back. The left, if it is close."""
        left, right = (self.leads(body) - body.leg_length * ~self.planted)[:2]
        return int(right < left - _LOW * body.leg_length)

    def phase(self, body: Body, cadence: Cadence, time_s: float) -> float:
        """The reading of the stride's clock at which a walk has its feet most nearly where the clip has them."""
        now = cadence.at(np.array([time_s]))
        stance, sweep = now.stance[0], now.stance[0] * self.speed / now.frequency[0]
        through = np.clip(_PASSING - self.leads(body) / sweep, 0, 1)  # 0 where a foot lands, and 1 where it lifts
        own = np.where(self.planted, stance * through, lerp(1, stance, through))
        return float(np.angle(np.exp(2j * np.pi * (own + now.phases[0])).sum()) / (2 * np.pi) % 1)


def is_off_its_feet(body: Body, pelvis: Floats, place: Waypoint) -> bool:
    """Whether a pose, with this delta of the pelvis, lies or sits lower than the legs can fold to."""
    is_rigid = any(leg.peg_links > 1 for leg in body.legs)
    height = (rotations.move(pelvis, body.hips)[2] - place.position[2]) / body.hip_height
    return bool(pelvis[2, 2] < TOPPLED or height < (_LOWEST_ON_RIGID_LEGS if is_rigid else _LOWEST_HIPS))


def planted_feet(body: Body, feet: Floats, rolls: Floats, velocities: Floats, place: Waypoint) -> Bools:
    """Which of a clip's feet are down. `feet` and `rolls` are as in a `PoseSnapshot`."""
    soles = (
        leg.foot.skinned(*(frame @ part for part in leg.foot.rolled(roll[None])))
        for leg, frame, roll in zip(body.legs, feet, rolls, strict=True)
    )
    heights, pace = np.array([sole[..., 2].min() for sole in soles]), body.leg_length / body.beat_s
    is_still = length(velocities) < _STILL * pace
    floor = max(float(heights[is_still].min()) if is_still.any() else -np.inf, float(place.position[2]))
    floor = floor if floor < heights.min() + _LOW * body.leg_length else float(heights.min())
    above = (heights - floor) / body.leg_length
    is_swinging = dot(velocities, place.forward) > _SWINGING * pace
    is_upright = feet[:, :3, 2] @ Z > np.cos(_MOST_SIDE_TILT)
    planted: Bools = is_upright & (((above < _LOW) & ~is_swinging) | ((above < _RAISED) & is_still))
    return planted


def arrival(body: Body, seam: Seam, trajectory: Trajectory, end_s: float) -> Floats:
    """(4, 4): takes a clip to where a trajectory ends. It is no move for a clip with a place of its own near there."""
    end = trajectory.at(np.array([end_s]))
    turn = rotations.wrapped(end.heading[0] - seam.place.heading)
    is_near = length(end.position[0] - seam.place.position) < _CLOSABLE_GAP * body.leg_length
    if not seam.is_carried and is_near and abs(turn) < _CLOSABLE_TURN:
        return np.eye(4)
    return rotations.carrying(rotations.yawed(turn), seam.place.position, end.position[0])


def repinned(
    body: Body, falls: list[Footfalls], trajectory: Trajectory, seam: Seam, time_s: float
) -> list[Footfalls] | None:
    """The footfalls, put exactly under a clip's feet at this time. None if they were planned for other ones."""
    there, result = trajectory.at(np.array([time_s])), []
    speed = float(np.interp(time_s, trajectory.times, trajectory.speed))
    is_near = length(there.position[0] - seam.place.position) < _CLOSABLE_GAP * body.leg_length
    if not is_near or abs(speed - seam.speed) > _SAME_SPEED * body.speed_at(1):
        return None
    for own, place, is_planted in zip(falls, seam.feet, seam.planted, strict=True):
        (contact,), _, (swing,) = own.locate(np.array([time_s]))
        places = own.place.copy()
        if not swing:
            if length(own.position[contact] - place[:3, 3]) > _LOW * body.leg_length:
                return None
            places[contact] = place
        elif is_planted and not seam.speed:
            return None
        result.append(replace(own, place=places))
    return result


def between_clips(
    body: Body, footfalls: list[Footfalls], before: Seam | None, after: Seam | None, end_s: float
) -> list[Footfalls]:
    """The footfalls, starting from the feet of the clip before and ending on those of the clip after."""
    fitted = []
    for leg, falls in enumerate(footfalls):
        if before:
            falls = _from_clip(falls, before.feet[leg], bool(before.planted[leg]), body.beat_s)
        if after:
            if before:
                falls = _stepping_once(body, leg, falls, after, end_s)
            backwards = _from_clip(_reversed(falls, end_s), after.feet[leg], bool(after.planted[leg]), body.beat_s)
            falls = _reversed(backwards, end_s)
        fitted.append(falls)
    return fitted


def _from_clip(falls: Footfalls, place: Floats, is_planted: bool, beat_s: float) -> Footfalls:
    stance_s, swing_s = SHORTEST_STANCE_BEATS * beat_s, SHORTEST_SWING_BEATS * beat_s
    current = int(falls.locate(np.zeros(1))[0][0])
    if is_planted:
        lift_s = max(float(falls.up[current]), EARLIEST_LIFT_S)
        lands_by_s = lift_s + swing_s
    else:
        lift_s, lands_by_s = min(float(falls.up[current]), -swing_s), _LANDING_BEATS * beat_s
        current = min(int(np.searchsorted(falls.up, lands_by_s + stance_s)), len(falls) - 1) - 1
        place = falls.place[max(current, 0)]
    later = falls[current + 1 :]
    down = np.maximum(later.down, lands_by_s)
    later = replace(later, down=down, up=np.maximum(later.up, down + stance_s))
    return Footfalls(np.array([min(lift_s, 0.0) - _LONG_BEFORE_S]), np.array([lift_s]), place[None]) + later


def _stepping_once(body: Body, leg: int, falls: Footfalls, after: Seam, end_s: float) -> Footfalls:
    """A foot that would stand throughout gets a step in its turn, if the next clip has it somewhere else."""
    is_there = after.planted[leg] and np.abs(falls.place[0] - after.feet[leg]).max() < _SAME_STANCE * body.leg_length
    if falls.up[0] < end_s or is_there:
        return falls
    middle_s = end_s * (leg + 1) / (len(body.legs) + 1)
    half_s = min(_STEP_ON_THE_SPOT_BEATS * body.beat_s, end_s / (len(body.legs) + 1)) / 2
    return Footfalls(
        np.r_[falls.down[0], middle_s + half_s], np.r_[middle_s - half_s, falls.up[0]], falls.place[[0, 0]]
    )


def _reversed(falls: Footfalls, end_s: float) -> Footfalls:
    return Footfalls(end_s - falls.up[::-1], end_s - falls.down[::-1], falls.place[::-1])
