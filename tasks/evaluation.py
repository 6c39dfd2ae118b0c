"""Tasks that score and promote models."""

from prefect.events import emit_event

from painter_core.evaluation import nightly
from painter_core.evaluation.comparison import Compared, compare
from painter_core.evaluation.results import Evaluation
from painter_core.evaluation.scoring import evaluate
from painter_core.models.promotion import Decision, challenge
from painter_core.recipes.recipe import Recipe
from painter_core.workspace import open_workspace
from tasks.artifacts import tabulate, tell
from tasks.step import step


@step
def score_model(model: str, collection: str | None = None, report: bool = False) -> Evaluation:
    result = evaluate(open_workspace(), model, collection, report=report)
    tabulate("scores", [result])
    return result


@step
def challenge_champion(model: str) -> Decision:
    decision = challenge(open_workspace(), model)
    if decision.promoted:
        _announce("promoted", model, decision.summary(), decision.model_dump())
    return decision


@step
def compare_on(dataset: str, network: str, recipe: Recipe) -> Compared:
    result = compare(open_workspace(), dataset, network, recipe)
    tabulate("classifiers", (entry.model_dump(exclude={"params"}) for entry in result.table))
    tell("comparison", f"Report: {result.report}")
    return result


@step
def list_contenders() -> list[str]:
    return nightly.contenders(open_workspace())


@step
def review_model(model: str) -> nightly.Review:
    review = nightly.review(open_workspace(), model)
    for regression in review.regressions:
        _announce("regressed", model, regression.summary(), regression.model_dump())
        nightly.acknowledge(open_workspace(), regression)
    return review


@step
def measure_drift() -> list[nightly.Drift]:
    return nightly.recent_drift(open_workspace())


def _announce(what: str, model: str, message: str, details: dict[str, object]) -> None:
    resource = {"prefect.resource.id": f"painter.model.{model}", "prefect.resource.name": model}
    emit_event(f"painter.model.{what}", resource, payload={"message": message} | details)
