"""Lifts the swinging feet of cycles, where their blends would otherwise be under the floor."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from ...geometry import rotations
from ...geometry.arrays import Floats, Z
from ...geometry.signals import linearstep, smooth_above
from ..body.body import Body, Leg
from .blending import PHASES, WEIGHTS, LegPoses, blended_soles
from .cycle import Cycle

_ROUNDS = 5  # A lift bends the knee, which makes the blend sink a little again.
_NEAR_ENOUGH = 1.1  # times the depth that is aimed at
_HIGHEST = 0.2  # leg lengths
_HIGHEST_WITH_A_HOCK = 0.05  # straight ahead; a transition would fold such a leg another way to meet a higher lift
_RISING, _BLUR = 0.06, 0.04  # strides: from a contact to the highest lift; over which a lift is spread
_RELUCTANCE = 0.1  # how readily a cycle straight ahead is changed, against any other


def lifted_for_blends(
    body: Body, cycles: Mapping[str, Cycle], pairs: Iterable[tuple[str, str]], allowed: float
) -> tuple[dict[str, Cycle], dict[tuple[str, str], Floats]]:
    """The cycles with the least lifts that keep each pair's blends no deeper than `allowed`.

    Also returns how deep those are, as (legs, phases) for each pair.
    """
    lifted, poses = dict(cycles), {name: LegPoses.of(body, cycle) for name, cycle in cycles.items()}
    soles = {pair: blended_soles(body, poses[pair[0]], poses[pair[1]]) for pair in pairs}
    freedom = {name: _freedom(body, cycle, PHASES) for name, cycle in cycles.items()}
    lifts = {name: np.zeros_like(free) for name, free in freedom.items()}
    for _ in range(_ROUNDS):
        wanted: dict[str, Floats] = {}
        for pair, heights in (each for each in soles.items() if each[1].min() < -_NEAR_ENOUGH * allowed):
            ease = [freedom[name] * (1 if cycles[name].order.direction != "FORWARD" else _RELUCTANCE) for name in pair]
            for name, share in zip(pair, _shared_out(np.maximum(-allowed - heights, 0), ease), strict=True):
                wanted[name] = np.maximum(wanted.get(name, 0), share)
        wanted = {name: more for name, more in wanted.items() if more.any()}
        for name, more in wanted.items():
            lifts[name] = lifts[name] + _spread(more)
            lifted[name] = _lifted(body, cycles[name], lifts[name])
            poses[name] = LegPoses.of(body, lifted[name])
        soles |= {pair: blended_soles(body, poses[pair[0]], poses[pair[1]]) for pair in soles if wanted.keys() & pair}
    return lifted, {pair: -heights.min(axis=0) for pair, heights in soles.items()}


def with_ankle_at(leg: Leg, deltas: Mapping[str, Floats], ankle: Floats) -> dict[str, Floats]:
    """The deltas of the leg's links, as near to these as will reach."""
    bones = [link.bone for link in leg.links]
    hip, turns = rotations.move(deltas[bones[0]], leg.chain.joints[0]), [deltas[bone][:, :3, :3] for bone in bones]
    return dict(zip(bones, leg.chain.reach_from(turns, hip, ankle), strict=True))


def _freedom(body: Body, cycle: Cycle, phases: Floats) -> Floats:
    """(legs, phases): 0 where a foot is down or cannot be lifted by a knee, and 1 in mid-swing."""
    if not cycle.speed:
        return np.zeros((len(body.legs), len(phases)))
    down, up = (cycle.footfall_times / cycle.duration_s).T[..., None]
    aloft, swing = (phases - up) % 1, (down - up) % 1
    has_knee = np.array([[not leg.peg_links] for leg in body.legs])
    freedom: Floats = np.sin(np.pi / 2 * linearstep(np.minimum(aloft, swing - aloft), 0, _RISING)) * has_knee
    return freedom


def _shared_out(depths: Floats, ease: list[Floats]) -> list[Floats]:
    """For each of two cycles, the (legs, phases) lifts that make up the (weights, legs, phases) depths of a blend."""
    weights = [1 - WEIGHTS[:, None, None], WEIGHTS[:, None, None]]
    total = sum(weight**2 * each for weight, each in zip(weights, ease, strict=True)) + 1e-3
    return [(depths * weight * each / total).max(axis=0) for weight, each in zip(weights, ease, strict=True)]


def _spread(lifts: Floats) -> Floats:
    count = len(PHASES)
    return np.array([smooth_above(np.tile(row, 3), _BLUR * count)[count:-count] for row in lifts])


def _lifted(body: Body, cycle: Cycle, lifts: Floats) -> Cycle:
    deltas, phases = dict(cycle.motion.deltas), np.linspace(0, 1, len(cycle.motion.travel))
    for leg, lift, freedom in zip(body.legs, lifts, _freedom(body, cycle, phases), strict=True):
        if not (lift.any() and freedom.any()):
            continue
        highest = _HIGHEST_WITH_A_HOCK if cycle.order.direction == "FORWARD" and len(leg.links) > 2 else _HIGHEST
        most = np.maximum(highest * body.leg_length * freedom, 1e-12)
        rise = (most * np.tanh(np.interp(phases, PHASES, lift, period=1) / most))[:, None] * Z
        ankle = rotations.move(deltas[leg.links[-1].bone], leg.chain.joints[-1])
        deltas |= {bone: rotations.translation(rise) @ deltas[bone] for bone in (leg.foot_bone, *leg.toe_bones) if bone}
        deltas |= with_ankle_at(leg, deltas, ankle + rise)
    return replace(cycle, motion=replace(cycle.motion, deltas=deltas))
