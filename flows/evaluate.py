from prefect import flow

from painter_core.evaluation.results import Evaluation
from tasks.evaluation import score_model


@flow(name="evaluate-model")
def evaluate_model(model: str = "champion", collection: str | None = None) -> Evaluation:
    """Score a model on its test split, or on a collection."""
    return score_model(model, collection, report=True)
