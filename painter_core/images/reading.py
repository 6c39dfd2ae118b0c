"""Reading one file, once: its hash and, if it is new, its reduced copy and thumbnail."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import IO

from painter_core.errors import UnreadableError
from painter_core.images.loader import load_small, reduced_copy, thumbnail
from painter_core.parallel import cores


@dataclass(frozen=True)
class Reading:
    sha256: str | None
    reduced: bytes | None = None
    thumbnail: bytes | None = None
    error: str | None = None


@cache
def _decoders() -> threading.Semaphore:
    """Downloads run on more threads than there are cores, and decoding takes memory."""
    return threading.Semaphore(cores())


def read_image(
    opener: Callable[[], AbstractContextManager[IO[bytes]]],
    max_pixels: int,
    known: Callable[[str], bool] = lambda _: False,
) -> Reading:
    """An image whose hash is `known` is not decoded. A bad file gives a reason, not an error."""
    digest = None
    try:
        with opener() as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            if known(digest):
                return Reading(digest)
            file.seek(0)
            with _decoders():
                small = load_small(file, max_pixels)
                return Reading(digest, reduced_copy(small), thumbnail(small))
    except UnreadableError as error:
        return Reading(digest, error=str(error))
    except OSError as error:
        return Reading(digest, error=f"The file cannot be read: {error.strerror or error}.")
