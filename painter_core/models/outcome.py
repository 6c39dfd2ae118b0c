"""What a training made."""

from pydantic import BaseModel

from painter_core.datasets.freezing import Dataset
from painter_core.evaluation.results import Evaluation
from painter_core.fine_tuning.runs import FineTuned
from painter_core.models.promotion import Decision
from painter_core.reports.text import lines


class Trained(BaseModel):
    model: str
    recipe: str
    dataset: Dataset
    fine_tuning: FineTuned | None
    embedded: int
    """How many images this process had to embed."""
    evaluation: Evaluation | None
    promotion: Decision

    def summary(self) -> str:
        data = self.dataset
        left_out = ", ".join(f"{count:,} ({reason})" for reason, count in data.left_out.items())
        return lines(
            f"Model {self.model} (recipe {self.recipe}) learned {data.labels:,} labels from "
            f"{data.train + data.val:,} works; {self.embedded:,} images were newly embedded.",
            left_out and f"  Works left out: {left_out}.",
            self.fine_tuning.summary() if self.fine_tuning else None,
            self.evaluation.summary() if self.evaluation else "The catalog lists no test works.",
            self.promotion.summary(),
        )
