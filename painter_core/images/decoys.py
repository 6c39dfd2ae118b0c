"""Generated images that turn up among scans and are not paintings.

A catalog of minimalists holds works that look much like a blank page or a colour chart. A model
keeps the embeddings of these decoys, and names nobody for an image that is nearer to one of them
than to any work.
"""

import io
import random
from colorsys import hsv_to_rgb
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from painter_core.identity import sha256
from painter_core.images.loader import encode, reduce_image

_SIZE = (512, 384)
_PAPERS = ("white", "#f5f0e1", "#e8dcc0", "#dddddd", "#808080", "#303030", "black")
_INKS = ("#c02020", "#2040b0", "#209040", "#f0d020")


@cache
def decoys() -> dict[str, bytes]:
    """Reduced copies, by hash."""
    rng = random.Random(0)
    pages = [Image.new("RGB", _SIZE, colour) for colour in _PAPERS + _INKS]
    pages += [_scanned(page, rng) for page in pages[: len(_PAPERS)] for _ in range(2)]
    drawn = [
        draw(rng) for draw, count in ((_chart, 16), (_ramp, 6), (_text, 6)) for _ in range(count)
    ]
    drawn = [_scanned(image, rng) if index % 2 else image for index, image in enumerate(drawn)]
    noise = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    files = (encode(image, quality=90) for image in [*pages, *drawn, Image.fromarray(noise)])
    return {sha256(copy): copy for copy in (reduce_image(io.BytesIO(f), 10**6) for f in files)}


def _scanned(image: Image.Image, rng: random.Random) -> Image.Image:
    """Slightly soft, unevenly lit and grainy."""
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1.2))), np.float32)
    light = np.linspace(1, rng.uniform(0.88, 1), image.width)[:, None]
    grain = np.random.default_rng(rng.randrange(999)).normal(
        0, rng.uniform(1, 8), (*_SIZE[::-1], 1)
    )
    return Image.fromarray((pixels * light + grain).clip(0, 255).astype(np.uint8))


def _chart(rng: random.Random) -> Image.Image:
    columns, rows = rng.choice([(6, 4), (6, 4), (4, 6), (8, 1), (9, 2), (4, 4), (8, 6), (14, 10)])
    gap, greys = rng.choice([0, 0, 0.04, 0.08]), rng.random() < 0.6 and rows > 1
    image = Image.new("RGB", _SIZE, rng.choice(["black", "black", "#282828", "white"]))
    draw, width, height = ImageDraw.Draw(image), _SIZE[0] / columns, _SIZE[1] / rows
    for row, column in np.ndindex(rows, columns):
        colour = hsv_to_rgb(rng.random(), rng.uniform(0.3, 1), rng.uniform(0.4, 1))
        if greys and row == rows - 1:
            colour = (0.95 - 0.8 * column / columns,) * 3
        box = [(column + gap) * width, (row + gap) * height]
        box += [(column + 1 - gap) * width, (row + 1 - gap) * height]
        draw.rectangle(box, tuple(round(255 * part) for part in colour))
    return image


def _ramp(rng: random.Random) -> Image.Image:
    steps = rng.choice([8, 12, 256])
    ramp = Image.linear_gradient("L").point(lambda value: value * steps // 256 * 255 // (steps - 1))
    ramp = ramp.rotate(rng.choice([0, 90]))
    if rng.random() < 0.3:
        ramp = Image.merge("HSV", [ramp, *[Image.new("L", ramp.size, 255)] * 2])
    return ramp.convert("RGB").resize(_SIZE)


def _text(rng: random.Random) -> Image.Image:
    image, size = Image.new("RGB", _SIZE, rng.choice(_PAPERS[:3])), rng.randint(8, 26)
    words = ("".join(rng.choices("etaoinshrdlucm", k=rng.randint(2, 9))) for _ in range(999))
    lines = (" ".join(next(words) for _ in range(150 // size)) for _ in range(rng.randint(3, 28)))
    ImageDraw.Draw(image).multiline_text((30, 30), "\n".join(lines), "black", font_size=size)
    return image
