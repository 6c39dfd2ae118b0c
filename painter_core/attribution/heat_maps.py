"""Which regions drove an answer, found by hiding each in turn. It suits any model."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from painter_core.classifiers.contract import Matrix
from painter_core.images.loader import decode, encode, reduced_copy
from painter_core.images.margins import inside_margins

VERSION = 2
"""Part of the key of stored heat maps."""

GRID = 7
_WINDOW = 2


def hide(reduced: bytes, masks: NDArray[np.bool_], trim: bool) -> list[bytes]:
    """The image once for each mask, with those cells of the grid painted over in its mean colour.

    Margins are found first, because a hidden piece of one would keep it from being trimmed.
    """
    whole = decode(reduced)
    box = _seen(whole, trim)
    image = whole.crop(box)
    plain = image.resize((1, 1), Image.Resampling.BOX).resize(image.size)
    covers = (Image.fromarray(m).resize(whole.size, Image.Resampling.NEAREST) for m in masks)
    return [reduced_copy(Image.composite(plain, image, cover.crop(box))) for cover in covers]


def heat_map(
    reduced: bytes, trim: bool, score_without: Callable[[bytes, NDArray[np.bool_]], Matrix]
) -> Matrix:
    """`score_without` gives the first candidate's score with each mask's cells hidden.

    Cells are compared with one another, as a flat patch anywhere helps a painter of flat patches.
    """
    corners = list(np.ndindex(GRID - _WINDOW + 1, GRID - _WINDOW + 1))
    masks = np.zeros((1 + len(corners), GRID, GRID), bool)
    for mask, (top, left) in zip(masks[1:], corners, strict=True):
        mask[top : top + _WINDOW, left : left + _WINDOW] = True
    scores, shares = score_without(reduced, masks), _shares_seen(decode(reduced), trim)
    falls, areas = scores[0] - scores, np.tensordot(masks, shares)
    heat = np.tensordot(falls, masks, 1) / np.tensordot(areas, masks, 1)
    heat = (heat - heat[shares > 0].min()).clip(0) * shares
    return np.asarray(heat / (heat.max() or 1))


def _seen(image: Image.Image, trim: bool) -> tuple[int, int, int, int]:
    return inside_margins(image) if trim else (0, 0, *image.size)


def _shares_seen(image: Image.Image, trim: bool) -> Matrix:
    """How much of each cell the network sees."""
    left, top, right, bottom = np.array(_seen(image, trim)) * GRID / (image.size * 2)
    edges = np.arange(GRID + 1)
    return np.outer(np.diff(edges.clip(top, bottom)), np.diff(edges.clip(left, right)))


def overlay(reduced: bytes, heat: Matrix) -> bytes:
    """A thumbnail in grey, glowing where the heat is."""
    image = decode(reduced)
    image.thumbnail((320, 320))
    glow = Image.fromarray((heat**2 * 200).astype(np.uint8)).resize(
        image.size, Image.Resampling.BICUBIC
    )
    grey, hot = ImageOps.grayscale(image).convert("RGB"), Image.new("RGB", image.size, "#ff4800")
    return encode(Image.composite(hot, grey, glow), quality=80)
