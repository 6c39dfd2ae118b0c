"""Recognising an image that shows nothing, whatever its tint."""

import numpy as np
from PIL import Image

from painter_core.images.loader import decode
from painter_core.images.margins import without_margins

_SIDE = 16  # coarser than a scanner's grain
_FAINT = 1.6  # levels between neighbouring cells; nearly every monochrome painting has more


def is_blank(thumbnail: bytes) -> bool:
    """Whether it has only a few pixels across, or is one colour but for the slope of its light."""
    image = decode(thumbnail)
    if min(image.size) < _SIDE // 2:
        return True
    cells = np.asarray(without_margins(image).resize((_SIDE, _SIDE), Image.Resampling.BOX), float)
    return bool(np.diff(cells, axis=0).std() + np.diff(cells, axis=1).std() < 2 * _FAINT)
