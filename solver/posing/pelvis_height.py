"""How high the hips ride. The bob is not drawn: it is what the planted legs allow, smoothed."""

import numpy as np

from ...geometry.arrays import Floats, dot, length
from ...geometry.signals import ease, hermite, mix, ramp, resample, smooth_above
from ..body.body import Body, Leg
from ..planning.cadence import Pace
from ..style import Style
from .stance import Stance

# A person's knee through the stance: it gives as it takes the weight, and is nearly straight again by push-off.
_LANDING_KNEE, _LOADED_KNEE, _STRAIGHT_KNEE = np.radians([15.5, 23.3, 9.0])
_LOADED_AT, _STRAIGHT_AT = 0.22, 0.675  # shares of the stance
_PUSH_BEND, _PUSH_POWER = np.radians(38.5), 2.35  # It then bends for the swing, mostly by the heel's rising,
_PUSH_SHARE = 0.34  # and by this share from the pelvis's sinking.
_RUN_KNEE, _STAIR_KNEE, _CROUCHED_KNEE = np.radians([20.0, 24.0, 72.0])
_SCRAMBLING_KNEE = np.radians(50.0)
_STAIR_GLIDE = 0.7  # how much of its vault the pelvis gives up on stairs
_VAULT_BLUR, _DROP_BLUR = 0.018, 0.045  # strides
_ANTICIPATION = 0.09  # hip heights a beat, at which the hips come down for a foot that is about to land
_HIGHEST_LEAP = 0.45  # hip heights
_CROUCHING_SLOPES = np.radians([8.0, 24.0])  # over which an animal comes to crouch at its uphill end


def girdles(body: Body) -> Floats:
    """(2, legs) whether each leg holds up the hind end, and the front end. A short body has one height."""
    along = np.array([leg.links[0].joint[1] for leg in body.legs])
    if body.span < 0.5 * body.hip_height or body.sprawls:
        return np.ones((2, len(along)))
    return np.array([along < 0.67 * body.span, along > 0.33 * body.span], float)


def easy_length(body: Body, leg: Leg, pace: Pace, stance: Stance, pushing: float = 1.0) -> Floats:
    """How far from the hip the planted ankle would like to be, with this share of the knee's bend at push-off."""
    if not body.plantigrade:
        return np.full(
            len(stance.times), min(leg.linkage.reach, float(mix(leg.linkage.standing_length, leg.linkage.reach, 0.85)))
        )
    # Short steps load the knee less, and long ones land on it already bent.
    strides = length(stance.footfalls.strides) / leg.linkage.length
    vigour, landing = ramp(strides, 0, 1.6)[stance.contact], mix(_LANDING_KNEE, _LOADED_KNEE, ramp(strides, 1.7, 2.1))
    loading = mix(landing[stance.contact], _LOADED_KNEE, np.sin(np.pi / 2 * ramp(stance.through, 0, _LOADED_AT)))
    knee = mix(_STRAIGHT_KNEE, loading, vigour * ease(stance.through, _STRAIGHT_AT, _LOADED_AT))
    knee = mix(knee, _STAIR_KNEE, stance.footfalls.steepness(leg.linkage.length)[stance.contact])
    onwards = ramp(dot(stance.footfalls.strides[1:], stance.footfalls.place[:, :3, 1]), 0, 1.6 * leg.linkage.length)
    knee += pushing * onwards[stance.contact] * _PUSH_BEND * ramp(stance.through, _STRAIGHT_AT, 1) ** _PUSH_POWER
    knee = mix(knee, _RUN_KNEE, np.interp(stance.times, pace.times, pace.bounce))
    # A leg that drove straight up a steep slope would have to snap back into the swing.
    knee = mix(knee, np.maximum(knee, _SCRAMBLING_KNEE), stance.footfalls.scrambling[stance.contact])
    span: Floats = np.minimum(leg.linkage.length * np.cos(knee / 2), leg.linkage.reach)
    return span


def ride_height(body: Body, style: Style, pace: Pace, stances: list[Stance], hips: list[Floats]) -> Floats:
    """(2, times) how far the hind and front ends should rise, from where they are with these `hips`."""
    ceilings = []
    for leg, stance, hip in zip(body.legs, stances, hips, strict=True):
        ankle = stance.ankle(leg, stance.roll - stance.spare_roll * (not body.plantigrade))
        room = _headroom(
            leg, resample(stance.times, pace.times, hip), ankle, easy_length(body, leg, pace, stance, _PUSH_SHARE)
        )
        sore = max(0.0, leg.side * style.limp) * 0.03 * body.leg_length * np.sin(np.pi * stance.through)
        ceilings.append(_through_swings(body, stance, room - sore)[stance.on_grid])
    rises, steep = {}, np.mean([s.footfalls.steepness(body.leg_length)[s.contact[s.on_grid]] for s in stances], axis=0)
    for carrying in {tuple(row) for row in girdles(body).tolist()}:
        own = np.flatnonzero(carrying)
        leaps = _leaps(body, pace, [stances[i] for i in own])
        rises[carrying] = _ride(body, style, pace, np.min([ceilings[i] for i in own], axis=0), leaps, steep)
    return np.array([rises[tuple(row)] for row in girdles(body).tolist()])


def overreach(body: Body, pace: Pace, stances: list[Stance], hips: list[Floats], from_s: float) -> Floats:
    """(2, times) a smooth drop for each end that brings every planted foot within its leg's reach.
    Each of `hips` is (times, versions, 3), and all of its versions must reach from `from_s` on."""
    excess = np.zeros((len(stances), len(pace.times)))
    for row, leg, stance, hip in zip(excess, body.legs, stances, hips, strict=True):
        ankle = stance.ankle(leg, stance.roll)
        room = _headroom(leg, resample(stance.times, pace.times, hip), ankle[:, None], leg.linkage.reach).min(axis=1)
        too_high = np.where(stance.planted & (stance.times > from_s), -room, 0)
        for side in ("left", "right") if too_high.max() > 0 else ():  # A moment between two samples binds both.
            sample = np.searchsorted(pace.times, stance.times, side=side) - (side == "right")
            np.maximum.at(row, np.minimum(sample, len(row) - 1), too_high)
    if not excess.any():
        return np.zeros((2, len(pace.times)))
    blur = _DROP_BLUR * pace.samples_per_stride
    return np.array([smooth_above((excess * carrying[:, None]).max(axis=0), blur) for carrying in girdles(body)])


def keep_back_level(body: Body, rise: Floats, slope: Floats) -> Floats:
    """On a steep slope, the uphill end of a long body comes down as far as the downhill end does.
    Tipping the back further would draw the downhill legs away from their feet."""
    if len(body.legs) == 2:
        return rise
    is_uphill = ramp(np.array([-slope, slope]), *_CROUCHING_SLOPES)
    return mix(rise, rise.min(axis=0), is_uphill)


def _headroom(leg: Leg, hip: Floats, ankle: Floats, reach: Floats | float) -> Floats:
    """How far the hip could rise before the ankle is `reach` away. It will not dive after a hopeless one."""
    level_squared = ((hip - ankle)[..., :2] ** 2).sum(axis=-1)
    lowest = min(0.45 * leg.linkage.length, 0.45 * (leg.links[0].joint[2] - leg.foot.ankle[2]))
    room: Floats = ankle[..., 2] + np.sqrt(np.maximum(reach**2 - level_squared, max(lowest, 0) ** 2)) - hip[..., 2]
    return room


def _through_swings(body: Body, stance: Stance, room: Floats) -> Floats:
    """A leg in the air lets go gradually, and asks ahead for the height at which it will land."""
    index = np.arange(len(room))
    before = np.maximum.accumulate(np.where(stance.planted, index, 0))
    after = np.minimum.accumulate(np.where(stance.planted, index, len(room) - 1)[::-1])[::-1]
    rate = _ANTICIPATION * body.hip_height / body.beat_s
    bounds = [
        np.where(stance.planted[end], room[end], body.hip_height)
        + haste * rate * np.abs(stance.times - stance.times[end])
        for end, haste in ((before, 2), (after, 1))
    ]
    asked: Floats = np.minimum(*bounds)
    return asked


def _ride(body: Body, style: Style, pace: Pace, ceiling: Floats, leaps: Floats, steep: Floats) -> Floats:
    leaps = leaps * min(style.bounce, 1.0) ** 0.5 * (1 if body.plantigrade else 0.7)
    if not body.plantigrade:  # No higher than it stands.
        ceiling = np.minimum(ceiling, np.maximum(leaps, 0))
    vaulting = pace.eased(ceiling - leaps * pace.bounce, _VAULT_BLUR)
    gliding = -pace.eased(leaps - ceiling, 0.14, smooth_above)
    vault = min(style.bounce, 1.0) * (1 - pace.bounce) * (1 if body.plantigrade else 0.5)
    vault *= 1 - _STAIR_GLIDE * pace.eased(steep, 0.2)
    rise = mix(gliding, vaulting, vault) + leaps
    # More bounce sinks deeper between steps, for the legs cannot go higher.
    crest = pace.eased(rise, 0.14, smooth_above)
    rise -= max(style.bounce - 1, 0) * 0.8 * (crest - rise)
    crouched: Floats = rise - style.crouch * body.legs[0].links[0].joint[2] * (1 - np.cos(_CROUCHED_KNEE / 2))
    return crouched


def _leaps(body: Body, pace: Pace, stances: list[Stance]) -> Floats:
    """A thrown body's arc wherever no foot is down, and the dip on springy legs before and after it."""
    down, up = (np.concatenate([getattr(s.footfalls, end) for s in stances]) for end in ("down", "up"))
    order = down.argsort()
    take_off, landing = np.maximum.accumulate(up[order])[:-1], down[order][1:]
    take_off, landing = take_off[landing > take_off], landing[landing > take_off]
    if not len(landing):
        return np.zeros_like(pace.times)
    flight_s = landing - take_off
    speed = np.minimum(body.gravity * flight_s / 2, 4 * _HIGHEST_LEAP * body.hip_height / flight_s)

    # Knots at each take-off and landing, and at rest a spring's length away where the feet stay down for longer.
    spring_s = 1.1 * body.beat_s
    knots, slopes = np.r_[take_off, landing], np.r_[speed, -speed]
    long_stance = np.r_[np.inf, take_off[1:] - landing[:-1], np.inf] > 2.5 * spring_s
    rests = np.r_[take_off[long_stance[:-1]] - spring_s, landing[long_stance[1:]] + spring_s]
    knots, slopes = np.r_[knots, rests], np.r_[slopes, 0 * rests]
    knots, slopes = np.sort(knots), slopes[knots.argsort()]
    piece = np.clip(np.searchsorted(knots, pace.times) - 1, 0, len(knots) - 2)
    duration, level = np.diff(knots)[piece], np.zeros(1)
    u = ramp(pace.times, knots[piece], knots[piece + 1])
    return hermite(u, level, slopes[piece] * duration, level, slopes[piece + 1] * duration)
