"""What a curve does to a foot, found by nudging its property. That sees through parents, constraints and drivers.

These functions change the frame and the pose, so call them inside `scrubbing`.
"""

from collections.abc import Sequence

import bpy
import numpy as np

from ...analysis.lint.context import Levers
from ...analysis.lint.curves import TRANSFORMS, Curve, Part
from ...analysis.lint.feet import GroundedFoot
from ...analysis.lint.foot_probes import FootProbe, World
from ...analysis.lint.levers import levers_wanted
from ...analysis.sampled_motion import SampledMotion
from ...geometry.arrays import Floats, length
from ..animation.read_curves import Animation
from ..core.progress import Progress
from ..core.sampling import visit

_NUDGE = 0.01  # leg lengths
_FOLLOWS = 0.03  # of a nudge; an IK solver's noise is less


def sample_parts(animation: Animation, parts: list[Part], frames: Floats, progress: Progress | None) -> World:
    world: World = {part: np.empty((len(frames), 4, 4)) for part in parts}
    for i in visit(frames, progress) if parts else ():
        for part in parts:
            world[part][i] = _matrix(animation, part)
    return world


def _matrix(animation: Animation, part: Part) -> Floats:
    obj = animation.objects[part.object]
    return np.array(obj.matrix_world @ obj.pose.bones[part.bone].matrix if part.bone else obj.matrix_world)


def feet_moved_by(animation: Animation, probes: list[FootProbe], motion: SampledMotion) -> dict[Part, set[int]]:
    """Which feet each keyed part moves."""
    parts: dict[Part, list[Curve]] = {}
    for curve in animation.fcurves:
        if curve.moves and curve.prop in TRANSFORMS:
            parts.setdefault(curve.part, []).append(curve)
    shifts = _nudged(animation, probes, motion.frames[len(motion.frames) // 2], list(parts.values()))
    least = _FOLLOWS * _NUDGE * motion.leg_length
    return {
        part: {i for i, shift in enumerate(shifts) if length(shift[number]).max() > least}
        for number, part in enumerate(parts)
    }


def measure_levers(animation: Animation, feet: Sequence[GroundedFoot], progress: Progress | None) -> Levers:
    """All the levers that the rules may ask for."""
    wanted = [(foot, time, curves) for foot in feet for time, curves in levers_wanted(foot).items()]
    levers: Levers = {}
    for done, (foot, time, curves) in enumerate(wanted):
        if progress:
            progress(done / len(wanted))
        [shifts] = _nudged(animation, [foot.probe], time, [[curve] for curve in curves])
        for curve, shift in zip(curves, shifts, strict=True):
            levers[foot, time, curve] = shift * curve.weight / _NUDGE
    return levers


def _nudged(animation: Animation, probes: list[FootProbe], time: float, trials: list[list[Curve]]) -> list[Floats]:
    """For each gauge, (trials, points, 3): how far the foot goes when the properties of a trial's curves are nudged."""
    parts = list(dict.fromkeys(part for probe in probes for part in probe.parts))
    world: World = {part: np.empty((len(trials) + 1, 4, 4)) for part in parts}
    next(visit([time]))
    for i, curves in enumerate([[], *trials]):
        channels = {(c.prop, c.index): c for c in curves if c.prop in TRANSFORMS}.values()
        values = [(getattr(animation.holder(curve.part), curve.prop), curve) for curve in channels]
        before = [vector[curve.index] for vector, curve in values]
        for vector, curve in values:
            vector[curve.index] += _NUDGE / curve.weight
        bpy.context.view_layer.update()
        for part in parts:
            world[part][i] = _matrix(animation, part)
        for (vector, curve), value in zip(values, before, strict=True):
            vector[curve.index] = value
    return [points[1:] - points[0] for points in (probe.points(world) for probe in probes)]
