"""Check and time the CUDA path, with random weights and generated images.

    python benchmarks/gpu.py [--quick] [--only check|embed|train]...

It needs no network, database or Prefect, and exits with status 1 if a check fails.
`--quick` uses tiny inputs, so that it also runs on a CPU; its timings are not meaningful.
"""

import argparse
import io
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import timm
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from painter_core.demo.paintings import MANNERS, paint
from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.device import best_device, best_precision
from painter_core.embeddings.embedder import Embedder
from painter_core.embeddings.inputs import network_input, square
from painter_core.embeddings.network import Network
from painter_core.fine_tuning.pixels import Pixels
from painter_core.fine_tuning.trainer import Trainer
from painter_core.images.reading import read_image
from painter_core.recipes.loading import load_recipe

CORE_COUNT = joblib.cpu_count()
CHUNK_SIZE = 256  # files that an attribution reads ahead
CLASS_COUNT = len(MANNERS)
# Upper limits on the RMS error, relative to the standard deviation between images.
TOLERANCES = {"float32": 0.01, "reduced precision": 0.1}


@dataclass(frozen=True)
class Workload:
    recipes: tuple[str, ...] = ("default", "ensemble", "dino", "fast", "best", "paper-large")
    overrides: tuple[str, ...] = ()
    unique_count: int = 140
    check_count: int = 40
    file_count: int = 3072
    repeat_count: int = 3
    batch_size: int = 128


QUICK_WORKLOAD = Workload(("fast", "paper-large"), ("backbone.size=56",), 7, 4, 7, 1, 4)


def generate_jpeg(index):
    """Return a progressive JPEG 843 px wide, with noise that gives it a photograph's file size."""
    image = paint(list(MANNERS)[index % CLASS_COUNT], index)
    image = image.resize((843, 843 * image.height // image.width))
    noise = np.random.default_rng(index).normal(0, 9, (image.height, image.width, 1))
    buffer = io.BytesIO()
    pixels = (np.asarray(image) + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(buffer, "JPEG", quality=90, progressive=True)
    return buffer.getvalue()


def write_dataset(directory, workload):
    """Write `file_count` JPEGs, in one subdirectory per class, and return their paths."""
    jpegs, paths = [generate_jpeg(index) for index in range(workload.unique_count)], []
    for index in range(workload.file_count):
        paths.append(directory / str(index % CLASS_COUNT) / f"{index}.jpg")
        paths[-1].parent.mkdir(exist_ok=True)
        paths[-1].write_bytes(jpegs[index % len(jpegs)])
    print(f"{len(paths)} JPEGs, mean size {statistics.mean(map(len, jpegs)) / 1000:.0f} KB")
    return paths


def read_reduced(path):
    return read_image(partial(path.open, "rb"), 10**8).reduced


@cache
@torch.no_grad()
def create_network(name, workload):
    """Return the recipe's network with random weights, in float32 on the CPU."""
    network = Network(load_recipe(name, workload.overrides).backbone).eval()
    # timm initializes residual scales at or near 0, which would hide errors in the blocks.
    for key, parameter in network.named_parameters():
        is_scale = parameter.dim() == 1 and key.endswith(("gamma", "weight"))
        if is_scale and parameter.abs().max() < 1e-3:
            parameter.fill_(0.2)
    return network


def create_embedder(network, exact=False):
    stored_object = {"key": "", "sha256": ""}
    description = NetworkDescription(backbone=network.backbone, weights=stored_object)
    return Embedder(description, lambda _: network.weights(), exact)


def report_check(label, passed):
    print(f"{label}: {'ok' if passed else 'FAILED'}")
    return passed


def report_throughput(label, function, image_count, repeat_count):
    """Print the median and range of images/s over `repeat_count` calls, after a warm-up call."""
    rates = []
    for _ in range(1 + repeat_count):
        start_time = time.perf_counter()
        function()
        rates.append(image_count / (time.perf_counter() - start_time))
    warmup_rate, *rates = rates
    print(
        f"{label}: {statistics.median(rates):.0f} images/s ({min(rates):.0f} to {max(rates):.0f}; "
        f"warm-up {image_count / warmup_rate:.1f} s)"
    )


def check_embeddings(name, paths, workload):
    """Compare `Embedder` with CPU float32, and with itself on other batches and orders."""
    network, results = create_network(name, workload), []
    images = [read_reduced(path) for path in paths[: workload.check_count]]
    pixels = np.stack([network_input(image, network.backbone) for image in images])
    torch.set_num_threads(CORE_COUNT)
    with torch.inference_mode():
        expected = torch.cat([network(batch) for batch in torch.tensor(pixels).split(8)]).numpy()
    for precision, tolerance in TOLERANCES.items():
        embedder = create_embedder(network, exact=precision == "float32")
        actual = embedder.embed(images)
        error = np.sqrt(((actual - expected) ** 2).mean() / expected.var(0).mean())
        indices = np.random.default_rng(0).permutation(np.arange(8 * len(images)) % len(images))
        is_invariant = all(
            np.array_equal(embedder.embed([images[index] for index in subset]), actual[subset])
            for subset in (indices, indices[:3], indices[-1:])
        )
        label = f"{name}, {precision}: error {error:.2g}, batch-invariant {is_invariant}"
        results.append(report_check(label, error < tolerance and is_invariant))
        torch.backends.cudnn.allow_tf32 = True  # `exact` disables it for the whole process
    return all(results)


def time_embedding(name, paths, workload):
    """Time `read_image` and `Embedder`, reading one chunk ahead as an attribution does."""
    embedder = create_embedder(create_network(name, workload))
    chunks = [paths[start : start + CHUNK_SIZE] for start in range(0, len(paths), CHUNK_SIZE)]

    def embed_files():
        with ThreadPoolExecutor(CORE_COUNT) as pool:
            pending = pool.map(read_reduced, chunks[0])
            for next_chunk in [*chunks[1:], []]:
                images, pending = list(pending), pool.map(read_reduced, next_chunk)
                embedder.embed(images)

    report_throughput(f"{name}, read and embed", embed_files, len(paths), workload.repeat_count)
    images = [read_reduced(path) for path in chunks[0]]
    embed_chunk = partial(embedder.embed, images)
    report_throughput(f"{name}, embed only", embed_chunk, len(images), workload.repeat_count)


def time_timm(directory, workload, *, training, tuned):
    """Time a timm loop with a `DataLoader` on all cores; `tuned` adds bfloat16, channels-last."""
    backbone, device = load_recipe("paper-large", workload.overrides).backbone, best_device()
    layout = torch.channels_last if tuned else torch.contiguous_format
    model = timm.create_model(backbone.name, num_classes=CLASS_COUNT * training).train(training)
    model.to(device, memory_format=layout)
    for module in (model.stem, model.s1):  # paper-large's frozen_layers = 2
        module.eval().requires_grad_(False)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, nesterov=True)
    steps = [transforms.Resize((backbone.crop_from,) * 2), transforms.CenterCrop(backbone.size)]
    if training:
        steps = [transforms.RandomResizedCrop(backbone.size), transforms.RandomHorizontalFlip()]
    steps += [transforms.ToTensor(), transforms.Normalize(backbone.mean, backbone.std)]
    loader = DataLoader(
        ImageFolder(directory, transforms.Compose(steps)),
        workload.batch_size if training else 32,
        shuffle=training,
        num_workers=CORE_COUNT,
        pin_memory=device.type == "cuda",
        persistent_workers=True,
    )
    use_autocast = tuned and best_precision(device) == torch.bfloat16

    @torch.set_grad_enabled(training)
    def run_epoch():
        for images, labels in loader:
            with torch.autocast(device.type, torch.bfloat16, use_autocast):
                outputs = model(images.to(device, memory_format=layout, non_blocking=True))
            if training:
                optimizer.zero_grad()
                nn.functional.cross_entropy(outputs.float(), labels.to(device)).backward()
                optimizer.step()
            else:
                outputs.cpu()
        outputs.cpu()  # synchronizes the device

    label = f"timm {'training' if training else 'inference'}, {'tuned' if tuned else 'float32'}"
    with torch.backends.cudnn.flags(enabled=True, benchmark=tuned):
        report_throughput(label, run_epoch, len(loader.dataset), workload.repeat_count)


def check_fine_tuning(paths, workload):
    """Time `paper-large` epochs, and compare a resumed run with an uninterrupted one."""
    # The recipe's learning rate of 1.6 is meant for pretrained weights.
    settings = {"learning_rate": 0.05, "batch_size": workload.batch_size}
    overrides = [f"fine_tuning.{key}={value}" for key, value in settings.items()]
    recipe = load_recipe("paper-large", [*workload.overrides, *overrides])
    start_time = time.perf_counter()
    with ThreadPoolExecutor(CORE_COUNT) as pool:
        images = np.stack(list(pool.map(lambda p: square(read_reduced(p), recipe.backbone), paths)))
    print(f"paper-large, decoding once: {time.perf_counter() - start_time:.1f} s")
    labels = np.arange(len(images)) % CLASS_COUNT
    train_set = Pixels(images, labels)
    validation_set = Pixels(images[: workload.batch_size], labels[: workload.batch_size])
    original, resumed = (
        Trainer(Network(recipe.backbone), CLASS_COUNT, recipe.fine_tuning) for _ in range(2)
    )

    def run_epoch(trainer=original):
        trainer.run_epoch(train_set, validation_set, lambda _: None)

    run_epoch()
    print(f"paper-large, epoch 1 (warmup_layers frozen): {original.history[0].seconds:.1f} s")
    report_throughput("paper-large, training", run_epoch, len(images), workload.repeat_count)
    start_time = time.perf_counter()
    checkpoint = original.checkpoint()
    resumed.resume(checkpoint, original.history)
    duration = time.perf_counter() - start_time
    label = f"checkpoint of {len(checkpoint) / 1e6:.0f} MB, saved and restored in {duration:.2f} s"
    is_restored = report_check(label, resumed.checkpoint() == checkpoint)
    run_epoch(original)
    run_epoch(resumed)
    print("training loss by epoch:", *(f"{epoch.train_loss:.3f}" for epoch in original.history))
    expected, actual = (trainer.history[-1].train_loss for trainer in (original, resumed))
    label = f"loss after resuming {actual:.6f}, uninterrupted {expected:.6f}"
    return report_check(label, np.isclose(actual, expected, rtol=0.05, atol=0.01)) and is_restored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", action="append", choices=["check", "embed", "train"])
    arguments = parser.parse_args()
    stages = arguments.only or ["check", "embed", "train"]
    workload, has_cuda = (
        QUICK_WORKLOAD if arguments.quick else Workload(),
        best_device().type == "cuda",
    )
    if not has_cuda and not arguments.quick:
        parser.error("torch cannot use a GPU; pass --quick to run on the CPU")
    sys.stdout.reconfigure(line_buffering=True)
    device_name = torch.cuda.get_device_name() if has_cuda else "No GPU"
    print(f"{device_name}, {CORE_COUNT} cores, torch {torch.__version__}, timm {timm.__version__}")
    torch.manual_seed(0)
    results = []
    with tempfile.TemporaryDirectory() as directory:
        paths = write_dataset(Path(directory), workload)
        if "check" in stages:
            results += [check_embeddings(name, paths, workload) for name in workload.recipes]
        if "embed" in stages:
            for name in workload.recipes:
                time_embedding(name, paths, workload)
            for tuned in (False, True):
                time_timm(directory, workload, training=False, tuned=tuned)
        if "train" in stages:
            results.append(check_fine_tuning(paths, workload))
            for tuned in (False, True):
                time_timm(directory, workload, training=True, tuned=tuned)
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
