"""Calibrating the first candidate against three outcomes: right, wrong, or an unknown artist.

Two logistic models give the likelihood ratios of "right" and of "wrong, by a known artist" against
"unknown". Left-out labels understate how alike an unknown artist can be: a catalog rarely holds
both a master and the pupil. So a share of unknown works is modeled as look-alikes, which resemble
right ones in everything but their zero-shot scores.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from painter_core.classifiers.calibration import log_softmax
from painter_core.classifiers.contract import Matrix
from painter_core.open_set.ranking import LabelFeatures

RejectionFeatures = Mapping[str, Matrix]
"""Each array is (n_images,). The keys are stored in `model.json`."""

_MAX_LOG_ODDS = 30
_PSEUDO_COUNT = 0.5  # of label smoothing, so that few samples do not justify certainty
_UNSEEN_LOOK_ALIKES = 2  # as in Laplace's rule: this many among the next n_labels + 2 artists
_ZERO_SHOT_LOOK_ALIKE_SHARE = 0.15
_MIN_ZERO_SHOT_AUC = 0.6
_ZERO_SHOT_FEATURE = "open_probability"


class Calibrated(NamedTuple):
    """Each is (n_images,)."""

    log_ratios: Matrix
    """log p(image | known artist) - log p(image | unknown artist)"""
    right_probabilities: Matrix
    """That the first candidate is right, given that the artist is known."""


class LogisticModel(BaseModel, frozen=True):
    intercept: float = 0.0
    weights: dict[str, float] = {}
    ranges: dict[str, tuple[float, float]] = {}
    """Features are clipped to what the fit saw, so that it never extrapolates."""

    def compute_log_odds(self, features: RejectionFeatures) -> Matrix:
        log_odds = np.full(len(features["log_probability"]), self.intercept)
        for name, weight in self.weights.items():
            log_odds += weight * features[name].clip(*self.ranges[name])
        return log_odds


class RejectionModel(BaseModel, frozen=True):
    right: LogisticModel
    wrong: LogisticModel
    zero_shot: LogisticModel
    look_alike_share: float = Field(gt=0, lt=1)

    def calibrate(self, features: RejectionFeatures) -> Calibrated:
        right, wrong, zero_shot = (
            model.compute_log_odds(features) for model in (self.right, self.wrong, self.zero_shot)
        )
        share = self.look_alike_share
        # With few labels, the left-out ones also overstate what the zero-shot scores can tell.
        zero_shot *= 1 - share
        known = np.logaddexp(right, wrong)
        unknown = np.logaddexp(np.log1p(-share), np.log(share) + right - zero_shot)
        return Calibrated(known - unknown, np.exp(right - known))


def extract_rejection_features(features: LabelFeatures, logits: Matrix) -> dict[str, Matrix]:
    """Describe the first candidate under `logits`, which are (n_images, n_labels)."""
    first = np.arange(len(logits)), logits.argmax(1)
    log_probability = log_softmax(logits)[first]
    other_scores = np.where(features.is_available, features.values["classifier"], -np.inf)
    score, other_scores[first] = other_scores[first], -np.inf
    rival_score = other_scores.max(1)
    log_odds = log_probability - np.log(np.exp(-_MAX_LOG_ODDS) - np.expm1(log_probability))
    extracted = {
        "log_probability": log_probability,
        "log_odds": log_odds,
        "classifier_score": score,
        "rival_classifier_score": np.where(np.isfinite(rival_score), rival_score, score),
    }
    if (probabilities := features.open_probabilities) is None:
        return extracted
    return extracted | {
        _ZERO_SHOT_FEATURE: probabilities[first],
        "label_log_mass": np.log(probabilities.sum(1) + 1e-12),
    }


def fit_rejection_model(
    features: RejectionFeatures,
    is_right: np.ndarray,
    is_known: np.ndarray,
    weights: Matrix,
    label_count: int,
) -> RejectionModel:
    """The known and the unknown samples' `weights` must have equal sums."""
    from sklearn.metrics import roc_auc_score

    right_or_unknown = np.where(is_right | ~is_known, weights, 0)
    zero_shot, share = LogisticModel(), _UNSEEN_LOOK_ALIKES / (label_count + _UNSEEN_LOOK_ALIKES)
    if is_right.any() and _ZERO_SHOT_FEATURE in features:
        values = features[_ZERO_SHOT_FEATURE]
        # Labels that are codes tell CLIP nothing.
        if roc_auc_score(is_right, values, sample_weight=right_or_unknown) >= _MIN_ZERO_SHOT_AUC:
            balance = np.where(is_right, weights[~is_known].sum() / weights[is_right].sum(), 1)
            zero_shot = _fit_logistic(
                {_ZERO_SHOT_FEATURE: values}, is_right, balance * right_or_unknown
            )
            share += (1 - share) * _ZERO_SHOT_LOOK_ALIKE_SHARE
    return RejectionModel(
        right=_fit_logistic(features, is_right, right_or_unknown),
        wrong=_fit_logistic(features, is_known & ~is_right, np.where(is_right, 0, weights)),
        zero_shot=zero_shot,
        look_alike_share=share,
    )


def _fit_logistic(
    features: RejectionFeatures, targets: np.ndarray, weights: Matrix
) -> LogisticModel:
    from sklearn.linear_model import LogisticRegression

    inputs = np.column_stack(list(features.values()))
    means, scales = inputs.mean(0), inputs.std(0) + 1e-6
    smoothed = targets * weights, ~targets * weights
    fitted = LogisticRegression(solver="newton-cholesky").fit(
        np.tile((inputs - means) / scales, (2, 1)),
        np.repeat([True, False], len(inputs)),
        np.concatenate(smoothed) + _PSEUDO_COUNT * np.tile(weights, 2) / weights.sum(),
    )
    coefficients = fitted.coef_[0] / scales
    return LogisticModel(
        intercept=fitted.intercept_[0] - coefficients @ means,
        weights=dict(zip(features, coefficients.tolist(), strict=True)),
        ranges={name: (values.min(), values.max()) for name, values in features.items()},
    )
