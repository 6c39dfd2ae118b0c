"""Landmarks rounded to a grid, on which dot products are exact.

So distances are the same in any batch and on any processor, without the cost of float64. Those of
a point twice as long as any landmark can differ in their last bit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from painter_core.classifiers.contract import Matrix
from painter_core.classifiers.geometry import as_distances, lengths

_STEPS = 2800  # a landmark's length in steps, so that dot products stay below float32's 2 ** 24
_ZERO = 128  # of a byte
_MOST_CLIPPED = 0.01  # of a landmark's squared length
_AT_ONCE = 768


@dataclass(frozen=True)
class Grid:
    landmarks: NDArray[np.int16] | NDArray[np.uint8]
    """Bytes where they fit, as they do when a length is spread over thousands of dimensions."""
    step: float

    @classmethod
    def of(cls, points: Matrix) -> Self:
        step = float(np.sqrt(lengths(points).max())) / _STEPS or 1.0
        steps = _rounded(points, step)
        landmarks, whole = steps.astype(np.int16), lengths(steps)
        if np.any(lengths(_clipped(steps)) < whole * (1 - _MOST_CLIPPED)):
            return cls(landmarks, step)
        return cls(np.add(steps, _ZERO, out=steps).astype(np.uint8), step)

    def distances(self, points: Matrix) -> Matrix:
        """Squared and in steps, from each point to each landmark. Bytes clip a remote point."""
        steps = _rounded(points, self.step)
        sizes = lengths(_clipped(steps) if self._in_bytes else steps)
        return as_distances(self._products(steps), sizes, self._sizes)

    def _products(self, steps: Matrix) -> Matrix:
        from painter_core import int8

        if not self._in_bytes or int8.saturates():
            return np.concatenate([steps @ some.T for some in self._in_float32()], axis=1)
        signed = steps.astype(np.int8)
        products = int8.product(np.asarray(self.landmarks, np.uint8), signed.T)
        products -= _ZERO * signed.sum(1, dtype=np.int32)
        return np.ascontiguousarray(products.T, np.float32)

    @property
    def _in_bytes(self) -> bool:
        return self.landmarks.dtype == np.uint8

    @cached_property
    def _sizes(self) -> Matrix:
        return np.concatenate([lengths(some) for some in self._in_float32()])

    def _in_float32(self) -> Iterator[Matrix]:
        """A few landmarks at a time: a whole copy would be most of a model's memory."""
        for start in range(0, len(self.landmarks), _AT_ONCE):
            some = self.landmarks[start : start + _AT_ONCE]
            yield np.subtract(some, _ZERO * self._in_bytes, dtype=np.float32)


def _rounded(points: Matrix, step: float) -> Matrix:
    steps: Matrix = np.divide(points, step, dtype=np.promote_types(points.dtype, np.float32))
    return np.rint(steps, out=steps).astype(np.float32, copy=False)


def _clipped(steps: Matrix) -> Matrix:
    """In place."""
    return np.clip(steps, -_ZERO, _ZERO - 1, out=steps)
