"""Scoring with the parameters that model formats 1 to 7 store. Nothing here is fitted any more.

Field names are the stored keys.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, PositiveFloat

from painter_core.classifiers.calibration import about_median, log_softmax
from painter_core.classifiers.contract import Indices, Matrix
from painter_core.classifiers.geometry import lengths
from painter_core.open_set.neighbors import find_nearest_per_label
from painter_core.open_set.reference_index import ReferenceIndex
from painter_core.open_set.scorer import MAX_OOD_SCORE, Ranking
from painter_core.open_set.verdicts import Verdict

_NEIGHBOR_COUNT = 10
_NEIGHBOR_CONTRAST_WEIGHT = 8
_NEAREST_DISTANCE_COLUMN = 2


class LegacyCalibration(BaseModel, frozen=True):
    """A softmax whose logits are linear in the scores up to `knee`, and logarithmic above."""

    temperature: PositiveFloat
    knee: PositiveFloat

    def compute_probabilities(self, scores: Matrix) -> Matrix:
        logits = self.knee * np.arcsinh(about_median(scores) / self.knee) / self.temperature
        return np.exp(log_softmax(logits))


class LegacyNeighborScore(BaseModel, frozen=True):
    weight: float
    usual: tuple[float, ...]
    """Each label's mean log distance from a work to the nearest other one."""


class LegacyThresholds(BaseModel, frozen=True):
    weights: tuple[float, ...] = Field(min_length=3, max_length=7)
    """Of the first columns of the rejection features. Their sum is the known-class score."""
    least_nearest: float | None = None
    name_nearest: float | None = None
    """The floor of the nearest log distance, and the greatest one that allows a name."""
    name_support: float
    name_probability: float
    unknown_support: float
    shortlist_probability: float

    def choose_verdict(self, probability: float, features: Matrix, ood_score: float) -> Verdict:
        if self.least_nearest is not None:
            features[_NEAREST_DISTANCE_COLUMN] = max(
                features[_NEAREST_DISTANCE_COLUMN], self.least_nearest
            )
        known_score = float(np.dot(features[: len(self.weights)], self.weights))
        if known_score < self.unknown_support or ood_score > MAX_OOD_SCORE:
            return "unknown"
        is_confident = probability >= self.name_probability and known_score >= self.name_support
        is_near = (
            self.name_nearest is None or features[_NEAREST_DISTANCE_COLUMN] <= self.name_nearest
        )
        return "attributed" if is_confident and is_near else "uncertain"


@dataclass(frozen=True)
class LegacyZeroShot:
    """`repute.safetensors`, in formats 6 and 7."""

    names: Matrix
    """(width, n_labels, n_prompts), scaled to give logits. Format 6 lacks the last axis."""
    works: Matrix
    """(n_learned_works, width): their CLIP projections."""
    weight: Matrix
    softness: Matrix = field(default_factory=lambda: np.ones(1))
    """The temperature of the log-mean-exp over prompts."""

    def compute_logits(self, embeddings: Matrix) -> Matrix:
        logits = np.tensordot(self._extract_directions(embeddings), self._prompt_embeddings, 1)
        best = logits.max(2)
        shares = np.exp((logits - best[..., None]) / self.softness)
        return np.asarray(best + self.softness * np.log(shares.mean(2)))

    def compute_bonus(self, logits: Matrix, distances: Matrix) -> Matrix:
        """Return the term that is added to the classifier's scores."""
        count = min(_NEIGHBOR_COUNT, len(self.works) - 1)
        neighbors = np.sort(np.argpartition(distances, count)[:, :count], axis=1)
        directions = (self._extract_directions(self.works[rows]) for rows in neighbors.T)
        total = sum(np.exp(log_softmax(batch @ self._mean_embeddings)) for batch in directions)
        contrast = np.exp(log_softmax(logits)) - total / count
        return self.weight * about_median(logits + _NEIGHBOR_CONTRAST_WEIGHT * contrast)

    def _extract_directions(self, embeddings: Matrix) -> Matrix:
        projections = embeddings[:, -len(self.names) :].astype(np.float64)
        return np.asarray(projections / np.sqrt(lengths(projections) + 1e-12)[:, None])

    @cached_property
    def _prompt_embeddings(self) -> Matrix:
        return np.ascontiguousarray(np.atleast_3d(self.names), np.float64)

    @cached_property
    def _mean_embeddings(self) -> Matrix:
        return np.asarray(self._prompt_embeddings.mean(2))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))


@dataclass(frozen=True)
class LegacyRanker:
    references: ReferenceIndex
    work_labels: Indices
    calibration: LegacyCalibration
    thresholds: LegacyThresholds
    neighbor_score: LegacyNeighborScore | None
    zero_shot: LegacyZeroShot | None

    @property
    def shortlist_probability(self) -> float:
        return self.thresholds.shortlist_probability

    def rank(
        self, embeddings: Matrix, classifier_scores: Matrix, distances: Matrix, ood_scores: Matrix
    ) -> Ranking:
        scores, first_labels = classifier_scores, classifier_scores.argmax(1)
        zero_shot_features = np.zeros((len(scores), 2))
        if self.neighbor_score:
            nearest = find_nearest_per_label(distances, self.work_labels)
            margins = about_median(np.array(self.neighbor_score.usual) - nearest)
            scores = scores + self.neighbor_score.weight * margins
        if self.zero_shot:
            logits = self.zero_shot.compute_logits(embeddings)
            scores = scores + self.zero_shot.compute_bonus(logits, distances)
            is_first = np.arange(logits.shape[1]) == first_labels[:, None]
            lead = logits[is_first] - logits.max(1, where=~is_first, initial=-np.inf)
            zero_shot_features = np.column_stack([logits.mean(1), -np.logaddexp(0, -lead)])
        second_scores, best_scores = np.partition(classifier_scores, -2, axis=1)[:, -2:].T
        features = np.column_stack(
            [
                best_scores,
                second_scores,
                np.log(distances.min(1) + 1e-3),
                np.log(self.references.from_centre(embeddings) + 1e-3),
                [
                    _compute_r_precision(row, self.work_labels == label)
                    for row, label in zip(distances, first_labels, strict=True)
                ],
                zero_shot_features,
            ]
        )
        probabilities = self.calibration.compute_probabilities(scores).round(6)
        verdicts = map(self.thresholds.choose_verdict, probabilities.max(1), features, ood_scores)
        is_zero_shot_only = bool(self.zero_shot) & (scores.argmax(1) != first_labels)
        return Ranking(scores, probabilities, is_zero_shot_only, legacy_verdicts=list(verdicts))


def _compute_r_precision(distances: Matrix, has_label: np.ndarray) -> float:
    """Return the share of a label's n works that are among the n nearest of all."""
    rank = int(has_label.sum()) - 1
    return float(np.mean(distances[has_label] <= np.partition(distances, rank)[rank]))
