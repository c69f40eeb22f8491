"""From how fast a body moves to how it steps: the gait, the stride's frequency and the stance, moment by moment."""

import numpy as np

from ...errors import Refusal
from ...geometry.arrays import Floats, Y, unit
from ...geometry.signals import lerp, linearstep, smooth, smooth_above
from .. import gaits
from ..body.body import Body
from ..likeness import FittedStride, Mix
from ..style import Style
from .cadence import Cadence
from .gait_settings import GaitSettings
from .natural_pace import (
    DEEPEST_SAG,
    EASY_SAG,
    LONGEST_STRIDE_BEATS,
    SPEED_TOLERANCE,
    STRIDE_POWER,
    longest_stride,
    usual_stride,
)
from .trajectory import Trajectory

_SLOWEST_CRUISE = 1e-6  # of the speed at Froude number 1; it keeps a standing body's stride from being 0
_SLOWEST_OF_A_CLIP = 1.25  # times its own duration, if that is longer
_CRUISE_BLUR, _FREQUENCY_BLUR, _STAIRS_BLUR = 0.9, 0.5, 2.0  # beats

# What shortens a stride.
_MOST_TURN_PER_STRIDE = np.radians(105.0)
_MOST_CLIMB = 0.7, 1.0  # leg lengths up or down in one stride, of a walk and of a run
_BACKWARDS_COST, _SLOPE_COST = 0.25, 0.9  # the stride is divided by 1 plus this, going back or up 45 degrees
_PARTING_OF_TWO, _PARTING_OF_MORE = (0.62, 1.0), (0.36, 0.46)  # a side step over a leg's sweep, walking and running
_SIDEWAYS_FROM = 0.5  # of the speed: from this much aside, a sprawled leg is held to its reach that way
_STAIRS_A_STRIDE = 0.42  # of the treads that a level stride would cover: how many one step takes

# Shares of the stride for which a foot is down.
_STAIR_STANCE = 0.61
_STANCE_LOST_TO_HASTE = 0.05  # for each unit of the logarithm of the speed over the natural one
_HASTE_RANGE = -1.0, 0.5
_STANCE_RANGE = 0.05, 0.92
_LIMP_SHIFT = 0.07
_RUN_SWEEP_USED = 0.92  # of a leg's sweep, by the stance of a run
_HOOFED_SAG, _HOOFED_STRIDE = 0.07, 0.88  # A horse or a cow runs tall, on quicker strides than the law's.
_SHORTEST_RUN_STANCE = 0.6  # of the gait's own


def stride_duration(body: Body, settings: GaitSettings, speed: float, direction: float = 0.0) -> float:
    """Seconds for one stride at a steady speed on the level, going `direction` radians to the left of the facing."""
    times = np.arange(3) * body.beat_s
    straight = Trajectory(times, times[:, None] * (0, speed, 0), np.full(3, -direction))
    return 1 / float(cadence_along(body, settings, settings.style.usual, straight).frequency[1])


def cadence_along(
    body: Body, settings: GaitSettings, style: Style, trajectory: Trajectory, treads: Floats | None = None
) -> Cadence:
    """The timing of the steps that carry a body along a trajectory.

    `style` is at the trajectory's times. `treads` is the depth of the stair underfoot at each, and 0 elsewhere.
    """
    beat_samples, effort, legs = body.beat_s / trajectory.step_s, trajectory.effort(body), len(body.legs)
    ladder = settings.repertoire(body).ladder(settings.gait)
    if settings.stride_s and settings.gait != gaits.AUTO:  # A cycle holds its gait, even in slow side steps.
        ladder = [(0.0, ladder[-1][1])]
    takeovers, rungs = [takeover for takeover, _ in ladder], [gait for _, gait in ladder]
    shares = _gait_shares(body.froude_at(effort), takeovers, beat_samples * legs / 2)
    run_weight = shares @ [float(gait.bounces) for gait in rungs]

    # People set off and pull up at nearly their full cadence; it is the steps that are shorter.
    cruise = np.maximum(smooth_above(effort, _CRUISE_BLUR * beat_samples), _SLOWEST_CRUISE * body.speed_at(1))
    mix, stance = (
        settings.likeness.footwork(style.like_amount, run_weight),
        _stance(body, settings, cruise, shares, rungs),
    )
    if not settings.stance:
        stance = mix(stance, lambda clip: _learned_stance(clip, cruise))
    if settings.stride_s:
        stride = cruise * settings.stride_s
    else:
        level_stride = _level_stride(body, settings, style, trajectory, cruise, stance, run_weight)
        if not settings.step_length:
            level_stride = mix(level_stride, lambda clip: _learned_stride(body, clip, style, cruise, stance))
        stride = _shortened(body, trajectory, level_stride, cruise, stance, run_weight)
    if treads is not None and legs == 2:
        stride = _stride_on_stairs(stride, treads, cruise, effort)
        if not settings.stance:
            stance = lerp(stance, np.minimum(stance, _STAIR_STANCE), smooth(1.0 * (treads > 0), beat_samples))
    if not settings.stance:
        sweep = mix(running_sweep(body), lambda clip: _learned_sweep(body, clip))
        stance = lerp(stance, np.minimum(stance, sweep / stride), run_weight)

    for_turns = smooth_above(np.abs(trajectory.turn_rate), beat_samples) / _MOST_TURN_PER_STRIDE
    frequency = np.maximum(np.maximum(cruise / stride, for_turns), _lowest_frequency(body, settings, mix, cruise))
    stances, phases = np.repeat(stance[:, None], legs, axis=1), shares @ _phase_table(settings, rungs, legs)
    _add_unevenness(settings, off_stairs(body, mix, trajectory, treads), stances, phases)
    _add_limp(style, stances, phases)
    return Cadence(trajectory.times, smooth(frequency, _FREQUENCY_BLUR * beat_samples), stances, phases, run_weight)


def off_stairs(body: Body, mix: Mix, trajectory: Trajectory, treads: Floats | None) -> Mix:
    """On stairs it is the treads that say where and when the feet land, and not a clip."""
    if treads is None or not mix.shares:
        return mix
    return mix.scaled(1 - smooth_above(1.0 * (treads > 0), _STAIRS_BLUR * body.beat_s / trajectory.step_s))


def _gait_shares(froude: Floats, takeovers: list[float], blur_samples: float) -> Floats:
    """(times, gaits): one gait at a steady speed, and a blend for a stride or two as it changes."""
    rung = np.searchsorted(takeovers, froude * (1 + 1e-9), side="right") - 1
    shares: Floats = np.eye(len(takeovers))[rung]
    return np.clip(smooth(shares, blur_samples), 0, 1) if np.ptp(rung) else shares


def _phase_table(settings: GaitSettings, rungs: list[gaits.Gait], legs: int) -> Floats:
    """(gaits, legs), with each phase near to that of the gait before, so that they can be blended."""
    table = np.array([settings.phases if len(settings.phases) == legs else gait.phases(legs) for gait in rungs], float)
    return np.unwrap(table, axis=0, period=1)


def _stance(body: Body, settings: GaitSettings, speed: Floats, shares: Floats, rungs: list[gaits.Gait]) -> Floats:
    if settings.stance:
        return np.full(len(speed), settings.stance)
    # Feet stay down longer as a gait slows. A chosen step length sets its own natural speed.
    naturals = np.array([body.speed_at(gait.natural) for gait in rungs])
    haste = np.clip(np.log(speed[:, None] / naturals), *_HASTE_RANGE) * (not settings.step_length)
    stance: Floats = (shares * ([gait.stance for gait in rungs] - _STANCE_LOST_TO_HASTE * haste)).sum(axis=1)
    return stance


def _level_stride(
    body: Body,
    settings: GaitSettings,
    style: Style,
    trajectory: Trajectory,
    speed: Floats,
    stance: Floats,
    run_weight: Floats,
) -> Floats:
    """The stride that was asked for, or else the natural one. Refuses one that the legs cannot reach."""
    if settings.step_length:
        longest = float(longest_stride(body, stance[speed.argmax()], DEEPEST_SAG))
        if 2 * settings.step_length > longest:
            raise Refusal(
                f"The legs cannot reach a step of {settings.step_length:.3g}. "
                f"Use a step length of at most {(0.5 - SPEED_TOLERANCE) * longest:.3g}, or 0 for the natural one"
            )
        return np.full(len(speed), 2 * settings.step_length)
    shortest_stance = stance if settings.stance else lerp(stance, _SHORTEST_RUN_STANCE * stance, run_weight)
    usual = usual_stride(body, speed) * lerp(1, _HOOFED_STRIDE, run_weight * body.has_hooves)
    stride = np.minimum(usual * style.stride, longest_stride(body, shortest_stance, EASY_SAG))
    backwards = linearstep(-trajectory.velocity[:, 1] / speed)
    natural: Floats = stride / (1 + _BACKWARDS_COST * backwards)
    return natural


def _shortened(
    body: Body, trajectory: Trajectory, stride: Floats, speed: Floats, stance: Floats, run_weight: Floats
) -> Floats:
    """The stride, cut down for slopes and for side steps."""
    climb = np.gradient(trajectory.position[:, 2], trajectory.step_s)
    beat_samples = body.beat_s / trajectory.step_s
    slope = np.abs(smooth(climb, beat_samples)) / speed
    on_slope = stride / (1 + _SLOPE_COST * np.minimum(slope, 1))
    # A side step can be only as long as the legs can part, or as those that stand out to the sides can reach.
    sideways = np.abs(trajectory.velocity[:, 0]) / speed
    if body.sprawls:
        reached = body.sprawled_sweep(unit(trajectory.velocity[:, :2], Y[:2])) / stance
        widest = reached / np.maximum(linearstep(sideways, 0, _SIDEWAYS_FROM), 1e-6)
    else:
        parting = lerp(*(_PARTING_OF_TWO if len(body.legs) == 2 else _PARTING_OF_MORE), run_weight)
        widest = parting * body.sweep(EASY_SAG) / np.maximum(sideways, 1e-6)
    # The very first step onto a steep slope has to be short, so this looks at the steepest ground nearby.
    steepest = smooth_above(np.abs(smooth(climb, beat_samples / 3)), beat_samples / 2) / speed
    highest = lerp(*_MOST_CLIMB, run_weight) * body.leg_length / np.maximum(steepest, 1e-6)
    shortened: Floats = np.minimum.reduce([on_slope, widest, highest])
    return shortened


def _stride_on_stairs(stride: Floats, treads: Floats, cruise: Floats, effort: Floats) -> Floats:
    """One stair a step, or more for long legs and runners."""
    stairs_a_step = np.maximum(1, np.floor(_STAIRS_A_STRIDE * stride / np.maximum(treads, 1e-9)))
    slowed_by = cruise / np.maximum(effort, cruise / 2)
    return np.where(treads > 0, 2 * treads * stairs_a_step * slowed_by, stride)


def _lowest_frequency(body: Body, settings: GaitSettings, mix: Mix, cruise: Floats) -> Floats | float:
    usual_s = LONGEST_STRIDE_BEATS * body.beat_s
    lowest = 1 / (settings.stride_s or mix(usual_s, lambda clip: max(usual_s, _SLOWEST_OF_A_CLIP * clip.duration_s)))
    if not settings.step_length:
        return lowest
    is_starting_or_stopping = cruise < cruise.max() / 2
    return np.where(is_starting_or_stopping, lowest, 1e-3 * lowest)  # The asked step is kept, however slow.


def running_sweep(body: Body) -> float:
    """The furthest that a running body travels over a planted foot."""
    return _RUN_SWEEP_USED * body.sweep(_HOOFED_SAG if body.has_hooves else EASY_SAG)


def _learned_stance(clip: FittedStride, speed: Floats) -> Floats:
    stance: Floats = clip.stance - _STANCE_LOST_TO_HASTE * np.clip(np.log(speed / clip.speed), *_HASTE_RANGE)
    return stance


def _learned_stride(body: Body, clip: FittedStride, style: Style, speed: Floats, stance: Floats) -> Floats:
    """It grows with the speed as any stride does. Where the legs would fall short, a run's stance gives way first."""
    longest = _learned_sweep(body, clip) / (stance * (_SHORTEST_RUN_STANCE if clip.gait.bounces else 1))
    stride: Floats = np.minimum(clip.length * (speed / clip.speed) ** (2 * STRIDE_POWER) * style.stride, longest)
    return stride


def _learned_sweep(body: Body, clip: FittedStride) -> float:
    return max(body.sweep(EASY_SAG), clip.length * clip.stance)


def _add_unevenness(settings: GaitSettings, mix: Mix, stance: Floats, phases: Floats) -> None:
    """When each of a clip's feet lands, and how much longer than the others it stays, unless the animator has said."""

    def landings(clip: FittedStride) -> Floats:
        landing = np.array([leg.landing - clip.legs[0].landing for leg in clip.legs])
        nearest: Floats = landing + np.rint(phases.mean(axis=0) - landing)
        return nearest

    if not settings.stance:
        stance += mix(0, lambda clip: np.array([[leg.stance - clip.stance for leg in clip.legs]]))
        stance.clip(*_STANCE_RANGE, out=stance)
    if not settings.phases:
        phases[:] = mix(phases, landings)


def _add_limp(style: Style, stance: Floats, phases: Floats) -> None:
    """The sound leg hurries down, and the sore one hurries off. Changes the hind pair's columns."""
    for sore, sound, side in ((0, 1, -1), (1, 0, 1)):
        shift = _LIMP_SHIFT * style.soreness(side)
        stance[:, sore] -= shift
        stance[:, sound] += shift
        phases[:, sound] -= shift
