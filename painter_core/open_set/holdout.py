"""Held-out classifier scores that simulate what a model meets: new works and unknown artists."""

from typing import NamedTuple

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Indices
from painter_core.classifiers.geometry import spread_over_classes
from painter_core.classifiers.spaces import Params
from painter_core.classifiers.validation import HeldOut, Validation
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.recipes.recipe import Search

MIN_LABELS_TO_LEAVE_OUT = 4  # with fewer, the labels that remain would match any image
_MAX_SAMPLE_COUNT = 8000
_MAX_CLUSTER_COUNT = 4
_MIN_CLUSTER_SIZE = 5


class Holdout(NamedTuple):
    scores: HeldOut
    groups: Indices
    """For each example. A row was scored with its whole group left out of training."""


class Holdouts(NamedTuple):
    works: Holdout
    """One near-duplicate group is left out: a new work from the catalog's own source."""
    clusters: Holdout
    """A cluster of an artist's similar works is left out: a period that the catalog lacks."""
    labels: Holdout | None
    """A whole label is left out: an unknown artist."""


def predict_holdouts(
    kind: type[Classifier],
    params: Params,
    examples: Examples,
    references: ReferenceIndex,
    search: Search,
) -> Holdouts:
    """Score at most 8,000 learned works in each way, without their augmented views."""
    work_count = references.learned[0]
    clusters = np.tile(_cluster_works(examples, references), len(examples) // work_count)
    groupings = [examples.paintings, clusters]
    if examples.classes >= MIN_LABELS_TO_LEAVE_OUT:
        groupings.append(examples.labels)
    validation = Validation(examples, search.folds, search.seed)
    holdouts: list[Holdout] = []
    for held, groups in validation.predict_leave_group_out(kind, params, groupings):
        positions = np.flatnonzero(held.rows < work_count)
        sample = positions[spread_over_classes(held.labels[positions], _MAX_SAMPLE_COUNT)]
        holdouts.append(Holdout(held.where(sample), groups))
    return Holdouts(holdouts[0], holdouts[1], holdouts[2] if len(holdouts) > 2 else None)


def _cluster_works(examples: Examples, references: ReferenceIndex) -> Indices:
    """Split each label's works by k-means. Those of a small label keep their own groups."""
    from sklearn.cluster import KMeans

    groups = examples.paintings[: references.learned[0]]
    _, representatives, group_indices = np.unique(groups, return_index=True, return_inverse=True)
    clusters, labels = np.arange(len(representatives)), examples.labels[representatives]
    for label in np.flatnonzero(np.bincount(labels) >= 2 * _MIN_CLUSTER_SIZE):
        members = np.flatnonzero(labels == label)
        points = references.points[representatives[members]].astype(np.float32)
        count = min(_MAX_CLUSTER_COUNT, len(members) // _MIN_CLUSTER_SIZE)
        clusters[members] = members[KMeans(count, n_init=1, random_state=0).fit_predict(points)]
    return clusters[group_indices]
