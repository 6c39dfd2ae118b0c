"""Charts, as data URLs that need no file beside the page."""

import base64
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from painter_core.evaluation.published import OWN_SETS, TABLE_2
from painter_core.fine_tuning.history import Epoch, best_epoch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from painter_core.evaluation.breakdown import Breakdown


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def _data_url(figure: "Figure") -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def training_curve(history: Sequence[Epoch]) -> str:
    figure = _figure(8, 3)
    loss, accuracy = figure.subplots(1, 2)
    epochs = [epoch.epoch for epoch in history]
    loss.plot(epochs, [epoch.train_loss for epoch in history], ".-", label="train")
    loss.plot(epochs, [epoch.val_loss for epoch in history], ".-", label="validation")
    accuracy.plot(epochs, [epoch.val_accuracy for epoch in history], ".-", color="C1")
    for axes, name in ((loss, "loss"), (accuracy, "validation accuracy")):
        axes.axvline(best_epoch(history).epoch, color="grey", linestyle=":", label="kept")
        axes.set(xlabel="epoch", ylabel=name)
    loss.legend()
    return _data_url(figure)


def accuracy_by_labels(breakdown: "Breakdown") -> str:
    figure = _figure(8, 4)
    axes = figure.subplots()
    sizes = np.unique(np.geomspace(2, len(breakdown.names), 30).round().astype(int))
    axes.plot(sizes, [100 * breakdown.among(size) for size in sizes], ".-", label="this catalog")
    others = [*TABLE_2, *OWN_SETS]
    points = [(p.artists, 100 * p.accuracy) for p in others]
    axes.plot(*zip(*points, strict=True), "x", color="grey", label="published, on other data")
    for result, point in zip(others, points, strict=True):
        axes.annotate(
            f"  {result.work.split()[0]}" if result in TABLE_2 else "",
            point,
            fontsize=8,
            va="center",
        )
    axes.set(xlabel="labels to choose among", ylabel="top-1 accuracy (%)")
    axes.legend()
    return _data_url(figure)


def trust(
    confidence: np.ndarray, right: np.ndarray, named: float, named_right: float | None
) -> str:
    """The reliability diagram, and precision against coverage."""
    figure = _figure(9, 4)
    reliability, coverage = figure.subplots(1, 2)
    order = np.argsort(-confidence)
    groups = np.array_split(order, min(10, 1 + len(order) // 20))
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    reliability.plot(
        [confidence[g].mean() for g in groups], [right[g].mean() for g in groups], "o-"
    )
    reliability.set(title="Reliability", xlabel="stated probability", ylabel="share that is right")
    counts = np.arange(1, len(order) + 1)
    coverage.plot(counts / len(order), np.cumsum(right[order]) / counts, label="surest first")
    if named_right is not None:
        coverage.plot(named, named_right, "o", label="verdict: attributed")
    coverage.set(
        title="Precision against coverage",
        xlabel="share of works named",
        ylabel="share that is right",
    )
    coverage.legend()
    return _data_url(figure)
