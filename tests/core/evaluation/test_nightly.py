from painter_core.catalog.ingest import ingest
from painter_core.embeddings.embedder import Embedder
from painter_core.evaluation import nightly
from painter_core.models.promotion import promote
from tests.support.studio import PAINTERS, artist_folders, attribute, painting, query, train, write


def test_the_champion_and_newer_models_contend(trained):
    for top in (2, 3):
        train(trained, top_artists=top)
    promote(trained, "v2")
    assert nightly.contenders(trained) == ["v2", "v3"]


def test_new_works_are_scored_by_collection_and_a_quiet_night_adds_nothing(
    trained, tmp_path, monkeypatch
):
    ingest(trained, artist_folders(tmp_path / "loans", range(2), range(30, 33)))
    first = nightly.review(trained, "v1")
    assert {e.scope: e.works for e in first.evaluations} == {
        "test split": 8,
        "new works of loans": 6,
    }
    monkeypatch.setattr(Embedder, "embed", None)
    assert nightly.review(trained, "v1") == first
    assert query(trained, "SELECT count(*) FROM evaluations") == [(2,)]


def test_a_regression_is_reported_until_it_is_acknowledged(trained, tmp_path):
    promote(trained, "v1")
    assert not nightly.review(trained, "v1").regressions
    for number in range(30, 40):
        write(tmp_path / "wrong" / PAINTERS[0] / f"{number}.jpg", painting(3, number))
    ingest(trained, str(tmp_path / "wrong"))
    [regression] = nightly.review(trained, "v1").regressions
    assert (regression.scope, regression.works) == ("new works of wrong", 10)
    nightly.acknowledge(trained, regression)
    assert not nightly.review(trained, "v1").regressions


def test_an_unlike_folder_drifts_further_than_a_like_one(trained, tmp_path):
    for name, painters in {"like": range(4), "unlike": [6]}.items():
        folder = artist_folders(tmp_path / name, painters, range(50, 58))
        attribute(trained, folder, tmp_path / f"{name}-out")
    like, unlike = nightly.recent_drift(trained)
    assert like.drift < 0.3 < 0.6 < unlike.drift


def test_new_artists_are_misses_but_no_regression(trained, tmp_path):
    promote(trained, "v1")
    ingest(trained, artist_folders(tmp_path / "loans", range(4, 7)))
    review = nightly.review(trained, "v1")
    assert (review.evaluations[1].works, review.evaluations[1].accuracy) == (30, 0)
    assert not review.regressions
