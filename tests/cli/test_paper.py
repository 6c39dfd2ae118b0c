"""The paper's experiments, in miniature."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from painter_core.classifiers.registry import CLASSIFIERS
from painter_core.evaluation.breakdown import Breakdown
from tests.support.studio import TINY, artist_folders, read_csv


def changes(*fields):
    return [word for field in fields for word in ("--set", field)]


TUNED = ("--recipe", TINY, "--min-works", 10, *changes("fine_tuning.epochs=2", "search.trials=1"))


@pytest.mark.parametrize("recipe", ["paper-medium", "paper-large"])
def test_a_regnet_recipe_runs_from_catalog_to_attribution(painter, tmp_path, recipe):
    small = changes(
        *("backbone.weights=random", "backbone.size=64", "backbone.crop_from=72"),
        *("fine_tuning.epochs=2", "fine_tuning.learning_rate=0.01", "search.trials=2"),
    )
    known, new = artist_folders(tmp_path / "known"), artist_folders(tmp_path / "new", [0], [50])
    result = painter(
        "run", known, "--attribute", new, "--recipe", recipe, "--min-works", 10, *small
    )
    assert len(result["train"]["fine_tuning"]["history"]) == 2
    assert read_csv(f"{result['attribute']['out']}/attributions.csv")[0]["candidate_4"]


def test_compare_needs_no_model_and_each_classifier_can_then_attribute(painter, tmp_path):
    painter("ingest", artist_folders(tmp_path / "known"))
    result = painter("compare", *TUNED)
    assert result["classifiers"].keys() == CLASSIFIERS.keys()
    assert Path(result["report"]).read_text(encoding="utf-8").count("data:image/png") == 1
    for name, accuracy in result["classifiers"].items():
        trained = painter("train", *TUNED, *changes(f"classifier.name={name}"))
        assert (trained["evaluation"]["accuracy"], trained["embedded"]) == (accuracy, 0)
        assert painter("attribute", "known", "--model", trained["model"])["unreadable"] == 0


def test_a_sweep_ranks_its_candidates_past_a_failure_and_train_reuses_the_best(painter, tmp_path):
    painter("ingest", artist_folders(tmp_path / "known"))
    vary = ("--vary", "fine_tuning.learning_rate=1e30,1e-9,3e-3")
    result = painter("sweep", *TUNED, *vary)
    *ranked, failed = result["candidates"]
    assert "diverged" in failed["error"]
    assert ranked[0]["val_accuracy"] >= ranked[1]["val_accuracy"]
    history = painter("train", *TUNED, *changes(*result["best"]))["fine_tuning"]["history"]
    assert ranked[0]["val_loss"] == min(epoch["val_loss"] for epoch in history)


def test_a_borrowed_network_is_not_scored_on_what_it_learned_elsewhere(painter, tmp_path):
    painter("ingest", artist_folders(tmp_path / "first", range(2)))
    painter("train", *TUNED)
    artist_folders(tmp_path / "second" / "train", range(2), range(20, 30))
    artist_folders(tmp_path / "second" / "test", range(2))
    painter("ingest", "second")
    options = (*TUNED, "--collection", "second", *changes("network_from=v1"))
    trained = painter("train", *options)
    assert trained["fine_tuning"] is None
    assert (trained["evaluation"]["works"], trained["evaluation"]["excluded"]) == (8, 12)


def test_accuracy_among_fewer_labels_is_the_mean_over_every_set_of_them():
    rng = np.random.default_rng(0)
    scores, truth = rng.normal(size=(40, 6)), rng.integers(6, size=40)
    wins = [
        row[label] == row[list(labels)].max()
        for row, label in zip(scores, truth, strict=True)
        for labels in combinations(range(6), 3)
        if label in labels
    ]
    assert Breakdown.of(scores, truth, "abcdef").among(3) == pytest.approx(np.mean(wins))
