"""Starts, stops, turns and pivots. Each begins in the first pose of one cycle, and ends in that of another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, length, vector
from ...geometry.ground import LevelGround
from ...geometry.signals import integral, lerp, smoothstep
from ..body.body import Body
from ..footfalls import Footfalls, OutOfReach
from ..gait_curves.learned import gait_of
from ..planning.choose_cadence import cadence_along
from ..planning.gait_settings import GaitSettings
from ..planning.plan import Plan
from ..planning.step_placement import place_steps
from ..planning.step_timing import ClockSetting, time_steps
from ..planning.trajectory import Trajectory
from ..posing.handover import EndPoses, PoseSnapshot
from ..posing.solve import SolvedMotion, solve_motion
from ..style import StyleTrack
from ..timeline import Timeline
from .cycle import SAMPLES_PER_FRAME, Cycle, Footstep, on_whole_frames

_PUSH, _PIVOT_PUSH = 0.3, 0.42  # of gravity: the mean, as a body gathers or loses speed
_QUICKEST_CHANGE, _TURN_BEATS, _BEATS_A_RADIAN = 2.6, 1.9, 1.05  # beats
_SETTLING, _BLEND, _SPARE = 1.2, 1.8, 16  # beats
_GETTING_READY = 0.7  # beats, before a body that stands begins to move
_STEADY_FOR, _NEAR_THE_SEAM, _SHORTEST_SWING = 0.15, 0.2, 0.2  # strides
_TURNS_FROM, _PIVOT_HASTE = 0.5, 1.1  # of the time that a pivot takes to brake; against a turn from standing
_QUICKEST_STRIDE, _ROUND_IN_A_STRIDE = 1.9, 0.4  # of a long body that turns: beats, and leg lengths on average
# Radians. A back bends ahead of a turn, but these start at once, on the footprints of a straight back.
_MOST_BEND = 0.15
_PIVOT_LIFT = 1.3  # more, as the slider has it
# Of their lowest in either cycle: what is aimed at, what will do if time does not help, and what counts as help.
_LOWEST_HIPS, _DIVING_HIPS, _WORTH_SLOWING = 0.88, 0.8, 0.02
_LOWEST_ON_MORE_LEGS = 0.94  # Such a body does not crouch to turn, so it is lower only where its legs are splayed.
_SLOWER, _MOST_SLOWINGS = 1.25, 4


@dataclass(frozen=True)
class Transition:
    motion: SolvedMotion  # as a cycle's, from the origin
    contacts: list[Footstep]
    follows: Cycle
    leads_to: Cycle

    @property
    def turn(self) -> float:
        """Radians to the left."""
        return float(np.unwrap(rotations.heading_of(self.motion.travel[:, :3, 1]))[-1])

    @property
    def speed(self) -> float:
        """The mean."""
        steps = length(np.diff(self.motion.travel[:, :3, 3], axis=0))
        return float(steps.mean()) * SAMPLES_PER_FRAME * self.follows.order.frames_per_second


@dataclass(frozen=True)
class _Manoeuvre:
    """How a body's velocity and heading change, until it is steady again."""

    duration_s: float
    speed: Callable[[Floats], Floats]  # along +Y, for each share of that time
    turn: float = 0.0  # radians to the left
    turning: tuple[float, float] = (0.0, 1.0)  # between which shares
    from_s: float = 0.0

    @property
    def until_s(self) -> float:
        return self.from_s + self.duration_s


def change_of_pace(body: Body, first: Cycle, second: Cycle) -> Transition:
    """A start or a stop: one of the cycles stands, and the other goes forwards."""
    old, new = first.speed, second.speed
    duration_s = max(abs(new - old) / (_PUSH * body.gravity), _QUICKEST_CHANGE * body.beat_s)
    return _solve(body, first, second, _Manoeuvre(duration_s, lambda u: lerp(old, new, smoothstep(u))))


def turn_on_the_spot(body: Body, idle: Cycle, turn: float) -> Transition:
    return _solve(body, idle, idle, _Manoeuvre(_turning_s(body, turn), np.zeros_like, turn))


def pivot(body: Body, cycle: Cycle, turn: float) -> Transition:
    """The body brakes, turns about, and goes back the way that it came.

    It is side-on only once it is slow, or its legs would splay, and a boot would go over on its edge.
    """
    braking_s = max(cycle.speed / (_PIVOT_PUSH * body.gravity), _QUICKEST_CHANGE * body.beat_s)
    duration_s = _turning_s(body, turn, _PIVOT_HASTE) + 2 * _TURNS_FROM * braking_s
    braked = braking_s / duration_s

    def speed(shares: Floats) -> Floats:
        return cycle.speed * (1 - smoothstep(shares, 0, braked) - smoothstep(shares, 1 - braked, 1))

    turning = _TURNS_FROM * braked, 1 - _TURNS_FROM * braked
    return _solve(body, cycle, cycle, _Manoeuvre(duration_s, speed, turn, turning))


def _turning_centre(body: Body) -> Floats:
    """A long body turns about a point between its hips and its shoulders, the nearer to its shorter legs."""
    hind, fore = body.legs[0].chain.length, body.legs[-1].chain.length
    return vector(0, body.span * hind / (hind + fore), 0)


def _turning_s(body: Body, turn: float, haste: float = 1.0) -> float:
    """No haste can shorten the time in which the two ends of a long body step round."""
    arc = abs(turn) * float(_turning_centre(body)[1]) / body.legs[0].chain.length
    stepping = arc / _ROUND_IN_A_STRIDE * _QUICKEST_STRIDE
    return max((_TURN_BEATS + _BEATS_A_RADIAN * abs(turn)) / haste, stepping) * body.beat_s


def _solve(body: Body, first: Cycle, second: Cycle, way: _Manoeuvre) -> Transition:
    """More slowly, where the feet would be out of reach or the hips would have to dive for them, while that helps."""
    usual, best, best_hips = np.minimum(*(_lowest_hips(body, each.motion) for each in (first, second))), None, 0.0
    for _ in range(_MOST_SLOWINGS):
        with suppress(OutOfReach):
            hips = float((_lowest_hips(body, (solved := _along(body, first, second, way)).motion) / usual).min())
            if hips > (_LOWEST_HIPS if len(body.legs) == 2 else _LOWEST_ON_MORE_LEGS):
                return solved
            if best and best_hips > _DIVING_HIPS and hips < best_hips + _WORTH_SLOWING:
                return best
            best, best_hips = (solved, hips) if hips > best_hips else (best, best_hips)
        way = replace(way, duration_s=_SLOWER * way.duration_s)
    return best if best and best_hips > _DIVING_HIPS else _along(body, first, second, way)


def _lowest_hips(body: Body, motion: SolvedMotion) -> Floats:
    """For each pair of legs, from the hips to the shoulders."""
    tops = [rotations.move(motion.deltas[leg.links[0].bone], leg.chain.joints[0])[:, 2] for leg in body.legs]
    lowest: Floats = np.reshape(tops, (len(tops) // 2, 2, -1)).mean(axis=1).min(axis=1)
    return lowest


def _along(body: Body, first: Cycle, second: Cycle, way: _Manoeuvre) -> Transition:
    fps, moving = first.order.frames_per_second, max(first, second, key=lambda cycle: cycle.speed).order
    settings = GaitSettings(style=moving.settings.style, likeness=moving.settings.likeness)
    settings = replace(settings, gait=moving.settings.gait) if moving.speed else settings
    # A foot that has little way to go, under a body that has much, would skim the floor. Paws are lifted high anyway.
    if way.turn and first.speed and (len(body.legs) == 2 or body.sprawls):
        usual = settings.style.usual
        settings = replace(settings, style=StyleTrack(replace(usual, foot_lift=usual.foot_lift + _PIVOT_LIFT)))
    way = replace(way, from_s=0 if first.speed else _GETTING_READY * body.beat_s)
    plan = _planned(body, settings, first, way)
    if second.speed:
        end_s = _in_phase_at(plan, second, way)
        frames = round(end_s * fps)
        plan = plan.slowed(frames / fps / end_s)
    footfalls = [_out_of(on_whole_frames(falls, 1 / fps), first, leg) for leg, falls in enumerate(plan.footfalls)]
    if not second.speed:
        frames = round((max(way.until_s, *(falls.down[-1] for falls in footfalls)) + _SETTLING * body.beat_s) * fps)
    timeline = clip_timeline(body, frames, fps)
    there = plan.trajectory.at(np.array([timeline.duration_s]))
    arrival = rotations.transform(rotations.yawed(there.heading[0]), there.position[0])
    start, end = first_pose(body, first), first_pose(body, second).moved(arrival)
    footfalls = [_into(falls, second, leg, timeline.duration_s, arrival) for leg, falls in enumerate(footfalls)]
    plan, ends = replace(plan, footfalls=footfalls), EndPoses(start, end, _BLEND * body.beat_s)
    motion = solve_motion(body, gait_of(settings), plan, LevelGround(), timeline, ends)
    return Transition(motion, contacts_of(plan, timeline), first, second)


def clip_timeline(body: Body, frames: int, frames_per_second: float) -> Timeline:
    return Timeline.fitting(0, frames * SAMPLES_PER_FRAME, frames_per_second * SAMPLES_PER_FRAME, body.beat_s)


def first_pose(body: Body, cycle: Cycle) -> PoseSnapshot:
    """Its feet are where the keys have them, which a lift for blending may have raised from where they were solved."""
    deltas = {bone: delta[0] for bone, delta in cycle.motion.deltas.items()}
    frames = [
        deltas[leg.foot_bone] @ rotations.undo_rigid(leg.foot.rolled(roll)[0][0] @ leg.foot.to_foot)
        if leg.foot_bone
        else frame
        for leg, roll, frame in zip(
            body.legs, cycle.first_rolls[:, None], PoseSnapshot.of_clip(body, deltas).foot_frames, strict=True
        )
    ]
    return PoseSnapshot(deltas, np.array(frames), cycle.first_rolls)


def contacts_of(plan: Plan, timeline: Timeline) -> list[Footstep]:
    """Those within the clip, cut off at its ends."""
    return [
        Footstep(leg, round(max(down, 0), 6), round(min(up, timeline.duration_s), 6))
        for leg, falls in enumerate(plan.footfalls)
        for down, up in zip(falls.down.tolist(), falls.up.tolist(), strict=True)
        if up > 0 and down < timeline.duration_s
    ]


def _planned(body: Body, settings: GaitSettings, first: Cycle, way: _Manoeuvre) -> Plan:
    timeline = clip_timeline(body, 1, first.order.frames_per_second)
    times = timeline.samples(_SPARE * body.beat_s, way.duration_s + 2 * _SPARE * body.beat_s)
    shares = (times - way.from_s) / way.duration_s
    ahead = integral(way.speed(shares), times)
    heading, middle = way.turn * smoothstep(shares, *way.turning), _turning_centre(body)
    position = vector(0, ahead - np.interp(0, times, ahead), 0) + middle - rotations.yawed(heading) @ middle
    trajectory = Trajectory(times, position, heading, _MOST_BEND)
    style = settings.style.usual
    cadence = cadence_along(body, settings, style, trajectory)
    if len(body.legs) > 2:  # Side steps would be as short as if they went on for good, and so too quick to follow.
        quickest = max(1 / (_QUICKEST_STRIDE * body.beat_s), *cadence.frequency[[0, -1]])
        cadence = replace(cadence, frequency=np.minimum(cadence.frequency, quickest))
    mix = settings.likeness.footwork(style.like_amount, cadence.run_weight)
    setting = ClockSetting(_clock_at_start(first), first_leg=int(way.turn < 0), settled_by_s=way.until_s + body.beat_s)
    steps = time_steps(body, trajectory, cadence, mix, setting, np.empty(0), jumps=[])
    return Plan(trajectory, cadence, place_steps(body, settings.style, timeline, trajectory, cadence, mix, steps))


def _clock_at_start(cycle: Cycle) -> float:
    """Strides since the left (hind) foot landed."""
    return float(-cycle.footfall_times[0, 0] / cycle.duration_s % 1) if cycle.speed else 0.0


def _in_phase_at(plan: Plan, second: Cycle, way: _Manoeuvre) -> float:
    """When the body is first steady, and at the phase that the cycle starts on."""
    landings = plan.footfalls[0].down
    starts = landings[1:-1] + _clock_at_start(second) * np.diff(landings[1:])
    return float(starts[starts > way.until_s + _STEADY_FOR * second.duration_s][0])


def _out_of(own: Footfalls, cycle: Cycle, leg: int) -> Footfalls:
    """With the cycle's footfalls up to the seam, and those that are about to come."""
    theirs = cycle.footfalls[leg]
    if not cycle.speed:
        return replace(own, place=np.concatenate([theirs.place[:1], own.place[1:]]))
    kept = theirs[np.flatnonzero(theirs.down < _NEAR_THE_SEAM * cycle.duration_s)]
    later = own[np.flatnonzero(own.down > kept.down[-1] + cycle.duration_s / 2)]
    if not len(later):  # It was to stop on that very step, and now needs another.
        later = replace(own[-1:], down=kept.down[-1:] + cycle.duration_s)
    return _joined(kept, later, cycle.duration_s)


def _into(own: Footfalls, cycle: Cycle, leg: int, end_s: float, arrival: Floats) -> Footfalls:
    """Likewise at the end, where the cycle starts from `arrival`."""
    theirs = cycle.footfalls[leg]
    theirs = Footfalls(theirs.down + end_s, theirs.up + end_s, arrival @ theirs.place)
    if not cycle.speed:
        return replace(own, place=np.concatenate([own.place[:-1], theirs.place[:1]]))
    kept = theirs[np.flatnonzero(theirs.up > end_s - _NEAR_THE_SEAM * cycle.duration_s)]
    earlier = np.count_nonzero(own.down < kept.down[0] - cycle.duration_s / 2)
    return _joined(own[: max(earlier, 1)], kept, cycle.duration_s)


def _joined(earlier: Footfalls, later: Footfalls, stride_s: float) -> Footfalls:
    lift_s = np.minimum(earlier.up[-1:], later.down[:1] - _SHORTEST_SWING * stride_s)
    return replace(earlier, up=np.r_[earlier.up[:-1], lift_s]) + later
