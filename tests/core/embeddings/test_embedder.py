import io

import numpy as np
import pytest
import safetensors.torch
import timm
import torch

from painter_core.embeddings import stored
from painter_core.embeddings.embedder import Embedder
from painter_core.embeddings.network import Network
from painter_core.embeddings.stored import describe_network, fetch_network
from painter_core.errors import UsageError
from painter_core.identity import sha256
from painter_core.images.loader import reduce_image
from painter_core.recipes.loading import load_recipe
from painter_core.recipes.recipe import Backbone
from tests.support.studio import painting, write

SECOND = {"name": "test_vit", "weights": "random", "patch_taps": (1, 2)}


@pytest.fixture(scope="module")
def images():
    return [reduce_image(io.BytesIO(painting(painter)), 10**6) for painter in range(5)]


@pytest.mark.parametrize(
    ("fields", "width"),
    [
        ({"name": "test_vit", "patch_taps": (2, 3), "class_taps": (3,)}, 192),
        ({"name": "test_vit", "hidden_taps": (3,), "thin_after": 1, "jpeg_quality": 75}, 192),
        ({"name": "test_vit", "bilinear_taps": (1, 2), "grain_limit": 0.5}, 16 * 128),
        ({"name": "test_vit", "class_taps": (2,), "glimpse_taps": (3, 5)}, 64 + 2 * 2 * 64),
        ({"name": "test_vit", "patch_taps": (2,), "text": True}, 64 + 1000),
        ({"name": "test_vit", "beside": SECOND}, 128 + 64),
        ({"name": "test_vit"}, 64),
        ({"name": "test_resnet", "crop_from": 80}, 96),
        ({"name": "resnet18", "patch_taps": (3, 4)}, 128 + 256),
    ],
)
@pytest.mark.parametrize("exact", [False, True], ids=["quickest", "float32"])
def test_an_embedding_depends_on_neither_batch_nor_order(embedded, images, fields, width, exact):
    network = describe_network(
        embedded, fetch_network(embedded, Backbone(weights="random", size=64, **fields))
    )
    assert bool(network.graph) == ("vit" in fields["name"])
    model = Embedder(network, embedded.store.get, exact)
    together = model.embed(images)
    assert together.shape == (5, width)
    assert len(np.unique(together, axis=0)) == 5
    np.testing.assert_array_equal(model.embed(images[::-1])[::-1], together)
    np.testing.assert_array_equal(model.embed(images[2:3]), together[2:3])


def test_a_network_that_cannot_be_exported_runs_on_torch(embedded, images, monkeypatch):
    monkeypatch.setattr(torch.onnx, "export", None)
    backbone = Backbone(name="test_vit", weights="random", size=64, patch_taps=(6,))
    network = describe_network(embedded, fetch_network(embedded, backbone))
    assert network.graph is None
    usual, exact = (Embedder(network, embedded.store.get, e).embed(images) for e in (False, True))
    np.testing.assert_allclose(usual, exact, atol=0.05)


def test_whatever_shapes_an_embedding_changes_its_fingerprint(embedded, tmp_path):
    safetensors.torch.save_model(timm.create_model("test_vit"), tmp_path / "own.safetensors")
    base = {"name": "test_vit", "weights": "random", "size": 64, "patch_taps": (2,)}
    changes = [{}, {"size": 32}, {"class_taps": (2,)}, {"crop_from": 70}, {"mean": (0, 0, 0)}]
    changes += [{"hidden_taps": (2,)}, {"thin_after": 1}, {"jpeg_quality": 75}]
    changes += [
        {"bilinear_taps": (2,)},
        {"grain_limit": 0.5},
        {"trim": True},
        {"glimpse_taps": (3,)},
    ]
    own = {"weights": str(tmp_path / "own.safetensors")}
    changes += [own, {"beside": SECOND}, {"beside": SECOND | own}]
    networks = [fetch_network(embedded, Backbone(**base | change)) for change in changes]
    assert len({describe_network(embedded, n).fingerprint for n in networks}) == len(changes)


def test_a_network_without_a_text_encoder_is_explained(embedded, tmp_path):
    safetensors.torch.save_model(timm.create_model("test_vit"), tmp_path / "own.safetensors")
    for weights in (str(tmp_path / "own.safetensors"), "pretrained"):
        with pytest.raises(UsageError, match="no text encoder"):
            fetch_network(embedded, Backbone(name="test_vit", weights=weights, text=True))


def test_openais_weights_are_not_taken_for_the_defaults(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_OPENAI_FILE", sha256(b"theirs"))
    recipe = load_recipe("default", [f"backbone.weights={write(tmp_path / 'clip', b'theirs')}"])
    with pytest.raises(UsageError, match=r"OpenAI's weights.*docs/recipes\.md"):
        fetch_network(embedded, recipe.backbone)


def test_weights_are_stored_smaller_only_where_nothing_is_lost():
    backbone = Backbone(name="test_resnet", weights="random")
    exact, halved = Network(backbone), Network(backbone).half().float()
    assert len(halved.weights()) < 0.6 * len(exact.weights())
    for network in (exact, halved):
        loaded = Network.from_weights(backbone, network.weights())
        torch.testing.assert_close(loaded.state_dict(), network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "no_such_net"}, "no backbone"),
        ({"name": "test_vit", "patch_taps": (40,)}, "cannot be tapped"),
        ({"name": "test_vit", "patch_taps": (40,), "text": True}, "cannot be tapped"),
        ({"name": "test_resnet", "class_taps": (1,)}, "no class token"),
        ({"name": "test_resnet", "hidden_taps": (1,)}, "not a plain vision transformer"),
        ({"name": "test_resnet", "bilinear_taps": (1,)}, "not a plain vision transformer"),
        ({"name": "test_resnet", "patch_taps": (1,), "glimpse_taps": (2,)}, "cannot be glimpsed"),
        ({"name": "test_vit", "patch_taps": (1,), "glimpse_taps": (7,)}, "cannot be glimpsed"),
        ({"name": "test_vit2", "patch_taps": (1,), "glimpse_taps": (2,)}, "cannot be glimpsed"),
    ],
)
def test_an_impossible_backbone_is_explained(fields, message):
    with pytest.raises(UsageError, match=message):
        Network(Backbone(**fields))
