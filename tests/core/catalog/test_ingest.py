import shutil

import pytest

from painter_core.catalog.ingest import ingest
from painter_core.catalog.records import ReadOptions
from painter_core.errors import PainterError
from painter_core.images import folders
from tests.support.studio import PAINTERS, artist_folders, painting, query, write, write_table


def counts(result):
    names = ("added", "updated", "unchanged", "missing", "unreadable", "removed")
    return {name: getattr(result, name) for name in names if getattr(result, name)}


def test_a_second_ingest_opens_no_image_and_duplicates_nothing(workspace, tmp_path, monkeypatch):
    source = artist_folders(tmp_path / "known", range(2), range(3))
    first = ingest(workspace, source)
    assert (first.collection, first.rows, first.artists) == ("known", 6, 2)
    assert counts(first) == {"added": 6}
    monkeypatch.setattr(folders, "read_image", None)
    assert counts(ingest(workspace, source)) == {"unchanged": 6}
    assert query(workspace, "SELECT count(*) FROM works") == [(6,)]


def test_a_corrected_label_is_updated(workspace, tmp_path):
    write(tmp_path / "a.jpg", painting())
    ingest(workspace, write_table(tmp_path / "c.csv", [["path", "artist"], ["a.jpg", "Manet"]]))
    source = write_table(tmp_path / "c.csv", [["path", "artist"], ["a.jpg", "Monet"]])
    assert counts(ingest(workspace, source)) == {"updated": 1}
    assert query(workspace, "SELECT path, artist FROM catalog") == [("a.jpg", "Monet")]
    assert query(workspace, "SELECT name FROM artists") == [("Monet",)]


def test_missing_and_broken_files_keep_their_rows_until_they_are_mended(workspace, tmp_path):
    write(tmp_path / "broken.jpg", painting()[:900])
    rows = [["path", "artist"], ["broken.jpg", "A"], ["absent.jpg", "A"]]
    source = write_table(tmp_path / "c.csv", rows)
    assert counts(ingest(workspace, source)) == {"missing": 1, "unreadable": 1}
    write(tmp_path / "broken.jpg", painting(0, 1))
    write(tmp_path / "absent.jpg", painting(0, 2))
    assert counts(ingest(workspace, source)) == {"added": 2}
    assert query(workspace, "SELECT status, error FROM works") == [("ready", None)] * 2


def test_an_image_that_goes_missing_later_is_not_lost(workspace, tmp_path):
    image = write(tmp_path / "a.jpg", painting())
    source = write_table(tmp_path / "c.csv", [["path", "artist"], ["a.jpg", "A"]])
    ingest(workspace, source)
    image.unlink()
    assert counts(ingest(workspace, source)) == {"missing": 1}
    assert query(workspace, "SELECT with_image FROM artist_counts") == [(1,)]


def test_moving_a_file_to_another_artist_corrects_its_label(workspace, tmp_path):
    source = artist_folders(tmp_path / "known", range(2), range(2))
    ingest(workspace, source)
    shutil.move(f"{source}/{PAINTERS[0]}/0.jpg", f"{source}/{PAINTERS[1]}/moved.jpg")
    assert counts(ingest(workspace, source)) == {"added": 1, "unchanged": 3, "removed": 1}
    found = dict(query(workspace, "SELECT artist, works FROM artist_counts"))
    assert found == {PAINTERS[0]: 1, PAINTERS[1]: 3}


def test_sources_with_one_name_stay_apart_and_keep_their_names(workspace, tmp_path):
    rows = [["path", "artist"], ["a.jpg", "A"]]
    tables = [write_table(tmp_path / top / "loans" / "catalog.csv", rows) for top in "xy"]
    names = [ingest(workspace, table).collection for table in tables]
    assert names[0] == "loans" != names[1]
    assert [ingest(workspace, table).collection for table in tables] == names


def test_an_emptied_folder_is_refused_and_removes_nothing(workspace, tmp_path):
    source = artist_folders(tmp_path / "known", [0], [0])
    ingest(workspace, source)
    shutil.rmtree(f"{source}/{PAINTERS[0]}")
    with pytest.raises(PainterError, match="no works"):
        ingest(workspace, source)
    assert query(workspace, "SELECT count(*) FROM catalog") == [(1,)]


def test_a_source_removes_only_its_own_works_from_a_shared_collection(workspace, tmp_path):
    first, second = (
        write_table(tmp_path / f"{n}.csv", [["path", "artist"], [f"{n}.jpg", n]]) for n in "ab"
    )
    assert [ingest(workspace, source, "both").removed for source in (first, second, second)] == [
        0
    ] * 3
    write_table(tmp_path / "a.csv", [["path", "artist"], ["c.jpg", "c"]])
    assert ingest(workspace, first, "both").removed == 1
    assert sorted(query(workspace, "SELECT path FROM catalog")) == [("b.jpg",), ("c.jpg",)]


def test_an_alias_cannot_turn_a_workshop_into_its_master(embedded, tmp_path):
    aliases = write_table(
        tmp_path / "a.csv", [["alias", "artist"], ["Hals shop", "Workshop of Hals"]]
    )
    with pytest.raises(PainterError, match="not an artist's own name"):
        ingest(
            embedded,
            artist_folders(tmp_path / "known", [0], [0]),
            options=ReadOptions(aliases=aliases),
        )
