"""The frames of the motion that the user means, when an animation plays for longer than its legs do."""

import math

import numpy as np

from ...analysis.walking_span import could_be_cut, likely_ends, walk_in_place
from ..animation.read_curves import read_animation, read_key_times
from ..rig.rig import Rig
from .playback import most_samples_a_frame, sample_motion, walk_range


def walking_span(rig: Rig, span: tuple[float, float]) -> tuple[float, float]:
    """The part of `span` in which the character walks in place, if it is idle in the rest. Otherwise all of it."""
    if walk_range(rig.armature) or not could_be_cut(likely_ends(read_key_times(rig.armature)), *span):
        return span
    animation = read_animation(rig.armature, 1.0)
    strip_ends = [np.array(clip.span) for clip in animation.players if clip.is_strip]
    ends = likely_ends([*(curve.times for curve in animation.fcurves if curve.moves), *strip_ends])
    if not could_be_cut(ends, *span):
        return span
    first, last = span
    samples = math.ceil(last - first) * min(2, most_samples_a_frame(last - first)) + 1
    return walk_in_place(sample_motion(rig, np.linspace(first, last, samples)), ends) or span
