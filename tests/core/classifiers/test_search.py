import pytest

from painter_core.classifiers.registry import classifier_named
from painter_core.classifiers.search import best_trial, tune
from painter_core.classifiers.validation import Validation
from painter_core.models.studies import run_study
from painter_core.recipes.recipe import ClassifierChoice, Search
from tests.support.clusters import clusters
from tests.support.studio import query

SVM = classifier_named("svm")


def validation():
    return Validation(clusters(noise=3), 5, 0)


def outline(trials):
    return [(trial.params, trial.costs) for trial in trials]


def test_a_grid_goes_from_coarse_to_fine_around_its_best():
    space = SVM.space | {"preprocess": ["scale"], "kernel": ["rbf"]}
    trials = tune(SVM, space, validation(), Search(method="grid"))
    assert {t.params["C"] for t in trials[:9]} == {1, 10, 100}
    centre = best_trial(trials[:9]).params["C"]
    assert 9 < len(trials) <= 25
    assert all(1 / 6 < t.params["C"] / centre < 6 for t in trials[9:])


def test_optuna_prunes_and_keeps_to_its_budget():
    trials = tune(SVM, SVM.space, validation(), Search(trials=15))
    assert len(trials) == 15
    assert any(trial.pruned and len(trial.costs) < 5 for trial in trials)
    assert len(best_trial(trials).costs) == 5
    assert len(tune(SVM, SVM.space, validation(), Search(seconds=1e-9))) == 1


@pytest.mark.parametrize("method", ["optuna", "grid"])
def test_a_study_resumes_from_the_database_as_if_unbroken(workspace, method):
    def study(trials):
        search = Search(method=method, trials=trials)
        return run_study(workspace, "data", validation(), ClassifierChoice(name="svm"), search)[1]

    first, resumed = study(3), study(8)
    assert resumed[:3] == first == study(3)
    assert outline(resumed) == outline(
        tune(SVM, SVM.space, validation(), Search(method=method, trials=8))
    )
    assert query(workspace, "SELECT count(*) FROM trials") == [(8,)]
