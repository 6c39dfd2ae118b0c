"""The nightly review: champions and newer models against the catalog as it is now."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from painter_core.database import attributions, evaluations, models
from painter_core.datasets.freezing import members_of
from painter_core.evaluation.evaluator import Evaluator
from painter_core.evaluation.metrics import confidence_interval
from painter_core.evaluation.results import TEST_SPLIT, Evaluation
from painter_core.evaluation.scoring import list_test_works, score_works
from painter_core.models.promotion import Decision
from painter_core.models.registry import champion_alias, find_version
from painter_core.reports.text import lines
from painter_core.workspace import Workspace

RECENT = timedelta(days=30)
TOLERATED_FALL = 0.02


class Regression(BaseModel):
    model: str
    scope: str
    works: int
    accuracy: float
    expected: float
    data_state: str

    def summary(self) -> str:
        return (
            f"Regression: {self.model} scores {self.accuracy:.1%} on the {self.scope} "
            f"({self.works:,} works with its labels), against {self.expected:.1%} at first."
        )


class Drift(BaseModel):
    run: str
    folder: str
    model: str
    images: int
    drift: float | None


class Review(BaseModel):
    evaluations: list[Evaluation] = []
    regressions: list[Regression] = []
    """Only a champion's, and only those that nobody has been told of."""


class Night(BaseModel):
    evaluations: list[Evaluation]
    regressions: list[Regression]
    promotions: list[Decision]
    drift: list[Drift]

    def summary(self) -> str:
        told: list[Regression | Decision | Evaluation]
        told = [*self.regressions, *self.promotions, *self.evaluations]
        return lines(*(result.summary() for result in told)) or "There is no model to evaluate."


def contenders(workspace: Workspace) -> list[str]:
    """Each target's champion and the models newer than it, oldest first."""
    with workspace.database.read() as db:
        champions, versions = models.alias_versions(db), models.every_version(db)
    return [v.name for v in versions if v.number >= champions.get(champion_alias(v.card.target), 0)]


def review(workspace: Workspace, reference: str) -> Review:
    """Score a model on its test split and, by collection, on the works outside its dataset."""
    version = find_version(workspace, reference)
    evaluator = Evaluator(workspace, version)
    frozen = {member.sha256 for member in members_of(workspace, version.card.dataset)}
    scopes = defaultdict(list, {TEST_SPLIT: list_test_works(evaluator)})
    for work in evaluator.catalog.labels:
        if work.sha256 not in frozen:
            scopes[f"new works of {work.collection}"].append(work)
    result = Review()
    for scope, works in scopes.items():
        if (selected := evaluator.select_works(works)).true_labels:
            result.evaluations.append(score_works(evaluator, scope, selected))
            if regression := _regression(evaluator, result.evaluations[-1], selected.state):
                result.regressions.append(regression)
    return result


def acknowledge(workspace: Workspace, regression: Regression) -> None:
    key = regression.model_dump(include={"scope", "data_state"})
    version = find_version(workspace, regression.model)
    with workspace.database.write() as db:
        evaluations.mark_alerted(db, version.number, **key)


def recent_drift(workspace: Workspace) -> list[Drift]:
    with workspace.database.read() as db:
        runs = attributions.finished_since(db, datetime.now(UTC) - RECENT)
    return [
        Drift(run=r.id, folder=r.folder, model=f"v{r.version}", images=r.files, drift=r.drift)
        for r in runs
    ]


def _regression(evaluator: Evaluator, found: Evaluation, state: str) -> Regression | None:
    """Only works with the model's labels count: a catalog that gains artists is no regression."""
    number, known_count = evaluator.version.number, found.works - found.other_labels
    with evaluator.workspace.database.read() as db:
        reigning = number in models.alias_versions(db).values()
        alerted = evaluations.is_alerted(db, number, scope=found.scope, data_state=state)
        history = [
            *evaluations.history(db, number, scope=TEST_SPLIT),
            *evaluations.history(db, number),
        ]
    if not reigning or alerted or found.known_accuracy is None:
        return None
    baselines = (e.known_accuracy if e.counts_every_work else e.accuracy for e in history)
    expected = next(accuracy for accuracy in baselines if accuracy is not None)
    if confidence_interval(found.known_accuracy, known_count)[1] >= expected - TOLERATED_FALL:
        return None
    return Regression(
        model=found.model,
        scope=found.scope,
        works=known_count,
        accuracy=found.known_accuracy,
        expected=expected,
        data_state=state,
    )
