"""The figures of a walk, ours or not, and the faults that they show. docs/measure.md explains each field."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ..geometry.arrays import length
from .contacts.drift import VISIBLE_DRIFT, MeasuredContact, measured_contacts, planted_parts, worst_drift
from .contacts.records import ContactPattern
from .faults import Fault
from .limbs import head_length, measure_limbs
from .sampled_motion import SampledMotion
from .skin.grounded import LEAST_WALK
from .skin.verdict import Verdict
from .slip import drift, slip
from .soft_soles import loose_soles, soft_sole

Report = dict[str, Any]

_WHOLE_STRIDE = 0.7  # of the period; two landings that are nearer are a stumble


def walk_report(name: str, motion: SampledMotion, pattern: ContactPattern, skin: Verdict) -> Report:
    head = head_length(motion.skeleton, motion.bone_map, motion.leg_length)

    def both_units(field: str, size: float | None) -> Report:
        return {field: size, f"{field}_heads": size and size / head}

    contacts = measured_contacts(motion, pattern)
    timing, dip = _timing(motion, pattern), skin.deepest_foot
    report = {
        "format": 1,
        "armature": name,
        "frame_start": round(motion.frames[0]),
        "frame_end": round(motion.frames[-1]),
        "fps": motion.fps,
        "head_length": head,
        "leg_length": motion.leg_length,
        "in_place": pattern.in_place,
        **both_units("drift", worst_drift(contacts) if contacts else None),
        **timing,
        **both_units("step_length", timing["step_length"]),
        **both_units("sink", max(0.0, dip.depth) if dip else None),
        "sink_frame": dip.frame if dip and dip.depth > 0 else None,
        "sink_foot": dip.bone if dip and dip.depth > 0 else None,
        "contacts": [asdict(contact) | both_units("drift", contact.drift) for contact in contacts],
        "limbs": [asdict(limb) for limb in measure_limbs(motion)],
    }
    loose = (
        Fault("loose_sole", sole.foot, sole.message(lambda size: f"{size / head:.3f} heads"))
        for sole in loose_soles(motion, pattern.contacts)
    )
    faults = (*skin.faults, *_sliding(motion, pattern, contacts, head), *_faults_of_the_bones(report), *loose)
    return report | {"faults": [{"kind": f.kind, "bone": f.bone or None, "message": f.message} for f in faults]}


def _timing(motion: SampledMotion, pattern: ContactPattern) -> Report:
    """Over whole strides where there are any, so that a part of one does not tip the shares."""
    landings = [contact for contact in pattern.contacts if contact.start > 0]
    by_leg = [[contact.start for contact in landings if contact.leg == leg] for leg in range(len(motion.legs))]
    marks = max(by_leg, key=len)
    strides: float = len(marks) - 1
    if (
        pattern.loops
        or strides < 1
        or (pattern.period and np.ptp(motion.frames[marks]) < _WHOLE_STRIDE * pattern.period)
    ):
        marks = [0, len(motion.frames) - 1]
        is_cycle = pattern.loops or len(landings) >= len(motion.legs) / 2
        strides = float(np.ptp(motion.frames)) / pattern.period if pattern.period and is_cycle else 0
    down, seconds = pattern.down[marks[0] : marks[-1]], (marks[-1] - marks[0]) / motion.rate
    places = motion.hips - np.cumsum(pattern.ground_velocity, axis=0) / motion.rate * pattern.in_place
    distance = float(length(np.diff(places[marks, :2], axis=0)).sum())
    return {
        "stance": float(down.mean()),
        "double_support": float(np.mean(down.sum(axis=1) >= 2)),
        "flight": float(np.mean(~down.any(axis=1))),
        "speed": distance / seconds,
        "cadence": float(2 * strides * 60 / seconds),
        "step_length": float(distance / (2 * strides)) if strides else None,
    }


def _sliding(
    motion: SampledMotion, pattern: ContactPattern, contacts: list[MeasuredContact], head: float
) -> Iterator[Fault]:
    """The worst contact of each foot that slides."""
    visible, parts = VISIBLE_DRIFT * motion.leg_length, planted_parts(motion, pattern).values()
    for leg in motion.legs:
        own = [
            pair for pair in zip(contacts, parts, strict=True) if pair[0].foot == leg.name and pair[0].drift > visible
        ]
        if not own:
            continue
        worst, (start, end) = max(own, key=lambda pair: pair[0].drift)
        frames = f"frames {worst.frame_start:.0f} to {worst.frame_end:.0f}"
        message = f"'{leg.name}' slides by {worst.drift / head:.3f} heads in {frames}"
        if not pattern.in_place and soft_sole(motion, leg) and drift(slip(leg)[start : end - 1]) < visible:
            message += ", though its bones hold. Weight its sole to the foot and the toes alone"
        yield Fault("sliding", leg.name, message)


def _faults_of_the_bones(report: Report) -> Iterator[Fault]:
    if not report["contacts"]:
        yield Fault("no_contacts", "", "No foot ever rests on the ground")
    walks = 2 * (report["step_length"] or 0) > LEAST_WALK * report["leg_length"]
    for limb in report["limbs"]:
        if limb["still"] and walks:
            name = f"{limb['side'].lower()} {limb['kind']}"
            yield Fault("still_limb", limb["bone"], f"The {name}, '{limb['bone']}', hangs still")


def summary(report: Report, units: Callable[[float], str]) -> list[tuple[str, str]]:
    """The main figures as labels and values. `units` words a length."""

    def size(field: str, digits: int) -> str:
        return "-" if report[field] is None else f"{report[f'{field}_heads']:.{digits}f} heads, {units(report[field])}"

    return [
        ("Drift", size("drift", 4)),
        ("Sinking", size("sink", 4) if report["sink"] is not None else "Name the ground to check it"),
        ("Step", size("step_length", 2)),
        ("Speed", f"{units(report['speed'])}/s{', in place' if report['in_place'] else ''}"),
        ("Cadence", f"{report['cadence']:.0f} steps a minute"),
        ("Stance", f"{report['stance']:.0%}"),
        ("Double support", f"{report['double_support']:.0%}"),
        *([("Flight", f"{report['flight']:.0%}")] if report["flight"] else []),
    ]
