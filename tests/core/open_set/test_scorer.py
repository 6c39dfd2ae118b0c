"""The whole scorer on generated embeddings, where the artists outside the catalog are known."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from painter_core.classifiers.registry import CLASSIFIERS, LAST_LAYER, classifier_named
from painter_core.classifiers.spaces import first_guess
from tests.support.clusters import create_examples, fit_model

ARTIST_COUNT, WIDTH = 600, 48
WORK_COUNTS = {
    "long tail": np.maximum(1, 150 // np.arange(1, 201)),
    "five artists": np.full(5, 40),
}


def draw_works(artists, seed):
    """Artists belong to schools, so that an unknown one often has a known neighbor."""
    rng = np.random.default_rng(0)
    schools = rng.normal(size=(30, WIDTH))[rng.integers(30, size=ARTIST_COUNT)]
    centers = 0.7 * schools + 0.8 * rng.normal(size=(ARTIST_COUNT, WIDTH))
    noise = np.random.default_rng(seed).normal(size=(len(artists), WIDTH))
    return (centers[artists] + noise).astype(np.float16)


@cache
def fit_catalog(name, *changes):
    labels = np.repeat(np.arange(len(WORK_COUNTS[name])), WORK_COUNTS[name])
    return fit_model(create_examples(draw_works(labels, 1), labels), changes=changes)


def draw_run(name, known_share, size=1500):
    rng, counts = np.random.default_rng(2), WORK_COUNTS[name]
    known = rng.choice(len(counts), size, p=counts / counts.sum())
    unknown = rng.integers(len(counts), ARTIST_COUNT, size)
    artists = np.where(np.arange(size) < known_share * size, known, unknown)
    return artists, fit_catalog(name).scorer.score(draw_works(artists, 3)).images


def count_names(decisions, artists):
    """Return the numbers of right names and of all names."""
    pairs = zip(decisions, artists, strict=True)
    outcomes = [d.candidates[0].name == str(a) for d, a in pairs if d.verdict == "attributed"]
    return sum(outcomes), len(outcomes)


@pytest.mark.parametrize("known_share", [0, 0.1, 0.5, 1])
@pytest.mark.parametrize("name", WORK_COUNTS)
def test_names_reach_the_precision_at_any_known_share(name, known_share):
    artists, images = draw_run(name, known_share)
    right_count, name_count = count_names(fit_catalog(name).decide_run(images), artists)
    assert name_count - right_count <= max(2, 0.06 * name_count)
    if known_share == 1 or (name, known_share) == ("long tail", 0.5):
        assert right_count > 0.3 * known_share * len(artists)


@pytest.mark.parametrize("name", WORK_COUNTS)
@pytest.mark.parametrize("copy_count", [1, 20])
def test_names_reach_the_precision_in_runs_of_one_painting(name, copy_count):
    artists, images = draw_run(name, 0.2, size=200)
    decisions = [fit_catalog(name).decide_run([image] * copy_count)[0] for image in images]
    right_count, name_count = count_names(decisions, artists)
    assert name_count - right_count <= max(1, 0.06 * name_count)


@pytest.mark.parametrize(("known_share", "tolerance"), [(0.2, 0.35), (0.5, 0.2), (1, 0.1)])
def test_probabilities_add_up_to_the_number_of_right_first_candidates(known_share, tolerance):
    """Calibration expects a domain shift. There is none here, so a low share is overestimated."""
    artists, images = draw_run("long tail", known_share)
    first = [decision.candidates[0] for decision in fit_catalog("long tail").decide_run(images)]
    right_count = sum(c.name == str(a) for c, a in zip(first, artists, strict=True))
    assert sum(c.probability for c in first) == pytest.approx(right_count, rel=tolerance)


def test_an_artist_with_one_work_can_be_the_first_candidate():
    artists = np.arange(100, 200)
    assert fit_catalog("long tail").compute_accuracy(draw_works(artists, 4), artists) > 0.3


def test_unknown_named_limits_names_even_at_a_known_share_of_one():
    artists = np.arange(200, ARTIST_COUNT)
    unlimited, limited = (
        count_names(model.decide_run(model.scorer.score(draw_works(artists, 5)).images, 1), artists)
        for model in (
            fit_catalog("long tail"),
            fit_catalog("long tail", "verdicts.unknown_named=0.005"),
        )
    )
    assert limited[1] <= 0.02 * len(artists) and limited[1] < unlimited[1]


def test_a_remote_image_is_unknown():
    model = fit_catalog("five artists")
    images = model.scorer.score(np.random.default_rng(0).normal(0, 9, (20, WIDTH))).images
    assert {(d.verdict, d.probability_other) for d in model.decide_run(images, 1)} == {
        ("unknown", 1)
    }


def test_labels_that_are_noise_get_no_name():
    rng = np.random.default_rng(0)
    model = fit_model(create_examples(rng.normal(size=(300, WIDTH)), np.arange(300) % 3))
    images = model.scorer.score(rng.normal(size=(200, WIDTH))).images
    assert "attributed" not in {decision.verdict for decision in model.decide_run(images, 1)}


def test_scores_do_not_depend_on_the_batch():
    scorer, embeddings = fit_catalog("long tail").scorer, draw_works(np.arange(0, 600, 30), 6)
    alone = [scorer.score(row[None]).images[0] for row in embeddings]
    assert alone == scorer.score(embeddings).images


def check_probabilities(work_counts, known_share, classifier="kernel-ridge"):
    labels = np.repeat(np.arange(len(work_counts)), work_counts)
    params = first_guess(classifier_named(classifier).space)
    model = fit_model(create_examples(draw_works(labels, 1), labels), classifier, params)
    images = model.scorer.score(draw_works(np.arange(8), 2)).images
    for decision in model.decide_run(images, known_share):
        probabilities = [candidate.probability for candidate in decision.candidates]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) + decision.probability_other == pytest.approx(1, abs=1e-5)
        assert decision.reason


@settings(max_examples=25)
@given(
    st.lists(st.integers(1, 6), min_size=2, max_size=5).filter(lambda counts: sum(counts) >= 4),
    st.none() | st.floats(0, 1),
)
def test_any_small_catalog_gives_ordered_probabilities_that_sum_to_one(work_counts, known_share):
    check_probabilities(work_counts, known_share)


@pytest.mark.parametrize("work_counts", [(12, 3, 1, 1, 1), (3, 1), (1, 1, 1, 1)])
@pytest.mark.parametrize("classifier", sorted(CLASSIFIERS.keys() - {LAST_LAYER}))
def test_every_classifier_learns_labels_with_one_work(classifier, work_counts):
    check_probabilities(work_counts, None, classifier)
