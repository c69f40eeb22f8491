"""pytest-blender reads this file before it starts Blender, so it imports nothing that needs Blender or numpy."""

import math

import pytest


@pytest.fixture
def any_blend_will_do(monkeypatch):
    """Most of a set's time goes on its blends, which a test of something else can do without."""
    for depth in ("_AIMED_AT", "_DEEPEST", "_BRIDGED", "_SEEN"):
        monkeypatch.setattr(f"footfall.solver.cycles.blend_set.{depth}", math.inf)
