from functools import partial
from unittest.mock import patch

import numpy as np
import onnx
import pytest
import timm
import torch

from painter_core.embeddings.graph import export_graph
from painter_core.embeddings.network import Network
from painter_core.embeddings.onnx_engine import OnnxEngine
from painter_core.embeddings.probes import probes
from painter_core.recipes.recipe import Backbone


@pytest.mark.parametrize("fields", [{"size": 96}, {"size": 100}, {"size": 64, "enlarge_to": (96,)}])
def test_a_stem_of_large_patches_runs_in_int8_and_gives_the_same(fields):
    backbone = Backbone(name="test_vit", weights="random", patch_taps=(1, 6), **fields)
    with patch(
        "timm.create_model", partial(timm.create_model, patch_size=32, dynamic_img_size=False)
    ):
        network = Network(backbone).eval()
    graph, pixels = export_graph(network), probes(backbone.size)[8:12]
    parts = onnx.load_from_string(graph).graph
    assert "Conv" not in {node.op_type for node in parts.node}
    tensors = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in parts.initializer}
    name = next(node.input[1] for node in parts.node if node.op_type == "MatMulInteger")
    exact = (network.trunk.patch_embed.proj.weight / network.std).detach().sum((2, 3)).T.numpy()
    totals = tensors[name].reshape(32 * 32, 3, -1).sum(0)
    # Plain rounding would miss each colour's total by about nine steps.
    assert np.abs(totals - exact / tensors[name.replace("_quantized", "_scale")]).max() < 0.51
    expected = network(torch.from_numpy(pixels)).detach().numpy()
    assert np.abs(OnnxEngine(graph).run(list(pixels)) - expected).mean() < 0.01
