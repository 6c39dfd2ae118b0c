"""A painting as another scan, photograph or website might show it.

Training on these teaches a classifier to ignore what tells sources apart.
"""

import random

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from painter_core.identity import sha256
from painter_core.images.loader import decode, reduced_copy

VERSION = 3
"""Part of the key of every view's embedding. Raise it when `rescan` changes."""

_SIDE = 224


def rescan(reduced: bytes, view: int) -> bytes:
    """Another reduced copy. The same image and view always give the same one."""
    rng = random.Random(f"{sha256(reduced)} {view}")
    # Never mirrored: which way strokes lean, and where the signature is, tell painters apart.
    return reduced_copy(_frame(_resample(_colour(_crop(decode(reduced), rng), rng), rng), rng))


def _crop(image: Image.Image, rng: random.Random) -> Image.Image:
    kept = [rng.uniform(0.94, 1), rng.uniform(0.94, 1)]
    if rng.random() < 0.6:  # another aspect
        kept[rng.randrange(2)] = rng.uniform(0.62, 0.9)
    corner = [(1 - share) * rng.triangular() for share in kept]
    left, top, right, bottom = np.array([*corner, *np.add(corner, kept)]) * (image.size * 2)
    return image.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS, (left, top, right, bottom))


def _colour(image: Image.Image, rng: random.Random) -> Image.Image:
    gamma, contrast = np.exp(rng.gauss(0, 0.2)), np.exp(rng.gauss(0, 0.12))
    levels = ((np.arange(256) / 255) ** gamma - 0.45) * contrast + 0.45
    levels *= np.exp(rng.gauss(-0.05, 0.15))  # exposure
    table = np.concatenate([levels * 255 * np.exp(rng.gauss(0, 0.05)) for _ in "rgb"])
    image = image.point(table.clip(0, 255).round().astype(int).tolist())
    # Many works are known only from a black-and-white photograph.
    saturation = 0 if rng.random() < 0.15 else np.exp(rng.gauss(0, 0.25))
    return ImageEnhance.Color(image).enhance(saturation)


def _resample(image: Image.Image, rng: random.Random) -> Image.Image:
    import cv2

    def blur(values: np.ndarray, radius: float) -> np.ndarray:
        return np.asarray(cv2.GaussianBlur(values, (0, 0), radius))

    pixels, chance = np.asarray(image, np.float32), rng.random()
    if chance < 0.2:  # a careless resize turns fine detail into grain, most where there is most
        detail = pixels - blur(pixels, 0.8)
        busy = np.sqrt(blur(detail.mean(2) ** 2, 1))
        grain = np.random.default_rng(rng.getrandbits(32)).standard_normal(busy.shape, np.float32)
        sharpness, strength = (
            rng.uniform(0.3, 1.5),
            busy * rng.uniform(0.5, 1.6) + rng.uniform(0, 4),
        )
        pixels = pixels + detail * sharpness + (grain * strength)[..., None]
    elif chance < 0.45:
        pixels = pixels + (pixels - blur(pixels, rng.uniform(0.7, 2.5))) * rng.uniform(0.3, 1.3)
    elif chance < 0.75:
        pixels = blur(pixels, rng.uniform(0.3, 0.7))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _frame(image: Image.Image, rng: random.Random) -> Image.Image:
    if rng.random() > 0.25:
        return image
    width, other = rng.randint(2, 16), rng.randint(2, 16)
    border = rng.choice([(width, other) * 2, (0, 0, 0, width), (width, 0, 0, 0), (0, width) * 2])
    return ImageOps.expand(
        image, border, rng.choice(["white", "black", "#f5f0d8", "#6b4a20", "grey"])
    )
