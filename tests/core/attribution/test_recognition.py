"""An image of a catalog work is recognized, and never gets another name."""

import pytest

from painter_core import load_model
from painter_core.catalog.ingest import ingest
from painter_core.catalog.records import ReadOptions
from painter_core.demo.paintings import paint
from painter_core.models.registry import export_model
from tests.support.studio import (
    PAINTERS,
    artist_folders,
    attribute,
    encoded,
    painting,
    read_csv,
    train,
    write,
    write_table,
)

CATALOG_LABELS = ["Someone Else", f"Workshop of {PAINTERS[0]}", PAINTERS[1], "Unknown", PAINTERS[0]]
"""Of the works 60 to 64, which all look like those of `PAINTERS[0]`."""


def ingest_look_alikes(workspace, directory):
    rows = [["path", "artist"]]
    for number, label in enumerate(CATALOG_LABELS, 60):
        rows.append([write(directory / f"{number}.jpg", painting(0, number)).name, label])
    ingest(workspace, write_table(directory / "loans.csv", rows))


def encode_version(number, kind):
    image = paint(PAINTERS[0], number)
    if kind == "cropped":
        width, height = image.size
        return encoded(image.crop((width * 0.08, height * 0.08, width * 0.92, height * 0.92)))
    return painting(0, number) if kind == "identical" else encoded(image.resize((250, 230)))


@pytest.mark.parametrize("kind", ["identical", "resized", "cropped"])
def test_works_ingested_after_training_are_recognized(embedded, tmp_path, kind):
    ingest(embedded, artist_folders(tmp_path / "known", range(5), range(20)))
    train(embedded)
    new = artist_folders(tmp_path / "new", range(5), range(50, 58))
    for number in range(60, 65):
        write(tmp_path / "new" / f"{number}.jpg", encode_version(number, kind))

    def attribute_look_alikes():
        attribute(embedded, new, tmp_path / "out", known_share=1)
        return read_csv(tmp_path / "out" / "attributions.csv")[:5]

    before = attribute_look_alikes()
    assert not any(row["copy_of"] for row in before)
    ingest_look_alikes(embedded, tmp_path / "loans")
    outside, qualified, disputed, unlabelled, agreed = rows = attribute_look_alikes()
    assert all(row["copy_of"].endswith(f"(loans: {row['path']})") for row in rows)
    assert [row["catalog_artist"] for row in rows] == [*CATALOG_LABELS[:3], "", PAINTERS[0]]
    assert (outside["verdict"], outside["probability_other"]) == ("unknown", "1.0")
    assert not qualified["artist"] and not disputed["artist"]
    assert all("the same painting as" in row["reason"] for row in (outside, qualified, disputed))
    assert unlabelled["artist"] == before[3]["artist"]
    assert agreed["probability_other"] == "0.0"
    if kind == "identical":
        assert PAINTERS[0] in {row["artist"] for row in before[:4]}


def test_an_exported_model_recognizes_works_that_it_did_not_learn(embedded, tmp_path):
    write(tmp_path / "known" / "Someone Else" / "only.jpg", painting(0, 60))
    ingest(embedded, artist_folders(tmp_path / "known"))
    export_model(embedded, train(embedded).name, tmp_path / "model.zip")
    path = write(tmp_path / "scan.jpg", encode_version(60, "resized"))
    [row] = load_model(tmp_path / "model.zip").attribute(path, known_share=1)
    assert row.candidates[0].name == PAINTERS[0]
    assert (row.artist, row.catalog_artist) == (None, "Someone Else")
    assert row.copy_of.path == "Someone Else/only.jpg"


def test_one_painting_under_two_artists_gets_neither_name(embedded, tmp_path):
    write(tmp_path / "known" / "Someone Else" / "0.jpg", encode_version(0, "resized"))
    ingest(embedded, artist_folders(tmp_path / "known"))
    train(embedded)
    for kind in ("identical", "resized"):
        write(tmp_path / "new" / f"{kind}.jpg", encode_version(0, kind))
    attribute(embedded, tmp_path / "new", tmp_path / "out")
    rows = read_csv(tmp_path / "out" / "attributions.csv")
    expected = ("", f"Someone Else; {PAINTERS[0]}")
    assert [(row["artist"], row["catalog_artist"]) for row in rows] == [expected] * 2


def test_both_labels_of_artists_merged_since_training_agree_with_the_catalog(embedded, tmp_path):
    ingest(embedded, source := artist_folders(tmp_path / "known", numbers=range(20)))
    train(embedded)
    aliases = write_table(
        tmp_path / "aliases.csv", [["alias", "artist"], [PAINTERS[1], PAINTERS[0]]]
    )
    ingest(embedded, source, options=ReadOptions(aliases=aliases))
    attribute(embedded, artist_folders(tmp_path / "new", range(2), range(3)), tmp_path / "out")
    reasons = {row["reason"] for row in read_csv(tmp_path / "out" / "attributions.csv")}
    assert reasons == {f"It is the same painting as a catalog work listed under {PAINTERS[0]}."}
