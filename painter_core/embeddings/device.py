"""The device and the precision that this machine is best at."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from painter_core.errors import PainterError


@cache
def gpu_fault() -> str | None:
    """Why a GPU that torch sees cannot be used: it may be too old for this torch, or full."""
    try:
        if torch.cuda.is_available():
            torch.ones(1, device="cuda").item()
    except RuntimeError as error:
        fault = str(error).partition("\n")[0]
        logging.getLogger(__name__).warning("Using the CPU, because the GPU failed: %s", fault)
        return fault
    return None


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() and not gpu_fault() else "cpu")


def best_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextmanager
def within_memory(
    fix: str = "Free some, or set CUDA_VISIBLE_DEVICES= to use the CPU.",
) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise PainterError("The GPU ran out of memory.", fix) from None
