"""Small stand-ins for the Kaggle and ArtGAN downloads, from ingest to a model."""

from pathlib import Path

import pytest

from painter_core.catalog.ingest import ingest
from painter_core.catalog.records import ReadOptions
from painter_core.evaluation.scoring import evaluate
from painter_core.identity import sha256
from tests.support.studio import PAINTERS, artist_folders, painting, query, train, write, zipped

HEADER = (
    "artist,date,genre,pixelsx,pixelsy,size_bytes,source,style,title,artist_group,in_train,"
    "new_filename"
)


@pytest.fixture
def kaggle(tmp_path):
    rows = [
        f"{PAINTERS[n % 2]},1955.0,abstract,9,9,9,wikiart,Style {n % 2},T,x,{n < 20},{n}.jpg"
        for n in range(26)
    ]
    table = {"all_data_info.csv": "\n".join([HEADER, *rows]), "__MACOSX/._all_data_info.csv": "\0"}
    source = zipped(tmp_path / "k" / "all_data_info.csv.zip", table)
    members = {f"train/{n}.jpg": painting(n % 2, n) for n in range(20)}
    archive = Path(zipped(tmp_path / "k" / "train.zip", members | {"train/3.jpg": b"truncated"}))
    write(archive, archive.read_bytes().replace(painting(1, 5), painting(1, 5)[::-1]))
    zipped(
        tmp_path / "k" / "test.zip", {f"test/{n}.jpg": painting(n % 2, n) for n in range(20, 25)}
    )
    zipped(tmp_path / "k" / "replacements_for_corrupted_files.zip", {"train/3.jpg": painting(1, 3)})
    return source


def test_the_kaggle_download_is_read_in_place(workspace, kaggle):
    result = ingest(workspace, kaggle)
    assert (result.format, result.added, result.unreadable, result.missing) == ("kaggle", 24, 1, 1)
    [row] = query(
        workspace,
        "SELECT sha256, year, date, CAST(extra AS text) FROM catalog WHERE path = '3.jpg'",
    )
    assert row[:3] == (sha256(painting(1, 3)), 1955, "1955.0") and '"in_train": "True"' in row[3]
    findings = workspace.store.read(
        result.report.removeprefix(f"{workspace.store.url}/").replace("report.html", "findings.csv")
    )
    assert b"unreadable,5.jpg,The archive member" in findings and b"missing,25.jpg" in findings
    assert evaluate(workspace, train(workspace).name).accuracy >= 0.75
    assert train(workspace, target="style").card.labels == ("Style 0", "Style 1")


def test_kaggles_archives_may_be_given_one_at_a_time_or_as_their_folder(embedded, kaggle, tmp_path):
    for name, added in (("test.zip", 5), ("train.zip", 18)):
        options = ReadOptions(images=[str(tmp_path / "k" / name)])
        assert ingest(embedded, kaggle, options=options).added == added
    assert query(embedded, "SELECT count(sha256) FROM works") == [(23,)]
    assert ingest(embedded, str(tmp_path / "k")).added == 24


def test_train_info_points_to_the_file_with_names(embedded, tmp_path):
    text = f"filename,artist,title,style,genre,date\n1.jpg,{'5b39' * 8},T,,,c.1890"
    result = ingest(embedded, str(write(tmp_path / "train_info.csv", text)))
    assert (result.rows, result.artists) == (1, 1)
    assert "all_data_info.csv" in result.notes[0]


@pytest.mark.parametrize(
    ("suffixes", "header", "comma"),
    [(("", ""), "(Path to image),, (Groundtruth class)\n\n", ",,"), ((".txt", ".csv"), "", ",")],
)
def test_the_artgan_lists_keep_val_as_the_test_split(embedded, tmp_path, suffixes, header, comma):
    write(tmp_path / "lists" / f"artist_class{suffixes[0]}", "0 First_Painter\n1 Second_Painter\n")
    members = {}
    for name, numbers in (("train", range(14)), ("val", range(14, 20))):
        paths = {n: f"Pop_Art/p{n % 2}_view-{n}.jpg" for n in numbers}
        lines = "".join(f"{path}{comma}{n % 2}\n" for n, path in paths.items())
        write(tmp_path / "lists" / f"artist_{name}{suffixes[1]}", header + lines)
        members |= {f"wikiart/{path}": painting(n % 2, n) for n, path in paths.items()}
    options = ReadOptions(images=[zipped(tmp_path / "wikiart.zip", members)])
    assert ingest(embedded, str(tmp_path / "lists"), options=options).added == 20
    card = train(embedded).card
    assert (card.labels, card.works) == (("First Painter", "Second Painter"), 14)
    assert evaluate(embedded, "v1").works == 6


def test_qualified_works_are_neither_learned_nor_scored_and_aliases_join(embedded, tmp_path):
    source = artist_folders(tmp_path / "known", range(2))
    for number in range(20, 23):
        write(
            tmp_path / "known" / f"Workshop of {PAINTERS[0]}" / f"{number}.jpg", painting(0, number)
        )
        write(tmp_path / "other" / "Dotty" / f"{number}.jpg", painting(0, number + 10))
    assert ingest(embedded, source).unlabelled == 3
    assert train(embedded).card.works == 16
    assert evaluate(embedded, "v1", "known").works == 4
    aliases = write(tmp_path / "aliases.csv", f"Alias;Artist\n{PAINTERS[0]};Dotty")
    ingest(embedded, str(tmp_path / "other"), options=ReadOptions(aliases=str(aliases)))
    assert evaluate(embedded, "v1", "other").works == 3


def test_the_report_lists_copies_and_conflicts_as_text(embedded, tmp_path):
    for name, number in (("<b>A/1.jpg", 0), ("B/2.jpg", 0), ("B/3.jpg", 1), ("B/4.jpg", 1)):
        write(tmp_path / "known" / name, painting(0, number))
    result = ingest(embedded, str(tmp_path / "known"))
    assert (result.conflicts, result.duplicates) == (2, 1)
    page = Path(result.report).read_text(encoding="utf-8")
    assert "The same file as B/3.jpg" in page and "&lt;b&gt;A" in page and "<b>" not in page
