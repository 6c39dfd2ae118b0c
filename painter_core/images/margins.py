"""Trimming the plain margins, mats and caption strips that a source puts around a painting."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_DEEPEST = 6  # a margin takes less than this part of the side
_ALIKE = 20  # grey levels; a JPEG smears colours too far
_PLAIN, _WITH_CAPTION, _PICTURE = 0.8, 0.6, 0.25  # shares of a line that have the margin's tone
_EDGE = 4  # lines
_SAMPLES = 48


def without_margins(image: Image.Image) -> Image.Image:
    box = inside_margins(image)
    return image if box == (0, 0, *image.size) else image.crop(box)


def inside_margins(image: Image.Image) -> tuple[int, int, int, int]:
    pixels = np.asarray(image.convert("L"))
    left, top, right, bottom = (
        _depth(lines[::step]) for step in (1, -1) for lines in (pixels.T, pixels)
    )
    return left, top, image.width - right, image.height - bottom


def _depth(lines: NDArray[np.uint8]) -> int:
    """How many lines, from the first, are of one tone and end in a sharp, straight edge."""
    count, length = lines.shape
    if count < _DEEPEST * _EDGE:
        return 0
    # Only the middle of each line: its ends may lie in other margins.
    middle = slice(length // _DEEPEST, length - length // _DEEPEST, 1 + length // _SAMPLES)
    band = lines[: count // _DEEPEST + _EDGE, middle].astype(np.int16)
    share = (np.abs(band - np.sort(band[0])[band.shape[1] // 2]) < _ALIKE).mean(1)
    if share[:2].max() < _PLAIN:
        return 0
    end = int(np.flatnonzero(share >= _PLAIN)[-1]) + 1
    beyond = share[end + 1 : end + 1 + _EDGE]  # the line between them is a blend
    if len(beyond) < _EDGE or beyond.mean() >= _PICTURE or share[:end].mean() <= _WITH_CAPTION:
        return 0
    return end + 1 if np.abs(band[end + 1] - band[end - 1]).mean() >= _ALIKE else 0
