"""Scaling and distances."""

from typing import Any

import numpy as np

from painter_core.classifiers.contract import Indices, Matrix, Points

BLOCK = 2048
_ROWS = 256


def in_blocks(rows: np.ndarray) -> list[np.ndarray]:
    """Few enough rows at a time to hold their distances to every work."""
    return [rows[start : start + _ROWS] for start in range(0, len(rows), _ROWS)]


def spread_over_classes(labels: Indices, limit: int) -> Indices:
    """At most `limit` rows, taken from each class in turn, in a fixed random order."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    turn = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(turn, kind="stable")[:limit]])


def moments(embeddings: Matrix) -> tuple[Matrix, Matrix]:
    """The mean and scale that standardise embeddings to a mean squared length of about 1."""
    sample = embeddings[:: 1 + len(embeddings) // 10_000].astype(np.float32)
    deviation = sample.std(0)
    # A dimension that hardly varies in the catalog must not dominate a new image's distances.
    deviation = np.maximum(deviation, 0.05 * deviation.mean() + 1e-6)
    return sample.mean(0), deviation * np.float32(np.sqrt(sample.shape[1]))


def standardise(embeddings: Matrix, mean: Matrix, scale: Matrix, dtype: Any = np.float32) -> Matrix:
    points: Matrix = embeddings.astype(dtype)
    points -= mean
    points /= scale
    return points


def spread(points: Matrix) -> float:
    """The mean squared distance between points. Kernels' widths are relative to it."""
    return 2 * float(points[:: 1 + len(points) // 1000].var(0).sum()) + 1e-12


def lengths(points: Matrix) -> Matrix:
    """Squared."""
    return np.asarray(np.einsum("ij,ij->i", points, points))


def as_distances(products: Matrix, rows: Matrix, columns: Matrix) -> Matrix:
    """Turns dot products into squared distances, in place, given both sides' squared lengths."""
    products *= -2
    products += rows[:, None]
    products += columns
    return np.maximum(products, 0, out=products)


def squared_distances(rows: Matrix, columns: Matrix) -> Matrix:
    return as_distances(rows @ columns.T, lengths(rows), lengths(columns))


def shared_products(points: Points, rows: Indices, columns: Indices) -> tuple[Matrix, ...]:
    """A copy of some dot products, and the squared lengths of their rows and their columns."""
    diagonal = points.products.diagonal()
    return points.products[rows].take(columns, axis=1), diagonal[rows], diagonal[columns]


def rbf(distances: Matrix, gamma: float) -> Matrix:
    """In place."""
    distances *= -gamma
    return np.exp(distances, out=distances)
