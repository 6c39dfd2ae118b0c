"""Every classifier on one embedding: the paper's Table 1, on the user's catalog."""

import time

import numpy as np
from pydantic import BaseModel

from painter_core.classifiers.pipeline import Pipeline
from painter_core.classifiers.registry import CLASSIFIERS, LAST_LAYER, classifier_named
from painter_core.classifiers.spaces import Params
from painter_core.classifiers.validation import Validation
from painter_core.datasets.freezing import members_of
from painter_core.embeddings.description import NetworkDescription
from painter_core.embeddings.stored import describe_network, stored_embeddings
from painter_core.errors import PainterError, UsageError
from painter_core.evaluation import published
from painter_core.evaluation.breakdown import Breakdown
from painter_core.identity import fingerprint
from painter_core.images.paintings import group_paintings
from painter_core.models.examples import learned_by_network, load_examples
from painter_core.recipes.recipe import ClassifierChoice, Recipe
from painter_core.reports.pages import store_page
from painter_core.reports.text import lines, table
from painter_core.workspace import Workspace

SECONDS_EACH = 30


class Entry(BaseModel):
    classifier: str
    accuracy: float
    low: float
    high: float
    held_out_accuracy: float
    trials: int
    search_seconds: float
    fit_seconds: float
    params: Params


class Compared(BaseModel):
    classifiers: dict[str, float]
    best: str
    """By cross-validation. The test split chooses nothing."""
    works: int
    excluded: int
    table: list[Entry]
    notes: list[str]
    report: str = ""

    def summary(self) -> str:
        rows = [
            [
                e.classifier,
                f"{e.accuracy:.1%}",
                f"{e.low:.1%}–{e.high:.1%}",
                f"{e.held_out_accuracy:.1%}",
            ]
            for e in self.table
        ]
        return lines(
            table(
                ["classifier", f"top-1 of {self.works:,}", "95% interval", "cross-validated"], rows
            ),
            *self.notes,
            f"Report: {self.report}",
        )


def compare(workspace: Workspace, dataset: str, network: str, recipe: Recipe) -> Compared:
    from painter_core.classifiers.search import search_sample
    from painter_core.models.studies import run_study

    description = describe_network(workspace, network)
    examples, names, _ = load_examples(workspace, dataset, description)
    truth, excluded = _test_works(workspace, dataset, description)
    test, labels = (
        stored_embeddings(workspace, description, list(truth)),
        np.searchsorted(names, list(truth.values())),
    )
    search = recipe.search.model_copy(update={"seconds": recipe.search.seconds or SECONDS_EACH})
    validation = Validation(search_sample(examples), search.folds, search.seed)
    data = fingerprint(dataset, description.fingerprint)

    entries, breakdowns, notes = [], {}, []
    for name in CLASSIFIERS:
        if name == LAST_LAYER and examples.head is None:
            continue
        choice = (
            recipe.classifier if name == recipe.classifier.name else ClassifierChoice(name=name)
        )
        best, trials = run_study(workspace, data, validation, choice, search)
        started = time.monotonic()
        try:
            pipeline = Pipeline.fit(classifier_named(name), examples, best.params)
        except UsageError as error:
            notes.append(f"Left out {name}: {error.cause}")
            continue
        seconds = time.monotonic() - started
        breakdowns[name] = Breakdown.of(pipeline.scores(test), labels, names)
        overall = breakdowns[name].overall
        entries.append(
            Entry(
                classifier=name,
                accuracy=overall.accuracy,
                low=overall.interval[0],
                high=overall.interval[1],
                held_out_accuracy=best.accuracy,
                trials=len(trials),
                search_seconds=sum(trial.seconds for trial in trials),
                fit_seconds=seconds,
                params=best.params,
            )
        )
    entries.sort(key=lambda entry: -entry.held_out_accuracy)
    result = Compared(
        classifiers={entry.classifier: entry.accuracy for entry in entries},
        best=entries[0].classifier,
        works=len(truth),
        excluded=excluded,
        table=entries,
        notes=notes,
    )
    result.report = store_page(
        workspace.store,
        f"comparisons/{fingerprint(data, search.model_dump(), recipe.classifier.model_dump())}",
        "comparison.html",
        result=result,
        recipe=recipe,
        backbone=description.backbone,
        learned=len(examples),
        breakdown=breakdowns[result.best],
        published=published,
    )
    return result


def _test_works(
    workspace: Workspace, dataset: str, network: NetworkDescription
) -> tuple[dict[str, str], int]:
    """The label of each test image, less those that a borrowed network has learned."""
    paintings, members = group_paintings(workspace), members_of(workspace, dataset, "test")
    seen = {paintings.of(image) for image in learned_by_network(workspace, network)}
    truth = {m.sha256: m.label for m in members if paintings.of(m.sha256) not in seen}
    if not truth:
        raise PainterError(
            "There is no test work to compare on.", "List some as test, or none as train."
        )
    return truth, len(members) - len(truth)
