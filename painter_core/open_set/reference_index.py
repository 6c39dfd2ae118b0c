"""The reference index: distances to catalog works, and the out-of-distribution (OOD) score."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import safetensors.numpy

from painter_core.classifiers.contract import Examples, Indices, Matrix, arrays_of
from painter_core.classifiers.geometry import (
    as_distances,
    in_blocks,
    lengths,
    moments,
    spread_over_classes,
    squared_distances,
    standardise,
)
from painter_core.classifiers.preprocessing import principal_axes

DRIFT_WARNING = 0.2
_AXES = 256
_SAMPLE = 5000


@dataclass(frozen=True)
class ReferenceIndex:
    """Every work of a dataset, on a few hundred axes and with its full length."""

    mean: Matrix
    scale: Matrix
    axes: Matrix
    points: Matrix
    lengths: Matrix
    learned: Indices
    """How many of the works, from the first, the model learned. The rest are its test works."""
    usual: Matrix
    """Held-out works' distances to the nearest other painting, sorted."""
    decoys: Matrix
    """The embeddings of images that are not paintings."""

    @classmethod
    def fit(cls, examples: Examples, test: Matrix, decoys: Matrix) -> Self:
        mean, scale = moments(examples.embeddings)
        sample = examples.embeddings[spread_over_classes(examples.labels, _SAMPLE)]
        axes = _sketching_axes(standardise(sample, mean, scale))
        blocks = (
            standardise(b, mean, scale) for b in [*in_blocks(examples.embeddings), *in_blocks(test)]
        )
        points, sizes = map(
            np.concatenate, zip(*((b @ axes, lengths(b)) for b in blocks), strict=True)
        )
        known = mean, scale, axes, points.astype(np.float16), sizes, np.array([len(examples)])
        fair = np.flatnonzero(examples.fair)[:: 1 + examples.fair.sum() // _SAMPLE]
        index = cls(*known, np.zeros(0), decoys)
        nearest = [
            index.compute_held_out_distances(r, examples.paintings).min(1) for r in in_blocks(fair)
        ]
        return cls(*known, np.sort(np.concatenate(nearest)), decoys)

    def distances(self, embeddings: Matrix) -> Matrix:
        """Squared, from each embedding to every work."""
        points = standardise(embeddings, self.mean, self.scale, np.float64)
        return as_distances(points @ self._axes @ self._points.T, lengths(points), self.lengths)

    def compute_work_distances(self, rows: Indices, columns: Indices | slice) -> Matrix:
        """Return the squared distances between two sets of indexed works."""
        products = self._points[rows] @ self._points[columns].T
        return as_distances(products, self.lengths[rows], self.lengths[columns])

    def from_centre(self, embeddings: Matrix) -> Matrix:
        """Squared, to the mean of the learned works."""
        blocks = (standardise(b, self.mean, self.scale, np.float64) for b in in_blocks(embeddings))
        return np.concatenate([lengths(block) for block in blocks])

    def compute_held_out_distances(self, rows: Indices, groups: Indices) -> Matrix:
        """Return the distances from `rows` to every learned work: infinite within their group."""
        learned = slice(self.learned[0])
        distances = self.compute_work_distances(rows, learned)
        distances[groups[rows, None] == groups[learned]] = np.inf
        return distances

    def remoteness(self, embeddings: Matrix, nearest: Matrix) -> Matrix:
        """The share of held-out works that lie nearer to a learned one than `nearest`.

        It is 1 for an embedding that is nearer to a decoy than to any work.
        """
        points, decoys = (
            standardise(e, self.mean, self.scale, np.float64) for e in (embeddings, self.decoys)
        )
        is_decoy = squared_distances(points, decoys).min(1) < nearest
        return np.where(is_decoy, 1, np.searchsorted(self.usual, nearest) / len(self.usual))

    @cached_property
    def _axes(self) -> Matrix:
        return self.axes.astype(np.float64)

    @cached_property
    def _points(self) -> Matrix:
        return self.points.astype(np.float64)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(arrays_of(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))


def _sketching_axes(points: Matrix) -> Matrix:
    """Principal axes, and random ones that estimate the part of a dot product that those miss.

    Principal axes alone miss less of the works that they come from, so others would look remote.
    """
    principal = principal_axes(points, _AXES)
    if principal.shape[1] == min(points.shape):
        return principal
    random = np.random.default_rng(0).standard_normal(principal.shape, np.float32) / _AXES**0.5
    return np.concatenate([principal, random - principal @ (principal.T @ random)], axis=1)


def drift_of(mean_remoteness: float | None) -> float | None:
    """From 0, a folder as near to the learned works as they are to each other, to 1."""
    return None if mean_remoteness is None else round(max(0, 2 * mean_remoteness - 1), 3)


def is_unlike(drift: float, images: int) -> bool:
    """Whether drift is large, and more than two standard errors above none."""
    return drift >= max(DRIFT_WARNING, 2 / math.sqrt(3 * images))
