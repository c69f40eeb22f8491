import math

import pytest

from footfall.solver.cycles import blend_set


@pytest.fixture
def any_blend_will_do(monkeypatch):
    """Most of a set's time goes on its blends, which a test of something else can do without."""
    for depth in ("_AIMED_AT", "_DEEPEST", "_BRIDGED", "_SEEN"):
        monkeypatch.setattr(blend_set, depth, math.inf)
