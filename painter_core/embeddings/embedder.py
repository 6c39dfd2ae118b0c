"""Embedding reduced images, on whichever engine is quickest here."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.inputs import network_input
from painter_core.errors import PainterError
from painter_core.identity import StoredObject
from painter_core.parallel import chunks, cores


class Engine(Protocol):
    batch: int

    def run(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]: ...


class Embedder:
    """No result depends on its batch or its order. `exact` forces float32 on torch."""

    def __init__(
        self,
        network: NetworkDescription,
        read: Callable[[StoredObject], bytes],
        exact: bool = False,
    ) -> None:
        self.backbone = network.backbone
        self._pool = ThreadPoolExecutor(cores())
        self._engine: Engine
        if network.graph and not exact and not has_gpu():
            from painter_core.embeddings.onnx_engine import OnnxEngine

            self._engine = OnnxEngine(read(network.graph))
        else:
            from painter_core.embeddings.network import Network
            from painter_core.embeddings.torch_engine import TorchEngine

            weights = read(network.weights)
            self._engine = TorchEngine(Network.from_weights(self.backbone, weights), exact=exact)

    def embed(self, images: Sequence[bytes], *, trimmed: bool = False) -> NDArray[np.float16]:
        """Float16, as it is stored, so that a stored embedding equals a fresh one.

        Nothing more is cut off images that are `trimmed`.
        """
        backbone = self.backbone.model_copy(update={"trim": False}) if trimmed else self.backbone

        def prepare(reduced: bytes) -> NDArray[np.uint8]:
            return network_input(reduced, backbone)

        if self._engine.batch == 1:
            rows = list(self._pool.map(lambda image: self._engine.run([prepare(image)]), images))
        else:  # the cores decode the later batches while the GPU runs the earlier ones
            inputs = self._pool.map(prepare, images)
            batches = ([next(inputs) for _ in some] for some in chunks(images, self._engine.batch))
            rows = [self._engine.run(batch) for batch in batches]
        with np.errstate(over="ignore"):
            embeddings = np.concatenate(rows).astype(np.float16)
        if not np.isfinite(embeddings).all():
            raise PainterError(
                f"{self.backbone.name} gave numbers that are not finite.", "Check its weights."
            )
        return embeddings


def has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def has_gpu() -> bool:
    if not has_gpu_driver():  # asked first, because importing torch takes seconds
        return False
    from painter_core.embeddings.device import best_device

    return best_device().type == "cuda"
