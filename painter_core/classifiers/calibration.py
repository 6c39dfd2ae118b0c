"""Temperature scaling, by which a search compares the log loss of uncalibrated scores."""

import numpy as np

from painter_core.classifiers.contract import Indices, Matrix

_MAX_SCORE_COUNT = 1_000_000


def compute_calibrated_log_loss(scores: Matrix, labels: Indices) -> float:
    """Return the log loss of softmax(scores / temperature) at the best temperature."""
    from scipy.optimize import minimize_scalar

    # As in Platt's method: n right answers justify odds of about n to 1, not certainty.
    smoothing = 1 / (len(labels) + 2)
    sample = slice(None, None, 1 + scores.size // _MAX_SCORE_COUNT)
    centered, labels = about_median(scores[sample]).astype(np.float32), labels[sample]
    scale = float(centered.max(1).mean()) + 1e-9

    def compute_loss(log_temperature: float) -> float:
        logs = log_softmax(centered / float(scale * np.exp(log_temperature)))
        true_logs = logs[np.arange(len(labels)), labels]
        return -float((1 - smoothing) * true_logs.mean() + smoothing * logs.mean())

    options = {"xatol": 3e-3}
    return float(
        minimize_scalar(compute_loss, bounds=(-8, 6), method="bounded", options=options).fun
    )


def about_median(scores: Matrix) -> Matrix:
    return np.asarray(scores - np.median(scores, axis=1, keepdims=True))


def log_softmax(logits: Matrix) -> Matrix:
    shifted = logits - logits.max(1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(1, keepdims=True)))
