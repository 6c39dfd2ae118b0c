import pytest

from painter_core.catalog.ingest import ingest
from painter_core.datasets.freezing import freeze, members_of
from painter_core.datasets.selection import Selection
from painter_core.demo.paintings import paint
from painter_core.errors import PainterError, UsageError
from painter_core.identity import sha256
from tests.support.studio import PAINTERS, artist_folders, encoded, painting, write, write_table

TEN = Selection(min_works=10)


def sides(workspace, dataset):
    return {member.sha256: member.split for member in members_of(workspace, dataset.id)}


def resaved(painter, number):
    return encoded(paint(PAINTERS[painter], number).resize((200, 180)), quality=60)


def test_ten_works_split_six_two_two_and_stay_there_as_the_catalog_grows(workspace, tmp_path):
    ingest(workspace, artist_folders(tmp_path / "known", range(2)))
    first = freeze(workspace, TEN)
    assert (first.train, first.val, first.test) == (12, 4, 4)
    assert freeze(workspace, TEN) == first
    ingest(workspace, artist_folders(tmp_path / "more", range(3), range(10, 20)))
    second = freeze(workspace, TEN)
    assert (second.train, second.val, second.test) == (30, 10, 10)
    assert sides(workspace, first).items() <= sides(workspace, second).items()


def test_copies_share_a_side(embedded, tmp_path):
    source = artist_folders(tmp_path / "known", range(2))
    for number in range(10):
        write(tmp_path / "known" / PAINTERS[0] / f"small-{number}.jpg", resaved(0, number))
    ingest(embedded, source)
    found = sides(embedded, freeze(embedded, TEN))
    assert all(found[sha256(resaved(0, n))] == found[sha256(painting(0, n))] for n in range(10))


def listed_catalog(tmp_path, held_out, more=()):
    artist_folders(tmp_path, range(2))
    rows = [
        [f"{PAINTERS[p]}/{n}.jpg", PAINTERS[p], "train" if n < 7 else held_out]
        for p in range(2)
        for n in range(10)
    ]
    return write_table(tmp_path / "c.csv", [["path", "artist", "split"], *rows, *more])


def test_a_listed_split_is_respected_less_its_leaks(embedded, tmp_path):
    write(tmp_path / "leak.jpg", resaved(0, 9))
    ingest(embedded, listed_catalog(tmp_path, "test", [["leak.jpg", PAINTERS[0], "train"]]))
    dataset = freeze(embedded, TEN)
    assert (dataset.train, dataset.val, dataset.test) == (14, 0, 6)
    assert dataset.left_out == {"same painting as a test work": 1}


def test_val_is_the_test_split_where_there_is_no_other(embedded, tmp_path):
    ingest(embedded, listed_catalog(tmp_path, "val"))
    assert freeze(embedded, TEN).test == 6


def test_a_test_work_never_moves_into_training(embedded, tmp_path):
    ingest(embedded, listed_catalog(tmp_path, "test"))
    freeze(embedded, TEN)
    ingest(embedded, listed_catalog(tmp_path, "train"))
    assert freeze(embedded, TEN).train == 14


def test_the_same_bytes_under_two_artists_are_left_out(embedded, tmp_path):
    write(tmp_path / "known" / PAINTERS[1] / "disputed.jpg", painting(0, 0))
    ingest(embedded, artist_folders(tmp_path / "known", range(2)))
    dataset = freeze(embedded, TEN)
    assert dataset.left_out == {"conflicting labels": 2}
    assert sha256(painting(0, 0)) not in sides(embedded, dataset)


def test_too_little_data_is_explained(embedded, tmp_path):
    with pytest.raises(PainterError, match="painter ingest"):
        freeze(embedded, TEN)
    ingest(embedded, artist_folders(tmp_path / "known", range(2)))
    with pytest.raises(PainterError, match="--min-works 10"):
        freeze(embedded, Selection())
    with pytest.raises(UsageError, match="Choose from: known"):
        freeze(embedded, Selection(collections=("other",)))


def test_a_conflict_with_another_collection_is_left_out_too(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known", range(2)))
    write(tmp_path / "other" / "Someone Else" / "a.jpg", painting(0, 0))
    ingest(embedded, str(tmp_path / "other"))
    dataset = freeze(embedded, Selection(min_works=10, collections=("known",)))
    assert dataset.left_out == {"conflicting labels": 1}


def test_min_works_of_one_learns_every_artist(embedded, tmp_path):
    for painter, count in enumerate([10, 3, 2, 1, 1]):
        artist_folders(tmp_path / "known", [painter], range(count))
    ingest(embedded, str(tmp_path / "known"))
    dataset = freeze(embedded, Selection(min_works=1))
    assert {m.label for m in members_of(embedded, dataset.id, "train")} == set(PAINTERS[:5])
    assert not dataset.left_out


def test_min_works_counts_distinct_paintings(embedded, tmp_path):
    source = artist_folders(tmp_path / "known", range(2))
    for number in range(3):
        versions = [painting(2, number), painting(2, number), *[resaved(2, number)] * 2]
        for index, data in enumerate(versions):
            write(tmp_path / "known" / PAINTERS[2] / f"{number}-{index}.jpg", data)
    ingest(embedded, source)
    assert freeze(embedded, Selection(min_works=4)).left_out == {"artist not selected": 12}


def test_near_duplicates_in_another_collection_do_not_change_the_dataset_id(embedded, tmp_path):
    ingest(embedded, artist_folders(tmp_path / "known", range(2)))
    selection = Selection(min_works=10, collections=("known",))
    expected = freeze(embedded, selection)
    for number in range(10):
        write(tmp_path / "other" / PAINTERS[0] / f"{number}.jpg", resaved(0, number))
    ingest(embedded, str(tmp_path / "other"))
    assert freeze(embedded, selection) == expected


def test_an_only_work_is_learned_even_if_a_style_dataset_tests_on_it(embedded, tmp_path):
    artist_folders(tmp_path, range(2))
    rows = [
        [f"{PAINTERS[style]}/{n}.jpg", f"Painter {'abcdefghij'[n] * (style + 2)}", f"Style {style}"]
        for style in range(2)
        for n in range(10)
    ]
    ingest(embedded, write_table(tmp_path / "c.csv", [["path", "artist", "style"], *rows]))
    by_style = freeze(embedded, Selection(target="style", min_works=1))
    assert by_style.test == 4
    assert freeze(embedded, Selection(min_works=1)).labels == 20
    assert freeze(embedded, Selection(target="style", min_works=1)) == by_style
