"""The second half of the method: roll the planted feet, carry the pelvis, swing the feet, solve the legs."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length, vector
from ...geometry.ground import Ground
from ...geometry.offset_decay import OffsetDecay
from ...geometry.signals import resample
from ..body.body import Body, Leg
from ..body.leg_ik import two_link_bend
from ..footfalls import OutOfReach
from ..gait_curves.curves import FootRoll, GaitCurves
from ..planning.plan import Plan
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance, sample_stance
from ..timeline import Timeline
from . import pelvis_height
from .arms import pose_arm
from .boots import raised_clear, rock_with_shin
from .handover import Handover, PoseSnapshot
from .pose import Pose
from .swing import FootTrack, swing_through
from .trunk import Trunk, carry_trunk

_HANDOVER_BEATS = 2.5
_ROUNDS_FOR_A_LONG_BODY = 4  # Dropping one end of it shifts the other.
_KNEE_WITH_FOOT = 0.7  # A person's knee points this much where the foot does, and otherwise where the hips do.
_LOWEST_HIP = 0.12  # leg lengths above a planted ankle
_SHORTEST_HEEL_LEVER = 1e-3  # leg lengths; a foot that stands on a point cannot raise its ankle by rolling


@dataclass(frozen=True)
class SolvedMotion:
    """A solved walk, on each of its frames. A bone's delta takes it from body space to where it is in the world."""

    travel: Floats  # (frames, 4, 4) the body's place and heading on the ground
    deltas: dict[str, Floats]  # (frames, 4, 4) for each bone of the body
    bends: dict[str, Floats]  # for other bones, as `GaitCurves.other_bones` gives them
    feet: list[FootTrack]  # between frames too

    def last_pose(self, duration_s: float) -> PoseSnapshot:
        ends = [(track, int(np.abs(track.times - duration_s).argmin())) for track in self.feet]
        frames, rolls = np.array([track.frame[i] for track, i in ends]), np.array([track.roll[i] for track, i in ends])
        return PoseSnapshot({bone: delta[-1] for bone, delta in self.deltas.items()}, frames, rolls)


def solve_motion(
    body: Body, gait: GaitCurves, plan: Plan, ground: Ground, timeline: Timeline, start: PoseSnapshot | None = None
) -> SolvedMotion:
    """Poses a body over a plan's footfalls. `start` is the last pose of a walk that this one carries on from.

    Raises `OutOfReach` for a footfall that its leg cannot get to.
    """
    motion = _solve_over(GaitSignals.of(body, plan, timeline), gait, ground, start)
    if not any(leg.foot.boot for leg in body.legs):
        return motion
    raised = []
    for number, (leg, falls) in enumerate(zip(body.legs, plan.footfalls, strict=True)):
        lifts = raised_clear(leg, falls, ground, motion.deltas, timeline.time_at(timeline.frames))
        (standing_on,), _, (swing,) = falls.locate(np.zeros(1))
        if start and not swing:  # It stays as the earlier walk left it.
            lifts[standing_on] = start.foot_frames[number, 2, 3] - falls.position[standing_on, 2]
        raised.append(replace(falls, place=rotations.translation(vector(0, 0, lifts)) @ falls.place))
    if all(np.allclose(new.place, old.place, rtol=0) for new, old in zip(raised, plan.footfalls, strict=True)):
        return motion
    return _solve_over(GaitSignals.of(body, replace(plan, footfalls=raised), timeline), gait, ground, start)


def _solve_over(signals: GaitSignals, gait: GaitCurves, ground: Ground, start: PoseSnapshot | None) -> SolvedMotion:
    body, times, frames = signals.body, signals.times, signals.on_frames
    handover = Handover(start, OffsetDecay(times, _HANDOVER_BEATS * body.beat_s)) if start else None
    legs = zip(body.legs, signals.footfalls, strict=True)
    stances = [sample_stance(body, leg, falls, signals.cadence, ground) for leg, falls in legs]
    trunk, rise, rolls = _carry_pelvis(signals, gait, stances, handover)

    pose, feet = trunk.pose(rise, frames), []
    for number, (stance, roll, hip) in enumerate(zip(stances, rolls, trunk.hips(rise), strict=True)):
        hip = resample(stance.times, times, hip)
        _require_reach(signals, number, stance, hip - stance.ankle(roll))
        track = swing_through(signals, gait, ground, stance, roll, hip, signals.footfalls[number ^ 1])
        feet.append(handover.swung_on(number, stance.footfalls, track) if handover else track)
        _solve_leg(body, stance.leg, feet[-1], pose)

    floor = np.column_stack([signals.trajectory.position[frames, :2], signals.hind.ground[frames]])
    for arm, curves in gait.arms(signals, trunk.chest).items():
        pose_arm(arm, curves, floor[:, 2], pose)
    for link, turn in zip(body.tail, gait.tail(signals, trunk.pelvis, rise[0]), strict=True):
        pose.turn(link, turn)
    travel = rotations.transform(rotations.yawed(signals.trajectory.heading[frames]), floor)
    return SolvedMotion(travel, pose.deltas, gait.other_bones(signals), feet)


def _carry_pelvis(
    signals: GaitSignals, gait: GaitCurves, stances: list[Stance], handover: Handover | None
) -> tuple[Trunk, Floats, list[Floats]]:
    """The trunk, its rise, and each planted foot's roll.

    When a leg cannot reach, first its heel gives way and then the pelvis; never the footprint.
    """
    times, trunk = signals.times, carry_trunk(signals, gait.trunk(signals))
    wanted_rolls = [gait.foot_roll(signals, stance) for stance in stances]
    knees = [gait.stance_knee(signals, stance) for stance in stances]
    unraised = trunk.hips(np.zeros((2, len(times))))
    rise = pelvis_height.ride_height(signals, gait.bob(signals), stances, wanted_rolls, knees, unraised)
    trunk = trunk.taking_over(rise, handover) if handover else trunk

    rolls = []
    for number, (stance, hip) in enumerate(zip(stances, trunk.hips(rise), strict=True)):
        hip = resample(stance.times, times, hip)
        roll = _fit_heel(stance, wanted_rolls[number], hip, knees[number].span)
        roll = rock_with_shin(stance, roll, hip) if stance.leg.foot.boot else roll
        rolls.append(handover.rolled_on(number, stance, roll) if handover else roll)

    for _ in range(1 if len(stances) == 2 else _ROUNDS_FOR_A_LONG_BODY):
        # Blender draws straight lines between the pelvis's keys, and the feet must hold there too.
        hips = [np.stack([hip, signals.timeline.as_played(times, hip)], axis=1) for hip in trunk.hips(rise)]
        drop = pelvis_height.overreach(signals, stances, rolls, hips, from_s=0 if handover else -np.inf)
        rise = rise + pelvis_height.keep_back_level(signals, -drop)
    return trunk, rise, rolls


def _fit_heel(stance: Stance, roll: FootRoll, hip: Floats, span: Floats) -> Floats:
    """The roll that lifts the heel sooner or later, as far as it has play, to keep the ankle `span` from the hip."""
    foot = stance.leg.foot
    to_ankle = complex(*foot.ankle[1:]) - foot.ball_pivot
    if abs(to_ankle) < _SHORTEST_HEEL_LEVER * stance.leg.chain.length:
        return roll.angle
    aside, ahead, up = rotations.move(rotations.undo_rigid(stance.footfalls.place)[stance.contact], hip).T
    to_hip, in_plane = ahead + 1j * up - foot.ball_pivot, np.sqrt(np.maximum(span**2 - aside**2, 0))
    wanted = np.angle(to_hip / to_ankle) + np.pi - two_link_bend(np.abs(to_hip), abs(to_ankle), in_plane)
    middle, play = roll.angle + (roll.slack - roll.spare) / 2, (roll.slack + roll.spare) / 2
    fitted: Floats = middle + play * np.tanh((wanted - middle) / np.maximum(play, 1e-9))
    return fitted


def _require_reach(signals: GaitSignals, number: int, stance: Stance, to_hip: Floats) -> None:
    chain, distance = stance.leg.chain, length(to_hip)
    furthest = (chain.reach + chain.length) / 2
    strain = np.maximum(distance - furthest, chain.fold - distance)
    if not signals.body.sprawls:
        strain = np.maximum(strain, _LOWEST_HIP * chain.length - to_hip[:, 2])
    strain[~stance.planted | (stance.times < 0) | (stance.times > signals.timeline.duration_s)] = 0
    if strain.max() > 0:
        worst = int(strain.argmax())
        raise OutOfReach(number, int(stance.contact[worst]), float(stance.times[worst]))


def _solve_leg(body: Body, leg: Leg, track: FootTrack, pose: Pose) -> None:
    """Folds the leg between its hip and its foot, and puts all of its bones in the pose."""
    at, carrier = track.on_grid[pose.samples], pose.rotation(leg.links[0].parent)
    frame = track.frame[at]
    foot, toes = (frame @ part for part in leg.foot.rolled(track.roll[at]))
    if body.plantigrade:
        hinge = -(_KNEE_WITH_FOOT * frame[:, :3, 0] + (1 - _KNEE_WITH_FOOT) * carrier[:, :, 0])
    else:
        hinge = rotations.rotate(carrier, leg.chain.hinge)
    ankle = rotations.move(foot, leg.foot.ankle)
    segments = leg.chain.solve(pose.joint(leg.links[0]), ankle, hinge, track.airborne[at])
    pose.deltas |= {link.bone: delta for link, delta in zip(leg.links, segments, strict=True)}
    pose.deltas |= dict.fromkeys(leg.toe_bones, rotations.after(toes, leg.foot.to_foot))
    if leg.foot_bone:
        pose.deltas[leg.foot_bone] = rotations.after(foot, leg.foot.to_foot)
