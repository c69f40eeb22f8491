"""The seam between a gait and the solver: sliders that vary in time, and curves from another source."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import KINDS, assert_sound, walked
from hypothesis import given
from hypothesis import strategies as st

from footfall.geometry import rotations
from footfall.solver.gait_curves.procedural import ProceduralGait
from footfall.solver.style import SLIDERS, SliderKeys, Style, StyleTrack


def rising(name):
    """At its default for four seconds, and at its highest from the sixth."""
    return StyleTrack(keyed={name: SliderKeys((120, 180), (getattr(Style, name), SLIDERS[name].high))})


def gap(one, other, frames):
    return max(np.abs(one.motion.deltas[bone] - delta)[frames].max() for bone, delta in other.motion.deltas.items())


@pytest.mark.parametrize("name", [name for name in SLIDERS if SLIDERS[name].is_in_presets or "arm_" in name])
def test_a_keyed_slider_acts_only_from_its_keys_on(name):
    plain, keyed = walked(seconds=9), walked(style=rising(name), seconds=9)
    assert gap(plain, keyed, slice(0, 60)) < 2e-3
    assert gap(plain, keyed, slice(200, None)) > 0.02


@given(st.sampled_from(KINDS), st.sets(st.sampled_from(sorted(SLIDERS)), min_size=1, max_size=4))
def test_no_keyed_sliders_stretch_a_leg_or_sink_a_foot(kind, names):
    keyed = {name: SliderKeys((10, 50), (SLIDERS[name].low, SLIDERS[name].high)) for name in names}
    assert_sound(walked(kind, StyleTrack(keyed=keyed)))


class Tiptoe(ProceduralGait):
    """Heels that never come down, and a bone of its own that nods with the steps."""

    def foot_roll(self, signals, stance):
        roll = super().foot_roll(signals, stance)
        return replace(roll, angle=np.minimum(roll.angle, -0.6), slack=0 * roll.slack)

    def other_bones(self, signals):
        return {"ear": rotations.pitched(signals.hind.lead[signals.on_frames])}


def test_another_source_of_curves_changes_the_walk_and_not_its_footfalls():
    plain, tiptoe = walked(), walked(gait=Tiptoe())
    assert_sound(tiptoe)
    assert tiptoe.ankle(0)[:, 2].min() > plain.ankle(0)[:, 2].min() + 0.05
    assert tiptoe.motion.bends["ear"].shape == (len(plain.motion.travel), 3, 3)
