"""Metrics of a run's predictions against the true labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from painter_core.attribution.rows import Attribution
from painter_core.evaluation.results import Interval, WorkCountGroup

_BIN_COUNT = 15
_WORK_COUNT_GROUPS = {"1": (1, 1), "2–4": (2, 4), "5–19": (5, 19), "20+": (20, np.inf)}

Normalize = Callable[[str], str]
"""Maps a candidate's name to the spelling that the true labels use."""


def check_first_candidates(
    predictions: Sequence[Attribution], true_labels: Sequence[str], normalize: Normalize = str
) -> np.ndarray:
    pairs = zip(predictions, true_labels, strict=True)
    return np.array([normalize(row.candidates[0].name) == label for row, label in pairs], bool)


def check_named(predictions: Sequence[Attribution]) -> np.ndarray:
    return np.array([row.verdict == "attributed" for row in predictions], bool)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over 15 equal ranges of confidence."""
    bins = np.minimum((confidence * _BIN_COUNT).astype(int), _BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, weights=confidence - right)).sum() / len(right))


def compute_metrics(
    predictions: Sequence[Attribution],
    true_labels: Sequence[str],
    work_counts: Sequence[int],
    normalize: Normalize = str,
) -> dict[str, Any]:
    """Return fields of `Evaluation`. `work_counts` has each true label's number of learned works.

    Balanced accuracy and macro F1 average over the labels that occur in `true_labels`.
    """
    is_right = check_first_candidates(predictions, true_labels, normalize)
    is_named = check_named(predictions)
    counts = np.array(work_counts)
    names = [[normalize(candidate.name) for candidate in row.candidates] for row in predictions]
    actual, predicted = Counter(true_labels), Counter(candidates[0] for candidates in names)
    hits = Counter(label for label, hit in zip(true_labels, is_right, strict=True) if hit)
    probabilities = np.array([row.candidates[0].probability for row in predictions])
    return {
        "works": len(true_labels),
        "other_labels": int((counts == 0).sum()),
        "accuracy": _compute_share(is_right),
        "accuracy_interval": _compute_interval(is_right),
        "known_accuracy": _compute_share(is_right[counts > 0]),
        "top5": fmean(label in top for top, label in zip(names, true_labels, strict=True)),
        "balanced_accuracy": fmean(hits[label] / actual[label] for label in actual),
        "macro_f1": fmean(2 * hits[label] / (actual[label] + predicted[label]) for label in actual),
        "ece": calibration_error(probabilities, is_right),
        "named": _compute_share(is_named),
        "named_right": _compute_share(is_right[is_named]),
        "named_right_interval": _compute_interval(is_right[is_named]),
        "other_named": _compute_share(is_named[counts == 0]),
        "by_work_count": [
            WorkCountGroup(
                learned_works=name,
                works=len(outcomes),
                accuracy=outcomes.mean(),
                interval=confidence_interval(outcomes.mean(), len(outcomes)),
            )
            for name, (low, high) in _WORK_COUNT_GROUPS.items()
            if len(outcomes := is_right[(low <= counts) & (counts <= high)])
        ],
    }


def confidence_interval(accuracy: float, works: int) -> Interval:
    """Wilson's 95% interval."""
    from scipy.stats import binomtest

    low, high = binomtest(round(accuracy * works), works).proportion_ci(method="wilson")
    return float(low), float(high)


def _compute_share(outcomes: np.ndarray) -> float | None:
    return float(outcomes.mean()) if len(outcomes) else None


def _compute_interval(outcomes: np.ndarray) -> Interval | None:
    return confidence_interval(outcomes.mean(), len(outcomes)) if len(outcomes) else None
