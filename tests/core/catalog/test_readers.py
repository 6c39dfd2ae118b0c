import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from painter_core.catalog.readers import read_catalog
from painter_core.catalog.records import ReadOptions, Record
from painter_core.errors import PainterError
from tests.support.studio import painting, write, zipped

CLEAN = 'path,artist,Room\nsub/a.jpg,"Cézanne, Paul",12\nb.jpg,Monet,\n'
RECORDS = [Record("sub/a.jpg", "Cézanne, Paul", extra={"Room": "12"}), Record("b.jpg", "Monet")]


def read(source, **options):
    return read_catalog(str(source), ReadOptions(**options))


def images(folder, *names):
    for name in names:
        write(folder / name, painting())
    return folder


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\nPATH;Painter;Room\nsub\\a.jpg;Cézanne, Paul;12\n;;\n\n./b.jpg;Monet;\n",
        "Loans, 2031\n\nFile name\tCreator\tRoom\nsub/a.jpg\tCézanne, Paul\t12\nb.jpg\tMonet\n",
        ',image, artist ,Room,\n, sub/a.jpg, "Cézanne, Paul",12,\n,b.jpg,Monet ,,\n',
        CLEAN + CLEAN,
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(write(tmp_path / "c.csv", text)).records == RECORDS


def test_a_workbook_reads_like_a_csv_and_an_ambiguous_one_asks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes for the registrar"])
    sheet = book.create_sheet("Works")
    for row in (
        ["Loans"],
        [],
        ["path", "artist", "Room"],
        ["sub/a.jpg", "Cézanne, Paul", 12],
        ["b.jpg", "Monet"],
    ):
        sheet.append(row)
    book.save(tmp_path / "c.xlsx")
    assert read(tmp_path / "c.xlsx").records == RECORDS
    book.copy_worksheet(sheet)
    book.save(tmp_path / "c.xlsx")
    with pytest.raises(PainterError, match="--sheet"):
        read(tmp_path / "c.xlsx")
    assert read(tmp_path / "c.xlsx", sheet="Works").records == RECORDS


@pytest.mark.parametrize(
    ("data", "message", "cure"),
    [
        (CLEAN.encode("cp1252"), "Line 2.*--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}),
        (CLEAN.replace("artist", "Maler"), "--column artist=", {"columns": ["artist=maler"]}),
        (CLEAN.replace('"', ""), "Line 2 .* has 4 cells", None),
        (CLEAN.replace('Paul"', "Paul"), "Line 2 .* quote", None),
        (CLEAN.replace("artist,Room", "painter,creator"), "could each be the artist", None),
        (CLEAN.replace("Room", "split"), "has the split '12'", None),
        ("", "empty", None),
        ("path,artist\n", "no works", None),
    ],
)
def test_an_ambiguous_table_names_its_cause(tmp_path, data, message, cure):
    with pytest.raises(PainterError, match=message):
        read(write(tmp_path / "c.csv", data))
    if cure:
        assert read(tmp_path / "c.csv", **cure).records == RECORDS


@given(
    title=st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters="\n\t")).map(
        str.strip
    ),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_text_in_a_cell_survives(tmp_path, title, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [["path", "title", "artist"], ["a.jpg", title, "A"]]
    )
    assert read(write(tmp_path / "c.csv", text.getvalue())).records == [
        Record("a.jpg", "A", title or None)
    ]


def test_a_path_listed_under_two_artists_belongs_to_neither(tmp_path):
    text = "path,artist\na.jpg,Manet\na.jpg,Monet\nb.jpg,Degas\nb.jpg,DEGAS\nb.jpg,\n"
    assert [record.disputed for record in read(write(tmp_path / "c.csv", text)).records] == [
        True,
        False,
    ]


@pytest.mark.parametrize("packed", [False, True])
def test_an_exact_name_comes_first_and_then_an_unambiguous_one(tmp_path, packed):
    folder = images(tmp_path / "in", "Sub/E\u0301.JPG", "x.jpg", "X.jpg")
    place = zipped(tmp_path / "in.zip", folder) if packed else str(folder)
    table = write(tmp_path / "c.csv", "path,artist\nsub/é.jpg,A\nX.jpg,A\nx.JPG,A\ny.jpg,A")
    found = {path: file.name for path, file in read(table, images=[place]).files.items()}
    assert found == {"sub/é.jpg": "Sub/E\u0301.JPG", "X.jpg": "X.jpg"}


def test_paths_may_lead_out_of_the_catalogs_folder(tmp_path):
    images(tmp_path / "scans", "a.jpg", "b.jpg", "c.jpg")
    text = f"path,artist\n../scans/a.jpg,A\n{tmp_path}/scans/b.jpg,A\nD:\\scans\\c.jpg,A"
    table = write(tmp_path / "lists" / "c.csv", text)
    assert len(read(table).files) == 2
    assert len(read(table, images=[str(tmp_path / "scans")]).files) == 3


def test_a_catalog_and_its_images_may_lie_in_a_folder_a_zip_or_s3(tmp_path, s3):
    folder = images(tmp_path / "top" / "in", "sub/a.jpg", "b.jpg")
    write(folder / "catalog.csv", CLEAN)
    write(folder / "attributions.csv", "path,artist\nb.jpg,A guess")
    for source in (
        folder,
        zipped(tmp_path / "in.zip", tmp_path / "top"),
        s3.copy_of(folder) + "/catalog.csv",
    ):
        catalog = read(source)
        assert (catalog.records, len(catalog.files)) == (RECORDS, 2)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (
            "folders",
            {"Monet/early/a.jpg": ("Monet", None, None), "Manet/img_1.jpg": ("Manet", None, None)},
        ),
        (
            "folders",
            {
                "x/train/Monet/a.jpg": ("Monet", None, "train"),
                "x/val/Manet/a.jpg": ("Manet", None, "val"),
            },
        ),
        (
            "folders",
            {
                "Cubism/Gris/a.jpg": ("Gris", "Cubism", None),
                "Cubism/Braque/a.jpg": ("Braque", "Cubism", None),
            },
        ),
        (
            "folders",
            {"Cubism/1.jpg": (None, "Cubism", None), "Pop_Art/2.jpg": (None, "Pop Art", None)},
        ),
        (
            "folders",
            {
                "Monet/lilies_1.jpg": ("Monet", None, None),
                "Monet/lilies_2.jpg": ("Monet", None, None),
            },
        ),
        (
            "folders",
            {
                "Cubism/img_1.jpg": (None, "Cubism", None),
                "Realism/img_2.jpg": (None, "Realism", None),
            },
        ),
        (
            "folders",
            {
                "Cubism/Gris/a.jpg": ("Gris", "Cubism", None),
                "Tonalism/Inness/a.jpg": ("Inness", "Tonalism", None),
            },
        ),
        (
            "best-artworks",
            {
                "images/images/Titian/Titian_1.jpg": ("Titian", None, None),
                "resized/resized/Titian_1.jpg": ("Titian", None, None),
            },
        ),
        (
            "wikiart",
            {
                "Pop_Art/andy-warhol_mao-1972.jpg": ("andy-warhol", "Pop Art", None),
                "Baroque/rembrandt_saul.jpg": ("rembrandt", "Baroque", None),
            },
        ),
        (
            "best-artworks",
            {
                "resized/Claude_Monet_12.jpg": ("Claude_Monet", None, None),
                "resized/Titian_1.jpg": ("Titian", None, None),
            },
        ),
    ],
)
def test_folders_and_file_names_give_the_labels(tmp_path, layout, expected):
    write(tmp_path / "in" / "artists.csv", "name,life\nCézanne,long".encode("cp1252"))
    catalog = read(images(tmp_path / "in", *expected))
    assert catalog.format == layout
    assert {r.path: (r.artist, r.style, r.split) for r in catalog.records} == expected


def test_names_that_say_nothing_or_two_things_are_refused(tmp_path):
    with pytest.raises(PainterError, match="who painted"):
        read(images(tmp_path / "camera", "IMG_0001.jpg", "DSC_0002.jpg"))
    names = [
        f"{room}/{who}_view.jpg" for room in ("Hall", "Attic") for who in ("juan-gris", "jan-steen")
    ]
    with pytest.raises(PainterError, match="--format"):
        read(images(tmp_path / "rooms", *names))
    assert read(tmp_path / "rooms", format="wikiart").records[0].artist == "jan-steen"
