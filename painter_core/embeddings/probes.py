"""Generated pictures with a painting's range of shapes, textures and colours.

They show how a network's features vary, so that nothing in a network depends on a catalog, and
its stored embeddings stay good as the catalog grows.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

_COUNT = 64
_SIDE = 224


@lru_cache(maxsize=1)
def _collages() -> list[NDArray[np.uint8]]:
    return [_collage(np.random.default_rng(seed)) for seed in range(_COUNT)]


def probes(size: int) -> NDArray[np.uint8]:
    """Always the same ones, as count × size × size × 3."""
    return np.stack([cv2.resize(c, (size, size), None, 0, 0, cv2.INTER_AREA) for c in _collages()])


def _collage(rng: Generator) -> NDArray[np.uint8]:
    """Three layers of marks, each seen through holes in the next, and then warped."""
    ground = rng.uniform(30, 220) + rng.normal(0, 15, 3) + rng.random() * np.array([20, 0, -25])
    palette = ground + rng.normal(0, 50, (8, 1)) + rng.normal(0, rng.uniform(5, 45), (8, 3))
    picture = _layer(rng, palette)
    for _ in range(2):
        cover = _cloud(rng, rng.uniform(1.8, 3)) * np.exp(rng.uniform(0, 4)) - rng.uniform(0, 2)
        picture += cover.clip(0, 1)[..., None] * (_layer(rng, palette) - picture)
    slope, reach = rng.uniform(1.5, 2.5), max(0, rng.uniform(-4, 10))
    down, across = (
        (place + _cloud(rng, slope) * reach).astype(np.float32)
        for place in np.indices((_SIDE, _SIDE))
    )
    warped = cv2.remap(picture, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return warped.clip(0, 255).astype(np.uint8)


def _layer(rng: Generator, palette: NDArray[np.float64]) -> NDArray[np.float32]:
    """Ever smaller marks of one kind: shards, dabs, boxes or lines."""
    layer = np.full((_SIDE, _SIDE, 3), rng.choice(palette), np.float32)
    kind, largest, thinness = rng.integers(4), rng.uniform(0.1, 0.5), np.exp(rng.uniform(0, 2.5))
    slant, disorder = rng.choice([0, np.pi / 2, rng.uniform(0, 3)]), rng.choice([0, 0.3, 2])
    angles = [
        np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 12))),
        np.linspace(0, 2 * np.pi, 24),
        np.array([1, 3, 5, 7]) * np.pi / 4,
        np.linspace(0, rng.uniform(1, 4), 12),
    ][kind]
    outline = np.cos(angles) + 1j * np.sin(angles) / thinness
    for number in range(1, 1 + int(np.exp(rng.uniform(1, 7)))):
        turn = np.exp(1j * rng.normal(slant, disorder))
        mark = outline * turn * largest / number**0.35 * rng.uniform(0.5, 1.5)
        corners = (np.column_stack([mark.real, mark.imag]) + rng.random(2)) * _SIDE
        ink = rng.normal(palette[rng.integers(len(palette))], 10).tolist()
        if kind == 3:
            cv2.polylines(layer, [corners.astype(np.int32)], False, ink, int(rng.integers(1, 4)))
        else:
            cv2.fillPoly(layer, [corners.astype(np.int32)], ink)
    grain = _cloud(rng, rng.uniform(0.5, 1.8))[..., None] * rng.uniform(0, 25)
    return np.asarray(cv2.GaussianBlur(layer, (0, 0), np.exp(rng.uniform(-1, 1))) + grain)


def _cloud(rng: Generator, slope: float) -> NDArray[np.float32]:
    """Noise whose amplitude falls with frequency to the power `slope`."""
    frequency = np.hypot(*np.indices((_SIDE, _SIDE), np.float32)).clip(1)
    cloud = cv2.idct(rng.standard_normal(frequency.shape, np.float32) / frequency**slope)
    return np.asarray((cloud - cloud.mean()) / cloud.std())
