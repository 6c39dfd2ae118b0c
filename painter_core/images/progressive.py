"""A shortcut through progressive JPEGs, which museums publish and which are slow to decode."""

import io
import re
from statistics import fmean
from typing import IO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")
_COARSEST_STEP = 12
_MOST_BYTES = 64 * 2**20
_KEPT_BY_HALVING = [8 * row + column for row in range(4) for column in range(4)]


def without_last_bits(image: Image.Image, file: IO[bytes]) -> IO[bytes] | None:
    """The file without those of its last scans that only add low bits to fine quantisation steps.

    They are up to two thirds of the work. In an image that is about to be halved, those bits
    matter about as much as saving the file again at an ordinary quality would.
    """
    if not isinstance(image, JpegImageFile) or not image.info.get("progressive"):
        return None
    file.seek(0)
    data = file.read(_MOST_BYTES)
    if image.format != "JPEG" or not data.endswith(_END):
        return None
    steps, kept, rest, scan = _steps(image), [], len(data), len(data)
    while (scan := data.rfind(_SCAN, 0, scan)) > 0:
        header = data[scan + 4 : scan + 4 + int.from_bytes(data[scan + 2 : scan + 4]) - 2]
        components, unknown_bits = header[1:-3:2], int.from_bytes(header[-1:]) >> 4
        if not unknown_bits:  # not a refinement
            break
        slight = all(steps.get(c, 255) * 2**unknown_bits <= _COARSEST_STEP for c in components)
        if slight and (following := _MARKER.search(data, scan + 2)):
            kept.append(data[following.start() : rest])
            rest = scan
    return io.BytesIO(b"".join([data[:rest], *reversed(kept)])) if kept else None


def _steps(image: JpegImageFile) -> dict[int, float]:
    """Each component's mean step, over the frequencies that will still show."""
    finest = max(across for _, across, _, _ in image.layer)
    return {
        component: fmean(table[n] for n in (_KEPT_BY_HALVING if across == finest else range(64)))
        for component, across, _, number in image.layer
        if (table := image.quantization.get(number))
    }
