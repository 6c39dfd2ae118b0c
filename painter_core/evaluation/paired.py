"""The promotion test: two models on the same labelled paintings, which neither learned from."""

import math
from typing import NamedTuple

import numpy as np

from painter_core.database.models import TestResult

SIGNIFICANCE = 0.05
NON_INFERIORITY_MARGIN = 0.03
"""The share of the champion's right first candidates that a broader model may give up."""
NO_LOSS_MARGIN = 0.1
"""The same, if no net loss was observed. A small catalog could never prove the narrower one."""
_ONE_SIDED_Z = 1.645


class Outcomes(NamedTuple):
    """Each array has one entry for each painting. A label that the model lacks is not right."""

    is_right: np.ndarray
    is_named: np.ndarray

    @property
    def is_wrong_name(self) -> np.ndarray:
        return np.asarray(self.is_named & ~self.is_right)

    def misses_precision(self, precision: float) -> bool:
        return bool(self.is_wrong_name.sum() > (1 - precision) * self.is_named.sum())


class LabelChanges(NamedTuple):
    """Counts of the challenger's labels, relative to the champion's."""

    added: int = 0
    dropped: int = 0
    """Those that the catalog still has."""
    renamed: int = 0
    """Those that only the challenger spells as the catalog does."""


def compare_models(
    challenger: Outcomes, champion: Outcomes, changes: LabelChanges, precision: float
) -> TestResult:
    """`precision` is the share of names that should be right."""
    count = len(champion.is_right)
    if not count:
        return TestResult(False, "there is no labelled work that neither model learned from")
    wins, losses = _count_discordant(challenger.is_right, champion.is_right)
    scores = (
        f"first candidate right for {challenger.is_right.sum():,} against "
        f"{champion.is_right.sum():,} of {count:,} paintings, with "
        f"{challenger.is_wrong_name.sum():,} wrong names against {champion.is_wrong_name.sum():,}"
    )
    more_wrong, fewer_wrong = _count_discordant(challenger.is_wrong_name, champion.is_wrong_name)
    if challenger.misses_precision(precision) and _is_significant(more_wrong, fewer_wrong):
        return TestResult(False, f"it gives more wrong names: {scores}")
    if _is_significant(wins, losses):
        return TestResult(True, f"it is better: {scores} (p = {_test_mcnemar(wins, losses):.2g})")
    if changes.dropped:
        return TestResult(
            False, f"it drops {changes.dropped:,} labels, for no clear gain: {scores}"
        )

    # The upper 95% bound of the net loss, with z² added as in Wilson's interval.
    loss_bound = losses - wins + _ONE_SIDED_Z * math.sqrt(wins + losses + _ONE_SIDED_Z**2)
    margin = NO_LOSS_MARGIN if wins >= losses else NON_INFERIORITY_MARGIN
    is_non_inferior = loss_bound <= margin * champion.is_right.sum()
    if changes.renamed and (is_non_inferior or wins >= losses):
        return TestResult(True, f"it has today's spelling of {changes.renamed:,} labels: {scores}")
    has_fewer_wrong_names = champion.misses_precision(precision) and _is_significant(
        fewer_wrong, more_wrong
    )
    if not has_fewer_wrong_names and not changes.added:
        return TestResult(False, f"it is not clearly better: {scores}")
    gain = (
        "it gives fewer wrong names"
        if has_fewer_wrong_names
        else f"it adds {changes.added:,} labels"
    )
    if is_non_inferior:
        return TestResult(True, f"{gain} and is no less accurate: {scores}")
    return TestResult(False, f"{gain}, but is not shown to be as accurate: {scores}")


def _count_discordant(first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    return int((first & ~second).sum()), int((second & ~first).sum())


def _test_mcnemar(wins: int, losses: int) -> float:
    """Return the p-value of McNemar's exact test, one-sided."""
    from scipy.special import bdtrc

    return float(bdtrc(wins - 1, wins + losses, 0.5)) if wins else 1.0


def _is_significant(wins: int, losses: int) -> bool:
    return _test_mcnemar(wins, losses) < SIGNIFICANCE
