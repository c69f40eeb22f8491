import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.geometry import rotations as r
from footfall.geometry.signals import smooth, smooth_above

turns = st.tuples(*[st.floats(-3.2, 3.2)] * 3).map(np.array)


@given(turns)
def test_turn_vectors_round_trip(turn):
    rotation = r.from_rotation_vector(turn)
    assert np.allclose(r.from_rotation_vector(r.to_rotation_vector(rotation)), rotation)


@given(turns, st.sampled_from([1, -1]))
def test_between_reaches_parallel_and_opposite_directions(turn, sign):
    a = r.from_rotation_vector(turn)[0]
    assert np.allclose(r.between(a, sign * a) @ a, sign * a)


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
@pytest.mark.parametrize("axis", range(3))
def test_eulers_stay_exact_and_continuous_through_full_turns(order, axis):
    spin = r.about(np.eye(3)[axis], np.linspace(0, 13, 200)) @ r.from_rotation_vector(np.array([0.2, 0.1, -0.2]))
    angles = r.continuous_eulers(spin, order)
    first, middle, last = (r.about(np.eye(3)[i], angles[:, i]) for i in map("XYZ".index, order))
    assert np.allclose(last @ middle @ first, spin)
    assert np.abs(np.diff(angles, axis=0)).max() < 1


def test_quaternions_never_flip():
    q = r.continuous_quaternions(r.about(np.eye(3)[2], np.linspace(0, 20, 100)))
    assert ((q[1:] * q[:-1]).sum(axis=1) > 0.9).all()


def test_smoothing_keeps_a_line_and_can_stay_above_a_spike():
    line, spike = np.linspace(0, 5, 30), np.eye(30)[12]
    assert np.allclose(smooth(line, 3), line)
    assert (smooth_above(spike, 2) >= spike - 1e-12).all()
