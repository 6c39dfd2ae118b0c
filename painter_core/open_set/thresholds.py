"""The least probability at which a name is given, as a function of the run's known share."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from painter_core.classifiers.contract import Matrix
from painter_core.open_set.rejection import Calibrated
from painter_core.recipes.recipe import VerdictGoals

_MIN_THRESHOLD = 0.5
_ERROR_MARGIN = 2
"""Probabilities spread evenly from 1 - 2 * (1 - precision) to 1 have a mean of `precision`."""
_KNOWN_SHARE_EXPONENT = 8
_ONE_SIDED_Z = 2.326  # 99%, because the search over all cuts would otherwise pick a lucky one


class NameThresholds(BaseModel, frozen=True):
    open_set: float
    """For a run with unknown artists. It follows from the precision alone."""
    closed_set: float
    """For a run with none. It is lower if held-out works reach the precision with less."""
    min_log_ratio: float | None = None
    """Set by `verdicts.unknown_named`."""

    @classmethod
    def fit(
        cls,
        calibrated: Calibrated,
        is_right: np.ndarray,
        is_known: np.ndarray,
        weights: Matrix,
        goals: VerdictGoals,
    ) -> Self:
        open_set = max(_MIN_THRESHOLD, 1 - _ERROR_MARGIN * (1 - goals.precision))
        closed_set = _find_threshold(
            calibrated.right_probabilities, is_right, weights * is_known, goals.precision
        )
        min_log_ratio = None
        if goals.unknown_named is not None:
            min_log_ratio = np.quantile(
                calibrated.log_ratios,
                1 - goals.unknown_named,
                weights=weights * ~is_known,
                method="inverted_cdf",
            ).item()
        return cls(
            open_set=open_set,
            closed_set=float(np.clip(closed_set, _MIN_THRESHOLD, open_set)),
            min_log_ratio=min_log_ratio,
        )

    def compute_threshold(self, known_share: float) -> float:
        """A catalog says little about unknown artists, so `closed_set` needs a share near 1."""
        closed_set_weight = known_share**_KNOWN_SHARE_EXPONENT
        return closed_set_weight * self.closed_set + (1 - closed_set_weight) * self.open_set

    def allows_name(self, probability: float, log_ratio: float, known_share: float) -> bool:
        if self.min_log_ratio is not None and log_ratio <= self.min_log_ratio:
            return False
        return probability >= self.compute_threshold(known_share)


def _find_threshold(
    probabilities: Matrix, is_right: np.ndarray, weights: Matrix, precision: float
) -> float:
    """Return the lowest cut above which a score test finds `precision` reached, or else 1."""
    cuts, tie_groups = np.unique(-probabilities.round(5), return_inverse=True)
    right, total, squares = (
        np.bincount(tie_groups, values).cumsum()
        for values in (weights * is_right, weights, weights**2)
    )
    margin = _ONE_SIDED_Z * np.sqrt(precision * (1 - precision) * squares)
    return float(np.min(-cuts[right > precision * total + margin] - 1e-5, initial=1))
