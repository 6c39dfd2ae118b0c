"""Finding copies of one painting: resized, re-encoded, colour-shifted or cropped.

A signature is the image squashed to 64 × 64. The coarse layout of a few dozen windows of each
signature is compared with the whole of every other, block by block. The best matches are then
aligned, and count as copies only if their fine detail agrees across the picture, which the
paintings of a series fail.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from painter_core.images.loader import decode, encode, resized
from painter_core.parallel import chunks, thread_map
from painter_core.progress import progress

Floats = NDArray[np.float32]

_SIDE = 64
_FREQUENCIES = 7
_CANDIDATES = 3
_MIN_LAYOUT = 0.7
_MIN_RUNNER_UP_LAYOUT = 0.8  # unrelated images often pass 0.7, and each check takes milliseconds
_MIN_DETAIL = 0.7
_MIN_COLOUR = 0.5
_COLOURFUL = 12
_SAME_PIXELS = 1.5
_TILES = 4
_BLOCK = 32
_INDEX_BLOCK = 256

_WHOLE = (0.0, 1.0)
_CENTRED = [((1 - kept) / 2, kept) for kept in (0.92, 0.84, 0.77, 0.7, 0.63, 0.56, 0.5)]
_WINDOWS = list(
    dict.fromkeys(
        [
            (_WHOLE, _WHOLE),
            *((span, _WHOLE) for span in _CENTRED),
            *((_WHOLE, span) for span in _CENTRED),
            *((span, span) for span in _CENTRED[:4]),
            *product([_WHOLE, (0.0, 0.88), (0.12, 0.88)], repeat=2),
            *product([_WHOLE, (0.0, 0.76), (0.24, 0.76)], repeat=2),
        ]
    )
)
"""The (start, length) of each window, down and across, as shares of the image."""


def signature(reduced: bytes) -> bytes:
    return encode(resized(decode(reduced), (_SIDE, _SIDE)), quality=90, optimize=True)


def find_copies(signatures: Sequence[bytes], new: NDArray[np.bool_]) -> set[tuple[int, int]]:
    """The pairs of positions that show the same painting, of which at least one is `new`."""
    wholes = np.concatenate([_layouts(some, 1)[:, 0] for some in chunks(signatures, 1024)])
    pairs: set[tuple[int, int]] = set()
    with progress("Looking for copies", len(signatures)) as advance:
        for rows, targets in ((new, np.ones_like(new)), (~new, new)):
            columns = np.flatnonzero(targets)
            against = np.ascontiguousarray(wholes[columns].T)
            for some in chunks(np.flatnonzero(rows).tolist(), 1024):
                found = [
                    candidate
                    for block in chunks(some, _BLOCK)
                    for candidate in _candidates(signatures, block, columns, against)
                ]
                agree = thread_map(
                    lambda c: _is_copy(signatures[c[0]], signatures[c[1]], c[2]), found
                )
                for (one, other, _), same in zip(found, agree, strict=True):
                    if same:
                        pairs.add((min(one, other), max(one, other)))
                advance(len(some))
    return pairs


class NearDuplicateIndex:
    """The coarse layouts of many signatures, to find the few that are worth verifying."""

    def __init__(self, signatures: Sequence[bytes]) -> None:
        self._blocks = thread_map(
            lambda block: _layouts(block, len(_WINDOWS)).astype(np.float16),
            chunks(signatures, _INDEX_BLOCK),
        )

    def find_candidates(self, signatures: Sequence[bytes]) -> list[list[int]]:
        """Return for each of `signatures` the most similar indices. Either may be the crop."""
        if not self._blocks:
            return [[] for _ in signatures]
        queries, similarities = _layouts(signatures, len(_WINDOWS)), []
        for block in self._blocks:
            layouts = block.astype(np.float32)
            query_is_whole = np.tensordot(queries, layouts[:, 0], (2, 1)).max(1)
            query_is_crop = np.tensordot(layouts, queries[:, 0], (2, 1)).max(1).T
            similarities.append(np.maximum(query_is_whole, query_is_crop))
        candidates = []
        for row in np.concatenate(similarities, axis=1):
            close = np.flatnonzero(row >= _MIN_LAYOUT)
            best = close[np.argsort(-row[close], kind="stable")[:_CANDIDATES]].tolist()
            candidates.append(best[:1] + [i for i in best[1:] if row[i] >= _MIN_RUNNER_UP_LAYOUT])
        return candidates


def filter_near_duplicates(query: bytes, signatures: Sequence[bytes]) -> Iterator[int]:
    """Yield the indices of the signatures that show the same painting as the signature `query`."""
    query_layouts = _layouts([query], len(_WINDOWS))[0]
    for index, other in enumerate(signatures):
        other_layouts = _catalog_layouts(other)
        if any(
            similarity.max() >= _MIN_LAYOUT and _is_copy(whole, part, int(similarity.argmax()))
            for whole, part, similarity in (
                (query, other, query_layouts @ other_layouts[0]),
                (other, query, other_layouts @ query_layouts[0]),
            )
        ):
            yield index


@lru_cache(maxsize=4096)
def _catalog_layouts(signature: bytes) -> Floats:
    return np.asarray(_layouts([signature], len(_WINDOWS))[0])


def _basis(start: float, length: float) -> Floats:
    """Cosines over one window of an axis."""
    edges = np.clip((np.arange(_SIDE + 1) / _SIDE - start) / length, 0, 1)
    centres = (edges[:-1] + edges[1:]) / 2
    waves = np.cos(np.pi * np.arange(_FREQUENCIES)[:, None] * centres) * np.diff(edges)
    waves[1:] -= waves[1:].sum(1, keepdims=True) * waves[0]  # blind to plain brightness
    return waves.astype(np.float32)


_DOWN, _ACROSS = (np.stack([_basis(*window[axis]) for window in _WINDOWS]) for axis in (0, 1))
# Paintings share their lowest frequencies (a bright sky, a dark ground); weigh the others up.
_WEIGHTS = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES))).ravel()[1:].astype(np.float32)


def _grey(signature: bytes) -> Floats:
    return np.asarray(decode(signature).convert("L"), np.float32)


def _layouts(signatures: Sequence[bytes], windows: int) -> Floats:
    """Unit vectors, by image and window."""
    greys = np.stack([_grey(signature) for signature in signatures])[:, None]
    spectra = _DOWN[:windows] @ greys @ _ACROSS[:windows].transpose(0, 2, 1)
    layouts = spectra.reshape(len(signatures), windows, -1)[..., 1:] * _WEIGHTS
    unit: Floats = layouts / (np.linalg.norm(layouts, axis=-1, keepdims=True) + 1e-2)
    return unit


def _candidates(
    signatures: Sequence[bytes], rows: Sequence[int], columns: NDArray[np.intp], against: Floats
) -> Iterator[tuple[int, int, int]]:
    """(image, another that looks like a window of it, that window)."""
    layouts = _layouts([signatures[row] for row in rows], len(_WINDOWS))
    for row, windows in zip(rows, layouts, strict=True):
        likeness = windows @ against
        best = likeness.max(0)
        close = np.flatnonzero((best >= _MIN_LAYOUT) & (columns != row))
        for column in close[np.argsort(-best[close], kind="stable")[:_CANDIDATES]]:
            yield row, int(columns[column]), int(likeness[:, column].argmax())


def _band(image: Floats, fine: float, coarse: float) -> Floats:
    import cv2

    return np.asarray(
        cv2.GaussianBlur(image, (0, 0), fine) - cv2.GaussianBlur(image, (0, 0), coarse)
    )


def _is_copy(whole: bytes, part: bytes, window: int) -> bool:
    """Whether `part`, once aligned, shows the same as a window of `whole`."""
    import cv2

    source, target = (np.asarray(decode(s).convert("YCbCr"), np.float32) for s in (whole, part))
    if np.sqrt(np.mean((source - target) ** 2)) < _SAME_PIXELS:
        return True
    (top, height), (left, width) = _WINDOWS[window]
    warp = np.array([[width, 0, left * _SIDE], [0, height, top * _SIDE]], np.float32)
    try:
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
        shapes = (_band(image[..., 0], 1, 6) for image in (target, source))
        cv2.findTransformECC(next(shapes), next(shapes), warp, cv2.MOTION_AFFINE, stop)
    except cv2.error:  # they do not converge on any alignment
        return False
    flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    aligned = np.asarray(
        cv2.warpAffine(source, warp, (_SIDE, _SIDE), flags=flags, borderMode=border), np.float32
    )

    one, other = (_tiles(_band(image[..., 0], 0.8, 2)) for image in (aligned, target))
    energy = np.sqrt((one**2).mean(1) * (other**2).mean(1))
    agreement = ((one * other).mean(1) / (energy + 1e-3)).reshape(_TILES, _TILES)
    # The middle has to agree by itself, or any two dark canvases on a white wall would match.
    if min(np.quantile(agreement, 0.3), agreement[1:-1, 1:-1].mean()) < _MIN_DETAIL:
        return False
    return not _recoloured(aligned[..., 1:], target[..., 1:])


def _recoloured(one: Floats, other: Floats) -> bool:
    """Whether both are colourful, in other colours: one screen printed with different inks."""
    one, other = one - one.mean((0, 1)), other - other.mean((0, 1))
    if min(one.std(), other.std()) < _COLOURFUL:
        return False
    return bool((one * other).mean() < _MIN_COLOUR * one.std() * other.std())


def _tiles(image: Floats) -> Floats:
    inner = image[4:-4, 4:-4]
    side = len(inner) // _TILES
    return inner.reshape(_TILES, side, _TILES, side).swapaxes(1, 2).reshape(_TILES**2, -1)
