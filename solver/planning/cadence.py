"""From how fast a body moves to how it steps: the gait, the cadence and the stance, moment by moment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats
from ...geometry.signals import integral, mix, ramp, resample, smooth, smooth_above
from .. import gaits
from ..body.body import Body
from ..style import Style
from .trajectory import Route

# Stride / hip height = 2.46 Fr^0.3: Alexander's law for all walkers, with the factor of an adult's 0.7 m step.
_STRIDE_FACTOR, _STRIDE_POWER = 2.46, 0.3
_LONGEST_STRIDE_BEATS = 6.5  # Slower than this, steps get shorter instead of slower.
_EASY_SAG, _DEEPEST_SAG = 0.13, 0.26  # shares of the hips' height that a long step may cost
_MOST_TURN_PER_STRIDE = np.radians(105.0)
_MOST_CLIMB = 0.7, 1.0  # leg lengths up or down in one stride, of a walk and of a run
_STAIR_STANCE = 0.61
_SAMPLES_PER_STRIDE = 64


@dataclass(frozen=True)
class Manner:
    """What the animator asked of the steps. Zero leaves a figure to the body and its speed."""

    gait: str = gaits.AUTO
    step_length: float = 0.0
    stance: float = 0.0
    phases: tuple[float, ...] = ()  # one for each leg, in place of the gait's
    style: Style = field(default_factory=Style)
    stride_s: float = 0.0  # a cycle's: each stride takes exactly this long


@dataclass(frozen=True)
class Pace:
    times: Floats
    frequency: Floats  # strides a second
    stance: Floats  # (times, legs) share of the stride
    phases: Floats  # (times, legs) when in the stride each foot lands
    bounce: Floats  # 0 in a walk, 1 in a run
    strides_before: float = 0.0  # time 0, where that is partway through a walk

    @cached_property
    def clock(self) -> Floats:
        """Strides since the walk's first frame."""
        strides = integral(self.frequency, self.times)
        return strides - float(np.interp(0, self.times, strides)) + self.strides_before

    @cached_property
    def samples_per_stride(self) -> float:
        return float(1 / np.median(self.frequency) / (self.times[1] - self.times[0]))

    def at(self, times: Floats) -> "Pace":
        parts = (self.frequency, self.stance, self.phases, self.bounce)
        frequency, stance, phases, bounce = (resample(times, self.times, part) for part in parts)
        return Pace(times, frequency, stance, phases, bounce, self.strides_before)

    @cached_property
    def _even_clock(self) -> Floats:
        first, last = self.clock[[0, -1]] * _SAMPLES_PER_STRIDE
        ticks: Floats = np.arange(np.ceil(first), last) / _SAMPLES_PER_STRIDE
        return ticks

    def eased(self, signal: Floats, strides: float, blur: Callable[[Floats, float], Floats] = smooth) -> Floats:
        """Blurred over a share of the stride, however long that takes."""
        even = np.interp(self._even_clock, self.clock, signal)
        return np.interp(self.clock, self._even_clock, blur(even, strides * _SAMPLES_PER_STRIDE))

    def delayed(self, signal: Floats, strides: float) -> Floats:
        later: Floats = np.interp(self.clock - strides, self.clock, signal)
        return later


def natural_speed(body: Body, manner: Manner) -> float:
    """How fast this body goes when nobody says, or how fast it goes with the asked step length."""
    gait = gaits.named(manner.gait, len(body.legs))
    if not manner.step_length:
        speed = np.array(body.speed_at(gait.natural) * manner.style.pace)
        # Legs too short for the usual stride keep the cadence, and give up speed.
        speed *= min(1.0, float(_longest_stride(body, gait.stance, _EASY_SAG) / _usual_stride(body, speed)))
        return float(np.clip(speed, body.speed_at(gait.slowest), body.speed_at(gait.fastest)))
    stride = 2 * manner.step_length
    froude = (stride / (_STRIDE_FACTOR * body.hip_height)) ** (1 / _STRIDE_POWER)
    speed_of_stride = body.speed_at(float(np.clip(froude, gait.slowest, 0.7 * gait.fastest)))
    return max(speed_of_stride, stride / (_LONGEST_STRIDE_BEATS * body.beat_s))


def stride_duration(body: Body, manner: Manner, speed: float, direction: float = 0.0) -> float:
    """Seconds for one stride at a steady speed on the level, going `direction` radians to the left of the facing."""
    times = np.arange(3) * body.beat_s
    straight = Route(times, times[:, None] * (0, speed, 0), np.full(3, -direction))
    return 1 / float(pace_along(body, manner, straight).frequency[1])


def require_speed(body: Body, manner: Manner, speed: float, steady: bool = True) -> None:
    """A speed that only passes by may be below the gait's range: the body walks meanwhile."""
    ladder = gaits.ladder(manner.gait, len(body.legs))
    top = ladder[-1][1]
    slowest, fastest = body.speed_at(0 if manner.gait == gaits.AUTO else top.slowest), body.speed_at(top.fastest)
    if speed > fastest * 1.001 or (steady and not manner.stride_s and speed < slowest * 0.999):
        name = "This body" if manner.gait == gaits.AUTO else f"This body's {top.name}"
        remedy = "Change the speed" if manner.gait == gaits.AUTO else "Change the speed or the gait"
        raise Refusal(f"{name} goes from {slowest:.3g} to {fastest:.3g} units a second, not {speed:.3g}. {remedy}")


def pace_along(body: Body, manner: Manner, route: Route, treads: Floats | None = None) -> Pace:
    """`treads` is the depth of the stair underfoot at each time, and 0 elsewhere."""
    beat = body.beat_s / route.step_s  # in samples
    effort = route.effort(body)
    ladder = gaits.ladder(manner.gait, len(body.legs))
    if manner.stride_s and manner.gait != gaits.AUTO:  # A cycle holds its gait, even in slow side steps.
        ladder = [(0.0, ladder[-1][1])]
    shares = _gait_shares(body.froude_at(effort), [takeover for takeover, _ in ladder], beat * len(body.legs) / 2)
    bounce = shares @ [float(gait.bounces) for _, gait in ladder]

    # People set off and pull up at nearly their full cadence; it is the steps that are shorter.
    cruise = np.maximum(smooth_above(effort, 0.9 * beat), 1e-6 * body.speed_at(1))
    stance = _stance(body, manner, cruise, shares, [gait for _, gait in ladder])
    stride = cruise * manner.stride_s if manner.stride_s else _stride(body, manner, route, cruise, stance, bounce)
    if treads is not None and len(body.legs) == 2:  # One stair a step, or more for long legs and runners.
        stairs_a_step = np.maximum(1, np.floor(0.42 * stride / np.maximum(treads, 1e-9)))
        stance = (
            stance
            if manner.stance
            else mix(stance, np.minimum(stance, _STAIR_STANCE), smooth(1.0 * (treads > 0), beat))
        )
        stride = np.where(treads > 0, 2 * treads * stairs_a_step * cruise / np.maximum(effort, 0.5 * cruise), stride)
    if not manner.stance:
        stance = mix(stance, np.minimum(stance, 0.92 * body.sweep(_EASY_SAG) / stride), bounce)

    frequency = np.maximum(cruise / stride, smooth_above(np.abs(route.turn_rate), beat) / _MOST_TURN_PER_STRIDE)
    floor = 1 / (manner.stride_s or _LONGEST_STRIDE_BEATS * body.beat_s)
    if manner.step_length:
        floor *= np.where(cruise < 0.5 * cruise.max(), 1.0, 1e-3)  # The asked step is kept, however slow.
    phases: Floats = shares @ _phase_table(manner, [gait for _, gait in ladder], len(body.legs))
    stances, phases = _limping(manner.style.limp, np.repeat(stance[:, None], len(body.legs), axis=1), phases)
    return Pace(route.times, smooth(np.maximum(frequency, floor), 0.5 * beat), stances, phases, bounce)


def _gait_shares(froude: Floats, takeovers: list[float], blur_samples: float) -> Floats:
    """(times, gaits): one gait at a steady speed, and a blend for a stride or two as it changes."""
    rung = np.searchsorted(takeovers, froude * (1 + 1e-9), side="right") - 1
    shares: Floats = np.eye(len(takeovers))[rung]
    return np.clip(smooth(shares, blur_samples), 0, 1) if np.ptp(rung) else shares


def _phase_table(manner: Manner, ladder: list[gaits.Gait], legs: int) -> Floats:
    table = np.array([manner.phases if len(manner.phases) == legs else gait.phases(legs) for gait in ladder], float)
    return np.unwrap(table, axis=0, period=1)


def _stance(body: Body, manner: Manner, speed: Floats, shares: Floats, ladder: list[gaits.Gait]) -> Floats:
    if manner.stance:
        return np.full(len(speed), manner.stance)
    # Feet stay down longer as a gait slows. A chosen step length sets its own natural pace.
    naturals = np.array([body.speed_at(gait.natural) for gait in ladder])
    haste = np.clip(np.log(speed[:, None] / naturals), -1.0, 0.5) * (not manner.step_length)
    stance: Floats = (shares * ([gait.stance for gait in ladder] - 0.05 * haste)).sum(axis=1)
    return stance


def _stride(body: Body, manner: Manner, route: Route, speed: Floats, stance: Floats, bounce: Floats) -> Floats:
    if manner.step_length:
        stride = np.full(len(speed), 2 * manner.step_length)
        longest = float(_longest_stride(body, stance[speed.argmax()], _DEEPEST_SAG))
        if stride[0] > longest:
            raise Refusal(
                f"The legs cannot reach a step of {manner.step_length:.3g}. "
                f"Use a step length of at most {0.499 * longest:.3g}, or 0 for the natural one"
            )
    else:
        shortest_stance = stance if manner.stance else mix(stance, 0.6 * stance, bounce)
        usual = _usual_stride(body, speed) * manner.style.stride
        stride = np.minimum(usual, _longest_stride(body, shortest_stance, _EASY_SAG))
        stride = stride / (1 + 0.25 * ramp(-route.velocity[:, 1] / speed))  # Back steps are shorter.
    climb, beat = np.gradient(route.position[:, 2], route.step_s), body.beat_s / route.step_s
    slope = np.abs(smooth(climb, beat)) / speed
    # A side step can be only as long as the legs can part.
    sideways = np.abs(route.velocity[:, 0]) / speed * (not body.sprawls)
    parting = mix(0.62, 1.0, bounce) if len(body.legs) == 2 else mix(0.36, 0.46, bounce)
    widest = parting * body.sweep(_EASY_SAG) / np.maximum(sideways, 1e-6)
    # The very first step onto a steep slope has to be short, so this looks at the steepest ground nearby.
    steepest = smooth_above(np.abs(smooth(climb, beat / 3)), beat / 2) / speed
    highest = mix(*_MOST_CLIMB, bounce) * body.leg_length / np.maximum(steepest, 1e-6)
    shortened: Floats = np.minimum.reduce([stride / (1 + 0.9 * np.minimum(slope, 1)), widest, highest])
    return shortened


def _usual_stride(body: Body, speed: Floats) -> Floats:
    return _STRIDE_FACTOR * body.hip_height * body.froude_at(speed) ** _STRIDE_POWER


def _longest_stride(body: Body, stance: Floats | float, sag: float) -> Floats:
    return np.asarray(body.sweep(sag) / stance)


def _limping(limp: float, stance: Floats, phases: Floats) -> tuple[Floats, Floats]:
    """The sound leg hurries down, and the sore one hurries off."""
    sore, sound = (1, 0) if limp > 0 else (0, 1)
    stance[:, sore] -= 0.07 * abs(limp)
    stance[:, sound] += 0.07 * abs(limp)
    phases[:, sound] -= 0.07 * abs(limp)
    return stance, phases
