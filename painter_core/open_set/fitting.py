"""Fitting a `Scorer` on a catalog alone: the classifier, the ranking, and the rejection model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from painter_core.classifiers.contract import Classifier, Examples, Indices, Matrix
from painter_core.classifiers.geometry import in_blocks
from painter_core.classifiers.pipeline import Pipeline
from painter_core.classifiers.spaces import Params
from painter_core.classifiers.validation import HeldOut
from painter_core.open_set.holdout import Holdout, Holdouts, predict_holdouts
from painter_core.open_set.known_share import KnownShareEstimator, choose_prior_share
from painter_core.open_set.neighbors import TypicalDistances, fit_typical_distances
from painter_core.open_set.ranking import (
    FeatureExtractor,
    LabelFeatures,
    fit_ranking_weights,
    select_candidate_features,
)
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.open_set.rejection import extract_rejection_features, fit_rejection_model
from painter_core.open_set.scorer import OpenSetRanker, ScorerParameters
from painter_core.open_set.thresholds import NameThresholds
from painter_core.open_set.zero_shot import TextEmbeddings, ZeroShotScorer
from painter_core.progress import progress
from painter_core.recipes.recipe import Recipe

# The weight of the held-out clusters, against 1 - this for the held-out works.
_RANKING_CLUSTER_WEIGHT = 0.13
_REJECTION_CLUSTER_WEIGHT = 0.7
_THRESHOLD_CLUSTER_WEIGHT = 0.1
_SURROGATE_UNKNOWN_SHARE = 0.2


class HeldOutPredictions(NamedTuple):
    """For learned works, each scored without its near-duplicate group."""

    rows: Indices
    first_labels: Indices
    probabilities: Matrix
    """Of `first_labels`, given that the artist is known."""


class FittedScorer(NamedTuple):
    classifier: Pipeline
    ranker: OpenSetRanker
    predictions: HeldOutPredictions
    metrics: dict[str, float]


class _Samples(NamedTuple):
    """Held-out first candidates. Every array is (n_samples,)."""

    features: dict[str, Matrix]
    is_right: np.ndarray
    is_known: np.ndarray
    weights: Matrix


@dataclass(frozen=True)
class _HoldoutFeatures:
    examples: Examples
    references: ReferenceIndex
    extractor: FeatureExtractor
    typical_distances: TypicalDistances | None

    def iter_batches(self, holdout: Holdout) -> Iterator[tuple[HeldOut, LabelFeatures]]:
        """Yield features as they would be if each row's group had not been learned."""
        labels, label_count = self.extractor.work_labels, self.examples.classes
        for positions in in_blocks(np.arange(len(holdout.scores.rows))):
            batch = holdout.scores.where(positions)
            distances = self.references.compute_held_out_distances(batch.rows, holdout.groups)
            counts = [np.bincount(labels, row, label_count) for row in np.isfinite(distances)]
            typical = None
            if self.typical_distances:
                typical = np.tile(self.typical_distances.by_label, (len(positions), 1))
                own_label = np.arange(len(positions)), batch.labels
                typical[own_label] = self.typical_distances.by_work[batch.rows]
            embeddings = self.examples.embeddings[batch.rows]
            yield (
                batch,
                self.extractor.extract(
                    embeddings, batch.scores, distances, np.array(counts, np.intp), typical
                ),
            )


def fit_scorer(
    kind: type[Classifier],
    params: Params,
    examples: Examples,
    references: ReferenceIndex,
    recipe: Recipe,
    texts: TextEmbeddings | None = None,
    target: str = "artist",
) -> FittedScorer:
    """`examples` are the learned works of `references`, and then each augmented view of them."""
    work_count, label_count = references.learned[0], examples.classes
    with progress("Calibrating and fitting", 3) as advance:
        holdouts = predict_holdouts(kind, params, examples, references, recipe.search)
        advance(1)
        zero_shot = ZeroShotScorer.fit(texts, examples, work_count) if texts else None
        extractor = FeatureExtractor(examples.labels[:work_count], kind.count_exponent, zero_shot)
        typical = fit_typical_distances(examples, references) if recipe.nearness else None
        source = _HoldoutFeatures(examples, references, extractor, typical)
        weights = _fit_ranking(source, holdouts)

        works = _collect_samples(source, holdouts.works, weights)
        clusters = _collect_samples(source, holdouts.clusters, weights)
        unknown = (
            _collect_samples(source, holdouts.labels, weights)
            if holdouts.labels
            else _select_surrogate_unknowns(works)
        )
        shifted = _mix_samples(works, clusters, unknown, _REJECTION_CLUSTER_WEIGHT)
        rejection = fit_rejection_model(*shifted, label_count)
        calibrated = rejection.calibrate(shifted.features)
        mixed = _mix_samples(works, clusters, unknown, _THRESHOLD_CLUSTER_WEIGHT)
        parameters = ScorerParameters(
            count_exponent=kind.count_exponent,
            typical_distances=tuple(typical.by_label) if typical else None,
            ranking_weights=weights,
            rejection=rejection,
            known_share=KnownShareEstimator.fit(
                calibrated.log_ratios,
                shifted.is_known,
                shifted.weights,
                choose_prior_share(target, label_count),
            ),
            thresholds=NameThresholds.fit(calibrated, *mixed[1:], recipe.verdicts),
        )
        ranker = OpenSetRanker(parameters, extractor, recipe.verdicts.shortlist)
        predictions, log_loss = _predict_works(source, holdouts.works, ranker)
        del holdouts
        advance(1)
        classifier = Pipeline.fit(kind, examples, params)
        advance(1)
    metrics = {"accuracy": float(works.is_right.mean()), "log_loss": log_loss}
    return FittedScorer(classifier, ranker, predictions, metrics)


def _weigh_labels_equally(labels: Indices) -> Matrix:
    """Return sample weights with a mean of 1, so that prolific artists do not hide the tail."""
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels])


def _fit_ranking(source: _HoldoutFeatures, holdouts: Holdouts) -> dict[str, float]:
    candidate_features, weights = [], []
    for holdout, share in (
        (holdouts.works, 1 - _RANKING_CLUSTER_WEIGHT),
        (holdouts.clusters, _RANKING_CLUSTER_WEIGHT),
    ):
        weights.append(share * _weigh_labels_equally(holdout.scores.labels))
        for batch, features in source.iter_batches(holdout):
            candidate_features.append(select_candidate_features(features, batch.labels))
    names = list(features.values)
    return fit_ranking_weights(names, np.concatenate(candidate_features), np.concatenate(weights))


def _collect_samples(
    source: _HoldoutFeatures, holdout: Holdout, ranking_weights: dict[str, float]
) -> _Samples:
    parts, is_right, is_known = [], [], []
    for batch, features in source.iter_batches(holdout):
        logits = features.combine(ranking_weights)
        parts.append(extract_rejection_features(features, logits))
        is_right.append(logits.argmax(1) == batch.labels)
        is_known.append(features.is_available[np.arange(len(logits)), batch.labels])
    return _Samples(
        _concatenate_features(parts),
        np.concatenate(is_right),
        np.concatenate(is_known),
        _weigh_labels_equally(holdout.scores.labels),
    )


def _select_surrogate_unknowns(works: _Samples) -> _Samples:
    """Where no label can be left out, the works with the lowest scores stand in for unknowns."""
    scores = works.features["classifier_score"]
    is_low = scores <= np.quantile(scores, _SURROGATE_UNKNOWN_SHARE)
    features = {name: values[is_low] for name, values in works.features.items()}
    return _Samples(features, ~is_low[is_low], ~is_low[is_low], works.weights[is_low])


def _mix_samples(
    works: _Samples, clusters: _Samples, unknown: _Samples, cluster_weight: float
) -> _Samples:
    """Concatenate the samples, with the same total weight on the known and the unknown ones."""
    parts = works, clusters, unknown
    is_known = np.concatenate([part.is_known for part in parts])
    weights = np.concatenate(
        [(1 - cluster_weight) * works.weights, cluster_weight * clusters.weights, unknown.weights]
    )
    totals = np.bincount(is_known, weights, 2) + 1e-12
    return _Samples(
        _concatenate_features([part.features for part in parts]),
        np.concatenate([part.is_right for part in parts]),
        is_known,
        weights * len(works.weights) / totals[is_known.astype(int)],
    )


def _concatenate_features(parts: list[dict[str, Matrix]]) -> dict[str, Matrix]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _predict_works(
    source: _HoldoutFeatures, holdout: Holdout, ranker: OpenSetRanker
) -> tuple[HeldOutPredictions, float]:
    """Return the predictions, and the log loss of the works whose label has another work."""
    first_labels, first_probabilities, losses = [], [], []
    for batch, features in source.iter_batches(holdout):
        ranking, rows = ranker.rank_features(features), np.arange(len(batch.rows))
        first_labels.append(ranking.logits.argmax(1))
        first_probabilities.append(ranking.probabilities.max(1))
        true_probabilities = ranking.probabilities[rows, batch.labels]
        losses += list(
            -np.log(true_probabilities[features.is_available[rows, batch.labels]] + 1e-9)
        )
    predictions = HeldOutPredictions(
        holdout.scores.rows, np.concatenate(first_labels), np.concatenate(first_probabilities)
    )
    return predictions, float(sum(losses) / max(1, len(losses)))
