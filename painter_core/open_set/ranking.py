"""Ranking labels with a conditional logit model (McFadden, 1974) over per-label features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from painter_core.classifiers.calibration import log_softmax
from painter_core.classifiers.contract import Indices, Matrix
from painter_core.open_set.neighbors import compute_neighbor_scores
from painter_core.open_set.zero_shot import ZeroShotScorer

_NEIGHBOR_COUNT = 10
_FITTED_LABEL_COUNT = 50
_L2_PENALTY = 1.0  # on the weights of standardized features, against a loss summed over samples
_WEIGHT_BOUNDS = {"classifier": (1e-2, None), "neighbor_zero_shot": (None, 0)}
"""Every other weight is non-negative."""


@dataclass(frozen=True)
class LabelFeatures:
    """The evidence for each label. Every array is (n_images, n_labels)."""

    values: dict[str, Matrix]
    """The keys are stored in `model.json`."""
    is_available: np.ndarray
    open_probabilities: Matrix | None
    """From `ZeroShotScores`, if the network has a text encoder."""

    def combine(self, weights: Mapping[str, float]) -> Matrix:
        """Return the logits by which labels are ranked."""
        logits = sum(weight * self.values[name] for name, weight in weights.items())
        return np.where(self.is_available, logits, -np.inf)


@dataclass(frozen=True)
class FeatureExtractor:
    work_labels: Indices
    count_exponent: float
    zero_shot: ZeroShotScorer | None

    def extract(
        self,
        embeddings: Matrix,
        classifier_scores: Matrix,
        distances: Matrix,
        work_counts: Indices,
        typical_distances: Matrix | None,
    ) -> LabelFeatures:
        """`distances` is (n_images, n_learned_works), and infinite for a work that is left out.

        `work_counts` and `typical_distances` broadcast to (n_images, n_labels).
        """
        is_available = np.broadcast_to(work_counts > 0, classifier_scores.shape)
        values = {"classifier": classifier_scores / work_counts.clip(1) ** self.count_exponent}
        if typical_distances is not None:
            values["neighbor"] = compute_neighbor_scores(
                distances, self.work_labels, typical_distances
            )
        if self.zero_shot is None:
            return LabelFeatures(values, is_available, None)
        scores = self.zero_shot.score(embeddings, is_available)
        count = min(_NEIGHBOR_COUNT, max(1, distances.shape[1] // 4))
        neighbors = np.sort(np.argpartition(distances, count)[:, :count], axis=1)
        values |= {
            "zero_shot_logit": scores.logits,
            "zero_shot_whitened": scores.whitened_logits,
            "zero_shot_probability": scores.probabilities,
            # If CLIP gives the nearest works the same name, the classifier has seen that evidence.
            "neighbor_zero_shot": self.zero_shot.average_neighbor_probabilities(neighbors),
        }
        return LabelFeatures(values, is_available, scores.open_probabilities)


def select_candidate_features(features: LabelFeatures, true_labels: Indices) -> Matrix:
    """Return the features of each image's true label, and then of its strongest other labels.

    The result is (n_images, at most 50, n_features), with NaN for an unavailable label.
    """
    preselection = np.zeros(features.is_available.shape)
    for name in features.values.keys() & {"classifier", "zero_shot_logit"}:
        preselection += features.values[name] / (features.values[name].std(1, keepdims=True) + 1e-9)
    preselection[~features.is_available] = -np.inf
    preselection[np.arange(len(true_labels)), true_labels] = np.inf
    columns = np.argsort(-preselection, axis=1)[:, :_FITTED_LABEL_COUNT]
    selected = np.stack([np.take_along_axis(v, columns, 1) for v in features.values.values()], 2)
    selected[~np.take_along_axis(features.is_available, columns, 1)] = np.nan
    return selected.astype(np.float32)


def fit_ranking_weights(
    names: list[str], candidate_features: Matrix, sample_weights: Matrix
) -> dict[str, float]:
    """Return the weights that minimize the log loss of `select_candidate_features`' output.

    Samples whose true label is unavailable only set the features' scales.
    """
    from scipy.optimize import minimize

    centered = np.nan_to_num(
        candidate_features - np.nanmean(candidate_features, axis=1, keepdims=True)
    )
    scales = centered.std((0, 1)) + 1e-6
    is_known = ~np.isnan(candidate_features[:, 0, 0])
    inputs, weights = (centered / scales)[is_known].astype(np.float64), sample_weights[is_known]
    mask = np.where(np.isnan(candidate_features[is_known, :, 0]), -np.inf, 0)
    prior = np.array([name == "classifier" for name in names], float)

    def compute_loss(coefficients: Matrix) -> tuple[float, Matrix]:
        log_probabilities = log_softmax(inputs @ coefficients + mask)
        residuals = np.exp(log_probabilities)
        residuals[:, 0] -= 1
        offset = coefficients - prior
        loss = _L2_PENALTY * offset @ offset / 2 - weights @ log_probabilities[:, 0]
        return loss, np.tensordot(residuals * weights[:, None], inputs) + _L2_PENALTY * offset

    bounds = [_WEIGHT_BOUNDS.get(name, (0, None)) for name in names]
    solution = minimize(compute_loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, (solution / scales).tolist(), strict=True))
