"""What is done to embeddings before a classifier sees them. The choice is part of the search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from painter_core.classifiers.contract import Examples, Matrix
from painter_core.classifiers.geometry import BLOCK, moments, spread_over_classes, standardise

KINDS = ("none", "scale", "pca", "whiten", "lda")
USES_LABELS = ("whiten", "lda")

_COMPONENTS = 256
_SAMPLE = 20_000
_SHRINKAGE = 0.3  # of the mean variance, in the directions that the works span


@dataclass(frozen=True)
class Preprocessing:
    mean: Matrix
    scale: Matrix
    projection: Matrix
    """Empty if there is none. A projected point is brought to unit length."""

    @classmethod
    def fit(cls, kind: str, examples: Examples) -> Self:
        """`whiten` evens out the variation within classes; `lda` then keeps what parts them."""
        width, nothing = examples.embeddings.shape[1], np.zeros((0, 0), np.float32)
        if kind == "none":
            return cls(np.zeros(width, np.float32), np.ones(width, np.float32), nothing)
        mean, scale = moments(examples.embeddings)
        if kind == "scale":
            return cls(mean, scale, nothing)
        sample = examples.take(spread_over_classes(examples.labels, _SAMPLE)).compacted()[0]
        points = standardise(sample.embeddings, mean, scale)
        if kind == "pca":
            return cls(mean, scale, principal_axes(points, _COMPONENTS))
        centres = np.stack([points[sample.labels == c].mean(0) for c in range(sample.classes)])
        projection = _whitening(points - centres[sample.labels])
        if kind == "lda":
            projection = projection @ principal_axes(centres @ projection, _COMPONENTS)
        return cls(mean, scale, projection)

    def apply(self, embeddings: Matrix, dtype: type[np.floating] = np.float32) -> Matrix:
        points = np.empty((len(embeddings), self.projection.shape[1] or len(self.mean)), dtype)
        projection = self.projection.astype(dtype, copy=False)
        for start in range(0, len(embeddings), BLOCK):
            block = standardise(embeddings[start : start + BLOCK], self.mean, self.scale, dtype)
            if projection.size:
                block = block @ projection
                block /= np.linalg.norm(block, axis=1, keepdims=True) + 1e-12
            points[start : start + BLOCK] = block
        return points


def principal_axes(points: Matrix, most: int) -> Matrix:
    from sklearn.utils.extmath import randomized_svd

    axes = randomized_svd(points, min(most, *points.shape), n_iter=3, random_state=0)[2]
    return np.ascontiguousarray(axes.T, np.float32)


def _whitening(residuals: Matrix) -> Matrix:
    from scipy.linalg import cholesky, lapack

    covariance = residuals.T @ residuals
    covariance *= min(residuals.shape) / (np.trace(covariance) + 1e-12)
    covariance[np.diag_indices_from(covariance)] += _SHRINKAGE
    return np.ascontiguousarray(lapack.strtri(cholesky(covariance, check_finite=False))[0])
