import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from painter_core import int8
from painter_core.classifiers.grid import Grid


def normal(seed, rows, width):
    return np.random.default_rng(seed).standard_normal((rows, width), np.float32)


@given(st.integers(0, 99), st.sampled_from([1, 50, 2000, 9000]), st.floats(1e-3, 1e3))
def test_distances_are_the_true_ones_in_any_batch(seed, width, scale):
    landmarks, points = np.split(normal(seed, 12, width) * scale, [7])
    grid = Grid.of(landmarks)
    assert grid.landmarks.dtype == (np.uint8 if width == 9000 else np.int16)
    found, expected = grid.distances(points), cdist(points, landmarks, "sqeuclidean")
    np.testing.assert_allclose(found * grid.step**2, expected, atol=5e-3 * expected.max())
    np.testing.assert_array_equal(grid.distances(points[2:3]), found[2:3])


def test_a_processor_whose_int8_overflows_gives_the_same_distances(monkeypatch):
    grid, points = Grid.of(normal(0, 800, 9000)), normal(1, 3, 9000) * 2
    expected = grid.distances(points)
    monkeypatch.setattr(int8, "saturates", lambda: True)
    monkeypatch.setattr(int8, "product", None)
    np.testing.assert_array_equal(grid.distances(points), expected)


def test_a_large_dimension_is_not_clipped_to_fit_a_byte():
    landmarks = normal(0, 5, 9000)
    landmarks[:, 0] = np.arange(5) * 20
    grid = Grid.of(landmarks)
    expected = cdist(landmarks, landmarks, "sqeuclidean")
    assert grid.distances(landmarks) * grid.step**2 == pytest.approx(expected, rel=1e-3)
