"""From a reduced copy to the pixels that a network sees."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from painter_core.images.grain import limit_grain
from painter_core.images.loader import decode, encode, resized
from painter_core.images.margins import without_margins
from painter_core.recipes.recipe import Backbone


def square(reduced: bytes, backbone: Backbone) -> NDArray[np.uint8]:
    """The whole image, before any crop."""
    side, quality = backbone.crop_from or backbone.size, backbone.jpeg_quality
    image = without_margins(decode(reduced)) if backbone.trim else decode(reduced)
    image = resized(image, (side, side))
    if backbone.grain_limit:
        image = Image.fromarray(limit_grain(np.asarray(image), backbone.grain_limit))
    return np.array(decode(encode(image, quality=quality)) if quality else image)


def network_input(reduced: bytes, backbone: Backbone) -> NDArray[np.uint8]:
    whole = square(reduced, backbone)
    kept = slice((len(whole) - backbone.size) // 2, (len(whole) + backbone.size) // 2)
    return whole[kept, kept]
