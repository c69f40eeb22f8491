import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.geometry.box_tree import BoxTree
from footfall.geometry.mesh_ground import MeshGround


def terrain(*quads):
    corners = 4 * np.arange(len(quads))[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    return MeshGround(np.array(quads, float).reshape(-1, 3), corners.reshape(-1, 3))


def tile(x=0.0, y=0.0, z=0.0, size=1.0):
    return [(x, y, z), (x + size, y, z), (x + size, y + size, z), (x, y + size, z)]


WALL = [(0.5, 0, 0), (0.5, 1, 0), (0.5, 1, 2), (0.5, 0, 2)]


@given(st.integers(0, 2**32 - 1), st.integers(1, 300))
def test_the_tree_finds_just_the_boxes_that_overlap(seed, count):
    random = np.random.default_rng(seed)
    lows, asked = random.integers(-50, 50, (count, 3)) * 1.0, random.integers(-50, 50, (40, 3)) * 1.0
    highs = lows + 2 ** random.integers(0, 8, (count, 3))
    found = {pair for batch in BoxTree(lows, highs).overlaps(asked, asked + 9) for pair in zip(*batch, strict=True)}
    overlap = ((lows <= asked[:, None] + 9) & (highs >= asked[:, None])).all(axis=2)
    assert found == set(zip(*np.nonzero(overlap), strict=True))


@pytest.mark.parametrize("winding", [1, -1])
def test_a_slope_has_its_height_and_an_upward_normal(winding):
    slope = terrain([(0, 0, 0), (4, 0, 3), (4, 1, 3), (0, 1, 0)][::winding])
    points = np.random.default_rng(1).uniform(0, 1, (50, 100, 3)) * [4, 1, 0]
    heights, normals = slope.under(points, np.inf)
    assert heights == pytest.approx(0.75 * points[..., 0])
    assert np.allclose(normals, [-0.6, 0, 0.8])


def test_points_on_shared_edges_and_corners_do_not_fall_through():
    floor = terrain(*(tile(0.1 * i, 0.1 * j, 2, 0.1) for i in range(10) for j in range(10)))
    points = np.array([(i / 20, j / 20, 2) for i in range(21) for j in range(21)])
    assert floor.under(points, 0.0)[0] == pytest.approx(2)


def test_a_bridge_overhead_is_passed_by():
    heights, _ = terrain(tile(), tile(z=3)).under(np.array([(0.5, 0.5, z) for z in (-2, -0.2, 1, 2.8, 9)]), 0.5)
    assert heights == pytest.approx([np.nan, 0, 0, 3, 3], nan_ok=True)


def test_huge_and_tiny_faces_lie_together():
    ground = terrain(tile(-5e3, -5e3, 0, 1e4), tile(7, 7, 0.01, 0.001))
    heights, _ = ground.under(np.array([(7.0005, 7.0005, 0), (7.002, 7, 0), (4999, 0, 0), (5001, 0, 0)]), 1.0)
    assert heights == pytest.approx([0.01, 0, 0, np.nan], nan_ok=True)


def test_walls_and_faces_without_area_have_no_height():
    ground = terrain(tile(), WALL, [(0.5, 0.5, 1)] * 4)
    assert ground.under(np.array([0.5, 0.5, 0]), 5.0)[0] == 0
    assert ground.under(np.empty((0, 3)), 5.0)[1].shape == (0, 3)


def test_segments_cross_walls_and_floors():
    segments = {
        ((0.2, 0.5, 1), (0.8, 0.5, 1)): True,  # through the edge that the wall's triangles share
        ((0.8, 0.2, 1), (0.2, 0.2, 1.5)): True,
        ((0.2, 0.2, 0.1), (0.2, 0.3, -0.1)): True,
        ((0.2, 0.5, 1), (0.4, 0.5, 1)): False,
        ((0.2, 0.5, 1.9), (0.8, 0.5, 2.3)): False,
        ((0.1, 0.5, 0), (0.3, 0.5, 0)): False,  # along the floor
    }
    starts, ends = np.array(list(segments), float).transpose(1, 0, 2)
    assert terrain(tile(), WALL).crosses(starts, ends).tolist() == list(segments.values())
