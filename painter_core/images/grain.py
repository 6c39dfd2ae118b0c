"""Softening the grain that a careless resize or hard sharpening leaves."""

import numpy as np
from numpy.typing import NDArray

_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)


def grain_of(pixels: NDArray[np.uint8]) -> float:
    """The contrast of the finest detail, as a share of that of detail four times as coarse."""
    import cv2

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    coarse = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    contrasts = (
        cv2.norm(cv2.sepFilter2D(g, cv2.CV_16S, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE))
        / np.sqrt(g.size)
        for g in (grey, coarse)
    )
    return float(next(contrasts) / (next(contrasts) + 1))


def limit_grain(pixels: NDArray[np.uint8], limit: float) -> NDArray[np.uint8]:
    """Blurs just enough to bring the grain down to about `limit`."""
    import cv2

    if (grain := grain_of(pixels)) <= limit:
        return pixels
    side = (1 - np.sqrt(limit / grain)) / 3.2  # each pass scales the finest detail by 1 - 3.2 side
    kernel = np.array([side, 1 - 2 * side, side], np.float32)
    return np.asarray(cv2.sepFilter2D(pixels, -1, kernel, kernel), np.uint8)
