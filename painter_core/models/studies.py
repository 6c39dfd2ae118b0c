"""Searches that are kept in the database."""

from painter_core.classifiers.registry import classifier_named
from painter_core.classifiers.search import best_trial, tune
from painter_core.classifiers.trials import Trial
from painter_core.classifiers.validation import Validation
from painter_core.database import trials
from painter_core.identity import fingerprint
from painter_core.recipes.recipe import ClassifierChoice, Search
from painter_core.workspace import Workspace


def run_study(
    workspace: Workspace,
    data: str,
    validation: Validation,
    choice: ClassifierChoice,
    search: Search,
) -> tuple[Trial, list[Trial]]:
    """The best trial and all trials. `data` identifies the examples.

    A larger budget goes on with the same study, and a smaller one sees only its beginning.
    """
    space = choice.space()
    study = fingerprint(data, choice.name, space, search.model_dump(exclude={"trials", "seconds"}))
    with workspace.database.read() as db:
        stored = trials.of_study(db, study)

    def keep(number: int, trial: Trial) -> None:
        with workspace.database.write() as db:
            trials.add(db, study, choice.name, number, trial)

    tried = tune(classifier_named(choice.name), space, validation, search, stored, keep)
    return best_trial(tried), tried
