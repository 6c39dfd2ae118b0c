import numpy as np
import pytest

from painter_core.open_set.zero_shot import TextEmbeddings, ZeroShotScorer, select_rival_names
from tests.support.clusters import clusters, create_examples, fit_model

LABEL_COUNT, WIDTH = 12, 32
NAME_LENGTH = 0.2  # CLIP's cosines between texts and images are about this small


def create_names(seed, count=LABEL_COUNT):
    vectors = np.random.default_rng(seed).normal(size=(count, WIDTH))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def create_texts(seed):
    labels, rivals = create_names(seed), create_names(99, 50)
    return TextEmbeddings(NAME_LENGTH * labels, NAME_LENGTH * rivals, (WIDTH,))


def create_works(seed, each=8, noise=2.0):
    """Each embedding ends with a noisy copy of its label's name in `create_names(0)`."""
    works = clusters(LABEL_COUNT, each, noise=noise, seed=seed)
    offsets = np.random.default_rng([seed, 1]).normal(0, 0.4, (len(works), WIDTH))
    projections = create_names(0)[works.labels] + offsets
    return create_examples(np.hstack([works.embeddings, projections]), works.labels)


def compute_accuracy(texts):
    new = create_works(2, 80, noise=4.0)
    return fit_model(create_works(1), texts=texts).compute_accuracy(new.embeddings, new.labels)


def test_informative_names_improve_works_unlike_the_catalog():
    assert compute_accuracy(create_texts(0)) > compute_accuracy(None) + 0.05


@pytest.mark.parametrize("seed", range(1, 4))
def test_uninformative_names_do_no_harm(seed):
    assert compute_accuracy(create_texts(seed)) > compute_accuracy(None) - 0.02


def test_a_matching_rival_lowers_the_open_probability_and_not_the_ranking():
    works, texts = create_works(1), create_texts(0)
    image, is_available = create_names(0)[:1], np.ones((1, LABEL_COUNT), bool)
    alone, contested = (
        ZeroShotScorer.fit(texts._replace(rivals=rivals), works, len(works)).score(
            image, is_available
        )
        for rivals in (texts.rivals, np.vstack([texts.rivals, 1.3 * texts.labels[:1]]))
    )
    assert alone.open_probabilities[0, 0] > 0.9 and contested.open_probabilities[0, 0] < 0.1
    np.testing.assert_allclose(alone.probabilities, contested.probabilities)


def test_a_left_out_label_takes_no_probability():
    works = create_works(1)
    scorer = ZeroShotScorer.fit(create_texts(0), works, len(works))
    scorer = ZeroShotScorer.from_bytes(scorer.to_bytes())
    scores = scorer.score(works.embeddings[:1], np.arange(LABEL_COUNT)[None] > 0)
    assert scores.probabilities[0, 0] == scores.open_probabilities[0, 0] == 0
    assert scores.probabilities.sum() == pytest.approx(1)


def test_two_clips_average_their_logits():
    works, texts = create_works(1), create_texts(0)
    doubled = create_examples(
        np.hstack([works.embeddings, 7 * works.embeddings[:, -WIDTH:]]), works.labels
    )
    both = TextEmbeddings(np.tile(texts.labels, 2), np.tile(texts.rivals, 2), (WIDTH, WIDTH))
    is_available = np.ones((len(works), LABEL_COUNT), bool)
    expected, actual = (
        ZeroShotScorer.fit(t, e, len(e)).score(e.embeddings, is_available).logits
        for t, e in ((texts, works), (both, doubled))
    )
    np.testing.assert_allclose(actual, expected, atol=0.02)


def test_the_zero_shot_score_alone_gives_no_name():
    model = fit_model(create_works(1, 30, noise=1.0), texts=create_texts(0))
    images = create_works(2, 5, noise=1.0)
    embeddings = images.embeddings[images.labels > 0]
    embeddings[:, -WIDTH:] = create_names(0)[0]
    decisions = model.decide_run(model.scorer.score(embeddings).images, known_share=1)
    classifier_labels = model.scorer.classifier.scores(embeddings).argmax(1)
    misled = [
        decision.verdict
        for decision, label in zip(decisions, classifier_labels, strict=True)
        if decision.candidates[0].name == "0" and label != 0
    ]
    assert misled and "attributed" not in misled


def test_rivals_exclude_every_spelling_of_a_label():
    rivals = select_rival_names(["Cézanne, Paul", "claude monet"])
    assert "Camille Pissarro" in rivals
    assert not {"Paul Cezanne", "Claude Monet"} & set(rivals)
