import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest
from sklearn import metrics

from painter_core.attribution.rows import Attribution
from painter_core.catalog.ingest import ingest
from painter_core.catalog.records import ReadOptions
from painter_core.demo.paintings import paint
from painter_core.errors import PainterError
from painter_core.evaluation.evaluator import Evaluator
from painter_core.evaluation.metrics import calibration_error, compute_metrics
from painter_core.evaluation.paired import LabelChanges, Outcomes, compare_models
from painter_core.evaluation.scoring import evaluate
from painter_core.identity import sha256
from painter_core.models.registry import find_version
from painter_core.open_set.verdicts import Candidate
from tests.support.studio import PAINTERS, artist_folders, encoded, query, train, write


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_measures_agree_with_scikit_learn(pairs):
    truth, guesses = zip(*pairs, strict=True)
    rows = [Attribution(candidates=(Candidate(g, 0.5),)) for g in guesses]
    found = compute_metrics(rows, truth, [1] * len(truth))
    macro = {"labels": sorted(set(truth)), "average": "macro", "zero_division": 0}
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, guesses))
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.recall_score(truth, guesses, **macro)
    )
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(truth, guesses, **macro))


def test_calibration_error_does_not_let_bins_cancel():
    confidence, right = np.array([0.9, 0.9, 0.1, 0.1]), np.array([True, False, True, False])
    assert calibration_error(confidence, right) == pytest.approx(0.4)


def test_every_name_and_every_work_counts():
    verdicts = ["attributed"] * 3 + ["uncertain"] * 2
    rows = [Attribution(verdict=v, candidates=(Candidate("a", 0.9),)) for v in verdicts]
    found = compute_metrics(rows, ["a", "x", "y", "z", "b"], [30, 0, 0, 0, 1])
    assert (found["works"], found["other_labels"]) == (5, 3)
    assert (found["accuracy"], found["known_accuracy"]) == (1 / 5, 1 / 2)
    assert (found["named"], found["named_right"], found["other_named"]) == (3 / 5, 1 / 3, 2 / 3)
    groups = [(g.learned_works, g.works, g.accuracy) for g in found["by_work_count"]]
    assert groups == [("1", 1, 0), ("20+", 1, 1)]


def compare(wins, losses, both_right, both_wrong=0, wrong_names=(0, 0), **changes):
    """Each model names what it gets right, and the first of the `both_wrong` paintings."""
    models = []
    for own, wrong_name_count in zip(([1, 0], [0, 1]), wrong_names, strict=True):
        is_right = np.repeat([*own, 1, 0], [wins, losses, both_right, both_wrong]).astype(bool)
        is_wrong_name = np.arange(len(is_right))[::-1] < wrong_name_count
        models.append(Outcomes(is_right, is_right | is_wrong_name))
    return compare_models(*models, LabelChanges(**changes), 0.95)


@given(st.integers(1, 30), st.integers(0, 30), st.integers(0, 1))
def test_the_promotion_test_is_a_one_sided_sign_test(wins, losses, dropped):
    expected = binomtest(wins, wins + losses, alternative="greater").pvalue < 0.05
    assert compare(wins, losses, 10, dropped=dropped).won == expected


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((0, 0, 30), True),
        ((0, 1, 30), False),
        ((5, 10, 1000), True),
        ((0, 30, 1000), False),
        ((0, 0, 4), False),
        ((0, 0, 0, 4), False),
        ((0, 0, 0, 1000), False),
        ((0, 0, 0), False),
    ],
)
def test_a_model_that_adds_labels_must_be_shown_non_inferior(counts, expected):
    assert compare(*counts, added=1).won == expected


def test_a_rename_wins_only_without_a_loss_and_on_some_paintings():
    assert compare(0, 0, 8, renamed=1).won
    assert not compare(0, 2, 8, renamed=1).won
    assert not compare(0, 0, 0, renamed=1).won


def test_wrong_names_can_win_or_lose_a_promotion():
    assert "fewer wrong names and" in compare(0, 0, 200, 100, wrong_names=(0, 40)).reason
    assert not compare(0, 30, 200, 100, wrong_names=(0, 40)).won
    assert not compare(30, 0, 200, 100, wrong_names=(40, 0)).won
    assert compare(30, 0, 200, 100, wrong_names=(8, 0)).won


def test_the_test_split_is_scored_and_recorded_once(trained):
    result = evaluate(trained, "v1")
    assert (result.model, result.works, result.excluded) == ("v1", 8, 0)
    assert result.accuracy >= 0.75
    assert evaluate(trained, "1") == result
    assert query(trained, "SELECT count(*) FROM evaluations") == [(1,)]


def test_learned_works_and_their_copies_are_left_out_and_counted(trained, tmp_path):
    source = artist_folders(tmp_path / "other", [0, 5], range(20, 23))
    for number in range(10):
        copy = encoded(paint(PAINTERS[1], number).resize((210, 190)), "PNG")
        write(tmp_path / "other" / PAINTERS[1].upper() / f"{number}.png", copy)
    ingest(trained, source)
    result = evaluate(trained, "v1", "other")
    assert (result.works, result.excluded, result.other_labels) == (3 + 2 + 3, 8, 3)


def test_a_collection_of_other_painters_is_all_misses(trained, tmp_path):
    ingest(trained, artist_folders(tmp_path / "other", [5], range(2)))
    result = evaluate(trained, "v1", "other", report=True)
    assert (result.works, result.other_labels, result.accuracy) == (2, 2, 0)
    assert (result.known_accuracy, result.other_named) == (None, 0)
    assert evaluate(trained, "v1", "other") == result.model_copy(update={"report": None})


def test_a_collection_with_only_learned_works_is_explained(trained, tmp_path):
    [(path,)] = query(trained, "SELECT path FROM catalog WHERE split = 'train' LIMIT 1")
    write(tmp_path / "other" / path, (tmp_path / "known" / path).read_bytes())
    ingest(trained, str(tmp_path / "other"), options=ReadOptions(format="folders"))
    with pytest.raises(PainterError, match="apart from 1 that it learned from"):
        evaluate(trained, "v1", "other")


def test_the_summary_has_an_interval_and_the_share_of_works_left_out(embedded, tmp_path):
    artist_folders(tmp_path / "known", range(2, 7), range(6))
    ingest(embedded, artist_folders(tmp_path / "known", range(2)))
    result = evaluate(embedded, train(embedded).name)
    assert result.catalog_coverage == 20 / 50
    assert "top-1 100.0% (51.0%–100.0%)" in result.summary()
    assert "60.0% of the catalog's labelled works have a label" in result.summary()


def test_evaluation_applies_the_blank_image_rule(trained, tmp_path):
    page = Image.new("RGB", (300, 400), "tan")
    write(tmp_path / "pages" / PAINTERS[0] / "blank.jpg", encoded(page))
    ingest(trained, str(tmp_path / "pages"), options=ReadOptions(format="folders"))
    [row] = Evaluator(trained, find_version(trained, "v1")).predict([sha256(encoded(page))])
    assert (row.verdict, row.scores.override) == ("unknown", "blank")
