"""The record of a fine-tuning, epoch by epoch."""

from collections.abc import Sequence

from pydantic import BaseModel

from painter_core.recipes.recipe import FineTuning


class Epoch(BaseModel, frozen=True):
    epoch: int
    train_loss: float
    val_loss: float
    val_accuracy: float
    seconds: float


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    return min(history, key=lambda epoch: epoch.val_loss)


def is_finished(history: Sequence[Epoch], settings: FineTuning) -> bool:
    stale = len(history) - best_epoch(history).epoch if history else 0
    return len(history) >= settings.epochs or stale >= (settings.patience or settings.epochs)
