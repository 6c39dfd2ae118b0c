"""Running a network on torch: on a GPU, or on a CPU where there is no exported graph."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from painter_core.embeddings.device import best_device, best_precision, within_memory
from painter_core.embeddings.network import Network


class TorchEngine:
    @within_memory()
    def __init__(self, network: Network, *, exact: bool = False) -> None:
        self.device = best_device()
        self.batch = 32 if self.device.type == "cuda" else 1
        if exact:  # or a GPU's convolutions would round float32 to 10 bits
            torch.backends.cudnn.allow_tf32 = False
        self.network = network.to(self.device)
        precision = torch.float32 if exact else best_precision(self.device)
        for part in filter(None, (network, network.beside)):
            part.trunk.to(dtype=precision, memory_format=torch.channels_last)

    @within_memory()
    def run(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        # A short batch is padded, because another shape would select other kernels.
        pixels = torch.from_numpy(np.stack([*images, *[images[0]] * (self.batch - len(images))]))
        if self.device.type == "cuda":
            pixels = pixels.pin_memory().to(self.device, non_blocking=True)
        else:
            torch.set_num_threads(1)  # each core has an image of its own
        with torch.inference_mode():
            return np.array(self.network(pixels)[: len(images)].cpu().numpy())
