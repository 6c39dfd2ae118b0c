"""A model's record of the images that it learned from."""

from collections.abc import Mapping

import numpy as np
import safetensors.numpy


def pack_learned(signatures: Mapping[str, bytes]) -> bytes:
    return safetensors.numpy.save({k: np.frombuffer(v, np.uint8) for k, v in signatures.items()})


def unpack_learned(data: bytes) -> dict[str, bytes]:
    return {image: array.tobytes() for image, array in safetensors.numpy.load(data).items()}
