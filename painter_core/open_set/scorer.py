"""The one path from embeddings to scores, for training, evaluation and attribution alike."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel

from painter_core.classifiers.calibration import about_median, log_softmax
from painter_core.classifiers.contract import Indices, Matrix
from painter_core.classifiers.pipeline import Pipeline
from painter_core.open_set.known_share import KnownShareEstimator
from painter_core.open_set.ranking import FeatureExtractor, LabelFeatures
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.open_set.rejection import RejectionModel, extract_rejection_features
from painter_core.open_set.thresholds import NameThresholds
from painter_core.open_set.verdicts import ImageScores, Override, Verdict

CANDIDATE_COUNT = 5
MAX_OOD_SCORE = 0.995
_NEIGHBORHOOD_SIZE = 3
_LABELS_PER_CLASSIFIER_RANK = 50  # a name needs the classifier's first rank, or its top 2%


class ScorerParameters(BaseModel, frozen=True):
    """What `fit_scorer` learns, as it is stored in `model.json`."""

    count_exponent: float
    typical_distances: tuple[float, ...] | None
    """For each label, if the recipe has `nearness`."""
    ranking_weights: dict[str, float]
    rejection: RejectionModel
    known_share: KnownShareEstimator
    thresholds: NameThresholds


class Ranking(NamedTuple):
    logits: Matrix
    probabilities: Matrix
    """Both are (n_images, n_labels). These are given that the artist is one of the model's."""
    is_zero_shot_only: np.ndarray
    """CLIP reads a name that is written in a picture, so the classifier must support a name too."""
    log_ratios: Matrix | None = None
    legacy_verdicts: list[Verdict] | None = None


class Ranker(Protocol):
    @property
    def shortlist_probability(self) -> float: ...

    def rank(
        self, embeddings: Matrix, classifier_scores: Matrix, distances: Matrix, ood_scores: Matrix
    ) -> Ranking:
        """`distances` is (n_images, n_learned_works)."""


@dataclass(frozen=True)
class OpenSetRanker:
    parameters: ScorerParameters
    extractor: FeatureExtractor
    shortlist_probability: float

    def rank(
        self, embeddings: Matrix, classifier_scores: Matrix, distances: Matrix, ood_scores: Matrix
    ) -> Ranking:
        typical = self.parameters.typical_distances
        ranking = self.rank_features(
            self.extractor.extract(
                embeddings,
                classifier_scores,
                distances,
                self._work_counts,
                None if typical is None else np.array(typical),
            )
        )
        # A zero-shot logit has an offset for each image, which a heat map must not see.
        return ranking._replace(logits=about_median(ranking.logits))

    def rank_features(self, features: LabelFeatures) -> Ranking:
        logits = features.combine(self.parameters.ranking_weights)
        first = np.arange(len(logits)), logits.argmax(1)
        rejection_features = extract_rejection_features(features, logits)
        calibrated = self.parameters.rejection.calibrate(rejection_features)

        # The other labels share what the first does not get, and none may overtake it.
        other_logits = logits.copy()
        other_logits[first] = np.finfo(float).min  # finite, for a holdout with one label
        probabilities = np.exp(log_softmax(other_logits))
        second_share = probabilities.max(1)
        right = np.maximum(calibrated.right_probabilities, second_share / (1 + second_share))
        probabilities *= 1 - right[:, None]
        probabilities[first] = right

        scores = features.values["classifier"]
        better_counts = (scores > scores[first][:, None]).sum(1)
        is_unsupported = better_counts * _LABELS_PER_CLASSIFIER_RANK >= scores.shape[1]
        is_zero_shot_only = is_unsupported & (self.extractor.zero_shot is not None)
        return Ranking(logits, probabilities, is_zero_shot_only, calibrated.log_ratios)

    @cached_property
    def _work_counts(self) -> Indices:
        return np.bincount(self.extractor.work_labels)


class ScoredBatch(NamedTuple):
    images: list[ImageScores]
    logits: Matrix
    """(n_images, n_labels)"""
    distances: Matrix
    """(n_images, n_indexed_works), squared."""


@dataclass(frozen=True)
class Scorer:
    labels: Sequence[str]
    classifier: Pipeline
    references: ReferenceIndex
    ranker: Ranker

    def score(self, embeddings: Matrix) -> ScoredBatch:
        """Score one batch. `VerdictPolicy` turns the result into verdicts, once a run is whole."""
        distances = self.references.distances(embeddings)
        learned_distances = distances[:, : self.references.learned[0]]
        ood_scores = self.references.remoteness(embeddings, learned_distances.min(1))
        classifier_scores = self.classifier.scores(embeddings)
        ranking = self.ranker.rank(embeddings, classifier_scores, learned_distances, ood_scores)
        candidates = np.argsort(-ranking.logits, axis=1, kind="stable")[:, :CANDIDATE_COUNT]
        nearest = np.argpartition(learned_distances, _NEIGHBORHOOD_SIZE, axis=1)
        neighborhoods = np.sort(nearest[:, :_NEIGHBORHOOD_SIZE]).astype(np.int32)
        images = [
            self._describe_image(ranking, row, labels, float(ood_scores[row]), neighborhoods[row])
            for row, labels in enumerate(candidates)
        ]
        return ScoredBatch(images, ranking.logits, distances)

    def _describe_image(
        self,
        ranking: Ranking,
        row: int,
        labels: Indices,
        ood_score: float,
        neighborhood: np.ndarray,
    ) -> ImageScores:
        # Rounded, so that float64's last bits do not make a result depend on its batch.
        probabilities = ranking.probabilities[row, labels].round(6)
        preceding = np.cumsum(probabilities) - probabilities
        override: Override | None = "zero_shot_only" if ranking.is_zero_shot_only[row] else None
        log_ratios, verdicts = ranking.log_ratios, ranking.legacy_verdicts
        return ImageScores(
            names=tuple(self.labels[label] for label in labels),
            probabilities=tuple(probabilities.tolist()),
            shortlist_length=int((preceding <= self.ranker.shortlist_probability).sum()),
            ood_score=round(ood_score, 4),
            neighborhood=zlib.crc32(neighborhood.tobytes()),
            log_ratio=None if log_ratios is None else round(float(log_ratios[row]), 5),
            legacy_verdict=verdicts[row] if verdicts else None,
            override="out_of_distribution" if ood_score > MAX_OOD_SCORE else override,
        )
