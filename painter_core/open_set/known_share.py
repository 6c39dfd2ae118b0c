"""Estimating the share of a run's images that are by the model's artists.

This is label shift estimation from likelihood ratios (Saerens et al., 2002), as a posterior on a
grid. A real collection also holds whole schools that are easier to reject than any left-out
label, and they would drive a two-class estimate to 0. So the ratios count only above a cutoff, and
the share of unknown works that resemble left-out labels is a nuisance parameter.
"""

from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from painter_core.classifiers.contract import Indices, Matrix
from painter_core.errors import UsageError

_SHARE_EDGES = np.concatenate([[0], 1 / (1 + np.exp(-np.linspace(-8, 8, 321))), [1]])
_SHARES = (_SHARE_EDGES[1:] + _SHARE_EDGES[:-1]) / 2
_NEAR_UNKNOWN_SHARES = np.linspace(0.05, 1, 8)
_LOG_RATIO_STEP = 0.05
_MAX_LOG_RATIO = 12
_MAX_EFFECTIVE_IMAGE_COUNT = 300
"""The likelihood is tempered: past this many images, the error is bias and no longer falls."""
_PRIOR_SHARE_RANGE = (0.1, 0.5)
_HALF_COVERAGE_LABEL_COUNT = 1000  # about so many artists made half of a museum's paintings


class KnownShareEstimator(BaseModel, frozen=True):
    prior_share: float = Field(gt=0, lt=1)
    """The estimate for a run of one image."""
    cutoff: float
    known_above: float = Field(ge=0, le=1)
    unknown_above: float = Field(ge=0, lt=1)
    """The shares of held-out known and unknown works whose log ratio is above `cutoff`."""

    @classmethod
    def fit(
        cls, log_ratios: Matrix, is_known: np.ndarray, weights: Matrix, prior_share: float
    ) -> Self:
        unknown_weights, known_weights = weights * ~is_known, weights * is_known
        cutoff = np.quantile(log_ratios, 0.5, weights=unknown_weights, method="inverted_cdf")
        is_above = log_ratios > cutoff
        return cls(
            prior_share=prior_share,
            cutoff=float(cutoff),
            known_above=known_weights[is_above].sum() / (known_weights.sum() + 1e-6),
            unknown_above=unknown_weights[is_above].sum() / unknown_weights.sum(),
        )

    def estimate(self, log_ratios: Matrix, groups: Indices) -> float:
        """Return the posterior mean of the share, under a Beta(a, 1) prior.

        Images in one of `groups` may show one painting, so they are not independent evidence. The
        group with the greatest ratio is left out, so that no image raises its own prior.
        """
        is_kept = groups != groups[log_ratios.argmax()] if len(groups) else np.zeros(0, bool)
        log_ratios, group_count = log_ratios[is_kept], len(np.unique(groups[is_kept]))
        above = log_ratios[log_ratios > self.cutoff].clip(None, _MAX_LOG_RATIO)
        steps, counts = np.unique(np.round(above / _LOG_RATIO_STEP), return_counts=True)
        known, unknown = _SHARES[:, None], 1 - _SHARES[:, None]
        near_unknown = unknown * _NEAR_UNKNOWN_SHARES
        densities = known[..., None] * np.exp(steps * _LOG_RATIO_STEP) + near_unknown[..., None]
        below = 1 - known * self.known_above - near_unknown * self.unknown_above
        log_likelihood = np.log(densities) @ counts + (len(log_ratios) - len(above)) * np.log(below)
        effective_count = group_count / (1 + group_count / _MAX_EFFECTIVE_IMAGE_COUNT)
        log_likelihood *= effective_count / max(1, len(log_ratios))
        prior = np.diff(_SHARE_EDGES ** (self.prior_share / (1 - self.prior_share)))
        posterior = prior * np.exp(log_likelihood - log_likelihood.max()).sum(1)
        return round(float(posterior @ _SHARES / posterior.sum()), 4)


def choose_prior_share(target: str, label_count: int) -> float:
    """A catalog holds most styles or genres, but few of all artists."""
    coverage = label_count / (label_count + _HALF_COVERAGE_LABEL_COUNT) if target == "artist" else 1
    return float(np.clip(coverage, *_PRIOR_SHARE_RANGE))


def check_known_share(known_share: float | None, *, is_supported: bool) -> None:
    if known_share is not None and not 0 <= known_share <= 1:
        raise UsageError(
            f"known_share is {known_share}, which is not between 0 and 1.",
            "Give a share such as 0.4, or leave it out to have it estimated.",
        )
    if known_share is not None and not is_supported:
        raise UsageError(
            "This model was trained before 0.8.0, and cannot use known_share.",
            "Leave it out, or run `painter train` again.",
        )


def compute_known_probabilities(log_ratios: Matrix | float, known_share: float) -> Matrix:
    """Apply Bayes' rule: return the probability that each image is by a known artist."""
    odds = known_share * np.exp(np.clip(log_ratios, -50, 50))
    return np.asarray(odds / (odds + (1 - known_share)))
