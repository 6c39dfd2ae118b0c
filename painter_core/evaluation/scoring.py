"""Evaluating a model, and keeping the result."""

from collections import Counter
from statistics import fmean
from typing import Any

from painter_core.catalog.collections import require_collections
from painter_core.database import evaluations, works
from painter_core.database.works import Work
from painter_core.datasets.freezing import members_of
from painter_core.errors import PainterError
from painter_core.evaluation.evaluator import EvaluationSet, Evaluator
from painter_core.evaluation.metrics import compute_metrics
from painter_core.evaluation.results import TEST_SPLIT, Evaluation
from painter_core.evaluation.trust import write_evaluation_report
from painter_core.models.registry import find_version
from painter_core.workspace import Workspace


def evaluate(
    workspace: Workspace, reference: str, collection: str | None = None, *, report: bool = False
) -> Evaluation:
    """Score a model on its test split, or on a whole collection."""
    evaluator = Evaluator(workspace, find_version(workspace, reference))
    if collection is None:
        scope, selected = TEST_SPLIT, evaluator.select_works(list_test_works(evaluator))
    else:
        with workspace.database.read() as db:
            require_collections([collection], works.collection_sources(db))
        scope = f"collection {collection}"
        members = (work for work in evaluator.catalog.labels if work.collection == collection)
        selected = evaluator.select_works(members)
    if not selected.true_labels:
        raise PainterError(
            f"The {scope} has no labelled work to score {evaluator.version.name} on, apart from "
            f"{selected.excluded} that it learned from.",
            "Ingest other labelled works, and pass --collection NAME.",
        )
    evaluation = score_works(evaluator, scope, selected)
    page = write_evaluation_report(evaluator, selected, evaluation) if report else None
    return evaluation.model_copy(update={"report": page})


def list_test_works(evaluator: Evaluator) -> list[Work]:
    members = members_of(evaluator.workspace, evaluator.version.card.dataset, "test")
    images, ids = {m.sha256 for m in members}, {m.work_id for m in members}
    present = [work for work in evaluator.catalog.labels if work.sha256 in images]
    # A file that has moved since is found by its content.
    unmoved = {work.sha256 for work in present if work.id in ids}
    return [work for work in present if work.id in ids or work.sha256 not in unmoved]


def score_works(evaluator: Evaluator, scope: str, selected: EvaluationSet) -> Evaluation:
    """A set that the model was scored on before is answered from the history."""
    database, version = evaluator.workspace.database, evaluator.version
    coverage: dict[str, Any] = {
        "catalog_coverage": _compute_coverage(evaluator) if scope == TEST_SPLIT else None
    }
    with database.read() as db:
        earlier = evaluations.history(db, version.number, scope=scope, data_state=selected.state)
    if earlier:
        return earlier[0].model_copy(update=coverage)
    learned_works = evaluator.model.gallery.works[: version.card.works]
    work_counts = Counter(evaluator.normalize_label(work.label) for work in learned_works)
    metrics = compute_metrics(
        evaluator.predict(list(selected.true_labels)),
        list(selected.true_labels.values()),
        [work_counts[label] for label in selected.true_labels.values()],
        evaluator.normalize_label,
    )
    evaluation = Evaluation(
        model=version.name, scope=scope, excluded=selected.excluded, **metrics | coverage
    )
    with database.write() as db:
        evaluations.add(db, version.number, selected.state, evaluation)
    return evaluation


def _compute_coverage(evaluator: Evaluator) -> float | None:
    catalog, collections = evaluator.catalog, evaluator.version.card.collections
    labels = [label for work, label in catalog.labels.items() if work.collection in collections]
    return fmean(catalog.get_model_label(label) is not None for label in labels) if labels else None
