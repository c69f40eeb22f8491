"""How high the hips ride. The bob is not drawn: it is what the planted legs allow, smoothed."""

import numpy as np

from ...geometry.arrays import Floats, Ints
from ...geometry.signals import hermite, lerp, linearstep, resample, smooth_above, soft_max
from ..body.body import Body, Leg
from ..footfalls import Footfalls, flights
from ..gait_curves.curves import Bob, FootRoll, StanceKnee
from ..planning.cadence import Cadence
from ..strides.gait_signals import GaitSignals
from ..strides.stance import Stance
from .thrown import thrown_height

_VAULT_BLUR, _GLIDE_BLUR, _DROP_BLUR, _STAIR_BLUR = 0.018, 0.14, 0.045, 0.2  # strides
_STAIR_GLIDE = 0.7  # how much of its vault the pelvis gives up on stairs
_ANTICIPATION = 0.09  # hip heights a beat, at which the hips come down for a foot that is about to land
_RELEASE = 2 * _ANTICIPATION  # and at which they may rise once a foot has left
_DEEPEST_DIVE = 0.45  # of a leg's height: the hip comes no nearer than this above its ankle
_HIGHEST_ARC = 0.45  # hip heights
_MOST_DIP = 0.14  # hip heights, that the Bounce slider can add
_FOLD_USED = 0.7  # of how far an animal's legs can fold, whatever the style asks
_SPRING_BEATS = 1.1  # in which the legs take up a landing, or gather for a take-off
_DEEPEST_BOUNCE = 32 * 0.04  # so that it falls on by at most 0.04 hip heights
_LONG_STANCE = 2.5  # springs
_CROUCHING_SLOPES = np.radians([8.0, 24.0])  # over which an animal comes to crouch at its uphill end
_STOOPING_BUILDS = np.radians([18.0, 30.0])  # of the line from the hips down to the shoulders
_SHORTEST_BACK = 0.5  # hip heights; a shorter body has one height
_HIND_END, _FRONT_END = 0.67, 0.33  # of the back: a leg behind the first holds up the hind end, and so on


def ride_height(
    signals: GaitSignals,
    bob: Bob,
    stances: list[Stance],
    rolls: list[FootRoll],
    knees: list[StanceKnee],
    hips: list[Floats],
) -> Floats:
    """(2, times) how far the hind and front ends should rise, from where they are with these `hips`."""
    body, cadence, ceilings = signals.body, signals.cadence, []
    for stance, roll, knee, hip in zip(stances, rolls, knees, hips, strict=True):
        ankle = stance.ankle(roll.angle if body.plantigrade else roll.angle - roll.spare)
        room = _headroom(stance.leg, resample(stance.times, cadence.times, hip), ankle, knee.carrying_span)
        ceilings.append(_through_swings(body, stance, room - knee.sag)[stance.on_grid])
    steep = np.mean([each.footfalls.steepness(body.leg_length)[each.contact[each.on_grid]] for each in stances], axis=0)
    ends = [tuple(np.flatnonzero(carrying).tolist()) for carrying in _girdles(body)]
    rises = {}
    for legs in set(ends):
        ceiling, arcs = (
            np.min([ceilings[i] for i in legs], axis=0),
            _arcs(signals, [signals.footfalls[i] for i in legs]),
        )
        if not body.plantigrade:  # It goes no higher than it stands, but for a flight.
            lead = (signals.hind if legs == ends[0] else signals.front).lead
            ceiling = np.minimum(
                ceiling, np.maximum(arcs * bob.leap, 0) - bob.rocking * body.leg_length * np.minimum(lead**2, 1)
            )
        rises[legs] = _ride(body, bob, cadence, ceiling, arcs, steep)
    rise = keep_back_level(signals, np.array([rises[legs] for legs in ends]))
    for own, legs in zip(rise, ends, strict=True) if signals.leaps else ():
        height = np.mean([hips[i][:, 2] for i in legs], axis=0) + own
        own += thrown_height(body, signals.leaps, cadence.times, height, own, list(legs))
    return rise


def overreach(
    signals: GaitSignals,
    stances: list[Stance],
    rolls: list[Floats],
    hips: list[Floats],
    reaches: list[Floats],
    freedom: Floats,
) -> Floats:
    """(2, times) a smooth drop for each end that brings every planted foot within its leg's reach.

    Each of `hips` is (times, versions, 3), and all of its versions must reach. `reaches` are at the stances' times.
    Where `freedom` is 0 the drop is only what is needed there.
    """
    times = signals.times
    excess = np.zeros((len(stances), len(times)))
    for row, stance, roll, hip, reach in zip(excess, stances, rolls, hips, reaches, strict=True):
        leg, hip = stance.leg, resample(stance.times, times, hip)
        room = _headroom(leg, hip, stance.ankle(roll)[:, None], reach[:, None]).min(axis=1)
        too_high = np.where(stance.planted, -room, 0)
        if too_high.max() > 0:  # A moment between two samples binds both.
            before, after = np.searchsorted(times, stance.times, side="right") - 1, np.searchsorted(times, stance.times)
            for sample in (before, after):
                np.maximum.at(row, np.minimum(sample, len(row) - 1), too_high)
    if not excess.any():
        return np.zeros((2, len(times)))
    blur = _DROP_BLUR * signals.cadence.samples_per_stride
    needed = [(excess * legs[:, None]).max(axis=0) for legs in _girdles(signals.body)]
    return np.array([lerp(each, smooth_above(each, blur), freedom) for each in needed])


def keep_back_level(signals: GaitSignals, rise: Floats) -> Floats:
    """On a steep slope, the uphill end of a long body comes down as far as the downhill end does.

    Tipping the back further would draw the downhill legs away from their feet. It is the same on level ground for a
    body whose shoulders are far below its hips.
    """
    if len(signals.body.legs) == 2:
        return rise
    body = signals.body
    built = np.arctan2(body.legs[-1].links[0].joint[2] - body.hips[2], body.span)
    is_uphill = linearstep(np.array([-signals.slope, signals.slope]), *_CROUCHING_SLOPES)
    is_uphill[0] = np.maximum(is_uphill[0], linearstep(-built, *_STOOPING_BUILDS))
    return lerp(rise, rise.min(axis=0), is_uphill)


def _girdles(body: Body) -> Floats:
    """(2, legs) whether each leg holds up the hind end, and the front end."""
    along = np.array([leg.links[0].joint[1] for leg in body.legs])
    if body.span < _SHORTEST_BACK * body.hip_height or body.sprawls:
        return np.ones((2, len(along)))
    return np.array([along < _HIND_END * body.span, along > _FRONT_END * body.span], float)


def _headroom(leg: Leg, hip: Floats, ankle: Floats, reach: Floats | float) -> Floats:
    """How far the hip could rise before the ankle is `reach` away. It will not dive after a hopeless one."""
    level_squared = ((hip - ankle)[..., :2] ** 2).sum(axis=-1)
    lowest = _DEEPEST_DIVE * np.clip(leg.links[0].joint[2] - leg.foot.ankle[2], 0, leg.chain.length)
    room: Floats = ankle[..., 2] + np.sqrt(np.maximum(reach**2 - level_squared, lowest**2)) - hip[..., 2]
    return room


def _through_swings(body: Body, stance: Stance, room: Floats) -> Floats:
    """A leg in the air lets go gradually, and asks ahead for the height at which it will land."""
    index = np.arange(len(room))
    last_planted = np.maximum.accumulate(np.where(stance.planted, index, 0))
    next_planted = np.minimum.accumulate(np.where(stance.planted, index, len(room) - 1)[::-1])[::-1]

    def bound(planted: Ints, rate: float) -> Floats:
        away_beats = np.abs(stance.times - stance.times[planted]) / body.beat_s
        there = np.where(stance.planted[planted], room[planted], body.hip_height)
        height: Floats = there + rate * body.hip_height * away_beats
        return height

    asked: Floats = np.minimum(bound(last_planted, _RELEASE), bound(next_planted, _ANTICIPATION))
    return asked


def _ride(body: Body, bob: Bob, cadence: Cadence, ceiling: Floats, arcs: Floats, steep: Floats) -> Floats:
    """The rise of one end of the body, under the `ceiling` that its legs allow."""
    arcs = arcs * bob.leap
    vaulting = cadence.smoothed(ceiling - arcs * cadence.run_weight, _VAULT_BLUR)
    gliding = -cadence.smoothed(arcs - ceiling, _GLIDE_BLUR, smooth_above)
    vault = bob.vault * (1 - _STAIR_GLIDE * cadence.smoothed(steep, _STAIR_BLUR))
    rise = lerp(gliding, vaulting, vault) + arcs
    crest = cadence.smoothed(rise, _GLIDE_BLUR, smooth_above)
    most = _MOST_DIP * body.hip_height
    lowered: Floats = rise - most * np.tanh(bob.dip * (crest - rise) / most) - bob.crouch
    foldable = _FOLD_USED * min(leg.chain.standing_length - leg.chain.fold for leg in body.legs)
    return lowered if body.plantigrade else soft_max(lowered, -foldable, foldable / 4)


def _arcs(signals: GaitSignals, footfalls: list[Footfalls]) -> Floats:
    """A thrown body's arc in each of the gait's own flights, and the dip on springy legs before and after it."""
    body, cadence, (take_off, landing) = signals.body, signals.cadence, flights(footfalls)
    leapt_s = [leap.push.time_s + leap.flight_s / 2 for leap in signals.leaps]
    is_own = np.searchsorted(leapt_s, take_off) == np.searchsorted(leapt_s, landing)
    take_off, landing = take_off[is_own], landing[is_own]
    if not len(landing):
        return np.zeros_like(cadence.times)
    flight_s = landing - take_off
    speed = np.minimum(body.gravity * flight_s / 2, 4 * _HIGHEST_ARC * body.hip_height / flight_s)
    # Knots at each take-off and landing, and at rest a spring's length away where the feet stay down for longer.
    spring_s = _SPRING_BEATS * body.beat_s
    long_stance = np.r_[np.inf, take_off[1:] - landing[:-1], np.inf] > _LONG_STANCE * spring_s
    rests = np.r_[take_off[long_stance[:-1]] - spring_s, landing[long_stance[1:]] + spring_s]
    knots, slopes = np.r_[take_off, landing, rests], np.r_[speed, -speed, 0 * rests]
    knots, slopes = np.sort(knots), slopes[knots.argsort()]
    piece = np.clip(np.searchsorted(knots, cadence.times) - 1, 0, len(knots) - 2)
    duration, level = np.diff(knots)[piece], np.zeros(1)
    u = linearstep(cadence.times, knots[piece], knots[piece + 1])
    leaving, arriving = slopes[piece] * duration, slopes[piece + 1] * duration
    # Between two flights a leg takes up the weight and gives it back by degrees, so the body falls on a little way.
    is_a_bounce = (leaving < 0) & (arriving > 0)
    deeper = (
        is_a_bounce * np.minimum(body.gravity * duration**2 + arriving - leaving, _DEEPEST_BOUNCE * body.hip_height) / 2
    )
    height: Floats = hermite(u, level, leaving, level, arriving) - deeper * (u * (1 - u)) ** 2
    return height
