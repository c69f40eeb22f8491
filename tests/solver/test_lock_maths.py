"""The least squares and the fades beneath Lock Feet."""

import numpy as np
import pytest

from footfall.geometry.offset_decay import bridged
from footfall.solver.locking.banded_least_squares import smoothest
from footfall.solver.locking.corrective_ik import PosedLeg


@pytest.mark.parametrize("count", [3, 4, 5, 16, 37])
def test_the_banded_solve_is_the_dense_one(count):
    random, parts = np.random.default_rng(count), 3
    roots, pull = random.normal(size=(count, parts, parts)), random.normal(size=(count, parts))
    normal, stiffness = roots @ roots.swapaxes(1, 2) + np.eye(parts), random.uniform(0, 50, (count, parts))
    bending = np.kron(np.diff(np.eye(count), 2, axis=0), np.eye(parts))
    dense = bending.T @ np.diag(stiffness[1:-1].ravel()) @ bending
    for sample, block in enumerate(normal):
        dense[sample * parts : (sample + 1) * parts, sample * parts : (sample + 1) * parts] += block
    assert smoothest(normal, pull, stiffness).ravel() == pytest.approx(np.linalg.solve(dense, pull.ravel()))


def test_a_correction_passes_smoothly_between_contacts_and_dies_in_a_long_gap():
    known = np.isin(np.arange(200) // 20, (0, 2, 9))
    values = np.where(np.arange(200) < 30, 1.0, -1.0)[:, None]
    out = bridged(values, known, momentum=2, longest=40)
    assert (out[known] == values[known]).all()
    assert np.abs(np.diff(out, 2, axis=0)).max() < 0.03
    assert not out[100:140].any()


def test_a_long_leg_that_need_not_change_does_not_flip_as_it_folds():
    """A horse's elbow is on one side of the leg's line in stance, and on the other once the knee has folded."""
    fold = np.radians(np.r_[np.zeros(40), np.linspace(0, 110, 10)])
    angles = np.cumsum([0 * fold - 0.4, 0 * fold + 0.6, -fold], axis=0).T
    segments = 0.3 * np.stack([0 * angles, np.sin(angles), -np.cos(angles)], axis=-1)
    leg = PosedLeg.__new__(PosedLeg)
    leg.joints, leg.length = np.pad(np.cumsum(segments, axis=1), ((0, 0), (1, 0), (0, 0))), 0.9
    leg._hinges = [np.tile((1.0, 0, 0), (50, 1)), np.tile((-1.0, 0, 0), (50, 1))]
    corrections = leg.solve(np.tile(np.eye(4), (50, 1, 1)), leg.joints[:, -1])
    assert np.abs(np.array(corrections) - np.eye(4)).max() < 1e-5
