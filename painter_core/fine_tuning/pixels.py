"""Training images as raw pixels, decoded once, and cropped at random on the device."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import roi_align

from painter_core.recipes.recipe import FineTuning


@dataclass(frozen=True)
class Pixels:
    images: NDArray[np.uint8]
    """Squares, image × height × width × 3. It may be mapped from a file."""
    labels: NDArray[np.intp]

    def batches(
        self, order: NDArray[np.intp], size: int, device: torch.device
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Batches of nearly equal size. Each is gathered while the one before it is in use."""

        def gather(rows: NDArray[np.intp]) -> Sequence[Tensor]:
            batch = torch.from_numpy(self.images[rows]), torch.from_numpy(self.labels[rows])
            return [tensor.pin_memory() for tensor in batch] if device.type == "cuda" else batch

        parts = np.array_split(order, math.ceil(len(order) / size))
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(gather, parts[0])
            for following in [*parts[1:], None]:
                images, labels = coming.result()
                if following is not None:
                    coming = pool.submit(gather, following)
                yield images.to(device, non_blocking=True), labels.to(device, non_blocking=True)


def centre_crops(images: Tensor, size: int) -> Tensor:
    kept = slice((images.shape[1] - size) // 2, (images.shape[1] + size) // 2)
    return images[:, kept, kept]


def random_crops(
    images: Tensor, size: int, settings: FineTuning, rng: np.random.Generator
) -> Tensor:
    """A random resized crop and flip of each image, in one call for the whole batch."""
    count, side = images.shape[:2]
    area = rng.uniform(settings.least_crop, 1, count)
    aspect = np.exp(rng.uniform(np.log(3 / 4), np.log(4 / 3), count))
    extent = side * np.sqrt(np.column_stack([area * aspect, area / aspect])).clip(max=1)
    corner = rng.uniform(0, side - extent)
    boxes = torch.from_numpy(np.column_stack([np.arange(count), corner, corner + extent]))
    planes = images.permute(0, 3, 1, 2).float()
    crops = roi_align(planes, boxes.to(planes), size, sampling_ratio=1, aligned=True)
    flipped = torch.from_numpy((rng.random(count) < 0.5) & settings.flip).to(images.device)
    crops = torch.where(flipped.view(-1, 1, 1, 1), crops.flip(3), crops)
    return crops.permute(0, 2, 3, 1).contiguous()
