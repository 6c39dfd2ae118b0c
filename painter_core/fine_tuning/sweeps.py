"""A sweep: several fine-tunings on one dataset, judged on its validation split."""

from collections.abc import Sequence
from itertools import product

from pydantic import BaseModel

from painter_core.errors import PainterError, UsageError
from painter_core.fine_tuning.history import best_epoch
from painter_core.fine_tuning.runs import FineTuned
from painter_core.reports.text import lines, table

_MOST = 200


class Candidate(BaseModel):
    changes: list[str]
    val_accuracy: float | None = None
    val_loss: float | None = None
    error: str | None = None


class Swept(BaseModel):
    best: list[str]
    candidates: list[Candidate]

    def summary(self) -> str:
        rows = [
            [" ".join(c.changes), c.error or f"{c.val_accuracy:.1%}, loss {c.val_loss:.3f}"]
            for c in self.candidates
        ]
        options = " ".join(f"--set {change}" for change in self.best)
        advice = f"To use the best network, give `painter train` the same options and: {options}"
        return lines(table(["settings", "on the validation split"], rows), advice)


def combinations(variations: Sequence[str]) -> list[list[str]]:
    """From `a=1,2` and `b=3` come `[a=1, b=3]` and `[a=2, b=3]`."""
    axes, count = [], 1
    for variation in variations:
        field, _, values = variation.partition("=")
        if not values or not field.startswith(("backbone.", "fine_tuning.")):
            raise UsageError(
                f"'{variation}' does not vary the backbone or the fine-tuning.",
                "For example: --vary fine_tuning.learning_rate=1e-4,1e-3",
            )
        axes.append([f"{field}={value.strip()}" for value in dict.fromkeys(values.split(","))])
        count *= len(axes[-1])
    if not axes or count > _MOST:
        raise UsageError(f"A sweep takes from 1 to {_MOST} combinations.", "Change --vary.")
    return [list(changes) for changes in product(*axes)]


def judge(changes: list[list[str]], outcomes: Sequence[FineTuned | PainterError]) -> Swept:
    candidates = [
        Candidate(changes=some, error=outcome.cause)
        if isinstance(outcome, PainterError)
        else Candidate(changes=some, **best_epoch(outcome.history).model_dump())
        for some, outcome in zip(changes, outcomes, strict=True)
    ]
    candidates.sort(key=lambda c: (bool(c.error), -(c.val_accuracy or 0), c.val_loss or 0))
    if candidates[0].error:
        raise PainterError(f"Every fine-tuning of the sweep failed. The first: {outcomes[0]}")
    return Swept(best=candidates[0].changes, candidates=candidates)
