"""The neighbor score (`nearness` in recipes): whether a label has a work unusually near an image.

A classifier favors labels whose works are all alike. One whose works vary gets a low score even
for an image that closely resembles one of them, and the neighbor score compensates for that.
"""

from typing import NamedTuple

import numpy as np

from painter_core.classifiers.contract import Examples, Indices, Matrix
from painter_core.classifiers.geometry import in_blocks
from painter_core.open_set.reference_index import ReferenceIndex

_PRIOR_WORK_COUNT = 5  # each label's mean is shrunk toward the catalog's by this many works
_MIN_NEIGHBOR_SCORE = -1.5


class TypicalDistances(NamedTuple):
    """Mean log distances from a work to the nearest other work with its label."""

    by_label: Matrix
    by_work: Matrix
    """For each learned work, its label's mean without its own near-duplicate group."""


def find_nearest_per_label(distances: Matrix, labels: Indices) -> Matrix:
    """Return the log of each row's least distance to each label. `labels` must have them all."""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    least = np.minimum.reduceat(distances.take(order, axis=1), starts, axis=1)
    return np.asarray(np.log(least + 1e-3))


def compute_neighbor_scores(distances: Matrix, labels: Indices, typical: Matrix) -> Matrix:
    """`distances` is (n_images, n_works); `typical` broadcasts to (n_images, n_labels)."""
    return np.maximum(typical - find_nearest_per_label(distances, labels), _MIN_NEIGHBOR_SCORE)


def fit_typical_distances(examples: Examples, references: ReferenceIndex) -> TypicalDistances:
    work_count = references.learned[0]
    labels, groups = examples.labels[:work_count], examples.paintings[:work_count]
    nearest = np.full(work_count, np.inf)
    for label in range(examples.classes):
        members = np.flatnonzero(labels == label)
        for rows in in_blocks(members[examples.fair[members]]):
            distances = references.compute_work_distances(rows, members)
            distances[groups[rows, None] == groups[members]] = np.inf
            nearest[rows] = np.log(distances.min(1) + 1e-3)
    is_counted = np.isfinite(nearest)
    nearest[~is_counted] = 0
    prior_sum = _PRIOR_WORK_COUNT * nearest.sum() / max(1, is_counted.sum())
    sums = np.bincount(labels, nearest) + prior_sum
    counts = np.bincount(labels, is_counted) + _PRIOR_WORK_COUNT
    cells = np.unique(groups * examples.classes + labels, return_inverse=True)[1]
    other_sums = sums[labels] - np.bincount(cells, nearest)[cells]
    other_counts = counts[labels] - np.bincount(cells, is_counted)[cells]
    return TypicalDistances(sums / counts, other_sums / other_counts)
