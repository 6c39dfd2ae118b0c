import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from painter_core import int8
from painter_core.embeddings.graph import export_graph
from painter_core.embeddings.network import Network
from painter_core.embeddings.onnx_engine import OnnxEngine
from painter_core.embeddings.probes import probes
from painter_core.embeddings.quantising import rounded
from painter_core.recipes.recipe import Backbone


@given(st.integers(0, 999), st.integers(1, 90), st.floats(-3, 3), st.booleans(), st.integers(1, 7))
def test_rounded_weights_are_close_and_multiply_exactly(seed, pixels, mean, of_pixels, rows):
    weights = np.random.default_rng(seed).normal(mean, 1, (3 * pixels, 20)).astype(np.float32)
    weights[:, 0] = 0
    steps, step = rounded(weights, of_pixels=of_pixels)
    errors = steps - weights / step
    carried = errors.reshape(pixels, 3, -1).cumsum(0) if of_pixels else errors
    assert np.abs(carried).max() < 0.501
    pairs = np.add.reduceat(steps.astype(int), np.arange(0, len(steps), 2))
    assert np.abs(pairs).max() <= 128
    assert np.abs(np.vstack([pairs, steps]))[:, 1:].max(0).min() >= 124
    brightest = np.full((rows, len(steps)), 255, np.uint8)
    np.testing.assert_array_equal(int8.product(brightest, steps), brightest.astype(int) @ steps)


@pytest.mark.parametrize(
    "fields", [{"enlarge_to": (96,)}, {"glimpse_taps": (4,), "bilinear_taps": (2,)}]
)
def test_a_graph_gives_the_same_as_on_the_path_that_cannot_overflow(fields, monkeypatch):
    monkeypatch.setattr(int8, "saturates", lambda: True)
    backbone = Backbone(name="test_vit", weights="random", size=64, patch_taps=(2,), **fields)
    graph, pixels = export_graph(Network(backbone)), list(probes(64)[8:12])
    assert graph.endswith(int8.NEVER_SATURATES.encode())
    unmarked = onnx.load_from_string(graph)
    del unmarked.metadata_props[:]
    np.testing.assert_allclose(
        OnnxEngine(graph).run(pixels),
        OnnxEngine(unmarked.SerializeToString()).run(pixels),
        atol=1e-6,
    )
