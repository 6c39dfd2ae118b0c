from functools import partial
from unittest.mock import patch

import numpy as np
import onnx
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st

from painter_core.embeddings.graph import export_graph
from painter_core.embeddings.network import Network
from painter_core.embeddings.onnx_engine import OnnxEngine
from painter_core.embeddings.tokens import _one_in_four
from painter_core.errors import UsageError
from painter_core.recipes.recipe import Backbone

PIXELS = torch.from_numpy(np.random.default_rng(0).integers(0, 255, (3, 96, 96, 3), np.uint8))
WIDTH = 64
_bicubic = partial(torch.nn.functional.interpolate, mode="bicubic")


def network(**fields):
    backbone = Backbone(name="test_vit", weights="random", size=96, **fields)
    return Network(backbone, pretrained=True).eval()


@torch.no_grad()
def test_taps_are_the_means_of_what_timm_computes():
    tapped, units = network(patch_taps=(1, 3), class_taps=(2,), hidden_taps=(2,)), []
    found = tapped(PIXELS)
    tapped.trunk.blocks[1].mlp.act.register_forward_hook(lambda *call: units.append(call[2]))
    first, second, third = tapped.trunk.forward_intermediates(
        (PIXELS.permute(0, 3, 1, 2) - tapped.mean) / tapped.std,
        return_prefix_tokens=True,
        norm=True,
        output_fmt="NLC",
        intermediates_only=True,
    )
    hidden = (units[0][:, 1:].mean(1) + 0.2).log()
    expected = torch.cat([first[0].mean(1), third[0].mean(1), second[1][:, 0], hidden], dim=1)
    torch.testing.assert_close(found, expected)


@torch.no_grad()
@pytest.mark.parametrize("taps", [{"class_taps": (2,)}, {"patch_taps": (6,)}, {}])
def test_with_text_the_embedding_ends_with_timms_projection(taps):
    clip = network(**taps, text=True)
    expected = clip.trunk((PIXELS.permute(0, 3, 1, 2) - clip.mean) / clip.std)
    torch.testing.assert_close(clip(PIXELS)[:, -expected.size(1) :], expected)


@torch.no_grad()
def test_with_two_clips_the_embedding_ends_with_both_projections():
    first = network(class_taps=(2,), text=True)
    second_backbone = Backbone(name="test_vit", weights="random", text=True, class_taps=(1,))
    second = network(class_taps=(1,), text=True)(PIXELS)
    expected = torch.cat([second[:, :WIDTH], first(PIXELS), second[:, WIDTH:]], dim=1)
    both = network(class_taps=(2,), text=True, beside=second_backbone)
    torch.testing.assert_close(both(PIXELS), expected)


def test_a_second_network_comes_first_and_never_learns():
    second = Backbone(name="test_resnet", weights="random")
    both, alone = network(class_taps=(2,), beside=second), network(class_taps=(2,))
    expected = torch.cat([Network(second).eval()(PIXELS), alone(PIXELS)], dim=1)
    torch.testing.assert_close(both.train()(PIXELS), expected)
    assert not any(parameter.requires_grad for parameter in both.beside.parameters())


@torch.no_grad()
def test_thinning_changes_only_the_later_blocks():
    whole, thinned = (network(patch_taps=(2, 3), thin_after=block) for block in (0, 2))
    seen = []
    thinned.trunk.blocks[2].register_forward_pre_hook(lambda _, given: seen.append(given[0].shape))
    one, other = whole(PIXELS), thinned(PIXELS)
    assert seen == [(3, 1 + 36 // 4, WIDTH)]
    assert torch.equal(one[:, :WIDTH], other[:, :WIDTH])
    assert not torch.allclose(one[:, WIDTH:], other[:, WIDTH:])


@given(st.integers(1, 64))
def test_thinning_keeps_about_a_quarter_of_any_grid(side):
    kept = _one_in_four(side)
    assert kept == sorted(set(kept))
    assert 0 <= kept[0] <= kept[-1] < side**2
    assert abs(len(kept) - side**2 / 4) <= side


@pytest.mark.parametrize("enlarge_to", [(), (128,)])
@pytest.mark.parametrize("thin_after", [0, 1])
def test_the_exported_graph_computes_the_same_taps(thin_after, enlarge_to):
    taps = {"patch_taps": (1, 3), "class_taps": (3,), "hidden_taps": (2,), "bilinear_taps": (1, 2)}
    tapped = network(**taps, thin_after=thin_after, enlarge_to=enlarge_to)
    for block in tapped.trunk.blocks:  # random weights would attend to every token alike
        block.attn.qkv.weight.data *= 5
    graph = export_graph(tapped)
    found = OnnxEngine(graph).run(list(PIXELS.numpy()))
    assert np.abs(found - tapped(PIXELS).detach().numpy()).mean() < 0.01
    # At each size: six layers in each of three blocks, and two for the bilinear taps.
    kinds = [node.op_type for node in onnx.load_from_string(graph).graph.node]
    assert kinds.count("MatMulInteger") == (3 * 6 + 2) * (1 + len(enlarge_to))


@torch.no_grad()
def test_a_transformer_without_a_class_token_is_tapped_before_its_norm():
    fields = {"name": "vit_wee_patch16_reg1_gap_256", "weights": "random", "size": 96}
    with patch("timm.create_model", partial(timm.create_model, reg_tokens=0)):
        tapped = Network(Backbone(**fields, patch_taps=(2, 1))).eval()
    images = (PIXELS.permute(0, 3, 1, 2) - tapped.mean) / tapped.std
    maps = tapped.trunk.forward_intermediates(images, intermediates_only=True)
    torch.testing.assert_close(tapped(PIXELS), torch.cat([m.mean((2, 3)) for m in maps], dim=1))


@torch.no_grad()
def test_an_enlargement_is_averaged_with_what_timm_computes_at_that_size():
    taps = {"patch_taps": (1, 3), "class_taps": (2,), "hidden_taps": (2,)}
    plain, both, larger = network(**taps), network(**taps, enlarge_to=(128,)), network(**taps)
    with patch("torch.nn.functional.interpolate", lambda *a, **k: _bicubic(a[0], k["size"])):
        larger.trunk.set_input_size((128, 128))
    enlarged = _bicubic(PIXELS.permute(0, 3, 1, 2).float(), 128).permute(0, 2, 3, 1)
    expected = (plain(PIXELS) + larger(enlarged)) / 2
    torch.testing.assert_close(both(PIXELS), expected, atol=1e-4, rtol=0)
    assert not torch.allclose(plain(PIXELS), expected, atol=0.01)
    assert torch.equal(network(**taps, enlarge_to=(64, 96))(PIXELS), plain(PIXELS))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "test_vit", "enlarge_to": (128,)}, "needs taps"),
        ({"name": "test_resnet", "enlarge_to": (128,), "patch_taps": (1,)}, "not a plain vision"),
        ({"name": "vit_tiny_r_s16_p8_224", "enlarge_to": (128,), "patch_taps": (1,)}, "one size"),
    ],
)
def test_an_enlargement_that_cannot_work_is_refused(fields, cause):
    with pytest.raises((ValueError, UsageError), match=cause):
        Network(Backbone(**fields, weights="random", size=96))
