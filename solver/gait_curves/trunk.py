"""How the pelvis, the chest, the head and the tail answer the feet. Angles are yaw, pitch and roll."""

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, unit, vector
from ...geometry.signals import lerp, linearstep
from ..body.body import Body
from ..planning.cadence import Cadence
from ..strides.gait_signals import GaitSignals
from ..style import Style
from .curves import TrunkCurves
from .standing import stirring, tail_swish

# The hips.
_HIP_TURN, _HIP_ROLL = np.radians([5.4, 2.8])  # each way, at an ordinary step
_MOST_HIP_TURN = 2  # times that
_TURN_WITHOUT_SWAY, _ROLL_WITHOUT_SWAY = 0.6, 0.3  # the shares that are left with Sway at 0
_SWAY, _RUN_SWAY, _ANIMAL_SWAY = 0.5, 0.45, 0.3  # of the way to the foot that has the weight; then factors on that
_WIDEST_SWAY_TRACK = 0.085  # leg lengths
_USUAL_FREQUENCY, _LEISURE_RANGE = 0.29, (0.6, 1.5)  # strides a beat; a slower stride sways further
_SWAY_LAG, _ROLL_LAG = 0.04, -0.1  # strides after the weight
_HIPS_BEHIND = 0.28  # leg lengths: up the steepest slope the hips hang back, which keeps the knees off it

# On two legs. The lean is shared out along the spine, and so is the slouch.
_LEAN_FOR_PUSH, _LEAN_FOR_CLIMB, _LEAN_FOR_CROUCH = 0.6, 0.22, 0.2
_CLIMB_RANGE, _CLIMB_BLUR, _SLOWEST_CLIMB = (-0.1, 0.7), 0.3, 0.1
_WALK_LEAN, _RUN_LEAN, _HASTE_RANGE = np.radians(5), np.radians(8), (-0.3, 2.4)  # at Froude number 1
_BIRD_LEAN = 0.4
_PELVIS_LEAN, _CHEST_LEAN, _HEAD_LEAN = 0.6, 1.1, 0.3
_SLUMP, _PRIDE = np.radians([14.0, 7.0])
_PELVIS_SLOUCH, _HEAD_SLOUCH = -0.15, 1.3
_SHOULDER_TURN, _SHOULDER_LAG = np.radians(2.6), -0.1
_TURN_WITHOUT_ARMS, _RUN_SHOULDER_TURN = 0.4, 2.2  # factors
_ROCK, _WIDE_ROCK, _LIMP_ROCK, _LIMP_STOOP = np.radians([0.8, 1.5, 7.0, 4.0])
_NOD, _CHEST_NOD = np.radians(0.6), 2
_HEAD_TURN, _HEAD_ROCK = 0.15, 0.3  # of the chest's

# On more legs.
_LIMBER, _SPRAWLED_LIMBER = 0.7, 0.25  # how much of all these the back does
_STIFF_BACK_FLEX, _BACK_FLEX = np.radians([4.5, 8.0])  # with hooves, and with paws
_ANIMAL_NOD, _ANIMAL_NOD_LAG = np.radians(13.0), 0.05
_BOUNDING_NOD, _BOUNDING_NOD_LAG = np.radians(7.0), 0.2  # after the forelegs reach out
_SHOULDERS_OF_HIPS = 0.5
_NECK_LOWERED, _LOWERED_BY_SPEED = 1 / 3, 0.3  # of its angle at rest; of the speed at Froude number 1
_HEAD_HUNG = 0.3  # radians at a Slouch of 1
_HEAD_INTO_BEND, _HEAD_WITH_SLOPE = 1.3, 0.5
_BLADE_SWING = 0.45  # radians for each leg length that the foot is ahead
_MOST_AHEAD, _BLADE_BLUR = 0.7, 0.05  # leg lengths; strides

# The tail's end.
_TAIL_SWISH, _TAIL_LAG = np.radians(20.0), 0.42  # strides: the time that a wave takes to run down it
_TAIL_TRAIL, _MOST_TRAIL, _TRAIL_BLUR = 5.0, 0.6, 0.04  # radians at a rise of Froude number 1; radians; strides
_RUN_DROOP, _DROOP_POWER, _STREAMING = 0.3, 0.6, (0.4, 4.0)  # Between these Froude numbers it comes to stream out.
_STREAMED = 0.6  # of the way from how it hangs or stands at rest, to level

_MEAN_BLUR = 0.3  # strides: long enough to take the steps out of a signal


def carriage(signals: GaitSignals, style: Style) -> TrunkCurves:
    """What any gait's trunk does for the style's posture, for the route and as it stands.

    `style` is at the signals' times.
    """
    body = signals.body
    behind = body.plantigrade * _HIPS_BEHIND * body.leg_length * signals.hind.scrambling
    angles_on = _upright_carriage if len(body.legs) == 2 else _level_carriage
    return TrunkCurves(vector(0, -behind, 0), *angles_on(signals, style)).on_top_of(stirring(signals, style))


def rhythm(signals: GaitSignals, style: Style) -> TrunkCurves:
    """What Footfall's own gait adds to that, step by step."""
    body, cadence, hind = signals.body, signals.cadence, signals.hind
    turn = _HIP_TURN * _MOST_HIP_TURN * np.tanh(hind.lead / _MOST_HIP_TURN) * lerp(_TURN_WITHOUT_SWAY, 1, style.sway)
    roll = -_HIP_ROLL * cadence.delayed(hind.load, _ROLL_LAG) * lerp(_ROLL_WITHOUT_SWAY, 1, style.sway)
    angles_on = _upright if len(body.legs) == 2 else _level
    angles = angles_on(signals, style, vector(turn, 0, roll))
    return TrunkCurves(vector(_sway(signals, style), 0, 0), *angles, blades=_blade_swings(signals))


def tail_turns(signals: GaitSignals, pelvis: Floats, rise: Floats, style: Style) -> list[Floats]:
    """Each bone does what the pelvis did a little earlier, and a little more. It trails down as the hips rise."""
    body, cadence = signals.body, signals.cadence
    if not body.tail:
        return []
    swish = (0 if body.sprawls else _TAIL_SWISH) * signals.hind.lead + tail_swish(signals, style)
    leapt = sum(leap.rise * leap.through(signals.times) for leap in signals.leaps)
    rising = cadence.smoothed(np.gradient(rise + leapt, signals.times), _TRAIL_BLUR) / body.speed_at(1)
    bob = _MOST_TRAIL * np.tanh(_TAIL_TRAIL * rising / _MOST_TRAIL)
    streaming = linearstep(body.froude_at(signals.trajectory.speed), *_STREAMING)
    droop = body.tail_droop * lerp(1, _RUN_DROOP, streaming)
    _, ahead, up = body.tail[-1].joint - body.tail[0].joint
    pelvis = pelvis + vector(0, _STREAMED * streaming * np.arctan2(up, abs(ahead)), 0)
    turns = []
    for along in np.arange(1, len(body.tail) + 1) / len(body.tail):
        angles = pelvis + vector(along * swish, along * bob + droop * along**_DROOP_POWER, 0)
        later = (cadence.delayed(angle, _TAIL_LAG * along)[signals.on_frames] for angle in angles.T)
        turns.append(rotations.yaw_pitch_roll(*later))
    return turns


def _sway(signals: GaitSignals, style: Style) -> Floats:
    """The slower the stride, the further the weight has to go over each foot."""
    body, cadence = signals.body, signals.cadence
    leisure = np.clip(_USUAL_FREQUENCY / (cadence.frequency * body.beat_s), *_LEISURE_RANGE)
    share = _SWAY * leisure * lerp(1, _RUN_SWAY, cadence.run_weight) * (1 if len(body.legs) == 2 else _ANIMAL_SWAY)
    track = np.minimum(signals.hind.track, _WIDEST_SWAY_TRACK * body.leg_length)
    sway: Floats = style.sway * share * track * cadence.delayed(signals.hind.load, _SWAY_LAG)
    return sway


def _upright(signals: GaitSignals, style: Style, hips: Floats) -> tuple[Floats, Floats, Floats]:
    """Pelvis, chest and head on two legs: the shoulders turn against the hips, and the head ignores both."""
    body, cadence, legs = signals.body, signals.cadence, signals.hind
    turn = -_SHOULDER_TURN * cadence.delayed(legs.lead, _SHOULDER_LAG)
    turn *= lerp(_TURN_WITHOUT_ARMS, 1, style.arm_swing) * lerp(1, _RUN_SHOULDER_TURN, cadence.run_weight)
    rock = (_ROCK + _WIDE_ROCK * np.maximum(style.step_width - 1, 0)) * style.sway * legs.load
    nod = _NOD * _about_its_mean(cadence, np.abs(legs.lead)) * style.bounce
    haste = np.clip(signals.trajectory.velocity[:, 1] / body.speed_at(1), *_HASTE_RANGE)
    pelvis, chest, head = _leaning(body, lerp(_WALK_LEAN, _RUN_LEAN, cadence.run_weight) * haste)
    chest += vector(turn, -_CHEST_NOD * nod, rock)
    return pelvis + hips, chest, head + vector(_HEAD_TURN * turn, -nod, _HEAD_ROCK * rock)


def _upright_carriage(signals: GaitSignals, style: Style) -> tuple[Floats, Floats, Floats]:
    """It leans as the style asks, and further to speed up, to climb and to crouch."""
    body, trajectory = signals.body, signals.trajectory
    rising = np.gradient(signals.hind.ground, trajectory.step_s)
    climb = rising / np.maximum(trajectory.speed, _SLOWEST_CLIMB * body.speed_at(1))
    climb = np.clip(signals.cadence.smoothed(climb, _CLIMB_BLUR), *_CLIMB_RANGE)
    lean = style.lean + _LEAN_FOR_PUSH * signals.push[:, 1] + _LEAN_FOR_CLIMB * climb + _LEAN_FOR_CROUCH * style.crouch
    pelvis, chest, head = _leaning(body, lean)
    # A limp throws the trunk over the sore leg.
    on_sore_leg = np.maximum(np.sign(style.limp) * signals.hind.load, 0) * style.limp
    slouch, rock = np.where(np.greater(style.slouch, 0), _SLUMP, _PRIDE) * style.slouch, _LIMP_ROCK * on_sore_leg
    pelvis -= vector(0, _PELVIS_SLOUCH * slouch, 0)
    chest += vector(0, -slouch - _LIMP_STOOP * np.abs(on_sore_leg), rock)
    return pelvis, chest, head + vector(0, -_HEAD_SLOUCH * slouch, _HEAD_ROCK * rock)


def _leaning(body: Body, lean: Floats) -> tuple[Floats, Floats, Floats]:
    forwards = vector(0, -lean if body.plantigrade else -_BIRD_LEAN * lean, 0)
    return _PELVIS_LEAN * forwards, _CHEST_LEAN * forwards, _HEAD_LEAN * forwards


def _level(signals: GaitSignals, style: Style, hips: Floats) -> tuple[Floats, Floats, Floats]:
    """The same on more legs: hips and shoulders each answer their own pair, and the back flexes as the pairs gather."""
    body, cadence, front = signals.body, signals.cadence, signals.front
    limber = _SPRAWLED_LIMBER if body.sprawls else _LIMBER
    flex = (
        (_STIFF_BACK_FLEX if body.has_hooves else _BACK_FLEX)
        * limber
        * cadence.run_weight
        * (signals.hind.reach - front.reach)
    )
    shoulders = _SHOULDERS_OF_HIPS * vector(_HIP_TURN * front.lead, 0, -_HIP_ROLL * front.load)
    # A walking animal's head dips as each forefoot takes the weight.
    nod = _ANIMAL_NOD * cadence.delayed(_about_its_mean(cadence, np.abs(front.lead)), _ANIMAL_NOD_LAG)
    bounding = -_BOUNDING_NOD * np.tanh(cadence.delayed(_about_its_mean(cadence, front.reach), _BOUNDING_NOD_LAG))
    nod = style.bounce * limber * lerp(nod, bounding / _LIMBER, cadence.run_weight)
    under_way = linearstep(signals.trajectory.speed, 0, _LOWERED_BY_SPEED * body.speed_at(1))
    head = vector(0, nod - _NECK_LOWERED * _neck_raised(body) * under_way, 0)
    return limber * hips + vector(0, flex, 0), limber * shoulders - vector(0, flex, 0), head


def _level_carriage(signals: GaitSignals, style: Style) -> tuple[Floats, Floats, Floats]:
    """The back lies along the slope, and bends into a turn."""
    slope, bend = signals.slope, signals.trajectory.bend(signals.body)
    head = vector(_HEAD_INTO_BEND * bend, _HEAD_WITH_SLOPE * slope - style.lean - _HEAD_HUNG * style.slouch, 0)
    return vector(0, slope, 0), vector(bend, slope, 0), head


def _blade_swings(signals: GaitSignals) -> dict[str, Floats]:
    swings: dict[str, Floats] = {}
    for leg, falls in zip(signals.body.legs, signals.footfalls, strict=True):
        if leg.blade:
            from_hips = falls.rough_path(signals.times) - signals.trajectory.position
            foot = rotations.rotate(rotations.yawed(-signals.trajectory.heading), from_hips)
            ahead = signals.cadence.smoothed(foot[:, 1] - leg.home[1], _BLADE_BLUR) / leg.chain.length
            swings[leg.blade.bone] = _BLADE_SWING * np.clip(ahead, -_MOST_AHEAD, _MOST_AHEAD)
    return swings


def _neck_raised(body: Body) -> float:
    """Radians above level at rest. An animal that stands with its head high lowers it to walk."""
    if len(body.neck) < 2:
        return 0.0
    return max(0.0, float(np.arcsin(unit(body.neck[-1].joint - body.neck[0].joint)[2])))


def _about_its_mean(cadence: Cadence, signal: Floats) -> Floats:
    return signal - cadence.smoothed(signal, _MEAN_BLUR)
