import numpy as np
import pytest
import torch

from painter_core.embeddings.bilinear import BilinearPool
from painter_core.embeddings.network import Network
from painter_core.embeddings.probes import probes
from painter_core.recipes.recipe import Backbone

WIDTH = 40


def patches(images, seed):
    """Features whose variances along their principal axes differ widely."""
    mixing = torch.randn(WIDTH, WIDTH, generator=torch.Generator().manual_seed(0))
    values = torch.randn(images, 50, WIDTH, generator=torch.Generator().manual_seed(seed))
    return values / torch.arange(1, WIDTH + 1) @ mixing + 7


@pytest.fixture(scope="module")
def pool():
    fitted = BilinearPool(WIDTH)
    fitted.fit(patches(200, seed=1).split(32))
    return fitted


def test_it_tells_which_features_go_together_but_not_where(pool):
    image = patches(1, seed=2)
    moved = image.flip(1)
    regrouped = torch.cat([image[..., :20], moved[..., 20:]], dim=2)  # each feature's mean stays
    torch.testing.assert_close(pool(moved), pool(image))
    assert (pool(regrouped) - pool(image)).norm() > pool(image).norm() / 4


def test_patches_are_placed_on_uncorrelated_axes_from_the_greatest_down(pool):
    placed = pool.place(patches(200, seed=1)).flatten(0, 1)
    assert placed.mean(0).abs().max() < 0.01
    torch.testing.assert_close(placed.T.corrcoef(), torch.eye(WIDTH), atol=0.01, rtol=0)
    assert (placed.var(0).diff() < 0).all()


def test_no_dimension_is_so_slight_that_standardising_would_blow_it_up(pool):
    spreads = pool(patches(300, seed=3)).std(0)
    assert spreads.max() < 10 * spreads.min()


@torch.no_grad()
def test_the_axes_need_no_catalog_and_are_saved_with_the_weights():
    backbone = Backbone(name="test_vit", weights="random", size=64, bilinear_taps=(1, 2))
    one, other = (Network(backbone, pretrained=True).eval() for _ in range(2))
    assert one.weights() == other.weights()
    pixels = torch.from_numpy(probes(64)[:3])
    assert torch.equal(Network.from_weights(backbone, one.weights())(pixels), one(pixels))


@pytest.mark.parametrize("size", [16, 224, 301])
def test_probes_come_in_any_size_and_differ(size):
    images = probes(size)
    assert images.shape[1:] == (size, size, 3)
    assert len(np.unique(images, axis=0)) == len(images)
