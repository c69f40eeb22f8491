"""The second half of the method: roll the planted feet, carry the pelvis, swing the feet, solve the legs."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length, vector
from ...geometry.ground import Ground
from ...geometry.signals import resample, smoothstep
from ..acting import Acting
from ..body.body import Body, Leg
from ..body.leg_ik import LegShape, two_link_bend, unstretched
from ..footfalls import OutOfReach
from ..gait_curves.curves import FootRoll, GaitCurves
from ..gait_curves.leaping import leaping_arm
from ..planning.plan import Plan
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance, sample_stance
from ..timeline import Timeline
from . import pelvis_height
from .arms import held_still, pose_arm
from .boots import raised_clear, rock_with_shin
from .handover import EndPoses, Handover, PoseSnapshot, stretch_between
from .looking import looking
from .pegs import aimed_at_knee, hung_from_hip, peg_reach, peg_roll
from .pose import Pose
from .swing import FootTrack, swing_through
from .trunk import Trunk, carry_trunk

_FREE_ENDS, _NO_ACTING = EndPoses(), Acting()
_ROUNDS, _TIPPING_ROUNDS = 6, 3  # Dropping one end of a long body shifts the other, and dropping the hips tips a peg.
_SETTLED = 1e-4  # leg lengths
_HELD_BEATS = 0.6  # from a seam, in which the hips come down no sooner than they must
_CLIP_STRETCH = 0.1  # of a leg; some clips stretch theirs
_LOWEST_HIP = 0.12  # leg lengths above a planted ankle
_SHORTEST_HEEL_LEVER = 1e-3  # leg lengths; a foot that stands on a point cannot raise its ankle by rolling


@dataclass(frozen=True)
class SolvedMotion:
    """A solved walk, on each of its frames. A bone's delta takes it from body space to where it is in the world."""

    travel: Floats  # (frames, 4, 4) the body's place and heading on the ground
    deltas: dict[str, Floats]  # (frames, 4, 4) for each bone of the body
    bends: dict[str, Floats]  # for other bones, as `GaitCurves.other_bones` gives them
    feet: list[FootTrack]  # between frames too

    @property
    def bases(self) -> dict[str, Floats]:
        """Those of `bends` that are a bone's whole basis."""
        return {bone: bend for bone, bend in self.bends.items() if bend.shape[-1] == 4}

    def last_pose(self, duration_s: float) -> PoseSnapshot:
        ends = [(track, int(np.abs(track.times - duration_s).argmin())) for track in self.feet]
        frames, rolls = np.array([track.frame[i] for track, i in ends]), np.array([track.roll[i] for track, i in ends])
        return PoseSnapshot({bone: delta[-1] for bone, delta in self.deltas.items()}, frames, rolls)


def solve_motion(
    body: Body,
    gait: GaitCurves,
    plan: Plan,
    ground: Ground,
    timeline: Timeline,
    ends: EndPoses = _FREE_ENDS,
    acting: Acting = _NO_ACTING,
) -> SolvedMotion:
    """Poses a body over a plan's footfalls. Raises `OutOfReach` for one that its leg cannot get to."""
    motion = _solve_over(GaitSignals.of(body, plan, timeline), gait, ground, ends, acting)
    if not any(leg.foot.boot for leg in body.legs):
        return motion
    raised = []
    for number, (leg, falls) in enumerate(zip(body.legs, plan.footfalls, strict=True)):
        lifts = raised_clear(leg, falls, ground, motion.deltas, timeline.time_at(timeline.frames))
        contacts, _, swings = falls.locate(np.array([0, timeline.duration_s]))
        for pose, contact, swing in zip((ends.start, ends.end), contacts, swings, strict=True):
            if pose and not swing:  # It stands as the other walk or the clip has it.
                lifts[contact] = pose.foot_frames[number, 2, 3] - falls.position[contact, 2]
        raised.append(replace(falls, place=rotations.translation(vector(0, 0, lifts)) @ falls.place))
    if all(np.allclose(new.place, old.place, rtol=0) for new, old in zip(raised, plan.footfalls, strict=True)):
        return motion
    return _solve_over(GaitSignals.of(body, replace(plan, footfalls=raised), timeline), gait, ground, ends, acting)


def _solve_over(signals: GaitSignals, gait: GaitCurves, ground: Ground, ends: EndPoses, acting: Acting) -> SolvedMotion:
    body, times, frames = signals.body, signals.times, signals.on_frames
    handovers = ends.handovers(body, signals.timeline, times)
    legs = zip(body.legs, signals.footfalls, strict=True)
    stances = [sample_stance(body, leg, falls, signals.cadence, ground) for leg, falls in legs]

    trunk, rise, rolls = _carry_pelvis(signals, gait, stances, handovers)
    floor = np.column_stack([signals.trajectory.position[frames, :2], signals.hind.ground[frames]])
    travel = rotations.transform(rotations.yawed(signals.trajectory.heading[frames]), floor)
    pose, hips, feet = trunk.pose(rise, frames), trunk.hips(rise), []
    if acting.look:
        trunk = looking(signals, trunk, rise, acting.look.in_world(pose.deltas, travel))
        pose = trunk.pose(rise, frames)
    for number, (stance, roll, unsampled) in enumerate(zip(stances, rolls, hips, strict=True)):
        hip = resample(stance.times, times, unsampled)
        if stance.leg.peg_links:
            hip = resample(stance.times, times, signals.timeline.as_played(times, unsampled))
            roll = peg_roll(stance, hip)
        _require_reach(signals, number, stance, hip - stance.ankle(roll), handovers)
        track = swing_through(signals, gait, ground, number, stance, roll, hip)
        for handover in handovers:
            track = handover.swung_on(number, stance.leg, stance.footfalls, track)
        track = hung_from_hip(stance.leg, track, hip) if stance.leg.peg_links else track
        _solve_leg(body, number, track, gait.leg_shape(signals, number), pose)
        feet.append(track)

    arms = gait.arms(signals, trunk.chest)
    for arm, held in acting.in_turn(body.arms):
        curves = held_still(arm, leaping_arm(signals, arm, arms[arm]), gait.arm_hold(signals, arm), pose)
        pose_arm(arm, curves, floor[:, 2], pose, held and held.in_world(pose.deltas, travel))
    for link, turn in zip(body.tail, gait.tail(signals, trunk.pelvis, rise[0]), strict=True):
        pose.turn(link, turn)
    return SolvedMotion(travel, pose.deltas, gait.other_bones(signals), feet)


def _carry_pelvis(
    signals: GaitSignals, gait: GaitCurves, stances: list[Stance], handovers: list[Handover]
) -> tuple[Trunk, Floats, list[Floats]]:
    """The trunk, its rise, and each planted foot's roll.

    When a leg cannot reach, first its heel gives way and then the pelvis; never the footprint.
    """
    times, trunk = signals.times, carry_trunk(signals, gait.trunk(signals))
    wanted_rolls = [gait.foot_roll(signals, stance) for stance in stances]
    knees = [gait.stance_knee(signals, stance) for stance in stances]
    unraised = trunk.hips(np.zeros((2, len(times))))
    rise = pelvis_height.ride_height(signals, gait.bob(signals), stances, wanted_rolls, knees, unraised)
    if signals.leaps and len(stances) > 2:
        trunk = trunk.onto_shoulders(rise, signals)
    for handover in handovers:
        trunk = trunk.meeting(rise, handover)

    rolls = []
    for number, (stance, hip) in enumerate(zip(stances, trunk.hips(rise), strict=True)):
        hip = resample(stance.times, times, hip)
        roll = _fit_heel(stance, wanted_rolls[number], hip, knees[number].span)
        roll = rock_with_shin(stance, roll, hip) if stance.leg.foot.boot or stance.leg.foot.rocks else roll
        for handover in handovers:
            roll = handover.rolled_on(number, stance, roll)
        rolls.append(roll)
    reaches, freedom = [_reach(*each, handovers) for each in enumerate(stances)], np.ones(len(times))
    for handover in handovers:
        freedom *= smoothstep(handover.decay.elapsed_s, 0, _HELD_BEATS * signals.body.beat_s)

    has_pegs = any(stance.leg.peg_links for stance in stances)
    for attempt in range(_ROUNDS if has_pegs or len(stances) > 2 else 1):
        # Blender draws straight lines between the pelvis's keys, and the feet must hold there too.
        hips = [np.stack([hip, signals.timeline.as_played(times, hip)], axis=1) for hip in trunk.hips(rise)]
        for number, stance in (each for each in enumerate(stances) if each[1].leg.peg_links):
            hip = resample(stance.times, times, hips[number][:, 1])
            rolls[number] = peg_roll(stance, hip)
            reaches[number] = _reach(number, stance, handovers) + peg_reach(stance, hip) - stance.leg.chain.reach
        drop = pelvis_height.overreach(signals, stances, rolls, hips, reaches, freedom)
        # Past a point, tipping the back draws the shoulders away from the feet faster than it lowers them.
        rise = rise + (
            pelvis_height.keep_back_level(signals, -drop) if attempt < _TIPPING_ROUNDS else -drop.max(axis=0)
        )
        if drop.max() < _SETTLED * signals.body.leg_length:
            break
    return trunk, rise, rolls


def _reach(number: int, stance: Stance, handovers: list[Handover]) -> Floats:
    """How far the ankle may be from the hip at each of the stance's times."""
    usual = np.full(len(stance.times), stance.leg.chain.reach)
    reach: Floats = usual + sum(handover.reach(number, stance) - usual for handover in handovers)
    return reach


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


def _require_reach(
    signals: GaitSignals, number: int, stance: Stance, to_hip: Floats, handovers: list[Handover]
) -> None:
    chain, distance = stance.leg.chain, length(to_hip)
    furthest = (chain.reach + chain.length) / 2
    strain = np.maximum(distance - furthest, chain.fold - distance)
    if not signals.body.sprawls:
        strain = np.maximum(strain, _LOWEST_HIP * chain.length - to_hip[:, 2])
    for decay in (handover.decay for handover in handovers if handover.pose.outside):  # A clip may kneel or sit.
        is_blending = np.abs(stance.times - decay.seam_s) < decay.duration_s
        strain[is_blending] = distance[is_blending] - chain.length * (1 + _CLIP_STRETCH)
    strain[~stance.planted | (stance.times < 0) | (stance.times > signals.timeline.duration_s)] = 0
    if strain.max() > 0:
        worst = int(strain.argmax())
        raise OutOfReach(number, int(stance.contact[worst]), float(stance.times[worst]))


def _solve_leg(body: Body, number: int, track: FootTrack, shape: LegShape | None, pose: Pose) -> None:
    """Folds the leg between its hip and its foot, and puts all of its bones in the pose."""
    leg = body.legs[number]
    at, carrier = track.on_grid[pose.samples], pose.rotation(leg.links[0].parent)
    frame = track.frame[at]
    ankle, of_the_foot = foot_deltas(leg, frame, track.roll[at])
    hinge = body.knee_hinge(leg, frame[:, :3, 0], carrier)
    hip, bones = pose.joint(leg.links[0]), [link.bone for link in leg.links]
    if pose.handovers:
        ankle = unstretched(hip, ankle, stretch_between(pose.handovers, number, track.times[at]))
    turned = of_the_foot[leg.foot_bone][:, :3, :3] if leg.foot_bone else None
    segments = leg.chain.solve(hip, ankle, hinge, track.airborne[at], shape, turned)
    # A clip points its knees and folds its legs in its own way.
    for handover in (each for each in pose.handovers if each.pose.outside):
        turns = [handover.turned(bone, delta[:, :3, :3]) for bone, delta in zip(bones, segments, strict=True)]
        segments = leg.chain.reach_from(turns, hip, ankle)
    pose.deltas |= aimed_at_knee(leg, dict(zip(bones, segments, strict=True)) | of_the_foot)


def foot_deltas(leg: Leg, frame: Floats, roll: Floats) -> tuple[Floats, dict[str, Floats]]:
    """Where the ankle is, and the deltas of the foot and its toes, for a foot that is rolled so in this frame."""
    foot, toes = (frame @ part for part in leg.foot.rolled(roll))
    deltas = dict.fromkeys(leg.toe_bones, rotations.after(toes, leg.foot.to_foot))
    if leg.foot_bone:
        deltas[leg.foot_bone] = rotations.after(foot, leg.foot.to_foot)
    return rotations.move(foot, leg.foot.ankle), deltas
