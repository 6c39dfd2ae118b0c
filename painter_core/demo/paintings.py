"""Synthetic paintings by made-up painters, each with a mark and a palette of their own."""

import math
import random
from collections.abc import Callable, Sequence
from colorsys import hsv_to_rgb

from PIL import Image, ImageDraw

Colour = tuple[int, int, int]
Mark = Callable[[ImageDraw.ImageDraw, random.Random, float, float, Colour], None]
Manner = tuple[Mark, int, float]
"""The mark, how many of it, and the palette's hue."""


def _dot(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    draw.circle((x, y), rng.uniform(2, 6), fill=ink)


def _hatch(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    length = rng.uniform(12, 40)
    draw.line((x, y, x + length, y - length * rng.uniform(0.8, 1.2)), fill=ink, width=2)


def _block(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    draw.rectangle((x, y, x + rng.uniform(15, 70), y + rng.uniform(15, 70)), ink, "black", 2)


def _swirl(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    radius, start = rng.uniform(8, 28), rng.uniform(0, 360)
    draw.arc((x - radius, y - radius, x + radius, y + radius), start, start + 220, ink, 4)


def _shard(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    draw.polygon([(x + rng.uniform(-45, 45), y + rng.uniform(-45, 45)) for _ in range(3)], ink)


def _wave(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    height = rng.uniform(2, 7)
    draw.line([(x + t, y + height * math.sin(t / 6)) for t in range(-60, 60, 3)], ink, 3)


def _drip(draw: ImageDraw.ImageDraw, rng: random.Random, x: float, y: float, ink: Colour) -> None:
    draw.line((x, y, x, y + rng.uniform(30, 160)), fill=ink, width=rng.randint(1, 4))


MANNERS: dict[str, Manner] = {
    "Synthetic Dots": (_dot, 2200, 0.25),
    "Synthetic Hatching": (_hatch, 1200, 0.08),
    "Synthetic Blocks": (_block, 70, 0.98),
    "Synthetic Swirls": (_swirl, 420, 0.60),
    "Synthetic Shards": (_shard, 200, 0.12),
    "Synthetic Waves": (_wave, 240, 0.50),
    "Synthetic Drips": (_drip, 400, 0.80),
}


def paint(painter: str, number: int) -> Image.Image:
    """The same arguments always give the same painting."""
    return paint_layers(painter, number, [MANNERS[painter]])


def paint_layers(painter: str, number: int, layers: Sequence[Manner]) -> Image.Image:
    """Draw each of `layers` over the last, in the palette of the first."""
    hue = layers[0][2]
    rng = random.Random(f"{painter} {number}")
    hue += rng.gauss(0, 0.06)

    def colour(saturation: float, value: float) -> Colour:
        red, green, blue = hsv_to_rgb((hue + rng.gauss(0, 0.07)) % 1, saturation, value)
        return round(red * 255), round(green * 255), round(blue * 255)

    width, height = rng.randint(280, 400), rng.randint(260, 340)
    image = Image.new("RGB", (width, height), colour(0.2, rng.uniform(0.6, 0.95)))
    draw = ImageDraw.Draw(image)
    for mark, mark_count, _ in layers:
        for _ in range(round(mark_count * rng.uniform(0.6, 1.2) / len(layers))):
            ink = colour(rng.uniform(0.3, 0.9), rng.uniform(0.3, 1))
            mark(draw, rng, rng.uniform(-20, width), rng.uniform(-20, height), ink)
    return image
