from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from painter_core.classifiers.contract import Examples
from painter_core.open_set.neighbors import compute_neighbor_scores, find_nearest_per_label
from tests.support.clusters import RIDGE, clusters, fit_model


def create_periods(seed):
    """Six labels with ten clusters each, scattered among one another's."""
    works = clusters(classes=60, each=5, noise=0.6, seed=seed, width=12)
    return replace(works, labels=works.labels % 6, classes=6)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40), st.integers(0, 99))
def test_nearest_per_label_is_the_minimum_of_its_columns(numbers, seed):
    labels = np.unique(numbers, return_inverse=True)[1]
    distances = np.random.default_rng(seed).choice([0, 1, 2.5, np.inf], (3, len(labels)))
    expected = [distances[:, labels == label].min(1) for label in np.unique(labels)]
    np.testing.assert_array_equal(
        find_nearest_per_label(distances, labels), np.log(np.transpose(expected) + 1e-3)
    )


def test_an_equally_near_work_scores_higher_if_its_label_varies():
    distances, typical = np.array([[1, 1, np.inf]]), np.array([0.2, 0.8, 0.8])
    [scores] = compute_neighbor_scores(distances, np.arange(3), typical)
    assert scores == pytest.approx([0.2, 0.8, -1.5], abs=0.01)


@pytest.mark.parametrize(
    ("classifier", "params"),
    [("kernel-ridge", RIDGE), ("logistic", {"preprocess": "scale", "C": 1.0})],
)
def test_neighbor_score_helps_labels_with_many_periods(classifier, params):
    new = create_periods(1)
    without, with_score = (
        fit_model(create_periods(0), classifier, params, [f"nearness={value}"])
        for value in ("false", "true")
    )
    accuracy = with_score.compute_accuracy(new.embeddings, new.labels)
    assert accuracy > without.compute_accuracy(new.embeddings, new.labels) + 0.05
    assert with_score.metrics["accuracy"] == pytest.approx(accuracy, abs=0.08)


def test_a_near_duplicate_is_no_neighbor_of_its_own_group():
    once = clusters()
    rows = np.tile(np.arange(len(once)), 2)
    twice = Examples(once.embeddings[rows], once.labels[rows], rows, once.classes, rows >= 0)
    expected, actual = (
        fit_model(examples).scorer.ranker.parameters.typical_distances for examples in (once, twice)
    )
    assert actual == pytest.approx(expected, abs=0.05)
