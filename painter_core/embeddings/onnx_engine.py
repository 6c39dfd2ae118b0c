"""Running an exported network on the CPU, without importing torch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from painter_core import int8


class OnnxEngine:
    """One image and one thread a call, so that int8's scales depend on that image alone."""

    batch = 1

    def __init__(self, graph: bytes) -> None:
        self._session = int8.network_session(graph)
        self._input = self._session.get_inputs()[0].name

    def run(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        return np.concatenate([self._session.run(None, {self._input: i[None]})[0] for i in images])
