import pytest
import torch

from deployments import checks
from painter_core.embeddings import embedder
from painter_core.embeddings.device import best_device, gpu_fault
from painter_core.embeddings.network import Network
from painter_core.embeddings.probes import probes
from painter_core.embeddings.torch_engine import TorchEngine
from painter_core.errors import PainterError
from painter_core.recipes.loading import load_recipe
from painter_core.recipes.recipe import Backbone


@pytest.mark.parametrize("recipe", ["default", "fast", "paper-medium"])
def test_the_best_device_and_precision_agree_with_float32_on_the_cpu(recipe):
    backbone = load_recipe(recipe, ["backbone.weights=random"]).backbone
    network, images = Network(backbone).eval(), probes(backbone.size)[:4]
    with torch.no_grad():
        expected = network(torch.from_numpy(images)).numpy()
    for exact, tolerance in ((True, 1e-3), (False, 0.1)):
        engine = TorchEngine(network, exact=exact)
        error = [engine.run([image])[0] for image in images] - expected
        assert (error**2).mean() ** 0.5 < tolerance * expected.var(0).mean() ** 0.5


def test_a_gpu_that_runs_nothing_is_passed_over_and_doctor_says_why(monkeypatch, request):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, ...")

    request.addfinalizer(gpu_fault.cache_clear)
    gpu_fault.cache_clear()
    monkeypatch.setattr(embedder, "has_gpu_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    assert best_device().type == "cpu" and not embedder.has_gpu()
    assert checks._device().endswith("(CUDA error: no kernel image is available)")


def test_a_full_gpu_is_explained():
    def full(*_):
        raise torch.OutOfMemoryError

    engine = TorchEngine(Network(Backbone(name="test_vit", weights="random", size=64)))
    engine.network.register_forward_hook(full)
    with pytest.raises(PainterError, match="CUDA_VISIBLE_DEVICES"):
        engine.run(probes(64)[:1])
