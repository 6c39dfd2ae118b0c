"""Generated embeddings, and scorers fitted to them."""

from typing import NamedTuple

import numpy as np

from painter_core.classifiers.contract import Examples
from painter_core.classifiers.registry import classifier_named
from painter_core.open_set.fitting import fit_scorer
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.open_set.scorer import Scorer
from painter_core.open_set.verdicts import VerdictPolicy
from painter_core.recipes.loading import load_recipe

RIDGE = {"preprocess": "scale", "gamma": 0.2, "ridge": 0.3}


def clusters(classes=5, each=30, noise=1.0, seed=0, width=24):
    """The classes' centres do not depend on `seed`."""
    centres = np.random.default_rng(99).normal(size=(classes, width))
    labels = np.repeat(np.arange(classes), each)
    points = centres[labels] + noise * np.random.default_rng(seed).normal(size=(len(labels), width))
    return Examples(points.astype(np.float16), labels, np.arange(len(labels)), classes, labels >= 0)


def create_examples(embeddings, labels):
    """Every row is a distinct work, and may be held out."""
    groups = np.arange(len(labels))
    return Examples(embeddings.astype(np.float16), labels, groups, labels.max() + 1, labels >= 0)


class FittedModel(NamedTuple):
    """Its labels are the class indices, as text."""

    scorer: Scorer
    policy: VerdictPolicy
    metrics: dict

    def compute_accuracy(self, embeddings, labels):
        return np.mean(self.scorer.score(embeddings).logits.argmax(1) == labels)

    def decide_run(self, images, known_share=None):
        run = self.policy.summarize_run(images, known_share)
        return [self.policy.decide(image, run) for image in images]


def fit_model(examples, classifier="kernel-ridge", params=RIDGE, changes=(), texts=None):
    references = ReferenceIndex.fit(examples, examples.embeddings[:0], examples.embeddings[:1] + 99)
    recipe = load_recipe("default", changes)
    fitted = fit_scorer(classifier_named(classifier), params, examples, references, recipe, texts)
    labels, parameters = list(map(str, range(examples.classes))), fitted.ranker.parameters
    return FittedModel(
        Scorer(labels, fitted.classifier, references, fitted.ranker),
        VerdictPolicy("artist", parameters.known_share, parameters.thresholds),
        fitted.metrics,
    )
