import numpy as np
import pytest
import timm
import torch
from torch.nn.functional import layer_norm

from painter_core.embeddings.glimpses import Glimpses
from painter_core.embeddings.graph import export_graph
from painter_core.embeddings.network import Network
from painter_core.embeddings.onnx_engine import OnnxEngine
from painter_core.recipes.recipe import Backbone

PIXELS = torch.from_numpy(np.random.default_rng(0).integers(0, 255, (3, 96, 96, 3), np.uint8))


@pytest.mark.parametrize("options", [{}, {"qkv_bias": False}, {"init_values": 0.5}])
@torch.no_grad()
def test_a_glimpse_is_what_timms_class_token_attends_to_among_unchanged_patches(options):
    torch.manual_seed(0)
    blocks = timm.create_model("test_vit", **options).eval().blocks[:3]
    for parameter in blocks.parameters():
        parameter += torch.randn_like(parameter) * 0.15
    tokens, weights, expected = torch.randn(2, 10, 64), [], []
    found = Glimpses(list(blocks), [2, 0])(tokens)
    for block in blocks:
        block.attn.fused_attn = False
        block.attn.attn_drop.register_forward_hook(lambda *call: weights.append(call[2]))
        own = block(tokens)[:, :1]
        expected.append(weights[-1][:, :, 0] @ layer_norm(tokens, [64]))
        tokens = torch.cat([own, tokens[:, 1:]], dim=1)
    assert weights[-1].max() > 0.5
    expected = torch.cat([expected[2], expected[0]], dim=1).flatten(1)
    torch.testing.assert_close(found[:, 0], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("fields", [{}, {"thin_after": 1}, {"enlarge_to": (128,)}])
@torch.no_grad()
def test_glimpses_add_to_the_other_taps_and_survive_saving_and_export(fields):
    plain = Backbone(name="test_vit", weights="random", size=96, patch_taps=(2,), **fields)
    backbone = plain.model_copy(update={"glimpse_taps": (3, 5)})
    network = Network(backbone, pretrained=True).eval()
    for look in network.glimpses.looks:  # random weights would attend to every token alike
        look.query.weight *= 30
    found = network(PIXELS)
    assert len(network.trunk.blocks) == 2
    assert torch.equal(found[:, :64], Network(plain).eval()(PIXELS))
    assert torch.equal(Network.from_weights(backbone, network.weights())(PIXELS), found)
    exported = OnnxEngine(export_graph(network)).run(list(PIXELS.numpy()))
    assert np.abs(exported - found.numpy()).mean() < 0.01
