"""The second half of the method: roll the planted feet, carry the pelvis, swing the feet, solve the legs."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length, vector
from ...geometry.ground import Ground
from ...geometry.signals import resample
from ..body.body import Body, Leg
from ..footfalls import Footfalls, OutOfReach
from ..gait_curves.gait_signals import rhythm_of
from ..planning.cadence import Pace
from ..planning.plan import Plan
from ..planning.trajectory import Route
from ..style import Style
from ..timeline import Timeline
from . import pelvis_height
from .arms import swing_arms
from .boots import raised_clear, rock_with_shin
from .handover import Fade, Opening, Posture
from .pose import Pose
from .stance import Stance, fit_heel, roll_through
from .swing import FootTrack, swing_through
from .trunk import Trunk, carry_trunk, swish_tail

_OPENING_BEATS = 2.5
_BLADE_SWING = 0.45  # radians for each leg length that the foot is ahead


@dataclass(frozen=True)
class Motion:
    """A solved walk. Moves are from body space to world space, one for each frame."""

    travel: Floats  # the body's place and heading on the ground
    moves: dict[str, Floats]
    held: dict[str, Floats]  # as in `Pose`
    feet: list[FootTrack]  # between frames too

    def last_posture(self, duration_s: float) -> Posture:
        ends = [(track, int(np.abs(track.times - duration_s).argmin())) for track in self.feet]
        frames, rolls = np.array([track.frame[i] for track, i in ends]), np.array([track.roll[i] for track, i in ends])
        return Posture({bone: move[-1] for bone, move in self.moves.items()}, frames, rolls)


def solve_motion(
    body: Body, style: Style, plan: Plan, ground: Ground, timeline: Timeline, start: Posture | None = None
) -> Motion:
    """`start` is the last posture of a walk that this one carries on from."""
    motion = _solve_over(body, style, plan, ground, timeline, start)
    if not any(leg.foot.boot for leg in body.legs):
        return motion
    raised = []
    for number, (leg, falls) in enumerate(zip(body.legs, plan.footfalls, strict=True)):
        lifts = raised_clear(leg, falls, ground, motion.moves, timeline.time_at(timeline.frames))
        (standing_on,), _, (swing,) = falls.locate(np.zeros(1))
        if start and not swing:  # It stays as the earlier walk left it.
            lifts[standing_on] = start.foot_frames[number, 2, 3] - falls.position[standing_on, 2]
        raised.append(replace(falls, place=rotations.translation(vector(0, 0, lifts)) @ falls.place))
    if all(np.allclose(new.place, old.place, rtol=0) for new, old in zip(raised, plan.footfalls, strict=True)):
        return motion
    return _solve_over(body, style, replace(plan, footfalls=raised), ground, timeline, start)


def _solve_over(
    body: Body, style: Style, plan: Plan, ground: Ground, timeline: Timeline, start: Posture | None
) -> Motion:
    times = timeline.around(plan.footfalls, body.beat_s)
    opening = Opening(start, Fade(times, _OPENING_BEATS * body.beat_s)) if start else None
    route, pace, footfalls = plan.route.at(times), plan.pace.at(times), plan.footfalls
    hind = rhythm_of(body, 0, route, pace, footfalls)
    front = hind if len(body.legs) == 2 else rhythm_of(body, len(body.legs) // 2 - 1, route, pace, footfalls)

    stances = [
        roll_through(body, leg, style, falls, pace, ground) for leg, falls in zip(body.legs, footfalls, strict=True)
    ]
    trunk = carry_trunk(body, style, route, pace, hind, front, _blade_swings(body, route, pace, footfalls))
    stances, rise, trunk = _carry_pelvis(body, style, timeline, pace, trunk, stances, opening)

    frames, feet = timeline.frames_in(times), []
    pose = trunk.pose(rise, frames)
    for number, (leg, stance, hip) in enumerate(zip(body.legs, stances, trunk.hips(rise), strict=True)):
        hip = resample(stance.times, times, hip)
        ankle = stance.ankle(leg, stance.roll)
        _require_reach(body, number, timeline, stance, hip - ankle)
        track = swing_through(body, leg, style, route, pace, ground, stance, hip, ankle, footfalls[number ^ 1])
        if start:
            track = _swung_on(track, stance.footfalls, start.foot_frames[number], start.rolls[number])
        _solve_leg(body, leg, track, pose)
        feet.append(track)
    swing_arms(body, style, pace, hind, trunk, route.heading, pose)
    swish_tail(body, pace, trunk, hind, rise[0], pose)

    floor = np.column_stack([route.position[frames, :2], hind.ground[frames]])
    return Motion(rotations.transform(rotations.yawed(route.heading[frames]), floor), pose.moves, pose.held, feet)


def _carry_pelvis(
    body: Body,
    style: Style,
    timeline: Timeline,
    pace: Pace,
    trunk: Trunk,
    stances: list[Stance],
    opening: Opening | None,
) -> tuple[list[Stance], Floats, Trunk]:
    """When a leg cannot reach, first its heel gives way and then the pelvis; never the footprint."""
    rise = pelvis_height.ride_height(body, style, pace, stances, trunk.hips(np.zeros((2, len(pace.times)))))
    rise = pelvis_height.keep_back_level(body, rise, trunk.slope)
    trunk = trunk.opened(rise, opening) if opening else trunk
    fitted = []
    for number, (leg, stance, hip) in enumerate(zip(body.legs, stances, trunk.hips(rise), strict=True)):
        hip = resample(stance.times, pace.times, hip)
        stance = fit_heel(stance, leg, hip, pelvis_height.easy_length(body, leg, pace, stance))
        stance = rock_with_shin(stance, leg, hip) if leg.foot.boot else stance
        fitted.append(_rolled_on(stance, opening.posture.rolls[number], opening.fade) if opening else stance)
    for _ in range(1 if len(body.legs) == 2 else 4):  # Dropping one end of a long body shifts the other.
        # Blender draws straight lines between the pelvis's keys, and the feet must hold there too.
        hips = [np.stack([hip, timeline.as_played(pace.times, hip)], axis=1) for hip in trunk.hips(rise)]
        drop = pelvis_height.overreach(body, pace, fitted, hips, from_s=0 if opening else -np.inf)
        rise = rise + pelvis_height.keep_back_level(body, -drop, trunk.slope)
    return fitted, rise, trunk


def _rolled_on(stance: Stance, roll: Floats, fade: Fade) -> Stance:
    fade = replace(fade, times=stance.times)
    is_first = (stance.contact == stance.contact[fade.start]) & stance.planted[fade.start]
    return replace(stance, roll=np.where(is_first, fade.shifted(stance.roll, roll), stance.roll))


def _swung_on(track: FootTrack, falls: Footfalls, frame: Floats, roll: Floats) -> FootTrack:
    """A foot that is in the air as the walk opens goes from where it is to its footprint."""
    _, (following,), (swing,) = falls.locate(np.zeros(1))
    if not swing:
        return track
    fade = Fade(track.times, float(falls.down[following]))
    turn, place = fade.turned(track.frame[:, :3, :3], frame[:3, :3]), fade.shifted(track.frame[:, :3, 3], frame[:3, 3])
    return replace(track, frame=rotations.transform(turn, place), roll=fade.shifted(track.roll, roll))


def _blade_swings(body: Body, route: Route, pace: Pace, footfalls: list[Footfalls]) -> dict[str, Floats]:
    swings: dict[str, Floats] = {}
    for leg, falls in zip(body.legs, footfalls, strict=True):
        if leg.blade:
            foot = rotations.rotate(rotations.yawed(-route.heading), falls.rough_path(route.times) - route.position)
            ahead = pace.eased(foot[:, 1] - leg.home[1], 0.05) / leg.linkage.length
            swings[leg.blade.bone] = _BLADE_SWING * np.clip(ahead, -0.7, 0.7)
    return swings


def _require_reach(body: Body, number: int, timeline: Timeline, stance: Stance, to_hip: Floats) -> None:
    leg = body.legs[number]
    distance, slack = length(to_hip), leg.linkage.length - leg.linkage.reach
    strain = np.maximum(distance - leg.linkage.reach - 0.5 * slack, leg.linkage.fold - distance)
    if not body.sprawls:
        strain = np.maximum(strain, 0.12 * leg.linkage.length - to_hip[:, 2])
    strain[~stance.planted | (stance.times < 0) | (stance.times > timeline.duration_s)] = 0
    if strain.max() > 0:
        worst = int(strain.argmax())
        raise OutOfReach(number, int(stance.contact[worst]), float(stance.times[worst]))


def _solve_leg(body: Body, leg: Leg, track: FootTrack, pose: Pose) -> None:
    at, carrier = track.on_grid[pose.samples], pose.rotation(leg.links[0].parent)
    frame = track.frame[at]
    foot, toes = (frame @ part for part in leg.foot.rolled(track.roll[at]))
    if body.plantigrade:  # The knee points mostly where the foot does.
        hinge = -(0.7 * frame[:, :3, 0] + 0.3 * carrier[:, :, 0])
    else:
        hinge = rotations.rotate(carrier, leg.linkage.hinge)
    ankle = rotations.move(foot, leg.foot.ankle)
    segments = leg.linkage.solve(pose.joint(leg.links[0]), ankle, hinge, track.airborne[at])
    pose.moves |= {link.bone: move for link, move in zip(leg.links, segments, strict=True)}
    pose.moves |= dict.fromkeys(leg.toe_bones, rotations.after(toes, leg.foot.to_foot))
    if leg.foot_bone:
        pose.moves[leg.foot_bone] = rotations.after(foot, leg.foot.to_foot)
