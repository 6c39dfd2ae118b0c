import pytest

from painter_core.catalog.ingest import ingest
from painter_core.catalog.records import ReadOptions
from painter_core.errors import PainterError
from painter_core.models.promotion import challenge, promote, roll_back
from painter_core.models.registry import find_version
from painter_core.recipes.loading import load_recipe
from painter_core.recipes.recipe import Search
from tests.support.studio import (
    PAINTERS,
    TINY,
    artist_folders,
    painting,
    query,
    train,
    write,
    write_table,
)


def retrain(workspace, seed):
    recipe = load_recipe(TINY).model_copy(update={"search": Search(trials=1, seed=seed)})
    return train(workspace, recipe).name


def test_the_first_model_is_champion_and_an_equal_one_takes_the_test_once(trained):
    assert challenge(trained, "v1").promoted
    second = retrain(trained, 1)
    for _ in range(2):
        decision = challenge(trained, second)
        assert (decision.promoted, decision.champion) == (False, "v1")
        assert "not clearly better" in decision.reason
    assert query(trained, "SELECT count(*) FROM promotion_tests") == [(1,)]


def test_a_better_model_wins_but_not_again_after_a_rollback(embedded, tmp_path):
    for painter in range(2):
        for number in range(10):
            swapped = tmp_path / "swapped" / PAINTERS[1 - painter] / f"{number}.jpg"
            write(swapped, painting(painter, number))
    ingest(embedded, str(tmp_path / "swapped"))
    challenge(embedded, train(embedded).name)
    ingest(embedded, artist_folders(tmp_path / "right", range(2), range(10, 60)))
    train(embedded, collections=("right",))
    assert "it is better" in challenge(embedded, "v2").reason
    assert roll_back(embedded, "artist").champion == "v1"
    assert not challenge(embedded, "v2").promoted


def test_a_model_of_more_artists_wins_on_their_works_and_the_reverse_loses(embedded, tmp_path):
    artist_folders(tmp_path / "known", range(2), range(20))
    ingest(embedded, artist_folders(tmp_path / "known", range(2, 7)))
    challenge(embedded, train(embedded, min_works=20).name)
    assert "it is better" in challenge(embedded, train(embedded).name).reason
    assert find_version(embedded, "champion").name == "v2"
    assert "it drops 5 labels" in challenge(embedded, "v1").reason


def test_an_added_label_does_not_win_on_a_few_paintings(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known", [0, 3]))
    challenge(embedded, train(embedded).name)
    ingest(embedded, artist_folders(tmp_path / "more", [2]))
    decision = challenge(embedded, train(embedded).name)
    assert not decision.promoted
    assert "adds 1 labels, but is not shown to be as accurate" in decision.reason


def test_a_renamed_artist_reaches_the_champion(embedded, tmp_path):
    source = artist_folders(tmp_path / "known")
    ingest(embedded, source)
    challenge(embedded, train(embedded).name)
    aliases = write_table(tmp_path / "aliases.csv", [["alias", "artist"], [PAINTERS[0], "Pointy"]])
    ingest(embedded, source, options=ReadOptions(aliases=aliases))
    assert "today's spelling of 1" in challenge(embedded, train(embedded).name).reason
    assert "Pointy" in find_version(embedded, "champion").card.labels
    assert not challenge(embedded, "v1").promoted


def test_rollbacks_walk_back_through_the_promotions(trained):
    for model in ("v1", retrain(trained, 1), retrain(trained, 2)):
        promote(trained, model)
    assert [roll_back(trained, "artist").champion for _ in range(2)] == ["v2", "v1"]
    with pytest.raises(PainterError, match="no earlier champion"):
        roll_back(trained, "artist")
    assert query(trained, "SELECT count(*) FROM promotions") == [(5,)]


def test_a_choice_by_hand_stands_against_older_models_but_not_newer_ones(embedded, tmp_path):
    for count in (2, 3, 4):
        ingest(embedded, artist_folders(tmp_path / "known", range(count)))
        promote(embedded, train(embedded).name)
    promote(embedded, "v1")
    assert "by hand" in challenge(embedded, "v2").reason
    assert "by hand" not in challenge(embedded, retrain(embedded, 1)).reason
